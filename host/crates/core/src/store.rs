//! Plugin state and tasks: entries with an expiry, an owner's quota and an atomic swap, in SQLite
//! or, for replicas, in PostgreSQL.
//!
//! Every operation waits for its turn and runs on the runtime that made the store. The future that
//! a caller holds only waits for the answer, so a slow or stopped caller holds up no other owner.

mod clock;
mod entry;
mod error;
mod identity;
mod postgres;
mod sqlite;
mod turns;

pub use clock::now_ms;
pub use entry::{ENTRIES_PER_PAGE, KEY_SIZE, KEYS_PER_PAGE, Space, Write};
pub use error::{Error, Result};
pub use identity::Identity;

use crate::lifecycle::next_beat;
use crate::model::Notice;
use crate::paths::StoreFiles;
use crate::settings::{ServerSettings, Size};
use clock::Clock;
use error::Problem;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use postgres::Postgres;
use sqlite::Sqlite;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use tokio::runtime::Handle;
use tokio::sync::{mpsc, oneshot};
use turns::{Access, Turns};

/// The layout of the tables. A store with a higher one is refused, never altered.
const VERSION: i32 = 1;
const FIRST_SWEEP_AFTER: Duration = Duration::from_mins(5);
const SWEEP_EVERY: Duration = Duration::from_hours(1);

pub struct Store {
    backend: Backend,
    turns: Turns,
    clock: Arc<Clock>,
    /// Any operation may set the problem. Only a probe clears it, since reads can work while writes do not.
    problem: Arc<Mutex<Option<Problem>>>,
    runtime: Handle,
}

#[derive(Clone)]
enum Backend {
    Sqlite(Arc<Sqlite>),
    Postgres(Arc<Postgres>),
}

/// A future that calls a method of either backend, and owns all that it needs.
macro_rules! on_backend {
    ($store:ident.$method:ident($($argument:expr),*)) => {{
        let backend = $store.backend.clone();
        FutureExt::boxed(async move {
            match backend {
                Backend::Sqlite(store) => store.$method($($argument),*).await,
                Backend::Postgres(store) => store.$method($($argument),*).await,
            }
        })
    }};
}

impl Store {
    /// The store is PostgreSQL at `url`, or else SQLite in the folder `state`. Neither is opened
    /// before its first use. The current runtime does all of the store's work from then on.
    pub fn new(identity: Identity, url: Option<&str>, state: &Path, settings: &ServerSettings) -> anyhow::Result<Self> {
        let clock = Arc::new(Clock::default());
        let (backend, turns) = match url {
            Some(url) => {
                let store = Postgres::new(identity, url, settings.ca_file.as_deref(), clock.clone())?;
                (Backend::Postgres(store.into()), postgres::turns(settings.store_connections))
            }
            None => (Backend::Sqlite(Sqlite::new(identity, state).into()), sqlite::turns()),
        };
        let problem = Arc::new(Mutex::new(Some(Problem::Unreached)));
        Ok(Self { backend, turns, clock, problem, runtime: Handle::try_current()? })
    }

    pub fn is_shared(&self) -> bool {
        matches!(self.backend, Backend::Postgres(_))
    }

    pub fn files(&self) -> StoreFiles {
        match &self.backend {
            Backend::Sqlite(_) => StoreFiles::default(),
            Backend::Postgres(store) => store.files(),
        }
    }

    /// Milliseconds since 1970 by the clock that all hosts on this store share.
    pub fn now_ms(&self) -> i64 {
        self.clock.now_ms()
    }

