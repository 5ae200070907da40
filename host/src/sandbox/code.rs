//! A compiled component, linked and ready to instantiate.

use super::engine::{MEMORIES_PER_SLOT, TABLES_PER_SLOT};
use super::state::State;
use super::{Sandbox, plain};
use anyhow::{Context, Result};
use std::collections::BTreeMap;
use std::path::Path;
use wasmtime::component::{Component, ComponentExportIndex, InstancePre};

pub struct Code {
    pub(super) pre: InstancePre<State>,
    pub(super) exports: Exports,
    /// A plain component's functions, by the name of their tools.
    pub(super) functions: BTreeMap<String, plain::Function>,
    pub(super) slots: usize,
    pub(super) initial_memory: usize,
}

pub(super) struct Exports {
    pub describe: Option<ComponentExportIndex>,
    pub call: Option<ComponentExportIndex>,
    pub read: Option<ComponentExportIndex>,
    pub enumerate: Option<ComponentExportIndex>,
    pub prompt: Option<ComponentExportIndex>,
    pub complete: Option<ComponentExportIndex>,
    pub changes: Option<ComponentExportIndex>,
}

impl Sandbox {
    /// Maps compiled code. The file must be one that a `Compiler` wrote into the private cache.
    pub fn load(&self, file: &Path) -> Result<Code> {
        // SAFETY: only this user can write to the cache, and its files are replaced by rename,
        // never changed in place. Wasmtime refuses one that is truncated or from another engine.
        self.link(unsafe { Component::deserialize_file(self.linker.engine(), file) }?)
    }

    pub(super) fn link(&self, component: Component) -> Result<Code> {
        let pre = self.linker.instantiate_pre(&component).map_err(anyhow::Error::from);
        let pre = pre.context("it imports what Toolbay does not provide, which is WASI 0.2 and toolbay:plugin@1")?;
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
        Ok(Code {
            functions: if exports.describe.is_none() { plain::functions(&component) } else { BTreeMap::new() },
            // One more memory is counted for a garbage-collected heap.
            slots: (needs.num_memories + 1).div_ceil(MEMORIES_PER_SLOT).max(needs.num_tables.div_ceil(TABLES_PER_SLOT))
                as usize,
            initial_memory: (needs.max_initial_memory_size.unwrap_or(0).min(1 << 20) as usize) << 16,
            exports,
            pre,
        })
    }
}
