//! A bug report: a folder with the capture, the log, a screenshot and the versions.

use std::{
    collections::VecDeque,
    fs, io,
    path::PathBuf,
    sync::Arc,
    time::{Duration, SystemTime},
};

use parking_lot::{Mutex, MutexGuard};
use partyline_net::{Event, Invite, PROTOCOL, files};

use crate::{Controller, FileError, LaunchNews, Output, Standing};

const LOG_BYTES: usize = 256 << 10;

/// The last of the log, for bug reports. Give a clone to the program's logger as a second writer.
#[derive(Debug, Clone, Default)]
pub struct Log(Arc<Mutex<VecDeque<u8>>>);

impl io::Write for Log {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.append(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Log {
    fn lock(&self) -> MutexGuard<'_, VecDeque<u8>> {
        self.0.lock()
    }

    fn append(&self, bytes: &[u8]) {
        let mut kept = self.lock();
        kept.extend(bytes);
        let excess = kept.len().saturating_sub(LOG_BYTES);
        kept.drain(..excess);
    }

    /// A report is passed around, so it gets no invite, no code, no chat and nothing that a game printed.
    pub(crate) fn take(&self, output: &Output) {
        let is_private = matches!(
            output,
            Output::Answer(_)
                | Output::People(_)
                | Output::Event(Event::Chat { .. } | Event::EarlierChat { .. })
                | Output::Status(..)
        );
        let Some(text) = output.describe().filter(|_| !is_private) else { return };
        let text = match output {
            Output::Launch(LaunchNews::Player(_, _, Standing::Failed { .. })) => {
                text.lines().next().unwrap_or_default()
            }
            _ => &text,
        };

        let words: Vec<_> = text
            .split(' ')
            .map(|word| if Invite::looks_like(word) { "(left out)" } else { word })
            .collect();
        self.append(
            format!(
                "{} {}\n",
                humantime::format_rfc3339_millis(SystemTime::now()),
                words.join(" ")
            )
            .as_bytes(),
        );
    }
}

fn versions(controller: &Controller) -> String {
    let snapshot = controller.session().snapshot();
    let game = snapshot.manifest.as_ref().unwrap_or(controller.session().game().manifest());
    let release = fs::read_to_string("/etc/os-release").unwrap_or_default();
    let system = release
        .lines()
        .find_map(|line| line.strip_prefix("PRETTY_NAME="))
        .unwrap_or_default()
        .trim_matches('"');

    let lines = [
        format!("Partyline: {}", env!("CARGO_PKG_VERSION")),
        format!("Protocol: {PROTOCOL}"),
        format!("Game: {} {}, fingerprint {:016x}", game.game_id, game.version, game.fingerprint()),
        format!("System: {} {} {system}", std::env::consts::OS, std::env::consts::ARCH),
        format!("Provider: {}", controller.provider_note.as_deref().unwrap_or("not stated")),
        format!("State: {}", snapshot.state),
    ];
    lines.join("\n") + "\n"
}

pub(crate) fn save(controller: &Controller, log: &Log) -> Result<PathBuf, FileError> {
    let reports = controller.profile().home().join("reports");
    let name = |later| {
        humantime::format_rfc3339_seconds(SystemTime::now() + Duration::from_secs(later))
            .to_string()
            .replace(':', "")
    };
    let folder = (0..)
        .map(|later| reports.join(name(later)))
        .find(|folder| !folder.exists())
        .unwrap_or_default();

    let write = || {
        files::private_folder(&reports)?;
        files::private_folder(&folder)?;
        files::replace(&folder.join("versions.txt"), versions(controller).as_bytes())?;
        files::replace(&folder.join("log.txt"), &Vec::from(log.lock().clone()))?;
        controller.session().save_trace(&folder.join("capture.plcap")).map_err(io::Error::other)
    };
    write().map_err(|error| {
        FileError::new(&folder, None, format!("the report could not be written: {error}"))
    })?;
    Ok(folder)
}
