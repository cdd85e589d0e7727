//! What a peer sends through iroh or EOS, as a fuzz target.

use super::{eos, iroh};
use crate::io::fragment::Reassembler;

/// Each piece of the input follows its length, and is taken as a datagram of both carriers. Whatever
/// those have left behind, a packet that is sent afterwards has to come out whole.
pub fn halves(input: &[u8]) {
    let mut of_iroh = Reassembler::default();
    let mut of_eos = Reassembler::default();
    let mut numbers = Vec::new();

    let mut data = input;
    while let Some((&length, rest)) = data.split_first() {
        let (piece, next) = rest.split_at(rest.len().min(length.into()));
        data = next;
        let Some((&channel, bytes)) = piece.split_first() else { continue };

        numbers.extend(bytes.first_chunk().copied().map(u16::from_le_bytes));
        let packets =
            [iroh::join(&mut of_iroh, piece), eos::join(&mut of_eos, channel, bytes.into())];
        assert!(packets.iter().flatten().all(|packet| packet.len() <= 2 * usize::from(u8::MAX)));
    }

    let Some(last) = (0..u16::MAX).find(|last| !numbers.contains(&(last + 1))) else { return };
    let packet: Vec<_> = input.iter().copied().cycle().take(1160 + input.len() % 40).collect();
    let mut joined = Vec::new();
    for datagram in iroh::split(&packet, 1180, &mut { last }) {
        joined.extend(iroh::join(&mut of_iroh, &datagram));
    }

    let parts = eos::split(1, &packet, &mut { last });
    let sent: usize = parts.iter().map(|(_, bytes)| bytes.len()).sum();
    assert_eq!(sent, packet.len() + eos::added_bytes(packet.len()));
    for (channel, bytes) in parts.into_iter().rev() {
        joined.extend(eos::join(&mut of_eos, channel, bytes));
    }
    assert_eq!(joined, [packet.clone(), packet]);
}
