//! The one task that watches the folder, has its files inspected, and publishes catalogs. Events only
//! tell it to look again: what it does follows from what it then finds.

mod accepted;
mod dynamic;
mod fileless;
mod folder_state;
mod intake;
pub mod mounts;
mod publish;
mod revocations;
mod scan;
mod settings_file;
mod signed;
mod slot;
mod sweep;
#[cfg(test)]
mod tests;
mod watch;

pub use accepted::{Accepted, Record};
pub use folder_state::servers_folder;
pub(crate) use intake::two_files;
pub use intake::{Intake, Kinds};
pub use scan::Folders;
pub use settings_file::SettingsFile;

use crate::calls::Pipeline;
use crate::catalog::{DynamicChanges, LiveCatalog, Stage};
use crate::config::PluginConfig;
use crate::events::Observer;
use crate::lifecycle::next_beat;
use crate::limits::Limits;
use crate::model::{Failure, ListKind, Notice};
use crate::notices::{Notices, Topic};
use crate::paths::Paths;
use crate::settings::{Freshness, PluginSettings, Settings};
use revocations::Revocations;
use slot::{Mounted, Slot};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::Notify;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

/// How long the folder must be still before files are read, and before a catalog is published.
const READ_AFTER: Duration = Duration::from_millis(15);
const PUBLISH_AFTER: Duration = Duration::from_millis(60);
/// How long a change waits for the rest of its burst, at most. A removal waits less, as it takes access away.
const GRACE: Duration = Duration::from_secs(2);
const GRACE_OF_REMOVAL: Duration = Duration::from_millis(300);

/// What the registry is handed.
pub struct Parts {
    pub paths: Paths,
    pub folders: Arc<Folders>,
    pub intake: Arc<Intake>,
    pub catalog: Arc<LiveCatalog>,
    /// Runs the calls that read dynamic definitions.
    pub pipeline: Arc<Pipeline>,
    pub limits: Arc<Limits>,
    pub logins: Arc<crate::oauth::Logins>,
    pub history: Arc<crate::history::History>,
    pub notices: Arc<Notices>,
    pub observer: Arc<dyn Observer>,
    /// Tells the registry to look again.
    pub rescan: Arc<Notify>,
    pub stop: CancellationToken,
}

/// Work for one plugin that has ended.
enum Done {
    Intake(intake::Outcome),
    Definitions(Arc<PluginConfig>, Result<Arc<DynamicChanges>, Failure>),
}

pub struct Registry {
    parts: Parts,
    settings: SettingsFile,
    freshness: Arc<Freshness>,
    /// Absent for a command that loads the folder once.
    watch: Option<watch::Watch>,
    slots: BTreeMap<String, Slot>,
    revocations: Revocations,
    jobs: JoinSet<(String, Done)>,
    /// Plugin files that are symbolic links, as of the last scan.
    links: Arc<[PathBuf]>,
    /// Lists whose change a plugin announced, and which clients hear of even if they are the same.
    announced: HashSet<ListKind>,
    unpublished: Option<Unpublished>,
    last_event: Option<Instant>,
    has_swept: bool,
}

/// Changes that no catalog shows yet.
#[derive(Clone, Copy)]
struct Unpublished {
    since: Instant,
    has_removal: bool,
}

impl Registry {
    pub fn new(parts: Parts, settings: SettingsFile, watches: bool) -> Self {
        Self {
            freshness: Arc::new(Freshness::new(parts.paths.settings.clone(), parts.rescan.clone())),
            watch: watches.then(|| watch::Watch::new(parts.rescan.clone())),
            slots: BTreeMap::new(),
            revocations: Revocations::default(),
            jobs: JoinSet::new(),
            links: Arc::default(),
            announced: HashSet::new(),
            unpublished: Some(Unpublished { since: Instant::now(), has_removal: false }),
            last_event: None,
            has_swept: false,
            parts,
            settings,
        }
    }

