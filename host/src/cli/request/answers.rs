//! Putting a plugin's questions to the person at the terminal.

use super::{block_as_text, form};
use crate::cli::terminal;
use anyhow::{Context, Result};
use serde_json::{Map, Value, json};
use std::path::Path;
use toolbay_core::paths::absolute;
use toolbay_core::text::visible;
use url::Url;

pub fn capabilities() -> Value {
    json!({ "elicitation": { "form": {}, "url": {} }, "sampling": {}, "roots": {} })
}

/// The answers to a round of requests, under their keys.
pub fn to(requests: &Value) -> Result<Map<String, Value>> {
    let requests = requests.as_object().into_iter().flatten();
    tokio::task::block_in_place(|| requests.map(|(key, request)| Ok((key.clone(), answer(request)?))).collect())
}

fn answer(request: &Value) -> Result<Value> {
    let params = &request["params"];
    let plugin = visible(params["_meta"]["toolbay/plugin"].as_str().unwrap_or_default());
    match request["method"].as_str() {
        Some("roots/list") => roots(&plugin),
        Some("sampling/createMessage") => sample(&plugin, params),
        _ => {
            // The host has put the plugin's name before the message.
            terminal::remark(&indented(params["message"].as_str().unwrap_or_default()));
            if params["mode"] == "url" { page(params) } else { form::fill_in(&params["requestedSchema"]) }
        }
    }
}

/// No line of a plugin's text starts where a line of Toolbay's own would.
fn indented(text: &str) -> String {
    text.trim_end().replace('\n', "\n  | ")
}

fn page(params: &Value) -> Result<Value> {
    terminal::remark(&format!("  {}", visible(params["url"].as_str().unwrap_or_default())));
    let action = match terminal::ask_aside("Will you open that page? Answer once you are done there. [y/N]")? {
        Some(answer) if terminal::is_yes(&answer) => "accept",
        Some(_) => "decline",
        None => "cancel",
    };
    Ok(json!({ "action": action }))
}

fn sample(plugin: &str, params: &Value) -> Result<Value> {
    terminal::remark(&format!("{plugin} asks the client's model, whose part you play:"));
    terminal::remark(&format!("  system: {}", indented(params["systemPrompt"].as_str().unwrap_or_default())));
    for message in params["messages"].as_array().into_iter().flatten() {
        let role = message["role"].as_str().unwrap_or_default();
        let content = &message["content"];
        for block in content.as_array().map_or(std::slice::from_ref(content), Vec::as_slice) {
            terminal::remark(&format!("  {role}: {}", indented(&block_as_text(block))));
        }
    }
    let text = terminal::ask_aside("The model's reply:")?.context("the input ended before the model's reply")?;
    Ok(json!({ "role": "assistant", "model": "terminal", "content": { "type": "text", "text": text } }))
}

fn roots(plugin: &str) -> Result<Value> {
    terminal::remark(&format!("{plugin} asks for the client's workspace folders."));
    let mut roots = Vec::new();
    while let Some(folder) = terminal::ask_aside("A folder (empty for no more):")?.filter(|folder| !folder.is_empty()) {
        let uri = Url::from_file_path(absolute(Path::new(&folder))?);
        roots.extend(uri.map(|uri| json!({ "uri": uri })));
    }
    Ok(json!({ "roots": roots }))
}
