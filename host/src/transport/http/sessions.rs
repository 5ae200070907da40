//! Legacy sessions: their ids, owners and expiry, and the requests that have no body.

use super::replay::Stream;
use super::response::{self, Response, refuse};
use super::{bad_request, headers};
use crate::host::Host;
use crate::protocol::{Error, Link, Session};
use http::request::Parts;
use http::{HeaderValue, Method, StatusCode, header};
use parking_lot::Mutex;
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};
use tokio::sync::Semaphore;

/// How many finished streams a session keeps for resumption, and for how long.
const FINISHED_STREAMS: usize = 64;
const RESUMABLE_FOR: Duration = Duration::from_secs(300);

pub struct Sessions {
    host: Arc<Host>,
    by_id: Arc<Mutex<HashMap<String, Arc<HttpSession>>>>,
    room: Arc<Semaphore>,
}

pub struct HttpSession {
    pub session: Arc<Session>,
    caller: Arc<str>,
    room: Arc<Semaphore>,
    /// The stream of change notices, which a GET reads. Its id is 0.
    notices: Arc<Stream>,
    streams: Mutex<Vec<Arc<Stream>>>,
    opened: AtomicU64,
    used: Mutex<Instant>,
}

impl HttpSession {
    pub fn touch(&self) {
        *self.used.lock() = Instant::now();
    }

    pub fn new_stream(&self) -> Arc<Stream> {
        Stream::new(self.opened.fetch_add(1, Relaxed) + 1, self.room.clone())
    }

    /// Makes a stream resumable.
    pub fn keep(&self, stream: Arc<Stream>) {
        self.streams.lock().push(stream);
        self.forget_old_streams();
    }

    fn forget_old_streams(&self) {
        let mut streams = self.streams.lock();
        let mut finished = streams.iter().filter(|stream| stream.finished_for().is_some()).count();
        streams.retain(|stream| {
            let is_old = stream.finished_for().is_some_and(|time| time > RESUMABLE_FOR || finished > FINISHED_STREAMS);
            finished = finished.saturating_sub(is_old.into());
            !is_old
        });
    }

    fn has_expired(&self, timeout: Duration) -> bool {
        if self.session.is_busy() || self.notices.is_read() {
            self.touch();
        }
        self.used.lock().elapsed() >= timeout
    }
}

impl Sessions {
    pub fn new(host: &Arc<Host>) -> Self {
        Self {
            host: host.clone(),
            by_id: Arc::default(),
            room: Arc::new(Semaphore::new(host.settings.buffer_size.bytes() / 4)),
        }
    }

    /// A session that has no id until its handshake has succeeded.
    pub fn draft(&self, link: &Link) -> Arc<HttpSession> {
        let notices = Stream::new(0, self.room.clone());
        let (session, caller, room) = (Session::new(notices.clone()), link.caller.id.clone(), self.room.clone());
        Arc::new(HttpSession {
            session,
            caller,
            room,
            notices,
            streams: Mutex::default(),
            opened: AtomicU64::new(0),
            used: Instant::now().into(),
        })
    }

    pub fn open(&self, session: Arc<HttpSession>) -> Result<HeaderValue, Box<Response>> {
        let (id, settings) = (crate::crypto::unguessable_id(), &self.host.settings.http);
        let header = HeaderValue::try_from(&id).map_err(|error| bad_request(Error::internal(error.to_string())))?;
        let mut by_id = self.by_id.lock();
        if by_id.len() >= settings.sessions {
            return Err(refuse(
                StatusCode::SERVICE_UNAVAILABLE,
                Error::unavailable("Too many sessions are open (`sessions` under [server.http])"),
            )
            .into());
        }
        by_id.insert(id.clone(), session.clone());
        let (by_id, timeout, stop) = (self.by_id.clone(), settings.session_timeout.0, self.host.abandon.clone());
        tokio::spawn(async move {
            let expiry = async {
                while !session.has_expired(timeout) {
                    session.forget_old_streams();
                    tokio::time::sleep((timeout / 4).min(Duration::from_secs(60))).await;
                }
                session.session.end();
            };
            stop.run_until_cancelled(session.session.ended.run_until_cancelled(expiry)).await;
            by_id.lock().remove(&id);
        });
        Ok(header)
    }

    /// Another caller's session is as unknown as one that has ended.
    pub fn find(&self, head: &Parts, link: &Link) -> Result<Option<Arc<HttpSession>>, Box<Response>> {
        let settings = &self.host.settings.http;
        let Some(id) =
            headers::single(&head.headers, headers::SESSION).map_err(bad_request)?.filter(|_| settings.legacy_sessions)
        else {
            return Ok(None);
        };
        let session = self.by_id.lock().get(id).cloned();
        let session = session.filter(|found| {
            found.caller == link.caller.id
                && !found.session.ended.is_cancelled()
                && !found.has_expired(settings.session_timeout.0)
        });
        let session = session.ok_or_else(|| {
            refuse(StatusCode::NOT_FOUND, Error::invalid_request("There is no such session; send `initialize` again"))
        })?;
        session.touch();
        Ok(Some(session))
    }

    pub fn without_body(&self, head: &Parts, link: Link, is_modern: bool) -> Result<Response, Box<Response>> {
        let applies = !is_modern && [Method::GET, Method::DELETE].contains(&head.method);
        let Some(session) = applies.then(|| self.find(head, &link)).transpose()?.flatten() else {
            let mut response = refuse(
                StatusCode::METHOD_NOT_ALLOWED,
                Error::invalid_request("Without a session, /mcp takes only POST"),
            );
            response.headers_mut().insert(header::ALLOW, HeaderValue::from_static("POST"));
            return Ok(response);
        };
        if head.method == Method::DELETE {
            session.session.end();
            return Ok(response::empty(StatusCode::NO_CONTENT));
        }
        let (stream, after) = match headers::single(&head.headers, "last-event-id").map_err(bad_request)? {
            None => (session.notices.clone(), None),
            Some(id) => {
                let streams = session.streams.lock();
                let found = id.split_once('-').and_then(|(stream, event)| {
                    let stream =
                        streams.iter().chain([&session.notices]).find(|known| stream.parse() == Ok(known.id))?;
                    Some((stream.clone(), Some(event.parse().ok()?)))
                });
                found.ok_or_else(|| {
                    bad_request(Error::invalid_request(
                        "The stream of that Last-Event-ID is unknown, or too old to resume",
                    ))
                })?
            }
        };
        let busy = |_| {
            refuse(
                StatusCode::SERVICE_UNAVAILABLE,
                Error::unavailable("Too many streams are open (`streams` under [server.http])"),
            )
        };
        let open = self.host.streams.clone().try_acquire_owned().map_err(busy)?;
        Ok(stream.read_after(after, &session).into_response(&self.host, Some(link.caller.time_left()), Some(open)))
    }
}
