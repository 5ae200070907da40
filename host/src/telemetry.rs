//! What the operator sees: the log, the audit log, metrics and traces.

mod audit;
pub mod log;
mod metrics;
pub mod traces;

pub use audit::Audit;
pub use metrics::Metrics;

use crate::catalog::Plugin;
use crate::host::Host;
use crate::model::{Caller, Operation};
use std::time::Duration;

/// One run of a plugin, or one refusal to run it.
pub struct Event<'a> {
    pub caller: &'a Caller,
    pub plugin: &'a Plugin,
    pub operation: &'a Operation,
    /// `ok`, `error`, `fault`, `asked`, `task`, `cancelled` or `refused`.
    pub outcome: &'static str,
    pub duration: Duration,
    /// What the sandbox refused the plugin, or else why the plugin was not run.
    pub denials: &'a [String],
}

impl Event<'_> {
    fn sandbox_denials(&self) -> &[String] {
        if self.outcome == "refused" { &[] } else { self.denials }
    }
}

impl Host {
    pub fn record(&self, event: &Event) {
        event.sandbox_denials().iter().for_each(|denial| tracing::warn!("{denial}"));
        self.metrics.record(event);
        self.audit.iter().for_each(|audit| audit.record(event));
    }
}
