//! MCP over JSON-RPC, in both eras. It knows nothing of WebAssembly, and little of transports.

mod budget;
mod codec;
mod completion;
mod dispatch;
mod error;
pub mod jsonrpc;
mod lists;
mod prompts;
mod questions;
mod request;
mod resources;
mod revision;
mod rounds;
mod run;
mod seal;
mod session;
mod skills;
mod subscriptions;
mod tasks;
mod tool_search;
mod tools;

pub use error::Error;
pub use request::{Draft, Link, Mirrored, Outlet, Reply, Request, View, counted};
pub use revision::Revision;
pub use seal::Sealer;
pub use session::Session;
pub use tasks::LiveTasks;
