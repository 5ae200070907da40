//! Adding a plugin from the page: from what was pasted, or from a file that was dropped.

use super::reply::{Failure, Reply};
use super::{Console, parameter};
use crate::cli::converter;
use crate::{launchers, sentences};
use anyhow::{Context, Result, anyhow, bail, ensure};
use bytes::Bytes;
use http::request::Parts;
use serde::Deserialize;
use serde_json::json;
use std::collections::BTreeMap;
use std::path::Path;
use toolbay_core::admin::{Directory, Install, Source, Standing, StateChoice};
use toolbay_core::kind::{Conversion, Program, ServerSource};
use toolbay_core::paths::{Format, check_plugin_name};
use toolbay_core::text::is_shell_variable;

#[derive(Deserialize)]
pub struct Pasted {
    text: String,
    name: Option<String>,
    #[serde(default)]
    convert: bool,
    #[serde(flatten)]
    answers: Answers,
}

/// What the operator has said of what is already under the plugin's name.
#[derive(Deserialize)]
struct Answers {
    #[serde(default)]
    replace: bool,
    state: Option<String>,
}

pub async fn pasted(console: &Console, Pasted { text, name, convert, answers }: Pasted) -> Reply {
    let host = &console.host;
    let text = text.trim();
    let (mut source, usual_name) = match Directory::name_in(text) {
        Some(listed) => {
            let entry = Directory::new(&host.server)?.entry(listed).await?;
            (Source::Server(entry.source(ServerSource::default())?), entry.plugin_name())
        }
        None => {
            let source = source_in(text, &std::env::current_dir().map_err(anyhow::Error::from)?)?;
            let name = script_of(&source).unwrap_or_else(|| source.name());
            (source, name)
        }
    };
    if convert {
        let Source::Server(server @ ServerSource { program: Program::Npm(_), .. }) = source else {
            return Err(anyhow!("only a package from npm can be converted, and this is {source}").into());
        };
        source = Source::Converted(Conversion {
            server,
            unused: Vec::new(),
            converter: converter::prepare(&host.paths).await?,
        });
    }
    install(console, source, name.unwrap_or(usual_name), answers).await
}

pub async fn dropped(console: &Console, head: &Parts, bytes: Bytes) -> Reply {
    let source = Source::upload(&parameter(head, "file").unwrap_or_default(), bytes)?;
    let name = parameter(head, "name").unwrap_or_else(|| source.name());
    let answers = Answers { replace: parameter(head, "replace").is_some(), state: parameter(head, "state") };
    install(console, source, name, answers).await
}

/// A source as `toolbay install` takes it, a server's URL, or a command line as a server's README gives it.
fn source_in(text: &str, base: &Path) -> Result<Source> {
    // A path may hold spaces and backslashes.
    if base.join(text).is_file() {
        return single(text, base);
    }
    let mut words = shlex::split(text).context("a quote in it is not closed")?;
    // The value is often a secret, which must not be written to the descriptor. The review asks for it.
    let assigned = |word: &String| Some(word.split_once('=')?.0.to_owned()).filter(|name| is_shell_variable(name));
    let secret_env: Vec<_> = words.iter().map_while(assigned).collect();
    words.drain(..secret_env.len());
    let Some((first, rest)) = words.split_first() else { bail!("paste a package, a URL or a command line") };
    let server = match Program::parse(first) {
        Some(program) => {
            let args = rest.strip_prefix(&["--".to_owned()]).unwrap_or(rest).into();
            ServerSource { program, args, ..ServerSource::default() }
        }
        None if rest.is_empty() && secret_env.is_empty() => return single(first, base),
        None => launchers::source(words, BTreeMap::new())?,
    };
    Ok(Source::Server(ServerSource { secret_env, ..server }))
}

/// `node /srv/notes.mjs` is better named for its script than for its program.
fn script_of(source: &Source) -> Option<String> {
    let server = source.server().filter(|server| matches!(server.program, Program::Command(_)))?;
    let script = Path::new(server.args.iter().find(|word| !word.starts_with('-'))?);
    script.extension().and(script.file_stem()).map(|stem| stem.to_string_lossy().into())
}

