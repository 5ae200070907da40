//! Lasting state, private to the plugin, with values kept as JSON.

use crate::bindings::toolbay::plugin::store::{Scope, StoreError};
use crate::content::milliseconds;
use crate::host::store as host;
use crate::{Error, Result, json};
use serde::{Serialize, de::DeserializeOwned};
use std::time::Duration;

/// One scope of the plugin's store.
#[derive(Clone, Copy, Debug)]
pub struct Store {
    scope: Scope,
    ttl_ms: Option<u64>,
}

/// The entries that all of the plugin's callers share.
pub fn plugin() -> Store {
    Store { scope: Scope::Plugin, ttl_ms: None }
}

/// The entries of the current caller alone.
pub fn caller() -> Store {
    Store { scope: Scope::Caller, ttl_ms: None }
}

fn failed(error: StoreError) -> Error {
    let (StoreError::Full(why) | StoreError::Invalid(why) | StoreError::Unavailable(why)) = error;
    Error::new(why)
}

fn decode<T: DeserializeOwned>(bytes: Option<&[u8]>) -> Result<Option<T>> {
    bytes.map(|bytes| Ok(json::read(str::from_utf8(bytes)?)?)).transpose()
}

impl Store {
    /// The same entries, where each one written expires after `time`.
    pub fn expiring(self, time: Duration) -> Self {
        Self { ttl_ms: Some(milliseconds(time)), ..self }
    }

    /// The value under `key`.
    pub fn get<T: DeserializeOwned>(self, key: &str) -> Result<Option<T>> {
        decode(host::get(self.scope, key).map_err(failed)?.as_deref())
    }

    /// Stores a value.
    pub fn set<T: Serialize + ?Sized>(self, key: &str, value: &T) -> Result<()> {
        host::set(self.scope, key, json::write(value)?.as_bytes(), self.ttl_ms).map_err(failed)
    }

    /// The value under `key`, as the bytes that were stored.
    pub fn get_bytes(self, key: &str) -> Result<Option<Vec<u8>>> {
        host::get(self.scope, key).map_err(failed)
    }

    /// Stores bytes as they are, and not as JSON.
    pub fn set_bytes(self, key: &str, value: &[u8]) -> Result<()> {
        host::set(self.scope, key, value, self.ttl_ms).map_err(failed)
    }

    /// Stores a value unless the key has one, atomically. Returns whether it has stored it.
    pub fn set_if_absent<T: Serialize + ?Sized>(self, key: &str, value: &T) -> Result<bool> {
        host::swap(self.scope, key, None, Some(json::write(value)?.as_bytes()), self.ttl_ms).map_err(failed)
    }

    /// Removes an entry, if there is one.
    pub fn delete(self, key: &str) -> Result<()> {
        host::delete(self.scope, key).map_err(failed)
    }

    /// Replaces a value atomically and returns the new one. `change` runs again whenever another
    /// call has written the entry first.
    pub fn update<T: Serialize + DeserializeOwned>(
        self,
        key: &str,
        mut change: impl FnMut(Option<T>) -> T,
    ) -> Result<T> {
        loop {
            let old = host::get(self.scope, key).map_err(failed)?;
            let value = change(decode(old.as_deref())?);
            let new = json::write(&value)?.into_bytes();
            if host::swap(self.scope, key, old.as_deref(), Some(&new), self.ttl_ms).map_err(failed)? {
                return Ok(value);
            }
        }
    }

    /// Every key that starts with `prefix`, in order.
    pub fn keys(self, prefix: &str) -> Result<Vec<String>> {
        let mut keys: Vec<String> = Vec::new();
        loop {
            let page = host::keys(self.scope, prefix, keys.last().map(String::as_str)).map_err(failed)?;
            if page.is_empty() {
                return Ok(keys);
            }
            keys.extend(page);
        }
    }
}
