//! Who sits where and controls whom.
//!
//! No two players who are here share a character, and no two players share a name.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    sync::Arc,
    time::Duration,
};

use crate::{
    base::{PlayerKey, Slot, Text, limits},
    core::Settings,
    game::{CharacterId, Manifest, Player, Presence},
    protocol::lobby::Readiness,
    replication::save::SavedSeat,
};

/// How many earlier players get their seat and character again if those are free.
const FORMER_PLAYERS: usize = 64;

pub(crate) struct Seats {
    manifest: Arc<Manifest>,
    /// In the order of their slots.
    players: Vec<Player>,
    held_until: BTreeMap<Slot, Duration>,
    /// Newest first.
    former: VecDeque<Player>,
    /// The seats whose players are ready for every round.
    always_ready: BTreeSet<Slot>,
}

impl Seats {
    pub fn new(manifest: Arc<Manifest>) -> Self {
        Self {
            manifest,
            players: Vec::new(),
            held_until: BTreeMap::new(),
            former: VecDeque::new(),
            always_ready: BTreeSet::new(),
        }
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
        max_players: u8,
    ) -> Option<Slot> {
        let held = self.slot_of(key).and_then(|slot| self.free(slot));
        let before = held.or_else(|| self.former.iter().find(|player| player.key == key).cloned());
        let is_free = |slot: &Slot| {
            slot.number() < max_players && self.players.iter().all(|p| p.slot != *slot)
        };
        let liked = before.as_ref().map(|player| player.slot).filter(|_| !self.players.is_empty());
        let slot = liked.into_iter().chain(Slot::all()).find(is_free)?;
        self.former.retain(|player| player.key != key);

        let unclaimed = |id: &CharacterId| self.players.iter().all(|p| p.character != Some(*id));
        let wishes = wanted.into_iter().chain(before.as_ref().and_then(|player| player.character));
        let mut choices = wishes
            .chain(self.manifest.character_ids().filter(unclaimed))
            .chain(self.manifest.character_ids());
        let character =
            choices.find(|&id| self.manifest.character(id).is_some() && self.user_of(id).is_none());
        let ready = before.is_some_and(|player| player.ready && player.presence == Presence::Away);
        let name = self.distinct_name(name);
        self.insert(Player { presence: Presence::Joining, ready, ..Player::new(slot, key, &name) });
        self.give(slot, character);
        Some(slot)
    }

    fn insert(&mut self, player: Player) {
        self.players.insert(self.players.partition_point(|other| other.slot < player.slot), player);
    }

    fn distinct_name(&self, wanted: &str) -> Text {
        let wanted = Text::name(wanted);
        let short = Text::cut(&wanted, limits::NAME_CHARS - 4);
        let numbered = (2..).map(|number| Text::new(format!("{short} ({number})")));
        let mut names = std::iter::once(wanted).chain(numbered);
        names
            .find(|name| self.players.iter().all(|player| !player.name.looks_like(name)))
            .unwrap_or_default()
    }

    /// The player who has a character and is not away.
    fn user_of(&self, character: CharacterId) -> Option<&Player> {
        self.players.iter().find(|p| p.character == Some(character) && p.presence != Presence::Away)
    }

    fn give(&mut self, slot: Slot, character: Option<CharacterId>) {
        for player in &mut self.players {
            if player.slot == slot {
                player.character = character;
            } else if player.character == character {
                player.character = None;
            }
        }
    }

    /// Gives a player another character. A bot that has it takes the player's old one.
    pub fn choose(&mut self, slot: Slot, character: CharacterId) -> Result<(), String> {
        let wanted = self.manifest.character(character).ok_or("There is no such character.")?;
        let bot = match self.user_of(character).filter(|user| user.slot != slot) {
            Some(user) if !user.bot => {
                return Err(format!("{} is playing {}.", user.name, wanted.name));
            }
            user => user.map(|bot| bot.slot),
        };

        let old = self.get_mut(slot).and_then(|player| player.character);
        self.give(slot, Some(character));
        if let Some(bot) = bot {
            self.give(bot, old);
        }
        Ok(())
    }

