//! The WIT, the SDKs, the templates and the sources of the plugins that ship, which are built into this
//! program. The SDKs are on no registry, so each project gets its copy from here.

use super::{Language, work_folder};
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use toolbay_core::crypto::sha256;
use toolbay_core::paths::DraftFolder;

/// Each file's path in the repository, and its text.
const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/bundle.rs"));

/// Leaves a file that is already right alone, so that the toolchain sees nothing to redo.
pub fn write(root: &Path, file: &Path, text: &str) -> Result<()> {
    remove_links(root, file)?;
    if std::fs::read(file).is_ok_and(|old| old == text.as_bytes()) {
        return Ok(());
    }
    std::fs::create_dir_all(file.parent().unwrap_or(file))
        .and_then(|()| std::fs::write(file, text))
        .with_context(|| format!("cannot write {}", file.display()))
}

/// A link in a cloned project must not lead to someone's own files. So each on the way from the project's
/// root is removed, the outermost first.
fn remove_links(root: &Path, file: &Path) -> Result<()> {
    let mut path = root.to_owned();
    for step in file.strip_prefix(root)? {
        path.push(step);
        if path.is_symlink() {
            std::fs::remove_file(&path).with_context(|| format!("cannot replace the link {}", path.display()))?;
        }
    }
    Ok(())
}

/// Keeps the repository's layout, by which an SDK finds the WIT.
pub fn write_sdk(language: Language, root: &Path) -> Result<()> {
    let folder = work_folder(root);
    // A project that `toolbay new` did not make has nothing else that keeps the folder out of Git.
    write(root, &folder.join(".gitignore"), "*\n")?;
    for (path, text) in files_of(language) {
        write(root, &folder.join(path), text)?;
    }
    remove_outdated(&folder, &folder_of(language))
}

fn folder_of(language: Language) -> String {
    format!("plugins/sdk/{}/", language.name())
}

/// An SDK, and the WIT.
fn files_of(language: Language) -> impl Iterator<Item = &'static (&'static str, &'static str)> {
    let sdk = folder_of(language);
    FILES.iter().filter(move |(path, _)| path.starts_with("wit/") || path.starts_with(&sdk))
}

/// It changes with any of the files.
fn id_of(files: impl Iterator<Item = &'static (&'static str, &'static str)>) -> String {
    let contents: String = files.flat_map(|(path, text)| [*path, *text]).collect();
    sha256(contents.as_bytes())[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}

pub fn id_of_all() -> String {
    id_of(FILES.iter())
}

pub fn write_all(root: &Path) -> Result<()> {
    FILES.iter().try_for_each(|(path, text)| write(root, &root.join(path), text))
}

/// The folder of a copy that belongs to no project. It is named for its contents, and appears whole.
pub fn shared_sdk(language: Language, toolchains: &Path) -> Result<PathBuf> {
    let folder = toolchains.join(format!("sdk-{}-{}", language.name(), id_of(files_of(language))));
    if !folder.exists() {
        let draft = DraftFolder::within(toolchains)?;
        let copy = draft.path().join("sdk");
        for (path, text) in files_of(language) {
            write(&copy, &copy.join(path), text)?;
        }
        // Another command may have written the same meanwhile.
        let renamed = std::fs::rename(&copy, &folder).or_else(|error| folder.exists().then_some(()).ok_or(error));
        renamed.with_context(|| format!("cannot write {}", folder.display()))?;
    }
    Ok(folder.join(folder_of(language)))
}

/// Go and C compile every file in a folder, and Python prefers a package to a module of its name. So a
/// source that another version of the SDK had must not stay.
fn remove_outdated(folder: &Path, sdk: &str) -> Result<()> {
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
            write(root, &root.join(path.strip_suffix(".in").unwrap_or(path)), &text.replace("__NAME__", name))?;
        }
    }
    Ok(())
}
