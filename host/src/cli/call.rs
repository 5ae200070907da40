//! `toolbay call`.

use super::request::{self, Session};
use super::{Place, dev, terminal};
use anyhow::{Context, Result};
use serde_json::Value;
use std::path::PathBuf;
use std::process::ExitCode;
use toolbay_mcp::local::{Params, param};

/// Call one tool, and answer its questions at a terminal; the exit status is 1 on an error result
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

    /// Build this project, and call it alone with its own toolbay.toml, as `dev` would serve it
    #[arg(long, value_name = "PATH")]
    pub project: Option<PathBuf>,
}

pub async fn run(place: Place, args: Args) -> Result<ExitCode> {
    let params = Params::from([("name", param(&args.tool)), ("arguments", request::arguments(args.arguments)?)]);
    if let Some(project) = &args.project {
        dev::build_once(&place.paths, project).await?;
    }
    let mut session = Session::start(place, "toolbay call").await?;
    let catalog = session.host.catalog.now().clone();
    let tool = catalog.tools.get(&args.tool);
    session.conversation.allow_tasks_if_needed_by(tool);
    let result = match session.finish("tools/call", params).await {
        Ok(result) => result,
        Err(error) if tool.is_none() => {
            return Err(session.not_offered(&error, &args.tool, catalog.tools.keys().map(|name| &**name)));
        }
        Err(error) => return Err(error),
    };
    if args.json {
        terminal::print_result(&format!("{result:#}"))?;
    } else {
        terminal::print_result(&text_of(&result)?)?;
    }
    Ok(ExitCode::from(u8::from(result["isError"] == true)))
}

fn text_of(result: &Value) -> Result<String> {
    let blocks = result["content"].as_array().context("The call did not finish")?;
    Ok(blocks.iter().map(request::block_as_text).collect::<Vec<_>>().join("\n"))
}
