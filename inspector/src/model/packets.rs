//! A link's single packets: what each carried, as far as the trace can tell, and what became of it.

use std::{collections::VecDeque, ops::Range};

use bytes::Bytes;
use partyline_net::trace::{Direction, Fates, Packet, Packets, Peer, Topic};

use super::{Entry, EntryKind, Metric, Micros, Model, SECOND, drop_before, series::READING, units};

/// A verdict comes a second after an acknowledgement, at the next reading.
const VERDICT_TAKES: Micros = SECOND + 2 * READING;
/// A link that is silent for longer has dropped.
const LONGEST_SILENCE: Micros = 6 * SECOND;
/// QUIC pads a packet past this size only to find out whether the path takes it.
const LARGEST_PLAIN_PACKET: u16 = 1200;
const ENTRIES_SEARCHED: usize = 20_000;

/// What became of a packet.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fate {
    /// It arrived.
    Arrived,
    /// It arrived here after a later one.
    Reordered,
    /// It never arrived.
    Lost,
    /// It asked for no acknowledgement, or it is too soon to tell.
    Unknown,
}

impl Fate {
    /// It in a word.
    pub fn word(self) -> &'static str {
        match self {
            Self::Arrived => "arrived",
            Self::Reordered => "reordered",
            Self::Lost => "lost",
            Self::Unknown => "not known",
        }
    }
}

/// One packet of a link.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct PacketRow {
    /// When it was sent or received. For one that never came, that is when the next one did.
    pub at: Micros,
    /// Which way it went.
    pub direction: Direction,
    /// Its number among those that went that way.
    pub number: u64,
    /// What became of it.
    pub fate: Fate,
    /// None for one that never came.
    pub packet: Option<Packet>,
}

impl PacketRow {
    /// What sort of thing it carried, in a few words.
    pub fn cargo(&self) -> String {
        let Some(packet) = self.packet else { return "never seen".into() };
        let sizes = [
            (packet.stream_bytes, "stream"),
            (packet.resent_bytes, "resent"),
            (packet.datagram_bytes, "datagram"),
        ];
        let mut words: Vec<_> = sizes
            .into_iter()
            .filter(|(bytes, _)| *bytes > 0)
            .map(|(bytes, what)| format!("{what} {}", units::bytes(bytes.into())))
            .collect();

        if words.is_empty() && packet.needs_ack {
            words.push(if is_a_probe(packet) { "size probe" } else { "QUIC's own" }.into());
        }
        if packet.has_ack {
            words.push("ack".into());
        }
        words.join(", ")
    }

    fn payload(&self) -> [u32; 2] {
        self.packet
            .map_or([0; 2], |packet| [packet.stream_bytes.into(), packet.datagram_bytes.into()])
    }
}

fn is_a_probe(packet: Packet) -> bool {
    packet.bytes > LARGEST_PLAIN_PACKET
        && [packet.stream_bytes, packet.resent_bytes, packet.datagram_bytes] == [0; 3]
}

#[derive(Debug)]
struct Reading {
    at: Micros,
    list: Bytes,
    unlisted: u32,
}

#[derive(Debug, Default)]
pub(super) struct PacketLog {
    readings: VecDeque<Reading>,
    list_bytes: usize,
    /// When each loss was recorded, and the packet.
    losses: VecDeque<(Micros, PacketRow)>,
    /// When the fates of sent packets became known.
    verdicts: VecDeque<Micros>,
}

impl PacketLog {
    pub fn add(&mut self, at: Micros, Packets { fates, losses, unlisted, list, .. }: Packets) {
        if !list.is_empty() {
            self.list_bytes += list.len();
            self.readings.push_back(Reading { at, list, unlisted });
        }
        if fates[Direction::Sent as usize] != Fates::default() {
            self.verdicts.push_back(at);
        }

        for loss in losses {
            let row = PacketRow {
                at: at.saturating_sub(loss.ago_micros.into()),
                direction: loss.direction,
                number: loss.number,
                fate: Fate::Lost,
                packet: None,
            };
            self.losses.push_back((at, row));
        }
    }

