//! Runs components within their grants and limits. The only module that names wasmtime.

pub mod address;
mod admission;
mod bindings;
mod code;
mod convert;
mod describe;
mod engine;
mod files;
mod idle;
mod imports;
mod instance;
mod memory;
mod net;
mod output;
pub mod plain;
mod state;
mod ticker;
mod usage;

pub use code::Code;
pub use describe::Compiler;

use crate::model::{Call, Manifest, Outcome, Stop};
use crate::settings::{PluginSettings, ServerSettings};
use crate::store::Store;
use admission::Admission;
use instance::Instance;
use state::State;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::task::Poll;
use tokio_util::task::AbortOnDropHandle;

pub struct Sandbox {
    linker: wasmtime::component::Linker<State>,
    settings: Arc<ServerSettings>,
    store: Option<Arc<Store>>,
    ticker: Arc<ticker::Ticker>,
    calls: Arc<Admission>,
    tasks: Arc<Admission>,
    idle: idle::Idle,
    usage: usage::ByName,
    memory: AtomicUsize,
    is_project: bool,
}

/// One version of a plugin under one version of its settings.
pub struct Guest {
    pub name: Arc<str>,
    pub settings: PluginSettings,
    pub manifest: Arc<Manifest>,
    usage: Arc<usage::Usage>,
    clients: net::Clients,
    retired: AtomicBool,
    /// It is served by `toolbay dev`.
    is_project: bool,
}

impl Guest {
    /// Running calls finish, but no instance of this guest is kept any longer.
    pub fn retire(&self) {
        self.retired.store(true, Relaxed);
    }

    /// The end of a sentence that names a limit.
    fn setting(&self, key: &str) -> String {
        format!("(`{key}` under [plugin.{}])", self.name)
    }

    /// The end of a sentence that names a denial.
    pub fn how_to_allow(&self) -> String {
        self.how_to("allow")
    }

    pub fn how_to(&self, verb: &str) -> String {
        match self.is_project {
            true => format!("its author can {verb} it under [plugin.{}] in the project's toolbay.toml", self.name),
            false => format!("the operator can {verb} it with \"toolbay grant {}\"", self.name),
        }
    }
}

impl Sandbox {
    pub fn new(settings: Arc<ServerSettings>, store: Arc<Store>, is_project: bool) -> anyhow::Result<Arc<Self>> {
        Self::with_engine(engine::serving(&settings)?, settings, Some(store), is_project)
    }

    fn with_engine(
        engine: wasmtime::Engine,
        settings: Arc<ServerSettings>,
        store: Option<Arc<Store>>,
        is_project: bool,
    ) -> anyhow::Result<Arc<Self>> {
        Ok(Arc::new(Self {
            linker: imports::linker(&engine)?,
            ticker: ticker::Ticker::start(&engine)?,
            calls: Admission::new(settings.calls, settings.queue, false),
            tasks: Admission::new(settings.tasks, settings.queue, true),
            idle: idle::Idle::new(settings.idle_instances),
            usage: usage::ByName::default(),
            memory: AtomicUsize::new(0),
            settings,
            store,
            is_project,
        }))
    }

    /// Differs wherever compiled code is not interchangeable.
    pub fn code_version(&self) -> String {
        engine::code_version(self.linker.engine())
    }

    /// The folders in `settings` must have been checked, and hold no symbolic link.
    pub fn guest(&self, name: &str, settings: PluginSettings, manifest: Arc<Manifest>) -> Arc<Guest> {
        let name: Arc<str> = name.into();
        let usage = self.usage.of(&name);
        Arc::new(Guest {
            name,
            settings,
            manifest,
            usage,
            clients: net::Clients::default(),
            retired: AtomicBool::new(false),
            is_project: self.is_project,
        })
    }

    /// Drops the idle instances that are old or whose guest has retired.
    pub fn tidy(&self) {
        self.idle.tidy();
    }

    /// Dropping the future stops the work.
    pub async fn run(self: &Arc<Self>, guest: &Arc<Guest>, code: &Arc<Code>, call: Call) -> Outcome {
        let (settings, caller) = (&guest.settings, &call.audience.caller().id);
        let (admission, time, key) = match call.is_task {
            true => (&self.tasks, settings.task_timeout, "task_timeout"),
            false => (&self.calls, settings.timeout, "timeout"),
        };
        let slot = match admission.enter(guest, code, caller, time).await {
            Ok(slot) => slot,
            Err(refusal) => return Outcome::fault(refusal),
        };
        let instance = match self.idle.take(guest, caller) {
            Some(instance) => instance,
            None => Instance::new(self, guest, code),
        };
        let report = instance.report();
        // The slot goes with the instance, wherever that ends up running.
        let work = Box::pin(async move {
            let _slot = slot;
            instance.serve(call).await
        });
        let result = tokio::time::timeout(time.0, self.drive(work, &report.is_heavy)).await;
        let late = || format!("{} ran out of time: a call may take {time} {}", guest.name, guest.setting(key));
        result.unwrap_or_else(|_| Outcome { result: Err(Stop::Fault(late())), denials: report.take_denials() })
    }

    /// Runs a call where it is for as long as it is light. One that computes for longer moves to
    /// threads of lower priority, so that it delays no other call and no transport.
    async fn drive(
        &self,
        work: std::pin::Pin<Box<impl Future<Output = Outcome> + Send + 'static>>,
        is_heavy: &AtomicBool,
    ) -> Outcome {
        let mut work = self.ticker.clone().during(work);
        let light = std::future::poll_fn(|cx| match std::pin::Pin::new(&mut work).poll(cx) {
            Poll::Pending if is_heavy.load(Relaxed) => Poll::Ready(None),
            other => other.map(Some),
        });
        match light.await {
            Some(outcome) => outcome,
            None => AbortOnDropHandle::new(engine::heavy_threads().spawn(work))
                .await
                .unwrap_or_else(|error| Outcome::fault(format!("the call was lost: {error}"))),
        }
    }
}
