//! Outgoing HTTP: to granted origins only, with the operator's secrets added on the way.

use super::address::Filter;
use super::state::Report;
use crate::model::Access;
use crate::settings::{Origin, ServerSettings};
use crate::text::{shortened, visible};
use crate::trust;
use bytes::Bytes;
use futures_util::StreamExt;
use http::{HeaderName, HeaderValue, Method};
use http_body::{Body, Frame};
use http_body_util::{BodyExt, StreamBody};
use parking_lot::Mutex;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use url::Url;
use wasmtime_wasi_http::{Error, RequestOptions, WasiBody, WasiHttpHooks};

/// A guest's connection pools, by port and by whether they go through the proxy.
pub type Clients = Mutex<HashMap<(u16, bool), reqwest::Client>>;

#[derive(Clone)]
pub struct Net {
    pub report: Arc<Report>,
    pub server: Arc<ServerSettings>,
}

type Pending<T> = Box<dyn Future<Output = Result<T, Error>> + Send>;

impl WasiHttpHooks for Net {
    fn send_request(
        &mut self,
        request: http::Request<WasiBody>,
        options: Option<RequestOptions>,
        _: Pending<()>,
    ) -> Pending<(http::Response<WasiBody>, Pending<()>)> {
        let net = self.clone();
        let patience = options.and_then(|options| options.first_byte_timeout).unwrap_or(std::time::Duration::MAX);
        Box::new(async move {
            let response = tokio::time::timeout(patience, net.send(request)).await;
            Ok((response.map_err(|_| Error::HttpResponseTimeout)??, Box::new(async { Ok(()) }) as Pending<()>))
        })
    }

    /// The host names the server itself, from the URL that it has checked.
    fn set_host_header(&mut self) -> bool {
        false
    }
}

#[derive(Debug)]
enum Unresolved {
    Private,
    Unknown,
}

impl std::fmt::Display for Unresolved {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Debug::fmt(self, f)
    }
}

impl std::error::Error for Unresolved {}

async fn look_up(name: &str) -> Result<Vec<SocketAddr>, Unresolved> {
    tokio::net::lookup_host((name, 0)).await.map(Iterator::collect).map_err(|_| Unresolved::Unknown)
}

/// The client connects to just the addresses that this returns, and checks TLS against the name.
impl Resolve for Filter {
    fn resolve(&self, name: Name) -> Resolving {
        let filter = self.clone();
        Box::pin(async move {
            let mut addresses = look_up(name.as_str()).await?;
            addresses.retain(|address| filter.allows(address.ip()));
            if addresses.is_empty() {
                return Err(Unresolved::Private.into());
            }
            Ok(Box::new(addresses.into_iter()) as Addrs)
        })
    }
}

impl Net {
    fn deny(&self, what: String) -> Error {
        self.report.deny(format!("{} may not {what}", self.report.guest.name));
        Error::HttpRequestDenied
    }

    fn deny_private(&self, origin: &str) -> Error {
        let setting = self.report.guest.setting("private_net");
        self.deny(format!(
            "reach {origin}, whose name leads to a private address; the operator can allow that range {setting}"
        ));
        Error::DestinationIpProhibited
    }

