//! Building a Rust project.

use super::tool;
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Stdio;

const TARGET: &str = "wasm32-wasip2";
const GET_RUST: &str = "install Rust with `curl --proto '=https' -sSf https://sh.rustup.rs | sh`";

pub async fn build(root: &Path) -> Result<PathBuf> {
    let mut cargo = tool(&["cargo"], GET_RUST, root)?;
    add_target(root).await?;
    cargo.args(["build", "--release", "--target", TARGET, "--message-format", "json-render-diagnostics"]);
    let output = cargo.stdout(Stdio::piped()).spawn()?.wait_with_output().await?;
    ensure!(output.status.success(), "cargo did not build {}", root.display());
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>().map_while(Result::ok);
    let files = messages.flat_map(|mut message| {
        serde_json::from_value::<Vec<PathBuf>>(message["filenames"].take()).unwrap_or_default()
    });
    // The project's own crate is the last to be built.
    let component = files.filter(|file| file.extension().is_some_and(|extension| extension == "wasm")).last();
    component.context("cargo built no component; Cargo.toml needs `crate-type = [\"cdylib\"]` under [lib]")
}

async fn add_target(root: &Path) -> Result<()> {
    let libraries =
        tool(&["rustc"], GET_RUST, root)?.args(["--print", "target-libdir", "--target", TARGET]).output().await?;
    if !Path::new(String::from_utf8_lossy(&libraries.stdout).trim()).is_dir() {
        let advice = format!("it is needed to add the target {TARGET}; {GET_RUST}");
        let added = tool(&["rustup"], &advice, root)?.args(["target", "add", TARGET]).status().await?;
        ensure!(added.success(), "the target {TARGET} is missing; add it with `rustup target add {TARGET}`");
    }
    Ok(())
}
