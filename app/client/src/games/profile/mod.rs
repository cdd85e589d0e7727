//! A game profile: how to launch one program as host and as guest.

mod file;
mod ports;
mod program;

use std::{path::PathBuf, time::Duration};

use partyline_net::{Game, Protocol, SessionError, Text};

use super::{
    private_lan,
    template::{Placeholder, Template},
};
use crate::FileError;
pub(super) use program::Program;

#[derive(Debug, Clone)]
pub struct Port {
    pub name: String,
    pub protocol: Protocol,
    pub number: Option<u16>,
    /// The position of the first port of those that move with it, which may be its own.
    pub(super) leader: usize,
    /// How far its number is from that one's.
    pub(super) offset: i32,
}

#[derive(Debug, Clone)]
pub struct GameOption {
    pub name: String,
    pub label: Text,
    /// Each value, and what players see of it.
    pub values: Vec<(String, Text)>,
    pub default: usize,
}

/// Which of a profile's two commands a process runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    Host,
    Guest,
}

impl Side {
    pub fn word(self) -> &'static str {
        match self {
            Self::Host => "host",
            Self::Guest => "guest",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum StopSignal {
    Term,
    Int,
    Hup,
    Quit,
    Usr1,
    Usr2,
}

/// How a game is asked to end, and how long it may take.
#[derive(Debug, Clone)]
pub(super) struct Stop {
    pub time: Duration,
    pub signal: StopSignal,
    /// Whole lines for its standard input, in place of the signal.
    pub input: Option<String>,
    /// Whether it gets the signal after all if it leaves that unread, as a player's copy may.
    pub may_have_no_console: bool,
}

#[derive(Debug, Clone)]
pub(super) struct CommandLine {
    pub program: PathBuf,
    pub arguments: Vec<Template>,
}

/// How to launch one program as host and as guest.
#[derive(Debug, Clone)]
pub struct GameProfile {
    pub(crate) game: Game,
    /// The most players that it takes.
    pub max_players: u8,
    /// Set if its file asks for more than a party holds.
    pub(crate) too_many_players: Option<FileError>,
    /// The ports that it is played on.
    pub ports: Vec<Port>,
    /// What the host can choose.
    pub options: Vec<GameOption>,
    /// Whether someone can join in mid-round.
    pub late_join: bool,
    /// None for one that is built in.
    pub file: Option<PathBuf>,
    /// Whether it runs on the party's private LAN, where a machine can have one.
    pub is_private: bool,
    /// None for a game on the private LAN that the host starts by hand too.
    pub(super) host: Option<CommandLine>,
    /// None for a game that guests start themselves.
    pub(super) guest: Option<CommandLine>,
    pub(super) folder: Option<PathBuf>,
    pub(super) env: Vec<(String, Template)>,
    pub(super) is_launcher: bool,
    pub(super) is_dedicated: bool,
    pub(super) listen_time: Duration,
    pub(super) ready_text: Option<String>,
    pub(super) stop: Stop,
    /// Where a relative path starts, if there is no working folder.
    base: PathBuf,
    install: Text,
}

impl GameProfile {
    /// What guests match it by.
    pub fn id(&self) -> &str {
        &self.game.manifest().game_id
    }

    /// Its name, for people.
    pub fn name(&self) -> &str {
        &self.game.manifest().game_name
    }

    /// What a session runs for it.
    pub fn game(&self) -> &Game {
        &self.game
    }

    /// The most players that it takes.
    pub fn max_players(&self) -> u8 {
        self.max_players
    }

    /// Says what keeps this machine from hosting it with all the seats that it names.
    pub fn check_hostable(&self) -> Result<(), SessionError> {
        match &self.too_many_players {
            Some(fault) => {
                Err(SessionError::Invalid(format!("{fault}. Lower it, or host with --max.").into()))
            }
            None => self.check_installed(true),
        }
    }

    /// What is wrong with its file, though it has loaded.
    pub fn fault(&self) -> Option<&FileError> {
        self.too_many_players.as_ref()
    }

    /// Says what keeps this machine from launching it, as host or as guest.
    pub fn check_installed(&self, as_host: bool) -> Result<(), SessionError> {
        self.check_network()?;
        let host = self.host.as_ref().filter(|_| as_host);
        let guest = self.guest.as_ref().filter(|_| !as_host || self.is_dedicated);
        for line in host.into_iter().chain(guest) {
            self.find(line).map_err(|why| SessionError::Unavailable(why.into()))?;
        }
        Ok(())
    }

    /// Says why, if it has no ports to forward and this machine can have no private LAN.
    pub fn check_network(&self) -> Result<(), SessionError> {
        if !self.ports.is_empty() {
            return Ok(());
        }
        private_lan::check().map_err(|why| {
            let text = format!(
                "{} needs a private LAN, which this machine cannot have. {why}",
                self.name()
            );
            SessionError::Unavailable(text.into())
        })
    }

    /// Whether it has no commands, so that each player runs a program of their own choice.
    pub fn is_started_by_hand(&self) -> bool {
        self.host.is_none()
    }

    /// Gives the value that a choice means. It may be given by its label, in any letter case.
    pub fn check_option(&self, name: &str, value: &str) -> Result<(usize, String), SessionError> {
        let refuse = |why: String, known: Vec<&str>| {
            let known = if known.is_empty() {
                "It has none".into()
            } else {
                format!("There is: {}", known.join(", "))
            };
            SessionError::Invalid(format!("{why}. {known}.").into())
        };

        let position = self
            .options
            .iter()
            .position(|option| option.name.eq_ignore_ascii_case(name))
            .ok_or_else(|| {
                refuse(
                    format!("{} has no option `{name}`", self.name()),
                    self.options.iter().map(|option| option.name.as_str()).collect(),
                )
            })?;

        let values = &self.options[position].values;
        let alike = || {
            values.iter().find(|(other, label)| {
                other.eq_ignore_ascii_case(value) || label.eq_ignore_ascii_case(value)
            })
        };
        let (found, _) =
            values.iter().find(|(other, _)| other == value).or_else(alike).ok_or_else(|| {
                refuse(
                    format!("The option `{name}` has no value `{value}` here"),
                    values.iter().map(|(value, _)| value.as_str()).collect(),
                )
            })?;
        Ok((position, found.clone()))
    }

    /// Whether guests have to type the address into the game.
    pub fn is_joined_from_its_menu(&self) -> bool {
        let has_address = self.is_told_port(Side::Guest, 0);
        let has_fixed_port = self.ports.first().is_none_or(|port| port.number.is_some());
        !(has_address || (has_fixed_port && self.is_told(Side::Guest, &Placeholder::Host)))
    }

    pub(super) fn command(&self, side: Side) -> Option<&CommandLine> {
        match side {
            Side::Host => self.host.as_ref(),
            Side::Guest => self.guest.as_ref(),
        }
    }

    /// Whether that command, or the environment that it gets, has this placeholder.
    pub(super) fn is_told(&self, side: Side, placeholder: &Placeholder) -> bool {
        let env = self.env.iter().map(|(_, value)| value);
        self.command(side).is_some_and(|line| {
            line.arguments.iter().chain(env).any(|word| word.names(placeholder))
        })
    }

    /// Whether it is told any port that moves with this one.
    pub(super) fn is_told_port(&self, side: Side, leader: usize) -> bool {
        let group = (0..self.ports.len()).filter(|port| self.ports[*port].leader == leader);
        let mut names =
            group.flat_map(|port| [Placeholder::Port(port), Placeholder::Address(port)]);
        names.any(|placeholder| self.is_told(side, &placeholder))
    }

    pub(super) fn find(&self, line: &CommandLine) -> Result<Program, String> {
        Program::find(&line.program, self.folder.as_deref(), &self.base).map_err(|what| {
            format!("{} is not installed: {what}. {}", self.name(), self.install).trim_end().into()
        })
    }
}
