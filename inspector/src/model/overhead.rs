//! Charging overhead to its cause.
//!
//! Ten bytes that are sent on every tick cost far more than ten bytes: each needs a packet, and each
//! packet an acknowledgement. For each reading of a link, this works out the packets that its messages
//! needed, and those that they would have needed without one row. The measured overhead is shared in
//! that proportion. A packet that two rows share is charged to neither, since it takes both to end it.

use std::{
    collections::{BTreeMap, VecDeque},
    ops::Range,
};

use partyline_net::trace::{Direction, Message, Peer, Topic};

use super::{Micros, SECOND};

/// Only the proportions among these matter.
const PACKET_BYTES: f64 = 30.0;
const ACK_BYTES: f64 = 29.0;
const PAYLOAD_PER_PACKET: u32 = 1400;
/// QUIC acknowledges every second packet at once, and a lone one after this long.
const ACK_DELAY: Micros = 25_000;
/// A quiet link still has a keep-alive and its acknowledgement each second.
const IDLE_BYTES_PER_SECOND: f64 = 52.0;
/// A guest reports the time of each update and command in about this many bytes.
const TIMING_BYTES: f64 = 2.3;
const MOST_PARTS: usize = 8192;
const MOST_CAUSES: usize = 32;
const COMMANDS_REMEMBERED: usize = 64;

#[derive(Debug, Clone, Copy)]
struct Part {
    at: Micros,
    direction: Direction,
    topic: Topic,
    /// The row without which it would not have been sent. None for framing.
    cause: Option<Topic>,
    bytes: u32,
    is_datagram: bool,
}

/// The messages that went one way at one moment, and so shared packets.
struct Burst<'a> {
    at: Micros,
    parts: &'a [Part],
    bytes: u32,
}

impl<'a> Burst<'a> {
    fn new(parts: &'a [Part]) -> Self {
        let bytes = parts.iter().fold(0, |sum, part| part.bytes.saturating_add(sum));
        Self { at: parts[0].at, parts, bytes }
    }

    /// Its size without one row, and how much of the difference is in other rows.
    fn without(&self, cause: Topic) -> (u32, f64) {
        let mut causes = [0.0; 2];
        let [mut own, mut dependent, mut framing] = [0.0; 3];
        for part in self.parts {
            let bytes = f64::from(part.bytes);
            match part.cause {
                None => framing += bytes,
                Some(other) if other != cause => causes[1] += 1.0,
                Some(_) => {
                    causes[0] += 1.0;
                    *(if part.topic == cause { &mut own } else { &mut dependent }) += bytes;
                }
            }
        }

        let [its, others] = causes;
        if its == 0.0 {
            return (self.bytes, 0.0);
        }

        dependent += framing * its / (its + others);
        if others > 0.0 {
            return (self.bytes.saturating_sub((own + dependent) as u32).max(1), dependent);
        }
        let is_timed = self.parts.iter().any(|part| !part.is_datagram);
        (0, dependent + if is_timed { TIMING_BYTES } else { 0.0 })
    }
}

/// When packets went one way, and how many at each time.
type Timeline = Vec<(Micros, u32)>;

fn lay_out(
    timelines: &mut [Timeline; 2],
    bursts: &[Vec<Burst>; 2],
    mut bytes_of: impl FnMut(&Burst) -> u32,
) {
    for (timeline, bursts) in timelines.iter_mut().zip(bursts) {
        timeline.clear();
        for burst in bursts {
            if let bytes @ 1.. = bytes_of(burst) {
                timeline.push((burst.at, bytes.div_ceil(PAYLOAD_PER_PACKET)));
            }
        }
    }
}

/// How many packets that only acknowledge it takes to answer `arrivals`. An acknowledgement rides
/// for free on one of `departures`. The reading is taken to repeat, so that a long trip still meets them.
fn lone_acks(
    arrivals: &Timeline,
    departures: &Timeline,
    delay: Micros,
    reading: &Range<Micros>,
) -> u32 {
    let length = (reading.end - reading.start).max(1);
    let wait_for_a_ride = |at: Micros| {
        let at = reading.start + (at - reading.start + delay) % length;
        let next = departures.get(departures.partition_point(|(time, _)| *time < at));
        let next =
            next.map(|(time, _)| *time).or(departures.first().map(|(time, _)| time + length));
        next.map_or(Micros::MAX, |next| next - at)
    };

    let mut acks = 0;
    let mut carried = 0;
    for (position, &(at, packets)) in arrivals.iter().enumerate() {
        let unanswered = packets + std::mem::take(&mut carried);
        let wait = wait_for_a_ride(at);
        acks += (unanswered / 2).saturating_sub((wait == 0).into());

        let until_next = arrivals.get(position + 1).map_or(Micros::MAX, |(next, _)| next - at);
        if unanswered % 2 == 1 && wait > until_next.min(ACK_DELAY) {
            *(if until_next <= ACK_DELAY { &mut carried } else { &mut acks }) += 1;
        }
    }
    acks
}

