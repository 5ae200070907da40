//! Tools for both drafts of `wasi:keyvalue`.

use crate::imports::wasi::{keyvalue0_2_0_draft as first, keyvalue0_2_0_draft2 as second};
use toolbay_sdk::*;

macro_rules! operations {
    ($name:ident, $draft:ident, $lend:expr) => {
        /// Runs one operation, and returns its outcome as JSON. Batches give every key the same value.
        #[tool]
        pub fn $name(bucket: &str, operation: &str, keys: Vec<String>, value: Option<String>) -> Result<String> {
            let bucket = $draft::store::open(bucket)?;
            let key = keys.first().map_or("", String::as_str);
            let value = value.unwrap_or_default();
            let text = |bytes: Vec<u8>| String::from_utf8(bytes).unwrap();
            let outcome = match operation {
                "get" => json!(bucket.get(key)?.map(text)),
                "set" => json!(bucket.set(key, value.as_bytes())?),
                "delete" => json!(bucket.delete(key)?),
                "exists" => json!(bucket.exists(key)?),
                "increment" => json!($draft::atomics::increment(&bucket, key, value.parse()?)?),
                "get-many" => {
                    let found = $draft::batch::get_many(&bucket, &keys)?.into_iter();
                    found.map(|entry| json!(entry.map(|(key, value)| (key, text(value))))).collect()
                }
                "set-many" => {
                    let entries: Vec<_> = keys.iter().map(|key| (key.clone(), value.clone().into())).collect();
                    json!($draft::batch::set_many(&bucket, &entries)?)
                }
                "delete-many" => json!($draft::batch::delete_many(&bucket, &keys)?),
                _ => {
                    let mut page = bucket.list_keys(None)?;
                    let mut all = page.keys;
                    while let Some(cursor) = page.cursor {
                        page = bucket.list_keys(Some(&cursor).map($lend))?;
                        all.extend(page.keys);
                    }
                    json!(all)
                }
            };
            Ok(outcome.to_string())
        }
    };
}

operations!(first_draft, first, |cursor| *cursor);
operations!(second_draft, second, String::as_str);

/// Begins two swaps of one entry, finishes both, and finishes the second again. Says what each saw.
#[tool]
pub fn swap_twice(key: &str) -> Result<String> {
    use second::atomics::{Cas, CasError, swap};
    let bucket = second::store::open("default")?;
    let [winner, loser] = [Cas::new(&bucket, key)?, Cas::new(&bucket, key)?];
    let before = winner.current()?;
    swap(winner, b"1")?;
    let Err(CasError::CasFailed(again)) = swap(loser, b"2") else { return Err(Error::new("both swaps won")) };
    let between = again.current()?;
    swap(again, b"3")?;
    Ok(json!([before, between, bucket.get(key)?].map(|seen| seen.map(|bytes| bytes[0] as char))).to_string())
}

/// Deletes one long key so many times, which takes little memory of its own.
#[tool]
pub fn delete_repeatedly(times: usize) -> Result<()> {
    let key = "k".repeat(200);
    // SAFETY: the copies are only read, and are never dropped.
    let copies = (0..times).map(|_| unsafe { std::ptr::read(&key) }).collect::<Vec<_>>().leak();
    Ok(second::batch::delete_many(&second::store::open("default")?, copies)?)
}

/// Reads an entry through the SDK.
#[tool]
pub fn stored(key: &str, of_caller: bool) -> Result<String> {
    let store = if of_caller { store::caller() } else { store::plugin() };
    Ok(json!(store.get::<Value>(key)?).to_string())
}
