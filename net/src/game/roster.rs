//! Who is playing: seats, keys and characters.

use serde::{Deserialize, Serialize};

use crate::base::{PlayerKey, Slot, Text, limits};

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
