//! QUIC's packets as the service's, which are 30 bytes too small for a full one.
//!
//! The channel byte says whose socket a packet is of, which way it goes, and whether it is a half,
//! so a packet that fits has nothing added. Each half starts with the packet's number.

use std::{
    collections::BTreeMap,
    io,
    net::SocketAddr,
    task::{Context, Poll},
};

use super::{Order, Shared, sdk::LARGEST_PACKET};
use crate::{
    io::{
        fragment::{Fragment, Reassembler},
        provider::{PacketSocket, Route, multi_socket::Arrivals},
    },
    protocol::account::Account,
};

const SOCKET_BITS: u8 = 0x1f;
const IS_REPLY: u8 = 0x20;
const FIRST_HALF: u8 = 0x40;
const SECOND_HALF: u8 = 0x80;
const NUMBER_BYTES: usize = 2;

/// A caller's sockets are numbered from here, since 1 is the host's.
const FIRST_CALLER: u8 = 2;

pub(super) fn split(channel: u8, packet: &[u8], last_number: &mut u16) -> Vec<(u8, Vec<u8>)> {
    if packet.len() <= LARGEST_PACKET {
        return vec![(channel, packet.into())];
    }

    *last_number = last_number.wrapping_add(1);
    let (first, second) = packet.split_at(packet.len() / 2);
    [(FIRST_HALF, first), (SECOND_HALF, second)]
        .map(|(half, bytes)| (channel | half, [&last_number.to_le_bytes(), bytes].concat()))
        .into()
}

/// Gives the packet that these bytes complete. A wrong pairing fails QUIC's own check, and is lost.
pub(super) fn join(halves: &mut Reassembler<u8>, channel: u8, bytes: Vec<u8>) -> Option<Vec<u8>> {
    const HALF_BITS: u8 = FIRST_HALF | SECOND_HALF;
    if channel & HALF_BITS == 0 {
        return Some(bytes);
    }

    let (&number, bytes) = bytes.split_first_chunk()?;
    let number = u16::from_le_bytes(number);
    let position = u8::from(channel & FIRST_HALF == 0);
    halves.add(channel & !HALF_BITS, Fragment { number, position, count: 2, bytes })
}

#[derive(Default)]
pub(super) struct Ports {
    open: BTreeMap<u8, Arrivals>,
    newest: u8,
    listener: Option<u8>,
}

impl Ports {
    /// A host's socket is advertised straight after it is opened.
    pub fn listen(&mut self) {
        self.listener = Some(self.newest);
    }

    pub fn is_listening(&self) -> bool {
        self.listener.is_some()
    }

    pub fn deliver(&mut self, from: Account, channel: u8, packet: Vec<u8>) {
        let (socket, address) = match (channel & SOCKET_BITS, channel & IS_REPLY) {
            (socket, 0) => (self.listener, from.caller(FIRST_CALLER + socket)),
            (socket, _) => (Some(socket), from.address()),
        };
        if let Some(arrivals) = socket.and_then(|socket| self.open.get_mut(&socket)) {
            arrivals.push(address, packet);
        }
    }
}

pub(super) struct Socket {
    shared: Shared,
    number: u8,
    account: Account,
}

impl Socket {
    /// Numbers go round, so that a host takes a new socket for a new address.
    pub fn open(shared: &Shared, account: Account) -> Option<Self> {
        let ports = &mut shared.lock().ports;
        let number = (1..=SOCKET_BITS)
            .map(|step| (ports.newest + step) & SOCKET_BITS)
            .find(|number| !ports.open.contains_key(number))?;
        ports.newest = number;
        ports.open.insert(number, Arrivals::default());
        Some(Self { shared: shared.clone(), number, account })
    }
}

impl PacketSocket for Socket {
    fn send(&self, route: Route, packet: &[u8]) -> io::Result<()> {
        let account = Account::at(route.remote).ok_or(io::ErrorKind::AddrNotAvailable)?;
        let channel = (route.remote.port() as u8)
            .checked_sub(FIRST_CALLER)
            .map_or(self.number, |theirs| IS_REPLY | theirs & SOCKET_BITS);
        self.shared
            .order(Order::Send(account, channel, packet.into()))
            .then_some(())
            .ok_or(io::ErrorKind::WouldBlock.into())
    }

    fn poll_receive(
        &mut self,
        context: &mut Context,
        buffer: &mut [u8],
    ) -> Poll<io::Result<(usize, Route)>> {
        self.shared
            .lock()
            .ports
            .open
            .get_mut(&self.number)
            .map_or(Poll::Pending, |arrivals| arrivals.poll(context, buffer))
    }

    fn port(&self) -> u16 {
        u16::from(self.number) + 1
    }

    fn addresses(&self) -> Vec<SocketAddr> {
        vec![self.account.address()]
    }

    fn added_bytes(&self, _: SocketAddr, length: usize) -> usize {
        if length > LARGEST_PACKET { 2 * NUMBER_BYTES } else { 0 }
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        let ports = &mut self.shared.lock().ports;
        ports.open.remove(&self.number);
        ports.listener.take_if(|listener| *listener == self.number);
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*};

    use super::*;

    proptest! {
        #[test]
        fn a_packet_is_never_longer_than_two_of_a_peers_halves(
            arrivals in vec((any::<u8>(), vec(0..2_u8, 0..7)), 0..200),
        ) {
            let mut halves = Reassembler::default();
            for (channel, bytes) in arrivals {
                let packet = join(&mut halves, channel, bytes);
                prop_assert!(packet.is_none_or(|packet| packet.len() <= 8));
            }
        }
    }

    #[test]
    fn only_a_packet_that_does_not_fit_is_split_and_its_halves_join_in_any_order() {
        let mut halves = Reassembler::default();
        let mut number = 0;
        assert_eq!(split(5, &[1; 1170], &mut number), [(5, vec![1; 1170])]);

        let packets =
            [1171, 1200].map(|size| (0..size).map(|at| (at % 251) as u8).collect::<Vec<_>>());
        let [a, b] = packets.each_ref().map(|packet| split(5, packet, &mut number));
        assert!(a.iter().chain(&b).all(|(_, half)| half.len() <= LARGEST_PACKET));

        let joined = [&a[1], &b[0], &a[0], &b[1]]
            .map(|(channel, half)| join(&mut halves, *channel, half.clone()));
        assert_eq!(joined, [None, None, Some(packets[0].clone()), Some(packets[1].clone())]);
    }
}
