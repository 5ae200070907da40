//! The index, which is kept in the plugin's store and never falls behind the files.
//!
//! Each search lists the folder. The documents fall into groups by their ids, and a group's segment is
//! stored under a fingerprint of its files' names, sizes and times. So a change makes only that group's
//! segment unfindable, and the search builds it anew. The store is only a cache: searches work without it.

use crate::library::{Listed, Unread};
use crate::segment::{Builder, hash_of};
use std::collections::HashMap;
use std::time::{Duration, SystemTime};
use toolbay_sdk::store;

/// Every key of any version of the index starts so.
const PREFIX: &str = "index/";
/// Raise it when a segment's form or its terms change.
const VERSION: u32 = 1;
/// About this much text is indexed again when one file changes.
const GROUP_BYTES: u64 = 4 << 20;
/// A file takes as much room in a segment as this much text, even if it is empty.
const FILE_BYTES: u64 = 512;

pub type Reader<'a> = dyn Fn(&Listed) -> Result<String, Unread> + 'a;

pub struct Index<'a> {
    pub groups: Vec<Group<'a>>,
    read: &'a Reader<'a>,
    has_swept: bool,
}

pub struct Group<'a> {
    pub documents: Vec<&'a Listed>,
    key: String,
    /// Those parts of its segment that this search has had.
    parts: HashMap<usize, Vec<u8>>,
}

impl<'a> Index<'a> {
    pub fn new(listed: &'a [Listed], read: &'a Reader<'a>) -> Self {
        let bytes: u64 = listed.iter().map(|document| FILE_BYTES + document.status.size.min(GROUP_BYTES)).sum();
        let count = bytes.div_ceil(GROUP_BYTES).next_power_of_two();
        let mut grouped = vec![Vec::new(); count as usize];
        for document in listed {
            grouped[(hash_of(&document.id) % count) as usize].push(document);
        }
        grouped.retain(|documents| !documents.is_empty());
        Self { groups: grouped.into_iter().map(Group::new).collect(), read, has_swept: false }
    }

    /// One part of a group's segment. If the segment has to be built, the parts that are `also_wanted` are kept at hand.
    pub fn part(&mut self, group: usize, part: usize, also_wanted: &[usize]) -> &[u8] {
        if !self.groups[group].parts.contains_key(&part) {
            match store::plugin().get_bytes(&format!("{}{part}", self.groups[group].key)) {
                Ok(Some(stored)) => _ = self.groups[group].parts.insert(part, stored),
                _ => {
                    let built = self.build(group).into_iter().enumerate();
                    self.groups[group].parts.extend(built.filter(|(at, _)| *at == part || also_wanted.contains(at)));
                }
            }
        }
        &self.groups[group].parts[&part]
    }

    fn build(&mut self, group: usize) -> Vec<Vec<u8>> {
        let documents = &self.groups[group].documents;
        let mut may_store = documents.iter().all(|document| has_settled(document));
        let mut builder = Builder::new();
        for document in documents {
            // One unreadable file must not end the search; `fetch` says what is wrong with it.
            let text = (self.read)(document).inspect_err(|why| may_store &= why.is_lasting());
            builder.add(&document.id, &text.unwrap_or_default());
        }
        let parts = builder.finish();
        if may_store {
            _ = self.store(group, &parts);
        }
        parts
    }

    fn store(&mut self, group: usize, parts: &[Vec<u8>]) -> toolbay_sdk::Result<()> {
        if !std::mem::replace(&mut self.has_swept, true) {
            let is_current = |key: &String| self.groups.iter().any(|group| key.starts_with(&group.key));
            for key in store::plugin().keys(PREFIX)?.into_iter().filter(|key| !is_current(key)) {
                store::plugin().delete(&key)?;
            }
        }
        for (part, bytes) in parts.iter().enumerate() {
            store::plugin().set_bytes(&format!("{}{part}", self.groups[group].key), bytes)?;
        }
        Ok(())
    }
}

impl<'a> Group<'a> {
    fn new(documents: Vec<&'a Listed>) -> Self {
        let stamps: Vec<_> = documents.iter().map(|document| (&document.id, document.status.stamp())).collect();
        Self { key: format!("{PREFIX}{VERSION}/{:016x}/", hash_of(stamps)), documents, parts: HashMap::new() }
    }

    /// Lets go of the parts that a search has finished with.
    pub fn keep_only(&mut self, part: usize) {
        self.parts.retain(|kept, _| *kept == part);
    }
}

/// A file that is written twice within one tick of its file system's clock keeps its stamp. So the words
/// of one that has only just been written are not stored.
fn has_settled(document: &Listed) -> bool {
    let changed = document.status.changed;
    let tick = if changed.subsec_nanos() == 0 { Duration::from_secs(2) } else { Duration::from_millis(50) };
    SystemTime::UNIX_EPOCH.elapsed().is_ok_and(|now| now.abs_diff(changed) > tick)
}
