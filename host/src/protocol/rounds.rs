//! Asking the client. The plugin returns its questions and is run again with the answers, which come
//! by a retried request in the modern era, by real requests in the legacy one, and by updates in a task.

use super::jsonrpc::Body;
use super::questions::{self, Unaskable};
use super::run::Job;
use super::{Error, Request, tasks};
use crate::catalog::status::granted;
use crate::model::{Audience, Object, Operation, Outcome, Output, Progress, Stop};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::time::Instant;

const MOST_ROUNDS: usize = 100;

pub enum Ending {
    /// With what the sandbox refused on the way.
    Done(Result<Output, Stop>, Vec<String>),
    InputRequired(Body),
    AsTask(Progress),
}

#[derive(Serialize, Deserialize)]
struct Sealed {
    progress: Progress,
    asked: Vec<String>,
}

/// The answers in a request, each of which must at least be an object.
pub fn answers(request: &Request) -> Result<Object, Error> {
    let Some(json) = &request.params.input_responses else { return Ok(Object::new()) };
    let answers =
        serde_json::from_str::<Object>(json.get()).ok().filter(|answers| answers.values().all(Value::is_object));
    answers.ok_or_else(|| Error::invalid_params("`inputResponses` must be an object of results"))
}

impl Job<'_> {
    /// What sealed state is good for: this caller, this build of this plugin, and this request.
    fn binding(&self) -> Vec<u8> {
        let (kind, name, arguments) = self.operation.parts();
        let mut arguments: Value = serde_json::from_str(arguments).unwrap_or_default();
        arguments.sort_all_objects();
        let name = if let Operation::Read { uri, .. } = &*self.operation { uri } else { name };
        json!([self.request.caller().id, self.plugin.guest.name, self.plugin.artifact.digest, kind, name, arguments])
            .to_string()
            .into()
    }

    /// What the request brings from earlier rounds.
    pub fn resume(&self) -> Result<Progress, Error> {
        if !self.request.revision.is_modern() {
            return Ok(Progress::default());
        }
        let mut answers = answers(self.request)?;
        let Some(state) = &self.request.params.request_state else {
            return Ok(Progress { answers, ..Progress::default() });
        };
        let Sealed { mut progress, asked } =
            self.request.host().sealer.open(state, &self.binding()).inspect_err(|error| self.refuse(&error.message))?;
        answers.retain(|key, _| asked.contains(key));
        progress.answers.extend(answers);
        Ok(progress)
    }

    pub async fn converse(&self, mut progress: Progress, task: Option<&tasks::Running>) -> Result<Ending, Error> {
        let (request, name) = (self.request, &self.plugin.guest.name);
        let mut all_denials = Vec::new();
        let fault = |why: String, denials| {
            Ok(Ending::Done(Err(Stop::Fault(format!("{name} could not go on: {why}"))), denials))
        };
        let (settings, mut unasked_since) = (&self.plugin.guest.settings, Instant::now());
        let time = if task.is_some() { settings.task_timeout } else { settings.timeout };
        for round in 0..MOST_ROUNDS {
            // Only the client's answer buys more time, and no round starts on a grant that is gone.
            if round > 0 && unasked_since.elapsed() > time.0 {
                return fault(format!("it ran out of time, which is {time} between questions"), all_denials);
            }
            if round > 0 && !self.is_still_granted() {
                return fault("it was removed or lost a grant meanwhile".into(), all_denials);
            }
            let Outcome { result, denials } = self.run(progress.clone(), task.is_some()).await;
            all_denials.extend(denials);
            all_denials.dedup();
            let requests = match result {
                Err(Stop::Ask { requests, state }) => {
                    progress.state = state;
                    requests
                }
                Err(Stop::AsTask { state }) if self.tool.is_some() && !progress.in_task => {
                    (progress.state, progress.in_task) = (state, true);
                    if request.client.has_tasks() {
                        return Ok(Ending::AsTask(progress));
                    }
                    continue;
                }
                Err(Stop::AsTask { .. }) if self.tool.is_some() => {
                    return fault("it is a task already".into(), all_denials);
                }
                result => return Ok(Ending::Done(result, all_denials)),
            };
            let questions = match questions::write(request, name, requests) {
                Ok(questions) => questions,
                Err(Unaskable::Invalid(why)) => return fault(why, all_denials),
                Err(Unaskable::Missing(capabilities)) => {
                    let is_stateless = !request.revision.is_modern() && request.link.session.is_none();
                    let session = if is_stateless { ", and in this revision a session" } else { "" };
                    let why = format!("it needs a client that declares {capabilities}{session}");
                    if request.revision.is_modern() && task.is_none() {
                        return Err(Error::missing_capability(format!("{name} could not go on: {why}"), capabilities));
                    }
                    return fault(why, all_denials);
                }
            };
            progress.answers.retain(|key, _| !questions.contains_key(key));
            let limit = request.host().settings.message_size;
            if serde_json::to_vec(&progress).is_ok_and(|carried| carried.len() > limit.bytes() / 2) {
                return fault(
                    format!(
                        "its state and answers may take half of a message's {limit} (`message_size` under [server])"
                    ),
                    all_denials,
                );
            }
            let answers = match task {
                Some(task) => Box::pin(task.ask(round, questions)).await,
                None if request.revision.is_modern() => {
                    return self.input_required(progress, questions).map(Ending::InputRequired);
                }
                None => Box::pin(ask_directly(request, questions)).await,
            };
            match answers {
                Ok(answers) if answers.is_empty() => {}
                Ok(answers) => {
                    progress.answers.extend(answers);
                    unasked_since = Instant::now();
                }
                Err(why) => return fault(why, all_denials),
            }
        }
        fault(format!("it has asked {MOST_ROUNDS} times"), all_denials)
    }

    fn is_still_granted(&self) -> bool {
        let (old, catalog) = (&self.plugin.guest, self.request.host().catalog.load());
        let now = catalog.plugins.get(&old.name).map(|plugin| granted(&plugin.guest.settings));
        now.is_some_and(|now| granted(&old.settings).iter().all(|grant| now.contains(grant)))
    }

    fn input_required(&self, progress: Progress, questions: Object) -> Result<Body, Error> {
        let host = self.request.host();
        let sealed = Sealed { progress, asked: questions.keys().cloned().collect() };
        let state = host.sealer.seal(&sealed, &self.binding(), host.settings.input_timeout.0)?;
        let mut body = Body::from(json!({ "resultType": "input_required", "requestState": state }));
        body.members.extend((!questions.is_empty()).then(|| ("inputRequests".into(), questions.into())));
        Ok(body)
    }

    /// All of a request for a resource or a prompt. `Err` inside is the body of `input_required`.
    pub async fn finish(&self) -> Result<Result<Output, Body>, Error> {
        let progress = self.resume()?;
        self.admit().map_err(Error::unavailable)?;
        match self.converse(progress, None).await? {
            Ending::Done(result, denials) => result.map(Ok).map_err(|stop| self.error(stop, &denials)),
            Ending::InputRequired(body) => Ok(Err(body)),
            Ending::AsTask(Progress { state, .. }) => Err(self.error(Stop::AsTask { state }, &[])),
        }
    }
}

async fn ask_directly(request: &Request, questions: Object) -> Result<Object, String> {
    let (host, (keys, questions)) = (request.host(), questions.into_iter().collect::<(Vec<_>, Vec<_>)>());
    let Some(session) = &request.link.session else { return Ok(Object::new()) };
    let _open =
        host.streams.try_acquire().map_err(|_| "too many requests are waiting (`streams` under [server.http])")?;
    let time = host.settings.input_timeout;
    let answers =
        host.stopping.run_until_cancelled(tokio::time::timeout(time.0, session.ask(request, questions))).await;
    let answers = answers.ok_or("the server is stopping")?;
    let answers =
        answers.map_err(|_| format!("the client did not answer in {time} (`input_timeout` under [server])"))??;
    Ok(keys.into_iter().zip(answers).collect())
}
