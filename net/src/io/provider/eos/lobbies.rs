//! The service's lobbies. They only advertise and carry invites: who gets in is the host's business.

use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::CString,
    time::Duration,
};

use super::{
    friend_search::{FriendSearch, Packet},
    own_lobby::OwnLobby,
    sdk::{Details, Outcome, Sdk, SdkEvent},
};
use crate::{
    base::{PlayerKey, SessionError, Visibility},
    io::provider::{Finder, ServiceFeed},
    link::provider::{ServiceFriend, Status},
    protocol::{account::Account, invite::Invite},
};

/// The service allows one user about 30 searches a minute.
const SEARCH_INTERVAL: Duration = Duration::from_secs(3);

#[derive(Default)]
pub(super) struct Lobbies {
    pub bucket: CString,
    pub feed: Option<ServiceFeed>,
    pub friends: Vec<ServiceFriend>,
    pub host_key: Option<PlayerKey>,
    pub status: Status,
    pub own: OwnLobby,
    joined: Option<(Account, CString)>,
    finder: Option<Finder>,
    is_searching: bool,
    search_due: Duration,
    has_told_search_trouble: bool,
    /// Each host's latest lobby, from the last search or from a friend's invite.
    known: BTreeMap<Account, Details>,
    /// The hosts that the last search found.
    listed: Vec<(PlayerKey, Account)>,
    of_friends: FriendSearch,
    reported: BTreeSet<PlayerKey>,
}

impl Lobbies {
    pub fn trouble(&self, what: &str, why: &str) {
        let error = SessionError::Unavailable(
            format!("Epic Online Services could not {what} ({why}).").into(),
        );
        if let Some(feed) = &self.feed.as_ref() {
            feed.trouble(error);
        }
    }

    pub fn search(&mut self, finder: Option<Finder>) {
        self.finder = finder;
        self.reported = BTreeSet::new();
        self.has_told_search_trouble = false;
        self.listed.clear();
        self.of_friends = FriendSearch::default();
    }

    fn is_friend(&self, account: Account) -> bool {
        self.friends.iter().any(|friend| friend.account == account)
    }

    /// Only the key is taken from the attribute. The service says whose lobby it is.
    fn way_into(&self, details: &Details) -> Option<Invite> {
        let owner = details.owner.filter(|_| details.bucket == self.bucket)?;
        Some(details.way_in.parse::<Invite>().ok()?.without_secret().through(owner))
    }

    fn tell_of_own(&self, outcome: Outcome) {
        outcome.unwrap_or_else(|why| {
            self.trouble("advertise the session, and is being asked again", &why);
        });
    }

    pub fn hear(&mut self, news: SdkEvent, now: Duration) {
        let own = match news {
            SdkEvent::LobbyCreated(outcome) => self.own.created(outcome, now),
            SdkEvent::LobbyUpdated(outcome) => self.own.updated(outcome, now),
            SdkEvent::LobbyLost(id) => return self.own.lost(&id),
            SdkEvent::LobbyTrouble(what, why) => return self.trouble(what, &why),
            SdkEvent::Found(found) => return self.take_found(found),
            SdkEvent::Invited(by, details) if self.is_friend(by) => {
                for (feed, invite) in self.feed.iter().zip(self.way_into(&details)) {
                    feed.invited(by, invite);
                }
                return drop(self.known.insert(by, details));
            }
            _ => return,
        };
        self.tell_of_own(own);
    }

    fn take_found(&mut self, found: Outcome<Vec<Details>>) {
        self.is_searching = false;
        let found = match found {
            Ok(found) => found,
            Err(_) if std::mem::replace(&mut self.has_told_search_trouble, true) => return,
            Err(why) => return self.trouble("search", &why),
        };
        self.listed = found
            .iter()
            .filter_map(|details| Some((self.way_into(details)?.key(), details.owner?)))
            .collect();

        self.report();
        self.known.retain(|owner, _| self.friends.iter().any(|friend| friend.account == *owner));
        self.known.extend(found.into_iter().filter_map(|details| Some((details.owner?, details))));
    }

    fn report(&mut self) {
        let Some(finder) = &self.finder else { return };
        let hosts: BTreeMap<_, _> =
            self.listed.iter().copied().chain(self.of_friends.hosts()).collect();

        for (key, owner) in &hosts {
            if !self.reported.contains(key) {
                finder.sighted(*key, vec![owner.address()]);
            }
        }
        for key in self.reported.iter().filter(|key| !hosts.contains_key(key)) {
            finder.vanished(*key);
        }
        self.reported = hosts.into_keys().collect();
    }

    /// The friends to ask now whether they are hosting.
    pub fn friends_to_ask(&mut self, now: Duration) -> Vec<Account> {
        if self.finder.is_none() || !self.of_friends.is_time_to_ask(now) {
            return Vec::new();
        }
        self.report();
        self.friends.iter().map(|friend| friend.account).collect()
    }

    /// Gives the answer, if the sender may have one.
    pub fn handle_friend(
        &mut self,
        from: Account,
        packet: Packet,
        now: Duration,
    ) -> Option<Packet> {
        match packet {
            _ if !self.is_friend(from) => None,
            Packet::AreYouHosting => {
                let is_shown =
                    self.status.is_host && self.status.visibility != Visibility::InviteOnly;
                self.host_key.filter(|_| is_shown).map(Packet::Hosting)
            }
            Packet::Hosting(key) => {
                self.of_friends.note_host(from, key, now);
                self.report();
                None
            }
        }
    }

    /// Makes, changes, joins and leaves lobbies until they match what the player is doing.
    pub fn keep_up(&mut self, sdk: &mut Sdk, now: Duration) {
        let wanted =
            self.host_key.filter(|_| self.status.is_host).map(|key| (key, self.status.visibility));
        let outcome = self.own.keep_up(sdk, &self.bucket, wanted, now);
        self.tell_of_own(outcome);

        if let Some((_, id)) = self.joined.take_if(|(host, _)| Some(*host) != self.status.host) {
            sdk.leave_lobby(&id);
        }

        if let Some(host) = self.status.host.filter(|_| self.joined.is_none())
            && let Some(details) = self.known.remove(&host)
        {
            sdk.join_lobby(&details);
            self.joined = Some((host, details.id.clone()));
        }

        if self.finder.is_some() && !self.is_searching && now >= self.search_due {
            self.search_due = now + SEARCH_INTERVAL;
            self.is_searching = true;
            sdk.search(&self.bucket).unwrap_or_else(|why| self.take_found(Err(why)));
        }
    }
}
