//! Tools that send notifications.

use std::{thread::sleep, time::Duration};
use toolbay_sdk::notify::{self, Level, List};
use toolbay_sdk::tool;

const PAUSE: Duration = Duration::from_millis(50);

/// Logs three times.
#[tool(read_only)]
pub fn test_tool_with_logging() -> &'static str {
    for message in ["Tool execution started", "Tool processing data", "Tool execution completed"] {
        notify::log(Level::Info, message);
        sleep(PAUSE);
    }
    "logged"
}

/// Reports progress three times.
#[tool(read_only)]
pub fn test_tool_with_progress() -> &'static str {
    for done in [0.0, 50.0, 100.0] {
        notify::progress(done, Some(100.0), None);
        sleep(PAUSE);
    }
    "progressed"
}

/// Logs once.
#[tool(read_only)]
pub fn test_logging_tool() -> &'static str {
    notify::log(Level::Info, "logging");
    "logged"
}

/// Announces that the tools changed.
#[tool(read_only)]
pub fn test_trigger_tool_change() -> &'static str {
    notify::list_changed(List::Tools);
    "announced"
}

/// Announces that the prompts changed.
#[tool(read_only)]
pub fn test_trigger_prompt_change() -> &'static str {
    notify::list_changed(List::Prompts);
    "announced"
}

/// Outlasts its stream.
#[tool(read_only)]
pub fn test_reconnection() -> &'static str {
    sleep(Duration::from_millis(1200));
    "reconnected"
}
