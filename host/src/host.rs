//! What every part of a running server shares, and its start and end.

use crate::catalog::Catalog;
use crate::catalog::status::State;
use crate::loader::{Accepted, Compiler, Loader, SettingsFile};
use crate::model::{Feature, ListKind, Notice};
use crate::paths::Paths;
use crate::protocol::{LiveTasks, Sealer};
use crate::sandbox::Sandbox;
use crate::settings::{AuthSettings, SecretSource, ServerSettings};
use crate::store::Store;
use crate::telemetry::{Audit, Metrics};
use anyhow::{Context, Result, ensure};
use arc_swap::ArcSwap;
use futures_util::FutureExt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore, broadcast, mpsc, watch};
use tokio::time::{Instant, timeout, timeout_at};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

/// One client allows a server 10 s from its start, and lists only once.
const FIRST_LIST_WAITS: Duration = Duration::from_secs(8);
/// A message up to this size is bounded by the number of connections, and is not counted.
const SMALL_MESSAGE: usize = 16 << 10;

pub struct Host {
    pub paths: Paths,
    pub settings: Arc<ServerSettings>,
    pub auth: AuthSettings,
    pub sandbox: Arc<Sandbox>,
    pub compiler: Arc<Compiler>,
    pub accepted: Accepted,
    pub store: Arc<Store>,
    pub sealer: Sealer,
    pub audit: Option<Audit>,
    pub metrics: Metrics,
    /// The members that end every modern result, as JSON text.
    pub signature: OnceLock<String>,

    pub catalog: ArcSwap<Catalog>,
    pub rescan: Arc<Notify>,
    /// Where an embedding program's components are kept.
    pub added: OnceLock<tempfile::TempDir>,
    /// Changes at each publication, and is true once the first load has finished.
    loaded: watch::Sender<bool>,
    listed: AtomicBool,
    store_was_reached: AtomicBool,
    started: Instant,

    pub notices: broadcast::Sender<Notice>,
    to_replicas: mpsc::Sender<Notice>,
    buffers: Arc<Semaphore>,
    /// One for each request that stays open while it waits for the client or for a change.
    pub streams: Arc<Semaphore>,
    pub live_tasks: LiveTasks,

    /// First streams end, then calls get until the deadline, and then what is left is abandoned.
    pub stopping: CancellationToken,
    pub abandon: CancellationToken,
    pub calls: TaskTracker,
    pub tasks: TaskTracker,
}

/// How much of its settings a command needs. One that runs while an image is built has no secrets.
pub enum Needs {
    Code,
    /// With the URL from the command line, if there was one.
    Store(Option<String>),
    Calls(Option<String>),
}

/// A value from the environment variable `name`, or else from a file that the settings name.
fn from_env_or_file(name: &str, file: Option<&PathBuf>) -> Result<Option<String>> {
    let source = match file {
        _ if std::env::var_os(name).is_some() => SecretSource::Env(name),
        Some(file) => SecretSource::File(file),
        None => return Ok(None),
    };
    source.read().map(Some).with_context(|| file.map_or(name.into(), |file| file.display().to_string()))
}

