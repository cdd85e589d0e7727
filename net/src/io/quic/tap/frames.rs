//! The frames in a QUIC packet's plain text (RFC 9000, section 19), as far as a trace needs them.

use std::ops::RangeInclusive;

use bytes::Buf;
use quinn::VarInt;
use quinn_proto::coding::Codec;

pub(crate) enum Frame {
    Padding,
    Ping,
    /// The numbers of the packets that have arrived, the highest first.
    Ack(Vec<RangeInclusive<u64>>),
    Stream {
        id: u64,
        offset: u64,
        bytes: u64,
    },
    Datagram {
        bytes: u64,
    },
    Other,
}

/// It ends at the first frame that it cannot read. QUIC itself refuses such a packet.
pub(crate) struct Frames<'a>(pub &'a [u8]);

impl Frames<'_> {
    fn number(&mut self) -> Option<u64> {
        VarInt::decode(&mut self.0).ok().map(VarInt::into_inner)
    }

    fn skip_numbers(&mut self, count: usize) -> Option<()> {
        (0..count).try_for_each(|_| self.number().map(drop))
    }

    fn skip(&mut self, bytes: u64) -> Option<u64> {
        self.0 = self.0.get(usize::try_from(bytes).ok()?..)?;
        Some(bytes)
    }

    /// Content that has no length fills the packet.
    fn skip_content(&mut self, has_length: bool) -> Option<u64> {
        let bytes = if has_length { self.number()? } else { self.0.len() as u64 };
        self.skip(bytes)
    }

    fn ack(&mut self, has_ecn: bool) -> Option<Frame> {
        let mut highest = self.number()?;
        let _delay = self.number()?;
        let more_ranges = self.number()?;
        let mut lowest = highest.checked_sub(self.number()?)?;
        let mut ranges = vec![lowest..=highest];

        for _ in 0..more_ranges {
            highest = lowest.checked_sub(self.number()? + 2)?;
            lowest = highest.checked_sub(self.number()?)?;
            ranges.push(lowest..=highest);
        }

        self.skip_numbers(if has_ecn { 3 } else { 0 })?;
        Some(Frame::Ack(ranges))
    }

    fn skip_other(&mut self, kind: u64) -> Option<()> {
        match kind {
            // HANDSHAKE_DONE
            0x1e => Some(()),
            // MAX_DATA, MAX_STREAMS, DATA_BLOCKED, STREAMS_BLOCKED, RETIRE_CONNECTION_ID
            0x10 | 0x12..=0x14 | 0x16 | 0x17 | 0x19 => self.skip_numbers(1),
            // STOP_SENDING, MAX_STREAM_DATA, STREAM_DATA_BLOCKED
            0x05 | 0x11 | 0x15 => self.skip_numbers(2),
            // RESET_STREAM
            0x04 => self.skip_numbers(3),
            // ACK_FREQUENCY
            0xaf => self.skip_numbers(4),
            // CRYPTO, which has an offset, and NEW_TOKEN
            0x06 | 0x07 => {
                self.skip_numbers(usize::from(kind == 0x06))?;
                self.skip_content(true).map(drop)
            }
            // NEW_CONNECTION_ID, which ends with a token of 16 bytes
            0x18 => {
                self.skip_numbers(2)?;
                let id_bytes = self.0.try_get_u8().ok()?;
                self.skip(u64::from(id_bytes) + 16).map(drop)
            }
            // PATH_CHALLENGE, PATH_RESPONSE
            0x1a | 0x1b => self.skip(8).map(drop),
            _ => None,
        }
    }
}

impl Iterator for Frames<'_> {
    type Item = Frame;

    fn next(&mut self) -> Option<Frame> {
        match self.number()? {
            0x00 => {
                self.skip(self.0.iter().take_while(|byte| **byte == 0).count() as u64)?;
                Some(Frame::Padding)
            }
            // IMMEDIATE_ACK also asks for nothing but an answer.
            0x01 | 0x1f => Some(Frame::Ping),
            kind @ (0x02 | 0x03) => self.ack(kind == 0x03),
            kind @ 0x08..=0x0f => {
                let id = self.number()?;
                let offset = if kind & 0x04 == 0 { 0 } else { self.number()? };
                Some(Frame::Stream { id, offset, bytes: self.skip_content(kind & 0x02 != 0)? })
            }
            kind @ (0x30 | 0x31) => {
                Some(Frame::Datagram { bytes: self.skip_content(kind == 0x31)? })
            }
            kind => self.skip_other(kind).map(|()| Frame::Other),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*};

    use super::*;

    proptest! {
        #[test]
        fn no_frame_holds_more_than_its_packet(plain in vec(prop_oneof![0u8..0x32, any::<u8>()], 0..64)) {
            for frame in Frames(&plain) {
                if let Frame::Stream { bytes, .. } | Frame::Datagram { bytes } = frame {
                    prop_assert!(bytes < plain.len() as u64);
                }
            }
        }
    }
}
