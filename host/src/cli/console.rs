//! `toolbay console`.

use super::{Place, serve, terminal};
use crate::console::Console;
use crate::wiring::Wired;
use anyhow::Result;
use std::net::Ipv4Addr;
use std::time::Duration;
use toolbay_core::consoles;
use toolbay_mcp::http::listen;

/// The longest that a browser may take to ask for the page.
const BROWSERS_START: Duration = Duration::from_secs(30);

/// Open the operator's web page: plugins, activity, approvals, and a form to try a tool
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  toolbay console\n  toolbay console --port 7300 --no-open")]
pub struct Args {
    /// Listen on this port of 127.0.0.1 [default: any that is free]
    #[arg(long, default_value_t = 0, hide_default_value = true)]
    port: u16,

    /// Print the address, and open no browser
    #[arg(long)]
    no_open: bool,
}

pub async fn run(place: Place, args: Args) -> Result<()> {
    let stop = serve::stop_signal()?;
    let listener = listen::bind((Ipv4Addr::LOCALHOST, args.port).into())?;
    let port = listener.local_addr()?.port();
    let _claim = consoles::claim(&place.paths.state, port)?;
    let console = Console::new(Wired::serve(place.paths, place.store, Duration::ZERO, async {})?, port);
    let host = &console.host;
    let _stops_on_failure = host.lifecycle.abandon.clone().drop_guard();

    terminal::print(&console.gate.address())?;
    terminal::remark("Whoever has that address can grant and approve, so keep it to yourself. Press Ctrl-C to stop.");
    if !args.no_open && std::env::var_os("SSH_CONNECTION").is_none() {
        let page = console.gate.address_for_one_use(BROWSERS_START);
        std::thread::spawn(move || webbrowser::open(&page));
    }
    let handler = console.clone();
    let serving = listen::serve(&host.service, listener, move |request| handler.clone().handle(request));
    let stopping = async {
        stop.await;
        host.shut_down().await;
    };
    tokio::join!(serving, stopping);
    Ok(())
}
