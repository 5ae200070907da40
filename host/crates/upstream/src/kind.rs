//! Inspecting a server's files, and starting it for its definitions where its lock has none.

use crate::calls::ServerBackend;
use crate::files::{Bundle, Storage};
use crate::process::cannot_confine;
use crate::server::Server;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;
use tokio::sync::OnceCell;
use toolbay_core::calls::Announcer;
use toolbay_core::config::PluginConfig;
use toolbay_core::crypto::Digest;
use toolbay_core::kind::{Artifact, Backend, Candidate, Kind};
use toolbay_core::lifecycle::Lifecycle;
use toolbay_core::limits::Limits;
use toolbay_core::model::{Feature, Manifest, PluginKind, Problem};
use toolbay_core::oauth::Logins;
use toolbay_core::paths::Paths;
use toolbay_core::settings::{Applied, PluginSettings, Size};

/// What the kind is handed.
pub struct Parts {
    pub paths: Paths,
    pub settings: Arc<Applied>,
    pub limits: Arc<Limits>,
    pub lifecycle: Arc<Lifecycle>,
    pub announcer: Arc<Announcer>,
    pub logins: Arc<Logins>,
    /// How long everything else waits for a remote server that has never listed its definitions.
    pub patience: Duration,
}

/// The kind of plugin that is an existing MCP server.
pub struct Upstream {
    pub(crate) parts: Parts,
    pub(crate) own: Weak<Self>,
    folder: OnceLock<PathBuf>,
    /// Set once a sandbox has been built on this machine.
    can_confine: OnceCell<()>,
    backends: Mutex<Vec<Weak<ServerBackend>>>,
}

struct Inspected {
    server: Arc<Server>,
    manifest: Arc<Manifest>,
}

impl Upstream {
    pub fn new(parts: Parts) -> Arc<Self> {
        Arc::new_cyclic(|own| Self {
            parts,
            own: own.clone(),
            folder: OnceLock::new(),
            can_confine: OnceCell::new(),
            backends: Mutex::default(),
        })
    }

    pub(crate) fn storage(&self, name: &str) -> Storage {
        Storage::new(self.folder.get_or_init(|| toolbay_core::registry::servers_folder(&self.parts.paths)), name)
    }

    pub(crate) fn read_bundle(&self, file: &Path) -> Result<Bundle, Problem> {
        Bundle::read(file, self.parts.limits.settings.component_size)
    }

    pub(crate) fn server(&self, name: &str, bundle: Bundle) -> Arc<Server> {
        Server::new(self.own.upgrade().expect("it is in use"), name, bundle)
    }

    pub(crate) async fn probe_confinement(&self, name: &str, settings: &PluginSettings) -> Result<(), Problem> {
        if settings.unconfined {
            return Ok(());
        }
        let probed = self.can_confine.get_or_try_init(async || toolbay_confine::probe().await.map(drop)).await;
        probed.copied().map_err(|error| match error {
            toolbay_confine::Error::Unavailable { lacks, cause } => Problem::new(format!(
                "{}. Only `unconfined = true` under [plugin.{name}] runs it without a sandbox",
                cannot_confine(lacks, &cause)
            )),
            failed => Problem::detailed("no sandbox could be built for it", failed),
        })
    }

    async fn inspect_server(&self, file: Candidate<'_>) -> Result<Inspected, Problem> {
        let Candidate { name, digest, sources, accepted, settings, may_start, is_awaited } = file;
        // The folder's own files come last, and know more than an accepted copy.
        let mut bundles = sources.iter().rev().filter_map(|source| self.read_bundle(source).ok());
        let server = bundles.by_ref().map(|bundle| self.server(name, bundle)).find(|server| server.digest == digest);
        let server = server.ok_or_else(|| Problem::new("its files changed while they were being read").passing())?;
        server.installed().map_err(Problem::passing)?;
        let kind = server.bundle.descriptor.kind();
        if kind == PluginKind::Process {
            self.probe_confinement(name, settings).await.map_err(Problem::passing)?;
        }

        // A pin that was taken with no definitions covers none, so none is offered under it.
        let may_offer =
            server.bundle.listing.is_some() || settings.digest.is_none() || settings.allows(Feature::Dynamic);
        let accepted = accepted.filter(|manifest| manifest.kind == kind && !manifest.unlisted && may_offer);
        let may_start = may_start.filter(|_| server.may_list(settings));
        let manifest = match (accepted, may_start) {
            (Some(manifest), _) => manifest,
            (None, Some(freshness)) if server.bundle.listing.is_none() && may_offer => {
                let patience =
                    if is_awaited && kind == PluginKind::Remote { self.parts.patience } else { Duration::MAX };
                let listed = tokio::time::timeout(patience, server.list(settings, freshness)).await;
                let late = |_| {
                    Problem::new(format!("its server has not answered yet; \"toolbay grant {name}\" waits for it"))
                        .passing()
                };
                let listing = listed.map_err(late)?.map_err(|failed| failed.cause.problem.passing())?;
                server.storage.set_seen(digest, &listing);
                server.manifest(Some(listing)).await?
            }
            (None, _) => server.manifest(server.bundle.listing.clone()).await?,
        };
        Ok(Inspected { server, manifest })
    }
}

impl Kind for Upstream {
    fn read(&self, file: &Path, limit: Size) -> Result<Vec<u8>, Problem> {
        Ok(Bundle::read(file, limit)?.to_bytes())
    }

    fn inspect<'a>(self: Arc<Self>, file: Candidate<'a>) -> BoxFuture<'a, Result<Arc<dyn Artifact>, Problem>> {
        Box::pin(async move { Ok(Arc::new(self.inspect_server(file).await?) as _) })
    }

    fn tidy(&self) {
        let mut backends = self.backends.lock();
        backends.retain(|backend| backend.strong_count() > 0);
        for backend in backends.iter().filter_map(Weak::upgrade) {
            backend.tidy();
        }
    }
}

impl Artifact for Inspected {
    fn digest(&self) -> Digest {
        self.server.digest
    }

    fn manifest(&self) -> &Arc<Manifest> {
        &self.manifest
    }

    fn configure(self: Arc<Self>, config: Arc<PluginConfig>) -> Arc<dyn Backend> {
        let backend = Arc::new(ServerBackend::new(self.server.clone(), config));
        self.server.upstream.backends.lock().push(Arc::downgrade(&backend));
        backend
    }
}
