//! A host's offer of its game's profile, at both ends.

use partyline_net::{Event, Role, SessionError, Slot, State};

use super::invalid;
use crate::{Controller, Output, games::Offer};

impl Controller {
    /// The profile that the host has offered, until it is answered or the game changes.
    pub fn offered_profile(&self) -> Option<&Offer> {
        self.offered_profile.as_ref()
    }

    pub(super) fn offer_profile(&mut self, slots: &[Slot]) -> Result<(), SessionError> {
        // The launcher's is the one that the party plays, whatever the file says by now.
        let text = self.require_launcher()?.profile().text_to_offer();
        for slot in slots {
            self.session.offer_profile(*slot, &text)?;
        }
        self.notify("Your profile is offered. It is used once they have read it and agreed.");
        Ok(())
    }

    pub(super) fn adopt_profile(
        &mut self,
        offer: &Offer,
        game: &str,
        server: &str,
    ) -> Result<(), SessionError> {
        self.reload_games();
        offer.adopt(self.games(), game, server).map_err(invalid)?;
        self.offered_profile.take_if(|offered| offered == offer);
        self.reload_games();
        self.renew_launcher();
        Ok(())
    }

    pub(super) fn follow_offers(&mut self, event: &Event) {
        match event {
            Event::ProfileOffered(text) => self.take_offer(text),
            Event::GameChanged(_) | Event::HostChanged(_) | Event::State(State::Idle) => {
                self.offered_profile = None;
            }
            _ => {}
        }
    }

    fn take_offer(&mut self, text: &str) {
        let snapshot = self.session.snapshot();
        let can_use_one = snapshot.role == Some(Role::Guest)
            && self.games().folder().is_some()
            && self.runs_another_game(&snapshot);
        let Some(lobby) = snapshot.lobby.filter(|_| can_use_one) else { return };

        match Offer::parse(text, lobby.game_id()) {
            Err(why) => {
                self.notify(&format!("The host offered a profile that cannot be used: {why}."));
            }
            Ok(offer) if self.games().get(offer.id()).is_some_and(|own| offer.is_same_as(own)) => {
                self.offered_profile = None;
                self.notify("The host offered its profile, and yours is the same.");
            }
            Ok(offer) => {
                self.outputs.push(Output::ProfileOffered(offer.name().into()));
                self.offered_profile = Some(offer);
            }
        }
    }
}
