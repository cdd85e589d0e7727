//! What the host's game does with its ports: when it is ready for guests, where, and when it is gone.

use std::{net::SocketAddr, time::Duration};

use partyline_net::Protocol;

use super::{LocalRun, describe};
use crate::{
    GameProfile,
    games::{
        Failure,
        process::ProcessState,
        sockets::{self, Socket, Sockets},
    },
};

const CHECK_INTERVAL_AT_FIRST: Duration = Duration::from_millis(100);
const CHECK_INTERVAL: Duration = Duration::from_millis(500);
/// Some games open their other ports only later, or never.
const TIME_FOR_OTHER_PORTS: Duration = Duration::from_secs(2);
/// A game may close its port for a moment, as it changes the map.
const TIME_WITHOUT_PORTS: Duration = Duration::from_secs(2);
/// A script that is still running may start its server again.
const TIME_TO_RESTART: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(super) struct Serving {
    checked: Duration,
    has_printed: bool,
    pub is_listening: bool,
    listening_since: Option<Duration>,
    /// Where each port was last found.
    pub targets: Vec<Option<SocketAddr>>,
    /// The game's processes that have its ports.
    owners: Vec<u32>,
    gone_since: Option<Duration>,
}

fn failure_of(run: &LocalRun, cause: String) -> Failure {
    run.processes[0].failure(cause)
}

impl LocalRun {
    /// Those on the network that this machine's game is on.
    pub(super) fn sockets(&self) -> Sockets {
        if self.lan.is_none() {
            let mut sockets = Sockets::here();
            sockets.0.retain(|socket| self.fence.as_ref().is_none_or(|fence| !fence.has(socket)));
            return sockets;
        }

        let programs = self.programs.iter().map(|(_, program)| program);
        let members = self.processes.iter().chain(programs).flat_map(|process| process.members());
        members.map(Sockets::beside).find(|sockets| !sockets.0.is_empty()).unwrap_or_default()
    }

    /// Unless they were read a moment ago.
    fn check_sockets(&mut self, now: Duration, interval: Duration) -> Option<Sockets> {
        (now >= self.serving.checked + interval).then(|| {
            self.serving.checked = now;
            self.sockets()
        })
    }

    fn locate_ports(&mut self, profile: &GameProfile, sockets: &Sockets) {
        let own = self.processes[0].sockets();
        self.serving.owners.clear();
        self.serving.targets.resize(profile.ports.len(), None);

        for (position, (port, &number)) in profile.ports.iter().zip(&self.ports).enumerate() {
            let owned = sockets.at(port.protocol, number).filter_map(|socket| {
                own.iter().find(|(inode, _)| *inode == socket.inode).map(|(_, id)| (*socket, *id))
            });
            let (owned, owners): (Vec<_>, Vec<_>) = owned.unzip();
            self.serving.owners.extend(owners);

            // Once guests are let in, one of them on this machine may have the number too.
            let owned = Sockets(owned);
            let any = sockets.listener(port.protocol, number).filter(|_| !self.is_open);
            if let Some(socket) = owned.listener(port.protocol, number).or(any) {
                let takes_ipv4 = || self.lan.is_some() || !sockets::can_bind(port.protocol, number);
                self.serving.targets[position] = Some(socket.target(takes_ipv4));
            }
        }
    }

    /// What guests wait for, in words.
    pub(super) fn awaited(&self, profile: &GameProfile) -> String {
        match (profile.ports.first().zip(self.ports.first()), &profile.ready_text) {
            (Some((port, number)), _) if self.serving.listening_since.is_none() => {
                format!("listen on {} port {number}", port.protocol)
            }
            (_, Some(_)) => "print its `ready_text`".into(),
            (_, None) => "listen on a port".into(),
        }
    }

    /// Whether guests can be let in.
    pub(super) fn is_ready(
        &mut self,
        profile: &GameProfile,
        now: Duration,
    ) -> Result<bool, Failure> {
        let Some(server) = self.processes.first_mut() else { return Ok(true) };
        if let Some(text) = &profile.ready_text {
            self.serving.has_printed |= server.has_printed(text);
        }

        if let ProcessState::Ended(status) = server.state_at(now) {
            let advice = if status.success() {
                " If it has a store's client start the game, put `launcher = true` in its profile."
            } else {
                ""
            };
            let was_awaited = if profile.ready_text.is_some() { "was ready" } else { "listened" };
            let cause = format!("The game {} before it {was_awaited}.{advice}", describe(status));
            return Err(failure_of(self, cause));
        }

        let Some(sockets) = self.check_sockets(now, CHECK_INTERVAL_AT_FIRST) else {
            return Ok(false);
        };
        let has_printed = self.serving.has_printed || profile.ready_text.is_none();
        self.serving.is_listening = self.is_listening(profile, &sockets, now)?;
        if self.serving.is_listening && has_printed {
            return Ok(true);
        } else if now < self.began + profile.listen_time {
            return Ok(false);
        }

        let own = self.processes[0].sockets();
        let is_own = |socket: &&Socket| own.iter().any(|(inode, _)| *inode == socket.inode);
        let instead = sockets.0.iter().filter(|socket| socket.is_listening).find(is_own);
        let instead = instead.filter(|_| self.serving.listening_since.is_none()).map(|socket| {
            format!(" It listens on {} port {}.", socket.protocol, socket.address.port())
        });
        let seconds = profile.listen_time.as_secs();
        let cause = format!("The game did not {} within {seconds} s.", self.awaited(profile));
        Err(failure_of(self, cause + &instead.unwrap_or_default()))
    }

