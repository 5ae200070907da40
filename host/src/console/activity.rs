//! The history, as the page follows it.

use super::Console;
use super::reply::Reply;
use serde_json::json;
use std::collections::VecDeque;
use std::sync::Arc;
use tokio::sync::Mutex;
use toolbay_core::history::{History, Reader, Record, Stream};
use toolbay_core::paths::check_plugin_name;
use toolbay_core::store;

const MOST_RECORDS: usize = 5000;
const MOST_LINES: usize = 500;

/// The latest records, which all open pages share.
#[derive(Default)]
pub struct Activity(Mutex<Latest>);

#[derive(Default)]
struct Latest {
    reader: Option<Reader>,
    records: VecDeque<Record>,
    /// How many there have been, with those that have made way.
    count: usize,
}

impl Latest {
    async fn catch_up(&mut self, history: &Arc<History>) -> store::Result<()> {
        let new = match &mut self.reader {
            Some(reader) => reader.more().await?,
            None => {
                let (records, reader) = Reader::open(history, &Stream::GENERAL, MOST_RECORDS, |_| true).await?;
                self.reader = Some(reader);
                records
            }
        };
        self.count += new.len();
        self.records.extend(new);
        self.records.drain(..self.records.len().saturating_sub(MOST_RECORDS));
        Ok(())
    }
}

/// `seen` is how many records there had been at the page's last look.
pub async fn since(console: &Console, seen: Option<usize>) -> Reply {
    let mut latest = console.activity.0.lock().await;
    let problem = latest.catch_up(&console.host.history).await.err().map(|error| format!("{:#}", error.into_cause()));
    let unseen = latest.count.saturating_sub(seen.unwrap_or(0));
    let records: Vec<_> = latest.records.iter().skip(latest.records.len().saturating_sub(unseen)).collect();
    Ok(json!({ "next": latest.count, "problem": problem, "records": records }))
}

pub async fn output(console: &Console, plugin: &str) -> Reply {
    check_plugin_name(plugin).map_err(anyhow::Error::msg)?;
    let (records, _) =
        Reader::open(&console.host.history, &[Stream::Output(plugin.into())], MOST_LINES, |_| true).await?;
    Ok(json!({ "lines": records }))
}
