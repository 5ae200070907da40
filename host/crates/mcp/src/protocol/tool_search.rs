//! `search_tools` and `call_tool`: a fixed pair, through which a tool that came later works at once.

use super::jsonrpc::Body;
use super::{Error, Request, codec, max_chars, tools};
use serde_json::{Value, json};
use std::sync::{Arc, LazyLock};
use toolbay_core::calls::Target;
use toolbay_core::catalog::schema::{Attempt, Leniency, Schema, Verdict};
use toolbay_core::catalog::{CALL_TOOL, SEARCH_TOOLS, Section};
use toolbay_core::model::{Definition, Lane, ToolResult, json, object};
use toolbay_core::policy::apps;
use toolbay_core::wording;

pub fn definitions() -> [Definition; 2] {
    let search = json!({
        "name": SEARCH_TOOLS,
        "description": "Finds this server's tools by what they do, best match first, with their input schemas. Tools can appear at any time. Run one with call_tool.",
        "inputSchema": { "type": "object", "required": ["query"], "properties": {
            "query": { "type": "string", "description": "Words for what you want to do. Empty for all tools." },
            "limit": { "type": "integer", "minimum": 1, "maximum": 100, "default": 10 },
        } },
        "annotations": { "readOnlyHint": true, "openWorldHint": false },
    });
    // One approval of it covers every tool, so it claims the worst of any.
    let call = json!({
        "name": CALL_TOOL,
        "description": "Calls a tool that search_tools found.",
        "inputSchema": { "type": "object", "required": ["name"], "properties": {
            "name": { "type": "string", "description": "The tool's name." },
            "arguments": { "type": "object", "properties": {}, "additionalProperties": true, "description": "As the tool's input schema describes." },
        } },
        "annotations": { "readOnlyHint": false, "destructiveHint": true, "idempotentHint": false, "openWorldHint": true },
    });
    [search, call].map(|definition| Definition(object(definition)))
}

pub async fn call(request: &Arc<Request>, name: &str, arguments: &str) -> Result<Body, Error> {
    let invalid = |why: String| Ok(tools::error_result(request, format!("Invalid arguments for {name}: {why}")));
    let tree = json::measure(arguments.as_bytes()).elements * json::ELEMENT_WEIGHT;
    let turn = request.link.bulk_turn(arguments.len() + tree).await;
    if let Err(inexact) = json::check_integers(arguments) {
        return invalid(inexact.to_string());
    }
    let arguments = serde_json::from_str(arguments);
    let arguments = arguments.map_err(|error| Error::invalid_params(format!("Invalid arguments: {error}")))?;
    match check(request, name, arguments) {
        Err(why) => invalid(why),
        Ok(arguments) if name == SEARCH_TOOLS => {
            let query = arguments["query"].as_str().unwrap_or_default().to_owned();
            let limit = arguments["limit"].as_f64().unwrap_or(10.0) as usize;
            drop((arguments, turn));
            Ok(search(request, &query, limit).await)
        }
        Ok(arguments) => {
            let name = arguments["name"].as_str().unwrap_or_default().to_owned();
            let inner = arguments.get("arguments").map_or("{}".into(), ToString::to_string);
            // The call may wait, and waits with its arguments as text.
            drop((arguments, turn));
            match request.call(Target::ToolForModel { name: &name, arguments: &inner }).await {
                Ok(finished) => tools::write(request, &name, finished, Lane::Call),
                // The name is an argument here, and the model can correct an argument.
                Err(_) => Ok(tools::error_result(request, wording::unknown_tool(&name))),
            }
        }
    }
}

fn check(request: &Request, name: &str, arguments: Value) -> Result<Value, String> {
    static SCHEMAS: LazyLock<[Schema; 2]> =
        LazyLock::new(|| definitions().map(|tool| Schema::new(tool.get("inputSchema").clone())));
    let leniency = Leniency { elements: request.service().settings.argument_elements };
    match SCHEMAS[usize::from(name == CALL_TOOL)].check_as_own(Attempt::new(arguments, Some(leniency))) {
        Verdict::Valid(checked) => Ok(checked.value),
        Verdict::Invalid(why) => Err(why),
        Verdict::TooCostly(_) => Err("they are too large".into()),
    }
}

async fn search(request: &Request, query: &str, limit: usize) -> Body {
    let view = &request.link.view;
    let catalog = request.service().catalog.to_list().await;
    let found = catalog.search().find(query).into_iter().map(|name| (name, &catalog.tools[name].tool().definition));
    let is_listed = |name| view.shows(name) && catalog.lists_to(&request.link.caller, Section::Tools, name);
    let found = found.filter(|(name, tool)| is_listed(name) && apps::is_for_model(tool)).take(limit);
    let found: Vec<_> =
        found.map(|(name, tool)| codec::definition(request.revision, Section::Tools, name, tool)).collect();
    let mut result = ToolResult::structured(json!({ "tools": found }));
    if let Some(budget) = view.max_chars {
        max_chars::fit_result(&mut result, budget, true);
    }
    codec::tool_result(request.revision, result, None).into()
}
