//! What the people at the machines do: plug them back in, start the game, join again, take over.

use std::time::Duration;

use super::Run;
use crate::{
    core::{
        State, WorldOptions,
        options::{HostOptions, JoinOptions, Start},
    },
    link::decode,
    protocol::{
        messages::FromHost,
        succession::HandOverStep,
        target::{DEFAULT_PORT, Target},
    },
    session::Session,
    testing::sim::{Check, audit},
    trace::Cursor,
};

/// How long the last host waits for a successor that it has stepped down for.
const PATIENCE: Duration = Duration::from_secs(25);

/// A successor is sent the whole world, since it is to host it.
fn is_transfer(message: &[u8]) -> bool {
    let untagged = message.get(1..).unwrap_or_default();
    [message, untagged]
        .into_iter()
        .any(|bytes| matches!(decode(bytes), Ok(FromHost::HandOver(_, HandOverStep::Transfer(_)))))
}

impl Run<'_> {
    fn launch(&self, number: usize) -> Session {
        let session = self.stations[number].machine.launch(&self.game);
        if self.scenario.faults {
            session.set_other_games(vec![self.other_game.clone()]);
        }

        let overheard = self.overheard.0.clone();
        let tap = move |bytes: &[u8]| {
            for owner in audit::secrets_in(bytes).filter(|_| !is_transfer(bytes)) {
                overheard.send((number as u8, owner)).ok();
            }
        };
        session.network.set_wiretap(Box::new(tap));
        session
    }

    pub(super) fn world(&self) -> WorldOptions {
        WorldOptions {
            seed: Some(self.scenario.seed),
            ..WorldOptions::continuing(self.save.clone())
        }
    }

    pub(super) fn host_options(&self) -> HostOptions {
        HostOptions {
            world: self.world(),
            max_players: self.scenario.players,
            ..HostOptions::default()
        }
    }

    fn is_anyone_taking_over(&self) -> bool {
        self.stations
            .iter()
            .any(|station| station.is_taking_over || station.takes_over_at.is_some())
    }

    pub(super) fn tend(&mut self, number: usize, playing: bool) {
        let now = self.sim.now();
        let station = &mut self.stations[number];
        if now >= station.heals_at {
            station.machine.heal();
        }
        if station.takes_over_at.take_if(|at| *at <= now).is_some() {
            self.take_over(number);
        }
        if now < self.stations[number].returns_at {
            return;
        }

        if self.stations[number].session.is_none() {
            let session = self.launch(number);
            let station = &mut self.stations[number];
            station.session = Some(session);
            station.cursor = Cursor::default();
            station.udp_bytes = 0;
        }
        if self.stations[number].state() == Some(State::Idle) {
            self.start(number, playing);
        }
    }

    fn start(&mut self, number: usize, playing: bool) {
        let Some(session) = &self.stations[number].session else { return };
        session.set_bot(playing && self.game.has_bot()).ok();

        let result = if number != self.host {
            let host = &self.stations[self.host];
            let hosting = host.session.as_ref().and_then(|host| host.snapshot().online.hosting);
            let address = (host.machine.address(), hosting.map_or(DEFAULT_PORT, |it| it.port));
            let target = Target::with_key(host.machine.settings.identity.key(), &[address.into()]);
            session.join(
                target,
                JoinOptions { observe: number == self.observer(), ..JoinOptions::default() },
            )
        } else if self.hosts().is_empty() && !self.is_anyone_taking_over() {
            session
                .emulate(self.scenario.emulation)
                .and_then(|()| session.host(self.host_options()))
        } else {
            // The others are carrying on, and this one joins them once it is clear where.
            Ok(())
        };

        if let Err(error) = result {
            self.checks
                .breach(Check::Converged, format!("machine {number} could not start: {error}"));
        }
    }

    pub(super) fn take_over(&mut self, number: usize) {
        let station = &mut self.stations[number];
        if station.session.as_ref().is_some_and(|session| session.take_over().is_ok()) {
            station.is_taking_over = true;
            station.asked_to_take_over_at = self.sim.now();
        }
    }

    /// Keeps the party hosted, and in the game that it should be in.
    pub(super) fn tend_party(&mut self) {
        let now = self.sim.now();
        let host = match self.hosts()[..] {
            [] if now >= self.hosted_at + PATIENCE && !self.is_anyone_taking_over() => {
                return self.take_over(self.host);
            }
            [host] => host,
            _ => return,
        };

        self.excursion.take_if(|(_, until)| *until <= now);
        let (id, world) = match &self.excursion {
            Some((id, _)) => (id.as_str(), WorldOptions::default()),
            None => (self.game.id(), self.world()),
        };

        // It is refused while the party is in that game, or is being handed over.
        let session = self.stations[host].session.as_ref();
        if session.is_some_and(|session| session.switch_game(id, &world, Start::AtOnce).is_ok()) {
            self.checks.note_change_of_game();
            self.report.party.game_changes += 1;
        }
    }
}
