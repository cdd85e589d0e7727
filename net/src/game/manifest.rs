//! A game's description of itself, which the version check compares and observers receive.

use serde::{Deserialize, Serialize};

use super::{Character, CharacterId, Field, Reach, Role, Scope, schema::Schema};
use crate::base::{CodecError, SessionError, Text, codec, limits::LABEL_CHARS};

/// A declared type's position in its [`Manifest`], where types are sorted by kind and name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TypeIndex(pub(crate) u16);

impl TypeIndex {
    /// The position, from 0.
    pub fn position(self) -> usize {
        usize::from(self.0)
    }
}

/// What a declared type is used as.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum TypeKind {
    /// A section of the state.
    Section(Scope),
    /// A command that observers may read.
    Command,
    /// A command of which observers see only the name and size.
    PrivateCommand,
    /// An event.
    Event,
    /// A kind of actor that travels in datagrams. Its schema is that of its input.
    MovingActor,
    /// A kind of actor that travels only when pushed.
    DormantActor,
    /// A value that actors can carry.
    ActorValue(Reach),
    /// The state of a battle.
    BattleState,
    /// The events of battles.
    BattleEvent,
    /// A port of another program, whose traffic the session carries.
    Port(Protocol),
    /// A part of another program's traffic, which a decoder or the probe has named.
    Foreign(Layer),
}

/// What a part of another program's traffic is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Layer {
    /// The game's own: a remote call, a replicated variable, a message or a channel.
    Call,
    /// Its netcode's, such as acknowledgements.
    Transport,
    /// A field of some of its messages.
    Field,
}

/// What a program speaks on a port.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Protocol {
    /// Packets, whose boundaries are kept.
    Udp,
    /// Connections.
    Tcp,
}

impl std::fmt::Display for Protocol {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(if *self == Self::Udp { "UDP" } else { "TCP" })
    }
}

impl TypeKind {
    pub(crate) fn role(self) -> Role {
        match self {
            Self::Section(_) => Role::Section,
            Self::Command | Self::PrivateCommand => Role::Command,
            Self::Event => Role::Event,
            Self::MovingActor | Self::DormantActor => Role::ActorKind,
            Self::ActorValue(_) => Role::ActorValue,
            Self::BattleState => Role::BattleState,
            Self::BattleEvent => Role::BattleEvent,
            Self::Port(_) => Role::Port,
            Self::Foreign(layer) => Role::Foreign(layer),
        }
    }
}

/// One declared type.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TypeInfo {
    /// What it is used as.
    pub kind: TypeKind,
    /// The name that it was declared with.
    pub name: Text,
    /// Its version. Only sections set one; the rest have 1.
    pub version: u32,
    pub(crate) schema: Schema,
}

impl TypeInfo {
    /// One that no game declared, and that has no values to read.
    pub(crate) fn undeclared(kind: TypeKind, name: &str) -> Self {
        let schema = Schema::of::<()>().expect("the unit type has a schema");
        Self { kind, name: name.into(), version: 1, schema }
    }
}

/// What the version check needs to know of a type: a few bytes in place of its schema.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct TypeStamp {
    pub kind: TypeKind,
    pub name: Text,
    pub version: u32,
    pub schema: [u8; 8],
}

/// A game's identity and every type that it declared.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Manifest {
    /// The game's id.
    pub game_id: Text,
    /// The game's name, for people.
    pub game_name: Text,
    /// The game's version.
    pub version: Text,
    /// The characters that players choose from. A game need not have any.
    pub characters: Vec<Character>,
    pub(crate) types: Vec<TypeInfo>,
}

impl Manifest {
    /// Every declared type, sorted by kind and name.
    pub fn types(&self) -> impl Iterator<Item = (TypeIndex, &TypeInfo)> {
        (0..=u16::MAX).map(TypeIndex).zip(&self.types)
    }

    /// The ports that the game declared, sorted by name.
    pub fn ports(&self) -> impl Iterator<Item = (TypeIndex, Protocol)> {
        self.types().filter_map(|(index, info)| match info.kind {
            TypeKind::Port(protocol) => Some((index, protocol)),
            _ => None,
        })
    }

    /// The type at `index`.
    pub fn get(&self, index: TypeIndex) -> Option<&TypeInfo> {
        self.types.get(index.position())
    }

    /// The name of the type at `index`, or `?`.
    pub fn name_of(&self, index: TypeIndex) -> &str {
        self.get(index).map_or("?", |info| &info.name)
    }

    /// Reads an encoded value of the type at `index` by its schema alone, as a tree of named
    /// fields. The error says why it cannot be described.
    pub fn read(&self, index: TypeIndex, bytes: &[u8]) -> Result<Field, CodecError> {
        let info =
            self.get(index).ok_or_else(|| CodecError::new("the game does not declare it"))?;
        info.schema.read(&info.name, bytes)
    }

    /// The character with this id.
    pub fn character(&self, id: CharacterId) -> Option<&Character> {
        self.characters.get(usize::from(id.0))
    }

    /// The ids of all characters.
    pub fn character_ids(&self) -> impl Iterator<Item = CharacterId> + use<> {
        (0..=u8::MAX).take(self.characters.len()).map(CharacterId)
    }

    /// The character with this name, in any letter case.
    pub(crate) fn find_character(&self, name: &str) -> Option<CharacterId> {
        let name = name.trim().to_lowercase();
        let position = self.characters.iter().position(|c| c.name.to_lowercase() == name)?;
        u8::try_from(position).ok().map(CharacterId)
    }

    /// The character of this name, or an error that lists the characters.
    pub fn require_character(&self, name: &str) -> Result<CharacterId, SessionError> {
        self.find_character(name).ok_or_else(|| {
            let names: Vec<_> =
                self.characters.iter().map(|character| character.name.as_str()).collect();
            let name = Text::cut(name, LABEL_CHARS);
            SessionError::invalid(format!(
                "There is no character called {name}. The characters are: {}.",
                names.join(", ")
            ))
        })
    }

    pub(crate) fn find(&self, role: Role, name: &str) -> Option<TypeIndex> {
        let mut types = self.types();
        types.find(|(_, info)| info.kind.role() == role && info.name == name).map(|(at, _)| at)
    }

    pub(crate) fn scope_of(&self, index: TypeIndex) -> Option<Scope> {
        match self.get(index)?.kind {
            TypeKind::Section(scope) => Some(scope),
            _ => None,
        }
    }

    pub(crate) fn stamps(&self) -> Vec<TypeStamp> {
        let stamp = |info: &TypeInfo| TypeStamp {
            kind: info.kind,
            name: info.name.clone(),
            version: info.version,
            schema: info.schema.fingerprint().to_le_bytes(),
        };
        self.types.iter().map(stamp).collect()
    }

    /// Equal for two builds exactly when they can play together.
    pub fn fingerprint(&self) -> u64 {
        codec::hash(&codec::encode_own(&(&self.game_id, &self.version, self.stamps())))
    }
}
