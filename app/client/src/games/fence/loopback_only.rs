//! Linux lets a program borrow a socket of its child, and tie it to the loopback interface.

use std::{collections::BTreeSet, io};

use procfs::process::FDTarget;
use rustix::{
    io::Errno,
    process::{Pid, PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open},
};

use crate::games::{process::Process, sockets::Socket};

const LOOPBACK: &[u8] = b"lo";
const NOT_OURS: &str = "Partyline did not start the program that listens, or may not inspect it";

#[derive(Default)]
pub(super) struct Barrier {
    /// The inodes of the sockets that have been tied.
    tied: BTreeSet<u64>,
    last_seen: Vec<(u64, u32)>,
}

fn tie_to_loopback(inode: u64, owner: u32) -> io::Result<()> {
    let owner = Pid::from_raw(owner as i32).ok_or(io::ErrorKind::NotFound)?;
    let handle = pidfd_open(owner, PidfdFlags::empty())?;

    let process = procfs::process::Process::new(owner.as_raw_pid());
    let mut open = process.and_then(|process| process.fd()).map_err(io::Error::other)?.flatten();
    let found = open.find(|open| matches!(open.target, FDTarget::Socket(other) if other == inode));
    let number = found.ok_or(io::ErrorKind::NotFound)?.fd;

    let borrowed = match pidfd_getfd(handle, number, PidfdGetfdFlags::empty()) {
        Err(Errno::PERM) => return Err(io::Error::other(NOT_OURS)),
        result => socket2::Socket::from(result?),
    };
    match borrowed.device()? {
        // A filter would do too, but newer kernels allow none on a TCP socket without privilege.
        None => borrowed.bind_device(Some(LOOPBACK)),
        Some(device) if device == LOOPBACK => Ok(()),
        Some(device) => {
            Err(io::Error::other(format!("it listens on the interface {}", device.escape_ascii())))
        }
    }
}

impl Barrier {
    /// The game's own descriptors are far quicker to read than the system's tables.
    pub fn may_be_outdated(&mut self, game: &Process) -> bool {
        let before = std::mem::replace(&mut self.last_seen, game.sockets());
        before != self.last_seen
    }

    /// This also cuts a connection that was made before its listener was tied.
    pub fn shut(&mut self, exposed: &[Socket], game: &Process) -> io::Result<()> {
        self.tied.retain(|inode| exposed.iter().any(|socket| socket.inode == *inode));
        let mut result = Ok(());

        for socket in exposed {
            if self.tied.contains(&socket.inode) {
                continue;
            }

            let owner = game.sockets().into_iter().find(|(inode, _)| *inode == socket.inode);
            match owner.map(|(inode, owner)| tie_to_loopback(inode, owner)) {
                Some(Ok(())) => _ = self.tied.insert(socket.inode),
                Some(Err(error)) => result = Err(error),
                None if socket.is_listening => {
                    result = Err(io::Error::other(NOT_OURS));
                }
                // The game has yet to accept it, or it is another program's call from the same number.
                None => {}
            }
        }
        result
    }

    pub fn has(&self, _: &Socket) -> bool {
        false
    }
}
