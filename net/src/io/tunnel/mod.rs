//! Carries another program's traffic over a session's links: its forwarded ports, or its private LAN.
//!
//! The core says which links and ports; the bytes go straight between this machine's sockets and QUIC,
//! and the core hears only counts. A peer chooses no address on this machine: a host sends to the
//! ports that it forwards, and either end answers only the sockets that it has heard from.

mod datagram;
#[cfg(any(test, feature = "fuzzing"))]
pub(crate) mod fuzzing;
pub(crate) mod lan;
pub(crate) mod loopback;
mod outbox;
mod streams;
mod tally;
mod tcp;
mod udp;

use std::{
    collections::{BTreeMap, VecDeque},
    io,
    net::{Ipv4Addr, SocketAddr},
    sync::Arc,
    time::Duration,
};

use bytes::Bytes;
use parking_lot::{Mutex, MutexGuard};
use quinn::Connection;
use tokio::{sync::watch, task::JoinSet, time::Instant};

use super::{fragment::Reassembler, quic};
use crate::{
    base::{PlayerKey, Slot},
    game::{Protocol, TypeIndex},
    link::{Attachment, LinkId, PortOrder, PortRow, Report},
    trace::DropCause,
};
use datagram::Message;
use lan::{Interface, Lan};
use loopback::{Datagrams, Listener, Loopback, SystemLoopback};
use outbox::Outbox;
pub use tally::PortActivity;
use tally::Tally;
pub(super) use tcp::{
    MOST_ON_A_HOST as MOST_CONNECTIONS, WIDE_CONNECTIONS,
    transfer::{WIDE_WINDOW_BYTES, WINDOW_BYTES},
};

const EARLY_DATAGRAMS: usize = 256;
const EARLY_FOR: Duration = Duration::from_secs(1);

/// Where a guest's program finds a port.
enum LocalSocket {
    Udp(Arc<dyn Datagrams>),
    Tcp(Box<dyn Listener>),
}

/// The latest link to a machine. It may have closed since.
#[derive(Clone)]
struct Link {
    id: LinkId,
    connection: Connection,
    since: Instant,
}

impl Link {
    fn is_open(&self) -> bool {
        self.connection.close_reason().is_none()
    }
}

/// The machine in one seat. It outlives its links, so that a program notices no reconnect.
struct Remote {
    key: Option<PlayerKey>,
    link: watch::Sender<Link>,
    reconnect_time: Duration,
    /// On a host: where this guest seems to be, to a program whose ports are forwarded.
    address: Ipv4Addr,
    outbox: Outbox,
    reassembler: Reassembler<()>,
    proxies: udp::Proxies,
    connections: tcp::Connections,
    /// Those that work on the link. They end when another takes its place.
    tasks: JoinSet<()>,
}

#[derive(Default)]
struct TunnelState {
    ports: Vec<(TypeIndex, Protocol)>,
    remotes: BTreeMap<Slot, Remote>,
    /// Whose each link is. A seat that has since been left may still be here.
    peers: BTreeMap<LinkId, Slot>,
    /// The number of the last packet that was cut up for each seat. A change of game makes a new
    /// `Remote` on the same link, and a number that began again would join pieces of two packets.
    last_cut: BTreeMap<Slot, u16>,
    /// On a host: where each forwarded port listens.
    targets: BTreeMap<u8, SocketAddr>,
    /// On a guest.
    udp_listeners: BTreeMap<u8, udp::Listener>,
    /// On a guest: sockets that wait for the network thread to start reading them.
    bound: BTreeMap<u8, LocalSocket>,
    lan: Option<Lan>,
    /// One that waits for the network thread likewise.
    joining: Option<Lan>,
    /// What a simulation has in place of the system's.
    loopback: Option<Arc<dyn Loopback>>,
    listening: JoinSet<()>,
    /// Changes when the ports are closed.
    closings: watch::Sender<()>,
    /// Also those of machines that have left, which may have bytes still to deliver.
    connections: tcp::Statuses,
    /// A guest sends as soon as it is in, which can be a moment before its host has heard so.
    early: VecDeque<(LinkId, Instant, Bytes)>,
    tally: Tally,
}

impl TunnelState {
    /// Where this machine's program is: on its private LAN, if it has one.
    fn loopback(&self) -> Arc<dyn Loopback> {
        let private = self.lan.as_ref().and_then(Lan::loopback);
        private.or_else(|| self.loopback.clone()).unwrap_or_else(|| Arc::new(SystemLoopback::new()))
    }

