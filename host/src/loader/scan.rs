//! Which plugin files there are, and enough about each to tell that it has changed.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fs::Metadata;
use std::io;
use std::path::PathBuf;
use std::time::SystemTime;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fingerprint {
    size: u64,
    modified: Option<SystemTime>,
    /// The inode and the time of its last change, which no copy can preserve.
    identity: (u64, i64, i64),
}

impl Fingerprint {
    pub fn of(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        let identity = {
            use std::os::unix::fs::MetadataExt;
            (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
        };
        #[cfg(not(unix))]
        let identity = (0, 0, 0);
        Self {
            size: metadata.len(),
            modified: metadata.modified().ok().filter(|time| *time >= SystemTime::UNIX_EPOCH),
            identity,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct File {
    pub path: PathBuf,
    pub is_link: bool,
    /// Absent for a link that leads nowhere.
    pub fingerprint: Option<Fingerprint>,
}

/// By the plugin's name. A later folder's file wins, and a missing folder is an empty one.
pub fn folders(folders: &[PathBuf]) -> io::Result<BTreeMap<String, File>> {
    let mut files = BTreeMap::new();
    for folder in folders {
        let entries = match folder.read_dir() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            entries => entries?,
        };
        for entry in entries {
            let entry = entry?;
            let file_name = entry.file_name().to_string_lossy().into_owned();
            // Editors and copying tools hide their drafts.
            if let Some(name) = file_name.strip_suffix(".wasm").filter(|_| !file_name.starts_with('.')) {
                let (path, is_link) = (entry.path(), entry.file_type().is_ok_and(|kind| kind.is_symlink()));
                let metadata = if is_link { path.metadata() } else { entry.metadata() };
                files.insert(
                    name.into(),
                    File { fingerprint: metadata.ok().as_ref().map(Fingerprint::of), is_link, path },
                );
            }
        }
    }
    Ok(files)
}
