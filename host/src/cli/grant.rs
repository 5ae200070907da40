//! `toolbay grant`.

mod additions;
mod questions;
pub mod screen;

use super::{Place, terminal};
use crate::refusal;
use crate::wiring::{Needs, Wired};
use anyhow::{Context, Result, bail, ensure};
use toolbay_core::admin::{Admin, Choices, Operator, Unattended};
use toolbay_core::kind::NotStarted;
use toolbay_core::settings::Origin;

/// Show what a plugin asks for and what changed; write the grants and pin its digest, or revoke them
#[derive(clap::Args)]
#[command(after_help = "Examples:
  toolbay grant docs
  toolbay grant docs --revoke
  toolbay grant docs --yes --folder /docs=~/notes
  toolbay grant tracker --yes --option base_url=https://tracker.example.com \\
      --secret-env https://tracker.example.com=TRACKER_TOKEN --decline sampling
  toolbay grant search --stand-in SEARCH_API_KEY=X-Api-Key@https://api.example.com")]
pub struct Args {
    /// The plugin's name, which is its file's stem
    name: String,

    /// Ask nothing: grant each request that needs no value or is given one, and decline the rest
    #[arg(long, short)]
    yes: bool,

    /// Let any later file under this name serve with these grants, unreviewed
    #[arg(long)]
    no_pin: bool,

    /// Take every grant away
    #[arg(long, conflicts_with_all = ["no_pin", "folder", "option", "env", "additions", "secret_env", "secret_file", "decline"])]
    revoke: bool,

    /// Show every word that the model would read, schemas and skills too
    #[arg(long)]
    full: bool,

    /// The folder for a path that the plugin asks for
    #[arg(long, value_name = "MOUNT=DIR", value_parser = terminal::mount)]
    folder: Vec<(String, String)>,

    /// The value of one of its options
    #[arg(long, value_name = "NAME=VALUE", value_parser = terminal::pair)]
    option: Vec<(String, String)>,

    /// The value of a variable that it asks for
    #[arg(long, value_name = "NAME=VALUE", value_parser = terminal::pair)]
    env: Vec<(String, String)>,

    /// The environment variable that holds the secret for an origin, or for a variable of the plugin's; HEADER@ORIGIN names one of several
    #[arg(long, value_name = "ORIGIN=VAR", value_parser = terminal::pair)]
    secret_env: Vec<(String, String)>,

    /// The file that holds the secret for an origin; HEADER@ORIGIN names one of several
    #[arg(long, value_name = "ORIGIN=FILE", value_parser = terminal::pair)]
    secret_file: Vec<(String, String)>,

    /// Decline the request for this path, origin, variable, header or feature
    #[arg(long, value_name = "WHAT")]
    decline: Vec<String>,
    #[command(flatten)]
    additions: additions::Additions,
}

pub async fn run(place: Place, args: Args) -> Result<()> {
    let name = args.name.as_str();
    let worded = |error| refusal::worded(name, error);
    if args.revoke {
        let before = Admin::revoke(&place.paths, name).await.map_err(worded)?;
        let followed = async {
            let host = Wired::open(place.paths, Needs::Store(place.store));
            let host = host.context("the history lacks this revoke, and the tokens of any login remain")?;
            host.admin().follow_revoke(name, &before).await
        };
        if let Err(error) = followed.await {
            terminal::remark(&format!("Warning: {error:#}"));
        }
        return terminal::print(&format!("{name} is granted nothing now."));
    }
    let (host, load) = Wired::load_later(place.paths, Needs::Store(place.store))?;
    let admin = host.admin();
    let review = admin.review(name, load).await.map_err(worded)?;
    terminal::print(&screen::review(&review, args.full))?;

    let mut choices = Choices {
        options: args.option,
        folders: args.folder,
        variables: args.env,
        secret_variables: args.secret_env,
        secret_files: args.secret_file,
        declined: args.decline,
        no_pin: args.no_pin,
        ..Choices::default()
    };
    args.additions.add_to(&mut choices);
    let operator: &mut dyn Operator = if args.yes { &mut Unattended } else { &mut questions::AtTerminal };
    let proposal = admin.propose(review, &choices, operator).map_err(worded)?;
    terminal::print(&screen::proposal(&proposal))?;

    let question = if args.no_pin { "Write this, with no pin?" } else { "Write this, and pin the file?" };
    ensure!(args.yes || terminal::confirm(question)? == Some(true), "nothing was changed");
    let may_list_more = proposal.may_list_more();
    let digest = proposal.review.digest;
    let failure = proposal.review.failure.clone();
    let remote = proposal.review.manifest.url.as_deref().and_then(Origin::of);
    admin.grant(proposal).await.map_err(worded)?;
    terminal::print(&format!("Wrote {}.", host.paths.settings.display()))?;
    if !may_list_more {
        return check_started(name, remote.as_ref(), failure.as_ref());
    }

    // A server is given its grants only now that the operator has agreed to them.
    let review = admin.review(name, async { host.catalog.now().clone() }).await.map_err(worded)?;
    check_started(name, remote.as_ref(), review.failure.as_ref())?;
    if review.digest == digest || review.failure.is_some() {
        return Ok(());
    }
    terminal::print(&screen::with_its_grants(&review, args.full))?;
    let proposal = admin.propose_pin(review).map_err(worded)?;
    ensure!(
        args.yes || terminal::confirm("Accept these words too?")? == Some(true),
        "{name} has its grants, and not these words"
    );
    admin.grant(proposal).await.map_err(worded)?;
    terminal::print("Accepted.")
}

fn check_started(name: &str, remote: Option<&Origin>, failure: Option<&NotStarted>) -> Result<()> {
    let Some(failure) = failure else { return Ok(()) };
    if let Some(origin) = remote.filter(|_| failure.wants_sign_in) {
        return terminal::print(&format!(
            "Its server lets nobody in without a valid token. Sign in, or give it a token that you have:\n  toolbay login {name}\n  toolbay grant {name} --secret {origin}"
        ));
    }
    let advice = match remote {
        Some(_) => format!("Check its URL and that its server runs, and then run `toolbay grant {name}` again."),
        None => format!("If it lacks another, `toolbay grant {name}` now offers what it was refused or named."),
    };
    bail!("{name} has these grants now, and with them {}\n{advice}", failure.problem.in_lines())
}
