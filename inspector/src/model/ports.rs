//! The packets of a launched game's ports, by player.

use std::{collections::BTreeMap, ops::Range};

use partyline_net::{
    Protocol, TypeIndex,
    trace::{Bin, Carried, Direction, DropCause, Dropped, Histogram, Peer, Spread, Topic},
};

use super::{
    Category, Micros, Model, SECOND, Sums,
    series::{Series, seconds},
    stalls::{PAUSE, Stall, Stalls},
};

/// Packets that are closer than this are of one tick.
const SHORTEST_TICK: Micros = 2000;
const FEWEST_TICKS: u64 = 10;

/// Packets over less time than this are a burst, and have no rate of their own.
const SHORTEST_PLAY: Micros = 2 * SECOND;
/// The gaps below this are of one burst, and a histogram shows them as one bar.
const BURST_GAP: u32 = 1024;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
struct BinColumn {
    port: TypeIndex,
    peer: Peer,
    direction: Direction,
    is_a_gap: bool,
    bin: u8,
}

#[derive(Debug, Default)]
pub(super) struct Ports {
    largest: BTreeMap<(TypeIndex, Peer, Direction), u32>,
    dropped: BTreeMap<(Peer, DropCause), u64>,
    /// `encoded` has the sum of a bin's values.
    bins: Series<BinColumn>,
    stalls: Stalls,
}

impl Ports {
    pub fn add_spread(&mut self, at: Micros, spread: &Spread) {
        self.stalls.add(at, spread);

        let &Spread { port, peer, direction, .. } = spread;
        for (histogram, is_a_gap) in [(&spread.sizes, false), (&spread.gaps, true)] {
            for bin in histogram.0.iter().filter(|bin| bin.number < Bin::COUNT) {
                let sums = Sums {
                    count: bin.count.into(),
                    encoded: bin.sum.min(u32::MAX.into()),
                    ..Sums::default()
                };
                self.bins.add(BinColumn { port, peer, direction, is_a_gap, bin: bin.number }, sums);
            }
        }
    }

    pub fn add_dropped(&mut self, dropped: Dropped) {
        *self.dropped.entry((dropped.peer, dropped.cause)).or_default() +=
            u64::from(dropped.packets);
    }

    pub fn close_interval(&mut self, ends: Micros) {
        if !self.bins.columns.is_empty() {
            self.bins.close_interval(ends);
        }
    }

    pub fn restart_at(&mut self, at: Micros) {
        self.largest.clear();
        self.dropped.clear();
        self.stalls.forget();
        self.bins.restart_at(at);
    }

    pub fn coarsen_to(&mut self, bytes: usize) -> bool {
        self.bins.coarsen_to(bytes, |_| true)
    }

    pub fn weight(&self) -> usize {
        self.bins.weight()
    }
}

/// The rate at which a program sends, if most of the gaps between its bursts are alike.
fn ticks_per_second(gaps: &Histogram) -> Option<f64> {
    let totals = |bins: &mut dyn Iterator<Item = &Bin>| {
        bins.fold((0, 0), |(count, sum), bin| (count + u64::from(bin.count), sum + bin.sum))
    };
    let mean = |bin: &Bin| bin.sum as f64 / f64::from(bin.count.max(1));
    let (within_ticks, between): (Vec<&Bin>, Vec<&Bin>) =
        gaps.0.iter().partition(|bin| bin.range().end <= SHORTEST_TICK);
    let (all, _) = totals(&mut between.iter().copied());

    let mut left = all.div_ceil(2);
    let median = mean(between.iter().find(|bin| {
        left = left.saturating_sub(bin.count.into());
        left == 0
    })?);
    let (ticks, time) = totals(
        &mut between.iter().copied().filter(|bin| (mean(bin) - median).abs() < 0.6 * median),
    );

    // A tick's own packets take a part of its time.
    let (_, time_within) = totals(&mut within_ticks.into_iter());
    let period = time as f64 / ticks as f64 + time_within as f64 / all as f64;
    (ticks >= FEWEST_TICKS && ticks * 3 >= all * 2).then(|| SECOND as f64 / period)
}

