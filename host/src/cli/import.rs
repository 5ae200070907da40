//! `toolbay import`.
//!
//! A client's file is changed last, in one step, and only once the journal says how to change it back.
//!
//! | Module | Job |
//! |---|---|
//! | `lists` | Where a client keeps its servers, and which it has switched off |
//! | `edits` | Reading such a file, and taking entries out of it or putting them back |
//! | `entry`, `variables` | What an entry means to its client |
//! | `secrets` | Telling a secret from a setting |
//! | `plan`, `shown` | The plugin and the grants that an entry comes to, and those in words |
//! | `bring` | Installing, granting and trying one |
//! | `journal` | What has been done, for a later run and for `--undo` |

mod bring;
mod edits;
mod entry;
mod journal;
mod lists;
mod plan;
mod secrets;
mod shown;

mod variables;

use super::connect::Entry;
use super::{Place, terminal};
use crate::wiring::{Needs, Wired};
use anyhow::{Context, Result, ensure};
use journal::{Journal, Step};
use lists::List;
use plan::Plan;
use serde_json::Value;
use std::path::Path;
use toolbay_core::crypto::Digest;
use toolbay_core::paths::{self, Paths};
use toolbay_core::text::{counted, visible};

/// Move a client's servers into the plugin folder, and leave it one entry for Toolbay
#[derive(clap::Args)]
#[command(after_help = "Examples:
  toolbay import claude-code
  toolbay import cursor --project
  toolbay import ~/elsewhere/mcp.json --yes
  toolbay import claude-code --undo")]
pub struct Args {
    /// claude-code, claude-desktop, cursor, vscode, codex, gemini, or a file that has `mcpServers`
    #[arg(value_name = "CLIENT_OR_FILE")]
    from: String,

    /// Ask nothing. An entry whose server wants a sign-in then stays
    #[arg(long, short)]
    yes: bool,

    /// Put back the entries that were moved
    #[arg(long)]
    undo: bool,

    /// Take this folder's servers, not the user's
    #[arg(long)]
    project: bool,

    /// The name of Toolbay's own entry
    #[arg(long, default_value = "toolbay")]
    name: String,
}

/// One entry, and what is to become of it. The error says why it stays.
struct Move<'a> {
    list: &'a List,
    name: String,
    entry: Value,
    plan: Result<Plan>,
}

pub async fn run(place: Place, args: Args) -> Result<()> {
    let lists = lists::named(&args.from, args.project)?;
    let host = Wired::open(place.paths, Needs::Calls(place.store))?;
    let mut journal = Journal::open(&host.paths).await?;
    if args.undo {
        return undo(&lists, &mut journal);
    }
    let mut moves = plan_all(&host, &lists, &journal, &args).await?;
    let planned = moves.iter().filter(|one| one.plan.is_ok()).count();
    if planned == 0 {
        return terminal::print("\nThere is nothing to move, and nothing was changed.");
    }
    if moves.iter().any(|one| one.plan.is_ok() && one.list.project.is_some()) {
        terminal::print(
            "\nEvery client that uses this plugin folder will see these; --dir gives the project a folder of its own.\n\
             Toolbay's entry names paths on this machine, so it will not work for others who share the file.",
        )?;
    }
    let question = format!("\nMove {} into {}?", counted(planned, "server"), host.paths.plugins.display());
    ensure!(args.yes || terminal::confirm(&question)? == Some(true), "nothing was changed; --yes asks no question");

    terminal::print("")?;
    for one in &mut moves {
        let Ok(plan) = &one.plan else { continue };
        match bring::bring(&host, plan, &mut journal, !args.yes).await {
            Ok(tools) => terminal::print(&format!("{} works, with {}.", plan.plugin, counted(tools, "tool")))?,
            Err(why) => {
                terminal::print(&format!("{} stays as it is: {why:#}", visible(&one.name)))?;
                one.plan = Err(why);
            }
        }
    }
    if moves.iter().all(|one| one.plan.is_err()) {
        return terminal::print("\nNothing was moved.");
    }
    terminal::print("")?;
    for list in &lists {
        let worked: Vec<_> = moves.iter().filter(|one| std::ptr::eq(one.list, list) && one.plan.is_ok()).collect();
        if !worked.is_empty() {
            replace(list, &worked, &host.paths, &args, &mut journal)?;
        }
    }
    terminal::print(&format!(
        "Restart the client, and approve Toolbay's entry if it asks.\n\
         If a tool is denied something, `toolbay grant NAME` offers it. `toolbay import {}{} --undo` puts the entries back.",
        args.from,
        if args.project { " --project" } else { "" }
    ))
}

