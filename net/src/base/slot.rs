//! How a player is known: by a seat in one session, and by a key in all of them.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::limits;

/// A seat in a session. Slots count from 0, the host's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "u8", into = "u8")]
pub struct Slot(u8);

impl Slot {
    /// The host's seat, and the only one in solo play.
    pub const HOST: Self = Self(0);

    /// The slot with this number, if a session can have one.
    pub const fn new(number: u8) -> Option<Self> {
        if number < limits::PARTY { Some(Self(number)) } else { None }
    }

    /// The slots of a game that has the default four seats, in order. [`Game::slots`](crate::Game::slots)
    /// gives those of any game.
    pub fn all() -> impl Iterator<Item = Self> {
        Self::first(limits::PLAYERS)
    }

    /// The first `count` slots, in order.
    pub fn first(count: u8) -> impl Iterator<Item = Self> {
        (0..=u8::MAX).take(count.into()).map_while(Self::new)
    }

    /// The slot's number.
    pub const fn number(self) -> u8 {
        self.0
    }
}

impl TryFrom<u8> for Slot {
    type Error = &'static str;

    fn try_from(number: u8) -> Result<Self, Self::Error> {
        Self::new(number).ok_or("there is no such slot")
    }
}

impl From<Slot> for u8 {
    fn from(slot: Slot) -> u8 {
        slot.0
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// A player's public Ed25519 key. The link proves it, so it cannot be borrowed as a name can.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PlayerKey([u8; 32]);

impl PlayerKey {
    /// The key with these bytes.
    pub const fn from_bytes(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }

    /// The key's bytes.
    pub const fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }
}

impl fmt::Display for PlayerKey {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(formatter, "{byte:02x}"))
    }
}

impl fmt::Debug for PlayerKey {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "PlayerKey({}…)", &self.to_string()[..8])
    }
}
