//! A plugin that imports what components for other hosts do.

#![cfg(target_arch = "wasm32")]

mod keyvalue;

use imports::wasi::logging::logging::{self, Level};
use imports::wasi::{config0_2_0_draft::store as draft, config0_2_0_rc_1::store as candidate};
use toolbay_sdk::*;

mod imports {
    wit_bindgen::generate!({ generate_all });
}

/// Reads one key through both versions of `wasi:config`.
#[tool]
fn get(key: &str) -> String {
    json!([draft::get(key).unwrap(), candidate::get(key).unwrap()]).to_string()
}

/// Reads every key through both versions of `wasi:config`.
#[tool]
fn get_all() -> String {
    json!([draft::get_all().unwrap(), candidate::get_all().unwrap()]).to_string()
}

/// Logs a warning so many times.
#[tool]
fn warn(context: &str, message: &str, times: usize) -> &'static str {
    for _ in 0..times {
        logging::log(Level::Warn, context, message);
    }
    "warned"
}

fn manifest(manifest: Manifest) -> Manifest {
    manifest.instructions(format!("The manifest saw {}.", get_all())).option("units", "The units.", Some("metric"))
}

export!(get, get_all, warn, keyvalue::first_draft, keyvalue::second_draft, keyvalue::swap_twice, keyvalue::delete_repeatedly, keyvalue::stored; manifest = manifest);
