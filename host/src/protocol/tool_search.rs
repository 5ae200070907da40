//! `search_tools` and `call_tool`: a fixed pair, through which a tool that came later works at once.

use super::jsonrpc::Body;
use super::{Error, Request, budget, codec, tools};
use crate::catalog::schema::Schema;
use crate::catalog::{CALL_TOOL, SEARCH_TOOLS, Section};
use crate::model::{Definition, ToolResult, object};
use serde_json::json;
use std::sync::{Arc, LazyLock};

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
    static SCHEMAS: LazyLock<[Arc<Schema>; 2]> =
        LazyLock::new(|| definitions().map(|tool| Arc::new(Schema::new(tool.get("inputSchema").clone()))));
    let schema = &SCHEMAS[usize::from(name == CALL_TOOL)];
    let arguments = match schema.check(tools::parse_arguments(arguments)?, tools::leniency(request)).await {
        Ok(checked) => checked.value,
        Err(why) => return Ok(tools::failure(request, format!("Invalid arguments for {name}: {why}"))),
    };
    let text = |name: &str| arguments[name].as_str().unwrap_or_default();
    if name == CALL_TOOL {
        let inner = arguments.get("arguments").map_or("{}".into(), ToString::to_string);
        return match tools::call_by_name(request, text("name"), &inner).await {
            // The name is an argument here, and the model can correct an argument.
            Err(error) if error.message.starts_with("Unknown tool") => Ok(tools::failure(request, error.message)),
            other => other,
        };
    }
    let catalog = request.host().catalog_to_list().await;
    let found = catalog.search().find(text("query")).into_iter().filter(|name| request.link.view.shows(name));
    let found = found.map(|name| (name, &catalog.tools[name].tool().definition)).filter(|(_, tool)| {
        let visibility = tool.get("_meta")["ui"]["visibility"].as_array();
        visibility.is_none_or(|audiences| audiences.contains(&json!("model")))
    });
    let found = found.take(arguments["limit"].as_f64().unwrap_or(10.0) as usize);
    let found: Vec<_> =
        found.map(|(name, tool)| codec::definition(request.revision, Section::Tools, name, tool)).collect();
    let mut result = ToolResult::structured(json!({ "tools": found }));
    request.link.view.max_chars.into_iter().for_each(|budget| budget::fit_result(&mut result, budget, true));
    Ok(codec::tool_result(request.revision, result, None).into())
}
