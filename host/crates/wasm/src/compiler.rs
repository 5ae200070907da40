//! Gets a component's code and manifest: from memory, from the cache, or from a child process.

use crate::backend::{ComponentBackend, Guest};
use crate::cache::Cache;
use crate::code::Code;
use crate::engine;
use crate::files::TmpFolders;
use crate::sandbox::Sandbox;
use crate::worker::Job;
use arc_swap::{ArcSwapOption, Guard};
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use std::collections::HashMap;
use std::sync::{Arc, Weak};
use tokio::sync::{OnceCell, Semaphore};
use toolbay_core::config::PluginConfig;
use toolbay_core::crypto::Digest;
use toolbay_core::kind::{Artifact, Backend, Candidate, Kind};
use toolbay_core::lifecycle::Lifecycle;
use toolbay_core::limits::{Charge, Holder, Limits};
use toolbay_core::model::{Fault, Manifest, Problem};
use toolbay_core::paths::Paths;
use toolbay_core::settings::PluginSettings;

/// The kind of plugin that is a component.
pub struct Components {
    sandbox: Arc<Sandbox>,
    cache: Arc<Cache>,
    /// One for each child process that may be compiling.
    turns: Semaphore,
    by_digest: Mutex<HashMap<Digest, Weak<Shared>>>,
}

/// What the plugins with one digest have in common.
#[derive(Default)]
struct Shared {
    manifest: OnceCell<Arc<Manifest>>,
    code: ArcSwapOption<Code>,
    mapping: tokio::sync::Mutex<()>,
}

/// A component that is known to compile. Its code is mapped when it is needed, and not at a start.
pub struct Compiled {
    manifest: Arc<Manifest>,
    shared: Arc<Shared>,
    components: Arc<Components>,
    job: Job,
}

impl Components {
    pub fn new(limits: Arc<Limits>, paths: &Paths, lifecycle: &Lifecycle) -> anyhow::Result<Arc<Self>> {
        let cache_size = limits.settings.cache_size;
        let sandbox = Sandbox::for_serving(limits, TmpFolders::within(paths.state.join("tmp"), lifecycle))?;
        let code_version = engine::code_version(sandbox.runtime().linker.engine());
        let cores = toolbay_core::limits::processors();
        Ok(Arc::new(Self {
            cache: Arc::new(Cache::open(paths.cache.clone(), code_version, cache_size)?),
            turns: Semaphore::new((cores / 2).clamp(3, 6)),
            by_digest: Mutex::default(),
            sandbox,
        }))
    }

    fn shared(&self, digest: Digest) -> Arc<Shared> {
        let mut all = self.by_digest.lock();
        if let Some(shared) = all.get(&digest).and_then(Weak::upgrade) {
            return shared;
        }
        if all.len() == all.capacity() {
            all.retain(|_, shared| shared.strong_count() > 0);
        }
        let shared = Arc::default();
        all.insert(digest, Arc::downgrade(&shared));
        shared
    }

    async fn manifest(&self, job: &Job, accepted: Option<&Arc<Manifest>>) -> Result<Arc<Manifest>, Problem> {
        if job.entry.touch()
            && let Some(manifest) = accepted.cloned().or_else(|| job.entry.manifest().map(Arc::new))
        {
            return Ok(manifest);
        }
        self.compile(job).await?;
        let unread = || Problem::new("its manifest is nested too deeply, or left the cache at once").passing();
        job.entry.manifest().map(Arc::new).ok_or_else(unread)
    }

    async fn compile(&self, job: &Job) -> Result<(), Problem> {
        let _turn = self.turns.acquire().await;
        tracing::info!("compiling {}", job.name);
        toolbay_core::worker::run(job, &self.sandbox.limits.settings).await?;
        self.cache.trim(&job.entry);
        Ok(())
    }

    /// Mapped code keeps its file open. Where descriptors are short, code that nobody is running makes way.
    fn take_descriptor(&self) -> Result<Charge, Problem> {
        // No plugin's name has a space, so this holder is no plugin.
        let take = || self.sandbox.limits.descriptors.take(&Holder::Named("mapped code".into()), 1);
        take().or_else(|_| {
            self.unmap_all();
            take().map_err(|_| Problem::new("the host has too many files open to map its code (`ulimit -n`)").passing())
        })
    }

