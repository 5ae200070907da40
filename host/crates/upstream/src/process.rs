//! A server's process, from its start to its end.

mod plan;
mod stderr;

pub use plan::{Executable, HOME, is_provided};
pub use stderr::Stderr;

use crate::client::{self, Connection, Outbox, Wire};
use crate::gateway::{Authority, Gateway};
use std::path::Path;
use std::process::ExitStatus;
use std::sync::Arc;
use std::time::Duration;
use tokio::time::{Instant, timeout};
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::AbortOnDropHandle;
use toolbay_confine::{self as confine, Mechanism, Meter, Spawned};
use toolbay_core::config::PluginConfig;
use toolbay_core::egress::CallEgress;
use toolbay_core::lifecycle::Lifecycle;
use toolbay_core::limits::{Charge, MemoryCharge};
use toolbay_core::model::{Fault, Limit};
use toolbay_core::paths::Paths;
use toolbay_core::settings::Settings;
use toolbay_core::text::visible;

/// How often memory and processes are counted.
const METER_INTERVAL: Duration = Duration::from_millis(200);
/// A process is charged for this much while it starts, so that one which could not grow is not started.
const STARTING_SIZE: usize = 96 << 20;
const STARTING_TIME: Duration = Duration::from_secs(2);
/// How long a server has to exit by itself once its input is closed.
const GRACE: Duration = Duration::from_secs(1);
/// Its pipes, its launcher, and the sockets and folders that every sandbox has.
const DESCRIPTORS: usize = 10;

/// What a process is started from.
pub struct Start<'a> {
    pub config: &'a Arc<PluginConfig>,
    pub executable: &'a Arc<Executable>,
    pub home: &'a Path,
    pub paths: &'a Paths,
    /// Every plugin's, for where their secrets are kept.
    pub settings: Arc<Settings>,
    pub lifecycle: &'a Lifecycle,
    pub egress: Arc<CallEgress>,
    pub authority: &'a Authority,
}

/// The process is asked to stop when this is dropped.
pub struct Running {
    pub connection: Arc<Connection>,
    pub stderr: Arc<Stderr>,
    /// Absent for a process that is not confined.
    gateway: Option<Arc<Gateway>>,
    _stop: DropGuard,
}

impl Running {
    /// Makes sure that each connection which has been refused is among the denials.
    pub fn catch_up(&self) {
        if let Some(gateway) = &self.gateway {
            gateway.catch_up();
        }
    }
}

/// Says what makes confinement possible on a machine that lacks this.
pub fn cure(lacks: Mechanism) -> &'static str {
    match lacks {
        Mechanism::Linux => "processes are confined on Linux alone; run Toolbay in a Linux virtual machine or in WSL 2",
        Mechanism::Namespaces => {
            "this user may not use namespaces; on Ubuntu give Toolbay an AppArmor profile with `userns,`, in Docker \
             use a seccomp profile that allows them, and elsewhere raise `user.max_user_namespaces`"
        }
        Mechanism::OwnProc => "a container hides parts of /proc; start it with `--security-opt systempaths=unconfined`",
        Mechanism::Landlock => "it needs Linux 5.14 or newer, with `landlock` among the security modules (`lsm=`)",
        Mechanism::Seccomp => "it needs a kernel with seccomp filters, on x86-64, Arm64 or RISC-V",
    }
}

/// Completes "NAME cannot run: ".
pub fn cannot_confine(lacks: Mechanism, cause: &str) -> String {
    format!("it cannot be confined here ({cause}): {}; \"toolbay doctor\" says more", cure(lacks))
}

pub async fn start(start: Start<'_>) -> Result<Running, Fault> {
    let config = start.config.clone();
    let starting_size = STARTING_SIZE.min(config.settings.memory.bytes());
    let memory = config.charge_memory(starting_size)?;
    let plan = plan::make(&start).await?;
    let ports = plan.confinement.as_ref().map_or(0, |confinement| confinement.ports.len());
    let descriptors = config.account.take_descriptors(DESCRIPTORS + ports)?;
    let spawned = confine::spawn(&plan).await.map_err(|error| not_started(&config, error))?;
    let Spawned { process, input, output, errors, inside } = spawned;

    let stderr = Arc::new(Stderr::new(config.clone()));
    let outbox = Arc::new(Outbox::new(input));
    let connection = Arc::new(Connection::new(config.clone(), outbox.clone()));
    let mut chores = vec![spawn(outbox.clone().write_queued())];
    let mut gateway = None;
    let mut meter = None;
    if let Some(inside) = inside {
        let opened = Gateway::new(config.clone(), start.egress, start.authority.clone(), inside.refusals);
        let serving = opened.clone().serve(inside.names, inside.listeners);
        chores.push(spawn(serving.map_err(|error| not_started(&config, error.into()))?));
        gateway = Some(opened);
        meter = Some(Arc::new(inside.meter));
    }
    let stop = start.lifecycle.abandon.child_token();
    let watched = Watched {
        readers: [spawn(client::read(output, connection.clone(), stderr.clone())), spawn(stderr.clone().read(errors))],
        connection: connection.clone(),
        stderr: stderr.clone(),
        executable: start.executable.clone(),
        outbox,
        _chores: chores,
        _descriptors: descriptors,
        config,
        process,
    };
    start.lifecycle.tasks.spawn(watched.run(meter, memory, stop.clone()));
    Ok(Running { connection, stderr, gateway, _stop: stop.drop_guard() })
}

