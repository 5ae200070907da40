//! The one task that watches the folder, has its files compiled, and publishes catalogs. Events only
//! tell it to look again: what it does follows from what it then finds.

mod accepted;
mod cache;
mod compiler;
mod dynamic;
mod intake;
pub mod mounts;
mod publish;
mod scan;
mod settings_file;
mod watch;
pub mod worker;

pub use accepted::Accepted;
pub use compiler::{Artifact, Compiler};
pub use intake::{accept_file, read_component};
pub use settings_file::SettingsFile;

use crate::catalog::Plugin;
use crate::catalog::status::Problem;
use crate::host::Host;
use crate::model::{Changes, ListKind, Notice};
use crate::sandbox::Guest;
use crate::settings::PluginSettings;
use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::broadcast::error::RecvError;
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::{Instant, sleep_until};

/// How long the folder must be still before files are read, and before a catalog is published.
const READ_AFTER: Duration = Duration::from_millis(15);
const PUBLISH_AFTER: Duration = Duration::from_millis(60);
/// How long a change waits for the rest of its burst, at most.
const GRACE: Duration = Duration::from_secs(2);
/// Some mounts raise no events.
const RESCAN_EVERY: Duration = Duration::from_secs(3);

/// All that is known under one name.
#[derive(Default)]
struct Slot {
    /// The file and the settings that the last intake was for.
    attempt: Option<(scan::File, PluginSettings)>,
    intake: Option<AbortHandle>,
    artifact: Option<Arc<Artifact>>,
    problem: Option<Problem>,
    /// Why its settings cannot be granted.
    refusal: Option<Problem>,
    guest: Option<(Arc<Guest>, Arc<Artifact>)>,
    dynamic: dynamic::State,
    plugin: Option<Arc<Plugin>>,
}

enum Done {
    Intake(intake::Outcome),
    Changes(Arc<Guest>, Result<Changes, String>),
}

pub struct Loader {
    host: Arc<Host>,
    settings: SettingsFile,
    watch: Option<watch::Watch>,
    slots: BTreeMap<String, Slot>,
    jobs: JoinSet<(String, Done)>,
    /// Files that are symbolic links, as of the last scan.
    links: Arc<[std::path::PathBuf]>,
    /// Lists whose change a plugin announced, and which clients hear of even if they are the same.
    announced: HashSet<ListKind>,
    unpublished_since: Option<Instant>,
}

impl Loader {
    pub fn new(host: Arc<Host>, settings: SettingsFile, watches: bool) -> Self {
        let watch = watches.then(|| watch::Watch::new(host.rescan.clone()));
        let unpublished_since = Some(Instant::now());
        Self {
            host,
            settings,
            watch,
            slots: BTreeMap::new(),
            jobs: JoinSet::new(),
            links: Arc::default(),
            announced: HashSet::new(),
            unpublished_since,
        }
    }

    pub async fn run(mut self) {
        let host = self.host.clone();
        let mut notices = host.notices.subscribe();
        let (mut unread_since, mut event_at) = (None, None::<Instant>);
        let mut scan_at = Instant::now() + self.scan().await;
        if !self.slots.is_empty() {
            self.host.accepted.forget_all_but(|name| self.slots.contains_key(name));
        }
        loop {
            let publish_at =
                self.unpublished_since.filter(|_| self.settings.is_settled()).map(|since| match self.jobs.is_empty() {
                    true => event_at.map_or(since, |event| (event + PUBLISH_AFTER).min(since + GRACE)),
                    // Before any client has a list, there is no burst to keep together.
                    false if !host.has_listed() => since + PUBLISH_AFTER,
                    false => since + GRACE,
                });
            // A scan that stopping cut short says nothing of the folder.
            if publish_at.is_some_and(|at| at <= Instant::now()) && !host.abandon.is_cancelled() {
                self.publish();
                continue;
            }
            tokio::select! {
                () = host.abandon.cancelled() => return,
                () = host.rescan.notified() => {
                    let now = *event_at.insert(Instant::now());
                    // A folder that is never still is read all the same.
                    scan_at = (now + READ_AFTER).min(*unread_since.get_or_insert(now) + GRACE);
                }
                () = sleep_until(scan_at) => {
                    unread_since = None;
                    scan_at = Instant::now() + self.scan().await;
                }
                Some(done) = self.jobs.join_next_with_id() => {
                    if let Ok((job, (name, done))) = done {
                        self.finish(job, &name, done);
                    }
                }
                notice = notices.recv() => match notice {
                    Ok(Notice::Announced(name, kind)) => {
                        self.announced.insert(kind);
                        self.reread_changes(Some(&name));
                    }
                    Err(RecvError::Lagged(_)) => self.reread_changes(None),
                    _ => {}
                },
                () = sleep_until(publish_at.unwrap_or(scan_at)), if publish_at.is_some() => {}
            }
        }
    }

