//! Keeping what the home screen offers again.

use partyline_net::{Event, NO_GAME, Role, SessionError};

use super::Demo;
use crate::{
    Controller,
    recent::{LastParty, Recent},
};

impl Controller {
    /// The player's last game and last party.
    pub fn recent(&self) -> &Recent {
        &self.recent
    }

    /// A headless run stores no link.
    pub(super) fn remember(&mut self, event: &Event) {
        if !self.has_window || !matches!(self.demo, Demo::Off) {
            return;
        }

        let mut recent = self.recent.clone();
        match event {
            Event::Error(SessionError::HostLeft | SessionError::Kicked) => recent.party = None,
            Event::Hosting { .. } | Event::Joined { .. } | Event::GameChanged(_) => {
                self.note_party(&mut recent);
            }
            Event::HostChanged(_) => {
                recent.party = None;
                self.note_party(&mut recent);
            }
            _ => {}
        }

        if recent != self.recent {
            recent.store(self.profile.folder());
            self.recent = recent;
        }
    }

    fn note_party(&self, recent: &mut Recent) {
        let snapshot = self.session.snapshot();
        match (snapshot.role, &snapshot.lobby, self.session.way_back()) {
            (Some(Role::Guest), Some(lobby), Some(invite)) => {
                let game = lobby.game.as_ref().map_or("", |game| &game.name);
                recent.party = Some(LastParty::new(&lobby.label, game, &invite));
            }
            (Some(Role::Host), Some(lobby), _) if lobby.game_id() != NO_GAME => {
                recent.game = Some(lobby.game_id().into());
            }
            _ => {}
        }
    }
}
