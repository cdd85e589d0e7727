//! A simulated machine's loopback interface, on which its programs meet the tunnel.

use std::{
    collections::BTreeMap,
    io,
    net::SocketAddr,
    sync::Arc,
    task::{Context, Poll},
};

use parking_lot::Mutex;
use tokio::{io::DuplexStream, sync::mpsc};

use crate::io::tunnel::loopback::{
    Connecting, Datagrams, Listener, Loopback, Received, Stream, address_of,
};

const FIRST_EPHEMERAL_PORT: u16 = 40_000;
/// The packets or the connections that can wait at one port.
const BACKLOG: usize = 1024;
const STREAM_BUFFER_BYTES: usize = 64 << 10;

type Packet = (u16, Vec<u8>);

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
    fn bind_udp(&self, port: u16) -> io::Result<Arc<dyn Datagrams>> {
        let (port, arrivals) = self.udp.bind(port)?;
        Ok(Arc::new(MemoryDatagrams { port, ports: self.udp.clone(), arrivals: arrivals.into() }))
    }

    fn listen_tcp(&self, port: u16) -> io::Result<Box<dyn Listener>> {
        let (port, arrivals) = self.tcp.bind(port)?;
        Ok(Box::new(MemoryListener { port, arrivals }))
    }

    fn connect_tcp(&self, port: u16) -> Connecting {
        let (near, far) = tokio::io::duplex(STREAM_BUFFER_BYTES);
        let result: io::Result<Box<dyn Stream>> = if self.tcp.deliver(port, Box::new(far)) {
            Ok(Box::new(near))
        } else {
            Err(io::ErrorKind::ConnectionRefused.into())
        };
        Box::pin(std::future::ready(result))
    }
}

struct MemoryDatagrams {
    port: u16,
    ports: Arc<Ports<Packet>>,
    arrivals: Mutex<mpsc::Receiver<Packet>>,
}

fn copy_into(buffer: &mut [u8], packet: Option<Packet>) -> Received {
    let (from, bytes) = packet.ok_or(io::ErrorKind::WouldBlock)?;
    let length = bytes.len().min(buffer.len());
    buffer[..length].copy_from_slice(&bytes[..length]);
    Ok((length, address_of(from)))
}

impl Datagrams for MemoryDatagrams {
    fn port(&self) -> u16 {
        self.port
    }

    fn send(&self, packet: &[u8], to: SocketAddr) {
        self.ports.deliver(to.port(), (self.port, packet.into()));
    }

    fn poll_receive(&self, context: &mut Context, buffer: &mut [u8]) -> Poll<Received> {
        self.arrivals.lock().poll_recv(context).map(|packet| copy_into(buffer, packet))
    }

    fn try_receive(&self, buffer: &mut [u8]) -> Received {
        copy_into(buffer, self.arrivals.lock().try_recv().ok())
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
