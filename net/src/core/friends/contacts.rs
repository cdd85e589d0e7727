//! Who is a friend. Each side keeps its own record, and corrects it from what the other says.

use std::{
    collections::{BTreeMap, BTreeSet},
    net::SocketAddr,
};

use serde::{Deserialize, Serialize};

use super::{Contact, PersonId, Relation};
use crate::{
    base::{OrLog, PlayerKey, SessionError, limits},
    core::context::Context,
    link::{Reach, provider::ServiceFriend},
    protocol::{account::Account, address::InternetAddress, friend_link::FriendLink},
};

const RECENT_KEPT: usize = 30;

/// What one person tells another of their friendship.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum FriendIntent {
    Neutral,
    Wants,
    Refuses,
}

#[derive(Default)]
pub(crate) struct Contacts {
    /// Newest first.
    pub(crate) contacts: Vec<Contact>,
    pub(super) service_friends: Vec<ServiceFriend>,
    /// Those who want to be friends, as far as was last heard.
    pub(crate) wishing: BTreeSet<PlayerKey>,
    /// What each player who has asked through a host must sign.
    pub(super) challenges: BTreeMap<PlayerKey, [u8; 16]>,
    /// A request is announced once, however often it is made.
    announced: BTreeSet<PlayerKey>,
    /// How friends far away reach this player.
    pub(super) own_reach: Reach,
    pub(super) is_unsaved: bool,
    /// Whether the list, and what others are told, must be worked out again.
    pub is_stale: bool,
}

impl Contacts {
    pub(super) fn contact(&self, key: PlayerKey) -> Option<&Contact> {
        self.contacts.iter().find(|contact| contact.key == key)
    }

    pub(crate) fn relation(&self, key: PlayerKey) -> Option<Relation> {
        self.contact(key).map(|contact| contact.relation)
    }

    pub fn is_blocked(&self, key: PlayerKey) -> bool {
        self.relation(key) == Some(Relation::Blocked)
    }

    /// By key, or by the account that the provider says is at that address.
    pub fn is_friend(&self, key: PlayerKey, address: SocketAddr) -> bool {
        self.relation(key) == Some(Relation::Friend)
            || self
                .service_friends
                .iter()
                .any(|friend| Some(friend.account) == Account::at(address))
    }

    pub(super) fn intent(&self, key: PlayerKey) -> FriendIntent {
        match self.relation(key) {
            Some(Relation::Friend | Relation::Asked) => FriendIntent::Wants,
            Some(Relation::Declined | Relation::Blocked) => FriendIntent::Refuses,
            Some(Relation::Recent) | None => FriendIntent::Neutral,
        }
    }

    /// Where to call someone whom this player has chosen to deal with. A stranger is never called,
    /// since their relay would learn this machine's address.
    pub(super) fn home_of(&self, key: PlayerKey) -> Option<&InternetAddress> {
        let contact = self.contact(key).filter(|_| self.own_reach.address.is_some())?;
        let is_chosen =
            matches!(contact.relation, Relation::Friend | Relation::Asked | Relation::Declined);
        contact.link.as_ref().filter(|_| is_chosen).map(FriendLink::address)
    }

    pub(super) fn set_home(&mut self, key: PlayerKey, address: &InternetAddress) {
        let link = Some(FriendLink { key, address: address.clone() });
        if let Some(contact) = self.contacts.iter_mut().find(|contact| contact.key == key)
            && contact.link != link
        {
            contact.link = link;
            self.is_unsaved = true;
        }
    }

    pub(crate) fn set(&mut self, mut contact: Contact) -> Result<(), SessionError> {
        // A friend who is removed is called once more, to be told.
        if let Some(old) = self.contact(contact.key) {
            let was_chosen = matches!(old.relation, Relation::Friend | Relation::Asked);
            let keeps_link = match contact.relation {
                Relation::Friend | Relation::Asked => true,
                Relation::Declined => was_chosen || old.relation == Relation::Declined,
                Relation::Recent => old.relation == Relation::Recent,
                Relation::Blocked => false,
            };
            contact.link = contact.link.or(old.link.clone().filter(|_| keeps_link));
        }

        if self.contacts.len() >= limits::CONTACTS && self.contact(contact.key).is_none() {
            let spare = self
                .contacts
                .iter()
                .rposition(|other| matches!(other.relation, Relation::Recent | Relation::Declined));
            self.contacts.remove(spare.ok_or_else(|| {
                SessionError::invalid("The list of people is full. Remove or unblock someone.")
            })?);
        }

        self.contacts.retain(|other| other.key != contact.key);
        self.contacts.insert(0, contact);

        let mut recent = 0;
        self.contacts.retain(|contact| {
            recent += usize::from(contact.relation == Relation::Recent);
            contact.relation != Relation::Recent || recent <= RECENT_KEPT
        });

        self.is_unsaved = true;
        self.is_stale = true;
        Ok(())
    }

    /// Keeps a contact's name current. With `is_playing`, a stranger becomes a recent player.
    pub(super) fn see(&mut self, key: PlayerKey, name: &str, is_playing: bool) {
        let seen = Contact::new(key, name, self.relation(key).unwrap_or(Relation::Recent));
        if self.contact(key).map_or(is_playing, |known| known.name != seen.name) {
            self.set(seen).or_log("remember a player");
        }
    }
}

impl Context {
    /// Takes what the holder of `key` says of their friendship with this player.
    pub(crate) fn handle_intent(&mut self, key: PlayerKey, name: &str, intent: FriendIntent) {
        let contacts = &mut self.contacts;
        contacts.is_stale = true;
        match intent {
            FriendIntent::Wants => contacts.wishing.insert(key),
            _ => contacts.wishing.remove(&key),
        };
        let relation = match (contacts.relation(key), intent) {
            (Some(Relation::Asked), FriendIntent::Wants) => Relation::Friend,
            (Some(Relation::Asked | Relation::Friend), FriendIntent::Refuses)
            | (Some(Relation::Declined), FriendIntent::Neutral | FriendIntent::Refuses) => {
                Relation::Recent
            }
            // They lost their record, so they are asked again.
            (Some(Relation::Friend), FriendIntent::Neutral) => Relation::Asked,
            (None | Some(Relation::Recent), FriendIntent::Wants)
                if contacts.announced.len() < limits::CONTACTS
                    && contacts.announced.insert(key) =>
            {
                return self.notice(format!(
                    "{name}, with the tag {}, asks to be your friend.",
                    PersonId::Key(key).tag()
                ));
            }
            _ => return,
        };

        contacts.set(Contact::new(key, name, relation)).ok();
        if relation == Relation::Friend {
            self.notice(format!("You and {name} are friends."));
        }
    }
}
