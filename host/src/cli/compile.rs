//! `toolbay compile`.

use super::{Place, terminal};
use crate::catalog::status::State;
use crate::host::{Host, Needs};
use crate::text::{counted, visible};
use anyhow::{Result, ensure};

pub async fn run(place: Place) -> Result<()> {
    ensure!(place.paths.plugins.is_dir(), "there is no folder {}", place.paths.plugins.display());
    let host = Host::load(place.paths, Needs::Code).await?;
    let catalog = host.catalog.load_full();
    let problems = catalog
        .statuses
        .iter()
        .filter(|status| !status.is_compiled)
        .filter_map(|status| Some(format!("{}: {}", visible(&status.name), status.problem.as_ref()?)));
    let problems: Vec<_> = problems.collect();
    let compiled = catalog
        .statuses
        .iter()
        .filter(|status| status.is_compiled && matches!(status.state, State::Serving | State::Failed))
        .count();
    terminal::print(&format!("The cache in {} holds {}.", host.paths.cache.display(), counted(compiled, "plugin")))?;
    ensure!(problems.is_empty(), "{} did not load\n{}", counted(problems.len(), "plugin"), problems.join("\n"));
    Ok(())
}
