//! One round of a call: queue, authorize again, run the backend, check the output, record.

use super::arguments::TOO_COSTLY;
use super::recording::{Recording, Tried, outcome_of};
use super::{Job, Reply};
use crate::catalog::schema::{Attempt, Verdict};
use crate::kind::{Call, Footprint};
use crate::limits::{Charge, MemoryCharge, Need, SMALL_MESSAGE, Slot};
use crate::model::{
    Access, Block, Carried, Content, Denial, Failure, Fault, InputRequest, Lane, Limit, Operation, Outcome, Output,
    Refusal, Stop, ToolResult, Unapproved, Weight,
};
use crate::policy::{self, apps};
use crate::text::shortened;
use futures_util::future::poll_immediate;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::time::Duration;
use tokio::time::timeout;

/// An output that has been checked, with all that it is charged for until it is written.
pub(super) struct HeldOutput {
    pub output: Output,
    /// Room among the caller's replies. A task's result goes to the store, and needs none.
    room: Option<Charge>,
    /// A large result keeps its slot, and counts as the plugin's memory, for as long as it must wait.
    pub wait: Option<(Arc<Slot>, MemoryCharge)>,
}

impl HeldOutput {
    pub fn into_reply(self) -> Reply {
        Reply::Output(self.output, self.room)
    }
}

impl Job {
    /// Adds what the plugin was denied in this round to `all_denials`.
    pub(super) async fn run(
        self: &Arc<Self>,
        carried: Carried,
        lane: Lane,
        all_denials: &mut Vec<Denial>,
    ) -> Result<HeldOutput, Stop> {
        let mut recording = Recording::begin(self, &carried);
        let mut has_started = false;
        let ran = self.unless_revoked(pin!(self.execute(carried, lane, &mut has_started))).await;
        let result = match ran {
            Ok(Ok((output, slot))) => self.hold(output, slot, lane).await.map_err(Stop::from),
            Ok(Err(Stop::Ask { requests, .. })) if !self.may_ask(&requests) => Err(Fault::UngrantedQuestion.into()),
            Ok(Err(stop)) => Err(stop),
            Err(refusal) => Err(Stop::Failed(refusal.into())),
        };
        let mut tried = self.take_tried();
        if tried.denials.is_empty() {
            tried.denials = self.unseen_denials(&result);
        }
        let (outcome, failure) = match &result {
            Ok(HeldOutput { output: Output::Tool(result), .. }) if result.is_error => (Outcome::Error, None),
            Ok(_) => (Outcome::Ok, None),
            Err(Stop::Ask { .. }) => (Outcome::Asked, None),
            Err(Stop::AsTask { .. }) => (Outcome::Task, None),
            Err(Stop::Failed(failure @ Failure::Refused(_))) if has_started => (Outcome::Cancelled, Some(failure)),
            Err(Stop::Failed(failure)) => (outcome_of(failure), Some(failure)),
        };
        recording.finish(outcome, failure, result.as_ref().ok().map(|held| &held.output), &tried);
        for denial in tried.denials {
            if !all_denials.contains(&denial) {
                all_denials.push(denial);
            }
        }
        result
    }

    /// For the host's own calls, which are of no interest to the audit log.
    pub(super) async fn run_unrecorded(self: &Arc<Self>, carried: Carried) -> Result<Output, Stop> {
        let ran = self.unless_revoked(pin!(self.execute(carried, Lane::Call, &mut false))).await;
        Ok(ran.map_err(|refusal| Stop::Failed(refusal.into()))??.0)
    }

    /// Gives `work` up as soon as the plugin loses a grant, or the caller their token. It comes pinned,
    /// which spares each call a copy of it.
    pub(super) async fn unless_revoked<T>(&self, mut work: Pin<&mut impl Future<Output = T>>) -> Result<T, Refusal> {
        // Most calls end within their first poll, and so never register with a token.
        if let Some(done) = poll_immediate(&mut work).await {
            return Ok(done);
        }
        tokio::select! {
            biased;
            () = self.config().revoked.cancelled() => Err(Refusal::Revoked),
            () = self.requester.caller().revocation() => Err(Refusal::SignedOut),
            done = work => Ok(done),
        }
    }

