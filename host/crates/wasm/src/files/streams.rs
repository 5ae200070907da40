//! Streams that write to a file. The host keeps what is written until a thread has passed it on, and
//! WASI's own stream takes a write of any size. So each write is charged first.

use super::Returned;
use super::tmp::{Room, Tmp};
use crate::state::State;
use bytes::Bytes;
use std::fs::File;
use std::io;
use std::sync::{Arc, Weak};
use toolbay_core::config::PluginConfig;
use toolbay_core::kind::Context;
use toolbay_core::limits::MemoryCharge;
use toolbay_core::model::{Denial, Fault};
use wasmtime::component::Resource;
use wasmtime_wasi::filesystem::WasiFilesystemView;
use wasmtime_wasi::p2::bindings::filesystem::types::{Descriptor, HostDescriptor};
use wasmtime_wasi::p2::{DynOutputStream, OutputStream, Pollable, StreamError, StreamResult};

/// What `check-write` offers. A write within that is a stream's small buffer, which `handles` bounds.
const OFFERED: usize = 64 << 10;

/// With no offset, the stream appends.
pub fn open(
    state: &mut State,
    descriptor: Resource<Descriptor>,
    offset: Option<u64>,
) -> Returned<Resource<DynOutputStream>> {
    let target = match state.tmp_around(&descriptor)? {
        Some(tmp) => {
            let file = state.file_of(&descriptor)?.clone();
            Target::Tmp(TmpFile { tmp, file, offset, call: state.context.as_ref().map(Arc::downgrade) })
        }
        None => Target::Granted(state.config().clone()),
    };
    let opened = match offset {
        Some(offset) => state.filesystem().write_via_stream(descriptor, offset),
        None => state.filesystem().append_via_stream(descriptor),
    };
    let stream = match state.returned(opened)? {
        Ok(stream) => state.table.delete(stream)?,
        Err(code) => return Ok(Err(code)),
    };
    Ok(Ok(state.table.push::<DynOutputStream>(Box::new(ChargedStream { stream, target, unwritten: None }))?))
}

enum Target {
    Granted(Arc<PluginConfig>),
    Tmp(TmpFile),
}

struct TmpFile {
    tmp: Arc<Tmp>,
    file: Arc<File>,
    offset: Option<u64>,
    /// The call that opened the stream, which a reused instance's stream may outlive.
    call: Option<Weak<dyn Context>>,
}

/// The charge for one write.
enum Held {
    Memory { _charge: MemoryCharge },
    Room { _room: Room },
}

impl Target {
    fn charge(&mut self, count: usize) -> StreamResult<Option<Held>> {
        match self {
            Self::Granted(_) if count <= OFFERED => Ok(None),
            Self::Granted(config) => match config.charge_memory(count) {
                Ok(charge) => Ok(Some(Held::Memory { _charge: charge })),
                Err(limit) => Err(StreamError::Trap(Fault::Exceeded(limit).into())),
            },
            Self::Tmp(file) => Ok(Some(Held::Room { _room: file.make_room(count as u64)? })),
        }
    }
}

impl TmpFile {
    fn make_room(&mut self, count: u64) -> StreamResult<Room> {
        let end = self.offset.map(|offset| offset.saturating_add(count));
        let Some(room) = self.tmp.make_room_to_write(&self.file, count, end.unwrap_or(0)) else {
            if let Some(call) = self.call.as_ref().and_then(Weak::upgrade) {
                call.deny(Denial::TmpSize);
            }
            return Err(StreamError::LastOperationFailed(no_space().into()));
        };
        self.offset = end;
        Ok(room)
    }
}

/// WASI gives the guest the code of the system's own number.
fn no_space() -> io::Error {
    #[cfg(unix)]
    return rustix::io::Errno::NOSPC.into();
    #[cfg(not(unix))]
    io::ErrorKind::StorageFull.into()
}

struct ChargedStream {
    stream: DynOutputStream,
    target: Target,
    /// WASI's stream takes one write at a time.
    unwritten: Option<Held>,
}

#[async_trait::async_trait]
impl Pollable for ChargedStream {
    async fn ready(&mut self) {
        self.stream.ready().await;
        self.unwritten = None;
    }
}

#[async_trait::async_trait]
impl OutputStream for ChargedStream {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        let held = self.target.charge(bytes.len())?;
        self.stream.write(bytes)?;
        self.unwritten = held;
        Ok(())
    }

    async fn blocking_write_and_flush(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.ready().await;
        let _held = self.target.charge(bytes.len())?;
        self.stream.blocking_write_and_flush(bytes).await
    }

    fn flush(&mut self) -> StreamResult<()> {
        self.stream.flush()
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        self.stream.check_write()
    }

    async fn cancel(&mut self) {
        self.stream.cancel().await;
    }
}
