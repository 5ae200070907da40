//! A plugin's file and its lock or its Sigstore bundle, on their way into the folder.

use super::Admin;
use crate::kind::Artifact;
use crate::model::PluginKind;
use crate::paths::{self, DraftFolder, Format, write_shared};
use crate::settings::PluginSettings;
use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub struct Files {
    pub format: Format,
    pub bytes: Vec<u8>,
    pub lock: Option<String>,
    pub bundle: Option<Vec<u8>>,
}

impl Files {
    pub fn component(wasm: Vec<u8>) -> Self {
        Self { format: Format::Component, bytes: wasm, lock: None, bundle: None }
    }

    /// The lock or the bundle goes first, as alone it is no plugin.
    pub fn write(&self, file: &Path) -> Result<()> {
        if let Some(lock) = &self.lock {
            write_lock(file, lock)?;
        }
        if let Some(bundle) = &self.bundle {
            write_shared(&crate::signature::bundle_of(file), bundle)?;
        }
        write_shared(file, &self.bytes)
    }
}

pub fn write_lock(file: &Path, lock: &str) -> Result<()> {
    write_shared(&Format::lock_of(file).context("only a server has a lock")?, lock.as_bytes())
}

impl Admin {
    /// Sees that the files would load, and changes nothing.
    pub(super) async fn inspect_draft(
        &self,
        name: &str,
        files: &Files,
        settings: &PluginSettings,
    ) -> Result<Arc<dyn Artifact>> {
        // A draft that a killed command leaves with the state is swept later, unlike one in the system's folder.
        paths::create_private(&self.paths.state)?;
        let draft = DraftFolder::within(&self.paths.state);
        let draft = draft.with_context(|| format!("cannot write to {}", self.paths.state.display()))?;
        let file = draft.path().join(format!("{name}{}", files.format.suffix()));
        files.write(&file)?;
        Ok(self.intake.inspect(name, &file, settings).await?)
    }

    /// A document that is there keeps its file, whichever way its next version is written.
    pub(super) fn file_for(&self, name: &str, format: Format) -> PathBuf {
        let present = self.paths.plugin_file(name);
        let is_same_kind = PluginKind::of(Format::of(&present)) == PluginKind::of(format);
        if is_same_kind { present } else { self.paths.plugin_file_as(name, format) }
    }

    /// Two files for one name would stop both.
    pub(super) fn check_no_rival(&self, name: &str, format: Format) -> Result<()> {
        let present = self.paths.plugin_file(name);
        ensure!(
            PluginKind::of(Format::of(&present)) == PluginKind::of(format) || !present.exists(),
            "{} has that name already; choose another name, or run `toolbay remove {name}` first",
            present.display()
        );
        Ok(())
    }

    /// Deletes the packages of a server's other versions.
    pub(super) fn prune(&self, name: &str) {
        let accepted = &self.intake.accepted;
        let copy = accepted.record(name).map(|record| accepted.copy_of(name, record.digest));
        let kept: Vec<_> = copy.into_iter().chain([self.paths.plugin_file_as(name, Format::Server)]).collect();
        self.servers.prune(name, &kept);
    }
}
