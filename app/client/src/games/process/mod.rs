//! One launched program, with whatever it starts.

#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(not(unix), path = "windows/mod.rs")]
mod control;

use std::{
    ffi::OsString,
    io,
    path::{Path, PathBuf},
    process::{Child, Command, ExitStatus},
    time::Duration,
};

use control::Control;
use partyline_net::{OrLog, private_lan::Namespace, provider::EosSettings};

use super::{
    Failure,
    output::OutputLog,
    profile::{Program, Stop},
};

/// With these a game would pass for Partyline with Steam.
const STEAM_VARIABLES: [&str; 3] = ["SteamAppId", "SteamGameId", "SteamOverlayGameId"];
/// udev's news of a pad that is plugged in does not reach a namespace. With these, libraries watch `/dev/input`.
const PAD_VARIABLES: [&str; 2] = ["SDL_JOYSTICK_DISABLE_UDEV", "GILRS_DISABLE_UDEV"];
const LOOK_INTERVAL: Duration = Duration::from_millis(250);
/// A process may start another just as it ends, and that one takes a moment to show whose it is.
const TIME_TO_SHOW_UP: Duration = Duration::from_millis(200);
/// A guest's copy that has not read the profile's `stop_input` by then has no console.
const TIME_TO_READ_INPUT: Duration = Duration::from_secs(2);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum ProcessState {
    Running,
    /// The first process has exited, and the game goes on in another.
    HandedOver(ExitStatus),
    Ended(ExitStatus),
}

pub(super) fn describe(status: ExitStatus) -> String {
    status.code().map_or_else(
        || format!("was stopped by {status}"),
        |code| format!("ended with status {code}"),
    )
}

#[derive(Clone, Copy)]
enum Asked {
    NotYet,
    /// With the number of lines that have been typed.
    ByInput {
        at: Duration,
        lines: usize,
    },
    BySignal,
}

/// All that it takes to start a program.
pub(super) struct Launch {
    pub program: Program,
    pub arguments: Vec<OsString>,
    pub env: Vec<(String, OsString)>,
    pub log: PathBuf,
    pub stop: Stop,
    /// It starts the game where that cannot be seen.
    pub is_launcher: bool,
    /// Something waits for a line of its output.
    pub is_listened_to: bool,
}

impl Launch {
    /// One with no variables of its own, which is stopped in the usual way.
    pub fn new(program: Program, arguments: Vec<OsString>, data: &Path, log: PathBuf) -> Self {
        let sandbox = program.flatpak.iter().flat_map(|flatpak| flatpak.arguments(data));
        Self {
            arguments: sandbox.chain(arguments).collect(),
            program,
            env: Vec::new(),
            log,
            stop: Stop::default(),
            is_launcher: false,
            is_listened_to: false,
        }
    }

    fn command(&self, lan: Option<&Namespace>) -> Command {
        // Most programs keep their output to themselves until there is a lot, unless it goes to a terminal.
        let stdbuf =
            (self.is_listened_to && cfg!(unix)).then(|| which::which("stdbuf").ok()).flatten();
        let mut command = Command::new(stdbuf.as_ref().unwrap_or(&self.program.path));
        if stdbuf.is_some() {
            command.arg("-oL").arg(&self.program.path);
        }
        if self.is_listened_to {
            command.env("PYTHONUNBUFFERED", "1");
        }

        command.args(&self.arguments);
        if let Some(folder) = &self.program.folder {
            command.current_dir(folder);
        }
        if let Some(lan) = lan {
            lan.enclose(command.envs(PAD_VARIABLES.map(|name| (name, "1"))));
        }

        for (name, _) in std::env::vars_os() {
            let text = name.to_string_lossy();
            if STEAM_VARIABLES.contains(&&*text) || text.starts_with(EosSettings::PREFIX) {
                command.env_remove(&name);
            }
        }
        command.envs(self.env.iter().cloned());
        command
    }
}

/// Dropping it kills whatever is left of it.
pub(super) struct Process {
    child: Child,
    control: Control,
    log: OutputLog,
    stop: Stop,
    is_launcher: bool,
    looked_at: Duration,
    exited: Option<ExitStatus>,
    empty_since: Option<Duration>,
    /// Once nothing of it is left its id can be another program's, so it is never signalled again.
    is_gone: bool,
    asked: Asked,
}

