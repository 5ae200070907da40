//! `toolbay check`.

use super::{Place, terminal};
use crate::wiring::{Needs, Wired};
use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use toolbay_core::catalog::{compare, lint};
use toolbay_core::model::Manifest;
use toolbay_core::paths::Format;
use toolbay_core::registry::Intake;
use toolbay_core::settings::PluginSettings;
use toolbay_core::text::{counted, quoted};

/// Lint a component or an OpenAPI document; the exit status is 1 if there is a warning or a breaking change
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  toolbay check hello.wasm\n  toolbay check new.wasm --against old.wasm\n  toolbay check billing.openapi.yaml"
)]
pub struct Args {
    /// The component or document
    file: PathBuf,

    /// Also name the changes that would break callers of this earlier build
    #[arg(long, value_name = "OLD")]
    against: Option<PathBuf>,
}

pub async fn run(place: Place, args: Args) -> Result<ExitCode> {
    let host = Wired::open(place.paths, Needs::Code)?;
    let new = manifest_of(&args.file, &host.intake).await?;
    let warnings = lint::warnings(&new).into_iter().chain(lint::ungrantable_requests(&new));
    let mut lines: Vec<_> = warnings.map(|warning| format!("warning: {warning}")).collect();
    if let Some(old) = &args.against {
        let old = manifest_of(old, &host.intake).await?;
        for change in compare::breaking_changes(&old.offer, &new.offer) {
            lines.push(format!("breaking: {change}"));
        }
    }
    // The notes that follow are not findings.
    let findings = lines.len();
    for remark in lint::unexplained_imports(&new) {
        lines.push(format!("note: {remark}"));
    }
    for (name, reason) in &new.skipped {
        lines.push(format!("note: {} is skipped: {reason}", quoted(name)));
    }
    let tools = counted(new.offer.tools.len(), "tool");
    let tokens = lint::approximate_tokens(&new);
    lines.push(format!("{}; the list of {tools} costs about {tokens} tokens.", counted(findings, "finding")));
    terminal::print(&lines.join("\n"))?;
    Ok(if findings == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

async fn manifest_of(file: &Path, intake: &Intake) -> Result<Arc<Manifest>> {
    let file = toolbay_core::paths::absolute(file)?;
    ensure!(!file.is_dir(), "{} is a folder; check the .wasm file that `toolbay build` makes of it", file.display());
    let file_name = file.file_name().unwrap_or_default().to_string_lossy();
    let name = Format::split(&file_name).map_or(&*file_name, |(name, _)| name);
    let inspected = intake.inspect(name, &file, &PluginSettings::default()).await;
    Ok(inspected.with_context(|| format!("{} does not load", file.display()))?.manifest().clone())
}
