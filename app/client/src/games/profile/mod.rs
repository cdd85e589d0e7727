//! A game profile: how to launch one program as host and as guest.

mod command;
mod launch;
mod options;
mod own_files;
mod player_name;
mod ports;
mod program;
mod reading;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use partyline_net::{Game, Protocol, SessionError, Text};

use super::{
    private_lan,
    template::{Placeholder, Template},
};
use crate::FileError;
use command::CommandLine;
pub use options::{Choice, GameOption, LONGEST_TEXT};
pub(super) use program::Program;

/// At the start of a folder's path, it stands for the game's own folder.
const DATA: &str = "{data}";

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

/// Which of a profile's commands a process runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    Host,
    Guest,
    /// The host's own copy, where it is the first into a dedicated server.
    Founder,
}

impl Side {
    pub fn word(self) -> &'static str {
        match self {
            Self::Host => "host",
            Self::Guest | Self::Founder => "guest",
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

impl Default for Stop {
    fn default() -> Self {
        let time = Duration::from_secs(60);
        Self { time, signal: StopSignal::Term, input: None, may_have_no_console: false }
    }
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
    /// Whether the host's own network may reach it, past the party's admission.
    pub(super) is_open: bool,
    /// What players do inside the game, once it has opened.
    pub hint: Text,
    /// The name or the path of its icon, if that is not its program's name.
    icon: Option<String>,
    /// Its file's text.
    pub(super) source: Arc<str>,
    /// The folder of its worlds and its own files.
    pub(super) data: PathBuf,
    /// None for a game on the private LAN that the host starts by hand too.
    pub(super) host: Option<CommandLine>,
    /// None for a game that guests start themselves.
    pub(super) guest: Option<CommandLine>,
    pub(super) founder: Option<CommandLine>,
    files: Vec<own_files::OwnFile>,
    pub(super) name_rules: player_name::NameRules,
    pub(super) folder: Option<PathBuf>,
    pub(super) env: Vec<(String, Template)>,
    pub(super) is_launcher: bool,
    pub(super) is_dedicated: bool,
    /// Whether a dedicated server runs on when the host's own copy has ended.
    pub(super) keeps_server: bool,
    pub(super) listen_time: Duration,
    pub(super) ready_text: Option<String>,
    pub(super) stop_time: Duration,
    stop_signal: StopSignal,
    stop_input: Option<Template>,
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
        let founder = self.founder.as_ref().filter(|_| as_host);
        for line in host.into_iter().chain(guest).chain(founder) {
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

    /// The PNG file of its icon, if the system has one.
    pub fn icon(&self) -> Option<PathBuf> {
        let program = self.guest.as_ref().or(self.host.as_ref()).and_then(|it| self.find(it).ok());
        let programs = program.and_then(|program| match program.flatpak {
            Some(flatpak) => Some(flatpak.id),
            None => Some(program.path.file_stem()?.to_str()?.into()),
        });
        self.icon.iter().chain(&programs).find_map(|name| super::installed::find_icon(name))
    }

    /// The folder of its worlds and its own files. It is made when the game is first launched.
    pub fn data_folder(&self) -> &Path {
        &self.data
    }

    fn resolve(&self, folder: &Path) -> PathBuf {
        folder.strip_prefix(DATA).map_or_else(|_| folder.into(), |rest| self.data.join(rest))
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
            Side::Founder => self.founder.as_ref(),
        }
    }

    /// Whether that command, or the environment or the files that it gets, has this placeholder.
    pub(super) fn is_told(&self, side: Side, placeholder: &Placeholder) -> bool {
        let env = self.env.iter().map(|(_, value)| value);
        let files = self.files.iter().filter(|file| file.is_for(side)).map(|file| &file.text);
        self.command(side).is_some_and(|line| {
            line.names(placeholder) || env.chain(files).any(|text| text.names(placeholder))
        })
    }

    /// Whether it is told any port that moves with this one.
    pub(super) fn is_told_port(&self, side: Side, leader: usize) -> bool {
        let group = (0..self.ports.len()).filter(|port| self.ports[*port].leader == leader);
        let mut names =
            group.flat_map(|port| [Placeholder::Port(port), Placeholder::Address(port)]);
        names.any(|placeholder| self.is_told(side, &placeholder))
    }

    fn find(&self, line: &CommandLine) -> Result<Program, String> {
        let folder = self.folder.as_deref().filter(|folder| !folder.starts_with(DATA));
        let mut first_trouble = None;
        for name in &line.programs {
            match Program::find(name, folder, &self.base) {
                Ok(program) => return Ok(program),
                Err(what) => first_trouble = first_trouble.or(Some(what)),
            }
        }

        let what = first_trouble.unwrap_or_default();
        Err(format!("{} is not installed: {what}. {}", self.name(), self.install).trim_end().into())
    }
}