    fn target(&self, port: u8, protocol: Protocol) -> Option<SocketAddr> {
        self.ports.get(usize::from(port)).filter(|(_, declared)| *declared == protocol)?;
        self.targets.get(&port).copied()
    }

    fn row_of(&self, port: u8) -> PortRow {
        let declared = self.ports.get(usize::from(port));
        declared.map_or(PortRow::Other, |&(index, protocol)| PortRow::Declared(index, protocol))
    }

    fn send(&mut self, peer: Slot, packet: outbox::Packet) {
        let Some(remote) = self.remotes.get_mut(&peer) else {
            return self.tally.count_drop(peer, DropCause::NoSuchPlayer);
        };

        let link = remote.link.borrow();
        if remote.outbox.send_at_once(&packet, &link.connection) {
            packet.count(&mut self.tally, peer, Ok(packet.message.len()));
        } else if let Some(cause) = remote.outbox.push(packet, link.is_open()) {
            self.tally.count_drop(peer, cause);
        }
    }

    /// It comes from the key, so a game's ban outlasts the session and does not pass on with the seat.
    fn address_for(&self, key: Option<PlayerKey>) -> Ipv4Addr {
        let [a, b, c, ..] = key.map_or([0; 32], |key| *key.as_bytes());
        let is_free = |address: &Ipv4Addr| self.remotes.values().all(|it| it.address != *address);
        let mut candidates = (0..254).map(|step| {
            let last = (u16::from(c) + step) % 254;
            Ipv4Addr::new(127, 1 + a % 254, b, 1 + last as u8)
        });
        candidates.find(is_free).expect("a party is smaller than that")
    }

    fn make_room_for_tcp(&self) {
        if self.lan.is_some() || self.ports.iter().any(|(_, protocol)| *protocol == Protocol::Tcp) {
            for (peer, remote) in &self.remotes {
                quic::make_room_for_tcp(&remote.link.borrow().connection, *peer != Slot::HOST);
            }
        }
    }

    /// A link's controller is new whenever its peer has moved, so this is repeated.
    fn keep_queues_short(&self) {
        if !self.ports.is_empty() || self.lan.is_some() {
            for remote in self.remotes.values() {
                quic::congestion::keep_queue_short(&remote.link.borrow().connection);
            }
        }
    }

    fn close(&mut self) {
        self.targets.clear();
        self.tally.forget_conversations();
        self.udp_listeners.clear();
        self.lan = None;
        self.listening = JoinSet::new();
        self.remotes.retain(|_, remote| remote.link.borrow().is_open());

        for remote in self.remotes.values_mut() {
            remote.proxies = udp::Proxies::default();
        }
        self.closings.send_replace(());
    }
}

/// Its tasks hold clones, and end with the network thread at the latest.
#[derive(Clone, Default)]
pub(crate) struct Tunnel(Arc<Mutex<TunnelState>>);

