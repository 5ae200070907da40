//! Holding a call until a person agrees. It waits before it is queued, so it takes no slot.
//!
//! The caller's own answer counts only if it is to the host's question about a request that is still in
//! the store. It is never among the answers that are carried from round to round, which a client can
//! send in advance and a plugin can ask for.

use super::tasks::RunningTask;
use super::{Asking, Job};
use crate::approvals::{self, Decision, HeldCall, LARGEST_ARGUMENTS, NotHeld};
use crate::crypto::sha256;
use crate::limits::Holder;
use crate::model::{Failure, Fault, InputKind, InputRequest, Object, Refusal, Unapproved, object};
use crate::policy;
use crate::settings::Approver;
use crate::store;
use crate::text::quoted;
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::time::Duration;
use tokio::time::Instant;

const QUESTION: &str = "toolbay/approval";
/// The field that the caller must tick. Some clients accept an empty form by themselves.
const FIELD: &str = "approve";
const LOOK_EVERY: Duration = Duration::from_millis(250);
/// After this long, a call that waits sees whether its request is still there.
const RENEW_EVERY: Duration = Duration::from_secs(5);
const LEFT_FOR_PARENT: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) enum Approval {
    #[default]
    Lacking,
    /// The caller has said this of the request with this id.
    Answered(String, Decision),
    Given(Approver),
}

/// What sealed state holds of an approval.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum SealedApproval {
    /// The caller was asked about the request with this id.
    Asked(String),
    Pass(String, Approver),
}

/// The question for a caller who answers by sending the request again.
pub(super) struct AskByRetry {
    pub questions: Object,
    pub sealed: SealedApproval,
}

impl From<NotHeld> for Failure {
    fn from(why: NotHeld) -> Self {
        match why {
            NotHeld::TooMany => Unapproved::TooMany.into(),
            NotHeld::Store(error) => unavailable(error),
        }
    }
}

fn unavailable(error: store::Error) -> Failure {
    Fault::Host(error.report()).into()
}

fn decision_in(answers: &Object) -> Option<Decision> {
    let answer = answers.get(QUESTION)?;
    let is_yes = answer["action"] == "accept" && answer["content"][FIELD] == true;
    Some(if is_yes { Decision::Approved } else { Decision::Denied })
}

impl Job {
    /// Whether these settings of its plugin keep the call from running as it is.
    pub(super) fn lacks_approval_under(&self, config: &crate::config::PluginConfig) -> bool {
        if !self.tool().is_some_and(|tool| policy::needs_approval(config, &tool.definition)) {
            return false;
        }
        match *self.approval.lock() {
            Approval::Given(by) => by == Approver::Caller && config.settings.approver != Approver::Caller,
            _ => true,
        }
    }

    pub(super) fn was_held(&self) -> bool {
        matches!(*self.approval.lock(), Approval::Given(_))
    }

    /// Takes up an approval where sealed state left it. `answers` are those that came with that state.
    pub(super) async fn resume_approval(&self, sealed: SealedApproval, answers: &mut Object) -> Result<(), Failure> {
        match sealed {
            SealedApproval::Asked(id) => {
                if let Some(decision) = decision_in(&std::mem::take(answers)) {
                    *self.approval.lock() = Approval::Answered(id, decision);
                }
            }
            SealedApproval::Pass(pass, by) => {
                if self.parts().approvals.use_pass(&self.requester.caller().id, pass).await.map_err(unavailable)? {
                    *self.approval.lock() = Approval::Given(by);
                }
            }
        }
        Ok(())
    }

    /// What sealed state needs, for an approved call to go on in its next request.
    pub(super) async fn pass_approval_on(&self) -> Result<Option<SealedApproval>, Failure> {
        let Approval::Given(by) = *self.approval.lock() else { return Ok(None) };
        let pass = self.parts().approvals.issue_pass(&self.requester.caller().id).await.map_err(unavailable)?;
        Ok(Some(SealedApproval::Pass(pass, by)))
    }

