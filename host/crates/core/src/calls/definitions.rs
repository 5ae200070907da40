//! The call that the host makes itself: it asks a dynamic plugin for its definitions.

use super::tasks::TaskError;
use super::{Asking, Finished, Job, Pipeline, Requester};
use crate::catalog::schema::Schema;
use crate::catalog::{DynamicChanges, Entry, Plugin, Tool, check};
use crate::model::{
    Caller, Carried, Client, Failure, Fault, InputRequest, Level, Object, Operation, Output, Refusal, Stop, ToolResult,
    Unfinished,
};
use crate::policy::View;
use futures_util::future::BoxFuture;
use serde_json::Value;
use std::sync::Arc;

impl Pipeline {
    /// The changes that this returns have passed `check::offer`.
    pub async fn read_definitions(self: &Arc<Self>, plugin: Arc<Plugin>) -> Result<Arc<DynamicChanges>, Failure> {
        let config = plugin.config.clone();
        let host = Arc::new(Host { caller: Caller::local(), client: Client::default(), view: View::default() });
        let job = Arc::new(Job::new(self, host, Entry { plugin, index: 0 }, Operation::Changes));
        let changes = match job.run_unrecorded(Carried::default()).await {
            Ok(Output::Changes(changes)) => changes,
            Err(Stop::Failed(failure)) => return Err(failure),
            _ => return Err(Fault::InvalidResult("it gave no definitions".into()).into()),
        };
        let threads = config.account.threads()?;
        let checking = threads.run(async move {
            // The check compiles one schema at a time.
            let schemas = changes
                .offer
                .tools
                .iter()
                .flat_map(|tool| ["inputSchema", "outputSchema"].map(|member| tool.definition.get(member)));
            let _patterns = config.charge_memory(schemas.map(Schema::pattern_weight).max().unwrap_or(0))?;
            check::offer(&changes.offer).map_err(Fault::InvalidResult)?;
            Ok::<_, Fault>(Arc::new(DynamicChanges::charged_to(&config, changes)?))
        });
        Ok(checking.await??)
    }
}

/// The host as a requester. No client is behind it, so it takes no notifications and no questions.
struct Host {
    caller: Arc<Caller>,
    client: Client,
    view: View,
}

impl Requester for Host {
    fn caller(&self) -> &Arc<Caller> {
        &self.caller
    }

    fn client(&self) -> &Client {
        &self.client
    }

    fn view(&self) -> &View {
        &self.view
    }

    fn method(&self) -> &str {
        ""
    }

    fn meta(&self) -> Option<&str> {
        None
    }

    fn size(&self) -> usize {
        0
    }

    fn check_repeated(&self, _: &Tool, _: &Value) -> Result<(), Refusal> {
        Ok(())
    }

    fn reply_may_wait(&self) -> bool {
        false
    }

    fn progress(&self, _: f64, _: Option<f64>, _: Option<String>) {}

    fn log(&self, _: &str, _: Level, _: Value) {}

    fn asking(&self) -> Asking<'_> {
        Asking::Directly
    }

    fn can_ask_within_call(&self) -> bool {
        false
    }

    fn write_questions(&self, _: &str, _: Vec<InputRequest>) -> Result<Object, Unfinished> {
        Err(Unfinished::NoStream)
    }

    fn ask(&self, _: Object) -> BoxFuture<'_, Result<Object, Unfinished>> {
        Box::pin(async { Err(Unfinished::NoStream) })
    }

    fn detach(&self) {}

    fn write_task_end(&self, _: Finished) -> Result<Object, TaskError> {
        Err(TaskError::internal("The host's own calls are never tasks"))
    }

    /// A plugin that gives its definitions can make no calls.
    fn write_inner_result(&self, _: ToolResult) -> Object {
        Object::new()
    }
}
