//! Reads the commonest kinds of record without serde, which takes several times as long.
//!
//! The bytes are the codec's. Whatever is not read here is left to it, so a new kind of record needs
//! no change here. A test holds the two to the same results.

use bytes::{Bytes, BytesMut};

use super::{
    Cargo, Delivery, Direction, Emulated, Fates, Flow, LinkSample, Loss, Message, Packets, Peer,
    PeerFlow, Ran, Revision, Steps, Topic, What,
};
use crate::{base::Slot, game::TypeIndex};

/// A number below these is its own byte. Each of them comes before a wider one.
const U16_FOLLOWS: u8 = 251;
const U32_FOLLOWS: u8 = 252;
const U64_FOLLOWS: u8 = 253;

/// A longer list is left to the codec, which budgets the elements of a block.
const LONGEST_LIST: u8 = 32;

/// Small payloads share allocations of this size. A record that is kept keeps no more of its block.
const SHARED_BYTES: usize = 4 << 10;

/// Reads the records of one block.
#[derive(Default)]
pub(super) struct Unpacker<'a> {
    /// What is left of the record.
    rest: &'a [u8],
    payloads: BytesMut,
}

impl<'a> Unpacker<'a> {
    /// None for a record of another kind, and for bytes that are no record. It writes in place, since
    /// moving a record that has just been written takes longer than reading it.
    #[inline(always)]
    pub fn read(&mut self, content: &'a [u8], what: &mut What) -> Option<()> {
        self.rest = content;
        match self.byte()? {
            0 => {
                *what = What::Message(Message {
                    peer: self.peer()?,
                    direction: self.direction()?,
                    topic: self.topic()?,
                    bytes: self.u32()?,
                    is_datagram: self.bool()?,
                    command: self.option(Self::u64)?,
                    private: self.bool()?,
                    payload: None,
                });
                if self.bool()?
                    && let What::Message(message) = what
                {
                    message.payload = Some(self.payload()?);
                }
            }
            1 => *what = What::Revision(self.revision()?),
            2 => *what = What::Link(self.peer()?, self.link_sample()?),
            3 => *what = What::Socket(self.list(Self::peer_flow)?),
            5 => *what = What::Ran(self.ran()?),
            6 => *what = What::Delivery(self.delivery()?),
            10 => *what = What::Packets(self.packets()?),
            12 => *what = What::Steps(Steps { longest_micros: self.u32()? }),
            _ => return None,
        }
        self.rest.is_empty().then_some(())
    }

    fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (array, rest) = self.rest.split_first_chunk()?;
        self.rest = rest;
        Some(*array)
    }

    fn byte(&mut self) -> Option<u8> {
        self.rest.split_off_first().copied()
    }

    #[inline(always)]
    fn number(&mut self, widest: u8) -> Option<u64> {
        match self.byte()? {
            small @ ..U16_FOLLOWS => Some(small.into()),
            width if width > widest => None,
            U16_FOLLOWS => self.array().map(u16::from_le_bytes).map(u64::from),
            U32_FOLLOWS => self.array().map(u32::from_le_bytes).map(u64::from),
            _ => self.array().map(u64::from_le_bytes),
        }
    }

    #[inline(always)]
    fn u32(&mut self) -> Option<u32> {
        self.number(U32_FOLLOWS).map(|number| number as u32)
    }

    #[inline(always)]
    fn u64(&mut self) -> Option<u64> {
        self.number(U64_FOLLOWS)
    }

    fn f32(&mut self) -> Option<f32> {
        self.array().map(f32::from_le_bytes)
    }

    fn bool(&mut self) -> Option<bool> {
        self.byte().filter(|byte| *byte <= 1).map(|byte| byte == 1)
    }

    #[inline(always)]
    fn option<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<Option<T>> {
        if self.bool()? { read(self).map(Some) } else { Some(None) }
    }

    fn list<T>(&mut self, read: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let length = self.byte().filter(|length| *length <= LONGEST_LIST)?;
        let mut list = Vec::with_capacity(length.into());
        for _ in 0..length {
            list.push(read(self)?);
        }
        Some(list)
    }

    fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = usize::try_from(self.u64()?).ok()?;
        self.rest.split_off(..length)
    }

    fn payload(&mut self) -> Option<Bytes> {
        let bytes = self.bytes()?;
        if self.payloads.capacity() < bytes.len() {
            self.payloads = BytesMut::with_capacity(SHARED_BYTES.max(bytes.len()));
        }

        self.payloads.extend_from_slice(bytes);
        Some(self.payloads.split().freeze())
    }

    fn slot(&mut self) -> Option<Slot> {
        Slot::new(self.byte()?)
    }

    fn type_index(&mut self) -> Option<TypeIndex> {
        self.number(U16_FOLLOWS).map(|number| TypeIndex(number as u16))
    }

    #[inline(always)]
    fn peer(&mut self) -> Option<Peer> {
        match self.array()? {
            [0, number] => Slot::new(number).map(Peer::Player),
            [1, number] => Some(Peer::Observer(number)),
            _ => None,
        }
    }

    fn direction(&mut self) -> Option<Direction> {
        Some(if self.bool()? { Direction::Received } else { Direction::Sent })
    }

    #[inline(always)]
    fn topic(&mut self) -> Option<Topic> {
        const UNDECLARED: [Topic; 12] = [
            Topic::Results,
            Topic::Input,
            Topic::Repeats,
            Topic::Session,
            Topic::Feed,
            Topic::Framing,
            Topic::BattleStream,
            Topic::ActionStream,
            Topic::Timings,
            Topic::DormantActors,
            Topic::Splitting,
            Topic::Iroh,
        ];

        match self.byte()? {
            0 => self.type_index().map(Topic::Declared),
            variant => UNDECLARED.get(usize::from(variant) - 1).copied(),
        }
    }

    fn revision(&mut self) -> Option<Revision> {
        Some(Revision {
            section: self.type_index()?,
            owner: self.option(Self::slot)?,
            revision: self.u64()?,
            raw_bytes: self.u32()?,
            encoded_bytes: self.u32()?,
            is_baseline: self.bool()?,
            cause: self.option(|it| Some((it.slot()?, it.u64()?)))?,
            private: self.bool()?,
            hash: self.option(Self::u64)?,
            payload: self.option(Self::payload)?,
        })
    }

    fn ran(&mut self) -> Option<Ran> {
        Some(Ran {
            sender: self.slot()?,
            number: self.u64()?,
            command: self.type_index()?,
            // A text has rules of its own, which the codec applies.
            refusal: self.option(|_| None)?,
            private: self.bool()?,
            payload: self.option(Self::payload)?,
        })
    }

    #[inline(always)]
    fn delivery(&mut self) -> Option<Delivery> {
        Some(Delivery {
            peer: self.peer()?,
            cargo: match self.byte()? {
                0 => Cargo::Command(self.u64()?),
                1 => Cargo::Result(self.u64()?),
                2 => Cargo::Revision { section: self.type_index()?, revision: self.u64()? },
                _ => return None,
            },
            sent_ago_micros: self.u32()?,
            arrived_ago_micros: self.u32()?,
            uncertainty_micros: self.u32()?,
        })
    }

    fn emulated(&mut self) -> Option<Emulated> {
        Some(Emulated {
            round_trip_ms: self.f32()?,
            loss_sent_percent: self.f32()?,
            loss_received_percent: self.f32()?,
        })
    }

    fn link_sample(&mut self) -> Option<LinkSample> {
        Some(LinkSample {
            round_trip_ms: self.f32()?,
            jitter_ms: self.f32()?,
            loss_percent: self.f32()?,
            window_bytes: self.u32()?,
            queued_bytes: self.u32()?,
            emulated_here: self.option(Self::emulated)?,
            emulated_there: self.option(Self::emulated)?,
        })
    }

    fn flow(&mut self) -> Option<Flow> {
        Some(Flow {
            bytes: self.u32()?,
            packets: self.u32()?,
            header_bytes: self.u32()?,
            dropped_bytes: self.u32()?,
            held_bytes: self.u32()?,
            ..Flow::default()
        })
    }

    fn peer_flow(&mut self) -> Option<PeerFlow> {
        Some(PeerFlow {
            peer: self.option(Self::peer)?,
            sent: self.flow()?,
            received: self.flow()?,
        })
    }

    fn fates(&mut self) -> Option<Fates> {
        Some(Fates { arrived: self.u32()?, reordered: self.u32()?, lost: self.u32()? })
    }

    fn loss(&mut self) -> Option<Loss> {
        Some(Loss { direction: self.direction()?, number: self.u64()?, ago_micros: self.u32()? })
    }

    fn packets(&mut self) -> Option<Packets> {
        Some(Packets {
            peer: self.peer()?,
            fates: [self.fates()?, self.fates()?],
            losses: self.list(Self::loss)?,
            unlisted: self.u32()?,
            // An inspector keeps these, and lets go of the payloads.
            list: Bytes::copy_from_slice(self.bytes()?),
        })
    }
}

