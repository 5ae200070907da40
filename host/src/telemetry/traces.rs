//! A span for each run or refusal, by OpenTelemetry's semantic conventions for MCP. It continues the
//! `traceparent` in the request's `_meta`.

mod environment;
mod export;

pub use export::Export;

use opentelemetry::propagation::TextMapPropagator;
use opentelemetry_sdk::propagation::TraceContextPropagator;
use serde_json::Value;
use std::collections::HashMap;
use toolbay_core::events::{CallInfo, Event};
use toolbay_core::model::{Operation, Outcome};
use toolbay_core::text::shortened;
use tracing::Span;
use tracing::field::Empty;
use tracing_opentelemetry::OpenTelemetrySpanExt;

pub const TARGET: &str = "toolbay_trace";
/// Spans wait in a queue that counts them and not their bytes, so what a client sent is cut to this.
const LONGEST_VALUE: usize = 1000;

/// This costs next to nothing while no one collects traces.
pub fn span(call: &CallInfo) -> Span {
    let span = tracing::info_span!(
        target: TARGET,
        "call",
        otel.name = listed_name(call).map_or(call.method.into(), |name| format!("{} {name}", call.method)),
        otel.kind = "server",
        otel.status_code = Empty,
        mcp.method.name = call.method,
        toolbay.plugin = &*call.plugin.name,
        toolbay.call.id = %call.id,
    );
    if span.is_disabled() {
        return span;
    }
    if let Some(meta) = call.meta.and_then(|meta| serde_json::from_str::<Value>(meta).ok()) {
        let carried = ["traceparent", "tracestate"]
            .into_iter()
            .filter_map(|key| Some((key.to_owned(), shortened(meta[key].as_str()?, LONGEST_VALUE).into())));
        _ = span.set_parent(TraceContextPropagator::new().extract(&carried.collect::<HashMap<_, _>>()));
    }
    span
}

/// A tool's or a prompt's name as clients know it. A URI would make too many different span names.
fn listed_name(call: &CallInfo) -> Option<String> {
    match call.operation {
        Operation::Call { name, .. }
        | Operation::Prompt { name, .. }
        | Operation::Complete { of_prompt: true, target: name, .. } => {
            Some(format!("{}{name}", call.plugin.settings.prefix))
        }
        _ => None,
    }
}

pub fn finish(event: &Event) {
    let call = &event.call;
    // A call that was refused before it was queued has no span yet.
    let span = if event.span.is_disabled() { &span(call) } else { event.span };
    if span.is_disabled() {
        return;
    }
    let set = |key: &'static str, value: &str| span.set_attribute(key, shortened(value, LONGEST_VALUE).into_owned());
    set("toolbay.outcome", event.outcome.name());
    if let Some(parent) = call.parent {
        set("toolbay.call.parent", &parent.to_string());
    }
    match (call.operation, listed_name(call)) {
        (Operation::Call { .. }, Some(name)) => {
            set("gen_ai.operation.name", "execute_tool");
            set("gen_ai.tool.name", &name);
        }
        (_, Some(name)) => set("gen_ai.prompt.name", &name),
        (Operation::Read { uri, .. }, _) => set("mcp.resource.uri", uri),
        _ => {}
    }
    if let Some(request) = &call.request {
        set("mcp.protocol.version", request.revision);
        set("jsonrpc.request.id", &serde_json::from_str(request.id).unwrap_or_else(|_| request.id.to_owned()));
    }
    if let Some(code) = event.error_code {
        set("error.type", &code.to_string());
        set("rpc.response.status_code", &code.to_string());
    } else if event.failure.is_some() || event.outcome == Outcome::Error {
        set("error.type", "tool_error");
    } else {
        return;
    }
    span.record("otel.status_code", "error");
}
