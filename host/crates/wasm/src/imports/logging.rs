//! `wasi:logging/logging`, which goes to the operator's log and counts as the call's output.

use crate::output::MESSAGE_OVERHEAD;
use crate::state::State;
use toolbay_core::text::visible;
use wasmtime::component::{ComponentType, Lift, Linker};

/// Golem's components import the interface without a version.
const INTERFACES: [&str; 2] = ["wasi:logging/logging@0.1.0-draft", "wasi:logging/logging"];
const TARGET: &str = "toolbay::plugin";

#[derive(Clone, Copy, ComponentType, Lift)]
#[component(enum)]
#[repr(u8)]
#[expect(dead_code, reason = "only a guest makes these values")]
enum Level {
    #[component(name = "trace")]
    Trace,
    #[component(name = "debug")]
    Debug,
    #[component(name = "info")]
    Info,
    #[component(name = "warn")]
    Warn,
    #[component(name = "error")]
    Error,
    #[component(name = "critical")]
    Critical,
}

pub fn add_to_linker(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    for name in INTERFACES {
        linker.instance(name)?.func_wrap("log", |store, (level, context, message): (Level, String, String)| {
            log(store.data(), level, &context, &message);
            Ok(())
        })?;
    }
    Ok(())
}

fn log(state: &State, level: Level, context: &str, message: &str) {
    let cost = context.len() + message.len() + MESSAGE_OVERHEAD;
    if state.report.output.lock().spend(&state.report, cost) < cost {
        return;
    }
    let separator = if context.is_empty() { "" } else { ": " };
    let text = state.report.output.lock().without_secrets(state.config(), &format!("{context}{separator}{message}"));
    if !matches!(level, Level::Trace | Level::Debug) {
        state.config().keep_output(&text);
    }
    let line = format!("{}: {}", state.config().name, visible(&text));
    match level {
        Level::Trace => tracing::trace!(target: TARGET, "{line}"),
        Level::Debug => tracing::debug!(target: TARGET, "{line}"),
        Level::Info => tracing::info!(target: TARGET, "{line}"),
        Level::Warn => tracing::warn!(target: TARGET, "{line}"),
        Level::Error | Level::Critical => tracing::error!(target: TARGET, "{line}"),
    }
}
