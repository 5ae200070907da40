//! A client's request as the pipeline sees it.

use super::{Request, Revision, View, codec, failures, jsonrpc, questions, tools};
use futures_util::future::BoxFuture;
use serde_json::{Value, json};
use std::sync::Arc;
use toolbay_core::calls::tasks::TaskError;
use toolbay_core::calls::{Asking, Finished, Requester};
use toolbay_core::catalog::{CALL_TOOL, Tool};
use toolbay_core::config::PluginConfig;
use toolbay_core::events::RequestInfo;
use toolbay_core::model::{
    Caller, Client, Failure, InputRequest, Lane, Level, Object, Refusal, ToolResult, Unfinished,
};

impl Requester for Request {
    fn caller(&self) -> &Arc<Caller> {
        &self.link.caller
    }

    fn client(&self) -> &Client {
        &self.client
    }

    fn view(&self) -> &View {
        &self.link.view
    }

    fn method(&self) -> &str {
        &self.method
    }

    fn meta(&self) -> Option<&str> {
        self.params.meta.as_ref().map(|meta| meta.get())
    }

    fn info(&self) -> Option<RequestInfo<'_>> {
        Some(RequestInfo { id: self.id.get(), revision: self.revision.name() })
    }

    fn error_code(&self, plugin: &PluginConfig, failure: &Failure) -> Option<i32> {
        let is_result = self.method == "tools/call" && failures::is_for_model(self, failure, Lane::Call);
        (!is_result).then(|| failures::error(self, plugin, "", failure.clone(), &[]).code)
    }

    fn size(&self) -> usize {
        self.link.charge.as_ref().map_or(0, |charge| charge.amount())
    }

    /// A gateway may route or refuse by the `Mcp-Param-*` headers, so they must say what the arguments say.
    fn check_repeated(&self, tool: &Tool, arguments: &Value) -> Result<(), Refusal> {
        let Some(mirrored) = &self.link.mirrored else { return Ok(()) };
        for (pointer, header) in &tool.headers {
            let sent = mirrored.iter().find(|(name, _)| name == header).map(|(_, value)| value.as_deref());
            let agrees = match (arguments.pointer(pointer).unwrap_or(&Value::Null), sent) {
                // The client sends the headers of the tool that it calls, and `call_tool` has none.
                (_, None) if self.params.name.as_deref() == Some(CALL_TOOL) => true,
                (Value::Null, sent) => sent.is_none(),
                (Value::String(text), Some(Some(sent))) => text == sent,
                (Value::Number(number), Some(Some(sent))) => sent.parse().ok() == number.as_f64(),
                (Value::Bool(flag), Some(Some(sent))) => sent.parse() == Ok(*flag),
                _ => false,
            };
            if !agrees {
                return Err(Refusal::HeaderMismatch { header: header.clone(), pointer: pointer.clone() });
            }
        }
        Ok(())
    }

    fn reply_may_wait(&self) -> bool {
        !self.link.is_batch
    }

    fn progress(&self, progress: f64, total: Option<f64>, message: Option<String>) {
        let Some(token) = &self.progress_token else { return };
        if !self.advance_progress(progress) {
            return;
        }
        let number = |number: f64| {
            if number.fract() == 0.0 && number.abs() < 1e15 { json!(number as i64) } else { json!(number) }
        };
        let mut params = json!({ "progressToken": token, "progress": number(progress) });
        if let Some(total) = total {
            params["total"] = number(total);
        }
        if let Some(message) = message.filter(|_| self.revision >= Revision::March2025) {
            params["message"] = message.into();
        }
        self.send_if_there_is_room(jsonrpc::notification("notifications/progress", params));
    }

    fn log(&self, plugin: &str, level: Level, data: Value) {
        let wanted = match &self.link.session {
            _ if self.revision.is_modern() => self.level,
            Some(session) => Some(session.level()),
            None => Some(Level::Info),
        };
        if wanted.is_some_and(|wanted| level >= wanted) {
            let params = json!({ "level": level, "logger": plugin, "data": data });
            self.send_if_there_is_room(jsonrpc::notification("notifications/message", params));
        }
    }

    fn asking(&self) -> Asking<'_> {
        if !self.revision.is_modern() {
            return Asking::Directly;
        }
        let answers = self.params.input_responses.as_ref().map(|answers| answers.get());
        Asking::ByRetry { state: self.params.request_state.as_deref(), answers }
    }

    fn can_ask_within_call(&self) -> bool {
        !self.revision.is_modern() && self.link.session.is_some()
    }

    fn write_questions(&self, plugin: &str, questions: Vec<InputRequest>) -> Result<Object, Unfinished> {
        questions::write(self, plugin, questions)
    }

    fn ask(&self, questions: Object) -> BoxFuture<'_, Result<Object, Unfinished>> {
        Box::pin(async move {
            let Some(session) = &self.link.session else { return Ok(Object::new()) };
            let service = self.service();
            let _place = self.link.open_stream().map_err(|_| Unfinished::TooManyStreams)?;
            let asking = tokio::time::timeout(service.settings.input_timeout.0, session.ask(self.outlet(), questions));
            let answers = service.lifecycle.stopping.run_until_cancelled(asking).await.ok_or(Unfinished::Stopping)?;
            answers.map_err(|_| Unfinished::Unanswered)?
        })
    }

    fn detach(&self) {
        self.silence();
    }

    fn write_task_end(&self, finished: Finished) -> Result<Object, TaskError> {
        let name = finished.entry.tool().definition.key().to_owned();
        let mut result = tools::write(self, &name, finished, Lane::Task)?.members;
        result.insert("resultType".into(), "complete".into());
        Ok(result)
    }

    fn write_inner_result(&self, result: ToolResult) -> Object {
        codec::tool_result(Revision::July2026, result, None)
    }
}
