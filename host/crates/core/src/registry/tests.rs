//! The registry's rules, with a kind whose files are lists of tools' names.

use super::*;
use crate::calls;
use crate::catalog::status::Health;
use crate::catalog::{Catalog, Plugin, testing};
use crate::crypto::Digest;
use crate::events::{CallInfo, Event, Reload};
use crate::kind::{Artifact, Backend, Candidate, Kind};
use crate::model::{Manifest, Problem};
use crate::oauth::{self, Logins};
use crate::seal::Sealer;
use crate::store::{Identity, Store};
use futures_util::future::BoxFuture;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

#[derive(Default)]
struct Lists {
    is_disk_full: AtomicBool,
}

struct List(Digest, Arc<Manifest>);

impl Kind for Lists {
    fn inspect<'a>(self: Arc<Self>, file: Candidate<'a>) -> BoxFuture<'a, Result<Arc<dyn Artifact>, Problem>> {
        Box::pin(async move {
            let text = std::fs::read_to_string(&file.sources[0]).unwrap();
            if self.is_disk_full.load(SeqCst) {
                return Err(Problem::new("the disk is full").passing());
            }
            let names: Vec<_> = text.strip_prefix("tools: ").ok_or(Problem::new("it is no list"))?.split(' ').collect();
            Ok(Arc::new(List(file.digest, testing::manifest(&names).into())) as _)
        })
    }

    fn tidy(&self) {}
}

impl Artifact for List {
    fn digest(&self) -> Digest {
        self.0
    }

    fn manifest(&self) -> &Arc<Manifest> {
        &self.1
    }

    fn configure(self: Arc<Self>, config: Arc<PluginConfig>) -> Arc<dyn Backend> {
        Plugin::without_backend(config).backend
    }
}

struct Unobserved;

impl Observer for Unobserved {
    fn span(&self, _: &CallInfo) -> tracing::Span {
        tracing::Span::none()
    }

    fn record(&self, _: &Event) {}

    fn reloaded(&self, _: &str, _: Reload) {}
}

struct Bench {
    root: tempfile::TempDir,
    kind: Arc<Lists>,
    catalog: Arc<LiveCatalog>,
}

impl Bench {
    fn start(settings: &str) -> Self {
        let bench = Self { root: tempfile::tempdir().unwrap(), kind: Arc::default(), catalog: Arc::default() };
        let paths =
            Paths::new(Some(&bench.root.path().join("plugins")), Some(&bench.root.path().join("home"))).unwrap();
        bench.write("toolbay.toml", settings);
        let limits = Limits::new(Arc::default());
        let notices = Arc::<Notices>::default();
        let store = Arc::new(Store::new(Identity::Id("test".into()), None, &paths.state, &limits.settings).unwrap());
        let sealer = Arc::new(Sealer::new(None, paths.state.join("seal.key")).unwrap());
        let history = crate::history::History::new(store.clone(), Default::default());
        let pipeline = Pipeline::new(calls::Parts {
            catalog: bench.catalog.clone(),
            limits: limits.clone(),
            store: store.clone(),
            approvals: crate::approvals::Approvals::new(store.clone(), history.clone(), limits.settings.clone()),
            notices: notices.clone(),
            lifecycle: Arc::default(),
            sealer: sealer.clone(),
            observer: Arc::new(Unobserved),
        });
        let settings = SettingsFile::open(&paths).unwrap();
        let parts = Parts {
            folders: Arc::new(Folders::new(&paths)),
            intake: Intake::new(
                &paths,
                Kinds { components: bench.kind.clone(), servers: bench.kind.clone(), apis: bench.kind.clone() },
                limits.settings.component_size,
            ),
            catalog: bench.catalog.clone(),
            observer: Arc::new(Unobserved),
            rescan: Arc::default(),
            logins: Logins::new(oauth::Parts {
                store,
                sealer,
                server: limits.settings.clone(),
                settings: settings.applied(),
                lifecycle: Arc::default(),
            }),
            history,
            stop: CancellationToken::new(),
            paths,
            pipeline,
            limits,
            notices,
        };
        tokio::spawn(Registry::new(parts, settings, true).run());
        bench
    }

    fn write(&self, file: &str, text: &str) {
        crate::paths::write_shared(&self.root.path().join("plugins").join(file), text.as_bytes()).unwrap();
    }

    /// Waits for a catalog of which this holds.
    async fn until(&self, holds: impl Fn(&Catalog) -> bool) -> Arc<Catalog> {
        let mut publications = self.catalog.publications();
        let wait = publications.wait_for(|_| holds(&self.catalog.now()));
        tokio::time::timeout(Duration::from_secs(60), wait).await.expect("such a catalog").unwrap();
        self.catalog.now().clone()
    }

    async fn until_it_offers(&self, tool: &str) -> Arc<PluginConfig> {
        self.until(|catalog| catalog.tools.contains_key(tool)).await.tools[tool].plugin.config.clone()
    }

    async fn until_it_reports(&self, problem: &str) -> Arc<Catalog> {
        let has_it = |catalog: &Catalog| {
            catalog
                .statuses
                .iter()
                .filter_map(|status| status.problem.as_ref())
                .any(|one| one.summary.contains(problem))
        };
        self.until(has_it).await
    }
}

#[tokio::test]
async fn losing_a_grant_revokes_every_version_that_had_it_and_an_update_revokes_none() {
    let bench = Bench::start("[plugin.a]\nenv = { A = '1' }");
    bench.write("a.wasm", "tools: one");
    let first = bench.until_it_offers("one").await;
    bench.write("toolbay.toml", "[plugin.a]\nenv = { A = '1', B = '2' }\nprefix = 'a_'");
    bench.write("a.wasm", "tools: two");
    let second = bench.until_it_offers("a_two").await;
    assert!(first.is_still_granted().await);

    bench.write("toolbay.toml", "[plugin.a]\nenv = { A = '1' }");
    assert!(!second.is_still_granted().await);
    assert!(first.is_still_granted().await);

    std::fs::remove_file(bench.root.path().join("plugins/a.wasm")).unwrap();
    bench.until(|catalog| catalog.plugins.is_empty()).await;
    assert!(!first.is_still_granted().await);
}

#[tokio::test]
async fn a_broken_file_leaves_the_last_good_version_and_passing_trouble_passes() {
    let bench = Bench::start("# none");
    bench.write("a.wasm", "tools: one");
    bench.until_it_offers("one").await;
    bench.write("a.wasm", "junk");
    assert!(bench.until_it_reports("no list").await.tools.contains_key("one"));

    bench.kind.is_disk_full.store(true, SeqCst);
    bench.write("a.wasm", "tools: two");
    assert!(bench.until_it_reports("disk is full").await.tools.contains_key("one"));
    bench.kind.is_disk_full.store(false, SeqCst);
    bench.until_it_offers("two").await;
}

#[tokio::test]
async fn nothing_new_is_taken_in_while_the_settings_are_broken() {
    let bench = Bench::start("# none");
    bench.catalog.at(Stage::Complete).await;
    bench.write("toolbay.toml", "[plugin.a]\nhide = ['two']\ntypo = 1");
    bench.write("a.wasm", "tools: one two");
    let catalog = bench.until_it_reports("toolbay.toml is broken").await;
    assert_eq!((catalog.statuses[0].state, catalog.tools.len()), (Health::Failed, 0));
    bench.write("toolbay.toml", "[plugin.a]\nhide = ['two']");
    assert_eq!(bench.until(|catalog| !catalog.tools.is_empty()).await.tools.keys().collect::<Vec<_>>(), ["one"]);
}
