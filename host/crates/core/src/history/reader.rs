//! Reading the history: its latest records, and then those that follow.

use super::{History, LATEST_ARRIVAL_MS, Record, Stream, key_at};
use crate::store::{ENTRIES_PER_PAGE, KEYS_PER_PAGE, Result, Space};
use std::collections::BTreeSet;
use std::sync::Arc;

pub struct Reader {
    history: Arc<History>,
    streams: Vec<Space>,
    /// Batches from this key on may be new.
    unsettled_from: String,
    /// Those of them that are not.
    seen: BTreeSet<String>,
}

impl Reader {
    /// Returns the latest `limit` records that are `wanted`, oldest first, and a reader of those that follow.
    pub async fn open(
        history: &Arc<History>,
        streams: &[Stream],
        limit: usize,
        wanted: impl Fn(&Record) -> bool,
    ) -> Result<(Vec<Record>, Self)> {
        let streams: Vec<_> = streams.iter().map(Stream::space).collect();
        let mut reader =
            Self { history: history.clone(), streams, unsettled_from: String::new(), seen: BTreeSet::new() };
        let mut records = Vec::new();
        for space in reader.streams.clone() {
            records.extend(reader.latest_in(&space, limit, &wanted).await?);
        }
        records.sort_by(|a, b| a.time.cmp(&b.time));
        records.drain(..records.len().saturating_sub(limit));
        Ok((records, reader))
    }

    fn key_before_now(&self, milliseconds: i64) -> String {
        key_at(self.history.store.now_ms() - milliseconds)
    }

    async fn latest_in(
        &mut self,
        space: &Space,
        limit: usize,
        wanted: impl Fn(&Record) -> bool,
    ) -> Result<Vec<Record>> {
        let mut records = Vec::new();
        let mut before = None;
        'pages: loop {
            let page = self.history.store.last_entries(space, before.as_deref()).await?;
            // The store's clock is known once it has answered.
            if self.unsettled_from.is_empty() {
                self.unsettled_from = self.key_before_now(LATEST_ARRIVAL_MS);
            }
            // A batch may have been written when `keep` was longer.
            let oldest = self.key_before_now(self.history.settings.keep.0.as_millis() as i64);
            let is_last = page.len() < ENTRIES_PER_PAGE as usize;
            for (key, batch) in page {
                let is_unsettled = key >= self.unsettled_from;
                if key < oldest || records.len() >= limit && !is_unsettled {
                    break 'pages;
                }
                if records.len() < limit {
                    records.extend(Record::all_in(&batch).rev().filter(&wanted));
                }
                if is_unsettled {
                    self.seen.insert(key.clone());
                }
                before = Some(key);
            }
            if is_last {
                break;
            }
        }
        records.reverse();
        Ok(records)
    }

    /// The records that have been stored since the last look, oldest first. After a failure none is lost.
    pub async fn more(&mut self) -> Result<Vec<Record>> {
        let settled_by_then = self.key_before_now(LATEST_ARRIVAL_MS);
        let mut records = Vec::new();
        let mut read = Vec::new();
        for space in &self.streams {
            for key in self.unseen_keys(space).await? {
                let batch = self.history.store.get(space, &key).await?.unwrap_or_default();
                records.extend(Record::all_in(&batch));
                read.push(key);
            }
        }
        self.seen.extend(read);
        if settled_by_then > self.unsettled_from {
            self.seen = self.seen.split_off(&settled_by_then);
            self.unsettled_from = settled_by_then;
        }
        records.sort_by(|a, b| a.time.cmp(&b.time));
        Ok(records)
    }

    async fn unseen_keys(&self, space: &Space) -> Result<Vec<String>> {
        let mut unseen = Vec::new();
        let mut after = self.unsettled_from.clone();
        loop {
            let page = self.history.store.keys(space, "", Some(&after)).await?;
            unseen.extend(page.iter().filter(|key| !self.seen.contains(*key)).cloned());
            match page.last() {
                Some(last) if page.len() == KEYS_PER_PAGE as usize => after.clone_from(last),
                _ => return Ok(unseen),
            }
        }
    }
}
