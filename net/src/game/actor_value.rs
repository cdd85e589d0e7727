//! The declaration of a value that actors carry.

use std::marker::PhantomData;

use super::{
    Migration, OldSection, Reach,
    section::{MigrationError, erase},
};
use crate::base::Data;

/// The declaration of an actor value whose type has changed since it was first saved, for
/// [`GameBuilder::versioned_actor_value`](super::GameBuilder::versioned_actor_value).
pub struct ActorValue<V> {
    pub(super) name: String,
    pub(super) reach: Reach,
    pub(super) version: u32,
    pub(super) migration: Option<Migration>,
    value: PhantomData<V>,
}

impl<V: Data + Clone> ActorValue<V> {
    /// A value with this name, and who gets it.
    pub fn new(name: &str, reach: Reach) -> Self {
        Self { name: name.into(), reach, version: 1, migration: None, value: PhantomData }
    }

    /// Sets the version, which starts at 1. Raise it whenever the type changes.
    pub fn version(self, version: u32) -> Self {
        Self { version, ..self }
    }

    /// Sets how each saved actor's value of an earlier version is brought up to date.
    pub fn migrate(
        self,
        migrate: impl Fn(OldSection) -> Result<V, MigrationError> + Send + Sync + 'static,
    ) -> Self {
        Self { migration: Some(erase(migrate)), ..self }
    }
}
