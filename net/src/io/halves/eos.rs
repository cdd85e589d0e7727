//! In Epic's packets, the channel byte says whether it is a half, so a packet that fits has nothing
//! added. Each half starts with its packet's number.

use crate::io::fragment::{Fragment, Reassembler};

/// What the service carries, which is 30 bytes too little for a full packet of QUIC's.
const LARGEST_PACKET: usize = 1170;
const FIRST_HALF: u8 = 0x40;
const SECOND_HALF: u8 = 0x80;

/// What splitting adds to a packet of this length.
pub(in crate::io) fn added_bytes(length: usize) -> usize {
    if length > LARGEST_PACKET { 2 * size_of::<u16>() } else { 0 }
}

pub(in crate::io) fn split(
    channel: u8,
    packet: &[u8],
    last_number: &mut u16,
) -> Vec<(u8, Vec<u8>)> {
    if packet.len() <= LARGEST_PACKET {
        return vec![(channel, packet.into())];
    }

    *last_number = last_number.wrapping_add(1);
    let (first, second) = packet.split_at(packet.len() / 2);
    [(FIRST_HALF, first), (SECOND_HALF, second)]
        .map(|(half, bytes)| (channel | half, [&last_number.to_le_bytes(), bytes].concat()))
        .into()
}

/// Gives the packet that these bytes complete. A wrong pairing fails QUIC's own check, and is lost.
pub(in crate::io) fn join(
    halves: &mut Reassembler<u8>,
    channel: u8,
    bytes: Vec<u8>,
) -> Option<Vec<u8>> {
    const HALF_BITS: u8 = FIRST_HALF | SECOND_HALF;
    if channel & HALF_BITS == 0 {
        return Some(bytes);
    }

    let (&number, bytes) = bytes.split_first_chunk()?;
    let number = u16::from_le_bytes(number);
    let position = u8::from(channel & FIRST_HALF == 0);
    halves.add(channel & !HALF_BITS, Fragment { number, position, count: 2, bytes })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_packet_that_does_not_fit_is_split_and_its_halves_join_in_any_order() {
        let mut halves = Reassembler::default();
        let mut number = 0;
        assert_eq!(split(5, &[1; 1170], &mut number), [(5, vec![1; 1170])]);

        let packets =
            [1171, 1200].map(|size| (0..size).map(|at| (at % 251) as u8).collect::<Vec<_>>());
        let [a, b] = packets.each_ref().map(|packet| split(5, packet, &mut number));
        assert!(a.iter().chain(&b).all(|(_, half)| half.len() <= LARGEST_PACKET));

        let joined = [&a[1], &b[0], &a[0], &b[1]]
            .map(|(channel, half)| join(&mut halves, *channel, half.clone()));
        assert_eq!(joined, [None, None, Some(packets[0].clone()), Some(packets[1].clone())]);
    }
}
