//! `toolbay serve`.

use super::{Place, list, terminal};
use crate::wiring::Wired;
use anyhow::{Context, Result, ensure};
use std::io::IsTerminal;
use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::num::NonZeroUsize;
use std::time::Duration;
use toolbay_core::catalog::Stage;
use toolbay_core::policy::View;
use toolbay_core::settings::{PluginSettings, ToolSearch};
use toolbay_mcp::http::{Endpoint, Options, listen};
use toolbay_mcp::stdio;

/// Serve the plugin folder on stdio, or over HTTP
#[derive(clap::Args)]
#[group(id = "serving")]
#[command(after_help = "Examples:
  toolbay serve --dir ~/tools
  toolbay serve --tool-search=only
  toolbay serve --http 8080
  toolbay serve --http 0.0.0.0:8080 --allow-host mcp.example.com")]
pub struct Args {
    /// Serve at /mcp on this address; a bare port binds loopback
    #[arg(long, value_name = "ADDR", value_parser = address)]
    http: Option<SocketAddr>,

    /// A name under which clients reach this server, beside `allowed_hosts` in the settings
    #[arg(long, value_name = "NAME", requires = "http")]
    allow_host: Vec<String>,

    /// Serve an address other than loopback without sign-in
    #[arg(long, requires = "http")]
    allow_anonymous: bool,

    /// Fail /readyz while a plugin has not loaded
    #[arg(long, requires = "http")]
    strict: bool,

    /// Add search_tools and call_tool, for clients that ignore list_changed and for large catalogs
    #[arg(long, value_name = "MODE", num_args = 0..=1, require_equals = true, default_missing_value = "on")]
    tool_search: Option<SearchMode>,

    /// List and call only these tools
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    tools: Option<Vec<String>>,

