//! A connection as WASI's two streams. Bytes are moved within the guest's own calls, and a task takes
//! over only while the server is slow to read.

use bytes::{Bytes, BytesMut};
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, ready};
use parking_lot::Mutex;
use std::future::poll_fn;
use std::io;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{self, Context, Poll, Waker};
use tokio::io::{AsyncReadExt, AsyncWriteExt, ReadHalf, WriteHalf};
use toolbay_core::egress::{Duplex, Tunnel};
use toolbay_core::limits::{Charge, MemoryCharge};
use wasmtime_wasi::p2::bindings::sockets::network::ErrorCode;
use wasmtime_wasi::p2::bindings::sockets::tcp::ShutdownType;
use wasmtime_wasi::p2::{
    DynInputStream, DynOutputStream, InputStream, OutputStream, Pollable, StreamError, StreamResult,
};

const CHUNK: usize = 64 << 10;
/// The most that the host holds for one connection: a chunk in each direction.
pub const BUFFERS: usize = 2 * CHUNK;

type Writer = WriteHalf<Box<dyn Duplex>>;

/// WASI keeps a socket until its streams are dropped, so the charges here cover those too.
pub struct Connection {
    input: Input,
    output: Output,
    is_finished: AtomicBool,
    _charges: (Charge, MemoryCharge),
}

impl Connection {
    pub fn new(tunnel: Tunnel, buffers: MemoryCharge) -> Self {
        let (server, descriptor) = tunnel.into_parts();
        let (reader, writer) = tokio::io::split(server);
        let receiving = Receiving { reader: Some(reader), received: BytesMut::new(), failure: None };
        Self {
            input: Input(Arc::new(receiving.into())),
            output: Output(Arc::new(Sending::Idle(writer).into())),
            is_finished: AtomicBool::new(false),
            _charges: (descriptor, buffers),
        }
    }

    pub fn streams(&self) -> (DynInputStream, DynOutputStream) {
        (Box::new(self.input.clone()), Box::new(self.output.clone()))
    }

    pub fn shut_down(&self, direction: ShutdownType) {
        if direction != ShutdownType::Send {
            let mut receiving = self.input.0.lock();
            receiving.reader = None;
            receiving.received.clear();
        }
        // Finishing twice would put one more task behind the first.
        if direction != ShutdownType::Receive && !self.is_finished.swap(true, Relaxed) {
            self.output.0.lock().finish();
        }
    }
}

fn without_waiting() -> Context<'static> {
    Context::from_waker(Waker::noop())
}

fn stream_error(failure: Option<io::Error>) -> StreamError {
    failure.map_or(StreamError::Closed, |error| StreamError::LastOperationFailed(ErrorCode::from(error).into()))
}

struct Receiving {
    /// Absent once nothing more will come.
    reader: Option<ReadHalf<Box<dyn Duplex>>>,
    received: BytesMut,
    failure: Option<io::Error>,
}

impl Receiving {
    fn poll_ready(&mut self, cx: &mut Context) -> Poll<()> {
        let Some(reader) = self.reader.as_mut().filter(|_| self.received.is_empty()) else { return Poll::Ready(()) };
        self.received.reserve(CHUNK / 2);
        let count = task::ready!(pin!(reader.read_buf(&mut self.received)).poll(cx));
        if !matches!(count, Ok(1..)) {
            self.reader = None;
            self.failure = count.err();
        }
        Poll::Ready(())
    }
}

#[derive(Clone)]
struct Input(Arc<Mutex<Receiving>>);

#[async_trait::async_trait]
impl Pollable for Input {
    async fn ready(&mut self) {
        poll_fn(|cx| self.0.lock().poll_ready(cx)).await;
    }
}

impl InputStream for Input {
    fn read(&mut self, size: usize) -> StreamResult<Bytes> {
        let mut receiving = self.0.lock();
        _ = receiving.poll_ready(&mut without_waiting());
        if receiving.received.is_empty() && receiving.reader.is_none() {
            return Err(stream_error(receiving.failure.take()));
        }
        let size = size.min(receiving.received.len());
        Ok(receiving.received.split_to(size).freeze())
    }
}

/// Work on the way out. It gives the writer back, unless it has ended the stream.
type Work = BoxFuture<'static, io::Result<Option<Writer>>>;

enum Sending {
    Idle(Writer),
    Busy(Work),
    Closed(Option<io::Error>),
}

impl Sending {
    /// Does as much as it can at once. The rest must go on while the guest waits for something else.
    fn start(mut work: Work) -> Self {
        match work.poll_unpin(&mut without_waiting()) {
            Poll::Ready(outcome) => Self::after(outcome),
            Poll::Pending => Self::Busy(wasmtime_wasi::runtime::spawn(work).boxed()),
        }
    }

    fn after(outcome: io::Result<Option<Writer>>) -> Self {
        match outcome {
            Ok(Some(writer)) => Self::Idle(writer),
            ended => Self::Closed(ended.err()),
        }
    }

    fn poll_ready(&mut self, cx: &mut Context) -> Poll<()> {
        if let Self::Busy(work) = self {
            *self = Self::after(task::ready!(work.poll_unpin(cx)));
        }
        Poll::Ready(())
    }

    /// Ends the stream after what has been written.
    fn finish(&mut self) {
        let earlier: Work = match std::mem::replace(self, Self::Closed(None)) {
            Self::Idle(writer) => ready(Ok(Some(writer))).boxed(),
            Self::Busy(work) => work,
            Self::Closed(_) => return,
        };
        *self = Self::start(Box::pin(async move {
            if let Some(mut writer) = earlier.await? {
                writer.shutdown().await?;
            }
            Ok(None)
        }));
    }
}

#[derive(Clone)]
struct Output(Arc<Mutex<Sending>>);

#[async_trait::async_trait]
impl Pollable for Output {
    async fn ready(&mut self) {
        poll_fn(|cx| self.0.lock().poll_ready(cx)).await;
    }
}

#[async_trait::async_trait]
impl OutputStream for Output {
    fn check_write(&mut self) -> StreamResult<usize> {
        let mut sending = self.0.lock();
        _ = sending.poll_ready(&mut without_waiting());
        match &mut *sending {
            Sending::Idle(_) => Ok(CHUNK),
            Sending::Busy(_) => Ok(0),
            Sending::Closed(failure) => Err(stream_error(failure.take())),
        }
    }

    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        if bytes.len() > self.check_write()? {
            return Err(StreamError::trap("it wrote more to a socket than `check-write` allowed"));
        }
        let mut sending = self.0.lock();
        *sending = match std::mem::replace(&mut *sending, Sending::Closed(None)) {
            Sending::Idle(mut writer) => Sending::start(Box::pin(async move {
                writer.write_all(&bytes).await?;
                writer.flush().await?;
                Ok(Some(writer))
            })),
            unchanged => unchanged,
        };
        Ok(())
    }

    /// Each write is flushed as it is made.
    fn flush(&mut self) -> StreamResult<()> {
        self.check_write().map(drop)
    }

    /// What was written before the stream is dropped still goes out.
    async fn cancel(&mut self) {
        self.ready().await;
    }
}