impl Host {
    /// A host that has loaded nothing. The loader, once it is spawned, fills its catalog.
    pub fn open(paths: Paths, needs: Needs) -> Result<(Arc<Self>, SettingsFile)> {
        if paths.plugins.exists() {
            paths
                .plugins
                .read_dir()
                .with_context(|| format!("cannot read the plugin folder {}", paths.plugins.display()))?;
        }
        let file = SettingsFile::open(paths.settings.clone())?;
        let (settings, auth) = (Arc::new(file.current().server.clone()), file.current().auth.clone());
        let calls = matches!(needs, Needs::Calls(_));
        let store_url = match needs {
            Needs::Code => None,
            Needs::Store(None) | Needs::Calls(None) => from_env_or_file("TOOLBAY_STORE", settings.store_file.as_ref())?,
            Needs::Store(url) | Needs::Calls(url) => url,
        };
        let keys = if calls { from_env_or_file("TOOLBAY_SEAL_KEY", settings.seal_key_file.as_ref())? } else { None };
        let id = settings.id.clone().unwrap_or_else(|| paths.plugins.display().to_string());
        let store = Arc::new(Store::new(&id, store_url.as_deref(), paths.state.clone(), settings.ca_file.as_deref())?);
        crate::trust::extra_roots(settings.ca_file.as_deref())?;
        let sandbox = Sandbox::new(settings.clone(), store.clone(), paths.is_project())?;
        let (to_replicas, outgoing) = mpsc::channel(4096);
        let host = Arc::new(Self {
            compiler: Compiler::new(sandbox.clone(), settings.clone(), paths.cache.clone())?,
            accepted: Accepted::new(&paths),
            sealer: Sealer::new(keys.as_deref(), paths.state.join("seal.key"))?,
            audit: settings
                .audit_log
                .as_deref()
                .filter(|_| calls)
                .map(|file| Audit::open(file, settings.audit_arguments))
                .transpose()?,
            metrics: Metrics::new(settings.metrics.is_some()),
            signature: OnceLock::new(),
            catalog: ArcSwap::default(),
            rescan: Arc::default(),
            added: OnceLock::new(),
            loaded: watch::Sender::new(false),
            listed: AtomicBool::new(false),
            store_was_reached: AtomicBool::new(!store.is_shared()),
            started: Instant::now(),
            notices: broadcast::Sender::new(1024),
            to_replicas,
            buffers: Arc::new(Semaphore::new(settings.buffer_size.bytes())),
            streams: Arc::new(Semaphore::new(settings.http.streams)),
            live_tasks: LiveTasks::new(&settings),
            stopping: CancellationToken::new(),
            abandon: CancellationToken::new(),
            calls: TaskTracker::new(),
            tasks: TaskTracker::new(),
            paths,
            settings,
            auth,
            sandbox,
            store,
        });
        tokio::spawn(host.abandon.clone().run_until_cancelled_owned(host.clone().tend_store(outgoing)));
        Ok((host, file))
    }

    /// A host that serves clients, and follows its folder. It counts as loading until the folder is `filled`.
    pub fn serve(
        paths: Paths,
        store_url: Option<String>,
        filled: impl Future<Output = ()> + Send + 'static,
    ) -> Result<Arc<Self>> {
        let (host, settings) = Self::open(paths, Needs::Calls(store_url))?;
        ensure!(
            !host.store.is_shared() || host.sealer.is_shared(),
            "replicas need one sealing key between them: set TOOLBAY_SEAL_KEY, or `seal_key_file` under [server], to the output of `openssl rand -hex 32`"
        );
        if host.store.is_shared() {
            if host.settings.id.is_none() {
                tracing::warn!(
                    "with no `id` under [server], state is shared only with replicas whose folder is also {}",
                    host.paths.plugins.display()
                );
            }
            tokio::spawn(host.abandon.clone().run_until_cancelled_owned(host.clone().reach_store()));
        }
        let loader = Loader::new(host.clone(), settings, true);
        tokio::spawn(filled.then(|()| loader.run()));
        Ok(host)
    }

    /// A host that has loaded its folder, for one command.
    pub async fn load(paths: Paths, needs: Needs) -> Result<Arc<Self>> {
        let (host, settings) = Self::open(paths, needs)?;
        tokio::spawn(Loader::new(host.clone(), settings, false).run());
        host.loaded_catalog().await;
        Ok(host)
    }

    /// A wrong URL shows at the start, and not at the first call that needs the store.
    async fn reach_store(self: Arc<Self>) {
        while self.store.has_entries("").await.map_err(crate::store::Error::report).is_err() {
            tokio::time::sleep(Duration::from_secs(3)).await;
        }
        self.store_was_reached.store(true, SeqCst);
    }

    async fn tend_store(self: Arc<Self>, outgoing: mpsc::Receiver<Notice>) {
        let hear = |notice| match notice {
            Some(notice) => self.hear(notice),
            None => {
                let plugins = self.catalog.load();
                plugins
                    .plugins
                    .keys()
                    .flat_map(|name| ListKind::ALL.map(|kind| Notice::Announced(name.to_string(), kind)))
                    .for_each(|notice| self.hear(notice));
            }
        };
        let sweep = async {
            let mut hourly = tokio::time::interval_at(Instant::now() + Duration::from_mins(5), Duration::from_hours(1));
            loop {
                hourly.tick().await;
                _ = self.store.sweep().await.map_err(crate::store::Error::report);
            }
        };
        tokio::join!(self.store.relay(outgoing, hear), sweep);
    }

