//! Starting a profile's commands, and the programs that a player runs on the private LAN.

use std::{net::Ipv4Addr, path::PathBuf};

use partyline_net::{SessionError, Slot, Snapshot, private_lan};

use super::{LauncherState, LocalRun, describe, invalid};
use crate::{
    Output,
    games::{
        Failure, Round, library,
        process::{Launch, Process, ProcessState},
        profile::{Program, Side, Stop, StopSignal},
        template::{Placeholder, Template, Values},
        variables::Variables,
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

    /// The options are left empty.
    fn values(&self, snapshot: &Snapshot, round: &Round, run: &LocalRun) -> Values {
        // The seat's name is the host's word, so it only shows that another player has this one.
        let own = self.session.name();
        let name = match snapshot.me().filter(|me| me.name != own) {
            Some(me) => format!("{own} {}", me.slot.number() + 1),
            None => own.to_string(),
        };

        Values {
            host: run.hosts_address(),
            ports: run.ports.clone(),
            options: vec![String::new(); self.profile.options.len()],
            variables: Variables::of_this_process(),
            players: round.players.clamp(1, self.profile.max_players),
            name,
        }
    }

    /// Gives none if the profile has no such command.
    pub(super) fn start(
        &self,
        side: Side,
        snapshot: &Snapshot,
        round: &Round,
        run: &LocalRun,
    ) -> Result<Option<Process>, Failure> {
        let profile = &self.profile;
        let Some(line) = profile.command(side) else { return Ok(None) };

        let mut values = self.values(snapshot, round, run);
        for (position, option) in profile.options.iter().enumerate() {
            if profile.is_told(side, &Placeholder::Option(position)) {
                let value =
                    round.value_of(&option.name).unwrap_or(&option.values[option.default].0);
                // The error lists this profile's own values, which may be paths.
                let (_, own) = profile.check_option(&option.name, value).map_err(|error| {
                    let cause =
                        format!("The option `{}` has no value `{value}` there.", option.name);
                    Failure::with_detail(cause, error.to_string())
                })?;
                values.options[position] = own;
            }
        }

        let missing = |why| Failure::with_detail("The game is not installed.", why);
        let launch = Launch {
            program: profile.find(line).map_err(missing)?,
            arguments: line.arguments.iter().map(|argument| argument.fill(&values)).collect(),
            env: profile
                .env
                .iter()
                .map(|(name, value)| (name.clone(), value.fill(&values)))
                .collect(),
            log: self.log_of(side.word()),
            stop: Stop { may_have_no_console: side == Side::Guest, ..profile.stop.clone() },
            is_launcher: profile.is_launcher,
            is_listened_to: side == Side::Host && profile.ready_text.is_some(),
        };
        Process::start(launch, run.lan.as_ref()).map(Some)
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
        let words = library::split_arguments(typed);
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
        let launch = Launch {
            program: program.map_err(|what| invalid(&format!("That cannot be run: {what}.")))?,
            arguments,
            env: Vec::new(),
            log: self.log_of(&format!("program-{number}")),
            stop: Stop { signal: StopSignal::Term, input: None, ..self.profile.stop },
            is_launcher: false,
            is_listened_to: false,
        };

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
