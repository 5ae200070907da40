//! A legacy stream's events, kept so that a client can resume it by `Last-Event-ID`.

use super::response::{self, Response};
use super::sessions::HttpSession;
use crate::host::Host;
use crate::protocol::{Outlet, Reply, Revision};
use bytes::Bytes;
use futures_util::StreamExt;
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};

/// How many events that were already sent are kept.
const HISTORY: usize = 128;

pub struct Stream {
    pub id: u64,
    /// Bytes that all sessions together may keep. Without room, an event lasts only until it is sent.
    room: Arc<Semaphore>,
    state: Mutex<State>,
    changed: watch::Sender<()>,
}

#[derive(Default)]
struct State {
    events: VecDeque<(u64, Bytes, Option<OwnedSemaphorePermit>)>,
    last: u64,
    sent: u64,
    /// Only the newest reader reads.
    readers: u64,
    is_read: bool,
    finished: Option<Instant>,
}

pub struct Reader {
    stream: Arc<Stream>,
    session: Arc<HttpSession>,
    changed: watch::Receiver<()>,
    number: u64,
    after: u64,
}

impl Outlet for Stream {
    fn send(&self, message: Bytes) {
        let permit =
            u32::try_from(message.len() + 64).ok().and_then(|size| self.room.clone().try_acquire_many_owned(size).ok());
        let mut state = self.state.lock();
        if permit.is_some() || state.is_read {
            state.last += 1;
            let event = (state.last, message, permit);
            state.events.push_back(event);
        }
        drop(state);
        self.changed.send_replace(());
    }

    fn is_congested(&self) -> bool {
        let state = self.state.lock();
        state.last - state.sent > 64
    }
}

impl Stream {
    pub fn new(id: u64, room: Arc<Semaphore>) -> Arc<Self> {
        Arc::new(Self { id, room, state: Mutex::default(), changed: watch::Sender::new(()) })
    }

    pub fn is_empty(&self) -> bool {
        self.state.lock().last == 0
    }

    pub fn finish(&self, reply: Option<Reply>) {
        reply.into_iter().for_each(|reply| self.send(reply.bytes));
        self.state.lock().finished = Some(Instant::now());
        self.changed.send_replace(());
    }

    pub fn finished_for(&self) -> Option<Duration> {
        self.state.lock().finished.map(|at| at.elapsed())
    }

    pub fn is_read(&self) -> bool {
        self.state.lock().is_read
    }

    /// Takes the stream over, from the event after this one or else from the first that was not sent.
    pub fn read_after(self: &Arc<Self>, event: Option<u64>, session: &Arc<HttpSession>) -> Reader {
        let mut state = self.state.lock();
        (state.readers, state.is_read) = (state.readers + 1, true);
        let (number, after) = (state.readers, event.unwrap_or(state.sent).min(state.last));
        drop(state);
        self.changed.send_replace(());
        Reader { stream: self.clone(), session: session.clone(), changed: self.changed.subscribe(), number, after }
    }
}

impl Reader {
    pub async fn has_message(&mut self) {
        _ = self.changed.wait_for(|()| !self.stream.is_empty()).await;
    }

    async fn next(&mut self) -> Option<response::Event> {
        loop {
            {
                let mut state = self.stream.state.lock();
                let next = state
                    .events
                    .iter()
                    .find(|(number, ..)| *number > self.after)
                    .map(|(number, message, _)| (*number, message.clone()));
                match next {
                    _ if state.readers != self.number => return None,
                    None if state.finished.is_some() => return None,
                    None => {}
                    Some((number, message)) => {
                        (self.after, state.sent) = (number, state.sent.max(number));
                        state.events.retain(|(event, _, permit)| {
                            *event > number || permit.is_some() && *event + HISTORY as u64 > number
                        });
                        return Some(response::event(Some(&format!("{}-{number}", self.stream.id)), &message));
                    }
                }
            }
            self.changed.changed().await.ok()?;
        }
    }

    /// The connection is closed after `time`, if the client's revision knows to resume it.
    pub fn into_response(self, host: &Host, time: Option<Duration>, open: Option<OwnedSemaphorePermit>) -> Response {
        let polls = self.session.session.handshake().is_some_and(|(revision, _)| revision >= Revision::November2025);
        // An event with an id and no data gives the client a place to resume from. Older clients
        // would take it for a message.
        let opening = if polls {
            format!("id: {}-{}\nretry: 250\ndata: \n\n", self.stream.id, self.after)
        } else {
            ":\n\n".into()
        };
        let time = time.filter(|_| polls || self.stream.id == 0).unwrap_or(Duration::MAX);
        let (ended, stopping) = (
            self.session.session.ended.clone(),
            if self.stream.id == 0 { host.stopping.clone() } else { Default::default() },
        );
        let end = async move {
            let _open = open;
            _ = tokio::time::timeout(time, ended.run_until_cancelled(stopping.cancelled())).await;
        };
        let events =
            futures_util::stream::unfold(self, |mut reader| async move { Some((reader.next().await?, reader)) });
        response::events(
            futures_util::stream::iter([response::line(opening)]).chain(events.take_until(end)),
            host.settings.http.keep_alive,
        )
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        let mut state = self.stream.state.lock();
        if state.readers == self.number {
            state.is_read = false;
            state.events.retain(|(.., permit)| permit.is_some());
        }
        drop(state);
        self.session.touch();
    }
}
