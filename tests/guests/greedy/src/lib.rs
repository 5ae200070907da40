//! A plugin that makes the host hold or do as much as it is told to. A second copy under another
//! name plays the bystander.

#![cfg(target_arch = "wasm32")]

mod files;
mod schemas;
mod stored;

use std::hint::black_box;
use std::time::Duration;
use toolbay_sdk::*;

/// Reports that the call has what it came for, and then keeps it for a while.
fn report_and_hold(ms: Option<u64>) {
    notify::progress(1.0, None, None);
    if let Some(ms) = ms {
        std::thread::sleep(Duration::from_millis(ms));
    }
}

/// Reports that it has started, waits, and returns so many bytes. It ignores any other argument.
#[tool(task = Task::Optional, input_schema = json!({ "type": "object" }))]
fn produce(bytes: usize, hold_ms: Option<u64>) -> String {
    report_and_hold(hold_ms);
    "x".repeat(bytes)
}

/// Writes to so much memory, reports that, and holds it.
#[tool]
fn touch(bytes: usize, hold_ms: Option<u64>) -> usize {
    let block = black_box(vec![1_u8; bytes]);
    report_and_hold(hold_ms);
    block.len()
}

/// Takes so many million steps, each of which depends on the one before.
#[tool]
fn compute(millions: u64) -> &'static str {
    let mut value = 1_u64;
    for step in 0..millions * 1_000_000 {
        value = (value ^ (value >> 7)).wrapping_mul(0x9E37_79B9_7F4A_7C15).wrapping_add(step);
    }
    black_box(value);
    "computed"
}

/// Asks a question, and has the host carry so many bytes of state until the answer comes.
#[tool]
fn ask_with_state(bytes: usize) -> Result<usize> {
    let state = once("state", || Ok("x".repeat(bytes)))?;
    ask::confirm("sure", "Go on?")?;
    Ok(state.len())
}

/// Announces a change to each of so many items, from the item `first` on.
#[tool]
fn announce_items(first: u32, count: u32) -> &'static str {
    for number in first..first + count {
        notify::resource_updated(&format!("greedy://items/{number}"));
    }
    "announced"
}

/// One of as many items as the option `listed` says.
#[resource(uri = "greedy://items/{number}", list = list_items)]
fn item(number: &str) -> String {
    number.into()
}

/// Counts its runs in the store, under `listings`.
fn list_items() -> Result<Vec<Resource>> {
    store::plugin().update("listings", |runs: Option<u32>| runs.unwrap_or(0) + 1)?;
    let count: u32 = context::option("listed").unwrap_or_default().parse()?;
    Ok((0..count).map(|number| Resource::new(format!("greedy://items/{number}"), number.to_string())).collect())
}

/// The host calls this only with the `dynamic` grant.
fn hang() -> Result<Changes> {
    loop {
        std::thread::sleep(Duration::from_secs(3600));
    }
}

fn manifest(manifest: Manifest) -> Manifest {
    manifest.option("listed", "How many items to list.", Some("0"))
}

export!(
    produce, touch, compute, ask_with_state, announce_items, item,
    files::open_files, files::open_listings, files::write_streams, files::read_file, files::count_folders,
    schemas::take_objects, schemas::take_word,
    schemas::letters0, schemas::letters1, schemas::letters2, schemas::letters3, schemas::letters4, schemas::letters5,
    stored::write_value, stored::read_value;
    manifest = manifest, dynamic = hang,
);
