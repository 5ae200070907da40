//! What the operator's commands need from the kind for existing servers, beyond what any kind does.

use super::Kind;
use crate::crypto::Digest;
use crate::model::{AccessRequest, Problem};
use crate::settings::PluginSettings;
use anyhow::Result;
use futures_util::future::BoxFuture;
use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

/// In each method, `file` is a descriptor. None of them writes to the plugin folder.
pub trait Servers: Kind {
    /// Fetches a server and starts it once, with the limits of `settings` and none of their grants.
    /// It fails unless the server lists its definitions or only lacks grants.
    fn fetch<'a>(
        &'a self,
        name: &'a str,
        source: &'a ServerSource,
        settings: &'a PluginSettings,
    ) -> BoxFuture<'a, Result<FetchedServer>>;

    /// Fetches a package and makes a component of it, within the limits of `settings`. `present` is
    /// the descriptor that the component in the folder was made from, if this is its update.
    fn convert<'a>(
        &'a self,
        name: &'a str,
        conversion: &'a Conversion,
        present: Option<&'a str>,
        settings: &'a PluginSettings,
    ) -> BoxFuture<'a, Result<Converted>>;

    /// Fails if a process with these settings could not run on this machine.
    fn check_confinement<'a>(
        &'a self,
        name: &'a str,
        settings: &'a PluginSettings,
    ) -> BoxFuture<'a, Result<(), Problem>>;

    /// What a server would ask for. It fetches nothing.
    fn requests(&self, source: &ServerSource) -> Result<Vec<AccessRequest>>;

    /// Fetches what the lock names, or else what the descriptor does.
    fn rebuild<'a>(&'a self, name: &'a str, file: &'a Path) -> BoxFuture<'a, Result<Rebuilt>>;

    /// Starts a server for its definitions. The folders in `settings` must have been checked.
    /// It fails unless the files have this `digest`, for which those settings were chosen.
    fn list<'a>(
        &'a self,
        name: &'a str,
        file: &'a Path,
        digest: Digest,
        settings: &'a PluginSettings,
    ) -> BoxFuture<'a, Result<Listed>>;

    /// The descriptor and the lock that an accepted copy was made of.
    fn files_of(&self, copy: &Path) -> Result<(String, String)>;

    /// The grants that would have allowed what the server was denied.
    fn denied(&self, name: &str, file: &Path) -> Vec<AccessRequest>;

    /// Whether the server has left a file in a home folder.
    fn has_state(&self, name: &str) -> bool;
    fn delete_state(&self, name: &str) -> Result<()>;

    /// Deletes all that is kept for a server, but for its state and what these descriptors or
    /// accepted copies need.
    fn prune(&self, name: &str, kept: &[PathBuf]);
}

/// A server as `toolbay install` is asked for it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ServerSource {
    pub program: Program,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    /// Further requirements for a Python package.
    pub with: Vec<String>,
    /// Which of a package's programs to run.
    pub bin: Option<String>,
    /// The variables that hold its secrets.
    pub secret_env: Vec<String>,
    /// A remote server's headers, and those that hold its secrets, each with what comes before the secret.
    pub headers: BTreeMap<String, String>,
    pub secret_headers: BTreeMap<String, String>,
}

/// A package from npm that is to become a component.
#[derive(Clone, Debug, Default)]
pub struct Conversion {
    pub server: ServerSource,
    /// Packages that the server never makes start a process or load an addon, though they could.
    pub unused: Vec<String>,
    pub converter: Converter,
}

/// The TypeScript SDK's script that converts a package, and the folder that has its toolchain.
#[derive(Clone, Debug, Default)]
pub struct Converter {
    pub script: PathBuf,
    pub toolchains: PathBuf,
}

/// What a server needs of its settings in order to behave as one process does.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct InstanceNeeds {
    /// One instance for many calls, as it keeps what it knows in memory.
    pub reused: bool,
    /// One call at a time, as two instances would undo each other's work.
    pub serial: bool,
}

