//! The Steam provider: lobbies to find sessions, Steam's friends, and QUIC over its sockets.

#[cfg(feature = "steam")]
mod client;
mod hub;
mod lobbies;
mod ports;
pub(crate) mod service;

use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};

use super::{Finder, PacketSocket, Provider, ServiceFeed};
use crate::{
    base::{PlayerKey, SessionError},
    game::Manifest,
    link::provider::{PortChoice, Status},
    protocol::{account::Account, invite::Invite},
};
use hub::Hub;
use service::{LobbyId, Service};

/// Finds, invites and reaches players through Steam, whose relays cross NAT.
///
/// It has never run against a Steam client: see `docs/steam.md`.
pub struct Steam {
    hub: Shared,
    beside: Option<Box<dyn Provider>>,
    pump: Option<tokio::task::AbortHandle>,
}

#[derive(Clone)]
struct Shared(Arc<Mutex<Hub>>);

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Hub> {
        self.0.lock()
    }
}

/// Steam's own keyboard and overlay, for a window to use once a session has the provider.
#[derive(Clone)]
pub struct SteamScreens(Shared);

impl SteamScreens {
    /// Opens Steam's keyboard for a field at this left, top, width and height in pixels. It types as a
    /// real one does. Returns false where there is none, as on a desktop.
    pub fn show_keyboard(&self, field: [i32; 4]) -> bool {
        self.0.lock().service.as_mut().is_some_and(|service| service.show_keyboard(field))
    }

    /// Whether the overlay is open. It freezes unless the window keeps drawing.
    pub fn is_overlay_open(&self) -> bool {
        self.0.lock().is_overlay_open
    }
}

impl Steam {
    /// Connects to the Steam client. It sets environment variables, so call it before any thread starts.
    #[cfg(feature = "steam")]
    pub fn connect(app_id: u32) -> Result<Self, SessionError> {
        client::Client::start(app_id).map(Self::on)
    }

    pub(crate) fn on(service: impl Service + 'static) -> Self {
        Self {
            hub: Shared(Arc::new(Mutex::new(Hub::new(Box::new(service))))),
            beside: None,
            pump: None,
        }
    }

    /// Uses another provider at the same time, such as [`Lan`](super::Lan). A session is then on both.
    pub fn beside(mut self, other: impl Provider) -> Self {
        self.beside = Some(Box::new(other));
        self
    }

    /// Puts a key and a value on this player's lobbies, and has their searches find only lobbies that
    /// have the same, such as a region or a release channel. Friends' sessions are found regardless.
    pub fn filter(self, key: &str, value: &str) -> Self {
        let [key, value] = [key, value].map(|text| crate::base::Text::cut(text, 60).to_string());
        self.hub.lock().lobbies.filters.insert(format!("game_{key}"), value);
        self
    }

    /// Follows the lobby that Steam named with `+connect_lobby` when it started the program. An
    /// [`Event::InviteAccepted`](crate::Event::InviteAccepted) or a notice comes of it, once
    /// [`Session::query_friends`](crate::Session::query_friends) has started the provider.
    pub fn follow_lobby(&self, id: u64) {
        self.hub.lock().follow_lobby(LobbyId(id));
    }

    /// Its keyboard and overlay.
    pub fn screens(&self) -> SteamScreens {
        SteamScreens(self.hub.clone())
    }

    fn other<T: Default>(&mut self, act: impl FnOnce(&mut dyn Provider) -> T) -> T {
        self.beside.as_deref_mut().map(act).unwrap_or_default()
    }

    fn try_other(
        &mut self,
        act: impl FnOnce(&mut dyn Provider) -> Result<(), SessionError>,
    ) -> Result<(), SessionError> {
        self.beside.as_deref_mut().map_or_else(|| self.hub.lock().require_service(), act)
    }
}

impl Provider for Steam {
    fn open(&mut self, port: PortChoice) -> Result<Box<dyn PacketSocket>, SessionError> {
        self.try_other(|_| Ok(()))?;
        let other = self.beside.as_mut().map(|other| other.open(port)).transpose()?;
        let service =
            ports::Socket::open(self.hub.clone(), other.as_ref().map(|other| other.port()));
        let carries = |address| Account::at(address).is_some();
        Ok(Box::new(super::multi_socket::MultiSocket { service, carries, other }))
    }

    fn advertise(&mut self, key: PlayerKey, port: u16) -> Result<(), SessionError> {
        self.hub.lock().advertise(key, port);
        self.try_other(|other| other.advertise(key, port))
    }

    fn withdraw(&mut self) {
        self.hub.lock().withdraw();
        self.other(|other| other.withdraw());
    }

    fn search(&mut self, finder: Finder) -> Result<(), SessionError> {
        self.hub.lock().search(Some(finder.clone()));
        self.try_other(|other| other.search(finder))
    }

    fn stop_search(&mut self) {
        self.hub.lock().search(None);
        self.other(|other| other.stop_search());
    }

    fn meet(&mut self, key: PlayerKey, port: u16, finder: Finder) -> Result<(), SessionError> {
        self.try_other(|other| other.meet(key, port, finder))
    }

    fn part(&mut self) {
        self.other(|other| other.part());
    }

    fn start(&mut self, game: &Manifest, feed: ServiceFeed) {
        self.hub.lock().start(game, feed);
        let hub = self.hub.clone();

        // Steam has nothing to wait on, so it is polled.
        let pump = async move {
            loop {
                let Some((pause, woken)) = hub.lock().pump() else { return };
                tokio::time::timeout(pause, woken.notified()).await.ok();
            }
        };
        self.pump = Some(tokio::spawn(pump).abort_handle());
    }

    fn describe(&mut self, status: &Status) {
        self.hub.lock().describe(status);
    }

    fn invite(&mut self, friend: Option<Account>, invite: &Invite) -> Result<(), SessionError> {
        self.hub.lock().invite(friend, invite)
    }
}

impl Drop for Steam {
    fn drop(&mut self) {
        if let Some(pump) = &self.pump {
            pump.abort();
        }
    }
}