    pub fn drop_before(&mut self, cut: Micros) {
        drop_before(&mut self.readings, cut, |reading| reading.at);
        drop_before(&mut self.losses, cut, |loss| loss.0);
        drop_before(&mut self.verdicts, cut, |at| *at);
        self.list_bytes = self.readings.iter().map(|reading| reading.list.len()).sum();
    }

    pub fn weight(&self) -> usize {
        self.list_bytes
            + self.readings.capacity() * size_of::<Reading>()
            + self.losses.capacity() * size_of::<(Micros, PacketRow)>()
            + self.verdicts.capacity() * size_of::<Micros>()
    }
}

/// Some of a link's packets, oldest first.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct PacketList {
    /// The packets.
    pub rows: Vec<PacketRow>,
    /// The time that they cover, which is less than was asked for if there were too many.
    pub time: Range<Micros>,
    /// How many more there were in that time, which the trace only counted.
    pub unlisted: u64,
}

impl Model {
    /// A link's packets in a time range. Of more than about `most`, it gives those nearest to `around`.
    pub fn packets(
        &self,
        peer: Peer,
        time: &Range<Micros>,
        around: Micros,
        most: usize,
    ) -> PacketList {
        let Some(link) = self.links.get(&peer) else { return PacketList::default() };
        let log = &link.packets;
        let position = |at: Micros| log.readings.partition_point(|reading| reading.at < at);
        let all = position(time.start)..(position(time.end) + 1).min(log.readings.len());

        let middle = position(around).clamp(all.start, all.end);
        let mut taken = middle..middle;
        let mut packets = VecDeque::new();
        let unpack = |position: usize| {
            Packet::unpack(&log.readings[position].list, log.readings[position].at)
        };
        while packets.len() < most && taken != all {
            if taken.end < all.end {
                packets.extend(unpack(taken.end));
                taken.end += 1;
            }
            if taken.start > all.start {
                taken.start -= 1;
                for packet in unpack(taken.start).into_iter().rev() {
                    packets.push_front(packet);
                }
            }
        }

        let start =
            if taken.start == all.start { time.start } else { log.readings[taken.start - 1].at };
        let end = if taken.end == all.end { time.end } else { log.readings[taken.end - 1].at + 1 };
        let time = start..end;

        let recent = log.losses.range(log.losses.partition_point(|(at, _)| *at < start)..);
        let mut losses: foldhash::HashMap<_, _> = recent
            .take_while(|(at, _)| *at <= end.saturating_add(2 * LONGEST_SILENCE))
            .take(4 * most)
            .map(|(_, row)| ((row.direction, row.number), *row))
            .collect();

        let round_trip =
            (link.value_at(Metric::RoundTrip, around).unwrap_or(0.0) * 1000.0) as Micros;
        let has_a_verdict = |sent: Micros| {
            let due = sent + round_trip + VERDICT_TAKES;
            let next = log.verdicts.get(log.verdicts.partition_point(|at| *at < due));
            next.zip(link.stay_at(sent)).is_some_and(|(at, stay)| stay.contains(at))
        };

        let mut highest = None;
        let mut rows = Vec::with_capacity(packets.len());
        for packet in packets.into_iter().filter(|packet| time.contains(&packet.micros)) {
            let Packet { micros: at, direction, number, .. } = packet;
            let is_near = |other: Micros| other.abs_diff(at) < SECOND;
            let fate = if direction == Direction::Received {
                // A new link counts from 0 again.
                let is_late =
                    highest.is_some_and(|(highest, then)| number < highest && is_near(then));
                if !is_late {
                    highest = Some((number, at));
                }
                if is_late { Fate::Reordered } else { Fate::Arrived }
            } else if losses.get(&(direction, number)).is_some_and(|loss| is_near(loss.at)) {
                Fate::Lost
            } else if packet.needs_ack && !is_a_probe(packet) && has_a_verdict(at) {
                Fate::Arrived
            } else {
                Fate::Unknown
            };
            rows.push(PacketRow { at, direction, number, fate, packet: Some(packet) });
        }

        losses.retain(|_, row| row.direction == Direction::Received && time.contains(&row.at));
        rows.extend(losses.into_values());
        rows.sort_by_key(|row| {
            (row.at, row.direction == Direction::Sent, row.packet.is_some(), row.number)
        });
        let unlisted = log.readings.range(taken).map(|reading| u64::from(reading.unlisted)).sum();
        PacketList { rows, time, unlisted }
    }

