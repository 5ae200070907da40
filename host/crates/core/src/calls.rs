//! The one pipeline that every call goes through, whoever makes it and whatever kind of plugin serves it.
//!
//! [`Pipeline::call`] resolves the target, checks scopes and visibility, spends the caller's rate, and
//! validates the arguments. A call that needs approval waits for that. Then, for each round, `run` queues,
//! authorizes again, runs the backend, checks the output and records what happened.

mod announcer;
mod approval;
mod arguments;
mod context;
mod definitions;
mod inner;
mod inner_requester;
mod recording;
mod requester;
mod rounds;
mod run;

mod sign_in;
mod target;
pub mod tasks;

pub use announcer::Announcer;
pub use inner::Nest;
pub use requester::{Asking, Requester};
pub use rounds::read_answers;

pub use target::{Completing, Target, Unknown};

use crate::approvals::Approvals;
use crate::catalog::{Entry, LiveCatalog, Plugin, Tool};
use crate::config::PluginConfig;
use crate::egress::CallEgress;
use crate::events::Observer;
use crate::lifecycle::Lifecycle;
use crate::limits::{Admission, Charge, Limits, Turn};
use crate::model::{
    CallId, Carried, Denial, Denials, Failure, Object, Operation, Output, Refusal, TaskSupport, Unfinished,
};
use crate::notices::Notices;
use crate::policy;
use crate::store::Store;
use parking_lot::Mutex;
use std::sync::Arc;

/// What the pipeline is handed.
pub struct Parts {
    pub catalog: Arc<LiveCatalog>,
    pub limits: Arc<Limits>,
    pub store: Arc<Store>,
    pub approvals: Arc<Approvals>,
    pub notices: Arc<Notices>,
    pub lifecycle: Arc<Lifecycle>,
    pub sealer: Arc<crate::seal::Sealer>,
    pub observer: Arc<dyn Observer>,
}

pub struct Pipeline {
    parts: Parts,
    call_slots: Arc<Admission>,
    task_slots: Arc<Admission>,
}

/// How a call of something that exists has ended.
pub struct Finished {
    /// What was called.
    pub entry: Entry,
    pub result: Result<Reply, Failure>,
    /// What the plugin was denied on the way, in all its rounds.
    pub denials: Vec<Denial>,
    /// A large output comes with a turn at writing it out.
    pub turn: Option<Turn>,
}

pub enum Reply {
    /// A large output comes with its room among the caller's unsent replies.
    Output(Output, Option<Charge>),
    /// The client is to send the request again, with this sealed state and its answers.
    InputRequired { questions: Object, state: String },
    /// The call goes on as a task, which this describes.
    Task(Object),
}

/// One call on its way through the pipeline.
struct Job {
    id: CallId,
    pipeline: Arc<Pipeline>,
    requester: Arc<dyn Requester>,
    /// A call keeps the version of the plugin that it started with.
    entry: Entry,
    operation: Operation,
    approval: Mutex<approval::Approval>,
    /// These four belong to the round that is running.
    denials: Denials,
    nest: Mutex<Option<Arc<Nest>>>,
    reached: Mutex<Vec<String>>,
    egress: Mutex<Option<Arc<CallEgress>>>,
    undo: context::Undo,
}

impl Pipeline {
    pub fn new(parts: Parts) -> Arc<Self> {
        let settings = &parts.limits.settings;
        let call_slots = Admission::new(settings.calls, settings.queue);
        let task_slots = Admission::new(settings.tasks, settings.queue);
        Arc::new(Self { parts, call_slots, task_slots })
    }

    /// Dropping the future stops the call, unless it has become a task.
    pub async fn call(
        self: &Arc<Self>,
        requester: Arc<dyn Requester>,
        target: Target<'_>,
    ) -> Result<Finished, Unknown> {
        let (entry, operation) = target.resolve(&self.parts.catalog, requester.view()).await?;
        Ok(self.call_resolved(requester, entry, operation).await)
    }

