//! `tools/call`.

use super::jsonrpc::Body;
use super::{Error, Request, codec, failures, max_chars, tool_search};
use std::sync::Arc;
use toolbay_core::calls::{Finished, Reply, Target};
use toolbay_core::catalog::{CALL_TOOL, SEARCH_TOOLS};
use toolbay_core::model::{Lane, Output, ToolResult};
use toolbay_core::settings::ToolSearch;
use toolbay_core::wording;

pub async fn call(request: &Arc<Request>) -> Result<Body, Error> {
    let name = request.required("name", &request.params.name)?;
    let arguments = request.arguments();
    if matches!(name, SEARCH_TOOLS | CALL_TOOL) && request.link.view.search != ToolSearch::Off {
        return Box::pin(tool_search::call(request, name, arguments)).await;
    }
    match request.call(Target::Tool { name, arguments }).await {
        Ok(finished) => write(request, name, finished, Lane::Call),
        Err(_) => Err(Error::invalid_params(wording::unknown_tool(name))),
    }
}

pub fn error_result(request: &Request, message: String) -> Body {
    codec::tool_result(request.revision, ToolResult::error(message), None).into()
}

/// A call and a task end alike.
pub fn write(request: &Request, name: &str, finished: Finished, lane: Lane) -> Result<Body, Error> {
    let Finished { entry, result, denials, turn: _turn } = finished;
    let plugin = &entry.plugin.config;
    let (mut result, room) = match result {
        Ok(Reply::Output(Output::Tool(result), room)) => (result, room),
        Ok(Reply::Output(..)) => return Err(Error::internal("The tool returned no tool result")),
        Ok(Reply::InputRequired { questions, state }) => return Ok(failures::input_required(questions, state)),
        Ok(Reply::Task(mut task)) => {
            task.insert("resultType".into(), "task".into());
            return Ok(task.into());
        }
        Err(failure) if failures::is_for_model(request, &failure, lane) => {
            (ToolResult::error(wording::failure(plugin, name, &failure)), None)
        }
        Err(failure) => return Err(failures::error(request, plugin, name, failure, &denials)),
    };
    let schema = entry.tool().definition.0.get("outputSchema");
    if let Some(budget) = request.link.view.max_chars {
        max_chars::fit_result(&mut result, budget, schema.is_some());
    }
    wording::add_denials(&mut result, plugin, &denials);
    // A large text is not copied once more, and a task stores a tree.
    if room.is_none()
        && lane == Lane::Call
        && let Some(rendered) = codec::lone_text(&result)
    {
        return Ok(Body { rendered, ..Body::default() });
    }
    Ok(Body { room, ..codec::tool_result(request.revision, result, schema).into() })
}
