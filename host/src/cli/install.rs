//! `toolbay install`.

use super::{Place, converter, next_step, shipped, terminal};
use crate::wiring::{Needs, Wired};
use crate::{refusal, sentences};
use anyhow::{Context, Result, anyhow, bail, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use parking_lot::Mutex;
use std::io::IsTerminal;
use toolbay_core::admin::{Directory, Download, Install, Installed, Reproduced, Source, Standing, StateChoice};
use toolbay_core::crypto::Digest;
use toolbay_core::kind::{Conversion, Program, ServerSource};
use toolbay_core::paths::{self, Paths};
use toolbay_core::text::visible;

/// Install a plugin that ships with Toolbay, a server, a remote server, an API or a component, and grant it nothing
#[derive(clap::Args)]
#[command(after_help = "Examples:
  toolbay install files            Or code, docs, notes, sqlite or web, which ship with Toolbay
  toolbay install npm:@modelcontextprotocol/server-github
  toolbay install npm:@modelcontextprotocol/server-filesystem --name files -- /notes
  toolbay install npm:@modelcontextprotocol/server-filesystem --sandbox wasm -- /notes
  toolbay install pypi:mcp-server-time --env TZ=UTC
  toolbay install command:python3 --name mine -- /srv/mine/server.py
  toolbay install mcp:https://mcp.example.com/mcp
  toolbay install openapi:https://billing.example.com/openapi.json
  toolbay install registry:io.github.someone/weather
  toolbay install ./notes.wasm
  toolbay install https://example.com/notes.wasm --digest sha256:...
  toolbay install oci://registry.example.com/team/notes:1.2
  toolbay install                  Install exactly what is pinned or locked")]
pub struct Args {
    /// Where the plugin is; without it, every plugin that is pinned, and every server in the folder
    #[arg(value_name = "REF")]
    reference: Option<String>,

    /// The plugin's name [default: the last part of REF]
    #[arg(long, requires = "reference")]
    name: Option<String>,

    /// Refuse any component whose own file does not have this digest
    #[arg(long, requires = "reference", value_parser = |text: &str| Digest::try_from(text.to_owned()))]
    digest: Option<Digest>,

    /// Give it the state that an earlier plugin of this name left
    #[arg(long, requires = "reference", conflicts_with = "delete_state")]
    keep_state: bool,

    /// Delete that state
    #[arg(long, requires = "reference")]
    delete_state: bool,
    /// A variable for a server. It is written to its descriptor, so never a secret
    #[arg(long, requires = "reference", value_name = "NAME=VALUE", value_parser = terminal::pair)]
    env: Vec<(String, String)>,
    /// A variable for which `grant` is to ask a secret
    #[arg(long, requires = "reference", value_name = "NAME")]
    secret: Vec<String>,
    /// What confines a server from npm [default: process]
    #[arg(long, requires = "reference")]
    sandbox: Option<Sandbox>,
    /// With --sandbox wasm, a package that the server never makes start a process or load an addon
    #[arg(long, requires = "sandbox", value_name = "PACKAGE")]
    unused: Vec<String>,
    /// A further requirement for a package from PyPI, such as 'mcp<2'
    #[arg(long, requires = "reference", value_name = "DEPENDENCY")]
    with: Vec<String>,
    /// Which program to run, of a package that has several
    #[arg(long, requires = "reference", value_name = "PROGRAM")]
    bin: Option<String>,
    /// A header for a remote server. It is written to its descriptor, so never a secret
    #[arg(long, requires = "reference", value_name = "NAME=VALUE", value_parser = terminal::pair)]
    header: Vec<(String, String)>,
    /// A server's arguments. Paths are as it sees them
    #[arg(last = true, requires = "reference")]
    args: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Sandbox {
    /// It runs under Node.js, in Linux's namespaces
    Process,
    /// It is converted to a component, which needs no Node.js and is confined on every system
    Wasm,
}

pub async fn run(place: Place, args: Args) -> Result<()> {
    let Some(reference) = &args.reference else {
        return reproduce(&Wired::open(place.paths, Needs::Code)?).await;
    };
    let host = Wired::open(place.paths, Needs::Store(place.store))?;
    let given = ServerSource {
        env: args.env.into_iter().collect(),
        headers: args.header.into_iter().collect(),
        with: args.with,
        bin: args.bin,
        secret_env: args.secret,
        args: args.args,
        ..ServerSource::default()
    };
    let (source, usual_name) = source_of(reference, given, &host).await?;
    let name = args.name.unwrap_or(usual_name);
    paths::check_plugin_name(&name).map_err(|why| anyhow!("{why}; choose one with --name"))?;
    let source = in_sandbox(source, args.sandbox, args.unused, &name, &host).await?;
    let state =
        if args.delete_state { Some(StateChoice::Delete) } else { args.keep_state.then_some(StateChoice::Keep) };
    let install = Install { name: name.clone(), source, digest: args.digest, state };
    if install.source.server().is_some() && std::io::stderr().is_terminal() {
        terminal::remark(&format!("Installing {reference}..."));
    }
    let installed = host.admin().install(&install, &progress_bar()?, || ask_about_state(&name, &host.paths)).await;
    let installed = installed.map_err(|error| refusal::worded(&name, error))?;
    terminal::print(&outcome(&name, &installed, &next_step::grant(&name, &host.paths)))
}

/// Also returns the name that it gets unless another is given.
async fn source_of(reference: &str, given: ServerSource, host: &Wired) -> Result<(Source, String)> {
    if let Some(listed) = Directory::name_in(reference) {
        let entry = Directory::new(&host.server)?.entry(listed).await?;
        let server = entry.source(given).with_context(|| format!("cannot install {reference}"))?;
        let status = if entry.status == "active" { String::new() } else { format!(" It is {}.", entry.status) };
        terminal::print(&visible(&format!("{} {} is {}.{status}", entry.name, entry.version, server.program)))?;
        return Ok((Source::Server(server), entry.plugin_name()));
    }
    let source = match shipped::parse_source(reference, &std::env::current_dir()?)? {
        Source::Server(server) => Source::Server(ServerSource { program: server.program, ..given }),
        Source::Converted(Conversion { server, .. }) => {
            bail!("to convert a package, write `toolbay install {} --sandbox wasm`", server.program)
        }
        other if given == ServerSource::default() => other,
        _ => bail!(
            "--env, --secret, --with, --bin, --header and arguments are for npm:, pypi:, command: and mcp:, and this is a component or an API"
        ),
    };
    let name = source.name();
    Ok((source, name))
}

/// Converts a server if that was asked for, or if it cannot run as a process here and the operator agrees.
async fn in_sandbox(
    source: Source,
    sandbox: Option<Sandbox>,
    unused: Vec<String>,
    name: &str,
    host: &Wired,
) -> Result<Source> {
    ensure!(unused.is_empty() || sandbox == Some(Sandbox::Wasm), "--unused is for --sandbox wasm");
    let server = match source {
        Source::Server(server @ ServerSource { program: Program::Npm(_), .. }) => server,
        other => {
            let is_process = other.server().is_some_and(|server| !matches!(server.program, Program::Url(_)));
            let fits = sandbox.is_none_or(|sandbox| sandbox == Sandbox::Process && is_process);
            ensure!(fits, "--sandbox is for a package from npm, and this is {other}");
            return Ok(other);
        }
    };
    let is_converted = match sandbox {
        Some(sandbox) => sandbox == Sandbox::Wasm,
        None => is_converted_instead(&server, name, host).await?,
    };
    if !is_converted {
        return Ok(Source::Server(server));
    }
    Ok(Source::Converted(Conversion { server, unused, converter: converter::prepare(&host.paths).await? }))
}

async fn is_converted_instead(server: &ServerSource, name: &str, host: &Wired) -> Result<bool> {
    let admin = host.admin();
    // An update stays what it is.
    let converted = Source::Converted(Conversion { server: server.clone(), ..Conversion::default() });
    if admin.is_from(name, &converted)? {
        return Ok(true);
    }
    let Some(why) = admin.why_unconfinable(name).await? else { return Ok(false) };
    let offer = "With --sandbox wasm it is converted to a component, which is confined on every system.";
    let why = format!(
        "cannot install {}: {}
{offer}",
        server.program,
        why.in_lines()
    );
    ensure!(std::io::stdin().is_terminal(), "{why}");
    terminal::print(&why)?;
    ensure!(terminal::confirm("Convert it?")? == Some(true), "nothing was installed");
    Ok(true)
}

fn ask_about_state(name: &str, paths: &Paths) -> Result<Option<StateChoice>> {
    let whose = if paths.plugin_file(name).exists() {
        format!("This would replace another plugin that is installed as {name}, and has state")
    } else {
        format!("An earlier plugin named {name} left state")
    };
    let question = format!("{whose}. Type `keep` to give it to this one, or `delete`:");
    Ok(match terminal::ask(&question)?.as_deref() {
        Some("keep") => Some(StateChoice::Keep),
        Some("delete") => Some(StateChoice::Delete),
        _ => None,
    })
}

fn outcome(name: &str, installed: &Installed, grant_command: &str) -> String {
    let digest = installed.digest;
    let grant = format!("\n  {grant_command}");
    let held_back = format!("so this version is held back until you review it:{grant}");
    let standing = match installed.standing {
        Standing::Serving => format!("Installed {name} ({digest})."),
        Standing::Ungranted => {
            format!("Installed {name} ({digest}). It is granted nothing; review what it asks for with:{grant}")
        }
        Standing::HeldForGrants => format!("Fetched {name} ({digest}). It has grants, {held_back}"),
        Standing::HeldForGuards => {
            format!("Fetched {name} ({digest}). It lacks a name in `hide`, `tool_scopes` or `approve`, {held_back}")
        }
    };
    let mut lines = sentences::remarks_on_install(name, installed);
    lines.push(standing);
    lines.join("\n")
}

async fn reproduce(host: &Wired) -> Result<()> {
    let names = host.admin().reproducible()?;
    if names.is_empty() {
        let file = host.paths.settings.display();
        return terminal::print(&format!("{file} pins no plugin, so there is nothing to install."));
    }
    let mut failures = Vec::new();
    for name in &names {
        match host.admin().reproduce(name, &progress_bar()?).await {
            Ok(Reproduced::AlreadyThere) => terminal::print(&format!("{name} is as pinned."))?,
            Ok(Reproduced::Installed(pin)) => terminal::print(&format!("Installed {name} ({pin})."))?,
            Ok(Reproduced::HeldBack) => terminal::print(&format!(
                "Fetched {name}. It is pinned, so this version is held back until you review it:\n  {}",
                next_step::grant(name, &host.paths)
            ))?,
            Err(error) => failures.push(format!("{name}: {error:#}")),
        }
    }
    ensure!(failures.is_empty(), "not every plugin is as pinned\n{}", failures.join("\n"));
    Ok(())
}

/// Shows each download on standard error, where that is a terminal.
fn progress_bar() -> Result<impl Fn(Download) + Sync> {
    let style = ProgressStyle::with_template("{bar:40} {bytes}/{total_bytes} at {bytes_per_sec}")?;
    let bar = Mutex::new(ProgressBar::hidden());
    Ok(move |download| match download {
        Download::Started { size } => {
            *bar.lock() = size.map_or_else(ProgressBar::no_length, ProgressBar::new).with_style(style.clone());
        }
        Download::Received { bytes } => bar.lock().set_position(bytes),
        Download::Ended => bar.lock().finish_and_clear(),
    })
}
