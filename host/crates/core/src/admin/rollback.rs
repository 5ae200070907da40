//! Returning to the version of a plugin that was accepted before.

use super::files::Files;
use super::review::stray_guards;
use super::{Admin, Refusal, Result, Warning, editor_for, warnings};
use crate::crypto::Digest;
use crate::history::Action;
use crate::kind::read_sources;
use crate::model::PluginKind;
use crate::paths::Format;
use crate::registry::Record;
use crate::settings::PluginSettings;
use crate::settings::edit::{Change, Lock};
use anyhow::{Context, anyhow};
use std::path::PathBuf;

pub struct RolledBack {
    pub digest: Digest,
    pub version: Option<String>,
    /// Its grants are those that the later version had.
    pub settings: PluginSettings,
    pub warnings: Vec<Warning>,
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

    /// The record of the version to return to, and where its copy is.
    fn version_before(&self, name: &str) -> Option<(Record, PathBuf)> {
        let earlier = self.intake.accepted.earlier();
        let kept = if self.has_update(name) { &self.intake.accepted } else { &earlier };
        let record = kept.record(name)?;
        let copy = kept.copy_of(name, record.digest);
        Some((record, copy))
    }

    /// Puts the version that was accepted before the folder's file in its place, and moves a pin to that.
    pub async fn roll_back(&self, name: &str) -> Result<RolledBack> {
        let mut editor = editor_for(&self.paths, name)?;
        let before = editor.plugin_settings()?;
        let present = self.paths.plugin_file(name);
        let (record, copy) = match self.version_before(name) {
            Some(found) => found,
            None if present.exists() => {
                return Err(anyhow!("no earlier version of {name} was accepted on this machine").into());
            }
            None => return Err(Refusal::NoFile(present).into()),
        };
        let found = self.digest_in_folder(name);
        let digest = record.digest;
        let bytes = read_sources(std::slice::from_ref(&copy), digest, self.server.component_size).ok();
        let bytes = bytes.with_context(|| format!("the copy of {digest} is missing or damaged"))?;
        let files = self.files_of(name, &record, &copy, bytes.clone()).await?;
        self.check_no_rival(name, files.format)?;
        let artifact = self.inspect_draft(name, &files, &before).await.context("the earlier version does not load")?;
        let strays = stray_guards(name, &artifact, &before);
        if !strays.is_empty() {
            return Err(Refusal::StrayGuards(strays).into());
        }

        if before.digest.is_some() {
            editor.apply(Change::set("digest", digest));
        }
        if let Some(source) = &record.source {
            editor.apply(Change::set("source", source));
        }
        let file = self.file_for(name, files.format);
        let lock = Lock::take(&self.paths.settings).await?;
        editor.catch_up(&lock)?;
        if self.digest_in_folder(name) != found {
            return Err(anyhow!("the file of {name} changed meanwhile, so nothing was written").into());
        }
        // With this copy and the pin, the earlier version serves even if its file never follows.
        self.intake.accepted.keep_copy(name, digest, &bytes)?;
        if editor.has_table() {
            editor.save(&lock)?;
        }
        files.write(&file)?;
        drop(lock);

        let all = editor.settings()?;
        let settings = all.of(name);
        self.intake.accept_file(name, &file, &settings).await.map_err(anyhow::Error::from)?;
        self.prune(name);
        self.record(Action::Rollback, name, vec![format!("It is {digest} again")]).await;
        let warnings = warnings::of(name, &record.manifest, &all);
        Ok(RolledBack { digest, version: record.manifest.version.clone(), settings, warnings })
    }

    /// The files that an accepted copy stands for. A server's package is fetched again, as it was locked.
    async fn files_of(
        &self,
        name: &str,
        record: &Record,
        copy: &std::path::Path,
        bytes: Vec<u8>,
    ) -> anyhow::Result<Files> {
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
