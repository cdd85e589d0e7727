//! Steam's lobbies. They only advertise: who gets in is the host's business, as on any provider.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    hub::steam_invite,
    service::{LobbyId, LobbyKind, Service, SteamEvent},
};
use crate::{
    base::{PlayerKey, SessionError, Visibility},
    io::provider::{Finder, ServiceFeed},
    link::provider::Status,
    protocol::{account::Account, invite::Invite},
};

/// The key, in lobby data and in presence, whose value is the game's id. Many games share app id 480.
pub(super) const GAME: &str = "partyline_game";
/// The key of an invite without a secret, or nothing while the session is by invite only.
const WAY_IN: &str = "partyline_host";

/// Steam gives up on a search after 20 s, which is ten turns.
const SEARCH_PATIENCE: u8 = 12;

#[derive(Default, PartialEq)]
enum Own {
    #[default]
    None,
    Creating,
    /// It is tried again with the next session.
    Failed,
    Open(LobbyId, Option<(PlayerKey, Visibility)>),
}

#[derive(Default)]
pub(super) struct Lobbies {
    pub host_key: Option<PlayerKey>,
    pub status: Status,
    own: Own,
    /// The lobby of the host that is being visited.
    joined: Option<LobbyId>,
    followed: Option<LobbyId>,
    by_host: BTreeMap<Account, LobbyId>,
    finder: Option<Finder>,
    /// How many more turns the running search has to answer.
    search_patience: u8,
    /// The game's own keys and values.
    pub filters: BTreeMap<String, String>,
    is_signed_out: bool,
    found: Vec<Invite>,
    of_friends: Vec<Invite>,
    reported: BTreeSet<PlayerKey>,
}

impl Lobbies {
    pub fn search(&mut self, finder: Option<Finder>) {
        self.finder = finder;
        self.found = Vec::new();
        self.reported = BTreeSet::new();
    }

    /// A new request would cancel the one that is running.
    pub fn search_again(&mut self, service: &mut dyn Service, game: &str) {
        self.search_patience = self.search_patience.saturating_sub(1);
        if self.finder.is_some() && self.search_patience == 0 {
            let own = self.filters.iter().map(|(key, value)| (key.as_str(), value.as_str()));
            service.find_lobbies(&own.chain([(GAME, game)]).collect::<Vec<_>>());
            self.search_patience = SEARCH_PATIENCE;
        }
    }

    pub fn forget_hosts(&mut self) {
        self.found.clear();
        self.report(Vec::new());
    }

    pub fn follow(&mut self, service: &mut dyn Service, lobby: LobbyId) {
        self.followed = Some(lobby);
        service.join_lobby(lobby);
    }

    pub fn report(&mut self, of_friends: Vec<Invite>) {
        self.of_friends = of_friends;
        let Some(finder) = &self.finder else { return };
        let hosts = self.of_friends.iter().chain(&self.found);
        let before =
            std::mem::replace(&mut self.reported, hosts.clone().map(Invite::key).collect());
        for host in hosts.filter(|host| !before.contains(&host.key())) {
            finder.sighted(host.key(), host.addresses().into());
        }

        for key in before.difference(&self.reported) {
            finder.vanished(*key);
        }
    }

    /// The account in it is only where to call: Steam says who answers, and TLS that the key is theirs.
    fn read(&mut self, service: &dyn Service, game: &str, lobby: LobbyId) -> Option<Invite> {
        service.lobby_data(lobby, GAME).filter(|other| other == game)?;
        let invite = steam_invite(&service.lobby_data(lobby, WAY_IN)?)?;
        self.by_host.insert(Account::at(*invite.addresses().first()?)?, lobby);
        Some(invite)
    }

