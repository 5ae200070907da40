//! Which addresses a name in `net` may lead to.

use crate::settings::{Endpoint, PluginSettings};
use ipnet::{IpNet, Ipv4Net, Ipv6Net};
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use tokio_util::task::AbortOnDropHandle;

pub const LOOPBACK: [IpNet; 2] =
    [IpNet::new_assert(IpAddr::V4(Ipv4Addr::LOCALHOST), 32), IpNet::new_assert(IpAddr::V6(Ipv6Addr::LOCALHOST), 128)];

const fn v4(a: u8, b: u8, c: u8, prefix: u8) -> Ipv4Net {
    Ipv4Net::new_assert(Ipv4Addr::new(a, b, c, 0), prefix)
}

const fn v6(a: u16, b: u16, prefix: u8) -> Ipv6Net {
    Ipv6Net::new_assert(Ipv6Addr::new(a, b, 0, 0, 0, 0, 0, 0), prefix)
}

const SPECIAL_V4: [Ipv4Net; 14] = [
    v4(0, 0, 0, 8),
    v4(10, 0, 0, 8),
    v4(100, 64, 0, 10),
    v4(127, 0, 0, 8),
    v4(169, 254, 0, 16),
    v4(172, 16, 0, 12),
    v4(192, 0, 0, 24),
    v4(192, 0, 2, 24),
    v4(192, 88, 99, 24),
    v4(192, 168, 0, 16),
    v4(198, 18, 0, 15),
    v4(198, 51, 100, 24),
    v4(203, 0, 113, 24),
    v4(224, 0, 0, 3),
];
const GLOBAL_V6: Ipv6Net = v6(0x2000, 0, 3);
/// Teredo and other protocols' ranges, and those for documentation.
const SPECIAL_V6: [Ipv6Net; 3] = [v6(0x2001, 0, 23), v6(0x2001, 0xdb8, 32), v6(0x3fff, 0, 20)];
const NAT64: Ipv6Net = v6(0x64, 0xff9b, 96);
const SIX_TO_FOUR: Ipv6Net = v6(0x2002, 0, 16);

/// Where packets for this address end up: some IPv6 addresses wrap an IPv4 one.
fn destination(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(v6) if NAT64.contains(&v6) => Ipv4Addr::from(v6.to_bits() as u32).into(),
        IpAddr::V6(v6) if SIX_TO_FOUR.contains(&v6) => Ipv4Addr::from((v6.to_bits() >> 80) as u32).into(),
        plain => plain,
    }
}

fn is_public(address: IpAddr) -> bool {
    match destination(address) {
        IpAddr::V4(v4) => !SPECIAL_V4.iter().any(|range| range.contains(&v4)),
        IpAddr::V6(v6) => GLOBAL_V6.contains(&v6) && !SPECIAL_V6.iter().any(|range| range.contains(&v6)),
    }
}

#[derive(Clone)]
pub struct Filter(Vec<IpNet>);

impl Filter {
    /// A literal address in `net` opens that address on its own port alone.
    pub fn new(settings: &PluginSettings, port: u16) -> Self {
        let literals = settings
            .net
            .iter()
            .map(|rule| &rule.origin)
            .filter(|origin| origin.port() == port)
            .filter_map(|origin| origin.address());
        Self(literals.map(IpNet::from).chain(settings.private_net.iter().copied()).collect())
    }

    /// For a name in `tcp`, where `localhost` means this machine as plainly as its address would.
    pub fn for_tcp(settings: &PluginSettings, endpoint: &Endpoint) -> Self {
        let opened = LOOPBACK.into_iter().filter(|_| endpoint.is_localhost());
        Self(opened.chain(settings.private_net.iter().copied()).collect())
    }

    pub fn opening(ranges: Vec<IpNet>) -> Self {
        Self(ranges)
    }

    /// A proxy does its own look-up. Ours is all that can be checked, where it works at all.
    pub async fn allows_behind_proxy(&self, url: &url::Url) -> bool {
        let Some(name) = url.domain() else { return true };
        look_up(name).await.unwrap_or_default().iter().all(|address| self.allows(address.ip()))
    }

