//! A service's socket and another provider's, as one.

use std::{
    io,
    net::{IpAddr, SocketAddr},
    task::{Context, Poll},
};

use super::{PacketSocket, Route};

pub(crate) struct MultiSocket<S> {
    pub service: S,
    /// Which addresses go through the service. The rest go through the other.
    pub carries: fn(SocketAddr) -> bool,
    pub other: Option<Box<dyn PacketSocket>>,
}

impl<S: PacketSocket> MultiSocket<S> {
    fn carrier(&self, remote: SocketAddr) -> Option<&dyn PacketSocket> {
        if (self.carries)(remote) { Some(&self.service) } else { self.other.as_deref() }
    }
}

impl<S: PacketSocket> PacketSocket for MultiSocket<S> {
    fn send(&self, route: Route, packet: &[u8]) -> io::Result<()> {
        self.carrier(route.remote).ok_or(io::ErrorKind::AddrNotAvailable)?.send(route, packet)
    }

    fn poll_receive(
        &mut self,
        context: &mut Context,
        buffer: &mut [u8],
    ) -> Poll<io::Result<(usize, Route)>> {
        if let ready @ Poll::Ready(_) = self.service.poll_receive(context, buffer) {
            return ready;
        }

        match self.other.as_mut().map_or(Poll::Pending, |other| other.poll_receive(context, buffer))
        {
            Poll::Ready(Ok((_, route))) if (self.carries)(route.remote) => {
                Poll::Ready(Err(io::ErrorKind::InvalidData.into()))
            }
            result => result,
        }
    }

    fn port(&self) -> u16 {
        self.other.as_ref().map_or(self.service.port(), |other| other.port())
    }

    fn addresses(&self) -> Vec<SocketAddr> {
        let mut addresses = self.other.as_ref().map(|other| other.addresses()).unwrap_or_default();
        // Second, so that the LAN wins where it works, and an invite's limit does not cut it off.
        let place = addresses.len().min(1);
        addresses.splice(place..place, self.service.addresses());
        addresses
    }

    fn subnets(&self) -> Vec<(IpAddr, u8)> {
        self.other.as_ref().map(|other| other.subnets()).unwrap_or_default()
    }

    fn largest_packet(&self, remote: SocketAddr) -> usize {
        self.carrier(remote).map_or(0, |carrier| carrier.largest_packet(remote))
    }

    fn added_bytes(&self, remote: SocketAddr, length: usize) -> usize {
        self.carrier(remote).map_or(0, |carrier| carrier.added_bytes(remote, length))
    }
}

/// Packets that a service has brought for one socket.
#[derive(Default)]
pub(crate) struct Arrivals {
    waiting: std::collections::VecDeque<(SocketAddr, Vec<u8>)>,
    reader: Option<std::task::Waker>,
}

impl Arrivals {
    const MOST: usize = 2048;

    pub fn push(&mut self, from: SocketAddr, packet: Vec<u8>) {
        if self.waiting.len() < Self::MOST && packet.len() <= 1500 {
            self.waiting.push_back((from, packet));
            if let Some(reader) = self.reader.take() {
                reader.wake();
            }
        }
    }

    pub fn poll(
        &mut self,
        context: &mut Context,
        buffer: &mut [u8],
    ) -> Poll<io::Result<(usize, Route)>> {
        let Some((from, packet)) = self.waiting.pop_front() else {
            self.reader = Some(context.waker().clone());
            return Poll::Pending;
        };
        buffer.get_mut(..packet.len()).ok_or(io::ErrorKind::InvalidData)?.copy_from_slice(&packet);
        Poll::Ready(Ok((packet.len(), Route::to(from))))
    }
}
