//! `tools/call`.

use super::jsonrpc::Body;
use super::rounds::Ending;
use super::run::Job;
use super::{Error, Mirrored, Request, budget, codec, tasks, tool_search};
use crate::catalog::schema::Leniency;
use crate::catalog::{CALL_TOOL, SEARCH_TOOLS, Tool};
use crate::model::{Content, Operation, Output, Progress, Stop, TaskSupport, ToolResult};
use crate::settings::ToolSearch;
use crate::text::quoted;
use serde_json::Value;
use serde_json::value::RawValue;
use std::sync::Arc;

pub async fn call(request: &Arc<Request>) -> Result<Body, Error> {
    let name = request.required("name", &request.params.name)?;
    let arguments = request.params.arguments.as_deref().map_or("{}", RawValue::get);
    match name {
        SEARCH_TOOLS | CALL_TOOL if request.link.view.search != ToolSearch::Off => {
            Box::pin(tool_search::call(request, name, arguments)).await
        }
        _ => call_by_name(request, name, arguments).await,
    }
}

pub fn failure(request: &Request, message: String) -> Body {
    codec::tool_result(request.revision, ToolResult::error(message), None).into()
}

pub fn parse_arguments(arguments: &str) -> Result<Value, Error> {
    serde_json::from_str(arguments).map_err(|error| Error::invalid_params(format!("Invalid arguments: {error}")))
}

pub fn leniency(request: &Request) -> Option<Leniency> {
    Some(Leniency { elements: request.host().settings.argument_elements })
}

pub async fn call_by_name(request: &Arc<Request>, name: &str, arguments: &str) -> Result<Body, Error> {
    let catalog = request.host().catalog_with(|catalog| catalog.tools.contains_key(name)).await;
    let entry = catalog.tools.get(name).filter(|_| request.link.view.shows(name)).cloned();
    // A long call keeps its own plugin alive, and not every other.
    drop(catalog);
    let entry = entry.ok_or_else(|| Error::invalid_params(format!("Unknown tool: {}", quoted(name))))?;
    let tool = entry.tool();
    let job = |arguments: String| {
        let operation = Operation::Call { name: tool.definition.text("name").into(), arguments };
        Job { tool: Some(tool), ..Job::new(request, &entry.plugin, operation) }
    };
    let value = parse_arguments(arguments)?;
    if let Some(mirrored) = &request.link.mirrored {
        check_mirrored(tool, &value, mirrored)?;
    }
    if !request.link.caller.has_scopes(&tool.scopes) {
        job(arguments.into()).check_scopes()?;
    }
    // The plugin gets what was checked: the text may name a member twice, and parsers differ on that.
    let job = match tool.input.check(value, leniency(request)).await {
        Ok(checked) => {
            if let Some(mirrored) = request.link.mirrored.as_ref().filter(|_| checked.mended) {
                check_mirrored(tool, &checked.value, mirrored)?;
            }
            job(serde_json::to_string(&checked.value).unwrap_or_default())
        }
        Err(why) => {
            job(arguments.into()).refuse("the arguments are not valid");
            return Ok(failure(request, format!("Invalid arguments for {name}: {why}")));
        }
    };
    let mut progress = job.resume()?;
    if tool.task == TaskSupport::Always && !request.client.has_tasks() {
        let error = tasks::not_declared(name);
        job.refuse(&error.message);
        return if request.revision.is_modern() { Err(error) } else { Ok(failure(request, error.message)) };
    }
    if let Err(why) = job.admit() {
        return Ok(failure(request, why));
    }
    if tool.task == TaskSupport::Never || !request.client.has_tasks() {
        progress = match job.converse(progress, None).await? {
            Ending::Done(result, denials) => return finish(&job, result, denials),
            Ending::InputRequired(body) => return Ok(body),
            Ending::AsTask(progress) => progress,
        };
    }
    Box::pin(tasks::start(request, entry.clone(), job.operation, Progress { in_task: true, ..progress })).await
}

/// A call and a task end alike.
pub fn finish(job: &Job, result: Result<Output, Stop>, denials: Vec<String>) -> Result<Body, Error> {
    let mut result = match result {
        Ok(Output::Tool(result)) => result,
        Ok(_) => return Err(Error::internal("The tool returned no tool result")),
        Err(Stop::Fault(why)) => ToolResult::error(why),
        Err(stop) => return Err(job.error(stop, &denials)),
    };
    let schema = job.tool.and_then(|tool| tool.definition.0.get("outputSchema"));
    if let Some(budget) = job.request.link.view.max_chars {
        budget::fit_result(&mut result, budget, schema.is_some());
    }
    result.content.extend(denials.into_iter().map(Content::text));
    Ok(codec::tool_result(job.request.revision, result, schema).into())
}

/// A gateway may route or refuse by these headers, so they must say what the arguments say.
fn check_mirrored(tool: &Tool, arguments: &Value, mirrored: &Mirrored) -> Result<(), Error> {
    for (pointer, header) in &tool.headers {
        let sent = mirrored.iter().find(|(name, _)| name == header).map(|(_, value)| value.as_deref());
        let agrees = match (arguments.pointer(pointer).unwrap_or(&Value::Null), sent) {
            (Value::Null, sent) => sent.is_none(),
            (Value::String(text), Some(Some(sent))) => text == sent,
            (Value::Number(number), Some(Some(sent))) => sent.parse().ok() == number.as_f64(),
            (Value::Bool(flag), Some(Some(sent))) => sent.parse() == Ok(*flag),
            _ => false,
        };
        if !agrees {
            return Err(Error::new(
                Error::HEADER_MISMATCH,
                format!("The header {header} must repeat the argument at {}", quoted(pointer)),
            ));
        }
    }
    Ok(())
}
