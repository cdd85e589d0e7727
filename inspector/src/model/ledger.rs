//! Where each byte on the socket went.
//!
//! Messages are known as they are handed to QUIC or come out of it, and packets as they meet the
//! socket. Each reading of the socket is shared out among the messages that wait for it, and what
//! is left is QUIC's own. So the accounts add up to the socket exactly, and none is ever negative.

use std::{
    collections::{BTreeMap, HashMap, VecDeque},
    ops::{AddAssign, Range},
};

use partyline_net::trace::{Direction, Flow, Peer, PeerFlow, Topic};

use super::Micros;

/// No QUIC packet has less than a flag byte, a connection id, a number and a tag.
const LEAST_OVERHEAD: u32 = 22;
/// How many intervals back the packets of a message that arrives may lie.
pub(super) const LOOKBACK: usize = 240;
const INTERVALS_PER_BLOCK: usize = 256;
const MOST_COLUMNS: usize = 4096;
const MOST_WAITING: usize = 4096;

/// What bytes are put down to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Category {
    /// Messages about this.
    Topic(Topic),
    /// QUIC's headers, tags, acknowledgements, handshakes and retransmissions.
    Overhead,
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
}

impl Category {
    /// Whether it is part of the socket's bytes.
    pub(crate) fn is_on_the_socket(self) -> bool {
        self < Self::Headers
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Column {
    pub category: Category,
    pub peer: Option<Peer>,
    pub direction: Direction,
}

/// The three sizes of some traffic.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sums {
    /// What sections would have taken whole, with no delta and no compression.
    pub raw: u64,
    /// What was handed to the transport, or came out of it.
    pub encoded: u64,
    /// What crossed the socket.
    pub wire: u64,
    /// How many messages, or for headers how many packets.
    pub count: u64,
}

impl AddAssign for Sums {
    fn add_assign(&mut self, other: Self) {
        *self = Self {
            raw: self.raw + other.raw,
            encoded: self.encoded + other.encoded,
            wire: self.wire + other.wire,
            count: self.count + other.count,
        };
    }
}

/// One column's share of one interval.
#[derive(Debug, Clone, Copy)]
pub(super) struct Cell {
    pub column: u16,
    count: u16,
    raw: u32,
    encoded: u32,
    pub wire: u32,
}

impl Cell {
    fn sums(self) -> Sums {
        Sums {
            raw: self.raw.into(),
            encoded: self.encoded.into(),
            wire: self.wire.into(),
            count: self.count.into(),
        }
    }

    /// Sums that do not fit one cell take several, up to a number that no real interval needs.
    fn holding(column: u16, mut sums: Sums) -> impl Iterator<Item = Self> {
        let take = |left: &mut u64, most: u64| {
            std::mem::replace(left, left.saturating_sub(most)).min(most)
        };
        let cell = move || {
            let is_needed = sums != Sums::default();
            let [raw, encoded, wire] = [&mut sums.raw, &mut sums.encoded, &mut sums.wire]
                .map(|left| take(left, u32::MAX.into()) as u32);
            is_needed.then(|| Self {
                column,
                count: take(&mut sums.count, u16::MAX.into()) as u16,
                raw,
                encoded,
                wire,
            })
        };
        std::iter::from_fn(cell).take(64)
    }
}

/// The time from the reading before to this one.
#[derive(Debug)]
pub(super) struct Interval {
    pub ends: Micros,
    pub cells: Vec<Cell>,
}

/// One direction of one peer.
#[derive(Debug, Default)]
struct Way {
    /// Bytes by column that no reading has had room for yet, oldest first.
    waiting: VecDeque<(u16, u64)>,
    /// Overhead of recent intervals that may yet turn out to be a message that was still incomplete.
    spare: VecDeque<(usize, u64)>,
    held_before: u32,
}

#[derive(Debug, Default)]
pub(super) struct Ledger {
    pub columns: Vec<Column>,
    numbers: HashMap<Column, u16>,
    pub intervals: Vec<Interval>,
    cells: usize,
    /// The sums of each run of intervals by column, so that a long range is quick to add up.
    blocks: Vec<Vec<Sums>>,
    /// Since the last reading, by column: the sums, and how much of `encoded` was in datagrams.
    open: Vec<(Sums, u64)>,
    touched: Vec<u16>,
    ways: BTreeMap<(Peer, Direction), Way>,
}

impl Ledger {
    fn number(&mut self, mut column: Column) -> u16 {
        if self.columns.len() >= MOST_COLUMNS
            && matches!(column.category, Category::Topic(_))
            && !self.numbers.contains_key(&column)
        {
            column.category = Category::Topic(Topic::Session);
        }

        *self.numbers.entry(column).or_insert_with(|| {
            self.columns.push(column);
            self.open.push(Default::default());
            (self.columns.len() - 1) as u16
        })
    }

