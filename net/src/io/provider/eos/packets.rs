//! QUIC's packets as the service's. The channel byte says whose socket a packet is of, and which way it goes.

use std::{
    collections::BTreeMap,
    io,
    net::SocketAddr,
    task::{Context, Poll},
};

use super::{Order, Shared};
use crate::{
    io::{
        halves,
        provider::{PacketSocket, Route, multi_socket::Arrivals},
    },
    protocol::account::Account,
};

const SOCKET_BITS: u8 = 0x1f;
const IS_REPLY: u8 = 0x20;

/// A caller's sockets are numbered from here, since 1 is the host's.
const FIRST_CALLER: u8 = 2;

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
        halves::eos::added_bytes(length)
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        let ports = &mut self.shared.lock().ports;
        ports.open.remove(&self.number);
        ports.listener.take_if(|listener| *listener == self.number);
    }
}
