//! Compiled code and manifests by digest, shared by every host of this user. Loading a file from
//! here runs it natively, so the folder is private, files arrive only by rename, and each is checked
//! for damage.

use anyhow::Context;
use regex::Regex;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Seek};
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::SystemTime;
use toolbay_core::crypto::Digest;
use toolbay_core::model::Manifest;
use toolbay_core::paths::{self, Fingerprint};
use toolbay_core::settings::Size;

/// Part of every entry's name. Raise it when an entry's files, or the checks on a component, change.
const VERSION: u32 = 3;

pub struct Cache {
    folder: PathBuf,
    code_version: String,
    size: Size,
}

/// One component's three files, by their path without its extension: the code in `.cwasm`, the
/// manifest in `.json`, and a checksum in `.sum`, whose time is that of the entry's last use.
#[derive(Clone, Serialize, Deserialize)]
pub struct Entry(PathBuf);

#[derive(Serialize, Deserialize)]
struct Checksum {
    crc32: u32,
    /// Reading an interpreter's code takes as long as the rest of a start, so it is not read again
    /// until the file has changed or the machine has restarted.
    verified: Option<(Fingerprint, String)>,
}

fn state_of(code: &File) -> Option<(Fingerprint, String)> {
    let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
    Some((Fingerprint::of(&code.metadata().ok()?), boot))
}

impl Cache {
    pub fn open(folder: PathBuf, code_version: String, size: Size) -> anyhow::Result<Self> {
        paths::create_private(&folder)?;
        Ok(Self { folder, code_version, size })
    }

    pub fn entry(&self, digest: Digest) -> Entry {
        Entry(self.folder.join(format!("{}-{}-{VERSION}", digest.hex(), self.code_version)))
    }

    /// Removes the least recently used entries until the rest fit, but never `newest`. Files that
    /// Toolbay did not write are neither counted nor removed.
    pub fn trim(&self, newest: &Entry) {
        static OURS: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^[0-9a-f]{64}-[0-9a-f]{16}-[0-9]+\.(cwasm|json|sum)$").expect("a valid pattern")
        });
        let mut entries = HashMap::<PathBuf, (Option<SystemTime>, u64)>::new();
        for file in self.folder.read_dir().into_iter().flatten().flatten() {
            if OURS.is_match(&file.file_name().to_string_lossy())
                && let Ok(metadata) = file.metadata()
            {
                let (used, size) = entries.entry(file.path().with_extension("")).or_default();
                *used = metadata.modified().ok().max(*used);
                *size += metadata.len();
            }
        }
        let mut total: u64 = entries.values().map(|(_, size)| size).sum();
        let mut oldest_first: Vec<_> = entries.into_iter().filter(|(stem, _)| *stem != newest.0).collect();
        oldest_first.sort_by_key(|(_, (used, _))| *used);
        for (stem, (_, size)) in oldest_first {
            if total <= self.size.bytes() as u64 {
                break;
            }
            for extension in ["sum", "json", "cwasm"] {
                _ = fs::remove_file(stem.with_extension(extension));
            }
            total -= size;
        }
    }
}

impl Entry {
    pub fn file(&self, extension: &str) -> PathBuf {
        self.0.with_extension(extension)
    }

    /// Returns whether the entry is there, and marks it as used where the cache can be written to.
    pub fn touch(&self) -> bool {
        let Ok(checksum) = File::open(self.file("sum")) else { return false };
        _ = checksum.set_modified(SystemTime::now());
        self.file("cwasm").exists()
    }

    pub fn manifest(&self) -> Option<Manifest> {
        serde_json::from_slice(&fs::read(self.file("json")).ok()?).ok()
    }

    /// The folder is made again if it was deleted.
    pub fn write(&self, code: &[u8], manifest: &[u8]) -> anyhow::Result<()> {
        paths::create_private(self.0.parent().unwrap_or(&self.0))?;
        for (file, bytes) in [(self.file("json"), manifest), (self.file("cwasm"), code)] {
            paths::write_private(&file, bytes).with_context(|| file.display().to_string())?;
        }
        let verified = state_of(&File::open(self.file("cwasm"))?);
        self.write_checksum(&Checksum { crc32: crc32fast::hash(code), verified })
    }

    fn write_checksum(&self, checksum: &Checksum) -> anyhow::Result<()> {
        Ok(paths::write_private(&self.file("sum"), &serde_json::to_vec(checksum)?)?)
    }

    fn open(&self) -> Option<(File, Checksum)> {
        let code = File::open(self.file("cwasm")).ok().filter(paths::is_own_file)?;
        Some((code, serde_json::from_slice(&fs::read(self.file("sum")).ok()?).ok()?))
    }

    /// The code, if it is known to be intact without being read.
    pub fn open_if_verified(&self) -> Option<File> {
        let (code, checksum) = self.open()?;
        (checksum.verified? == state_of(&code)?).then_some(code)
    }

    /// The code, if reading it shows it to be intact.
    pub fn verify_and_open(&self) -> Option<File> {
        let (mut code, checksum) = self.open()?;
        let verified = state_of(&code);
        let mut hasher = crc32fast::Hasher::new();
        let mut reader = BufReader::with_capacity(256 << 10, &code);
        while let bytes @ [_, ..] = reader.fill_buf().ok()? {
            hasher.update(bytes);
            let count = bytes.len();
            reader.consume(count);
        }
        if hasher.finalize() != checksum.crc32 {
            return None;
        }
        if verified.is_some() {
            _ = self.write_checksum(&Checksum { verified, ..checksum });
        }
        code.rewind().ok().map(|()| code)
    }
}