    /// Returns `None` once the call may run.
    pub(super) async fn get_approval(&self, task: Option<&RunningTask>) -> Result<Option<AskByRetry>, Failure> {
        let approvals = &self.parts().approvals;
        let call = self.as_held()?;
        let waiting = &self.parts().limits.approvals;
        let _place = waiting.take(&Holder::Named(call.caller.clone()), 1).map_err(|_| Unapproved::TooMany)?;
        let deadline = self.approval_deadline();
        let asks_caller =
            self.config().settings.approver == Approver::Caller && self.requester.client().can_answer(InputKind::Form);
        let mut announced = String::new();
        // A task's questions have their round in their key, and these must not meet the plugin's.
        for round in super::rounds::MOST_ROUNDS.. {
            let id = approvals.request(&call).await?;
            let answered = std::mem::take(&mut *self.approval.lock());
            let (decision, by) = match (approvals.decision(&id).await.map_err(unavailable)?, answered) {
                (Some(Decision::Approved), Approval::Answered(asked, Decision::Denied)) if asked == id => {
                    (Decision::Denied, Approver::Caller)
                }
                (Some(decision), _) => (decision, Approver::Operator),
                (None, Approval::Answered(asked, decision)) if asked == id && asks_caller => {
                    (decision, Approver::Caller)
                }
                (None, _) if asks_caller => {
                    let questions = self.approval_question(&call)?;
                    let answers = match (task, self.requester.asking()) {
                        (Some(task), _) => task.ask(round, questions).await?,
                        (None, Asking::Directly) => self.requester.ask(questions).await?,
                        (None, Asking::ByRetry { .. }) => {
                            return Ok(Some(AskByRetry { questions, sealed: SealedApproval::Asked(id) }));
                        }
                    };
                    *self.approval.lock() = Approval::Answered(id, decision_in(&answers).unwrap_or(Decision::Denied));
                    continue;
                }
                (None, _) => {
                    if announced != id {
                        self.announce_waiting(&id, task).await;
                        announced.clone_from(&id);
                    }
                    let Some(decision) = self.wait_for_operator(&id, task.is_none().then_some(deadline)).await? else {
                        continue;
                    };
                    (decision, Approver::Operator)
                }
            };
            let is_taken = approvals.take(&call, &id).await.map_err(unavailable)?;
            if is_taken && by == Approver::Caller {
                approvals.note_answer(&call, &id, decision);
            }
            if decision == Decision::Denied {
                return Err(Unapproved::Denied.into());
            }
            // Otherwise a call with the same arguments has used the approval, and this one needs its own.
            if is_taken {
                *self.approval.lock() = Approval::Given(by);
                break;
            }
        }
        if let Some(task) = task {
            task.set_note(None).await;
        }
        Ok(None)
    }

    /// A plugin that has made this call is left a moment to pass on why it has not run.
    fn approval_deadline(&self) -> Instant {
        let own = Instant::now() + self.config().server().approval_wait.0;
        let of_parent = self.requester.nest().and_then(|nest| nest.deadline.checked_sub(LEFT_FOR_PARENT));
        of_parent.map_or(own, |deadline| deadline.min(own))
    }

    fn as_held(&self) -> Result<HeldCall<'_>, Failure> {
        let (_, tool, arguments) = self.operation.parts();
        if arguments.len() > LARGEST_ARGUMENTS.bytes() {
            return Err(Unapproved::TooLarge.into());
        }
        // serde_json reads an object that begins with this member as the JSON in its text. So these
        // arguments would be shown and bound as other ones.
        if arguments.contains(r#"{"$serde_json::private::"#) {
            return Err(Refusal::InvalidArguments("they cannot be shown for approval as they are".into()).into());
        }
        let config = self.config();
        let caller = &self.requester.caller().id;
        Ok(HeldCall {
            caller,
            plugin: &config.name,
            digest: config.digest,
            tool,
            arguments,
            binding: sha256(&self.binding()),
        })
    }

    fn approval_question(&self, call: &HeldCall) -> Result<Object, Failure> {
        let message = format!(
            "Toolbay holds this call of {} until you approve it. Its arguments are:\n{}",
            quoted(call.tool),
            approvals::shown(call.arguments)
        );
        let field = json!({ "type": "boolean", "title": "Run it, with these arguments" });
        let schema = json!({ "type": "object", "properties": { FIELD: field }, "required": [FIELD] });
        let params = object(json!({ "message": message, "requestedSchema": schema }));
        let question = InputRequest { key: QUESTION.into(), kind: InputKind::Form, params };
        Ok(self.requester.write_questions(call.plugin, vec![question])?)
    }

    async fn announce_waiting(&self, id: &str, task: Option<&RunningTask>) {
        let tool = quoted(self.operation.subject());
        let name = &self.config().name;
        tracing::info!(target: "toolbay::operator", "{name} holds a call of {tool}; `toolbay approvals` shows it as {id}");
        if let Some(task) = task {
            task.set_note(Some(format!("It waits for the operator's approval ({id})"))).await;
        }
    }

    /// `None` if the request should be looked at again. A task has no deadline.
    async fn wait_for_operator(&self, id: &str, deadline: Option<Instant>) -> Result<Option<Decision>, Refusal> {
        let renew_at = Instant::now() + RENEW_EVERY;
        loop {
            tokio::time::sleep(LOOK_EVERY).await;
            let decision = self.parts().approvals.decision(id).await;
            let is_stopping = self.parts().lifecycle.stopping.is_cancelled();
            match decision {
                Ok(Some(decision)) => return Ok(Some(decision)),
                _ if deadline.is_some_and(|deadline| is_stopping || Instant::now() >= deadline) => {
                    return Err(Refusal::Unapproved(Unapproved::StillWaiting(id.into())));
                }
                Ok(None) if Instant::now() >= renew_at => return Ok(None),
                // While the store is away, the call only waits on.
                _ => {}
            }
        }
    }
}
