//! Reaching a launched program on Windows. A job object holds all its processes, and a watchdog asks them to end.

#![allow(unsafe_code, reason = "it calls the system")]

mod asking;
mod job;
mod watchdog;

use std::{
    fs::File,
    io::{self, PipeWriter, Write},
    os::windows::process::CommandExt,
    process::{Child, Command},
};

use partyline_net::OrLog;
use windows_sys::Win32::{
    Foundation::FALSE,
    System::{
        Console::SetConsoleCtrlHandler,
        Threading::{CREATE_NO_WINDOW, CREATE_SUSPENDED},
    },
};

use crate::games::profile::{Stop, StopSignal};
use job::Job;
use watchdog::Watchdog;

pub(super) struct Control {
    job: Job,
    input: PipeWriter,
    watchdog: Option<Watchdog>,
    members: Vec<u32>,
    was_signalled: bool,
}

impl Control {
    pub fn spawn(command: &mut Command, log: &File, stop: &Stop) -> io::Result<(Child, Self)> {
        // Its input stays open, since some servers quit at its end.
        let (its_input, input) = io::pipe()?;
        let job = Job::create()?;
        let watchdog = Watchdog::start(&job, stop, input.try_clone()?, log.try_clone()?)
            .inspect_err(|error| tracing::warn!("a game cannot be asked to stop: {error}"))
            .ok();

        // SAFETY: it takes no pointer. A game would inherit it if this process ignored Ctrl+C.
        unsafe { SetConsoleCtrlHandler(None, FALSE) };

        // It waits, so that it can start nothing outside the job. A console of its own, which is
        // never shown, lets it be sent Ctrl+C alone.
        let mut child =
            command.stdin(its_input).creation_flags(CREATE_SUSPENDED | CREATE_NO_WINDOW).spawn()?;
        if let Err(error) = job.adopt(&child) {
            child.kill().or_log("end the game");
            return Err(error);
        }

        let members = job.members();
        Ok((child, Self { job, input, watchdog, members, was_signalled: false }))
    }

    pub fn type_text(&mut self, text: &str) -> io::Result<()> {
        if let Some(watchdog) = &mut self.watchdog {
            watchdog.note_asked();
        }
        self.input.write_all(text.as_bytes())
    }

    /// The writing end of a pipe cannot tell.
    pub fn has_unread_input(&self) -> bool {
        true
    }

    /// The watchdog has the profile's signal already.
    pub fn signal(&mut self, _: StopSignal) {
        self.was_signalled = true;
        if let Some(watchdog) = &mut self.watchdog {
            watchdog.signal();
        }
    }

    pub fn kill(&self) {
        self.job.terminate();
    }

    /// Looks for the processes that have come and gone.
    pub fn refresh(&mut self) {
        self.members = self.job.members();
        if self.was_signalled {
            asking::end_idle_shells(&self.job);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    pub fn members(&self) -> Vec<u32> {
        self.members.clone()
    }

    /// A socket is known by its process here.
    pub fn sockets(&self) -> Vec<(u64, u32)> {
        self.members.iter().map(|&process| (process.into(), process)).collect()
    }
}
