//! Returning to the version of a plugin that was accepted before.

use super::files::Files;
use super::review::stray_guards;
use super::{Admin, Refusal, Result, editor_for};
use crate::crypto::Digest;
use crate::history::Action;
use crate::kind::read_sources;
use crate::model::PluginKind;
use crate::paths::{Format, create_private, write_private};
use crate::registry::Record;
use crate::settings::PluginSettings;
use crate::settings::edit::{Change, Lock};
use anyhow::{Context, anyhow};
use std::path::{Path, PathBuf};

pub struct RolledBack {
    pub digest: Digest,
    pub version: Option<String>,
    /// Whether it waits for a review, as the plugin has been given grants that this version never had.
    pub is_held: bool,
    /// Where the file that was in the folder is now, unless another rollback brings that back as it was.
    pub replaced: Option<PathBuf>,
    pub settings: PluginSettings,
}

/// An accepted version, with the bytes of its copy and the files that those stand for.
struct Version {
    record: Record,
    copy: Vec<u8>,
    files: Files,
}

impl Admin {
    /// Whether the folder has a file for this plugin other than the accepted one, as when that waits for a review.
    pub fn has_update(&self, name: &str) -> bool {
        let accepted = self.intake.accepted.record(name);
        accepted.is_some_and(|accepted| self.digest_in_folder(name) != Some(accepted.digest))
    }

    pub fn has_earlier_version(&self, name: &str) -> bool {
        self.intake.accepted.earlier().has_record(name)
    }

    /// Puts the version that was accepted before the folder's file in its place, and moves a pin to that.
    /// With `shown_update`, it fails unless `has_update` is still what the operator was shown.
    pub async fn roll_back(&self, name: &str, shown_update: Option<bool>) -> Result<RolledBack> {
        let mut editor = editor_for(&self.paths, name)?;
        let before = editor.plugin_settings()?;
        let found = self.digest_in_folder(name);
        let has_update = self.has_update(name);
        let changed = || anyhow!("the file of {name} changed meanwhile, so nothing was written").into();
        if shown_update.is_some_and(|shown| shown != has_update) {
            return Err(changed());
        }
        let Version { record, copy, files } = self.version_before(name, has_update).await?;
        self.check_no_rival(name, files.format)?;
        let artifact = self.inspect_draft(name, &files, &before).await.context("the earlier version does not load")?;
        let strays = stray_guards(name, &artifact, &before);
        if !strays.is_empty() {
            return Err(Refusal::StrayGuards(strays).into());
        }

        let digest = record.digest;
        let moves_pin = before.digest.is_some_and(|pin| pin != digest);
        let is_held = moves_pin && before.grant_marks().iter().any(|grant| !record.grants.contains(grant));
        if moves_pin && !is_held {
            editor.apply(Change::set("digest", digest));
        }
        match &record.source {
            Some(source) => editor.apply(Change::set("source", source)),
            // The source that is there gives the later version.
            None if !has_update && editor.has_key("source") => editor.apply(Change::Unset { key: "source" }),
            None => {}
        }
        let file = self.file_for(name, files.format);
        let lock = Lock::take(&self.paths.settings).await?;
        editor.catch_up(&lock)?;
        if self.digest_in_folder(name) != found {
            return Err(changed());
        }
        // An accepted copy of a server lacks the comments of its descriptor.
        let replaced = if has_update || !files.format.is_whole() { self.keep_replaced(name, &file)? } else { None };
        if !is_held {
            self.intake.accepted.note_grants(name, &before);
            // With this copy and the pin, the earlier version serves even if its file never follows.
            self.intake.accepted.keep_copy(name, digest, &copy)?;
        }
        if editor.has_table() {
            editor.save(&lock)?;
        }
        files.write(&file)?;
        drop(lock);

        let standing = if is_held { ", and is held back until it is reviewed" } else { "" };
        self.record(Action::Rollback, name, vec![format!("Its file is {digest} again{standing}")]).await;
        let settings = editor.plugin_settings()?;
        if !is_held {
            self.intake.accept_file(name, &file, &settings).await.map_err(anyhow::Error::from)?;
        }
        self.prune(name);
        Ok(RolledBack { digest, version: record.manifest.version.clone(), is_held, replaced, settings })
    }

    async fn version_before(&self, name: &str, has_update: bool) -> Result<Version> {
        let earlier = self.intake.accepted.earlier();
        let kept = if has_update { &self.intake.accepted } else { &earlier };
        let present = self.paths.plugin_file(name);
        let record = match kept.record(name) {
            Some(record) => record,
            None if present.exists() => {
                return Err(anyhow!("no earlier version of {name} was accepted on this machine").into());
            }
            None => return Err(Refusal::NoFile(present).into()),
        };
        let copy_file = kept.copy_of(name, record.digest);
        let copy = read_sources(std::slice::from_ref(&copy_file), record.digest, self.server.component_size).ok();
        let copy = copy.with_context(|| format!("the copy of {} is missing or damaged", record.digest))?;
        let files = self.files_of(name, &record, &copy_file, copy.clone()).await?;
        Ok(Version { record, copy, files })
    }

    fn keep_replaced(&self, name: &str, file: &Path) -> anyhow::Result<Option<PathBuf>> {
        if !file.is_file() {
            return Ok(None);
        }
        let kept = self.intake.accepted.replaced_file(name);
        create_private(kept.parent().unwrap_or(&kept))?;
        let copied = std::fs::read(file).and_then(|bytes| write_private(&kept, &bytes));
        copied.with_context(|| format!("cannot keep a copy of {}", file.display()))?;
        Ok(Some(kept))
    }

    /// The files that an accepted copy stands for. A server's package is fetched again, as it was locked.
    async fn files_of(&self, name: &str, record: &Record, copy: &Path, bytes: Vec<u8>) -> anyhow::Result<Files> {
        let format = match record.manifest.kind {
            PluginKind::Component => Format::Component,
            PluginKind::OpenApi => Format::of_api(&bytes),
            PluginKind::Process | PluginKind::Remote => {
                self.servers.rebuild(name, copy).await.context("cannot fetch the earlier package")?;
                let (descriptor, lock) = self.servers.files_of(copy)?;
                return Ok(Files { format: Format::Server, bytes: descriptor.into(), lock: Some(lock), bundle: None });
            }
        };
        Ok(Files { format, bytes, lock: None, bundle: self.intake.accepted.bundle(name, record.digest) })
    }
}
