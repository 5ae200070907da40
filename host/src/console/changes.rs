//! The changes that take one step.

use super::Console;
use super::reply::{Failure, Reply, message};
use crate::sentences;
use serde::Deserialize;
use toolbay_core::admin::{Adjustment, Admin, Removed, StateChoice};
use toolbay_core::approvals::Decision;

#[derive(Deserialize)]
pub struct Named {
    pub name: String,
}

#[derive(Deserialize)]
pub struct Configure {
    name: String,
    change: Adjustment,
}

#[derive(Deserialize)]
pub struct RollBack {
    name: String,
    /// As the page showed it, since it decides which version comes back.
    has_update: Option<bool>,
}

#[derive(Deserialize)]
pub struct Remove {
    name: String,
    delete_state: bool,
}

#[derive(Deserialize)]
pub struct Decide {
    id: String,
    approve: bool,
}

pub async fn configure(console: &Console, Configure { name, change }: Configure) -> Reply {
    console.admin.adjust(&name, &change).await.map_err(Failure::of(&name))?;
    message(format!("{change}."))
}

pub async fn revoke(console: &Console, Named { name }: Named) -> Reply {
    let before = Admin::revoke(&console.host.paths, &name).await.map_err(Failure::of(&name))?;
    let warning = console.admin.follow_revoke(&name, &before).await.err().map(|error| format!("\nWarning: {error:#}"));
    message(format!("{name} is granted nothing now.{}", warning.unwrap_or_default()))
}

pub async fn roll_back(console: &Console, RollBack { name, has_update }: RollBack) -> Reply {
    let rolled_back = console.admin.roll_back(&name, has_update).await.map_err(Failure::of(&name))?;
    message(sentences::rolled_back(&name, &rolled_back))
}

pub async fn remove(console: &Console, Remove { name, delete_state }: Remove) -> Reply {
    let choice = if delete_state { StateChoice::Delete } else { StateChoice::Keep };
    let state = match console.admin.remove(&name, || Ok(choice)).await.map_err(Failure::of(&name))? {
        Removed::StateDeleted => " Its state is deleted.",
        Removed::StateKept => " Its state is kept.",
        Removed::NoStateInSharedStore | Removed::NoStateOnMachine => "",
    };
    message(format!("Removed {name}.{state}"))
}

pub async fn decide(console: &Console, Decide { id, approve }: Decide) -> Reply {
    console.admin.decide(&id, if approve { Decision::Approved } else { Decision::Denied }).await?;
    message(if approve { sentences::APPROVED } else { "Denied." })
}
