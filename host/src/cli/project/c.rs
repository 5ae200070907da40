//! Building a C project.

use super::clang::{Clang, GET_CLANG};
use super::{Project, bundle, command, component};
use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use tokio::process::Command;
use toolbay_core::paths::read_optional;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ProjectFile {
    plugin: Plugin,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Plugin {
    #[expect(dead_code, reason = "the project has read it already")]
    name: String,
    /// For clang, after Toolbay's own.
    #[serde(default)]
    flags: Vec<String>,
}

fn bindings_folder(project: &Project) -> PathBuf {
    project.work().join("bindings")
}

/// Writes `toolbay_wit.h` and its source, which are the WIT's functions and types in C.
pub fn write_bindings(project: &Project) -> Result<()> {
    let (mut resolve, world) = component::world_of(project)?;
    let options =
        wit_bindgen_c::Opts { no_object_file: true, rename_world: Some("toolbay_wit".into()), ..Default::default() };
    let mut files = wit_bindgen_core::Files::default();
    options.build().generate(&mut resolve, world, &mut files)?;
    for (name, bytes) in files.iter() {
        bundle::write(&project.root, &bindings_folder(project).join(name), str::from_utf8(bytes)?)?;
    }
    Ok(())
}

/// Returns the file of the component.
pub async fn build(project: &Project) -> Result<PathBuf> {
    let clang = Clang::find().with_context(|| format!("clang for WASI is not installed; {GET_CLANG}"))?;
    let name = project.language.project_file();
    let text = read_optional(&project.root.join(name))?.unwrap_or_default();
    let ProjectFile { plugin } = toml::from_str(&text).with_context(|| format!("{name} is not valid"))?;
    let own_sources = sources_in(&project.root.join("src"));
    ensure!(!own_sources.is_empty(), "{} has no .c file under src", project.root.display());
    write_bindings(project)?;

    let module = project.work().join("module.wasm");
    let mut compile = linking(&clang, project, &module);
    // With the stack first, one that overflows traps, and does not run into the plugin's data.
    compile.args(["-O2", "-Wall", "-Wl,--strip-debug,--stack-first,-z,stack-size=1048576"]);
    for folder in [project.sdk(), bindings_folder(project)] {
        compile.arg("-I").arg(&folder).args(sources_in(&folder));
    }
    // Errors then name the author's files as the author does.
    compile.args(own_sources.iter().map(|file| file.strip_prefix(&project.root).unwrap_or(file)));
    if !compile.args(plugin.flags).status().await?.success() {
        // With no source at all, only the linker and the libraries can be at fault.
        let mut probe = linking(&clang, project, &module);
        let is_complete = probe.args(["-x", "c", "-"]).stderr(Stdio::null()).status().await?.success();
        ensure!(is_complete, "clang cannot link for WASI, as a part of its toolchain is missing; {GET_CLANG}");
        bail!("clang did not build {}", project.name);
    }
    component::wrap(project, &module)
}

fn linking(clang: &Clang, project: &Project, module: &Path) -> Command {
    let mut command = command(&clang.program(), &project.root);
    command.args(clang.target_flags()).arg("-mexec-model=reactor").arg("-o").arg(module);
    command
}

/// In the order of their paths, so that the same sources give the same component.
fn sources_in(folder: &Path) -> Vec<PathBuf> {
    let mut walk = ignore::WalkBuilder::new(folder);
    walk.standard_filters(false).hidden(true).sort_by_file_path(Path::cmp);
    let files = walk.build().flatten().map(ignore::DirEntry::into_path);
    files.filter(|file| file.extension().is_some_and(|extension| extension == "c")).collect()
}
