//! Who sits where.
//!
//! A game's players have the first slots. No two players share a name, and those who are here
//! share no character.

mod characters;
mod saved;

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    time::Duration,
};

use crate::{
    base::{PlayerKey, Slot, Text, limits},
    core::Settings,
    game::{CharacterId, Game, Lack, Player, Presence},
    protocol::{library::Library, lobby::Readiness},
    replication::save::SavedSeat,
};

/// How many earlier players get their seat and character again if those are free.
const FORMER_PLAYERS: usize = 64;
/// How long the members of a party that has a new host count as present before they arrive there.
const TIME_TO_FOLLOW: Duration = Duration::from_secs(5);

pub(crate) struct Seats {
    game: Game,
    /// In the order of their slots.
    players: Vec<Player>,
    /// Whoever has none here is taken to have every game.
    libraries: BTreeMap<PlayerKey, Library>,
    held_until: BTreeMap<PlayerKey, Duration>,
    expected_until: BTreeMap<PlayerKey, Duration>,
    /// Those who have been in this game's world, newest first.
    former: VecDeque<Player>,
    /// The players who are ready for every round.
    always_ready: BTreeSet<PlayerKey>,
}

impl Seats {
    /// `saved` is who has played this world before.
    pub fn new(game: &Game, saved: &[SavedSeat]) -> Self {
        let mut seats = Self {
            game: game.clone(),
            players: Vec::new(),
            libraries: BTreeMap::new(),
            held_until: BTreeMap::new(),
            expected_until: BTreeMap::new(),
            former: VecDeque::new(),
            always_ready: BTreeSet::new(),
        };
        seats.remember(saved);
        seats
    }

    pub fn players(&self) -> &[Player] {
        &self.players
    }

    pub fn get_mut(&mut self, slot: Slot) -> Option<&mut Player> {
        self.players.iter_mut().find(|player| player.slot == slot)
    }

    pub fn slot_of(&self, key: PlayerKey) -> Option<Slot> {
        self.players.iter().find(|player| player.key == key).map(|player| player.slot)
    }

    /// Seats a player as joining: in the seat that is held for them, else their former one, else
    /// the first that is free.
    pub fn seat(
        &mut self,
        key: PlayerKey,
        name: &str,
        wanted: Option<CharacterId>,
        library: Option<Library>,
        max_players: u8,
    ) -> Option<Slot> {
        let held = self.slot_of(key).and_then(|slot| self.free(slot));
        let before = held.as_ref().or_else(|| self.former.iter().find(|player| player.key == key));
        let liked = before.map(|player| player.slot).filter(|_| !self.players.is_empty());
        let is_free = |slot: &Slot| slot.number() < max_players && self.player_in(*slot).is_none();
        let slot = liked.into_iter().chain(Slot::first(max_players)).find(is_free)?;

        let mut player = Player::new(slot, key, &self.distinct_name(name, key));
        player.presence = Presence::Joining;
        player.is_loading = true;
        player.lacks = library.as_ref().and_then(|library| library.lack_of(&self.game));
        if let Some(held) = held {
            player.ready = held.ready;
            player.suggestion = held.suggestion;
            // One who follows the party to this host has never left it.
            if held.presence == Presence::Present {
                player.presence = Presence::Present;
            }
        }

        self.libraries.extend(library.map(|library| (key, library)));
        self.insert(player);
        self.pick_character(slot, wanted);
        self.arrange();
        self.slot_of(key)
    }

    fn player_in(&self, slot: Slot) -> Option<&Player> {
        self.players.iter().find(|player| player.slot == slot)
    }

    fn insert(&mut self, player: Player) {
        self.players.insert(self.players.partition_point(|other| other.slot < player.slot), player);
    }

    /// Has two slots change places. Either may be empty.
    fn swap(&mut self, one: Slot, other: Slot) {
        for player in &mut self.players {
            if player.slot == one {
                player.slot = other;
            } else if player.slot == other {
                player.slot = one;
            }
        }
        self.players.sort_by_key(|player| player.slot);
    }

    fn distinct_name(&self, wanted: &str, key: PlayerKey) -> Text {
        let wanted = Text::name(wanted);
        let short = Text::cut(&wanted, limits::NAME_CHARS - 5);
        let numbered = (2..).map(|number| Text::new(format!("{short} ({number})")));
        let is_taken = |name: &Text| {
            self.players.iter().any(|player| player.key != key && player.name.looks_like(name))
        };
        std::iter::once(wanted).chain(numbered).find(|name| !is_taken(name)).unwrap_or_default()
    }

    pub fn rename(&mut self, slot: Slot, name: &str) {
        let Some(key) = self.player_in(slot).map(|player| player.key) else { return };
        let name = self.distinct_name(name, key);
        if let Some(player) = self.get_mut(slot) {
            player.name = name;
        }
    }

    pub fn libraries(&self) -> &BTreeMap<PlayerKey, Library> {
        &self.libraries
    }

    pub fn set_library(&mut self, key: PlayerKey, library: Library) {
        self.libraries.insert(key, library);
    }

    /// The members who could not play this game.
    pub fn lacking(&self, game: &Game) -> Vec<Slot> {
        let lacks = |player: &&Player| {
            self.libraries.get(&player.key).is_some_and(|library| library.lack_of(game).is_some())
        };
        self.players.iter().filter(lacks).map(|player| player.slot).collect()
    }

    /// A slot of the game's for someone who has the game: a free one, or else that of someone who lacks it.
    pub fn open_slot(&self) -> Option<Slot> {
        let slots = || self.game.slots().skip(1);
        let free = slots().find(|slot| self.player_in(*slot).is_none());
        free.or_else(|| slots().find(|slot| self.player_in(*slot).is_some_and(|p| !p.has_game())))
    }

