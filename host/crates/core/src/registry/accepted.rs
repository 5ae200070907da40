//! The last accepted version of each plugin, kept with the state: `NAME.json`, and a copy of its file
//! under its digest. It serves while the folder's file is broken or held back.
//!
//! The version before that is kept in the same way in `earlier/`, for a rollback. The Sigstore bundles
//! of both are in `bundles/`, under their files' digests.

use super::folder_state::FolderState;
use crate::crypto::Digest;
use crate::model::Manifest;
use crate::paths::{Fingerprint, Paths, create_private, sweep_drafts, write_private};
use crate::settings::PluginSettings;
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::sync::Arc;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Record {
    version: u32,
    pub digest: Digest,
    /// Of the file that had this digest, which a start then need not read.
    pub fingerprint: Option<Fingerprint>,
    pub manifest: Arc<Manifest>,
    /// What the settings said of where it came from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// The marks of the grants that it had when its pin moved on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub grants: Vec<Digest>,
}

impl Record {
    pub(super) fn new(
        digest: Digest,
        fingerprint: Option<Fingerprint>,
        manifest: Arc<Manifest>,
        source: Option<String>,
    ) -> Self {
        Self { version: VERSION, digest, fingerprint, manifest, source, grants: Vec::new() }
    }

    /// A server's digest also changes with its words, while it stays the same program.
    fn is_another_version_than(&self, new: &Self) -> bool {
        self.digest != new.digest && !(self.manifest.kind.is_server() && self.manifest.runs == new.manifest.runs)
    }
}

pub struct Accepted {
    pub(super) state: FolderState,
    folder: PathBuf,
}

impl Accepted {
    pub fn new(paths: &Paths) -> Self {
        let state = FolderState::of(paths);
        Self { folder: state.accepted(), state }
    }

    fn within(&self, folder: &str) -> Self {
        Self { state: self.state.clone(), folder: self.folder.join(folder) }
    }

    /// The versions that were accepted before these.
    pub fn earlier(&self) -> Self {
        self.within("earlier")
    }

    pub(super) fn bundles(&self) -> Self {
        self.within("bundles")
    }

    /// The bundle with which the file of this digest was seen to be signed.
    pub fn bundle(&self, name: &str, digest: Digest) -> Option<Vec<u8>> {
        std::fs::read(self.bundles().copy_of(name, digest)).ok()
    }

    /// Where the secrets that are typed for a plugin are kept.
    pub fn secrets_folder(&self, name: &str) -> PathBuf {
        self.state.secrets().join(name)
    }

    /// Whether a folder holds secrets that were typed for a plugin, under any spelling of the plugin folder.
    pub fn is_secrets_folder(&self, folder: &Path, name: &str) -> bool {
        folder.ends_with(name) && folder.parent().is_some_and(|all| self.state.owns_secrets(all))
    }

    fn record_file(&self, name: &str) -> PathBuf {
        self.folder.join(format!("{name}.json"))
    }

    pub fn copy_of(&self, name: &str, digest: Digest) -> PathBuf {
        self.folder.join(format!("{name}.{}", digest.hex()))
    }

    pub fn has_record(&self, name: &str) -> bool {
        crate::paths::check_plugin_name(name).is_ok() && self.record_file(name).exists()
    }

    pub fn record(&self, name: &str) -> Option<Record> {
        crate::paths::check_plugin_name(name).ok()?;
        let record: Record = serde_json::from_slice(&std::fs::read(self.record_file(name)).ok()?).ok()?;
        (record.version == VERSION).then_some(record)
    }

    /// Keeps a copy of a file, which replaces the accepted one only through `accept`.
    pub(crate) fn keep_copy(&self, name: &str, digest: Digest, bytes: &[u8]) -> Result<()> {
        create_private(&self.folder)?;
        let file = self.copy_of(name, digest);
        write_private(&file, bytes).with_context(|| format!("cannot write {}", file.display()))
    }

