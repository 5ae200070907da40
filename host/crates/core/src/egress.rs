//! Outgoing HTTP for plugins of every kind: to granted origins only, with the operator's secrets added
//! on the way, and counted against the call.

mod clients;
mod connect_timeout;
mod idle;
mod reached;
mod secrets;
mod tokens;
mod tunnels;

pub use secrets::Secrets;
pub use tunnels::{Duplex, Handshake, Tunnel};

use crate::address::{Filter, Unresolved};
use crate::config::PluginConfig;
use crate::limits::Charge;
use crate::model::{Access, Caller, Denial, Denials, ProxyFailure, RemoteFailure};
use crate::settings::Origin;
use crate::text::{shortened, visible};
use bytes::Bytes;
use clients::Clients;
use futures_util::{Stream, StreamExt, TryStreamExt};
use http::header::CONTENT_LENGTH;
use http::{HeaderValue, Method, StatusCode};
use http_body::Body;
use http_body_util::BodyExt;
use idle::MayIdle;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;
use url::Url;

/// How long a request waits to learn whether its body is empty. A plugin may also leave the body open
/// until the response has come.
const BODY_PATIENCE: Duration = Duration::from_secs(1);

/// Many frameworks take the method from one of these, where a request has it.
const METHOD_OVERRIDES: [&str; 3] = ["x-http-method-override", "x-http-method", "x-method-override"];

/// These say where a request goes and where it ends, so neither a document nor an argument may set one.
pub fn is_transport_header(name: &str) -> bool {
    const NAMES: [&str; 11] = [
        "host",
        "connection",
        "keep-alive",
        "content-length",
        "transfer-encoding",
        "te",
        "trailer",
        "upgrade",
        "expect",
        "proxy-authorization",
        "proxy-connection",
    ];
    NAMES.iter().any(|known| known.eq_ignore_ascii_case(name))
}

/// One plugin's way out, with its pools of connections.
pub struct PluginEgress {
    plugin: Arc<PluginConfig>,
    clients: Clients,
}

/// The way out of one run or one process, with what it has used and been denied. Requests in flight share it.
pub struct CallEgress {
    egress: Arc<PluginEgress>,
    /// Whose own tokens it sends, where callers have such. With none, it sends the operator's.
    caller: Option<Arc<Caller>>,
    requests: AtomicUsize,
    bytes: AtomicUsize,
    pub denials: Denials,
    pub reached: Arc<reached::Reached>,
}

/// Why a request or a body failed. With `Denied`, `PrivateAddress` and `Proxy`, a [`Denial`] says more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    InvalidUrl,
    Denied,
    PrivateAddress,
    Proxy,
    UnknownName,
    NoClient,
    Certificate,
    ConnectTimeout,
    Refused,
    Terminated,
    Incomplete,
}

impl Error {
    /// Completes "there is no answer, as".
    pub fn reason(self) -> &'static str {
        match self {
            Self::InvalidUrl => "its host or path is not valid",
            Self::Denied | Self::PrivateAddress => "the plugin's grants or limits do not allow it",
            Self::Proxy => "the proxy did not pass it on",
            Self::UnknownName => "its host's name is not known",
            Self::Certificate => "the server's certificate is not trusted",
            Self::ConnectTimeout => "connecting took too long",
            Self::NoClient | Self::Refused => "there is no connection to the server",
            Self::Terminated | Self::Incomplete => "the connection ended early",
        }
    }
}

/// For an error that came in place of a response.
impl From<Error> for RemoteFailure {
    fn from(error: Error) -> Self {
        match error {
            Error::Terminated | Error::Incomplete => Self::Lost,
            other => Self::Unsent(other.reason()),
        }
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Debug::fmt(self, f)
    }
}

impl std::error::Error for Error {}

pub type ResponseBody = futures_util::stream::BoxStream<'static, Result<Bytes, Error>>;

impl PluginEgress {
    pub fn new(plugin: Arc<PluginConfig>) -> Arc<Self> {
        Arc::new(Self { plugin, clients: Clients::default() })
    }

    pub fn for_call(self: &Arc<Self>, caller: Option<Arc<Caller>>) -> Arc<CallEgress> {
        self.noting_in(caller, Arc::default())
    }

    fn noting_in(self: &Arc<Self>, caller: Option<Arc<Caller>>, reached: Arc<reached::Reached>) -> Arc<CallEgress> {
        Arc::new(CallEgress {
            egress: self.clone(),
            caller,
            requests: AtomicUsize::new(0),
            bytes: AtomicUsize::new(0),
            denials: Denials::default(),
            reached,
        })
    }
}

impl CallEgress {
    fn plugin(&self) -> &PluginConfig {
        &self.egress.plugin
    }

    fn deny(&self, denial: Denial) -> Error {
        let error = match denial {
            Denial::PrivateAddress(_) => Error::PrivateAddress,
            Denial::Proxy { .. } => Error::Proxy,
            _ => Error::Denied,
        };
        self.denials.add(denial);
        error
    }

