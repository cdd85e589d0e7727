//! Keeping the host's own network away from a game that has no private LAN.
//!
//! Many games listen on every address and cannot be told otherwise. Anyone nearby could then join
//! them without being admitted to the party.

#[cfg_attr(target_os = "linux", path = "loopback_only.rs")]
#[cfg_attr(not(target_os = "linux"), path = "decoys.rs")]
mod barrier;

use std::{io, time::Duration};

use barrier::Barrier;
use partyline_net::Protocol;

use super::{
    process::Process,
    sockets::{Socket, Sockets},
};

/// A socket may close as it is being looked at, and a new process takes a moment to be known as the game's.
const PATIENCE: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Fence {
    barrier: Barrier,
    checked: Duration,
    failing_since: Option<Duration>,
}

impl Fence {
    /// Whether the game may have opened a socket since the last look.
    pub fn is_due(&mut self, game: &Process, now: Duration, interval: Duration) -> bool {
        if now < self.checked + interval && !self.has_a_gap() {
            return false;
        }

        self.checked = now;
        self.barrier.may_be_outdated(game) || self.has_a_gap()
    }

    pub fn has_a_gap(&self) -> bool {
        self.failing_since.is_some()
    }

    /// Shuts out other machines from the sockets that the game has opened on these ports so far.
    pub fn mend(
        &mut self,
        ports: &[(Protocol, u16)],
        game: &Process,
        now: Duration,
    ) -> io::Result<()> {
        let mut exposed = Sockets::here().0;
        exposed.retain(|socket| {
            ports.contains(&(socket.protocol, socket.address.port()))
                && !socket.address.ip().to_canonical().is_loopback()
                && !self.has(socket)
        });

        let result = self.barrier.shut(&exposed, game);
        self.failing_since = result.is_err().then(|| self.failing_since.unwrap_or(now));
        if self.failing_since.is_some_and(|since| now >= since + PATIENCE) {
            result
        } else {
            Ok(())
        }
    }

    /// Whether the socket is part of the fence, and not the game's.
    pub fn has(&self, socket: &Socket) -> bool {
        self.barrier.has(socket)
    }
}
