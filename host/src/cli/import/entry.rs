//! What an entry means to its client. An error says why it cannot be moved.

use super::lists::List;
use super::variables::Variables;
use crate::cli::connect::Client;
use crate::launchers;
use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use toolbay_core::kind::{Program, ServerSource};
use toolbay_core::paths::{self, Paths};
use toolbay_core::settings::{OAuth, Origin};
use toolbay_core::text::quoted;

/// With any of these the client does something for the server that Toolbay would not.
const CLIENTS_OWN: [(&str, &str); 8] = [
    ("headersHelper", "a program makes its headers"),
    ("http_headers_helper", "a program makes its headers"),
    ("authProviderType", "the client signs in to it with Google's credentials"),
    ("tcp", "it is reached by a WebSocket"),
    ("tools", "the client has rules for single tools of it, which would be lost"),
    ("default_tools_approval_mode", "the client has a rule for approving its tools, which would be lost"),
    ("environment_id", "the client runs it on another machine"),
    ("dev", "it is being developed, and the editor restarts it"),
];

/// Its secrets are still among its variables, its headers and its URL.
pub struct Server {
    pub source: ServerSource,
    /// Where it starts, if that is always the same folder.
    pub folder: Option<PathBuf>,
    pub env_file: Option<PathBuf>,
    /// What was taken from the environment or typed, by its name.
    pub taken: BTreeMap<String, String>,
    pub only_tools: Option<Vec<String>>,
    pub hidden_tools: Vec<String>,
    pub timeout_seconds: Option<u64>,
    pub oauth: OAuth,
}

pub fn is_off(entry: &Value) -> bool {
    entry["disabled"] == true || entry["enabled"] == false
}

fn texts(list: &Value) -> Option<Vec<String>> {
    Some(list.as_array()?.iter().map(text).collect())
}

/// VS Code takes a number for its text.
fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

fn is_toolbay(entry: &Value) -> bool {
    let own = std::env::current_exe().ok().map(|own| paths::real(&own));
    let is_own = |word: &str| launchers::program_name(word) == "toolbay" || Some(paths::real(Path::new(word))) == own;
    let args = texts(&entry["args"]).unwrap_or_default();
    entry["command"].as_str().is_some_and(is_own) || args.windows(2).any(|pair| is_own(&pair[0]) && pair[1] == "serve")
}

/// Whether it is Toolbay's entry for this plugin folder.
pub fn serves(entry: &Value, folder: &Path) -> bool {
    let args = texts(&entry["args"]).unwrap_or_default();
    let after_flag = args.windows(2).find(|pair| pair[0] == "--dir").map(|pair| pair[1].as_str());
    let named = after_flag
        .or(args.iter().find_map(|word| word.strip_prefix("--dir=")))
        .or(entry["env"]["TOOLBAY_DIR"].as_str());
    let its = Paths::new(named.map(Path::new), entry["env"]["TOOLBAY_HOME"].as_str().map(Path::new));
    is_toolbay(entry) && its.is_ok_and(|its| paths::real(&its.plugins) == paths::real(folder))
}

pub fn read(entry: &Value, list: &List, may_ask: bool) -> Result<Server> {
    ensure!(entry.is_object(), "it is not an entry for a server");
    ensure!(!is_toolbay(entry), "it is Toolbay itself");
    ensure!(!is_off(entry), "it is disabled");
    if let Some((key, why)) =
        CLIENTS_OWN.iter().find(|(key, _)| entry.get(key).is_some_and(|value| *value != serde_json::json!(["*"])))
    {
        bail!("{why} (`{key}`)");
    }
    let variables = Variables::new(list, may_ask);
    let first = |keys: &[&str]| keys.iter().find_map(|key| entry.get(key)).unwrap_or(&Value::Null);
    // Claude Code starts a server in the project, whatever its entry says.
    let own_folder = entry["cwd"].as_str().filter(|_| list.client != Some(Client::ClaudeCode));
    let own_folder = own_folder.map(|folder| variables.expand(folder)).transpose()?;
    let base = list.project.clone().unwrap_or_default();
    let folder = Some(own_folder.map_or(base.clone(), |own| paths::resolve(&base, Path::new(&own))))
        .filter(|folder| folder.is_absolute());

    let env_file = entry["envFile"].as_str().map(|file| variables.expand(file)).transpose()?;
    let env_file = env_file.map(|file| paths::resolve(folder.as_deref().unwrap_or(Path::new("")), Path::new(&file)));

    let source = match (first(&["httpUrl", "url", "serverUrl"]).as_str(), entry["command"].as_str()) {
        (Some(url), _) => remote(entry, url, &variables)?,
        (None, Some(command)) => local(entry, command, env_file.as_deref(), &variables)?,
        (None, None) => bail!("it has neither a command nor a URL"),
    };
    let oauth = oauth(entry, &variables)?;
    ensure!(
        oauth.resource.as_deref().is_none_or(|resource| Origin::of(resource) == Origin::of(source.program.text())),
        "it would be sent a token that is meant for another origin (`oauth_resource`)"
    );
    let seconds = entry["tool_timeout_sec"].as_f64().or(entry["timeout"].as_f64().map(|millis| millis / 1000.0));
    let tool_names = |keys| {
        texts(first(keys))
            .map(|names| names.iter().map(|name| name.split('(').next().unwrap_or_default().into()).collect())
    };
    Ok(Server {
        only_tools: tool_names(&["includeTools", "enabled_tools"]),
        hidden_tools: tool_names(&["excludeTools", "disabled_tools", "disabledTools"]).unwrap_or_default(),
        timeout_seconds: seconds
            .filter(|seconds| (1.0..=86_400.0).contains(seconds))
            .map(|seconds| seconds.ceil() as u64),
        taken: variables.used.take(),
        oauth,
        source,
        folder,
        env_file,
    })
}

