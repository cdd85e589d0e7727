//! The decoders, on packets that are written out here from the protocols' layouts.

use std::collections::BTreeMap;

use proptest::prelude::*;

use super::*;
use Direction::{Received, Sent};

/// What a conversation came to: each row's count and bytes.
#[derive(Default)]
struct Talk {
    conversation: Conversation,
    micros: u64,
    rows: BTreeMap<String, (u32, usize)>,
    repeats: u32,
    passed: usize,
    counted: usize,
    undecoded: usize,
}

impl Talk {
    fn connected() -> Self {
        let mut talk = Self::default();
        talk.pass(Received, &connect(1));
        talk.rows.clear();
        talk
    }

    fn pass_cut(&mut self, direction: Direction, bytes: &[u8], captured: usize) {
        let packet = Datagram {
            micros: self.micros,
            direction,
            bytes: &bytes[..captured],
            length: bytes.len(),
        };

        self.undecoded += self.conversation.decode(&packet, |piece| {
            let row = self.rows.entry(piece.name.into()).or_default();
            *row = (row.0 + u32::from(piece.is_counted), row.1 + piece.bytes);
            self.repeats += u32::from(piece.is_repeat);
            self.counted += piece.bytes;
        });

        self.passed += bytes.len();
        assert!(self.counted + self.undecoded <= self.passed);
    }

    fn pass(&mut self, direction: Direction, bytes: &[u8]) {
        self.pass_cut(direction, bytes, bytes.len());
    }

    fn count(&self, row: &str) -> u32 {
        self.rows.get(row).map_or(0, |(count, _)| *count)
    }
}

fn packet(time: u16, commands: &[&[u8]]) -> Vec<u8> {
    [&[0x80, 0][..], &time.to_be_bytes(), &commands.concat()].concat()
}

fn connect(id: u8) -> Vec<u8> {
    [&[0x8f, 0xff, 0, id, 0x82, 0xff, 0, 1][..], &[id; 44]].concat()
}

fn reliable(channel: u8, number: u16, data: &[u8]) -> Vec<u8> {
    [&[0x86, channel][..], &number.to_be_bytes(), &(data.len() as u16).to_be_bytes(), data].concat()
}

fn ack(channel: u8, number: u16, time: u16) -> Vec<u8> {
    [&[1, channel][..], &number.to_be_bytes(), &number.to_be_bytes(), &time.to_be_bytes()].concat()
}

fn fragment(position: u8, data: &[u8]) -> Vec<u8> {
    let head = [0x88, 1, 0, 5 + position, 0, 5, 0, data.len() as u8, 0, 0, 0, 3, 0, 0, 0, position];
    [&head[..], &[0, 0, 1, 0, 0, 0, 0, 0], data].concat()
}

fn godot(kind: u8, name: &str, rest: &[u8]) -> Vec<u8> {
    [&[1, 0, 0, 0, 0, 0, 0, 0, kind, 1, 0, 0, 0], name.as_bytes(), &[0], rest].concat()
}

#[test]
fn a_conversation_is_recognised_in_its_middle_by_an_acknowledgement() {
    let mut talk = Talk::default();
    talk.pass(Sent, &packet(7, &[&reliable(2, 40, b"abc")]));
    talk.pass(Received, &packet(9, &[&ack(2, 40, 8)]));
    assert_eq!(talk.conversation.protocol(), None);

    talk.pass(Received, &packet(9, &[&ack(2, 40, 7)]));
    assert_eq!(talk.conversation.protocol(), Some("ENet"));
}

#[test]
fn resends_and_duplicates_are_no_messages_also_where_the_numbers_wrap() {
    let mut talk = Talk::connected();
    for (time, number) in (0..).zip([65_534, 0, 65_535, 65_534, 1, 0]) {
        talk.pass(Sent, &packet(time, &[&reliable(3, number, b"hello")]));
    }
    talk.pass(Sent, &packet(5, &[&reliable(3, 0, b"hello")]));

    let rows = ["ENet channel 3 reliable", "ENet resends", "ENet duplicates"];
    assert_eq!(rows.map(|row| talk.count(row)), [4, 2, 1]);

    talk.pass(Received, &connect(2));
    talk.pass(Sent, &packet(9, &[&reliable(3, 1, b"again")]));
    assert_eq!(talk.count(rows[0]), 5);
}

