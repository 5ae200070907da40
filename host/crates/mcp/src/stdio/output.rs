//! Standard output, which no sender ever waits for: a client may write much before it reads.
//!
//! What the pipe has room for is written on the spot, and a thread of its own writes the rest.

use crate::protocol::Outlet;
use bytes::Bytes;
use parking_lot::{Condvar, Mutex, MutexGuard};
use std::fs::File;
use std::io::{self, Write};
use std::sync::Arc;
use std::time::Duration;
use tokio_util::sync::CancellationToken;

/// A pipe that reports room takes this much without blocking.
const AT_ONCE: usize = if cfg!(target_os = "linux") { 4096 } else { 512 };
const USUAL_PIPE: usize = 64 << 10;
/// With this much unwritten, notices wait; with `STALLED`, so does reading, and progress and logs are dropped.
const CONGESTED: usize = 1 << 20;
const STALLED: usize = 32 << 20;

pub struct Output {
    file: File,
    queue: Mutex<Queue>,
    changed: Condvar,
    closed: CancellationToken,
}

#[derive(Default)]
struct Queue {
    /// In order: what the thread is writing, then `parts`, then `tail`.
    is_writing: bool,
    parts: Vec<Bytes>,
    tail: Vec<u8>,
    unwritten: usize,
}

impl Queue {
    /// Small messages are copied together, so that many go out in one write.
    fn push(&mut self, message: Bytes) {
        self.unwritten += message.len() + 1;
        if message.len() > 4 * AT_ONCE {
            self.parts.extend([std::mem::take(&mut self.tail).into(), message]);
        } else {
            self.tail.extend_from_slice(&message);
        }
        self.tail.push(b'\n');
    }
}

impl Output {
    pub fn start() -> io::Result<Arc<Self>> {
        // The standard handle would add a buffer and a lock of its own.
        #[cfg(unix)]
        let file = std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned()?.into();
        #[cfg(windows)]
        let file = std::os::windows::io::AsHandle::as_handle(&io::stdout()).try_clone_to_owned()?.into();
        let output =
            Arc::new(Self { file, queue: Mutex::default(), changed: Condvar::new(), closed: CancellationToken::new() });
        let own = output.clone();
        std::thread::Builder::new().name("stdout".into()).spawn(move || own.write_for_good())?;
        Ok(output)
    }

    fn write_for_good(&self) {
        let mut queue = self.queue.lock();
        loop {
            self.changed.wait_while(&mut queue, |queue| !queue.is_writing);
            let mut parts = std::mem::take(&mut queue.parts);
            let tail = std::mem::take(&mut queue.tail);
            parts.push(tail.into());
            for part in parts {
                if part.len() > USUAL_PIPE {
                    self.widen_pipe();
                }
                if MutexGuard::unlocked(&mut queue, || (&self.file).write_all(&part)).is_err() {
                    self.closed.cancel();
                }
                queue.unwritten -= part.len();
            }
            queue.is_writing = queue.unwritten > 0;
            self.changed.notify_all();
        }
    }

    /// Through a narrow pipe, the host and the client wake each other many times for one large result. A user's
    /// pipes share an allowance, so only a host that has such a result asks for more, and does without if refused.
    fn widen_pipe(&self) {
        #[cfg(target_os = "linux")]
        {
            const WIDE_PIPE: usize = 512 << 10;
            if rustix::pipe::fcntl_getpipe_size(&self.file).is_ok_and(|size| size < WIDE_PIPE) {
                _ = rustix::pipe::fcntl_setpipe_size(&self.file, WIDE_PIPE);
            }
        }
    }

    #[cfg(unix)]
    fn has_room(&self) -> bool {
        use rustix::event::{PollFd, PollFlags, Timespec, poll};
        poll(&mut [PollFd::new(&self.file, PollFlags::OUT)], Some(&Timespec::default())) == Ok(1)
    }

    #[cfg(not(unix))]
    fn has_room(&self) -> bool {
        false
    }

    /// Writes what it can without waiting. Linux does that in one call for a socket, and from 6.4 for a pipe.
    fn write_at_once(&self, bytes: &[u8]) -> Option<usize> {
        #[cfg(target_os = "linux")]
        {
            const OWN_POSITION: u64 = u64::MAX;
            let flags = rustix::io::ReadWriteFlags::NOWAIT;
            if let Ok(count) = rustix::io::pwritev2(&self.file, &[io::IoSlice::new(bytes)], OWN_POSITION, flags) {
                return Some(count);
            }
        }
        self.has_room().then(|| (&self.file).write(&bytes[..bytes.len().min(AT_ONCE)]).ok())?
    }

    fn flush(&self, queue: &mut Queue) {
        while !queue.is_writing && queue.unwritten > 0 {
            match queue.parts.is_empty().then(|| self.write_at_once(&queue.tail)).flatten() {
                Some(count) if count > 0 => {
                    queue.tail.drain(..count);
                    queue.unwritten -= count;
                }
                _ => {
                    queue.is_writing = true;
                    self.changed.notify_all();
                }
            }
        }
    }

    /// Queues a reply that may wait for those of the requests that have already been read.
    pub fn hold(&self, message: Bytes) {
        let mut queue = self.queue.lock();
        queue.push(message);
        // Half of a full write, so that the client has replies to work on while we run the rest.
        if queue.unwritten >= AT_ONCE / 2 {
            self.flush_and_wait_for_room(&mut queue);
        }
    }

    /// The reader calls this before it reads more, so a client that does not read is not read from either.
    pub fn flush_held(&self) {
        self.flush_and_wait_for_room(&mut self.queue.lock());
    }

    fn flush_and_wait_for_room(&self, queue: &mut MutexGuard<Queue>) {
        self.flush(queue);
        self.changed.wait_while(queue, |queue| queue.is_writing && queue.unwritten > STALLED);
    }

    /// Waits until all is written, or for so long.
    pub fn drain(&self, time: Duration) {
        let mut queue = self.queue.lock();
        self.flush(&mut queue);
        self.changed.wait_while_for(&mut queue, |queue| queue.is_writing, time);
    }

    pub async fn closed(&self) {
        self.closed.cancelled().await;
    }
}

impl Outlet for Output {
    fn send(&self, message: Bytes) {
        let mut queue = self.queue.lock();
        queue.push(message);
        self.flush(&mut queue);
    }

    fn is_congested(&self) -> bool {
        self.queue.lock().unwritten > CONGESTED
    }

    fn is_full(&self) -> bool {
        self.queue.lock().unwritten > STALLED
    }
}
