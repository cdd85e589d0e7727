//! Sections: the named, versioned parts that a game's state is made of.

use std::sync::Arc;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::{TypeIndex, Value, ValueCodec};
use crate::base::{CodecError, Data, PlayerKey, codec};

/// Who gets a section.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Scope {
    /// Everyone.
    Shared,
    /// Each player has their own, tied to their key and sent to them alone.
    PerPlayer,
    /// Nobody: it stays on the host and in its saves.
    HostOnly,
}

/// A section, or an actor's value, as an earlier version of the game saved it.
#[derive(Debug, Clone, Copy)]
pub struct OldSection<'a> {
    pub(crate) version: u32,
    pub(crate) bytes: &'a [u8],
}

impl OldSection<'_> {
    /// Its version when it was saved.
    pub fn version(&self) -> u32 {
        self.version
    }

    /// Reads it as the type that it had then.
    pub fn read<T: Data>(&self) -> Result<T, CodecError> {
        codec::decode(self.bytes)
    }
}

pub(super) type MigrationError = Box<dyn std::error::Error + Send + Sync>;
pub(crate) type Migration = Box<dyn Fn(OldSection) -> Result<Value, MigrationError> + Send + Sync>;

/// The declaration of a section, for [`GameBuilder::section`](super::GameBuilder::section).
pub struct Section<T> {
    pub(super) name: String,
    pub(super) version: u32,
    pub(super) scope: Scope,
    pub(super) initial: T,
    pub(super) migration: Option<Migration>,
    pub(super) is_saved: bool,
    pub(super) is_traced: bool,
}

impl<T: Data + Clone> Section<T> {
    /// A section that everyone gets.
    pub fn shared(name: &str, initial: T) -> Self {
        Self {
            name: name.into(),
            version: 1,
            scope: Scope::Shared,
            initial,
            migration: None,
            is_saved: true,
            is_traced: true,
        }
    }

    /// A section that each player has their own of.
    pub fn per_player(name: &str, initial: T) -> Self {
        Self { scope: Scope::PerPlayer, ..Self::shared(name, initial) }
    }

    /// A section that is never sent.
    pub fn host_only(name: &str, initial: T) -> Self {
        Self { scope: Scope::HostOnly, ..Self::shared(name, initial) }
    }

    /// Sets the version, which starts at 1. Raise it whenever the type changes.
    pub fn version(self, version: u32) -> Self {
        Self { version, ..self }
    }

    /// Keeps it out of saves, so that a continued game has its initial value.
    pub fn unsaved(self) -> Self {
        Self { is_saved: false, ..self }
    }

    /// Keeps its contents out of traces and captures, which then have only its sizes.
    pub fn untraced(self) -> Self {
        Self { is_traced: false, ..self }
    }

    /// Sets how a save with an earlier version of this section is brought up to date.
    pub fn migrate(
        self,
        migrate: impl Fn(OldSection) -> Result<T, MigrationError> + Send + Sync + 'static,
    ) -> Self {
        Self { migration: Some(erase(migrate)), ..self }
    }
}

pub(super) fn erase<T: Data>(
    migrate: impl Fn(OldSection) -> Result<T, MigrationError> + Send + Sync + 'static,
) -> Migration {
    Box::new(move |old| migrate(old).map(|value| Arc::new(value) as Value))
}

pub(crate) struct SectionDef {
    pub scope: Scope,
    pub codec: ValueCodec,
    pub initial: Value,
    pub initial_bytes: Bytes,
    pub migration: Option<Migration>,
    pub is_saved: bool,
    pub is_traced: bool,
}

/// One copy of a section. Only per-player sections have an owner.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SectionKey {
    pub index: TypeIndex,
    pub owner: Option<PlayerKey>,
}
