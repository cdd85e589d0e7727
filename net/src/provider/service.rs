//! What a provider with accounts has besides: friends, their presence, and invites.

use std::net::{Ipv6Addr, SocketAddr};

use tokio::sync::mpsc;

use crate::{
    Invite, SessionError, Text, Visibility, people::Avatar, session::online::link::Report,
};

/// IPv6 networks that stand for accounts. The LAN provider carries nothing of them. The first is a
/// private one. An id too wide for it takes all but the first byte of an unassigned one, and half of the port.
const ACCOUNT_NETWORK: u128 = 0xfd70_6172_7479_6c69;
const WIDE_ACCOUNT_NETWORK: u128 = 0x0e;

/// An account of a service: a Steam id, or a product user id of Epic Online Services.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Account(pub u128);

impl Account {
    /// The address at which its session is dialled.
    pub fn address(self) -> SocketAddr {
        self.caller(1)
    }

    /// The address of one of its own sockets, which are numbered from 2.
    pub fn caller(self, socket: u8) -> SocketAddr {
        match u64::try_from(self.0) {
            Ok(_) => (Ipv6Addr::from_bits(ACCOUNT_NETWORK << 64 | self.0), socket.into()),
            Err(_) => (
                Ipv6Addr::from_bits(WIDE_ACCOUNT_NETWORK << 120 | self.0 >> 8),
                u16::from_be_bytes([self.0 as u8, socket]),
            ),
        }
        .into()
    }

    /// The account that an address stands for, if any.
    pub fn at(address: SocketAddr) -> Option<Self> {
        let SocketAddr::V6(address) = address else { return None };
        match address.ip().to_bits() {
            bits if bits >> 64 == ACCOUNT_NETWORK => Some(Self((bits as u64).into())),
            bits if bits >> 120 == WIDE_ACCOUNT_NETWORK => {
                Some(Self(bits << 8 | u128::from(address.port() >> 8)))
            }
            _ => None,
        }
    }

    /// The name of its service, as far as its width tells.
    pub fn service(self) -> &'static str {
        if u64::try_from(self.0).is_ok() { "Steam" } else { "Epic Online Services" }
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
pub(crate) enum ServiceNews {
    Friends(Vec<ServiceFriend>),
    HasInviteScreen,
    Invited(Account, Invite),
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

    /// The service has an invite screen of its own.
    pub fn has_invite_screen(&self) {
        self.tell(ServiceNews::HasInviteScreen);
    }

    /// This friend invites the player, who has yet to be asked.
    pub fn invited(&self, by: Account, invite: Invite) {
        self.tell(ServiceNews::Invited(by, invite));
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