    async fn call_resolved(
        self: &Arc<Self>,
        requester: Arc<dyn Requester>,
        entry: Entry,
        operation: Operation,
    ) -> Finished {
        let mut job = Job::new(self, requester.clone(), entry.clone(), operation);
        let mut denials = Vec::new();
        let result = match job.admit().await {
            Ok(Admitted::ToRun(carried)) => Arc::new(job).converse_or_start_task(carried, &mut denials).await,
            Ok(Admitted::Stored(output)) => Ok(Reply::Output(output, None)),
            Err(failure) => Err(job.record_unstarted(failure)),
        };
        let weight = match &result {
            Ok(Reply::Output(_, Some(room))) => room.amount(),
            _ => 0,
        };
        let turn = self.parts.limits.bulk.turn(&**requester.caller(), weight).await;
        Finished { entry, result, denials, turn }
    }
}

enum Admitted {
    /// With what the request brings from earlier rounds.
    ToRun(Carried),
    /// A skill's file is served by the host.
    Stored(Output),
}

impl Job {
    fn new(pipeline: &Arc<Pipeline>, requester: Arc<dyn Requester>, entry: Entry, operation: Operation) -> Self {
        Self {
            id: CallId::next(),
            pipeline: pipeline.clone(),
            requester,
            entry,
            operation,
            approval: Mutex::default(),
            denials: Denials::default(),
            nest: Mutex::default(),
            reached: Mutex::default(),
            egress: Mutex::default(),
            undo: context::Undo::default(),
        }
    }

    fn parts(&self) -> &Parts {
        &self.pipeline.parts
    }

    fn plugin(&self) -> &Arc<Plugin> {
        &self.entry.plugin
    }

    fn config(&self) -> &Arc<PluginConfig> {
        &self.entry.plugin.config
    }

    fn tool(&self) -> Option<&Tool> {
        matches!(self.operation, Operation::Call { .. }).then(|| self.entry.tool())
    }

    /// All that is checked once for a request, however many rounds it then takes.
    async fn admit(&mut self) -> Result<Admitted, Failure> {
        policy::authorize(self.config(), &self.operation, self.requester.caller())?;
        if let Some(output) = target::stored_output(&self.entry, &self.operation) {
            return Ok(Admitted::Stored(output));
        }
        if let Some(option) = &self.plugin().unconfigured {
            return Err(Refusal::Unconfigured(option.clone()).into());
        }
        self.spend_rate()?;
        self.check_arguments().await?;
        let carried = self.resume().await?;
        if self.tool().is_some_and(|tool| tool.task == TaskSupport::Always) && !self.requester.client().has_tasks() {
            let is_inner = self.requester.nest().is_some();
            return Err(if is_inner { Unfinished::TaskWithinCall.into() } else { Refusal::NeedsTasks.into() });
        }
        Ok(Admitted::ToRun(carried))
    }

    fn spend_rate(&self) -> Result<(), Refusal> {
        let config = self.config();
        // Clients list resources of their own accord, which must not cost the user their calls.
        let is_free = matches!(self.operation, Operation::Enumerate { .. });
        match config.settings.rate {
            Some(rate) if !is_free => {
                config.account.spend_rate(rate, &self.requester.caller().id).map_err(Refusal::Rate)
            }
            _ => Ok(()),
        }
    }

    async fn bulk_turn(&self, weight: usize) -> Option<Turn> {
        self.parts().limits.bulk.turn(&**self.requester.caller(), weight).await
    }

    async fn converse_or_start_task(
        self: Arc<Self>,
        carried: Carried,
        denials: &mut Vec<Denial>,
    ) -> Result<Reply, Failure> {
        let may_be_task = self.tool().is_some_and(|tool| tool.task != TaskSupport::Never);
        let carried = if may_be_task && self.requester.client().has_tasks() {
            carried
        } else {
            match self.converse(carried, None, denials).await? {
                rounds::Conclusion::Output(held) => return Ok(held.into_reply()),
                rounds::Conclusion::InputRequired { questions, state } => {
                    return Ok(Reply::InputRequired { questions, state });
                }
                rounds::Conclusion::ContinueAsTask(carried) => carried,
            }
        };
        let started = Box::pin(tasks::start(self.clone(), Carried { in_task: true, ..carried })).await;
        started.map(Reply::Task).map_err(|failure| self.record_unstarted(failure))
    }
}