    /// Why the store cannot be relied on, in words that anyone may read. It needs [`Self::maintain`]
    /// to be running. A database that has answered before and is away for now is not a problem in
    /// this sense: every replica would leave rotation at once, with the calls that need no store.
    pub fn problem(&self) -> Option<&'static str> {
        self.problem.lock().map(Problem::summary)
    }

    pub async fn get(&self, space: &Space, key: &str) -> Result<Option<Vec<u8>>> {
        let (place, key) = (space.clone(), Vec::from(key));
        self.run(&space.owner, Access::Read, on_backend!(self.get(place, key))).await
    }

    /// Returns whether the entry was as expected. A write that has returned survives a crash.
    pub async fn write(&self, space: &Space, write: Write) -> Result<bool> {
        let access = Access::Write { bytes: write.bytes_held(), quota: write.quota.bytes() };
        let place = space.clone();
        self.run(&space.owner, access, on_backend!(self.write(place, write))).await
    }

    pub async fn keys(&self, space: &Space, prefix: &str, after: Option<&str>) -> Result<Vec<String>> {
        let range = entry::key_range(prefix, after);
        let place = space.clone();
        let keys = self.run(&space.owner, Access::Read, on_backend!(self.keys(place, range))).await?;
        keys.into_iter().map(|key| Ok(String::from_utf8(key)?)).collect()
    }

    /// A page of keys with their values, from the last key down. `before` is the last key of the page before.
    pub async fn last_entries(&self, space: &Space, before: Option<&str>) -> Result<Vec<(String, Vec<u8>)>> {
        let end = before.map_or(entry::key_range("", None).end, Vec::from);
        let place = space.clone();
        let entries = self.run(&space.owner, Access::Read, on_backend!(self.last_entries(place, end))).await?;
        entries.into_iter().map(|(key, value)| Ok((String::from_utf8(key)?, value))).collect()
    }

    /// Removes the entries with the lowest keys, until the rest take at most `bytes`.
    pub async fn trim(&self, space: &Space, bytes: usize) -> Result<()> {
        let place = space.clone();
        let trimming = on_backend!(self.trim(place, bytes as i64));
        self.run(&space.owner, Access::Write { bytes: 0, quota: 0 }, trimming).await
    }

    pub async fn has_entries(&self, owner: &str) -> Result<bool> {
        let name = owner.to_owned();
        self.run(owner, Access::Read, on_backend!(self.has_entries(name))).await
    }

    pub async fn erase(&self, owner: &str) -> Result<()> {
        let name = owner.to_owned();
        self.run(owner, Access::Write { bytes: 0, quota: 0 }, on_backend!(self.erase(name))).await
    }

    /// Exchanges notices with the other replicas, for good. `hear` is given `None` where some may
    /// have been missed.
    pub async fn relay(&self, outgoing: mpsc::Receiver<Notice>, hear: impl Fn(Option<Notice>)) {
        if let Backend::Postgres(store) = &self.backend {
            store.relay(outgoing, hear).await;
        }
    }

    /// Keeps [`Self::problem`] and the clock current and sweeps expired entries, for good. A wrong URL
    /// or a damaged file thus shows at the start, and not at the first call that needs the store.
    pub async fn maintain(&self) {
        tokio::join!(self.keep_probing(), self.keep_sweeping());
    }

    async fn keep_probing(&self) {
        let mut logged = None;
        loop {
            match self.run(turns::HOST, Access::Read, on_backend!(self.probe())).await {
                Ok(()) => {
                    *self.problem.lock() = None;
                    if logged.take().is_some() {
                        tracing::info!("the store is available again");
                    }
                }
                Err(error) if error.is_from_stopping() => return,
                Err(error) => {
                    let failure = format!("{:#}", error.into_cause());
                    if logged.as_ref() != Some(&failure) {
                        tracing::error!("{}", crate::text::visible(&failure));
                        logged = Some(failure);
                    }
                }
            }
            tokio::time::sleep_until(next_beat()).await;
        }
    }

    async fn keep_sweeping(&self) {
        tokio::time::sleep(FIRST_SWEEP_AFTER).await;
        loop {
            if let Err(error) = self.sweep().await
                && !error.is_from_stopping()
            {
                error.report();
            }
            tokio::time::sleep(SWEEP_EVERY).await;
        }
    }

    /// Every write reclaims its own owner's expired entries; this is for owners who write no more.
    async fn sweep(&self) -> Result<()> {
        for owner in self.run(turns::HOST, Access::Read, on_backend!(self.owners_with_expired())).await? {
            let space = Space { owner, scope: "sweep".into() };
            let nothing =
                Write { key: String::new(), value: None, expected: None, lifetime: None, quota: Size::kib(0) };
            self.write(&space, nothing).await?;
        }
        Ok(())
    }

    /// Work whose caller has gone is dropped while it waits, but is finished once it has begun.
    async fn run<T: Send + 'static>(
        &self,
        owner: &str,
        access: Access,
        work: BoxFuture<'static, Result<T>>,
    ) -> Result<T> {
        let ticket = self.turns.ticket(owner, access)?;
        let problem = self.problem.clone();
        let (mut reply, answer) = oneshot::channel();
        self.runtime.spawn(async move {
            let turn = tokio::select! {
                biased;
                () = reply.closed() => return,
                turn = ticket.wait() => turn,
            };
            let (result, unread) = match turn {
                Ok(turn) => (work.await, turn.finish()),
                Err(busy) => (Err(busy.into()), None),
            };
            if let Some(found) = result.as_ref().err().and_then(Error::problem) {
                *problem.lock() = Some(found);
            }
            _ = reply.send((result, unread));
        });
        let (result, _unread) = answer.await.map_err(|_| Error::Unavailable(anyhow::anyhow!("it has stopped")))?;
        result
    }
}

fn check_version(found: i32) -> Result<()> {
    if found > VERSION {
        return Err(Problem::Newer.error(format!("it has version {found}, and this Toolbay reads version {VERSION}")));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::task::{Context, Waker};

    fn store_in(state: &Path) -> Store {
        Store::new(Identity::Id("test".into()), None, state, &ServerSettings::default()).unwrap()
    }

    fn space() -> Space {
        Space { owner: Space::plugin_owner("notes"), scope: String::new() }
    }

    fn put(key: &str, lifetime: Option<Duration>) -> Write {
        Write { key: key.into(), value: Some(vec![1]), expected: None, lifetime, quota: Size::kib(1) }
    }

    #[tokio::test]
    async fn a_sweep_removes_expired_entries_and_makes_no_file() {
        let state = tempfile::tempdir().unwrap();
        let store = store_in(&state.path().join("state"));
        store.sweep().await.unwrap();
        assert!(!state.path().join("state").exists());
        store.write(&space(), put("brief", Some(Duration::ZERO))).await.unwrap();
        assert_eq!(on_backend!(store.owners_with_expired()).await.unwrap(), [space().owner]);
        store.sweep().await.unwrap();
        assert!(on_backend!(store.owners_with_expired()).await.unwrap().is_empty());
    }

    #[test]
    fn a_write_finishes_though_its_caller_has_no_runtime_and_polls_it_only_once() {
        let state = tempfile::tempdir().unwrap();
        let host = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
        let store = host.block_on(async { store_in(&state.path().join("state")) });
        let space = space();
        let mut neglected = Box::pin(store.write(&space, put("first", None)));
        assert!(neglected.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending());
        // The runtime may start its own task before one that came from outside, so a second write may
        // pass the first. By the third, the first is in line.
        for _ in 0..2 {
            host.block_on(store.write(&space, put("second", None))).unwrap();
        }
        assert_eq!(host.block_on(store.keys(&space, "", None)).unwrap(), ["first", "second"]);
    }
}
