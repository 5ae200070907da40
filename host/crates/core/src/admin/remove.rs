//! Taking a plugin out of the folder.

use super::{Admin, Refusal, Result, StateChoice, editor_for, secrets};
use crate::history::Action;
use crate::paths::Format;
use crate::settings::edit::{Change, Lock};
use anyhow::Context;

/// What became of a removed plugin's state.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Removed {
    NoStateOnMachine,
    NoStateInSharedStore,
    StateKept,
    StateDeleted,
}

impl Admin {
    /// Removes a plugin's files, settings, packages and typed secrets. `ask` is called if it has state.
    pub async fn remove(&self, name: &str, ask: impl FnOnce() -> anyhow::Result<StateChoice>) -> Result<Removed> {
        let mut editor = editor_for(&self.paths, name)?;
        let before = editor.plugin_settings()?;
        let plugins = Format::ALL.map(|format| self.paths.plugin_file_as(name, format));
        let locks = plugins.iter().filter_map(|file| Format::lock_of(file));
        let bundles = plugins.iter().map(|file| crate::signature::bundle_of(file));
        let all: Vec<_> = plugins.iter().cloned().chain(locks).chain(bundles).collect();
        let files = || all.iter().filter(|file| file.symlink_metadata().is_ok());
        let state = if self.has_state(name).await? { Some(ask()?) } else { None };
        if files().next().is_none() && !editor.has_table() && state.is_none() {
            return Err(Refusal::NoPlugin { folder: self.paths.plugins.clone() }.into());
        }

        let lock = Lock::take(&self.paths.settings).await?;
        editor.catch_up(&lock)?;
        // The file goes first: without its settings it would serve with nothing hidden and no scopes.
        for file in files() {
            std::fs::remove_file(file).with_context(|| format!("cannot remove {}", file.display()))?;
        }
        if editor.has_table() {
            editor.apply(Change::RemoveTable);
            editor.save(&lock)?;
        }
        self.intake.accepted.forget(name);
        secrets::delete_all(&self.paths, name, &before);
        self.servers.prune(name, &[]);
        drop(lock);
        self.record(Action::Remove, name, Vec::new()).await;
        self.logins.forget(name).await?;
        self.history.forget_output(name).await.map_err(crate::store::Error::into_cause)?;

        Ok(match state {
            None if self.store.is_shared() => Removed::NoStateInSharedStore,
            None => Removed::NoStateOnMachine,
            Some(StateChoice::Keep) => Removed::StateKept,
            Some(StateChoice::Delete) => {
                self.delete_state(name).await?;
                Removed::StateDeleted
            }
        })
    }
}
