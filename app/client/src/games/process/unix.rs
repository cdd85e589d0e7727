//! Reaching a launched program on Unix: through its process group, and its standard input.

use partyline_net::OrLog;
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
        killpg(self.group, signal).or_log("signal the game");
    }

    pub fn kill(&self) {
        killpg(self.group, Signal::SIGKILL).or_log("kill the game's children");
    }

    /// Whether anything that the program started is left, once the program itself has exited.
    pub fn has_children(&self) -> bool {
        killpg(self.group, None).is_ok()
    }

    /// Whether all that is left has exited too. Where nothing reaps orphans, as in many containers,
    /// they stay in the group for ever.
    #[cfg(target_os = "linux")]
    pub fn has_only_zombies(&self) -> bool {
        let Ok(processes) = procfs::process::all_processes() else { return false };
        // A process whose first thread has ended shows as a zombie while its others run.
        processes
            .filter_map(|process| process.ok()?.stat().ok())
            .filter(|stat| stat.pgrp == self.group.as_raw())
            .all(|stat| stat.state == 'Z' && stat.num_threads <= 1)
    }

    #[cfg(not(target_os = "linux"))]
    pub fn has_only_zombies(&self) -> bool {
        false
    }
}
