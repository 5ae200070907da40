//! The library's public surface.

use crate::crypto::Digest;
use crate::host::Host;
use crate::paths::{self, Paths};
use crate::protocol::View;
use crate::transport::http::{Body, Endpoint};
use anyhow::{Context, anyhow, ensure};
use std::convert::Infallible;
use std::path::PathBuf;
use std::sync::Arc;
use std::task::Poll;

/// Why a server did not start or a component did not load, in a sentence for the operator.
#[derive(Debug)]
pub struct Error(anyhow::Error);

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:#}", self.0)
    }
}

impl std::error::Error for Error {}

/// What a [`Server`] is started with. All else comes from the folder's `toolbay.toml`.
#[derive(Clone)]
#[must_use]
pub struct Builder {
    plugins: PathBuf,
    home: Option<PathBuf>,
    store: Option<String>,
}

/// A running Toolbay. Clones share it, and it runs until [`Server::shut_down`].
#[derive(Clone)]
pub struct Server {
    host: Arc<Host>,
    endpoint: Arc<Endpoint>,
}

/// A tower service for `/mcp`, `/healthz`, `/readyz` and the sign-in metadata, with the Host,
/// Origin and sign-in guards on.
#[derive(Clone)]
pub struct HttpService(Arc<Endpoint>);

impl Builder {
    /// Keeps the cache and the state under this folder, as `TOOLBAY_HOME` does.
    pub fn home(self, folder: impl Into<PathBuf>) -> Self {
        Self { home: Some(folder.into()), ..self }
    }

    /// Keeps state and tasks in PostgreSQL, as `--store` does.
    pub fn store(self, url: impl Into<String>) -> Self {
        Self { store: Some(url.into()), ..self }
    }

    /// Starts the server on the current Tokio runtime. Plugins go on loading in the background.
    pub async fn start(self) -> Result<Server, Error> {
        let start = || {
            ensure!(crate::loader::worker::is_available(), "call toolbay::compile_if_asked() first in main");
            let host = Host::serve(Paths::new(Some(&self.plugins), self.home.as_deref())?, self.store, async {})?;
            let view = View { search: host.settings.tool_search, ..View::default() };
            let endpoint = Endpoint::new(host.clone(), view, false, &[]).inspect_err(|_| host.abandon.cancel())?;
            Ok(Server { host, endpoint })
        };
        start().map_err(Error)
    }
}

impl Server {
    /// A server for the plugins in this folder, which need not exist.
    pub fn builder(plugins: impl Into<PathBuf>) -> Builder {
        Builder { plugins: plugins.into(), home: None, store: None }
    }

    /// The service to mount.
    pub fn service(&self) -> HttpService {
        HttpService(self.endpoint.clone())
    }

    /// Waits until the folder's plugins have loaded or failed to.
    pub async fn loaded(&self) {
        self.host.loaded_catalog().await;
    }

    /// Serves a component as the plugin `name`, in place of any earlier one, and returns once it can
    /// be called. `[plugin.NAME]` applies to it as to a file. It lasts until the server stops.
    pub async fn add(&self, name: &str, component: &[u8]) -> Result<(), Error> {
        self.try_add(name, component)
            .await
            .with_context(|| format!("{} is not served", crate::text::quoted(name)))
            .map_err(Error)
    }

    async fn try_add(&self, name: &str, component: &[u8]) -> anyhow::Result<()> {
        let (host, digest) = (&self.host, Digest::of(component));
        paths::check_plugin_name(name).map_err(anyhow::Error::msg)?;
        let settings = crate::settings::Settings::load(&host.paths.settings)?.of(name);
        ensure!(
            settings.enabled && settings.digest.is_none_or(|pin| pin == digest),
            "the settings disable it or pin another digest"
        );
        paths::create_private(&host.paths.state)?;
        let folder = tempfile::Builder::new().prefix("added").tempdir_in(&host.paths.state)?;
        let file = host.added.get_or_init(|| folder).path().join(format!("{name}.wasm"));
        let draft = paths::draft_of(&file)?;
        tokio::fs::write(&draft, component).await?;
        host.compiler.artifact(name, digest, vec![draft.path().into()], None, &settings).await?;
        draft.persist(file)?;
        self.settled(|catalog| {
            let problem = catalog
                .statuses
                .iter()
                .find(|status| status.name == name && status.is_compiled)
                .and_then(|status| status.problem.as_ref());
            match (catalog.plugins.get(name), problem) {
                (Some(plugin), _) => (plugin.artifact.digest == digest).then_some(Ok(())),
                (None, problem) => problem.map(|problem| Err(problem.clone().into())),
            }
        })
        .await
    }

    /// Withdraws a component that [`Server::add`] added. Its running calls finish.
    pub async fn remove(&self, name: &str) -> Result<(), Error> {
        let host = &self.host;
        let file = host
            .added
            .get()
            .filter(|_| paths::check_plugin_name(name).is_ok())
            .map(|folder| folder.path().join(format!("{name}.wasm")));
        let before = host.catalog.load().plugins.get(name).map(|plugin| plugin.artifact.digest);
        file.and_then(|file| std::fs::remove_file(file).ok())
            .ok_or_else(|| Error(anyhow!("{} was not added", crate::text::quoted(name))))?;
        let in_folder = std::fs::read(host.paths.plugin_file(name)).ok().map(|wasm| Digest::of(&wasm));
        let gone = |catalog: &crate::catalog::Catalog| {
            catalog.plugins.get(name).is_none_or(|plugin| Some(plugin.artifact.digest) != before || before == in_folder)
        };
        self.settled(|catalog| gone(catalog).then_some(Ok(()))).await.map_err(Error)
    }

    async fn settled(
        &self,
        verdict: impl Fn(&crate::catalog::Catalog) -> Option<anyhow::Result<()>>,
    ) -> anyhow::Result<()> {
        let mut publications = self.host.publications();
        self.host.rescan.notify_one();
        let wait = async {
            loop {
                if let Some(verdict) = verdict(&self.host.catalog.load()) {
                    return verdict;
                }
                publications.changed().await?;
            }
        };
        tokio::time::timeout(self.host.settings.compile_timeout.0, wait)
            .await
            .context("the change did not take effect")?
    }

    /// Fails readiness, ends streams, lets running calls finish within `shutdown_timeout`, and fails
    /// unfinished tasks.
    pub async fn shut_down(&self) {
        self.host.shut_down().await;
    }
}

impl<B> tower_service::Service<http::Request<B>> for HttpService
where
    B: http_body::Body + Send + 'static,
{
    type Response = http::Response<Body>;
    type Error = Infallible;
    type Future = std::pin::Pin<Box<dyn Future<Output = Result<Self::Response, Infallible>> + Send>>;

    fn poll_ready(&mut self, _: &mut std::task::Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: http::Request<B>) -> Self::Future {
        let endpoint = self.0.clone();
        Box::pin(async move { Ok(endpoint.handle(request).await) })
    }
}
