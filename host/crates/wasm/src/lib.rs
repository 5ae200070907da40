//! The kind of plugin that is a WebAssembly component. This is the only crate that names Wasmtime.

mod backend;
mod bindings;
mod cache;
mod code;
mod compiler;
mod convert;
mod describe;
mod engine;
mod files;
mod habit;
mod http;
mod idle;
mod imports;
mod instance;

mod memory;
mod output;
pub mod plain;
mod sandbox;
mod sockets;
mod state;
mod ticker;
pub mod worker;

pub use compiler::Components;
pub use engine::address_space_limit;