    async fn execute(
        self: &Arc<Self>,
        carried: Carried,
        lane: Lane,
        has_started: &mut bool,
    ) -> Result<(Output, Arc<Slot>), Stop> {
        let backend = &self.plugin().backend;
        let footprint = match backend.ready() {
            Some(footprint) => footprint,
            None => backend.prepare().await?,
        };
        let slot = Arc::new(self.queue(lane, Some(footprint)).await?);
        let is_late = slot.has_waited || self.was_held() || lane == Lane::Task || !carried.answers.is_empty();
        let mut work = pin!(async {
            if is_late || self.config().settings.has_grants() {
                Box::pin(self.config().freshness.catch_up(&self.config().name)).await;
            }
            if let Some(nest) = self.requester.nest()
                && Box::pin(nest.is_revoked()).await
            {
                return Err(Stop::Failed(Refusal::Revoked.into()));
            }
            self.authorize_again().map_err(|refusal| Stop::Failed(refusal.into()))?;
            *has_started = true;
            let _inner_calls = self.open_nest(lane);
            backend.run(Call { context: self.clone(), carried, slot: slot.clone() }).await
        });
        // A first poll takes a few milliseconds at most, and a call that ends within it needs no timer.
        let ran = match poll_immediate(&mut work).await {
            Some(ran) => Ok(ran),
            None => Box::pin(timeout(self.config().settings.time_for(lane).0, work)).await,
        };
        let output = ran.map_err(|_| Fault::Exceeded(Limit::Time(lane)))??;
        Ok((output, slot.clone()))
    }

    /// Waits for a slot. Work that needs no instance has no footprint.
    pub(super) async fn queue(&self, lane: Lane, footprint: Option<Footprint>) -> Result<Slot, Fault> {
        let config = self.config();
        let settings = &config.settings;
        let (admission, allowed) = match lane {
            Lane::Call => (&self.pipeline.call_slots, settings.concurrency),
            Lane::Task => (&self.pipeline.task_slots, settings.tasks),
        };
        let Footprint { slots, initial_memory } = footprint.unwrap_or(Footprint { slots: 1, initial_memory: 0 });
        // Calls of a large plugin wait for room to start in, rather than fail for lack of it.
        let room = settings.total_memory.bytes() / (2 * initial_memory).max(1);
        let concurrency = allowed.get().min(room.max(1));
        let need = Need {
            plugin: config.name.clone(),
            caller: (&**self.requester.caller()).into(),
            slots,
            concurrency,
            depth: self.depth(),
            makes_calls: !settings.calls.is_empty(),
        };
        admission.enter(need, settings.time_for(lane).0).await.map_err(|why| Fault::Busy { why, lane, concurrency })
    }

    /// The call runs on the version that it started with, but only if the settings of this moment allow it.
    fn authorize_again(&self) -> Result<(), Refusal> {
        let config = self.config();
        if config.revoked.is_cancelled() {
            return Err(Refusal::Revoked);
        }
        // The registry reads a plugin's definitions before any catalog has the plugin.
        if matches!(self.operation, Operation::Changes) {
            return Ok(());
        }
        let catalog = self.parts().catalog.now();
        let current = catalog.config_of(&config.name).ok_or(Refusal::Revoked)?;
        policy::authorize(current, &self.operation, self.requester.caller())?;
        if self.lacks_approval_under(current) {
            return Err(Refusal::Unapproved(Unapproved::NewlyNeeded));
        }
        Ok(())
    }

    fn may_ask(&self, requests: &[InputRequest]) -> bool {
        let mut features = requests.iter().filter_map(|request| request.kind.feature());
        let Some(ungranted) = features.find(|feature| !self.config().settings.allows(*feature)) else { return true };
        self.denials.add(Denial::Feature(ungranted));
        false
    }

    /// Checks an output, and finds room for it. A call that has run may have changed something, so its
    /// reply waits for the caller to read earlier ones rather than being dropped.
    async fn hold(self: &Arc<Self>, mut output: Output, slot: Arc<Slot>, lane: Lane) -> Result<HeldOutput, Fault> {
        let config = self.config();
        apps::confine_output(&config.settings, &mut output)?;
        let weight = output.weight();
        if weight <= SMALL_MESSAGE {
            self.check_structured(&mut output, &slot, lane).await?;
            return Ok(HeldOutput { output, room: None, wait: None });
        }
        let replies = &self.parts().limits.replies;
        let caller = (&**self.requester.caller()).into();
        let room = if lane == Lane::Call { replies.take(&caller, weight).ok() } else { None };
        let memory = if room.is_none() { Some(config.charge_memory(weight)?) } else { None };
        self.check_structured(&mut output, &slot, lane).await?;
        let Some(memory) = memory else { return Ok(HeldOutput { output, room, wait: None }) };
        if lane == Lane::Task {
            return Ok(HeldOutput { output, room: None, wait: Some((slot, memory)) });
        }
        let patience = if self.requester.reply_may_wait() { config.settings.timeout.0 } else { Duration::ZERO };
        match Box::pin(timeout(patience, replies.take_when_free(&caller, weight))).await {
            Ok(Ok(room)) => Ok(HeldOutput { output, room: Some(room), wait: None }),
            _ => Err(Fault::ReplyDropped),
        }
    }

