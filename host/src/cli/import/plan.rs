//! The plugin and the grants that an entry comes to. An error says why it stays where it is.

use super::entry::Server;
use super::journal::Journal;
use super::secrets::{self, Secrets};
use crate::wiring::Wired;
use anyhow::{Context, Result, bail, ensure};

use std::path::{Path, PathBuf};
use toolbay_core::admin::Source;
use toolbay_core::crypto::Digest;
use toolbay_core::kind::{Conversion, Program, ServerSource};
use toolbay_core::model::{Access, option_in};
use toolbay_core::paths;
use toolbay_core::text::quoted;

/// A sandbox has its own.
const SANDBOXS_OWN: [&str; 5] = ["PATH", "HOME", "TMPDIR", "SHELL", "USER"];
/// The folder that has one of these holds all that a script in it needs.
const MARKS_OF_A_PROJECT: [&str; 3] = ["package.json", "pyproject.toml", "pyvenv.cfg"];

pub struct Plan {
    pub plugin: String,
    /// Stands for all that is planned, so that a later run knows the plugin for this entry's.
    pub identity: Digest,
    /// Whether an earlier run has installed and granted it.
    pub is_there: bool,
    /// Its source has no secret any more.
    pub server: Server,
    pub secrets: Secrets,
    /// Whether it is a package from npm that becomes a component, as no process can be confined here.
    pub is_converted: bool,
    /// Each folder is granted under its own path.
    pub grants: Vec<Access>,
    pub options: Vec<(String, String)>,
}

impl Plan {
    /// `taken` are the names of the other plugins that are planned.
    pub async fn make(
        host: &Wired,
        journal: &Journal,
        name: &str,
        mut server: Server,
        taken: &[String],
    ) -> Result<Self> {
        server.source.env.retain(|name, _| !SANDBOXS_OWN.contains(&name.as_str()));
        make_paths_absolute(&mut server.source, server.folder.as_deref())?;
        let is_path = |value: &String| {
            value.starts_with(['/', '~'])
                && Path::new(value)
                    .parent()
                    .is_some_and(|folder| folder != "/" && (folder.exists() || folder.starts_with("~")))
        };
        if let Some((name, path)) = server.source.env.iter().find(|(_, value)| is_path(value)) {
            bail!(
                "its variable {} names {}, and how it uses that is not known; install it, and grant that by hand",
                quoted(name),
                quoted(path)
            );
        }
        let secrets = secrets::take_out(&mut server.source, &server.taken)?;
        let is_from_npm = matches!(server.source.program, Program::Npm(_));
        let is_converted = is_from_npm && host.admin().why_unconfinable("NAME").await?.is_some();
        let mut plan = Self {
            identity: identity_of(&server, &secrets),
            plugin: String::new(),
            is_there: false,
            grants: Vec::new(),
            options: Vec::new(),
            server,
            secrets,
            is_converted,
        };
        let asked = host.admin().requests_of(&plan.source()).await?;
        for access in asked.into_iter().map(|request| request.access).chain(project_of_program(&plan.server.source)) {
            plan.consider(access)?;
        }
        plan.choose_name(host, journal, name, taken).await?;
        Ok(plan)
    }

    /// A conversion has yet to be given its converter.
    pub fn source(&self) -> Source {
        let server = self.server.source.clone();
        if self.is_converted {
            Source::Converted(Conversion { server, ..Conversion::default() })
        } else {
            Source::Server(server)
        }
    }

    fn consider(&mut self, access: Access) -> Result<()> {
        let is_granted = match &access {
            Access::Read(folder) | Access::Write(folder) => {
                let source = &self.server.source;
                let mut words = source.args.iter().map(String::as_str).chain([source.program.text()]);
                ensure!(
                    words.any(|word| word.contains(folder.as_str())),
                    "it works in a folder, and its arguments name none"
                );
                check_not_home(Path::new(folder))?;
                Path::new(folder).is_dir()
            }
            Access::Secret { stand_in: Some(name), .. }
            | Access::Secret { header: name, .. }
            | Access::Reveal(name) => self.secrets.contains_key(name),
            Access::Tcp(asked) if let Some(option) = option_in(asked) => {
                let endpoint = self.secrets.values().find_map(|secret| endpoint_in(secret));
                self.options
                    .push((option.into(), endpoint.context("which host and port it connects to is not known")?));
                true
            }
            _ => true,
        };
        if is_granted && !self.grants.contains(&access) {
            self.grants.push(access);
        }
        Ok(())
    }

