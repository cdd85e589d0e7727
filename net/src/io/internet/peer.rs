//! One connection through iroh: our packets in its datagrams, and what that costs.

use std::{io, net::SocketAddr, sync::Arc, time::Duration};

use iroh::endpoint::Connection;
use tokio::time::{Instant, timeout};

use super::{Carrier, Dialler};
use crate::{
    base::Path,
    io::{
        fragment::Reassembler,
        halves::iroh::{join, split},
        meter::Meter,
    },
    trace::{Direction, Flow},
};

/// A session's link that is in use sends every second, and one that is silent ends after five.
const UNUSED_FOR: Duration = Duration::from_secs(8);

/// What the meter has been told of one direction.
#[derive(Default, Clone, Copy)]
struct Counted {
    bytes: u64,
    packets: u64,
}

pub(super) struct Peer {
    pub connection: Connection,
    pub last_heard: Instant,
    last_sent: Instant,
    split_packets: u16,
    path: Path,
    counted: [Counted; 2],
    /// The connection ends with the endpoint that made it.
    _dialler: Option<Dialler>,
}

impl Peer {
    pub fn new(connection: Connection, dialler: Option<Dialler>) -> Self {
        Self {
            connection,
            last_heard: Instant::now(),
            last_sent: Instant::now(),
            split_packets: 0,
            path: Path::Relay,
            counted: Default::default(),
            _dialler: dialler,
        }
    }

    /// iroh's datagrams hold a little under our 1,200 bytes until it has measured the path.
    pub fn send(&mut self, packet: &[u8]) -> io::Result<()> {
        let room = self.connection.max_datagram_size().unwrap_or(0);
        for datagram in split(packet, room, &mut self.split_packets) {
            self.connection.send_datagram(datagram).map_err(io::Error::other)?;
        }

        self.last_sent = Instant::now();
        self.note_packet(Direction::Sent, packet.len());
        Ok(())
    }

    fn note_packet(&mut self, direction: Direction, length: usize) {
        let counted = &mut self.counted[direction as usize];
        counted.bytes += length as u64;
        counted.packets += 1;
    }

    /// While iroh is between two paths, the last one stands.
    pub fn path(&mut self) -> Path {
        if let Some(selected) = self.connection.paths().iter().find(|path| path.is_selected()) {
            self.path = if selected.is_relay() { Path::Relay } else { Path::Direct };
        }
        self.path
    }

    pub fn count_own_bytes(&mut self, alias: SocketAddr, meter: &Meter) {
        let stats = self.connection.stats();
        for (direction, total) in
            [(Direction::Sent, stats.udp_tx), (Direction::Received, stats.udp_rx)]
        {
            // Ours are counted as they are handed over, which can be before iroh has sent them.
            let counted = &mut self.counted[direction as usize];
            let bytes = total.bytes.saturating_sub(counted.bytes);
            let packets = total.datagrams.saturating_sub(counted.packets);
            counted.bytes += bytes;
            counted.packets += packets;

            if bytes > 0 {
                meter.count_iroh(
                    alias,
                    direction,
                    Flow { bytes: bytes as u32, packets: packets as u32, ..Flow::default() },
                );
            }
        }
    }
}

/// Passes on what arrives, until the connection closes or this end has had nothing to say on it.
pub(super) async fn receive(carrier: Arc<Carrier>, alias: SocketAddr, connection: Connection) {
    let mut reassembler = Reassembler::default();
    loop {
        let packet = match timeout(UNUSED_FOR / 4, connection.read_datagram()).await {
            Ok(Ok(datagram)) => join(&mut reassembler, &datagram),
            Ok(Err(reason)) => {
                tracing::debug!(%alias, "a connection through iroh closed: {reason}");
                break;
            }
            Err(_) => None,
        };

        let mut state = carrier.state.lock();
        let Some(peer) = state.peers.get_mut(&alias) else { break };
        if peer.last_sent.elapsed() > UNUSED_FOR {
            break;
        }

        if let Some(packet) = packet {
            peer.last_heard = Instant::now();
            peer.note_packet(Direction::Received, packet.len());
            carrier.arrivals.lock().push(alias, packet);
        }
    }

    carrier.count_own_bytes();
    carrier.state.lock().peers.remove(&alias);
    connection.close(0u8.into(), b"");
}
