//! One server in the registry, and what to install for it.

use crate::braces;
use crate::kind::{Program, ServerSource};
use crate::text::quoted;
use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeMap;

#[derive(Deserialize)]
pub struct Entry {
    pub name: String,
    pub version: String,
    pub title: Option<String>,
    #[serde(default)]
    pub description: String,
    /// The registry's own word: `active`, `deprecated` or `deleted`.
    #[serde(skip)]
    pub status: String,
    packages: Option<Vec<Package>>,
    remotes: Option<Vec<Remote>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Package {
    registry_type: String,
    registry_base_url: Option<String>,
    identifier: String,
    version: Option<String>,
    transport: Value,
    package_arguments: Option<Vec<Input>>,
    environment_variables: Option<Vec<Input>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Remote {
    r#type: String,
    url: String,
    headers: Option<Vec<Input>>,
    variables: BTreeMap<String, Input>,
}

/// An argument, a variable or a header.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Input {
    r#type: String,
    name: String,
    value_hint: String,
    description: String,
    is_required: bool,
    is_secret: bool,
    value: Option<String>,
    default: Option<String>,
    variables: BTreeMap<String, Input>,
}

type Given = BTreeMap<String, String>;

/// A short entry could otherwise come to any size, by naming a long value many times.
const LONGEST_VALUE: usize = 8 << 10;

/// Fills each `{variable}`, or else names the first that has no value.
fn filled(template: &str, variables: &BTreeMap<String, Input>, given: &Given) -> Result<String, String> {
    braces::try_fill(template, |name, so_far| {
        let Some(variable) = variables.get(name) else { return Ok(None) };
        let own = variable.value.as_ref().or(variable.default.as_ref());
        let own = own.filter(|own| so_far.len() + own.len() <= LONGEST_VALUE);
        given.get(name).or(own).map(Some).ok_or_else(|| name.to_owned())
    })
}

impl Input {
    fn holds_secret(&self) -> bool {
        self.is_secret || self.variables.values().any(|variable| variable.is_secret)
    }

    /// `None` for one that may be left out.
    fn value(&self, given: &Given, how_to_give: &str) -> Result<Option<String>> {
        let value = self.value.as_ref().or(self.default.as_ref().filter(|_| self.is_required));
        let label = if self.name.is_empty() { &self.value_hint } else { &self.name };
        match value.ok_or_else(|| label.clone()).and_then(|value| filled(value, &self.variables, given)) {
            Ok(value) => Ok(Some(value)),
            Err(_) if !self.is_required => Ok(None),
            Err(lacking) => {
                bail!("it needs {} ({}); give it {how_to_give}", quoted(&lacking), quoted(&self.description))
            }
        }
    }
}

impl Package {
    /// One from another registry is not taken for the public registry's package of the same name.
    fn program(&self) -> Option<Program> {
        let is_from =
            |usual: &str| self.registry_base_url.as_ref().is_none_or(|url| url.trim_end_matches('/') == usual);
        let versioned = |separator: &str| match &self.version {
            Some(version) => format!("{}{separator}{version}", self.identifier),
            None => self.identifier.clone(),
        };
        match &*self.registry_type {
            _ if self.transport["type"] != "stdio" => None,
            "npm" if is_from("https://registry.npmjs.org") => Some(Program::Npm(versioned("@"))),
            "pypi" if is_from("https://pypi.org") => Some(Program::Pypi(versioned("=="))),
            _ => None,
        }
    }

