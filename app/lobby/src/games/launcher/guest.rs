//! A guest's part: it launches once the host's game listens, aimed at ports that the session carries.

use std::time::Duration;

use partyline_net::{Snapshot, trace::What};

use super::{Part, State, failure, standing_after};
use crate::games::round::{Phase, Report, Round, Standing};

const INSTALL_CHECK_INTERVAL: Duration = Duration::from_secs(3);
/// A game that has just lost its host may want to finish by itself.
const TIME_TO_FINISH: Duration = Duration::from_secs(2);

impl State {
    pub(super) fn step_as_guest(&mut self, snapshot: &Snapshot, round: &Round) {
        let (now, standing) = (snapshot.at, snapshot.me().and_then(|me| round.standing(me)));
        if self
            .part
            .as_ref()
            .is_some_and(|part| part.round != round.id || round.phase != Phase::Open)
        {
            self.retire(now + TIME_TO_FINISH);
        }
        let is_new = self.last_round != Some(round.id) && round.phase == Phase::Open;
        if self.part.is_some()
            || snapshot.state != partyline_net::State::Connected
            || !self.ending.is_empty()
        {
            self.watch_as_guest(now);
        } else if is_new
            && (standing == Some(&Standing::Launching)
                || (self.profile.late_join && standing != Some(&Standing::Missing)))
        {
            self.launch_as_guest(snapshot, round);
        } else if is_new && standing == Some(&Standing::Playing) {
            // This player's last run of Partyline was in the round.
            self.last_round = Some(round.id);
            self.report(round.id, Standing::Out);
        } else if now >= self.install_check_due && !standing.is_some_and(Standing::is_in) {
            self.install_check_due = now + INSTALL_CHECK_INTERVAL;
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
        self.part = Some(Part { round: round.id, began: snapshot.at, ..Part::default() });
        let launched = self.listen().and_then(|ports| {
            let process = self
                .profile
                .guest
                .as_ref()
                .map(|line| self.start(line, snapshot, round, &ports))
                .transpose()?;
            Ok((ports, Vec::from_iter(process)))
        });
        match (launched, &mut self.part) {
            (Ok(launched), Some(part)) => {
                (part.ports, part.processes) = launched;
                self.report(round.id, Standing::Launching);
            }
            (result, _) => self.drop_out(failure(result.err().unwrap_or_default(), Vec::new())),
        }
    }

    fn listen(&self) -> Result<Vec<u16>, String> {
        let listen = |(position, port): (usize, &crate::games::profile::Port)| {
            // A game that is told the address can do without its usual port, which a host on this machine has.
            let is_flexible = self.profile.guest_is_told(position)
                || (position == 0 && self.profile.is_joined_from_its_menu());
            let on = |number| self.session.listen_for_port(&port.name, number);
            let address = on(port.number.unwrap_or(0))
                .or_else(|error| if is_flexible { on(0) } else { Err(error) });
            address.map(|address| address.port()).map_err(|error| error.to_string())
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

    fn watch_as_guest(&mut self, now: Duration) {
        let has_reached =
            self.part.as_ref().is_some_and(|part| part.reached.is_none()) && self.has_carried();
        let Some(part) = &mut self.part else { return };
        if let Some(ending) = part.ending(now) {
            self.drop_out(standing_after(ending));
        } else if has_reached {
            part.reached = Some(now);
            let round = part.round;
            self.report(round, Standing::Playing);
        }
    }

    pub(super) fn drop_out(&mut self, standing: Standing) {
        self.part
            .as_ref()
            .map(|part| part.round)
            .into_iter()
            .for_each(|round| self.report(round, standing.clone()));
        self.retire(Duration::ZERO);
    }
}
