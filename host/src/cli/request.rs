//! What `call`, `read` and `prompt` share: one request, through the same pipeline as a client's.

mod answers;
mod form;

use super::Place;
use crate::wiring::{Needs, Wired};
use anyhow::{Context, Error, Result, anyhow, bail};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use std::io::IsTerminal;
use std::time::Duration;
use toolbay_core::model::TASKS_EXTENSION;
use toolbay_mcp::local::{LocalClient, Params, param};
use toolbay_mcp::protocol;

/// How often a plugin may want to be called again without asking anything.
const MOST_SILENT_ROUNDS: usize = 100;
const POLL_EVERY: Duration = Duration::from_millis(50);

/// A command's JSON argument, where `-` stands for standard input.
pub fn arguments(given: String) -> Result<Box<RawValue>> {
    let text = if given == "-" { std::io::read_to_string(std::io::stdin())? } else { given };
    serde_json::from_str(&text).context("the arguments are not JSON; write them like '{\"name\":\"Ada\"}'")
}

pub fn block_as_text(block: &Value) -> String {
    block["text"].as_str().map_or_else(|| block.to_string(), String::from)
}

/// A host of the folder, for one request.
pub struct Session {
    pub host: Wired,
    client: LocalClient,
}

impl Session {
    pub async fn start(place: Place, command: &'static str) -> Result<Self> {
        let host = Wired::load(place.paths, Needs::Calls(place.store)).await?;
        // Questions are shown on standard error, so that the result can be redirected.
        let has_person = std::io::stdin().is_terminal() && std::io::stderr().is_terminal();
        let capabilities = if has_person { answers::capabilities() } else { json!({}) };
        let client = LocalClient { service: host.service.clone(), name: command, capabilities };
        Ok(Self { host, client })
    }

    pub fn allow_tasks(&mut self) {
        self.client.capabilities["extensions"] = json!({ TASKS_EXTENSION: {} });
    }

    /// Takes the request through all its rounds, and shuts the host down.
    pub async fn finish(&self, method: &str, params: Params<'_>) -> Result<Value> {
        let result = self.converse(method, params).await;
        // A server gets to save its work.
        self.host.lifecycle.shut_down(Duration::ZERO).await;
        result
    }

    async fn send(&self, method: &str, params: Params<'_>) -> Result<Value> {
        self.client.request(method, params).await.map_err(|error| match error.code {
            protocol::Error::MISSING_CAPABILITY => {
                anyhow!("{}, and `{}` answers questions only at a terminal", error.message, self.client.name)
            }
            _ => anyhow!("{}", error.message),
        })
    }

    async fn converse(&self, method: &str, first: Params<'_>) -> Result<Value> {
        let mut result = self.send(method, first.clone()).await?;
        let mut silent_rounds = 0;
        while let Some(state) = result.get("requestState") {
            let mut params = first.clone();
            params.insert("requestState", param(state));
            let answers = answers::to(&result["inputRequests"])?;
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
                    update.insert("inputResponses", param(&answers::to(&task["inputRequests"])?));
                    self.send("tasks/update", update).await?;
                }
                _ => bail!("{}", task["statusMessage"].as_str().unwrap_or("The call did not finish")),
            }
            task = self.send("tasks/get", id.clone()).await?;
        }
    }

    /// The error for a name that is not among those `offered`, with what to try.
    pub fn not_offered<'a>(&self, error: &Error, name: &str, offered: impl IntoIterator<Item = &'a str>) -> Error {
        let suffix = format!("_{name}");
        let prefixed: Vec<_> = offered.into_iter().filter(|name| name.ends_with(&suffix)).collect();
        if !prefixed.is_empty() {
            return anyhow!("{error}. Did you mean {}?", prefixed.join(" or "));
        }
        let folder = self.host.paths.plugins.display();
        anyhow!("{error}. `toolbay list` shows what {folder} offers, and what did not load")
    }
}
