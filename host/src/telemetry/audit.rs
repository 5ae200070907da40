//! The audit log: one line of JSON for each run of a plugin.

mod file;

use anyhow::{Context, Result};
use file::LineFile;
use parking_lot::Mutex;
use serde_json::{Value, json};
use std::path::Path;
use toolbay_core::events::Event;
use toolbay_core::throttle::Throttle;

pub struct Audit {
    file: Mutex<LineFile>,
    with_arguments: bool,
    log: Throttle,
}

impl Audit {
    pub fn open(path: &Path, with_arguments: bool) -> Result<Self> {
        let file = LineFile::open(path).with_context(|| format!("cannot open the audit log {}", path.display()))?;
        Ok(Self { file: file.into(), with_arguments, log: Throttle::default() })
    }

    /// The line is written before the caller has the result.
    pub fn record(&self, event: &Event) {
        let (kind, name, arguments) = event.call.operation.parts();
        let mut line = json!({
            "version": 1,
            "time": humantime::format_rfc3339_millis(std::time::SystemTime::now()).to_string(),
            "id": event.call.id.to_string(),
            "caller": event.call.caller.id,
            "plugin": event.call.plugin.name,
            "digest": event.call.plugin.digest,
            "kind": kind,
            "name": name,
            "outcome": event.outcome.name(),
            "duration_ms": event.duration.as_micros() as f64 / 1000.0,
            "denials": super::denials(event),
            "answers": event.answers.iter().cloned().collect::<Value>(),
        });
        if let Some(parent) = event.call.parent {
            line["parent"] = parent.to_string().into();
        }
        if self.with_arguments {
            line["arguments"] = serde_json::from_str::<Value>(arguments).unwrap_or_default();
        }
        let line = line.to_string();
        if let Err(error) = self.file.lock().append(line)
            && let Some(skipped) = self.log.admit("write")
        {
            tracing::error!("cannot write to the audit log, so a line is lost: {error}{skipped}");
        }
    }
}
