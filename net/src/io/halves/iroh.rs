//! In iroh's datagrams, the first byte says whether it is a whole packet or which half.
//! A half then has its packet's number.

use bytes::Bytes;

use crate::io::fragment::{Fragment, Reassembler};

const WHOLE: u8 = 0;
const HALVES: [u8; 2] = [1, 2];

/// `room` is what one datagram holds.
pub(in crate::io) fn split(packet: &[u8], room: usize, last_number: &mut u16) -> Vec<Bytes> {
    if packet.len() < room {
        return vec![[&[WHOLE], packet].concat().into()];
    }

    *last_number = last_number.wrapping_add(1);
    let (first, second) = packet.split_at(packet.len() / 2);
    [(HALVES[0], first), (HALVES[1], second)]
        .map(|(tag, bytes)| [&[tag], &last_number.to_le_bytes()[..], bytes].concat().into())
        .into()
}

/// Gives the packet that this datagram completes.
pub(in crate::io) fn join(halves: &mut Reassembler<()>, datagram: &[u8]) -> Option<Vec<u8>> {
    match *datagram {
        [WHOLE, ref packet @ ..] => Some(packet.into()),
        [tag, low, high, ref bytes @ ..] => {
            let position = HALVES.iter().position(|half| *half == tag)? as u8;
            let number = u16::from_le_bytes([low, high]);
            halves.add((), Fragment { number, position, count: 2, bytes })
        }
        _ => None,
    }
}