    /// Another for the same caller, which has used nothing.
    pub fn afresh(&self) -> Arc<Self> {
        self.egress.noting_in(self.caller.clone(), self.reached.clone())
    }

    /// Gives a process, which outlives its calls, the allowances of a new one.
    pub fn renew(&self) {
        self.requests.store(0, Relaxed);
        self.bytes.store(0, Relaxed);
    }

    /// Follows no redirect: the plugin does, so that each step is checked like any request.
    /// `connect_timeout` can only shorten the host's own.
    pub async fn send<B>(
        self: Arc<Self>,
        request: http::Request<B>,
        connect_timeout: Option<Duration>,
    ) -> Result<http::Response<ResponseBody>, Error>
    where
        B: Body<Data = Bytes> + Send + 'static,
    {
        let (response, socket, may_idle) = self.exchange(request, connect_timeout).await?;
        Ok(http::Response::from(response).map(|body| self.metered(body, (socket, may_idle)).boxed()))
    }

    /// Returns the response with what its connection is charged for.
    async fn exchange<B>(
        self: &Arc<Self>,
        request: http::Request<B>,
        connect_timeout: Option<Duration>,
    ) -> Result<(reqwest::Response, Charge, Option<MayIdle>), Error>
    where
        B: Body<Data = Bytes> + Send + 'static,
    {
        let (mut head, body) = request.into_parts();
        let mut url = Url::parse(&head.uri.to_string()).map_err(|_| Error::InvalidUrl)?;
        if !url.username().is_empty() || url.password().is_some() {
            return Err(Error::InvalidUrl);
        }
        let origin = visible(&shortened(&url.origin().ascii_serialization(), 200)).into_owned();
        let socket = self.admit(&head, &url, &origin).map_err(|denial| self.deny(denial))?;
        let (client, may_idle) =
            self.egress.clients.for_url(self.plugin(), &url).await.map_err(|error| match error {
                Error::PrivateAddress => self.deny(Denial::PrivateAddress(origin.clone())),
                other => other,
            })?;
        let body = self.request_body(&mut head, body).await;

        // The client names the server itself, from the URL that was checked.
        head.headers.remove(http::header::HOST);
        let secrets = Secrets::add(self.plugin(), self.caller.as_deref(), &mut head.headers, &mut url, &origin).await;
        let secrets = secrets.map_err(|denial| self.deny(denial))?;
        // The pipeline ends the call too, but this request must not get out first.
        if !self.plugin().is_still_granted().await {
            return Err(Error::Denied);
        }

        let mut request = reqwest::Request::new(head.method, url.clone());
        *request.headers_mut() = head.headers;
        *request.body_mut() = body;
        self.reached.add(&origin);
        let sent = connect_timeout::during(connect_timeout, client.execute(request)).await;
        let mut response = sent.map_err(|error| self.classify(&error.without_url(), &url, &origin))?;
        secrets.drop_echoes(self.plugin(), response.headers_mut(), &origin);
        if response.status().is_client_error()
            && let Some(mark) = Box::pin(self.check_token(&secrets, response.status(), response.headers())).await
        {
            response.extensions_mut().insert(mark);
        }
        if self.plugin().manifest.kind.is_elsewhere() {
            response.extensions_mut().insert(Arc::new(secrets));
        }
        match response.status() {
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN if self.lacks_secret(&url) => {
                self.denials.add(Denial::MissingSecret(origin));
            }
            // Plain HTTP has no tunnel, so the proxy's refusal comes as the response.
            StatusCode::PROXY_AUTHENTICATION_REQUIRED if url.scheme() == "http" && self.is_proxied(&url) => {
                self.denials.add(Denial::Proxy { origin, why: ProxyFailure::WantsPassword });
            }
            _ => {}
        }
        Ok((response, socket, may_idle))
    }

    /// Gives an empty POST, PUT or PATCH a length, without which Google's and Azure's APIs answer 411.
    async fn request_body<B>(self: &Arc<Self>, head: &mut http::request::Parts, body: B) -> Option<reqwest::Body>
    where
        B: Body<Data = Bytes> + Send + 'static,
    {
        let mut is_empty = body.is_end_stream();
        let chunks = self.clone().metered(body, ()).try_filter(|chunk| std::future::ready(!chunk.is_empty()));
        let mut chunks = Box::pin(chunks.peekable());
        if matches!(head.method, Method::POST | Method::PUT | Method::PATCH)
            && !head.headers.contains_key(CONTENT_LENGTH)
        {
            is_empty = matches!(tokio::time::timeout(BODY_PATIENCE, chunks.as_mut().peek()).await, Ok(None));
            if is_empty {
                head.headers.insert(CONTENT_LENGTH, HeaderValue::from(0));
            }
        }
        (!is_empty).then(|| reqwest::Body::wrap_stream(chunks))
    }

    fn is_proxied(&self, url: &Url) -> bool {
        self.plugin().server().proxy_for(url).is_some()
    }

