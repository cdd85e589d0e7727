//! Who is playing: seats, keys and characters.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Text, limits};

/// A seat in a session. Slots count from 0, the host's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "u8", into = "u8")]
pub struct Slot(u8);

impl Slot {
    /// The host's seat, and the only one in solo play.
    pub const HOST: Self = Self(0);

    /// The slot with this number, if a session can have one.
    pub const fn new(number: u8) -> Option<Self> {
        if number < limits::PLAYERS { Some(Self(number)) } else { None }
    }

    /// Every slot, in order.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..limits::PLAYERS).map(Self)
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

/// A character's position in the game's list of characters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct CharacterId(pub u8);

/// A party member that a player can control.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Character {
    /// The character's name.
    pub name: Text,
    /// A few words for the lobby, such as a class.
    pub description: Text,
}

/// How far a seated player is into the session.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Presence {
    /// Receiving the world or loading the map.
    Joining,
    /// In the session.
    Present,
    /// Dropped. The seat is held for a while, and the AI plays the character.
    Away,
}

/// A seated player.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Player {
    /// The player's seat.
    pub slot: Slot,
    /// The player's key.
    pub key: PlayerKey,
    /// The name that the player gave. Names in one session are distinct.
    pub name: Text,
    /// The player's character, in a game that has characters.
    pub character: Option<CharacterId>,
    /// Whether the player is ready for the host to start.
    pub ready: bool,
    /// Whether the player is here.
    pub presence: Presence,
    /// Whether this is a bot that the host added.
    pub bot: bool,
    /// Whether the player arrived during the battle that is on, and watches until it ends.
    pub spectating: bool,
}

impl Player {
    /// A player who is present and has no character.
    pub fn new(slot: Slot, key: PlayerKey, name: &str) -> Self {
        let name = Text::cut(name, limits::NAME_CHARS);
        let presence = Presence::Present;
        Self {
            slot,
            key,
            name,
            character: None,
            ready: false,
            presence,
            bot: false,
            spectating: false,
        }
    }

    /// Whether the player is in the session.
    pub fn is_present(&self) -> bool {
        self.presence == Presence::Present
    }
}
