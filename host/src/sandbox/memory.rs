//! Memory limits: for one instance, all its memories and tables together; for one plugin; and for
//! the host.

use super::{Guest, Sandbox, engine};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// An error whose message is already a whole sentence for the caller.
#[derive(Debug)]
pub struct Refusal(pub String);

impl std::fmt::Display for Refusal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Refusal {}

pub struct Limiter {
    pub sandbox: Arc<Sandbox>,
    pub guest: Arc<Guest>,
    used: usize,
}

/// Idle instances make way before anything is refused.
fn charge(total: &AtomicUsize, bytes: usize, limit: usize, evict: impl Fn() -> bool) -> bool {
    while total.fetch_update(Relaxed, Relaxed, |used| used.checked_add(bytes).filter(|sum| *sum <= limit)).is_err() {
        if !evict() {
            return false;
        }
    }
    true
}

impl Limiter {
    pub fn new(sandbox: Arc<Sandbox>, guest: Arc<Guest>) -> Self {
        Self { sandbox, guest, used: 0 }
    }

    pub fn used(&self) -> usize {
        self.used
    }

    /// A refusal traps, so that the caller learns the cause and not just that an allocation failed.
    pub fn reserve(&mut self, bytes: usize) -> Result<(), Refusal> {
        let Self { sandbox, guest, .. } = self;
        let (settings, name) = (&guest.settings, &guest.name);
        let refuse = |limit: String| Err(Refusal(format!("{name} ran out of memory: {limit}")));
        if self.used.saturating_add(bytes) > settings.memory.bytes() {
            return refuse(format!("a call may use {} {}", settings.memory, guest.setting("memory")));
        }
        if !charge(&guest.usage.memory, bytes, settings.total_memory.bytes(), || sandbox.idle.evict(Some(name))) {
            return refuse(format!(
                "its calls together may use {} {}",
                settings.total_memory,
                guest.setting("total_memory")
            ));
        }
        if !charge(&sandbox.memory, bytes, sandbox.settings.memory.bytes(), || sandbox.idle.evict(None)) {
            guest.usage.memory.fetch_sub(bytes, Relaxed);
            return refuse(format!(
                "all plugins together may use {} (`memory` under [server])",
                sandbox.settings.memory
            ));
        }
        self.used += bytes;
        Ok(())
    }

    pub fn release(&mut self, bytes: usize) {
        self.used -= bytes;
        self.guest.usage.memory.fetch_sub(bytes, Relaxed);
        self.sandbox.memory.fetch_sub(bytes, Relaxed);
    }
}

impl wasmtime::ResourceLimiter for Limiter {
    fn memory_growing(&mut self, current: usize, desired: usize, maximum: Option<usize>) -> wasmtime::Result<bool> {
        self.reserve(desired.saturating_sub(current))?;
        let allowed = maximum.is_none_or(|maximum| desired <= maximum);
        if !allowed {
            self.release(desired.saturating_sub(current));
        }
        Ok(allowed)
    }

    fn table_growing(&mut self, current: usize, desired: usize, maximum: Option<usize>) -> wasmtime::Result<bool> {
        let bytes = |elements: usize| elements.saturating_mul(size_of::<usize>());
        let maximum = maximum.unwrap_or(usize::MAX).min(engine::TABLE_ELEMENTS);
        self.memory_growing(bytes(current), bytes(desired), Some(bytes(maximum)))
    }
}

impl Drop for Limiter {
    fn drop(&mut self) {
        self.release(self.used);
    }
}
