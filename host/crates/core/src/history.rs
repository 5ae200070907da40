//! What has happened on all the hosts that share a store: calls, changes, approvals, failed sign-ins,
//! and what plugins have printed.
//!
//! Records gather in memory, and go to the store in batches. Each batch is one ordinary entry, whose key
//! begins with its time. So the history needs no table of its own, an entry's expiry bounds its age, and
//! an owner's quota its size. Each [`Stream`] has its own owner, so that a flood of one kind of record
//! pushes out no other kind.

mod pending;
mod reader;
mod record;
mod shares;

pub use pending::CallSummary;
pub use reader::Reader;
pub use record::{Action, ApprovalStep, Call, Denied, Happening, Record};

use crate::crypto::random;
use crate::lifecycle::Lifecycle;
use crate::settings::{HistorySettings, Size};
use crate::store::{self, Space, Store, Write};
use crate::text::{shortened, visible};
use crate::throttle::Throttle;
use parking_lot::Mutex;
use pending::Pending;
use shares::Shares;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::Notify;

/// How long records gather. It is also the most that a host which is killed loses.
const GATHER: Duration = Duration::from_millis(500);
/// A store that is away does not keep a command or a stopping host for longer than this.
const LAST_PATIENCE: Duration = Duration::from_secs(5);
/// A batch has its key before it waits for the store, so one may appear this long after later ones.
const LATEST_ARRIVAL_MS: i64 = 60_000;
const BATCH_BYTES: usize = 48 << 10;
const OUTPUT_SIZE: Size = Size::kib(256);
const LONGEST_LINE: usize = 2000;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Stream {
    /// All that a caller can cause.
    Calls,
    /// The same, of a caller who has had their share of that.
    Floods,
    /// All that only the operator can.
    Changes,
    /// What anyone can cause, with no token.
    SignIns,
    /// What this plugin has printed.
    Output(Arc<str>),
}

impl Stream {
    /// All but the plugins' output.
    pub const GENERAL: [Self; 4] = [Self::Calls, Self::Floods, Self::Changes, Self::SignIns];

    fn space(&self) -> Space {
        let owner = match self {
            Self::Calls => "history:calls".into(),
            Self::Floods => "history:floods".into(),
            Self::Changes => "history:changes".into(),
            Self::SignIns => "history:sign-ins".into(),
            Self::Output(plugin) => format!("history:output:{plugin}"),
        };
        Space { owner, scope: String::new() }
    }

    fn quota(&self, settings: &HistorySettings) -> Size {
        let eighth = settings.size.bytes() as u64 / 1024 / 8;
        match self {
            Self::Calls => Size::kib(4 * eighth),
            Self::Floods => Size::kib(2 * eighth),
            Self::Changes | Self::SignIns => Size::kib(eighth),
            Self::Output(_) => OUTPUT_SIZE,
        }
    }
}

pub struct History {
    pub settings: HistorySettings,
    store: Arc<Store>,
    pending: Mutex<Pending>,
    has_pending: Notify,
    shares: Mutex<Shares>,
    /// Batches that the store has yet to take. While there are any, records stay pending, where they are bounded.
    unwritten: tokio::sync::Mutex<VecDeque<Batch>>,
    log: Throttle,
}

struct Batch {
    stream: Stream,
    time_ms: i64,
    /// It sets the batch apart from others of its time.
    name: String,
    lines: Vec<u8>,
}

impl Batch {
    /// It stays the same at the next try, so a write that only seemed to fail is not kept twice.
    fn key(&self) -> String {
        format!("{}-{}", key_at(self.time_ms), self.name)
    }
}

/// Keys of this time or later sort after this.
fn key_at(time_ms: i64) -> String {
    format!("{:015}", time_ms.max(0))
}

impl History {
    pub fn new(store: Arc<Store>, settings: HistorySettings) -> Arc<Self> {
        Arc::new(Self {
            shares: Shares::of(Stream::Calls.quota(&settings).bytes()).into(),
            settings,
            store,
            pending: Mutex::default(),
            has_pending: Notify::new(),
            unwritten: tokio::sync::Mutex::default(),
            log: Throttle::default(),
        })
    }

    fn note(&self, add: impl FnOnce(&mut Pending)) {
        if !self.settings.enabled {
            return;
        }
        let mut pending = self.pending.lock();
        add(&mut pending);
        if !std::mem::replace(&mut pending.is_announced, true) {
            self.has_pending.notify_one();
        }
    }

    /// `describe` is called only if the call is to be listed.
    pub fn add_call(&self, summary: &CallSummary, describe: impl FnOnce() -> Call) {
        self.note(|pending| pending.add_call(summary, describe));
    }

    /// For a step of an approval that a caller has taken.
    pub fn add_step(&self, happening: Happening) {
        self.note(|pending| pending.add_step(happening));
    }

    pub fn add_failed_sign_in(&self, reason: &'static str, detail: Option<&str>) {
        self.note(|pending| pending.add_failed_sign_in(reason, detail));
    }

    pub fn add_output(&self, plugin: &Arc<str>, line: &str) {
        self.note(|pending| pending.add_output(plugin, shortened(line, LONGEST_LINE).into()));
    }

    /// Records what the operator has done, and waits until it is stored. The change stands even if that fails.
    pub async fn add_change(&self, happening: Happening) {
        self.note(|pending| pending.changes.push(Record::now(happening)));
        self.flush_in_time().await;
    }

    pub async fn forget_output(&self, plugin: &str) -> store::Result<()> {
        self.store.erase(&Stream::Output(plugin.into()).space().owner).await
    }