    pub fn folders(&self) -> Vec<PathBuf> {
        [&*self.paths.plugins]
            .into_iter()
            .chain(self.added.get().map(tempfile::TempDir::path))
            .map(PathBuf::from)
            .collect()
    }

    /// Tells this host's listeners.
    pub fn tell(&self, notice: Notice) {
        _ = self.notices.send(notice);
    }

    /// Tells every replica's.
    pub fn tell_all(&self, notice: Notice) {
        _ = self.to_replicas.try_send(notice.clone());
        self.hear(notice);
    }

    fn hear(&self, notice: Notice) {
        let is_dynamic = |name: &str| {
            self.catalog.load().plugins.get(name).is_some_and(|plugin| plugin.guest.settings.allows(Feature::Dynamic))
        };
        // A dynamic plugin's announcement reaches clients once the loader has its new definitions.
        self.tell(match notice {
            Notice::Announced(name, kind) if !is_dynamic(&name) => Notice::List(kind),
            other => other,
        });
    }

    pub fn published(&self, complete: bool) {
        self.loaded.send_modify(|loaded| *loaded |= complete);
    }

    /// Changes at each publication.
    pub fn publications(&self) -> watch::Receiver<bool> {
        self.loaded.subscribe()
    }

    pub fn is_loaded(&self) -> bool {
        *self.loaded.borrow()
    }

    pub fn has_listed(&self) -> bool {
        self.listed.load(SeqCst) || self.is_loaded()
    }

    /// With `strict`, every plugin must have loaded too, and the store must have answered once.
    pub fn readiness(&self, strict: bool) -> Result<(), &'static str> {
        let failed = || self.catalog.load().statuses.iter().any(|status| status.state == State::Failed);
        match () {
            () if self.stopping.is_cancelled() => Err("stopping"),
            () if !self.is_loaded() => Err("loading"),
            () if strict && failed() => Err("a plugin did not load"),
            () if strict && !self.store_was_reached.load(SeqCst) => Err("the store has not been reached"),
            () => Ok(()),
        }
    }

    pub async fn loaded_catalog(&self) -> Arc<Catalog> {
        _ = self.publications().wait_for(|loaded| *loaded).await;
        self.catalog.load_full()
    }

    /// Who gets a name depends on every plugin, so a request waits for the first load as a list does.
    /// After that it goes on as soon as the catalog has what is `wanted`.
    pub async fn catalog_with(&self, wanted: impl Fn(&Catalog) -> bool) -> Arc<Catalog> {
        if !self.is_loaded() {
            Box::pin(self.catalog_to_list()).await;
            _ = self.publications().wait_for(|loaded| *loaded || wanted(&self.catalog.load())).await;
        }
        self.catalog.load_full()
    }

    pub async fn catalog_to_list(&self) -> Arc<Catalog> {
        _ = timeout_at(self.started + FIRST_LIST_WAITS, self.loaded_catalog()).await;
        self.listed.store(true, SeqCst);
        self.catalog.load_full()
    }

    /// A handshake waits for a warm start, to have the plugins' instructions, but not for a compiler.
    pub async fn catalog_to_greet(&self) -> Arc<Catalog> {
        _ = timeout_at(self.started + Duration::from_millis(400), self.loaded_catalog()).await;
        self.catalog.load_full()
    }

    /// Room for a message among all those that are in memory, until the permit is dropped.
    pub fn buffer(&self, bytes: usize) -> Result<Option<OwnedSemaphorePermit>, String> {
        if bytes <= SMALL_MESSAGE {
            return Ok(None);
        }
        let full = |_| {
            format!(
                "the server is busy: the messages that it holds may take {} (`buffer_size` under [server])",
                self.settings.buffer_size
            )
        };
        self.buffers.clone().try_acquire_many_owned(bytes.try_into().unwrap_or(u32::MAX)).map(Some).map_err(full)
    }

    /// Ends streams, lets running calls finish within the deadline, and fails unfinished tasks.
    pub async fn shut_down(&self) {
        self.stopping.cancel();
        self.calls.close();
        self.tasks.close();
        _ = timeout(self.settings.shutdown_timeout.0, self.calls.wait()).await;
        self.abandon.cancel();
        _ = timeout(Duration::from_secs(2), async { tokio::join!(self.calls.wait(), self.tasks.wait()) }).await;
        self.catalog.swap(Arc::default()).plugins.values().for_each(|plugin| plugin.guest.retire());
        self.sandbox.tidy();
    }
}