    /// Lets those who were seated when a battle began play the parts that they had then, and has
    /// everyone else watch. With no battle, nobody watches.
    pub fn cast(&mut self, fighters: Option<&[Player]>) {
        for fighter in fighters.unwrap_or_default() {
            let Some(back) = self
                .players
                .iter()
                .find(|p| p.key == fighter.key && p.character != fighter.character)
            else {
                continue;
            };

            // A newcomer took their character while they were gone, and gets the one that they were given.
            let slot = back.slot;
            let spare = back.character;
            let newcomer =
                self.players.iter().find(|p| p.character == fighter.character).map(|p| p.slot);
            self.give(slot, fighter.character);

            if let Some(newcomer) = newcomer {
                self.give(newcomer, spare);
            }
        }

        for player in &mut self.players {
            let is_them = |fighter: &Player| {
                fighter.key == player.key
                    && (fighter.character.is_some() || fighter.slot == player.slot)
            };
            player.spectating = fighters.is_some_and(|fighters| !fighters.iter().any(is_them));
        }
    }

    pub fn set_ready(&mut self, slot: Slot, readiness: Readiness) {
        if let Some(player) = self.get_mut(slot) {
            player.ready = readiness != Readiness::NotReady;
        }
        match readiness {
            Readiness::Always => self.always_ready.insert(slot),
            _ => self.always_ready.remove(&slot),
        };
    }

    /// After a round, guests have to say again that they are ready.
    pub fn reset_readiness(&mut self) {
        for player in self.players.iter_mut().filter(|player| player.slot != Slot::HOST) {
            player.ready = player.bot || self.always_ready.contains(&player.slot);
        }
    }

    pub fn hold(&mut self, slot: Slot, until: Duration) {
        if let Some(player) = self.get_mut(slot) {
            player.presence = Presence::Away;
            self.held_until.insert(slot, until);
        }
    }

    pub fn free(&mut self, slot: Slot) -> Option<Player> {
        self.held_until.remove(&slot);
        self.always_ready.remove(&slot);

        let player = self.players.remove(self.players.iter().position(|p| p.slot == slot)?);
        if !player.bot {
            self.former.truncate(FORMER_PLAYERS - 1);
            self.former.push_front(Player { ready: false, ..player.clone() });
        }
        Some(player)
    }

    /// Frees the seats that were held for too long.
    pub fn expire(&mut self, now: Duration) {
        let expired: Vec<_> = self.held_until.extract_if(.., |_, until| *until <= now).collect();
        for (slot, _) in expired {
            self.free(slot);
        }
    }

    pub fn to_saved(&self) -> Vec<SavedSeat> {
        let saved = |player: &Player, held| SavedSeat {
            key: player.key,
            slot: player.slot,
            name: player.name.clone(),
            character: player
                .character
                .and_then(|id| self.manifest.character(id))
                .map(|c| c.name.clone()),
            bot: player.bot,
            held,
        };

        let seated = self.players.iter().map(|player| saved(player, player.slot != Slot::HOST));
        seated.chain(self.former.iter().map(|player| saved(player, false))).collect()
    }

    fn player_from(&self, saved: &SavedSeat) -> Player {
        let character =
            saved.character.as_ref().and_then(|name| self.manifest.find_character(name));
        Player { character, bot: saved.bot, ..Player::new(saved.slot, saved.key, &saved.name) }
    }

    pub fn remember(&mut self, saved: &[SavedSeat]) {
        let people = saved.iter().filter(|seat| !seat.bot).take(FORMER_PLAYERS);
        self.former = people.map(|seat| self.player_from(seat)).collect();
    }

    /// Gives back a seat from a save, if it is free. Returns whether it was.
    pub fn restore(&mut self, saved: &SavedSeat, max_players: u8) -> bool {
        let mut player = self.player_from(saved);
        let clashes = |other: &Player| other.slot == player.slot || other.key == player.key;
        if player.slot.number() >= max_players || self.players.iter().any(clashes) {
            return false;
        }

        player.character =
            player.character.filter(|&id| self.players.iter().all(|p| p.character != Some(id)));
        player.name = self.distinct_name(&player.name);
        player.ready = true;
        self.former.retain(|former| former.key != player.key);
        self.insert(player);
        true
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
