//! What all components share: the engine with its pool of instances, and the instances that are kept warm.

use crate::files::TmpFolders;
use crate::idle::Idle;
use crate::state::State;
use crate::ticker::Ticker;
use crate::{engine, imports};
use anyhow::Result;
use parking_lot::Mutex;
use std::sync::Arc;
use toolbay_core::limits::{Limits, Pool, Share};
use wasmtime::component::Linker;
use wasmtime::{Engine, EngineWeak};

/// How much memory the pool's unused slots may keep resident, once a burst of calls is over.
const MOST_KEPT_RESIDENT: usize = 128 << 20;

pub struct Sandbox {
    pub limits: Arc<Limits>,
    pub idle: Idle,
    /// Under `ulimit -v`, the part of the address space that instances may take. The host needs the
    /// rest, and would be aborted for lack of it.
    pub address_space: Option<Arc<Pool>>,
    /// Absent where only manifests run.
    pub tmp_folders: Option<Arc<TmpFolders>>,
    runtime: Mutex<Arc<Runtime>>,
    /// The engine before this one, which lives on until its last call has ended.
    replaced: Mutex<Option<EngineWeak>>,
}

/// An engine, with the host's imports linked.
pub struct Runtime {
    pub linker: Linker<State>,
    pub ticker: Arc<Ticker>,
}

impl Runtime {
    fn new(engine: &Engine) -> Result<Arc<Self>> {
        Ok(Arc::new(Self { linker: imports::linker(engine)?, ticker: Ticker::start(engine)? }))
    }
}

impl Sandbox {
    pub fn for_serving(limits: Arc<Limits>, tmp_folders: Arc<TmpFolders>) -> Result<Arc<Self>> {
        let sandbox = Self::new(&engine::serving(&limits.settings)?, limits, Some(tmp_folders))?;
        let weak = Arc::downgrade(&sandbox);
        sandbox
            .limits
            .evict_with(Box::new(move |plugin| weak.upgrade().is_some_and(|sandbox| sandbox.idle.evict(plugin))));
        Ok(sandbox)
    }

    pub fn for_compiling() -> Result<Arc<Self>> {
        Self::new(&engine::on_demand()?, Limits::new(Arc::default()), None)
    }

    fn new(engine: &Engine, limits: Arc<Limits>, tmp_folders: Option<Arc<TmpFolders>>) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            tmp_folders,
            idle: Idle::new(limits.settings.idle_instances),
            address_space: engine::address_space_limit().map(|limit| Pool::new(limit / 3, Share::HALF)),
            runtime: Runtime::new(engine)?.into(),
            replaced: Mutex::default(),
            limits,
        }))
    }

    pub fn runtime(&self) -> Arc<Runtime> {
        self.runtime.lock().clone()
    }

    /// A slot keeps some of its pages resident for the next call, and Wasmtime has no way to give them
    /// back but to drop the engine. Returns whether it was replaced; code must then be mapped again.
    pub fn replace_engine_if_bloated(&self) -> bool {
        let mut runtime = self.runtime.lock();
        let Some(pool) = runtime.linker.engine().pooling_allocator_metrics() else { return false };
        let is_bloated = pool.unused_memory_bytes_resident() + pool.unused_table_bytes_resident() > MOST_KEPT_RESIDENT;
        // While most of the warm slots are in use, they are earning their keep.
        if !is_bloated || pool.memories() > self.idle.count() + pool.unused_warm_memories() as usize {
            return false;
        }
        // Otherwise each long call could keep an engine of its own, with all that is resident in it.
        let mut replaced = self.replaced.lock();
        if replaced.as_ref().is_some_and(|engine| engine.upgrade().is_some()) {
            return false;
        }
        let fresh = engine::serving(&self.limits.settings).map_err(Into::into).and_then(|engine| Runtime::new(&engine));
        let Ok(fresh) = fresh else { return false };
        *replaced = Some(runtime.linker.engine().weak());
        *runtime = fresh;
        true
    }
}
