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

use partyline_net::{
    Slot, limits,
    trace::{Direction, Message, Peer, Record, Topic, What},
};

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
const MOST_MESSAGES: usize = 8192;
const MOST_CAUSES: usize = 32;
const COMMANDS_REMEMBERED: usize = 64;

/// What one row added to a link's traffic in one reading.
#[derive(Debug, Clone, Copy)]
pub(super) struct Share {
    pub peer: Peer,
    pub topic: Topic,
    pub direction: Direction,
    /// Its framing, results and repeats.
    dependent_bytes: f64,
    /// The part of the link's overhead that would go with it.
    of_the_overhead: f64,
}

impl Share {
    pub fn caused_bytes(&self, overhead: u64) -> u64 {
        (self.dependent_bytes + self.of_the_overhead * overhead as f64).round() as u64
    }
}

/// The messages of a burst that would not have been sent without one row.
#[derive(Debug)]
struct Part {
    cause: Topic,
    messages: u32,
    own_bytes: u32,
    dependent_bytes: u32,
}

/// The messages that went one way at one moment, and so shared packets.
#[derive(Debug, Default)]
struct Burst {
    at: Micros,
    /// Its places among the parts of its way.
    parts: Range<usize>,
    /// How many messages those have.
    messages: u32,
    bytes: u32,
    framing_bytes: u32,
    is_timed: bool,
}

impl Burst {
    /// Its size without one of its parts, and how much of the difference is in other rows.
    fn without(&self, part: &Part) -> (u32, f64) {
        let dependent = f64::from(part.dependent_bytes);
        let framing = f64::from(self.framing_bytes);
        if part.messages == self.messages {
            return (0, dependent + framing + if self.is_timed { TIMING_BYTES } else { 0.0 });
        }

        let dependent = dependent + framing * f64::from(part.messages) / f64::from(self.messages);
        let saved = (f64::from(part.own_bytes) + dependent) as u32;
        (self.bytes.saturating_sub(saved).max(1), dependent)
    }
}

/// One direction of one link, since the last reading.
#[derive(Debug, Default)]
struct Way {
    bursts: Vec<Burst>,
    parts: Vec<Part>,
    messages: usize,
    /// The rows that have messages of their own among them.
    causes: Vec<Topic>,
    /// The row that last went on a stream, which is what a repeat repeats.
    last_on_stream: Option<Topic>,
}

impl Way {
    /// Framing has no `cause`.
    fn add(&mut self, at: Micros, message: &Message, cause: Option<Topic>) {
        if !message.is_datagram && matches!(cause, Some(Topic::Declared(_) | Topic::BattleStream)) {
            self.last_on_stream = cause;
        }
        if self.messages == MOST_MESSAGES {
            return;
        }
        self.messages += 1;

        let end = self.parts.len();
        let burst = match self.bursts.last_mut() {
            Some(burst) if burst.at == at => burst,
            _ => self.bursts.push_mut(Burst { at, parts: end..end, ..Burst::default() }),
        };
        burst.bytes = burst.bytes.saturating_add(message.bytes);
        burst.is_timed |= !message.is_datagram;
        let Some(cause) = cause else {
            burst.framing_bytes = burst.framing_bytes.saturating_add(message.bytes);
            return;
        };

        let part = match self.parts[burst.parts.clone()].iter_mut().find(|it| it.cause == cause) {
            Some(part) => part,
            None => {
                burst.parts.end += 1;
                self.parts.push_mut(Part { cause, messages: 0, own_bytes: 0, dependent_bytes: 0 })
            }
        };
        burst.messages += 1;
        part.messages += 1;

        if message.topic == cause {
            part.own_bytes = part.own_bytes.saturating_add(message.bytes);
            if !self.causes.contains(&cause) {
                self.causes.push(cause);
            }
        } else {
            part.dependent_bytes = part.dependent_bytes.saturating_add(message.bytes);
        }
    }

    /// Writes its packets, or those that it would have had without one row. Gives the bytes of other
    /// rows that would then go too.
    fn lay_out(&self, timeline: &mut Timeline, without: Option<Topic>) -> f64 {
        timeline.clear();
        let mut dependent_bytes = 0.0;
        for burst in &self.bursts {
            let part = self.parts[burst.parts.clone()].iter().find(|it| Some(it.cause) == without);
            let (bytes, dependent) = part.map_or((burst.bytes, 0.0), |part| burst.without(part));
            dependent_bytes += dependent;
            if bytes > 0 {
                timeline.push((burst.at, bytes.div_ceil(PAYLOAD_PER_PACKET)));
            }
        }
        dependent_bytes
    }

    fn clear(&mut self) {
        self.bursts.clear();
        self.parts.clear();
        self.causes.clear();
        self.messages = 0;
    }
}

/// When packets went one way, and how many at each time.
type Timeline = Vec<(Micros, u32)>;

