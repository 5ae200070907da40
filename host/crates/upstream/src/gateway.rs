//! The other end of a sandbox's network. Every connection that the process makes arrives here, and
//! whatever goes on from here goes through the same egress as a component's requests.

mod authority;
mod names;
mod web;

pub use authority::Authority;
pub use authority::SYSTEM_BUNDLES;

use names::Names;
use parking_lot::Mutex;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;
use tokio::net::{TcpListener, TcpStream, UdpSocket};
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use toolbay_confine::Refusals;
use toolbay_core::config::PluginConfig;
use toolbay_core::egress::CallEgress;
use toolbay_core::model::Denial;
use toolbay_core::settings::Endpoint;
use url::{Host, Url};

/// What the host may buffer for one connection, in TLS and in HTTP.
const CONNECTION_WEIGHT: usize = 192 << 10;
/// After a denial, so that a process that only tries again keeps no thread of the host busy.
const PAUSE: Duration = Duration::from_millis(1);

pub struct Gateway {
    config: Arc<PluginConfig>,
    egress: Arc<CallEgress>,
    authority: Authority,
    refusals: Refusals,
    /// Held from taking a refusal until it is among the denials, so that none is ever in neither place.
    noting: Mutex<()>,
    names: Mutex<Names>,
    /// One for each connection that may be open. More wait to be accepted.
    places: Arc<Semaphore>,
}

impl Gateway {
    pub fn new(
        config: Arc<PluginConfig>,
        egress: Arc<CallEgress>,
        authority: Authority,
        refusals: Refusals,
    ) -> Arc<Self> {
        let places = Arc::new(Semaphore::new(config.settings.handles.min(Semaphore::MAX_PERMITS)));
        Arc::new(Self {
            config,
            egress,
            authority,
            refusals,
            noting: Mutex::default(),
            names: Mutex::default(),
            places,
        })
    }

    /// Dropping the future closes every connection.
    pub fn serve(
        self: Arc<Self>,
        names: std::net::UdpSocket,
        listeners: Vec<std::net::TcpListener>,
    ) -> std::io::Result<impl Future<Output = ()> + Send> {
        let mut parts = JoinSet::new();
        names.set_nonblocking(true)?;
        parts.spawn(self.clone().answer_names(UdpSocket::from_std(names)?));
        for listener in listeners {
            listener.set_nonblocking(true)?;
            parts.spawn(self.clone().accept(TcpListener::from_std(listener)?));
        }
        Ok(async move {
            let _parts = parts;
            while self.refusals.wait().await.is_ok() {
                self.note_refusals(1);
                tokio::time::sleep(PAUSE).await;
            }
            std::future::pending().await
        })
    }

    /// A call's result must not overtake the news of a connection that was refused during it.
    pub fn catch_up(&self) {
        self.note_refusals(16);
    }

    fn note_refusals(&self, most: usize) {
        let _noting = self.noting.lock();
        for tried in std::iter::from_fn(|| self.refusals.take()).take(most) {
            self.deny_connection(tried.into());
        }
    }

    /// What the process may have meant by an address, the likeliest first.
    fn hosts_at(&self, address: IpAddr) -> Vec<Host> {
        let address = address.to_canonical();

        let literal = match address {
            IpAddr::V4(address) => Host::Ipv4(address),
            IpAddr::V6(address) => Host::Ipv6(address),
        };
        if address == Ipv4Addr::LOCALHOST || address == Ipv6Addr::LOCALHOST {
            return vec![literal, Host::Domain("localhost".into())];
        }
        vec![self.names.lock().name_of(address).map_or(literal, Host::Domain)]
    }

    fn deny_connection(&self, tried: SocketAddr) {
        let host = self.hosts_at(tried.ip()).swap_remove(0);
        self.egress.denials.add(match tried.port() {
            80 => Denial::Origin(format!("http://{host}")),
            443 => Denial::Origin(format!("https://{host}")),
            port => Denial::Tcp(format!("{host}:{port}")),
        });
    }

    async fn accept(self: Arc<Self>, listener: TcpListener) {
        let mut connections = JoinSet::new();
        while let Ok(place) = self.places.clone().acquire_owned().await {
            // Unlike `accept`, this leaves no ended connection uncollected while none arrives.
            let accepted = loop {
                tokio::select! {
                    accepted = listener.accept() => break accepted,
                    Some(_) = connections.join_next() => {}
                }
            };
            let Ok(stream) = accepted.and_then(|(stream, _)| stream.into_std()) else {
                tokio::time::sleep(100 * PAUSE).await;
                continue;
            };
            let gateway = self.clone();
            connections.spawn(async move {
                let _place = place;
                gateway.on_plugins_threads(stream).await;
            });
        }
    }

    /// Encrypting and looking names up are the plugin's own work.
    async fn on_plugins_threads(self: Arc<Self>, stream: std::net::TcpStream) {
        let account = &self.config.account;
        let (Ok(_socket), Ok(_buffers), Ok(threads)) =
            (account.take_descriptors(1), self.config.charge_memory(CONNECTION_WEIGHT), account.threads())
        else {
            return self.egress.denials.add(Denial::Descriptors);
        };
        _ = threads.run(async move { self.route(TcpStream::from_std(stream)?).await }).await;
    }

    async fn route(self: Arc<Self>, stream: TcpStream) -> std::io::Result<()> {
        stream.set_nodelay(true)?;
        let tried = stream.local_addr()?;
        let hosts = self.hosts_at(tried.ip());
        let settings = &self.config.settings;
        let mut endpoints = hosts.iter().map(|host| Endpoint { host: host.clone(), port: tried.port() });
        if let Some(endpoint) = endpoints.clone().find(|endpoint| settings.tcp.contains(endpoint)) {
            match self.egress.connect(&endpoint).await {
                Ok(tunnel) => tunnel.relay(stream).await,
                Err(error) => tracing::debug!("{}: cannot connect to {endpoint}: {error}", self.config.name),
            }
            return Ok(());
        }
        let is_in_net = |endpoint: Endpoint| {
            let mut urls =
                ["http", "https"].into_iter().flat_map(|scheme| Url::parse(&format!("{scheme}://{endpoint}")));
            urls.any(|url| settings.net.iter().any(|rule| rule.origin.matches(&url)))
        };
        if endpoints.any(is_in_net) {
            return self.serve_web(stream, &hosts).await;
        }
        self.deny_connection(tried);
        Ok(())
    }
}
