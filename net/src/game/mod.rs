//! What a game declares: sections, commands, events and actors, and the world that they make.
//!
//! A [`Game`] is immutable once built. Types are numbered by sorting their names, so the order of
//! declaration never reaches the wire.

mod actor;
mod actor_command;
mod actor_value;
mod bot;
mod builder;
mod command;
mod event;
mod hooks;
mod manifest;
mod roster;
pub(crate) mod schema;
mod section;
mod world;
mod world_mut;

use std::{
    any::{Any, TypeId, type_name},
    collections::BTreeMap,
    sync::{Arc, LazyLock},
};

use bytes::Bytes;

use crate::base::{CodecError, Data, Slot, codec, limits};

pub use actor::{
    Actor, ActorId, ActorKind, Owner, Pawn, Place, Reach, Step, TICK, TICKS_PER_SECOND,
};
pub(crate) use actor::{Cue, KindDef, Stream};
pub use actor_command::{ActorCommand, ActorRef, Choice, Choose, FromActor, ToActor};
pub use actor_value::ActorValue;
pub use bot::{Bot, Controls};
pub use builder::{DeclareError, GameBuilder};
pub(crate) use command::CommandDef;
pub use command::{Command, CommandRules, Refusal, Sender};
pub use event::GameEvent;
pub(crate) use hooks::Hooks;
pub(crate) use manifest::TypeStamp;
pub use manifest::{Layer, Manifest, Protocol, TypeIndex, TypeInfo, TypeKind};
pub use roster::{Character, CharacterId, Lack, Player, Presence};
pub use schema::{Field, FieldId, FieldPaths, Leaf, LeafKind};
pub(crate) use section::{Migration, SectionDef, SectionKey};
pub use section::{OldSection, Scope, Section};
pub use world::World;
pub(crate) use world_mut::{Audience, Effects, Emitted, Streams};
pub use world_mut::{Spawn, WorldMut};

/// The id that stands for no game, in a party that has yet to choose one.
pub const NO_GAME: &str = "none";

/// A declared value, with its type erased.
pub(crate) type Value = Arc<dyn Any + Send + Sync>;

/// Reads and writes the values of one declared type.
#[derive(Clone, Copy)]
pub(crate) struct ValueCodec {
    pub encode: fn(&Value) -> Result<Bytes, CodecError>,
    pub decode: fn(&[u8]) -> Result<Value, CodecError>,
}

impl ValueCodec {
    pub fn of<T: Data>() -> Self {
        Self {
            encode: |value| codec::encode(downcast::<T>(value)),
            decode: |bytes| codec::decode::<T>(bytes).map(|value| Arc::new(value) as Value),
        }
    }
}

pub(crate) fn downcast<T: 'static>(value: &Value) -> &T {
    value.downcast_ref().expect("a value is stored under the index of its own type")
}

/// What the library does with one declared type.
pub(crate) enum Definition {
    Section(SectionDef),
    Command(CommandDef),
    /// An event, or another type of which the library keeps only the schema.
    Event,
    ActorKind(KindDef),
    ActorValue(ValueCodec, Reach, Option<Migration>),
}

/// One Rust type may be, say, both a section and an event, so lookups name the role.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    Section,
    Command,
    Event,
    ActorKind,
    ActorValue,
    BattleState,
    BattleEvent,
    Port,
    Foreign(Layer),
}

impl Role {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Section => "section",
            Self::Command => "command",
            Self::Event => "event",
            Self::ActorKind => "actor kind",
            Self::ActorValue => "actor value",
            Self::BattleState => "battle state",
            Self::BattleEvent => "battle event",
            Self::Port => "port",
            Self::Foreign(_) => "row",
        }
    }
}

struct Declared {
    manifest: Arc<Manifest>,
    definitions: Vec<Definition>,
    by_rust_type: BTreeMap<(Role, TypeId), TypeIndex>,
    maps: Vec<String>,
    max_players: u8,
    fingerprint: u64,
    hooks: Hooks,
}

