//! The last accepted version of each plugin, kept with the state: `NAME.json`, and the component
//! itself under its digest. It serves while the folder's file is broken or held back.

use super::scan::Fingerprint;
use crate::crypto::{Digest, sha256};
use crate::model::Manifest;
use crate::paths::{Paths, create_private, write_private};
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use std::sync::Arc;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Record {
    version: u32,
    pub digest: Digest,
    /// Of the file that had this digest, which a start then need not read.
    pub fingerprint: Option<Fingerprint>,
    pub manifest: Arc<Manifest>,
}

pub struct Accepted(PathBuf);

impl Accepted {
    pub fn new(paths: &Paths) -> Self {
        let folder = sha256(paths.plugins.as_os_str().as_encoded_bytes());
        Self(paths.state.join("accepted").join(hex::encode(&folder[..12])))
    }

    fn record_file(&self, name: &str) -> PathBuf {
        self.0.join(format!("{name}.json"))
    }

    pub fn component_file(&self, name: &str, digest: Digest) -> PathBuf {
        self.0.join(format!("{name}.{}", digest.hex()))
    }

    pub fn record(&self, name: &str) -> Option<Record> {
        crate::paths::check_plugin_name(name).ok()?;
        let record: Record = serde_json::from_slice(&std::fs::read(self.record_file(name)).ok()?).ok()?;
        (record.version == VERSION).then_some(record)
    }

    /// Keeps a copy of a component, which replaces the accepted one only through `accept`.
    pub fn copy(&self, name: &str, digest: Digest, wasm: &[u8]) -> Result<()> {
        create_private(&self.0)?;
        let file = self.component_file(name, digest);
        write_private(&file, wasm).with_context(|| format!("cannot write {}", file.display()))
    }

    pub fn accept(
        &self,
        name: &str,
        digest: Digest,
        fingerprint: Option<Fingerprint>,
        manifest: Arc<Manifest>,
    ) -> Result<()> {
        let old = self.record(name).map(|record| record.digest).filter(|old| *old != digest);
        let record = serde_json::to_vec(&Record { version: VERSION, digest, fingerprint, manifest })?;
        write_private(&self.record_file(name), &record)
            .with_context(|| format!("cannot write to {}", self.0.display()))?;
        old.iter().for_each(|old| _ = std::fs::remove_file(self.component_file(name, *old)));
        Ok(())
    }

    pub fn forget(&self, name: &str) {
        if let Some(record) = self.record(name) {
            _ = std::fs::remove_file(self.record_file(name));
            _ = std::fs::remove_file(self.component_file(name, record.digest));
        }
    }

    /// For plugins that were deleted while no host ran.
    pub fn forget_all_but(&self, is_present: impl Fn(&str) -> bool) {
        for entry in self.0.read_dir().into_iter().flatten().flatten() {
            let file_name = entry.file_name().to_string_lossy().into_owned();
            if file_name.rsplit_once('.').is_some_and(|(name, _)| !name.is_empty() && !is_present(name)) {
                _ = std::fs::remove_file(entry.path());
            }
        }
    }
}
