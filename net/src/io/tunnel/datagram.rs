//! A program's UDP packet as QUIC datagrams: one if it fits, and else several that are joined again.
//!
//! ```text
//! whole: f2, port, socket (2), bytes
//! piece: f3, port, socket (2), packet number (2), position, count, bytes
//! ```

use bytes::Bytes;

use crate::io::fragment::{Fragment, Reassembler};

const WHOLE: u8 = 0xf2;
const PIECE: u8 = 0xf3;
const WHOLE_HEADER: usize = 4;
const PIECE_HEADER: usize = 8;

/// One UDP conversation: the port, and the number of the guest program's own socket.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Flow {
    pub port: u8,
    pub socket: u16,
}

pub(super) fn is_tunnelled(datagram: &[u8]) -> bool {
    matches!(datagram.first(), Some(&(WHOLE | PIECE)))
}

/// Gives nothing if the peer takes only datagrams too small to be of use.
pub(super) fn encode(flow: Flow, packet: &[u8], last_number: &mut u16, room: usize) -> Vec<Bytes> {
    let [low, high] = flow.socket.to_le_bytes();
    if WHOLE_HEADER + packet.len() <= room {
        return vec![[&[WHOLE, flow.port, low, high], packet].concat().into()];
    }

    let parts = packet.chunks(room.saturating_sub(PIECE_HEADER).max(1));
    let Ok(count) = u8::try_from(parts.len()) else { return Vec::new() };
    *last_number = last_number.wrapping_add(1);

    let number = last_number.to_le_bytes();
    let piece = |(part, position)| {
        [&[PIECE, flow.port, low, high, number[0], number[1], position, count][..], part].concat()
    };
    parts.zip(0..count).map(piece).map(Bytes::from).collect()
}

pub(super) struct Packet {
    pub flow: Flow,
    pub bytes: Vec<u8>,
    pub framing_bytes: usize,
}

/// Gives the packet that this datagram completes.
pub(super) fn decode(datagram: &[u8], reassembler: &mut Reassembler<Flow>) -> Option<Packet> {
    let (&[tag, port, low, high], rest) = datagram.split_first_chunk()?;
    let flow = Flow { port, socket: u16::from_le_bytes([low, high]) };
    if tag == WHOLE {
        return Some(Packet { flow, bytes: rest.into(), framing_bytes: WHOLE_HEADER });
    }

    let (&[low, high, position, count], bytes) = rest.split_first_chunk()?;
    let number = u16::from_le_bytes([low, high]);
    let bytes = reassembler.add(flow, Fragment { number, position, count, bytes })?;
    Some(Packet { flow, bytes, framing_bytes: usize::from(count) * PIECE_HEADER })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::limits;

    const FLOW: Flow = Flow { port: 3, socket: 40_000 };

    #[test]
    fn a_packet_of_any_size_comes_out_whole_in_any_order_or_not_at_all() {
        for size in [0, 1, 1158, 1159, 2308, 2309, limits::PORT_PACKET_BYTES] {
            let packet: Vec<_> = (0..size).map(|at| (at % 251) as u8).collect();
            let pieces = encode(FLOW, &packet, &mut 0, 1162);
            let mut reassembler = Reassembler::default();
            assert!(pieces.iter().all(|piece| piece.len() <= 1162 && is_tunnelled(piece)));
            assert!(
                pieces[1..].iter().rev().all(|piece| decode(piece, &mut reassembler).is_none())
            );

            let joined = decode(&pieces[0], &mut reassembler).unwrap();
            assert_eq!(joined.framing_bytes + size, pieces.iter().map(Bytes::len).sum::<usize>());
            assert_eq!((joined.flow, joined.bytes), (FLOW, packet));
        }
    }

    #[test]
    fn a_lost_piece_is_not_made_up_for_when_its_number_comes_round_again() {
        let mut reassembler = Reassembler::default();
        let mut number = 0;
        assert!(decode(&encode(FLOW, &[1; 20], &mut number, 18)[1], &mut reassembler).is_none());
        for _ in 0..=u16::MAX {
            let pieces = encode(FLOW, &[2; 20], &mut number, 18);
            assert!(decode(&pieces[0], &mut reassembler).is_none());
            assert_eq!(decode(&pieces[1], &mut reassembler).unwrap().bytes, [2; 20]);
        }
    }
}