/// Packets a second while a program was sending.
fn active_rate(gaps: &Histogram) -> Option<f64> {
    let active = || gaps.0.iter().filter(|bin| bin.range().start < PAUSE);
    let packets: u64 = active().map(|bin| u64::from(bin.count)).sum();
    let time: Micros = active().map(|bin| bin.sum).sum();

    (time >= SHORTEST_PLAY).then(|| packets as f64 * SECOND as f64 / time as f64)
}

/// One direction of one port for one peer. For TCP a packet is what one read gave.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct PortWay {
    /// How many packets there were in the range.
    pub packets: u64,
    /// The same, a second. Pauses of five seconds and more are left out.
    pub packets_per_second: f64,
    /// Their mean size.
    pub mean_bytes: f64,
    /// The largest packet of the whole trace.
    pub largest_bytes: u32,
    /// How many bursts of packets it sends a second, if that is regular.
    pub ticks_per_second: Option<f64>,
    /// When those stopped for five ticks and 200 ms, and for less than five seconds.
    pub stalls: Vec<Stall>,
    /// The packets' sizes, in bytes. A capture of format 1 has none.
    pub sizes: Histogram,
    /// The time from each to the next, in microseconds.
    pub gaps: Histogram,
}

impl PortWay {
    /// The gaps as a graph shows them: all those under a millisecond are in one bin.
    pub(crate) fn spacing(&self) -> Histogram {
        let mut spacing = Histogram::default();
        for &bin in &self.gaps.0 {
            spacing.add_bin(Bin { number: bin.number.max(Bin::number_of(BURST_GAP - 1)), ..bin });
        }
        spacing
    }

    /// An edge of a bin of [`spacing`](Self::spacing), in words.
    pub(crate) fn gap_in_words(gap: Micros) -> String {
        if gap < BURST_GAP.into() { "<1 ms".into() } else { super::units::span(gap) }
    }
}

/// What one port carried for one peer.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct PortFigures {
    /// The port's name.
    pub name: String,
    /// What is spoken on it.
    pub protocol: Protocol,
    /// The other end.
    pub peer: Peer,
    /// What was sent, and what was received.
    pub ways: [PortWay; 2],
}

impl PortFigures {
    /// Its name with its protocol. A port that was seen on a private LAN has that in its name.
    pub fn label(&self) -> String {
        let is_seen =
            self.name.starts_with(&self.protocol.to_string()) || self.name == "other packets";
        if is_seen { self.name.clone() } else { format!("{} {}", self.protocol, self.name) }
    }
}

impl Model {
    /// How many of a launched game's packets the recording machine dropped, in the whole trace.
    pub fn dropped_packets(&self) -> impl Iterator<Item = (Peer, DropCause, u64)> {
        self.ports.dropped.iter().map(|(&(peer, cause), &packets)| (peer, cause, packets))
    }

    /// One of those in words.
    pub fn describe_drop(&self, (peer, cause, packets): (Peer, DropCause, u64)) -> String {
        let dropped = super::units::count(packets, cause.noun());
        // The peer is then only a guess from the address, or this machine itself.
        if matches!(cause, DropCause::NoSuchPlayer | DropCause::OutsideTheLan) {
            return format!("Dropped {dropped}: {cause}");
        }
        format!("{} · dropped {dropped}: {cause}", self.peer_name(peer))
    }

    pub(super) fn add_carried(&mut self, at: Micros, carried: Carried) {
        let largest =
            self.ports.largest.entry((carried.port, carried.peer, carried.direction)).or_default();
        *largest = carried.largest.max(*largest);

        let [own, framing] = carried.as_messages();

        // Packets whose every byte a decoder has named are in the list of messages already.
        if own.bytes == 0 {
            let sums = Sums { count: carried.packets.into(), ..Sums::default() };
            self.ledger.add(own.topic, own.peer, own.direction, sums, own.is_datagram);
        } else {
            self.count_message(at, &own, 0, carried.packets, None);
        }
        if framing.bytes > 0 {
            self.count_message(at, &framing, 0, carried.packets, None);
        }
    }