    fn mark_changed(&mut self) {
        self.unpublished_since.get_or_insert_with(Instant::now);
    }

    /// Returns how soon to look again.
    async fn scan(&mut self) -> Duration {
        let host = self.host.clone();
        if let Some(watch) = &mut self.watch {
            watch.arm(&host.paths, &self.links);
        }
        host.sandbox.tidy();
        // The files come first, so that a pin that was written before its file is seen before it.
        let found = tokio::task::spawn_blocking(move || scan::folders(&host.folders())).await;
        if self.settings.refresh() {
            self.mark_changed();
        }
        if !self.settings.is_settled() {
            return settings_file::SETTLE;
        }
        match found {
            Ok(Ok(files)) => self.reconcile(files),
            Ok(Err(error)) => tracing::warn!("cannot read {}: {error}", self.host.paths.plugins.display()),
            Err(_) => tracing::debug!("the runtime is shutting down"),
        }
        RESCAN_EVERY
    }

    fn reconcile(&mut self, files: BTreeMap<String, scan::File>) {
        self.links = files.values().filter(|file| file.is_link).map(|file| file.path.clone()).collect();
        let gone: Vec<_> = self.slots.extract_if(.., |name, _| !files.contains_key(name)).collect();
        for (name, slot) in gone {
            slot.intake.iter().for_each(AbortHandle::abort);
            slot.guest.iter().for_each(|(guest, _)| guest.retire());
            self.host.accepted.forget(&name);
            self.mark_changed();
        }
        let (host, all, links) = (self.host.clone(), self.settings.current(), self.links.clone());
        let (checker, unset) = (mounts::Checker::new(&host.paths, &all, &links), PluginSettings::default());
        for (name, file) in files {
            let settings = all.plugin.get(&name).unwrap_or(&unset);
            let slot = self.slots.entry(name.clone()).or_default();
            if slot.attempt.as_ref().is_none_or(|(tried, under)| *tried != file || under != settings) {
                slot.intake.take().iter().for_each(AbortHandle::abort);
                slot.attempt = Some((file.clone(), settings.clone()));
                if settings.enabled {
                    let intake =
                        intake::run(self.host.clone(), name.clone(), file, settings.clone(), slot.artifact.clone());
                    let name = name.clone();
                    slot.intake = Some(self.jobs.spawn(async move { (name, Done::Intake(intake.await)) }));
                }
                self.mark_changed();
            }
            self.prepare(&name, &checker);
        }
    }

    fn finish(&mut self, job: tokio::task::Id, name: &str, done: Done) {
        let Some(slot) = self.slots.get_mut(name) else { return };
        match done {
            Done::Intake(outcome) if slot.intake.as_ref().is_some_and(|current| current.id() == job) => {
                (slot.intake, slot.artifact, slot.problem) = (None, outcome.artifact, outcome.problem);
                let (host, all, links) = (self.host.clone(), self.settings.current(), self.links.clone());
                self.prepare(name, &mounts::Checker::new(&host.paths, &all, &links));
            }
            Done::Intake(_) => return,
            Done::Changes(guest, result) => self.take_changes(name, &guest, result),
        }
        self.mark_changed();
    }

    /// Brings a slot's guest in line with its artifact and its settings.
    fn prepare(&mut self, name: &str, checker: &mounts::Checker) {
        let Some(slot) = self.slots.get_mut(name) else { return };
        let Some((_, settings)) = &slot.attempt else { return };
        let checked = checker.resolve(settings);
        let refusal = checked.as_ref().err().cloned();
        let artifact = slot
            .artifact
            .as_ref()
            .filter(|artifact| settings.enabled && settings.digest.is_none_or(|pin| pin == artifact.digest));
        let wanted = artifact.zip(checked.ok());
        let current = slot.guest.as_ref().map(|(guest, artifact)| (artifact.digest, &guest.settings));
        if current == wanted.as_ref().map(|(artifact, settings)| (artifact.digest, &**settings))
            && slot.refusal == refusal
        {
            return self.read_changes_if_stale(name, true);
        }
        let guest = wanted.map(|(artifact, settings)| {
            (self.host.sandbox.guest(name, settings.into_owned(), artifact.manifest.clone()), artifact.clone())
        });
        std::mem::replace(&mut slot.guest, guest).iter().for_each(|(old, _)| old.retire());
        (slot.refusal, slot.plugin) = (refusal, None);
        self.reread_changes(Some(name));
    }
}
