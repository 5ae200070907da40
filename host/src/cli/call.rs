//! `toolbay call`: one request, through the same pipeline as a client's.

use super::{Place, terminal};
use crate::host::{Host, Needs};
use crate::model::{Caller, TASKS_EXTENSION};
use crate::protocol::jsonrpc::{self, Incoming, Message};
use crate::protocol::{Draft, Error, Link, Revision, View};
use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};
use std::io::IsTerminal;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

/// Call one tool; the exit status is 1 on an error result
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  toolbay call greet '{\"name\":\"Ada\"}'\n  toolbay call search - < query.json")]
pub struct Args {
    /// The tool's name, as `toolbay list` shows it
    tool: String,

    /// Its arguments as a JSON object, or `-` to read them from standard input
    #[arg(value_name = "JSON", default_value = "{}")]
    arguments: String,

    /// Print the whole result as JSON
    #[arg(long)]
    json: bool,
}

async fn request(host: &Arc<Host>, method: &str, mut params: Value, capabilities: &Value) -> Result<Value, Error> {
    params["_meta"] = json!({
        "io.modelcontextprotocol/protocolVersion": Revision::July2026.name(),
        "io.modelcontextprotocol/clientInfo": { "name": "toolbay call", "version": env!("CARGO_PKG_VERSION") },
        "io.modelcontextprotocol/clientCapabilities": capabilities,
    });
    let bytes = jsonrpc::encode(&json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }));
    if bytes.len() > host.settings.message_size.bytes() {
        return Err(jsonrpc::too_large(&host.settings));
    }
    let Incoming::One(Message::Request { id, method, params }) =
        jsonrpc::parse(&bytes, &host.settings).map_err(|rejected| rejected.error)?
    else {
        return Err(Error::internal("The request was not read as one"));
    };
    let link = Link {
        host: host.clone(),
        caller: Caller::local(),
        view: View::default().into(),
        session: None,
        mirrored: None,
        buffer: None,
    };
    let request = Draft::read(id, method, params)
        .and_then(|draft| draft.modern(link, None))
        .map_err(|rejected| rejected.error)?;
    let reply = request.respond().await.ok_or_else(|| Error::internal("The request was cancelled"))?;
    reply
        .error
        .map_or_else(|| Ok(serde_json::from_slice::<Value>(&reply.bytes).unwrap_or_default()["result"].take()), Err)
}

async fn call(host: &Arc<Host>, tool: &str, arguments: Value) -> Result<Value, Error> {
    let always_a_task =
        host.catalog.load().tools.get(tool).is_some_and(|entry| entry.tool().task == crate::model::TaskSupport::Always);
    let capabilities = if always_a_task { json!({ "extensions": { TASKS_EXTENSION: {} } }) } else { json!({}) };
    let mut params = json!({ "name": tool, "arguments": arguments });
    let mut result = request(host, "tools/call", params.clone(), &capabilities).await?;
    // With no capability to ask for, this is a plugin that only wants to be called again.
    for _ in 0..100 {
        let Some(state) = result.get_mut("requestState") else { break };
        params["requestState"] = state.take();
        result = request(host, "tools/call", params.clone(), &capabilities).await?;
    }
    while result["status"] == "working" {
        tokio::time::sleep(Duration::from_millis(50)).await;
        result = request(host, "tasks/get", json!({ "taskId": result["taskId"] }), &capabilities).await?;
    }
    match result["status"].as_str() {
        Some("completed") => Ok(result["result"].take()),
        _ if result["content"].is_array() => Ok(result),
        _ => Err(Error::internal(result["statusMessage"].as_str().unwrap_or("The call did not finish"))),
    }
}

pub async fn run(place: Place, args: Args) -> Result<ExitCode> {
    let text = if args.arguments == "-" { std::io::read_to_string(std::io::stdin())? } else { args.arguments };
    let arguments =
        serde_json::from_str(&text).context("the arguments are not JSON; write them like '{\"name\":\"Ada\"}'")?;
    let host = Host::load(place.paths, Needs::Calls(place.store)).await?;
    let result = match call(&host, &args.tool, arguments).await {
        Ok(result) => result,
        Err(error) if !host.catalog.load().tools.contains_key(&args.tool) => {
            let (catalog, suffix) = (host.catalog.load(), format!("_{}", args.tool));
            let prefixed: Vec<_> =
                catalog.tools.keys().filter(|name| name.ends_with(&suffix)).map(|name| &**name).collect();
            ensure!(prefixed.is_empty(), "{}. Did you mean {}?", error.message, prefixed.join(" or "));
            bail!(
                "{}. `toolbay list` shows what {} offers, and what did not load",
                error.message,
                host.paths.plugins.display()
            )
        }
        Err(error) if error.code == Error::MISSING_CAPABILITY => {
            bail!("{}, and `toolbay call` answers no questions", error.message)
        }
        Err(error) => bail!("{}", error.message),
    };
    let blocks = result["content"].as_array().into_iter().flatten();
    let text = match args.json {
        true => format!("{result:#}"),
        false => blocks
            .map(|block| block["text"].as_str().map_or_else(|| block.to_string(), String::from))
            .collect::<Vec<_>>()
            .join("\n"),
    };
    if std::io::stdout().is_terminal() {
        terminal::print(&text.replace('\t', "    "))
    } else {
        terminal::print_raw(&(text + "\n"))
    }?;
    Ok(ExitCode::from(u8::from(result["isError"] == true)))
}
