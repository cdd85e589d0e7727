//! Friends, people nearby, and invitations.
//!
//! Without an account, a person is known by their key, so a name cannot be borrowed. A friendship
//! takes both sides' agreement, given while both are on one LAN or in one session, or by a friend link. A provider with
//! accounts adds its own friends to the same list.
//!
//! A game gives [`Session::set_contacts`](crate::Session::set_contacts) what it stored from the last
//! [`Event::ContactsChanged`](crate::Event::ContactsChanged), calls
//! [`set_presence`](crate::Session::set_presence), and draws the snapshot's
//! [`people`](crate::OnlineStatus::people).

pub(crate) mod contacts;
mod friend_request;
mod list;
mod nearby;
mod neighbour;
mod sync;

use crate::{
    base::{PlayerKey, Text},
    protocol::{account::Account, friend_link::FriendLink, target::Target},
};

pub use crate::link::provider::Avatar;
pub(crate) use contacts::Contacts;
pub(crate) use sync::People;

/// Who someone is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum PersonId {
    /// The holder of this key.
    Key(PlayerKey),
    /// This account of the provider.
    Account(Account),
}

impl PersonId {
    /// Eight characters that tell apart people with one name.
    pub fn tag(self) -> String {
        match self {
            Self::Key(key) => key.to_string()[..8].into(),
            Self::Account(account) => format!("{:08x}", account.0 as u32),
        }
    }

    /// A key to hold a seat under. Nobody has the secret of an account's.
    pub(crate) fn stand_in_key(self) -> PlayerKey {
        match self {
            Self::Key(key) => key,
            Self::Account(account) => {
                PlayerKey::from_bytes(std::array::from_fn(|at| account.0.to_le_bytes()[at % 16]))
            }
        }
    }
}

/// What this player has decided about someone.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Relation {
    /// Both agreed.
    Friend,
    /// This player asked, and they have not answered.
    Asked,
    /// This player declined or removed them, and they have yet to hear of it.
    Declined,
    /// Nothing: they only played together.
    Recent,
    /// They cannot see this player, invite them, or enter their sessions.
    Blocked,
}

/// Someone to remember between runs.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Contact {
    /// Their key.
    pub key: PlayerKey,
    /// The name that they had last.
    pub name: Text,
    /// What they are to this player.
    pub relation: Relation,
    /// Where they are found from the internet, as they last said.
    pub link: Option<FriendLink>,
}

impl Contact {
    /// One that was stored.
    pub fn new(key: PlayerKey, name: &str, relation: Relation) -> Self {
        Self { key, name: Text::name(name), relation, link: None }
    }
}

/// Why someone is in the list.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Standing {
    /// They ask to be friends.
    Asking,
    /// They are a friend.
    Friend,
    /// This player asked them.
    Asked,
    /// They are on this network.
    Nearby,
    /// They played together.
    Recent,
    /// They are blocked.
    Blocked,
}

/// One line of the list of people.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Person {
    /// Who they are.
    pub id: PersonId,
    /// What they call themselves.
    pub name: Text,
    /// Why they are listed.
    pub standing: Standing,
    /// Whether they can be reached now.
    pub is_online: bool,
    /// What a friend is doing, in words.
    pub doing: Text,
    /// The session that a friend is in, if it is of this game and may be open to this player.
    pub session: Option<Target>,
    /// Whether a seat is being held for them.
    pub is_invited: bool,
    /// Their picture, if the provider has one.
    pub avatar: Option<Avatar>,
}

/// A friend's request to come and play.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Invitation {
    /// Who asks.
    pub from: PersonId,
    /// Their name.
    pub name: Text,
    /// Their session's label.
    pub label: Text,
    /// The name of the game that their party plays, where it has one and the provider tells.
    pub game: Option<Text>,
    pub(crate) number: u64,
    pub(crate) target: Target,
}
