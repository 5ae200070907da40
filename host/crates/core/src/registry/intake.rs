//! From a file in the folder to something that can serve.

use super::accepted::{Accepted, Record};
use super::scan::File;
use crate::crypto::Digest;
use crate::kind::{Artifact, Candidate, Kind};
use crate::model::{Manifest, PluginKind, Problem};
use crate::paths::{Fingerprint, Format, Paths};
use crate::settings::{Freshness, PluginSettings, Size};

use std::path::{Path, PathBuf};
use std::sync::Arc;
use tokio::sync::Semaphore;

/// The kind for each format of file.
#[derive(Clone)]
pub struct Kinds {
    pub components: Arc<dyn Kind>,
    pub servers: Arc<dyn Kind>,
    pub apis: Arc<dyn Kind>,
}

impl Kinds {
    fn of(&self, kind: PluginKind) -> Arc<dyn Kind> {
        match kind {
            PluginKind::Component => self.components.clone(),
            PluginKind::Process | PluginKind::Remote => self.servers.clone(),
            PluginKind::OpenApi => self.apis.clone(),
        }
    }

    fn for_file(&self, file: &Path) -> Arc<dyn Kind> {
        self.of(PluginKind::of(Format::of(file)))
    }

    pub fn tidy(&self) {
        self.components.tidy();
        self.servers.tidy();
        self.apis.tidy();
    }
}

pub struct Intake {
    pub kinds: Kinds,
    pub accepted: Accepted,
    /// The most that a plugin's file may have.
    pub file_size: Size,
    /// Bounds how many whole files are in memory at once.
    reading: Arc<Semaphore>,
}

pub(super) struct Outcome {
    pub artifact: Option<Arc<dyn Artifact>>,
    pub problem: Option<Problem>,
    pub should_retry: bool,
}

/// The settings under which a file is taken in.
pub(super) struct Terms {
    pub settings: PluginSettings,
    /// Present if their folders have passed the check, so that a server may be started with them.
    pub may_start: Option<Arc<Freshness>>,
    pub is_awaited: bool,
}

fn not_kept(error: anyhow::Error) -> Problem {
    Problem::detailed("a copy of it cannot be kept", error).passing()
}

impl Intake {
    pub fn new(paths: &Paths, kinds: Kinds, file_size: Size) -> Arc<Self> {
        Arc::new(Self { kinds, accepted: Accepted::new(paths), file_size, reading: Arc::new(Semaphore::new(4)) })
    }

    /// The bytes that the digest of this plugin's file is of.
    pub fn read(&self, file: &Path) -> Result<Vec<u8>, Problem> {
        self.kinds.for_file(file).read(file, self.file_size)
    }

    /// Inspects a file without accepting, serving or starting it.
    pub async fn inspect(
        &self,
        name: &str,
        file: &Path,
        settings: &PluginSettings,
    ) -> Result<Arc<dyn Artifact>, Problem> {
        let digest = Digest::of(&self.read(file)?);
        self.check_signer(name, file, digest, settings)?;
        let candidate = Candidate {
            name,
            digest,
            sources: vec![file.into()],
            accepted: None,
            settings,
            may_start: None,
            is_awaited: true,
        };
        self.kinds.for_file(file).inspect(candidate).await
    }

    /// Falls back on the version that was serving, or on the one that was last accepted or is pinned.
    pub(super) async fn run(
        self: Arc<Self>,
        name: String,
        file: File,
        terms: Terms,
        serving: Option<Arc<dyn Artifact>>,
    ) -> Outcome {
        if let Err(why) = crate::paths::check_plugin_name(&name) {
            return Outcome { artifact: None, problem: Some(Problem::new(why)), should_retry: false };
        }
        let settings = &terms.settings;
        let format = Format::of(&file.path);
        let is_allowed = |digest: Digest| {
            settings.digest.is_none_or(|pin| pin == digest)
                && self.check_signer(&name, &file.path, digest, settings).is_ok()
        };
        let record = self.accepted.record(&name).filter(|record| is_allowed(record.digest));
        let revive = async |digest: Digest, accepted: Option<Arc<Manifest>>| {
            let sources = vec![self.accepted.copy_of(&name, digest), file.path.clone()];
            // The name may have had a file of another format when that version was accepted.
            let kind = accepted.as_ref().map_or(PluginKind::of(format), |manifest| manifest.kind);
            let candidate =
                Candidate { name: &name, digest, sources, accepted, settings, may_start: None, is_awaited: true };
            self.kinds.of(kind).inspect(candidate).await
        };
        let is_unchanged = |record: &&Record| {
            format.is_whole()
                && record.fingerprint.is_some()
                && record.fingerprint == file.fingerprint
                && self.accepted.copy_of(&name, record.digest).exists()
        };
        let loaded = match (&file.rival, record.as_ref().filter(is_unchanged)) {
            (Some(rival), _) => Err(two_files(&file.path, rival)),
            (None, Some(record)) => revive(record.digest, Some(record.manifest.clone())).await,
            (None, None) => self.accept(&name, &file.path, &terms).await,
        };
        let problem = match loaded {
            Ok(artifact) => return Outcome { artifact: Some(artifact), problem: None, should_retry: false },
            Err(problem) => problem,
        };
        let fallback = match (serving.filter(|serving| is_allowed(serving.digest())), record, settings.digest) {
            (Some(serving), ..) => Some(Ok(serving)),
            (None, Some(record), _) => Some(revive(record.digest, Some(record.manifest)).await),
            (None, None, Some(pin)) if is_allowed(pin) && self.accepted.recover_copy(&name, pin) => {
                Some(revive(pin, None).await)
            }
            _ => None,
        };
        Outcome {
            should_retry: problem.may_pass || matches!(&fallback, Some(Err(problem)) if problem.may_pass),
            artifact: fallback.and_then(Result::ok).filter(|artifact| !artifact.manifest().unlisted),
            problem: Some(problem),
        }
    }

