//! Going through a folder and all below it, as Git would. Links are listed, and not followed.

use crate::paths::{self, Place};
use folders::{Entry, Folder, Kind, join};
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use std::ops::ControlFlow;
use toolbay_sdk::{Error, Result};

const IGNORE_FILE: &str = ".gitignore";
const LARGEST_IGNORE_FILE: u64 = 1 << 20;

/// Patterns in which `*` stays within one name, and `**` spans folders.
pub struct Globs(GlobSet);

impl Globs {
    pub fn new<'a>(patterns: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        let mut all = GlobSetBuilder::new();
        for pattern in patterns {
            let glob = GlobBuilder::new(pattern.trim_start_matches("./").trim_end_matches('/'))
                .literal_separator(true)
                .build();
            all.add(glob.map_err(Error::invalid)?);
        }
        Ok(Self(all.build().map_err(Error::invalid)?))
    }

    pub fn match_path(&self, path: &str) -> bool {
        self.0.is_match(path)
    }

    pub fn match_path_or_name(&self, path: &str) -> bool {
        !self.0.is_empty() && (self.0.is_match(path) || self.0.is_match(paths::split(path).1))
    }
}

pub struct Met<'a> {
    /// The folder that it is in.
    pub folder: &'a Folder,
    pub entry: &'a Entry,
    /// From where the walk began.
    pub path: &'a str,
}

pub struct Walk<'a> {
    start: &'a Place,
    excluded: Globs,
    heeds_git: bool,
    /// The ignore files that hold where the walk is, the outermost first. Each has its folder's path from the root.
    ignore_files: Vec<(String, Gitignore)>,
    /// The whole paths of what could not be read, each with the reason.
    pub unread: Vec<String>,
}

impl<'a> Walk<'a> {
    pub fn new(start: &'a Place, excluded: &[String], include_ignored: bool) -> Result<Self> {
        let excluded = Globs::new(excluded.iter().map(String::as_str))?;
        Ok(Self { start, excluded, heeds_git: !include_ignored, ignore_files: Vec::new(), unread: Vec::new() })
    }

    /// Visits each folder just before what is in it, in the order of their names.
    pub fn run(&mut self, visit: &mut dyn FnMut(Met) -> ControlFlow<()>) -> Result<ControlFlow<()>> {
        let start = self.start;
        let folder = start.root.folder(&start.path).map_err(|why| start.error(why))?;
        let entries = folder.entries().map_err(|why| start.error(why))?;
        if !start.path.is_empty() {
            for end in [0].into_iter().chain(start.path.match_indices('/').map(|(at, _)| at)) {
                self.read_ignore_file(&start.path[..end]);
            }
        }
        Ok(self.go_through(&folder, entries, "", visit))
    }

    fn go_through(
        &mut self,
        folder: &Folder,
        entries: Vec<Entry>,
        folder_path: &str,
        visit: &mut dyn FnMut(Met) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let outer_ignore_files = self.ignore_files.len();
        if entries.iter().any(|entry| entry.name == IGNORE_FILE) {
            self.read_ignore_file(&join(&self.start.path, folder_path));
        }
        for entry in &entries {
            let path = join(folder_path, &entry.name);
            if self.excluded.match_path_or_name(&path) || self.is_ignored(&path, entry) {
                continue;
            }
            visit(Met { folder, entry, path: &path })?;
            if entry.kind == Kind::Directory {
                match folder.folder(&entry.name).and_then(|inner| Ok((inner.entries()?, inner))) {
                    Ok((entries, inner)) => self.go_through(&inner, entries, &path, visit)?,
                    Err(why) => self.unread.push(format!("{}: {why}", join(&self.start.shown(), &path))),
                }
            }
        }
        self.ignore_files.truncate(outer_ignore_files);
        ControlFlow::Continue(())
    }

    fn read_ignore_file(&mut self, folder: &str) {
        let root = &self.start.root;
        let path = join(folder, IGNORE_FILE);
        let status = self.heeds_git.then(|| root.status(&path).ok()).flatten();
        let Some(status) = status.filter(|status| status.kind == Kind::RegularFile) else { return };
        match root.open(&path).and_then(|file| file.read(0, status.size.min(LARGEST_IGNORE_FILE) as usize)) {
            Ok(bytes) => self.ignore_files.push((folder.into(), rules_in(&bytes))),
            Err(why) => self.unread.push(format!("{}: {why}", join(&self.start.mount, &path))),
        }
    }

    /// The innermost ignore file that speaks of a path decides.
    fn is_ignored(&self, path: &str, entry: &Entry) -> bool {
        if self.heeds_git && entry.name == ".git" {
            return true;
        }
        let from_root = join(&self.start.path, path);
        let mut verdicts = self.ignore_files.iter().rev().filter_map(|(folder, rules)| {
            Some(rules.matched(paths::within(folder, &from_root)?, entry.kind == Kind::Directory))
        });
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }

    /// What a result should say of the parts that could not be read.
    pub fn note(&self) -> Option<String> {
        let first = self.unread.first()?;
        Some(match self.unread.len() - 1 {
            0 => format!("[Not read: {first}.]"),
            others => format!("[Not read: {first}; and {others} more.]"),
        })
    }
}

fn rules_in(bytes: &[u8]) -> Gitignore {
    let mut rules = GitignoreBuilder::new(".");
    for line in encoding_rs::UTF_8.decode(bytes).0.split(['\r', '\n']) {
        // Git too passes over a line that is no pattern.
        _ = rules.add_line(None, line);
    }
    rules.build().unwrap_or_else(|_| Gitignore::empty())
}