    /// Cut the text of a result after this many characters
    #[arg(long, value_name = "N")]
    max_chars: Option<NonZeroUsize>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum SearchMode {
    /// List the plugins' tools alone
    Off,
    /// List search_tools and call_tool too
    On,
    /// List just search_tools and call_tool
    Only,
}

impl From<SearchMode> for ToolSearch {
    fn from(mode: SearchMode) -> Self {
        match mode {
            SearchMode::Off => Self::Off,
            SearchMode::On => Self::On,
            SearchMode::Only => Self::Only,
        }
    }
}

fn address(text: &str) -> Result<SocketAddr> {
    match text.parse::<u16>() {
        Ok(port) => Ok((Ipv4Addr::LOCALHOST, port).into()),
        Err(_) => text.to_socket_addrs().ok().and_then(Iterator::min).context("expected PORT or HOST:PORT"),
    }
}

/// The folder is first read when `filled` ends, which is not begun if the host cannot start.
pub async fn run(place: Place, args: Args, filled: impl Future<Output = ()> + Send + 'static) -> Result<()> {
    let stop = stop_signal()?;
    // The first check of the store reads its whole file. On stdio a client is waiting for the host to start,
    // and no readiness depends on that check.
    let check_store_after = if args.http.is_none() { Duration::from_millis(50) } else { Duration::ZERO };
    let host = Wired::serve(place.paths, place.store, check_store_after, filled)?;
    let _stops_on_failure = host.lifecycle.abandon.clone().drop_guard();
    let view = View {
        tools: args.tools.as_ref().map(|tools| tools.iter().map(|tool| tool.trim().into()).collect()),
        max_chars: args.max_chars.map(usize::from),
        search: args.tool_search.map_or(host.server.tool_search, ToolSearch::from),
    };
    if let Some(address) = host.server.metrics {
        match listen::bind(address).context("no metrics are served (`metrics` under [server])") {
            Ok(listener) => {
                tracing::info!("metrics are at http://{}/metrics", listener.local_addr()?);
                let telemetry = host.telemetry.clone();
                tokio::spawn(listen::serve_metrics(host.service.clone(), listener, move || telemetry.metrics.render()));
            }
            // Each client starts a host of its own on stdio, and only one of them can have the port.
            Err(error) if args.http.is_none() => tracing::warn!("{error:#}"),
            Err(error) => return Err(error),
        }
    }
    let Some(address) = args.http else {
        introduce(&host, stdio_directions());
        return stdio::serve(host.service.clone(), view, stop).await;
    };
    let settings = host.settings.current();
    let has_scopes = |plugin: &PluginSettings| !plugin.scopes.is_empty() || !plugin.tool_scopes.is_empty();
    if !settings.auth.is_on() && settings.plugin.values().any(has_scopes) {
        tracing::warn!("the settings have scopes but no [auth], so nobody signs in and no scope is checked");
    }
    if !address.ip().is_loopback() {
        let named = !args.allow_host.is_empty()
            || !host.server.http.allowed_hosts.is_empty()
            || settings.auth.public_url.is_some();
        ensure!(
            named,
            "{address} is not loopback, so name the hosts that clients will use: --allow-host NAME, or `allowed_hosts` under [server.http]"
        );
        ensure!(
            settings.auth.is_on() || args.allow_anonymous,
            "{address} is not loopback, so anyone who reaches it could call every tool; set up [auth], or pass --allow-anonymous"
        );
    }
    let readiness = host.readiness(args.strict);
    let options = Options { view, readiness, more_hosts: args.allow_host, settings: host.settings.clone() };
    let endpoint = Endpoint::new(host.service.clone(), options)?;
    let listener = listen::bind(address)?;
    let url = format!("http://{}/mcp", listener.local_addr()?);
    tracing::info!("listening on {url}");
    introduce(&host, format!("Give a client the URL {url}. Press Ctrl-C to stop."));
    let handle = move |request| {
        let endpoint = endpoint.clone();
        async move { endpoint.handle(request).await }
    };
    let service = host.service.clone();
    let serving = tokio::spawn(async move { listen::serve(&service, listener, handle).await });
    stop.await;
    tracing::info!("stopping");
    host.shut_down().await;
    Ok(serving.await?)
}

fn stdio_directions() -> String {
    let program = std::env::current_exe().unwrap_or("toolbay".into()).display().to_string();
    let words = std::env::args().skip(1).map(|word| match std::path::Path::new(&word).canonicalize() {
        Ok(path) if !["serve", "dev"].contains(&&*word) => path.display().to_string(),
        _ => word,
    });
    let mut entry = serde_json::json!({ "command": program, "args": words.collect::<Vec<_>>() });
    for name in ["TOOLBAY_HOME", "TOOLBAY_DIR"] {
        if let Some(path) = std::env::var_os(name).and_then(|path| std::path::absolute(path).ok()) {
            entry["env"][name] = path.display().to_string().into();
        }
    }
    format!(
        "It speaks MCP on standard input and output, so a client starts it itself. Add this to the client's servers:\n  {entry}\n\
         `toolbay connect CLIENT` does that for a plugin folder, and `--http 8080` gives a URL instead. Press Ctrl-C to stop."
    )
}

/// Tells a person at a terminal what is offered and how to connect.
fn introduce(host: &Wired, directions: String) {
    if std::io::stderr().is_terminal() {
        let catalog = host.catalog.clone();
        let paths = host.paths.clone();
        tokio::spawn(async move {
            let offered = list::describe(&catalog.at(Stage::Ready).await.overview(true), &paths);
            let introduction =
                format!("\nToolbay {} is serving:\n\n{offered}\n\n{directions}", env!("CARGO_PKG_VERSION"));
            tokio::task::spawn_blocking(move || terminal::remark(&introduction));
        });
    }
}

#[cfg(unix)]
pub fn stop_signal() -> Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(not(unix))]
pub fn stop_signal() -> Result<impl Future<Output = ()>> {
    Ok(async { _ = tokio::signal::ctrl_c().await })
}
