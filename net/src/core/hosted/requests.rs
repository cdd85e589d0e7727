//! What a member can ask of the lobby. The host's own player asks in the same way.

use super::Hosted;
use crate::{
    base::{Slot, Text, limits},
    core::context::Context,
    protocol::lobby::LobbyRequest,
};

impl Hosted {
    pub fn grant(&mut self, context: &mut Context, slot: Slot, request: LobbyRequest) {
        let party = &mut self.party;
        match request {
            LobbyRequest::Choose(_) if party.lobby.in_battle => {
                let why = "Characters cannot be switched during a battle.";
                party.notify(context, Some(slot), why.into());
            }
            LobbyRequest::Choose(character) => {
                if let Err(reason) = party.seats.choose(slot, character) {
                    party.notify(context, Some(slot), reason.into());
                }
            }
            LobbyRequest::Ready(readiness) => party.seats.set_ready(slot, readiness),
            LobbyRequest::Suggest { id, name } => self.suggest(context, slot, &id, &name),
            LobbyRequest::Rename(name) => party.seats.rename(slot, &name),
            LobbyRequest::Offer(library) => {
                if let Some(player) = party.lobby.player(slot) {
                    party.seats.set_library(player.key, library);
                    party.lobby.games.clear();
                }
            }
        }
        self.publish_lobby(context);
    }

    fn suggest(&mut self, context: &mut Context, slot: Slot, id: &str, name: &str) {
        let id = Text::cut(id, limits::LABEL_CHARS);
        let Some(player) = self.party.seats.get_mut(slot) else { return };
        if player.suggestion.replace(id.clone()).as_ref() == Some(&id) {
            return;
        }

        let who = &player.name;
        let notice = match context.game_with_id(&id) {
            Some(game) => format!("{who} suggests {}.", game.manifest().game_name),
            None => {
                let name = Text::cut(name, limits::LABEL_CHARS);
                format!("{who} suggests {name}, which the host does not have.")
            }
        };
        self.party.notify(context, None, notice.into());
    }
}
