//! `wasi:sockets`, for the entries of `tcp`. The guest holds no socket of the system's: the call's
//! egress makes each connection, with the rules and the proxy that a server's process has.

mod names;
mod options;
mod streams;

use crate::state::State;
use futures_util::FutureExt;
use futures_util::future::{MaybeDone, maybe_done};
use options::Options;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::pin::Pin;
use streams::Connection;
use toolbay_core::egress::{self, Tunnel};
use toolbay_core::model::{Denial, Fault};
use wasmtime::component::{Linker, LinkerInstance, Resource, ResourceType};
use wasmtime_wasi::p2::bindings::sockets::network::{ErrorCode, IpAddressFamily, IpSocketAddress};
use wasmtime_wasi::p2::bindings::sockets::tcp::ShutdownType;
use wasmtime_wasi::p2::{DynInputStream, DynOutputStream, Network, Pollable, UdpSocket, subscribe};
use wasmtime_wasi::runtime::AbortOnDropJoinHandle;

type Handle = Resource<Socket>;
type Streams = (Resource<DynInputStream>, Resource<DynOutputStream>);
/// What a WASI function returns to the guest, unless it traps.
type Returned<T> = wasmtime::Result<Result<T, ErrorCode>>;

struct Socket {
    family: IpAddressFamily,
    phase: Phase,
    options: Options,
}

enum Phase {
    New,
    Connecting(SocketAddr, MaybeDone<AbortOnDropJoinHandle<Result<Tunnel, egress::Error>>>),
    Connected(SocketAddr, Connection),
    Failed,
}

#[async_trait::async_trait]
impl Pollable for Socket {
    async fn ready(&mut self) {
        if let Phase::Connecting(_, connecting) = &mut self.phase {
            connecting.await;
        }
    }
}

pub fn add_to_linker(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    names::add_to_linker(linker)?;
    let mut udp = linker.instance("wasi:sockets/udp-create-socket@0.2.12")?;
    udp.func_wrap("create-udp-socket", |store, (_,): (IpAddressFamily,)| {
        Ok((denied::<Resource<UdpSocket>>(store.data(), Denial::Udp),))
    })?;
    let mut create = linker.instance("wasi:sockets/tcp-create-socket@0.2.12")?;
    create.func_wrap("create-tcp-socket", |mut store, (family,): (IpAddressFamily,)| {
        let socket = Socket { family, phase: Phase::New, options: Options::default() };
        Ok((Ok::<_, ErrorCode>(store.data_mut().table.push(socket)?),))
    })?;

    let mut tcp = linker.instance("wasi:sockets/tcp@0.2.12")?;
    tcp.resource("tcp-socket", ResourceType::host::<Socket>(), |mut store, handle| {
        store.data_mut().table.delete(Handle::new_own(handle))?;
        Ok(())
    })?;
    add_connecting(&mut tcp)?;
    add_listening(&mut tcp)?;
    options::add_to_linker(&mut tcp)
}

type ToAddress = (Handle, Resource<Network>, IpSocketAddress);

fn add_connecting(tcp: &mut LinkerInstance<State>) -> wasmtime::Result<()> {
    tcp.func_wrap("[method]tcp-socket.start-connect", |mut store, (socket, _, address): ToAddress| {
        Ok((start_connecting(store.data_mut(), &socket, address.into())?,))
    })?;
    tcp.func_wrap("[method]tcp-socket.finish-connect", |mut store, (socket,): (Handle,)| {
        Ok((finish_connecting(store.data_mut(), &socket)?,))
    })?;
    tcp.func_wrap("[method]tcp-socket.subscribe", |mut store, (socket,): (Handle,)| {
        Ok((subscribe(&mut store.data_mut().table, socket)?,))
    })?;
    tcp.func_wrap("[method]tcp-socket.shutdown", |store, (socket, direction): (Handle, ShutdownType)| {
        let connection = store.data().table.get(&socket)?.connected();
        Ok((connection.map(|(_, connection)| connection.shut_down(direction)),))
    })?;
    tcp.func_wrap("[method]tcp-socket.address-family", |store, (socket,): (Handle,)| {
        Ok((store.data().table.get(&socket)?.family,))
    })?;
    tcp.func_wrap("[method]tcp-socket.remote-address", |store, (socket,): (Handle,)| {
        Ok((store.data().table.get(&socket)?.connected().map(|(remote, _)| IpSocketAddress::from(remote)),))
    })?;
    // The host's own address is none of the plugin's business.
    tcp.func_wrap("[method]tcp-socket.local-address", |store, (socket,): (Handle,)| {
        let unspecified = |remote: SocketAddr| match remote {
            SocketAddr::V4(_) => SocketAddr::from((Ipv4Addr::UNSPECIFIED, 0)),
            SocketAddr::V6(_) => SocketAddr::from((Ipv6Addr::UNSPECIFIED, 0)),
        };
        let connection = store.data().table.get(&socket)?.connected();
        Ok((connection.map(|(remote, _)| IpSocketAddress::from(unspecified(remote))),))
    })
}

