//! The single packets of a link, and what became of them.

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::{Direction, Peer};
use crate::base::{
    CodecError,
    codec::varint::{self, Reader},
};

/// A reading lists this many of one link's packets, and as many losses. The rest are only counted.
pub(crate) const LISTED_PER_READING: usize = 256;

/// One QUIC packet of a link, from the end of its handshake on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Packet {
    /// When QUIC made it or took it, in microseconds on the trace's clock.
    pub micros: u64,
    /// Which way it went.
    pub direction: Direction,
    /// Its number among those that went that way.
    pub number: u64,
    /// Its whole size.
    pub bytes: u16,
    /// The bytes of streams that it carried for the first time.
    pub stream_bytes: u16,
    /// The bytes of streams that it carried again. Only the sender knows that.
    pub resent_bytes: u16,
    /// The bytes of the datagrams in it.
    pub datagram_bytes: u16,
    /// Whether it acknowledged other packets.
    pub has_ack: bool,
    /// Whether it asked to be acknowledged. The sender never learns the fate of one that did not.
    pub needs_ack: bool,
}

/// What became of some packets that went one way.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Fates {
    /// How many arrived.
    pub arrived: u32,
    /// How many of those came after a later one.
    pub reordered: u32,
    /// How many had not arrived a second after a later one did.
    pub lost: u32,
}

impl std::ops::AddAssign for Fates {
    fn add_assign(&mut self, other: Self) {
        self.arrived = self.arrived.saturating_add(other.arrived);
        self.reordered = self.reordered.saturating_add(other.reordered);
        self.lost = self.lost.saturating_add(other.lost);
    }
}

impl Fates {
    /// The share that was lost, in percent. None if there were no packets.
    pub fn loss_percent(self) -> Option<f32> {
        self.percent(self.lost)
    }

    /// The share that was reordered, in percent. None if there were no packets.
    pub fn reordered_percent(self) -> Option<f32> {
        self.percent(self.reordered)
    }

    fn percent(self, count: u32) -> Option<f32> {
        let all = self.arrived as f32 + self.lost as f32;
        (all > 0.0).then(|| (100.0 * count as f32 / all).min(100.0))
    }
}

/// One packet that was lost.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Loss {
    /// Which way it was going.
    pub direction: Direction,
    /// Its number.
    pub number: u64,
    /// How long before the record it was sent, or the next one that did arrive came.
    pub ago_micros: u32,
}

/// One link's packets since the socket was last read.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Packets {
    /// The other end.
    pub peer: Peer,
    /// Of the packets of about a second earlier, sent and received.
    pub fates: [Fates; 2],
    /// Those of them that were lost.
    pub losses: Vec<Loss>,
    /// How many packets the list had no room for.
    pub unlisted: u32,
    /// The packets, as [`Packet::unpack`] reads them.
    pub list: Bytes,
}

const RECEIVED: u8 = 1;
const HAS_ACK: u8 = 2;
const NEEDS_ACK: u8 = 4;

impl Packet {
    /// Times and numbers are written as steps, which repeat and so compress well.
    pub(crate) fn pack(packets: &[Self], record_micros: u64) -> Bytes {
        let mut out = Vec::with_capacity(packets.len() * 10);
        let mut micros = record_micros;
        let mut numbers = [0; 2];
        for packet in packets {
            let flag = |is_set: bool, flag: u8| if is_set { flag } else { 0 };
            out.push(
                flag(packet.direction == Direction::Received, RECEIVED)
                    | flag(packet.has_ack, HAS_ACK)
                    | flag(packet.needs_ack, NEEDS_ACK),
            );

            let number = &mut numbers[packet.direction as usize];
            varint::write_signed(&mut out, packet.micros.wrapping_sub(micros).cast_signed());
            varint::write_signed(&mut out, packet.number.wrapping_sub(*number).cast_signed());
            micros = packet.micros;
            *number = packet.number;

            let Self { bytes, stream_bytes, resent_bytes, datagram_bytes, .. } = *packet;
            for size in [bytes, stream_bytes, resent_bytes, datagram_bytes] {
                varint::write(&mut out, size.into());
            }
        }
        out.into()
    }

    /// Reads the list of a record with this time, oldest first. It stops where the list is damaged.
    pub fn unpack(list: &[u8], record_micros: u64) -> Vec<Self> {
        let mut reader = Reader(list);
        let mut micros = record_micros;
        let mut numbers = [0_u64; 2];
        let mut next = || {
            let flags = reader.byte()?;
            let direction =
                if flags & RECEIVED == 0 { Direction::Sent } else { Direction::Received };
            let number = &mut numbers[direction as usize];
            micros = micros.saturating_add_signed(reader.signed()?).min(record_micros);
            *number = number.wrapping_add_signed(reader.signed()?);

            Ok::<_, CodecError>(Self {
                micros,
                direction,
                number: *number,
                bytes: reader.number()?,
                stream_bytes: reader.number()?,
                resent_bytes: reader.number()?,
                datagram_bytes: reader.number()?,
                has_ack: flags & HAS_ACK != 0,
                needs_ack: flags & NEEDS_ACK != 0,
            })
        };
        std::iter::from_fn(|| next().ok()).take(LISTED_PER_READING).collect()
    }
}
