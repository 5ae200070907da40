//! One instance of a component, and a call of it.

use crate::backend::Guest;
use crate::bindings::{completion, dynamic, prompts, resources, tools, types};
use crate::code::Code;
use crate::convert::Converter;
use crate::state::{Report, State};
use crate::ticker::Ticker;
use crate::{files, plain};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use toolbay_core::kind::Call;
use toolbay_core::limits::Threads;
use toolbay_core::model::{Fault, Limit, Operation, Output, Stop, Suggestions};
use toolbay_core::settings::Instances;
use toolbay_core::text::{shortened, visible};
use wasmtime::component::{ComponentExportIndex, ComponentNamedList, Lift, Lower, TypedFunc};
use wasmtime::{Store, Trap, UpdateDeadline};

/// The least that one host call may carry, however small the limit on results is.
pub const LEAST_TRANSFER: usize = 8 << 20;

pub struct Instance {
    pub(crate) store: Store<State>,
    code: Arc<Code>,
    started: Option<wasmtime::component::Instance>,
    /// Where its file operations and requests run. They may outlast a call of a reused instance.
    pub threads: Option<Arc<Threads>>,
}

type Returned<T> = Result<T, types::Interruption>;
type Failed<T> = Result<T, types::Failure>;

fn not_exported() -> Fault {
    Fault::Unavailable("it does not export the interface that would serve this".into())
}

impl Instance {
    pub fn new(guest: &Arc<Guest>, code: Arc<Code>) -> Self {
        let config = &guest.config;
        let mut store = Store::new(code.pre.engine(), State::new(guest));
        store.limiter(|state| &mut state.limiter);
        let transfer = config.settings.result_size.bytes().max(LEAST_TRANSFER) + (64 << 10);
        store.set_hostcall_fuel(if config.manifest.plain { transfer * plain::INFLATION } else { transfer });
        store.set_max_component_handles(config.settings.handles.saturating_mul(2));
        store.epoch_deadline_callback(|mut store| {
            let state = store.data_mut();
            state.ticks_to_pause = state.ticks_to_pause.saturating_sub(1);
            if state.ticks_to_pause > 0 {
                return Ok(UpdateDeadline::Continue(1));
            }
            state.become_heavy();
            Ok(UpdateDeadline::YieldCustom(1, Box::pin(tokio::task::yield_now())))
        });
        Self { store, code, started: None, threads: None }
    }

    pub fn guest(&self) -> &Arc<Guest> {
        self.store.data().guest()
    }

    pub fn slots(&self) -> usize {
        self.code.footprint.slots
    }

    pub fn ticker(&self) -> Arc<Ticker> {
        self.code.ticker.clone()
    }

    pub fn is_retired(&self) -> bool {
        self.guest().is_retired() || self.code.is_retired()
    }

    pub fn report(&self) -> Arc<Report> {
        self.store.data().report.clone()
    }

    /// Afterwards the instance is dropped, or kept for the same caller if it is to be reused.
    pub async fn serve(self, Call { context, carried, slot }: Call) -> Result<Output, Stop> {
        // Locals are dropped in reverse, so the slot is free only once the instance has left the pool.
        let _slot = slot;
        let mut instance = self;
        let state = instance.store.data_mut();
        state.context = Some(context.clone());
        state.carried = carried;
        let used_before = state.limiter.used();
        let result = instance.perform(context.operation()).await.map_err(|error| instance.explain(error))?;

        let settings = &instance.guest().config.settings;
        if settings.instances == Instances::Reused && !instance.is_retired() {
            // One whose memory creeps up from call to call is replaced before some call hits the limit.
            let used = instance.store.data().limiter.used();
            let is_worn = (1..used).contains(&used_before) && used > settings.memory.bytes() / 4 * 3;
            if !is_worn {
                instance.store.data_mut().reset();
                instance.guest().sandbox.clone().idle.keep(instance, context.caller().id.clone());
            }
        }
        result
    }

    pub(crate) async fn start(&mut self) -> wasmtime::Result<wasmtime::component::Instance> {
        self.store.set_epoch_deadline(1);
        if let Some(instance) = self.started {
            return Ok(instance);
        }
        if self.guest().has_folders() {
            Box::pin(files::mount(self.store.data_mut())).await?;
        }
        Ok(*self.started.insert(self.code.pre.instantiate_async(&mut self.store).await?))
    }

    pub(crate) async fn call<Params, Return>(
        &mut self,
        export: Option<ComponentExportIndex>,
        params: Params,
    ) -> wasmtime::Result<Return>
    where
        Params: ComponentNamedList + Lower + Send + Sync,
        Return: Lift + Send + Sync + 'static,
    {
        let export = export.ok_or_else(not_exported)?;
        let function = self.start().await?.get_typed_func::<Params, (Return,)>(&mut self.store, &export)?;
        Ok(function.call_async(&mut self.store, params).await?.0)
    }