    fn open(&mut self, number: u16) -> &mut (Sums, u64) {
        let open = &mut self.open[usize::from(number)];
        if open.0 == Sums::default() {
            self.touched.push(number);
        }
        open
    }

    pub fn add(
        &mut self,
        topic: Topic,
        peer: Peer,
        direction: Direction,
        sums: Sums,
        is_datagram: bool,
    ) {
        let number =
            self.number(Column { category: Category::Topic(topic), peer: Some(peer), direction });
        let (open, in_datagrams) = self.open(number);
        *open += sums;
        *in_datagrams += if is_datagram { sums.encoded } else { 0 };
    }

    /// What a link had not sent when it ended, it never will.
    pub fn forget_unsent(&mut self, peer: Peer) {
        self.ways.remove(&(peer, Direction::Sent));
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
            let number = self.number(Column { category, peer, direction });
            self.open(number).0 += Sums { wire: bytes, count: count.into(), ..Sums::default() };
        }
    }

    pub fn close_interval(&mut self, ends: Micros, flows: &[PeerFlow]) {
        self.touched.sort_unstable();
        self.touched.dedup();
        self.queue_messages(flows);
        for &PeerFlow { peer, sent, received, .. } in flows {
            for (direction, flow) in [(Direction::Sent, sent), (Direction::Received, received)] {
                self.share_out(peer, direction, flow);
            }
        }

        let ways = self.ways.iter().filter(|((_, direction), _)| *direction == Direction::Sent);
        let waiting = ways.map(|(&(peer, _), way)| {
            (
                peer,
                way.waiting.iter().map(|(_, bytes)| bytes).sum::<u64>().max(way.held_before.into()),
            )
        });
        for (peer, bytes) in waiting.collect::<Vec<_>>() {
            self.put_down(Category::Waiting, Some(peer), Direction::Sent, bytes, 0);
        }

        let mut cells = Vec::with_capacity(self.touched.len());
        for number in self.touched.drain(..) {
            cells.extend(Cell::holding(
                number,
                std::mem::take(&mut self.open[usize::from(number)]).0,
            ));
        }
        self.push(Interval { ends, cells });
    }

    /// Which datagrams a dropped packet held cannot be seen, so each loses the emulator's share.
    fn queue_messages(&mut self, flows: &[PeerFlow]) {
        for &number in &self.touched {
            let Column { peer, direction, .. } = self.columns[usize::from(number)];
            let (sums, in_datagrams) = self.open[usize::from(number)];
            let Some(peer) = peer else { continue };
            let way = self.ways.entry((peer, direction)).or_default();

            let sent = flows
                .iter()
                .find(|flow| flow.peer == Some(peer) && direction == Direction::Sent)
                .map_or_else(Flow::default, |flow| flow.sent);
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
        self.put_down(Category::Headers, peer, direction, flow.header_bytes.into(), flow.packets);
        self.put_down(
            Category::DroppedBeforeSending,
            peer,
            direction,
            if is_sent { flow.dropped_bytes.into() } else { 0 },
            0,
        );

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
            self.columns[usize::from(*number)].category == Category::Topic(Topic::Iroh)
        };
        let least_overhead = if way.waiting.iter().any(is_irohs) { 0 } else { LEAST_OVERHEAD };

        let room = kept.saturating_sub(packets * u64::from(least_overhead));
        let mut left = room;
        for (number, bytes) in settle(&mut way.waiting, &mut left) {
            self.open(number).0.wire += bytes;
        }

        self.put_down(Category::Overhead, peer, direction, kept - (room - left), flow.packets);
        way.held_before = flow.held_bytes;
        if !is_sent {
            self.claw_back(&mut way, known);
            while way
                .spare
                .pop_front_if(|(interval, _)| *interval + LOOKBACK <= self.intervals.len())
                .is_some()
            {}
            way.spare.push_back((self.intervals.len(), left));
        }
        self.ways.insert((known, direction), way);
    }

