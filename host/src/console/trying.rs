//! Calling a tool from the page, through the same pipeline as a client.

use super::Console;
use super::reply::Reply;
use crate::conversation::Conversation;
use anyhow::Context;
use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;
use std::time::Instant;
use toolbay_core::model::Object;
use toolbay_mcp::local::{LocalClient, Params, param};

#[derive(Deserialize)]
pub struct Try {
    tool: String,
    /// As text, in which a browser has rounded no number.
    arguments: String,
}

pub async fn call(console: &Console, Try { tool, arguments }: Try) -> Reply {
    let host = &console.host;
    let arguments = RawValue::from_string(arguments).context("the arguments are not JSON")?;
    let mut conversation = Conversation {
        client: LocalClient { service: host.service.clone(), name: "toolbay console", capabilities: json!({}) },
        answer: |_| Ok(Object::new()),
        without_person: "the console answers no questions; try it with `toolbay call` at a terminal".into(),
    };
    conversation.allow_tasks_if_needed_by(host.catalog.now().tools.get(&tool));
    let started = Instant::now();
    let result =
        conversation.converse("tools/call", Params::from([("name", param(&tool)), ("arguments", arguments)])).await?;
    Ok(json!({ "result": result, "duration_ms": started.elapsed().as_secs_f64() * 1000.0 }))
}
