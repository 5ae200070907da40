//! Streamable HTTP: both eras on `/mcp`, behind the guards.

mod auth;
mod body;
mod callback;
mod guard;
pub mod headers;
mod legacy;
pub mod listen;
mod modern;
mod replay;
mod response;
mod sessions;

pub use response::{Body, Response, whole};

use crate::Service;
use crate::protocol::jsonrpc::{self, Incoming, Message, Rejected};
use crate::protocol::{Draft, Error, Link, Revision, View};
use headers::Accepts;
use http::request::Parts;
use http::{Method, StatusCode};
use response::{refuse, text};
use std::sync::Arc;
use toolbay_core::settings::Applied;

pub struct Endpoint {
    service: Arc<Service>,
    view: Arc<View>,
    readiness: Box<Readiness>,
    guard: guard::Guard,
    auth: auth::Auth,
    sessions: sessions::Sessions,
}

/// Gives the reason for which the host is not ready, if there is one.
pub type Readiness = dyn Fn() -> Option<&'static str> + Send + Sync;

/// What an endpoint is handed, beside the service.
pub struct Options {
    /// A request's query can narrow this, but not widen it.
    pub view: View,
    pub readiness: Box<Readiness>,
    /// Names under which clients reach the server, beside those in the settings.
    pub more_hosts: Vec<String>,
    /// The settings as they are applied, for sign-in.
    pub settings: Arc<Applied>,
}

impl Endpoint {
    pub fn new(service: Arc<Service>, options: Options) -> anyhow::Result<Arc<Self>> {
        let Options { view, readiness, more_hosts, settings } = options;
        let at_start = settings.current();
        Ok(Arc::new(Self {
            guard: guard::Guard::new(&at_start, &more_hosts)?,
            auth: auth::Auth::new(&settings, service.history.clone())?,
            sessions: sessions::Sessions::new(&service),
            view: view.into(),
            readiness,
            service,
        }))
    }

    pub async fn handle(&self, request: http::Request<impl http_body::Body + Send>) -> Response {
        let (head, body) = request.into_parts();
        match head.uri.path() {
            "/healthz" => return text(StatusCode::OK, "ok"),
            "/readyz" => {
                let not_ready = |why| text(StatusCode::SERVICE_UNAVAILABLE, why);
                return (self.readiness)().map_or_else(|| text(StatusCode::OK, "ok"), not_ready);
            }
            _ => {}
        }
        let origin = match self.guard.check(&head) {
            Ok(origin) => origin,
            Err(error) => return refuse(StatusCode::FORBIDDEN, error),
        };
        let mut response = match head.uri.path() {
            _ if head.method == Method::OPTIONS => guard::preflight(&head),
            "/mcp" | "/mcp/" => self.mcp(&head, body).await.unwrap_or_else(|refusal| *refusal),
            _ if head.method == Method::GET && callback::is_for(&head.uri) => {
                Box::pin(callback::answer(&self.service.logins, &head.uri)).await
            }
            _ => self.auth.metadata(&head.uri).unwrap_or_else(|| text(StatusCode::NOT_FOUND, "MCP is served at /mcp")),
        };
        self.auth.challenge(&head.uri, &mut response);
        if let Some(origin) = origin {
            guard::allow_origin(&mut response, origin);
        }
        response
    }

    async fn mcp(&self, head: &Parts, body: impl http_body::Body + Send) -> Result<Response, Box<Response>> {
        let bad = |error: Error| refuse(StatusCode::BAD_REQUEST, error);
        let caller = self.auth.caller(head).await?;
        let view = headers::narrowed(&self.view, head.uri.query()).map_err(bad)?;
        let mut link = Link::new(self.service.clone(), caller, view);
        let version = headers::single(&head.headers, headers::VERSION).map_err(bad)?;
        // A version that we do not know is taken for a modern one, unless a session says otherwise.
        let says_modern = version.is_some_and(|version| match Revision::parse(version) {
            Some(known) => known.is_modern(),
            None => !head.headers.contains_key(headers::SESSION),
        });
        if head.method != Method::POST {
            return self.sessions.without_body(head, link, says_modern);
        }
        let accepts = Accepts::of(&head.headers).ok_or_else(|| {
            refuse(
                StatusCode::NOT_ACCEPTABLE,
                Error::invalid_request("A client must accept application/json or text/event-stream"),
            )
        })?;
        let (bytes, charge_for_body) = body::read(&self.service.settings, head, body, &link).await?;
        let turn = link.bulk_turn(bytes.len() * jsonrpc::PARSING_COST).await;
        let incoming = jsonrpc::parse(&bytes, &self.service.settings).map_err(bad_request)?;
        drop(charge_for_body);
        let exchange = legacy::Exchange { endpoint: self, head, accepts };
        match incoming {
            Incoming::One(Message::Request { id, method, params, trees }) => {
                if let Err(error) = link.charge_message(bytes.len(), trees) {
                    return Err(unavailable(Rejected { id: Some(id), error }));
                }
                let draft = Draft::read(id, method, params);
                drop(bytes);
                drop(turn);
                match draft {
                    Ok(draft) if says_modern || draft.is_modern() => {
                        modern::answer(self, head, accepts, link, draft).await
                    }
                    Ok(draft) => Box::pin(exchange.request(link, draft)).await,
                    Err(rejected) => {
                        Err(refuse(if says_modern { StatusCode::BAD_REQUEST } else { StatusCode::OK }, rejected).into())
                    }
                }
            }
            Incoming::One(Message::Notification { .. }) if says_modern => Ok(response::empty(StatusCode::ACCEPTED)),
            _ if says_modern => {
                Err(bad(Error::invalid_request("A message of this revision is one request or notification")).into())
            }
            Incoming::One(message) => exchange.notification(link, message),
            Incoming::Batch(batch) => {
                link.charge_message(bytes.len(), jsonrpc::trees_of(&batch)).map_err(unavailable)?;
                drop(turn);
                Box::pin(exchange.batch(link, batch)).await
            }
        }
    }

    /// The response for a reply that was ready before any stream was opened.
    fn reply(&self, accepts: Accepts, reply: crate::protocol::Reply, is_modern: bool) -> Response {
        let status = match reply.error.as_ref().map(|error| error.code) {
            Some(Error::FORBIDDEN) => StatusCode::FORBIDDEN,
            Some(Error::METHOD_NOT_FOUND) if is_modern => StatusCode::NOT_FOUND,
            Some(Error::HEADER_MISMATCH | Error::MISSING_CAPABILITY | Error::INVALID_REQUEST) if is_modern => {
                StatusCode::BAD_REQUEST
            }
            _ if accepts.json => StatusCode::OK,
            _ => {
                return response::events(
                    futures_util::stream::iter([response::event(None, &reply.bytes)]),
                    self.service.settings.http.keep_alive,
                );
            }
        };
        let mut response = response::json(status, reply.bytes);
        if let Some(error) = reply.error.filter(|_| status == StatusCode::FORBIDDEN) {
            auth::demand_scopes(&mut response, &error);
        }
        response
    }
}

fn bad_request(rejected: impl Into<Rejected>) -> Box<Response> {
    Box::new(refuse(StatusCode::BAD_REQUEST, rejected))
}

fn unavailable(rejected: impl Into<Rejected>) -> Box<Response> {
    Box::new(refuse(StatusCode::SERVICE_UNAVAILABLE, rejected))
}
