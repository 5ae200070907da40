//! Makes the parts of a host, and hands each what it uses.

use crate::cli::shipped::ShippedPlugins;
use crate::telemetry::Telemetry;
use anyhow::{Context, Result, ensure};
use futures_util::FutureExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::Notify;
use toolbay_core::admin::Admin;
use toolbay_core::approvals::Approvals;
use toolbay_core::calls::{self, Announcer, Pipeline};
use toolbay_core::catalog::status::Health;
use toolbay_core::catalog::{Catalog, LiveCatalog, Stage};
use toolbay_core::history::History;
use toolbay_core::lifecycle::Lifecycle;
use toolbay_core::limits::Limits;
use toolbay_core::model::{ListKind, Notice};
use toolbay_core::notices::Notices;
use toolbay_core::oauth::{self, Logins};
use toolbay_core::paths::Paths;
use toolbay_core::registry::{self, Folders, Intake, Kinds, Registry, SettingsFile};
use toolbay_core::seal::Sealer;
use toolbay_core::settings::{Applied, SecretSource, ServerSettings};
use toolbay_core::store::{Identity, Store};
use toolbay_mcp::Service;
use toolbay_mcp::http::Readiness;
use toolbay_openapi::Apis;
use toolbay_upstream::Upstream;
use toolbay_wasm::Components;

/// How long loading waits for a remote server that has never listed its definitions. A host that serves
/// then tries again in the background, which a command cannot.
const SERVERS_PATIENCE: Duration = Duration::from_secs(1);
const COMMANDS_PATIENCE: Duration = Duration::from_secs(3);

/// How much of its settings a command needs. One that runs while an image is built has no secrets.
pub enum Needs {
    Code,
    /// With the URL from the command line, if there was one.
    Store(Option<String>),
    Calls(Option<String>),
}

/// The parts that a command or the library works with. No part is handed this, or knows of it.
pub struct Wired {
    pub paths: Paths,
    /// `[server]`, which is read once.
    pub server: Arc<ServerSettings>,
    /// All the settings, as they are applied.
    pub settings: Arc<Applied>,
    pub store: Arc<Store>,
    pub history: Arc<History>,
    pub approvals: Arc<Approvals>,
    pub intake: Arc<Intake>,
    pub folders: Arc<Folders>,
    pub catalog: Arc<LiveCatalog>,
    pub service: Arc<Service>,
    pub telemetry: Arc<Telemetry>,
    pub lifecycle: Arc<Lifecycle>,
    /// Tells the registry to look at the folders again.
    pub rescan: Arc<Notify>,
    servers: Arc<Upstream>,
    logins: Arc<Logins>,
}

