//! Reaching a launched program on Unix: by signals to all its processes, and through its standard input.

#[cfg_attr(not(target_os = "linux"), path = "group.rs")]
mod tree;
mod watchdog;

use std::{
    fs::File,
    io::{self, Write},
    os::{fd::AsFd, unix::process::CommandExt},
    process::{Child, Command},
};

use nix::{
    poll::{PollFd, PollFlags, PollTimeout, poll},
    sys::{
        signal::{Signal, kill},
        stat::Mode,
    },
    unistd::{Pid, mkfifo},
};
use partyline_net::OrLog;

use crate::games::profile::{Stop, StopSignal};
use tree::Tree;
use watchdog::Watchdog;

/// A variable that all of one launch's processes inherit.
const MARK: &str = "PARTYLINE_LAUNCH";

fn signal_of(signal: StopSignal) -> Signal {
    match signal {
        StopSignal::Term => Signal::SIGTERM,
        StopSignal::Int => Signal::SIGINT,
        StopSignal::Hup => Signal::SIGHUP,
        StopSignal::Quit => Signal::SIGQUIT,
        StopSignal::Usr1 => Signal::SIGUSR1,
        StopSignal::Usr2 => Signal::SIGUSR2,
    }
}

pub(super) struct Control {
    /// None once it is empty, since its id can then be another program's.
    group: Option<i32>,
    tree: Tree,
    input: File,
    was_asked: bool,
    watchdog: Option<Watchdog>,
}

impl Control {
    pub fn spawn(command: &mut Command, log: &File, stop: &Stop) -> io::Result<(Child, Self)> {
        // Some servers quit at the end of their input. A named pipe that the game has open for
        // writing too never ends, even if we do.
        let folder = tempfile::tempdir()?;
        let pipe = folder.path().join("input");
        mkfifo(&pipe, Mode::S_IRUSR | Mode::S_IWUSR)?;
        let input = File::options().read(true).write(true).open(pipe)?;

        let watchdog = Watchdog::start(stop, input.try_clone()?, log.try_clone()?)
            .inspect_err(|error| tracing::warn!("a game would outlive a crash: {error}"))
            .ok();
        let mark = format!("{}-{}", std::process::id(), folder.path().display());
        let log = log.metadata()?;
        let child = command.process_group(0).stdin(input.try_clone()?).env(MARK, &mark).spawn()?;

        let root = child.id() as i32;
        let tree = Tree::new(root, mark, &log);
        let mut control = Self { group: Some(root), tree, input, was_asked: false, watchdog };
        control.refresh();
        Ok((child, control))
    }

    fn targets(&self) -> Vec<i32> {
        self.group.map(|group| -group).into_iter().chain(self.tree.strays()).collect()
    }

    /// Looks for the processes that have come and gone.
    pub fn refresh(&mut self) {
        self.tree.refresh();
        self.group.take_if(|group| kill(Pid::from_raw(-*group), None).is_err());

        let targets = self.targets();
        if let Some(watchdog) = &mut self.watchdog {
            watchdog.tell(self.was_asked, &targets);
        }
    }

    pub fn type_text(&mut self, text: &str) -> io::Result<()> {
        self.was_asked = true;
        self.refresh();
        self.input.write_all(text.as_bytes())
    }

    pub fn has_unread_input(&self) -> bool {
        let mut input = [PollFd::new(self.input.as_fd(), PollFlags::POLLIN)];
        poll(&mut input, PollTimeout::ZERO).is_ok_and(|ready| ready > 0)
    }

    fn send(&mut self, signal: Signal) {
        self.was_asked = true;
        self.refresh();
        for target in self.targets() {
            kill(Pid::from_raw(target), signal).or_log("signal the game");
        }
    }

    pub fn signal(&mut self, signal: StopSignal) {
        self.send(signal_of(signal));
    }

    pub fn kill(&mut self) {
        self.send(Signal::SIGKILL);
    }

    /// Whether nothing that the program started is left, once the program itself has exited.
    pub fn is_empty(&self) -> bool {
        self.tree.is_empty()
    }

    pub fn members(&self) -> Vec<u32> {
        self.tree.members()
    }

    /// The inode of each socket that the game has, with the process that has it.
    pub fn sockets(&self) -> Vec<(u64, u32)> {
        self.tree.sockets()
    }
}
