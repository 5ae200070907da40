//! Prometheus metrics, by plugin and tool.

use parking_lot::Mutex;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::metrics::{counter::Counter, family::Family};
use prometheus_client::registry::Registry;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use toolbay_core::events::{Event, Reload};
use toolbay_core::model::{Operation, Outcome};

/// A dynamic plugin could make up names without end, and each is kept for as long as the host runs.
const MOST_TOOLS: usize = 500;
const OTHER_TOOLS: &str = "(other)";

/// Plugins' names hold nothing that a label would need escaped.
type Labels = Vec<(&'static str, String)>;

/// This holds nothing, and counts nothing, unless the settings serve metrics.
pub struct Metrics(Option<Families>);

struct Families {
    registry: Registry,
    /// The tools that have a label, by plugin.
    tools: Mutex<HashMap<Arc<str>, HashSet<String>>>,
    calls: Family<Labels, Counter>,
    errors: Family<Labels, Counter>,
    denials: Family<Labels, Counter>,
    reloads: Family<Labels, Counter>,
    seconds: Family<Labels, Histogram, fn() -> Histogram>,
}

impl Families {
    /// It is empty for anything but a tool, which to Prometheus is the same as no label.
    fn tool_label(&self, event: &Event) -> String {
        let Operation::Call { name, .. } = event.call.operation else { return String::new() };
        let needs_escape = |found: char| !found.is_ascii_graphic() || matches!(found, '"' | '\\');
        let label = name.replace(needs_escape, "_");
        let mut tools = self.tools.lock();
        let known = tools.entry(event.call.plugin.name.clone()).or_default();
        if !known.contains(&label) {
            if known.len() == MOST_TOOLS {
                return OTHER_TOOLS.into();
            }
            known.insert(label.clone());
        }
        label
    }
}

impl Metrics {
    pub fn new(on: bool) -> Self {
        Self(on.then(|| {
            let mut registry = Registry::with_prefix("toolbay");
            let mut counter = |name, help| {
                let family = Family::default();
                registry.register(name, help, family.clone());
                family
            };
            let calls = counter("calls", "Runs of a plugin, by outcome");
            let errors = counter("errors", "Runs that ended in an error, a fault or a refusal");
            let denials = counter("denials", "Things that the sandbox refused a plugin");
            let reloads = counter("reloads", "Versions of a plugin that loaded or failed to");
            let buckets: fn() -> Histogram = || Histogram::new(exponential_buckets(0.0001, 4.0, 11));
            let seconds = Family::new_with_constructor(buckets);
            registry.register(
                "call_duration_seconds",
                "How long a run took, with its wait for a slot",
                seconds.clone(),
            );
            Families { registry, tools: Mutex::default(), calls, errors, denials, reloads, seconds }
        }))
    }

    pub fn record(&self, event: &Event) {
        let Some(families) = &self.0 else { return };
        let mut labels = vec![("plugin", event.call.plugin.name.to_string()), ("tool", families.tool_label(event))];
        families.seconds.get_or_create(&labels).observe(event.duration.as_secs_f64());
        families.denials.get_or_create(&labels).inc_by(event.denials.len() as u64);
        families
            .errors
            .get_or_create(&labels)
            .inc_by(matches!(event.outcome, Outcome::Error | Outcome::Fault | Outcome::Refused).into());
        labels.push(("outcome", event.outcome.name().into()));
        families.calls.get_or_create(&labels).inc();
    }

    pub fn reloaded(&self, plugin: &str, reload: Reload) {
        let outcome = match reload {
            Reload::Loaded => "loaded",
            Reload::Failed => "failed",
        };
        if let Some(families) = self.0.as_ref().filter(|_| toolbay_core::paths::check_plugin_name(plugin).is_ok()) {
            families.reloads.get_or_create(&vec![("plugin", plugin.into()), ("outcome", outcome.into())]).inc();
        }
    }

    pub fn render(&self) -> String {
        let mut text = String::new();
        if let Some(families) = &self.0 {
            _ = prometheus_client::encoding::text::encode(&mut text, &families.registry);
        }
        text
    }
}