    async fn choose_name(&mut self, host: &Wired, journal: &Journal, wanted: &str, taken: &[String]) -> Result<()> {
        let words =
            wanted.split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-').filter(|word| !word.is_empty());
        let plain: String =
            words.collect::<Vec<_>>().join("-").trim_start_matches(['_', '-']).chars().take(56).collect();
        let plain = if plain.is_empty() { "server".into() } else { plain };
        let others = (2..100).map(|number| format!("{plain}-{number}"));
        for name in [plain.clone()].into_iter().chain(others).filter(|name| !taken.contains(name)) {
            // The plugin that an import made may since have been removed, and another given its name.
            let descriptor = descriptor_of(host, &name);
            let known = journal.plugin(&name).filter(|known| known.identity == self.identity);
            let known = known.filter(|known| known.descriptor.zip(descriptor).is_none_or(|(then, now)| then == now));
            let is_own = known.is_some() && host.admin().is_from(&name, &self.source())?;
            if is_own || host.admin().is_free(&name).await? {
                self.is_there = known.is_some_and(|known| known.descriptor.is_some()) && descriptor.is_some();
                self.plugin = name;
                return Ok(());
            }
        }
        bail!("every name for it is taken")
    }
}

/// The journal keeps it, so what goes into it cannot change.
fn identity_of(Server { source, only_tools, hidden_tools, .. }: &Server, secrets: &Secrets) -> Digest {
    let ServerSource { program, args, env, with, bin, headers, .. } = source;
    let parts =
        serde_json::json!([program.to_string(), args, env, with, bin, headers, secrets, only_tools, hidden_tools]);
    Digest::of(parts.to_string().as_bytes())
}

pub fn descriptor_of(host: &Wired, name: &str) -> Option<Digest> {
    std::fs::read(host.paths.plugin_file(name)).ok().map(|bytes| Digest::of(&bytes))
}

fn check_not_home(folder: &Path) -> Result<()> {
    let holds_home = dirs::home_dir().is_some_and(|home| paths::real(&home).starts_with(paths::real(folder)));
    ensure!(
        !holds_home,
        "it would be granted {}, and with that your whole home folder; name narrower folders",
        folder.display()
    );
    Ok(())
}

/// In a sandbox neither `~` nor the working folder is the user's.
fn make_paths_absolute(source: &mut ServerSource, folder: Option<&Path>) -> Result<()> {
    let program = match &mut source.program {
        Program::Command(program) if program.contains('/') => Some(program),
        _ => None,
    };
    for word in program.into_iter().chain(&mut source.args) {
        let start = if word.starts_with('-') { word.find('=').map_or(word.len(), |at| at + 1) } else { 0 };
        let path = Path::new(&word[start..]);
        let is_relative = path.starts_with(".") || path.starts_with("..");
        let is_there = word[start..].contains(['/', '.']) && folder.is_some_and(|folder| folder.join(path).exists());
        if path.starts_with("~") || path.is_relative() && (is_relative || is_there) {
            let absolute = paths::resolve(folder.unwrap_or(Path::new("")), path);
            ensure!(absolute.is_absolute(), "{} is within whichever folder the client is started in", quoted(word));
            let is_plain = !absolute.components().any(|part| part == std::path::Component::ParentDir);
            let absolute = if is_plain { absolute } else { paths::real(&absolute) };
            word.replace_range(start.., &absolute.to_string_lossy());
        }
        if Path::new(&word[start..]).is_absolute() {
            check_not_home(Path::new(&word[start..]))?;
        }
    }
    Ok(())
}

/// The folders of the projects that a local program and its script are part of.
fn project_of_program(source: &ServerSource) -> Vec<Access> {
    let Program::Command(program) = &source.program else { return Vec::new() };
    let script = source.args.iter().find(|word| !word.starts_with('-'));
    let files = [program].into_iter().chain(script).map(Path::new).filter(|file| file.is_absolute() && file.is_file());
    let is_project = |folder: &&Path| MARKS_OF_A_PROJECT.iter().any(|mark| folder.join(mark).exists());
    let projects = files.filter_map(|file| file.ancestors().skip(1).take(4).find(is_project).map(PathBuf::from));
    projects
        .filter(|folder| check_not_home(folder).is_ok())
        .map(|folder| Access::Read(folder.to_string_lossy().into()))
        .collect()
}

/// The host and port in a database's URL.
fn endpoint_in(text: &str) -> Option<String> {
    let url = url::Url::parse(text).ok()?;
    let port = url.port_or_known_default().or(url.scheme().starts_with("postgres").then_some(5432))?;
    Some(format!("{}:{port}", url.host_str()?))
}
