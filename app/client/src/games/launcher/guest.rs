//! A guest's part: it launches once the host's game listens, aimed at ports that the session carries.

use std::time::Duration;

use partyline_net::Snapshot;

use super::{LauncherState, LocalRun, closing::ClosingStep};
use crate::{
    Standing,
    games::{Failure, Phase, Round, round::Report},
};

const INSTALL_CHECK_INTERVAL: Duration = Duration::from_secs(3);

impl LauncherState {
    pub(super) fn step_as_guest(&mut self, snapshot: &Snapshot, round: &Round) {
        if let Some(run) = &self.run {
            if run.round != round.id || round.phase == Phase::Lobby {
                self.close(ClosingStep::Receiving { last_busy: self.now });
            } else if round.phase == Phase::Closing && self.profile.is_dedicated {
                // The server waits for its players to go.
                self.close(ClosingStep::Stopping);
            } else if !self.is_closing() {
                self.watch_as_guest(snapshot);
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
        self.port_bytes_at_launch = snapshot.online.port_bytes;

        let mut run = LocalRun::new(round, self.now);
        let launched = self.listen().and_then(|ports| {
            if let Some(line) = &self.profile.guest {
                run.processes.push(self.start(line, snapshot, round, &ports)?);
            }
            run.ports = ports;
            Ok(())
        });

        self.run = Some(run);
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

    fn watch_as_guest(&mut self, snapshot: &Snapshot) {
        let has_reached = self.run.as_ref().is_some_and(|run| run.reached.is_none())
            && snapshot.online.port_bytes > self.port_bytes_at_launch;
        let Some(run) = &mut self.run else { return };
        if let Some(failure) = run.ending(self.now) {
            self.drop_out(failure);
        } else if has_reached {
            run.reached = Some(self.now);
            let round = run.round;
            self.report(round, Standing::Playing);
        }
    }
}