    pub async fn run(mut self) {
        let stop = self.parts.stop.clone();
        let rescan = self.parts.rescan.clone();
        let announcements = self.parts.notices.subscribe([Topic::Announcements]);
        let mut unread_since = None;
        let mut scan_at = self.scan().await;
        // A folder that seems empty may only be away.
        if !self.slots.is_empty() {
            self.parts.intake.accepted.forget_all_but(|name| self.slots.contains_key(name) || self.is_pinned(name));
        }
        loop {
            let publish_at = self.publish_at();
            // A scan that stopping cut short says nothing of the folder.
            if publish_at.is_some_and(|at| at <= Instant::now()) && !stop.is_cancelled() {
                self.publish();
                continue;
            }
            tokio::select! {
                () = stop.cancelled() => return,
                () = rescan.notified() => {
                    let now = *self.last_event.insert(Instant::now());
                    // A folder that is never still is read all the same.
                    scan_at = (now + READ_AFTER).min(*unread_since.get_or_insert(now) + GRACE_OF_REMOVAL);
                }
                () = sleep_until(scan_at) => {
                    unread_since = None;
                    scan_at = self.scan().await;
                    self.sweep_once();
                }
                Some(done) = self.jobs.join_next_with_id() => {
                    if let Ok((job, (name, done))) = done {
                        self.finish(job, &name, done);
                    }
                }
                notices = announcements.next() => {
                    for notice in notices {
                        if let Notice::Announced(name, kind) = notice {
                            self.hear_announcement(&name, kind);
                        }
                    }
                }
                () = sleep_until(publish_at.unwrap_or(scan_at)), if publish_at.is_some() => {}
            }
        }
    }

    fn mark_changed(&mut self) -> &mut Unpublished {
        self.unpublished.get_or_insert_with(|| Unpublished { since: Instant::now(), has_removal: false })
    }

    fn is_pinned(&self, name: &str) -> bool {
        self.settings.current().plugin.get(name).is_some_and(|settings| settings.digest.is_some())
    }

    /// Changes that come together are published together, so that clients hear of them once.
    fn publish_at(&self) -> Option<Instant> {
        let Unpublished { since, has_removal } = self.unpublished.filter(|_| self.settings.is_settled())?;
        let latest = since + if has_removal { GRACE_OF_REMOVAL } else { GRACE };
        // This is asked after each intake, and those end in about the order of their names.
        if self.slots.values().rev().any(Slot::is_loading) {
            // Before any client has a list, there is no burst to keep together.
            return Some(if self.parts.catalog.is_early() { since + PUBLISH_AFTER } else { latest });
        }
        let still_at = self.last_event.map_or(since, |event| event + PUBLISH_AFTER);
        // The first calls wait for the files, and must not wait for another plugin's definitions too.
        let awaited = self.definitions_awaited_until().filter(|_| self.parts.catalog.stage() > Stage::Loading);
        Some(still_at.max(awaited.unwrap_or(since)).min(latest))
    }

    /// Returns when to look again, which is soon in any case, as some mounts raise no events.
    async fn scan(&mut self) -> Instant {
        if let Some(watch) = &mut self.watch {
            watch.arm(&self.parts.paths, &self.links);
        }
        // The files come first, so that a pin that was written before its file is seen before it.
        let folders = self.parts.folders.clone();
        let Ok(found) = tokio::task::spawn_blocking(move || folders.scan()).await else { return next_beat() };
        let seen = self.freshness.look();
        let old_settings = self.settings.current();
        let has_changed = self.settings.refresh();
        if !self.settings.is_settled() {
            if let Some(plugins) = self.settings.plugins_in_edit() {
                self.freshness.set_applied_but_for(seen, plugins);
            }
            return Instant::now() + settings_file::SETTLE;
        }
        let settings = self.settings.current();
        if has_changed {
            self.mark_changed();
            self.revocations.revoke_what_is_lost(&settings);
            if settings.auth.rescopes_a_token_of(&old_settings.auth) {
                self.announced.extend(ListKind::ALL);
            }
        }
        // New settings apply to the files of the last scan, if the folder cannot be read now.
        let files = found.unwrap_or_else(|error| {
            tracing::warn!("cannot read {}: {error}", self.parts.paths.plugins.display());
            self.slots.iter().map(|(name, slot)| (name.clone(), slot.file.clone())).collect()
        });
        self.links = files.values().flat_map(scan::File::links).collect();
        let Some(mounts) = self.check_mounts().await else { return next_beat() };
        self.reconcile(files, mounts);

        if has_changed && self.serves_too_much(&old_settings, &settings) {
            self.publish();
        }
        self.freshness.set_applied(seen);
        let next_retry = self.slots.values().filter_map(Slot::retry_at).min();
        next_retry.map_or_else(next_beat, |at| at.max(Instant::now() + PUBLISH_AFTER).min(next_beat()))
    }

