//! A guest's part: it launches once the host's game listens, aimed at ports that the session carries.

use std::time::Duration;

use partyline_net::{Snapshot, trace::What};

use super::{Part, State, closing::Step};
use crate::games::{
    Failure,
    round::{Phase, Report, Round, Standing},
};

const INSTALL_CHECK_INTERVAL: Duration = Duration::from_secs(3);

impl State {
    pub(super) fn step_as_guest(&mut self, snapshot: &Snapshot, round: &Round) {
        if let Some(part) = &self.part {
            if part.round != round.id || round.phase == Phase::Lobby {
                self.close(Step::Receiving { last_busy: self.now });
            } else if !self.is_closing() {
                self.watch_as_guest();
            }
            return;
        }
        if snapshot.state != partyline_net::State::Connected || self.is_leaving {
            return;
        }

        let standing = snapshot.me().and_then(|me| round.standing(me));
        let is_new = self.last_round != Some(round.id) && round.phase == Phase::Open;
        let is_expected = standing == Some(&Standing::Launching)
            || (self.profile.late_join && standing != Some(&Standing::Missing));
        if is_new && is_expected && snapshot.said_ready {
            self.launch_as_guest(snapshot, round);
        } else if is_new && standing.is_some_and(Standing::is_in) {
            // This player's last run of Partyline was in the round, or they took back their word.
            self.last_round = Some(round.id);
            self.report(round.id, Standing::Out);
        } else if self.now >= self.install_check_due && !standing.is_some_and(Standing::is_in) {
            self.install_check_due = self.now + INSTALL_CHECK_INTERVAL;
            let is_missing = self.profile.check_installed(false).is_err();
            if is_missing != (standing == Some(&Standing::Missing))
                && !matches!(standing, Some(Standing::Failed { .. }))
            {
                self.unsent = Some(Report(round.id, is_missing.then_some(Standing::Missing)));
            }
        }
    }

    pub(super) fn launch_as_guest(&mut self, snapshot: &Snapshot, round: &Round) {
        self.last_round = Some(round.id);
        self.has_carried();

        let mut part = Part::new(round, self.now);
        let launched = self.listen().and_then(|ports| {
            if let Some(line) = &self.profile.guest {
                part.processes.push(self.start(line, snapshot, round, &ports)?);
            }
            part.ports = ports;
            Ok(())
        });
        self.part = Some(part);
        match launched {
            Ok(()) => self.report(round.id, Standing::Launching),
            Err(failure) => self.drop_out(Some(failure)),
        }
    }

    fn listen(&self) -> Result<Vec<u16>, Failure> {
        let listen = |(position, port): (usize, &crate::games::profile::Port)| {
            // A game that is told the address can do without its usual port, which a host on this machine has.
            let is_flexible = self.profile.guest_is_told(position)
                || (position == 0 && self.profile.is_joined_from_its_menu());
            let on = |number| self.session.listen_for_port(&port.name, number);
            let address = on(port.number.unwrap_or(0))
                .or_else(|error| if is_flexible { on(0) } else { Err(error) });
            address.map(|address| address.port()).map_err(|error| Failure::new(error.to_string()))
        };
        self.profile.ports.iter().enumerate().map(listen).collect()
    }

    /// Whether a port has carried anything since the last call.
    fn has_carried(&mut self) -> bool {
        let batches = std::iter::repeat_with(|| self.session.read_trace(&mut self.trace).records);
        batches
            .take_while(|records| !records.is_empty())
            .flatten()
            .filter(|record| matches!(record.what, What::Carried(_)))
            .count()
            > 0
    }

    fn watch_as_guest(&mut self) {
        let has_reached =
            self.part.as_ref().is_some_and(|part| part.reached.is_none()) && self.has_carried();
        let Some(part) = &mut self.part else { return };
        if let Some(failure) = part.ending(self.now) {
            self.drop_out(failure);
        } else if has_reached {
            part.reached = Some(self.now);
            let round = part.round;
            self.report(round, Standing::Playing);
        }
    }
}
