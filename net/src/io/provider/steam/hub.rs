//! The one owner of the Steam service: it polls it, and keeps friends and presence current.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use tokio::{sync::Notify, time::Instant};

use super::{
    lobbies::{GAME, Lobbies},
    ports::Ports,
    service::{LobbyId, Service, SteamEvent},
};
use crate::{
    base::{PlayerKey, SessionError, Text, limits},
    game::Manifest,
    io::provider::{Finder, ServiceFeed},
    link::provider::{Avatar, ServiceFriend, Status},
    protocol::{account::Account, invite::Invite},
};

const BUSY_PAUSE: Duration = Duration::from_millis(2);
const IDLE_PAUSE: Duration = Duration::from_millis(50);
const CHORE_INTERVAL: Duration = Duration::from_secs(2);
/// Steam takes 256 bytes with the NUL.
const LONGEST_PRESENCE: usize = 255;

pub(super) struct Hub {
    /// None once Steam has closed.
    pub service: Option<Box<dyn Service>>,
    pub ports: Ports,
    pub lobbies: Lobbies,
    pub wake: Arc<Notify>,
    pub is_overlay_open: bool,
    game: Text,
    feed: Option<ServiceFeed>,
    friends: Option<Vec<ServiceFriend>>,
    avatars: BTreeMap<Account, Avatar>,
    chores_at: Option<Instant>,
}

fn closed() -> SessionError {
    SessionError::Unavailable(
        "Steam has closed. To play through it again, start Steam and then restart this program."
            .into(),
    )
}

impl Hub {
    pub fn new(service: Box<dyn Service>) -> Self {
        Self {
            service: Some(service),
            is_overlay_open: false,
            ports: Default::default(),
            lobbies: Default::default(),
            wake: Default::default(),
            game: Default::default(),
            feed: Default::default(),
            friends: Default::default(),
            avatars: Default::default(),
            chores_at: Default::default(),
        }
    }

    pub fn require_service(&self) -> Result<(), SessionError> {
        self.service.as_ref().map(drop).ok_or_else(closed)
    }

    pub fn start(&mut self, game: &Manifest, feed: ServiceFeed) {
        feed.has_invite_screen();
        self.game = Text::cut(&game.game_id, 60);
        self.feed = Some(feed);
        if let Some(service) = &mut self.service {
            service.set_presence(GAME, Some(&self.game));
        }
    }

    pub fn advertise(&mut self, key: PlayerKey, port: u16) {
        self.lobbies.host_key = Some(key);
        if let (Some(service), Some(feed)) = (&mut self.service, &self.feed)
            && !self.ports.listen(&mut **service, port)
        {
            feed.trouble(SessionError::Unavailable(
                "Steam would not listen for players, so nobody can join through it.".into(),
            ));
        }
    }

    pub fn withdraw(&mut self) {
        self.lobbies.host_key = None;
        self.wake.notify_one();
    }

    pub fn search(&mut self, finder: Option<Finder>) {
        self.lobbies.search(finder);
        self.chores_at = None;
        self.wake.notify_one();
    }

    pub fn follow_lobby(&mut self, lobby: LobbyId) {
        if let Some(service) = &mut self.service {
            self.lobbies.follow(&mut **service, lobby);
        }
    }

    pub fn describe(&mut self, status: &Status) {
        self.lobbies.status = status.clone();
        let Some(service) = &mut self.service else { return };
        let host = if status.is_host { Some(service.account()) } else { status.host };
        let connect = status
            .session
            .as_ref()
            .zip(host)
            .map(|(invite, host)| invite.through(host).to_string());

        service.set_presence(
            "status",
            Some(&status.doing[..status.doing.floor_char_boundary(LONGEST_PRESENCE)]),
        );

        // With this key set, Steam offers friends "Join game".
        service.set_presence("connect", connect.as_deref());
        self.wake.notify_one();
    }

    pub fn invite(&mut self, friend: Option<Account>, invite: &Invite) -> Result<(), SessionError> {
        let service = self.service.as_mut().ok_or_else(closed)?;
        let connect = invite.through(service.account()).to_string();
        match friend {
            Some(friend) => service.invite(friend, &connect),
            None if service.show_invite_dialog(&connect) => {}
            None => {
                return Err(SessionError::Unavailable(
                    "Steam's overlay is not running. Start the program from Steam, or invite \
             from the list of friends."
                        .into(),
                ));
            }
        }
        Ok(())
    }

    /// Gives how long to wait before the next call, and what cuts that short. None once Steam has closed.
    pub fn pump(&mut self) -> Option<(Duration, Arc<Notify>)> {
        let service = &mut **self.service.as_mut()?;
        let feed = self.feed.clone()?;
        for news in service.poll() {
            match news {
                SteamEvent::Closed => {
                    self.service = None;
                    self.is_overlay_open = false;
                    self.lobbies.forget_hosts();
                    feed.lost(closed());
                    return None;
                }
                SteamEvent::IsOverlayOpen(is_open) => self.is_overlay_open = is_open,
                SteamEvent::Accepted(connection, account) => {
                    self.ports.accept(service, connection, account);
                }
                // It may come from any game that shares the app id, and must not name an IP address.
                SteamEvent::WantsToConnect(text) => match steam_invite(&text) {
                    Some(invite) => feed.invite_accepted(invite),
                    None => feed.trouble(SessionError::BadInvite("it is from another game".into())),
                },
                news => self.lobbies.hear(service, &feed, &self.game, news),
            }
        }

        self.lobbies.keep_up(service, &self.game);
        self.ports.receive(service);
        if self.chores_at.is_none_or(|at| at <= Instant::now()) {
            self.chores_at = Some(Instant::now() + CHORE_INTERVAL);
            self.lobbies.search_again(service, &self.game);
            self.read_friends(&feed);
        }

        Some((
            if self.ports.has_connections() { BUSY_PAUSE } else { IDLE_PAUSE },
            self.wake.clone(),
        ))
    }

    fn read_friends(&mut self, feed: &ServiceFeed) {
        let Some(service) = &self.service else { return };
        let friends = service.friends().into_iter().take(4 * limits::CONTACTS).map(|persona| {
            let mut friend = ServiceFriend::new(persona.account, &persona.name);
            let presence = |key| service.presence_of(persona.account, key);
            let has_this_game = persona.is_in_a_game
                && presence(GAME).is_some_and(|game| self.game == game.as_str());
            friend.is_online = persona.is_online;

            friend.doing = match presence("status").filter(|_| has_this_game) {
                Some(status) => Text::cut(&status, 2 * limits::LABEL_CHARS),
                None if persona.is_in_a_game => "In another game".into(),
                None => Text::default(),
            };

            friend.session =
                presence("connect").filter(|_| has_this_game).and_then(|text| steam_invite(&text));
            friend.avatar = self
                .avatars
                .get(&persona.account)
                .cloned()
                .or_else(|| service.avatar(persona.account));

            self.avatars.extend(friend.avatar.clone().map(|avatar| (persona.account, avatar)));
            friend
        });

        let friends: Vec<_> = friends.collect();
        // A friends-only lobby shows in no search.
        self.lobbies.report(friends.iter().filter_map(|friend| friend.session.clone()).collect());
        if self.friends.as_ref() != Some(&friends) {
            feed.friends(self.friends.insert(friends).clone());
        }
    }
}

pub(super) fn steam_invite(text: &str) -> Option<Invite> {
    let invite = text.parse::<Invite>().ok()?;
    Some(invite.through(invite.addresses().iter().find_map(|address| Account::at(*address))?))
}
