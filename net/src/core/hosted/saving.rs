//! Saving a party's worlds: the one that it plays, and those that it has left.
//!
//! Each save also holds who is in the party and who is kept out, so that a host that is killed
//! can come back from any of them.

use super::Hosted;
use crate::{
    base::Text,
    core::{
        context::Context,
        party::{Outgoing, Party},
        world::autosave::Autosave,
    },
    replication::save::{Bans, SaveData, SavedAccess},
};

/// A world that the party has left, and may come back to.
pub(crate) struct Shelved {
    pub data: SaveData,
    pub autosave: Option<Autosave>,
}

impl Shelved {
    fn save_data(&self, party: &Party) -> SaveData {
        // The number of seats is this game's, and the party may have grown since.
        let max_players = self.data.access.max_players;
        SaveData {
            seats: party.seats.to_saved_for(&self.data.seats),
            access: SavedAccess { max_players, ..party.access.clone() },
            bans: party.bans.clone(),
            port: party.port,
            ..self.data.clone()
        }
    }
}

/// A party that has ended holds no seat and keeps nobody out.
fn ended(mut data: SaveData) -> SaveData {
    data.seats.retain(|seat| !seat.bot);
    for seat in &mut data.seats {
        seat.held = false;
    }
    SaveData { bans: Bans::default(), ..data }
}

impl Hosted {
    fn autosaves(&mut self) -> impl Iterator<Item = &mut Autosave> {
        let shelved = self.shelf.iter_mut().flat_map(|shelved| &mut shelved.autosave);
        self.current.autosave.iter_mut().chain(shelved)
    }

    pub fn is_saving(&self) -> bool {
        let shelved = self.shelf.iter().flat_map(|shelved| &shelved.autosave);
        self.current.autosave.iter().chain(shelved).any(Autosave::is_saving)
    }

    /// Saves soon, so that a host that is killed knows who to expect back.
    pub fn request_save(&mut self) {
        for autosave in self.autosaves() {
            autosave.request();
        }
    }

    /// Has a change saved, so that a host that is killed does not come back more open.
    pub(super) fn remember_access(&mut self) {
        let Party { lobby, is_hosted, .. } = &self.party;
        let access = SavedAccess {
            visibility: lobby.visibility,
            has_password: lobby.has_password,
            label: lobby.label.clone(),
            max_players: lobby.max_players.min(self.current.game().max_players()),
        };
        if *is_hosted && self.party.access != access {
            self.party.access = access;
            self.request_save();
        }
    }

    pub fn save_data(&self) -> SaveData {
        SaveData {
            seats: self.party.seats.to_saved(),
            port: self.party.port,
            playing: self.party.lobby.playing,
            access: self.party.access.clone(),
            bans: self.party.bans.clone(),
            ..self.current.capture()
        }
    }

    /// The name of the party's world of this program's own game, if it has one.
    pub fn own_save_name(&self, context: &Context) -> Text {
        if context.runs_own_game() {
            return self.current.name.clone();
        }

        let own = self.shelf.iter().find(|shelved| shelved.data.game_id == context.own_game.id());
        own.map(|shelved| shelved.data.name.clone()).unwrap_or_default()
    }

    fn can_save(&self) -> bool {
        self.current.autosave.is_some() && !self.current.is_mid_tick
    }

    /// Starts a save, and says whether there is anywhere to save to.
    pub fn save(&mut self, context: &mut Context) -> bool {
        let data = self.can_save().then(|| self.save_data());
        let Some((autosave, data)) = self.current.autosave.as_mut().zip(data) else { return false };

        autosave.start(data, context);
        self.party.outgoing.push(Outgoing::Saving);
        true
    }

    pub(super) fn tend_saves(&mut self, context: &mut Context) {
        let ended: Vec<_> = self.autosaves().filter_map(|save| save.poll(context)).collect();
        self.party.outgoing.extend(ended.into_iter().map(|worked| Outgoing::SaveEnded { worked }));

        if self.current.autosave.as_ref().is_some_and(|autosave| autosave.is_due(context.now)) {
            self.save(context);
        }

        // A world that nobody plays does not change, so only a change to the party saves it again.
        for shelved in &mut self.shelf {
            let is_due = shelved.autosave.as_ref().is_some_and(Autosave::is_requested);
            let data = is_due.then(|| shelved.save_data(&self.party));
            if let Some((autosave, data)) = shelved.autosave.as_mut().zip(data) {
                autosave.start(data, context);
            }
        }
    }

    /// Saves every world one last time, and returns the saves in progress.
    pub fn close(mut self, context: &mut Context) -> Vec<Autosave> {
        let data = self.can_save().then(|| self.save_data());
        if let Some((autosave, data)) = self.current.autosave.as_mut().zip(data) {
            autosave.start(ended(data), context);
        }

        let mut saves = Vec::from_iter(self.current.autosave);
        for shelved in self.shelf {
            let data = ended(shelved.save_data(&self.party));
            if let Some(mut autosave) = shelved.autosave {
                autosave.start(data, context);
                saves.push(autosave);
            }
        }

        saves.retain(Autosave::is_saving);
        saves
    }
}
