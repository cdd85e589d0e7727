//! The party's private LAN: IPv4 between one interface on each machine, with the host as the hub.
//!
//! The host passes on only packets whose source is their sender's own address.

#[cfg(any(test, feature = "fuzzing"))]
pub(crate) mod fuzzing;
#[cfg_attr(not(target_os = "linux"), path = "no_namespace.rs")]
pub(crate) mod namespace;
pub(crate) mod packet;
pub(super) mod rows;
pub(super) mod segments;

use std::{sync::Arc, time::Duration};

use tokio::time::Instant;

use super::{
    Tunnel, TunnelState, datagram,
    loopback::{self, Loopback, Packets, Reading},
    outbox::{self, Queue},
    tally::{Content, SocketPair},
};
use crate::{
    base::Slot,
    trace::{Direction, DropCause},
};
use packet::{Audience, Kind, Packet, address_of};
use rows::Rows;

/// The system still sends a connection's last bytes after its program has ended, and may try again this late.
const QUIET_TIME: Duration = Duration::from_secs(2);

/// A machine's interface on the LAN, which gives and takes IPv4 packets.
pub(crate) trait Interface: Packets<()> {
    /// A packet that cannot be taken at once is lost.
    fn send(&self, packet: &[u8]);
    /// How forwarded ports reach a program that is behind it, if not as any other.
    fn loopback(self: Arc<Self>) -> Option<Arc<dyn Loopback>>;
}

pub(super) struct Lan {
    interface: Arc<dyn Interface>,
    slot: Slot,
    rows: Rows,
    last_tcp_data: Option<Instant>,
    reading: Option<Reading>,
}

impl Lan {
    pub fn new(interface: Arc<dyn Interface>, slot: Slot, numbers: Vec<(u8, u16)>) -> Self {
        Self { interface, slot, rows: Rows::new(numbers), last_tcp_data: None, reading: None }
    }

    pub fn start(mut self, tunnel: &Tunnel) -> Self {
        let tunnel = tunnel.clone();
        self.reading = Some(loopback::read(self.interface.clone(), move |(), whole| {
            send(&mut tunnel.lock(), whole);
        }));
        self
    }

    pub fn loopback(&self) -> Option<Arc<dyn Loopback>> {
        self.interface.clone().loopback()
    }

    pub fn is_busy(&self) -> bool {
        self.last_tcp_data.is_some_and(|at| at.elapsed() < QUIET_TIME)
    }

    fn note_own(&mut self, packet: &Packet) {
        if matches!(packet.kind, Kind::Tcp { .. }) && packet.is_spoken() {
            self.last_tcp_data = Some(Instant::now());
        }
    }
}

fn sockets_of(packet: &Packet) -> Option<SocketPair> {
    let [source, destination] = packet.udp_ports()?;
    let mut sockets = [
        (packet::last_byte(packet.source)?, source),
        (packet::last_byte(packet.destination)?, destination),
    ];

    sockets.sort_unstable();
    Some(sockets)
}

/// An acknowledgement must not wait behind a download, and the next one makes up for its loss.
fn goes_in_the_stream(packet: &Packet) -> bool {
    matches!(packet.kind, Kind::Tcp { is_bare_ack: false, .. })
        && packet.whole.len() <= packet::LARGEST_BYTES
}

fn outgoing(packet: &Packet, row: crate::link::PortRow) -> outbox::Packet {
    let (queue, message) = if goes_in_the_stream(packet) {
        (Queue::Segments, segments::frame(packet.whole))
    } else {
        (Queue::Datagrams, datagram::of_lan(packet))
    };

    outbox::Packet {
        message,
        row,
        payload_bytes: packet.payload.len(),
        sockets: sockets_of(packet),
        queue,
    }
}

fn send_to_all(state: &mut TunnelState, packet: &outbox::Packet, except: Slot) {
    let peers: Vec<_> = state.remotes.keys().copied().filter(|peer| *peer != except).collect();
    for peer in peers {
        state.send(peer, packet.clone());
    }
}

/// Takes a packet from this machine's programs.
fn send(state: &mut TunnelState, whole: &[u8]) -> Option<()> {
    let packet = Packet::read(whole).filter(|packet| packet.kind != Kind::Membership)?;
    let lan = state.lan.as_mut()?;
    let own = lan.slot;
    let peer = match packet.audience() {
        Audience::Outside => {
            state.tally.count_drop(own, DropCause::OutsideTheLan);
            lan.interface.send(&packet.ports.and_then(|_| packet.refusal())?);
            return Some(());
        }
        Audience::Nobody => {
            state.tally.count_drop(own, DropCause::NoSuchPlayer);
            return Some(());
        }
        _ if own != Slot::HOST => Some(Slot::HOST),
        Audience::Player(peer) => Some(peer),
        Audience::Everyone => None,
    };

    lan.note_own(&packet);
    let is_opening = matches!(packet.kind, Kind::Tcp { is_opening: true, .. });
    state.tally.activity.sent += u64::from(packet.is_spoken() || is_opening);

    let outgoing = outgoing(&packet, lan.rows.of(&packet, &state.ports));
    match peer {
        Some(peer) => state.send(peer, outgoing),
        None => send_to_all(state, &outgoing, own),
    }
    Some(())
}

/// Takes a packet from a peer.
pub(super) fn receive(
    state: &mut TunnelState,
    peer: Slot,
    whole: &[u8],
    wire_bytes: usize,
) -> Result<(), DropCause> {
    let packet = Packet::read(whole).ok_or(DropCause::Forged)?;
    let audience = packet.audience();
    let Some(lan) = &mut state.lan else {
        // Broadcasts also go to players who are not on the LAN.
        return if audience == Audience::Everyone { Ok(()) } else { Err(DropCause::PortClosed) };
    };

    let is_hub = lan.slot == Slot::HOST;
    if is_hub && packet.source != address_of(peer) {
        return Err(DropCause::Forged);
    }
    if audience == Audience::Everyone || audience == Audience::Player(lan.slot) {
        lan.interface.send(whole);
    }

    // It is counted and decoded while the program already has it.
    let row = lan.rows.of(&packet, &state.ports);
    let content = Content {
        bytes: packet.payload,
        sockets: sockets_of(&packet),
        is_in_a_stream: goes_in_the_stream(&packet),
    };
    state.tally.count((peer, row, Direction::Received), content, wire_bytes);

    match audience {
        Audience::Player(slot) if slot == lan.slot => {
            lan.note_own(&packet);
            state.tally.activity.received += u64::from(packet.is_spoken());
        }
        Audience::Everyone => send_to_all(state, &outgoing(&packet, row), peer),
        Audience::Player(other) if is_hub => state.send(other, outgoing(&packet, row)),
        Audience::Player(_) | Audience::Nobody => return Err(DropCause::NoSuchPlayer),
        Audience::Outside => return Err(DropCause::OutsideTheLan),
    }
    Ok(())
}
