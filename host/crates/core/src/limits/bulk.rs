//! Turns at parsing and writing large messages.
//!
//! Such work takes milliseconds with no pause, on the threads that serve every client. A burst of it
//! would stand in front of everyone's light requests, so it waits in a line of its own, in which
//! callers take turns. One thread is always left for the rest.

use super::{Admission, Holder, Need, Slot};
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

/// Up to this weight, the work takes about a millisecond at most, and needs no turn.
const LIGHT_WEIGHT: usize = 256 << 10;
/// A turn is not kept across a pause, so only a future that is no longer polled can hold the line up.
/// Those behind it go ahead after this long.
const LONGEST_WAIT: Duration = Duration::from_secs(20);

pub struct Bulk {
    line: Arc<Admission>,
    width: usize,
}

/// The right to work on one large message. Drop it before the next `await`.
pub struct Turn {
    _slot: Slot,
}

impl Bulk {
    /// `threads` is how many threads serve clients.
    pub fn new(threads: usize) -> Self {
        let width = threads.saturating_sub(1).max(1);
        // Connections, calls and tasks are all bounded already, so the line turns nobody away.
        Self { line: Admission::new(width, usize::MAX), width }
    }

    /// Waits for a turn, unless the message is light. `weight` is about how much memory the work goes through.
    /// Whatever is held during the wait must already be charged to someone.
    pub async fn turn(&self, caller: impl Into<Holder>, weight: usize) -> Option<Turn> {
        if weight <= LIGHT_WEIGHT {
            return None;
        }
        Box::pin(self.wait(caller.into())).await
    }

    async fn wait(&self, caller: Holder) -> Option<Turn> {
        let need =
            Need { plugin: Arc::default(), caller, slots: 1, concurrency: self.width, depth: 0, makes_calls: false };
        let slot = self.line.enter(need, LONGEST_WAIT).await.ok()?;
        // Between two turns, the thread looks at its sockets and serves what is waiting.
        tokio::task::yield_now().await;
        wake_another_thread().await;
        Some(Turn { _slot: slot })
    }
}

/// One of Tokio's idle threads watches the sockets, and the others sleep. If that one takes on long work,
/// nobody watches. A task that wakes itself wakes a sleeping thread too, which takes over the watch.
async fn wake_another_thread() {
    let mut has_woken = false;
    let wake_once = std::future::poll_fn(|cx| {
        if std::mem::replace(&mut has_woken, true) {
            return Poll::Ready(());
        }
        cx.waker().wake_by_ref();
        Poll::Pending
    });
    wake_once.await;
}

#[cfg(test)]
mod tests {
    use super::*;
    use futures_util::future::join_all;
    use parking_lot::Mutex;

    #[tokio::test]
    async fn callers_take_turns_at_large_messages_and_light_ones_go_ahead() {
        let bulk = Bulk::new(2);
        let order = Mutex::new(Vec::new());
        let large = LIGHT_WEIGHT + 1;
        let arrivals = [("ada", large), ("ada", large), ("ada", large), ("bob", large), ("eve", LIGHT_WEIGHT)];
        let work = arrivals.map(|(caller, weight)| {
            let bulk = &bulk;
            let order = &order;
            async move {
                let _turn = bulk.turn(Holder::Named(caller.into()), weight).await;
                order.lock().push(caller);
            }
        });
        join_all(work).await;
        assert_eq!(*order.lock(), ["eve", "ada", "ada", "bob", "ada"]);
    }
}
