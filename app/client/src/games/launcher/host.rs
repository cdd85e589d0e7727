//! The host's part: it begins a round, opens it once its game listens, and ends it with its game.

use std::time::{Duration, SystemTime};

use partyline_net::{HostChange, OrLog, Protocol, Slot, Snapshot};

use super::{LauncherState, LocalRun, describe};
use crate::{
    Output, Standing,
    games::{
        Failure, Phase, Round, fence::Fence, numbering, output, private_lan, process::ProcessState,
        profile::Side, round,
    },
};

/// Beside `stop_seconds`, for a game that was left behind to be killed.
const TIME_TO_KILL: Duration = Duration::from_secs(3);
const TIME_TO_CONNECT: Duration = Duration::from_secs(10);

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
            Phase::Lobby if self.awaits_options => None,
            Phase::Lobby if is_playing && self.awaits_an_earlier_game() => None,
            Phase::Lobby if is_playing && !self.is_leaving => {
                self.launch_as_host(snapshot).err().map(Some)
            }
            Phase::Lobby => None,
            _ if self.run.is_none() => return self.end_round(),
            Phase::Launching if is_playing => self.open_when_ready(snapshot, round).err().map(Some),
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

    /// The game of a Partyline that was killed may still be saving, and hold its ports.
    fn awaits_an_earlier_game(&mut self) -> bool {
        if self.last_round.is_some() || !output::is_in_use(&self.log_of(Side::Host.word())) {
            return false;
        }

        let since = *self.earlier_game_seen.get_or_insert_with(|| {
            let notice = "The game from Partyline's last run is still closing. The round starts when it has.";
            self.outputs.push(Output::Notice(notice.into()));
            self.now
        });
        self.now < since + self.profile.stop_time + TIME_TO_KILL
    }

    fn launch_as_host(&mut self, snapshot: &Snapshot) -> Result<(), Failure> {
        let round = self.session.change_world(round::begin)?;
        // Some disks keep a file's time only to two seconds.
        self.launched_at = Some(SystemTime::now() - Duration::from_secs(2));
        let mut run = self.begin_run(&round);
        // This one ends the round if the launch fails.
        self.run = Some(LocalRun::new(&round, self.now));

        run.has_server = self.profile.is_dedicated;
        match self.profile.is_private.then(|| private_lan::open(Slot::HOST)) {
            Some(Ok(lan)) => run.lan = Some(lan),
            Some(Err(why)) if self.profile.ports.is_empty() => return Err(why.into()),
            Some(Err(why)) if cfg!(target_os = "linux") => {
                let notice = format!("{why} So the game has no private LAN.");
                self.outputs.push(Output::Notice(notice.into()));
            }
            _ => {}
        }
        run.fence = (run.lan.is_none() && !self.profile.is_open).then(Fence::default);

        // Guests must not be let through to whatever else has a port.
        let taken = run.sockets();
        run.ports = numbering::choose(&self.profile, Side::Host, &[], |protocol, number| {
            taken.listener(protocol, number).is_none()
        })?;
        self.join_lan(&run)?;

        let server = self.start(Side::Host, snapshot, &round, &run)?;
        run.processes.extend(server);
        self.run = Some(run);
        Ok(())
    }

    fn open_when_ready(&mut self, snapshot: &Snapshot, round: &Round) -> Result<(), Failure> {
        let Some(run) = &mut self.run else { return Ok(()) };
        if !run.is_ready(&self.profile, self.now)? {
            self.watch_fence()?;
            return self.tend_founder(snapshot, round);
        }
        self.mend_fence()?;

        let is_fenced = |run: &&mut LocalRun| !run.fence.as_ref().is_some_and(Fence::has_a_gap);
        let Some(run) = self.run.as_mut().filter(is_fenced) else { return Ok(()) };
        run.is_open = true;
        let ports = run.ports.clone();
        let is_private = run.lan.is_some();
        self.launch_beside_server(snapshot, round)?;
        self.forward_ports()?;

        self.session.change_world(|world| {
            let round = world.edit::<Round>();
            round.phase = Phase::Open;
            round.ports = ports;
            round.is_private = is_private;
        })?;
        self.report(round.id, Standing::Playing);
        Ok(())
    }

    /// A founder goes in before the guests, as soon as the server listens.
    fn tend_founder(&mut self, snapshot: &Snapshot, round: &Round) -> Result<(), Failure> {
        let now = self.now;
        let is_due =
            |run: &&mut LocalRun| run.serving.is_listening && self.profile.founder.is_some();
        let Some(run) = self.run.as_mut().filter(is_due) else { return Ok(()) };

        if let Some(founder) = run.processes.get_mut(1) {
            if let ProcessState::Ended(status) = founder.state_at(now) {
                let cause = format!("The host's game {} before it was in.", describe(status));
                return Err(founder.failure(cause));
            }

            // A guest can launch a game again that hangs as it starts. Nobody could do that for this one.
            let is_tcp =
                self.profile.ports.first().is_some_and(|port| port.protocol == Protocol::Tcp);
            if !is_tcp || now < run.founder_due || run.has_a_caller() {
                return Ok(());
            }
            tracing::debug!("the host's own copy has not connected, and is started again");
            run.processes.truncate(1);
        }

        // Each try has longer, in case the game is only slow.
        run.founder_due = now + TIME_TO_CONNECT + (now - run.began);
        self.launch_beside_server(snapshot, round).map(drop)
    }

    /// They are forwarded on a private LAN too, for the guests who cannot have one.
    fn forward_ports(&self) -> Result<(), Failure> {
        let Some(run) = &self.run else { return Ok(()) };
        for ((port, number), target) in
            self.profile.ports.iter().zip(&run.ports).zip(&run.serving.targets)
        {
            match target {
                Some(address) => self.session.forward_port_to(&port.name, *address)?,
                None => self.session.forward_port(&port.name, *number)?,
            }
        }
        Ok(())
    }

    /// The host's own copy, if `host` is a dedicated server. Returns whether it launched one.
    pub(super) fn launch_beside_server(
        &mut self,
        snapshot: &Snapshot,
        round: &Round,
    ) -> Result<bool, Failure> {
        let Some(run) = self.run.as_ref().filter(|run| run.has_server && run.processes.len() == 1)
        else {
            return Ok(false);
        };

        let is_first = round.phase == Phase::Launching && self.profile.founder.is_some();
        let side = if is_first { Side::Founder } else { Side::Guest };
        let player = self.start(side, snapshot, round, run)?;
        if let Some(run) = &mut self.run {
            run.processes.extend(player);
        }
        Ok(true)
    }

    /// Gives how the round has ended, once it has.
    fn watch(&mut self) -> Option<Option<Failure>> {
        if let Err(failure) = self.watch_fence() {
            return Some(Some(failure));
        }

        let now = self.now;
        let run = self.run.as_mut()?;

        // A crash of the host's own copy is no reason to stop a server that others are playing on.
        if let Some(ProcessState::Ended(status)) =
            run.processes.get_mut(1).map(|player| player.state_at(now))
            && (!status.success() || self.profile.keeps_server)
        {
            let round = run.round;
            let own_copy = run.processes.remove(1);
            if status.success() {
                self.report(round, Standing::Out);
                let notice = "Your game has closed. Its server goes on until you end the round.";
                self.outputs.push(Output::Notice(notice.into()));
            } else {
                let cause = format!("The game {}. Its server goes on.", describe(status));
                self.report_failure(round, own_copy.failure(cause));
            }
            return None;
        }

        if let Some(ending) = run.ending(now) {
            return Some(ending);
        }

        let targets = run.serving.targets.clone();
        if run.has_lost_its_ports(&self.profile, now) {
            let server = &mut run.processes[0];
            return Some(match server.state_at(now) {
                ProcessState::HandedOver(status) if !status.success() => {
                    Some(server.failure(format!("The game {}.", describe(status))))
                }
                _ => None,
            });
        }

        let has_moved = run.serving.targets != targets;
        has_moved.then(|| self.forward_ports().err()).flatten().map(Some)
    }

    /// Brings everyone back to the lobby, once the host's game is gone.
    pub(super) fn end_round(&mut self) {
        self.session.return_to_lobby().or_log("return to the lobby");

        // The next round goes on with what this one has saved.
        let options = self.profile.options.iter();
        let saves: Vec<_> = match self.launched_at.take() {
            Some(time) => options.filter_map(|it| self.profile.newest_save(it, time)).collect(),
            None => Vec::new(),
        };

        let end = |world: &mut partyline_net::WorldMut| {
            if world.try_get::<Round>().is_some_and(|round| round.phase != Phase::Lobby) {
                round::end(world);
                for save in saves {
                    world.edit::<Round>().set(save);
                }
            }
        };
        self.session.change_world(end).or_log("end the round");
    }
}
