//! A UDP socket that the runtime watches only for arrivals.
//!
//! tokio's own is watched for room to send too, and on Linux each packet that leaves then wakes the thread.

use std::{
    io,
    task::{Context, Poll, ready},
};

use socket2::SockRef;
use tokio::io::Interest;

#[cfg(unix)]
pub(super) struct UdpReader(tokio::io::unix::AsyncFd<std::net::UdpSocket>);

#[cfg(unix)]
impl UdpReader {
    #[allow(unsafe_code, reason = "tokio cannot know that the descriptor stays open")]
    pub fn new(socket: std::net::UdpSocket) -> io::Result<Self> {
        // SAFETY: a socket keeps its one descriptor open until it is dropped, and this one is never replaced.
        let watched =
            unsafe { tokio::io::unix::AsyncFd::register_with_interest(socket, Interest::READABLE) };
        Ok(Self(watched?))
    }

    fn poll_ready(&self, context: &mut Context) -> Poll<io::Result<()>> {
        self.0.poll_read_ready(context).map_ok(drop)
    }

    fn try_read<T>(&self, read: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
        self.0.try_io(Interest::READABLE, |_| read())
    }
}

#[cfg(windows)]
pub(super) struct UdpReader(tokio::net::UdpSocket);

#[cfg(windows)]
impl UdpReader {
    pub fn new(socket: std::net::UdpSocket) -> io::Result<Self> {
        tokio::net::UdpSocket::from_std(socket).map(Self)
    }

    fn poll_ready(&self, context: &mut Context) -> Poll<io::Result<()>> {
        self.0.poll_recv_ready(context)
    }

    fn try_read<T>(&self, read: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
        self.0.try_io(Interest::READABLE, read)
    }
}

impl UdpReader {
    pub fn socket(&self) -> SockRef<'_> {
        SockRef::from(&self.0)
    }

    /// Calls `read` whenever a packet may be waiting, until it finds one.
    pub fn poll_read<T>(
        &self,
        context: &mut Context,
        mut read: impl FnMut() -> io::Result<T>,
    ) -> Poll<io::Result<T>> {
        loop {
            ready!(self.poll_ready(context))?;
            match self.try_read(&mut read) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                result => return Poll::Ready(result),
            }
        }
    }
}
