//! Seeing each of a connection's packets as it is encrypted or decrypted.
//!
//! QUIC's own statistics count only what was sent, and take a packet that was overtaken for lost.
//! The packets' numbers and acknowledgements tell loss from reordering, in both directions. The tap
//! keeps sizes and numbers, and nothing of the content.

pub(crate) mod frames;
mod judge;
mod keys;

use std::{collections::BTreeMap, ops::RangeInclusive, sync::Arc, time::Duration};

use bytes::Bytes;
use parking_lot::Mutex;

use crate::{
    base::codec::varint::{self, Reader},
    io::{Clock, provider::LEAST_PACKET_BYTES},
    link::PacketReading,
    trace::{Direction, LISTED_PER_READING, Packet},
};
use frames::{Frame, Frames};
use judge::{Judge, MOST_MISSING};

pub(super) use keys::Tapped;

/// The first byte of a datagram that lists packet numbers which look lost and are not. QUIC skips a
/// few on purpose, sends probes that may be too large for the path, and can forget to acknowledge a
/// packet that came late. Each number is doubled, and has 1 added if it is of that last sort.
const EXCUSES: u8 = 0xef;
/// A copy with another protocol version has been refused by then, and so never gets such a datagram.
const FIRST_EXCUSES_AFTER: Duration = Duration::from_millis(400);
/// QUIC holds an acknowledgement back for 25 ms at most.
const FORGOTTEN_AFTER: Duration = Duration::from_millis(100);
const MOST_EXCUSES: usize = 64;
const MOST_STREAMS: usize = 1024;

pub(crate) struct Tap {
    clock: Clock,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    listed: Vec<Packet>,
    unlisted: u32,
    judges: [Judge; 2],
    next_numbers: [u64; 2],
    /// When each packet went that asked for an acknowledgement, and that none has reached or passed.
    in_flight: BTreeMap<u64, Duration>,
    has_had_an_ack: bool,
    excuses: Vec<u64>,
    /// The packets that came late and have not been acknowledged, each with when it came.
    unacknowledged: BTreeMap<u64, Duration>,
    first_read: Option<Duration>,
    /// How far each stream has been sent.
    stream_ends: BTreeMap<u64, u64>,
    lane_bytes: u64,
    /// One more stream, and how much of it has been sent once.
    watched: Option<(u64, u64)>,
}

/// Only the lanes go one way. The streams of a launched game's connections go both.
fn is_a_lane(stream: u64) -> bool {
    stream & 2 != 0
}

impl State {
    fn list(&mut self, packet: Packet) {
        if self.listed.len() < LISTED_PER_READING {
            self.listed.push(packet);
        } else {
            self.unlisted = self.unlisted.saturating_add(1);
        }
    }

    /// Gives how many of a frame's bytes go for the first time.
    fn advance_stream(&mut self, id: u64, offset: u64, bytes: u64) -> u64 {
        let end = self.stream_ends.entry(id).or_default();
        let fresh = (offset + bytes).saturating_sub(*end).min(bytes);
        *end = (offset + bytes).max(*end);
        if is_a_lane(id) {
            self.lane_bytes += fresh;
        } else if let Some((_, sent)) = self.watched.as_mut().filter(|(other, _)| *other == id) {
            *sent = (offset + bytes).max(*sent);
        }

        if self.stream_ends.len() > MOST_STREAMS {
            self.stream_ends.retain(|id, _| is_a_lane(*id));
        }
        fresh
    }

    fn take_ack(&mut self, ranges: &[RangeInclusive<u64>], now: Duration) {
        // QUIC drops the packets that overtake the end of the handshake, so counting starts here.
        if let Some(lowest) = ranges.last().filter(|_| !self.has_had_an_ack) {
            self.in_flight = self.in_flight.split_off(lowest.start());
            self.has_had_an_ack = true;
        }

        let judge = &mut self.judges[Direction::Sent as usize];
        for range in ranges {
            judge.count_in_order(self.in_flight.extract_if(range.clone(), |_, _| true).count());
            judge.find(range.clone());
        }

        let highest = ranges.first().map_or(0, |range| *range.end());
        for (number, sent) in self.in_flight.extract_if(..highest, |_, _| true) {
            judge.miss(number, sent, now);
        }
    }
}

fn empty_packet(direction: Direction, number: u64, bytes: usize, now: Duration) -> Packet {
    Packet {
        micros: now.as_micros() as u64,
        direction,
        number,
        bytes: bytes.try_into().unwrap_or(u16::MAX),
        stream_bytes: 0,
        resent_bytes: 0,
        datagram_bytes: 0,
        has_ack: false,
        needs_ack: false,
    }
}

fn note_frame(packet: &mut Packet, frame: &Frame) {
    packet.has_ack |= matches!(frame, Frame::Ack(_));
    packet.needs_ack |= !matches!(frame, Frame::Ack(_) | Frame::Padding);
    match *frame {
        Frame::Stream { bytes, .. } => packet.stream_bytes += bytes as u16,
        Frame::Datagram { bytes } => packet.datagram_bytes += bytes as u16,
        _ => {}
    }
}

impl Tap {
    fn new(clock: Clock) -> Self {
        Self { clock, state: Mutex::default() }
    }

