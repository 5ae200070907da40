//! All that a caller or a plugin can make the host hold, and who is charged for it.
//!
//! There are four mechanisms. A [`Pool`] counts bytes or places, and keeps part of them free for
//! others. [`Admission`] decides which calls run and which wait. An [`Account`] has what belongs to
//! one plugin: its memory, its callers' rates, and its own [`Threads`]. [`Bulk`] keeps the work on
//! large messages out of the way of light requests.

mod account;
mod admission;
mod bulk;
mod pool;
mod threads;

pub use account::{Account, MemoryCharge};
pub use admission::{Admission, DEEPEST_CALL, Need, Slot, slots_at_depth};
pub use bulk::{Bulk, Turn};
pub use pool::{Charge, Holder, Pool, Share};
pub use threads::{Threads, at_plugin_priority};

use crate::model::Caller;
use crate::settings::ServerSettings;
use parking_lot::Mutex;
use std::collections::HashMap;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, OnceLock, Weak};

/// A message that takes up to this much memory is not charged: the number of connections bounds those.
pub const SMALL_MESSAGE: usize = 16 << 10;

/// How many of one caller's calls may wait for a person, in one host and in the store.
pub const WAITING_FOR_APPROVAL: usize = 32;

/// The host's pools.
pub struct Limits {
    pub settings: Arc<ServerSettings>,
    /// Bytes of requests, and of what they carry while they wait, by caller.
    pub requests: Arc<Pool>,
    /// Bytes of replies and notifications that are not yet sent, by caller. They have a pool of their
    /// own, because a reply that waited for the room of queued requests would wait for good.
    pub replies: Arc<Pool>,
    /// Requests that stay open to wait for the client or for a change, by caller.
    pub streams: Arc<Pool>,
    pub sessions: Arc<Pool>,
    /// Tasks that have not finished, by caller.
    pub tasks: Arc<Pool>,
    /// Calls that wait for a person, by caller.
    pub approvals: Arc<Pool>,
    /// Open files and sockets, by plugin. Clients' connections take from it too.
    pub descriptors: Arc<Pool>,
    pub bulk: Bulk,
    /// The memory of all plugins together.
    memory: AtomicUsize,
    accounts: Mutex<HashMap<Arc<str>, Weak<Account>>>,
    evict: OnceLock<Box<Evict>>,
}

/// Asking the system takes some twenty system calls, so it is asked once.
pub fn processors() -> usize {
    static COUNT: OnceLock<usize> = OnceLock::new();
    *COUNT.get_or_init(|| std::thread::available_parallelism().map_or(1, usize::from))
}

/// Drops one idle instance of the plugin that is named, or of any. Returns whether there was one.
pub type Evict = dyn Fn(Option<&str>) -> bool + Send + Sync;

/// A pool had no room, or the holder has had its share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NoRoom;

impl Limits {
    pub fn new(settings: Arc<ServerSettings>) -> Arc<Self> {
        let by_caller = |capacity| Pool::new(capacity, Share::THREE_QUARTERS);
        let task_places = settings.tasks.saturating_add(settings.queue).min(1 << 20);
        Arc::new(Self {
            requests: by_caller(settings.buffer_size.bytes()),
            replies: by_caller(settings.buffer_size.bytes()),
            streams: by_caller(settings.http.streams),
            sessions: by_caller(settings.http.sessions),
            // A task may wait for input for as long as a day, so its caller's share is smaller.
            tasks: Pool::new(task_places, Share::AtMost(task_places.div_ceil(4))),
            approvals: Pool::new(32 * WAITING_FOR_APPROVAL, Share::AtMost(WAITING_FOR_APPROVAL)),
            descriptors: Pool::new(descriptors_to_share(), Share::HALF),
            bulk: Bulk::new(processors()),
            memory: AtomicUsize::new(0),
            accounts: Mutex::default(),
            evict: OnceLock::new(),
            settings,
        })
    }

    /// Says how idle instances make way, before memory is refused.
    pub fn evict_with(&self, evict: Box<Evict>) {
        self.evict.get_or_init(|| evict);
    }

    /// The same account for as long as any version of the plugin is in use.
    pub fn account(self: &Arc<Self>, plugin: &str) -> Arc<Account> {
        let mut accounts = self.accounts.lock();
        if let Some(account) = accounts.get(plugin).and_then(Weak::upgrade) {
            return account;
        }
        let account = Arc::new(Account::new(plugin.into(), self.clone()));
        accounts.insert(plugin.into(), Arc::downgrade(&account));
        account
    }

    /// Charges a caller for a request, or for what it carries, unless that is small.
    pub fn charge_request(&self, caller: &Caller, bytes: usize) -> Result<Option<Charge>, NoRoom> {
        if bytes <= SMALL_MESSAGE {
            return Ok(None);
        }
        self.requests.take(&caller.into(), bytes).map(Some)
    }

    /// Ends the threads of plugins that have been idle, and forgets plugins that are gone.
    pub fn tidy(&self) {
        let mut accounts = self.accounts.lock();
        accounts.retain(|_, account| account.strong_count() > 0);
        for account in accounts.values().filter_map(Weak::upgrade) {
            account.end_idle_threads();
        }
    }
}

/// What `ulimit -n` allows, less a reserve for the host's own files: settings, store, tokens, compilers.
fn descriptors_to_share() -> usize {
    #[cfg(unix)]
    if let Some(limit) = rustix::process::getrlimit(rustix::process::Resource::Nofile).current {
        let limit = limit.min(1 << 30) as usize;
        return limit - (limit / 4).min(192);
    }
    1 << 30
}
