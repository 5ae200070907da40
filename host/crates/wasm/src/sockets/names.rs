//! Looking up names. No name server is asked: a granted name gets an address that stands in for it.
//! The host looks the name up itself when the guest connects, and checks the very addresses that it uses.

use super::{Returned, denied};
use crate::state::State;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use toolbay_core::model::Denial;
use toolbay_core::settings::Endpoint;
use toolbay_core::text::is_plain_host;
use url::Host;
use wasmtime::component::{Linker, Resource, ResourceType};
use wasmtime_wasi::p2::bindings::sockets::network::{ErrorCode, IpAddress};
use wasmtime_wasi::p2::{Network, Pollable, subscribe};

/// The stand-in for the first entry of `tcp`. The range is set aside for tests, so no server has it.
const FIRST_ADDRESS: Ipv4Addr = Ipv4Addr::new(198, 18, 0, 1);
/// The longest name that DNS has.
const NAME_SIZE: usize = 254;

/// The one address of a name, until the guest has read it.
struct Answer(Option<IpAddr>);

#[async_trait::async_trait]
impl Pollable for Answer {
    async fn ready(&mut self) {}
}

pub fn add_to_linker(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    let mut names = linker.instance("wasi:sockets/ip-name-lookup@0.2.12")?;
    names.resource("resolve-address-stream", ResourceType::host::<Answer>(), |mut store, handle| {
        store.data_mut().table.delete(Resource::<Answer>::new_own(handle))?;
        Ok(())
    })?;
    names.func_wrap("resolve-addresses", |mut store, (_, name): (Resource<Network>, String)| {
        Ok((look_up(store.data_mut(), &name)?,))
    })?;
    names.func_wrap(
        "[method]resolve-address-stream.resolve-next-address",
        |mut store, (answer,): (Resource<Answer>,)| {
            let address = store.data_mut().table.get_mut(&answer)?.0.take();
            Ok((Ok::<_, ErrorCode>(address.map(IpAddress::from)),))
        },
    )?;
    names.func_wrap("[method]resolve-address-stream.subscribe", |mut store, (answer,): (Resource<Answer>,)| {
        Ok((subscribe(&mut store.data_mut().table, answer)?,))
    })
}

fn look_up(state: &mut State, name: &str) -> Returned<Resource<Answer>> {
    if name.len() > NAME_SIZE {
        return Ok(Err(ErrorCode::InvalidArgument));
    }
    if let Some(address) = address_of(&state.config().settings.tcp, name) {
        return Ok(Ok(state.table.push(Answer(Some(address)))?));
    }
    Ok(match Host::parse(name) {
        Ok(Host::Domain(name)) if is_plain_host(&name) => denied(state, Denial::TcpName(name)),
        _ => Err(ErrorCode::InvalidArgument),
    })
}

/// An address and `localhost` need no grant here, as their answers tell nothing. Connecting needs one.
fn address_of(granted: &[Endpoint], name: &str) -> Option<IpAddr> {
    if let Ok(address) = name.parse() {
        return Some(address);
    }
    match Host::parse(name).ok()? {
        Host::Ipv4(address) => Some(address.into()),
        Host::Ipv6(address) => Some(address.into()),
        Host::Domain(name) if name == "localhost" => Some(Ipv4Addr::LOCALHOST.into()),
        host => {
            let position = granted.iter().position(|endpoint| endpoint.host == host)?;
            Some(Ipv4Addr::from_bits(FIRST_ADDRESS.to_bits() + position as u32).into())
        }
    }
}

/// What a guest means by an address: the granted entry if there is one, and else what a denial should name.
pub fn endpoint_at(granted: &[Endpoint], remote: SocketAddr) -> Endpoint {
    let port = remote.port();
    let literal = match remote.ip() {
        IpAddr::V4(address) => Endpoint { host: Host::Ipv4(address), port },
        IpAddr::V6(address) => Endpoint { host: Host::Ipv6(address), port },
    };
    let named = match remote.ip() {
        _ if granted.contains(&literal) => None,
        IpAddr::V4(Ipv4Addr::LOCALHOST) => granted.iter().find(|entry| entry.is_localhost() && entry.port == port),
        IpAddr::V4(address) => {
            let position = address.to_bits().wrapping_sub(FIRST_ADDRESS.to_bits());
            granted.get(position as usize).filter(|entry| entry.address().is_none())
        }
        IpAddr::V6(_) => None,
    };
    named.map_or(literal, |entry| Endpoint { host: entry.host.clone(), port })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_leads_back_to_itself_and_to_no_other_entry() {
        let granted = ["10.0.0.1:1", "db.test:5432", "localhost:80", "cache.test:6379", "db.test:5433", "[::1]:9"];
        let granted: Vec<Endpoint> = granted.map(|text| text.to_owned().try_into().unwrap()).into();
        let meant = |name, port| {
            address_of(&granted, name).map(|address| endpoint_at(&granted, (address, port).into()).to_string())
        };
        for (name, port, expected) in [
            ("db.test", 5432, "db.test:5432"),
            ("DB.test", 5433, "db.test:5433"),
            ("db.test", 6379, "db.test:6379"),
            ("cache.test", 6379, "cache.test:6379"),
            ("localhost", 80, "localhost:80"),
            ("127.0.0.1", 80, "localhost:80"),
            ("127.0.0.2", 80, "127.0.0.2:80"),
            ("localhost", 81, "127.0.0.1:81"),
            ("::1", 9, "[::1]:9"),
            // The first entry is an address, so it has no stand-in.
            ("198.18.0.1", 1, "198.18.0.1:1"),
        ] {
            assert_eq!(meant(name, port).as_deref(), Some(expected));
        }
        assert_eq!([meant("other.test", 5432), meant("x.db.test", 5432), meant("", 1)], [None, None, None]);
    }
}