impl Process {
    pub fn start(launch: Launch, lan: Option<&Namespace>) -> Result<Self, Failure> {
        let failed = |detail| Failure::with_detail("The game could not be started.", detail);
        let (log, output) = OutputLog::create(&launch.log).map_err(|error| {
            failed(format!("Its log {} could not be written: {error}.", launch.log.display()))
        })?;
        let spawn = || {
            let mut command = launch.command(lan);
            command.stdout(output.try_clone()?).stderr(output.try_clone()?);
            Control::spawn(&mut command, &output, &launch.stop)
        };

        let (child, control) = spawn().map_err(|error| {
            // The program itself was found, so what is missing is its interpreter or its folder.
            let advice = if error.kind() == io::ErrorKind::NotFound && cfg!(unix) {
                " Check the profile's `folder`. A script needs Unix line ends, and \
                 the program that its first line names."
            } else {
                ""
            };
            failed(format!(
                "{} could not be started: {error}.{advice}",
                launch.program.path.display()
            ))
        })?;

        Ok(Self {
            child,
            control,
            log,
            stop: launch.stop,
            is_launcher: launch.is_launcher,
            looked_at: Duration::ZERO,
            exited: None,
            empty_since: None,
            is_gone: false,
            asked: Asked::NotYet,
        })
    }

    pub fn state_at(&mut self, now: Duration) -> ProcessState {
        let has_just_exited = self.exited.is_none() && {
            self.exited = self.child.try_wait().ok().flatten();
            self.exited.is_some()
        };

        let is_awaited = !matches!(self.asked, Asked::NotYet) || self.empty_since.is_some();
        if has_just_exited || is_awaited || now >= self.looked_at + LOOK_INTERVAL {
            self.looked_at = now;
            self.log.keep_within_cap().or_log("cut a game's log");
            if !self.is_gone {
                self.control.refresh();
                let is_empty = self.exited.is_some() && self.control.is_empty();
                self.empty_since = is_empty.then(|| self.empty_since.unwrap_or(now));
                self.is_gone = self.empty_since.is_some_and(|since| now >= since + TIME_TO_SHOW_UP);
            }
        }

        let Some(status) = self.exited else { return ProcessState::Running };
        if !self.is_gone || (status.success() && self.is_launcher) {
            ProcessState::HandedOver(status)
        } else {
            ProcessState::Ended(status)
        }
    }

    /// Whether the game may be running where nothing here can end it, as under a store's client.
    pub fn is_out_of_reach(&mut self, now: Duration) -> bool {
        matches!(self.state_at(now), ProcessState::HandedOver(_)) && self.is_gone
    }

    pub fn has_ended(&mut self, now: Duration) -> bool {
        self.state_at(now);
        self.is_gone
    }

    /// The ids of its processes, where the system lists them.
    pub fn members(&self) -> Vec<u32> {
        self.control.members()
    }

    /// The inode of each of its sockets, with the process that has it.
    pub fn sockets(&self) -> Vec<(u64, u32)> {
        self.control.sockets()
    }

    pub fn has_printed(&mut self, text: &str) -> bool {
        self.log.has_printed(text).is_ok_and(|is_found| is_found)
    }

    /// This cause, which everyone may hear, with the game's last output, which is private.
    pub fn failure(&self, cause: String) -> Failure {
        Failure {
            output: self.log.last_lines(),
            log: Some(self.log.path().into()),
            ..Failure::new(cause)
        }
    }

    /// Some games take one line from each read and leave the rest until more comes, so each line of
    /// `stop_input` waits until the one before has been read. Returns false if typing failed.
    fn type_line(&mut self, position: usize, now: Duration) -> bool {
        let text = self.stop.input.as_deref().unwrap_or_default();
        let Some(line) = text.split_inclusive('\n').nth(position) else { return true };
        self.asked = Asked::ByInput { at: now, lines: position + 1 };
        self.control.type_text(line).is_ok()
    }

    /// Asks it to end. Call it until it [has](Self::has_ended).
    pub fn ask_to_end(&mut self, now: Duration) {
        if self.is_gone {
            return;
        }

        let wants_signal = match (self.asked, &self.stop.input) {
            (Asked::NotYet, Some(_)) => !self.type_line(0, now),
            (Asked::NotYet, None) => true,
            (Asked::ByInput { at, lines }, _) => {
                let is_unread = self.control.has_unread_input();
                let is_ignored =
                    is_unread && self.stop.may_have_no_console && now >= at + TIME_TO_READ_INPUT;
                // Windows cannot tell whether a line has been read.
                is_ignored || ((!is_unread || cfg!(windows)) && !self.type_line(lines, now))
            }
            (Asked::BySignal, _) => false,
        };

        if wants_signal {
            self.asked = Asked::BySignal;
            self.control.signal(self.stop.signal);
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if !self.is_gone {
            self.control.kill();
            self.child.kill().and_then(|()| self.child.wait()).or_log("kill the game");
        }
    }
}