fn table(entry: &Value, key: &str, variables: &Variables) -> Result<BTreeMap<String, String>> {
    ensure!(entry[key].is_null() || entry[key].is_object(), "its `{key}` is not a table of names and values");
    let members = entry[key].as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    members.map(|(name, value)| Ok((name.clone(), variables.expand(&text(value))?))).collect()
}

fn remote(entry: &Value, url: &str, variables: &Variables) -> Result<ServerSource> {
    let mut headers = table(entry, "headers", variables)?;
    headers.extend(table(entry, "http_headers", variables)?);
    for (header, variable) in table(entry, "env_http_headers", variables)? {
        headers.insert(header, variables.required(&variable)?);
    }
    if let Some(variable) = entry["bearer_token_env_var"].as_str() {
        headers.insert("Authorization".into(), format!("Bearer {}", variables.required(variable)?));
    }
    Ok(ServerSource { program: Program::Url(variables.expand(url)?), headers, ..ServerSource::default() })
}

fn variables_in(file: &Path) -> Result<BTreeMap<String, String>> {
    let text = super::edits::read(file)?;
    // The parser would fill it in from this process's own variables.
    ensure!(!text.contains('$'), "its `envFile` {} has a `$`, which clients read in different ways", file.display());
    // The parser's own error would quote the line, which may be a secret.
    let read = dotenvy::from_read_iter(text.as_bytes()).collect::<Result<_, _>>().ok();
    read.with_context(|| format!("its `envFile` {} has a line that is not NAME=VALUE", file.display()))
}

fn local(entry: &Value, command: &str, env_file: Option<&Path>, variables: &Variables) -> Result<ServerSource> {
    let mut env = env_file.map(variables_in).transpose()?.unwrap_or_default();

    for passed in entry["env_vars"].as_array().into_iter().flatten() {
        let name = text(passed.get("name").unwrap_or(passed));
        env.insert(name.clone(), variables.required(&name)?);
    }
    env.extend(table(entry, "env", variables)?);
    ensure!(entry["args"].is_null() || entry["args"].is_array(), "its `args` is not a list");
    let words = [command.to_owned()].into_iter().chain(texts(&entry["args"]).unwrap_or_default());
    // A bridge to a remote server fills in its headers from the entry's own variables.
    let of_entry =
        |word: String| env.iter().fold(word, |word, (name, value)| word.replace(&format!("${{{name}}}"), value));
    let is_bridge = words.clone().any(|word| word == "--header");
    let words: Result<Vec<_>> =
        words.map(|word| variables.expand(&if is_bridge { of_entry(word) } else { word })).collect();
    launchers::source(words?, env)
}

/// Each client has its own names for these.
fn oauth(entry: &Value, variables: &Variables) -> Result<OAuth> {
    let given = |keys: &[&str]| {
        keys.iter()
            .flat_map(|key| [&entry["oauth"][key], &entry["auth"][key], &entry[key]])
            .find(|value| !value.is_null())
    };
    let expanded = |keys: &[&str]| given(keys).map(|value| variables.expand(&text(value))).transpose();
    let url = |text: Option<String>| {
        text.map(|text| text.parse().with_context(|| format!("{} is not a URL", quoted(&text)))).transpose()
    };
    ensure!(
        given(&["clientSecret", "client_secret", "CLIENT_SECRET"]).is_none(),
        "it has an OAuth client with a secret; install it, and give that client to `toolbay login`"
    );
    let on_port = expanded(&["callbackPort", "callback_port"])?.map(|port| format!("http://localhost:{port}/callback"));
    Ok(OAuth {
        client_id: expanded(&["clientId", "client_id", "CLIENT_ID"])?,
        scopes: given(&["scopes"])
            .map(|scopes| texts(scopes).unwrap_or_else(|| text(scopes).split_whitespace().map(String::from).collect())),
        redirect: url(expanded(&["redirectUri", "callback_url"])?.or(on_port))?,
        issuer: expanded(&["issuer", "authorization_server_issuer"])?,
        authorization_url: url(expanded(&["authorizationUrl"])?)?,
        token_url: url(expanded(&["tokenUrl"])?)?,
        resource: expanded(&["oauth_resource"])?,
        ..OAuth::default()
    })
}
