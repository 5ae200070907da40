//! The host's side of the plugin's imports.

mod calls;
mod config;
mod keyvalue;
mod logging;

use crate::bindings::{Plugin, context, definitions, notify, store, types};
use crate::output::MESSAGE_OVERHEAD;
use crate::state::State;
use crate::{convert, files, http, sockets};
use std::sync::Arc;
use std::time::Duration;
use store::{Scope, StoreError};
use toolbay_core::kind::Context;
use toolbay_core::model::{Denial, Level, ListKind, json};
use toolbay_core::store::{Error, KEY_SIZE, Space, Store, Write};
use toolbay_core::wording;
use wasmtime::component::{HasSelf, Linker};

/// How many progress reports and announcements one call may make. The rest are dropped.
const MOST_NOTICES: usize = 1000;

pub fn linker(engine: &wasmtime::Engine) -> wasmtime::Result<Linker<State>> {
    let mut linker = Linker::new(engine);
    wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
    wasmtime_wasi_http::p2::add_only_http_to_linker_async(&mut linker)?;
    Plugin::add_to_linker::<_, HasSelf<_>>(&mut linker, |state| state)?;
    calls::add_to_linker(&mut linker)?;
    config::add_to_linker(&mut linker)?;
    logging::add_to_linker(&mut linker)?;
    keyvalue::add_to_linker(&mut linker)?;
    // These replace parts of Wasmtime's own WASI.
    linker.allow_shadowing(true);
    files::add_to_linker(&mut linker)?;
    http::free_request_options(&mut linker)?;
    sockets::add_to_linker(&mut linker)?;
    Ok(linker)
}

impl State {
    fn context(&self) -> Option<&dyn Context> {
        self.context.as_deref()
    }

    fn context_for_notice(&mut self) -> Option<&dyn Context> {
        self.notices += 1;
        self.context().filter(|_| self.notices <= MOST_NOTICES)
    }

    fn space(&self, scope: Scope, key: &str) -> Result<(Arc<Store>, Space), StoreError> {
        let context = self.context().ok_or_else(|| StoreError::Unavailable("a manifest has no store".into()))?;
        if key.len() > KEY_SIZE {
            return Err(StoreError::Invalid(format!("a key may have {KEY_SIZE} bytes, and this has {}", key.len())));
        }
        let scope = match scope {
            Scope::Plugin => String::new(),
            Scope::Caller => context.caller().id.to_string(),
        };
        Ok((context.store().clone(), Space { owner: Space::plugin_owner(&self.config().name), scope }))
    }

    fn store_error(&self, error: Error) -> StoreError {
        if let Error::Full = error {
            self.deny(Denial::StoreSize);
            return StoreError::Full(wording::denial(self.config(), &Denial::StoreSize));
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
            quota: self.config().settings.store_size,
        };
        store.write(&space, write).await.map_err(|error| self.store_error(error))
    }
}

impl types::Host for State {}
impl definitions::Host for State {}

impl context::Host for State {
    fn client_info(&mut self) -> Option<String> {
        Some(self.context()?.client().info.as_ref()?.get().into())
    }

    fn client_capabilities(&mut self) -> String {
        let declared = self.context().and_then(|context| context.client().capabilities.json.clone());
        declared.unwrap_or_else(|| "{}".into())
    }

    fn can_ask(&mut self, kind: types::InputKind) -> bool {
        let kind = convert::input_kind(kind);
        let allowed = kind.feature().is_none_or(|feature| self.config().settings.allows(feature));
        allowed && self.context().is_some_and(|context| context.client().can_answer(kind))
    }

    fn caller(&mut self) -> String {
        self.context().map(|context| context.caller().id.to_string()).unwrap_or_default()
    }

    fn claims(&mut self) -> Option<String> {
        self.context()?.caller().claims.clone()
    }

    fn get_option(&mut self, name: String) -> Option<String> {
        self.config().settings.option(&self.config().manifest, &name).map(String::from)
    }

    fn answer(&mut self, key: String) -> Option<String> {
        self.carried.answers.get(&key).map(ToString::to_string)
    }

    fn state(&mut self) -> Option<String> {
        self.carried.state.clone()
    }

    fn meta(&mut self) -> Option<String> {
        self.context()?.meta().map(String::from)
    }

    fn in_task(&mut self) -> bool {
        self.carried.in_task
    }
}

impl notify::Host for State {
    fn progress(&mut self, progress: f64, total: Option<f64>, message: Option<String>) {
        if let Some(context) = self.context_for_notice().filter(|_| progress.is_finite()) {
            let message = message.map(|message| toolbay_core::text::shortened(&message, 500).into_owned());
            context.progress(progress, total.filter(|total| total.is_finite()), message);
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
        if let Some(context) = self.context().filter(|_| fits) {
            // What cannot be sent as the JSON that it is goes as text.
            let parsed = json::check_integers(&data).ok().and_then(|()| json::from_plugin("a log", &data).ok());
            context.log(level, parsed.unwrap_or_else(|| data.into()));
        }
    }

    fn list_changed(&mut self, kind: notify::ListKind) {
        let kind = match kind {
            notify::ListKind::Tools => ListKind::Tools,
            notify::ListKind::Resources => ListKind::Resources,
            notify::ListKind::Prompts => ListKind::Prompts,
        };
        if let Some(context) = self.context_for_notice() {
            context.list_changed(kind);
        }
    }

    fn resource_updated(&mut self, uri: String) {
        if let Some(context) = self.context_for_notice() {
            context.resource_updated(uri);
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
