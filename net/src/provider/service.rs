//! What a provider with accounts has besides: friends, their presence, and invites.

use std::net::{Ipv6Addr, SocketAddr};

use tokio::sync::mpsc;

use crate::{
    Invite, SessionError, Text, Visibility, limits, people::Avatar, session::online::link::Report,
};

/// A private IPv6 network that stands for accounts. The LAN provider carries nothing of it.
const ACCOUNT_NETWORK: u128 = 0xfd70_6172_7479_6c69;

/// An account of a service, such as a Steam id.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Account(pub u64);

impl Account {
    /// The address at which its session is dialled. Give its calls the same with other ports.
    pub fn address(self) -> SocketAddr {
        (Ipv6Addr::from_bits(ACCOUNT_NETWORK << 64 | u128::from(self.0)), 1).into()
    }

    /// The account that an address stands for, if any.
    pub fn at(address: SocketAddr) -> Option<Self> {
        let SocketAddr::V6(address) = address else { return None };
        (address.ip().to_bits() >> 64 == ACCOUNT_NETWORK)
            .then(|| Self(address.ip().to_bits() as u64))
    }
}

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
        let name = Text::cut(name, limits::NAME_CHARS);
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
pub(crate) enum ServiceNews {
    Friends(Vec<ServiceFriend>),
    Accepted(Invite),
    Trouble(SessionError),
    Lost(SessionError),
}

/// Takes what a service has to tell, from any thread.
#[derive(Debug, Clone)]
pub struct ServiceFeed(pub(crate) mpsc::Sender<Report>);

impl ServiceFeed {
    fn tell(&self, news: ServiceNews) {
        self.0.try_send(Report::Service(news)).ok();
    }

    /// These are all of the player's friends now.
    pub fn friends(&self, friends: Vec<ServiceFriend>) {
        self.tell(ServiceNews::Friends(friends));
    }

    /// The player accepted this in the service's own screens.
    pub fn invite_accepted(&self, invite: Invite) {
        self.tell(ServiceNews::Accepted(invite));
    }

    /// Something failed that the player should hear of.
    pub fn trouble(&self, error: SessionError) {
        self.tell(ServiceNews::Trouble(error));
    }

    /// The service is gone for good. A visit that depends on it ends with this error.
    pub fn lost(&self, error: SessionError) {
        self.tell(ServiceNews::Lost(error));
    }
}
