//! The kind of plugin that is an existing MCP server: an MCP client, over a confined process or a URL.
//!
//! | Module | Job |
//! |---|---|
//! | `files` | The descriptor, its lock, and what is kept with the state |
//! | `packages` | Fetching from npm and PyPI, and finding Node and Python |
//! | `definitions` | What a server lists, and mending that into what clients accept |
//! | `process` | Planning a sandbox, and watching what runs in it |
//! | `gateway` | The other end of a sandbox's network |
//! | `remote` | HTTP, to a server at a URL |
//! | `client` | MCP's client side, in either era |
//! | `calls` | A plugin's backend: one session for each caller, and calls that outlast a round |
//! | `conversion` | Making a component of a package from npm |
//! | `kind`, `admin` | What the registry and the commands use |

mod admin;
mod calls;
mod client;
mod conversion;
mod definitions;
mod files;
mod gateway;
mod kind;
mod packages;
mod process;
mod profiles;
mod remote;
mod requests;
mod server;

pub use conversion::NODE_STACK_FLAG;
pub use kind::{Parts, Upstream};
pub use packages::Runtime;
pub use process::cure;
pub use profiles::is_bridge;
