//! What the operator needs to know of a plugin's file before granting it anything.

use super::files::Files;
use super::{Admin, Refusal, Rename, Result, Source, StrayGuard, editor_for, renames};
use crate::catalog::{Catalog, Plugin, Stray};
use crate::config::PluginConfig;
use crate::crypto::Digest;
use crate::kind::{Artifact, NotStarted, read_plugin_file};
use crate::model::{AccessRequest, Manifest};
use crate::paths::Format;
use crate::registry::{mounts, two_files};
use crate::settings::PluginSettings;
use crate::settings::edit::Editor;
use anyhow::Context;
use std::path::Path;
use std::sync::Arc;

pub struct Review {
    pub name: String,
    pub digest: Digest,
    /// What it says of itself.
    pub manifest: Arc<Manifest>,
    /// What a server was denied, and does not ask for.
    pub denied: Vec<AccessRequest>,
    /// Why a server did not start for this review.
    pub failure: Option<NotStarted>,
    /// The plugin's settings before any change.
    pub settings: PluginSettings,
    pub baseline: Baseline,
    pub renames: Vec<Rename>,
    /// The pin, if it is of a version that has yet to be installed.
    pub(super) awaited_pin: Option<Digest>,
    /// That of the folder's files. A server's differs from `digest` until `listing` is written.
    pub(super) found: Digest,
    pub(super) listing: Option<Listing>,
    pub(super) artifact: Arc<dyn Artifact>,
    pub(super) serving: Arc<Catalog>,
    pub(super) editor: Editor,
}

/// What a server listed when it was started for a review.
pub(super) struct Listing {
    pub lock: String,
    pub had_its_grants: bool,
}

/// What the file can be compared with.
pub enum Baseline {
    /// The file is the accepted version, or the first one.
    Nothing,
    Accepted {
        digest: Digest,
        manifest: Arc<Manifest>,
    },
    /// Another file is pinned, and no copy of that one is here.
    PinWithoutCopy,
}

impl Admin {
    /// `load` gives the folder's catalog. It must do nothing before it is awaited, since loading
    /// accepts a file that no pin holds back, and so replaces the version to compare with.
    pub async fn review(&self, name: &str, load: impl Future<Output = Arc<Catalog>>) -> Result<Review> {
        let editor = editor_for(&self.paths, name)?;
        let settings = editor.plugin_settings()?;
        let file = self.paths.plugin_file(name);
        if !file.exists() {
            return Err(Refusal::NoFile(file).into());
        }
        let accepted = self.intake.accepted.record(name);
        let serving = load.await;
        let files = Format::ALL.map(|format| self.paths.plugin_file_as(name, format));
        if let Some(other) = files.iter().find(|other| **other != file && other.exists()) {
            return Err(anyhow::Error::from(two_files(&file, other)).into());
        }
        let not_loaded = || format!("{name} does not load");
        let found = Digest::of(&self.intake.read(&file).with_context(not_loaded)?);
        let inspected = if Format::of(&file).is_whole() {
            self.intake.inspect(name, &file, &settings).await.map(Inspected::from).map_err(Into::into)
        } else {
            self.start_for_review(name, &file, found, &editor).await
        };
        let Inspected { artifact, listing, failure } = inspected.with_context(not_loaded)?;
        let digest = artifact.digest();
        let found = if listing.is_some() { found } else { digest };
        let awaited_pin =
            self.awaited_pin(name, &settings, digest, accepted.as_ref().map(|record| record.digest)).await;
        let mut denied = self.servers.denied(name, &file);
        denied.retain(|denied| artifact.manifest().requests.iter().all(|asked| asked.access != denied.access));
        let baseline = match accepted {
            Some(record) if record.digest != digest => {
                Baseline::Accepted { digest: record.digest, manifest: record.manifest }
            }
            _ if settings.digest.is_some_and(|pin| pin != digest) => Baseline::PinWithoutCopy,
            _ => Baseline::Nothing,
        };
        Ok(Review {
            name: name.into(),
            digest,
            manifest: artifact.manifest().clone(),
            renames: renames::among(preview(name, &artifact, &settings), serving.plugins.values().cloned()),
            settings,
            baseline,
            denied,
            failure,
            found,
            listing,
            awaited_pin,
            artifact,
            serving,
            editor,
        })
    }

