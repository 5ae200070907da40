//! Running one plugin's calls.

use crate::code::Code;
use crate::compiler::Compiled;
use crate::files::KnownFolders;
use crate::habit::Habit;
use crate::instance::Instance;
use crate::sandbox::Sandbox;
use futures_util::future::BoxFuture;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::Poll;
use std::time::{Duration, Instant};
use toolbay_core::config::PluginConfig;
use toolbay_core::kind::{Backend, Call, Footprint};
use toolbay_core::model::{Fault, Output, Stop};

/// A plugin as its instances know it.
pub struct Guest {
    pub config: Arc<PluginConfig>,
    pub sandbox: Arc<Sandbox>,
    pub folders: KnownFolders,
    habit: Habit,
    is_retired: AtomicBool,
}

impl Guest {
    pub fn new(config: Arc<PluginConfig>, sandbox: Arc<Sandbox>) -> Arc<Self> {
        Arc::new(Self {
            config,
            sandbox,
            folders: KnownFolders::default(),
            habit: Habit::default(),
            is_retired: AtomicBool::new(false),
        })
    }

    pub fn is_retired(&self) -> bool {
        self.is_retired.load(Relaxed)
    }

    pub fn has_folders(&self) -> bool {
        !self.config.settings.read.is_empty() || !self.config.settings.write.is_empty()
    }

    fn instance_for(self: &Arc<Self>, call: &Call, code: Arc<Code>) -> Result<Instance, Fault> {
        let kept = self.sandbox.idle.take(self, &call.context.caller().id);
        let mut instance = kept.unwrap_or_else(|| Instance::new(self, code));
        // Opening a file or looking up a name takes a thread.
        if self.has_folders() || self.config.manifest.tmp || self.config.settings.has_network() {
            instance.threads = Some(self.config.account.threads()?);
        }
        Ok(instance)
    }
}

pub struct ComponentBackend {
    pub guest: Arc<Guest>,
    pub compiled: Arc<Compiled>,
}

impl Backend for ComponentBackend {
    fn ready(&self) -> Option<Footprint> {
        self.compiled.mapped().as_ref().map(|code| code.footprint)
    }

    fn prepare(&self) -> BoxFuture<'_, Result<Footprint, Fault>> {
        Box::pin(async { Ok(self.compiled.code_to_run().await?.footprint) })
    }

    fn run(&self, call: Call) -> BoxFuture<'_, Result<Output, Stop>> {
        Box::pin(async move {
            let guest = &self.guest;
            let code = self.compiled.code_to_run().await?;
            if guest.habit.is_heavy() {
                return guest.config.account.threads()?.run(start_heavy(guest.clone(), code, call)).await?;
            }
            let instance = guest.instance_for(&call, code)?;
            let report = instance.report();
            let threads = instance.threads.clone();
            let mut work = timed(instance, call);

            // A call runs where it is for as long as it is light, which spares most calls a change of
            // thread. One that computes for longer moves to its plugin's own threads.
            let while_light = std::future::poll_fn(|cx| {
                // Its plugin's other calls may have proved heavy while it waited.
                if guest.habit.is_heavy() {
                    return Poll::Ready(None);
                }
                let _entered = threads.as_ref().map(|threads| threads.enter());
                match Pin::new(&mut work).poll(cx) {
                    Poll::Pending if report.is_heavy.load(Relaxed) => Poll::Ready(None),
                    other => other.map(Some),
                }
            });
            match while_light.await {
                Some(result) => result,
                None => guest.config.account.threads()?.run(work).await?,
            }
        })
    }

    fn retire(&self) {
        self.guest.is_retired.store(true, Relaxed);
    }
}

/// Takes an instance only once a thread is free for it, so that the calls of a burst can reuse a few.
async fn start_heavy(guest: Arc<Guest>, code: Arc<Code>, call: Call) -> Result<Output, Stop> {
    let mut instance = guest.instance_for(&call, code)?;
    instance.store.data_mut().become_heavy();
    timed(instance, call).await
}

/// Serves a call, and adds the time for which that holds a thread to its plugin's habit.
fn timed(instance: Instance, call: Call) -> impl Future<Output = Result<Output, Stop>> + Unpin {
    let guest = instance.guest().clone();
    let mut work = instance.ticker().during(Box::pin(instance.serve(call)));
    let mut spent = Duration::ZERO;
    std::future::poll_fn(move |cx| {
        let started = Instant::now();
        let polled = Pin::new(&mut work).poll(cx);
        guest.habit.add_time(&mut spent, started.elapsed());
        if polled.is_ready() {
            guest.habit.end_call(spent);
        }
        polled
    })
}
