//! Actors: the things in a world that move, or that are too many to keep in a section.

use std::{any::TypeId, fmt, ops::Deref, sync::Arc, time::Duration};

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::{CharacterId, Role, TypeIndex, Value, World, WorldMut, downcast, schema::Schema};
use crate::base::{Data, Slot, codec};

/// How often actors step and a game's tick runs.
pub const TICKS_PER_SECOND: u32 = 30;
/// The time between two ticks.
pub const TICK: Duration = Duration::from_nanos(1_000_000_000 / TICKS_PER_SECOND as u64);

/// Names one actor for the life of a world, saves included.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ActorId(pub(crate) u32);

impl fmt::Display for ActorId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "#{}", self.0)
    }
}

/// Whose an actor is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Owner {
    /// Whoever controls this character; the AI when nobody does.
    Character(CharacterId),
    /// Whoever has this seat. For games without characters.
    Seat(Slot),
}

/// Who gets one of an actor's values.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Reach {
    /// Everyone.
    Everyone,
    /// The actor's owner alone.
    OwnerOnly,
    /// Everyone but the actor's owner.
    AllButOwner,
    /// Everyone, but only with the actor's first appearance. Later changes are not sent.
    FirstAppearance,
}

/// An actor value that says where its actor is.
///
/// Keep its fields whole numbers. That is what quantises it, and what lets the owner and the host
/// compute exactly the same movement.
pub trait Place: Data + Clone {
    /// The position in centimetres.
    fn position(&self) -> [f32; 3];
}

/// An actor value that a player moves, with prediction.
pub trait Pawn: Place {
    /// Everything that affects movement on one tick. The default is "nothing held".
    type Input: Data + Default;

    /// Moves by one tick. It runs on the owner and on the host, and again when the owner replays,
    /// so it may depend only on its arguments and on replicated state. Treat `input` as untrusted.
    fn step(&mut self, input: &Self::Input, step: &mut Step);

    /// Runs on the host after each step, for what a step does to anything but its own actor.
    fn after_step(before: &Self, actor: ActorId, world: &mut WorldMut) {
        let _ = (before, actor, world);
    }
}

/// An event that a step raised.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Cue {
    pub index: TypeIndex,
    pub bytes: Bytes,
}

/// What [`Pawn::step`] can see and do. It dereferences to the [`World`].
pub struct Step<'a> {
    world: &'a World,
    actor: ActorId,
    pub(crate) cues: Vec<Cue>,
    pub(crate) strikes: bool,
}

impl<'a> Step<'a> {
    pub(crate) fn new(world: &'a World, actor: ActorId) -> Self {
        Self { world, actor, cues: Vec::new(), strikes: false }
    }

    /// The actor that is moving.
    pub fn actor_id(&self) -> ActorId {
        self.actor
    }

    /// Says that the pawn's weapon lands on this step. In an action [`battle`](crate::battle), its
    /// player's machine then claims a hit on each foe that it shows in the way. Replays claim nothing.
    pub fn strike(&mut self) {
        self.strikes = true;
    }

    /// Raises an event that every machine gets exactly once: the owner as soon as it predicts
    /// this step, and the others from the host. Replays do not raise it again.
    ///
    /// # Panics
    /// If `E` is not a declared event.
    #[track_caller]
    pub fn cue<E: Data>(&mut self, event: &E) {
        let index = self.world.game().expect::<E>(Role::Event);
        self.cues.extend(codec::encode(event).ok().map(|bytes| Cue { index, bytes }));
    }
}

impl Deref for Step<'_> {
    type Target = World;

    fn deref(&self) -> &World {
        self.world
    }
}

/// One actor and the values of it that this machine holds.
#[derive(Debug, Clone)]
pub struct Actor {
    pub(crate) kind: TypeIndex,
    pub(crate) owner: Option<Owner>,
    /// Sorted by index.
    pub(crate) values: Vec<(TypeIndex, Value)>,
}

impl Actor {
    /// The actor's value of this type, if it has one and this machine may see it.
    pub fn get<V: Data>(&self) -> Option<&V> {
        self.values.iter().find_map(|(_, value)| value.downcast_ref())
    }