    async fn send(self, request: http::Request<WasiBody>) -> Result<http::Response<WasiBody>, Error> {
        let (guest, (mut head, body)) = (&self.report.guest, request.into_parts());
        let settings = &guest.settings;
        let url =
            Url::parse(&head.uri.to_string()).ok().filter(|url| url.username().is_empty() && url.password().is_none());
        let url = url.ok_or(Error::HttpRequestUriInvalid)?;
        let origin = visible(&shortened(&url.origin().ascii_serialization(), 200)).into_owned();
        if !settings.net.iter().any(|granted| granted.matches(&url)) {
            let flag = if guest.is_project { "" } else { ", adding --net ORIGIN for one that it does not ask for" };
            return Err(self.deny(format!("reach {origin}; {}{flag}", guest.how_to_allow())));
        }
        // One opens a tunnel, and the other sends the request back with its secrets.
        if [Method::CONNECT, Method::TRACE]
            .iter()
            .any(|method| method.as_str().eq_ignore_ascii_case(head.method.as_str()))
        {
            return Err(self.deny(format!("send {} requests", head.method)));
        }
        if self.report.http_requests.fetch_add(1, Relaxed) >= settings.http_requests {
            return Err(self.deny(format!(
                "make more than {} requests in a call {}",
                settings.http_requests,
                guest.setting("http_requests")
            )));
        }
        head.headers.remove(http::header::HOST);
        for secret in settings.secret.iter().filter(|secret| secret.origin.matches(&url)) {
            let value = secret.read().map_err(|why| self.deny(format!("reach {origin}, because {why}")))?;
            let header = HeaderName::try_from(&secret.header)
                .ok()
                .zip(HeaderValue::try_from(format!("{}{value}", secret.prefix)).ok());
            let (name, mut value) = header
                .ok_or_else(|| self.deny(format!("reach {origin}, because its secret does not fit in a header")))?;
            value.set_sensitive(true);
            head.headers.insert(name, value);
        }

        let mut request = self.client(&url, &origin).await?.request(head.method, url.clone()).headers(head.headers);
        if !body.is_end_stream() {
            request = request.body(reqwest::Body::wrap_stream(self.clone().metered(body)));
        }
        let response = request.send().await.map_err(|error| self.classify(&error, &origin))?;
        let lacks_secret = |access: Access| matches!(access, Access::Secret { origin, .. } if Origin::of(&origin).is_some_and(|origin| origin.matches(&url)));
        if matches!(response.status().as_u16(), 401 | 403) && settings.ungranted(&guest.manifest).any(lacks_secret) {
            self.report.deny(format!("{} has no secret for {origin}; {}", guest.name, guest.how_to_allow()));
        }
        Ok(http::Response::from(response).map(|body| {
            let body = self.metered(body.map_err(|_| Error::HttpResponseIncomplete));
            StreamBody::new(body.map(|chunk| chunk.map(Frame::data))).boxed_unsync()
        }))
    }

    async fn client(&self, url: &Url, origin: &str) -> Result<reqwest::Client, Error> {
        let guest = &self.report.guest;
        let port = url.port_or_known_default().unwrap_or_default();
        let filter = Filter::new(&guest.settings, port);
        let proxied = trust::proxy_for(&self.server, url).is_some();
        // The proxy does its own look-up. Ours is all that can be checked, where it works at all.
        if let Some(name) = url.domain().filter(|_| proxied)
            && look_up(name).await.is_ok_and(|found| found.iter().any(|address| !filter.allows(address.ip())))
        {
            return Err(self.deny_private(origin));
        }
        let mut clients = guest.clients.lock();
        if let Some(client) = clients.get(&(port, proxied)) {
            return Ok(client.clone());
        }
        let client = trust::http_client(&self.server).and_then(|builder| {
            // The guest follows redirects itself, so that each step is checked like any request.
            let builder = builder.redirect(reqwest::redirect::Policy::none()).pool_max_idle_per_host(8);
            Ok(if proxied { builder } else { builder.dns_resolver(filter) }.build()?)
        });
        let client = client.map_err(|error| {
            tracing::error!("cannot make an HTTP client: {error:#}");
            Error::DestinationUnavailable
        })?;
        Ok(clients.entry((port, proxied)).or_insert(client).clone())
    }

    /// Counts a body, in either direction, against the call's bytes.
    fn metered(
        self,
        body: impl Body<Data = Bytes, Error = Error>,
    ) -> impl futures_util::Stream<Item = Result<Bytes, Error>> {
        body.into_data_stream().map(move |chunk| {
            let (chunk, guest) = (chunk?, &self.report.guest);
            let limit = guest.settings.http_size;
            if self.report.http_bytes.fetch_add(chunk.len(), Relaxed) + chunk.len() > limit.bytes() {
                return Err(
                    self.deny(format!("move more than {limit} over HTTP in a call {}", guest.setting("http_size")))
                );
            }
            Ok(chunk)
        })
    }

    fn classify(&self, error: &reqwest::Error, origin: &str) -> Error {
        let first: &(dyn std::error::Error + 'static) = error;
        let causes = std::iter::successors(Some(first), |error| error.source());
        match causes.clone().find_map(|cause| cause.downcast_ref()) {
            Some(Unresolved::Private) => return self.deny_private(origin),
            Some(Unresolved::Unknown) => return Error::DestinationNotFound,
            None => {}
        }
        let cause = causes.last().map(ToString::to_string).unwrap_or_default();
        tracing::info!("{}: a request to {origin} failed: {}", self.report.guest.name, visible(&cause));
        match error {
            _ if cause.contains("certificate") => Error::TlsCertificateError,
            error if error.is_timeout() => Error::ConnectionTimeout,
            error if error.is_connect() => Error::ConnectionRefused,
            _ => Error::ConnectionTerminated,
        }
    }
}
