//! `toolbay read`.

use super::request::Session;
use super::{Place, terminal};
use anyhow::{Result, anyhow};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use std::io::{IsTerminal, Write};
use toolbay_core::text::{counted, visible};
use toolbay_mcp::local::{Params, param};

/// Read one resource, and answer its questions at a terminal
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  toolbay read notes://notes/shopping\n  toolbay read charts://sales > sales.png")]
pub struct Args {
    /// The resource's URI
    uri: String,

    /// Print the whole result as JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(place: Place, args: Args) -> Result<()> {
    let session = Session::start(place, "toolbay read").await?;
    let result = match session.finish("resources/read", Params::from([("uri", param(&args.uri))])).await {
        Ok(result) => result,
        Err(error) if session.host.catalog.now().resolve(&args.uri).is_err() => {
            return Err(session.not_offered(&error, &args.uri, []));
        }
        Err(error) => return Err(error),
    };
    if args.json {
        return terminal::print_result(&format!("{result:#}"));
    }
    let all = result["contents"].as_array().map_or(&[][..], Vec::as_slice);
    match all {
        // A file or a pipe gets exactly the resource's bytes.
        [only] if !std::io::stdout().is_terminal() => Ok(std::io::stdout().write_all(&bytes_of(only)?)?),
        _ => all.iter().try_for_each(print),
    }
}

fn bytes_of(contents: &Value) -> Result<Vec<u8>> {
    match (contents["text"].as_str(), contents["blob"].as_str()) {
        (Some(text), _) => Ok(text.into()),
        (None, blob) => BASE64_STANDARD.decode(blob.unwrap_or_default()).map_err(|_| anyhow!("its blob is not Base64")),
    }
}

fn print(contents: &Value) -> Result<()> {
    if let Some(text) = contents["text"].as_str() {
        return terminal::print_result(text.strip_suffix('\n').unwrap_or(text));
    }
    let size = counted(bytes_of(contents)?.len(), "byte");
    let kind = visible(contents["mimeType"].as_str().unwrap_or("an unknown type"));
    terminal::print_result(&format!("({size} of {kind}; redirect the output to a file, or add --json)"))
}
