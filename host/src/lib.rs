//! Toolbay is an MCP server whose tools, resources and prompts are sandboxed WebAssembly components
//! in a folder.
//!
//! This library embeds it in a program of your own: call [`compile_if_asked`] first in `main`, start
//! a [`Server`], and mount its [`HttpService`] in axum or hyper. `examples/embed.rs` shows all three.

mod cli;
mod console;
mod conversation;
#[cfg(fuzzing)]
#[doc(hidden)]
pub mod fuzz;
mod housekeeping;
mod launchers;
mod refusal;
mod sentences;
mod server;
mod telemetry;
mod wiring;

#[doc(hidden)]
pub use cli::command_line;
pub use server::{Builder, Error, HttpService, Server};

/// Compiles a component, reads an OpenAPI document or confines a server, and exits, if this process was
/// started to; otherwise returns at once.
///
/// Each needs a process of its own, which a [`Server`] gets by starting the running program again.
/// Call this first in `main`, before any thread or async runtime.
pub fn compile_if_asked() {
    toolbay_confine::launch_if_asked();
    toolbay_wasm::worker::compile_if_asked();
    toolbay_openapi::read_if_asked();
}
