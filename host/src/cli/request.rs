//! What `call`, `read` and `prompt` share: one request, through the same pipeline as a client's.

mod answers;
mod form;

use super::Place;
use crate::conversation::Conversation;
use crate::wiring::{Needs, Wired};
use anyhow::{Context, Error, Result, anyhow};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use std::io::IsTerminal;
use std::time::Duration;
use toolbay_mcp::local::{LocalClient, Params};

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
    pub conversation: Conversation,
}

impl Session {
    pub async fn start(place: Place, command: &'static str) -> Result<Self> {
        let host = Wired::load(place.paths, Needs::Calls(place.store)).await?;
        // Questions are shown on standard error, so that the result can be redirected.
        let has_person = std::io::stdin().is_terminal() && std::io::stderr().is_terminal();
        let capabilities = if has_person { answers::capabilities() } else { json!({}) };
        let client = LocalClient { service: host.service.clone(), name: command, capabilities };
        let without_person = format!("`{command}` answers questions only at a terminal");
        Ok(Self { host, conversation: Conversation { client, answer: answers::to, without_person } })
    }

    /// Takes the request through all its rounds, and shuts the host down.
    pub async fn finish(&self, method: &str, params: Params<'_>) -> Result<Value> {
        let result = self.conversation.converse(method, params).await;
        // A server gets to save its work.
        self.host.lifecycle.shut_down(Duration::ZERO).await;
        result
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
