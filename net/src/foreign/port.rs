//! Counting the packets that one port carries one way for one peer.

use crate::{
    game::TypeIndex,
    trace::{Carried, Direction, Histogram, Peer, Spread},
};

#[derive(Default)]
pub(crate) struct PortCounter {
    last_micros: Option<u64>,
    packets: u32,
    undecoded_bytes: u32,
    largest: u32,
    framing_bytes: u32,
    sizes: Histogram,
    gaps: Histogram,
    pub is_a_stream: bool,
}

impl PortCounter {
    /// `undecoded` is the part of its bytes that is in no other row.
    pub fn add(&mut self, micros: u64, bytes: usize, undecoded: usize) {
        self.packets = self.packets.saturating_add(1);
        self.undecoded_bytes = self.undecoded_bytes.saturating_add(undecoded as u32);
        self.largest = self.largest.max(bytes as u32);
        self.sizes.add(bytes as u32);

        if let Some(last) = self.last_micros.replace(micros) {
            self.gaps.add(micros.saturating_sub(last).try_into().unwrap_or(u32::MAX));
        }
    }

    pub fn add_framing(&mut self, bytes: usize) {
        self.framing_bytes = self.framing_bytes.saturating_add(bytes as u32);
    }

    /// Takes what was counted since the last call, if anything was.
    pub fn take(
        &mut self,
        port: TypeIndex,
        peer: Peer,
        direction: Direction,
    ) -> Option<(Carried, Spread)> {
        let next = Self { last_micros: self.last_micros, ..Self::default() };
        let Self {
            packets,
            undecoded_bytes: bytes,
            largest,
            framing_bytes,
            sizes,
            gaps,
            is_a_stream,
            ..
        } = std::mem::replace(self, next);

        let is_datagram = !is_a_stream;
        let carried =
            Carried { port, peer, direction, packets, bytes, largest, framing_bytes, is_datagram };
        (packets > 0 || framing_bytes > 0)
            .then_some((carried, Spread { port, peer, direction, sizes, gaps }))
    }
}
