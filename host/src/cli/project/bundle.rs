//! The WIT, the SDKs and the templates that are built into this program. The SDKs are on no
//! registry, so each project gets its copy from here.

use super::Language;
use anyhow::{Context, Result};
use std::path::Path;
use toolbay_core::paths::real;

/// Each file's path in the repository, and its text.
const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/bundle.rs"));

/// Leaves a file that is already right alone, so that the toolchain sees nothing to redo.
pub fn write(file: &Path, text: &str) -> Result<()> {
    if std::fs::read(file).is_ok_and(|old| old == text.as_bytes()) {
        return Ok(());
    }
    std::fs::create_dir_all(file.parent().unwrap_or(file))
        .and_then(|()| std::fs::write(file, text))
        .with_context(|| format!("cannot write {}", file.display()))
}

/// Keeps the repository's layout, by which an SDK finds the WIT.
pub fn write_sdk(language: Language, folder: &Path) -> Result<()> {
    // A project that `toolbay new` did not make has nothing else that keeps the folder out of Git.
    write(&folder.join(".gitignore"), "*\n")?;
    let sdk = format!("plugins/sdk/{}/", language.name());
    for (path, text) in FILES {
        if path.starts_with("wit/") || path.starts_with(&sdk) {
            write(&folder.join(path), text)?;
        }
    }
    remove_outdated(folder, &sdk)
}

/// Go and C compile every file in a folder, and Python prefers a package to a module of its name. So a
/// source that another version of the SDK had must not stay.
fn remove_outdated(folder: &Path, sdk: &str) -> Result<()> {
    // A link in a cloned project must not lead this to someone's own sources.
    let unlinked = real(folder.parent().unwrap_or(folder)).join(folder.file_name().unwrap_or_default()).join(sdk);
    if real(&folder.join(sdk)) != unlinked {
        return Ok(());
    }
    let mut walk = ignore::WalkBuilder::new(folder.join(sdk));
    walk.standard_filters(false).filter_entry(|entry| entry.file_name() != "node_modules");
    for file in walk.build().flatten().map(ignore::DirEntry::into_path) {
        let is_source = ["c", "go", "py", "wit"].iter().any(|known| file.extension() == Some(known.as_ref()));
        if is_source && !FILES.iter().any(|(path, _)| folder.join(path) == file) {
            std::fs::remove_file(&file).with_context(|| format!("cannot remove {}", file.display()))?;
        }
    }
    Ok(())
}

/// A template's file ends in `.in` where its real name would mean something in the repository.
pub fn write_template(language: Language, name: &str, root: &Path) -> Result<()> {
    let template = format!("plugins/templates/{}/", language.name());
    for (path, text) in FILES {
        if let Some(path) = path.strip_prefix(&template) {
            write(&root.join(path.strip_suffix(".in").unwrap_or(path)), &text.replace("__NAME__", name))?;
        }
    }
    Ok(())
}
