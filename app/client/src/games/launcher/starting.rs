//! Starting a profile's commands, and the programs that a player runs on the private LAN.

use std::{net::Ipv4Addr, path::PathBuf};

use partyline_net::{SessionError, Slot, Snapshot, private_lan};

use super::{LauncherState, LocalRun, describe, invalid};
use crate::{
    Output,
    games::{
        Failure, Round,
        process::{Launch, Process, ProcessState},
        profile::{Program, Side},
        template::{Template, Values},
        words,
    },
};

const MOST_PROGRAMS: usize = 8;

impl LocalRun {
    pub(super) fn hosts_address(&self) -> Ipv4Addr {
        if self.lan.is_some() { private_lan::address_of(Slot::HOST) } else { Ipv4Addr::LOCALHOST }
    }
}

impl LauncherState {
    pub(super) fn log_of(&self, what: &str) -> PathBuf {
        self.logs.join(format!("{}-{what}.log", self.profile.id()))
    }

    /// This player's name by the game's rules, with a number if someone before them has it too.
    fn name_in_game(&self, snapshot: &Snapshot) -> String {
        let rules = &self.profile.name_rules;
        let own = self.session.name();
        let plain = rules.fit(&own, None);
        let Some(me) = snapshot.me() else { return plain };

        // The seat's name is the host's word, so it only shows that another player has this one.
        let mut others = snapshot.lobby.iter().flat_map(|lobby| &lobby.players);
        let is_taken = me.name != own
            || others.any(|other| {
                other.slot < me.slot && rules.fit(&other.name, None).eq_ignore_ascii_case(&plain)
            });
        rules.fit(&own, is_taken.then_some(me.slot.number() + 1))
    }

    fn values(&self, snapshot: &Snapshot, round: &Round, run: &LocalRun) -> Values {
        let name = self.name_in_game(snapshot);
        self.profile.values(run.hosts_address(), &run.ports, round.players, name)
    }

    /// Gives none if the profile has no such command.
    pub(super) fn start(
        &self,
        side: Side,
        snapshot: &Snapshot,
        round: &Round,
        run: &LocalRun,
    ) -> Result<Option<Process>, Failure> {
        let values = self.values(snapshot, round, run);
        let launch =
            self.profile.prepare(side, &round.options, values, self.log_of(side.word()))?;
        launch.map(|launch| Process::start(launch, run.lan.as_ref())).transpose()
    }

    /// Runs what this player has typed, on the private LAN.
    pub(super) fn run_program(&mut self, typed: &str) -> Result<(), SessionError> {
        let snapshot = self.session.snapshot();
        let playing = self.run.as_ref().filter(|run| run.closing.is_none() && run.lan.is_some());
        let Some((run, round)) = playing.zip(Round::of(&snapshot)) else {
            return Err(invalid(
                "This machine is not on a private LAN. Play a round of the game `lan`, or of a profile that has one.",
            ));
        };

        let is_free = |number: &usize| run.programs.iter().all(|(other, _)| other != number);
        let number = (1..=MOST_PROGRAMS).find(is_free);
        let number = number
            .ok_or_else(|| invalid(&format!("{MOST_PROGRAMS} programs are running already.")))?;
        let words = words::split(typed);
        let (name, words) = words.split_first().ok_or_else(|| invalid("Name a program to run."))?;

        let values = self.values(&snapshot, round, run);
        let ports: Vec<_> = self.profile.ports.iter().map(|port| port.name.as_str()).collect();
        let mut arguments = Vec::new();
        for word in words {
            let template = Template::parse(word, &ports, &[]);
            arguments.push(
                template
                    .map_err(|why| invalid(&format!("That cannot be run: {why}.")))?
                    .fill(&values),
            );
        }

        let here = std::env::current_dir().unwrap_or_default();
        let program = Program::find(values.variables.expand(name).as_ref(), None, &here);
        let program = program.map_err(|what| invalid(&format!("That cannot be run: {what}.")))?;
        let log = self.log_of(&format!("program-{number}"));
        let mut launch = Launch::new(program, arguments, &self.profile.data, log);
        launch.stop.time = self.profile.stop_time;

        let process = Process::start(launch, run.lan.as_ref()).map_err(|it| invalid(&it.detail))?;
        if let Some(run) = &mut self.run {
            run.programs.push((number, process));
        }
        Ok(())
    }

    /// Such a program's end is no end of the round.
    pub(super) fn watch_programs(&mut self) {
        let Some(run) = self.run.as_mut().filter(|run| run.closing.is_none()) else { return };
        run.programs.retain_mut(|(_, process)| {
            let ProcessState::Ended(status) = process.state_at(self.now) else { return true };
            if !status.success() {
                let last = process.failure(String::new()).output.pop().unwrap_or_default();
                let notice = format!("The program {}. {last}", describe(status));
                self.outputs.push(Output::Notice(notice.trim_end().into()));
            }
            false
        });
    }
}