    fn complete(&self, source: &mut ServerSource) -> Result<()> {
        let given = source.env.clone();
        let arguments = self.package_arguments.iter().flatten().filter(|_| source.args.is_empty());
        for argument in arguments.collect::<Vec<_>>() {
            ensure!(
                !argument.holds_secret() || !argument.is_required,
                "it takes a secret as an argument, which its descriptor must not hold"
            );
            let is_named = argument.r#type == "named";
            let is_switch =
                is_named && argument.value.is_none() && argument.default.is_none() && argument.description.is_empty();
            if is_switch && argument.is_required {
                source.args.push(argument.name.clone());
            } else if let Some(value) = argument.value(&given, "with all its arguments, after --")? {
                source.args.extend(is_named.then(|| argument.name.clone()).into_iter().chain([value]));
            }
        }
        for variable in self.environment_variables.iter().flatten() {
            if variable.holds_secret() {
                ensure!(
                    !given.contains_key(&variable.name),
                    "{} is a secret, which `toolbay grant` asks for",
                    quoted(&variable.name)
                );
                source.secret_env.push(variable.name.clone());
            } else if !given.contains_key(&variable.name)
                && let Some(value) = variable.value(&given, "with --env NAME=VALUE")?
            {
                source.env.insert(variable.name.clone(), value);
            }
        }
        Ok(())
    }
}

impl Remote {
    fn complete(&self, source: &mut ServerSource) -> Result<()> {
        let given = std::mem::take(&mut source.env);
        ensure!(
            !self.variables.values().any(|variable| variable.is_secret),
            "its URL holds a secret, which its descriptor must not"
        );
        let url = filled(&self.url, &self.variables, &given);
        source.program = Program::Url(
            url.map_err(|name| anyhow::anyhow!("its URL needs {}; give it with --env NAME=VALUE", quoted(&name)))?,
        );
        for header in self.headers.iter().flatten() {
            let is_authorization = header.name.eq_ignore_ascii_case("authorization");
            if header.holds_secret() || is_authorization {
                let prefix = header.value.as_ref().and_then(|value| Some(value.split_once('{')?.0));
                let prefix = prefix.unwrap_or(if is_authorization { "Bearer " } else { "" });
                source.secret_headers.insert(header.name.clone(), prefix.into());
            } else if let Some(value) = given.get(&header.name) {
                source.headers.insert(header.name.clone(), value.clone());
            } else if let Some(value) = header.value(&given, "with --env NAME=VALUE")? {
                source.headers.insert(header.name.clone(), value);
            }
        }
        Ok(())
    }
}

impl Entry {
    pub(super) fn read(mut listed: Value) -> Result<Self> {
        let server = listed.get_mut("server").context("it has no `server`")?.take();
        let status = listed["_meta"]["io.modelcontextprotocol.registry/official"]["status"].as_str();
        Ok(Self { status: status.unwrap_or("active").into(), ..serde_json::from_value(server)? })
    }

    pub(super) fn is_deleted(&self) -> bool {
        self.status == "deleted"
    }

    pub(super) fn has_words(&self, words: &[String]) -> bool {
        let text =
            format!("{} {} {}", self.name, self.title.as_deref().unwrap_or_default(), self.description).to_lowercase();
        words.iter().all(|word| text.contains(word))
    }

    fn package(&self) -> Option<(&Package, Program)> {
        self.packages.iter().flatten().find_map(|package| Some((package, package.program()?)))
    }

    fn remote(&self) -> Option<&Remote> {
        self.remotes.iter().flatten().min_by_key(|remote| remote.r#type != "streamable-http")
    }

    /// What `source` would install, with its variables unfilled.
    pub fn program(&self) -> Option<Program> {
        self.package().map(|(_, program)| program).or_else(|| Some(Program::Url(self.remote()?.url.clone())))
    }

    /// The last part of its name, or where that says nothing, of its publisher's.
    pub fn plugin_name(&self) -> String {
        let (publisher, own) = self.name.split_once('/').unwrap_or(("", &self.name));
        let says_nothing = matches!(own, "mcp" | "mcp-server" | "server");
        publisher.rsplit('.').next().filter(|last| says_nothing && !last.is_empty()).unwrap_or(own).into()
    }

    /// A package comes before a remote server, as it runs in the sandbox. `given` has what the operator gave.
    pub fn source(&self, mut given: ServerSource) -> Result<ServerSource> {
        if let Some((package, program)) = self.package() {
            given.program = program;
            package.complete(&mut given)?;
        } else if let Some(remote) = self.remote() {
            remote.complete(&mut given)?;
        } else {
            let kinds: Vec<_> = self.packages.iter().flatten().map(|package| quoted(&package.registry_type)).collect();
            let has = if kinds.is_empty() { "no package".into() } else { format!("only {}", kinds.join(" and ")) };
            bail!("it has {has}; Toolbay runs remote servers, and stdio packages from the public npm and PyPI");
        }
        Ok(given)
    }
}
