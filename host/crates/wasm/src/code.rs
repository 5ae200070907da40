//! A compiled component, linked and ready to instantiate.

use crate::engine::{MEMORIES_PER_SLOT, MOST_SLOTS, TABLE_ELEMENTS, TABLES_PER_SLOT};
use crate::plain;
use crate::sandbox::Runtime;
use crate::state::State;
use crate::ticker::Ticker;
use anyhow::{Context, Result, ensure};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use toolbay_core::kind::Footprint;
use toolbay_core::limits::Charge;
use wasmtime::component::{Component, ComponentExportIndex, InstancePre};

pub struct Code {
    pub pre: InstancePre<State>,
    pub exports: Exports,
    /// A plain component's functions, by the name of their tools.
    pub functions: BTreeMap<String, plain::Function>,
    pub footprint: Footprint,
    /// Of the engine that the code is for.
    pub ticker: Arc<Ticker>,
    /// Whether the export that calls a tool has been found to have the right type.
    pub is_call_checked: AtomicBool,
    is_retired: AtomicBool,
    descriptor: Option<Charge>,
}

impl Code {
    /// Says that no instance of this mapping is to be kept.
    pub fn retire(&self) {
        self.is_retired.store(true, Relaxed);
    }

    pub fn is_retired(&self) -> bool {
        self.is_retired.load(Relaxed)
    }
}

/// Whether the file lies on a file system that is mounted `noexec`, so that it cannot be mapped as code.
fn is_noexec(file: &File) -> bool {
    #[cfg(target_os = "linux")]
    return rustix::fs::fstatvfs(file).is_ok_and(|found| found.f_flag.contains(rustix::fs::StatVfsMountFlags::NOEXEC));
    #[cfg(not(target_os = "linux"))]
    {
        _ = file;
        false
    }
}

pub struct Exports {
    pub describe: Option<ComponentExportIndex>,
    pub call: Option<ComponentExportIndex>,
    pub read: Option<ComponentExportIndex>,
    pub enumerate: Option<ComponentExportIndex>,
    pub prompt: Option<ComponentExportIndex>,
    pub complete: Option<ComponentExportIndex>,
    pub changes: Option<ComponentExportIndex>,
}

/// Wasmtime opens a component by its path. Linux has one that leads to the very file that was checked.
fn path_of(file: &File, opened_at: &Path) -> PathBuf {
    #[cfg(unix)]
    if cfg!(target_os = "linux") {
        return format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(file)).into();
    }
    _ = file;
    opened_at.into()
}

impl Runtime {
    /// Maps compiled code. The file, which was opened at `path`, must be an intact entry of the cache.
    pub fn load(&self, mut file: File, path: &Path, descriptor: Charge) -> Result<Code> {
        let engine = self.linker.engine();
        // SAFETY, for both: only this user can write to the cache, its files are replaced by rename and
        // never changed in place, and this one has its checksum. Wasmtime refuses one from another engine.
        let component = if is_noexec(&file) {
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes)?;
            unsafe { Component::deserialize(engine, bytes) }?
        } else {
            unsafe { Component::deserialize_file(engine, path_of(&file, path)) }?
        };
        let mut code = self.link(component)?;
        code.descriptor = Some(descriptor);
        Ok(code)
    }

    pub fn link(&self, component: Component) -> Result<Code> {
        let pre = self.linker.instantiate_pre(&component).map_err(anyhow::Error::from);
        let pre = pre.context("it imports what Toolbay does not provide, which is WASI 0.2, wasi:config, wasi:keyvalue, wasi:logging, toolbay:calls@1 and toolbay:plugin@1")?;
        let find = |interface: &str, function: &str| {
            let interface = component.get_export_index(None, format!("toolbay:plugin/{interface}@1.0.0").as_str())?;
            component.get_export_index(Some(&interface), function)
        };
        let exports = Exports {
            describe: find("manifest", "describe"),
            call: find("tools", "call"),
            read: find("resources", "read"),
            enumerate: find("resources", "enumerate"),
            prompt: find("prompts", "get"),
            complete: find("completion", "complete"),
            changes: find("dynamic", "current"),
        };
        let needs = component.resources_required().context("it instantiates modules that it does not hold")?;
        // One more memory is counted for a garbage-collected heap.
        let slots =
            (needs.num_memories + 1).div_ceil(MEMORIES_PER_SLOT).max(needs.num_tables.div_ceil(TABLES_PER_SLOT));
        let most_memories = MOST_SLOTS * MEMORIES_PER_SLOT;
        let most_tables = MOST_SLOTS * TABLES_PER_SLOT;
        ensure!(
            needs.num_memories <= most_memories
                && needs.num_tables <= most_tables
                && needs.max_initial_table_size.unwrap_or(0) <= TABLE_ELEMENTS as u64,
            "it cannot be instantiated: a component may have {most_memories} memories, and {most_tables} tables of {TABLE_ELEMENTS} elements"
        );
        let initial_memory = (needs.max_initial_memory_size.unwrap_or(0).min(1 << 20) as usize) << 16;
        Ok(Code {
            functions: if exports.describe.is_none() { plain::functions(&component) } else { BTreeMap::new() },
            footprint: Footprint { slots: slots as usize, initial_memory },
            ticker: self.ticker.clone(),
            is_call_checked: AtomicBool::new(false),
            is_retired: AtomicBool::new(false),
            descriptor: None,
            exports,
            pre,
        })
    }
}