fn add_listening(tcp: &mut LinkerInstance<State>) -> wasmtime::Result<()> {
    tcp.func_wrap("[method]tcp-socket.start-bind", |store, _: ToAddress| {
        Ok((denied::<()>(store.data(), Denial::Listen),))
    })?;
    tcp.func_wrap("[method]tcp-socket.start-listen", |store, _: (Handle,)| {
        Ok((denied::<()>(store.data(), Denial::Listen),))
    })?;
    for name in ["[method]tcp-socket.finish-bind", "[method]tcp-socket.finish-listen"] {
        tcp.func_wrap(name, |_, _: (Handle,)| Ok((Err::<(), _>(ErrorCode::NotInProgress),)))?;
    }
    tcp.func_wrap("[method]tcp-socket.accept", |_, _: (Handle,)| {
        Ok((Err::<(Handle, Resource<DynInputStream>, Resource<DynOutputStream>), _>(ErrorCode::InvalidState),))
    })?;
    tcp.func_wrap("[method]tcp-socket.is-listening", |_, _: (Handle,)| Ok((false,)))?;
    tcp.func_wrap("[method]tcp-socket.set-listen-backlog-size", |_, _: (Handle, u64)| {
        Ok((Err::<(), _>(ErrorCode::NotSupported),))
    })
}

impl Socket {
    fn connected(&self) -> Result<(SocketAddr, &Connection), ErrorCode> {
        match &self.phase {
            Phase::Connected(remote, connection) => Ok((*remote, connection)),
            _ => Err(ErrorCode::InvalidState),
        }
    }
}

fn denied<T>(state: &State, denial: Denial) -> Result<T, ErrorCode> {
    state.deny(denial);
    Err(ErrorCode::AccessDenied)
}

fn start_connecting(state: &mut State, socket: &Handle, remote: SocketAddr) -> Returned<()> {
    if !matches!(state.table.get(socket)?.phase, Phase::New) {
        return Ok(Err(ErrorCode::InvalidState));
    }
    let granted = &state.config().settings.tcp;
    let endpoint = names::endpoint_at(granted, remote);
    let Some(context) = state.context.as_ref().filter(|_| granted.contains(&endpoint)) else {
        return Ok(denied(state, Denial::Tcp(endpoint.to_string())));
    };
    let egress = context.egress();
    let connecting = wasmtime_wasi::runtime::spawn(async move { egress.connect(&endpoint).await });
    state.table.get_mut(socket)?.phase = Phase::Connecting(remote, maybe_done(connecting));
    Ok(Ok(()))
}

fn finish_connecting(state: &mut State, handle: &Handle) -> Returned<Streams> {
    let config = state.config().clone();
    let socket = state.table.get_mut(handle)?;
    let Phase::Connecting(remote, connecting) = &mut socket.phase else { return Ok(Err(ErrorCode::NotInProgress)) };
    let remote = *remote;
    (&mut *connecting).now_or_never();
    let Some(outcome) = Pin::new(connecting).take_output() else { return Ok(Err(ErrorCode::WouldBlock)) };
    socket.phase = Phase::Failed;
    let tunnel = match outcome {
        Ok(tunnel) => tunnel,
        Err(error) => return Ok(Err(error_code(error))),
    };
    let buffers = config.charge_memory(streams::BUFFERS).map_err(Fault::Exceeded)?;
    let connection = Connection::new(tunnel, buffers);
    let (input, output) = connection.streams();
    socket.phase = Phase::Connected(remote, connection);
    Ok(Ok((state.table.push_child(input, handle)?, state.table.push_child(output, handle)?)))
}

fn error_code(error: egress::Error) -> ErrorCode {
    use egress::Error::*;
    match error {
        Denied | PrivateAddress => ErrorCode::AccessDenied,
        InvalidUrl => ErrorCode::InvalidArgument,
        // WASI has no code for a name that proves unknown only now.
        UnknownName | Proxy | NoClient | Certificate => ErrorCode::RemoteUnreachable,
        ConnectTimeout => ErrorCode::Timeout,
        Refused => ErrorCode::ConnectionRefused,
        Terminated | Incomplete => ErrorCode::ConnectionReset,
    }
}
