//! One round of a call to a server.
//!
//! The pipeline runs a plugin again for each answer, and a modern server is simply asked again. A legacy
//! server's request stays open while it asks, and so does any request that becomes a task. Such a call
//! is parked between its rounds, and its state is only the key to it.

mod replies;

use super::session::{Session, remembered};
use super::tasks::{Progress, ServerTask};
use super::{ServerBackend, results};
use crate::client::{Era, Event, Exchange, Question, Reply};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::sync::Arc;
use std::time::Duration;
use tokio::time::Instant;
use toolbay_core::kind::{Call, Context};
use toolbay_core::model::{
    Denial, Failure, Fault, InputKind, InputRequest, Operation, Output, Refusal, RemoteFailure, Stop, Unfinished,
};

/// A tool that has run for this long, or for half of its `timeout`, goes on as a task if its client has them.
const SLOW: Duration = Duration::from_secs(5);
const MOST_QUESTIONS_AT_ONCE: usize = 32;
/// A legacy server sends each question by itself. Those that follow the first within this time go in one round with it.
const GATHERING: Duration = Duration::from_millis(20);

/// What one round leaves for the next.
#[derive(Serialize, Deserialize)]
enum State {
    Parked(String),
    /// The request is to be sent again, with the answers to these and with the server's own state.
    Retry {
        asked: Vec<String>,
        state: Option<String>,
    },
}

impl State {
    fn written(&self) -> Option<String> {
        serde_json::to_string(self).ok()
    }
}

/// A call that the server is working on.
pub struct Conversation {
    /// Absent while a task of the server's is polled.
    exchange: Option<Exchange>,
    task: Option<ServerTask>,
    /// A legacy server's open questions, by the keys that the client gets.
    questions: Vec<(String, Question)>,
    questions_so_far: usize,
    /// The first thing that the server asked of a client that cannot answer it.
    unanswerable: Option<InputKind>,
    session: Arc<Session>,
}

/// Why a round stops waiting for the server.
enum Turn {
    Replied(Reply),
    Asks(Vec<InputRequest>),
    BecomesTask,
}

pub struct Round<'a> {
    pub backend: &'a ServerBackend,
    pub call: Call,
}

/// Hands a process's denials, and what it has reached, to the round when that ends, however it does.
struct Using<'a> {
    session: Arc<Session>,
    context: &'a dyn Context,
    since: Instant,
}

impl Drop for Using<'_> {
    fn drop(&mut self) {
        *self.session.last_used.lock() = Instant::now();
        for denial in self.session.take_denials() {
            self.context.deny(denial);
        }
        self.context.reached(self.session.reached_since(self.since));
    }
}