    /// None for a connection that is not a session's.
    pub fn of(connection: &quinn::Connection) -> Option<Arc<Self>> {
        connection.handshake_data()?.downcast().ok().map(|tap| *tap)
    }

    fn note_sent(&self, number: u64, bytes: usize, plain: &[u8]) {
        let now = self.clock.now();
        let mut state = self.state.lock();
        let mut packet = empty_packet(Direction::Sent, number, bytes, now);
        let mut is_a_probe = bytes > LEAST_PACKET_BYTES;
        for frame in Frames(plain) {
            note_frame(&mut packet, &frame);
            is_a_probe &= matches!(frame, Frame::Ping | Frame::Padding);
            match frame {
                Frame::Stream { id, offset, bytes } => {
                    packet.resent_bytes += (bytes - state.advance_stream(id, offset, bytes)) as u16;
                }
                Frame::Ack(ranges) => {
                    state
                        .unacknowledged
                        .retain(|number, _| !ranges.iter().any(|range| range.contains(number)));
                }
                _ => {}
            }
        }
        packet.stream_bytes -= packet.resent_bytes;

        let expected =
            std::mem::replace(&mut state.next_numbers[Direction::Sent as usize], number + 1);
        state.excuses.extend(
            (expected..number).chain(is_a_probe.then_some(number)).map(|number| number << 1),
        );
        state.excuses.truncate(MOST_EXCUSES);

        if packet.needs_ack && !is_a_probe && state.in_flight.len() < MOST_MISSING {
            state.in_flight.insert(number, now);
        }
        state.list(packet);
    }

    fn note_received(&self, number: u64, bytes: usize, plain: &[u8]) {
        let now = self.clock.now();
        let state = &mut *self.state.lock();
        let mut packet = empty_packet(Direction::Received, number, bytes, now);
        for frame in Frames(plain) {
            note_frame(&mut packet, &frame);
            if let Frame::Ack(ranges) = frame {
                state.take_ack(&ranges, now);
            }
        }
        state.list(packet);

        let judge = &mut state.judges[Direction::Received as usize];
        let expected = &mut state.next_numbers[Direction::Received as usize];
        if number < *expected {
            let was_missing = judge.find(number..=number);
            if was_missing && packet.needs_ack && state.unacknowledged.len() < MOST_EXCUSES {
                state.unacknowledged.insert(number, now);
            }
            return;
        }

        // QUIC drops the packets that overtake the end of the handshake, so counting starts here.
        if *expected > 0 {
            judge.miss_all(*expected..number, now);
        }
        judge.count_in_order(1);
        *expected = number + 1;
    }

    /// How many bytes of the lanes have been sent once.
    pub fn lane_bytes(&self) -> u64 {
        self.state.lock().lane_bytes
    }

    /// Follows a new stream, in place of the last.
    pub fn watch(&self, stream: u64) {
        self.state.lock().watched = Some((stream, 0));
    }

    /// How many bytes of that stream have been sent once.
    pub fn watched_bytes(&self) -> u64 {
        self.state.lock().watched.map_or(0, |(_, sent)| sent)
    }

    /// Takes what was seen since the last call. A datagram that comes with it is for the peer's tap.
    pub fn read(&self) -> (PacketReading, Option<Bytes>) {
        let now = self.clock.now();
        let state = &mut *self.state.lock();
        let mut reading = PacketReading {
            packets: std::mem::take(&mut state.listed),
            unlisted: std::mem::take(&mut state.unlisted),
            ..PacketReading::default()
        };

        for direction in [Direction::Sent, Direction::Received] {
            let (fates, losses) = state.judges[direction as usize].read(now);
            reading.fates[direction as usize] = fates;
            let listed = losses.into_iter().take(LISTED_PER_READING / 2);
            reading.losses.extend(listed.map(|(number, at)| (direction, number, at)));
        }

        let forgotten =
            state.unacknowledged.extract_if(.., |_, came| *came + FORGOTTEN_AFTER <= now);
        state.excuses.extend(forgotten.map(|(number, _)| number << 1 | 1));

        let is_time = now >= *state.first_read.get_or_insert(now) + FIRST_EXCUSES_AFTER;
        let excuses = (is_time && !state.excuses.is_empty()).then(|| {
            let mut datagram = vec![EXCUSES];
            for number in state.excuses.drain(..) {
                varint::write(&mut datagram, number);
            }
            datagram.into()
        });
        (reading, excuses)
    }
}

/// Returns whether the datagram was one tap's word to the other.
pub(super) fn take_excuses(tap: Option<&Tap>, datagram: &[u8]) -> bool {
    let Some((&EXCUSES, numbers)) = datagram.split_first() else { return false };
    if let Some(tap) = tap {
        let mut reader = Reader(numbers);
        let [sent, received] = &mut tap.state.lock().judges;
        while let Ok(excuse) = reader.number::<u64>() {
            let number = excuse >> 1;
            if excuse & 1 == 0 {
                received.excuse(number);
            } else {
                sent.find(number..=number);
            }
        }
    }
    true
}

/// For the fuzzer: takes any bytes as the other tap's word, with no connection.
#[cfg(any(test, feature = "fuzzing"))]
pub(crate) fn take_excuses_alone(numbers: &[u8]) {
    assert!(take_excuses(Some(&Tap::new(Clock::real())), &[&[EXCUSES], numbers].concat()));
}