impl Tunnel {
    fn lock(&self) -> MutexGuard<'_, TunnelState> {
        self.0.lock()
    }

    #[cfg(feature = "sim")]
    pub fn set_loopback(&self, loopback: Arc<dyn Loopback>) {
        self.lock().loopback = Some(loopback);
    }

    pub fn is_simulated(&self) -> bool {
        self.lock().loopback.is_some()
    }

    /// Binds the loopback port `number` for one of the game's ports. [`PortOrder::Listen`] follows.
    pub fn bind(&self, port: u8, protocol: Protocol, number: u16) -> io::Result<SocketAddr> {
        let mut state = self.lock();
        let (number, socket) = match protocol {
            Protocol::Udp => {
                let socket = state.loopback().bind_udp(loopback::address_of(number))?;
                (socket.port(), LocalSocket::Udp(socket))
            }
            Protocol::Tcp => {
                let listener = state.loopback().listen_tcp(number)?;
                (listener.port(), LocalSocket::Tcp(listener))
            }
        };

        state.bound.insert(port, socket);
        Ok(loopback::address_of(number))
    }

    /// [`PortOrder::JoinLan`] follows. `numbers` has the number of each declared port that has one.
    pub fn prepare_lan(&self, interface: Arc<dyn Interface>, slot: Slot, numbers: Vec<(u8, u16)>) {
        self.lock().joining = Some(Lan::new(interface, slot, numbers));
    }

    pub fn execute(
        &self,
        order: PortOrder,
        connection_of: impl FnOnce(LinkId) -> Option<Connection>,
    ) {
        let state = &mut *self.lock();
        match order {
            PortOrder::Attach(attachment) => {
                if let Some(connection) = connection_of(attachment.link) {
                    self.attach(state, attachment, connection);
                }
            }
            PortOrder::Detach(link) => {
                state.remotes.retain(|_, remote| remote.link.borrow().id != link);
            }
            PortOrder::Forward(port, address) => {
                state.targets.insert(port, address);
            }
            PortOrder::Listen(port) => match state.bound.remove(&port) {
                Some(LocalSocket::Udp(socket)) => udp::listen(self, state, port, socket),
                Some(LocalSocket::Tcp(listener)) => {
                    state.listening.spawn(tcp::listen(self.clone(), port, listener));
                }
                None => {}
            },
            PortOrder::Unbind(port) => {
                state.bound.remove(&port);
            }
            PortOrder::JoinLan(ports) => {
                state.ports = ports;
                state.lan = state.joining.take().map(|lan| lan.start(self));
                state.make_room_for_tcp();
                state.keep_queues_short();
            }
            PortOrder::Close => state.close(),
        }
    }

    fn attach(&self, state: &mut TunnelState, attachment: Attachment, connection: Connection) {
        let Attachment { link: id, peer, key, ports, reconnect_time } = attachment;
        let link = Link { id, connection, since: Instant::now() };
        let before = state.remotes.remove(&peer).filter(|before| before.key == key);
        let mut remote = before.unwrap_or_else(|| Remote {
            key,
            link: watch::Sender::new(link.clone()),
            reconnect_time,
            address: state.address_for(key),
            outbox: Outbox::default(),
            reassembler: Reassembler::default(),
            proxies: udp::Proxies::default(),
            connections: tcp::Connections::default(),
            tasks: JoinSet::new(),
        });

        remote.reassembler = Reassembler::default();
        remote.tasks = JoinSet::new();
        remote.tasks.spawn(outbox::send_datagrams(self.clone(), peer, link.clone()));
        remote.tasks.spawn(lan::segments::send_all(self.clone(), peer, link.clone()));
        remote.tasks.spawn(streams::accept(self.clone(), peer, link.clone()));

        remote.link.send_replace(link);
        state.remotes.insert(peer, remote);
        state.peers.retain(|_, other| *other != peer);
        state.peers.insert(id, peer);

        state.ports = ports;
        state.make_room_for_tcp();
        state.keep_queues_short();

        for (link, at, datagram) in std::mem::take(&mut state.early) {
            if link != id {
                state.early.push_back((link, at, datagram));
            } else if at.elapsed() < EARLY_FOR {
                self.receive(state, link, &datagram);
            }
        }
    }

    pub fn is_busy(&self) -> bool {
        let state = self.lock();
        let is_sending =
            |remote: &Remote| !remote.outbox.is_empty() && remote.link.borrow().is_open();
        state.connections.are_busy()
            || state.remotes.values().any(is_sending)
            || state.lan.as_ref().is_some_and(Lan::is_busy)
    }

    pub fn activity(&self) -> PortActivity {
        self.lock().tally.activity.clone()
    }

    /// The session keeps this value after its network thread, and must not keep the sockets.
    pub fn shut_down(&self) {
        let state = &mut *self.lock();
        *state = TunnelState { tally: std::mem::take(&mut state.tally), ..TunnelState::default() };
    }

    /// Returns whether the datagram was the tunnel's.
    pub fn take(&self, link: LinkId, datagram: &[u8]) -> bool {
        let is_ours = datagram::is_tunnelled(datagram);
        if is_ours {
            self.receive(&mut self.lock(), link, datagram);
        }
        is_ours
    }

    fn receive(&self, state: &mut TunnelState, link: LinkId, datagram: &[u8]) -> Option<()> {
        let peer = state.peers.get(&link).copied();
        let remote = peer.and_then(|peer| state.remotes.get_mut(&peer));
        let Some((peer, remote)) = peer.zip(remote) else {
            state.early.drain(..state.early.len().saturating_sub(EARLY_DATAGRAMS - 1));
            state.early.push_back((link, Instant::now(), Bytes::copy_from_slice(datagram)));
            return None;
        };
        let (bytes, wire_bytes) = datagram::join(datagram, &mut remote.reassembler)?;

        let result = match Message::decode(&bytes)? {
            Message::Port(flow, payload) => {
                udp::receive(self, state, peer, flow, payload, wire_bytes)
            }
            Message::Lan(packet) => lan::receive(state, peer, &packet, wire_bytes),
        };
        if let Err(cause) = result {
            state.tally.count_drop(peer, cause);
        }
        Some(())
    }

    /// Takes what was counted since the last call.
    pub fn read(&self) -> Vec<Report> {
        let mut state = self.lock();
        state.keep_queues_short();
        state.tally.read()
    }
}