    pub fn hear(
        &mut self,
        service: &mut dyn Service,
        feed: &ServiceFeed,
        game: &str,
        news: SteamEvent,
    ) {
        match news {
            SteamEvent::LobbyCreated(Ok(lobby)) => self.own = Own::Open(lobby, None),
            SteamEvent::LobbyCreated(Err(why)) => {
                self.own = Own::Failed;
                feed.trouble(SessionError::Unavailable(
                    format!(
                        "Steam made no lobby ({why}), so its searches will not show this \
                 session. Invites still work."
                    )
                    .into(),
                ));
            }
            SteamEvent::IsSignedIn(is_signed_in) => {
                self.is_signed_out = !is_signed_in;
                if self.is_signed_out {
                    feed.trouble(SessionError::Unavailable(
                        "Steam has lost its connection or signed out. Nobody new can \
                     come through it until it is back."
                            .into(),
                    ));
                }
            }
            SteamEvent::LobbiesFound(None) => self.search_patience = 0,
            SteamEvent::LobbiesFound(Some(lobbies)) => {
                self.search_patience = 0;
                self.by_host.retain(|host, _| Some(*host) == self.status.host);
                self.found = lobbies
                    .into_iter()
                    .filter_map(|lobby| self.read(service, game, lobby))
                    .collect();

                let of_friends = std::mem::take(&mut self.of_friends);
                self.report(of_friends);
            }
            SteamEvent::WantsLobby(lobby) => self.follow(service, lobby),
            SteamEvent::LobbyJoined(lobby, has_worked) => {
                if self.followed.take_if(|followed| *followed == lobby).is_some() {
                    match self.read(service, game, lobby).filter(|_| has_worked) {
                        Some(invite) => feed.invite_accepted(invite),
                        None if has_worked => feed.trouble(SessionError::BadInvite(
                            "that Steam lobby is of another game".into(),
                        )),
                        None => feed.trouble(SessionError::BadInvite(
                            "that Steam lobby is full, private or gone".into(),
                        )),
                    }
                }

                if has_worked
                    && self.joined != Some(lobby)
                    && !matches!(self.own, Own::Open(own, _) if own == lobby)
                {
                    service.leave_lobby(lobby);
                }
            }
            _ => {}
        }
    }

    /// Makes, changes, joins and leaves lobbies until they match what the player is doing.
    pub fn keep_up(&mut self, service: &mut dyn Service, game: &str) {
        // A user can be in one lobby only, and in none while signed out. It is made again afterwards.
        let is_free = self.followed.is_none() && !self.is_signed_out;
        let wanted = self
            .host_key
            .filter(|_| self.status.is_host && is_free)
            .map(|key| (key, self.status.visibility));

        match (&mut self.own, wanted) {
            (Own::None, Some((_, visibility))) => {
                service.create_lobby(visibility.into(), self.status.seats);
                self.own = Own::Creating;
            }
            (Own::Open(lobby, told), Some((key, visibility))) if *told != wanted => {
                let way_in = Invite::new(key, &[service.account().address()]).to_string();
                for (key, value) in &self.filters {
                    service.set_lobby_data(*lobby, key, value);
                }

                service.set_lobby_data(*lobby, GAME, game);
                service.set_lobby_data(
                    *lobby,
                    WAY_IN,
                    if visibility == Visibility::InviteOnly { "" } else { &way_in },
                );

                service.set_lobby_kind(*lobby, visibility.into());
                *told = wanted;
            }
            (Own::Open(lobby, _), None) => {
                // A guest who is slow to leave would inherit it.
                service.set_lobby_kind(*lobby, LobbyKind::Private);
                service.leave_lobby(*lobby);
                self.own = Own::None;
            }
            (Own::Failed, None) => self.own = Own::None,
            _ => {}
        }

        let visited =
            self.status.host.filter(|_| is_free).and_then(|host| self.by_host.get(&host).copied());
        if visited != self.joined {
            if let Some(left) = std::mem::replace(&mut self.joined, visited) {
                service.leave_lobby(left);
            }
            if let Some(lobby) = visited {
                service.join_lobby(lobby);
            }
        }
    }
}
