//! Where each byte on the socket went.
//!
//! Messages are known as they are handed to QUIC or come out of it, and packets as they meet the
//! socket. Each reading of the socket is shared out among the messages that wait for it, and what
//! is left is QUIC's own. So the accounts add up to the socket exactly, and none is ever negative.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use foldhash::HashMap;
use partyline_net::{
    limits,
    trace::{Direction, Flow, Peer, PeerFlow, Topic},
};

use super::{Micros, Sums, series::Series};

/// No QUIC packet has less than a flag byte, a connection id, a number and a tag.
const LEAST_OVERHEAD: u32 = 20;
/// How many intervals back the packets of a message that arrives may lie.
pub(super) const LOOKBACK: usize = 240;
/// The series has room for these and for every peer's other accounts.
const MOST_TOPIC_COLUMNS: usize = 16_384;
const MOST_WAITING: usize = 4096;

/// What bytes are put down to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Category {
    /// Messages about this.
    Topic(Topic),
    /// QUIC's headers, tags, acknowledgements, handshakes and retransmissions.
    Overhead,
    /// The game and the lobby, as observers are sent them.
    ObserversState,
    /// All that is not a message, on observers' links.
    ObserversOverhead,
    /// Packets of those who were not in the session: handshakes, browsers and beacons.
    Strangers,
    /// Packets that crossed the socket and were then dropped by the emulator.
    DroppedOnArrival,
    /// IP and UDP headers. They are no part of the socket's bytes.
    Headers,
    /// Packets that the emulator dropped before the socket. They are no part of its bytes.
    DroppedBeforeSending,
    /// Bytes that were waiting at the end of an interval, in QUIC or in the emulator.
    Waiting,
    /// No bytes, but the microseconds for which a peer was in steady play, or with no peer any was.
    SteadyTime,
}

impl Category {
    /// Whether it is part of the socket's bytes.
    pub(crate) fn is_on_the_socket(self) -> bool {
        self < Self::Headers
    }

    /// Whether these bytes were only spent because someone watched.
    pub fn is_of_observers(self) -> bool {
        matches!(self, Self::Topic(Topic::Feed) | Self::ObserversState | Self::ObserversOverhead)
    }

