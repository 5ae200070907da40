//! How wasmtime is set up.

use std::hash::{DefaultHasher, Hash, Hasher};
use toolbay_core::limits::{DEEPEST_CALL, slots_at_depth};
use toolbay_core::settings::ServerSettings;
use wasmtime::{Config, Enabled, Engine, PoolingAllocationConfig, Strategy};

/// What one slot of the pool stands for. A component with more takes several slots.
pub const MEMORIES_PER_SLOT: u32 = 2;
pub const TABLES_PER_SLOT: u32 = 4;
pub const MOST_SLOTS: u32 = 8;
/// The default of 20,000 is too few for an interpreter with its libraries.
pub const TABLE_ELEMENTS: usize = 200_000;

/// An interpreter takes a frame of its own for each of its program's. The default of 512 KiB ends a
/// recursion in JavaScript before 1,000 calls, where Node.js allows about 11,000.
const GUEST_STACK: usize = 8 << 20;
/// For the host's functions that a guest calls, on the same stack.
const HOST_STACK: usize = 1536 << 10;

/// Under `ulimit -v`, a memory has this much address space to grow into before it must be moved.
const COMPACT_GROWTH: usize = 16 << 20;
/// That, and an instance's stack and guard pages.
pub const COMPACT_OVERHEAD: usize = COMPACT_GROWTH + GUEST_STACK + (4 << 20);

/// What `ulimit -v` allows, if that is too little for a pool, which reserves 4 GiB for each memory.
pub fn address_space_limit() -> Option<usize> {
    #[cfg(unix)]
    return rustix::process::getrlimit(rustix::process::Resource::As)
        .current
        .filter(|bytes| *bytes < 1 << 43)
        .map(|bytes| bytes as usize);
    #[cfg(not(unix))]
    None
}

fn config() -> Config {
    let mut config = Config::new();
    // Winch compiles faster, and has had sandbox escapes.
    config.strategy(Strategy::Cranelift).epoch_interruption(true);
    config.max_wasm_stack(GUEST_STACK).async_stack_size(GUEST_STACK + HOST_STACK);
    // A trap is reported with the guest's own message, so nothing needs a native backtrace.
    config.wasm_backtrace_max_frames(None).generate_address_map(false);
    #[cfg(not(windows))]
    config.native_unwind_info(false);
    // The code then checks each access, where otherwise it relies on the reservation around a memory.
    if address_space_limit().is_some() {
        config.memory_reservation(0).memory_guard_size(64 << 10).memory_reservation_for_growth(COMPACT_GROWTH as u64);
    }
    config
}

pub fn on_demand() -> wasmtime::Result<Engine> {
    Engine::new(&config())
}

/// A full pool fails rather than waits, so it has a slot for all that admission lets in.
pub fn serving(settings: &ServerSettings) -> wasmtime::Result<Engine> {
    // Windows would commit the tables of every slot at once, which is gigabytes.
    if cfg!(windows) || address_space_limit().is_some() {
        return on_demand();
    }
    // A component that is larger than all the slots of its depth or of the tasks may still run alone.
    let with_spare = |slots: usize| slots as u32 + MOST_SLOTS;
    let for_calls: u32 = (0..=DEEPEST_CALL).map(|depth| with_spare(slots_at_depth(settings.calls, depth))).sum();
    let slots = for_calls + with_spare(settings.tasks) + settings.idle_instances as u32;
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
    if PoolingAllocationConfig::is_pagemap_scan_available() {
        pool.pagemap_scan(Enabled::Yes).linear_memory_keep_resident(8 << 20).table_keep_resident(256 << 10);
    } else {
        pool.linear_memory_keep_resident(64 << 10).table_keep_resident(16 << 10);
    }
    Engine::new(config().allocation_strategy(pool)).or_else(|error| {
        tracing::warn!(
            "calls will be slower, as the system refused the address space for a pool of instances: {error:#}"
        );
        on_demand()
    })
}

pub fn code_version(engine: &Engine) -> String {
    let mut hasher = DefaultHasher::new();
    engine.precompile_compatibility_hash().hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}