#[test]
fn the_round_trip_is_that_of_the_try_which_was_acknowledged() {
    let mut talk = Talk::connected();
    let steps = [
        (1, Sent, packet(0, &[&ack(0xff, 1, 1), &reliable(0, 1, b"a")])),
        (500, Sent, packet(500, &[&reliable(0, 1, b"a")])),
        (600, Received, packet(9, &[&ack(0, 1, 500)])),
    ];
    for (ms, direction, bytes) in steps {
        talk.micros = ms * 1000;
        talk.pass(direction, &bytes);
    }

    assert_eq!(talk.conversation.gauges().unwrap().round_trip_ms, Some(100.0));
}

#[test]
fn godots_calls_and_variables_have_rows_and_a_call_in_fragments_counts_once() {
    let mut talk = Talk::connected();
    let value = [2, 0, 0, 0, 9, 0, 0, 0];
    let first = fragment(0, &godot(0, "world", &[1, 20, 0, 0, 0]));

    talk.pass(Sent, &packet(1, &[&reliable(1, 1, &godot(0, "jump", &[0]))]));
    for number in [2, 3] {
        talk.pass(Sent, &packet(number, &[&reliable(1, number, &godot(1, "hp", &value))]));
    }
    for command in [&fragment(2, &[7; 10]), &first, &fragment(1, &[7; 100])] {
        talk.pass(Sent, &packet(4, &[command]));
    }

    assert_eq!(["rpc jump", "rset hp"].map(|row| talk.count(row)), [1, 2]);
    assert_eq!(talk.repeats, 1);
    assert_eq!(talk.rows["rpc world"], (1, 34 + first.len() + 124));
    assert_eq!(talk.counted, talk.passed);
}

#[test]
fn what_is_compressed_cut_short_or_unknown_is_counted_as_that() {
    let mut talk = Talk::connected();
    let call = |number| packet(number, &[&reliable(1, number, &godot(0, "jump", &[0]))]);

    talk.pass(Sent, &call(1));
    talk.pass_cut(Sent, &call(2), 25);
    talk.pass(Sent, &[0xc0, 0, 0, 0, 1, 2, 3]);
    talk.pass(Sent, b"\0\x01 a stranger's packet");
    talk.pass(Sent, &packet(3, &[&reliable(1, 3, &godot(0, "no name", &[0]))]));

    let rows = ["rpc jump", "cut short", "ENet compressed", "not ENet", "ENet channel 1 reliable"];
    assert_eq!(rows.map(|row| talk.count(row)), [1; 5]);
    assert_eq!(talk.counted, talk.passed);
}

#[test]
fn noise_is_not_taken_for_a_protocol() {
    let mut random = crate::base::Random::new(1, "noise");
    let mut talk = Talk::default();

    for turn in 0..200_000 {
        let bytes: Vec<_> = (0..4 + turn % 24).map(|_| random.below(256) as u8).collect();
        talk.pass(if turn % 2 == 0 { Sent } else { Received }, &bytes);
    }
    assert_eq!(talk.conversation.protocol(), None);
}

proptest! {
    #[test]
    fn no_byte_of_any_packet_is_in_two_rows(changes: Vec<(u8, u8)>, captured: u8) {
        let call = reliable(1, 1, &godot(0, "move", &[1, 2, 0, 0, 0]));
        let mut bytes = packet(1, &[&call, &ack(1, 1, 1), &fragment(0, &godot(2, "a", &[]))]);
        let mut talk = Talk::connected();

        for (at, byte) in changes {
            let length = bytes.len();
            let before = std::mem::replace(&mut bytes[usize::from(at) % length], byte);
            talk.pass_cut(Sent, &bytes, length.min(captured.into()));
            bytes[usize::from(at) % length] = before;
        }
    }
}