/// How many packets that only acknowledge it takes to answer `arrivals`. An acknowledgement rides
/// for free on one of `departures`. The reading is taken to repeat, so that a long trip still meets them.
fn lone_acks(
    arrivals: &Timeline,
    departures: &Timeline,
    delay: Micros,
    reading: &Range<Micros>,
) -> u32 {
    let length = (reading.end - reading.start).max(1);
    let mut shift = delay % length;
    let mut next_ride = 0;
    let mut wait_for_a_ride = |at: Micros| {
        if at.wrapping_add(shift) >= reading.start + length {
            shift = shift.wrapping_sub(length);
            next_ride = 0;
        }

        let at = at.wrapping_add(shift);
        while departures.get(next_ride).is_some_and(|(time, _)| *time < at) {
            next_ride += 1;
        }
        let next = departures.get(next_ride).map(|(time, _)| *time);
        let next = next.or(departures.first().map(|(time, _)| time + length));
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
struct LinkTraffic {
    ways: [Way; 2],
    /// A launched game's packets are only counted: by port and direction, how many and their framing.
    ports: BTreeMap<(Topic, Direction), (u64, u64)>,
    commands: VecDeque<(u64, Topic)>,
    round_trip: Micros,
}

impl LinkTraffic {
    fn add_message(&mut self, at: Micros, message: &Message) {
        let &Message { direction, topic, command, .. } = message;
        if let (Topic::Declared(_), Some(number)) = (topic, command) {
            self.commands.truncate(COMMANDS_REMEMBERED);
            self.commands.push_front((number, topic));
        }

        let way = &mut self.ways[direction as usize];
        let cause = match topic {
            Topic::Iroh | Topic::Splitting => return,
            Topic::Framing => None,
            Topic::Repeats => way.last_on_stream.or(Some(topic)),
            Topic::Results => {
                let asked = self.commands.iter().find(|(number, _)| Some(*number) == command);
                Some(asked.map_or(topic, |(_, topic)| *topic))
            }
            _ => Some(topic),
        };
        way.add(at, message, cause);
    }

    fn share_out(&self, peer: Peer, reading: &Range<Micros>, shares: &mut Vec<Share>) {
        let mut timelines = self.ways.each_ref().map(|way| Vec::with_capacity(way.bursts.len()));
        let mut model = |without| {
            let dependent_bytes = self.ways[0].lay_out(&mut timelines[0], without)
                + self.ways[1].lay_out(&mut timelines[1], without);
            (modelled_overhead(&timelines, self.round_trip, reading), dependent_bytes)
        };

        let of_a_port = |packets: u64| packets as f64 * (PACKET_BYTES + ACK_BYTES / 2.0);
        let (of_messages, _) = model(None);
        let whole = of_messages + of_a_port(self.ports.values().map(|(packets, _)| packets).sum());
        let mut add = |topic, direction, dependent_bytes, saved: f64| {
            let of_the_overhead = saved / whole;
            shares.push(Share { peer, topic, direction, dependent_bytes, of_the_overhead });
        };

        for (&(port, direction), &(packets, framing)) in &self.ports {
            add(port, direction, framing as f64, of_a_port(packets));
        }

        let mut causes = BTreeMap::new();
        for (way, direction) in self.ways.iter().zip([Direction::Sent, Direction::Received]) {
            causes.extend(way.causes.iter().map(|cause| (*cause, direction)));
        }
        for (cause, direction) in causes.into_iter().take(MOST_CAUSES) {
            let (without_it, dependent_bytes) = model(Some(cause));
            add(cause, direction, dependent_bytes, of_messages - without_it);
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Causes {
    /// By slot.
    links: Vec<LinkTraffic>,
    reading_began: Micros,
}

impl Causes {
    /// None for an observer, and for a peer of another engine, whose transport this does not know.
    fn link(&mut self, peer: Peer) -> Option<&mut LinkTraffic> {
        let number = usize::from(peer.slot()?.number());
        if self.links.len() <= number {
            self.links.resize_with(number + 1, LinkTraffic::default);
        }
        Some(&mut self.links[number])
    }

    pub fn add(&mut self, record: &Record) -> Option<()> {
        match &record.what {
            What::Message(message) => self.link(message.peer)?.add_message(record.micros, message),
            What::Link(peer, sample) => {
                self.link(*peer)?.round_trip = (sample.round_trip_ms * 1000.0) as Micros;
            }
            What::Carried(carried) => {
                let port = (Topic::Declared(carried.port), carried.direction);
                let (packets, framing) = self.link(carried.peer)?.ports.entry(port).or_default();
                *packets += u64::from(carried.packets);
                *framing += u64::from(carried.framing_bytes);
            }
            _ => {}
        }
        Some(())
    }

    /// Gives what each row caused on each link.
    pub fn end_reading(&mut self, at: Micros) -> Vec<Share> {
        let reading = std::mem::replace(&mut self.reading_began, at)..at;
        let mut shares = Vec::new();
        for (slot, link) in Slot::first(limits::PARTY).zip(&mut self.links) {
            link.share_out(Peer::Player(slot), &reading, &mut shares);
            link.ports.clear();
            for way in &mut link.ways {
                way.clear();
            }
        }
        shares
    }
}
