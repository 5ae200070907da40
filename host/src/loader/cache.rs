//! Compiled code and manifests by digest, shared by every host of this user. Loading a file from
//! here runs it natively, so the folder is private and files arrive only by rename.

use crate::crypto::Digest;
use crate::model::Manifest;
use crate::settings::Size;
use std::fs;
use std::path::PathBuf;
use std::time::SystemTime;

/// Part of every entry's name. Raise it when a manifest's JSON or its checks change.
const VERSION: u32 = 1;

pub struct Cache {
    folder: PathBuf,
    code_version: String,
    size: Size,
}

impl Cache {
    pub fn open(folder: PathBuf, code_version: String, size: Size) -> anyhow::Result<Self> {
        crate::paths::create_private(&folder)?;
        Ok(Self { folder, code_version, size })
    }

    pub fn code_file(&self, digest: Digest) -> PathBuf {
        self.folder.join(format!("{}-{}-{VERSION}.cwasm", digest.hex(), self.code_version))
    }

    pub fn manifest_file(&self, digest: Digest) -> PathBuf {
        self.code_file(digest).with_extension("json")
    }

    /// Also marks the entry as used, where the cache can be written to.
    pub fn has_code(&self, digest: Digest) -> bool {
        fs::File::open(self.code_file(digest)).map(|file| _ = file.set_modified(SystemTime::now())).is_ok()
    }

    pub fn manifest(&self, digest: Digest) -> Option<Manifest> {
        serde_json::from_slice(&fs::read(self.manifest_file(digest)).ok()?).ok()
    }

    /// Removes the least recently used entries until the rest fit, but never that of `newest`.
    pub fn trim(&self, newest: Digest) {
        let files = self.folder.read_dir().into_iter().flatten().flatten();
        let mut files: Vec<_> = files.filter_map(|file| Some((file.metadata().ok()?, file.path()))).collect();
        let mut total: u64 = files.iter().map(|(metadata, _)| metadata.len()).sum();
        let keep = self.code_file(newest);
        // A manifest goes with its code. A draft that is old enough to go was abandoned.
        files.retain(|(_, path)| *path != keep && path.extension().is_none_or(|extension| extension != "json"));
        files.sort_by_key(|(metadata, _)| metadata.modified().ok());
        for (_, path) in files {
            if total <= self.size.bytes() as u64 {
                break;
            }
            for file in [path.with_extension("json"), path] {
                let size = file.metadata().map_or(0, |metadata| metadata.len());
                total = total.saturating_sub(fs::remove_file(file).map_or(0, |()| size));
            }
        }
    }
}
