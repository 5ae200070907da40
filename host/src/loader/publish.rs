//! Turning what the loader knows into the next catalog, in one step.

use super::Loader;
use crate::catalog::status::{self, Problem, State, Status};
use crate::catalog::{Catalog, Plugin, STATUS_URI, compare};
use crate::model::{ListKind, Notice};
use crate::text::{counted, visible};
use std::collections::HashMap;
use std::sync::Arc;

impl Loader {
    pub(super) fn publish(&mut self) {
        self.unpublished_since = None;
        let (mut plugins, mut statuses) = (Vec::new(), Vec::new());
        for (name, slot) in &mut self.slots {
            if let Some((guest, artifact)) = &slot.guest {
                let build = || Arc::new(Plugin::new(guest.clone(), artifact.clone(), &slot.dynamic.changes));
                plugins.push(slot.plugin.get_or_insert_with(build).clone());
            }
            let state = match &slot.attempt {
                Some((_, settings)) if !settings.enabled => State::Disabled,
                _ if slot.guest.is_some() => State::Serving,
                _ if slot.intake.is_some() => State::Loading,
                _ => State::Failed,
            };
            let problem = slot.refusal.as_ref().or(slot.problem.as_ref()).or(slot.dynamic.problem.as_ref());
            let problem = problem.filter(|_| matches!(state, State::Serving | State::Failed)).cloned();
            statuses.push(Status { name: name.clone(), state, problem, is_compiled: slot.problem.is_none() });
        }
        let settings = self.settings.current();
        let enabled = || settings.plugin.iter().filter(|(_, settings)| settings.enabled);
        for (name, settings) in enabled().filter(|(name, _)| !self.slots.contains_key(*name)) {
            // A pin says that the plugin is meant to be here. Other settings may be waiting for theirs.
            let problem = settings.digest.map(|_| Problem::new("it is pinned, but its file is not in the folder"));
            let state = if problem.is_some() { State::Failed } else { State::Absent };
            statuses.push(Status { name: name.clone(), state, is_compiled: problem.is_none(), problem });
        }
        statuses.sort_by(|a, b| a.name.cmp(&b.name));
        let absent = enabled().filter(|(name, _)| self.slots.get(*name).is_none_or(|slot| slot.guest.is_none()));
        let absent: Vec<_> = absent.map(|(_, settings)| settings).collect();
        let host = &self.host;
        let new = Arc::new(Catalog::new(plugins, &absent, statuses, self.settings.problem()));
        let old = host.catalog.swap(new.clone());
        // No client has seen a list yet unless it stopped waiting for the first load.
        if host.has_listed() {
            for kind in ListKind::ALL {
                if self.announced.contains(&kind) || new.differs_from(&old, kind) {
                    host.tell(Notice::List(kind));
                }
            }
        }
        self.announced.clear();
        if self.log_changes(&old, &new) {
            host.tell(Notice::Resource(STATUS_URI.into()));
        }
        host.sandbox.tidy();
        host.published(self.jobs.is_empty());
    }

    /// Says whether there were any.
    fn log_changes(&self, old: &Catalog, new: &Catalog) -> bool {
        let mut before: HashMap<_, _> = old.statuses.iter().map(|status| (status.name.as_str(), status)).collect();
        let mut changed = old.settings_problem != new.settings_problem;
        for status in &new.statuses {
            let (name, previous) = (status.name.as_str(), before.remove(status.name.as_str()));
            let (was, is) = (old.plugins.get(name), new.plugins.get(name));
            let replaced = is.filter(|is| was.is_none_or(|was| !Arc::ptr_eq(&was.guest, &is.guest)));
            changed |= replaced.is_some() || previous != Some(status);
            if let Some(problem) = status.problem.as_ref().filter(|_| previous != Some(status)) {
                let outcome = if is.is_some() { "serves its last good version" } else { "is not served" };
                tracing::warn!("{} {outcome}: {problem}", visible(name));
                self.host.metrics.reloaded(name, "failed");
            }
            if status.state == State::Absent && previous != Some(status) {
                tracing::warn!("the settings have [plugin.{name}], and the folder has no {name}.wasm");
            }
            let Some(plugin) = replaced else { continue };
            status::notes(plugin).iter().take(20).for_each(|note| tracing::warn!("{name}: {note}"));
            self.host.metrics.reloaded(name, "loaded");
            if self.host.is_loaded() {
                tracing::info!("{name} is loaded, with {}", counted(plugin.tools.len(), "tool"));
            }
            if let Some(was) = was.filter(|was| was.artifact.digest != plugin.artifact.digest) {
                let (name, old, new) = (name.to_owned(), was.guest.manifest.clone(), plugin.guest.manifest.clone());
                tokio::task::spawn_blocking(move || {
                    for change in compare::breaking_changes(&old.offer, &new.offer).iter().take(20) {
                        tracing::warn!("{name} may break its callers: {change}");
                    }
                });
            }
        }
        for name in before.keys() {
            tracing::info!("{} is removed", visible(name));
        }
        changed || !before.is_empty()
    }
}
