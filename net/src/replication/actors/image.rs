//! An actor as bytes: its kind, its owner, then each value with its index and length.

use std::sync::Arc;

use bytes::Bytes;

use super::ActorChange;
use crate::{
    base::{
        CodecError, Slot,
        codec::varint::{self, Reader},
        limits,
    },
    game::{Actor, ActorId, CharacterId, Game, Owner, Reach, TypeIndex, World},
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct EncodedValue {
    pub index: TypeIndex,
    pub reach: Reach,
    pub bytes: Bytes,
}

/// An actor's values, encoded once for all peers.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct EncodedActor {
    pub kind: TypeIndex,
    pub owner: Option<Owner>,
    pub values: Vec<EncodedValue>,
}

impl EncodedActor {
    pub fn of(game: &Game, actor: &Actor) -> Self {
        let encode = |&(index, ref value): &(TypeIndex, _)| {
            let (codec, reach) = game.actor_value(index)?;
            let name = game.name_of(index);
            let bytes = (codec.encode)(value).inspect_err(|error| {
                tracing::error!("actor value `{name}` cannot be written: {error}");
            });
            Some(EncodedValue { index, reach, bytes: bytes.ok()? })
        };

        Self {
            kind: actor.kind,
            owner: actor.owner,
            values: actor.values.iter().filter_map(encode).collect(),
        }
    }

    fn visible(&self, world: &World, viewer: Option<Slot>) -> impl Iterator<Item = &EncodedValue> {
        let is_owner = viewer.is_some() && world.slot_of(self.owner) == viewer;
        self.values.iter().filter(move |value| match value.reach {
            Reach::Everyone | Reach::FirstAppearance => true,
            Reach::OwnerOnly => is_owner,
            Reach::AllButOwner => !is_owner,
        })
    }

    pub fn shows_any(&self, world: &World, viewer: Option<Slot>) -> bool {
        self.visible(world, viewer).next().is_some()
    }

    /// The image for the player in this slot, or with none for an observer.
    pub fn image(&self, world: &World, viewer: Option<Slot>) -> Bytes {
        let mut out = Vec::with_capacity(48);
        varint::write(&mut out, self.kind.0.into());

        let owner = match self.owner {
            None => 0,
            Some(Owner::Seat(slot)) => 1 + u64::from(slot.number()),
            Some(Owner::Character(id)) => FIRST_CHARACTER + u64::from(id.0),
        };
        varint::write(&mut out, owner);

        for value in self.visible(world, viewer) {
            varint::write(&mut out, value.index.0.into());
            varint::write_sized(&mut out, &value.bytes);
        }
        out.into()
    }

    /// The values other than the body that differ from `before`.
    pub fn changes_since<'a>(
        &'a self,
        before: &'a Self,
        game: &Game,
    ) -> impl Iterator<Item = TypeIndex> + use<'a> {
        let body = game.actor_kind(self.kind).and_then(|kind| kind.body).map(|body| body.index);
        let changed = self.values.iter().filter(|value| !before.values.contains(value));
        changed.map(|value| value.index).filter(move |&index| Some(index) != body)
    }

    pub fn decode(&self, game: &Game) -> Result<Actor, CodecError> {
        let mut actor = Actor { kind: self.kind, owner: self.owner, values: Vec::new() };
        for value in &self.values {
            let (codec, _) = game.actor_value(value.index).ok_or_else(unknown_value)?;
            actor.set(value.index, (codec.decode)(&value.bytes)?);
        }
        Ok(actor)
    }
}

const FIRST_CHARACTER: u64 = 16;

fn unknown_value() -> CodecError {
    CodecError::new("an actor has a value that the game did not declare")
}

/// Reads an image of a moving or of a dormant actor.
pub(crate) fn decode_image(
    game: &Game,
    image: &Bytes,
    moving: bool,
) -> Result<EncodedActor, CodecError> {
    let mut reader = Reader(image);
    let kind = TypeIndex(reader.number()?);
    if game.actor_kind(kind).is_none_or(|kind| kind.body.is_some() != moving) {
        return Err(CodecError::new("an actor is of a kind that the game did not declare"));
    }

    let owner = match reader.number::<u64>()? {
        0 => Some(None),
        seat @ 1..FIRST_CHARACTER => Slot::new(seat as u8 - 1).map(|slot| Some(Owner::Seat(slot))),
        other => u8::try_from(other - FIRST_CHARACTER)
            .ok()
            .map(|id| Some(Owner::Character(CharacterId(id)))),
    };
    let owner = owner.ok_or_else(|| CodecError::new("an actor has no possible owner"))?;
    let mut values: Vec<EncodedValue> = Vec::new();

    while !reader.is_empty() {
        let index = TypeIndex(reader.number()?);
        let (_, reach) = game.actor_value(index).ok_or_else(unknown_value)?;
        if values.last().is_some_and(|last| last.index >= index) {
            return Err(CodecError::new("an actor's values are out of order"));
        }
        values.push(EncodedValue { index, reach, bytes: Bytes::copy_from_slice(reader.sized()?) });
    }
    Ok(EncodedActor { kind, owner, values })
}

/// Takes a dormant actor's image: all of it, or values to lay over those held.
pub(crate) fn put_dormant(
    world: &mut World,
    id: ActorId,
    whole: bool,
    image: &Bytes,
) -> Result<Vec<ActorChange>, CodecError> {
    if image.len() > limits::DORMANT_ACTOR_BYTES {
        return Err(CodecError::new("a dormant actor is too large"));
    }

    let game = world.game().clone();
    let encoded = decode_image(&game, image, false)?;
    let mut actor = encoded.decode(&game)?;
    let changes = match world.dormant.get(&id) {
        None if world.dormant.len() >= limits::DORMANT_ACTORS => {
            return Err(CodecError::new("there are too many dormant actors"));
        }
        None => vec![ActorChange::Appeared(id)],
        Some(before) => {
            let held = EncodedActor::of(&game, before);
            let stays = |index| {
                !whole && actor.value(index).is_none()
                    || game
                        .actor_value(index)
                        .is_some_and(|(_, reach)| reach == Reach::FirstAppearance)
            };
            let kept: Vec<_> =
                before.values.iter().filter(|(index, _)| stays(*index)).cloned().collect();
            let changed = encoded.changes_since(&held, &game).filter(|&index| !stays(index));
            let changes = changed.map(|index| ActorChange::Value(id, index)).collect();

            for (index, value) in kept {
                actor.set(index, value);
            }
            changes
        }
    };

    Arc::make_mut(&mut world.dormant).insert(id, Arc::new(actor));
    Ok(changes)
}