    /// Works out who has the game, and moves those who wait into the seats that they can have.
    pub fn arrange(&mut self) {
        let seats = self.game.max_players();
        let fitted = |players: &[Player]| -> BTreeSet<_> {
            players.iter().filter(|player| player.fits(seats)).map(|player| player.key).collect()
        };
        let before = fitted(&self.players);

        for player in &mut self.players {
            let library = self.libraries.get(&player.key).filter(|_| player.slot != Slot::HOST);
            player.lacks = library.and_then(|library| library.lack_of(&self.game));
        }

        let is_waiting = |player: &&Player| {
            player.has_game() && player.slot.number() >= seats && player.presence != Presence::Away
        };
        while let Some(waiting) = self.players.iter().find(is_waiting).map(|player| player.slot)
            && let Some(open) = self.open_slot()
        {
            self.swap(waiting, open);
        }

        for player in self.players.iter_mut().filter(|player| !player.fits(seats)) {
            player.character = None;
        }
        let newcomers: Vec<_> = fitted(&self.players).difference(&before).copied().collect();
        self.bring_in(newcomers);
    }

    /// Starts these players on their way into the world. Those who had a character there choose first.
    fn bring_in(&mut self, mut keys: Vec<PlayerKey>) {
        keys.sort_by_key(|key| (self.former_character(*key).is_none(), self.slot_of(*key)));
        for slot in keys.iter().filter_map(|key| self.slot_of(*key)).collect::<Vec<_>>() {
            self.pick_character(slot, None);
            if let Some(player) = self.get_mut(slot) {
                player.is_loading = slot != Slot::HOST;
            }
        }
    }

    /// Takes the same people into another game. Bots stay behind with their world.
    pub fn change_game(&mut self, game: &Game, saved: &[SavedSeat]) {
        self.game = game.clone();
        self.players.retain(|player| !player.bot);
        self.remember(saved);
        self.reset_readiness();

        for player in &mut self.players {
            player.character = None;
            player.suggestion = None;
            // So that everyone who fits the new game counts as new to it.
            player.lacks = Some(Lack::Game);
        }
        self.arrange();
    }

    /// Takes on another host's people. `host` changes places with the one that they had.
    pub fn inherit(&mut self, players: Vec<Player>, host: PlayerKey, now: Duration) {
        self.players = players;
        if let Some(slot) = self.slot_of(host) {
            self.swap(slot, Slot::HOST);
        }

        self.former.retain(|former| self.players.iter().all(|player| player.key != former.key));
        for player in self.players.iter_mut().filter(|player| !player.bot) {
            player.is_loading = player.key != host;
            player.ready = player.key == host;
            if player.key != host {
                self.expected_until.insert(player.key, now + TIME_TO_FOLLOW);
            }
        }

        // One who waited in the party has no character yet.
        if self.player_in(Slot::HOST).is_some_and(|host| host.character.is_none()) {
            self.arrange();
            self.pick_character(Slot::HOST, None);
        }
    }

    pub fn set_ready(&mut self, slot: Slot, readiness: Readiness) {
        let Some(player) = self.get_mut(slot) else { return };
        player.ready = readiness != Readiness::NotReady;

        let key = player.key;
        match readiness {
            Readiness::Always => self.always_ready.insert(key),
            _ => self.always_ready.remove(&key),
        };
    }

    /// After a round, and in another game, guests have to say again that they are ready.
    pub fn reset_readiness(&mut self) {
        for player in self.players.iter_mut().filter(|player| player.slot != Slot::HOST) {
            player.ready = player.bot || self.always_ready.contains(&player.key);
        }
    }

    pub fn hold(&mut self, slot: Slot, until: Duration) {
        let Some(player) = self.get_mut(slot) else { return };
        player.presence = Presence::Away;

        let key = player.key;
        self.expected_until.remove(&key);
        self.held_until.insert(key, until);
    }

    pub fn free(&mut self, slot: Slot) -> Option<Player> {
        let player = self.players.remove(self.players.iter().position(|p| p.slot == slot)?);
        self.held_until.remove(&player.key);
        self.expected_until.remove(&player.key);
        self.always_ready.remove(&player.key);
        self.libraries.remove(&player.key);

        if !player.bot {
            let character = player.character.or(self.former_character(player.key));
            self.former.retain(|former| former.key != player.key);
            self.former.truncate(FORMER_PLAYERS - 1);
            self.former.push_front(Player { character, ..player.clone() });
        }
        Some(player)
    }

    /// Holds the seats of those who have not followed, and frees those that were held for too long.
    pub fn expire(&mut self, now: Duration, hold_for: Duration) {
        let is_over = |_: &PlayerKey, until: &mut Duration| *until <= now;
        for (key, _) in self.expected_until.extract_if(.., is_over).collect::<Vec<_>>() {
            if let Some(slot) = self.slot_of(key) {
                self.hold(slot, now + hold_for);
            }
        }

        for (key, _) in self.held_until.extract_if(.., is_over).collect::<Vec<_>>() {
            if let Some(slot) = self.slot_of(key) {
                self.free(slot);
            }
        }
    }
}

impl Readiness {
    pub fn of(is_ready: bool, settings: &Settings) -> Self {
        match (is_ready, settings.is_always_ready) {
            (false, _) => Self::NotReady,
            (true, false) => Self::ForOneRound,
            (true, true) => Self::Always,
        }
    }
}