    /// Returns whether there is a copy of the pinned file. A digest says all about a file, so one that
    /// was kept for another folder, or another spelling of this one, will do.
    pub(super) fn recover_copy(&self, name: &str, pin: Digest) -> bool {
        let own = self.copy_of(name, pin);
        if own.exists() {
            return true;
        }
        let folders = self.folder.parent().and_then(|all| all.read_dir().ok()).into_iter().flatten().flatten();
        let mut copies = folders.filter_map(|folder| std::fs::read(folder.path().join(own.file_name()?)).ok());
        copies.any(|bytes| Digest::of(&bytes) == pin && self.keep_copy(name, pin, &bytes).is_ok())
    }

    fn write_record(&self, name: &str, record: &Record) -> Result<()> {
        create_private(&self.folder)?;
        write_private(&self.record_file(name), &serde_json::to_vec(record)?)
            .with_context(|| format!("cannot write to {}", self.folder.display()))
    }

    pub(super) fn accept(&self, name: &str, record: &Record) -> Result<()> {
        let replaced = self.record(name).filter(|old| old.digest != record.digest);
        self.write_record(name, record)?;
        let Some(old) = replaced else { return Ok(()) };
        // This fails in all but the first of several hosts that accept the new version at once.
        if old.is_another_version_than(record) && self.keep_as_earlier(name, &old).is_ok() {
            let needed = [old.digest.hex(), record.digest.hex()];
            self.bundles().remove_where(|owner, digest| owner == name && !needed.iter().any(|one| one == digest));
        }
        _ = std::fs::remove_file(self.copy_of(name, old.digest));
        Ok(())
    }

    /// To be called with the old settings before a pin moves. Without it, a rollback only needs a review.
    pub fn note_grants(&self, name: &str, settings: &PluginSettings) {
        if let Some(record) = self.record(name).filter(|record| Some(record.digest) == settings.digest) {
            _ = self.write_record(name, &Record { grants: settings.grant_marks(), ..record });
        }
    }

    /// Where the last file that a rollback has replaced is kept. It may have been edited by hand.
    pub fn replaced_file(&self, name: &str) -> PathBuf {
        self.within("replaced").folder.join(format!("{name}.file"))
    }

    fn keep_as_earlier(&self, name: &str, old: &Record) -> Result<()> {
        let earlier = self.earlier();
        create_private(&earlier.folder)?;
        std::fs::rename(self.copy_of(name, old.digest), earlier.copy_of(name, old.digest))?;
        earlier.write_record(name, old)?;
        earlier.remove_where(|owner, suffix| owner == name && suffix != "json" && suffix != old.digest.hex());
        Ok(())
    }

    pub fn forget(&self, name: &str) {
        self.forget_all_but(|other| other != name);
    }

    /// For plugins that were deleted while no host ran.
    pub(super) fn forget_all_but(&self, is_kept: impl Fn(&str) -> bool) {
        for kept in [&self.earlier(), &self.bundles(), &self.within("replaced"), self] {
            kept.remove_where(|name, _| !is_kept(name));
        }
    }

    /// Removes drafts, and the copies that are not in use and that no record names.
    pub(super) fn sweep(&self, in_use: impl Fn(&str) -> [Option<Digest>; 2]) {
        sweep_drafts(&self.folder);
        self.remove_where(|name, suffix| {
            if suffix == "json" || in_use(name).iter().flatten().any(|digest| digest.hex() == suffix) {
                return false;
            }
            match self.record(name) {
                Some(record) => record.digest.hex() != suffix,
                // A record that cannot be read may be a later release's, and its copy stays with it.
                None => !self.record_file(name).exists(),
            }
        });
    }

    /// `should_go` is given each file's plugin, and the digest or `json` that follows it.
    fn remove_where(&self, should_go: impl Fn(&str, &str) -> bool) {
        for entry in self.folder.read_dir().into_iter().flatten().flatten() {
            let file_name = entry.file_name().to_string_lossy().into_owned();
            if file_name.rsplit_once('.').is_some_and(|(name, suffix)| !name.is_empty() && should_go(name, suffix)) {
                _ = std::fs::remove_file(entry.path());
            }
        }
    }
}
