//! Handles, for tools that work in steps: one call returns a handle, and the next is given it.
//!
//! A handle cannot be guessed, expires, and works only for the caller who got it. Handles live in
//! the caller's scope of the [`store`], under keys that start with `toolbay/handle/`.

use crate::{Error, Result, store};
use serde::{Serialize, de::DeserializeOwned};
use std::time::Duration;

fn key(handle: &str) -> String {
    format!("toolbay/handle/{handle}")
}

/// Keeps a value for `lifetime`, and returns its handle.
pub fn create<T: Serialize>(value: &T, lifetime: Duration) -> Result<String> {
    let random = || getrandom::u64().map_err(Error::new);
    let handle = format!("{:016x}{:016x}", random()?, random()?);
    store::caller().expiring(lifetime).set(&key(&handle), value)?;
    Ok(handle)
}

/// The value behind a handle, or an error that tells the model to start again.
pub fn get<T: DeserializeOwned>(handle: &str) -> Result<T> {
    let value = store::caller().get(&key(handle))?;
    value.ok_or_else(|| Error::not_found("The handle is unknown or has expired; start again."))
}

/// Replaces the value behind a live handle, which then lasts for another `lifetime`.
pub fn set<T: Serialize>(handle: &str, value: &T, lifetime: Duration) -> Result<()> {
    get::<serde::de::IgnoredAny>(handle)?;
    store::caller().expiring(lifetime).set(&key(handle), value)
}

/// Ends a handle.
pub fn release(handle: &str) -> Result<()> {
    store::caller().delete(&key(handle))
}