    /// Writes records as they come, and the last ones when the host has ended.
    pub fn keep_writing(self: &Arc<Self>, lifecycle: &Arc<Lifecycle>) {
        let history = self.clone();
        let host = lifecycle.clone();
        lifecycle.chores.spawn(async move {
            tokio::select! {
                () = history.write_for_good() => {}
                () = host.ended() => history.flush_in_time().await,
            }
        });
    }

    async fn write_for_good(&self) {
        loop {
            self.has_pending.notified().await;
            tokio::time::sleep(GATHER).await;
            while let Err(error) = self.flush().await {
                self.report(&error.into_cause());
                tokio::time::sleep(6 * GATHER).await;
            }
        }
    }

    async fn flush_in_time(&self) {
        match tokio::time::timeout(LAST_PATIENCE, self.flush()).await {
            Ok(Ok(())) => {}
            Ok(Err(error)) => self.report(&error.into_cause()),
            Err(_) => self.report(&anyhow::anyhow!("the store did not answer in {LAST_PATIENCE:?}")),
        }
    }

    fn report(&self, error: &anyhow::Error) {
        if let Some(skipped) = self.log.admit("write") {
            let error = format!("{error:#}");
            tracing::warn!(target: "toolbay::operator", "the history is not being kept: {}{skipped}", visible(&error));
        }
    }

    /// Dropping the future loses nothing.
    async fn flush(&self) -> store::Result<()> {
        let mut unwritten = self.unwritten.lock().await;
        self.write_all(&mut unwritten).await?;
        let (of_callers, others) = self.pending.lock().take();
        let of_callers = self.shares.lock().divide(of_callers);
        for (stream, records) in others.into_iter().chain(of_callers) {
            unwritten.extend(self.batches(&stream, &records));
        }
        self.write_all(&mut unwritten).await
    }

    fn batches(&self, stream: &Stream, records: &[Record]) -> Vec<Batch> {
        let time_ms = self.store.now_ms();
        let prefix = hex::encode(random::<6>());
        let mut batches: Vec<Batch> = Vec::new();
        for record in records {
            let line = record.to_line();
            match batches.last_mut().filter(|last| last.lines.len() + line.len() <= BATCH_BYTES) {
                Some(last) => last.lines.extend(line),
                None => {
                    let name = format!("{prefix}-{:04}", batches.len());
                    batches.push(Batch { stream: stream.clone(), time_ms, name, lines: line });
                }
            }
        }
        batches
    }

    async fn write_all(&self, batches: &mut VecDeque<Batch>) -> store::Result<()> {
        while let Some(batch) = batches.front_mut() {
            self.bring_forward(batch).await?;
            match self.write(batch).await {
                Ok(()) => {}
                // It is larger than its stream may be, and would hold up all that follow it.
                Err(full @ store::Error::Full) => self.report(&full.into_cause()),
                Err(error) => return Err(error),
            }
            batches.pop_front();
        }
        Ok(())
    }

    /// Those who follow the history no longer look for the key of a batch that has waited long.
    async fn bring_forward(&self, batch: &mut Batch) -> store::Result<()> {
        let is_late = self.store.now_ms() - batch.time_ms > LATEST_ARRIVAL_MS / 2;
        if is_late && self.store.get(&batch.stream.space(), &batch.key()).await?.is_none() {
            batch.time_ms = self.store.now_ms();
        }
        Ok(())
    }

    async fn write(&self, batch: &Batch) -> store::Result<()> {
        let space = batch.stream.space();
        let quota = batch.stream.quota(&self.settings);
        let write = Write {
            key: batch.key(),
            value: Some(batch.lines.clone()),
            expected: None,
            lifetime: Some(self.settings.keep.0),
            quota,
        };
        // Trimming reads the size of every entry, so it makes room for many more batches than this one.
        let kept = (quota.bytes() / 8 * 7).saturating_sub(batch.lines.len());
        // Other hosts may take the room that was made.
        for _ in 0..4 {
            match self.store.write(&space, write.clone()).await {
                Err(store::Error::Full) => self.store.trim(&space, kept).await?,
                written => return written.map(drop),
            }
        }
        Err(store::Error::Full)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::ServerSettings;
    use crate::store::Identity;

    #[tokio::test]
    async fn a_batch_that_has_waited_long_reaches_a_reader_and_is_kept_once() {
        let state = tempfile::tempdir().unwrap();
        let store = Store::new(Identity::Id("test".into()), None, state.path(), &ServerSettings::default()).unwrap();
        let history = History::new(Arc::new(store), HistorySettings::default());
        let stream = Stream::Output("plugin".into());
        let read = async || Reader::open(&history, std::slice::from_ref(&stream), 10, |_| true).await.unwrap();
        let old_batch = |text: &str| {
            let record = Record::now(Happening::Output { plugin: "plugin".into(), text: text.into() });
            let batch = history.batches(&stream, &[record]).remove(0);
            Batch { time_ms: batch.time_ms - 2 * LATEST_ARRIVAL_MS, ..batch }
        };
        let [seemed_to_fail, failed] = ["stored", "not stored"].map(old_batch);
        history.write(&seemed_to_fail).await.unwrap();
        let (_, mut follower) = read().await;

        history.write_all(&mut [seemed_to_fail, failed].into()).await.unwrap();
        assert_eq!(follower.more().await.unwrap().len(), 1);
        assert_eq!(read().await.0.len(), 2);
    }
}
