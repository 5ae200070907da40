//! What the tests share. Nothing here waits for a fixed time: each wait is for an event.

mod authorization;
mod bay;
mod client;
mod connection;
mod converted;
mod gated_api;
mod http;
mod issuer;
mod loads;
mod mock;
mod mock_packages;
mod mock_registry;
mod observe;
mod operator;
mod own_network;
mod provider;
mod puppet;
mod remote;
mod schema;
mod services;
mod signing;
mod spans;
mod sql;

pub use authorization::*;
pub use bay::*;
pub use client::*;
pub use connection::*;
pub use converted::*;
pub use gated_api::*;
pub use http::*;
pub use issuer::*;
pub use loads::*;
pub use mock::*;
pub use mock_packages::*;
pub use mock_registry::*;
pub use observe::*;
pub use operator::*;
pub use own_network::*;
pub use provider::*;
pub use puppet::*;
pub use remote::*;
pub use serde_json::{Value, json};
pub use services::*;
pub use signing::*;

use std::path::PathBuf;
use std::time::{Duration, Instant};

/// How long anything may take before a test fails. No test measures speed by it.
pub const PATIENCE: Duration = Duration::from_secs(180);

pub fn repository() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).parent().unwrap().into()
}

/// Something that `tests/run` has put under `target/`.
pub fn built(path: &str) -> PathBuf {
    let path = repository().join("target").join(path);
    assert!(path.exists(), "{} is missing; run tests/run", path.display());
    path
}

pub fn is_root() -> bool {
    std::os::unix::fs::MetadataExt::uid(&tempfile::tempfile().unwrap().metadata().unwrap()) == 0
}

pub fn guest(name: &str) -> Vec<u8> {
    std::fs::read(built(&format!("guests/{name}.wasm"))).unwrap()
}

/// A component with some of its bytes replaced by as many others, which makes it another version.
pub fn patched(mut wasm: Vec<u8>, from: &str, to: &str) -> Vec<u8> {
    let places: Vec<_> = (0..wasm.len() - from.len()).filter(|at| wasm[*at..].starts_with(from.as_bytes())).collect();
    assert!(!places.is_empty(), "{from:?} is not in the component");
    places.into_iter().for_each(|at| wasm[at..at + from.len()].copy_from_slice(to.as_bytes()));
    wasm
}

/// The misbehaving guest, with a manifest that misbehaves in this way.
pub fn rogue_in_mode(mode: &str) -> Vec<u8> {
    patched(guest("rogue"), "rogue-mode:tame", &format!("rogue-mode:{mode}"))
}

/// A plain component whose one function returns a number.
pub fn constant(function: &str, number: u32) -> Vec<u8> {
    plain_component(function, &format!("(func (export \"f\") (result i32) i32.const {number})"))
}

/// A plain component around a core module that exports `f`, which returns an i32.
pub fn plain_component(function: &str, module: &str) -> Vec<u8> {
    let lifted = format!("(func (export \"{function}\") (result u32) (canon lift (core func $i \"f\")))");
    wat::parse_str(format!("(component (core module $m {module}) (core instance $i (instantiate $m)) {lifted})"))
        .unwrap()
}

pub fn digest(bytes: &[u8]) -> String {
    format!("sha256:{}", hex::encode(aws_lc_rs::digest::digest(&aws_lc_rs::digest::SHA256, bytes)))
}

/// Looks again and again until there is something.
#[track_caller]
pub fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(15));
    }
}

#[track_caller]
pub fn until(what: &str, mut holds: impl FnMut() -> bool) {
    eventually(what, || holds().then_some(()));
}

#[track_caller]
pub fn assert_has(text: impl std::fmt::Display, part: &str) {
    assert!(text.to_string().contains(part), "expected {part:?} in: {text}");
}

#[track_caller]
pub fn assert_lacks(text: impl std::fmt::Display, part: &str) {
    assert!(!text.to_string().contains(part), "did not expect {part:?} in: {text}");
}

/// One member of each item of a list.
pub fn each(list: &Value, member: &str) -> Vec<String> {
    let items = list.as_array().unwrap_or_else(|| panic!("not a list: {list}"));
    items.iter().map(|item| item[member].as_str().unwrap_or_default().into()).collect()
}

pub fn text_of(result: &Value) -> String {
    each(&result["content"], "text").join("\n")
}

pub fn accept(content: Value) -> Value {
    json!({ "action": "accept", "content": content })
}
