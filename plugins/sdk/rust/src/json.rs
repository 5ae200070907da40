//! Reading and writing JSON so that no value changes on the way.

mod finite;
mod numbers;

pub use numbers::has_wide_integer;

use crate::Result;
use serde::{Serialize, de::DeserializeOwned};

pub fn read<T: DeserializeOwned>(text: &str) -> serde_json::Result<T> {
    let usual = serde_json::from_str(text);
    if usual.is_ok() && !numbers::may_be_misread(text) {
        return usual;
    }
    // Only the usual way reads an integer of over 64 bits.
    numbers::parse_exactly(text).and_then(serde_json::from_value).or_else(|error| usual.map_err(|_| error))
}

/// serde_json would write `null` for a number that is not finite.
pub fn write<T: Serialize + ?Sized>(value: &T) -> Result<String> {
    let text = serde_json::to_string(value)?;
    if text.contains("null") {
        value.serialize(finite::Check)?;
    }
    Ok(text)
}
