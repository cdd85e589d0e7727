//! Splits a message's bytes among topics, alike for its sender and its receiver.
//!
//! The parts of a message always add up to its size: what no topic claims is framing.

use bytes::Bytes;

use super::{FromHost, ToHost};
use crate::{
    Manifest, TypeIndex, TypeKind,
    codec::{encode_own, varint::Reader},
    replication::Part,
    trace::{Direction, Message, Peer, Topic},
};

/// Collects the records of one message.
pub(crate) struct Costs {
    peer: Peer,
    direction: Direction,
    unclaimed: usize,
    records: Vec<Message>,
}

impl Costs {
    pub fn new(peer: Peer, direction: Direction, bytes: usize) -> Self {
        Self { peer, direction, unclaimed: bytes, records: Vec::new() }
    }

    fn claim(&mut self, topic: Topic, bytes: usize) -> &mut Message {
        let bytes = bytes.min(self.unclaimed);
        self.unclaimed -= bytes;
        self.records.push_mut(Message::new(self.peer, self.direction, topic, bytes))
    }

    pub fn all(mut self, topic: Topic) -> Vec<Message> {
        if self.unclaimed > 0 {
            self.claim(topic, self.unclaimed);
        }
        self.records
    }

    pub fn of_actors(mut self, kinds: &[(TypeIndex, usize)]) -> Vec<Message> {
        for &(kind, bytes) in kinds {
            self.claim(Topic::Declared(kind), bytes);
        }
        self.all(Topic::Framing)
    }

    pub fn of_guest_message(mut self, message: &ToHost, manifest: &Manifest) -> Vec<Message> {
        match message {
            ToHost::Command { number, index, bytes } => {
                let record = self.claim(Topic::Declared(*index), bytes.len() + 2);
                record.private =
                    manifest.get(*index).is_none_or(|info| info.kind != TypeKind::Command);
                (record.command, record.payload) = (Some(*number), Some(bytes.clone()));
                self.all(Topic::Framing)
            }
            ToHost::Input { .. } | ToHost::Ack(_) => self.all(Topic::Input),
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
                self.all(Topic::Session)
            }
            FromHost::Feed(_) => self.all(Topic::Feed),
            _ => self.all(Topic::Session),
        }
    }

    fn claim_part(&mut self, part: &Part, next_event_is_private: impl FnOnce() -> bool) {
        let kind_of = |image: &Bytes| {
            Reader(image).number().map_or(Topic::Session, |k| Topic::Declared(TypeIndex(k)))
        };
        match part {
            Part::Section { index, patch } => _ = self.claim(Topic::Declared(*index), patch.len()),
            Part::Repair(image) => _ = self.claim(Topic::Declared(image.index), image.whole.len()),
            Part::Dormant { image, .. } => _ = self.claim(kind_of(image), image.len()),
            Part::Despawn { .. } | Part::Map(_) | Part::Checkpoint => {}
            Part::Event { index, bytes } | Part::Cue { index, bytes } => {
                let record = self.claim(Topic::Declared(*index), bytes.len() + 2);
                (record.private, record.payload) = (next_event_is_private(), Some(bytes.clone()));
            }
            Part::Result { command, outcome } => {
                let payload = encode_own(outcome);
                let record = self.claim(Topic::Results, payload.len() + 1);
                (record.command, record.private, record.payload) =
                    (Some(*command), outcome.is_err(), Some(payload));
            }
        }
    }
}
