//! One request of the operator's own, through all its rounds, and to the end of its task if it becomes one.

use anyhow::{Result, anyhow, bail};
use serde_json::{Value, json};
use std::time::Duration;
use toolbay_core::catalog::Entry;
use toolbay_core::model::{Object, TASKS_EXTENSION, TaskSupport};
use toolbay_mcp::local::{LocalClient, Params, param};
use toolbay_mcp::protocol;

/// How often a plugin may want to be called again without asking anything.
const MOST_SILENT_ROUNDS: usize = 100;
const POLL_EVERY: Duration = Duration::from_millis(50);

pub struct Conversation {
    pub client: LocalClient,
    /// Answers a round's `inputRequests`.
    pub answer: fn(&Value) -> Result<Object>,
    /// Says why a question cannot be put, after "it needs a client that declares ..., and".
    pub without_person: String,
}

impl Conversation {
    /// Any other tool is simply called.
    pub fn allow_tasks_if_needed_by(&mut self, tool: Option<&Entry>) {
        if tool.is_some_and(|entry| entry.tool().task == TaskSupport::Always) {
            self.client.capabilities["extensions"] = json!({ TASKS_EXTENSION: {} });
        }
    }

    async fn send(&self, method: &str, params: Params<'_>) -> Result<Value> {
        self.client.request(method, params).await.map_err(|error| match error.code {
            protocol::Error::MISSING_CAPABILITY => {
                anyhow!("{}, and {}", error.message, self.without_person)
            }
            _ => anyhow!("{}", error.message),
        })
    }

    /// Returns the result.
    pub async fn converse(&self, method: &str, first: Params<'_>) -> Result<Value> {
        let mut result = self.send(method, first.clone()).await?;
        let mut silent_rounds = 0;
        while let Some(state) = result.get("requestState") {
            let mut params = first.clone();
            params.insert("requestState", param(state));
            let answers = (self.answer)(&result["inputRequests"])?;
            if !answers.is_empty() {
                params.insert("inputResponses", param(&answers));
            } else if silent_rounds == MOST_SILENT_ROUNDS {
                bail!("The request did not finish");
            } else {
                silent_rounds += 1;
            }
            result = self.send(method, params).await?;
        }
        if result["taskId"].is_string() { self.follow_task(result).await } else { Ok(result) }
    }

    async fn follow_task(&self, mut task: Value) -> Result<Value> {
        let id = Params::from([("taskId", param(&task["taskId"]))]);
        loop {
            match task["status"].as_str() {
                Some("completed") => return Ok(task["result"].take()),
                Some("working") => tokio::time::sleep(POLL_EVERY).await,
                Some("input_required") => {
                    let mut update = id.clone();
                    update.insert("inputResponses", param(&(self.answer)(&task["inputRequests"])?));
                    self.send("tasks/update", update).await?;
                }
                _ => bail!("{}", task["statusMessage"].as_str().unwrap_or("The call did not finish")),
            }
            task = self.send("tasks/get", id.clone()).await?;
        }
    }
}
