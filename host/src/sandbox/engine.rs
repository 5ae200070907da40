//! How wasmtime is set up.

use crate::settings::ServerSettings;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;
use tokio::runtime::Runtime;
use wasmtime::{Config, Enabled, Engine, PoolingAllocationConfig, Strategy};

/// What one slot of the pool stands for. A component with more takes several slots.
pub const MEMORIES_PER_SLOT: u32 = 2;
pub const TABLES_PER_SLOT: u32 = 4;
const MOST_SLOTS: u32 = 8;
/// The default of 20,000 is too few for an interpreter with its libraries.
pub const TABLE_ELEMENTS: usize = 200_000;

fn config() -> Config {
    let mut config = Config::new();
    // Winch compiles faster, and has had sandbox escapes.
    config.strategy(Strategy::Cranelift).epoch_interruption(true);
    // A trap is reported with the guest's own message, so nothing needs a native backtrace.
    config.wasm_backtrace_max_frames(None).generate_address_map(false);
    #[cfg(not(windows))]
    config.native_unwind_info(false);
    config
}

pub fn compiling() -> wasmtime::Result<Engine> {
    Engine::new(&config())
}

/// A full pool fails rather than waits, so it has a slot for all that admission lets in.
pub fn serving(settings: &ServerSettings) -> wasmtime::Result<Engine> {
    let slots = (settings.calls + settings.tasks + settings.idle_instances) as u32 + 2 * MOST_SLOTS;
    let mut pool = PoolingAllocationConfig::new();
    pool.total_component_instances(slots)
        .total_stacks(slots)
        .total_gc_heaps(slots)
        .total_memories(slots * MEMORIES_PER_SLOT)
        .total_tables(slots * TABLES_PER_SLOT)
        .total_core_instances(slots * 256)
        .max_core_instances_per_component(256)
        .max_memories_per_component(MOST_SLOTS * MEMORIES_PER_SLOT)
        .max_memories_per_module(MOST_SLOTS * MEMORIES_PER_SLOT)
        .max_tables_per_component(MOST_SLOTS * TABLES_PER_SLOT)
        .max_tables_per_module(MOST_SLOTS * TABLES_PER_SLOT)
        .max_component_instance_size(4 << 20)
        .max_core_instance_size(4 << 20)
        .table_elements(TABLE_ELEMENTS)
        .max_unused_warm_slots(32);
    // With the scan, a slot is reset by rewriting just the pages that a call dirtied. Without it,
    // all that stays resident is rewritten after every call, so little does.
    match PoolingAllocationConfig::is_pagemap_scan_available() {
        true => pool.pagemap_scan(Enabled::Yes).linear_memory_keep_resident(8 << 20).table_keep_resident(256 << 10),
        false => pool.linear_memory_keep_resident(64 << 10).table_keep_resident(16 << 10),
    };
    Engine::new(config().allocation_strategy(pool)).or_else(|error| {
        tracing::warn!(
            "calls will be slower, as the system refused the address space for a pool of instances: {error:#}"
        );
        compiling()
    })
}

pub fn code_version(engine: &Engine) -> String {
    let mut hasher = DefaultHasher::new();
    engine.precompile_compatibility_hash().hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

pub fn heavy_threads() -> &'static Runtime {
    static THREADS: LazyLock<Runtime> = LazyLock::new(|| {
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        // Only Linux gives each thread a priority of its own.
        #[cfg(target_os = "linux")]
        builder.on_thread_start(|| _ = rustix::process::nice(5));
        builder.thread_name("heavy-calls").enable_all().build().expect("the system can start threads")
    });
    &THREADS
}
