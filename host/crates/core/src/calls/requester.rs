//! What the pipeline needs from whoever makes a call. The protocol layer answers for a client's request.

use super::tasks::TaskError;
use super::{Finished, Nest};
use crate::catalog::Tool;
use crate::config::PluginConfig;
use crate::events::RequestInfo;
use crate::model::{Caller, Client, Failure, InputRequest, Level, Object, Refusal, ToolResult, Unfinished};
use crate::policy::View;
use futures_util::future::BoxFuture;
use serde_json::Value;
use std::sync::Arc;

/// How a plugin's questions reach the client, outside a task.
pub enum Asking<'a> {
    /// The request ends with its questions, and the client sends it again with these two.
    ByRetry { state: Option<&'a str>, answers: Option<&'a str> },
    /// The request stays open while [`Requester::ask`] puts them.
    Directly,
}

pub trait Requester: Send + Sync {
    fn caller(&self) -> &Arc<Caller>;
    fn client(&self) -> &Client;
    fn view(&self) -> &View;
    fn method(&self) -> &str;
    /// The request's `_meta`, as JSON text.
    fn meta(&self) -> Option<&str>;
    /// The run that makes this call, if a plugin does.
    fn nest(&self) -> Option<&Nest> {
        None
    }
    /// These two are for telemetry, and the host's own calls have neither.
    fn info(&self) -> Option<RequestInfo<'_>> {
        None
    }
    fn error_code(&self, _: &PluginConfig, _: &Failure) -> Option<i32> {
        None
    }
    /// The bytes for which the request is charged while it lasts.
    fn size(&self) -> usize;

    /// Checks that whatever else in the request repeats a tool's arguments agrees with them.
    fn check_repeated(&self, tool: &Tool, arguments: &Value) -> Result<(), Refusal>;
    /// Whether the reply may wait until the caller has read earlier ones. One in a batch may not, as
    /// those are sent only with it.
    fn reply_may_wait(&self) -> bool;

    /// These two never wait, and may drop what the client has no room for.
    fn progress(&self, progress: f64, total: Option<f64>, message: Option<String>);
    fn log(&self, plugin: &str, level: Level, data: Value);

    fn asking(&self) -> Asking<'_>;
    /// Whether [`Requester::ask`] reaches the client, so that no plugin has to end its run for an answer.
    fn can_ask_within_call(&self) -> bool;
    /// Writes a plugin's questions as the client will get them, by the plugin's own keys.
    fn write_questions(&self, plugin: &str, questions: Vec<InputRequest>) -> Result<Object, Unfinished>;
    /// Returns the answers by the same keys. Dropping the future withdraws the questions.
    fn ask(&self, questions: Object) -> BoxFuture<'_, Result<Object, Unfinished>>;

    /// Says that the call has become a task, which sends no progress or log.
    fn detach(&self);
    /// Writes the end of a task as it is stored, and as `tasks/get` will give it.
    fn write_task_end(&self, finished: Finished) -> Result<Object, TaskError>;
    /// Writes a result for the plugin that called the tool, alike for every client.
    fn write_inner_result(&self, result: ToolResult) -> Object;
}
