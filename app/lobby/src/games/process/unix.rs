//! Reaching a launched program on Unix: through its process group, and its standard input.

use std::{
    fs::File,
    io::{self, Write},
    os::{fd::AsFd, unix::process::CommandExt},
    process::{Child, Command},
};

use nix::{
    poll::{PollFd, PollFlags, PollTimeout, poll},
    sys::{
        signal::{Signal, killpg},
        stat::Mode,
    },
    unistd::{Pid, mkfifo},
};

use crate::games::profile::StopSignal;

pub(super) struct Control {
    group: Pid,
    input: File,
}

impl Control {
    pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        // Some servers quit at the end of their input. A named pipe that the game has open for
        // writing too never ends, even if we do.
        let folder = tempfile::tempdir()?;
        let pipe = folder.path().join("input");
        mkfifo(&pipe, Mode::S_IRUSR | Mode::S_IWUSR)?;
        let input = File::options().read(true).write(true).open(pipe)?;

        let child = command.process_group(0).stdin(input.try_clone()?).spawn()?;
        let group = Pid::from_raw(child.id() as i32);
        Ok((child, Self { group, input }))
    }

    pub fn type_text(&mut self, text: &str) -> io::Result<()> {
        self.input.write_all(text.as_bytes())
    }

    pub fn has_unread_input(&self) -> bool {
        let mut input = [PollFd::new(self.input.as_fd(), PollFlags::POLLIN)];
        poll(&mut input, PollTimeout::ZERO).is_ok_and(|ready| ready > 0)
    }

    pub fn signal(&self, signal: StopSignal) {
        let signal = match signal {
            StopSignal::Term => Signal::SIGTERM,
            StopSignal::Int => Signal::SIGINT,
            StopSignal::Hup => Signal::SIGHUP,
            StopSignal::Quit => Signal::SIGQUIT,
            StopSignal::Usr1 => Signal::SIGUSR1,
            StopSignal::Usr2 => Signal::SIGUSR2,
        };
        killpg(self.group, signal).ok();
    }

    pub fn kill(&self) {
        killpg(self.group, Signal::SIGKILL).ok();
    }

    /// Whether anything that the program started is left, once the program itself has exited.
    pub fn has_children(&self) -> bool {
        killpg(self.group, None).is_ok()
    }

    /// Whether all that is left has exited too. Where nothing reaps orphans, as in many containers,
    /// they stay in the group for ever.
    pub fn has_only_zombies(&self) -> bool {
        let Ok(processes) = std::fs::read_dir("/proc") else { return false };
        let group = self.group.to_string();
        let is_alive_in_group = |stat: &str| {
            let (_, after_the_name) = stat.rsplit_once(") ").unwrap_or_default();
            let fields: Vec<_> = after_the_name.split(' ').collect();
            // A process whose first thread has ended shows as a zombie while its others run.
            let has_threads = fields.get(17).is_some_and(|threads| !["0", "1"].contains(threads));
            fields.get(2) == Some(&group.as_str()) && (fields[0] != "Z" || has_threads)
        };
        cfg!(target_os = "linux")
            && !processes
                .flatten()
                .filter_map(|process| std::fs::read(process.path().join("stat")).ok())
                .any(|stat| is_alive_in_group(&String::from_utf8_lossy(&stat)))
    }
}
