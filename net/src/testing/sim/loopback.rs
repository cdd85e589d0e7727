//! A simulated machine's loopback interface and its interface on the private LAN, on which its programs meet the tunnel.

use std::{
    collections::BTreeMap,
    io,
    net::SocketAddr,
    sync::Arc,
    task::{Context, Poll},
};

use parking_lot::Mutex;
use tokio::{io::DuplexStream, sync::mpsc};

use crate::io::tunnel::{
    lan::Interface,
    loopback::{Connecting, Datagrams, Listener, Loopback, Packets, Received, Stream},
};

const FIRST_EPHEMERAL_PORT: u16 = 40_000;
/// The packets or the connections that can wait at one port.
const BACKLOG: usize = 1024;
const STREAM_BUFFER_BYTES: usize = 64 << 10;

type Packet<S = SocketAddr> = (S, Vec<u8>);

/// One protocol's ports. A port is free again once its receiver is dropped.
struct Ports<T>(Mutex<BTreeMap<u16, mpsc::Sender<T>>>);

impl<T> Default for Ports<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Ports<T> {
    fn bind(&self, wanted: u16) -> io::Result<(u16, mpsc::Receiver<T>)> {
        let mut ports = self.0.lock();
        ports.retain(|_, queue| !queue.is_closed());

        let mut candidates =
            if wanted == 0 { FIRST_EPHEMERAL_PORT..=u16::MAX } else { wanted..=wanted };
        let port = candidates.find(|port| !ports.contains_key(port));
        let port = port.ok_or(io::ErrorKind::AddrInUse)?;

        let (queue, arrivals) = mpsc::channel(BACKLOG);
        ports.insert(port, queue);
        Ok((port, arrivals))
    }

    /// Returns whether anything listens there, and has room.
    fn deliver(&self, port: u16, arrival: T) -> bool {
        self.0.lock().get(&port).is_some_and(|queue| queue.try_send(arrival).is_ok())
    }
}

#[derive(Default)]
pub(super) struct MemoryLoopback {
    udp: Arc<Ports<Packet>>,
    tcp: Ports<Box<dyn Stream>>,
}

impl Loopback for MemoryLoopback {
    fn bind_udp(&self, mut address: SocketAddr) -> io::Result<Arc<dyn Datagrams>> {
        let (port, arrivals) = self.udp.bind(address.port())?;
        address.set_port(port);
        Ok(Arc::new(MemoryDatagrams {
            address,
            ports: self.udp.clone(),
            arrivals: arrivals.into(),
        }))
    }

    fn listen_tcp(&self, port: u16) -> io::Result<Box<dyn Listener>> {
        let (port, arrivals) = self.tcp.bind(port)?;
        Ok(Box::new(MemoryListener { port, arrivals }))
    }

    fn connect_tcp(&self, _: SocketAddr, to: SocketAddr) -> Connecting {
        let (near, far) = tokio::io::duplex(STREAM_BUFFER_BYTES);
        let result: io::Result<Box<dyn Stream>> = if self.tcp.deliver(to.port(), Box::new(far)) {
            Ok(Box::new(near))
        } else {
            Err(io::ErrorKind::ConnectionRefused.into())
        };
        Box::pin(std::future::ready(result))
    }
}

struct MemoryDatagrams {
    address: SocketAddr,
    ports: Arc<Ports<Packet>>,
    arrivals: Mutex<mpsc::Receiver<Packet>>,
}

fn copy_into<S>(buffer: &mut [u8], packet: Option<Packet<S>>) -> Received<S> {
    let (from, bytes) = packet.ok_or(io::ErrorKind::WouldBlock)?;
    let length = bytes.len().min(buffer.len());
    buffer[..length].copy_from_slice(&bytes[..length]);
    Ok((length, from))
}

impl Datagrams for MemoryDatagrams {
    fn port(&self) -> u16 {
        self.address.port()
    }

    fn send(&self, packet: &[u8], to: SocketAddr) {
        self.ports.deliver(to.port(), (self.address, packet.into()));
    }
}

impl Packets<SocketAddr> for MemoryDatagrams {
    fn poll_receive(&self, context: &mut Context, buffer: &mut [u8]) -> Poll<Received> {
        self.arrivals.lock().poll_recv(context).map(|packet| copy_into(buffer, packet))
    }

    fn try_receive(&self, buffer: &mut [u8]) -> Received {
        copy_into(buffer, self.arrivals.lock().try_recv().ok())
    }
}

/// One end of a cable: the tunnel has one, and the machine's programs the other.
pub(super) struct MemoryInterface {
    outward: mpsc::Sender<Packet<()>>,
    arrivals: Mutex<mpsc::Receiver<Packet<()>>>,
}

impl MemoryInterface {
    pub fn pair() -> [Arc<Self>; 2] {
        let (to_first, at_first) = mpsc::channel(BACKLOG);
        let (to_second, at_second) = mpsc::channel(BACKLOG);
        [(to_second, at_first), (to_first, at_second)]
            .map(|(outward, arrivals)| Arc::new(Self { outward, arrivals: arrivals.into() }))
    }
}

impl Packets<()> for MemoryInterface {
    fn poll_receive(&self, context: &mut Context, buffer: &mut [u8]) -> Poll<Received<()>> {
        match self.arrivals.lock().poll_recv(context) {
            Poll::Ready(packet @ Some(_)) => Poll::Ready(copy_into(buffer, packet)),
            _ => Poll::Pending,
        }
    }

    fn try_receive(&self, buffer: &mut [u8]) -> Received<()> {
        copy_into(buffer, self.arrivals.lock().try_recv().ok())
    }
}

impl Interface for MemoryInterface {
    fn send(&self, packet: &[u8]) {
        self.outward.try_send(((), packet.into())).ok();
    }

    fn loopback(self: Arc<Self>) -> Option<Arc<dyn Loopback>> {
        None
    }
}

struct MemoryListener {
    port: u16,
    arrivals: mpsc::Receiver<Box<dyn Stream>>,
}

impl Listener for MemoryListener {
    fn port(&self) -> u16 {
        self.port
    }

    fn poll_accept(&mut self, context: &mut Context) -> Poll<io::Result<Box<dyn Stream>>> {
        self.arrivals.poll_recv(context).map(|stream| stream.ok_or(io::ErrorKind::Other.into()))
    }
}

impl Stream for DuplexStream {
    /// Memory has no reset, so the program sees an early end.
    fn reset(self: Box<Self>) {}
}
