//! Connections whose bytes the host passes on unread: a WebSocket after its handshake, and `tcp`.

use super::{CallEgress, Error, ResponseBody};
use crate::address::{Filter, look_up_holding};
use crate::limits::Charge;
use crate::model::{Denial, ProxyFailure};
use crate::settings::Endpoint;
use bytes::Bytes;
use futures_util::StreamExt;
use http::{Method, StatusCode};
use http_body_util::Empty;
use std::net::SocketAddr;
use std::sync::Arc;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;
use url::Url;

pub trait Duplex: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Duplex for T {}

/// An open connection to a server.
pub struct Tunnel {
    server: Box<dyn Duplex>,
    /// A WebSocket's bytes count as HTTP.
    meter: Option<Arc<CallEgress>>,
    _socket: Charge,
}

pub enum Handshake {
    Accepted(http::Response<()>, Tunnel),
    Declined(http::Response<ResponseBody>),
}

impl Tunnel {
    /// The connection itself, and its charge. Bytes that are moved this way are not counted.
    pub fn into_parts(self) -> (Box<dyn Duplex>, Charge) {
        (self.server, self._socket)
    }

    /// Passes bytes both ways until both sides have finished, or either fails.
    pub async fn relay(self, plugin: impl Duplex) {
        let (from_plugin, to_plugin) = tokio::io::split(plugin);
        let (from_server, to_server) = tokio::io::split(self.server);
        let meter = self.meter.as_deref();
        _ = tokio::try_join!(copy(from_plugin, to_server, meter), copy(from_server, to_plugin, meter));
    }
}

async fn copy(
    mut from: impl AsyncRead + Unpin,
    mut to: impl AsyncWrite + Unpin,
    meter: Option<&CallEgress>,
) -> std::io::Result<()> {
    let mut buffer = vec![0; 16 << 10];
    loop {
        let count = from.read(&mut buffer).await?;
        if count == 0 {
            return to.shutdown().await;
        }
        if let Some(meter) = meter {
            meter.count_bytes(count).map_err(std::io::Error::other)?;
        }
        to.write_all(&buffer[..count]).await?;
        to.flush().await?;
    }
}

impl CallEgress {
    /// Sends the request that opens a WebSocket. No other upgrade is passed on, as one to HTTP/2 would
    /// carry requests that no rule has seen.
    pub async fn open_websocket(self: Arc<Self>, request: http::Request<()>) -> Result<Handshake, Error> {
        let mut request = request.map(|()| Empty::<Bytes>::new());
        request.headers_mut().insert(http::header::CONNECTION, http::HeaderValue::from_static("upgrade"));
        request.headers_mut().insert(http::header::UPGRADE, http::HeaderValue::from_static("websocket"));
        let (response, socket, may_idle) = self.exchange(request, None).await?;
        if response.status() != StatusCode::SWITCHING_PROTOCOLS {
            let response = http::Response::from(response).map(|body| self.metered(body, (socket, may_idle)).boxed());
            return Ok(Handshake::Declined(response));
        }
        let mut head = http::Response::new(());
        *head.status_mut() = response.status();
        *head.headers_mut() = response.headers().clone();
        let server = Box::new(response.upgrade().await.map_err(|_| Error::Terminated)?);
        Ok(Handshake::Accepted(head, Tunnel { server, meter: Some(self), _socket: socket }))
    }

    /// Connects to an entry of `tcp`, through the proxy if there is one for it.
    pub async fn connect(&self, endpoint: &Endpoint) -> Result<Tunnel, Error> {
        let plugin = self.plugin();
        if !plugin.settings.tcp.contains(endpoint) {
            return Err(self.deny(Denial::Tcp(endpoint.to_string())));
        }
        let filter = Filter::for_tcp(&plugin.settings, endpoint);
        if filter.may_lead_to_console(&endpoint.host, endpoint.port) {
            return Err(self.deny(Denial::Console));
        }
        let socket = plugin.account.take_descriptors(1).map_err(|_| self.deny(Denial::Descriptors))?;
        if !plugin.is_still_granted().await {
            return Err(Error::Denied);
        }
        let url = Url::parse(&format!("http://{endpoint}")).map_err(|_| Error::InvalidUrl)?;
        let (found, socket) = match endpoint.address() {
            Some(address) => (vec![SocketAddr::from((address, 0))], socket),
            // Without the charge, a plugin could queue any number of look-ups by giving each up.
            None => look_up_holding(endpoint.host.to_string(), socket).await.map_err(|_| Error::UnknownName)?,
        };
        let is_allowed = |address: &SocketAddr| endpoint.address().is_some() || filter.allows(address.ip());
        let (allowed, private): (Vec<_>, Vec<_>) = found.into_iter().partition(is_allowed);
        // A proxy does its own look-up, and may choose any of the addresses.
        let is_proxied = self.is_proxied(&url);
        if !private.is_empty() && (is_proxied || allowed.is_empty()) {
            return Err(self.deny(Denial::PrivateAddress(endpoint.to_string())));
        }
        self.reached.add(&endpoint.to_string());
        let server: Box<dyn Duplex> = if is_proxied {
            Box::new(self.through_proxy(url, endpoint).await?)
        } else {
            Box::new(directly(allowed, endpoint.port).await?)
        };
        Ok(Tunnel { server, meter: None, _socket: socket })
    }

    async fn through_proxy(&self, url: Url, endpoint: &Endpoint) -> Result<reqwest::Upgraded, Error> {
        let refused = |why| self.deny(Denial::Proxy { origin: endpoint.to_string(), why });
        let client = self.egress.clients.for_tunnel(self.plugin())?;
        let response = client.request(Method::CONNECT, url).header(http::header::HOST, endpoint.to_string()).send();
        let response = response.await.map_err(|_| refused(ProxyFailure::Unreachable))?;
        match response.status() {
            status if status.is_success() => response.upgrade().await.map_err(|_| Error::Terminated),
            StatusCode::PROXY_AUTHENTICATION_REQUIRED => Err(refused(ProxyFailure::WantsPassword)),
            _ => Err(refused(ProxyFailure::RefusesTunnel)),
        }
    }
}

async fn directly(mut addresses: Vec<SocketAddr>, port: u16) -> Result<TcpStream, Error> {
    if addresses.is_empty() {
        return Err(Error::UnknownName);
    }
    for address in &mut addresses {
        address.set_port(port);
    }
    let connecting = tokio::time::timeout(crate::trust::CONNECT_TIMEOUT, TcpStream::connect(&addresses[..]));
    let stream = connecting.await.map_err(|_| Error::ConnectTimeout)?.map_err(|_| Error::Refused)?;
    _ = stream.set_nodelay(true);
    Ok(stream)
}
