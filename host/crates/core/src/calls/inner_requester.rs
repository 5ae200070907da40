//! A plugin as the maker of a call. Who calls, and what they may see, is still its own caller.

use super::inner::Nest;
use super::tasks::TaskError;
use super::{Asking, Finished, Requester};
use crate::catalog::Tool;
use crate::events::RequestInfo;
use crate::model::{Caller, Client, InputRequest, Level, Object, Refusal, ToolResult, Unfinished};
use crate::policy::View;
use futures_util::future::BoxFuture;
use serde_json::Value;
use std::sync::Arc;

pub(super) struct InnerRequester(pub Arc<Nest>);

impl Requester for InnerRequester {
    fn caller(&self) -> &Arc<Caller> {
        self.0.outer.caller()
    }

    fn client(&self) -> &Client {
        &self.0.client
    }

    fn view(&self) -> &View {
        self.0.outer.view()
    }

    fn method(&self) -> &str {
        "tools/call"
    }

    fn meta(&self) -> Option<&str> {
        self.0.outer.meta()
    }

    fn nest(&self) -> Option<&Nest> {
        Some(&self.0)
    }

    fn info(&self) -> Option<RequestInfo<'_>> {
        self.0.outer.info()
    }

    fn size(&self) -> usize {
        0
    }

    fn check_repeated(&self, _: &Tool, _: &Value) -> Result<(), Refusal> {
        Ok(())
    }

    fn reply_may_wait(&self) -> bool {
        self.0.outer.reply_may_wait()
    }

    /// The client follows the progress of the call that it made.
    fn progress(&self, _: f64, _: Option<f64>, _: Option<String>) {}

    fn log(&self, plugin: &str, level: Level, data: Value) {
        self.0.outer.log(plugin, level, data);
    }

    /// A retry would run the plugin that makes the call once more, with all that it has done so far.
    fn asking(&self) -> Asking<'_> {
        Asking::Directly
    }

    fn can_ask_within_call(&self) -> bool {
        self.0.may_ask
    }

    fn write_questions(&self, plugin: &str, questions: Vec<InputRequest>) -> Result<Object, Unfinished> {
        if questions.is_empty() {
            return Ok(Object::new());
        }
        if !self.0.may_ask {
            return Err(Unfinished::QuestionWithinCall);
        }
        self.0.outer.write_questions(plugin, questions)
    }

    fn ask(&self, questions: Object) -> BoxFuture<'_, Result<Object, Unfinished>> {
        if questions.is_empty() {
            return Box::pin(async { Ok(Object::new()) });
        }
        self.0.outer.ask(questions)
    }

    fn detach(&self) {}

    fn write_task_end(&self, _: Finished) -> Result<Object, TaskError> {
        Err(TaskError::internal("A call that a plugin makes is never a task"))
    }

    fn write_inner_result(&self, result: ToolResult) -> Object {
        self.0.outer.write_inner_result(result)
    }
}