impl Round<'_> {
    fn context(&self) -> &Arc<dyn Context> {
        &self.call.context
    }

    /// A server that has forgotten its session has not run the request, which goes once more in a new one.
    pub async fn run(self) -> Result<Output, Stop> {
        match self.attempt().await {
            Err(stop) if is_forgotten(&stop) => Box::pin(self.attempt()).await,
            ended => ended,
        }
    }

    async fn attempt(&self) -> Result<Output, Stop> {
        let started = Instant::now();
        let state = self.call.carried.state.as_deref().and_then(|state| serde_json::from_str(state).ok());
        let mut conversation = match state {
            Some(State::Parked(key)) => self.resume(&key)?,
            Some(State::Retry { asked, state }) => self.begin(Some(asked), state).await?,
            None => self.begin(None, None).await?,
        };
        let _using = Using { session: conversation.session.clone(), context: &**self.context(), since: started };
        let slow_at = self.may_become_task().then(|| started + SLOW.min(self.backend.config.settings.timeout.0 / 2));
        loop {
            let turn = match slow_at {
                Some(at) if conversation.exchange.is_some() => {
                    let waiting = Box::pin(tokio::time::timeout_at(at, self.wait(&mut conversation)));
                    waiting.await.unwrap_or(Ok(Turn::BecomesTask))
                }
                _ => self.wait(&mut conversation).await,
            };
            // What is forgotten then is a later request, about a task that has begun.
            if conversation.task.is_some() && turn.as_ref().is_err_and(is_forgotten) {
                return Err(Fault::from(RemoteFailure::Lost).into());
            }
            match turn? {
                Turn::Asks(requests) => return Err(Stop::Ask { requests, state: self.park(conversation) }),
                Turn::BecomesTask => return Err(Stop::AsTask { state: self.park(conversation) }),
                Turn::Replied(reply) => match self.task_in(&reply, &conversation) {
                    Some(task) => conversation.follow(task, self.context())?,
                    None => return self.conclude(reply, &conversation).await,
                },
            }
        }
    }

    fn may_become_task(&self) -> bool {
        let is_tool = matches!(self.context().operation(), Operation::Call { .. });
        is_tool && !self.call.carried.in_task && self.context().client().has_tasks()
    }

    /// `asked` is absent in a call's first round.
    async fn begin(&self, asked: Option<Vec<String>>, state: Option<String>) -> Result<Conversation, Stop> {
        let operation = self.context().operation();
        let session = self.backend.pool.session_for(&**self.context()).await?;
        let listing = session.catch_up().await?;
        if self.backend.words.forbid(&listing, operation) {
            return Err(Stop::Failed(Refusal::Reworded.into()));
        }
        let (method, mut members) = request_for(operation)?;
        let mut answers = self.call.carried.answers.clone();
        answers.retain(|key, _| asked.as_ref().is_none_or(|asked| asked.contains(key)));
        if session.peer.era == Era::Modern {
            if !answers.is_empty() {
                members += &format!(r#","inputResponses":{}"#, Value::Object(answers));
            }
            if let Some(state) = state {
                members += &format!(r#","requestState":{}"#, Value::from(state));
            }
        } else if asked.is_some() && answers.values().any(|answer| answer["action"] != "accept") {
            return Err(results::failed("The user did not open the page that the server needs".into()));
        } else if let Operation::Call { name, .. } = operation
            && listing.tools.get(name).is_some_and(|tool| tool["execution"]["taskSupport"] == "required")
        {
            members += r#","task":{}"#;
        }
        session.renew();
        let exchange = Some(session.peer.begin(method, &members, Some(self.context()))?);
        Ok(Conversation {
            exchange,
            task: None,
            questions: Vec::new(),
            questions_so_far: 0,
            unanswerable: None,
            session,
        })
    }

    fn resume(&self, key: &str) -> Result<Conversation, Stop> {
        let mut conversation = self.backend.parked.take(key).ok_or(Fault::Unfinished(Unfinished::Lost))?;
        conversation.session.renew();
        if let Some(exchange) = &conversation.exchange {
            exchange.set_round(Some(self.context().clone()));
        }
        let answers = &self.call.carried.answers;
        for (key, question) in conversation.questions.extract_if(.., |(key, _)| answers.contains_key(key)) {
            question.answer(answers[&key].clone());
        }
        Ok(conversation)
    }

    fn park(&self, conversation: Conversation) -> Option<String> {
        if let Some(exchange) = &conversation.exchange {
            exchange.set_round(None);
        }
        let server = self.backend.config.server();
        let patience = if self.call.carried.in_task { server.task_lifetime } else { server.input_timeout };
        State::Parked(self.backend.parked.park(conversation, &**self.context(), patience.0)).written()
    }

    async fn wait(&self, conversation: &mut Conversation) -> Result<Turn, Stop> {
        while conversation.questions.is_empty() {
            let Some(exchange) = &mut conversation.exchange else {
                return Box::pin(self.wait_for_task(conversation)).await;
            };
            match exchange.next().await {
                Event::Finished(reply) => return Ok(Turn::Replied(reply?)),
                Event::Asked(question) => self.admit(question, conversation),
            }
            if !conversation.questions.is_empty() {
                self.gather(conversation).await;
            }
        }
        let request = |(key, question): &(String, Question)| InputRequest {
            key: key.clone(),
            kind: question.kind,
            params: question.params.clone(),
        };
        Ok(Turn::Asks(conversation.questions.iter().map(request).collect()))
    }

    async fn gather(&self, conversation: &mut Conversation) {
        tokio::time::sleep(GATHERING).await;
        for _ in 1..MOST_QUESTIONS_AT_ONCE {
            let Some(question) = conversation.exchange.as_mut().and_then(Exchange::next_question) else { return };
            self.admit(question, conversation);
        }
    }

    /// A server that is refused an answer may well go on without it.
    fn admit(&self, question: Question, conversation: &mut Conversation) {
        let kind = question.kind;
        if let Some(feature) = self.backend.config.settings.lacks_for(kind) {
            self.deny(Denial::Feature(feature));
            question.refuse("The operator has not allowed this");
        } else if !self.context().client().can_answer(kind) {
            conversation.unanswerable.get_or_insert(kind);
            question.refuse("The client does not support this");
        } else {
            conversation.questions_so_far += 1;
            conversation.questions.push((format!("question{}", conversation.questions_so_far), question));
        }
    }

    fn deny(&self, denial: Denial) {
        for denial in remembered(self.backend.pool.server(), vec![denial]) {
            self.context().deny(denial);
        }
    }

    async fn wait_for_task(&self, conversation: &mut Conversation) -> Result<Turn, Stop> {
        let Some(task) = conversation.task.as_mut().filter(|_| !self.may_become_task()) else {
            return Ok(Turn::BecomesTask);
        };
        Ok(match task.poll(self.context(), &self.call.carried.answers).await? {
            Progress::Ended(reply) => Turn::Replied(reply),
            Progress::Asks(questions) => Turn::Asks(self.read_questions(questions)?),
        })
    }

    /// The task that a reply says the call has become.
    fn task_in(&self, reply: &Reply, conversation: &Conversation) -> Option<ServerTask> {
        let is_tool = matches!(self.context().operation(), Operation::Call { .. });
        let result = reply.result.as_ref().ok().filter(|_| is_tool && conversation.task.is_none())?;
        ServerTask::created_by(result, &conversation.session)
    }
}

impl Conversation {
    /// A legacy task's result comes as the reply to one more request. A modern one is polled for.
    fn follow(&mut self, task: ServerTask, round: &Arc<dyn Context>) -> Result<(), Fault> {
        self.exchange = if self.session.peer.era == Era::Legacy { Some(task.ask_for_result(round)?) } else { None };
        self.task = Some(task);
        Ok(())
    }
}

fn is_forgotten(stop: &Stop) -> bool {
    matches!(stop, Stop::Failed(Failure::Fault(Fault::Remote(RemoteFailure::SessionEnded))))
}

/// The method, and the members of its parameters. The pipeline has written the arguments, on one line.
fn request_for(operation: &Operation) -> Result<(&'static str, String), Fault> {
    let text = |text: &str| Value::from(text);
    Ok(match operation {
        Operation::Call { name, arguments } => {
            ("tools/call", format!(r#""name":{},"arguments":{arguments}"#, text(name)))
        }
        Operation::Prompt { name, arguments } => {
            ("prompts/get", format!(r#""name":{},"arguments":{arguments}"#, text(name)))
        }
        Operation::Read { uri, .. } => ("resources/read", format!(r#""uri":{}"#, text(uri))),
        Operation::Complete { of_prompt, target, argument, typed, others } => {
            let of = if *of_prompt {
                json!({ "type": "ref/prompt", "name": target })
            } else {
                json!({ "type": "ref/resource", "uri": target })
            };
            let argument = json!({ "name": argument, "value": typed });
            ("completion/complete", format!(r#""ref":{of},"argument":{argument},"context":{{"arguments":{others}}}"#))
        }
        Operation::Enumerate { .. } | Operation::Changes => {
            return Err(Fault::Unavailable("a server has no such call".into()));
        }
    })
}