    /// Starts a server for its words. Files that a pin holds back have not been given its grants, and a
    /// plugin that is disabled has none.
    async fn start_for_review(
        &self,
        name: &str,
        file: &Path,
        found: Digest,
        editor: &Editor,
    ) -> anyhow::Result<Inspected> {
        let all = editor.settings()?;
        let settings = all.of(name);
        let granted = mounts::Checker::new(&self.paths, &all, &[]).resolve(&settings).ok();
        let granted = granted.filter(|_| settings.enabled && settings.digest.is_none_or(|pin| pin == found));
        let had_its_grants = granted.is_some();
        let bytes = read_plugin_file(file, self.server.component_size)?;
        let listed =
            self.servers.list(name, file, found, &granted.unwrap_or_else(|| settings.without_grants())).await?;
        let files = Files { format: Format::Server, bytes, lock: Some(listed.lock.clone()), bundle: None };
        Ok(Inspected {
            artifact: self.inspect_draft(name, &files, &settings).await?,
            listing: Some(Listing { lock: listed.lock, had_its_grants }),
            failure: listed.failure,
        })
    }

    /// A file that differs from its pin is usually an update, which waits for this review. But the
    /// pin is the newer of the two where it was changed by hand, or pulled from a repository.
    async fn awaited_pin(
        &self,
        name: &str,
        settings: &PluginSettings,
        file: Digest,
        accepted: Option<Digest>,
    ) -> Option<Digest> {
        let pin = settings.digest?;
        let source = Source::recorded(settings.source.as_ref()?, &self.paths).ok();
        // A server's version is in its descriptor, which is in the folder.
        if source.as_ref().is_some_and(|source| !source.format().is_whole()) {
            return None;
        }
        if pin == file || pin == super::install::pin_of_nothing() || accepted == Some(pin) {
            return None;
        }
        // Where neither has been accepted, only the source can tell whether it gave the file.
        let is_update = accepted != Some(file) && self.digest_at(name, source, settings).await == Some(file);
        (!is_update).then_some(pin)
    }

    async fn digest_at(&self, name: &str, source: Option<Source>, settings: &PluginSettings) -> Option<Digest> {
        let fetched = self.fetch_files(name, &source?, settings, &|_| {}).await.ok()?;
        Some(Digest::of(&fetched.files.bytes))
    }
}

struct Inspected {
    artifact: Arc<dyn Artifact>,
    listing: Option<Listing>,
    failure: Option<NotStarted>,
}

impl From<Arc<dyn Artifact>> for Inspected {
    fn from(artifact: Arc<dyn Artifact>) -> Self {
        Self { artifact, listing: None, failure: None }
    }
}

/// The plugin as it would be listed under these settings.
pub(super) fn preview(name: &str, artifact: &Arc<dyn Artifact>, settings: &PluginSettings) -> Plugin {
    let manifest = artifact.manifest().clone();
    Plugin::without_backend(PluginConfig::detached(name, artifact.digest(), manifest, settings.clone()).into())
}

pub(super) fn stray_guards(name: &str, artifact: &Arc<dyn Artifact>, settings: &PluginSettings) -> Vec<StrayGuard> {
    let with_nearest = |stray: Stray| {
        let candidates = artifact.manifest().offer.definitions();
        let candidates = candidates.filter(|(noun, _)| stray.setting == "hide" || *noun == "tool");
        let nearest = crate::text::nearest(&stray.key, candidates.map(|(_, definition)| definition.key()));
        StrayGuard { nearest: nearest.map(String::from), stray }
    };
    preview(name, artifact, settings).stray_guards().into_iter().map(with_nearest).collect()
}
