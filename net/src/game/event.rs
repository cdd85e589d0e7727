//! Events as a game receives them.

use bytes::Bytes;

use super::{Game, Role, TypeIndex};
use crate::base::{Data, codec};

/// One of the game's own events, sent by the host.
#[derive(Clone)]
pub struct GameEvent {
    pub(crate) game: Game,
    pub(crate) index: TypeIndex,
    pub(crate) bytes: Bytes,
}

impl GameEvent {
    /// The name that it was declared with.
    pub fn name(&self) -> &str {
        self.game.name_of(self.index)
    }

    /// The event, if it is an `E`.
    pub fn read<E: Data>(&self) -> Option<E> {
        self.game.find::<E>(Role::Event).filter(|&index| index == self.index)?;
        codec::decode(&self.bytes).ok()
    }
}

impl std::fmt::Debug for GameEvent {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "GameEvent({}, {} bytes)", self.name(), self.bytes.len())
    }
}