    /// As `call`, but the export's type is checked only once, as that is a large part of a light call.
    async fn call_tool(&mut self, name: &str, arguments: &str) -> wasmtime::Result<Returned<tools::ToolResult>> {
        let export = self.code.exports.call.ok_or_else(not_exported)?;
        let instance = self.start().await?;
        let function: TypedFunc<(&str, &str), (Returned<tools::ToolResult>,)> =
            if self.code.is_call_checked.load(Relaxed) {
                let function = instance.get_func(&mut self.store, export).ok_or_else(not_exported)?;
                // SAFETY: the other branch has checked this export of this component against this type.
                unsafe { TypedFunc::new_unchecked(function) }
            } else {
                let function = instance.get_typed_func(&mut self.store, export)?;
                self.code.is_call_checked.store(true, Relaxed);
                function
            };
        Ok(function.call_async(&mut self.store, (name, arguments)).await?.0)
    }

    /// The outer error leaves the instance unusable.
    async fn perform(&mut self, operation: &Operation) -> wasmtime::Result<Result<Output, Stop>> {
        let code = self.code.clone();
        let exports = &code.exports;
        let config = self.store.data().config();
        let is_plain = config.manifest.plain;
        let mut convert = Converter::new(config.settings.result_size);
        Ok(match operation {
            Operation::Call { name, arguments } if is_plain => {
                Box::pin(plain::call(self, &code.functions, name, arguments))
                    .await?
                    .and_then(|result| convert.plain_result(result))
            }
            Operation::Call { name, arguments } => {
                let returned = self.call_tool(name, arguments).await?;
                convert.returned(returned, |convert, result| convert.tool_result(result).map(Output::Tool))
            }
            Operation::Read { uri, template, variables } => {
                let returned: Returned<resources::ReadResult> =
                    self.call(exports.read, (uri.as_str(), template.as_deref(), variables.as_str())).await?;
                convert.returned(returned, |convert, result| convert.read_result(result).map(Output::Read))
            }
            Operation::Prompt { name, arguments } => {
                let returned: Returned<prompts::PromptResult> =
                    self.call(exports.prompt, (name.as_str(), arguments.as_str())).await?;
                convert.returned(returned, |convert, result| convert.prompt_result(result).map(Output::Prompt))
            }
            Operation::Enumerate { template } => {
                let returned: Failed<Vec<types::ResourceDefinition>> =
                    self.call(exports.enumerate, (template.as_str(),)).await?;
                convert.returned(returned.map_err(types::Interruption::Fail), |convert, listed| {
                    convert.each(listed, Converter::resource).map(Output::Resources)
                })
            }
            Operation::Complete { .. } if exports.complete.is_none() => Ok(Output::Suggestions(Suggestions::default())),
            Operation::Complete { of_prompt, target, argument, typed, others } => {
                let target =
                    if *of_prompt { completion::Target::Prompt } else { completion::Target::Template }(target.clone());
                let params = (target, argument.as_str(), typed.as_str(), others.as_str());
                let returned: Failed<completion::Suggestions> = self.call(exports.complete, params).await?;
                convert.returned(returned.map_err(types::Interruption::Fail), |convert, found| {
                    let values = convert.each(found.values, Converter::text)?;
                    Ok(Output::Suggestions(Suggestions { values, total: found.total }))
                })
            }
            Operation::Changes if exports.changes.is_none() => Ok(Output::Changes(Default::default())),
            Operation::Changes => {
                let returned: Failed<dynamic::Changes> = self.call(exports.changes, ()).await?;
                convert.returned(returned.map_err(types::Interruption::Fail), |convert, changes| {
                    convert.changes(changes).map(Output::Changes)
                })
            }
        })
    }

    /// Why a call ended abnormally.
    pub(crate) fn explain(&self, error: wasmtime::Error) -> Fault {
        if let Some(fault) = error.downcast_ref::<Fault>() {
            return fault.clone();
        }
        // Wasmtime has no public types for these errors.
        let cause = error.root_cause().to_string();
        if cause.contains("fuel allocated for hostcalls") {
            return Limit::ResultSize.into();
        }
        if cause.contains("resource table has no free keys") || cause.contains("handle limit exceeded") {
            return Limit::Handles.into();
        }
        if cause.contains("Cannot allocate memory") && self.guest().sandbox.address_space.is_some() {
            return Limit::AddressSpace.into();
        }
        let cause = match error.downcast_ref() {
            Some(Trap::StackOverflow) => Some("its stack overflowed".into()),
            Some(Trap::MemoryOutOfBounds) if is_below_stack(&error) => Some("its stack overflowed".into()),
            Some(Trap::UnreachableCodeReached) => None,
            _ => Some(visible(&shortened(&cause, 300)).into()),
        };
        let report = &self.store.data().report;
        Fault::Crashed { cause, last_words: report.output.lock().last_words(&report.config) }
    }
}

/// Rust and C keep a second stack at the start of their memory, which may be full before the host's is.
/// Its pointer then wraps around, to an address near 4 GiB.
fn is_below_stack(error: &wasmtime::Error) -> bool {
    const LARGEST_FRAME: u64 = 1 << 20;
    let address = error.chain().find_map(|cause| {
        let said = cause.to_string();
        let (digits, _) = said.strip_prefix("memory fault at wasm address 0x")?.split_once(' ')?;
        u64::from_str_radix(digits, 16).ok()
    });
    address.is_some_and(|address| address.abs_diff(1 << 32) <= LARGEST_FRAME)
}
