//! All that the registry knows under one plugin's name.

use super::intake::{Intake, Outcome, Terms};
use super::{dynamic, scan};
use crate::catalog::Plugin;
use crate::catalog::status::{Health, Status};
use crate::config::PluginConfig;
use crate::kind::{Artifact, Backend};
use crate::model::{PluginKind, Problem};
use crate::paths::Format;
use crate::settings::{Freshness, PluginSettings};
use std::sync::Arc;
use std::time::Duration;
use tokio::task::AbortHandle;
use tokio::time::Instant;

/// The pause before a file with a passing problem is tried again. It doubles each time, up to the longest.
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// Settings with their folders' real paths, or why those cannot be granted.
pub type Mounted = Result<Box<PluginSettings>, Problem>;

pub struct Slot {
    pub file: scan::File,
    /// As they are written.
    pub settings: PluginSettings,
    /// `None` if the settings have no paths.
    mounts: Option<Mounted>,
    /// The file that was last given to an intake.
    tried: Option<scan::File>,
    are_settings_new: bool,
    are_settings_broken: bool,
    intake: Option<AbortHandle>,
    /// When to try again after a passing problem, and the pause that leads up to it.
    retry: Option<(Instant, Duration)>,
    pub artifact: Option<Arc<dyn Artifact>>,
    problem: Option<Problem>,
    pub serving: Option<Serving>,
    pub dynamic: dynamic::Definitions,
}

pub struct Serving {
    pub config: Arc<PluginConfig>,
    backend: Arc<dyn Backend>,
    /// Built when it is first needed, and again when its dynamic definitions change.
    pub plugin: Option<Arc<Plugin>>,
}

impl Serving {
    pub fn new(backend: Arc<dyn Backend>, config: Arc<PluginConfig>) -> Self {
        Self { config, backend, plugin: None }
    }
}

impl Drop for Serving {
    fn drop(&mut self) {
        self.backend.retire();
    }
}

impl Slot {
    pub fn new(file: scan::File) -> Self {
        Self {
            file,
            settings: PluginSettings::default(),
            mounts: None,
            tried: None,
            are_settings_new: false,
            are_settings_broken: false,
            intake: None,
            retry: None,
            artifact: None,
            problem: None,
            serving: None,
            dynamic: dynamic::Definitions::default(),
        }
    }

    /// Takes what a scan has found. Returns whether the plugin's status may differ for it.
    pub fn update(
        &mut self,
        file: scan::File,
        settings: &PluginSettings,
        mounts: Option<Mounted>,
        are_settings_broken: bool,
    ) -> bool {
        let has_changed = self.tried.is_none() && !are_settings_broken || self.file != file || self.mounts != mounts;
        let was_waiting = self.waits_for_settings();
        if settings.has_another_signer_than(&self.settings) {
            self.artifact = None;
        }
        if self.settings != *settings {
            self.settings = settings.clone();
            self.are_settings_new = true;
        }
        // A server that was not started for a folder that was refused is started now.
        if matches!((&self.mounts, &mounts), (Some(Err(_)), Some(Ok(_)))) && !Format::of(&file.path).is_whole() {
            self.are_settings_new = true;
        }
        self.file = file;
        self.mounts = mounts;
        self.are_settings_broken = are_settings_broken;
        has_changed || self.are_settings_new || was_waiting != self.waits_for_settings()
    }

    /// The edit that broke the settings may have been meant to restrict this very file.
    fn waits_for_settings(&self) -> bool {
        self.are_settings_broken && self.tried.as_ref() != Some(&self.file)
    }

    /// The intake that should run now, if any. It replaces one that is running.
    pub fn next_intake(
        &mut self,
        intake: &Arc<Intake>,
        freshness: &Arc<Freshness>,
        name: &str,
    ) -> Option<impl Future<Output = Outcome> + use<>> {
        if self.waits_for_settings() {
            return None;
        }
        if self.are_settings_new || self.tried.as_ref() != Some(&self.file) {
            self.are_settings_new = false;
            self.tried = Some(self.file.clone());
            self.retry = None;
            self.abort_intake();
        } else if self.retry_at().is_none_or(|at| at > Instant::now()) {
            return None;
        }
        let serving = self.artifact.clone();
        let mounted = self.mounts.as_ref().map_or(Ok(&self.settings), Result::as_deref);
        let terms = Terms {
            settings: mounted.unwrap_or(&self.settings).clone(),
            may_start: mounted.is_ok().then(|| freshness.clone()),
            is_awaited: self.retry.is_none(),
        };
        self.settings.enabled.then(|| intake.clone().run(name.into(), self.file.clone(), terms, serving))
    }

