//! A provider whose network is memory. It is perfect unless a machine is cut off.

use std::{
    collections::{BTreeMap, VecDeque},
    io,
    net::{IpAddr, Ipv4Addr, SocketAddr},
    sync::Arc,
    task::{Context, Poll, Waker},
};

use parking_lot::{Mutex, MutexGuard};

use crate::{
    base::{PlayerKey, SessionError},
    io::provider::{Finder, PacketSocket, Provider, Route},
    link::provider::PortChoice,
    trace::Direction,
};

const INBOX_PACKETS: usize = 4096;
const FIRST_ADDRESS: Ipv4Addr = Ipv4Addr::new(10, 0, 0, 1);
const FIRST_EPHEMERAL_PORT: u16 = 40_000;

#[derive(Default)]
struct Inbox {
    packets: VecDeque<(SocketAddr, Vec<u8>)>,
    reader: Option<Waker>,
}

struct Node {
    address: IpAddr,
    blocked: Vec<Direction>,
    ports: BTreeMap<u16, Inbox>,
    last_ephemeral: u16,
    /// Packets and bytes.
    carried: (u64, u64),
}

impl Node {
    fn count(&mut self, bytes: usize) {
        self.carried = (self.carried.0 + 1, self.carried.1 + bytes as u64);
    }
}

#[derive(Default)]
struct Network {
    nodes: Vec<Node>,
    addresses_given: u32,
    /// A crashed host's stays, as it does in mDNS.
    advertised: BTreeMap<PlayerKey, (usize, u16)>,
    finders: BTreeMap<u64, Finder>,
    providers: u64,
    /// By provider: the key, the machine and the port of someone nearby, and their finder.
    people: BTreeMap<u64, (PlayerKey, usize, u16, Finder)>,
}

impl Network {
    fn new_address(&mut self) -> IpAddr {
        self.addresses_given += 1;
        Ipv4Addr::from_bits(FIRST_ADDRESS.to_bits() + self.addresses_given - 1).into()
    }

