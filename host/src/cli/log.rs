//! `toolbay log`.

mod lines;

use super::{Place, terminal};
use crate::wiring::{Needs, Wired};
use anyhow::Result;
use std::io::IsTerminal;
use std::time::Duration;
use toolbay_core::history::{Reader, Record, Stream};
use toolbay_core::store;
use toolbay_core::text::visible_json;

const AT_A_TERMINAL: usize = 100;
const LOOK_EVERY: Duration = Duration::from_millis(250);

/// Show the history of calls, changes, approvals and failed sign-ins, of every host that shares the store
#[derive(clap::Args)]
#[command(after_help = "Examples:
  toolbay log --denied
  toolbay log --plugin files --follow
  toolbay log --json --caller token:ci")]
pub struct Args {
    /// Go on printing what happens
    #[arg(long, short)]
    follow: bool,

    /// Print a line of JSON for each record
    #[arg(long)]
    json: bool,

    /// Only this plugin's records, and with them what it has printed
    #[arg(long, value_name = "NAME")]
    plugin: Option<String>,

    /// Only this caller's records, by an id such as local or token:ci
    #[arg(long, value_name = "ID")]
    caller: Option<String>,

    /// Only what was denied or refused
    #[arg(long)]
    denied: bool,

    /// Only the last so many records [default: 100 at a terminal, and else all]
    #[arg(long, short = 'n', value_name = "N")]
    last: Option<usize>,
}

impl Args {
    fn wants(&self, record: &Record) -> bool {
        self.plugin.as_deref().is_none_or(|plugin| record.plugin() == Some(plugin))
            && self.caller.as_deref().is_none_or(|caller| record.caller() == Some(caller))
            && (!self.denied || record.is_denial())
    }

    fn print(&self, records: &[Record]) -> Result<()> {
        for record in records.iter().filter(|record| self.wants(record)) {
            if self.json {
                terminal::print_raw(&format!("{}\n", visible_json(&serde_json::to_string(record)?)))?;
            } else {
                terminal::print(&lines::of(record))?;
            }
        }
        Ok(())
    }
}

pub async fn run(place: Place, args: Args) -> Result<()> {
    let host = Wired::open(place.paths, Needs::Store(place.store))?;
    if !host.server.history.enabled {
        terminal::remark("Nothing new is recorded, as the history is off (`enabled` under [server.history]).");
    }
    let output = args.plugin.as_deref().map(|plugin| Stream::Output(plugin.into()));
    let streams: Vec<_> = Stream::GENERAL.into_iter().chain(output).collect();
    let usual_limit = if std::io::stdout().is_terminal() { AT_A_TERMINAL } else { usize::MAX };
    let opened = Reader::open(&host.history, &streams, args.last.unwrap_or(usual_limit), |record| args.wants(record));
    let (records, mut reader) = opened.await.map_err(store::Error::into_cause)?;
    args.print(&records)?;
    if args.follow {
        return follow(&mut reader, &args).await;
    }
    if records.is_empty() && !args.json {
        terminal::remark(&format!("The history of {} has no such record.", host.paths.plugins.display()));
    } else if args.last.is_none() && records.len() == usual_limit {
        terminal::remark(&format!("These are the last {usual_limit}; --last N shows more."));
    }
    Ok(())
}

async fn follow(reader: &mut Reader, args: &Args) -> Result<()> {
    let mut is_away = false;
    loop {
        tokio::time::sleep(LOOK_EVERY).await;
        match reader.more().await {
            Ok(records) => {
                is_away = false;
                args.print(&records)?;
            }
            Err(error) if !is_away => {
                is_away = true;
                terminal::remark(&format!("Waiting, as {:#}", error.into_cause()));
            }
            Err(_) => {}
        }
    }
}
