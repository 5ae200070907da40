//! A POST of the legacy era. In a session its work goes on when the client disconnects, and its
//! stream can be resumed.

use super::headers::{self, Accepts};
use super::modern::{self, Pending};
use super::response::{self, Response};
use super::sessions::HttpSession;
use super::{Endpoint, bad_request};
use crate::protocol::jsonrpc::{Message, Rejected};
use crate::protocol::{Draft, Error, Link, Outlet, Reply, Revision};
use crate::transport::start_batch;
use http::StatusCode;
use http::request::Parts;
use std::sync::Arc;
use std::time::Duration;

/// A reply that comes within this time, and after no other message, goes as plain JSON.
const QUICK: Duration = Duration::from_millis(100);

pub struct Exchange<'a> {
    pub endpoint: &'a Endpoint,
    pub head: &'a Parts,
    pub accepts: Accepts,
}

type Answer = Result<Response, Box<Response>>;

impl Exchange<'_> {
    /// The revision of a request that has no session. With no header it is the one before the header.
    fn assumed(&self) -> Result<Revision, Box<Response>> {
        let version = headers::single(&self.head.headers, headers::VERSION).map_err(bad_request)?;
        version.map_or(Ok(Revision::March2025), |version| {
            Revision::legacy(version).ok_or_else(|| bad_request(Error::unsupported_version(version)))
        })
    }

    /// Puts the request's session into `link`, if it names one.
    fn join(&self, link: &mut Link) -> Result<Option<Arc<HttpSession>>, Box<Response>> {
        let session = self.endpoint.sessions.find(self.head, link)?;
        link.session = session.as_ref().map(|session| session.session.clone());
        Ok(session)
    }

    pub fn notification(&self, mut link: Link, message: Message) -> Answer {
        self.assumed()?;
        if let Some(session) = self.join(&mut link)? {
            session.session.take(&link, message);
        }
        Ok(response::empty(StatusCode::ACCEPTED))
    }

    pub async fn request(&self, mut link: Link, draft: Draft) -> Answer {
        let assumed = Some(self.assumed()?);
        if draft.method == "initialize" {
            return self.initialize(link, draft).await;
        }
        let session = self.join(&mut link)?;
        self.run(session.clone(), |outlet| {
            let request = draft.legacy(link, outlet, assumed)?;
            let tracked = session.map(|session| session.session.track(&request));
            Ok(async move { (request.respond().await, tracked).0 })
        })
        .await
    }

    pub async fn batch(&self, mut link: Link, batch: Vec<Result<Message<'_>, Rejected>>) -> Answer {
        let (assumed, session) = (Some(self.assumed()?), self.join(&mut link)?);
        self.run(session, |outlet| {
            let replies = start_batch(&link, outlet, assumed, batch)?;
            Ok(async move { Some(Reply { bytes: replies.await?, error: None }) })
        })
        .await
    }

    async fn initialize(&self, mut link: Link, draft: Draft) -> Answer {
        let sessions = &self.endpoint.sessions;
        let session = link.host.settings.http.legacy_sessions.then(|| sessions.draft(&link));
        link.session = session.as_ref().map(|session| session.session.clone());
        let request = draft.legacy(link, None, None).map_err(bad_request)?;
        let reply =
            request.respond().await.ok_or_else(|| bad_request(Error::invalid_request("initialize was cancelled")))?;
        let mut response = self.endpoint.reply(self.accepts, reply, false);
        if let Some(session) = session {
            response.headers_mut().insert(headers::SESSION, sessions.open(session)?);
        }
        Ok(response)
    }

    async fn run<F>(
        &self,
        session: Option<Arc<HttpSession>>,
        start: impl FnOnce(Option<Arc<dyn Outlet>>) -> Result<F, Rejected>,
    ) -> Answer
    where
        F: Future<Output = Option<Reply>> + Send + 'static,
    {
        let (endpoint, accepts, host) = (self.endpoint, self.accepts, &self.endpoint.host);
        let Some(session) = session else {
            let pending = accepts.events.then(Arc::<Pending>::default);
            let work = start(pending.clone().map(|pending| pending as _)).map_err(bad_request)?;
            return Ok(modern::respond(endpoint, accepts, pending, false, work).await);
        };
        let stream = session.new_stream();
        let mut reader = stream.read_after(None, &session);
        let mut work = host.calls.spawn(start(accepts.events.then(|| stream.clone() as _)).map_err(bad_request)?);
        let reply = tokio::select! {
            biased;
            reply = &mut work => Some(reply.ok().flatten()),
            _ = tokio::time::timeout(QUICK, reader.has_message()), if accepts.events => None,
        };
        match reply {
            Some(None) if stream.is_empty() => return Ok(response::empty(StatusCode::ACCEPTED)),
            Some(Some(reply)) if stream.is_empty() => return Ok(endpoint.reply(accepts, reply, false)),
            Some(reply) => stream.finish(reply),
            None => {
                let stream = stream.clone();
                host.calls.spawn(async move { stream.finish(work.await.ok().flatten()) });
            }
        }
        session.keep(stream);
        Ok(reader.into_response(host, host.settings.http.legacy_stream_timeout.map(|time| time.0), None))
    }
}
