//! The traits that a provider implements, and the providers that come with the library.

#[cfg(feature = "eos")]
mod eos;
mod eos_settings;
mod lan;
mod mdns;
#[cfg(any(feature = "steam", feature = "sim", feature = "eos", feature = "internet"))]
pub(super) mod multi_socket;
mod service;
#[cfg(any(feature = "steam", feature = "sim"))]
pub(crate) mod steam;
mod udp;

use std::{
    io,
    net::{IpAddr, SocketAddr},
    task::{Context, Poll},
};

use tokio::sync::mpsc;

use crate::{
    base::{OrLog, PlayerKey, SessionError},
    game::Manifest,
    link::{
        Report,
        provider::{ProviderEvent, Sighting},
    },
    protocol::invite::Invite,
};

pub use crate::{
    link::provider::{PortChoice, ServiceFriend, Status},
    protocol::account::Account,
};
#[cfg(feature = "eos")]
pub use eos::Eos;
pub use eos_settings::EosSettings;
pub use lan::Lan;
pub use service::ServiceFeed;
#[cfg(any(feature = "steam", feature = "sim"))]
pub use steam::{Steam, SteamScreens};

/// Advertises and finds sessions, and opens sockets. Its methods run on the session's network
/// thread, so they must not block. [`conformance`](crate::provider::conformance) tests one.
#[allow(unused_variables, reason = "the names document the methods")]
pub trait Provider: Send + 'static {
    /// Opens a socket. Dropping it frees the port.
    fn open(&mut self, port: PortChoice) -> Result<Box<dyn PacketSocket>, SessionError>;

    /// Makes the host with this key, on this port, findable until [`withdraw`](Self::withdraw).
    fn advertise(&mut self, key: PlayerKey, port: u16) -> Result<(), SessionError>;

    /// Ends the advertisement, if there is one.
    fn withdraw(&mut self);

    /// Tells `finder` of hosts as they come and go, until [`stop_search`](Self::stop_search).
    fn search(&mut self, finder: Finder) -> Result<(), SessionError>;

    /// Ends the search, if there is one.
    fn stop_search(&mut self);

    /// Makes the player with this key, on this port, findable by people nearby, and tells `finder` of
    /// them, until [`part`](Self::part).
    fn meet(&mut self, key: PlayerKey, port: u16, finder: Finder) -> Result<(), SessionError> {
        Ok(())
    }

    /// Ends that.
    fn part(&mut self) {}

    /// Runs once, before all else. A provider with accounts keeps `feed`, and gives it the friends.
    fn start(&mut self, game: &Manifest, feed: ServiceFeed) {}

    /// Says what the player is doing, whenever that changes, once friends have been fed.
    fn describe(&mut self, status: &Status) {}

    /// Sends a friend an invite, or with no friend shows the service's own screen for that.
    fn invite(&mut self, friend: Option<Account>, invite: &Invite) -> Result<(), SessionError> {
        Err(SessionError::Unavailable("This provider has no accounts to invite.".into()))
    }
}

/// The size of packet that every carrier must take.
pub(crate) const LEAST_PACKET_BYTES: usize = 1200;

/// Carries packets of up to 1200 bytes, or more if it says so. It may lose, repeat or reorder them.
pub trait PacketSocket: Send + 'static {
    /// Sends a packet without waiting. An error counts as a lost packet.
    fn send(&self, route: Route, packet: &[u8]) -> io::Result<()>;

    /// Copies the next packet into `buffer`, and gives its length and where it came from. A packet
    /// that does not fit is skipped.
    fn poll_receive(
        &mut self,
        context: &mut Context,
        buffer: &mut [u8],
    ) -> Poll<io::Result<(usize, Route)>>;

    /// The local port.
    fn port(&self) -> u16;

    /// Where others can reach this socket, the most likely first.
    fn addresses(&self) -> Vec<SocketAddr>;

    /// Its own addresses, each with the length of its network's prefix. Callers from those networks
    /// count as on the LAN, as those from any private address do.
    fn subnets(&self) -> Vec<(IpAddr, u8)> {
        Vec::new()
    }

    /// The largest packet that it may be given for this peer. The session finds out what the path takes.
    fn largest_packet(&self, remote: SocketAddr) -> usize {
        let _ = remote;
        LEAST_PACKET_BYTES
    }

    /// The bytes that it adds to a packet of this length, as by splitting it. The inspector gives them a row.
    fn added_bytes(&self, remote: SocketAddr, length: usize) -> usize {
        let _ = (remote, length);
        0
    }
}

/// The two ends of a packet's way. A carrier without IP addresses makes some up for its peers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Route {
    /// The other end.
    pub remote: SocketAddr,
    /// On a machine with several addresses, the one that the other end is talking to.
    pub local: Option<IpAddr>,
}

impl Route {
    /// The way to `remote` from whichever local address suits.
    pub fn to(remote: SocketAddr) -> Self {
        Self { remote, local: None }
    }
}

/// Takes the results of a search, from any thread.
#[derive(Debug, Clone)]
pub struct Finder {
    reports: mpsc::Sender<Report>,
    is_for_people: bool,
}

impl Finder {
    pub(crate) fn new(reports: mpsc::Sender<Report>, is_for_people: bool) -> Self {
        Self { reports, is_for_people }
    }

    fn report(&self, of_people: Report, of_hosts: Report) {
        self.reports
            .try_send(if self.is_for_people { of_people } else { of_hosts })
            .or_log("pass on a sighting");
    }

    /// Someone claims to be at these addresses. Telling of them again adds to those.
    pub fn sighted(&self, key: PlayerKey, addresses: Vec<SocketAddr>) {
        self.report(
            Report::Met(key, Some(addresses.clone())),
            Report::Sighted(Sighting { key, addresses }),
        );
    }

    /// An advertisement ended.
    pub fn vanished(&self, key: PlayerKey) {
        self.report(Report::Met(key, None), Report::Vanished(key));
    }

    /// The search cannot go on.
    pub fn failed(&self, error: SessionError) {
        self.report(
            Report::Service(ProviderEvent::Trouble(error.clone())),
            Report::ProviderFailed(error),
        );
    }
}
