//! A stand-in for the host, so that `cargo test` runs a plugin's functions without WebAssembly.
//!
//! Each test thread starts with an empty store, no options and no answers.

use crate::Value;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::time::Instant;

#[derive(Default)]
struct StandIn {
    options: BTreeMap<String, String>,
    answers: BTreeMap<String, String>,
    entries: BTreeMap<(u8, String), (Vec<u8>, Option<Instant>)>,
}

thread_local!(static HOST: RefCell<StandIn> = RefCell::default());

/// Sets an option, as the operator would.
pub fn set_option(name: &str, value: &str) {
    HOST.with_borrow_mut(|host| host.options.insert(name.into(), value.into()));
}

/// Gives the client's answer to the question `key`, such as
/// `json!({"action": "accept", "content": {"confirm": true}})`.
pub fn set_answer(key: &str, answer: Value) {
    HOST.with_borrow_mut(|host| host.answers.insert(key.into(), answer.to_string()));
}

pub(crate) mod host {
    pub mod context {
        use crate::bindings::toolbay::plugin::types::InputKind;
        use crate::testing::HOST;

        fn nothing() -> Option<String> {
            None
        }
        pub const NOTHING: fn() -> Option<String> = nothing;
        pub use {NOTHING as claims, NOTHING as client_info, NOTHING as meta, NOTHING as state};

        pub fn client_capabilities() -> String {
            "{}".into()
        }
        pub fn can_ask(_: InputKind) -> bool {
            true
        }
        pub fn caller() -> String {
            "local".into()
        }
        pub fn get_option(name: &str) -> Option<String> {
            HOST.with_borrow(|host| host.options.get(name).cloned())
        }
        pub fn answer(key: &str) -> Option<String> {
            HOST.with_borrow(|host| host.answers.get(key).cloned())
        }
        pub fn in_task() -> bool {
            true
        }
    }

    pub mod notify {
        use crate::notify::{Level, List};

        pub fn progress(_: f64, _: Option<f64>, _: Option<&str>) {}
        pub fn log(level: Level, data: &str) {
            eprintln!("{level:?}: {data}");
        }
        pub fn list_changed(_: List) {}
        pub fn resource_updated(_: &str) {}
    }

    pub mod store {
        use crate::bindings::toolbay::plugin::store::{Scope, StoreError};
        use crate::testing::HOST;
        use std::time::{Duration, Instant};

        type Result<T> = std::result::Result<T, StoreError>;

        pub fn get(scope: Scope, key: &str) -> Result<Option<Vec<u8>>> {
            let entry = HOST.with_borrow(|host| host.entries.get(&(scope as u8, key.into())).cloned());
            Ok(entry.filter(|(_, end)| end.is_none_or(|end| end > Instant::now())).map(|(value, _)| value))
        }
        pub fn set(scope: Scope, key: &str, value: &[u8], ttl_ms: Option<u64>) -> Result<()> {
            let end = ttl_ms.and_then(|ms| Instant::now().checked_add(Duration::from_millis(ms)));
            HOST.with_borrow_mut(|host| host.entries.insert((scope as u8, key.into()), (value.into(), end)));
            Ok(())
        }
        pub fn delete(scope: Scope, key: &str) -> Result<()> {
            HOST.with_borrow_mut(|host| host.entries.remove(&(scope as u8, key.into())));
            Ok(())
        }
        pub fn swap(
            scope: Scope,
            key: &str,
            expected: Option<&[u8]>,
            value: Option<&[u8]>,
            ttl_ms: Option<u64>,
        ) -> Result<bool> {
            if get(scope, key)?.as_deref() != expected {
                return Ok(false);
            }
            value.map_or_else(|| delete(scope, key), |value| set(scope, key, value, ttl_ms))?;
            Ok(true)
        }
        pub fn keys(scope: Scope, prefix: &str, after: Option<&str>) -> Result<Vec<String>> {
            let all: Vec<_> = HOST.with_borrow(|host| host.entries.keys().cloned().collect());
            let keys = all.into_iter().filter(|(of, _)| *of == scope as u8).map(|(_, key)| key);
            let live = |key: &String| matches!(get(scope, key), Ok(Some(_)));
            Ok(keys.filter(|key| key.starts_with(prefix) && Some(key.as_str()) > after).filter(live).collect())
        }
    }
}
