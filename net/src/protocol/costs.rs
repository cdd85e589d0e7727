//! Splits a message's bytes among topics, alike for its sender and its receiver.
//!
//! The parts of a message always add up to its size: what no topic claims is framing.

use bytes::Bytes;

use super::messages::{FromHost, ToHost};
use crate::{
    base::codec::{encode_own, varint::Reader},
    game::{Manifest, Stream, TypeIndex, TypeKind},
    replication::{Part, actors::KindCost},
    trace::{ActorSample, Direction, Message, Peer, Topic},
};

fn kind_of(image: &Bytes) -> Topic {
    Reader(image).number().map_or(Topic::Session, |kind| Topic::Declared(TypeIndex(kind)))
}

/// Collects the records of one message.
pub(crate) struct Costs {
    peer: Peer,
    direction: Direction,
    is_datagram: bool,
    unclaimed: usize,
    records: Vec<Message>,
}

impl Costs {
    pub fn new(peer: Peer, direction: Direction, is_datagram: bool, bytes: usize) -> Self {
        Self { peer, direction, is_datagram, unclaimed: bytes, records: Vec::new() }
    }

    fn claim(&mut self, topic: Topic, bytes: usize) -> &mut Message {
        let bytes = bytes.min(self.unclaimed);
        self.unclaimed -= bytes;
        self.records.push_mut(Message {
            is_datagram: self.is_datagram,
            ..Message::new(self.peer, self.direction, topic, bytes)
        })
    }

    pub fn all(mut self, topic: Topic) -> Vec<Message> {
        if self.unclaimed > 0 {
            self.claim(topic, self.unclaimed);
        }
        self.records
    }

    pub fn of_frame(mut self, stream: Stream, kinds: &[KindCost]) -> Vec<Message> {
        if stream == Stream::Action {
            return self.all(Topic::ActionStream);
        }
        for cost in kinds {
            self.claim(Topic::Declared(cost.kind), cost.bits.div_ceil(8)).payload =
                cost.sample.as_ref().and_then(ActorSample::payload);
        }
        self.all(Topic::Framing)
    }

    pub fn of_guest_message(mut self, message: &ToHost, manifest: &Manifest) -> Vec<Message> {
        match message {
            ToHost::Command { number, index, bytes } => {
                let record = self.claim(Topic::Declared(*index), bytes.len());
                record.private =
                    manifest.get(*index).is_none_or(|info| info.kind != TypeKind::Command);
                record.command = Some(*number);
                record.payload = Some(bytes.clone());
                self.all(Topic::Framing)
            }
            ToHost::Input { .. } | ToHost::Ack(_) => self.all(Topic::Input),
            ToHost::Battle(_) => self.all(Topic::BattleStream),
            ToHost::ActionAck(_) => self.all(Topic::ActionStream),
            ToHost::Timings(_) => self.all(Topic::Timings),
            _ => self.all(Topic::Session),
        }
    }

    /// `is_private` says whether the event at a position among an update's events is for one player.
    pub fn of_host_message(
        mut self,
        message: &FromHost,
        is_private: &dyn Fn(usize) -> bool,
    ) -> Vec<Message> {
        match message {
            FromHost::Update(update) => {
                let mut events = 0..;
                for part in &update.parts {
                    self.claim_part(part, || events.next().is_none_or(is_private));
                }
                self.all(Topic::Framing)
            }
            FromHost::World(image) => {
                for section in &image.sections {
                    self.claim(Topic::Declared(section.index), section.whole.len());
                }

                let mut kinds = std::collections::BTreeMap::<_, (usize, ActorSample)>::new();
                for (_, image) in &image.moving {
                    let (bytes, sample) = kinds.entry(kind_of(image)).or_default();
                    *bytes += image.len();
                    sample.add(&[], image);
                }

                for (kind, (bytes, sample)) in kinds {
                    self.claim(kind, bytes).payload = sample.payload();
                }

                self.claim(Topic::DormantActors, image.dormant.len());
                self.all(Topic::Framing)
            }
            FromHost::BattleChunk(_) | FromHost::BattleEvent(_) => self.all(Topic::BattleStream),
            _ => self.all(Topic::Session),
        }
    }

    fn claim_part(&mut self, part: &Part, next_event_is_private: impl FnOnce() -> bool) {
        match part {
            Part::Section { index, patch } => _ = self.claim(Topic::Declared(*index), patch.len()),
            Part::Repair(image) => _ = self.claim(Topic::Declared(image.index), image.whole.len()),
            Part::Dormant { image, .. } => {
                let mut sample = ActorSample::default();
                sample.add(&[], image);
                self.claim(kind_of(image), image.len()).payload = sample.payload();
            }
            Part::Despawn { .. } | Part::Map(_) | Part::Checkpoint => {}
            Part::Event { index, bytes } | Part::Cue { index, bytes } => {
                let record = self.claim(Topic::Declared(*index), bytes.len());
                record.private = next_event_is_private();
                record.payload = Some(bytes.clone());
            }
            Part::Result { command, outcome } => {
                let record = self.claim(Topic::Results, encode_own(&(command, outcome)).len());
                // A refusal's reason is for its sender alone.
                let reason = outcome
                    .as_ref()
                    .err()
                    .map(|refusal| Bytes::copy_from_slice(refusal.reason().as_bytes()));

                record.command = Some(*command);
                record.private = outcome.is_err();
                record.payload = reason;
            }
        }
    }
}