    /// Whether the catalog offers what the new settings have taken away.
    fn serves_too_much(&self, old: &Settings, new: &Settings) -> bool {
        let catalog = self.parts.catalog.now();
        let narrows = |name: &str| crate::policy::narrows(&old.of(name), &new.of(name));
        catalog.statuses.iter().any(|status| narrows(&status.name))
            || catalog.plugins.values().any(|plugin| plugin.config.revoked.is_cancelled())
    }

    /// The settings of each plugin that has paths among its grants, with their real paths. `None` while
    /// the runtime shuts down.
    async fn check_mounts(&self) -> Option<HashMap<String, Mounted>> {
        let settings = self.settings.current();
        if !settings.plugin.values().any(mounts::has_paths) {
            return Some(HashMap::new());
        }
        let paths = self.parts.paths.clone();
        let links = self.links.clone();
        let check = move || {
            let checker = mounts::Checker::new(&paths, &settings, &links);
            let with_paths = settings.plugin.iter().filter(|(_, plugin)| mounts::has_paths(plugin));
            with_paths.map(|(name, plugin)| (name.clone(), checker.resolve(plugin).map(Box::new))).collect()
        };
        tokio::task::spawn_blocking(check).await.ok()
    }

    fn reconcile(&mut self, files: BTreeMap<String, scan::File>, mut mounts: HashMap<String, Mounted>) {
        let gone: Vec<_> = self.slots.extract_if(.., |name, _| !files.contains_key(name)).collect();
        for (name, _) in gone {
            // Broken settings may have a pin that cannot be read.
            if !self.is_pinned(&name) && self.settings.problem().is_none() {
                self.parts.intake.accepted.forget(&name);
            }
            self.mark_changed().has_removal = true;
        }
        let all = self.settings.current();
        let unset = PluginSettings::default();
        let are_settings_broken = self.settings.problem().is_some();
        for (name, file) in files {
            let settings = all.plugin.get(&name).unwrap_or(&unset);
            let slot = self.slots.entry(name.clone()).or_insert_with(|| Slot::new(file.clone()));
            let mut has_changed = slot.update(file, settings, mounts.remove(&name), are_settings_broken);
            if let Some(intake) = slot.next_intake(&self.parts.intake, &self.freshness, &name) {
                let name = name.clone();
                slot.started(self.jobs.spawn(async move { (name, Done::Intake(intake.await)) }));
                has_changed |= slot.is_loading();
            }
            if has_changed {
                self.mark_changed();
            }
            self.configure(&name);
            self.read_definitions_if_due(&name, dynamic::Retry::Failed);
        }
    }

    fn finish(&mut self, job: tokio::task::Id, name: &str, done: Done) {
        let Some(slot) = self.slots.get_mut(name) else { return };
        match done {
            Done::Intake(outcome) => {
                if !slot.finish_intake(job, outcome) {
                    return;
                }
                self.configure(name);
            }
            Done::Definitions(config, result) => slot.finish_reading(&config, result),
        }
        self.read_definitions_if_due(name, dynamic::Retry::Nothing);
        self.mark_changed();
    }

    /// Brings what a slot serves in line with its artifact and its settings.
    fn configure(&mut self, name: &str) {
        let Some(slot) = self.slots.get_mut(name) else { return };
        if slot.serves_what_it_should() {
            return;
        }
        let serving = slot.wanted().map(|(artifact, settings)| {
            let config = Arc::new(PluginConfig {
                name: name.into(),
                digest: artifact.digest(),
                manifest: artifact.manifest().clone(),
                settings: settings.clone(),
                account: self.parts.limits.account(name),
                revoked: CancellationToken::new(),
                freshness: self.freshness.clone(),
                is_project: self.parts.paths.is_project(),
                logins: Some(self.parts.logins.clone()),
                history: Some(self.parts.history.clone()),
            });
            self.revocations.track(&config, &slot.settings);
            slot::Serving::new(artifact.clone().configure(config.clone()), config)
        });
        slot.serve(serving);
        self.mark_changed();
    }
}
