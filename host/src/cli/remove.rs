//! `toolbay remove`.

use super::{Place, terminal};
use crate::refusal;
use crate::wiring::{Needs, Wired};
use anyhow::Result;
use toolbay_core::admin::{Removed, StateChoice};

/// Remove a plugin with its settings and secrets, and ask whether to delete its state
#[derive(clap::Args)]
#[command(after_help = "Example:\n  toolbay remove notes --keep-state")]
pub struct Args {
    /// The plugin's name
    name: String,

    /// Keep its state, without asking
    #[arg(long, conflicts_with = "delete_state")]
    keep_state: bool,

    /// Delete its state, without asking
    #[arg(long)]
    delete_state: bool,
}

pub async fn run(place: Place, Args { name, keep_state, delete_state }: Args) -> Result<()> {
    let host = Wired::open(place.paths, Needs::Store(place.store))?;
    let ask_about_state = || {
        let question = format!("Delete what {name} has stored, too?");
        let deletes = delete_state || !keep_state && terminal::confirm(&question)? == Some(true);
        Ok(if deletes { StateChoice::Delete } else { StateChoice::Keep })
    };
    let removed = host.admin().remove(&name, ask_about_state).await.map_err(|error| refusal::worded(&name, error))?;
    let state = match removed {
        Removed::NoStateInSharedStore => "It had no state in PostgreSQL.".into(),
        Removed::NoStateOnMachine => "It had no state on this machine.".into(),
        Removed::StateDeleted => "Its state is deleted.".into(),
        Removed::StateKept => format!("Its state is kept; `toolbay remove {name} --delete-state` deletes it."),
    };
    terminal::print(&format!("Removed {name}. {state}"))
}
