//! `toolbay rollback`.

use super::{Place, terminal};
use crate::wiring::{Needs, Wired};
use crate::{refusal, sentences};
use anyhow::Result;

/// Return to the version of a plugin that was accepted before, or discard an update that is held back
#[derive(clap::Args)]
#[command(after_help = "Example:\n  toolbay rollback notes")]
pub struct Args {
    /// The plugin's name
    name: String,
}

pub async fn run(place: Place, Args { name }: Args) -> Result<()> {
    let host = Wired::open(place.paths, Needs::Store(place.store))?;
    let rolled_back = host.admin().roll_back(&name, None).await.map_err(|error| refusal::worded(&name, error))?;
    let grant = super::next_step::grant(&name, &host.paths);
    let next = if rolled_back.is_held { format!("\n  {grant}") } else { String::new() };
    terminal::print(&(sentences::rolled_back(&name, &rolled_back) + &next))
}
