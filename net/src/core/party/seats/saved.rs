//! Seats as a save holds them.

use super::{FORMER_PLAYERS, Seats};
use crate::{base::Slot, game::Player, replication::save::SavedSeat};

impl Seats {
    /// The party's members, and then those who have been in this world before.
    pub fn to_saved(&self) -> Vec<SavedSeat> {
        let manifest = self.game.manifest();
        let saved = |player: &Player, held| {
            let character = player.character.or(self.former_character(player.key));
            SavedSeat {
                key: player.key,
                slot: player.slot,
                name: player.name.clone(),
                character: character.and_then(|id| manifest.character(id)).map(|c| c.name.clone()),
                bot: player.bot,
                held,
            }
        };

        let seated = self.players.iter().map(|player| saved(player, player.slot != Slot::HOST));
        let gone = self.former.iter().filter(|player| self.slot_of(player.key).is_none());
        seated.chain(gone.map(|player| saved(player, false))).collect()
    }

    /// The same for a world that the party has left, whose characters and bots are those of `earlier`.
    pub fn to_saved_for(&self, earlier: &[SavedSeat]) -> Vec<SavedSeat> {
        let members = self.players.iter().filter(|player| !player.bot).map(|player| SavedSeat {
            key: player.key,
            slot: player.slot,
            name: player.name.clone(),
            character: earlier
                .iter()
                .find(|seat| seat.key == player.key)
                .and_then(|seat| seat.character.clone()),
            bot: false,
            held: player.slot != Slot::HOST,
        });

        let others = earlier.iter().filter(|seat| self.slot_of(seat.key).is_none());
        members.chain(others.map(|seat| SavedSeat { held: seat.bot, ..seat.clone() })).collect()
    }

    fn player_from(&self, saved: &SavedSeat) -> Player {
        let manifest = self.game.manifest();
        let character = saved.character.as_ref().and_then(|name| manifest.find_character(name));
        Player { character, bot: saved.bot, ..Player::new(saved.slot, saved.key, &saved.name) }
    }

    pub(super) fn remember(&mut self, saved: &[SavedSeat]) {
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
        player.name = self.distinct_name(&player.name, player.key);
        player.ready = true;
        self.former.retain(|former| former.key != player.key);
        self.insert(player);
        true
    }
}
