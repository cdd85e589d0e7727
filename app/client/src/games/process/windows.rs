//! Reaching a launched program on Windows, which finds a program's children only while it runs.

use partyline_net::OrLog;
use std::{
    fs::File,
    io::{self, Write},
    process::{Child, ChildStdin, Command, Stdio},
};

use crate::games::profile::{Stop, StopSignal};

pub(super) struct Control {
    id: u32,
    input: Option<ChildStdin>,
}

impl Control {
    pub fn spawn(command: &mut Command, _: &File, _: &Stop) -> io::Result<(Child, Self)> {
        // Its input stays open, since some servers quit at its end.
        let mut child = command.stdin(Stdio::piped()).spawn()?;
        let control = Self { id: child.id(), input: child.stdin.take() };
        Ok((child, control))
    }

    pub fn type_text(&mut self, text: &str) -> io::Result<()> {
        self.input.as_mut().ok_or(io::ErrorKind::BrokenPipe)?.write_all(text.as_bytes())
    }

    /// The writing end of a pipe cannot tell.
    pub fn has_unread_input(&self) -> bool {
        true
    }

    /// There are no signals here, so its windows are asked to close.
    pub fn signal(&self, _: StopSignal) {
        self.taskkill().output().or_log("end the game");
    }

    pub fn kill(&self) {
        self.taskkill().arg("/F").output().or_log("end the game");
    }

    fn taskkill(&self) -> Command {
        let mut command = Command::new("taskkill");
        command.args(["/T", "/PID", &self.id.to_string()]);
        command
    }

    pub fn refresh(&mut self) {}

    pub fn is_empty(&self) -> bool {
        true
    }

    pub fn members(&self) -> Vec<u32> {
        Vec::new()
    }

    pub fn sockets(&self) -> Vec<(u64, u32)> {
        Vec::new()
    }
}