    /// The rows of the messages in the packet at a position of `list`, with their bytes in it.
    ///
    /// QUIC does not say which message it put where. Messages are handed over in bursts that fill the
    /// next packets in order, so it is known when a burst's bytes equal its packets'. What is missing
    /// here belongs to a queue that was long, or to a launched game.
    pub fn packet_contents(
        &self,
        peer: Peer,
        list: &PacketList,
        position: usize,
    ) -> Vec<(Topic, u32)> {
        let Some(row) = list.rows.get(position) else { return Vec::new() };
        let near = row.at.saturating_sub(LONGEST_SILENCE)..row.at + LONGEST_SILENCE;
        let is_of_the_link = |entry: &&Entry| {
            entry.kind == EntryKind::Message(row.direction)
                && entry.peer == Some(peer)
                && !self.is_a_count(entry.topic)
        };
        let ids = self.entries_in(near);
        let here = self.entries_in(row.at..row.at).start;
        let ids = ids.start.max(here.saturating_sub(ENTRIES_SEARCHED as u64))
            ..ids.end.min(here + ENTRIES_SEARCHED as u64);
        let messages: Vec<_> = ids.filter_map(|id| self.entry(id)).filter(is_of_the_link).collect();

        let mut contents = Vec::new();
        for (lane, is_datagram) in [false, true].into_iter().enumerate() {
            let packets =
                list.rows.iter().enumerate().filter(|(_, other)| {
                    other.direction == row.direction && other.payload()[lane] > 0
                });
            let packets = packets.map(|(at, other)| Item {
                at: other.at,
                bytes: other.payload()[lane],
                what: What::Packet(at == position),
            });
            let messages = messages.iter().filter(|entry| entry.is_datagram == is_datagram);
            let messages = messages.map(|entry| Item {
                at: entry.at,
                bytes: entry.bytes,
                what: What::Message(entry.topic),
            });

            // What is sent is first a message and then packets, and what is received the other way round.
            let leads = |item: &Item| {
                matches!(item.what, What::Message(_)) == (row.direction == Direction::Sent)
            };
            let mut items: Vec<_> = packets.chain(messages).collect();
            items.sort_by_key(|item| (item.at, !leads(item)));

            let mut bursts = items.chunk_by(|a, b| leads(a) || !leads(b));
            if let Some(burst) =
                bursts.find(|burst| burst.iter().any(|item| item.what == What::Packet(true)))
            {
                contents.extend(share_in_burst(burst));
            }
        }
        contents
    }

    /// Whether a row's records are sums for a reading, and not single messages.
    fn is_a_count(&self, topic: Topic) -> bool {
        matches!(topic, Topic::Feed | Topic::Iroh | Topic::Splitting)
            || self.describe(super::Category::Topic(topic)).0 == super::Group::Ports
    }
}

#[derive(PartialEq)]
enum What {
    Message(Topic),
    /// Whether it is the one that was asked about.
    Packet(bool),
}

struct Item {
    at: Micros,
    bytes: u32,
    what: What,
}

fn share_in_burst(burst: &[Item]) -> Vec<(Topic, u32)> {
    let mut messages = Vec::new();
    let mut wanted = 0..0;
    let [mut message_bytes, mut packet_bytes] = [0_u64; 2];
    for item in burst {
        let total =
            if let What::Message(_) = item.what { &mut message_bytes } else { &mut packet_bytes };
        let range = *total..*total + u64::from(item.bytes);
        *total = range.end;
        match item.what {
            What::Message(topic) => messages.push((topic, range)),
            What::Packet(true) => wanted = range,
            What::Packet(false) => {}
        }
    }

    if message_bytes != packet_bytes {
        return Vec::new();
    }
    let overlap = |(topic, range): (Topic, Range<u64>)| {
        let bytes = range.end.min(wanted.end).checked_sub(range.start.max(wanted.start))?;
        (bytes > 0 || (range.is_empty() && wanted.contains(&range.start)))
            .then_some((topic, bytes as u32))
    };
    messages.into_iter().filter_map(overlap).collect()
}