/// Everything that a game declared. Cloning it is cheap.
#[derive(Clone)]
pub struct Game(Arc<Declared>);

impl Game {
    /// Starts declaring a game. Only copies with the same `id` and `version` play together.
    pub fn builder(id: &str, version: &str) -> GameBuilder {
        GameBuilder::new(id, version)
    }

    /// What a party plays while it has no game: a world with nothing in it, which everyone has.
    pub(crate) fn none() -> &'static Self {
        static NONE: LazyLock<Game> = LazyLock::new(|| {
            let game = Game::builder(NO_GAME, "1").name("No game").max_players(limits::PARTY);
            game.build().expect("it declares nothing")
        });
        &NONE
    }

    pub(crate) fn is_none(&self) -> bool {
        Arc::ptr_eq(&self.0, &Self::none().0)
    }

    pub(crate) fn id(&self) -> &str {
        &self.0.manifest.game_id
    }

    /// The manifest's, worked out once.
    pub(crate) fn fingerprint(&self) -> u64 {
        self.0.fingerprint
    }

    /// How many players it has seats for, the host included.
    pub fn max_players(&self) -> u8 {
        self.0.max_players
    }

    /// The slots that its players can have, in order.
    pub fn slots(&self) -> impl Iterator<Item = Slot> + use<> {
        Slot::first(self.0.max_players)
    }

    /// The game's description of itself, as observers get it.
    pub fn manifest(&self) -> &Arc<Manifest> {
        &self.0.manifest
    }

    /// The maps that a session can start on. The first is the default.
    pub fn maps(&self) -> &[String] {
        &self.0.maps
    }

    /// Whether the game declared a [`Bot`].
    pub fn has_bot(&self) -> bool {
        self.0.hooks.bot.is_some()
    }

    pub(crate) fn hooks(&self) -> &Hooks {
        &self.0.hooks
    }

    pub(crate) fn definition(&self, index: TypeIndex) -> Option<&Definition> {
        self.0.definitions.get(index.position())
    }

    pub(crate) fn name_of(&self, index: TypeIndex) -> &str {
        self.0.manifest.name_of(index)
    }

    pub(crate) fn find<T: 'static>(&self, role: Role) -> Option<TypeIndex> {
        self.0.by_rust_type.get(&(role, TypeId::of::<T>())).copied()
    }

    /// Using a type that was never declared is a mistake in the game's code, which no peer can cause.
    #[track_caller]
    pub(crate) fn expect<T: 'static>(&self, role: Role) -> TypeIndex {
        match self.find::<T>(role) {
            Some(index) => index,
            None => panic!("{} is not a declared {}", type_name::<T>(), role.noun()),
        }
    }

    pub(crate) fn sections(&self) -> impl Iterator<Item = (TypeIndex, &SectionDef)> {
        self.0.manifest.types().filter_map(|(index, _)| Some((index, self.section(index)?)))
    }

    pub(crate) fn section(&self, index: TypeIndex) -> Option<&SectionDef> {
        match self.definition(index)? {
            Definition::Section(section) => Some(section),
            _ => None,
        }
    }

    /// The actor value that this command sets, if it is a choice.
    pub(crate) fn value_chosen_by(&self, command: TypeIndex) -> Option<TypeIndex> {
        let name = self.0.hooks.choices.iter().find(|name| *name == self.name_of(command))?;
        self.0.manifest.find(Role::ActorValue, name)
    }

    pub(crate) fn actor_kind(&self, index: TypeIndex) -> Option<&KindDef> {
        match self.definition(index)? {
            Definition::ActorKind(kind) => Some(kind),
            _ => None,
        }
    }

    pub(crate) fn actor_value(&self, index: TypeIndex) -> Option<(ValueCodec, Reach)> {
        match self.definition(index)? {
            Definition::ActorValue(codec, reach, _) => Some((*codec, *reach)),
            _ => None,
        }
    }
}

impl std::fmt::Debug for Game {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "Game({} {})", self.0.manifest.game_id, self.0.manifest.version)
    }
}