    /// Whose it is.
    pub fn owner(&self) -> Option<Owner> {
        self.owner
    }

    pub(crate) fn value(&self, index: TypeIndex) -> Option<&Value> {
        self.values.iter().find(|(at, _)| *at == index).map(|(_, value)| value)
    }

    pub(crate) fn set(&mut self, index: TypeIndex, value: Value) {
        match self.values.binary_search_by_key(&index, |(at, _)| *at) {
            Ok(at) => self.values[at].1 = value,
            Err(at) => self.values.insert(at, (index, value)),
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct PawnDef {
    /// An input that is empty or unreadable counts as "nothing held".
    pub step: fn(&Value, &[u8], &mut Step) -> Value,
    pub after_step: fn(&Value, ActorId, &mut WorldMut),
    pub is_neutral: fn(&[u8]) -> bool,
}

#[derive(Clone, Copy)]
pub(crate) struct BodyDef {
    pub rust_type: (TypeId, &'static str),
    /// Filled in when the game is built, and types have their numbers.
    pub index: TypeIndex,
    pub position: fn(&Value) -> [f32; 3],
}

/// Which frames carry a kind of moving actor. Each stream has its own budget and acknowledgements.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stream {
    World,
    Action,
}

#[derive(Clone, Copy)]
pub(crate) struct KindDef {
    /// Dormant kinds have none.
    pub body: Option<BodyDef>,
    pub pawn: Option<PawnDef>,
    pub relevant_within_cm: Option<f32>,
    pub priority: f32,
    pub stream: Stream,
}

impl KindDef {
    pub fn position_of(&self, actor: &Actor) -> Option<[f32; 3]> {
        let body = self.body?;
        actor.value(body.index).map(body.position)
    }
}

/// The declaration of a kind of actor, for [`GameBuilder::actor`](super::GameBuilder::actor).
pub struct ActorKind {
    pub(super) name: String,
    pub(super) definition: KindDef,
    pub(super) input_schema: fn() -> Result<Schema, String>,
}

impl ActorKind {
    /// Actors that cost nothing until a value is pushed or the actor is flushed.
    pub fn dormant(name: &str) -> Self {
        let definition = KindDef {
            body: None,
            pawn: None,
            relevant_within_cm: None,
            priority: 1.0,
            stream: Stream::World,
        };
        Self { name: name.into(), definition, input_schema: Schema::of::<()> }
    }

    /// Actors that the host moves. `B` is the declared actor value that places them.
    pub fn moving<B: Place>(name: &str) -> Self {
        let mut kind = Self::dormant(name);
        kind.definition.body = Some(BodyDef {
            rust_type: (TypeId::of::<B>(), std::any::type_name::<B>()),
            index: TypeIndex(0),
            position: |body| downcast::<B>(body).position(),
        });
        kind
    }

    /// Actors that the host moves in an action [`battle`](crate::battle). They travel on its stream,
    /// within its budget, and are not saved.
    pub fn fighter<B: Place>(name: &str) -> Self {
        let mut kind = Self::moving::<B>(name);
        kind.definition.stream = Stream::Action;
        kind
    }

    /// Actors that their owner moves, with prediction, and the host when no player owns them.
    pub fn pawn<B: Pawn>(name: &str) -> Self {
        let mut kind = Self { input_schema: Schema::of::<B::Input>, ..Self::moving::<B>(name) };
        kind.definition.pawn = Some(PawnDef {
            step: |body, input, step| {
                let mut body = downcast::<B>(body).clone();
                body.step(&codec::decode(input).unwrap_or_default(), step);
                Arc::new(body)
            },
            after_step: |before, actor, world| B::after_step(downcast(before), actor, world),
            is_neutral: |input| {
                input.is_empty() || codec::encode(&B::Input::default()).is_ok_and(|n| n == input)
            },
        });
        kind
    }

    /// Sends these actors only to players whose own actor is within this distance.
    pub fn relevant_within_cm(mut self, distance: f32) -> Self {
        self.definition.relevant_within_cm = Some(distance);
        self
    }

    /// Sets their share of the byte budget when it is short. The default is 1.
    pub fn priority(mut self, priority: f32) -> Self {
        self.definition.priority = priority.max(0.01);
        self
    }
}
