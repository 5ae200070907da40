//! The connections that a sandbox tried to make to ports on which nothing listens.
//!
//! The kernel answers each with a reset whose sequence number is zero. A raw socket in the sandbox's
//! network gets those packets, and each names the address and port that were tried.

use rustix::net::{AddressFamily, RecvFlags, SocketFlags, SocketType, ipproto};
use std::io;
use std::net::{Ipv4Addr, SocketAddrV4};
use std::os::fd::{AsRawFd, OwnedFd};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

/// The offsets in a packet whose IPv4 header has no options, as the kernel's resets have none.
const SOURCE_ADDRESS: usize = 12;
const SOURCE_PORT: usize = 20;
const SEQUENCE_NUMBER: u32 = 24;
const FLAGS: u32 = 33;
const RESET_AND_ACKNOWLEDGE: u32 = 0x14;

pub struct Refusals(AsyncFd<OwnedFd>);

/// Opens the socket. It needs the launcher's capabilities.
pub(super) fn open() -> io::Result<OwnedFd> {
    use libc::{BPF_ABS, BPF_B, BPF_JEQ, BPF_JMP, BPF_LD, BPF_RET, BPF_W, sock_filter};
    let flags = SocketFlags::CLOEXEC | SocketFlags::NONBLOCK;
    let socket = rustix::net::socket_with(AddressFamily::INET, SocketType::RAW, flags, Some(ipproto::TCP))?;
    let step = |code: u32, k: u32, skip_if_false: u8| sock_filter { code: code as u16, jt: 0, jf: skip_if_false, k };
    let mut steps = [
        step(BPF_LD | BPF_B | BPF_ABS, FLAGS, 0),
        step(BPF_JMP | BPF_JEQ, RESET_AND_ACKNOWLEDGE, 3),
        step(BPF_LD | BPF_W | BPF_ABS, SEQUENCE_NUMBER, 0),
        step(BPF_JMP | BPF_JEQ, 0, 1),
        step(BPF_RET, 40, 0),
        step(BPF_RET, 0, 0),
    ];
    let program = libc::sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
    let size = size_of_val(&program) as libc::socklen_t;
    // SAFETY: the kernel copies the program, which lives until the call has returned.
    let result = unsafe {
        libc::setsockopt(
            socket.as_raw_fd(),
            libc::SOL_SOCKET,
            libc::SO_ATTACH_FILTER,
            (&raw const program).cast(),
            size,
        )
    };
    if result == 0 { Ok(socket) } else { Err(io::Error::last_os_error()) }
}

fn receive(socket: &OwnedFd, flags: RecvFlags) -> io::Result<SocketAddrV4> {
    let mut packet = [0; 40];
    rustix::net::recv(socket, &mut packet, flags)?;
    let address: [u8; 4] = std::array::from_fn(|at| packet[SOURCE_ADDRESS + at]);
    let port = u16::from_be_bytes([packet[SOURCE_PORT], packet[SOURCE_PORT + 1]]);
    Ok(SocketAddrV4::new(Ipv4Addr::from(address), port))
}

impl Refusals {
    pub(super) fn new(socket: OwnedFd) -> io::Result<Self> {
        // SAFETY: the descriptor is owned, so it stays open and the same for as long as it is registered.
        Ok(Self(unsafe { AsyncFd::register_with_interest(socket, Interest::READABLE) }?))
    }

    /// Returns once there is one to take.
    pub async fn wait(&self) -> io::Result<()> {
        self.0.async_io(Interest::READABLE, |socket| receive(socket, RecvFlags::PEEK)).await.map(drop)
    }

    /// The next one, if it has happened already.
    pub fn take(&self) -> Option<SocketAddrV4> {
        receive(self.0.get_ref(), RecvFlags::empty()).ok()
    }
}
