//! What one plugin is using, counted across its reloads.

use super::Guest;
use parking_lot::Mutex;
use std::collections::HashMap;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Weak};
use std::time::Instant;

#[derive(Default)]
pub struct Usage {
    pub calls: AtomicUsize,
    pub tasks: AtomicUsize,
    pub memory: AtomicUsize,
    /// For each caller, when their calls so far will have been paid for at the plugin's rate.
    paid_until: Mutex<HashMap<Arc<str>, Instant>>,
}

#[derive(Default)]
pub struct ByName(Mutex<HashMap<Arc<str>, Weak<Usage>>>);

impl ByName {
    pub fn of(&self, name: &Arc<str>) -> Arc<Usage> {
        let mut all = self.0.lock();
        all.get(name).and_then(Weak::upgrade).unwrap_or_else(|| {
            if all.len() == all.capacity() {
                all.retain(|_, usage| usage.strong_count() > 0);
            }
            let usage = Arc::default();
            all.insert(name.clone(), Arc::downgrade(&usage));
            usage
        })
    }
}

impl Guest {
    /// Counts one request against the caller's rate.
    pub fn check_rate(&self, caller: &Arc<str>) -> Result<(), String> {
        let Some(rate) = self.settings.rate else { return Ok(()) };
        let (now, mut callers) = (Instant::now(), self.usage.paid_until.lock());
        if callers.len() == callers.capacity() {
            callers.retain(|_, until| *until > now);
        }
        let paid_until = callers.entry(caller.clone()).or_insert(now);
        let next = now.max(*paid_until) + rate.per.0 / rate.calls;
        let wait = next.saturating_duration_since(now + rate.per.0);
        if wait.is_zero() {
            *paid_until = next;
            return Ok(());
        }
        let (name, setting, seconds) = (&self.name, self.setting("rate"), wait.as_secs() + 1);
        Err(format!(
            "{name} takes {} calls in {} from each caller {setting}; try again in {seconds} s",
            rate.calls, rate.per
        ))
    }
}