    fn for_observer(self) -> Self {
        match self {
            Self::Topic(Topic::Feed) => self,
            Self::Topic(Topic::Iroh | Topic::Splitting)
            | Self::Overhead
            | Self::DroppedOnArrival => Self::ObserversOverhead,
            Self::Topic(_) => Self::ObserversState,
            _ => self,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Column {
    pub category: Category,
    pub peer: Option<Peer>,
    pub direction: Direction,
    /// Whether the peer was a player who had finished joining.
    pub is_steady: bool,
}

/// A place of its own for each column that most messages go to. Hashing would take longer than all the
/// rest of a message's work.
fn shortcut(topic: Topic, peer: Peer, direction: Direction, is_steady: bool) -> Option<usize> {
    let topic = match topic {
        Topic::Repeats => 0,
        Topic::Framing => 1,
        Topic::Results => 2,
        Topic::Input => 3,
        Topic::Declared(index) => 4 + index.position(),
        _ => return None,
    };
    let row = topic * usize::from(limits::PARTY) + usize::from(peer.slot()?.number());
    Some(row * 4 + direction as usize * 2 + usize::from(is_steady))
}

/// One direction of one peer.
#[derive(Debug, Default)]
struct Way {
    /// Bytes by column that no reading has had room for yet, oldest first.
    waiting: VecDeque<(u16, u64)>,
    /// Overhead of recent intervals that may yet turn out to be a message that was still incomplete:
    /// the interval, the overhead's column, and the bytes.
    spare: VecDeque<(usize, u16, u64)>,
    held_before: u32,
    /// How many of those that wait were waiting at the last reading too.
    overdue: usize,
}

impl Way {
    /// Messages that a second reading has no room for were smaller on the wire than the game said, as
    /// with compression. They shrink alike, and do not take the bytes of later ones.
    fn shrink_overdue_to(&mut self, room: u64) {
        let overdue: u64 = self.waiting.iter().take(self.overdue).map(|(_, bytes)| bytes).sum();
        if overdue <= room {
            return;
        }

        for (_, bytes) in self.waiting.iter_mut().take(self.overdue) {
            *bytes = (u128::from(*bytes) * u128::from(room) / u128::from(overdue)) as u64;
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Ledger {
    pub series: Series<Column>,
    /// The players who have finished joining, and have not left.
    pub steady: BTreeSet<Peer>,
    /// Since the last reading, by column: how much was handed over in datagrams.
    in_datagrams: Vec<u64>,
    ways: BTreeMap<(Peer, Direction), Way>,
    /// The number of the column at each [`shortcut`].
    shortcuts: Vec<Option<u16>>,
}

impl Ledger {
    fn number(&mut self, category: Category, peer: Option<Peer>, direction: Direction) -> u16 {
        let is_observer = matches!(peer, Some(Peer::Observer(_)));
        let category = if is_observer { category.for_observer() } else { category };
        let is_steady = peer.is_some_and(|peer| self.steady.contains(&peer));
        let mut column = Column { category, peer, direction, is_steady };
        if let Some(number) = self.series.find(column) {
            return number;
        }

        if self.series.columns.len() >= MOST_TOPIC_COLUMNS && matches!(category, Category::Topic(_))
        {
            column.category = Category::Topic(Topic::Session);
        }
        self.series.number(column).unwrap_or(0)
    }

    #[inline(always)]
    fn number_of_topic(&mut self, topic: Topic, peer: Peer, direction: Direction) -> u16 {
        let place = shortcut(topic, peer, direction, self.steady.contains(&peer));
        if let Some(&Some(number)) = place.and_then(|place| self.shortcuts.get(place)) {
            return number;
        }

        let number = self.number(Category::Topic(topic), Some(peer), direction);
        if let Some(place) = place {
            self.shortcuts.resize(self.shortcuts.len().max(place + 1), None);
            self.shortcuts[place] = Some(number);
        }
        number
    }

    #[inline(always)]
    pub fn add(
        &mut self,
        topic: Topic,
        peer: Peer,
        direction: Direction,
        sums: Sums,
        is_datagram: bool,
    ) {
        let number = self.number_of_topic(topic, peer, direction);
        self.series.add_to(number, sums);
        if is_datagram && direction == Direction::Sent {
            self.in_datagrams.resize(self.series.columns.len(), 0);
            self.in_datagrams[usize::from(number)] += sums.encoded;
        }
    }

    /// What a link had not sent when it ended, it never will.
    pub fn forget_unsent(&mut self, peer: Peer) {
        self.ways.remove(&(peer, Direction::Sent));
    }

    pub fn has_unsent(&self, peer: Peer) -> bool {
        self.ways.get(&(peer, Direction::Sent)).is_some_and(|way| !way.waiting.is_empty())
    }

    fn put_down(
        &mut self,
        category: Category,
        peer: Option<Peer>,
        direction: Direction,
        bytes: u64,
        count: u32,
    ) {
        if bytes > 0 {
            let number = self.number(category, peer, direction);
            self.series
                .add_to(number, Sums { wire: bytes, count: count.into(), ..Sums::default() });
        }
    }

    /// Shares out a reading. Gives the transport's overhead on each peer's link, both ways.
    pub fn take_reading(&mut self, flows: &[PeerFlow]) -> BTreeMap<Peer, u64> {
        self.queue_messages(flows);
        for &PeerFlow { peer, sent, received, .. } in flows {
            for (direction, flow) in [(Direction::Sent, sent), (Direction::Received, received)] {
                self.share_out(peer, direction, flow);
            }
        }

        let mut overheads = BTreeMap::new();
        for (number, sums) in self.series.open_columns() {
            let column = self.series.columns[usize::from(number)];
            if let (Category::Overhead | Category::Topic(Topic::Iroh), Some(peer)) =
                (column.category, column.peer)
            {
                *overheads.entry(peer).or_default() += sums.wire;
            }
        }
        overheads
    }

    pub fn close_interval(&mut self, ends: Micros) {
        let ways = self.ways.iter().filter(|((_, direction), _)| *direction == Direction::Sent);
        let waiting = ways.map(|(&(peer, _), way)| {
            let queued: u64 = way.waiting.iter().map(|(_, bytes)| bytes).sum();
            (peer, queued.max(way.held_before.into()))
        });
        for (peer, bytes) in waiting.collect::<Vec<_>>() {
            self.put_down(Category::Waiting, Some(peer), Direction::Sent, bytes, 0);
        }

        let lasted = ends - self.series.begins(self.series.intervals.len());
        let anyone = (!self.steady.is_empty()).then_some(None);
        for peer in self.steady.iter().copied().map(Some).chain(anyone).collect::<Vec<_>>() {
            self.put_down(Category::SteadyTime, peer, Direction::Sent, lasted, 0);
        }
        self.series.close_interval(ends);
    }

    /// Which datagrams a dropped packet held cannot be seen, so each loses the emulator's share.
    fn queue_messages(&mut self, flows: &[PeerFlow]) {
        let sent_to: HashMap<_, _> = flows.iter().map(|flow| (flow.peer, flow.sent)).collect();

        for (number, sums) in self.series.open_columns() {
            let Column { peer, direction, .. } = self.series.columns[usize::from(number)];
            let in_datagrams =
                self.in_datagrams.get_mut(usize::from(number)).map_or(0, std::mem::take);
            let Some(peer) = peer else { continue };
            let way = self.ways.entry((peer, direction)).or_default();

            let sent = sent_to
                .get(&Some(peer))
                .filter(|_| direction == Direction::Sent)
                .copied()
                .unwrap_or_default();
            let kept = (u64::from(sent.bytes) + u64::from(sent.held_bytes))
                .saturating_sub(way.held_before.into());
            let lost_share = f64::from(sent.dropped_bytes)
                / (kept + u64::from(sent.dropped_bytes)).max(1) as f64;
            let bytes =
                sums.encoded.saturating_sub((in_datagrams as f64 * lost_share).round() as u64);

            if way.waiting.len() < MOST_WAITING && bytes > 0 {
                way.waiting.push_back((number, bytes));
            }
        }

        for way in self.ways.values_mut() {
            way.held_before = 0;
        }
    }

    fn share_out(&mut self, peer: Option<Peer>, direction: Direction, flow: Flow) {
        let is_sent = direction == Direction::Sent;
        let unsent = if is_sent { flow.dropped_bytes.into() } else { 0 };
        // The probe counts packets, and knows nothing of their headers.
        if flow.packets > 0 {
            let headers = self.number(Category::Headers, peer, direction);
            self.series.add_to(
                headers,
                Sums {
                    wire: flow.header_bytes.into(),
                    count: flow.packets.into(),
                    ..Sums::default()
                },
            );
        }
        self.put_down(Category::DroppedBeforeSending, peer, direction, unsent, 0);

        let Some(known) = peer else {
            return self.put_down(
                Category::Strangers,
                None,
                direction,
                flow.bytes.into(),
                flow.packets,
            );
        };

        let dropped = if is_sent { 0 } else { flow.dropped_bytes.min(flow.bytes) };
        self.put_down(Category::DroppedOnArrival, peer, direction, dropped.into(), 0);

        let kept = u64::from(flow.bytes - dropped);
        let packets = u64::from(flow.packets) * kept / u64::from(flow.bytes.max(1));
        let mut way = self.ways.remove(&(known, direction)).unwrap_or_default();
        // iroh's own packets are among them, and have none of our QUIC's overhead.
        let is_irohs = |(number, _): &(_, u64)| {
            let category = self.series.columns[usize::from(*number)].category;
            matches!(category, Category::Topic(Topic::Iroh) | Category::ObserversOverhead)
        };
        let is_remote = matches!(known, Peer::Remote(_));
        let is_ours = !is_remote && !way.waiting.iter().any(is_irohs);
        let least_overhead = if is_ours { LEAST_OVERHEAD } else { 0 };

        let room = kept.saturating_sub(packets * u64::from(least_overhead));
        if is_remote {
            way.shrink_overdue_to(room);
        }

        let mut left = room;
        for (number, wire) in settle(&mut way.waiting, &mut left) {
            self.series.add_to(number, Sums { wire, ..Sums::default() });
        }

        self.put_down(Category::Overhead, peer, direction, kept - (room - left), flow.packets);
        way.held_before = flow.held_bytes;
        if !is_sent || is_remote {
            self.claw_back(&mut way);
            let interval = self.series.intervals.len();
            while way.spare.pop_front_if(|(earlier, ..)| *earlier + LOOKBACK <= interval).is_some()
            {
            }
            way.spare.push_back((interval, self.number(Category::Overhead, peer, direction), left));
        }
        way.overdue = way.waiting.len();
        self.ways.insert((known, direction), way);
    }

    /// What has arrived and did not fit this reading came in earlier packets, which looked like
    /// overhead then.
    fn claw_back(&mut self, way: &mut Way) {
        for (interval, overhead, spare) in way.spare.iter_mut().rev() {
            if way.waiting.is_empty() {
                return;
            }
            for (column, bytes) in settle(&mut way.waiting, spare) {
                self.series.move_wire(*interval, [*overhead, column], bytes as u32);
            }
        }
    }

    pub fn restart_at(&mut self, at: Micros) {
        self.series.restart_at(at);
        self.forget_spare();
    }

    /// Says whether it had to.
    pub fn coarsen_to(&mut self, bytes: usize) -> bool {
        let had_to = self.series.coarsen_to(bytes, |column| column.category != Category::Waiting);
        if had_to {
            self.forget_spare();
        }
        had_to
    }

    fn forget_spare(&mut self) {
        for way in self.ways.values_mut() {
            way.spare.clear();
        }
    }
}

/// Takes from the front of `waiting` as much as there is room for.
fn settle(waiting: &mut VecDeque<(u16, u64)>, room: &mut u64) -> Vec<(u16, u64)> {
    let mut settled = Vec::new();
    while let Some((number, bytes)) = waiting.front_mut().filter(|_| *room > 0) {
        let taken = (*bytes).min(*room);
        *bytes -= taken;
        *room -= taken;
        settled.push((*number, taken));
        waiting.pop_front_if(|(_, bytes)| *bytes == 0);
    }
    settled
}

#[cfg(test)]
mod tests {
    use partyline_net::Slot;

    use super::*;

    #[test]
    fn a_packet_of_irohs_own_is_all_irohs() {
        let peer = Peer::Player(Slot::HOST);
        let mut ledger = Ledger::default();
        let sums = Sums { encoded: 100, count: 1, ..Sums::default() };
        ledger.add(Topic::Iroh, peer, Direction::Sent, sums, false);

        let mut flow = PeerFlow::default();
        flow.peer = Some(peer);
        flow.sent.bytes = 100;
        flow.sent.packets = 2;
        ledger.take_reading(&[flow]);
        ledger.close_interval(1);
        assert_eq!(ledger.series.sums(0..1)[0].wire, 100);
    }
}
