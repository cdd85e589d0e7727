//! One launched program, with whatever it starts.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(not(unix), path = "windows.rs")]
mod control;

use partyline_net::OrLog;
use std::{
    io,
    path::Path,
    process::{Child, Command, ExitStatus},
    time::Duration,
};

use control::Control;
use partyline_net::provider::EosSettings;

use super::{
    Failure,
    output::OutputLog,
    profile::{CommandLine, Side, Stop},
    template::Values,
};
use crate::GameProfile;

/// With these a game would pass for Partyline with Steam.
const STEAM_VARIABLES: [&str; 3] = ["SteamAppId", "SteamGameId", "SteamOverlayGameId"];
/// A program that exits well this soon, and leaves another running, was a launcher.
const LAUNCHER_TIME: Duration = Duration::from_secs(20);
/// What it started may outlive it by a moment, and have the last word.
const TIME_FOR_LAST_OUTPUT: Duration = Duration::from_millis(300);
/// A guest's copy that has not read the profile's `stop_input` by then has no console.
const TIME_TO_READ_INPUT: Duration = Duration::from_secs(2);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum ProcessState {
    Running,
    /// It was a launcher, and the game goes on in another process.
    HandedOver,
    Ended(ExitStatus),
}

#[derive(Clone, Copy)]
enum Asked {
    NotYet,
    ByInput { at: Duration },
    BySignal,
}

/// Dropping it kills whatever is left of it.
pub(super) struct Process {
    child: Child,
    control: Control,
    log: OutputLog,
    side: Side,
    is_launcher: bool,
    started: Duration,
    exited: Option<(Duration, ExitStatus)>,
    /// Once nothing of it is left its id can be another program's, so it is never signalled again.
    is_gone: bool,
    asked: Asked,
}

fn command_for(
    profile: &GameProfile,
    line: &CommandLine,
    program: &Path,
    values: &Values,
) -> Command {
    let mut command = Command::new(program);
    command.args(line.arguments.iter().map(|argument| argument.fill(values)));
    if let Some(folder) = &profile.folder {
        command.current_dir(folder);
    }

    for (name, _) in std::env::vars_os() {
        let text = name.to_string_lossy();
        if STEAM_VARIABLES.contains(&&*text) || text.starts_with(EosSettings::PREFIX) {
            command.env_remove(&name);
        }
    }
    command.envs(profile.env.iter().map(|(name, value)| (name, value.fill(values))));
    command
}

impl Process {
    pub fn start(
        profile: &GameProfile,
        line: &CommandLine,
        values: &Values,
        logs: &Path,
        now: Duration,
    ) -> Result<Self, Failure> {
        let program = profile
            .find(line)
            .map_err(|why| Failure::with_detail("The game is not installed.", why))?;
        let failed = |detail| Failure::with_detail("The game could not be started.", detail);

        let log_path = logs.join(format!("{}-{}.log", profile.id(), line.side.word()));
        let (log, output) = OutputLog::create(&log_path).map_err(|error| {
            failed(format!("Its log {} could not be written: {error}.", log_path.display()))
        })?;
        let spawn = || {
            let mut command = command_for(profile, line, &program, values);
            Control::spawn(command.stdout(output.try_clone()?).stderr(output))
        };

        let (child, control) = spawn().map_err(|error| {
            // The program itself was found, so what is missing is its interpreter or its folder.
            let advice = if error.kind() == io::ErrorKind::NotFound {
                " Check the profile's `folder`. A script needs Unix line ends, and \
                 the program that its first line names."
            } else {
                ""
            };
            failed(format!("{} could not be started: {error}.{advice}", program.display()))
        })?;

        Ok(Self {
            child,
            control,
            log,
            side: line.side,
            is_launcher: profile.is_launcher,
            started: now,
            exited: None,
            is_gone: false,
            asked: Asked::NotYet,
        })
    }

    pub fn state_at(&mut self, now: Duration) -> ProcessState {
        if let Err(error) = self.log.keep_within_cap() {
            tracing::debug!("a game's log was not cut: {error}");
        }
        self.exited = self.exited.or_else(|| Some((now, self.child.try_wait().ok()??)));
        let Some((at, status)) = self.exited else { return ProcessState::Running };

        self.is_gone = self.is_gone || !self.control.has_children();
        let left_something = !self.is_gone || self.log.is_open_elsewhere();
        match status.success() {
            true if self.is_launcher => ProcessState::HandedOver,
            _ if left_something && now < at + TIME_FOR_LAST_OUTPUT => ProcessState::Running,
            true if left_something && at < self.started + LAUNCHER_TIME => ProcessState::HandedOver,
            _ => ProcessState::Ended(status),
        }
    }

    /// Whether the game may be running where nothing here can end it, as under a store's client.
    pub fn is_out_of_reach(&mut self, now: Duration) -> bool {
        self.state_at(now) == ProcessState::HandedOver && self.is_gone
    }

    pub fn has_ended(&mut self, now: Duration) -> bool {
        self.state_at(now);
        self.is_gone = self.is_gone || (self.exited.is_some() && self.control.has_only_zombies());
        self.is_gone
    }

    /// This cause, which everyone may hear, with the game's last output, which is private.
    pub fn failure(&self, cause: String) -> Failure {
        Failure {
            output: self.log.last_lines(),
            log: Some(self.log.path().into()),
            ..Failure::new(cause)
        }
    }

    /// Asks it to end. Call it until it [has](Self::has_ended).
    pub fn ask_to_end(&mut self, stop: &Stop, now: Duration) {
        if self.is_gone {
            return;
        }

        let wants_signal = match (self.asked, &stop.input) {
            (Asked::NotYet, Some(text)) => {
                self.asked = Asked::ByInput { at: now };
                self.control.type_text(text).is_err()
            }
            (Asked::NotYet, None) => true,
            (Asked::ByInput { at }, _) => {
                self.side == Side::Guest
                    && now >= at + TIME_TO_READ_INPUT
                    && self.control.has_unread_input()
            }
            (Asked::BySignal, _) => false,
        };

        if wants_signal {
            self.asked = Asked::BySignal;
            self.control.signal(stop.signal);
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