pub struct Converted {
    /// With the very version that was fetched.
    pub program: Program,
    pub wasm: Vec<u8>,
    pub needs: InstanceNeeds,
    /// What it was checked against and what it has lost, in sentences that may hold its own words.
    pub remarks: Vec<String>,
}

/// A package comes with any version that was asked for.
#[derive(Clone, Debug, PartialEq)]
pub enum Program {
    Npm(String),
    Pypi(String),
    Command(String),
    /// A remote server.
    Url(String),
}

impl Default for Program {
    fn default() -> Self {
        Self::Command(String::new())
    }
}

impl Program {
    pub fn parse(text: &str) -> Option<Self> {
        match text.split_once(':')? {
            ("npm", package) => Some(Self::Npm(package.into())),
            ("pypi", package) => Some(Self::Pypi(package.into())),
            ("command", program) => Some(Self::Command(program.into())),
            ("mcp", url) => Some(Self::Url(url.into())),
            _ => None,
        }
    }

    /// The package without its version or extras. PyPI's names are normalized, as its index does.
    pub fn unversioned(&self) -> Self {
        match self {
            Self::Npm(spec) => {
                let version_at = spec.char_indices().skip(1).find(|(_, found)| *found == '@');
                Self::Npm(spec[..version_at.map_or(spec.len(), |(at, _)| at)].into())
            }
            Self::Pypi(spec) => {
                let is_in_name = |found: &char| found.is_ascii_alphanumeric() || "-_.".contains(*found);
                let name: String = spec.chars().take_while(is_in_name).collect();
                Self::Pypi(name.to_ascii_lowercase().replace(['_', '.'], "-"))
            }
            Self::Command(_) | Self::Url(_) => self.clone(),
        }
    }

    pub fn text(&self) -> &str {
        let (Self::Npm(text) | Self::Pypi(text) | Self::Command(text) | Self::Url(text)) = self;
        text
    }

    /// The last part of the name. Many scopes have a package that is just called `mcp`, which goes by its scope.
    pub fn plugin_name(&self) -> String {
        if let Self::Url(url) = self {
            let url = url::Url::parse(url).ok();
            let mut labels = url.as_ref().and_then(url::Url::domain).unwrap_or("remote").split('.');
            return labels.find(|label| !matches!(*label, "mcp" | "api" | "www")).unwrap_or("remote").into();
        }
        let unversioned = self.unversioned();
        match unversioned.text().rsplit_once('/') {
            Some((scope, "mcp" | "mcp-server" | "server")) if scope.starts_with('@') => scope[1..].into(),
            Some((_, last)) => last.into(),
            None => unversioned.text().into(),
        }
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scheme = match self {
            Self::Npm(_) => "npm",
            Self::Pypi(_) => "pypi",
            Self::Command(_) => "command",
            Self::Url(_) => "mcp",
        };
        write!(f, "{scheme}:{}", self.text())
    }
}

pub struct FetchedServer {
    /// With the very version that was fetched.
    pub program: Program,
    pub descriptor: String,
    pub listed: Listed,
}

pub struct Listed {
    /// Has the definitions that were read, or after a failure those that it had.
    pub lock: String,
    pub failure: Option<NotStarted>,
}

/// Why a server did not list its definitions.
#[derive(Clone)]
pub struct NotStarted {
    pub problem: Problem,
    /// Whether it is a remote server that lets nobody in without a token, or not with the one that it got.
    pub wants_sign_in: bool,
}

pub enum Rebuilt {
    AlreadyThere,
    AsLocked,
    /// There was no lock for what the descriptor names. This is the new one.
    Locked(String),
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plugin_is_named_for_its_package() {
        for (source, name) in [
            ("npm:@scope/server-files@1.2.3", "server-files"),
            ("npm:@scope/mcp@latest", "scope"),
            ("npm:plain@^1", "plain"),
            ("pypi:My_Server[cli]>=2", "my-server"),
            ("command:/srv/bin/tool", "tool"),
            ("mcp:https://mcp.tracker.example/mcp", "tracker"),
        ] {
            assert_eq!(Program::parse(source).unwrap().plugin_name(), name);
        }
    }
}