    fn announce(&self) {
        for &(key, node, port, _) in self.people.values() {
            for (.., finder) in self.people.values() {
                finder.sighted(key, vec![(self.nodes[node].address, port).into()]);
            }
        }

        for (&key, &(node, port)) in &self.advertised {
            for finder in self.finders.values() {
                finder.sighted(key, vec![(self.nodes[node].address, port).into()]);
            }
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct MemoryNetwork(Arc<Mutex<Network>>);

impl MemoryNetwork {
    fn lock(&self) -> MutexGuard<'_, Network> {
        self.0.lock()
    }

    pub fn add_machine(&self) -> usize {
        let mut network = self.lock();
        let address = network.new_address();
        network.nodes.push(Node {
            address,
            blocked: Vec::new(),
            ports: BTreeMap::new(),
            last_ephemeral: 0,
            carried: (0, 0),
        });
        network.nodes.len() - 1
    }

    pub fn address_of(&self, node: usize) -> IpAddr {
        self.lock().nodes[node].address
    }

    pub fn carried(&self, node: usize) -> (u64, u64) {
        self.lock().nodes[node].carried
    }

    pub fn readdress(&self, node: usize) {
        let mut network = self.lock();
        network.nodes[node].address = network.new_address();
        network.announce();
    }

    pub fn block(&self, node: usize, directions: &[Direction]) {
        self.lock().nodes[node].blocked = directions.into();
    }
}

pub(super) struct MemoryProvider {
    network: MemoryNetwork,
    node: usize,
    id: u64,
    advertised: Option<PlayerKey>,
}

impl MemoryProvider {
    pub fn new(network: MemoryNetwork, node: usize) -> Self {
        let mut state = network.lock();
        state.providers += 1;
        let id = state.providers;
        drop(state);

        Self { network, node, id, advertised: None }
    }
}

impl Provider for MemoryProvider {
    fn open(&mut self, port: PortChoice) -> Result<Box<dyn PacketSocket>, SessionError> {
        let node = &mut self.network.lock().nodes[self.node];
        node.last_ephemeral = (node.last_ephemeral + 1) % 20_000;

        let candidates = port.candidates().into_iter();
        let port = candidates
            .map(|port| if port == 0 { FIRST_EPHEMERAL_PORT + node.last_ephemeral } else { port })
            .find(|port| !node.ports.contains_key(port))
            .ok_or_else(|| SessionError::Unavailable("That port is in use.".into()))?;
        node.ports.insert(port, Inbox::default());
        Ok(Box::new(MemorySocket { network: self.network.clone(), node: self.node, port }))
    }

    fn advertise(&mut self, key: PlayerKey, port: u16) -> Result<(), SessionError> {
        let mut network = self.network.lock();
        network.advertised.insert(*self.advertised.insert(key), (self.node, port));
        network.announce();
        Ok(())
    }

    fn withdraw(&mut self) {
        if let Some(key) = self.advertised.take() {
            let mut network = self.network.lock();
            network.advertised.remove(&key);
            for finder in network.finders.values() {
                finder.vanished(key);
            }
        }
    }

    fn search(&mut self, finder: Finder) -> Result<(), SessionError> {
        let mut network = self.network.lock();
        network.finders.insert(self.id, finder);
        network.announce();
        Ok(())
    }

    fn meet(&mut self, key: PlayerKey, port: u16, finder: Finder) -> Result<(), SessionError> {
        let mut network = self.network.lock();
        network.people.insert(self.id, (key, self.node, port, finder));
        network.announce();
        Ok(())
    }

    fn part(&mut self) {
        let people = &mut self.network.lock().people;
        if let Some((key, ..)) = people.remove(&self.id) {
            for (.., finder) in people.values() {
                finder.vanished(key);
            }
        }
    }

    fn stop_search(&mut self) {
        self.network.lock().finders.remove(&self.id);
    }
}

struct MemorySocket {
    network: MemoryNetwork,
    node: usize,
    port: u16,
}

impl PacketSocket for MemorySocket {
    fn send(&self, route: Route, packet: &[u8]) -> io::Result<()> {
        let nodes = &mut self.network.lock().nodes;
        let from = SocketAddr::new(nodes[self.node].address, self.port);
        nodes[self.node].count(packet.len());
        if !nodes[self.node].blocked.contains(&Direction::Sent)
            && let Some(node) = nodes.iter_mut().find(|node| node.address == route.remote.ip())
            && !node.blocked.contains(&Direction::Received)
            && let Some(inbox) = node.ports.get_mut(&route.remote.port())
            && inbox.packets.len() < INBOX_PACKETS
        {
            inbox.packets.push_back((from, packet.into()));
            if let Some(waker) = inbox.reader.take() {
                waker.wake();
            }
        }
        Ok(())
    }

    fn poll_receive(
        &mut self,
        context: &mut Context,
        buffer: &mut [u8],
    ) -> Poll<io::Result<(usize, Route)>> {
        let mut network = self.network.lock();
        let inbox = network.nodes[self.node].ports.entry(self.port).or_default();
        let Some((from, packet)) = inbox.packets.pop_front() else {
            inbox.reader = Some(context.waker().clone());
            return Poll::Pending;
        };

        network.nodes[self.node].count(packet.len());
        buffer.get_mut(..packet.len()).ok_or(io::ErrorKind::InvalidData)?.copy_from_slice(&packet);
        Poll::Ready(Ok((packet.len(), Route::to(from))))
    }

    /// As IPv4 on Ethernet.
    fn largest_packet(&self, _: SocketAddr) -> usize {
        1472
    }

    fn port(&self) -> u16 {
        self.port
    }

    fn addresses(&self) -> Vec<SocketAddr> {
        vec![(self.network.address_of(self.node), self.port).into()]
    }
}

impl Drop for MemorySocket {
    fn drop(&mut self) {
        self.network.lock().nodes[self.node].ports.remove(&self.port);
    }
}
