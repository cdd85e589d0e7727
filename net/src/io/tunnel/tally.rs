//! What the tunnel has carried, and what it has dropped.

use std::collections::BTreeMap;

use tokio::time::Instant;

use crate::{
    base::Slot,
    game::{Protocol, TypeIndex},
    link::{PortRow, Report},
    trace::{Carried, Direction, DropCause, Dropped, Histogram, Peer, Spread},
};

/// What this machine's programs have done through the session, since the `Session` was made.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PortActivity {
    /// The packets, and pieces of connections, that they have sent.
    pub sent: u64,
    /// Those that have come for them. Broadcasts are left out, since they answer nobody.
    pub received: u64,
    /// The packets that this machine has dropped, and the connections that it has refused.
    pub dropped: BTreeMap<DropCause, u64>,
}

#[derive(Default)]
pub(super) struct Tally {
    pub activity: PortActivity,
    carried: BTreeMap<(Slot, PortRow, Direction), Carried>,
    dropped: BTreeMap<(Slot, DropCause), u32>,
    spreads: BTreeMap<(Slot, PortRow, Direction), OpenSpread>,
}

#[derive(Default)]
struct OpenSpread {
    last_packet: Option<Instant>,
    sizes: Histogram,
    gaps: Histogram,
}

impl OpenSpread {
    fn add(&mut self, bytes: usize) {
        let now = Instant::now();
        self.sizes.add(bytes as u32);
        if let Some(last) = self.last_packet.replace(now) {
            self.gaps.add((now - last).as_micros().try_into().unwrap_or(u32::MAX));
        }
    }
}

impl Tally {
    /// `bytes` are the program's own, and `wire_bytes` what QUIC carried for them.
    pub fn count(&mut self, key: (Slot, PortRow, Direction), bytes: usize, wire_bytes: usize) {
        self.spreads.entry(key).or_default().add(bytes);
        self.add(key, bytes, wire_bytes);
    }

    fn add(
        &mut self,
        (peer, row, direction): (Slot, PortRow, Direction),
        bytes: usize,
        wire_bytes: usize,
    ) {
        let sum = self.carried.entry((peer, row, direction)).or_insert(Carried {
            // The core knows the row's index.
            port: TypeIndex(u16::MAX),
            peer: Peer::Player(peer),
            direction,
            packets: 0,
            bytes: 0,
            largest: 0,
            framing_bytes: 0,
            is_datagram: true,
        });

        sum.packets = sum.packets.saturating_add(1);
        sum.bytes = sum.bytes.saturating_add(bytes as u32);
        sum.framing_bytes =
            sum.framing_bytes.saturating_add(wire_bytes.saturating_sub(bytes) as u32);
        sum.largest = sum.largest.max(bytes as u32);
    }

    /// A forwarded connection's bytes, which go in a stream.
    pub fn count_stream(&mut self, key: (Slot, PortRow, Direction), bytes: usize, wire: usize) {
        debug_assert!(matches!(key.1, PortRow::Declared(_, Protocol::Tcp) | PortRow::Other));
        if bytes > 0 {
            self.spreads.entry(key).or_default().add(bytes);
        }
        self.add(key, bytes, wire);
        if let Some(sum) = self.carried.get_mut(&key) {
            sum.is_datagram = false;
            sum.packets -= u32::from(bytes == 0);
        }

        let total = match key.2 {
            Direction::Sent => &mut self.activity.sent,
            Direction::Received => &mut self.activity.received,
        };
        *total += u64::from(bytes > 0);
    }

    pub fn count_drop(&mut self, peer: Slot, cause: DropCause) {
        *self.activity.dropped.entry(cause).or_default() += 1;
        let packets = self.dropped.entry((peer, cause)).or_default();
        *packets = packets.saturating_add(1);
    }

    /// Takes what was counted since the last call.
    pub fn read(&mut self) -> Vec<Report> {
        let mut reports = Vec::new();
        for (key @ (_, row, direction), carried) in std::mem::take(&mut self.carried) {
            let open = self.spreads.entry(key).or_default();
            let spread = Spread {
                port: carried.port,
                peer: carried.peer,
                direction,
                sizes: std::mem::take(&mut open.sizes),
                gaps: std::mem::take(&mut open.gaps),
            };
            reports.push(Report::Carried(row, carried, spread));
        }
        for ((slot, cause), packets) in std::mem::take(&mut self.dropped) {
            tracing::debug!(%slot, packets, "dropped a game's packets: {cause}");
            reports.push(Report::Dropped(Dropped { peer: Peer::Player(slot), cause, packets }));
        }
        reports
    }
}
