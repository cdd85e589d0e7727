//! Who controls whom.

use super::Seats;
use crate::{
    base::{PlayerKey, Slot},
    game::{CharacterId, Player, Presence},
};

impl Seats {
    pub(super) fn former_character(&self, key: PlayerKey) -> Option<CharacterId> {
        self.former.iter().find(|player| player.key == key)?.character
    }

    /// Gives a player of the game the character that they want, else the one that they had, else
    /// any that the AI is running.
    pub(super) fn pick_character(&mut self, slot: Slot, wanted: Option<CharacterId>) {
        let seats = self.game.max_players();
        let Some(key) = self.player_in(slot).filter(|p| p.fits(seats)).map(|p| p.key) else {
            return;
        };

        let manifest = self.game.manifest();
        let unclaimed = |id: &CharacterId| self.players.iter().all(|p| p.character != Some(*id));
        let wishes = wanted.into_iter().chain(self.former_character(key));
        let character = wishes
            .chain(manifest.character_ids().filter(unclaimed))
            .chain(manifest.character_ids())
            .find(|&id| manifest.character(id).is_some() && self.user_of(id).is_none());

        self.former.retain(|player| player.key != key);
        self.give(slot, character);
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
        if self.player_in(slot).is_none_or(|player| !player.fits(self.game.max_players())) {
            return Err("Only those who are in the game have a character.".into());
        }

        let manifest = self.game.manifest();
        let wanted = manifest.character(character).ok_or("There is no such character.")?;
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
        let seats = self.game.max_players();
        for fighter in fighters.unwrap_or_default() {
            let is_back = |p: &&Player| {
                p.key == fighter.key && p.character != fighter.character && p.fits(seats)
            };
            let Some(back) = self.players.iter().find(is_back) else { continue };

            // A newcomer took their character while they were gone, and gets the one that they were given.
            let slot = back.slot;
            let spare = back.character;
            let newcomer = self
                .players
                .iter()
                .find(|p| p.character == fighter.character && p.fits(seats))
                .map(|p| p.slot);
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
            player.spectating = player.fits(seats)
                && fighters.is_some_and(|fighters| !fighters.iter().any(is_them));
        }
    }
}
