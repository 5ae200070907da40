//! Asking the client: the user, their model, or their workspace.
//!
//! Each function returns the answer if the client has given it. If not, it returns an error that
//! `?` passes up; the host asks, and **runs your function again from its top**. Wrap what must not
//! happen twice in [`once`]. To ask several things in one round, make every call before the first `?`.
//!
//! The `key` names the question, and must be the same on every run.

use crate::bindings::toolbay::plugin::types::{InputKind, InputRequest, Interruption, Question};
use crate::error::Cause;
use crate::host::context;
use crate::{Error, Result, Value, json, schema};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::cell::RefCell;

#[derive(Default)]
struct Round {
    requests: Vec<InputRequest>,
    /// The values of `once`, read from the call's state on first use.
    done: Option<Value>,
}

thread_local!(static ROUND: RefCell<Round> = RefCell::default());

pub(crate) fn forget_round() {
    ROUND.take();
}

/// Runs one round of a call, and turns a pause into what the host needs to resume it.
pub(crate) fn round<T>(run: impl FnOnce() -> Result<T>) -> Result<T, Interruption> {
    forget_round();
    run().map_err(|error| {
        let Round { requests, done } = ROUND.take();
        let state = || done.map(|done| done.to_string()).or_else(context::state);
        match error.0 {
            Cause::Waiting => Interruption::Ask(Question { requests, state: state() }),
            Cause::AsTask => Interruption::ContinueAsTask(state()),
            _ => Interruption::Fail(error.into_failure()),
        }
    })
}

/// Runs `work` in the first round that gets here, and gives later rounds the same value.
///
/// The value travels with the request. A client that sends an old round again runs what came after
/// that round again, so use the [`store`](crate::store) for what must never repeat.
pub fn once<T: Serialize + DeserializeOwned>(key: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    fn with_done<R>(f: impl FnOnce(&mut Value) -> R) -> R {
        let stored = || context::state().and_then(|state| json::read(&state).ok());
        ROUND.with_borrow_mut(|round| f(round.done.get_or_insert_with(|| stored().unwrap_or(json!({})))))
    }
    if let Some(value) = with_done(|done| done.get(key).cloned()) {
        return Ok(serde_json::from_value(value)?);
    }
    let value = work()?;
    // Writing it refuses a number that `to_value` would turn into null.
    json::write(&value)?;
    let kept = serde_json::to_value(&value)?;
    with_done(|done| done[key] = kept);
    Ok(value)
}

/// Makes the rest of a tool a task, where the client has tasks. The tool runs again from its top.
pub fn continue_as_task() -> Result<()> {
    if context::in_task() { Ok(()) } else { Err(Error(Cause::AsTask)) }
}

/// What a client can be asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// [`form`] and [`confirm`].
    Form,
    /// [`url`].
    Url,
    /// [`sample`].
    Sampling,
    /// [`roots`].
    Roots,
}

/// Whether the client can answer, and the operator allows, this kind of question. Asking
/// regardless ends the call with an error that says what is missing.
pub fn can(kind: Kind) -> bool {
    context::can_ask(match kind {
        Kind::Form => InputKind::Form,
        Kind::Url => InputKind::Url,
        Kind::Sampling => InputKind::Sampling,
        Kind::Roots => InputKind::Roots,
    })
}

/// An answer that does not have the expected shape counts as none, and is asked for again.
fn request<T>(
    key: &str,
    kind: InputKind,
    params: impl FnOnce() -> Value,
    read: impl FnOnce(Value) -> Option<T>,
) -> Result<T> {
    let answer = context::answer(key).and_then(|text| json::read(&text).ok());
    answer.and_then(read).ok_or_else(|| {
        let request = InputRequest { key: key.into(), kind, params: params().to_string() };
        ROUND.with_borrow_mut(|round| round.requests.push(request));
        Error(Cause::Waiting)
    })
}

/// What the user did with a form.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer<T> {
    /// They filled it in.
    Accepted(T),
    /// They said no.
    Declined,
    /// They closed it.
    Cancelled,
}

impl<T> Answer<T> {
    /// The user's input, or an error that tells the model that there is none.
    pub fn accepted(self) -> Result<T> {
        match self {
            Self::Accepted(value) => Ok(value),
            Self::Declined => Err(Error::new("The user declined.")),
            Self::Cancelled => Err(Error::new("The user cancelled.")),
        }
    }
}

fn read_answer<T: DeserializeOwned>(mut answer: Value) -> Option<Answer<T>> {
    let content = answer.get_mut("content").map_or(json!({}), Value::take);
    match answer["action"].as_str()? {
        "accept" => json::read(&content.to_string()).ok().map(Answer::Accepted),
        "decline" => Some(Answer::Declined),
        "cancel" => Some(Answer::Cancelled),
        _ => None,
    }
}

/// Asks the user to fill in the fields of `T`: strings, numbers, booleans and enums.
pub fn form<T: DeserializeOwned + JsonSchema>(key: &str, message: &str) -> Result<Answer<T>> {
    let params = || json!({ "message": message, "requestedSchema": schema::fields::<T>() });
    request(key, InputKind::Form, params, read_answer)
}

/// Like [`form`], with a schema of your own.
pub fn form_with_schema(key: &str, message: &str, schema: Value) -> Result<Answer<Value>> {
    let params = || json!({ "message": message, "requestedSchema": schema });
    request(key, InputKind::Form, params, read_answer)
}

/// Asks the user for a yes or a no.
pub fn confirm(key: &str, message: &str) -> Result<bool> {
    let field = json!({ "type": "boolean", "title": "Confirm" });
    let schema = json!({ "type": "object", "properties": { "confirm": field }, "required": ["confirm"] });
    let answer = form_with_schema(key, message, schema)?;
    Ok(matches!(answer, Answer::Accepted(form) if form["confirm"] == true))
}

/// Asks the user to open a page, and says whether they agreed to. Needs `url-elicitation`.
pub fn url(key: &str, message: &str, url: &str) -> Result<bool> {
    let params = || json!({ "message": message, "url": url });
    request(key, InputKind::Url, params, |answer| Some(answer["action"].as_str()? == "accept"))
}

/// Asks the client's model for text. Needs `sampling`.
pub fn sample(key: &str, prompt: &str, max_tokens: u32) -> Result<String> {
    let message = json!({ "role": "user", "content": { "type": "text", "text": prompt } });
    let answer = sample_with(key, json!({ "messages": [message], "maxTokens": max_tokens }))?;
    let blocks = answer["content"].as_array().map_or(std::slice::from_ref(&answer["content"]), Vec::as_slice);
    Ok(blocks.iter().filter_map(|block| block["text"].as_str()).collect())
}

/// Like [`sample`], with all the parameters and the whole result of `sampling/createMessage`.
pub fn sample_with(key: &str, params: Value) -> Result<Value> {
    request(key, InputKind::Sampling, || params, |answer| answer.get("content").is_some().then_some(answer))
}

/// A folder of the client's workspace. Knowing of it grants no access to it.
#[derive(Clone, Debug, Deserialize, PartialEq, Eq)]
#[non_exhaustive]
pub struct Root {
    /// A `file://` URI.
    pub uri: String,
    /// A name for people.
    pub name: Option<String>,
}

/// Asks for the client's workspace folders. Needs `roots`.
pub fn roots(key: &str) -> Result<Vec<Root>> {
    request(key, InputKind::Roots, || json!({}), |answer| Vec::deserialize(&answer["roots"]).ok())
}
