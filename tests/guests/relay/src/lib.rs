//! Calls the tools of other plugins. `packages-python` has twins of its first three tools.

use toolbay_sdk::{Manifest, Result, Value, calls, export, json, tool};

/// Calls a tool, and returns its text.
#[tool(read_only)]
fn relay(tool: &str, arguments: Value) -> Result<String> {
    Ok(calls::call(tool, &arguments)?.text())
}

/// Calls a tool once for each of the arguments, side by side, and returns the texts between spaces.
#[tool(read_only)]
fn relay_all(tool: &str, each: Vec<Value>) -> Result<String> {
    let started = each.iter().map(|arguments| calls::start(tool, arguments)).collect::<Result<Vec<_>>>()?;
    let texts = started.into_iter().map(|call| Ok(call.wait()?.text())).collect::<Result<Vec<_>>>()?;
    Ok(texts.join(" "))
}

/// Returns the names of the tools that it may call, between spaces.
#[tool(read_only)]
fn find(words: &str) -> Result<String> {
    let found = calls::find(words, 100)?;
    Ok(found.iter().filter_map(|tool| tool["name"].as_str()).collect::<Vec<_>>().join(" "))
}

/// Calls itself, `width` times on each of `depth` levels, and returns how many calls there were.
#[tool(read_only)]
fn descend(depth: u32, width: u32) -> Result<u32> {
    let mut count = 1;
    for _ in (0..width).filter(|_| depth > 0) {
        count += calls::call("descend", &json!({ "depth": depth - 1, "width": width }))?.text().parse::<u32>()?;
    }
    Ok(count)
}

fn manifest(manifest: Manifest) -> Manifest {
    manifest.calls("*", "To relay calls.")
}

export!(relay, relay_all, find, descend; manifest = manifest);