fn single(word: &str, base: &Path) -> Result<Source> {
    let is_document = |path: &str| matches!(Format::of(Path::new(path)), Format::Api(_));
    let url = url::Url::parse(word).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let prefix = match url {
        Some(url) if url.path().ends_with(".wasm") => "",
        Some(url) if is_document(url.path()) => "openapi:",
        Some(_) => "mcp:",
        None if word.starts_with('@') => "npm:",
        None if is_document(word) && !word.starts_with("openapi:") => "openapi:",
        None => "",
    };
    let source = crate::cli::shipped::parse_source(&format!("{prefix}{word}"), base)?;
    ensure!(!matches!(source, Source::Converted(_)), "to convert a package, paste it as npm:PACKAGE and ask for that");
    Ok(source)
}

async fn install(console: &Console, source: Source, name: String, answers: Answers) -> Reply {
    check_plugin_name(&name).map_err(|why| anyhow!("{why}; choose a name for it"))?;
    if !answers.replace && console.host.paths.plugin_file(&name).exists() {
        return Err(Failure::question("installed", format!("A plugin named {name} is installed")));
    }
    let state = match answers.state.as_deref() {
        Some("keep") => Some(StateChoice::Keep),
        Some("delete") => Some(StateChoice::Delete),
        _ => None,
    };
    let install = Install { name: name.clone(), source, digest: None, state };
    let installed = console.admin.install(&install, &|_| {}, || Ok(None)).await.map_err(Failure::of(&name))?;
    let mut lines = sentences::remarks_on_install(&name, &installed);
    lines.push(match installed.standing {
        Standing::Serving => format!("Installed {name}."),
        Standing::Ungranted => format!("Installed {name}. It is granted nothing until you review it."),
        Standing::HeldForGrants | Standing::HeldForGuards => {
            format!("Fetched {name}. This version is held back until you review it.")
        }
    });
    Ok(json!({ "name": name, "message": lines.join("\n"), "needs_review": installed.standing != Standing::Serving }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_pasted_is_read_as_its_author_meant_it() {
        for (text, expected) in [
            ("npm:@a/b@1 -- /notes", r#"npm:@a/b@1 ["/notes"] []"#),
            ("@a/b", "npm:@a/b [] []"),
            ("npx -y @a/b '/my notes'", r#"npm:@a/b ["/my notes"] []"#),
            ("API_KEY=hunter2 uvx tool --fast", r#"pypi:tool ["--fast"] ["API_KEY"]"#),
            ("python3 /srv/server.py", r#"command:python3 ["/srv/server.py"] []"#),
            ("https://mcp.example.com/mcp?a=b", "mcp:https://mcp.example.com/mcp?a=b [] []"),
            ("https://example.com/notes.wasm", "https://example.com/notes.wasm"),
            ("https://example.com/api/spec.yaml?v=2", "openapi:https://example.com/api/spec.yaml?v=2"),
            ("oci://registry.example.com/team/notes:1", "oci://registry.example.com/team/notes:1"),
            ("npx 'a", "a quote in it is not closed"),
            ("A=1", "paste a package, a URL or a command line"),
        ] {
            let found = match source_in(text, Path::new("/nowhere")) {
                Ok(Source::Server(server)) => format!("{} {:?} {:?}", server.program, server.args, server.secret_env),
                Ok(other) => other.to_string(),
                Err(error) => error.to_string(),
            };
            assert_eq!(found, expected);
        }
    }

    #[test]
    fn any_arguments_survive_being_quoted_for_a_shell() {
        let mut random = fastrand::Rng::with_seed(15);
        let mut word = || {
            (0..random.usize(..6))
                .map(|_| random.choice(" a'\"\\$#=-é\n".chars().collect::<Vec<_>>()).unwrap())
                .collect()
        };
        for _ in 0..300 {
            let args: Vec<String> = (0..3).map(|_| word()).collect();
            let line = format!("npx -y tool {}", shlex::try_join(args.iter().map(String::as_str)).unwrap());
            assert_eq!(source_in(&line, Path::new("/nowhere")).unwrap().server().unwrap().args, args);
        }
    }
}
