//! How a host ends: first its streams, then its calls within a deadline, and then all that is left.

use std::sync::LazyLock;
use std::time::Duration;
use tokio::time::{Instant, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

/// How long abandoned work gets to say that it was abandoned.
const LAST_WORDS: Duration = Duration::from_secs(2);

/// How long a host that has ended all its work waits for its disk. Removing some thousand folders takes
/// seconds where the disk is busy.
const LAST_CHORES: Duration = Duration::from_secs(30);

const BEAT_SECONDS: u64 = 3;

/// When the chores that come round every few seconds are next due. They keep to one beat, since waking
/// up is most of what an idle host costs.
pub fn next_beat() -> Instant {
    static FIRST: LazyLock<Instant> = LazyLock::new(Instant::now);
    let beats_so_far = FIRST.elapsed().as_secs() / BEAT_SECONDS;
    *FIRST + Duration::from_secs((beats_so_far + 1) * BEAT_SECONDS)
}

#[derive(Default)]
pub struct Lifecycle {
    /// Cancelled when the host begins to stop. Streams end, and readiness fails.
    pub stopping: CancellationToken,
    /// Cancelled when running calls have had their time.
    pub abandon: CancellationToken,
    pub requests: TaskTracker,
    pub tasks: TaskTracker,
    /// What the host has left to remove or to write once its calls have ended.
    pub chores: TaskTracker,
}

impl Lifecycle {
    /// Runs work in the background for as long as the host lives.
    pub fn spawn(&self, work: impl Future<Output = ()> + Send + 'static) {
        tokio::spawn(self.abandon.clone().run_until_cancelled_owned(work));
    }

    /// Ends streams, gives running requests `patience` to finish, and fails unfinished tasks.
    pub async fn shut_down(&self, patience: Duration) {
        self.stopping.cancel();
        self.requests.close();
        self.tasks.close();
        self.chores.close();
        _ = timeout(patience, self.requests.wait()).await;
        self.abandon.cancel();
        self.ended().await;
        _ = timeout(LAST_CHORES, self.chores.wait()).await;
    }

    /// Returns once the host's requests and tasks have been abandoned, and have had their last words.
    pub async fn ended(&self) {
        self.abandon.cancelled().await;
        _ = timeout(LAST_WORDS, async { tokio::join!(self.requests.wait(), self.tasks.wait()) }).await;
    }
}
