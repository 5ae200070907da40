//! The smallest useful plugin, and the one that the benchmark measures.

use toolbay_sdk::{export, tool};

/// Repeats the text.
#[tool(read_only)]
fn echo(text: String) -> String {
    text
}

/// Returns a text of this many bytes.
#[tool(read_only)]
fn fill(bytes: usize) -> String {
    "x".repeat(bytes)
}

export!(echo, fill);