fn spawn(work: impl Future<Output = ()> + Send + 'static) -> AbortOnDropHandle<()> {
    AbortOnDropHandle::new(tokio::spawn(work))
}

fn not_started(config: &PluginConfig, error: confine::Error) -> Fault {
    Fault::Unavailable(match error {
        confine::Error::Unavailable { lacks, cause } => cannot_confine(lacks, &cause),
        // Callers read this, and the folders that are shown to a process are the operator's business.
        confine::Error::Unopened(cause) => {
            tracing::error!("{}: {}", config.name, visible(&cause));
            "a folder that it needs cannot be opened; the log says which".into()
        }
        confine::Error::Failed(cause) => visible(&cause).into_owned(),
    })
}

struct Watched {
    config: Arc<PluginConfig>,
    process: confine::Process,
    outbox: Arc<Outbox>,
    connection: Arc<Connection>,
    stderr: Arc<Stderr>,
    executable: Arc<Executable>,
    readers: [AbortOnDropHandle<()>; 2],
    _chores: Vec<AbortOnDropHandle<()>>,
    _descriptors: Charge,
}

enum End {
    Exited(Option<ExitStatus>),
    Exceeded(Limit),
    Stopped,
}

impl Watched {
    async fn run(mut self, meter: Option<Arc<Meter>>, memory: MemoryCharge, stop: CancellationToken) {
        let end = tokio::select! {
            status = self.process.wait() => End::Exited(status.ok()),
            limit = exceeded(&self.config, meter, memory) => End::Exceeded(limit),
            () = self.config.revoked.cancelled() => End::Stopped,
            () = stop.cancelled() => {
                self.outbox.close();
                _ = self.config.revoked.run_until_cancelled(timeout(GRACE, self.process.wait())).await;
                End::Stopped
            }
        };
        self.process.kill();
        _ = self.process.wait().await;
        // It may have answered just before it ended, and its last words come last.
        _ = timeout(GRACE, futures_util::future::join_all(self.readers)).await;
        let fault = match end {
            End::Stopped => Fault::Unavailable("it was stopped".into()),
            End::Exceeded(limit) => limit.into(),
            End::Exited(status) => {
                let last_words = self.stderr.last_words() + &self.executable.remark();
                Fault::Crashed { cause: status.map(cause_of), last_words }
            }
        };
        self.connection.end(fault);
    }
}

fn cause_of(status: ExitStatus) -> String {
    match status.code() {
        Some(code @ 129..=192) => format!("signal {}", code - 128),
        Some(code) => format!("exit status {code}"),
        None => status.to_string(),
    }
}

/// Keeps the plugin charged for what its processes take, and returns once that is too much.
async fn exceeded(config: &PluginConfig, meter: Option<Arc<Meter>>, mut charge: MemoryCharge) -> Limit {
    let Some(meter) = meter else { return std::future::pending().await };
    let settings = &config.settings;
    let started = Instant::now();
    loop {
        tokio::time::sleep(METER_INTERVAL).await;
        let meter = meter.clone();
        let usage = tokio::task::spawn_blocking(move || meter.read()).await.unwrap_or_default();
        let memory = usage.memory as usize;
        if usage.processes > settings.processes.get() as u64 {
            return Limit::Processes;
        }
        if memory > settings.memory.bytes() {
            return Limit::Memory;
        }
        if let Some(more) = memory.checked_sub(charge.bytes()) {
            if let Err(limit) = charge.grow(more, settings.total_memory) {
                return limit;
            }
        } else if started.elapsed() > STARTING_TIME {
            charge.shrink(charge.bytes() - memory);
        }
    }
}
