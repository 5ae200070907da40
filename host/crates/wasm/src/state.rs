//! What the host keeps for one instance.

use crate::backend::Guest;
use crate::files::OpenFiles;
use crate::http::Hooks;
use crate::memory::Limiter;
use crate::output::{Captured, Pipe};
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use toolbay_core::config::PluginConfig;
use toolbay_core::kind::Context;
use toolbay_core::model::{Carried, Denial};
use wasmtime::component::ResourceTable;
use wasmtime_wasi::{WasiCtx, WasiCtxBuilder, WasiCtxView, WasiView};
use wasmtime_wasi_http::{WasiHttpCtx, WasiHttpCtxView, WasiHttpView};

/// A call is heavy once this many epochs have passed while it ran. One or two can be chance.
const LIGHT_TICKS: u32 = 3;
/// On its plugin's own threads, a call holds nobody else up. If it paused there at once, it would wait
/// behind the rest of a burst, and all of those calls would have their instances at the same time.
const HEAVY_FIRST_TICKS: u32 = 12;

/// The part of an instance's state that is reached from outside its store: by its output streams, and
/// by whoever drives its call.
pub struct Report {
    pub config: Arc<PluginConfig>,
    pub is_heavy: AtomicBool,
    pub output: Mutex<Captured>,
}

impl Drop for Report {
    fn drop(&mut self) {
        self.output.get_mut().flush(&self.config);
    }
}

pub struct State {
    pub limiter: Limiter,
    pub report: Arc<Report>,
    /// Absent while the manifest runs, and between the calls of a reused instance.
    pub context: Option<Arc<dyn Context>>,
    pub carried: Carried,
    /// How many more epochs may pass before this call first pauses.
    pub ticks_to_pause: u32,
    pub notices: usize,
    /// How many files and folders this call has asked to open.
    pub opens: usize,
    pub table: ResourceTable,
    /// Made on first use, which most light calls never reach.
    pub wasi: Option<WasiCtx>,
    pub files: Option<Box<OpenFiles>>,
    http: WasiHttpCtx,
    hooks: Hooks,
}

impl State {
    pub fn new(guest: &Arc<Guest>) -> Self {
        let config = guest.config.clone();
        let mut table = ResourceTable::new();
        table.set_max_capacity(config.settings.handles);
        let mut http = WasiHttpCtx::new();
        http.set_field_size_limit(64 << 10);
        Self {
            limiter: Limiter::new(guest.clone()),
            report: Arc::new(Report { config, is_heavy: AtomicBool::new(false), output: Mutex::default() }),
            context: None,
            carried: Carried::default(),
            ticks_to_pause: LIGHT_TICKS,
            notices: 0,
            opens: 0,
            table,
            wasi: None,
            files: None,
            http,
            hooks: Hooks::default(),
        }
    }

    /// Marks the call as one for its plugin's own threads.
    pub fn become_heavy(&mut self) {
        if !self.report.is_heavy.swap(true, Relaxed) {
            self.ticks_to_pause = HEAVY_FIRST_TICKS;
        }
    }

    /// Whether a wait for the disk would hold up only this plugin.
    pub fn is_on_own_threads(&self) -> bool {
        self.report.is_heavy.load(Relaxed)
    }

    pub fn guest(&self) -> &Arc<Guest> {
        &self.limiter.guest
    }

    pub fn config(&self) -> &Arc<PluginConfig> {
        &self.report.config
    }

    pub fn deny(&self, denial: Denial) {
        if let Some(context) = &self.context {
            context.deny(denial);
        }
    }

    pub fn retract(&self, denial: &Denial) {
        if let Some(context) = &self.context {
            context.retract(denial);
        }
    }

    /// Lets go of the call that has ended, and gives a reused instance's next call its own allowances.
    pub fn reset(&mut self) {
        self.context = None;
        self.hooks = Hooks::default();
        self.carried = Carried::default();
        self.ticks_to_pause = LIGHT_TICKS;
        self.notices = 0;
        self.opens = 0;
        self.report.is_heavy.store(false, Relaxed);
        std::mem::take(&mut *self.report.output.lock()).flush(&self.report.config);
    }
}

/// WASI with the granted environment, no files, and none of Wasmtime's own sockets.
pub fn wasi_builder(report: &Arc<Report>) -> WasiCtxBuilder {
    let mut builder = WasiCtxBuilder::new();
    builder.stdout(Pipe(report.clone())).stderr(Pipe(report.clone())).max_random_size(1 << 20);
    builder.allow_tcp(false).allow_udp(false).allow_ip_name_lookup(false);
    for (name, value) in report.config.variables() {
        builder.env(name, value);
    }
    builder
}

impl WasiView for State {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: self.wasi.get_or_insert_with(|| wasi_builder(&self.report).build()), table: &mut self.table }
    }
}

impl WasiHttpView for State {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        if self.hooks.0.is_none() {
            self.hooks = Hooks(self.context.clone());
        }
        WasiHttpCtxView { ctx: &mut self.http, table: &mut self.table, hooks: &mut self.hooks }
    }
}
