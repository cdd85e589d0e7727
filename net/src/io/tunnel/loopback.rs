//! The seam between the tunnel and the programs on this machine. A simulation puts memory here.

use std::{
    io,
    net::{Ipv4Addr, SocketAddr},
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
    time::Duration,
};

use socket2::{Domain, SockRef, Socket, Type};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpListener, TcpSocket, TcpStream},
    sync::oneshot,
};

use crate::{
    base::{OrLog, limits},
    game::Protocol,
    io::udp_reader::UdpReader,
};

/// How many packets are still taken from a socket that is being closed.
const LAST_PACKETS: usize = 512;
/// The system caps it.
const BACKLOG: i32 = 1024;

/// Some systems' usual buffers do not hold the largest packet.
const UDP_BUFFER_BYTES: usize = 1 << 20;

pub(crate) type Connecting = Pin<Box<dyn Future<Output = io::Result<Box<dyn Stream>>> + Send>>;

/// A machine's loopback interface. Port 0 stands for any that is free.
pub(crate) trait Loopback: Send + Sync {
    fn bind_udp(&self, address: SocketAddr) -> io::Result<Arc<dyn Datagrams>>;
    fn listen_tcp(&self, port: u16) -> io::Result<Box<dyn Listener>>;
    fn connect_tcp(&self, from: SocketAddr, to: SocketAddr) -> Connecting;
}

/// Where a program's packets come from, each with a sender of the type `S`.
pub(crate) trait Packets<S>: Send + Sync {
    fn poll_receive(&self, context: &mut Context, buffer: &mut [u8]) -> Poll<Received<S>>;
    /// Fails with `WouldBlock` only if no packet is waiting.
    fn try_receive(&self, buffer: &mut [u8]) -> Received<S>;
}

/// A packet's length, and its sender.
pub(crate) type Received<S = SocketAddr> = io::Result<(usize, S)>;

/// A UDP socket.
pub(crate) trait Datagrams: Packets<SocketAddr> {
    fn port(&self) -> u16;
    /// A packet that cannot be sent at once is lost.
    fn send(&self, packet: &[u8], to: SocketAddr);
}

/// Dropping it ends a [`read`].
pub(super) type Reading = oneshot::Sender<()>;

pub(super) fn read<S: Send + 'static>(
    source: Arc<dyn Packets<S>>,
    mut on_packet: impl FnMut(S, &[u8]) + Send + 'static,
) -> Reading {
    let (reading, mut dropped) = oneshot::channel();
    tokio::spawn(async move {
        let mut buffer = vec![0; limits::PORT_PACKET_BYTES];
        loop {
            tokio::select! {
                biased;
                _ = &mut dropped => break,
                // An error tells of an earlier packet that found nobody listening.
                result = std::future::poll_fn(|context| source.poll_receive(context, &mut buffer)) => {
                    if let Ok((length, from)) = result {
                        on_packet(from, &buffer[..length]);
                    }
                }
            }
        }

        // A program's last packets may still be waiting.
        for _ in 0..LAST_PACKETS {
            match source.try_receive(&mut buffer) {
                Ok((length, from)) => on_packet(from, &buffer[..length]),
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => break,
                Err(_) => {}
            }
        }
    });
    reading
}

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

/// Where a guest with this loopback address of its own calls `target` from.
pub(super) fn source_for(own: Ipv4Addr, target: SocketAddr) -> SocketAddr {
    // IPv6 has one loopback address, macOS has one of each family, and only Linux lets one reach
    // the machine's other addresses.
    let can_be_own = target.is_ipv4()
        && !cfg!(target_os = "macos")
        && (cfg!(target_os = "linux") || target.ip().is_loopback());
    let mut source = if can_be_own { (own, 0).into() } else { target };
    source.set_port(0);
    source
}

/// Whether a caller is a host on this same machine, which is passing a guest's own traffic back to it
/// because its game has not opened that port.
pub(super) fn is_a_guests(address: SocketAddr) -> bool {
    matches!(address, SocketAddr::V4(v4) if v4.ip().is_loopback() && v4.ip().octets()[1] > 0)
}

/// Windows lets a socket bind 127.0.0.1 beside a game that listens on every address, even
/// exclusively, and then gives it the game's packets. Only a bind of every address is refused.
#[cfg(windows)]
fn check_that_no_game_has(address: SocketAddr, kind: Type) -> io::Result<()> {
    if address.port() == 0 {
        return Ok(());
    }

    let trial = Socket::new(Domain::IPV4, kind, None)?;
    trial.set_exclusive_address(true)?;
    let everywhere = SocketAddr::from((Ipv4Addr::UNSPECIFIED, address.port()));
    trial.bind(&everywhere.into()).map_err(|_| io::ErrorKind::AddrInUse.into())
}

