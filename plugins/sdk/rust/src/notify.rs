//! Messages to clients. For the operator's log, print to standard error.

use crate::Value;
pub use crate::bindings::toolbay::plugin::notify::{Level, ListKind as List};
use crate::host::notify as host;

/// Reports progress, if the client asked for it. `done` must rise from one report to the next.
pub fn progress(done: f64, total: Option<f64>, message: Option<&str>) {
    host::progress(done, total, message);
}

/// Sends text, or any JSON value, to the client's log.
pub fn log(level: Level, data: impl Into<Value>) {
    host::log(level, &data.into().to_string());
}

/// Tells clients to fetch a list again, and the host to ask for [`Changes`](crate::Changes).
pub fn list_changed(list: List) {
    host::list_changed(list);
}

/// Tells the subscribers of one of this plugin's resources to read it again.
pub fn resource_updated(uri: &str) {
    host::resource_updated(uri);
}
