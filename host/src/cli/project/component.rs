//! Making a component of a WASI preview 1 module, which is what Go and clang build.

use super::Project;
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use wasi_preview1_component_adapter_provider::{
    WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME as ADAPTER_NAME, WASI_SNAPSHOT_PREVIEW1_REACTOR_ADAPTER as ADAPTER,
};
use wit_component::{ComponentEncoder, StringEncoding, embed_component_metadata};
use wit_parser::{Resolve, WorldId};

/// The one world in the SDK's `wit` folder.
pub fn world_of(project: &Project) -> Result<(Resolve, WorldId)> {
    let mut resolve = Resolve::new();
    resolve.push_dir(project.work().join("wit"))?;
    let (package, _) = resolve.push_dir(project.sdk().join("wit"))?;
    let world = resolve.select_world(&[package], None)?;
    Ok((resolve, world))
}

/// Returns the file of the component.
pub fn wrap(project: &Project, module: &Path) -> Result<PathBuf> {
    let (resolve, world) = world_of(project)?;
    let mut module = std::fs::read(module).with_context(|| format!("cannot read {}", module.display()))?;
    embed_component_metadata(&mut module, &resolve, world, StringEncoding::UTF8)?;
    let encode =
        || ComponentEncoder::default().validate(true).module(&module)?.adapter(ADAPTER_NAME, ADAPTER)?.encode();
    let component = encode().with_context(|| format!("{} was compiled, but is no plugin", project.name))?;
    let file = project.component_file();
    std::fs::write(&file, component).with_context(|| format!("cannot write {}", file.display()))?;
    Ok(file)
}
