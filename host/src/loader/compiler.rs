//! Gets a component's code and manifest: from memory, from the cache, or from a child process.

use super::cache::Cache;
use super::worker::{self, Job};
use crate::catalog::status::Problem;
use crate::crypto::Digest;
use crate::model::Manifest;
use crate::sandbox::{Code, Sandbox};
use crate::settings::{PluginSettings, ServerSettings};
use parking_lot::Mutex;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Weak};
use tokio::sync::{OnceCell, Semaphore};

pub struct Compiler {
    sandbox: Arc<Sandbox>,
    settings: Arc<ServerSettings>,
    cache: Cache,
    turns: Semaphore,
    shared: Mutex<HashMap<Digest, Weak<Shared>>>,
}

/// What the plugins with one digest have in common.
#[derive(Default)]
struct Shared {
    manifest: OnceCell<Arc<Manifest>>,
    code: OnceCell<Arc<Code>>,
}

/// A component that is known to compile. Its code is mapped at its first call, not before.
pub struct Artifact {
    pub digest: Digest,
    pub manifest: Arc<Manifest>,
    shared: Arc<Shared>,
    compiler: Arc<Compiler>,
    job: Job,
}

impl Artifact {
    pub async fn code(&self) -> Result<&Arc<Code>, Problem> {
        if let Some(code) = self.shared.code.get() {
            return Ok(code);
        }
        let load = async || match self.compiler.map(self.digest) {
            Ok(code) => Ok(code),
            // The entry was evicted or is damaged.
            Err(_) => self.compiler.compile(&self.job).await.and_then(|()| self.compiler.map(self.digest)),
        };
        Box::pin(self.shared.code.get_or_try_init(load)).await
    }
}

impl Compiler {
    pub fn new(sandbox: Arc<Sandbox>, settings: Arc<ServerSettings>, cache: PathBuf) -> anyhow::Result<Arc<Self>> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Ok(Arc::new(Self {
            cache: Cache::open(cache, sandbox.code_version(), settings.cache_size)?,
            turns: Semaphore::new((cores / 2).clamp(3, 6)),
            shared: Mutex::default(),
            sandbox,
            settings,
        }))
    }

    /// Any of `sources` may hold the component. A manifest that is `known` is kept word for word.
    pub async fn artifact(
        self: &Arc<Self>,
        name: &str,
        digest: Digest,
        sources: Vec<PathBuf>,
        known: Option<Arc<Manifest>>,
        settings: &PluginSettings,
    ) -> Result<Arc<Artifact>, Problem> {
        let job = Job {
            name: name.into(),
            digest,
            sources,
            code_file: self.cache.code_file(digest),
            manifest_file: self.cache.manifest_file(digest),
            component_size: self.settings.component_size,
            process_memory: self.settings.compile_memory,
            timeout: settings.timeout.0,
            memory: settings.memory,
        };
        let shared = self.shared(digest);
        let describe = async || {
            let cached = self.cache.has_code(digest);
            if let Some(known) = known.clone().filter(|_| cached) {
                return Ok(known);
            }
            let manifest = match cached.then(|| self.cache.manifest(digest)).flatten() {
                Some(manifest) => manifest,
                None => {
                    self.compile(&job).await?;
                    self.cache
                        .manifest(digest)
                        .ok_or_else(|| Problem::new("its manifest is nested too deeply, or left the cache at once"))?
                }
            };
            // Only here is it known to fit the pool, which the child process does not have.
            self.map(digest)
                .map(|code| _ = shared.code.set(code))
                .or_else(|problem| if cached { Ok(()) } else { Err(problem) })?;
            Ok::<_, Problem>(Arc::new(manifest))
        };
        let manifest = shared.manifest.get_or_try_init(describe).await?.clone();
        Ok(Arc::new(Artifact { digest, manifest: known.unwrap_or(manifest), shared, compiler: self.clone(), job }))
    }

    fn shared(&self, digest: Digest) -> Arc<Shared> {
        let mut all = self.shared.lock();
        all.get(&digest).and_then(Weak::upgrade).unwrap_or_else(|| {
            if all.len() == all.capacity() {
                all.retain(|_, shared| shared.strong_count() > 0);
            }
            let shared = Arc::default();
            all.insert(digest, Arc::downgrade(&shared));
            shared
        })
    }

    fn map(&self, digest: Digest) -> Result<Arc<Code>, Problem> {
        let code = self.sandbox.load(&self.cache.code_file(digest));
        code.map(Arc::new).map_err(|error| Problem::detailed("its compiled code cannot be loaded", error))
    }

    async fn compile(&self, job: &Job) -> Result<(), Problem> {
        let _turn = self.turns.acquire().await;
        tracing::info!("compiling {}", job.name);
        let time = self.settings.compile_timeout;
        let late = |_| Problem::new(format!("compiling it took over {time} (`compile_timeout` under [server])"));
        tokio::time::timeout(time.0, worker::run(job)).await.map_err(late)??;
        self.cache.trim(job.digest);
        Ok(())
    }
}
