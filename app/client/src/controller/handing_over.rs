//! Passing a party to a guest, and taking one.

use std::collections::VecDeque;

use partyline_net::{
    Event, HostChange, OrLog, Player, PlayerKey, Role, SessionError, Slot, Snapshot, State, Text,
};

use super::{Demo, invalid};
use crate::{
    Action, Controller, Output,
    games::{self, Round},
};

#[derive(Default)]
pub(super) struct HandingOver {
    /// Who is asked next, if this one does not take it.
    candidates: VecDeque<PlayerKey>,
    /// What to do once the party has gone.
    sequel: Option<Action>,
    /// Whether that is done also if nobody takes the party.
    is_determined: bool,
    /// What the host has chosen for a launched game, which its successor keeps.
    options: Vec<games::Choice>,
}

impl HandingOver {
    pub fn has_a_sequel(&self) -> bool {
        self.sequel.is_some()
    }
}

/// The guests whom this machine could hand its party to.
pub fn successors(snapshot: &Snapshot) -> impl Iterator<Item = &Player> {
    let players = snapshot.lobby.iter().flat_map(|lobby| &lobby.players);
    players.filter(|player| {
        snapshot.role == Some(Role::Host)
            && player.slot != Slot::HOST
            && player.is_present()
            && snapshot
                .lobby
                .as_ref()
                .is_some_and(|lobby| player.has_game() && !lobby.is_waiting(player))
            && !player.bot
    })
}

/// A name comes before a slot's number, since anyone can take a number for a name.
fn find_member(snapshot: &Snapshot, name: &str) -> Result<PlayerKey, SessionError> {
    let name = name.trim();
    let bare = name.trim_matches('"').to_lowercase();
    let players = || snapshot.lobby.iter().flat_map(|lobby| &lobby.players);
    let found = players()
        .find(|player| player.name == name)
        .or_else(|| players().find(|player| player.name.to_lowercase() == bare))
        .or_else(|| players().find(|player| player.slot.to_string() == bare));

    let nobody = || invalid(format!("Nobody in the party is called {}.", Text::cut(name, 40)));
    found.map(|player| player.key).ok_or_else(nobody)
}

impl Controller {
    /// Whether a host who leaves has anyone to pass the party to. A demo's guests are its own bots.
    pub fn can_hand_over(&self, snapshot: &Snapshot) -> bool {
        successors(snapshot).next().is_some() && matches!(self.demo, Demo::Off)
    }

    /// A host who leaves from a window does not end the party if a guest will take it.
    pub(super) fn as_typed(&mut self, action: Action) -> Action {
        let is_leaving = matches!(action, Action::Leave | Action::Quit);
        let snapshot = self.session.snapshot();
        if is_leaving
            && self.has_window
            && self.can_hand_over(&snapshot)
            && snapshot.online.host_change.is_none()
        {
            self.handing_over.is_determined = true;
            return Action::HandOver { to: None, then: Some(Box::new(action)) };
        }
        action
    }

    pub(super) fn hand_over(
        &mut self,
        to: Option<&str>,
        then: Option<Action>,
    ) -> Result<(), SessionError> {
        let snapshot = self.session.snapshot();
        if snapshot.state != State::Hosting {
            return Err(invalid("Only the host of a session can do that."));
        }

        let mut candidates: VecDeque<_> = match to {
            Some(name) => [find_member(&snapshot, name)?].into(),
            None => successors(&snapshot).map(|player| player.key).collect(),
        };
        let first = candidates
            .pop_front()
            .ok_or_else(|| invalid("No guest is in this game, so none can host it."))?;
        self.ask_to_host(first)?;
        self.handing_over.candidates = candidates;
        self.handing_over.sequel = then;

        if Round::of(&snapshot).is_some_and(Round::is_being_played) {
            let notice =
                "The party is being handed over. A round cannot move, so this one will end.";
            self.session.notify(None, notice).or_log("tell the party");
        } else if snapshot.lobby.is_some_and(|lobby| lobby.in_battle) {
            self.notify("The party is handed over once this battle has ended.");
        }
        Ok(())
    }