fn modelled_overhead(
    [sent, received]: &[Timeline; 2],
    round_trip: Micros,
    reading: &Range<Micros>,
) -> f64 {
    let packets: f64 = sent.iter().chain(received).map(|(_, packets)| f64::from(*packets)).sum();
    let acks = f64::from(lone_acks(received, sent, 0, reading))
        + f64::from(lone_acks(sent, received, round_trip, reading));
    let idle = IDLE_BYTES_PER_SECOND * (reading.end - reading.start) as f64 / SECOND as f64;
    (packets * PACKET_BYTES + acks * ACK_BYTES).max(idle).max(1.0)
}

#[derive(Debug, Default)]
struct LinkParts {
    parts: [Vec<Part>; 2],
    /// A launched game's packets are only counted: by port and direction, how many and their framing.
    ports: BTreeMap<(Topic, Direction), (u64, u64)>,
    commands: VecDeque<(u64, Topic)>,
    /// In each direction, the row that last went on a stream, which is what a repeat repeats.
    last_on_stream: [Option<Topic>; 2],
}

#[derive(Debug, Default)]
pub(super) struct Causes(BTreeMap<Peer, LinkParts>);

impl Causes {
    pub fn add(&mut self, at: Micros, message: &Message) {
        let &Message { peer, direction, topic, bytes, is_datagram, command, .. } = message;
        let link = self.0.entry(peer).or_default();
        let way = direction as usize;
        if let (Topic::Declared(_), Some(number)) = (topic, command) {
            link.commands.truncate(COMMANDS_REMEMBERED);
            link.commands.push_front((number, topic));
        }

        let cause = match topic {
            Topic::Iroh | Topic::Splitting => return,
            Topic::Framing => None,
            Topic::Repeats => link.last_on_stream[way].or(Some(topic)),
            Topic::Results => {
                let asked = link.commands.iter().find(|(number, _)| Some(*number) == command);
                Some(asked.map_or(topic, |(_, topic)| *topic))
            }
            _ => Some(topic),
        };

        if !is_datagram && matches!(cause, Some(Topic::Declared(_) | Topic::BattleStream)) {
            link.last_on_stream[way] = cause;
        }
        if link.parts[way].len() < MOST_PARTS {
            link.parts[way].push(Part { at, direction, topic, cause, bytes, is_datagram });
        }
    }

    pub fn add_port(
        &mut self,
        peer: Peer,
        key: (Topic, Direction),
        packets: u32,
        framing_bytes: u32,
    ) {
        let sums = self.0.entry(peer).or_default().ports.entry(key).or_default();
        sums.0 += u64::from(packets);
        sums.1 += u64::from(framing_bytes);
    }

    /// Ends a reading, in which one link had so many bytes of `overhead`. Gives what each row caused.
    pub fn settle(
        &mut self,
        peer: Peer,
        overhead: u64,
        round_trip: Micros,
        reading: &Range<Micros>,
    ) -> Vec<(Topic, Direction, u64)> {
        let Some(link) = self.0.get(&peer) else { return Vec::new() };
        let bursts = link.parts.each_ref().map(|parts| {
            let mut bursts = Vec::with_capacity(parts.len());
            bursts.extend(parts.chunk_by(|a, b| a.at == b.at).map(Burst::new));
            bursts
        });

        let mut timelines = bursts.each_ref().map(|way| Timeline::with_capacity(way.len()));
        lay_out(&mut timelines, &bursts, |burst| burst.bytes);
        let modelled = modelled_overhead(&timelines, round_trip, reading);

        let port_packets: u64 = link.ports.values().map(|(packets, _)| packets).sum();
        let whole = modelled + port_packets as f64 * (PACKET_BYTES + ACK_BYTES / 2.0);
        let scale = overhead as f64 / whole;
        let mut caused = Vec::new();
        for (&(port, direction), &(packets, framing)) in &link.ports {
            let share = packets as f64 * (PACKET_BYTES + ACK_BYTES / 2.0) * scale;
            caused.push((port, direction, framing + share as u64));
        }

        let mut causes = BTreeMap::new();
        for part in link.parts.iter().flatten().filter(|part| part.cause == Some(part.topic)) {
            causes.insert(part.topic, part.direction);
        }

        for (cause, direction) in causes.into_iter().take(MOST_CAUSES) {
            let mut dependent = 0.0;
            lay_out(&mut timelines, &bursts, |burst| {
                let (bytes, in_other_rows) = burst.without(cause);
                dependent += in_other_rows;
                bytes
            });

            let saved = (modelled - modelled_overhead(&timelines, round_trip, reading)) * scale;
            caused.push((cause, direction, (dependent + saved).round() as u64));
        }
        caused
    }

    pub fn end_reading(&mut self) {
        for link in self.0.values_mut() {
            link.ports.clear();
            for parts in &mut link.parts {
                parts.clear();
            }
        }
    }
}
