//! `toolbay restore`.

use super::project::Project;
use super::{Place, terminal};
use anyhow::Result;
use std::path::PathBuf;

/// Give a fresh clone of a project its SDK and dependencies, so that its tests run and editors find them
#[derive(clap::Args)]
#[command(after_help = "Example:\n  toolbay restore hello")]
pub struct Args {
    /// The project's folder
    #[arg(default_value = ".")]
    path: PathBuf,
}

pub async fn run(place: Place, args: Args) -> Result<()> {
    let project = Project::open(&args.path, &place.paths)?;
    project.restore().await?;
    let tests = project.language.test_command();
    terminal::print(&format!("Restored {}. Its tests run there with `{tests}`.", project.root.display()))
}
