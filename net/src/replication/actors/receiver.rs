//! Turns frames back into moving actors.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
};

use bytes::Bytes;

use super::{
    ActorChange, EncodedActor, FrameAck, KindCost, PawnProgress,
    costs::Sampler,
    decode_image,
    frame::{Entry, read_entries},
};
use crate::{
    base::{CodecError, codec::varint::Reader, limits},
    game::{Actor, ActorId, TypeIndex, World},
};

pub(super) const IMAGES_KEPT: usize = 64;

struct Known {
    /// The images that the host may still use as a baseline, oldest first.
    images: VecDeque<(u32, Bytes)>,
    encoded: EncodedActor,
    actor: Arc<Actor>,
}

/// What one frame brought.
#[derive(Default)]
pub(crate) struct Received {
    pub progress: PawnProgress,
    pub updated: Vec<ActorId>,
    pub changes: Vec<ActorChange>,
    pub costs: Vec<KindCost>,
}

#[derive(Default)]
pub(crate) struct FrameReceiver {
    known: BTreeMap<ActorId, Known>,
    pub ack: FrameAck,
    sampler: Sampler,
}

impl FrameReceiver {
    pub fn start(world: &mut World, images: Vec<(ActorId, Bytes)>) -> Result<Self, CodecError> {
        let mut receiver =
            Self { ack: FrameAck { tick: world.tick, earlier: 0 }, ..Self::default() };
        for (id, image) in images {
            if image.len() > limits::MOVING_ACTOR_BYTES {
                return Err(CodecError::new("a moving actor is too large"));
            }
            receiver.put(world, world.tick, id, image, &mut Vec::new())?;
        }
        Ok(receiver)
    }

    /// The actor as the host last sent it, whatever has been predicted since.
    pub fn authoritative(&self, id: ActorId) -> Option<&Arc<Actor>> {
        self.known.get(&id).map(|known| &known.actor)
    }

    /// Takes a frame. One that is late, or whose baseline is gone, is left as if it were lost.
    pub fn receive(
        &mut self,
        world: &mut World,
        frame: &[u8],
    ) -> Result<Option<Received>, CodecError> {
        let mut reader = Reader(frame);
        let tick: u32 = reader.number()?;
        let progress = PawnProgress::from_bits(reader.number()?);
        if tick <= self.ack.tick {
            return Ok(None);
        }

        let mut entries = Vec::new();
        for (id, entry, bits) in read_entries(tick, reader.0)? {
            let (before, image) = match entry {
                Entry::Gone => (None, None),
                Entry::Whole(image) => (None, Some(image)),
                Entry::Delta { baseline, difference } => {
                    let Some(old) = self.baseline(id, baseline) else { return Ok(None) };
                    (Some(old.clone()), Some(difference.apply(old)?))
                }
            };
            entries.push((id, before, image, bits));
        }

        world.tick = world.tick.max(tick);
        self.ack.advance(tick);

        let mut received = Received { progress, ..Received::default() };
        for (id, before, image, bits) in entries {
            let kind = match image.clone() {
                Some(image) => {
                    received.updated.push(id);
                    Some(self.put(world, tick, id, image, &mut received.changes)?)
                }
                None => self.known.remove(&id).map(|known| {
                    Arc::make_mut(&mut world.moving).remove(&id);
                    received.changes.push(ActorChange::Gone(id));
                    known.encoded.kind
                }),
            };

            if let Some(kind) = kind {
                self.sampler.add(
                    &mut received.costs,
                    kind,
                    bits,
                    (before.as_deref(), image.as_deref()),
                );
            }
        }
        Ok(Some(received))
    }

    /// The host's baseline only moves forward, so older images are dropped on the way.
    fn baseline(&mut self, id: ActorId, tick: u32) -> Option<&Bytes> {
        let images = &mut self.known.get_mut(&id)?.images;
        let at = images.iter().position(|(then, _)| *then == tick)?;
        images.drain(..at);
        images.front().map(|(_, image)| image)
    }

    fn put(
        &mut self,
        world: &mut World,
        tick: u32,
        id: ActorId,
        image: Bytes,
        changes: &mut Vec<ActorChange>,
    ) -> Result<TypeIndex, CodecError> {
        let encoded = decode_image(world.game(), &image, true)?;
        let kind = encoded.kind;
        let actor = Arc::new(encoded.decode(world.game())?);
        let mut images = match self.known.remove(&id) {
            Some(before) => {
                let changed = encoded.changes_since(&before.encoded, world.game());
                changes.extend(changed.map(|index| ActorChange::Value(id, index)));
                before.images
            }
            // Those that are gone may not all have been told yet, hence the slack.
            None if self.known.len() >= limits::MOVING_ACTORS * 2 => {
                return Err(CodecError::new("there are too many moving actors"));
            }
            None => {
                changes.push(ActorChange::Appeared(id));
                VecDeque::new()
            }
        };

        if images.len() == IMAGES_KEPT {
            images.pop_front();
        }

        images.push_back((tick, image));
        Arc::make_mut(&mut world.moving).insert(id, actor.clone());
        self.known.insert(id, Known { images, encoded, actor });
        Ok(kind)
    }
}