    pub fn started(&mut self, intake: AbortHandle) {
        self.intake = Some(intake);
    }

    fn abort_intake(&mut self) {
        if let Some(intake) = self.intake.take() {
            intake.abort();
        }
    }

    /// Returns false for the outcome of an intake that was replaced.
    pub fn finish_intake(&mut self, job: tokio::task::Id, outcome: Outcome) -> bool {
        if self.intake.take_if(|current| current.id() == job).is_none() {
            return false;
        }
        let pause = self.retry.map_or(FIRST_PAUSE, |(_, pause)| (2 * pause).min(LONGEST_PAUSE));
        self.retry = outcome.should_retry.then(|| (Instant::now() + pause, pause));
        self.artifact = outcome.artifact;
        self.problem = outcome.problem;
        true
    }

    pub fn retry_at(&self) -> Option<Instant> {
        self.retry.filter(|_| self.intake.is_none() && !self.waits_for_settings()).map(|(at, _)| at)
    }

    /// Trying again does not count: the plugin has failed until that succeeds.
    pub fn is_loading(&self) -> bool {
        self.intake.is_some() && self.retry.is_none()
    }

    /// The artifact and the settings that should be serving, if any should.
    pub fn wanted(&self) -> Option<(&Arc<dyn Artifact>, &PluginSettings)> {
        let settings = self.mounts.as_ref().map_or(Ok(&self.settings), Result::as_deref).ok()?;
        let artifact = self.artifact.as_ref()?;
        let is_allowed = settings.enabled && settings.digest.is_none_or(|pin| pin == artifact.digest());
        is_allowed.then_some((artifact, settings))
    }

    /// Whether its work must end. That of a plugin which only waits for its next version goes on.
    pub fn is_withdrawn(&self) -> bool {
        !self.settings.enabled || matches!(self.mounts, Some(Err(_)))
    }

    pub fn serves_what_it_should(&self) -> bool {
        // Another spelling of a granted folder is a revoke, though it leads to the same settings.
        if self.serving.as_ref().is_some_and(|serving| serving.config.revoked.is_cancelled()) {
            return false;
        }
        // A server may come to list its definitions with no change to its files.
        let serving = self.serving.as_ref().map(|serving| &serving.config);
        serving.map(|config| (config.digest, config.manifest.unlisted, &config.settings))
            == self.wanted().map(|(artifact, settings)| (artifact.digest(), artifact.manifest().unlisted, settings))
    }

    pub fn serve(&mut self, serving: Option<Serving>) {
        self.dynamic.reconfigured(serving.as_ref().map(|serving| &*serving.config));
        self.serving = serving;
    }

    pub fn plugin(&mut self) -> Option<Arc<Plugin>> {
        let Serving { config, backend, plugin } = self.serving.as_mut()?;
        let build = || Arc::new(Plugin::new(config.clone(), backend.clone(), self.dynamic.changes.clone()));
        Some(plugin.get_or_insert_with(build).clone())
    }

    pub fn status(&self, name: &str) -> Status {
        let unlisted = self.serving.as_ref().filter(|serving| serving.config.manifest.unlisted).map(|_| {
            Problem::new(format!(
                "it has yet to start and list what it offers; \"toolbay grant {name}\" tries it, and asks for what it lacks"
            ))
        });
        let state = if !self.settings.enabled {
            Health::Disabled
        } else if self.serving.is_some() && unlisted.is_none() {
            Health::Serving
        } else if self.is_loading() {
            Health::Loading
        } else {
            Health::Failed
        };
        let waiting = self
            .waits_for_settings()
            .then(|| Problem::new("toolbay.toml is broken, so its new file is not taken in until that is mended"));
        let refusal = self.mounts.as_ref().and_then(|mounts| mounts.as_ref().err());
        let problem = refusal
            .or(waiting.as_ref())
            .or(self.problem.as_ref())
            .or(unlisted.as_ref())
            .or(self.dynamic.problem.as_ref());
        let kind = self.artifact.as_ref().map(|artifact| artifact.manifest().kind);
        let kind = kind.unwrap_or_else(|| PluginKind::of(Format::of(&self.file.path)));
        Status {
            name: name.into(),
            kind: Some(kind),
            state,
            problem: problem.filter(|_| matches!(state, Health::Serving | Health::Failed)).cloned(),
            is_compiled: self.problem.is_none(),
        }
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.abort_intake();
    }
}
