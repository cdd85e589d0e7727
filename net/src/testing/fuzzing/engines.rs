//! The decoders of other engines' traffic.

use crate::{
    foreign::{Conversation, Datagram},
    trace::Direction,
};

/// The start of a packet with a reliable command, and of a call of Godot's in it.
const ENET_HEADER: [u8; 4] = [0x80, 0, 0, 1];
const GODOT_HEADER: [u8; 8] = [1, 0, 0, 0, 0, 0, 0, 0];

fn with_headers(message: &[u8], number: u8) -> Vec<u8> {
    let length = ((GODOT_HEADER.len() + message.len()) as u16).to_be_bytes();
    [&ENET_HEADER[..], &[0x86, 1, 0, number], &length, &GODOT_HEADER, message].concat()
}

/// Each packet is a byte of choices, a length and that many bytes: ENet's, or a message of Godot's.
pub fn engines(mut data: &[u8]) {
    let mut conversations = [Conversation::default(), Conversation::of("ENet")];
    let mut counted = [0; 2];
    let mut passed = 0;
    let mut micros = 0;

    while let [choices, length, rest @ ..] = data {
        let (bytes, next) = rest.split_at(rest.len().min((*length).into()));
        data = next;

        let bytes =
            if choices & 1 == 0 { bytes.to_vec() } else { with_headers(bytes, rest.len() as u8) };
        let direction = if choices & 2 == 0 { Direction::Sent } else { Direction::Received };
        let captured = bytes.len().saturating_sub(usize::from(choices >> 2 & 7) * 3);
        micros += 10_u64.pow((choices >> 5).into());
        let packet = Datagram { micros, direction, bytes: &bytes[..captured], length: bytes.len() };

        passed += bytes.len();
        for (conversation, counted) in conversations.iter_mut().zip(&mut counted) {
            let undecoded = conversation.decode(&packet, |piece| *counted += piece.bytes);
            *counted += undecoded;
            assert!(*counted <= passed, "a byte is in two rows");
            assert!(
                conversation.gauges().and_then(|it| it.round_trip_ms).is_none_or(f32::is_finite)
            );
        }
    }
}