    fn ask_to_host(&self, key: PlayerKey) -> Result<(), SessionError> {
        let lobby = self.session.snapshot().lobby;
        let player = lobby.iter().flat_map(|lobby| &lobby.players).find(|player| player.key == key);
        self.session.hand_over(player.ok_or_else(|| invalid("They have left."))?.slot)
    }

    pub(super) fn keep_hosting(&mut self) -> Result<(), SessionError> {
        self.handing_over = HandingOver::default();
        self.session.cancel_hand_over()
    }

    pub(super) fn answer_offer(&mut self, accepts: bool) -> Result<(), SessionError> {
        if !accepts {
            return self.session.decline_hosting("");
        }

        let Snapshot { lobby, online, .. } = self.session.snapshot();
        // A headless guest has agreed by itself before its script can.
        if matches!(online.host_change, Some(HostChange::Accepted(_))) {
            return Ok(());
        }

        let profile = lobby.as_ref().and_then(|lobby| self.games().get(&lobby.game.as_ref()?.id));
        let mut chosen = None;
        let result =
            profile.map_or(Ok(()), |profile| profile.check_installed(true)).and_then(|()| {
                self.session.accept_hosting(|name| {
                    chosen = self.switching.own_save().or_else(|| self.saves().new_game(name).save);
                    chosen.clone()
                })
            });

        match (&result, chosen) {
            (Ok(()), Some(save)) => self.switching.keep_in(save),
            (Ok(()), None) => {}
            // The cause can name this machine's files.
            (Err(_), _) => self
                .session
                .decline_hosting("Their machine cannot host this game.")
                .or_log("decline"),
        }
        result
    }

    pub(super) fn note_options(&mut self) {
        let snapshot = self.launcher().map(|_| self.session.snapshot());
        let as_guest = snapshot.as_ref().filter(|snapshot| snapshot.role == Some(Role::Guest));
        if let Some(round) = as_guest.and_then(Round::of) {
            self.handing_over.options.clone_from(&round.options);
        }
    }

    pub(super) fn follow_hand_over(&mut self, event: &Event) {
        match event {
            Event::HostingOffered(_) if self.is_unattended => {
                self.perform(Action::AnswerOffer(true));
            }
            Event::HostChanged(_) if self.session.snapshot().role == Some(Role::Host) => {
                self.settle_in();
            }
            // A player who asked to go does so also if the new host cannot be reached.
            Event::HostChanged(_) | Event::State(State::Idle) => {
                if let Some(sequel) = std::mem::take(&mut self.handing_over).sequel {
                    self.perform(sequel);
                }
            }
            Event::HostChangeFailed(_) if self.session.snapshot().online.can_take_back => {
                self.session.take_over().or_log("take the party back");
                self.ask_the_next();
            }
            Event::HostChangeFailed(_) => self.ask_the_next(),
            _ => {}
        }
    }

    fn ask_the_next(&mut self) {
        while let Some(key) = self.handing_over.candidates.pop_front() {
            if self.ask_to_host(key).is_ok() {
                return;
            }
        }

        let HandingOver { sequel, is_determined, .. } = std::mem::take(&mut self.handing_over);
        if let Some(sequel) = sequel.filter(|_| is_determined) {
            self.perform(sequel);
        }
    }

    /// This machine has become the host.
    fn settle_in(&mut self) {
        let address = &self.profile.preferences().public_address;
        self.session.set_public_address(address).or_log("add the public address");
        if let Err(error) = self.take_up_game() {
            self.outputs.push(Output::Refused(error));
        }

        let options = std::mem::take(&mut self.handing_over).options;
        let Some(launcher) = self.launcher() else { return };
        let is_own_to_choose = |name: &str| {
            let mut options = launcher.profile().options.iter();
            options.any(|option| {
                option.name.eq_ignore_ascii_case(name)
                    && (option.is_text || option.is_from_a_folder())
            })
        };

        // What another host typed must not reach this machine's command line, and its saves stay with it.
        for games::Choice { name, value, .. } in
            options.iter().filter(|it| !is_own_to_choose(&it.name))
        {
            // This machine's profile may not have that value, and then its default stands.
            games::choose(&self.session, launcher.profile(), Some((name, value)))
                .or_log("keep an option");
        }
    }
}
