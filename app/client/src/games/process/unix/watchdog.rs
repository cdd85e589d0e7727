//! A shell that outlives a killed Partyline just long enough to end its game properly.

use std::{
    fs::File,
    io::{self, Write},
    os::unix::process::CommandExt,
    process::{Child, Command, Stdio},
};

use partyline_net::OrLog;

use super::signal_of;
use crate::games::profile::Stop;

/// Dropping it ends the shell, which then does nothing.
pub(super) struct Watchdog {
    shell: Child,
    told: String,
}

impl Watchdog {
    pub fn start(stop: &Stop, games_input: File, log: File) -> io::Result<Self> {
        let seconds = stop.time.as_secs();
        let signal_after = match stop.input {
            None => 0,
            // It cannot see whether the text is read, so it leaves time to save first.
            Some(_) if stop.may_have_no_console => seconds / 2,
            Some(_) => seconds,
        };

        let shell = Command::new("/bin/sh")
            .args(["-c", include_str!("watchdog.sh"), "watchdog"])
            .arg(signal_of(stop.signal).as_str().trim_start_matches("SIG"))
            .arg(seconds.to_string())
            .arg(stop.input.as_deref().unwrap_or_default())
            .arg(signal_after.to_string())
            .current_dir("/")
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(games_input)
            .stderr(log)
            .spawn()?;
        Ok(Self { shell, told: String::new() })
    }

    /// A negative target is a process group.
    pub fn tell(&mut self, was_asked: bool, targets: &[i32]) {
        let targets: Vec<_> = targets.iter().map(i32::to_string).collect();
        let line = format!("{} {}\n", if was_asked { "yes" } else { "no" }, targets.join(" "));
        if line != self.told
            && let Some(input) = &mut self.shell.stdin
        {
            input.write_all(line.as_bytes()).or_log("tell the watchdog");
            self.told = line;
        }
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        self.shell.kill().and_then(|()| self.shell.wait()).or_log("end the watchdog");
    }
}
