//! `toolbay approvals`, `approve` and `deny`.

use super::{Place, terminal};
use crate::sentences;
use crate::wiring::{Needs, Wired};
use anyhow::{Result, ensure};
use std::io::IsTerminal;
use toolbay_core::approvals::{self, Decision, Request};
use toolbay_core::store;
use toolbay_core::text::{quoted, visible};

/// Show the calls that wait for a person, with their arguments
#[derive(clap::Args)]
#[command(after_help = "Example:\n  toolbay approvals --json")]
pub struct List {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// Let a call that waits run once; at a terminal it is shown first
#[derive(clap::Args)]
#[command(after_help = "Example:\n  toolbay approve 3f9a1c07b2de")]
pub struct Approve {
    /// Its id, as `toolbay approvals` shows it
    id: String,

    /// Do not ask, even at a terminal
    #[arg(long, short)]
    yes: bool,
}

/// End a call that waits without running it, or take back an approval that is not yet used
#[derive(clap::Args)]
#[command(after_help = "Example:\n  toolbay deny 3f9a1c07b2de")]
pub struct Deny {
    /// Its id, as `toolbay approvals` shows it
    id: String,
}

fn open(place: Place) -> Result<Wired> {
    Wired::open(place.paths, Needs::Store(place.store))
}

async fn waiting(host: &Wired) -> Result<Vec<Request>> {
    host.approvals.waiting().await.map_err(store::Error::into_cause)
}

fn headline(Request { id, plugin, tool, caller, .. }: &Request) -> String {
    format!("{id}  {} calls {} of {plugin}", visible(caller), quoted(tool))
}

/// Each line of the arguments is set off by a bar, so that none can pass for Toolbay's own.
fn describe(request: &Request) -> String {
    let Request { time, expires, .. } = request;
    let arguments: String =
        approvals::shown(request.arguments.get()).lines().map(|line| format!("\n  | {line}")).collect();
    format!("{}\n  since {time}, until {expires}{arguments}", headline(request))
}

pub async fn list(place: Place, args: List) -> Result<()> {
    let host = open(place)?;
    let waiting = waiting(&host).await?;
    if args.json {
        return terminal::print_json(&waiting);
    }
    if waiting.is_empty() {
        terminal::print("No call waits for approval. `approve` under [plugin.NAME] says which tools need it.")?;
    } else {
        let described: Vec<_> = waiting.iter().map(describe).collect();
        let advice = "Answer with `toolbay approve ID` or `toolbay deny ID`.";
        terminal::print(&format!("{}\n\n{advice}", described.join("\n\n")))?;
    }
    let unused = host.approvals.unused().await.map_err(store::Error::into_cause)?;
    if !unused.is_empty() {
        let lines: Vec<_> = unused.iter().map(headline).collect();
        let title = "These are approved and not yet used. `toolbay deny ID` takes one back.";
        terminal::print(&format!("\n{title}\n{}", lines.join("\n")))?;
    }
    Ok(())
}

pub async fn approve(place: Place, Approve { id, yes }: Approve) -> Result<()> {
    let host = open(place)?;
    // The id may have come from the model, which may have said anything about the call.
    let asks = !yes && std::io::stdin().is_terminal();
    if asks && let Some(request) = waiting(&host).await?.iter().find(|request| request.id == id) {
        terminal::print(&describe(request))?;
        ensure!(terminal::confirm("Approve this call?")? == Some(true), "it still waits; `toolbay deny {id}` ends it");
    }
    let request = host.admin().decide(&id, Decision::Approved).await?;
    if !asks {
        terminal::print(&describe(&request))?;
    }
    terminal::print(sentences::APPROVED)
}

pub async fn deny(place: Place, Deny { id }: Deny) -> Result<()> {
    let request = open(place)?.admin().decide(&id, Decision::Denied).await?;
    terminal::print(&format!("Denied the call of {} of {}.", quoted(&request.tool), request.plugin))
}
