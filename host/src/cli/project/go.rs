//! Building a Go project.

use super::{Project, command, component, definitions, program};
use anyhow::{Result, bail, ensure};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;
use tokio::process::Command;

const GET_GO: &str = "install Go 1.24 or newer from https://go.dev/dl/, or with `brew install go`";
/// The first version that can export a function from WebAssembly.
const LEAST_MINOR_VERSION: u32 = 24;
/// With this status, the SDK has printed a wrong definition.
const WRONG_DEFINITION: i32 = 3;
/// A `main` that never reaches the SDK is left for the real build to judge.
const DESCRIBE_PATIENCE: Duration = Duration::from_secs(10);

/// Returns the file of the component.
pub async fn build(project: &Project) -> Result<PathBuf> {
    let go = program("go", GET_GO)?;
    check_version(&go, &project.root).await?;
    check_definitions(&go, project).await?;

    let for_wasi = || {
        let mut command = command(&go, &project.root);
        command.envs([("GOOS", "wasip1"), ("GOARCH", "wasm"), ("CGO_ENABLED", "0")]);
        command
    };
    let module = project.work().join("module.wasm");
    let mut build = for_wasi();
    build.args(["build", "-buildmode=c-shared", "-trimpath", "-buildvcs=false", "-ldflags=-s -w -checklinkname=0"]);
    // The SDK's transport brings all of net/http along, so it is left out of a plugin that has no use for it.
    let packages = output(for_wasi().args(["list", "-e", "-deps", "."])).await?;
    if packages.lines().any(|package| package == "net/http") {
        build.arg("-tags=toolbay_http");
    }
    ensure!(build.arg("-o").arg(&module).arg(".").status().await?.success(), "go did not build {}", project.name);
    component::wrap(project, &module)
}

/// What a command prints, if anything. The build that follows reports what makes it fail.
async fn output(command: &mut Command) -> Result<String> {
    Ok(String::from_utf8_lossy(&command.stdout(Stdio::piped()).output().await?.stdout).into_owned())
}

async fn check_version(go: &Path, root: &Path) -> Result<()> {
    let version = output(command(go, root).args(["env", "GOVERSION"])).await?;
    let minor = version.strip_prefix("go1.").and_then(|rest| rest.split(|c: char| !c.is_ascii_digit()).next());
    if minor.and_then(|minor| minor.parse::<u32>().ok()).is_some_and(|minor| minor < LEAST_MINOR_VERSION) {
        bail!("{} is too old to build a plugin; {GET_GO}", version.trim());
    }
    Ok(())
}

/// Runs the plugin's `main` natively, where the SDK writes its definitions. Code that builds only for
/// WebAssembly has no quick check.
async fn check_definitions(go: &Path, project: &Project) -> Result<()> {
    let native = project.work().join("describe").with_extension(std::env::consts::EXE_EXTENSION);
    let mut build = command(go, &project.root);
    build.args(["build", "-buildvcs=false", "-o"]).arg(&native).arg(".").env("CGO_ENABLED", "0");
    if !build.env_remove("GOOS").env_remove("GOARCH").stderr(Stdio::null()).status().await?.success() {
        return Ok(());
    }
    let file = definitions::fresh_file(project)?;
    let describing = command(&native, &project.root).env("TOOLBAY_DESCRIBE", &file).stdout(Stdio::null()).output();
    if let Ok(Ok(described)) = tokio::time::timeout(DESCRIBE_PATIENCE, describing).await
        && described.status.code() == Some(WRONG_DEFINITION)
    {
        bail!("{} has a wrong definition:\n{}", project.name, String::from_utf8_lossy(&described.stderr).trim_end());
    }
    definitions::check(project, &file)
}
