//! One instance of a component, and a call of it.

use super::bindings::{completion, dynamic, prompts, resources, tools, types};
use super::convert::Converter;
use super::memory::Refusal;
use super::state::{Report, State};
use super::{Code, Guest, Sandbox, files, plain};
use crate::model::{Call, Operation, Outcome, Output, Stop, Suggestions};
use crate::settings::Instances;
use crate::text::{shortened, visible};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use wasmtime::component::{ComponentExportIndex, ComponentNamedList, Lift, Lower};
use wasmtime::{Store, Trap, UpdateDeadline};

/// A call is heavy once this many epochs have passed while it ran. One or two can be chance.
const LIGHT_TICKS: u32 = 3;
/// The least that one host call may carry, however small the limit on results is.
const LEAST_TRANSFER: usize = 8 << 20;

pub struct Instance {
    pub(super) store: Store<State>,
    code: Arc<Code>,
    started: Option<wasmtime::component::Instance>,
}

type Returned<T> = Result<T, types::Interruption>;
type Failed<T> = Result<T, types::Failure>;

impl Instance {
    pub fn new(sandbox: &Arc<Sandbox>, guest: &Arc<Guest>, code: &Arc<Code>) -> Self {
        let mut store = Store::new(code.pre.engine(), State::new(sandbox, guest));
        store.limiter(|state| &mut state.limiter);
        let transfer = guest.settings.result_size.bytes().max(LEAST_TRANSFER) + (64 << 10);
        store.set_hostcall_fuel(if guest.manifest.plain { transfer * plain::INFLATION } else { transfer });
        store.set_max_component_handles(guest.settings.handles.saturating_mul(2));
        store.epoch_deadline_callback(|mut store| {
            let state = store.data_mut();
            state.ticks = state.ticks.saturating_add(1);
            if state.ticks < LIGHT_TICKS {
                return Ok(UpdateDeadline::Continue(1));
            }
            state.report.is_heavy.store(true, Relaxed);
            Ok(UpdateDeadline::YieldCustom(1, Box::pin(tokio::task::yield_now())))
        });
        Self { store, code: code.clone(), started: None }
    }

    pub fn guest(&self) -> &Arc<Guest> {
        self.store.data().guest()
    }

    pub fn slots(&self) -> usize {
        self.code.slots
    }

    pub fn report(&self) -> Arc<Report> {
        self.store.data().report.clone()
    }

    /// Afterwards the instance is dropped, or kept for the same caller if it is to be reused.
    pub async fn serve(mut self, call: Call) -> Outcome {
        let (operation, caller) = (call.operation.clone(), call.audience.caller().id.clone());
        self.store.data_mut().call = Some(call);
        let used_before = self.store.data().limiter.used();
        let result = self.perform(&operation).await;
        let denials = self.store.data().report.take_denials();
        let result = match result {
            Ok(result) => result,
            Err(error) => return Outcome { result: Err(Stop::Fault(self.explain(error))), denials },
        };
        // One whose memory creeps up from call to call is replaced before some call hits the limit.
        let (guest, used) = (self.guest(), self.store.data().limiter.used());
        let is_worn = (1..used).contains(&used_before) && used > guest.settings.memory.bytes() / 4 * 3;
        if guest.settings.instances == Instances::Reused && !guest.retired.load(Relaxed) && !is_worn {
            self.store.data_mut().reset();
            self.store.data().limiter.sandbox.clone().idle.keep(self, caller);
        }
        Outcome { result, denials }
    }

    pub(super) async fn start(&mut self) -> wasmtime::Result<wasmtime::component::Instance> {
        self.store.set_epoch_deadline(1);
        if let Some(instance) = self.started {
            return Ok(instance);
        }
        files::mount(self.store.data_mut())?;
        Ok(*self.started.insert(self.code.pre.instantiate_async(&mut self.store).await?))
    }

    pub(super) async fn call<Params, Return>(
        &mut self,
        export: Option<ComponentExportIndex>,
        params: Params,
    ) -> wasmtime::Result<Return>
    where
        Params: ComponentNamedList + Lower + Send + Sync,
        Return: Lift + Send + Sync + 'static,
    {
        let export = export.ok_or_else(|| {
            Refusal(format!("{} does not export the interface that would serve this", self.guest().name))
        })?;
        let function = self.start().await?.get_typed_func::<Params, (Return,)>(&mut self.store, &export)?;
        Ok(function.call_async(&mut self.store, params).await?.0)
    }

    /// The outer error leaves the instance unusable.
    async fn perform(&mut self, operation: &Operation) -> wasmtime::Result<Result<Output, Stop>> {
        let (guest, code) = (self.guest().clone(), self.code.clone());
        let (exports, mut convert) = (&code.exports, Converter::new(&guest));
        Ok(match operation {
            Operation::Call { name, arguments } if guest.manifest.plain => {
                Box::pin(plain::call(self, &code.functions, name, arguments))
                    .await?
                    .and_then(|result| convert.plain_result(result))
            }
            Operation::Call { name, arguments } => {
                let returned: Returned<tools::ToolResult> =
                    self.call(exports.call, (name.as_str(), arguments.as_str())).await?;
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

    /// Says why a call ended abnormally, in words for the caller.
    pub(super) fn explain(&self, error: wasmtime::Error) -> String {
        if let Some(Refusal(sentence)) = error.downcast_ref() {
            return sentence.clone();
        }
        let (guest, cause) = (self.guest(), error.root_cause().to_string());
        let name = &guest.name;
        // Wasmtime has no public types for these errors.
        if cause.contains("fuel allocated for hostcalls") {
            return Converter::too_large(guest);
        }
        if cause.contains("resource table has no free keys") || cause.contains("handle limit exceeded") {
            return format!(
                "{name} opened too many things: a call may hold {} {}",
                guest.settings.handles,
                guest.setting("handles")
            );
        }
        let cause = match error.downcast_ref() {
            Some(Trap::StackOverflow) => " (its stack overflowed)".into(),
            Some(Trap::UnreachableCodeReached) => String::new(),
            _ => format!(" ({})", visible(&shortened(&cause, 300))),
        };
        match self.store.data().report.output.lock().last_words() {
            said if said.is_empty() => format!("{name} crashed{cause}"),
            said => format!("{name} crashed{cause}: {said}"),
        }
    }
}
