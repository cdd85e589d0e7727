//! A program's UDP packet as QUIC datagrams: one if it fits, and else several that are joined again.
//!
//! ```text
//! whole: f2, port, socket (2), bytes
//! piece: f3, port, socket (2), packet number (2), position, count, bytes
//! ```

use std::collections::VecDeque;

use bytes::Bytes;

use crate::limits;

const WHOLE: u8 = 0xf2;
const PIECE: u8 = 0xf3;
const WHOLE_HEADER: usize = 4;
const PIECE_HEADER: usize = 8;
/// Packets that may be incomplete at once. Past it the oldest is given up.
const MOST_INCOMPLETE: usize = 32;
/// An incomplete packet this far behind is given up, long before its number comes round again.
const MOST_BEHIND: u16 = 1024;

/// One UDP conversation: the port, and the number of the guest program's own socket.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Flow {
    pub port: u8,
    pub socket: u16,
}

pub(super) fn is_piece(datagram: &[u8]) -> bool {
    matches!(datagram.first(), Some(&(WHOLE | PIECE)))
}

/// Gives nothing if the peer takes only datagrams too small to be of use.
pub(super) fn split(flow: Flow, packet: &[u8], last_number: &mut u16, room: usize) -> Vec<Bytes> {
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

struct Incomplete {
    flow: Flow,
    number: u16,
    parts: Vec<Option<Vec<u8>>>,
    bytes: usize,
}

pub(super) struct Packet {
    pub flow: Flow,
    pub bytes: Vec<u8>,
    pub framing_bytes: usize,
}

#[derive(Default)]
pub(super) struct Joiner(VecDeque<Incomplete>);

impl Joiner {
    /// Gives the packet that this datagram completes.
    pub fn take(&mut self, datagram: &[u8]) -> Option<Packet> {
        let (&[tag, port, low, high], rest) = datagram.split_first_chunk()?;
        let flow = Flow { port, socket: u16::from_le_bytes([low, high]) };
        if tag == WHOLE {
            return Some(Packet { flow, bytes: rest.into(), framing_bytes: WHOLE_HEADER });
        }
        let (&[low, high, position, count], part) = rest.split_first_chunk()?;
        let number = u16::from_le_bytes([low, high]);
        self.0.retain(|old| {
            old.number.wrapping_sub(number).min(number.wrapping_sub(old.number)) < MOST_BEHIND
        });
        let known = self.0.iter().position(|old| (old.flow, old.number) == (flow, number));
        let mut packet = known.and_then(|at| self.0.remove(at)).unwrap_or_else(|| Incomplete {
            flow,
            number,
            parts: vec![None; count.into()],
            bytes: 0,
        });
        if let missing @ None = packet.parts.get_mut(usize::from(position))? {
            *missing = Some(part.into());
            packet.bytes += part.len();
        }
        if packet.bytes > limits::PORT_PACKET_BYTES {
            return None;
        }
        if packet.parts.iter().any(Option::is_none) {
            self.0.drain(..self.0.len().saturating_sub(MOST_INCOMPLETE - 1));
            self.0.push_back(packet);
            return None;
        }
        let framing_bytes = packet.parts.len() * PIECE_HEADER;
        Some(Packet {
            flow,
            framing_bytes,
            bytes: packet.parts.into_iter().flatten().flatten().collect(),
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const FLOW: Flow = Flow { port: 3, socket: 40_000 };

    #[test]
    fn a_packet_of_any_size_comes_out_whole_in_any_order_or_not_at_all() {
        for size in [0, 1, 1158, 1159, 2308, 2309, limits::PORT_PACKET_BYTES] {
            let packet: Vec<_> = (0..size).map(|at| (at % 251) as u8).collect();
            let (pieces, mut joiner) = (split(FLOW, &packet, &mut 0, 1162), Joiner::default());
            assert!(pieces.iter().all(|piece| piece.len() <= 1162 && is_piece(piece)));
            assert!(pieces[1..].iter().rev().all(|piece| joiner.take(piece).is_none()));
            let joined = joiner.take(&pieces[0]).unwrap();
            assert_eq!(joined.framing_bytes + size, pieces.iter().map(Bytes::len).sum());
            assert_eq!((joined.flow, joined.bytes), (FLOW, packet));
        }
    }

    #[test]
    fn a_lost_piece_is_not_made_up_for_when_its_number_comes_round_again() {
        let (mut joiner, mut number) = (Joiner::default(), 0);
        assert!(joiner.take(&split(FLOW, &[1; 20], &mut number, 18)[1]).is_none());
        for _ in 0..=u16::MAX {
            let pieces = split(FLOW, &[2; 20], &mut number, 18);
            assert!(joiner.take(&pieces[0]).is_none());
            assert_eq!(joiner.take(&pieces[1]).unwrap().bytes, [2; 20]);
        }
    }

    proptest! {
        #[test]
        fn what_a_peer_sends_takes_bounded_memory(headers: Vec<[u8; 7]>, size in 0..1200usize) {
            let mut joiner = Joiner::default();
            for header in headers {
                joiner.take(&[&[PIECE][..], &header.map(|byte| byte % 4), &vec![0; size]].concat());
                prop_assert!(joiner.0.len() <= MOST_INCOMPLETE);
                prop_assert!(joiner.0.iter().all(|packet| packet.parts.iter().flatten().map(Vec::len).sum::<usize>() <= limits::PORT_PACKET_BYTES));
            }
        }
    }
}