    fn is_listening(
        &mut self,
        profile: &GameProfile,
        sockets: &Sockets,
        now: Duration,
    ) -> Result<bool, Failure> {
        let is_reachable = |socket: &Socket| {
            socket.is_listening
                && (self.lan.is_none() || !socket.address.ip().to_canonical().is_loopback())
        };
        let Some(first) = profile.ports.first() else {
            // As at a LAN party, players who will look for the host in a menu need not wait for it.
            let is_awaited = profile.is_dedicated || !profile.is_joined_from_its_menu();
            return Ok(!is_awaited || sockets.0.iter().any(is_reachable));
        };

        let is_reachable = sockets.at(first.protocol, self.ports[0]).any(is_reachable);
        self.locate_ports(profile, sockets);
        if self.serving.targets[0].is_none() {
            return Ok(false);
        }

        let has_had_time =
            now >= *self.serving.listening_since.get_or_insert(now) + TIME_FOR_OTHER_PORTS;
        if has_had_time && !is_reachable {
            let cause = "The game listens on loopback alone, where the private LAN cannot reach it. In its profile, put `{host}` for 127.0.0.1.";
            return Err(failure_of(self, cause.into()));
        }
        Ok(has_had_time || (is_reachable && self.is_all_found()))
    }

    /// A game that takes both families may have opened IPv6 first.
    fn is_all_found(&self) -> bool {
        self.serving.targets.iter().all(|target| target.is_some_and(|target| target.is_ipv4()))
    }

    /// Whether the process that had the game's ports has ended, and none has taken them up. That is
    /// the game's end although a launcher or a helper runs on.
    pub(super) fn has_lost_its_ports(&mut self, profile: &GameProfile, now: Duration) -> bool {
        let Some(server) = self.processes.first_mut().filter(|_| !profile.ports.is_empty()) else {
            return false;
        };
        let is_running = server.state_at(now) == ProcessState::Running;
        let members = server.members();
        let owners = &self.serving.owners;
        let is_there =
            owners.iter().any(|owner| members.contains(owner)) || (owners.is_empty() && is_running);
        if is_there && self.is_all_found() {
            return false;
        }

        let Some(sockets) = self.check_sockets(now, CHECK_INTERVAL) else { return false };
        let in_use = |(port, number): (&crate::games::profile::Port, &u16)| {
            sockets.at(port.protocol, *number).next().is_some()
        };
        let is_in_use = profile.ports.iter().zip(&self.ports).any(in_use);
        if is_in_use {
            self.locate_ports(profile, &sockets);
        }
        if is_there || is_in_use {
            self.serving.gone_since = None;
            return false;
        }

        let patience = if is_running { TIME_TO_RESTART } else { TIME_WITHOUT_PORTS };
        now >= *self.serving.gone_since.get_or_insert(now) + patience
    }

    /// On a host: whether anything has a TCP connection to its game.
    pub(super) fn has_a_caller(&self) -> bool {
        let is_call =
            |socket: &Socket| !socket.is_listening && self.ports.contains(&socket.address.port());
        self.sockets().0.iter().any(is_call)
    }

    /// Whether a guest's game has a TCP connection to the host's. It is looked up only now and then.
    pub(super) fn is_connected(&mut self, now: Duration) -> bool {
        if let Some(sockets) = self.check_sockets(now, 4 * CHECK_INTERVAL) {
            let is_through_us = |socket: &Socket| match self.lan {
                Some(_) => !socket.address.ip().to_canonical().is_loopback(),
                None => self.ports.contains(&socket.address.port()),
            };
            let mut connections =
                sockets.0.iter().filter(|it| it.protocol == Protocol::Tcp && !it.is_listening);
            self.was_connected = connections.any(is_through_us);
        }
        self.was_connected
    }
}
