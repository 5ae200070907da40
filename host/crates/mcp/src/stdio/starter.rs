//! Giving each request its first poll, on the reader's thread or, in a burst, also on a helper's.

use super::output::Output;
use crate::Service;
use crate::protocol::{Outlet, Request, Session, jsonrpc};
use parking_lot::{Condvar, Mutex, MutexGuard};
use std::collections::VecDeque;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};
use tokio::runtime::Handle;

/// Calls that take longer than this go to the runtime, if more are waiting, and so use every core.
const LIGHT: Duration = Duration::from_micros(200);
/// With this many requests under way, the next is run here all the same, which holds the client back.
const MOST_HANDED_OVER: usize = 64;
/// The reader reads no further ahead than this.
const MOST_WAITING: usize = 64;
/// Less work than this is done before a helper has woken up.
const WORTH_HELP: Duration = Duration::from_micros(60);

pub struct Starter(Arc<Shared>);

struct Shared {
    service: Arc<Service>,
    session: Arc<Session>,
    output: Arc<Output>,
    backlog: Mutex<Backlog>,
    helper_left: Condvar,
}

#[derive(Default)]
struct Backlog {
    /// The calls that have been read and not yet polled.
    waiting: VecDeque<Arc<Request>>,
    has_helper: bool,
    /// What the first polls of the last two calls took.
    last_times: [Duration; 2],
    /// How many more calls go straight to the runtime.
    to_hand_over: u32,
}

impl Backlog {
    /// One slow call may only have been preempted.
    fn usual_time(&self) -> Duration {
        self.last_times[0].min(self.last_times[1])
    }
}

impl Starter {
    pub fn new(service: Arc<Service>, session: Arc<Session>, output: Arc<Output>) -> Self {
        Self(Arc::new(Shared { service, session, output, backlog: Mutex::default(), helper_left: Condvar::new() }))
    }

    /// Whether no further call may be read before those that wait have started.
    pub fn is_full(&self) -> bool {
        let Shared { service, backlog, .. } = &*self.0;
        let waiting = backlog.lock().waiting.len();
        waiting >= MOST_WAITING || service.lifecycle.requests.len() + waiting + 1 >= service.settings.most_requests()
    }

    /// Lets a call wait for the rest of what the client has sent with it.
    pub fn add(&self, call: Arc<Request>) {
        let mut backlog = self.0.backlog.lock();
        let usual_time = backlog.usual_time();
        let wants_help = usual_time * backlog.waiting.len() as u32 >= WORTH_HELP && usual_time <= LIGHT;
        backlog.waiting.push_back(call);
        if wants_help && !std::mem::replace(&mut backlog.has_helper, true) {
            drop(backlog);
            let shared = self.0.clone();
            tokio::task::spawn_blocking(move || shared.help());
        }
    }

    pub fn start_waiting(&self) {
        drop(self.0.start_waiting());
    }

    /// Returns once each call that has been read is answered, or can be cancelled.
    pub fn catch_up(&self) {
        self.0.helper_left.wait_while(&mut self.0.start_waiting(), |backlog| backlog.has_helper);
    }

    pub fn start_now(&self, request: Arc<Request>) {
        if request.method != "initialize" {
            self.0.start(request, true);
        } else if let Some(reply) = Handle::current().block_on(request.respond()) {
            // What was piped in behind the handshake is answered behind it.
            self.0.output.hold(reply.bytes);
        }
    }
}

impl Shared {
    fn help(&self) {
        /// The reader must not wait for a helper that has panicked.
        struct Leaving<'a>(&'a Shared);
        impl Drop for Leaving<'_> {
            fn drop(&mut self) {
                self.0.backlog.lock().has_helper = false;
                self.0.helper_left.notify_one();
            }
        }
        let leaving = Leaving(self);
        drop(self.start_waiting());
        drop(leaving);
        self.output.flush_held();
    }

    fn start_waiting(&self) -> MutexGuard<'_, Backlog> {
        let mut backlog = self.backlog.lock();
        while let Some(call) = backlog.waiting.pop_front() {
            let is_handed_over = backlog.to_hand_over > 0
                && !backlog.waiting.is_empty()
                && self.service.lifecycle.requests.len() < MOST_HANDED_OVER;
            if is_handed_over {
                backlog.to_hand_over -= 1;
                MutexGuard::unlocked(&mut backlog, || self.start(call, false));
                continue;
            }
            let time = MutexGuard::unlocked(&mut backlog, || {
                let started = Instant::now();
                self.start(call, true);
                started.elapsed()
            });
            backlog.last_times = [backlog.last_times[1], time];
            backlog.to_hand_over = if backlog.usual_time() > LIGHT { 64 } else { 0 };
        }
        backlog
    }

    fn start(&self, request: Arc<Request>, polls_here: bool) {
        let own = request.clone();
        let mut reply = Box::pin(async move { own.respond().await });
        if polls_here && let Poll::Ready(reply) = reply.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            if let Some(reply) = reply {
                self.output.hold(reply.bytes);
            }
            return;
        }
        let tracked = self.session.track(&request);
        let output = self.output.clone();
        self.service.lifecycle.requests.spawn(async move {
            let Some(reply) = reply.await else { return };
            drop(tracked);
            output.send(reply.bytes);
            if request.method == "subscriptions/listen" && reply.error.is_none() {
                output.send(jsonrpc::notification(
                    "notifications/cancelled",
                    serde_json::json!({ "requestId": request.id }),
                ));
            }
        });
    }
}
