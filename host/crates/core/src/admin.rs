//! What an operator does to a plugin folder: review, grant, revoke, install, roll back, publish and
//! remove, and approve a call.
//!
//! Nothing here prints or reads a terminal. Each step returns data, and asks its questions through
//! a callback, so that any front end can word them. No MCP request or plugin may reach this module.
//!
//! Each change is decided first, with no lock, and then made under the settings' [`Lock`]. Its steps
//! come in an order that is safe to stop after any of them.
//!
//! [`Lock`]: crate::settings::edit::Lock

mod adjust;
mod build;
mod choices;
mod directory;
mod error;
mod files;
mod grant;
mod idle_calls;
mod install;
mod login;
mod oci;
mod publish;
mod recording;
mod remedy;
mod remove;
mod renames;
mod review;
mod rollback;
mod secrets;
mod settle;
mod source;
mod warnings;
pub mod words;

pub use adjust::{Adjustment, ApprovalRule};
pub use build::{Build, PinAfterBuild};
pub use choices::{Answer, Choice, Choices};
pub use directory::{Directory, Entry, Found};
pub use error::{Error, Refusal, Result, StrayGuard};
pub use grant::Proposal;
pub use install::{Install, Installed, Reproduced, Standing};
pub use login::{LoginChoices, SignIn, SignedOut};
pub use oci::World;
pub use remedy::Remedy;
pub use remove::Removed;
pub use renames::Rename;
pub use review::{Baseline, Review};
pub use rollback::RolledBack;
pub use settle::{Absent, Operator, Unattended};
pub use source::{Download, OnDownload, Shipped, Source};
pub use warnings::Warning;

use crate::approvals::{self, Approvals, Decision};
use crate::crypto::Digest;
use crate::history::History;
use crate::kind::{Program, Servers};
use crate::model::{AccessRequest, Problem};
use crate::oauth::Logins;
use crate::paths::{self, Paths};
use crate::registry::Intake;
use crate::settings::edit::Editor;
use crate::settings::{PluginSettings, ServerSettings};
use crate::store::{self, Space, Store};
use anyhow::Context;
use std::sync::Arc;

pub struct Admin {
    pub paths: Paths,
    pub server: Arc<ServerSettings>,
    pub store: Arc<Store>,
    pub intake: Arc<Intake>,
    pub servers: Arc<dyn Servers>,
    pub shipped: Arc<dyn Shipped>,
    pub logins: Arc<Logins>,
    pub history: Arc<History>,
    pub approvals: Arc<Approvals>,
    /// Who makes the changes and by what means, for the history.
    pub by: String,
}

/// What becomes of the state that a plugin has stored under its name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StateChoice {
    Keep,
    Delete,
}

impl Admin {
    /// Lets a call that waits run once, or ends it.
    pub async fn decide(&self, id: &str, decision: Decision) -> anyhow::Result<approvals::Request> {
        let decided = self.approvals.decide(id, decision, &self.by).await.map_err(store::Error::into_cause)?;
        let id = crate::text::quoted(id);
        decided.with_context(|| format!("no call waits under {id}: it is mistyped, decided already or expired"))
    }

    /// Whether a plugin of this name would meet no file, settings or state of another.
    pub async fn is_free(&self, name: &str) -> anyhow::Result<bool> {
        let has_file = self.paths.plugin_file(name).symlink_metadata().is_ok();
        Ok(!has_file && !editor_for(&self.paths, name)?.has_table() && !self.has_state(name).await?)
    }

    /// Whether the plugin of this name was installed from some version of this source.
    pub fn is_from(&self, name: &str, source: &Source) -> anyhow::Result<bool> {
        Ok(self.came_from(&editor_for(&self.paths, name)?.plugin_settings()?, source))
    }

    /// What a server would ask for. It fetches nothing, and fails if the server could not run here.
    pub async fn requests_of(&self, source: &Source) -> anyhow::Result<Vec<AccessRequest>> {
        let requests = self.servers.requests(source.server().context("it is no server")?)?;
        if matches!(source, Source::Server(server) if !matches!(server.program, Program::Url(_))) {
            self.servers.check_confinement("NAME", &PluginSettings::default()).await?;
        }
        Ok(requests)
    }

    /// Why a process of this name could not run on this machine, if it could not.
    pub async fn why_unconfinable(&self, name: &str) -> anyhow::Result<Option<Problem>> {
        let settings = editor_for(&self.paths, name)?.plugin_settings()?;
        Ok(self.servers.check_confinement(name, &settings).await.err())
    }

    fn digest_in_folder(&self, name: &str) -> Option<Digest> {
        self.intake.read(&self.paths.plugin_file(name)).ok().map(|bytes| Digest::of(&bytes))
    }

    async fn has_state(&self, name: &str) -> anyhow::Result<bool> {
        let has_entries = self.store.has_entries(&Space::plugin_owner(name)).await.map_err(store::Error::into_cause)?;
        Ok(has_entries || self.servers.has_state(name))
    }

    async fn delete_state(&self, name: &str) -> anyhow::Result<()> {
        self.servers.delete_state(name)?;
        self.store.erase(&Space::plugin_owner(name)).await.map_err(store::Error::into_cause)
    }
}

/// Every change starts here, so a name is checked before it becomes part of a path.
fn editor_for(paths: &Paths, name: &str) -> anyhow::Result<Editor> {
    paths::check_plugin_name(name).map_err(anyhow::Error::msg)?;
    Editor::open(&paths.settings, name).context("nothing was changed, and every grant still holds")
}
