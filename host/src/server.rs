//! The library's public surface.

use crate::wiring::Wired;
use anyhow::{Context, anyhow, ensure};
use std::convert::Infallible;
use std::path::PathBuf;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;
use toolbay_core::catalog::{Catalog, Stage};
use toolbay_core::crypto::Digest;
use toolbay_core::paths::{self, Paths};
use toolbay_core::policy::View;
use toolbay_core::settings::Settings;
use toolbay_mcp::http::{Body, Endpoint, Options};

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
    host: Arc<Wired>,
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
            ensure!(toolbay_core::worker::is_available(), "call toolbay::compile_if_asked() first in main");
            let host = Wired::serve(
                Paths::new(Some(&self.plugins), self.home.as_deref())?,
                self.store,
                Duration::ZERO,
                async {},
            )?;
            let view = View { search: host.server.tool_search, ..View::default() };
            let options = Options {
                view,
                readiness: host.readiness(false),
                more_hosts: Vec::new(),
                settings: host.settings.clone(),
            };
            let endpoint =
                Endpoint::new(host.service.clone(), options).inspect_err(|_| host.lifecycle.abandon.cancel())?;
            Ok(Server { host: host.into(), endpoint })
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
        self.host.catalog.at(Stage::Complete).await;
    }

    /// Serves a component as the plugin `name`, in place of any earlier one, and returns once it can
    /// be called. `[plugin.NAME]` applies to it as to a file. It lasts until the server stops.
    pub async fn add(&self, name: &str, component: &[u8]) -> Result<(), Error> {
        self.try_add(name, component)
            .await
            .with_context(|| format!("{} is not served", toolbay_core::text::quoted(name)))
            .map_err(Error)
    }

    async fn try_add(&self, name: &str, component: &[u8]) -> anyhow::Result<()> {
        let host = &self.host;
        let digest = Digest::of(component);
        paths::check_plugin_name(name).map_err(anyhow::Error::msg)?;
        let settings = Settings::load(&host.paths.settings)?.of(name);
        ensure!(
            settings.enabled && settings.digest.is_none_or(|pin| pin == digest),
            "the settings disable it or pin another digest"
        );
        let file = host.folders.added()?.join(format!("{name}.wasm"));
        let draft = paths::draft_of(&file)?;
        tokio::fs::write(&draft, component).await?;
        host.intake.inspect(name, draft.path(), &settings).await?;
        draft.persist(file)?;
        self.settled(|catalog| {
            let problem = catalog
                .statuses
                .iter()
                .find(|status| status.name == name && status.is_compiled)
                .and_then(|status| status.problem.as_ref());
            match (catalog.plugins.get(name), problem) {
                (Some(plugin), _) => (plugin.config.digest == digest).then_some(Ok(())),
                (None, problem) => problem.map(|problem| Err(problem.clone().into())),
            }
        })
        .await
    }

    /// Withdraws a component that [`Server::add`] added. Its running calls are cancelled.
    pub async fn remove(&self, name: &str) -> Result<(), Error> {
        let host = &self.host;
        let folder = host.folders.added().ok().filter(|_| paths::check_plugin_name(name).is_ok());
        let file = folder.map(|folder| folder.join(format!("{name}.wasm")));
        let before = host.catalog.now().plugins.get(name).map(|plugin| plugin.config.digest);
        file.and_then(|file| std::fs::remove_file(file).ok())
            .ok_or_else(|| Error(anyhow!("{} was not added", toolbay_core::text::quoted(name))))?;
        let in_folder = host.intake.read(&host.paths.plugin_file(name)).ok().map(|bytes| Digest::of(&bytes));
        let gone = |catalog: &Catalog| {
            catalog.plugins.get(name).is_none_or(|plugin| Some(plugin.config.digest) != before || before == in_folder)
        };
        self.settled(|catalog| gone(catalog).then_some(Ok(()))).await.map_err(Error)
    }

    async fn settled(&self, verdict: impl Fn(&Catalog) -> Option<anyhow::Result<()>>) -> anyhow::Result<()> {
        let mut publications = self.host.catalog.publications();
        self.host.rescan.notify_one();
        let wait = async {
            loop {
                if let Some(verdict) = verdict(&self.host.catalog.now()) {
                    return verdict;
                }
                publications.changed().await?;
            }
        };
        tokio::time::timeout(self.host.server.compile_timeout.0, wait)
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
