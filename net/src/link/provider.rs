//! What the core tells a provider, and what it hears from one.

use std::{net::SocketAddr, sync::Arc};

use crate::{
    base::{PlayerKey, SessionError, Text, Visibility},
    protocol::{account::Account, invite::Invite},
};

/// A friend as the service knows them.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ServiceFriend {
    /// Their account.
    pub account: Account,
    /// Their name.
    pub name: Text,
    /// Whether they are online.
    pub is_online: bool,
    /// What they are doing, in words.
    pub doing: Text,
    /// The session of this game that they are in.
    pub session: Option<Invite>,
    /// Their picture.
    pub avatar: Option<Avatar>,
}

impl ServiceFriend {
    /// One who is offline.
    pub fn new(account: Account, name: &str) -> Self {
        let name = Text::name(name);
        Self {
            account,
            name,
            is_online: false,
            doing: Text::default(),
            session: None,
            avatar: None,
        }
    }
}

/// What the player is doing, as their friends may know it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Status {
    /// In words.
    pub doing: Text,
    /// Whether they host.
    pub is_host: bool,
    /// The account of the host that they are visiting through the service.
    pub host: Option<Account>,
    /// The session's visibility.
    pub visibility: Visibility,
    /// Its number of seats.
    pub seats: u8,
    /// The way to it, without a secret, if friends may be shown that.
    pub session: Option<Invite>,
}

#[derive(Debug)]
pub(crate) enum ProviderEvent {
    Friends(Vec<ServiceFriend>),
    HasInviteScreen,
    Invited(Account, Invite),
    Accepted(Invite),
    Trouble(SessionError),
    Lost(SessionError),
}

/// Which port a socket should have.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PortChoice {
    /// Any that is free.
    Any,
    /// This one or none.
    Exactly(u16),
    /// The first that is free from this one on.
    From(u16),
}

impl PortChoice {
    /// The ports to try, in order. 0 stands for any.
    pub fn candidates(self) -> Vec<u16> {
        match self {
            Self::Any => vec![0],
            Self::Exactly(port) => vec![port],
            Self::From(first) => (first..=u16::MAX).take(32).chain([0]).collect(),
        }
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Sighting {
    pub key: PlayerKey,
    pub addresses: Vec<SocketAddr>,
}

/// A picture of 32 by 32 pixels, each as red, green, blue and alpha.
pub type Avatar = Arc<[u8; 32 * 32 * 4]>;
