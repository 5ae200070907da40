//! `toolbay prompt`.

use super::request::{self, Session};
use super::{Place, terminal};
use anyhow::Result;
use serde_json::Value;
use toolbay_mcp::local::{Params, param};

/// Fill in one prompt, and answer its questions at a terminal
#[derive(clap::Args)]
#[command(after_help = "Example:\n  toolbay prompt review '{\"title\":\"Emma\"}'")]
pub struct Args {
    /// The prompt's name, as `toolbay list` shows it
    name: String,

    /// Its arguments as a JSON object of strings, or `-` to read them from standard input
    #[arg(value_name = "JSON", default_value = "{}")]
    arguments: String,

    /// Print the whole result as JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(place: Place, args: Args) -> Result<()> {
    let params = Params::from([("name", param(&args.name)), ("arguments", request::arguments(args.arguments)?)]);
    let session = Session::start(place, "toolbay prompt").await?;
    let catalog = session.host.catalog.now().clone();
    let result = match session.finish("prompts/get", params).await {
        Ok(result) => result,
        Err(error) if !catalog.prompts.contains_key(&args.name) => {
            return Err(session.not_offered(&error, &args.name, catalog.prompts.keys().map(|name| &**name)));
        }
        Err(error) => return Err(error),
    };
    if args.json {
        return terminal::print_result(&format!("{result:#}"));
    }
    let messages = result["messages"].as_array().map_or(&[][..], Vec::as_slice);
    terminal::print_result(&messages.iter().map(with_role).collect::<Vec<_>>().join("\n\n"))
}

fn with_role(message: &Value) -> String {
    format!("{}: {}", message["role"].as_str().unwrap_or_default(), request::block_as_text(&message["content"]))
}
