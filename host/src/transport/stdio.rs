//! Lines of JSON on standard input and output.
//!
//! One thread reads, and gives each request its first poll. A light call ends within it, so it is
//! read, run and answered without changing threads. Whatever must wait moves to the runtime.

mod input;
mod output;

use crate::host::Host;
use crate::model::Caller;
use crate::protocol::jsonrpc::{self, Incoming, Message, Rejected};
use crate::protocol::{Draft, Error, Link, Outlet, Request, Session, View};
use input::{Input, Line};
use output::Output;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};
use tokio::runtime::Handle;

/// A call that takes longer than this is worth another thread, if more requests are waiting.
const LIGHT: Duration = Duration::from_micros(200);

/// With this many requests under way, the reader runs the next itself, which holds the client back.
const MOST_HANDED_OVER: usize = 64;

struct Reader {
    link: Link,
    session: Arc<Session>,
    output: Arc<Output>,
    /// How many more requests go straight to the runtime, since the last that ran here was slow.
    to_hand_over: u32,
    was_slow: bool,
}

/// Serves until the input ends or `stop` does, and then until the replies are written.
pub async fn serve(host: Arc<Host>, view: View, stop: impl Future<Output = ()>) -> anyhow::Result<()> {
    let output = Output::start()?;
    let session = Session::new(output.clone());
    let link = Link {
        host: host.clone(),
        caller: Caller::local(),
        view: view.into(),
        session: Some(session.clone()),
        mirrored: None,
        buffer: None,
    };
    let mut reader = Reader { link, session, output: output.clone(), to_hand_over: 0, was_slow: false };
    let (runtime, (ended, input_ended)) = (Handle::current(), tokio::sync::oneshot::channel::<()>());
    std::thread::Builder::new().name("stdin".into()).spawn(move || {
        let (_runtime, _ended) = (runtime.enter(), ended);
        reader.run();
    })?;
    tokio::select! {
        _ = input_ended => {}
        () = output.closed() => {}
        () = stop => {}
    }
    host.shut_down().await;
    let time = host.settings.shutdown_timeout.0;
    Ok(tokio::task::spawn_blocking(move || output.drain(time)).await?)
}

impl Reader {
    fn run(&mut self) {
        let host = self.link.host.clone();
        let mut input = Input::new(std::io::stdin().lock(), host.settings.message_size.bytes());
        loop {
            if !input.has_line() {
                self.output.flush_held();
            }
            match input.next_line() {
                Ok(Some((Line::Whole(line), _))) if line.trim_ascii().is_empty() => {}
                Ok(Some((Line::Whole(line), more))) => {
                    self.take(line, more).unwrap_or_else(|rejected| self.output.hold(rejected.encode()))
                }
                Ok(Some((Line::TooLong(id), _))) => {
                    self.output.hold(Rejected { id, error: jsonrpc::too_large(&host.settings) }.encode())
                }
                Ok(None) => return,
                Err(error) => return tracing::error!("cannot read the input: {error}"),
            }
        }
    }

    fn take(&mut self, line: &[u8], more_waiting: bool) -> Result<(), Rejected> {
        let (host, outlet) = (&self.link.host, Some(self.output.clone() as Arc<dyn Outlet>));
        let link = || {
            // Requests also wait where no queue counts them, as for the first load.
            if host.calls.len() >= host.settings.most_requests() {
                return Err(Error::unavailable("Too many requests are unanswered (`queue` under [server])"));
            }
            Ok(Link { buffer: host.buffer(line.len()).map_err(Error::unavailable)?.map(Arc::new), ..self.link.clone() })
        };
        match jsonrpc::parse(line, &host.settings)? {
            Incoming::One(Message::Request { id, method, params }) => {
                let request = match (Draft::read(id, method, params)?, link()) {
                    (draft, Err(error)) => return Err(draft.reject(error)),
                    (draft, Ok(link)) if draft.is_modern() => draft.modern(link, outlet)?,
                    (draft, Ok(link)) => draft.legacy(link, outlet, None)?,
                };
                self.answer(request, more_waiting);
            }
            Incoming::One(message) => self.session.take(&self.link, message),
            Incoming::Batch(batch) => {
                let (reply, output) = (super::start_batch(&link()?, outlet, None, batch)?, self.output.clone());
                host.calls.spawn(async move { reply.await.into_iter().for_each(|reply| output.send(reply)) });
            }
        }
        Ok(())
    }

    fn answer(&mut self, request: Arc<Request>, more_waiting: bool) {
        let own = request.clone();
        let mut reply = Box::pin(async move { own.respond().await });
        let polled = if request.method == "initialize" {
            // What was piped in behind the handshake is answered behind it.
            Poll::Ready(Handle::current().block_on(&mut reply))
        } else if more_waiting && self.to_hand_over > 0 && self.link.host.calls.len() < MOST_HANDED_OVER {
            self.to_hand_over -= 1;
            Poll::Pending
        } else {
            let started = Instant::now();
            let polled = reply.as_mut().poll(&mut Context::from_waker(Waker::noop()));
            // One slow call may only have been preempted.
            let is_slow = started.elapsed() > LIGHT;
            self.to_hand_over = if is_slow && self.was_slow { 64 } else { 0 };
            self.was_slow = is_slow;
            polled
        };
        if let Poll::Ready(reply) = polled {
            return reply.into_iter().for_each(|reply| self.output.hold(reply.bytes));
        }
        let (tracked, output) = (self.session.track(&request), self.output.clone());
        self.link.host.calls.spawn(async move {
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