    /// What has arrived and did not fit this reading came in earlier packets, which looked like
    /// overhead then.
    fn claw_back(&mut self, way: &mut Way, peer: Peer) {
        let overhead = self.number(Column {
            category: Category::Overhead,
            peer: Some(peer),
            direction: Direction::Received,
        });

        for (at, spare) in way.spare.iter_mut().rev() {
            if way.waiting.is_empty() {
                return;
            }

            let Some(interval) = self.intervals.get_mut(*at) else {
                continue;
            };
            let Some(block) = self.blocks.get_mut(*at / INTERVALS_PER_BLOCK) else {
                continue;
            };

            let Some(source) = interval
                .cells
                .iter()
                .position(|cell| cell.column == overhead && u64::from(cell.wire) >= *spare)
            else {
                continue;
            };

            block.resize(self.columns.len(), Sums::default());
            for (column, bytes) in settle(&mut way.waiting, spare) {
                interval.cells[source].wire -= bytes as u32;
                interval.cells.reserve_exact(1);
                interval.cells.push(Cell {
                    column,
                    count: 0,
                    raw: 0,
                    encoded: 0,
                    wire: bytes as u32,
                });

                block[usize::from(overhead)].wire -= bytes;
                block[usize::from(column)].wire += bytes;
                self.cells += 1;
            }
        }
    }

    fn push(&mut self, interval: Interval) {
        self.blocks.resize_with(self.intervals.len() / INTERVALS_PER_BLOCK + 1, Vec::new);
        let block = &mut self.blocks[self.intervals.len() / INTERVALS_PER_BLOCK];
        block.resize(self.columns.len(), Sums::default());
        for cell in &interval.cells {
            block[usize::from(cell.column)] += cell.sums();
        }

        self.cells += interval.cells.capacity();
        self.intervals.push(interval);
    }

    pub fn begins(&self, interval: usize) -> Micros {
        interval.checked_sub(1).map_or(0, |before| self.intervals[before].ends)
    }

    /// The intervals that a time range touches.
    pub fn covering(&self, time: &Range<Micros>) -> Range<usize> {
        let first = if time.start == 0 {
            0
        } else {
            self.intervals.partition_point(|interval| interval.ends <= time.start)
        };
        first
            ..(self.intervals.partition_point(|interval| interval.ends < time.end) + 1)
                .clamp(first, self.intervals.len())
    }

    /// By column.
    pub fn sums(&self, intervals: Range<usize>) -> Vec<Sums> {
        let mut sums = vec![Sums::default(); self.columns.len()];
        let mut at = intervals.start;
        while at < intervals.end {
            if at.is_multiple_of(INTERVALS_PER_BLOCK)
                && (at + INTERVALS_PER_BLOCK).min(self.intervals.len()) <= intervals.end
            {
                for (sum, block) in sums.iter_mut().zip(&self.blocks[at / INTERVALS_PER_BLOCK]) {
                    *sum += *block;
                }
                at += INTERVALS_PER_BLOCK;
            } else {
                for cell in &self.intervals[at].cells {
                    sums[usize::from(cell.column)] += cell.sums();
                }
                at += 1;
            }
        }
        sums
    }

    pub fn weight(&self) -> usize {
        let blocks: usize = self.blocks.iter().map(Vec::capacity).sum();
        self.cells * size_of::<Cell>()
            + self.intervals.capacity() * size_of::<Interval>()
            + blocks * size_of::<Sums>()
    }

    /// Joins the older intervals in fours until it fits, and says whether it had to.
    pub fn coarsen_to(&mut self, bytes: usize) -> bool {
        let had_to = self.weight() > bytes;
        while had_to && self.weight() > bytes / 4 * 3 && self.intervals.len() >= 8 {
            let older = self.intervals.len() / 8 * 4;
            let join = |first| {
                let sums = (0..).zip(self.sums(first..first + 4)).filter(|(number, _)| {
                    self.columns[usize::from(*number)].category != Category::Waiting
                });
                Interval {
                    ends: self.intervals[first + 3].ends,
                    cells: sums.flat_map(|(number, sums)| Cell::holding(number, sums)).collect(),
                }
            };

            let joined: Vec<_> = (0..older).step_by(4).map(join).collect();
            let newer = std::mem::take(&mut self.intervals).split_off(older);
            self.blocks = Default::default();
            self.cells = Default::default();

            for interval in joined.into_iter().chain(newer) {
                self.push(interval);
            }
            for way in self.ways.values_mut() {
                way.spare.clear();
            }
        }
        had_to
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
        ledger.close_interval(1, &[flow]);
        assert_eq!(ledger.sums(0..1)[0].wire, 100);
    }
}