    /// Whether a connection to this host and port could end at an operator's console. What a name leads to
    /// can change between two look-ups, so any name counts that this filter would let lead to this machine.
    pub fn may_lead_to_console(&self, host: &url::Host<impl AsRef<str>>, port: u16) -> bool {
        const OWN: [Ipv4Addr; 2] = [Ipv4Addr::LOCALHOST, Ipv4Addr::UNSPECIFIED];
        let is_own = |address: IpAddr| destination(address).is_loopback() || destination(address).is_unspecified();
        let may_be_own = match host {
            url::Host::Domain(_) => OWN.iter().any(|own| self.allows(own.to_ipv6_mapped().into())),
            url::Host::Ipv4(address) => is_own((*address).into()),
            url::Host::Ipv6(address) => is_own((*address).into()),
        };
        may_be_own && crate::consoles::is_on(port)
    }

    pub fn allows(&self, address: IpAddr) -> bool {
        is_public(address)
            || self.0.iter().any(|range| range.contains(&address) || range.contains(&destination(address)))
    }
}

#[derive(Debug)]
pub enum Unresolved {
    Private,
    Unknown,
}

impl std::fmt::Display for Unresolved {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Debug::fmt(self, f)
    }
}

impl std::error::Error for Unresolved {}

/// A look-up that has begun cannot be stopped, so it keeps `held` until it ends, even if it is given up.
/// A name that is unknown has no addresses.
pub async fn look_up_holding<T: Send + 'static>(name: String, held: T) -> Result<(Vec<SocketAddr>, T), Unresolved> {
    let look_up = move || ((name, 0).to_socket_addrs().into_iter().flatten().collect(), held);
    AbortOnDropHandle::new(tokio::task::spawn_blocking(look_up)).await.map_err(|_| Unresolved::Unknown)
}

async fn look_up(name: &str) -> Result<Vec<SocketAddr>, Unresolved> {
    let (addresses, ()) = look_up_holding(name.into(), ()).await?;
    if addresses.is_empty() { Err(Unresolved::Unknown) } else { Ok(addresses) }
}

async fn look_up_allowed(name: &str, filter: &Filter) -> Result<Vec<SocketAddr>, Unresolved> {
    let mut addresses = look_up(name).await?;
    addresses.retain(|address| filter.allows(address.ip()));
    if addresses.is_empty() { Err(Unresolved::Private) } else { Ok(addresses) }
}

/// The client connects to just the addresses that this returns, and checks TLS against the name.
impl Resolve for Filter {
    fn resolve(&self, name: Name) -> Resolving {
        let filter = self.clone();
        Box::pin(async move { Ok(Box::new(look_up_allowed(name.as_str(), &filter).await?.into_iter()) as Addrs) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allowed(settings: &str, port: u16, address: &str) -> bool {
        Filter::new(&toml::from_str(settings).unwrap(), port).allows(address.parse().unwrap())
    }

    #[test]
    fn only_public_addresses_pass_without_a_grant() {
        for address in [
            "0.0.0.0",
            "10.1.2.3",
            "100.64.0.1",
            "127.0.0.1",
            "169.254.169.254",
            "172.31.255.255",
            "192.168.0.1",
            "198.19.0.1",
            "224.0.0.1",
            "255.255.255.255",
            "::",
            "::1",
            "fe80::1",
            "fd00:ec2::254",
            "ff02::1",
            "2001::1",
            "::ffff:127.0.0.1",
            "::127.0.0.1",
            "64:ff9b::a9fe:a9fe",
            "64:ff9b:1::1",
            "2002:c0a8:1::",
        ] {
            assert!(!allowed("", 443, address), "{address}");
        }
        for address in [
            "1.1.1.1",
            "172.32.0.1",
            "100.128.0.1",
            "2606:4700::1",
            "::ffff:1.1.1.1",
            "64:ff9b::101:101",
            "2002:101:101::",
        ] {
            assert!(allowed("", 443, address), "{address}");
        }
    }

    #[test]
    fn grants_open_just_what_they_name() {
        let settings = "private_net = ['10.20.0.0/16']\nnet = ['http://127.0.0.1:8080']";
        assert!(allowed(settings, 443, "10.20.1.1") && allowed(settings, 443, "::ffff:10.20.1.1"));
        assert!(!allowed(settings, 443, "10.21.1.1"));
        assert!(allowed(settings, 8080, "127.0.0.1"));
        assert!(!allowed(settings, 443, "127.0.0.1") && !allowed(settings, 8080, "127.0.0.2"));
    }
}
