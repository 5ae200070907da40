//! `toolbay build`.

use super::project::{Project, work_folder};
use super::{Place, terminal};
use crate::sentences;
use crate::wiring::{Needs, Wired};
use anyhow::Result;
use std::path::PathBuf;
use toolbay_core::admin::PinAfterBuild;
use toolbay_core::crypto::Digest;
use toolbay_core::paths::read_optional;

/// Build a project and move NAME.wasm into the plugin folder
#[derive(clap::Args)]
#[command(after_help = "Example:\n  toolbay build hello --dir ~/tools")]
pub struct Args {
    /// The project's folder
    #[arg(default_value = ".")]
    path: PathBuf,
}

pub async fn run(place: Place, args: Args) -> Result<()> {
    let project = Project::open(&args.path, &place.paths)?;
    let name = &project.name;
    let host = Wired::open(place.paths, Needs::Code)?;
    let component = project.build().await?;

    // The project lists the digest of each of its builds, one on a line.
    let history_file = work_folder(&project.root).join("builds");
    let history = read_optional(&history_file)?.unwrap_or_default();
    let earlier_builds: Vec<_> = history.lines().filter_map(|line| Digest::try_from(line.to_owned()).ok()).collect();
    eprintln!("Loading {name}, which compiles it for this machine");
    let build = host.admin().add_build(name, &component, &earlier_builds).await?;
    if !earlier_builds.contains(&build.digest) {
        std::fs::write(history_file, format!("{history}{}\n", build.digest))?;
    }

    let grant = super::next_step::grant(name, &host.paths);
    let next = match build.pin {
        PinAfterBuild::Moved => "\nIt asks for nothing new, so its pin has moved to this build.".into(),
        PinAfterBuild::HoldsItBack => {
            format!("\nAnother build is pinned, so this one is held back. Review it with:\n  {grant}")
        }
        PinAfterBuild::Unaffected if build.has_ungranted_requests => {
            format!("\nIt asks for access that it has not been granted. Review that with:\n  {grant}")
        }
        PinAfterBuild::Unaffected => String::new(),
    };
    let mut lines = sentences::renames(&build.renames);
    lines.push(format!("Built {}.{next}", host.paths.plugin_file(name).display()));
    terminal::print(&lines.join("\n"))
}