    /// Holds a tool's structured content to its output schema.
    async fn check_structured(
        self: &Arc<Self>,
        output: &mut Output,
        slot: &Arc<Slot>,
        lane: Lane,
    ) -> Result<(), Fault> {
        let Output::Tool(result @ ToolResult { is_error: false, .. }) = output else { return Ok(()) };
        let Some(schema) = self.tool().and_then(|tool| tool.output.as_ref()) else { return Ok(()) };
        let structured = result.structured.take();
        let structured = structured.ok_or_else(|| Fault::BreaksOutputSchema("it has no structured content".into()))?;
        let verdict = match schema.check_lightly(Attempt::new(structured, None)) {
            Verdict::TooCostly(attempt) => Box::pin(self.check_on_threads(attempt, slot.clone(), lane)).await?,
            verdict => verdict,
        };
        match verdict {
            Verdict::Valid(checked) => result.structured = Some(checked.value),
            Verdict::Invalid(why) => return Err(Fault::BreaksOutputSchema(why)),
            Verdict::TooCostly(_) => return Err(Fault::BreaksOutputSchema(TOO_COSTLY.into())),
        }
        Ok(())
    }

    async fn check_on_threads(&self, attempt: Attempt, slot: Arc<Slot>, lane: Lane) -> Result<Verdict, Fault> {
        let threads = self.config().account.threads()?;
        let entry = self.entry.clone();
        let checking = threads.run(async move {
            let _slot = slot;
            match &entry.tool().output {
                Some(schema) => schema.check_fully(attempt, &entry.plugin.allowance),
                None => Ok(Verdict::Valid(attempt)),
            }
        });
        let checked = timeout(self.config().settings.time_for(lane).0, checking).await;
        Ok(checked.map_err(|_| Limit::Time(lane))???)
    }

    pub(super) fn take_tried(&self) -> Tried {
        let mut tried = Tried { denials: self.denials.take(), origins: std::mem::take(&mut *self.reached.lock()) };
        if let Some(nest) = self.nest.lock().take() {
            tried.denials.extend(nest.denials.take());
        }
        if let Some(egress) = self.egress.lock().take() {
            tried.denials.extend(egress.denials.take());
            tried.origins.extend(egress.reached.since(None));
        }
        tried
    }

    /// A plugin that has no folder or variable never asks the host for it, so the host sees no denial.
    /// Its error shows one, by naming what it asked for and did not get.
    fn unseen_denials(&self, result: &Result<HeldOutput, Stop>) -> Vec<Denial> {
        let said = match result {
            Ok(HeldOutput { output: Output::Tool(ToolResult { is_error: true, content, .. }), .. }) => {
                let Some(Content { block: Block::Text(text), .. }) = content.first() else { return Vec::new() };
                text
            }
            Err(Stop::Failed(Failure::Plugin(error))) => &error.message,
            Err(Stop::Failed(Failure::Fault(Fault::Crashed { last_words, .. }))) => last_words,
            _ => return Vec::new(),
        };
        let said = shortened(said, 2000);
        // SQLite refuses this itself, once it has found that it can only read the file.
        if said.contains("attempt to write a readonly database") && !self.config().settings.read.is_empty() {
            return vec![Denial::ReadOnlyDatabase];
        }
        let missed = self.config().ungranted().filter(|access| match access {
            // The host sees the writes that it denies in a folder that is granted for reading.
            Access::Write(mount) if self.config().settings.read.contains_key(mount) => false,
            Access::Read(mount) | Access::Write(mount) => {
                [mount, "No such file", "does not exist"].iter().any(|words| said.contains(words))
            }
            Access::Env(name) | Access::Reveal(name) => said.contains(name) || said.contains("environment variable"),
            _ => false,
        });
        missed.take(4).map(Denial::Ungranted).collect()
    }
}
