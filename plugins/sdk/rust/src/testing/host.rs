//! The host's imports, as the stand-in answers them.

pub mod context {
    use crate::bindings::toolbay::plugin::types::InputKind;
    use crate::testing::HOST;

    fn nothing() -> Option<String> {
        None
    }
    pub const NOTHING: fn() -> Option<String> = nothing;
    pub use {NOTHING as claims, NOTHING as client_info, NOTHING as meta};

    pub fn state() -> Option<String> {
        HOST.with_borrow(|host| host.carried.as_ref()?.state.clone())
    }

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
        HOST.with_borrow(|host| {
            host.carried.as_ref().map_or(&host.answers, |carried| &carried.answers).get(key).cloned()
        })
    }
    pub fn in_task() -> bool {
        HOST.with_borrow(|host| host.carried.as_ref().is_none_or(|carried| carried.in_task))
    }
}

pub mod calls {
    use crate::testing::HOST;

    #[derive(Debug)]
    pub struct Pending(Result<String, String>);

    impl Pending {
        pub fn finish(&self) -> Result<String, String> {
            self.0.clone()
        }
    }

    pub fn start(tool: &str, arguments: &str) -> Pending {
        let Some((_, run)) = HOST.with_borrow(|host| host.tools.get(tool).cloned()) else {
            return Pending(Err(format!("Unknown tool: {tool:?}")));
        };
        Pending(Ok(run(crate::json::read(arguments).unwrap_or_default()).to_string()))
    }

    /// The host ranks its matches, and this only filters.
    pub fn find(words: &str, limit: u32) -> Vec<String> {
        let all: Vec<_> = HOST.with_borrow(|host| host.tools.values().map(|(tool, _)| tool.to_string()).collect());
        let matches =
            |tool: &String| words.trim().is_empty() || words.split_whitespace().any(|word| tool.contains(word));
        all.into_iter().filter(matches).take(limit as usize).collect()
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