/// Panics unless the codec reads the same from these bytes. Returns whether they were read here.
#[cfg(any(test, feature = "fuzzing"))]
pub(crate) fn check_against_the_codec(content: &[u8]) -> bool {
    use crate::base::codec;

    let mut what = What::Steps(Steps::default());
    let is_read = Unpacker::default().read(content, &mut what).is_some();
    if is_read {
        // As bytes, since a float may be unequal to itself.
        let expected = codec::decode_own::<What>(content).map(|what| codec::encode_own(&what));
        assert_eq!(Ok(codec::encode_own(&what)), expected);
    }
    is_read
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::codec;

    /// One of each kind. No two fields of a type are alike, so a swap shows.
    fn samples() -> Vec<What> {
        let slot = Slot::new(3).unwrap();
        let (peer, index) = (Peer::Player(slot), TypeIndex(300));
        let payload = Some(Bytes::from_static(b"payload"));
        let message = Message {
            is_datagram: true,
            command: Some(1 << 40),
            payload: payload.clone(),
            ..Message::new(Peer::Observer(2), Direction::Received, Topic::Declared(index), 70_000)
        };
        let revision = Revision {
            section: index,
            owner: Some(Slot::HOST),
            revision: 5,
            raw_bytes: 6000,
            encoded_bytes: 7,
            is_baseline: false,
            cause: Some((slot, 8)),
            private: true,
            hash: Some(u64::MAX),
            payload: payload.clone(),
        };
        let emulated =
            Emulated { round_trip_ms: 1.0, loss_sent_percent: 2.0, loss_received_percent: 3.0 };
        let sample = LinkSample {
            round_trip_ms: 4.0,
            jitter_ms: 5.0,
            loss_percent: 6.0,
            window_bytes: 7,
            queued_bytes: 8,
            emulated_here: Some(emulated),
            emulated_there: None,
        };
        let sent = Flow {
            bytes: 1,
            packets: 2,
            header_bytes: 3,
            dropped_bytes: 4,
            held_bytes: 5,
            ..Flow::default()
        };
        let ran =
            Ran { sender: slot, number: 9, command: index, refusal: None, private: true, payload };
        let delivery = Delivery {
            peer,
            cargo: Cargo::Revision { section: index, revision: 10 },
            sent_ago_micros: 1,
            arrived_ago_micros: 2,
            uncertainty_micros: 3,
        };
        let packets = Packets {
            peer,
            fates: [Fates { arrived: 1, reordered: 2, lost: 3 }, Fates::default()],
            losses: vec![Loss { direction: Direction::Sent, number: 4, ago_micros: 5 }],
            unlisted: 6,
            list: Bytes::from_static(b"list"),
        };

        vec![
            What::Message(message),
            What::Message(Message::new(peer, Direction::Sent, Topic::Repeats, 9)),
            What::Revision(revision),
            What::Link(peer, sample),
            What::Socket(vec![PeerFlow { peer: Some(peer), sent, received: Flow::default() }]),
            What::Ran(ran),
            What::Delivery(delivery),
            What::Delivery(Delivery { cargo: Cargo::Command(11), ..delivery }),
            What::Packets(packets),
            What::Steps(Steps { longest_micros: 12 }),
        ]
    }

    #[test]
    fn the_common_kinds_are_read_as_the_codec_reads_them() {
        for what in samples() {
            assert!(check_against_the_codec(&codec::encode_own(&what)), "{what:?}");
        }
    }

    #[test]
    fn no_cut_or_changed_byte_is_read_otherwise_than_by_the_codec() {
        for what in samples() {
            let sound = codec::encode_own(&what).to_vec();
            assert!(!check_against_the_codec(&[&sound[..], &[0]].concat()));

            for position in 0..sound.len() {
                assert!(!check_against_the_codec(&sound[..position]));
                let mut changed = sound.clone();
                for byte in 0..=u8::MAX {
                    changed[position] = byte;
                    check_against_the_codec(&changed);
                }
            }
        }
    }
}
