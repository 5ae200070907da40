//! The call that is running.

use crate::Value;
use crate::host::context as host;

fn parsed(json: Option<String>) -> Value {
    json.and_then(|json| crate::json::read(&json).ok()).unwrap_or_default()
}

/// The value that the operator gave this option, or else its default.
pub fn option(name: &str) -> Option<String> {
    host::get_option(name)
}

/// Who is calling: a stable, verified identifier. `local` where nobody signs in.
pub fn caller() -> String {
    host::caller()
}

/// The verified claims of the caller's token, or null.
pub fn claims() -> Value {
    parsed(host::claims())
}

/// The client's unverified description of itself, or null.
pub fn client_info() -> Value {
    parsed(host::client_info())
}

/// The capabilities that the client declared.
pub fn client_capabilities() -> Value {
    parsed(Some(host::client_capabilities()))
}

/// The request's `_meta`, or null.
pub fn meta() -> Value {
    parsed(host::meta())
}
