//! A plugin's project, and how it is built.

pub mod bundle;
mod c;
mod clang;
mod component;
mod definitions;
mod go;
mod language;
mod python;
mod rust;
mod script;
pub mod sources;

pub use language::Language;

use anyhow::{Context, Result, bail, ensure};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use tokio::process::Command;
use toolbay_core::paths::{self, Paths};

#[derive(Clone)]
pub struct Project {
    pub root: PathBuf,
    pub name: String,
    pub language: Language,
    /// The folder of compilers that all projects share.
    toolchains: PathBuf,
}

/// The folder in a project for what Toolbay keeps there: the SDK, the dependencies and builds.
pub fn work_folder(root: &Path) -> PathBuf {
    root.join(".toolbay")
}

fn program(name: &str, how_to_install: &str) -> Result<PathBuf> {
    which::which(name).ok().with_context(|| format!("{name} is not installed; {how_to_install}"))
}

/// The SDK's scripts also run npm.
pub fn node() -> Result<PathBuf> {
    let how = "install Node.js 22.12 or newer, as with `brew install node` or `sudo apt install nodejs npm`";
    let node = program("node", how)?;
    program("npm", how).map(|_| node)
}

/// A command whose output is for the author, and must not reach a client on standard output.
pub fn command(program: &Path, folder: &Path) -> Command {
    let mut command = Command::new(program);
    command.current_dir(folder).stdin(Stdio::null()).stdout(std::io::stderr()).kill_on_drop(true);
    command
}

impl Project {
    pub fn open(path: &Path, paths: &Paths) -> Result<Self> {
        let root = paths::absolute(path)?;
        ensure!(root.is_dir(), "there is no folder {}; `toolbay new` starts a project", root.display());
        for language in Language::IN_ORDER {
            let file = language.project_file();
            if let Some(text) = paths::read_optional(&root.join(file))? {
                let name = language.package_name(&text).with_context(|| format!("{file} is not valid"))?;
                let name = name.with_context(|| format!("{file} gives the package no name"))?;
                paths::check_plugin_name(&name).map_err(anyhow::Error::msg)?;
                return Ok(Self { root, name, language, toolchains: paths.toolchains() });
            }
        }
        let files = Language::IN_ORDER.map(Language::project_file).join(", ");
        bail!("{} has none of {files}; `toolbay new` starts a project", root.display())
    }

    fn work(&self) -> PathBuf {
        work_folder(&self.root)
    }

    /// The project's copy of its SDK.
    fn sdk(&self) -> PathBuf {
        self.work().join("plugins").join("sdk").join(self.language.name())
    }

    fn component_file(&self) -> PathBuf {
        self.work().join("component.wasm")
    }

    /// Puts in place what the project's own tests need, and no compiler.
    pub async fn restore(&self) -> Result<()> {
        bundle::write_sdk(self.language, &self.root)?;
        match self.language {
            Language::Rust | Language::Go => Ok(()),
            Language::C => c::write_bindings(self),
            Language::Typescript => script::Script::for_node(self)?.restore().await,
            Language::Python => script::Script::for_python(self).await?.restore().await,
        }
    }

    /// Returns the file of the component.
    pub async fn build(&self) -> Result<PathBuf> {
        bundle::write_sdk(self.language, &self.root)?;
        match self.language {
            Language::Rust => rust::build(&self.root).await,
            Language::Go => go::build(self).await,
            Language::C => c::build(self).await,
            Language::Typescript => script::Script::for_node(self)?.build().await,
            Language::Python => script::Script::for_python(self).await?.build().await,
        }
    }
}
