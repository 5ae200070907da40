//! What the operator sees: the log, the history, the audit log, metrics and traces.

mod audit;
mod history;
pub mod log;
mod metrics;
pub mod traces;

use audit::Audit;
use metrics::Metrics;
use std::sync::Arc;
use toolbay_core::events::{CallInfo, Event, Observer, Reload};
use toolbay_core::history::History;
use toolbay_core::model::{Failure, Refusal};
use toolbay_core::settings::ServerSettings;
use toolbay_core::wording;

pub struct Telemetry {
    pub metrics: Metrics,
    history: Arc<History>,
    audit: Option<Audit>,
}

impl Telemetry {
    /// A command that makes no calls leaves the audit log alone.
    pub fn new(settings: &ServerSettings, history: Arc<History>, makes_calls: bool) -> anyhow::Result<Self> {
        let audit_log = settings.audit_log.as_deref().filter(|_| makes_calls);
        Ok(Self {
            metrics: Metrics::new(settings.metrics.is_some()),
            history,
            audit: audit_log.map(|file| Audit::open(file, settings.audit_arguments)).transpose()?,
        })
    }
}

impl Observer for Telemetry {
    fn span(&self, call: &CallInfo) -> tracing::Span {
        traces::span(call)
    }

    fn record(&self, event: &Event) {
        let plugin = event.call.plugin;
        if let Some(Failure::Fault(fault)) = event.failure {
            tracing::warn!("{}", wording::fault(plugin, fault).replace('\n', " "));
        }
        for denial in event.denials {
            tracing::warn!("{}", wording::denial(plugin, denial));
        }
        traces::finish(event);
        self.metrics.record(event);
        history::record(&self.history, event);
        if let Some(audit) = &self.audit {
            audit.record(event);
        }
    }

    fn reloaded(&self, plugin: &str, reload: Reload) {
        self.metrics.reloaded(plugin, reload);
    }
}

/// Why the call was refused, if it was. No argument's value is in it.
fn refusal(event: &Event) -> Option<String> {
    let CallInfo { plugin, operation, .. } = event.call;
    match event.failure? {
        Failure::Refused(Refusal::InvalidArguments(_)) => Some("the arguments are not valid".into()),
        Failure::Refused(refusal) => Some(wording::refusal(plugin, operation.subject(), refusal)),
        _ => None,
    }
}

/// What the plugin was denied, and why the call was refused if it was.
fn denials(event: &Event) -> Vec<String> {
    event.denials.iter().map(|denial| wording::denial(event.call.plugin, denial)).chain(refusal(event)).collect()
}
