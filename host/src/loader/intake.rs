//! From a file in the folder to something that can serve.

use super::scan::{File, Fingerprint};
use super::{Artifact, accepted::Record};
use crate::catalog::status::Problem;
use crate::crypto::Digest;
use crate::host::Host;
use crate::settings::{PluginSettings, Size};
use std::io::Read;
use std::path::Path;
use std::sync::Arc;
use tokio::sync::Semaphore;

pub struct Outcome {
    pub artifact: Option<Arc<Artifact>>,
    pub problem: Option<Problem>,
}

/// Bounds how many whole files are in memory at once.
static READING: Semaphore = Semaphore::const_new(4);

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T, Problem> + Send + 'static) -> Result<T, Problem> {
    let turn = READING.acquire().await;
    let work = tokio::task::spawn_blocking(move || (work(), turn).0);
    work.await.map_err(|error| Problem::detailed("it could not be loaded", error))?
}

pub fn read_component(path: &Path, limit: Size) -> Result<Vec<u8>, Problem> {
    let unreadable = |error| Problem::new(format!("its file cannot be read: {error}"));
    let too_large = || Problem::new(format!("its file is larger than {limit} (`component_size` under [server])"));
    // Opening a pipe would wait for a writer.
    let metadata = path.metadata().map_err(unreadable)?;
    match metadata.len() {
        _ if !metadata.is_file() => return Err(Problem::new("it is not a regular file")),
        0 => return Err(Problem::new("its file is empty")),
        size if size > limit.bytes() as u64 => return Err(too_large()),
        _ => {}
    }
    let mut wasm = Vec::with_capacity(metadata.len() as usize);
    std::fs::File::open(path)
        .and_then(|file| file.take(limit.bytes() as u64 + 1).read_to_end(&mut wasm))
        .map_err(unreadable)?;
    if wasm.len() > limit.bytes() { Err(too_large()) } else { Ok(wasm) }
}

/// Falls back on the version that was serving, or on the one that was last accepted.
pub async fn run(
    host: Arc<Host>,
    name: String,
    file: File,
    settings: PluginSettings,
    serving: Option<Arc<Artifact>>,
) -> Outcome {
    if let Err(why) = crate::paths::check_plugin_name(&name) {
        return Outcome { artifact: None, problem: Some(Problem::new(why)) };
    }
    let pinned = |digest: Digest| settings.digest.is_none_or(|pin| pin == digest);
    let record = host.accepted.record(&name).filter(|record| pinned(record.digest));
    let revive = async |record: &Record| {
        let sources = vec![host.accepted.component_file(&name, record.digest), file.path.clone()];
        host.compiler.artifact(&name, record.digest, sources, Some(record.manifest.clone()), &settings).await
    };
    let loaded = match &record {
        Some(record)
            if record.fingerprint.is_some()
                && record.fingerprint == file.fingerprint
                && host.accepted.component_file(&name, record.digest).exists() =>
        {
            revive(record).await
        }
        _ => accept_file(&host, &name, &file.path, &settings).await,
    };
    match (loaded, serving.filter(|serving| pinned(serving.digest)), record) {
        (Ok(artifact), ..) => Outcome { artifact: Some(artifact), problem: None },
        (Err(problem), None, Some(record)) => Outcome { artifact: revive(&record).await.ok(), problem: Some(problem) },
        (Err(problem), artifact, _) => Outcome { artifact, problem: Some(problem) },
    }
}

/// Removes the copy of a component that was not accepted after all, however the intake ends.
struct Candidate {
    host: Arc<Host>,
    name: String,
    digest: Digest,
    fingerprint: Option<Fingerprint>,
}

impl Drop for Candidate {
    fn drop(&mut self) {
        let accepted = &self.host.accepted;
        if accepted.record(&self.name).is_none_or(|record| record.digest != self.digest) {
            _ = std::fs::remove_file(accepted.component_file(&self.name, self.digest));
        }
    }
}

/// Compiles a plugin's file and records it as the accepted version, unless a pin holds it back.
pub async fn accept_file(
    host: &Arc<Host>,
    name: &str,
    path: &Path,
    settings: &PluginSettings,
) -> Result<Arc<Artifact>, Problem> {
    let unkept = |error| Problem::detailed("a copy of it cannot be kept", error);
    let (owner, own_name, source, pin) = (host.clone(), name.to_owned(), path.to_owned(), settings.digest);
    let candidate = blocking(move || {
        let (host, name) = (owner, own_name);
        let fingerprint = source.metadata().ok().as_ref().map(Fingerprint::of);
        let wasm = read_component(&source, host.settings.component_size)?;
        let digest = Digest::of(&wasm);
        if pin.is_some_and(|pin| pin != digest) {
            return Err(Problem::new(format!(
                "its file is not the one that is pinned, and is held back; review it with \"toolbay grant {name}\""
            )));
        }
        host.accepted.copy(&name, digest, &wasm).map_err(unkept)?;
        Ok(Candidate { host, name, digest, fingerprint })
    })
    .await?;
    let sources = vec![host.accepted.component_file(name, candidate.digest), path.into()];
    let known =
        host.accepted.record(name).filter(|record| record.digest == candidate.digest).map(|record| record.manifest);
    let artifact = host.compiler.artifact(name, candidate.digest, sources, known, settings).await?;
    let (manifest, source) = (artifact.manifest.clone(), path.to_owned());
    blocking(move || {
        let Candidate { host, name, digest, fingerprint } = &candidate;
        host.accepted.accept(name, *digest, fingerprint.clone(), manifest).map_err(unkept)?;
        // Another intake of the same file, here or in another host, may have given up and removed it.
        if !host.accepted.component_file(name, *digest).exists() {
            let wasm =
                read_component(&source, host.settings.component_size).ok().filter(|wasm| Digest::of(wasm) == *digest);
            wasm.map(|wasm| host.accepted.copy(name, *digest, &wasm)).transpose().map_err(unkept)?;
        }
        Ok(())
    })
    .await?;
    Ok(artifact)
}
