//! The operator's console: the page in `console/page`, and the requests that it makes.
//!
//! It is a host of its own on the plugin folder, with no MCP endpoint. It sees what other hosts do through
//! the store, and changes things through `Admin`, as the commands do.

mod activity;
mod changes;
mod gate;
mod installing;
mod plugins;
mod reply;
mod reviewing;
mod trying;

use crate::wiring::Wired;
use bytes::Bytes;
use gate::{Entry, Gate};
use http::request::Parts;
use http::{Method, StatusCode};
use http_body_util::{BodyExt, Limited};
use hyper::body::Incoming;
use reply::{Failure, Reply};
use serde::de::DeserializeOwned;
use std::sync::Arc;
use std::time::Duration;
use toolbay_core::admin::Admin;
use toolbay_core::settings::Size;
use toolbay_mcp::http::{Response, whole};

/// Each file's path, which begins with a slash, and its text.
const PAGE: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/page.rs"));
/// How long the answer to a change waits for this host to apply it, so that the page's next look shows it.
const APPLYING: Duration = Duration::from_secs(1);

pub struct Console {
    pub host: Wired,
    pub gate: Gate,
    admin: Admin,
    overview: plugins::Remembered,
    activity: activity::Activity,
    reviews: reviewing::Open,
}

impl Console {
    pub fn new(host: Wired, port: u16) -> Arc<Self> {
        Arc::new(Self {
            gate: Gate::new(port),
            admin: host.admin_by("console"),
            overview: plugins::Remembered::default(),
            activity: activity::Activity::default(),
            reviews: reviewing::Open::default(),
            host,
        })
    }

    pub async fn handle(self: Arc<Self>, request: http::Request<Incoming>) -> Response {
        let (head, body) = request.into_parts();
        let response = match self.gate.admit(&head) {
            Ok(Entry::Redirect(path)) => reply::redirect(&path),
            Ok(Entry::Path(path)) => match (&head.method, path.strip_prefix("/api/")) {
                (&Method::GET, None) => file(&path),
                (&Method::GET, Some(route)) => reply::json(self.read(route, &head).await),
                (&Method::POST, Some(route)) => reply::json(self.post(route.into(), head, body).await),
                _ => {
                    reply::json(Err(Failure::new(StatusCode::METHOD_NOT_ALLOWED, "The console takes no such request")))
                }
            },
            Err(failure) => reply::json(Err(failure)),
        };
        reply::guarded(response)
    }

    async fn read(self: &Arc<Self>, route: &str, head: &Parts) -> Reply {
        let plugin = || parameter(head, "plugin").unwrap_or_default();
        match route {
            "state" => plugins::state(self).await,
            "tools" => plugins::tools(self, &plugin()),
            "output" => activity::output(self, &plugin()).await,
            "activity" => activity::since(self, parameter(head, "after").and_then(|after| after.parse().ok())).await,
            _ => Err(Failure::not_found()),
        }
    }

    async fn post(self: Arc<Self>, route: String, head: Parts, body: Incoming) -> Reply {
        let server = &self.host.server;
        let limit = if route == "upload" { server.component_size } else { server.message_size };
        let body = read_body(body, limit).await?;
        match &*route {
            "call" => trying::call(&self, parse(&body)?).await,
            "review" => reviewing::review(&self, parse(&body)?).await,
            "propose" => reviewing::propose(&self, parse(&body)?).await,
            "allow" => reviewing::allow(&self, parse(&body)?),
            // A change is made whole, even if its page is closed meanwhile.
            _ => tokio::spawn(self.change(route, head, body)).await.map_err(anyhow::Error::from)?,
        }
    }

    async fn change(self: Arc<Self>, route: String, head: Parts, body: Bytes) -> Reply {
        let mut publications = self.host.catalog.publications();
        let reply = match &*route {
            "decide" => return changes::decide(&self, parse(&body)?).await,
            "install" => installing::pasted(&self, parse(&body)?).await,
            "upload" => installing::dropped(&self, &head, body).await,
            "commit" => reviewing::commit(&self, parse(&body)?).await,
            "configure" => changes::configure(&self, parse(&body)?).await,
            "revoke" => changes::revoke(&self, parse(&body)?).await,
            "rollback" => changes::roll_back(&self, parse(&body)?).await,
            "remove" => changes::remove(&self, parse(&body)?).await,
            _ => Err(Failure::not_found()),
        }?;
        self.host.rescan.notify_one();
        _ = tokio::time::timeout(APPLYING, publications.changed()).await;
        self.overview.forget();
        Ok(reply)
    }
}

fn file(path: &str) -> Response {
    let path = if path == "/" { "/index.html" } else { path };
    let Some((_, text)) = PAGE.iter().find(|(known, _)| *known == path) else {
        return reply::json(Err(Failure::not_found()));
    };
    let media_type = match path.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/plain; charset=utf-8",
    };
    whole(StatusCode::OK, media_type, Bytes::from_static(text.as_bytes()))
}

fn parameter(head: &Parts, name: &str) -> Option<String> {
    let mut pairs = url::form_urlencoded::parse(head.uri.query()?.as_bytes());
    pairs.find(|(key, _)| key == name).map(|(_, value)| value.into())
}

async fn read_body(body: Incoming, limit: Size) -> Result<Bytes, Failure> {
    let read = Limited::new(body, limit.bytes()).collect().await;
    let too_large =
        |_| Failure::new(StatusCode::PAYLOAD_TOO_LARGE, format!("It was cut off, or is larger than {limit}"));
    Ok(read.map_err(too_large)?.to_bytes())
}

/// The parser's own words are left out, since they may quote a secret.
fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T, Failure> {
    let unreadable = |_| Failure::new(StatusCode::BAD_REQUEST, "The console cannot read that request; reload the page");
    serde_json::from_slice(body).map_err(unreadable)
}