    /// The figures of a time range, for each port and each peer that has ever used it.
    pub fn ports(&self, time: Range<Micros>) -> Vec<PortFigures> {
        let Some(manifest) = self.manifest() else { return Vec::new() };
        let ledger = &self.ledger.series;
        let protocols = BTreeMap::from_iter(manifest.ports());
        let covered = ledger.covering(&time);
        let seconds = seconds(&ledger.time_of(&covered));

        let mut sums = BTreeMap::<_, [Sums; 2]>::new();
        for (column, part) in ledger.columns.iter().zip(ledger.sums(covered)) {
            if let (Category::Topic(Topic::Declared(port)), Some(peer)) =
                (column.category, column.peer)
                && let Some(&protocol) = protocols.get(&port)
            {
                sums.entry((port, protocol, peer)).or_default()[column.direction as usize] += part;
            }
        }

        let mut spreads = BTreeMap::<_, [Histogram; 2]>::new();
        let bins = &self.ports.bins;
        for (BinColumn { port, peer, direction, is_a_gap, bin }, sums) in
            bins.totals(bins.covering(&time))
        {
            let bin = Bin {
                number: bin,
                count: sums.count.try_into().unwrap_or(u32::MAX),
                sum: sums.encoded,
            };
            spreads.entry((port, peer, direction)).or_default()[usize::from(is_a_gap)].add_bin(bin);
        }

        let mut stalls = self.ports.stalls.within(&time);
        let figures = |((port, protocol, peer), sums): (_, [Sums; 2])| {
            let way = |direction: Direction| {
                let sums = sums[direction as usize];
                let [sizes, gaps] = spreads.remove(&(port, peer, direction)).unwrap_or_default();
                let ticks_per_second = ticks_per_second(&gaps);
                let mut stalls = stalls.remove(&(port, peer, direction)).unwrap_or_default();
                stalls.retain(|stall| ticks_per_second.is_some_and(|rate| stall.is_long_for(rate)));

                // The row lacks the bytes that were decoded, and a capture of format 1 has only the row.
                let spread = sizes.0.iter().map(|bin| (bin.sum, u64::from(bin.count)));
                let (bytes, packets) = spread
                    .reduce(|a, b| (a.0 + b.0, a.1 + b.1))
                    .unwrap_or((sums.encoded, sums.count));

                PortWay {
                    packets: sums.count,
                    packets_per_second: active_rate(&gaps).unwrap_or(sums.count as f64 / seconds),
                    mean_bytes: bytes as f64 / packets.max(1) as f64,
                    largest_bytes: self
                        .ports
                        .largest
                        .get(&(port, peer, direction))
                        .copied()
                        .unwrap_or(0),
                    ticks_per_second,
                    stalls,
                    sizes,
                    gaps,
                }
            };
            let ways = [Direction::Sent, Direction::Received].map(way);
            PortFigures { name: manifest.name_of(port).into(), protocol, peer, ways }
        };
        sums.into_iter().map(figures).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rate_of(gaps: impl IntoIterator<Item = u32>) -> Option<f64> {
        let mut histogram = Histogram::default();
        for gap in gaps {
            histogram.add(gap);
        }
        ticks_per_second(&histogram).map(f64::round)
    }

    #[test]
    fn the_packet_rate_leaves_out_the_time_between_rounds() {
        let mut gaps = Histogram::default();
        for gap in [[20_000; 200].as_slice(), &[60_000_000], &[20_000; 200]].concat() {
            gaps.add(gap);
        }

        assert_eq!(active_rate(&gaps), Some(50.0));
    }

    #[test]
    fn the_tick_rate_is_that_of_bursts_whatever_the_jitter_and_the_pauses() {
        assert_eq!(rate_of([16_667; 100]), Some(60.0));
        assert_eq!(rate_of([500, 500, 49_000].repeat(40)), Some(20.0));
        assert_eq!(
            rate_of([24_000, 33_333, 42_667].repeat(40).into_iter().chain([9_000_000])),
            Some(30.0)
        );
        assert_eq!(rate_of([3_000, 20_000, 150_000, 900_000].repeat(40)), None);
    }
}