/// What has been made and not yet started.
struct Unstarted {
    registry: registry::Parts,
    settings: SettingsFile,
    has_shared_key: bool,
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

fn wire(mut paths: Paths, needs: Needs, patience: Duration) -> Result<(Wired, Unstarted)> {
    if paths.plugins.exists() {
        let unreadable = || format!("cannot read the plugin folder {}", paths.plugins.display());
        paths.plugins.read_dir().with_context(unreadable)?;
    }
    let settings = SettingsFile::open(&paths)?;
    let server = Arc::new(settings.current().server.clone());
    let makes_calls = matches!(needs, Needs::Calls(_));
    let store_url = match needs {
        Needs::Code => None,
        Needs::Store(None) | Needs::Calls(None) => from_env_or_file("TOOLBAY_STORE", server.store_file.as_ref())?,
        Needs::Store(url) | Needs::Calls(url) => url,
    };
    let keys = from_env_or_file("TOOLBAY_SEAL_KEY", server.seal_key_file.as_ref());
    // Other commands open sealed tokens where they can, and must run where the key is not at hand.
    let keys = if makes_calls { keys? } else { keys.ok().flatten().filter(|keys| Sealer::accepts(keys)) };
    let identity = Identity::new(server.id.as_deref(), &paths.plugins);
    let store = Arc::new(Store::new(identity, store_url.as_deref(), &paths.state, &server)?);
    paths.store_files = store.files();
    toolbay_core::trust::extra_roots(server.ca_file.as_deref())?;

    toolbay_core::consoles::avoid_those_of(&paths.state);

    let limits = Limits::new(server.clone());
    let history = History::new(store.clone(), server.history.clone());
    let approvals = Approvals::new(store.clone(), history.clone(), server.clone());
    let telemetry = Arc::new(Telemetry::new(&server, history.clone(), makes_calls)?);
    let folders = Arc::new(Folders::new(&paths));
    let catalog = Arc::<LiveCatalog>::default();
    let notices = Arc::<Notices>::default();
    let lifecycle = Arc::<Lifecycle>::default();
    let rescan = Arc::<Notify>::default();
    let sealer = Arc::new(Sealer::new(keys.as_deref(), paths.state.join("seal.key"))?);
    let logins = Logins::new(oauth::Parts {
        store: store.clone(),
        sealer: sealer.clone(),
        server: server.clone(),
        settings: settings.applied(),
        lifecycle: lifecycle.clone(),
    });
    let servers = Upstream::new(toolbay_upstream::Parts {
        paths: paths.clone(),
        settings: settings.applied(),
        limits: limits.clone(),
        lifecycle: lifecycle.clone(),
        announcer: Arc::new(Announcer { catalog: catalog.clone(), notices: notices.clone() }),
        logins: logins.clone(),
        patience,
    });
    let kinds = Kinds {
        components: Components::new(limits.clone(), &paths, &lifecycle)?,
        servers: servers.clone(),
        apis: Apis::new(server.clone()),
    };
    let intake = Intake::new(&paths, kinds, server.component_size);

    let pipeline = Pipeline::new(calls::Parts {
        catalog: catalog.clone(),
        limits: limits.clone(),
        store: store.clone(),
        notices: notices.clone(),
        lifecycle: lifecycle.clone(),
        approvals: approvals.clone(),
        sealer,
        observer: telemetry.clone(),
    });
    let service = Service::new(toolbay_mcp::Parts {
        pipeline: pipeline.clone(),
        history: history.clone(),
        logins: logins.clone(),
        catalog: catalog.clone(),
        limits: limits.clone(),
        notices: notices.clone(),
        lifecycle: lifecycle.clone(),
    });
    let registry = registry::Parts {
        paths: paths.clone(),
        folders: folders.clone(),
        intake: intake.clone(),
        catalog: catalog.clone(),
        observer: telemetry.clone(),
        rescan: rescan.clone(),
        stop: lifecycle.abandon.clone(),
        logins: logins.clone(),
        history: history.clone(),
        pipeline,
        limits,
        notices,
    };
    let wired = Wired {
        settings: settings.applied(),
        paths,
        server,
        store,
        history,
        approvals,
        intake,
        folders,
        catalog,
        service,
        telemetry,
        lifecycle,
        rescan,
        servers,
        logins,
    };
    Ok((wired, Unstarted { registry, settings, has_shared_key: keys.is_some() }))
}

impl Wired {
    /// Loads nothing.
    pub fn open(paths: Paths, needs: Needs) -> Result<Self> {
        Ok(wire(paths, needs, COMMANDS_PATIENCE)?.0)
    }

    /// Loads the folder, for one command.
    pub async fn load(paths: Paths, needs: Needs) -> Result<Self> {
        let (wired, load) = Self::load_later(paths, needs)?;
        load.await;
        Ok(wired)
    }

    /// Loads the folder only once the future is awaited.
    pub fn load_later(paths: Paths, needs: Needs) -> Result<(Self, impl Future<Output = Arc<Catalog>>)> {
        let (wired, Unstarted { registry, settings, .. }) = wire(paths, needs, COMMANDS_PATIENCE)?;
        wired.carry_notices(&registry.notices);
        wired.history.keep_writing(&wired.lifecycle);
        let catalog = wired.catalog.clone();
        let load = async move {
            tokio::spawn(Registry::new(registry, settings, false).run());
            catalog.at(Stage::Complete).await;
            catalog.now().clone()
        };
        Ok((wired, load))
    }

    /// For a command.
    pub fn admin(&self) -> Admin {
        self.admin_by("command")
    }