    /// Running calls keep their code until they end.
    fn unmap_all(&self) {
        for shared in self.by_digest.lock().values().filter_map(Weak::upgrade) {
            if let Some(code) = shared.code.swap(None) {
                code.retire();
            }
        }
        self.sandbox.idle.tidy();
    }
}

impl Kind for Components {
    fn inspect<'a>(self: Arc<Self>, file: Candidate<'a>) -> BoxFuture<'a, Result<Arc<dyn Artifact>, Problem>> {
        Box::pin(async move {
            let Candidate { name, digest, sources, accepted, settings, .. } = file;
            let server = &self.sandbox.limits.settings;
            let job = Job {
                name: name.into(),
                digest,
                sources,
                entry: self.cache.entry(digest),
                component_size: server.component_size,

                timeout: settings.timeout.0,
                memory: settings.memory,
            };
            let shared = self.shared(digest);
            let manifest = shared.manifest.get_or_try_init(|| self.manifest(&job, accepted.as_ref())).await?.clone();
            let is_new = accepted.is_none();
            let compiled = Compiled { manifest: accepted.unwrap_or(manifest), shared, components: self, job };
            if is_new {
                compiled.check_that_it_fits(settings).await?;
            }
            Ok(Arc::new(compiled) as _)
        })
    }

    fn tidy(&self) {
        self.sandbox.idle.tidy();
        if self.sandbox.replace_engine_if_bloated() {
            self.unmap_all();
        }
    }
}

impl Artifact for Compiled {
    fn digest(&self) -> Digest {
        self.job.digest
    }

    fn manifest(&self) -> &Arc<Manifest> {
        &self.manifest
    }

    fn configure(self: Arc<Self>, config: Arc<PluginConfig>) -> Arc<dyn Backend> {
        Arc::new(ComponentBackend { guest: Guest::new(config, self.components.sandbox.clone()), compiled: self })
    }
}

impl Compiled {
    pub fn mapped(&self) -> Guard<Option<Arc<Code>>> {
        self.shared.code.load()
    }

    pub async fn code_to_run(&self) -> Result<Arc<Code>, Fault> {
        if let Some(code) = self.shared.code.load_full() {
            return Ok(code);
        }
        Box::pin(self.code()).await.map_err(|problem| {
            tracing::error!("{} cannot run: {problem}", self.job.name);
            Fault::Unavailable(problem.summary)
        })
    }

    /// Only mapping the code shows that it fits the pool, which the child process does not have. A
    /// version that could never be instantiated must not replace one that can.
    async fn check_that_it_fits(&self, settings: &PluginSettings) -> Result<(), Problem> {
        let needed = self.code().await?.footprint.initial_memory;
        for (key, limit) in [("memory", settings.memory), ("total_memory", settings.total_memory)] {
            if needed > limit.bytes() {
                let name = &self.job.name;
                return Err(Problem::new(format!(
                    "it starts with more memory than {limit} (`{key}` under [plugin.{name}])"
                )));
            }
        }
        Ok(())
    }

    async fn code(&self) -> Result<Arc<Code>, Problem> {
        let _turn = self.shared.mapping.lock().await;
        if let Some(code) = self.shared.code.load_full() {
            return Ok(code);
        }
        let components = &self.components;
        let descriptor = components.take_descriptor()?;
        let file = match self.open_intact().await {
            Some(file) => file,
            // The entry was evicted or is damaged.
            None => {
                components.compile(&self.job).await?;
                let gone = || Problem::new("its compiled code left the cache at once, or came back damaged").passing();
                self.open_intact().await.ok_or_else(gone)?
            }
        };
        let runtime = components.sandbox.runtime();
        let code = runtime.load(file, &self.job.entry.file("cwasm"), descriptor).map_err(|error| {
            let problem = Problem::detailed("its compiled code cannot be loaded", &error);
            if error.chain().any(|cause| cause.is::<std::io::Error>()) { problem.passing() } else { problem }
        })?;
        let code = Arc::new(code);
        self.shared.code.store(Some(code.clone()));
        // Code for an engine that was replaced meanwhile serves this one call, and must not keep that engine.
        if !Arc::ptr_eq(&runtime, &components.sandbox.runtime()) {
            self.shared.code.store(None);
            code.retire();
        }
        Ok(code)
    }

    async fn open_intact(&self) -> Option<std::fs::File> {
        let entry = self.job.entry.clone();
        match entry.open_if_verified() {
            Some(file) => Some(file),
            None => tokio::task::spawn_blocking(move || entry.verify_and_open()).await.ok()?,
        }
    }
}
