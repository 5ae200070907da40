//! The host's side of the plugin's imports.

use super::bindings::{Plugin, context, definitions, notify, store, types};
use super::output::MESSAGE_OVERHEAD;
use super::state::State;
use super::{convert, files};
use crate::model::{Audience, Level, ListKind, json};
use crate::store::{Error, KEY_SIZE, Space, Store, Write};
use std::sync::Arc;
use std::time::Duration;
use store::{Scope, StoreError};
use wasmtime::component::{HasSelf, Linker};

/// How many progress reports and announcements one call may make. The rest are dropped.
const MOST_NOTICES: usize = 1000;

pub fn linker(engine: &wasmtime::Engine) -> wasmtime::Result<Linker<State>> {
    let mut linker = Linker::new(engine);
    wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
    wasmtime_wasi_http::p2::add_only_http_to_linker_async(&mut linker)?;
    Plugin::add_to_linker::<_, HasSelf<_>>(&mut linker, |state| state)?;
    files::note_refusals(&mut linker)?;
    Ok(linker)
}

impl State {
    fn audience(&self) -> Option<&dyn Audience> {
        Some(&*self.call.as_ref()?.audience)
    }

    fn audience_for_notice(&mut self) -> Option<(&dyn Audience, &str)> {
        self.notices += 1;
        Some((self.audience().filter(|_| self.notices <= MOST_NOTICES)?, &self.guest().name))
    }

    fn space(&self, scope: Scope, key: &str) -> Result<(Arc<Store>, Space), StoreError> {
        let reachable = self.limiter.sandbox.store.clone().zip(self.audience());
        let (store, audience) = reachable.ok_or_else(|| StoreError::Unavailable("a manifest has no store".into()))?;
        if key.len() > KEY_SIZE {
            return Err(StoreError::Invalid(format!("a key may have {KEY_SIZE} bytes, and this has {}", key.len())));
        }
        let scope = match scope {
            Scope::Plugin => String::new(),
            Scope::Caller => audience.caller().id.to_string(),
        };
        Ok((store, Space { owner: Space::plugin_owner(&self.guest().name), scope }))
    }

    fn store_error(&self, error: Error) -> StoreError {
        let guest = self.guest();
        if let Error::Full = error {
            let full = format!(
                "{} may not store more than {} {}",
                guest.name,
                guest.settings.store_size,
                guest.setting("store_size")
            );
            self.report.deny(full.clone());
            return StoreError::Full(full);
        }
        StoreError::Unavailable(error.report().into())
    }

    async fn write(
        &mut self,
        scope: Scope,
        key: String,
        expected: Option<Option<Vec<u8>>>,
        value: Option<Vec<u8>>,
        ttl_ms: Option<u64>,
    ) -> Result<bool, StoreError> {
        let (store, space) = self.space(scope, &key)?;
        let write = Write {
            key,
            value,
            expected,
            lifetime: ttl_ms.map(Duration::from_millis),
            quota: self.guest().settings.store_size,
        };
        store.write(&space, write).await.map_err(|error| self.store_error(error))
    }
}

impl types::Host for State {}
impl definitions::Host for State {}

impl context::Host for State {
    fn client_info(&mut self) -> Option<String> {
        Some(self.audience()?.client().info.as_ref()?.get().into())
    }

    fn client_capabilities(&mut self) -> String {
        let declared = self.audience().map(|audience| &audience.client().capabilities);
        declared.filter(|declared| declared.is_object()).map_or("{}".into(), ToString::to_string)
    }

    fn can_ask(&mut self, kind: types::InputKind) -> bool {
        let kind = convert::input_kind(kind);
        let allowed = kind.feature().is_none_or(|feature| self.guest().settings.allows(feature));
        allowed && self.audience().is_some_and(|audience| audience.client().can_answer(kind))
    }

    fn caller(&mut self) -> String {
        self.audience().map(|audience| audience.caller().id.to_string()).unwrap_or_default()
    }