/// Prints the plan too.
async fn plan_all<'a>(host: &Wired, lists: &'a [List], journal: &Journal, args: &Args) -> Result<Vec<Move<'a>>> {
    let mut moves = Vec::<Move>::new();
    let present: Vec<_> = lists.iter().filter(|list| list.file.exists()).collect();
    ensure!(!present.is_empty(), "there is no {}", lists[0].file.display());
    for list in present {
        let whole = edits::parse(&edits::read(&list.file)?, list)?;
        let entries = list.entries_in(&whole)?;
        terminal::print(&format!("{list} has {}.", counted(entries.len(), "server")))?;
        for (name, entry) in entries {
            let taken: Vec<_> = moves.iter().filter_map(|one| Some(one.plan.as_ref().ok()?.plugin.clone())).collect();
            let plan = match list.why_off(&name, &whole).or_else(|| list.lost_rule(&name, &whole)) {
                Some(why) => Err(anyhow::anyhow!("{why}")),
                None if args.yes && list.awaits_approval(&name) => {
                    Err(anyhow::anyhow!("you have not approved it in the client; without --yes you can do so here"))
                }

                None => {
                    async { Plan::make(host, journal, &name, entry::read(&entry, list, !args.yes)?, &taken).await }
                        .await
                }
            };
            terminal::print(&match &plan {
                Ok(plan) => format!("\n{} becomes {plan}", visible(&name)),
                Err(why) => format!("\n{} stays as it is: {}", visible(&name), visible(&format!("{why:#}"))),
            })?;
            moves.push(Move { list, name, entry, plan });
        }
        for remark in list.remarks(&whole) {
            terminal::print(&format!("\n{}", visible(&remark)))?;
        }
        if moves.iter().any(|one| one.plan.is_ok()) {
            lacks_own_entry(list, &whole, &host.paths, &args.name)?;
        }
    }
    Ok(moves)
}

/// It fails if the entry is lacking and would not work under this name.
fn lacks_own_entry(list: &List, whole: &Value, paths: &Paths, name: &str) -> Result<bool> {
    let entries = list.entries_in(whole)?;
    let is_on = |name: &str, entry: &Value| list.why_off(name, whole).is_none() && !entry::is_off(entry);
    if entries.iter().any(|(name, entry)| entry::serves(entry, &paths.plugins) && is_on(name, entry)) {
        return Ok(false);
    }
    ensure!(
        !entries.contains_key(name),
        "{list} has an entry {name:?} that does not serve {}; give --dir, or another --name for Toolbay's entry",
        paths.plugins.display()
    );
    match list.why_off(name, whole) {
        Some(why) => anyhow::bail!("an entry {name:?} for Toolbay would not run, as {why}; change that first"),
        None => Ok(true),
    }
}

/// The client may have written its file since it was planned from, so that is read again.
fn replace(list: &List, worked: &[&Move], paths: &Paths, args: &Args, journal: &mut Journal) -> Result<()> {
    let before = edits::read(&list.file)?;
    let whole = edits::parse(&before, list)?;
    let now = list.entries_in(&whole)?;
    let (same, changed): (Vec<&Move>, Vec<&Move>) =
        worked.iter().partition(|one| now.get(&one.name) == Some(&one.entry));
    for one in changed {
        terminal::print(&format!("{} was changed meanwhile, so its entry stays.", visible(&one.name)))?;
    }
    let moved: Vec<_> = same.iter().map(|one| one.name.clone()).collect();
    let adds_own = lacks_own_entry(list, &whole, paths, &args.name)?;
    let mut after = edits::without(&before, list, &moved)?;
    if adds_own {
        after = Entry::new(&args.name, &paths.plugins)?.added_under(&after, list.syntax(), &list.section())?;
    }
    let step = Step {
        list: list.key(),
        before,
        after: Digest::of(after.as_bytes()),
        moved,
        added: adds_own.then(|| args.name.clone()),
    };
    let count = step.moved.len();
    journal.add_step(step)?;
    write(&list.file, &after)?;
    terminal::print(&format!("Moved {} out of {list}.", counted(count, "server")))
}

/// A file that is a link, as into a repository of dotfiles, stays one. One that is made anew is private.
fn write(file: &Path, text: &str) -> Result<()> {
    if !file.exists() {
        return Ok(paths::write_private(&paths::real(file), text.as_bytes())?);
    }
    paths::write_shared(&paths::real(file), text.as_bytes())
}

fn undo(lists: &[List], journal: &mut Journal) -> Result<()> {
    let mut restored = Vec::new();
    for list in lists {
        while let Some(step) = journal.last_step(&list.key()).cloned() {
            let is_there = list.file.exists();
            let now = if is_there { edits::read(&list.file)? } else { step.before.clone() };
            let text = if !is_there || Digest::of(now.as_bytes()) == step.after {
                step.before.clone()
            } else {
                let added = step.added.iter().cloned().collect::<Vec<_>>();
                let with_entries = edits::with_entries_of(&now, &step.before, list, &step.moved);
                edits::without(&with_entries.with_context(|| format!("{list} is left as it is"))?, list, &added)?
            };
            write(&list.file, &text)?;
            journal.drop_last_step(&list.key())?;
            restored.extend(step.moved);
        }
    }
    if restored.is_empty() {
        return terminal::print(&format!("Nothing has been moved out of {}.", lists[0]));
    }
    terminal::print(&format!(
        "Put back: {}. Restart the client.\nThe plugins stay in Toolbay's folder, and `toolbay remove NAME` takes one out.",
        visible(&restored.join(", "))
    ))
}
