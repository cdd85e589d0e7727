//! The service's lobbies. They only advertise and carry invites: who gets in is the host's business.

use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::CString,
    time::Duration,
};

use super::{
    sdk::{Details, News, Sdk, Wanted},
    setup::c_text,
};
use crate::{
    Invite, PlayerKey, SessionError, Visibility,
    provider::{Account, Finder, ServiceFeed, ServiceFriend, Status},
};

/// The service limits how often one user may search.
const SEARCH_INTERVAL: Duration = Duration::from_secs(2);

#[derive(Default)]
enum Own {
    #[default]
    None,
    Creating,
    /// It is tried again with the next session.
    Failed,
    Open(CString, Option<(PlayerKey, Visibility)>),
}

#[derive(Default)]
pub(super) struct Lobbies {
    pub bucket: CString,
    pub feed: Option<ServiceFeed>,
    pub friends: Vec<ServiceFriend>,
    pub host_key: Option<PlayerKey>,
    pub status: Status,
    /// Friends to invite once the lobby is there.
    pub to_invite: BTreeSet<Account>,
    own: Own,
    joined: Option<(Account, CString)>,
    finder: Option<Finder>,
    /// The friend whose lobbies are being searched, or none for the public ones.
    searching: Option<Option<Account>>,
    searches: usize,
    search_due: Duration,
    has_told_search_trouble: bool,
    found: BTreeMap<Option<Account>, Vec<Details>>,
    invited_to: BTreeMap<Account, Details>,
    reported: BTreeSet<PlayerKey>,
}

impl Lobbies {
    pub fn trouble(&self, what: &str, why: &str) {
        let error = SessionError::Unavailable(
            format!("Epic Online Services could not {what} ({why}).").into(),
        );
        self.feed.as_ref().inspect(|feed| feed.trouble(error));
    }

    pub fn search(&mut self, finder: Option<Finder>) {
        if finder.is_some() {
            (self.found, self.reported, self.searches, self.has_told_search_trouble) =
                Default::default();
        }
        self.finder = finder;
    }

    /// Only the key is taken from the attribute. The service says whose lobby it is.
    fn way_into(&self, details: &Details) -> Option<Invite> {
        let invite =
            details.way_in.parse::<Invite>().ok().filter(|_| details.bucket == self.bucket)?;
        Some(invite.without_secret().through(details.owner?))
    }

    pub fn hear(&mut self, news: News) {
        match news {
            News::LobbyCreated(Ok(id)) => self.own = Own::Open(id, None),
            News::LobbyCreated(Err(why)) => {
                self.own = Own::Failed;
                self.trouble("make a lobby, so only the link leads to this session", &why);
            }
            News::LobbyTrouble(what, why) => self.trouble(what, &why),
            News::Found(found) => match (self.searching.take(), found) {
                (Some(whose), Ok(found)) => {
                    self.found.insert(whose, found);
                    self.report();
                }
                (Some(None), Err(why))
                    if !std::mem::replace(&mut self.has_told_search_trouble, true) =>
                {
                    self.trouble("search", &why)
                }
                _ => {}
            },
            News::Invited(by, details)
                if self.friends.iter().any(|friend| friend.account == by) =>
            {
                self.feed
                    .as_ref()
                    .zip(self.way_into(&details))
                    .into_iter()
                    .for_each(|(feed, invite)| feed.invited(by, invite));
                self.invited_to.insert(by, details);
            }
            _ => {}
        }
    }

    fn report(&mut self) {
        let Some(finder) = &self.finder else { return };
        let hosts: Vec<_> =
            self.found.values().flatten().filter_map(|details| self.way_into(details)).collect();
        let before = std::mem::replace(&mut self.reported, hosts.iter().map(Invite::key).collect());
        hosts
            .iter()
            .filter(|host| !before.contains(&host.key()))
            .for_each(|host| finder.sighted(host.key(), host.addresses().into()));
        before.difference(&self.reported).for_each(|key| finder.vanished(*key));
    }

    /// Makes, changes, joins and leaves lobbies until they match what the player is doing.
    pub fn keep_up(&mut self, sdk: &mut Sdk, now: Duration) {
        self.keep_own(sdk);
        if let Some((_, id)) = self.joined.take_if(|(host, _)| Some(*host) != self.status.host) {
            sdk.leave_lobby(&id);
        }
        let mut known = self.invited_to.values().chain(self.found.values().flatten());
        if let Some((host, details)) = self
            .status
            .host
            .filter(|_| self.joined.is_none())
            .and_then(|host| Some((host, known.find(|details| details.owner == Some(host))?)))
        {
            sdk.join_lobby(details);
            self.joined = Some((host, details.id.clone()));
        }
        if self.finder.is_some() && self.searching.is_none() && now >= self.search_due {
            // Every other search is for one friend, since a friends-only lobby shows in no other.
            let friend = self
                .friends
                .iter()
                .cycle()
                .nth(self.searches / 2)
                .filter(|_| self.searches % 2 == 1)
                .map(|friend| friend.account);
            (self.searches, self.search_due, self.searching) = (
                (self.searches + 1) % (2 * self.friends.len().max(1)),
                now + SEARCH_INTERVAL,
                Some(friend),
            );
            if let Err(why) =
                sdk.search(friend.map_or(Wanted::InBucket(&self.bucket), Wanted::WithUser))
            {
                self.hear(News::Found(Err(why)));
            }
        }
    }

    fn keep_own(&mut self, sdk: &Sdk) {
        let wanted =
            self.host_key.filter(|_| self.status.is_host).map(|key| (key, self.status.visibility));
        match (&mut self.own, wanted) {
            (Own::None, Some((_, visibility))) => {
                sdk.create_lobby(&self.bucket, visibility);
                self.own = Own::Creating;
            }
            (Own::Open(id, told), Some((key, visibility))) if *told != wanted => {
                *told = wanted;
                let updated = sdk.update_lobby(
                    id,
                    visibility,
                    &c_text(&Invite::new(key, &[]).to_string(), 1000),
                );
                updated.unwrap_or_else(|why| self.trouble("advertise the session", &why));
            }
            (Own::Open(id, _), Some(_)) => std::mem::take(&mut self.to_invite)
                .into_iter()
                .for_each(|friend| sdk.invite(id, friend)),
            (Own::Open(id, _), None) => {
                sdk.destroy_lobby(id);
                (self.own, self.to_invite) = Default::default();
            }
            (Own::Failed, Some(_)) if !std::mem::take(&mut self.to_invite).is_empty() => {
                self.trouble("send the invite", "there is no lobby")
            }
            (Own::Failed, None) => self.own = Own::None,
            _ => {}
        }
    }
}
