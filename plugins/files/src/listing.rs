//! The tools that tell what is in the folders.

use crate::paths::{self, Place};
use crate::walk::{Globs, Walk};
use folders::{Entry, Folder, Kind, join};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::ops::ControlFlow;
use std::time::{Duration, SystemTime};
use toolbay_sdk::{Content, Result, serde_json, tool};

const MOST_ENTRIES: usize = 10_000;

fn with_notes(text: String, is_cut: bool, unread: Option<String>) -> Vec<Content> {
    let cut = is_cut.then(|| format!("[Only the first {MOST_ENTRIES} are given. Ask for less, as with search_files.]"));
    [text].into_iter().chain(cut).chain(unread).map(Content::text).collect()
}

fn entries_of(path: &str) -> Result<(Folder, Vec<Entry>)> {
    let place = Place::of(path)?;
    let folder = place.root.folder(&place.path).map_err(|why| place.error(why))?;
    let entries = folder.entries().map_err(|why| place.error(why))?;
    Ok((folder, entries))
}

fn label(entry: &Entry) -> String {
    format!("{} {}", if entry.kind == Kind::Directory { "[DIR]" } else { "[FILE]" }, entry.name)
}

/// Lists all that is in one folder, each name after [DIR] or [FILE].
#[tool(title = "List a folder", read_only, open_world = false)]
pub fn list_directory(path: &str) -> Result<Vec<Content>> {
    let (_, entries) = entries_of(path)?;
    let lines: Vec<_> = entries.iter().take(MOST_ENTRIES).map(label).collect();
    Ok(with_notes(lines.join("\n"), entries.len() > MOST_ENTRIES, None))
}

#[derive(Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Order {
    Name,
    Size,
}

/// Lists all that is in one folder, with the size of each file and their sum.
#[tool(title = "List a folder with sizes", read_only, open_world = false)]
pub fn list_directory_with_sizes(
    path: &str,
    /// By name unless given. By size, the largest comes first.
    #[serde(rename = "sortBy")]
    order: Option<Order>,
) -> Result<Vec<Content>> {
    let (folder, entries) = entries_of(path)?;
    let size_of = |entry: &Entry| {
        (entry.kind != Kind::Directory).then(|| folder.own_status(&entry.name).map_or(0, |status| status.size))
    };
    let mut sized: Vec<_> = entries.iter().map(|entry| (entry, size_of(entry))).collect();
    if order == Some(Order::Size) {
        sized.sort_by_key(|(_, size)| std::cmp::Reverse(*size));
    }
    let line = |(entry, size): &(&Entry, Option<u64>)| match size {
        Some(size) => format!("{} ({size} bytes)\n", label(entry)),
        None => format!("{}\n", label(entry)),
    };
    let lines: String = sized.iter().take(MOST_ENTRIES).map(line).collect();
    let sizes: Vec<_> = sized.iter().filter_map(|(_, size)| *size).collect();
    let files = sizes.len();
    let bytes: u64 = sizes.iter().sum();
    let text = format!("{lines}\nFiles: {files}. Folders: {}. Bytes in those files: {bytes}.", sized.len() - files);
    Ok(with_notes(text, sized.len() > MOST_ENTRIES, None))
}

#[derive(Serialize)]
struct Node {
    name: String,
    #[serde(rename = "type")]
    kind: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    children: Option<Vec<Node>>,
}

/// The children of the folder that was added last at this depth.
fn open_level(nodes: &mut Vec<Node>, depth: usize) -> Option<&mut Vec<Node>> {
    (0..depth).try_fold(nodes, |level, _| level.last_mut()?.children.as_mut())
}

/// Gives all that is in a folder and below it as JSON, each with `name`, `type` and, for a folder, `children`.
/// It leaves out what `.gitignore` names.
#[tool(title = "Show a tree of folders", read_only, open_world = false)]
pub fn directory_tree(
    path: &str,
    /// Names or glob patterns to leave out.
    #[serde(default, rename = "excludePatterns")]
    excluded: Vec<String>,
    /// Also give what `.gitignore` names.
    #[serde(default, rename = "includeIgnored")]
    include_ignored: bool,
) -> Result<Vec<Content>> {
    let place = Place::of(path)?;
    let mut walk = Walk::new(&place, &excluded, include_ignored)?;
    let mut tree = Vec::new();
    let mut count = 0;
    let walked = walk.run(&mut |met| {
        count += 1;
        let Some(level) = open_level(&mut tree, met.path.matches('/').count()).filter(|_| count <= MOST_ENTRIES) else {
            return ControlFlow::Break(());
        };
        let is_folder = met.entry.kind == Kind::Directory;
        let kind = if is_folder { "directory" } else { "file" };
        level.push(Node { name: met.entry.name.clone(), kind, children: is_folder.then(Vec::new) });
        ControlFlow::Continue(())
    })?;
    Ok(with_notes(serde_json::to_string(&tree)?, walked.is_break(), walk.note()))
}

/// Finds files and folders by a glob pattern, and gives their whole paths. It leaves out what `.gitignore` names.
#[tool(title = "Find files by name", read_only, open_world = false)]
pub fn search_files(
    /// The folder to search from.
    path: &str,
    /// Such as `*.md` for that folder alone, or `**/*.{js,ts}` for all below it too.
    pattern: &str,
    /// Names or glob patterns to leave out.
    #[serde(default, rename = "excludePatterns")]
    excluded: Vec<String>,
    /// Also find what `.gitignore` names.
    #[serde(default, rename = "includeIgnored")]
    include_ignored: bool,
) -> Result<Vec<Content>> {
    let place = Place::of(path)?;
    let wanted = Globs::new([pattern])?;
    let mut walk = Walk::new(&place, &excluded, include_ignored)?;
    let start = place.shown();
    let mut found = Vec::new();
    let walked = walk.run(&mut |met| {
        if wanted.match_path(met.path) {
            if found.len() == MOST_ENTRIES {
                return ControlFlow::Break(());
            }
            found.push(join(&start, met.path));
        }
        ControlFlow::Continue(())
    })?;
    let text = if found.is_empty() { "No matches found".into() } else { found.join("\n") };
    Ok(with_notes(text, walked.is_break(), walk.note()))
}

/// Gives the size, the times and the kind of a file or a folder.
#[tool(title = "Describe a file", read_only, open_world = false)]
pub fn get_file_info(path: &str) -> Result<String> {
    /// The library writes no year after 9999.
    const LATEST: Duration = Duration::from_secs(253_402_300_799);
    let place = Place::of(path)?;
    let status = place.status()?;
    let time = |time: Duration| humantime::format_rfc3339_millis(SystemTime::UNIX_EPOCH + time.min(LATEST));
    Ok(format!(
        "size: {}\nmodified: {}\nchanged: {}\naccessed: {}\nisDirectory: {}\nisFile: {}",
        status.size,
        time(status.modified),
        time(status.changed),
        time(status.accessed),
        status.kind == Kind::Directory,
        status.kind == Kind::RegularFile,
    ))
}

/// Gives the folders that these tools can reach. A relative path starts from the first.
#[tool(title = "List the granted folders", read_only, open_world = false)]
pub fn list_allowed_directories() -> Result<String> {
    let line =
        |(folder, mount): (Folder, String)| if folder.is_writable() { mount } else { format!("{mount} (read only)") };
    Ok(format!("Allowed directories:\n{}", paths::granted()?.into_iter().map(line).collect::<Vec<_>>().join("\n")))
}
