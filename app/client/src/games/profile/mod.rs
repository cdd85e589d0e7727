//! A game profile: how to launch one program as host and as guest.

mod file;

use std::{path::PathBuf, time::Duration};

use partyline_net::{Game, Protocol, SessionError, Text};

use super::template::Template;
use crate::FileError;

/// Debian puts games here, and leaves it out of some users' `PATH`.
const GAME_FOLDERS: &[&str] = if cfg!(unix) { &["/usr/games", "/usr/local/games"] } else { &[] };

#[derive(Debug, Clone)]
pub struct Port {
    pub name: String,
    pub protocol: Protocol,
    pub number: Option<u16>,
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
}

#[derive(Debug, Clone)]
pub(super) struct CommandLine {
    pub side: Side,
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
    pub(super) host: CommandLine,
    /// None for a game that guests start themselves.
    pub(super) guest: Option<CommandLine>,
    pub(super) folder: Option<PathBuf>,
    pub(super) env: Vec<(String, Template)>,
    pub(super) is_launcher: bool,
    pub(super) is_dedicated: bool,
    pub(super) listen_time: Duration,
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
        let guest = self.guest.as_ref().filter(|_| !as_host || self.is_dedicated);
        let mut needed = as_host.then_some(&self.host).into_iter().chain(guest);
        needed
            .try_for_each(|line| self.find(line).map(drop))
            .map_err(|why| SessionError::Unavailable(why.into()))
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
        !self.guest_is_told(0)
    }

    pub(super) fn guest_is_told(&self, port: usize) -> bool {
        let env = self.env.iter().map(|(_, value)| value);
        self.guest.as_ref().is_some_and(|guest| {
            guest.arguments.iter().chain(env).any(|word| word.names_port(port))
        })
    }

    pub(super) fn find(&self, line: &CommandLine) -> Result<PathBuf, String> {
        let start = self.folder.as_ref().unwrap_or(&self.base);
        let missing = |what: String| {
            format!("{} is not installed: {what}. {}", self.name(), self.install)
                .trim_end()
                .to_owned()
        };
        if let Some(folder) = self.folder.as_ref().filter(|folder| !folder.is_dir()) {
            return Err(missing(format!("there is no folder {}", folder.display())));
        }

        let on_path = std::env::var_os("PATH").unwrap_or_default();
        let folders = self
            .folder
            .iter()
            .cloned()
            .chain(std::env::split_paths(&on_path))
            .chain(GAME_FOLDERS.iter().map(Into::into));
        let folders = std::env::join_paths(folders.chain([self.base.clone()])).unwrap_or(on_path);
        let beside_the_profile = |_| which::which_in(&line.program, Some(&folders), &self.base);

        which::which_in(&line.program, Some(&folders), start).or_else(beside_the_profile).map_err(
            |_| {
                let state = if start.join(&line.program).is_file() {
                    "is not marked as executable"
                } else {
                    "was not found"
                };
                missing(format!("{} {state}", line.program.display()))
            },
        )
    }
}
