//! Who is in a session, as everyone in it sees it.

use serde::{Deserialize, Serialize};

use crate::{
    base::{Slot, Text, Visibility, limits::PLAYERS},
    game::{CharacterId, Player},
};

/// Someone who watches a session without a seat.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Observer {
    /// The observer's number, as in [`Peer::Observer`](crate::trace::Peer::Observer).
    pub number: u8,
    /// The observer's name.
    pub name: Text,
}

/// The seats and the rules of a session. Solo play has one too, with a single seat taken.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Lobby {
    /// The session's label.
    pub label: Text,
    /// The current map.
    pub map: Text,
    /// How many seats there are, the host's included.
    pub max_players: u8,
    /// Whether the host has started the game.
    pub playing: bool,
    /// Whether a battle is on.
    pub in_battle: bool,
    /// The seated players, in the order of their slots.
    pub players: Vec<Player>,
    /// The observers.
    pub observers: Vec<Observer>,
    /// Whether new players may join.
    pub open_to_players: bool,
    /// Whether observers may join.
    pub open_to_observers: bool,
    /// Whether joining takes a password.
    pub has_password: bool,
    /// Whether observers may set the host's emulator.
    pub observers_may_emulate: bool,
    /// Whether observers get what is private, for debugging.
    pub shares_private: bool,
    /// Who can see it and come in.
    pub visibility: Visibility,
}

impl Lobby {
    pub(crate) fn solo() -> Self {
        Self {
            label: Text::default(),
            map: Text::default(),
            max_players: PLAYERS,
            playing: true,
            in_battle: false,
            players: Vec::new(),
            observers: Vec::new(),
            open_to_players: true,
            open_to_observers: true,
            has_password: false,
            observers_may_emulate: false,
            shares_private: false,
            visibility: Visibility::Public,
        }
    }

    pub(crate) fn admission(&self) -> impl PartialEq {
        (self.visibility, self.open_to_players, self.open_to_observers, self.has_password)
    }

    /// The player in `slot`.
    pub fn player(&self, slot: Slot) -> Option<&Player> {
        self.players.iter().find(|player| player.slot == slot)
    }
}

/// What a player has said about starting.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Readiness {
    NotReady,
    ForOneRound,
    Always,
}

/// What any seated player can ask of the lobby. A guest's are sent to the host.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum LobbyRequest {
    Choose(CharacterId),
    Ready(Readiness),
}