/// Whether the tunnel could listen on this port of loopback. Only for one that no game is about to take.
pub fn can_bind(protocol: Protocol, port: u16) -> bool {
    let loopback = SystemLoopback::new();
    match protocol {
        Protocol::Udp => loopback.bind_udp(address_of(port)).is_ok(),
        Protocol::Tcp => loopback.listen_tcp(port).is_ok(),
    }
}

type NewSocket = Box<dyn Fn(Domain, Type) -> io::Result<Socket> + Send + Sync>;

/// The operating system's. A socket is bound on the game's thread, so that a failure can be
/// returned to it, and joins the network thread's runtime when it is first polled.
pub(super) struct SystemLoopback(pub NewSocket);

impl SystemLoopback {
    pub fn new() -> Self {
        Self(Box::new(|domain, kind| Socket::new(domain, kind, None)))
    }

    fn open(&self, address: SocketAddr, kind: Type) -> io::Result<Socket> {
        let socket = self.0(Domain::for_address(address), kind)?;
        #[cfg(windows)]
        {
            socket.set_exclusive_address(true)?;
            check_that_no_game_has(address, kind)?;
        }

        socket.set_nonblocking(true)?;
        Ok(socket)
    }
}

impl Loopback for SystemLoopback {
    fn bind_udp(&self, address: SocketAddr) -> io::Result<Arc<dyn Datagrams>> {
        let socket = self.open(address, Type::DGRAM)?;
        socket.set_recv_buffer_size(UDP_BUFFER_BYTES).or_log("enlarge a port's buffer");
        socket.set_send_buffer_size(UDP_BUFFER_BYTES).or_log("enlarge a port's buffer");
        socket.bind(&address.into())?;

        let direct = std::net::UdpSocket::from(socket);
        let port = direct.local_addr()?.port();
        Ok(Arc::new(SystemDatagrams { port, direct, polled: Default::default() }))
    }

    fn listen_tcp(&self, port: u16) -> io::Result<Box<dyn Listener>> {
        let socket = self.open(address_of(port), Type::STREAM)?;
        // The last round's connections must not hold the number. On Windows this would let others take it.
        socket.set_reuse_address(cfg!(unix))?;
        socket.bind(&address_of(port).into())?;
        socket.listen(BACKLOG)?;

        let bound = std::net::TcpListener::from(socket);
        let port = bound.local_addr()?.port();
        Ok(Box::new(SystemListener { port, bound, polled: None }))
    }

    fn connect_tcp(&self, from: SocketAddr, to: SocketAddr) -> Connecting {
        let socket = self.open(from, Type::STREAM);
        Box::pin(async move {
            let socket = TcpSocket::from_std_stream(socket?.into());
            socket.bind(from)?;
            socket.connect(to).await.map(without_delay)
        })
    }
}

struct SystemDatagrams {
    port: u16,
    direct: std::net::UdpSocket,
    polled: std::sync::OnceLock<io::Result<UdpReader>>,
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
}

impl Packets<SocketAddr> for SystemDatagrams {
    fn poll_receive(&self, context: &mut Context, buffer: &mut [u8]) -> Poll<Received> {
        let polled = self.polled.get_or_init(|| {
            let socket = self.direct.try_clone().and_then(UdpReader::new);
            socket.inspect_err(|error| tracing::error!("a port cannot be read: {error}"))
        });
        let Ok(socket) = polled else { return Poll::Pending };

        socket.poll_read(context, || self.direct.recv_from(buffer))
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
        loop {
            let (stream, from) = ready!(listener.poll_accept(context))?;
            if !is_a_guests(from) {
                return Poll::Ready(Ok(without_delay(stream)));
            }
        }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_port_on_which_a_game_listens_at_every_address_is_not_free() {
        let udp = std::net::UdpSocket::bind("0.0.0.0:0").unwrap();
        let tcp = std::net::TcpListener::bind("0.0.0.0:0").unwrap();

        assert!(!can_bind(Protocol::Udp, udp.local_addr().unwrap().port()));
        assert!(!can_bind(Protocol::Tcp, tcp.local_addr().unwrap().port()));
    }
}
