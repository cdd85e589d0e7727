//! Joining packets that were cut to fit a carrier. Each carrier writes the headers in its own way.

use std::collections::VecDeque;

use crate::base::limits;

/// Packets that may be incomplete at once. Past it the oldest is given up.
const MOST_INCOMPLETE: usize = 32;
/// The largest UDP packet, with room for any header that is put before it.
const LARGEST_BYTES: usize = limits::PORT_PACKET_BYTES + 16;
/// An incomplete packet this far behind is given up, long before its number comes round again.
const MOST_BEHIND: u16 = 1024;

/// One part of a packet.
pub(super) struct Fragment<'a> {
    /// The packet's number, which goes round.
    pub number: u16,
    pub position: u8,
    pub count: u8,
    pub bytes: &'a [u8],
}

struct Incomplete<F> {
    flow: F,
    number: u16,
    parts: Vec<Option<Vec<u8>>>,
    bytes: usize,
}

/// Takes one peer's fragments, in any order. `F` tells apart that peer's flows.
pub(super) struct Reassembler<F>(VecDeque<Incomplete<F>>);

impl<F> Default for Reassembler<F> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<F: PartialEq> Reassembler<F> {
    /// Gives the packet that this fragment completes.
    pub fn add(&mut self, flow: F, fragment: Fragment) -> Option<Vec<u8>> {
        let Fragment { number, position, count, bytes } = fragment;
        self.0.retain(|old| {
            old.number.wrapping_sub(number).min(number.wrapping_sub(old.number)) < MOST_BEHIND
        });

        let known = self.0.iter().position(|old| old.flow == flow && old.number == number);
        let mut packet = match known {
            Some(at) => self.0.remove(at)?,
            None => Incomplete { flow, number, parts: vec![None; count.into()], bytes: 0 },
        };
        if let missing @ None = packet.parts.get_mut(usize::from(position))? {
            *missing = Some(bytes.into());
            packet.bytes += bytes.len();
        }
        if packet.bytes > LARGEST_BYTES {
            return None;
        }

        if packet.parts.iter().any(Option::is_none) {
            self.0.drain(..self.0.len().saturating_sub(MOST_INCOMPLETE - 1));
            self.0.push_back(packet);
            return None;
        }
        Some(packet.parts.into_iter().flatten().flatten().collect())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn what_a_peer_sends_takes_bounded_memory(headers: Vec<[u8; 4]>, size in 0..1200usize) {
            let mut reassembler = Reassembler::default();
            for [flow, number, position, count] in headers {
                let bytes = &vec![0; size];
                let number = u16::from(number % 16);
                let position = position % 4;
                reassembler.add(flow % 4, Fragment { number, position, count, bytes });

                prop_assert!(reassembler.0.len() <= MOST_INCOMPLETE);
                for packet in &reassembler.0 {
                    let held: usize = packet.parts.iter().flatten().map(Vec::len).sum();
                    prop_assert!(held <= LARGEST_BYTES);
                }
            }
        }
    }
}
