//! What the host tells its operator's telemetry.

use crate::config::PluginConfig;
use crate::model::{CallId, Caller, Denial, Failure, Object, Operation, Outcome, Output};
use std::time::Duration;

pub trait Observer: Send + Sync {
    /// The span of a run that is about to start.
    fn span(&self, call: &CallInfo) -> tracing::Span;

    fn record(&self, event: &Event);

    fn reloaded(&self, plugin: &str, reload: Reload);
}

pub struct CallInfo<'a> {
    /// The same for every round that one request or task runs.
    pub id: CallId,
    pub parent: Option<CallId>,
    /// The MCP method, and the request's `_meta` as JSON text.
    pub method: &'a str,
    pub meta: Option<&'a str>,
    pub request: Option<RequestInfo<'a>>,
    pub caller: &'a Caller,
    pub plugin: &'a PluginConfig,
    pub operation: &'a Operation,
}

/// What a call has if a client sent it.
pub struct RequestInfo<'a> {
    /// The request's id, as JSON text.
    pub id: &'a str,
    pub revision: &'a str,
}

/// One run of a plugin, or one refusal to run it.
pub struct Event<'a> {
    pub call: CallInfo<'a>,
    pub span: &'a tracing::Span,
    pub outcome: Outcome,
    pub failure: Option<&'a Failure>,
    /// The code of the protocol error that the client gets for `failure`, unless it gets an error result.
    pub error_code: Option<i32>,
    pub duration: Duration,
    pub output: Option<&'a Output>,
    pub denials: &'a [Denial],
    /// The origins and endpoints that it sent something to.
    pub origins: &'a [String],
    /// The client's answers that the run was given, each by its question's key, with its `action` if it has one.
    pub answers: &'a [(String, Option<String>)],
}

/// Leaves out what the answers say, which may be private.
pub(crate) fn actions(answers: &Object) -> Vec<(String, Option<String>)> {
    let action = |answer: &serde_json::Value| {
        let action = answer["action"].as_str()?;
        ["accept", "decline", "cancel"].contains(&action).then(|| action.to_owned())
    };
    answers.iter().take(100).map(|(key, answer)| (crate::text::shortened(key, 100).into(), action(answer))).collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reload {
    Loaded,
    Failed,
}
