//! Steam's connections as packet sockets. Each connection gets an address made from the account
//! that Steam says is at its other end.

use std::{
    collections::BTreeMap,
    io,
    net::SocketAddr,
    task::{Context, Poll},
};

use super::{
    Shared,
    service::{ConnectionId, Service},
};
use crate::{
    base::limits,
    io::provider::{PacketSocket, Route, multi_socket::Arrivals},
    protocol::account::Account,
};

const MOST_CONNECTIONS: usize = limits::BEACONS + limits::PENDING_CONNECTIONS;
/// A session's socket and a browser's, and those of a restart that Steam has yet to time out.
const CONNECTIONS_PER_ACCOUNT: usize = 8;
/// An outgoing connection that carries nothing for about ten seconds is closed.
const IDLE_POLLS: u32 = 5000;

struct Connection {
    id: ConnectionId,
    idle_polls: u32,
}

#[derive(Default)]
struct Port {
    number: u16,
    connections: BTreeMap<SocketAddr, Connection>,
    arrivals: Arrivals,
}

#[derive(Default)]
pub(super) struct Ports {
    open: BTreeMap<u64, Port>,
    listener: Option<u64>,
    opened: u64,
    accepted: u16,
}

impl Ports {
    pub fn listen(&mut self, service: &mut dyn Service, number: u16) -> bool {
        self.listener =
            self.open.iter().rfind(|(_, port)| port.number == number).map(|(id, _)| *id);
        service.set_listening(true)
    }

    pub fn accept(&mut self, service: &mut dyn Service, id: ConnectionId, account: Account) {
        let port = self.listener.and_then(|listener| self.open.get_mut(&listener));
        let has_room = |port: &&mut Port| {
            let theirs =
                port.connections.keys().filter(|address| Account::at(**address) == Some(account));
            port.connections.len() < MOST_CONNECTIONS && theirs.count() < CONNECTIONS_PER_ACCOUNT
        };
        let Some(port) = port.filter(has_room) else { return service.disconnect(id) };
        self.accepted = self.accepted.wrapping_add(1).max(2);

        let replaced = port.connections.insert(
            (account.address().ip(), self.accepted).into(),
            Connection { id, idle_polls: 0 },
        );
        if let Some(old) = replaced {
            service.disconnect(old.id);
        }
    }

    pub fn has_connections(&self) -> bool {
        self.open.values().any(|port| !port.connections.is_empty())
    }

    pub fn receive(&mut self, service: &mut dyn Service) {
        for Port { connections, arrivals, .. } in self.open.values_mut() {
            connections.retain(|&address, connection| {
                let Some(packets) =
                    service.receive(connection.id).filter(|_| connection.idle_polls < IDLE_POLLS)
                else {
                    service.disconnect(connection.id);
                    return false;
                };

                connection.idle_polls =
                    if packets.is_empty() { connection.idle_polls + 1 } else { 0 };
                for packet in packets {
                    arrivals.push(address, packet);
                }
                true
            });
        }
    }
}

pub(super) struct Socket {
    hub: Shared,
    id: u64,
    number: u16,
}

impl Socket {
    pub fn open(hub: Shared, number: Option<u16>) -> Self {
        let mut locked = hub.lock();
        locked.ports.opened += 1;
        let id = locked.ports.opened;
        let number = number.unwrap_or(id as u16);
        locked.ports.open.insert(id, Port { number, ..Port::default() });
        drop(locked);
        Self { hub, id, number }
    }
}

impl PacketSocket for Socket {
    fn send(&self, route: Route, packet: &[u8]) -> io::Result<()> {
        let account = Account::at(route.remote).ok_or(io::ErrorKind::AddrNotAvailable)?;
        let hub = &mut *self.hub.lock();
        let (service, port) = hub
            .service
            .as_mut()
            .zip(hub.ports.open.get_mut(&self.id))
            .ok_or(io::ErrorKind::NotConnected)?;

        if !port.connections.contains_key(&route.remote) && route.remote == account.address() {
            port.connections.extend(
                service.connect(account).map(|id| (route.remote, Connection { id, idle_polls: 0 })),
            );
            hub.wake.notify_one();
        }

        let connection =
            port.connections.get_mut(&route.remote).ok_or(io::ErrorKind::NotConnected)?;
        connection.idle_polls = 0;
        service.send(connection.id, packet).then_some(()).ok_or(io::ErrorKind::WouldBlock.into())
    }

    fn poll_receive(
        &mut self,
        context: &mut Context,
        buffer: &mut [u8],
    ) -> Poll<io::Result<(usize, Route)>> {
        self.hub
            .lock()
            .ports
            .open
            .get_mut(&self.id)
            .map_or(Poll::Pending, |port| port.arrivals.poll(context, buffer))
    }

    fn port(&self) -> u16 {
        self.number
    }

    fn addresses(&self) -> Vec<SocketAddr> {
        Vec::from_iter(self.hub.lock().service.as_ref().map(|service| service.account().address()))
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        let hub = &mut *self.hub.lock();
        let port = hub.ports.open.remove(&self.id);
        let was_listening = hub.ports.listener.take_if(|id| *id == self.id).is_some();
        let Some(service) = &mut hub.service else { return };
        for connection in port.iter().flat_map(|port| port.connections.values()) {
            service.disconnect(connection.id);
        }

        if was_listening {
            service.set_listening(false);
        }
    }
}
