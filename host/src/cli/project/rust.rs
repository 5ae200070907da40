//! Building a Rust project.

use super::clang::{Clang, GET_CLANG};
use super::{command, program};
use anyhow::{Context, Result, bail, ensure};
use cargo_metadata::Message;
use std::path::{Path, PathBuf};
use std::process::Stdio;

const TARGET: &str = "wasm32-wasip2";
const GET_RUST: &str = "install Rust with `curl --proto '=https' -sSf https://sh.rustup.rs | sh`";

/// Returns the file of the component.
pub async fn build(root: &Path) -> Result<PathBuf> {
    let mut cargo = command(&program("cargo", GET_RUST)?, root);
    check_syntax(root).await?;
    add_target(root).await?;
    let has_own_c_compiler = has_own_c_compiler(root);
    let clang = Clang::find().filter(|_| !has_own_c_compiler);
    cargo.envs(clang.iter().flat_map(Clang::variables_for_cargo));
    cargo.args(["build", "--release", "--target", TARGET, "--message-format", "json-render-diagnostics"]);
    let output = cargo.stdout(Stdio::piped()).spawn()?.wait_with_output().await?;
    let mut files = Vec::new();
    let mut compiles_c = false;
    for message in Message::parse_stream(output.stdout.as_slice()) {
        if let Message::CompilerArtifact(artifact) = message? {
            compiles_c |= artifact.target.name == "cc";
            files.extend(artifact.filenames);
        }
    }
    if !output.status.success() {
        let root = root.display();
        ensure!(
            clang.is_some() || has_own_c_compiler || !compiles_c,
            "cargo did not build {root}. A dependency in C needs clang for WASI, which is not installed; {GET_CLANG}"
        );
        bail!("cargo did not build {root}");
    }
    // The project's own crate is the last to be built.
    let component = files.into_iter().rfind(|file| file.extension() == Some("wasm"));
    let component =
        component.context("cargo built no component; Cargo.toml needs `crate-type = [\"cdylib\"]` under [lib]")?;
    Ok(component.into())
}

async fn add_target(root: &Path) -> Result<()> {
    let mut rustc = command(&program("rustc", GET_RUST)?, root);
    let libraries = rustc.args(["--print", "target-libdir", "--target", TARGET]).output().await?;
    if !Path::new(String::from_utf8_lossy(&libraries.stdout).trim()).is_dir() {
        let rustup = program("rustup", &format!("it is needed to add the target {TARGET}; {GET_RUST}"))?;
        let added = command(&rustup, root).args(["target", "add", TARGET]).status().await?;
        ensure!(added.success(), "the target {TARGET} is missing; add it with `rustup target add {TARGET}`");
    }
    Ok(())
}

/// Whether the author has pointed the crate `cc` to a compiler for WASI or to its headers, in the
/// environment or in the project's settings for Cargo.
fn has_own_c_compiler(root: &Path) -> bool {
    let settings = std::fs::read_to_string(root.join(".cargo").join("config.toml")).unwrap_or_default();
    let settings: toml::Table = toml::from_str(&settings).unwrap_or_default();
    let is_set = |name: &str| {
        std::env::var_os(name).is_some() || settings.get("env").is_some_and(|variables| variables.get(name).is_some())
    };
    let spellings = |name| [format!("{name}_wasm32_wasip2"), format!("{name}_{TARGET}"), format!("TARGET_{name}")];
    // A plain `CC` is more often the machine's own compiler, which cannot build for WASI.
    let is_for_wasi = |name| std::env::var(name).is_ok_and(|value| value.contains("wasi"));
    ["CC", "CFLAGS"].into_iter().any(|name| is_for_wasi(name) || spellings(name).iter().any(|name| is_set(name)))
        || is_set("WASI_SYSROOT")
}

/// Cargo reads a project's own code only once all its dependencies are built. rustfmt parses it at once.
async fn check_syntax(root: &Path) -> Result<()> {
    let mut rustfmt = command(Path::new("cargo"), root);
    let Ok(output) = rustfmt.args(["fmt", "--", "--emit=stdout"]).output().await else { return Ok(()) };
    // Any other failure, such as that rustfmt is not installed, has no place in the library's code.
    let said = String::from_utf8_lossy(&output.stderr);
    let in_library = format!("--> {}", root.join("src").display());
    if !output.status.success()
        && said.starts_with("error")
        && said.contains(&in_library)
        && !said.contains("error[internal]")
    {
        bail!("{} has a syntax error\n{}", root.display(), said.trim_end());
    }
    Ok(())
}
