//! Joining IP fragments. etherparse's own pool has no bound, and takes no packet that was cut short.

use std::{collections::VecDeque, net::IpAddr};

use super::headers::{Fragment, IpPacket};

const MOST_PACKETS: usize = 64;
const MOST_PIECES: usize = 256;
const LARGEST_PACKET: usize = 65_535;

struct Piece {
    offset: usize,
    length: usize,
    captured: Vec<u8>,
}

struct Partial {
    key: ([IpAddr; 2], u32),
    /// In order, and none overlaps another.
    pieces: Vec<Piece>,
    held: usize,
    length: Option<usize>,
    header_bytes: usize,
}

impl Partial {
    fn add(&mut self, packet: &IpPacket, Fragment { offset, is_last, .. }: Fragment) {
        let end = offset + packet.length;
        let place = self.pieces.partition_point(|piece| piece.offset + piece.length <= offset);
        let overlaps = self.pieces.get(place).is_some_and(|next| next.offset < end);
        if overlaps || end > LARGEST_PACKET || self.pieces.len() == MOST_PIECES {
            return;
        }

        let captured = packet.payload[..packet.length.min(packet.payload.len())].to_vec();
        self.pieces.insert(place, Piece { offset, length: packet.length, captured });
        self.held += packet.length;
        self.header_bytes += packet.header_bytes;
        if is_last {
            self.length = Some(end);
        }
    }
}

#[derive(Default)]
pub(super) struct Fragments {
    /// The newest first.
    partial: VecDeque<Partial>,
    joined: Vec<u8>,
    given_up: u64,
}

impl Fragments {
    /// Gives the whole packet that this one is, or that it completes.
    pub fn join<'a>(&'a mut self, packet: IpPacket<'a>) -> Option<IpPacket<'a>> {
        let Some(fragment) = packet.fragment else { return Some(packet) };
        let key = (packet.ends, fragment.id);

        let known = self.partial.iter().position(|partial| partial.key == key);
        let mut partial = known
            .and_then(|position| self.partial.remove(position))
            .unwrap_or(Partial { key, pieces: Vec::new(), held: 0, length: None, header_bytes: 0 });
        partial.add(&packet, fragment);

        if partial.length != Some(partial.held) {
            self.partial.push_front(partial);
            self.given_up += u64::from(self.partial.len() > MOST_PACKETS);
            self.partial.truncate(MOST_PACKETS);
            return None;
        }

        // The bytes are of use up to the first that was not captured.
        self.joined.clear();
        for piece in &partial.pieces {
            if piece.offset == self.joined.len() {
                self.joined.extend(&piece.captured);
            }
        }
        Some(IpPacket {
            fragment: None,
            header_bytes: partial.header_bytes,
            payload: &self.joined,
            length: partial.held,
            ..packet
        })
    }

    /// How many packets lack a fragment.
    pub fn incomplete(&self) -> u64 {
        self.given_up + self.partial.len() as u64
    }
}
