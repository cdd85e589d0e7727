//! What a peer sends to the tunnel, as a fuzz target.

use super::{
    datagram::{self, Message},
    lan::{
        packet::{self, Packet},
        rows::Rows,
    },
    tcp::transfer::{Transfer, WINDOW_BYTES},
};
use crate::{
    base::{damage::damaged, limits},
    io::fragment::Reassembler,
};

fn read_on_the_lan(rows: &mut Rows, whole: &[u8]) {
    let Some(packet) = Packet::read(whole) else { return };
    assert!(packet.payload.len() < whole.len());
    rows.of(&packet, &[]);
    std::hint::black_box((packet.audience(), packet.refusal()));

    // A host passes it on, and its source must stay the one that was checked.
    let passed_on = datagram::of_lan(&packet);
    let Some(Message::Lan(again)) = Message::decode(&passed_on) else {
        panic!("it cannot be passed on")
    };
    let again = Packet::read(&again).expect("it was read before");
    assert_eq!(
        (again.source, again.destination, again.payload),
        (packet.source, packet.destination, packet.payload)
    );
}

/// Each piece of the input follows its length. It is taken as a datagram, as edits to a packet of the
/// private LAN, and as the next bytes of a connection's stream.
pub fn tunnel(mut data: &[u8]) {
    let [from, to] = [1, 2].map(|last| (packet::with_last_byte(last), 4000));
    let sound = packet::udp(from, to, &[7; 40]).expect("it is small");
    let mut reassembler = Reassembler::default();
    let mut rows = Rows::default();
    let mut transfer = Transfer::default();
    transfer.take_from_program(b"sent and not confirmed");

    while let Some((&length, rest)) = data.split_first() {
        let (piece, next) = rest.split_at(rest.len().min(length.into()));
        data = next;

        if let Some((message, _)) = datagram::join(piece, &mut reassembler) {
            assert!(message.len() <= 2 * limits::PORT_PACKET_BYTES);
            if let Some(Message::Lan(whole)) = Message::decode(&message) {
                read_on_the_lan(&mut rows, &whole);
            }
        }
        read_on_the_lan(&mut rows, &damaged(&sound, piece));

        if transfer.read_frames(piece).is_err() {
            transfer.begin_stream();
        }
        transfer.write_frames(&mut Vec::new(), true);
        transfer.note_delivered(transfer.for_program().len() / 2);
        assert!(transfer.room() <= WINDOW_BYTES);
    }
}
