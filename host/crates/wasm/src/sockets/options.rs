//! A socket's options. Drivers set these as a matter of course, and give up if that fails. So each is
//! kept and read back, though the host's own connection has the system's settings.

use super::Handle;
use crate::state::State;
use wasmtime::component::{Lift, LinkerInstance, Lower};
use wasmtime_wasi::p2::bindings::sockets::network::ErrorCode;

const NANOSECONDS: u64 = 1_000_000_000;

pub struct Options {
    keep_alive: bool,
    idle_time: u64,
    interval: u64,
    count: u32,
    hop_limit: u8,
    receive_buffer: u64,
    send_buffer: u64,
}

impl Default for Options {
    /// These are Linux's defaults.
    fn default() -> Self {
        Self {
            keep_alive: false,
            idle_time: 7200 * NANOSECONDS,
            interval: 75 * NANOSECONDS,
            count: 9,
            hop_limit: 64,
            receive_buffer: 128 << 10,
            send_buffer: 16 << 10,
        }
    }
}

pub fn add_to_linker(tcp: &mut LinkerInstance<State>) -> wasmtime::Result<()> {
    add(tcp, "keep-alive-enabled", |options| &mut options.keep_alive)?;
    add(tcp, "keep-alive-idle-time", |options| &mut options.idle_time)?;
    add(tcp, "keep-alive-interval", |options| &mut options.interval)?;
    add(tcp, "keep-alive-count", |options| &mut options.count)?;
    add(tcp, "hop-limit", |options| &mut options.hop_limit)?;
    add(tcp, "receive-buffer-size", |options| &mut options.receive_buffer)?;
    add(tcp, "send-buffer-size", |options| &mut options.send_buffer)
}

fn add<T: Copy + Lift + Lower + 'static>(
    tcp: &mut LinkerInstance<State>,
    name: &str,
    field: fn(&mut Options) -> &mut T,
) -> wasmtime::Result<()> {
    tcp.func_wrap(&format!("[method]tcp-socket.{name}"), move |mut store, (socket,): (Handle,)| {
        let options = &mut store.data_mut().table.get_mut(&socket)?.options;
        Ok((Ok::<_, ErrorCode>(*field(options)),))
    })?;
    tcp.func_wrap(&format!("[method]tcp-socket.set-{name}"), move |mut store, (socket, value): (Handle, T)| {
        *field(&mut store.data_mut().table.get_mut(&socket)?.options) = value;
        Ok((Ok::<_, ErrorCode>(()),))
    })
}
