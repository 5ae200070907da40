//! `toolbay list`.

use super::{Place, terminal};
use crate::wiring::{Needs, Wired};
use anyhow::Result;
use toolbay_core::catalog::status::{Health, Overview, PluginOverview, SECTIONS, Sandbox};
use toolbay_core::paths::Paths;
use toolbay_core::settings::Approver;
use toolbay_core::text::{shortened, visible};

/// Show each plugin: what it offers, what it is granted, or why it did not load
#[derive(clap::Args)]
#[command(after_help = "Example:\n  toolbay list --dir ~/tools --json")]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(place: Place, args: Args) -> Result<()> {
    let host = Wired::load(place.paths, Needs::Store(place.store)).await?;
    let overview = host.catalog.now().overview(true);
    if args.json { terminal::print_json(&overview) } else { terminal::print(&describe(&overview, &host.paths)) }
}

pub fn describe(overview: &Overview, paths: &Paths) -> String {
    let folder = paths.plugins.display();
    if !overview.plugins.is_empty() {
        overview.plugins.iter().map(|plugin| describe_plugin(plugin, paths)).collect::<Vec<_>>().join("\n\n")
    } else if paths.is_project() {
        "Nothing, until the project builds.".into()
    } else if paths.plugins.exists() {
        format!(
            "No plugins yet. Drop a .wasm component or a NAME.openapi.yaml into {folder}, start one with `toolbay new`, or bring a server with `toolbay install`."
        )
    } else {
        format!(
            "No plugins yet. Create {folder} and drop a .wasm component or a NAME.openapi.yaml into it, start one with `toolbay new`, or bring a server with `toolbay install`."
        )
    }
}

fn describe_plugin(plugin: &PluginOverview, paths: &Paths) -> String {
    let state = match plugin.state {
        Health::Serving if plugin.problem.is_some() => "serving its last good version",
        Health::Serving if plugin.pinned => "serving, pinned",
        Health::Serving => "serving",
        Health::Loading => "loading",
        Health::Failed => "not served",
        Health::Disabled => "disabled",
        Health::Absent => "has settings, but no file",
    };
    let version = plugin.version.as_ref().map(|version| format!(" {}", shortened(version, 40))).unwrap_or_default();
    let mut lines = vec![format!("{}{version}: {state}", plugin.name)];
    let mut add = |label: &str, text: &str| lines.push(format!("  {label:<12}{text}"));
    if let Some(kind) = plugin.kind {
        let sandbox = match plugin.sandbox {
            Some(Sandbox::Wasm) => ", confined by WebAssembly",
            Some(Sandbox::Linux) => ", confined by namespaces, Landlock and seccomp",
            Some(Sandbox::Unconfined) => ", NOT CONFINED",
            Some(Sandbox::Grants) => ", runs elsewhere, and is reached only as granted",
            None => "",
        };
        add("kind", &format!("{kind}{sandbox}"));
    }
    if let Some(problem) = &plugin.problem {
        add("problem", problem);
    }
    for (_, label) in SECTIONS.iter().filter(|(_, label)| !plugin.offers[label].is_empty()) {
        add(label, &plugin.offers[label].join(", "));
    }
    if plugin.granted.as_ref().is_some_and(Vec::is_empty) {
        add("granted", "nothing");
    }
    for grant in plugin.granted.iter().flatten() {
        add("granted", grant);
    }
    if !plugin.scopes.is_empty() {
        add("scopes", &plugin.scopes.join(" "));
    }
    for (tool, scopes) in &plugin.tool_scopes {
        add("scopes", &format!("{} for {tool}", scopes.join(" ")));
    }
    if !plugin.needs_approval.is_empty() {
        let whose = if plugin.approver == Approver::Caller { "the caller's" } else { "the operator's" };
        add("approval", &format!("{whose}, for {}", plugin.needs_approval.join(", ")));
    }
    if let Some(signer) = &plugin.signer {
        add("signed by", signer);
    }
    for note in &plugin.notes {
        add("note", note);
    }
    for request in &plugin.ungranted {
        add("not granted", request);
    }
    if !plugin.ungranted.is_empty() {
        let advice = if paths.is_project() {
            format!("Its grants go under [plugin.{}] in {}.", plugin.name, paths.settings.display())
        } else {
            format!("Review its requests with `{}`.", super::next_step::grant(&plugin.name, paths))
        };
        add("", &advice);
    }
    lines.iter().map(|line| visible(line)).collect::<Vec<_>>().join("\n")
}
