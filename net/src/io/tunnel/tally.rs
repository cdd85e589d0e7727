//! What the tunnel has carried, and what it has dropped.

use std::collections::BTreeMap;

use tokio::time::Instant;

use crate::{
    base::Slot,
    foreign::{Calls, Conversation, Datagram, PortCounter},
    game::{Protocol, TypeIndex},
    link::{PortRow, Report},
    trace::{Direction, DropCause, Dropped, Peer},
};

/// The pairs of sockets that are decoded for one peer. Past it the least used is forgotten.
const CONVERSATIONS: usize = 16;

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

/// Tells one pair of UDP sockets from the others on a link. It is the same in both directions.
pub(super) type SocketPair = [(u8, u16); 2];

/// A program's own bytes in one packet.
#[derive(Clone, Copy)]
pub(super) struct Content<'a> {
    pub bytes: &'a [u8],
    /// For a whole UDP packet, which a decoder can read.
    pub sockets: Option<SocketPair>,
    pub is_in_a_stream: bool,
}

#[derive(Default)]
pub(super) struct Tally {
    pub activity: PortActivity,
    began: Option<Instant>,
    ports: BTreeMap<(Slot, PortRow, Direction), PortCounter>,
    dropped: BTreeMap<(Slot, DropCause), u32>,
    /// Each with when it was last used.
    conversations: BTreeMap<Slot, BTreeMap<SocketPair, (u64, Conversation)>>,
    calls: Calls,
}

impl Tally {
    fn micros(&mut self) -> u64 {
        self.began.get_or_insert_with(Instant::now).elapsed().as_micros() as u64
    }

    /// Returns how many of its bytes were not decoded.
    fn decode(&mut self, peer: Slot, sockets: SocketPair, packet: &Datagram) -> usize {
        let conversations = self.conversations.entry(peer).or_default();
        if conversations.len() == CONVERSATIONS
            && !conversations.contains_key(&sockets)
            && let Some((&least_used, _)) = conversations.iter().min_by_key(|(_, (used, _))| *used)
        {
            conversations.remove(&least_used);
        }

        let (used, conversation) = conversations.entry(sockets).or_default();
        *used = packet.micros;
        conversation
            .decode(packet, |piece| self.calls.add(Peer::Player(peer), packet.direction, piece))
    }

    /// `wire_bytes` is what QUIC carried for it.
    pub fn count(&mut self, key: (Slot, PortRow, Direction), content: Content, wire_bytes: usize) {
        let (peer, _, direction) = key;
        let length = content.bytes.len();
        let micros = self.micros();

        let packet = Datagram { micros, direction, bytes: content.bytes, length };
        let undecoded =
            content.sockets.map_or(length, |sockets| self.decode(peer, sockets, &packet));

        let counter = self.ports.entry(key).or_default();
        counter.is_a_stream |= content.is_in_a_stream;
        counter.add(micros, length, undecoded);
        counter.add_framing(wire_bytes.saturating_sub(length));
    }

    /// A forwarded connection's bytes, which go in a stream.
    pub fn count_stream(&mut self, key: (Slot, PortRow, Direction), bytes: usize, wire: usize) {
        debug_assert!(matches!(key.1, PortRow::Declared(_, Protocol::Tcp) | PortRow::Other));
        let micros = self.micros();
        let counter = self.ports.entry(key).or_default();
        counter.is_a_stream = true;
        counter.add_framing(wire.saturating_sub(bytes));
        if bytes == 0 {
            return;
        }

        counter.add(micros, bytes, bytes);
        match key.2 {
            Direction::Sent => self.activity.sent += 1,
            Direction::Received => self.activity.received += 1,
        }
    }

    pub fn count_drop(&mut self, peer: Slot, cause: DropCause) {
        *self.activity.dropped.entry(cause).or_default() += 1;
        let packets = self.dropped.entry((peer, cause)).or_default();
        *packets = packets.saturating_add(1);
    }

    /// The next program's sockets may have the same numbers, and speak something else.
    pub fn forget_conversations(&mut self) {
        self.conversations.clear();
    }

    /// Takes what was counted since the last call. The core knows each row's index.
    pub fn read(&mut self) -> Vec<Report> {
        let mut reports = Vec::new();
        for (&(peer, row, direction), counter) in &mut self.ports {
            if let Some((carried, spread)) =
                counter.take(TypeIndex(u16::MAX), Peer::Player(peer), direction)
            {
                reports.push(Report::Carried(row, carried, spread));
            }
        }

        for call in self.calls.take() {
            let row = &self.calls.rows[call.row.position()];
            reports.push(Report::Call(row.kind, row.name.clone(), call));
        }

        for ((slot, cause), packets) in std::mem::take(&mut self.dropped) {
            tracing::debug!(%slot, packets, "dropped a game's packets: {cause}");
            reports.push(Report::Dropped(Dropped { peer: Peer::Player(slot), cause, packets }));
        }
        reports
    }
}
