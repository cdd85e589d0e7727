//! Who is in a session, as everyone in it sees it.

use serde::{Deserialize, Serialize};

use crate::{Player, Slot, Text};

/// Someone who watches a session without a seat.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Observer {
    /// The observer's number, as in [`Peer::Observer`](crate::trace::Peer::Observer).
    pub number: u8,
    /// The observer's name.
    pub name: Text,
}

/// Who can see a session and come in, as player or observer. A password is asked for besides.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Visibility {
    /// Anyone on the host's LAN, the host's friends, and whoever has an invite.
    #[default]
    Public,
    /// The host's friends, and whoever has an invite.
    Friends,
    /// Only whoever has an invite.
    InviteOnly,
    /// Anyone at all. A service such as Steam lists it to strangers.
    Worldwide,
}

impl Visibility {
    /// All four, the most open first.
    pub const ALL: [Self; 4] = [Self::Worldwide, Self::Public, Self::Friends, Self::InviteOnly];

    /// A stable word for scripts: `worldwide`, `public`, `friends` or `invite`.
    pub fn word(self) -> &'static str {
        match self {
            Self::Worldwide => "worldwide",
            Self::Public => "public",
            Self::Friends => "friends",
            Self::InviteOnly => "invite",
        }
    }

    /// Whichever of the two lets fewer people in.
    pub fn stricter(self, other: Self) -> Self {
        Self::ALL.into_iter().rfind(|one| [self, other].contains(one)).unwrap_or(self)
    }
}

impl std::str::FromStr for Visibility {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let found = Self::ALL.into_iter().find(|one| text.trim().eq_ignore_ascii_case(one.word()));
        found.ok_or("A visibility is worldwide, public, friends or invite.")
    }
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
            max_players: crate::limits::PLAYERS,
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

    pub(super) fn admission(&self) -> impl PartialEq {
        (self.visibility, self.open_to_players, self.open_to_observers, self.has_password)
    }

    /// The player in `slot`.
    pub fn player(&self, slot: Slot) -> Option<&Player> {
        self.players.iter().find(|player| player.slot == slot)
    }
}