    /// Inspects a plugin's file and records it as the accepted version, unless a pin holds it back.
    pub async fn accept_file(
        self: &Arc<Self>,
        name: &str,
        path: &Path,
        settings: &PluginSettings,
    ) -> Result<Arc<dyn Artifact>, Problem> {
        self.accept(name, path, &Terms { settings: settings.clone(), may_start: None, is_awaited: true }).await
    }

    async fn accept(self: &Arc<Self>, name: &str, path: &Path, terms: &Terms) -> Result<Arc<dyn Artifact>, Problem> {
        let Terms { settings, may_start, is_awaited } = terms;
        let pending =
            Pending { intake: self.clone(), name: name.into(), path: path.into(), settings: settings.clone() };
        let copy = self.blocking(move || pending.copy()).await?;
        let digest = copy.digest;
        let sources = vec![self.accepted.copy_of(name, digest), path.into()];
        let accepted = copy.record.as_ref().map(|record| record.manifest.clone());
        let candidate = Candidate {
            name,
            digest,
            sources,
            accepted,
            settings,
            may_start: may_start.clone(),
            is_awaited: *is_awaited,
        };
        let artifact = self.kinds.for_file(path).inspect(candidate).await?;
        let manifest = artifact.manifest().clone();
        self.blocking(move || copy.accept(manifest)).await?;
        Ok(artifact)
    }

    async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        let turn = self.reading.clone().acquire_owned().await;
        let work = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            work()
        });
        work.await.map_err(|error| Problem::detailed("it could not be loaded", error))?
    }
}

pub fn two_files(one: &Path, other: &Path) -> Problem {
    let [one, other] = [one, other].map(|file| file.file_name().unwrap_or_default().display());
    Problem::new(format!("both {one} and {other} have this name; remove or rename one"))
}

/// A file that is on its way to being accepted.
struct Pending {
    intake: Arc<Intake>,
    name: String,
    path: PathBuf,
    settings: PluginSettings,
}

/// Its copy, which is removed again if it is not accepted after all, however the intake ends.
struct PendingCopy {
    of: Pending,
    digest: Digest,
    fingerprint: Option<Fingerprint>,
    /// The record with which these very bytes were accepted before.
    record: Option<Record>,
    is_accepted: bool,
}

impl Pending {
    fn copy(self) -> Result<PendingCopy, Problem> {
        let accepted = &self.intake.accepted;
        let fingerprint = Fingerprint::of_file(&self.path);
        let bytes = self.intake.read(&self.path)?;
        let digest = Digest::of(&bytes);
        self.intake.check_signer(&self.name, &self.path, digest, &self.settings)?;
        if let Some(pin) = self.settings.digest.filter(|pin| *pin != digest) {
            // With no copy of the pinned file, it is the pin that is new, and a grant would undo it.
            let has_copy = accepted.recover_copy(&self.name, pin);
            let can_be_fetched = !has_copy && Format::of(&self.path).is_whole();
            let install = if can_be_fetched { "fetch the pinned one with \"toolbay install\", or " } else { "" };
            return Err(Problem::new(format!(
                "its file is not the one that is pinned, and is held back; {install}review it with \"toolbay grant {}\"",
                self.name
            )));
        }
        let record = accepted.record(&self.name).filter(|record| record.digest == digest);
        // A server comes this way at every start, which must not wait for the disk.
        let is_kept = !Format::of(&self.path).is_whole()
            && std::fs::read(accepted.copy_of(&self.name, digest)).is_ok_and(|copy| copy == bytes);
        if !is_kept {
            accepted.keep_copy(&self.name, digest, &bytes).map_err(not_kept)?;
        }
        Ok(PendingCopy { of: self, digest, fingerprint, record, is_accepted: false })
    }
}

impl PendingCopy {
    fn accept(mut self, manifest: Arc<Manifest>) -> Result<(), Problem> {
        let Pending { intake, name, path, settings } = &self.of;
        let accepted = &intake.accepted;
        let is_recorded = !Format::of(path).is_whole()
            && self.record.as_ref().is_some_and(|record| Arc::ptr_eq(&record.manifest, &manifest));
        if !is_recorded {
            let record = Record::new(self.digest, self.fingerprint.clone(), manifest, settings.source.clone());
            accepted.accept(name, &record).map_err(not_kept)?;
        }
        self.is_accepted = true;
        if settings.digest.is_some() {
            accepted.state.remember_pin(name);
        }
        // Another intake of the same file, here or in another host, may have given up and removed the copy.
        if !accepted.copy_of(name, self.digest).exists()
            && let Ok(bytes) = intake.read(path)
            && Digest::of(&bytes) == self.digest
        {
            accepted.keep_copy(name, self.digest, &bytes).map_err(not_kept)?;
        }
        Ok(())
    }
}

impl Drop for PendingCopy {
    fn drop(&mut self) {
        let Pending { intake, name, settings, .. } = &self.of;
        let is_recorded = || intake.accepted.record(name).is_some_and(|record| record.digest == self.digest);
        if !self.is_accepted && settings.digest.is_none() && !is_recorded() {
            _ = std::fs::remove_file(intake.accepted.copy_of(name, self.digest));
        }
    }
}
