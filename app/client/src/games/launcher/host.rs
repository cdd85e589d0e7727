//! The host's part: it begins a round, opens it once its game listens, and ends it with its game.

use partyline_net::OrLog;
use std::time::Duration;

use partyline_net::{HostChange, Snapshot};

use super::{LauncherState, LocalRun, describe};
use crate::{
    Standing,
    games::{
        Failure, Phase, Round,
        process::ProcessState,
        round,
        sockets::{self, Use},
    },
};

const PORT_CHECK_INTERVAL: Duration = Duration::from_millis(100);
const RUNNING_CHECK_INTERVAL: Duration = Duration::from_millis(500);
/// Some games open their other ports only later, or never.
const TIME_FOR_OTHER_PORTS: Duration = Duration::from_secs(2);
/// A game may close its port for a moment, as it changes the map.
const ABSENCES_TO_END: u8 = 4;

impl LauncherState {
    pub(super) fn step_as_host(&mut self, snapshot: &Snapshot, round: &Round) {
        let is_started = snapshot.state == partyline_net::State::Hosting
            && snapshot.lobby.as_ref().is_some_and(|lobby| lobby.playing);
        // A successor has agreed, and a round cannot go with the party.
        let must_end = matches!(snapshot.online.host_change, Some(HostChange::Waiting(_)));
        let is_playing = is_started && !must_end;
        let outcome = match round.phase {
            _ if self.is_closing() => return self.announce_closing(round),
            Phase::Lobby if is_started && must_end => return self.end_round(),
            // Guests who are still on their way from the last game would be left out of the round.
            Phase::Lobby if !snapshot.online.guests_behind.is_empty() => None,
            Phase::Lobby if is_playing && !self.is_leaving => {
                self.launch_as_host(snapshot).err().map(Some)
            }
            Phase::Lobby => None,
            _ if self.run.is_none() => return self.end_round(),
            Phase::Launching if is_playing => {
                self.wait_for_listening(snapshot, round).err().map(Some)
            }
            Phase::Open if is_playing => self.watch(),
            _ => Some(None),
        };

        if let Some(failure) = outcome {
            self.drop_out(failure);
        }
    }

    fn announce_closing(&self, round: &Round) {
        if round.phase != Phase::Closing {
            self.session
                .change_world(|world| world.edit::<Round>().phase = Phase::Closing)
                .or_log("change the round");
        }
    }

    fn launch_as_host(&mut self, snapshot: &Snapshot) -> Result<(), Failure> {
        let round = self
            .session
            .change_world(round::begin)
            .map_err(|error| Failure::new(error.to_string()))?;
        self.last_round = Some(round.id);
        self.run = Some(LocalRun::new(&round, self.now));

        let mut ports = Vec::new();
        for port in &self.profile.ports {
            ports.push(match port.number {
                // Guests must not be let through to whatever that is.
                Some(number) if sockets::use_of(port.protocol, number) == Use::Listening => {
                    return Err(Failure::new(format!(
                        "Another program is using {} port {number}. Close it, and start again.",
                        port.protocol
                    )));
                }
                Some(number) => number,
                None => sockets::free_port(&ports)
                    .map_err(|error| Failure::new(format!("No port is free: {error}.")))?,
            });
        }

        let processes = vec![self.start(&self.profile.host, snapshot, &round, &ports)?];
        let has_server = self.profile.is_dedicated;
        self.run =
            Some(LocalRun { ports, processes, has_server, ..LocalRun::new(&round, self.now) });
        Ok(())
    }

    /// The use of each port, unless it was asked a moment ago.
    fn check_ports(&mut self, now: Duration, interval: Duration) -> Option<Vec<Use>> {
        let run = self.run.as_mut().filter(|run| now >= run.checked + interval)?;
        run.checked = now;
        Some(
            self.profile
                .ports
                .iter()
                .zip(&run.ports)
                .map(|(port, &number)| sockets::use_of(port.protocol, number))
                .collect(),
        )
    }

