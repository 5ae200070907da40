//! What every part of Toolbay shares. It knows nothing of WebAssembly, JSON-RPC or the command line.
//!
//! The modules are listed from the bottom up: each imports only those above it in this file, and a
//! test holds them to that. The blank lines keep rustfmt from sorting them.

pub mod text;

pub mod braces;

pub mod throttle;

pub mod crypto;

pub mod paths;

pub mod model;

pub mod settings;

pub mod trust;

pub mod signature;

pub mod consoles;

pub mod address;

pub mod worker;

pub mod lifecycle;

pub mod limits;

pub mod store;

pub mod history;

pub mod approvals;

pub mod seal;

pub mod oauth;

pub mod notices;

pub mod config;

pub mod wording;

pub mod egress;

pub mod kind;

pub mod policy;

pub mod catalog;

pub mod events;

pub mod calls;

pub mod registry;

#[cfg(test)]
mod layers;

pub mod admin;
