//! Carries another program's ports over a session's links.
//!
//! The core says which links and ports; the bytes go straight between the loopback sockets and QUIC,
//! and the core hears only counts. A peer chooses no address: a host sends to the ports that it
//! forwards, and a guest answers only the sockets that it has heard from.

mod datagram;
pub(crate) mod loopback;
mod tcp;
mod udp;

use std::{
    collections::BTreeMap,
    io,
    net::SocketAddr,
    sync::{Arc, Weak},
};

use parking_lot::{Mutex, MutexGuard};
use quinn::Connection;
use tokio::{sync::watch, task::JoinSet};

use crate::{
    base::{PlayerKey, Slot},
    game::{Protocol, TypeIndex},
    link::{LinkId, PortOrder},
    trace::{Carried, Direction, Peer},
};
use loopback::{Datagrams, Listener, Loopback, SystemLoopback};

fn or_system(loopback: &Option<Arc<dyn Loopback>>) -> &dyn Loopback {
    loopback.as_deref().unwrap_or(&SystemLoopback)
}

/// Where a guest's program finds a port.
enum LocalSocket {
    Udp(Arc<dyn Datagrams>),
    Tcp(Box<dyn Listener>),
}

/// The machine in one seat. It outlives its links, so that a program sees the same peer after a reconnect.
struct Remote {
    key: Option<PlayerKey>,
    link: LinkId,
    connection: Connection,
    udp: udp::Remote,
    /// Those that work on the link. They end when another takes its place.
    _tasks: JoinSet<()>,
}

#[derive(Default)]
struct TunnelState {
    ports: Vec<(TypeIndex, Protocol)>,
    remotes: BTreeMap<Slot, Remote>,
    /// On a host: the loopback port of each that is forwarded.
    targets: BTreeMap<u8, u16>,
    /// On a guest.
    udp_listeners: BTreeMap<u8, udp::Listener>,
    /// On a guest: sockets that wait for the network thread to start reading them.
    bound: BTreeMap<u8, LocalSocket>,
    /// What a simulation has in place of the system's.
    loopback: Option<Arc<dyn Loopback>>,
    listening: JoinSet<()>,
    /// Changes when the ports are closed.
    closings: watch::Sender<()>,
    connections: Vec<Weak<tcp::Activity>>,
    counts: BTreeMap<(Slot, u8, Direction), Carried>,
}

impl TunnelState {
    fn watch(&mut self, connection: &Arc<tcp::Activity>) {
        self.connections.retain(|other| other.strong_count() > 0);
        self.connections.push(Arc::downgrade(connection));
    }

    fn loopback(&self) -> &dyn Loopback {
        or_system(&self.loopback)
    }

    fn target(&self, port: u8, protocol: Protocol) -> Option<u16> {
        self.ports.get(usize::from(port)).filter(|(_, declared)| *declared == protocol)?;
        self.targets.get(&port).copied()
    }

    fn count(
        &mut self,
        (peer, port, direction): (Slot, u8, Direction),
        bytes: usize,
        framing: usize,
    ) {
        let Some(&(index, protocol)) = self.ports.get(usize::from(port)) else { return };
        let sum = self.counts.entry((peer, port, direction)).or_insert(Carried {
            port: index,
            peer: Peer::Player(peer),
            direction,
            packets: 0,
            bytes: 0,
            largest: 0,
            framing_bytes: 0,
            is_datagram: protocol == Protocol::Udp,
        });

        sum.packets = sum.packets.saturating_add(1);
        sum.bytes = sum.bytes.saturating_add(bytes as u32);
        sum.framing_bytes = sum.framing_bytes.saturating_add(framing as u32);
        sum.largest = sum.largest.max(bytes as u32);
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

    /// Binds the loopback port `number` for one of the game's ports. [`PortOrder::Listen`] follows.
    pub fn bind(&self, port: u8, protocol: Protocol, number: u16) -> io::Result<SocketAddr> {
        let mut state = self.lock();
        let (number, socket) = match protocol {
            Protocol::Udp => {
                let socket = state.loopback().bind_udp(number)?;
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

    pub fn execute(
        &self,
        order: PortOrder,
        connection_of: impl FnOnce(LinkId) -> Option<Connection>,
    ) {
        let state = &mut *self.lock();
        match order {
            PortOrder::Attach { link, peer, key, ports } => {
                let Some(connection) = connection_of(link) else { return };
                let is_host = peer != Slot::HOST;
                let mut tasks = JoinSet::new();
                if ports.iter().any(|(_, protocol)| *protocol == Protocol::Tcp) {
                    super::quic::make_room_for_ports(&connection, is_host);
                    tasks.spawn(tcp::serve_guest(self.clone(), peer, connection.clone()));
                }

                let before = state.remotes.remove(&peer).filter(|before| before.key == key);
                let (udp, queue) = udp::Remote::after(before.map(|before| before.udp));
                tasks.spawn(udp::send_all(self.clone(), peer, connection.clone(), queue));
                state.remotes.insert(peer, Remote { key, link, connection, udp, _tasks: tasks });
                state.ports = ports;
            }
            PortOrder::Detach(link) => state.remotes.retain(|_, remote| remote.link != link),
            PortOrder::Forward(port, number) => {
                state.targets.insert(port, number);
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
            PortOrder::Close => {
                state.targets = Default::default();
                state.udp_listeners = Default::default();
                state.listening = Default::default();
                state.remotes.retain(|_, remote| remote.connection.close_reason().is_none());

                for remote in state.remotes.values_mut() {
                    remote.udp.close();
                }
                state.closings.send_replace(());
            }
        }
    }

    pub fn is_busy(&self) -> bool {
        let state = self.lock();
        state.connections.iter().filter_map(Weak::upgrade).any(|activity| !activity.is_quiet())
            || state.remotes.values().any(|remote| remote.udp.is_busy(&remote.connection))
    }

    /// The session keeps this value after its network thread, and must not keep the sockets.
    pub fn shut_down(&self) {
        let state = &mut *self.lock();
        *state =
            TunnelState { counts: std::mem::take(&mut state.counts), ..TunnelState::default() };
    }

    /// Returns whether the datagram was a port's. One that has nowhere to go is lost.
    pub fn take(&self, link: LinkId, datagram: &[u8]) -> bool {
        let is_ours = datagram::is_tunnelled(datagram);
        if is_ours {
            udp::receive(self, &mut self.lock(), link, datagram);
        }
        is_ours
    }

    /// Takes what was counted since the last call.
    pub fn read(&self) -> impl Iterator<Item = Carried> + use<> {
        std::mem::take(&mut self.lock().counts).into_values()
    }
}