    fn wait_for_listening(&mut self, snapshot: &Snapshot, round: &Round) -> Result<(), Failure> {
        let now = self.now;
        let uses = self.check_ports(now, PORT_CHECK_INTERVAL).unwrap_or_default();
        let Some(run) = &mut self.run else { return Ok(()) };
        let port = format!("{} port {} of 127.0.0.1", self.profile.ports[0].protocol, run.ports[0]);

        if let ProcessState::Ended(status) = run.processes[0].state_at(now) {
            let advice = if status.success() {
                " If it only starts another program, put `launcher = true` in its profile."
            } else {
                ""
            };

            let cause =
                format!("The game {} before it listened on {port}.{advice}", describe(status));
            return Err(run.processes[0].failure(cause));
        }

        if uses.first() != Some(&Use::Listening) {
            let seconds = self.profile.listen_time.as_secs();
            return if now < run.began + self.profile.listen_time {
                Ok(())
            } else {
                Err(run.processes[0]
                    .failure(format!("The game did not listen on {port} within {seconds} s.")))
            };
        }

        if now < *run.reached.get_or_insert(now) + TIME_FOR_OTHER_PORTS && uses.contains(&Use::Free)
        {
            return Ok(());
        }

        let ports = run.ports.clone();
        self.launch_beside_server(snapshot, round)?;
        for (port, number) in self.profile.ports.iter().zip(ports) {
            self.session
                .forward_port(&port.name, number)
                .map_err(|error| Failure::new(error.to_string()))?;
        }

        self.session
            .change_world(|world| world.edit::<Round>().phase = Phase::Open)
            .or_log("change the round");
        self.report(round.id, Standing::Playing);
        Ok(())
    }

    /// The host's own copy, if `host` is a dedicated server. Returns whether it launched one.
    pub(super) fn launch_beside_server(
        &mut self,
        snapshot: &Snapshot,
        round: &Round,
    ) -> Result<bool, Failure> {
        let line = self.profile.guest.as_ref().filter(|_| self.profile.is_dedicated);
        let Some((line, run)) = line.zip(self.run.as_ref().filter(|run| run.processes.len() == 1))
        else {
            return Ok(false);
        };

        let player = self.start(line, snapshot, round, &run.ports)?;
        if let Some(run) = &mut self.run {
            run.processes.push(player);
        }
        Ok(true)
    }

    /// Gives how the round has ended, once it has.
    fn watch(&mut self) -> Option<Option<Failure>> {
        let now = self.now;
        let run = self.run.as_mut()?;

        // A crash of the host's own copy is no reason to stop a server that others are playing on.
        if let Some(ProcessState::Ended(status)) =
            run.processes.get_mut(1).map(|player| player.state_at(now))
            && !status.success()
        {
            let round = run.round;
            let cause = format!("The game {}. Its server goes on.", describe(status));
            let failure = run.processes.remove(1).failure(cause);
            self.report_failure(round, failure);
            return None;
        }

        if let Some(ending) = run.ending(now) {
            return Some(ending);
        }

        // Of a launcher's game, only the ports can be seen.
        if run.processes[0].state_at(now) != ProcessState::HandedOver {
            return None;
        }

        let is_gone =
            self.check_ports(now, RUNNING_CHECK_INTERVAL)?.iter().all(|used| *used == Use::Free);
        let run = self.run.as_mut()?;
        run.absences = if is_gone { run.absences + 1 } else { 0 };
        (run.absences >= ABSENCES_TO_END).then_some(None)
    }

    /// Brings everyone back to the lobby, once the host's game is gone.
    pub(super) fn end_round(&mut self) {
        self.session.return_to_lobby().or_log("return to the lobby");
        let end = |world: &mut partyline_net::WorldMut| {
            if world.try_get::<Round>().is_some_and(|round| round.phase != Phase::Lobby) {
                round::end(world);
            }
        };
        self.session.change_world(end).or_log("end the round");
    }
}
