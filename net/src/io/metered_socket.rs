//! The socket under QUIC, where packets are emulated and counted and then handed to a provider.

use std::{
    fmt,
    io::{self, IoSliceMut},
    net::{Ipv6Addr, SocketAddr},
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, Waker},
    time::Duration,
};

use parking_lot::{Mutex, MutexGuard};
use quinn::{
    AsyncUdpSocket, UdpPoller,
    udp::{RecvMeta, Transmit},
};
use tokio::time::{Instant, Sleep};

use super::{
    Clock,
    emulator::Emulator,
    meter::Meter,
    provider::{PacketSocket, Route},
};
use crate::{
    link::emulation_plan::Rules,
    trace::{Direction, Flow},
};

/// A flood must not keep the thread from its other work.
const PACKETS_PER_POLL: usize = 256;

struct Inner {
    /// None once shut. QUIC's tasks can hold this socket for a while, but not the port.
    socket: Option<Box<dyn PacketSocket>>,
    emulator: Emulator,
    /// Goes off when the emulator's next packet is due.
    alarm: Pin<Box<Sleep>>,
    receiver: Option<Waker>,
}

pub(crate) struct MeteredSocket {
    inner: Mutex<Inner>,
    meter: Arc<Meter>,
    clock: Clock,
    port: u16,
}

impl MeteredSocket {
    pub fn new(
        socket: Box<dyn PacketSocket>,
        emulator: Emulator,
        meter: Arc<Meter>,
        clock: Clock,
    ) -> Self {
        let port = socket.port();
        let alarm = Box::pin(tokio::time::sleep(Duration::ZERO));
        Self {
            inner: Mutex::new(Inner { socket: Some(socket), emulator, alarm, receiver: None }),
            meter,
            clock,
            port,
        }
    }

    fn lock(&self) -> MutexGuard<'_, Inner> {
        self.inner.lock()
    }

    pub fn set_rules(&self, rules: Rules) {
        self.lock().emulator.set_rules(rules);
    }

    pub fn shut(&self) {
        self.lock().socket = None;
    }

    /// Tells the meter what the emulator is holding now.
    pub fn count_held(&self) {
        for held in self.lock().emulator.held() {
            self.meter.add(
                plain(held.route.remote),
                held.direction,
                Flow { held_bytes: held.packet.len() as u32, ..Flow::default() },
            );
        }
    }

    /// Returns whether the emulator took the packet.
    fn emulate(
        &self,
        inner: &mut Inner,
        direction: Direction,
        route: Route,
        packet: &[u8],
    ) -> bool {
        let held_before = inner.emulator.held().len();
        let is_taken = inner.emulator.take(|| self.clock.now(), direction, route, packet);
        if is_taken && inner.emulator.held().len() == held_before {
            self.meter.add(
                plain(route.remote),
                direction,
                Flow { dropped_bytes: packet.len() as u32, ..Flow::default() },
            );
        }
        is_taken
    }

    /// A packet that cannot be sent is a lost packet: an error would end every connection.
    fn transmit(&self, inner: &Inner, route: Route, packet: &[u8]) {
        if let Some(socket) =
            inner.socket.as_ref().filter(|socket| socket.send(route, packet).is_ok())
        {
            self.meter.count(
                route.remote,
                Direction::Sent,
                packet.len(),
                socket.added_bytes(route.remote, packet.len()),
            );
        }
    }

    fn poll_packet(
        &self,
        inner: &mut Inner,
        context: &mut Context,
        buffer: &mut [u8],
    ) -> Poll<(usize, Route)> {
        for _ in 0..PACKETS_PER_POLL {
            while let Some(due) = inner.emulator.pop_due(|| self.clock.now()) {
                match due.direction {
                    Direction::Sent => self.transmit(inner, due.route, &due.packet),
                    Direction::Received => {
                        buffer[..due.packet.len()].copy_from_slice(&due.packet);
                        return Poll::Ready((due.packet.len(), due.route));
                    }
                }
            }

            let Some(socket) = &mut inner.socket else { return Poll::Pending };
            match socket.poll_receive(context, buffer) {
                Poll::Ready(Ok((length, route))) => {
                    self.meter.count(
                        plain(route.remote),
                        Direction::Received,
                        length,
                        socket.added_bytes(route.remote, length),
                    );

                    if !self.emulate(inner, Direction::Received, route, &buffer[..length]) {
                        return Poll::Ready((length, route));
                    }
                }
                // Some systems report an earlier packet's failure here.
                Poll::Ready(Err(_)) => {}
                Poll::Pending => {
                    let Some(due) = inner.emulator.next_due() else { return Poll::Pending };
                    inner
                        .alarm
                        .as_mut()
                        .reset(Instant::now() + due.saturating_sub(self.clock.now()));
                    std::task::ready!(inner.alarm.as_mut().poll(context));
                }
            }
        }

        context.waker().wake_by_ref();
        Poll::Pending
    }
}

/// QUIC sees every address as IPv6, so that one endpoint serves both families.
pub(super) fn plain(address: SocketAddr) -> SocketAddr {
    match address.ip().to_canonical() {
        ip if ip.is_ipv4() => SocketAddr::new(ip, address.port()),
        _ => address,
    }
}

fn as_ipv6(address: SocketAddr) -> SocketAddr {
    match address {
        SocketAddr::V4(v4) => SocketAddr::new(v4.ip().to_ipv6_mapped().into(), v4.port()),
        v6 => v6,
    }
}

impl AsyncUdpSocket for MeteredSocket {
    fn create_io_poller(self: Arc<Self>) -> Pin<Box<dyn UdpPoller>> {
        Box::pin(AlwaysWritable)
    }

    fn try_send(&self, transmit: &Transmit) -> io::Result<()> {
        let route = Route { remote: plain(transmit.destination), local: transmit.src_ip };
        let mut inner = self.lock();
        // It is a probe for a size that the carrier does not take, and so is lost at no cost.
        let largest = inner.socket.as_ref().map_or(0, |socket| socket.largest_packet(route.remote));
        if transmit.contents.len() > largest {
            return Ok(());
        }

        let due_before = inner.emulator.next_due();
        if !self.emulate(&mut inner, Direction::Sent, route, transmit.contents) {
            self.transmit(&inner, route, transmit.contents);
        } else if inner.emulator.next_due() != due_before {
            // The receiving task keeps the alarm for both directions.
            if let Some(waker) = &inner.receiver {
                waker.wake_by_ref();
            }
        }
        Ok(())
    }

    fn poll_recv(
        &self,
        context: &mut Context,
        buffers: &mut [IoSliceMut<'_>],
        meta: &mut [RecvMeta],
    ) -> Poll<io::Result<usize>> {
        let mut inner = self.lock();
        inner.receiver = Some(context.waker().clone());

        let (len, route) =
            std::task::ready!(self.poll_packet(&mut inner, context, &mut buffers[0]));
        meta[0] = RecvMeta {
            addr: as_ipv6(route.remote),
            len,
            stride: len.max(1),
            ecn: None,
            dst_ip: route.local,
        };
        Poll::Ready(Ok(1))
    }

    fn may_fragment(&self) -> bool {
        false
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        Ok((Ipv6Addr::UNSPECIFIED, self.port).into())
    }
}

impl fmt::Debug for MeteredSocket {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "MeteredSocket(port {})", self.port)
    }
}

#[derive(Debug)]
struct AlwaysWritable;

impl UdpPoller for AlwaysWritable {
    fn poll_writable(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
