//! What the host keeps for one instance.

use super::memory::Limiter;
use super::net::Net;
use super::output::{Captured, Pipe};
use super::{Guest, Sandbox};
use crate::model::Call;
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use wasmtime::component::ResourceTable;
use wasmtime_wasi::{WasiCtx, WasiCtxBuilder, WasiCtxView, WasiView};
use wasmtime_wasi_http::{WasiHttpCtx, WasiHttpCtxView, WasiHttpView};

const MOST_DENIALS: usize = 8;

/// What a call has used and been refused. Streams and requests in flight share it.
pub struct Report {
    pub guest: Arc<Guest>,
    pub is_heavy: AtomicBool,
    pub output: Mutex<Captured>,
    pub http_requests: AtomicUsize,
    pub http_bytes: AtomicUsize,
    denials: Mutex<Vec<String>>,
}

impl Report {
    pub fn deny(&self, denial: String) {
        let mut denials = self.denials.lock();
        if denials.len() < MOST_DENIALS && !denials.contains(&denial) {
            denials.push(denial);
        }
    }

    pub fn take_denials(&self) -> Vec<String> {
        std::mem::take(&mut self.denials.lock())
    }
}

impl Drop for Report {
    fn drop(&mut self) {
        self.output.get_mut().flush(&self.guest.name);
    }
}

pub struct State {
    pub limiter: Limiter,
    pub report: Arc<Report>,
    /// Absent while the manifest runs.
    pub call: Option<Call>,
    /// Epochs that have passed while this call was running.
    pub ticks: u32,
    pub notices: usize,
    pub table: ResourceTable,
    /// Made on first use, which most light calls never reach.
    pub wasi: Option<WasiCtx>,
    http: WasiHttpCtx,
    net: Net,
}

impl State {
    pub fn new(sandbox: &Arc<Sandbox>, guest: &Arc<Guest>) -> Self {
        let report = Arc::new(Report {
            guest: guest.clone(),
            is_heavy: AtomicBool::new(false),
            output: Mutex::default(),
            http_requests: AtomicUsize::new(0),
            http_bytes: AtomicUsize::new(0),
            denials: Mutex::default(),
        });
        let (mut table, mut http) = (ResourceTable::new(), WasiHttpCtx::new());
        table.set_max_capacity(guest.settings.handles);
        http.set_field_size_limit(64 << 10);
        Self {
            limiter: Limiter::new(sandbox.clone(), guest.clone()),
            net: Net { report: report.clone(), server: sandbox.settings.clone() },
            report,
            call: None,
            ticks: 0,
            notices: 0,
            table,
            wasi: None,
            http,
        }
    }

    pub fn guest(&self) -> &Arc<Guest> {
        &self.limiter.guest
    }

    /// Gives a reused instance's next call its own allowances.
    pub fn reset(&mut self) {
        (self.call, self.ticks, self.notices) = (None, 0, 0);
        self.report.is_heavy.store(false, Relaxed);
        self.report.http_requests.store(0, Relaxed);
        self.report.http_bytes.store(0, Relaxed);
        std::mem::take(&mut *self.report.output.lock()).flush(&self.report.guest.name);
    }
}

/// WASI with the granted environment, and no files or sockets.
pub fn wasi_builder(report: &Arc<Report>) -> WasiCtxBuilder {
    let mut builder = WasiCtxBuilder::new();
    builder.stdout(Pipe(report.clone())).stderr(Pipe(report.clone())).max_random_size(1 << 20);
    builder.allow_tcp(false).allow_udp(false).allow_ip_name_lookup(false);
    for (name, value) in &report.guest.settings.env {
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
        WasiHttpCtxView { ctx: &mut self.http, table: &mut self.table, hooks: &mut self.net }
    }
}
