//! Asking the client. The plugin returns its questions and is run again with the answers, which come
//! by a retried request in the modern era, by real requests in the legacy one, and by updates in a task.

use super::approval::{AskByRetry, SealedApproval};
use super::run::HeldOutput;
use super::tasks::RunningTask;
use super::{Asking, Job};
use crate::limits::Charge;
use crate::model::{
    Carried, Denial, Failure, Lane, Object, Operation, Outcome, Refusal, Stop, Unfinished, Weight, json,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::sync::Arc;
use std::time::Instant;

pub(super) const MOST_ROUNDS: usize = 100;

pub(super) enum Conclusion {
    Output(HeldOutput),
    InputRequired { questions: Object, state: String },
    ContinueAsTask(Carried),
}

/// What `requestState` holds.
#[derive(Serialize, Deserialize)]
struct Sealed {
    #[serde(rename = "progress")]
    carried: Carried,
    asked: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    approval: Option<SealedApproval>,
}

/// Reads a request's `inputResponses`, each of which must at least be an object.
pub fn read_answers(text: Option<&str>) -> Result<Object, String> {
    let Some(text) = text else { return Ok(Object::new()) };
    json::check_integers(text).map_err(|inexact| format!("In `inputResponses`, {inexact}"))?;
    match serde_json::from_str::<Object>(text) {
        Ok(answers) if answers.values().all(Value::is_object) => Ok(answers),
        _ => Err("`inputResponses` must be an object of results".into()),
    }
}

impl Job {
    /// What sealed state or an approval is good for: this caller, this build of this plugin, and this request.
    pub(super) fn binding(&self) -> Vec<u8> {
        let (kind, name, arguments) = self.operation.parts();
        let mut arguments: Value = serde_json::from_str(arguments).unwrap_or_default();
        arguments.sort_all_objects();
        let name = if let Operation::Read { uri, .. } = &self.operation { uri } else { name };
        let config = self.config();
        json!([self.requester.caller().id, config.name, config.digest, kind, name, arguments]).to_string().into()
    }

    /// What the request brings from earlier rounds.
    pub(super) async fn resume(&self) -> Result<Carried, Failure> {
        let has_rounds = !matches!(self.operation, Operation::Enumerate { .. } | Operation::Complete { .. });
        let (Asking::ByRetry { state, answers }, true) = (self.requester.asking(), has_rounds) else {
            return Ok(Carried::default());
        };
        if state.is_none() && answers.is_none() {
            return Ok(Carried::default());
        }
        let turn = self.bulk_turn(self.requester.size()).await;
        let mut answers = read_answers(answers).map_err(Refusal::Malformed)?;
        let Some(state) = state else { return Ok(Carried { answers, ..Carried::default() }) };
        let Sealed { mut carried, asked, approval } = self.parts().sealer.open(state, &self.binding())?;
        answers.retain(|key, _| asked.contains(key));
        drop(turn);
        if let Some(approval) = approval {
            Box::pin(self.resume_approval(approval, &mut answers)).await?;
        }
        carried.answers.extend(answers);
        Ok(carried)
    }

    /// Runs the plugin until it has no more questions, or the request must end for them to be answered.
    pub(super) async fn converse(
        self: &Arc<Self>,
        mut carried: Carried,
        task: Option<&RunningTask>,
        denials: &mut Vec<Denial>,
    ) -> Result<Conclusion, Failure> {
        let lane = if task.is_some() { Lane::Task } else { Lane::Call };
        let mut charge = None;
        if self.lacks_approval_under(self.config()) {
            self.charge_for(&mut charge, carried.weight())?;
            if let Some(AskByRetry { questions, sealed }) = Box::pin(self.wait_for_approval(task)).await? {
                self.record_outside_a_run(Outcome::Asked, None);
                return self.input_required(carried, questions, Some(sealed));
            }
        }
        let mut unasked_since = Instant::now();
        for round in 0..MOST_ROUNDS {
            // Only the client's answer buys more time.
            if round > 0 && unasked_since.elapsed() > self.config().settings.time_for(lane).0 {
                return Err(self.give_up(Unfinished::OutOfTime(lane)));
            }
            self.charge_for(&mut charge, carried.weight())?;
            let mut own_question = None;
            if self.may_need_sign_in() {
                own_question = Box::pin(self.sign_in(&mut carried)).await.map_err(|why| self.give_up(why))?;
            }
            let ran = match own_question {
                Some(question) => Err(Stop::Ask { requests: vec![question], state: carried.state.take() }),
                None => self.run(carried.clone(), lane, denials).await,
            };
            let requests = match ran {
                Ok(output) => return Ok(Conclusion::Output(output)),
                Err(Stop::Failed(failure)) => return Err(failure),
                Err(Stop::AsTask { .. }) if self.tool().is_none() => return Err(self.give_up(Unfinished::NotATool)),
                Err(Stop::AsTask { .. }) if carried.in_task => return Err(self.give_up(Unfinished::AlreadyATask)),
                Err(Stop::AsTask { state }) => {
                    carried.state = state;
                    carried.in_task = true;
                    if self.requester.client().has_tasks() {
                        return Ok(Conclusion::ContinueAsTask(carried));
                    }
                    continue;
                }
                Err(Stop::Ask { requests, state }) => {
                    carried.state = state;
                    requests
                }
            };
            let questions = self.requester.write_questions(&self.config().name, requests);
            let questions = questions.map_err(|why| self.give_up(why))?;
            carried.answers.retain(|key, _| !questions.contains_key(key));
            let most_carried = self.config().server().message_size.bytes() / 2;
            if serde_json::to_vec(&carried).is_ok_and(|text| text.len() > most_carried) {
                return Err(self.give_up(Unfinished::StateTooLarge));
            }
            if task.is_none() && matches!(self.requester.asking(), Asking::ByRetry { .. }) {
                let approval = Box::pin(self.pass_approval_on()).await.map_err(|why| self.give_up(why))?;
                return self.input_required(carried, questions, approval);
            }
            // A call that waits has no slot, so all that it holds meanwhile is charged to its caller.
            self.charge_for(&mut charge, carried.weight() + questions.weight())?;
            let answers = Box::pin(self.wait_for_answers(questions, task.map(|task| (task, round)))).await?;
            if !answers.is_empty() {
                carried.answers.extend(answers);
                unasked_since = Instant::now();
            }
        }
        Err(self.give_up(Unfinished::TooManyRounds(MOST_ROUNDS)))
    }

    async fn wait_for_approval(&self, task: Option<&RunningTask>) -> Result<Option<AskByRetry>, Failure> {
        let approved = self.between_runs(self.unless_revoked(std::pin::pin!(self.get_approval(task)))).await;
        approved.map_err(|refusal| self.give_up(refusal))?.map_err(|why| self.give_up(why))
    }

    async fn wait_for_answers(
        &self,
        questions: Object,
        task: Option<(&RunningTask, usize)>,
    ) -> Result<Object, Failure> {
        let asking = async {
            match task {
                Some((task, round)) => task.ask(round, questions).await,
                None => self.requester.ask(questions).await,
            }
        };
        let answers = self.between_runs(self.unless_revoked(std::pin::pin!(asking))).await;
        answers.map_err(|refusal| self.give_up(refusal))?.map_err(|why| self.give_up(why))
    }

    /// Records why the call ends between two runs.
    fn give_up(&self, why: impl Into<Failure>) -> Failure {
        self.record_unstarted(why.into())
    }

    /// One charge lasts from round to round, so that a call that had room to ask has room to go on.
    fn charge_for(&self, charge: &mut Option<Charge>, weight: usize) -> Result<(), Failure> {
        // Each run has a copy of what is carried, and questions are held as text too.
        let bytes = 2 * weight;
        let charged = match charge {
            Some(charge) => charge.resize(bytes),
            None => self.parts().limits.charge_request(self.requester.caller(), bytes).map(|new| *charge = new),
        };
        charged.map_err(|_| self.give_up(Unfinished::NoRoomToWait))
    }

    fn input_required(
        &self,
        carried: Carried,
        questions: Object,
        approval: Option<SealedApproval>,
    ) -> Result<Conclusion, Failure> {
        let sealed = Sealed { carried, asked: questions.keys().cloned().collect(), approval };
        let state = self.parts().sealer.seal(&sealed, &self.binding(), self.config().server().input_timeout.0);
        let state = state.map_err(|why| self.give_up(why))?;
        self.undo.cancel();
        Ok(Conclusion::InputRequired { questions, state })
    }
}
