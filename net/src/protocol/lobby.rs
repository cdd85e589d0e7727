//! Who is in a session, as everyone in it sees it.

use serde::{Deserialize, Serialize};

use super::library::Library;
use crate::{
    base::{PlayerKey, SessionError, Slot, Text, Visibility, error::violation, limits},
    game::{CharacterId, Game, NO_GAME, Player, Presence},
};

/// The same for as long as a party lasts, whoever hosts it.
pub(crate) type PartyId = [u8; 8];
/// Random for each time that a party takes up a game.
pub(crate) type MatchId = [u8; 4];

/// A game that the party plays, or that its host could choose.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PartyGame {
    /// The game's id.
    pub id: Text,
    /// Its name, for people.
    pub name: Text,
    /// The host's version of it.
    pub version: Text,
    /// How many players it has seats for.
    pub max_players: u8,
    /// The members who could not play it, in the order of their slots.
    pub lacking: Vec<Slot>,
}

impl PartyGame {
    pub(crate) fn new(game: &Game, lacking: Vec<Slot>) -> Self {
        let manifest = game.manifest();
        Self {
            id: manifest.game_id.clone(),
            name: manifest.game_name.clone(),
            version: manifest.version.clone(),
            max_players: game.max_players(),
            lacking,
        }
    }
}

/// Where one member is in a party. When it changes, both ends of their link start the match anew.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Placement {
    pub match_id: MatchId,
    /// None for an observer.
    pub slot: Option<Slot>,
    pub has_world: bool,
}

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
    /// How many people the party takes, the host included.
    pub max_players: u8,
    /// Whether the host has started the game.
    pub playing: bool,
    /// Whether a battle is on.
    pub in_battle: bool,
    /// Everyone in the party, in the order of their slots. Those in the game are the world's players.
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
    /// What the party plays. None until its host has chosen.
    pub game: Option<PartyGame>,
    /// The games that the host can choose among. It is empty if the host's program has only one.
    pub games: Vec<PartyGame>,
    /// Whether the host set `max_players`. Otherwise it grows to what the game takes.
    pub(crate) has_fixed_size: bool,
    /// Counts the changes of password, so that no guest takes over with one that was replaced.
    pub(crate) password_serial: u32,
    pub(crate) party_id: PartyId,
    pub(crate) match_id: MatchId,
    /// The same for a game and its saves, and different for a new game.
    pub(crate) world_id: [u8; 4],
}

impl Lobby {
    pub(crate) fn solo() -> Self {
        Self {
            label: Text::default(),
            map: Text::default(),
            max_players: limits::PLAYERS,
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
            game: None,
            games: Vec::new(),
            has_fixed_size: false,
            password_serial: 0,
            party_id: PartyId::default(),
            match_id: MatchId::default(),
            world_id: [0; 4],
        }
    }

    /// Refuses a lobby that no honest host describes.
    pub(crate) fn check(&self) -> Result<(), SessionError> {
        let fits = |text: &Text, chars| text.chars().count() <= chars;
        let players = self.players.iter().map(|player| &player.name);
        let mut names = players.chain(self.observers.iter().map(|observer| &observer.name));
        let games = self.game.iter().chain(&self.games);
        let mut labels = games
            .clone()
            .flat_map(|game| [&game.id, &game.name, &game.version])
            .chain([&self.label, &self.map]);

        let is_sound = self.players.is_sorted_by(|a, b| a.slot < b.slot)
            && self.max_players <= limits::PARTY
            && self.observers.len() <= limits::OBSERVERS
            && self.games.len() <= limits::GAMES
            && games.clone().all(|game| game.lacking.is_sorted_by(|a, b| a < b))
            && names.all(|name| fits(name, limits::NAME_CHARS) && name.is_visible())
            && labels.all(|text| fits(text, limits::LABEL_CHARS));
        if is_sound { Ok(()) } else { Err(violation("the host described a lobby that cannot be")) }
    }

    /// The id of the party's game, or [`NO_GAME`].
    pub fn game_id(&self) -> &str {
        self.game.as_ref().map_or(NO_GAME, |game| &game.id)
    }

    fn seats_in_game(&self) -> u8 {
        self.game.as_ref().map_or(limits::PARTY, |game| game.max_players)
    }

    /// Whether this member has the game, and waits for one of its seats to come free.
    pub fn is_waiting(&self, player: &Player) -> bool {
        player.has_game() && player.slot.number() >= self.seats_in_game()
    }

    /// Whether this member has the game and one of its seats.
    pub fn can_play(&self, player: &Player) -> bool {
        player.has_game() && !self.is_waiting(player)
    }

    /// The players as the world sees them.
    pub(crate) fn players_in_game(&self) -> Vec<Player> {
        let seats = self.seats_in_game();
        let mut players: Vec<_> = self.players.iter().filter(|p| p.fits(seats)).cloned().collect();
        for player in players.iter_mut().filter(|player| player.is_loading && player.is_present()) {
            player.presence = Presence::Joining;
        }
        players
    }

    /// Of a player, or with none of an observer.
    pub(crate) fn placement(&self, player: Option<&Player>) -> Placement {
        Placement {
            match_id: self.match_id,
            slot: player.map(|player| player.slot),
            has_world: player.is_none_or(|player| player.fits(self.seats_in_game())),
        }
    }

    pub(crate) fn player_with(&self, key: PlayerKey) -> Option<&Player> {
        self.players.iter().find(|player| player.key == key)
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
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum LobbyRequest {
    Choose(CharacterId),
    Ready(Readiness),
    Suggest { id: Text, name: Text },
    Rename(Text),
    Offer(Library),
}
