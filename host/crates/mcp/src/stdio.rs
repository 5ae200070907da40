//! Lines of JSON on standard input and output.
//!
//! One thread reads, and gives each request its first poll. A light call ends within it, so it is
//! read, run and answered without changing threads. Whatever must wait moves to the runtime, and a
//! second thread helps with a burst of calls.

mod input;
mod output;
mod starter;

use crate::Service;
use crate::batch::start_batch;
use crate::protocol::jsonrpc::{self, Incoming, Message, Rejected};
use crate::protocol::{Draft, Error, Link, Outlet, Session, View};
use input::{Input, Line};
use output::Output;
use starter::Starter;
use std::sync::Arc;
use tokio::runtime::Handle;
use toolbay_core::model::Caller;

struct Reader {
    link: Link,
    session: Arc<Session>,
    output: Arc<Output>,
    starter: Starter,
}

/// Serves until the input ends or `stop` does, and then until the replies are written.
pub async fn serve(service: Arc<Service>, view: View, stop: impl Future<Output = ()>) -> anyhow::Result<()> {
    let output = Output::start()?;
    let session = Session::new(output.clone());
    let link = Link { session: Some(session.clone()), ..Link::new(service.clone(), Caller::local(), view.into()) };
    let starter = Starter::new(service.clone(), session.clone(), output.clone());
    let mut reader = Reader { link, session, output: output.clone(), starter };
    let runtime = Handle::current();
    let (ended, input_ended) = tokio::sync::oneshot::channel::<()>();
    std::thread::Builder::new().name("stdin".into()).spawn(move || {
        let _runtime = runtime.enter();
        let _ended = ended;
        reader.run();
        reader.starter.catch_up();
    })?;
    tokio::select! {
        _ = input_ended => {}
        () = output.closed() => {}
        () = stop => {}
    }
    let time = service.settings.shutdown_timeout.0;
    service.lifecycle.shut_down(time).await;
    Ok(tokio::task::spawn_blocking(move || output.drain(time)).await?)
}

impl Reader {
    fn run(&mut self) {
        let settings = self.link.service.settings.clone();
        let mut input = Input::new(std::io::stdin().lock(), settings.message_size.bytes());
        loop {
            if !input.has_line() {
                self.starter.start_waiting();
                self.output.flush_held();
            }
            match input.next_line() {
                Ok(Some(Line::Whole(line))) if line.trim_ascii().is_empty() => {}
                Ok(Some(Line::Whole(line))) => {
                    self.take(line).unwrap_or_else(|rejected| self.output.hold(rejected.encode()))
                }
                Ok(Some(Line::TooLong(id))) => {
                    self.output.hold(Rejected { id, error: jsonrpc::too_large(&settings) }.encode())
                }
                Ok(None) => return,
                Err(error) => return tracing::error!("cannot read the input: {error}"),
            }
        }
    }

    fn take(&mut self, line: &[u8]) -> Result<(), Rejected> {
        let service = &self.link.service;
        let outlet = Some(self.output.clone() as Arc<dyn Outlet>);
        let incoming = jsonrpc::parse(line, &service.settings)?;
        let is_call = matches!(&incoming, Incoming::One(Message::Request { method, .. }) if method == "tools/call");
        // Any other message may be about an earlier call, as a cancellation is.
        if !is_call || self.starter.is_full() {
            self.starter.catch_up();
        }
        let link = |trees| {
            // Requests also wait where no queue counts them, as for the first load.
            if service.lifecycle.requests.len() >= service.settings.most_requests() {
                return Err(Error::unavailable("Too many requests are unanswered (`queue` under [server])"));
            }
            let mut link = self.link.clone();
            link.charge_message(line.len(), trees).map(|()| link)
        };
        match incoming {
            Incoming::One(Message::Request { id, method, params, trees }) => {
                let link = match link(trees) {
                    Ok(link) => link,
                    Err(error) => return Err(Rejected { id: Some(id), error }),
                };
                let draft = Draft::read(id, method, params)?;
                let request =
                    if draft.is_modern() { draft.modern(link, outlet) } else { draft.legacy(link, outlet, None) };
                if is_call { self.starter.add(request?) } else { self.starter.start_now(request?) }
            }
            Incoming::One(message) => self.session.take(&self.link, message),
            Incoming::Batch(batch) => {
                let reply = start_batch(&link(jsonrpc::trees_of(&batch))?, outlet, None, batch)?;
                let output = self.output.clone();
                service.lifecycle.requests.spawn(async move {
                    if let Some(reply) = reply.await {
                        output.send(reply);
                    }
                });
            }
        }
        Ok(())
    }
}