    fn claims(&mut self) -> Option<String> {
        self.audience()?.caller().claims.clone()
    }

    fn get_option(&mut self, name: String) -> Option<String> {
        self.guest().settings.option(&self.guest().manifest, &name).map(String::from)
    }

    fn answer(&mut self, key: String) -> Option<String> {
        self.call.as_ref()?.progress.answers.get(&key).map(ToString::to_string)
    }

    fn state(&mut self) -> Option<String> {
        self.call.as_ref()?.progress.state.clone()
    }

    fn meta(&mut self) -> Option<String> {
        self.audience()?.meta().map(String::from)
    }

    fn in_task(&mut self) -> bool {
        self.call.as_ref().is_some_and(|call| call.progress.in_task)
    }
}

impl notify::Host for State {
    fn progress(&mut self, progress: f64, total: Option<f64>, message: Option<String>) {
        if let Some((audience, _)) = self.audience_for_notice().filter(|_| progress.is_finite()) {
            let message = message.map(|message| crate::text::shortened(&message, 500).into_owned());
            audience.progress(progress, total.filter(|total| total.is_finite()), message);
        }
    }

    fn log(&mut self, level: notify::Level, data: String) {
        let cost = data.len() + MESSAGE_OVERHEAD;
        let fits = self.report.output.lock().spend(&self.report, cost) == cost;
        let level = match level {
            notify::Level::Debug => Level::Debug,
            notify::Level::Info => Level::Info,
            notify::Level::Notice => Level::Notice,
            notify::Level::Warning => Level::Warning,
            notify::Level::Error => Level::Error,
            notify::Level::Critical => Level::Critical,
            notify::Level::Alert => Level::Alert,
            notify::Level::Emergency => Level::Emergency,
        };
        if let Some(audience) = self.audience().filter(|_| fits) {
            audience.log(&self.guest().name, level, json::from_plugin("a log", &data).unwrap_or_else(|_| data.into()));
        }
    }

    fn list_changed(&mut self, kind: notify::ListKind) {
        let kind = match kind {
            notify::ListKind::Tools => ListKind::Tools,
            notify::ListKind::Resources => ListKind::Resources,
            notify::ListKind::Prompts => ListKind::Prompts,
        };
        if let Some((audience, plugin)) = self.audience_for_notice() {
            audience.list_changed(plugin, kind);
        }
    }

    fn resource_updated(&mut self, uri: String) {
        if let Some((audience, plugin)) = self.audience_for_notice() {
            audience.resource_updated(plugin, uri);
        }
    }
}

impl store::Host for State {
    async fn get(&mut self, scope: Scope, key: String) -> Result<Option<Vec<u8>>, StoreError> {
        let (store, space) = self.space(scope, &key)?;
        store.get(&space, &key).await.map_err(|error| self.store_error(error))
    }

    async fn set(&mut self, scope: Scope, key: String, value: Vec<u8>, ttl_ms: Option<u64>) -> Result<(), StoreError> {
        self.write(scope, key, None, Some(value), ttl_ms).await.map(drop)
    }

    async fn delete(&mut self, scope: Scope, key: String) -> Result<(), StoreError> {
        self.write(scope, key, None, None, None).await.map(drop)
    }

    async fn swap(
        &mut self,
        scope: Scope,
        key: String,
        expected: Option<Vec<u8>>,
        value: Option<Vec<u8>>,
        ttl_ms: Option<u64>,
    ) -> Result<bool, StoreError> {
        self.write(scope, key, Some(expected), value, ttl_ms).await
    }

    async fn keys(&mut self, scope: Scope, prefix: String, after: Option<String>) -> Result<Vec<String>, StoreError> {
        let (store, space) = self.space(scope, &prefix)?;
        store.keys(&space, &prefix, after.as_deref()).await.map_err(|error| self.store_error(error))
    }
}
