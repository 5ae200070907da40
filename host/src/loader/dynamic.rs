//! The definitions that a plugin with the `dynamic` grant adds, changes and hides.

use super::{Done, Loader};
use crate::catalog::check;
use crate::catalog::status::Problem;
use crate::model::{
    Audience, Call, Caller, Changes, Client, Feature, Level, ListKind, Operation, Output, Progress, Stop,
};
use crate::sandbox::Guest;
use std::sync::Arc;

#[derive(Default)]
pub struct State {
    pub changes: Changes,
    pub problem: Option<Problem>,
    stale: bool,
    reading: bool,
}

/// No client is behind this call, and what it announces would only start it again.
struct Nobody(Arc<Caller>, Client);

impl Audience for Nobody {
    fn caller(&self) -> &Arc<Caller> {
        &self.0
    }
    fn client(&self) -> &Client {
        &self.1
    }
    fn meta(&self) -> Option<&str> {
        None
    }
    fn progress(&self, _: f64, _: Option<f64>, _: Option<String>) {}
    fn log(&self, _: &str, _: Level, _: serde_json::Value) {}
    fn list_changed(&self, _: &str, _: ListKind) {}
    fn resource_updated(&self, _: &str, _: String) {}
}

impl Loader {
    /// For one plugin, or for all.
    pub(super) fn reread_changes(&mut self, name: Option<&str>) {
        let names: Vec<String> = name.map_or_else(|| self.slots.keys().cloned().collect(), |name| vec![name.into()]);
        for name in names {
            self.slots.entry(name.clone()).and_modify(|slot| slot.dynamic.stale = true);
            self.read_changes_if_stale(&name, false);
        }
        self.mark_changed();
    }

    /// With `or_failed`, also where the last reading failed, as it does while the store is away.
    pub(super) fn read_changes_if_stale(&mut self, name: &str, or_failed: bool) {
        let Some(slot) = self.slots.get_mut(name) else { return };
        let Some((guest, artifact)) = slot.guest.clone().filter(|(guest, _)| guest.settings.allows(Feature::Dynamic))
        else {
            return slot.dynamic = State::default();
        };
        let state = &mut slot.dynamic;
        if state.reading || !(state.stale || or_failed && state.problem.is_some()) {
            return;
        }
        (state.stale, state.reading) = (false, true);
        let host = self.host.clone();
        let read = async move |guest: &Arc<Guest>| {
            let code = artifact.code().await.map_err(|problem| problem.summary)?;
            let audience = Arc::new(Nobody(Caller::local(), Client::default()));
            let call = Call {
                operation: Arc::new(Operation::Changes),
                audience,
                progress: Progress::default(),
                is_task: false,
            };
            match host.sandbox.run(guest, code, call).await.result {
                Ok(Output::Changes(changes)) => {
                    let checked = tokio::task::spawn_blocking(|| check::offer(&changes.offer).map(|()| changes));
                    checked.await.map_err(|error| error.to_string())?
                }
                Err(Stop::Fault(message) | Stop::Fail { message, .. }) => Err(message),
                _ => Err("it returned something else".into()),
            }
        };
        self.jobs.spawn(async move { (guest.name.to_string(), Done::Changes(guest.clone(), read(&guest).await)) });
    }

    pub(super) fn take_changes(&mut self, name: &str, from: &Arc<Guest>, result: Result<Changes, String>) {
        let Some(slot) = self.slots.get_mut(name) else { return };
        slot.dynamic.reading = false;
        if slot.guest.as_ref().is_some_and(|(guest, _)| Arc::ptr_eq(guest, from)) {
            let unread = |why: &String| {
                Problem::new(format!("its dynamic definitions could not be read: {}", crate::text::shortened(why, 500)))
            };
            slot.dynamic.problem = result.as_ref().err().map(unread);
            if let Some(changes) = result.ok().filter(|changes| *changes != slot.dynamic.changes) {
                (slot.dynamic.changes, slot.plugin) = (changes, None);
            }
        }
        self.read_changes_if_stale(name, false);
    }
}
