//! One launched program, with whatever it starts, and the last of its output.

use std::{
    collections::VecDeque,
    io::{self, Read},
    process::{Child, Command, ExitStatus, Stdio},
    sync::{Arc, Mutex, PoisonError},
    thread::JoinHandle,
    time::Duration,
};

use partyline_net::{Text, provider::EosSettings};

use super::{
    GameProfile,
    profile::CommandLine,
    round::{OUTPUT_CHARS, OUTPUT_LINES},
    template::Values,
};

/// With these a game would pass for Partyline with Steam.
const STEAM_VARIABLES: [&str; 3] = ["SteamAppId", "SteamGameId", "SteamOverlayGameId"];
const OUTPUT_BYTES: usize = 8 << 10;
/// A program that exits well this soon, and leaves another running, was a launcher.
const LAUNCHER_TIME: Duration = Duration::from_secs(20);
/// Something that it left behind can hold its output open for ever.
const TIME_FOR_LAST_OUTPUT: Duration = Duration::from_millis(300);
const TIME_TO_OBEY: Duration = Duration::from_secs(2);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Life {
    Running,
    /// It was a launcher, and the game goes on in another process.
    HandedOver,
    Ended(ExitStatus),
}

pub(super) struct Process {
    child: Child,
    output: Arc<Mutex<VecDeque<u8>>>,
    reader: JoinHandle<()>,
    is_launcher: bool,
    started: Duration,
    exited: Option<(Duration, ExitStatus)>,
    /// Once nothing of it is left its id can be another program's, so it is never signalled again.
    is_gone: bool,
    asked_to_end: Option<Duration>,
}

/// Leaves out the sequences that colour a terminal or move its cursor.
fn without_escapes(line: &str) -> String {
    let mut parts = line.split("\x1b[");
    let first = parts.next().unwrap_or_default();
    let after_the_sequence =
        parts.filter_map(|part| Some(part.split_once(|c| ('@'..='~').contains(&c))?.1));
    [first].into_iter().chain(after_the_sequence).collect()
}

impl Process {
    pub fn start(
        profile: &GameProfile,
        line: &CommandLine,
        values: &Values,
        now: Duration,
    ) -> Result<Self, String> {
        let program = profile.find(line)?;
        let failed = |error: io::Error| {
            // The program itself was found, so what is missing is its interpreter or its folder.
            let advice = if error.kind() == io::ErrorKind::NotFound {
                " Check the profile's `folder`. A script needs Unix line ends, and the program that its first line names."
            } else {
                ""
            };
            format!("{} could not be started: {error}.{advice}", program.display())
        };
        let mut command = Command::new(&program);
        command.args(line.arguments.iter().map(|argument| argument.fill(values)));
        STEAM_VARIABLES.iter().for_each(|name| _ = command.env_remove(name));
        let ours = std::env::vars_os()
            .map(|(name, _)| name)
            .filter(|name| name.to_string_lossy().starts_with(EosSettings::PREFIX));
        ours.for_each(|secret| _ = command.env_remove(secret));
        command.envs(profile.env.iter().map(|(name, value)| (name, value.fill(values))));
        profile.folder.iter().for_each(|folder| _ = command.current_dir(folder));
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let (mut source, sink) = io::pipe().map_err(failed)?;
        // Its input stays open, since some servers quit at its end.
        command.stdin(Stdio::piped()).stdout(sink.try_clone().map_err(failed)?).stderr(sink);

        let output = Arc::<Mutex<VecDeque<u8>>>::default();
        let (kept, mut buffer) = (output.clone(), [0; OUTPUT_BYTES]);
        let keep_the_last = move || {
            while let Ok(length @ 1..) = source.read(&mut buffer) {
                let mut kept = kept.lock().unwrap_or_else(PoisonError::into_inner);
                kept.extend(&buffer[..length]);
                let excess = kept.len().saturating_sub(OUTPUT_BYTES);
                kept.drain(..excess);
            }
        };
        let reader = std::thread::Builder::new()
            .name("partyline-output".into())
            .spawn(keep_the_last)
            .map_err(failed)?;
        let child = command.spawn().map_err(failed)?;
        Ok(Self {
            child,
            output,
            reader,
            is_launcher: profile.is_launcher,
            started: now,
            exited: None,
            is_gone: false,
            asked_to_end: None,
        })
    }

    pub fn life(&mut self, now: Duration) -> Life {
        self.exited = self.exited.or_else(|| Some((now, self.child.try_wait().ok()??)));
        let Some((at, status)) = self.exited else { return Life::Running };
        self.is_gone = self.is_gone || !self.signal(None);
        let left_something = !self.is_gone || !self.reader.is_finished();
        match status.success() {
            true if self.is_launcher => Life::HandedOver,
            _ if left_something && now < at + TIME_FOR_LAST_OUTPUT => Life::Running,
            true if left_something && at < self.started + LAUNCHER_TIME => Life::HandedOver,
            _ => Life::Ended(status),
        }
    }

    pub fn last_output(&self) -> Vec<Text> {
        let bytes = Vec::from(self.output.lock().unwrap_or_else(PoisonError::into_inner).clone());
        let text = String::from_utf8_lossy(&bytes);
        let lines = text
            .rsplit(['\n', '\r'])
            .map(|line| Text::cut(&without_escapes(line), OUTPUT_CHARS))
            .filter(|line| !line.is_empty());
        let mut last: Vec<_> = lines.take(OUTPUT_LINES).collect();
        last.reverse();
        last
    }

    /// Asks it to end, and a little later insists. Call it until it says that it is done.
    pub fn end(&mut self, now: Duration) -> bool {
        self.life(now);
        if !self.is_gone && self.asked_to_end.is_none() {
            self.signal(Some(Request::Ask));
        }
        self.is_gone || now >= *self.asked_to_end.get_or_insert(now) + TIME_TO_OBEY
    }

    /// Returns whether any of its processes is left.
    #[cfg(unix)]
    fn signal(&mut self, request: Option<Request>) -> bool {
        use nix::sys::signal::{Signal, killpg};
        let signal = request
            .map(|request| if request == Request::Ask { Signal::SIGTERM } else { Signal::SIGKILL });
        killpg(nix::unistd::Pid::from_raw(self.child.id() as i32), signal).is_ok()
    }

    /// Windows finds a program's children only while the program itself runs.
    #[cfg(not(unix))]
    fn signal(&mut self, request: Option<Request>) -> bool {
        if let Some(request) = request.filter(|_| self.exited.is_none()) {
            let mut command = Command::new("taskkill");
            command
                .args(["/T", "/PID", &self.child.id().to_string()])
                .args((request == Request::Insist).then_some("/F"));
            command.output().ok();
        }
        self.exited.is_none()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Request {
    Ask,
    Insist,
}

impl Drop for Process {
    fn drop(&mut self) {
        if !self.is_gone {
            self.signal(Some(Request::Insist));
            self.child.kill().and_then(|()| self.child.wait()).ok();
        }
    }
}
