//! What a game hears from its session.

use std::{fmt, time::Duration};

use tracing::debug;

use crate::{
    base::{SessionError, Slot, Text},
    game::{ActorId, CharacterId, GameEvent, Refusal},
};

/// What a session is doing on the network. Solo play is `Idle`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum State {
    /// Nothing.
    #[default]
    Idle,
    /// Opening a session to host.
    Creating,
    /// Hosting.
    Hosting,
    /// Looking for sessions.
    Searching,
    /// On the way into a session.
    Joining,
    /// In a session, as guest or observer.
    Connected,
    /// Dropped, and trying to get back.
    Reconnecting,
    /// Saying goodbye.
    Leaving,
}

impl fmt::Display for State {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Idle => "idle",
            Self::Creating => "creating",
            Self::Hosting => "hosting",
            Self::Searching => "searching",
            Self::Joining => "joining",
            Self::Connected => "connected",
            Self::Reconnecting => "reconnecting",
            Self::Leaving => "leaving",
        })
    }
}

/// Names one forwarded command.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CommandId(pub(crate) u64);

/// The first answer to a submitted command.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Submitted {
    /// This machine has the authority, and applied it.
    Applied,
    /// It was refused here, and not sent.
    Rejected(Refusal),
    /// It is on its way to the host. [`Event::CommandFinished`] follows, exactly once.
    Forwarded(CommandId),
}

/// The final answer to a forwarded command.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum CommandOutcome {
    /// The host applied it, and what it changed has already arrived.
    Applied,
    /// The host refused it.
    Rejected(Refusal),
    /// No answer can come any more, as after the host's crash or this guest's leave. It is not sent again.
    Unknown,
}

/// Why a player is no longer present.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Departure {
    /// The player left or was removed, and the seat is free.
    Left,
    /// The link broke, and the seat is held for a while.
    Dropped,
}

/// Something that happened in a session.
#[derive(Debug, Clone)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each field is explained by its variant")]
pub enum Event {
    /// The state changed to this.
    State(State),
    /// A request failed, a save failed, or the session ended without being asked to.
    Error(SessionError),
    /// Guests can connect on this port, or with this invite.
    #[cfg(feature = "online")]
    Hosting { port: u16, invite: crate::protocol::invite::Invite },
    /// The game should load this map and then call [`map_loaded`](crate::Session::map_loaded).
    LoadMap(Text),
    /// This guest holds all the state. It comes again after each reconnect.
    Joined { slot: Slot, character: Option<CharacterId> },
    /// This observer holds all the state.
    Observing,
    /// The host restarted from its save, so whatever happened since that save is undone.
    RolledBack,
    /// The sessions in the snapshot changed while browsing, by more than their age or a drift of their ping.
    #[cfg(feature = "online")]
    SessionsChanged,
    /// A search ended with these sessions.
    #[cfg(feature = "online")]
    SessionsFound(Vec<super::discovery::listing::Listing>),
    /// Something happened on a beacon that this machine opened.
    #[cfg(feature = "online")]
    Beacon(super::discovery::beacon::BeaconId, super::discovery::beacon::BeaconEvent),
    /// The seats, the observers or the lobby's settings changed.
    LobbyChanged,
    /// The lobby's visibility changed, or whether it is open to players or observers.
    AdmissionChanged,
    /// Friends and everyone else known, after [`query_friends`](crate::Session::query_friends) and
    /// on each change.
    #[cfg(feature = "online")]
    FriendsReceived(std::sync::Arc<[super::friends::Person]>),
    /// These are to be stored in place of the contacts that were given.
    #[cfg(feature = "online")]
    ContactsChanged(Vec<super::friends::Contact>),
    /// A friend asks this player into their session, and holds a seat meanwhile.
    #[cfg(feature = "online")]
    Invited(Box<super::friends::Invitation>),
    /// The player accepted an invitation, here or in the provider's own screens. The game should
    /// leave what it is doing and join this.
    #[cfg(feature = "online")]
    InviteAccepted(Box<crate::protocol::target::Target>),

    /// Another player arrived, or came back.
    PlayerJoined { slot: Slot, name: Text },
    /// Another player went. The AI has their character.
    PlayerLeft { slot: Slot, name: Text, how: Departure },
    /// A player has another name.
    PlayerRenamed { slot: Slot, was: Text, name: Text },
    /// A player said something.
    Chat { slot: Slot, name: Text, text: Text },
    /// A player said this before this machine joined.
    EarlierChat { slot: Slot, name: Text, text: Text },
    /// The party took up the game with this id, or [`NO_GAME`](crate::NO_GAME). If this machine has
    /// a seat in it, the snapshot has its world.
    GameChanged(Text),
    /// The party has a host with this name, and this machine is in it.
    HostChanged(Text),
    /// The host, who has this name, asks this player to take the party. Answer with
    /// `accept_hosting` or `decline_hosting`.
    HostingOffered(Text),
    /// The host offers its way of launching the party's game. The text is as the host wrote it, so
    /// act on none of it until the player has seen and agreed to it.
    ProfileOffered(String),
    /// A hand-over or a take-over did not happen. The party is as it was.
    HostChangeFailed(SessionError),
    /// Something that the player should be told.
    Notice(Text),
    /// The section with this name changed.
    SectionChanged(Text),
    /// An actor was spawned, or became relevant.
    ActorAppeared(ActorId),
    /// The value with this name changed on an actor. Movement is not reported.
    ActorChanged(ActorId, Text),
    /// An actor was removed, or is no longer relevant.
    ActorGone(ActorId),
    /// The host sent one of the game's events.
    Game(GameEvent),
    /// A battle is on screen from a snapshot, in which this many of its events had happened.
    BattleShown { battle: u32, events: u32 },
    /// An event of a battle began to play on this machine.
    Battle(crate::rules::battle::BattleEvent),
    /// A forwarded command has its final answer, this long after it was submitted.
    CommandFinished { id: CommandId, outcome: CommandOutcome, round_trip: Duration },
    /// The host began to save.
    Saving,
    /// The host finished saving.
    Saved,
}

impl Event {
    /// Logs a change of state. An invite, chat and the game's own data never reach the log.
    pub(super) fn log(&self) {
        match self {
            Self::State(state) => debug!(%state, "the session's state changed"),
            #[cfg(feature = "online")]
            Self::Hosting { port, .. } => debug!(port, "hosting"),
            Self::Joined { slot, .. } => debug!(%slot, "joined"),
            Self::Observing => debug!("observing"),
            Self::PlayerJoined { slot, name } => debug!(%slot, %name, "a player joined"),
            Self::PlayerLeft { slot, name, how } => debug!(%slot, %name, ?how, "a player left"),
            Self::LoadMap(map) => debug!(%map, "asked the game to load a map"),

            Self::GameChanged(game) => debug!(%game, "the party has another game"),
            Self::HostChanged(name) => debug!(%name, "the party has another host"),
            Self::HostChangeFailed(error) => debug!("the host did not change: {error}"),
            Self::RolledBack => debug!("the host went back to its save"),
            Self::Saved => debug!("saved"),
            Self::Error(error) => debug!(code = error.code(), "failed: {error}"),
            _ => {}
        }
    }
}
