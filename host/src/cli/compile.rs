//! `toolbay compile`.

use super::{Place, terminal};
use crate::host::Host;
use crate::text::{counted, visible};
use anyhow::{Result, ensure};

pub async fn run(place: Place) -> Result<()> {
    let host = Host::load(place.paths, place.store).await?;
    let catalog = host.catalog.load_full();
    let problems = catalog
        .statuses
        .iter()
        .filter_map(|status| Some(format!("{}: {}", visible(&status.name), status.problem.as_ref()?)));
    let problems: Vec<_> = problems.collect();
    terminal::print(&format!(
        "The cache in {} holds {}.",
        host.paths.cache.display(),
        counted(catalog.plugins.len(), "plugin")
    ))?;
    ensure!(problems.is_empty(), "{} did not load\n{}", counted(problems.len(), "plugin"), problems.join("\n"));
    Ok(())
}
