//! Keeping what the home screen offers again.

use partyline_net::{Event, NO_GAME, Role, SessionError};

use super::Demo;
use crate::{
    Controller, LaunchNews,
    games::Round,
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
            Event::Game(event) if matches!(event.read(), Some(LaunchNews::Began(_))) => {
                self.note_options_of_round(&mut recent);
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

    fn note_options_of_round(&self, recent: &mut Recent) {
        let snapshot = self.session.snapshot();
        let hosted = Round::of(&snapshot).filter(|_| snapshot.role == Some(Role::Host));
        if let Some((round, launcher)) = hosted.zip(self.launcher()) {
            let kept = launcher.profile().options.iter().filter(|option| !option.continues());
            let choices = kept.filter_map(|option| round.choice(&option.name));
            recent.options = choices.map(|it| (it.name.clone(), it.value.clone())).collect();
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
                let before = recent.game.replace(lobby.game_id().into());
                if before != recent.game {
                    recent.options.clear();
                }
            }
            _ => {}
        }
    }
}
