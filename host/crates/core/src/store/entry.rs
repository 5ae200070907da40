//! What an entry is, and the rules of a write that both backends follow.

use super::{Error, Result};
use crate::settings::Size;
use std::ops::Range;
use std::time::Duration;

pub const KEY_SIZE: usize = 1024;
pub const KEYS_PER_PAGE: i64 = 1000;
pub const ENTRIES_PER_PAGE: i64 = 64;
/// Charged for each entry beside its bytes, so that empty ones cannot fill the disk.
const ENTRY_OVERHEAD: usize = 64;

/// A set of entries. All the scopes of one owner share its quota.
#[derive(Clone, Debug)]
pub struct Space {
    pub owner: String,
    pub scope: String,
}

impl Space {
    pub fn plugin_owner(plugin: &str) -> String {
        format!("plugin:{plugin}")
    }
}

#[derive(Clone, Debug)]
pub struct Write {
    pub key: String,
    /// `None` removes the entry.
    pub value: Option<Vec<u8>>,
    /// Write only if the entry holds this, where the inner `None` stands for no entry.
    pub expected: Option<Option<Vec<u8>>>,
    pub lifetime: Option<Duration>,
    pub quota: Size,
}

/// The entry that a write would replace. The database compares its value, which may be large.
pub(super) struct Existing {
    pub size: i64,
    pub has_expected_value: bool,
}

impl Write {
    pub(super) fn expected_value(&self) -> Option<&[u8]> {
        self.expected.as_ref()?.as_deref()
    }

    pub(super) fn bytes_held(&self) -> usize {
        self.value.as_ref().map_or(0, Vec::len) + self.expected_value().map_or(0, <[u8]>::len)
    }

    /// What the new entry counts towards its owner's quota.
    pub(super) fn size(&self, space: &Space) -> i64 {
        self.value.as_ref().map_or(0, |value| space.scope.len() + self.key.len() + value.len() + ENTRY_OVERHEAD) as i64
    }

    /// The owner's usage after this write, or `None` if the entry is not as expected.
    pub(super) fn decide(&self, space: &Space, existing: Option<Existing>, used: i64) -> Result<Option<i64>> {
        let is_as_expected = match &self.expected {
            None => true,
            Some(None) => existing.is_none(),
            Some(Some(_)) => existing.as_ref().is_some_and(|entry| entry.has_expected_value),
        };
        if !is_as_expected {
            return Ok(None);
        }
        let growth = self.size(space) - existing.map_or(0, |entry| entry.size);
        if growth > 0 && used + growth > self.quota.bytes() as i64 {
            return Err(Error::Full);
        }
        Ok(Some(used + growth))
    }

    pub(super) fn expires(&self, now: i64) -> i64 {
        self.lifetime.map_or(i64::MAX, |time| now.saturating_add(time.as_millis().try_into().unwrap_or(i64::MAX)))
    }
}

/// Where the keys of a page lie. No UTF-8 text holds the byte 0xFF, so it ends every key with the prefix.
pub(super) fn key_range(prefix: &str, after: Option<&str>) -> Range<Vec<u8>> {
    let next = after.map_or(Vec::new(), |after| [after.as_bytes(), &[0]].concat());
    next.max(prefix.into())..[prefix.as_bytes(), &[0xFF]].concat()
}
