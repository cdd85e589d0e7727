//! What a game passes when it goes online, and what it can read back.

use std::{net::SocketAddr, sync::Arc, time::Duration};

use super::{
    WorldOptions,
    discovery::listing::Listing,
    friends::{Invitation, Person},
};
use crate::{
    base::{PlayerKey, Slot, Text, Visibility},
    game::CharacterId,
    protocol::{account::Account, code::Code, emulation::Emulation, invite::Invite},
};

/// When a hosted game leaves the lobby.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Start {
    /// At once. Everyone drops in.
    #[default]
    AtOnce,
    /// When this many players who can play it are present, the host included.
    WithPlayers(u8),
    /// When this many of those are ready.
    WithReadyPlayers(u8),
    /// When the host calls [`Session::start`](crate::Session::start).
    ByHost,
}

/// How to host. Start from the default and change what you need.
#[derive(Clone)]
#[non_exhaustive]
pub struct HostOptions {
    /// The label that browsers show. The default is the save's, or else made from the player's name.
    pub label: Option<String>,
    /// How many people the party takes, the host included: from 2 to the game's maximum. With 0, the
    /// default, it takes that maximum, and grows when it changes to a game that has more seats.
    pub max_players: u8,
    /// The UDP port; 0 for any. The default is the save's, else the first free one from
    /// [`DEFAULT_PORT`](crate::DEFAULT_PORT) on.
    pub port: Option<u16>,
    /// The password that players and observers must prove.
    pub password: Option<String>,
    /// Whether a game that was saved with a password goes on without one. Otherwise it stays closed
    /// to newcomers until a password is given, here or [later](crate::Session::set_password).
    pub drops_saved_password: bool,
    /// Whether `visibility` and `max_players` hold even where they are more open than the save's.
    pub replaces_saved_access: bool,
    /// When the game starts. A solo game that is hosted just goes on.
    pub start: Start,
    /// The world to host, unless a solo game is running.
    pub world: WorldOptions,
    /// Whether observers get what is private, for debugging.
    pub share_private: bool,
    /// Whether observers may set this machine's emulator.
    pub observers_may_emulate: bool,
    /// Who can see the session and come in.
    pub visibility: Visibility,
    /// For how long an invite works, after which there is a new one. By default, until it is revoked.
    pub invite_lifetime: Option<Duration>,
    /// A host name or an address, with an optional port, to add to invites: a forwarded port's or a VPN's.
    pub public_address: Option<String>,
    /// The id of one of the session's [other games](crate::Session::set_other_games), to host in place of its own,
    /// or [`NO_GAME`](crate::NO_GAME) for a party that chooses later.
    pub game: Option<String>,
}

impl Default for HostOptions {
    fn default() -> Self {
        Self {
            label: None,
            max_players: 0,
            port: None,
            password: None,
            drops_saved_password: false,
            replaces_saved_access: false,
            start: Start::AtOnce,
            world: WorldOptions::default(),
            share_private: false,
            observers_may_emulate: false,
            visibility: Visibility::Public,
            invite_lifetime: None,
            public_address: None,
            game: None,
        }
    }
}

/// How to join. Start from the default and change what you need.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct JoinOptions {
    /// Whether to watch without taking a seat.
    pub observe: bool,
    /// The character to ask for. If it is taken, the guest gets another.
    pub character: Option<CharacterId>,
    /// The session's password. With one, a search or a bare address leads only to a host that proves it.
    pub password: Option<String>,
}

impl JoinOptions {
    /// The options of an observer.
    pub fn observer() -> Self {
        Self { observe: true, ..Self::default() }
    }
}

/// Someone who asks to be let in, for the game's own admission rule.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Applicant {
    /// The key that the link proved.
    pub key: PlayerKey,
    /// The name that they gave.
    pub name: Text,
    /// Where they are calling from.
    pub address: SocketAddr,
    /// Whether they want to observe, and not to play.
    pub observer: bool,
}

impl Applicant {
    /// Their account, if they came through a provider that has accounts. It is the provider's word, not theirs.
    pub fn account(&self) -> Option<Account> {
        Account::at(self.address)
    }
}

/// How guests reach this host.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hosting {
    /// The UDP port.
    pub port: u16,
    /// A link to give to friends.
    pub invite: Invite,
    /// When that link expires, on the clock of [`Snapshot::at`](crate::Snapshot::at).
    pub invite_expires: Option<Duration>,
    /// The short code and when it expires, while [there is one](crate::Session::new_code).
    pub code: Option<(Code, Duration)>,
    /// What keeps its relay from working now, if it has one.
    pub trouble: Option<crate::base::InternetError>,
}

/// How far a join or a reconnect has come.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct JoinProgress {
    /// What is being waited for, in words for a player.
    pub step: &'static str,
    /// Which try this is, from 1.
    pub attempt: u32,
    /// Whether this guest was in the session before.
    pub returning: bool,
    /// Whether it is on its way to the party's next host.
    pub following: bool,
    /// The time until it gives up.
    pub time_left: Duration,
}

/// How far a change of host has come. Each name is that of the other end.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum HostChange {
    /// This host waits for the player's answer.
    Asking(Text),
    /// The player has agreed, and this host waits for a moment at which its world can be saved.
    Waiting(Text),
    /// The party is on its way to this player.
    Moving(Text),
    /// This host waits for an answer from this machine.
    Offered(Text),
    /// This machine has agreed, and waits for the party to come from this host.
    Accepted(Text),
    /// This machine is making sure that the host is gone, and that nobody else carries on.
    TakingOver,
}

/// The part of a [`Snapshot`](crate::Snapshot) that only online sessions have.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct OnlineStatus {
    /// The sessions found, while browsing or searching.
    pub sessions: Vec<Listing>,
    /// How guests reach this host.
    pub hosting: Option<Hosting>,
    /// On a host, the guests who are still joining or have not reached the last
    /// [`checkpoint`](crate::Session::checkpoint).
    pub guests_behind: Vec<Slot>,
    /// How far a join or a reconnect has come.
    pub joining: Option<JoinProgress>,
    /// How far a change of host has come.
    pub host_change: Option<HostChange>,
    /// Whether this machine has just handed the party to someone who then stopped answering. It still
    /// has the worlds, and [`take_over`](crate::Session::take_over) goes on with them.
    pub can_take_back: bool,
    /// On a host, the ids of the games whose worlds the party has left, and would continue.
    pub left_games: Vec<Text>,
    /// The rules of this machine's emulator. Later ones override earlier ones.
    pub emulation: Vec<Emulation>,
    /// Friends and everyone else known: those who ask first, then friends who can be joined.
    pub people: Arc<[Person]>,
    /// With which someone far away can ask to be friends. It needs a relay and [presence](crate::Session::set_presence).
    pub friend_link: Option<crate::protocol::friend_link::FriendLink>,
    /// What keeps friends far away from seeing this player now.
    pub presence_trouble: Option<crate::base::InternetError>,
    /// The invitations that wait for an answer.
    pub invitations: Vec<Invitation>,
    /// Whether the provider has an invite screen of its own.
    pub has_invite_screen: bool,
    /// The bytes that the game's [ports](crate::GameBuilder::port) have carried, both ways, since
    /// this `Session` was made.
    pub port_bytes: u64,
}
