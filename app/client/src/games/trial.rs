//! Running a game once, outside any party, to see that it starts and which ports it opens.

use std::{
    net::Ipv4Addr,
    path::Path,
    sync::{Arc, Weak},
    time::Duration,
};

use parking_lot::Mutex;
use partyline_net::{Protocol, Slot, limits, private_lan::Namespace};

use super::{
    Failure, numbering, private_lan,
    process::{Process, ProcessState},
    profile::Side,
    sockets::{Socket, Sockets},
};
use crate::GameProfile;

const POLL: Duration = Duration::from_millis(250);
/// Those of mDNS and UPnP, which many programs open and no game is played on.
const DISCOVERY_PORTS: [u16; 2] = [5353, 1900];
/// From here up, the system picks a number for a program that only calls others.
const FIRST_PICKED_PORT: u16 = 32768;
const MOST_SOCKETS_SEEN: usize = 1000;

/// What a trial has shown so far.
#[derive(Debug, Clone, Default)]
pub struct Findings {
    /// Each port that the game has listened on.
    pub ports: Vec<(Protocol, u16)>,
    /// Whether the game has ended.
    pub has_ended: bool,
    /// Set if it ended badly.
    pub failure: Option<Failure>,
}

/// Dropping it asks the game to end, and gives it its time.
pub struct Trial {
    findings: Arc<Mutex<Findings>>,
}

struct Watcher {
    process: Process,
    lan: Option<Namespace>,
    /// For a game whose processes cannot be seen: what was open before it started.
    before: Option<Sockets>,
    seen: Vec<Socket>,
    /// As the polls add up.
    now: Duration,
}

/// A port on loopback alone is usually for administration, so it counts only where there is no other.
fn likely_ports(seen: &[Socket]) -> Vec<(Protocol, u16)> {
    let doubt = |socket: &Socket| {
        let is_picked =
            socket.protocol == Protocol::Udp && socket.address.port() >= FIRST_PICKED_PORT;
        (is_picked, socket.address.ip().to_canonical().is_loopback())
    };

    let least = seen.iter().map(doubt).min();
    let likely = seen.iter().filter(|socket| Some(doubt(socket)) == least);
    let mut ports: Vec<_> = likely.map(|socket| (socket.protocol, socket.address.port())).collect();
    ports.sort_by_key(|(protocol, number)| (*number, *protocol == Protocol::Tcp));
    ports.dedup();
    ports.truncate(limits::PORTS);
    ports
}

impl Watcher {
    fn pause(&mut self) {
        std::thread::park_timeout(POLL);
        self.now += POLL;
    }

    fn look(&mut self) {
        let own = self.process.sockets();
        let sockets = match self.process.members().first().filter(|_| self.lan.is_some()) {
            Some(member) => Sockets::beside(*member),
            None => Sockets::here(),
        };

        let is_among = |socket: &Socket, others: &[Socket]| {
            others.iter().any(|it| (it.protocol, it.address) == (socket.protocol, socket.address))
        };
        for socket in sockets.0.iter().filter(|socket| socket.is_listening) {
            let is_the_games = match &self.before {
                Some(before) => !is_among(socket, &before.0),
                None => own.iter().any(|(inode, _)| *inode == socket.inode),
            };
            let is_news =
                !DISCOVERY_PORTS.contains(&socket.address.port()) && !is_among(socket, &self.seen);
            if is_the_games && is_news && self.seen.len() < MOST_SOCKETS_SEEN {
                self.seen.push(*socket);
            }
        }
    }

    fn watch(mut self, findings: &Weak<Mutex<Findings>>, stop_time: Duration) {
        while let Some(findings) = findings.upgrade() {
            if let ProcessState::Ended(status) = self.process.state_at(self.now) {
                let cause = format!("It {}.", super::process::describe(status));
                let mut findings = findings.lock();
                findings.has_ended = true;
                findings.failure = (!status.success()).then(|| self.process.failure(cause));
                return;
            }

            self.look();
            findings.lock().ports = likely_ports(&self.seen);
            drop(findings);
            self.pause();
        }

        let deadline = self.now + stop_time;
        while !self.process.has_ended(self.now) && self.now < deadline {
            self.process.ask_to_end(self.now);
            self.pause();
        }
    }
}

impl Trial {
    /// Runs the host's command as a round would, with each option's default. Its output goes to the folder `logs`.
    pub fn start(profile: &GameProfile, player: &str, logs: &Path) -> Result<Self, Failure> {
        let lan = profile.is_private.then(|| private_lan::open(Slot::HOST).ok()).flatten();
        let (host, taken) = match lan {
            Some(_) => (partyline_net::private_lan::address_of(Slot::HOST), Sockets::default()),
            None => (Ipv4Addr::LOCALHOST, Sockets::here()),
        };
        let ports = numbering::choose(profile, Side::Host, &[], |protocol, number| {
            taken.listener(protocol, number).is_none()
        })?;

        let values = profile.values(host, &ports, 1, profile.name_rules.fit(player, None));
        let log = logs.join(format!("{}-test.log", profile.id()));
        let launch = profile.prepare(Side::Host, &[], values, log)?;
        let launch = launch.ok_or_else(|| Failure::new("It has no command to test."))?;
        let watcher = Watcher {
            process: Process::start(launch, lan.as_ref())?,
            before: (profile.is_launcher || !cfg!(any(target_os = "linux", windows)))
                .then_some(taken),
            lan,
            seen: Vec::new(),
            now: Duration::ZERO,
        };

        let findings = Arc::default();
        let shared = Arc::downgrade(&findings);
        let stop_time = profile.stop_time;
        std::thread::spawn(move || watcher.watch(&shared, stop_time));
        Ok(Self { findings })
    }

    /// What it has shown so far.
    pub fn findings(&self) -> Findings {
        self.findings.lock().clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Protocol::{Tcp, Udp};

    #[test]
    fn a_console_on_loopback_and_a_callers_socket_are_not_taken_for_the_games_ports() {
        let seen = [
            (Udp, "0.0.0.0:51234"),
            (Tcp, "127.0.0.1:4000"),
            (Tcp, "[::]:2456"),
            (Udp, "0.0.0.0:2456"),
            (Udp, "[::]:2456"),
        ]
        .map(|(protocol, address)| Socket {
            protocol,
            address: address.parse().unwrap(),
            is_listening: true,
            inode: 0,
        });

        assert_eq!(likely_ports(&seen), [(Udp, 2456), (Tcp, 2456)]);
        assert_eq!(likely_ports(&seen[..2]), [(Tcp, 4000)]);
        assert_eq!(likely_ports(&seen[..1]), [(Udp, 51234)]);
    }
}
