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

/// Why a member of a party cannot play a game.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Lack {
    /// Their program does not know the game.
    Game,
    /// They have another version of it.
    Version,
    /// Their program knows the game, and says that it is not installed.
    Install,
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
    /// Why the player cannot play the party's game, if they cannot.
    pub lacks: Option<Lack>,
    /// The id of the game that the player has suggested.
    pub suggestion: Option<Text>,
    /// Whether the player is in the party, and still on the way into its world.
    pub(crate) is_loading: bool,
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
            lacks: None,
            suggestion: None,
            is_loading: false,
        }
    }

    /// Whether the player has the party's game. While it has none, everyone does.
    pub fn has_game(&self) -> bool {
        self.lacks.is_none()
    }

    /// Whether the player is given the world of a game with this many seats. One whose game is
    /// not installed is, since the world is where they say so.
    pub(crate) fn fits(&self, seats: u8) -> bool {
        self.slot.number() < seats && matches!(self.lacks, None | Some(Lack::Install))
    }

    /// Whether the player is in the session.
    pub fn is_present(&self) -> bool {
        self.presence == Presence::Present
    }
}