    /// The history says by which `means` each change was made, and by which user.
    pub fn admin_by(&self, means: &str) -> Admin {
        let user = ["USER", "LOGNAME", "USERNAME"].into_iter().find_map(|name| std::env::var(name).ok());
        Admin {
            paths: self.paths.clone(),
            server: self.server.clone(),
            store: self.store.clone(),
            intake: self.intake.clone(),
            servers: self.servers.clone(),
            shipped: Arc::new(ShippedPlugins(self.paths.clone())),
            logins: self.logins.clone(),
            history: self.history.clone(),
            approvals: self.approvals.clone(),
            by: format!("{} ({means})", user.as_deref().unwrap_or("the operator")),
        }
    }

    /// Serves clients, and follows the folder. It counts as loading until the folder is `filled`.
    pub fn serve(
        paths: Paths,
        store_url: Option<String>,
        check_store_after: Duration,
        filled: impl Future<Output = ()> + Send + 'static,
    ) -> Result<Self> {
        let (wired, Unstarted { registry, settings, has_shared_key }) =
            wire(paths, Needs::Calls(store_url), SERVERS_PATIENCE)?;
        if wired.store.is_shared() {
            ensure!(
                has_shared_key,
                "replicas need one sealing key between them: set TOOLBAY_SEAL_KEY, or `seal_key_file` under [server], to the output of `openssl rand -hex 32`"
            );
            if wired.server.id.is_none() {
                tracing::warn!(
                    "with no `id` under [server], state is shared only with replicas whose folder is also {}",
                    wired.paths.plugins.display()
                );
            }
        }
        let store = wired.store.clone();
        wired.lifecycle.spawn(async move {
            tokio::time::sleep(check_store_after).await;
            store.maintain().await;
        });
        wired.carry_notices(&registry.notices);
        wired.history.keep_writing(&wired.lifecycle);
        wired.lifecycle.spawn(crate::housekeeping::run(
            wired.intake.kinds.clone(),
            registry.limits.clone(),
            wired.service.clone(),
        ));
        let registry = Registry::new(registry, settings, true);
        tokio::spawn(filled.then(|()| registry.run()));
        Ok(wired)
    }

    fn carry_notices(&self, notices: &Arc<Notices>) {
        let notices = notices.clone();
        let store = self.store.clone();
        let catalog = self.catalog.clone();
        self.lifecycle.spawn(async move {
            // After a gap, any plugin may have announced any change on another replica.
            let missed = || {
                for name in catalog.now().plugins.keys() {
                    for kind in ListKind::ALL {
                        notices.publish(&Notice::Announced(name.to_string(), kind));
                    }
                }
            };
            tokio::join!(notices.deliver_widely(), notices.relay(&store, missed));
        });
    }

    /// With `strict`, every plugin must have loaded as its settings mean it to, and the store must be in order.
    pub fn readiness(&self, strict: bool) -> Box<Readiness> {
        let lifecycle = self.lifecycle.clone();
        let catalog = self.catalog.clone();
        let store = self.store.clone();
        Box::new(move || {
            if lifecycle.stopping.is_cancelled() {
                Some("stopping")
            } else if catalog.stage() < Stage::Ready {
                Some("loading")
            } else if strict {
                problem_in(&catalog.now()).or_else(|| store.problem())
            } else {
                None
            }
        })
    }

    /// Ends streams, lets running calls finish within the deadline, and fails unfinished tasks.
    pub async fn shut_down(&self) {
        self.lifecycle.shut_down(self.server.shutdown_timeout.0).await;
        self.catalog.replace(Arc::default());
        self.intake.kinds.tidy();
    }
}

fn problem_in(catalog: &Catalog) -> Option<&'static str> {
    if catalog.statuses.iter().any(|status| status.state == Health::Failed) {
        Some("a plugin did not load")
    } else if catalog.statuses.iter().any(|status| status.state == Health::Absent && status.problem.is_some()) {
        Some("the name of a plugin's table looks like a slip")
    } else if catalog.plugins.values().any(|plugin| !plugin.stray_guards().is_empty()) {
        Some("`hide`, `tool_scopes` or `approve` names something that its plugin does not offer")
    } else {
        None
    }
}