    /// Returns the charge for the request's socket.
    fn admit(&self, head: &http::request::Parts, url: &Url, origin: &str) -> Result<Charge, Denial> {
        let plugin = self.plugin();
        let method = &head.method;
        let port = url.port_or_known_default().unwrap_or_default();
        if url.host().is_some_and(|host| Filter::new(&plugin.settings, port).may_lead_to_console(&host, port)) {
            return Err(Denial::Console);
        }
        if !plugin.settings.net.iter().any(|granted| granted.origin.matches(url)) {
            return Err(Denial::Origin(origin.into()));
        }
        // CONNECT opens a tunnel, and TRACE sends the request back with its secrets.
        if ["CONNECT", "TRACE"].iter().any(|refused| refused.eq_ignore_ascii_case(method.as_str())) {
            return Err(Denial::Method(method.to_string()));
        }
        for method in methods_of(head, url) {
            if !plugin.settings.net.iter().any(|granted| granted.allows(&method, url)) {
                let method = shortened(method.as_str(), 20).into_owned();
                return Err(Denial::Request { method, url: format!("{origin}{}", shortened(url.path(), 200)) });
            }
        }
        if self.requests.fetch_add(1, Relaxed) >= plugin.settings.http_requests {
            return Err(Denial::HttpRequests);
        }
        plugin.account.take_descriptors(1).map_err(|_| Denial::Descriptors)
    }

    /// Whether the plugin asks for a secret for this URL's origin, and has not been granted one.
    fn lacks_secret(&self, url: &Url) -> bool {
        self.plugin().ungranted().any(|access| match access {
            Access::Secret { origin, .. } => Origin::of(&origin).is_some_and(|origin| origin.matches(url)),
            _ => false,
        })
    }

    /// Counts a body, in either direction, against the call's bytes. `charges` are held until the body is dropped.
    fn metered(
        self: Arc<Self>,
        body: impl Body<Data = Bytes>,
        charges: impl Send,
    ) -> impl Stream<Item = Result<Bytes, Error>> {
        body.into_data_stream().map(move |chunk| {
            let _charges = &charges;
            let chunk = chunk.map_err(|_| Error::Incomplete)?;
            self.count_bytes(chunk.len())?;
            Ok(chunk)
        })
    }

    fn count_bytes(&self, count: usize) -> Result<(), Error> {
        let moved = self.bytes.fetch_add(count, Relaxed) + count;
        if moved > self.plugin().settings.http_size.bytes() { Err(self.deny(Denial::HttpSize)) } else { Ok(()) }
    }

    fn classify(&self, error: &reqwest::Error, url: &Url, origin: &str) -> Error {
        let first: &(dyn std::error::Error + 'static) = error;
        let causes = std::iter::successors(Some(first), |error| error.source());
        match causes.clone().find_map(|cause| cause.downcast_ref()) {
            Some(Unresolved::Private) => return self.deny(Denial::PrivateAddress(origin.into())),
            Some(Unresolved::Unknown) => return Error::UnknownName,
            None => {}
        }
        let causes: Vec<_> = causes.map(ToString::to_string).collect();
        let cause = causes.last().map_or("", String::as_str);
        tracing::info!("{}: a request to {origin} failed: {}", self.plugin().name, visible(cause));
        if self.is_proxied(url)
            && error.is_connect()
            && !error.is_timeout()
            && let Some(why) = proxy_failure(&causes, url)
        {
            return self.deny(Denial::Proxy { origin: origin.into(), why });
        }
        if cause.contains("certificate") {
            Error::Certificate
        } else if error.is_timeout() {
            Error::ConnectTimeout
        } else if error.is_connect() {
            Error::Refused
        } else {
            Error::Terminated
        }
    }
}

/// The request's own method, and each that a server may take it for.
fn methods_of<'a>(head: &'a http::request::Parts, url: &'a Url) -> impl Iterator<Item = Method> + 'a {
    let in_headers = METHOD_OVERRIDES.iter().flat_map(|name| head.headers.get_all(*name));
    let in_headers = in_headers.map(|value| value.as_bytes().to_ascii_uppercase());
    let in_query = url.query_pairs().filter(|(name, _)| name == "_method");
    let in_query = in_query.map(|(_, value)| value.as_bytes().to_ascii_uppercase());
    let unreadable = || Method::from_bytes(b"UNKNOWN").expect("a valid method");
    let overrides =
        in_headers.chain(in_query).map(move |name| Method::from_bytes(&name).unwrap_or_else(|_| unreadable()));
    std::iter::once(head.method.clone()).chain(overrides)
}

/// What a failure to connect through the proxy says of the proxy. hyper-util exports no type for a
/// tunnel's errors, so they are known by their text.
fn proxy_failure(causes: &[String], url: &Url) -> Option<ProxyFailure> {
    match causes.iter().find_map(|cause| cause.strip_prefix("tunnel error: ")) {
        Some("proxy authorization required") => Some(ProxyFailure::WantsPassword),
        Some("failed to create underlying connection") => Some(ProxyFailure::Unreachable),
        Some(_) => Some(ProxyFailure::RefusesTunnel),
        // The only connection that plain HTTP makes is the one to the proxy.
        None => (url.scheme() == "http").then_some(ProxyFailure::Unreachable),
    }
}
