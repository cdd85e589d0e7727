//! The seam between the tunnel and the programs on this machine. A simulation puts memory here.

use std::{
    io,
    net::{Ipv4Addr, SocketAddr},
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
    time::Duration,
};

use socket2::SockRef;
use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    net::{TcpListener, TcpStream, UdpSocket},
};

use crate::base::OrLog;

/// Some systems' usual buffers do not hold the largest packet.
const UDP_BUFFER_BYTES: usize = 1 << 20;

pub(crate) type Connecting = Pin<Box<dyn Future<Output = io::Result<Box<dyn Stream>>> + Send>>;

/// A machine's loopback interface. Port 0 stands for any that is free.
pub(crate) trait Loopback: Send + Sync {
    fn bind_udp(&self, port: u16) -> io::Result<Arc<dyn Datagrams>>;
    fn listen_tcp(&self, port: u16) -> io::Result<Box<dyn Listener>>;
    fn connect_tcp(&self, port: u16) -> Connecting;
}

/// A UDP socket.
pub(crate) trait Datagrams: Send + Sync {
    fn port(&self) -> u16;
    /// A packet that cannot be sent at once is lost.
    fn send(&self, packet: &[u8], to: SocketAddr);
    fn poll_receive(&self, context: &mut Context, buffer: &mut [u8]) -> Poll<Received>;
    /// Fails with `WouldBlock` only if no packet is waiting.
    fn try_receive(&self, buffer: &mut [u8]) -> Received;
}

/// A packet's length, and its sender.
pub(crate) type Received = io::Result<(usize, SocketAddr)>;

pub(crate) trait Listener: Send {
    fn port(&self) -> u16;
    fn poll_accept(&mut self, context: &mut Context) -> Poll<io::Result<Box<dyn Stream>>>;
}

/// A TCP connection.
pub(crate) trait Stream: AsyncRead + AsyncWrite + Send + Unpin {
    /// Has the program see a reset, so that it cannot take a broken connection for a finished one.
    fn reset(self: Box<Self>);
}

pub(crate) fn address_of(port: u16) -> SocketAddr {
    (Ipv4Addr::LOCALHOST, port).into()
}

/// The operating system's. A socket is bound on the game's thread, so that a failure can be
/// returned to it, and joins the network thread's runtime when it is first polled.
pub(super) struct SystemLoopback;

impl Loopback for SystemLoopback {
    fn bind_udp(&self, port: u16) -> io::Result<Arc<dyn Datagrams>> {
        let direct = std::net::UdpSocket::bind(address_of(port))?;
        SockRef::from(&direct)
            .set_recv_buffer_size(UDP_BUFFER_BYTES)
            .or_log("enlarge a port's buffer");
        SockRef::from(&direct)
            .set_send_buffer_size(UDP_BUFFER_BYTES)
            .or_log("enlarge a port's buffer");
        direct.set_nonblocking(true)?;

        let port = direct.local_addr()?.port();
        Ok(Arc::new(SystemDatagrams { port, direct, polled: Default::default() }))
    }

    fn listen_tcp(&self, port: u16) -> io::Result<Box<dyn Listener>> {
        let bound = std::net::TcpListener::bind(address_of(port))?;
        bound.set_nonblocking(true)?;

        let port = bound.local_addr()?.port();
        Ok(Box::new(SystemListener { port, bound, polled: None }))
    }

    fn connect_tcp(&self, port: u16) -> Connecting {
        Box::pin(async move { TcpStream::connect(address_of(port)).await.map(without_delay) })
    }
}

struct SystemDatagrams {
    port: u16,
    /// For sending and for a last look, since tokio refuses both until it has polled the socket.
    direct: std::net::UdpSocket,
    polled: std::sync::OnceLock<io::Result<UdpSocket>>,
}

impl Datagrams for SystemDatagrams {
    fn port(&self) -> u16 {
        self.port
    }

    fn send(&self, packet: &[u8], to: SocketAddr) {
        if let Err(error) = self.direct.send_to(packet, to) {
            tracing::trace!(%to, %error, "lost a packet on loopback");
        }
    }

    fn poll_receive(&self, context: &mut Context, buffer: &mut [u8]) -> Poll<Received> {
        let polled = self.polled.get_or_init(|| {
            let socket = self.direct.try_clone().and_then(UdpSocket::from_std);
            socket.inspect_err(|error| tracing::error!("a port cannot be read: {error}"))
        });
        let Ok(socket) = polled else { return Poll::Pending };

        let mut buffer = ReadBuf::new(buffer);
        let from = ready!(socket.poll_recv_from(context, &mut buffer))?;
        Poll::Ready(Ok((buffer.filled().len(), from)))
    }

    fn try_receive(&self, buffer: &mut [u8]) -> Received {
        self.direct.recv_from(buffer)
    }
}

struct SystemListener {
    port: u16,
    bound: std::net::TcpListener,
    polled: Option<TcpListener>,
}

impl Listener for SystemListener {
    fn port(&self) -> u16 {
        self.port
    }

    fn poll_accept(&mut self, context: &mut Context) -> Poll<io::Result<Box<dyn Stream>>> {
        let listener = match &mut self.polled {
            Some(listener) => listener,
            None => self.polled.insert(TcpListener::from_std(self.bound.try_clone()?)?),
        };
        listener.poll_accept(context).map_ok(|(stream, _)| without_delay(stream))
    }
}

fn without_delay(stream: TcpStream) -> Box<dyn Stream> {
    stream.set_nodelay(true).or_log("turn off a connection's delay");
    Box::new(stream)
}

impl Stream for TcpStream {
    fn reset(self: Box<Self>) {
        SockRef::from(&*self).set_linger(Some(Duration::ZERO)).or_log("reset a connection");
    }
}
