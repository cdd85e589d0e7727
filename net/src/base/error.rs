//! Why a request failed or a session ended, in words for a player.
//!
//! These travel in a peer's farewell, so variants are only ever added at the end, and `Version`
//! stays first: every protocol version must be able to read it.

use serde::{Deserialize, Serialize};

use super::{CodecError, Text};

/// Why a request failed or a session ended. Its message says what to try next.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
pub enum SessionError {
    /// The two builds cannot play together. The text says what differs.
    #[error("This session needs another version: {0}.")]
    Version(Text),
    /// Another request is running. The text says which.
    #[error("Already {0}. Leave or cancel that first.")]
    Busy(Text),
    /// Something took longer than the timeout setting. The text says what.
    #[error("Timed out while {0}. Check the connection and try again.")]
    Timeout(Text),
    /// No address answered.
    #[error("No answer from {tried}. {likely_cause}")]
    Unreachable {
        /// The addresses tried.
        tried: Text,
        /// What is most likely wrong.
        likely_cause: Text,
    },
    /// A search found nothing, or a name did not resolve.
    #[error("{0}")]
    NotFound(Text),
    /// Every seat is taken or held.
    #[error("The session is full. Try again when a seat is free, or observe.")]
    Full,
    /// The host did not let this player in.
    #[error("{0}")]
    Denied(Denial),
    /// The host removed this player.
    #[error("The host removed you from the session.")]
    Kicked,
    /// The host ended the session.
    #[error("The host ended the session.")]
    HostLeft,
    /// The link broke and could not be restored.
    #[error("The connection to the host was lost. Check the network, then join again.")]
    ConnectionLost,
    /// The network or the provider cannot be used. The text says why.
    #[error("{0}")]
    Unavailable(Text),
    /// The invite cannot be read. The text says why.
    #[error("That invite cannot be used: {0}. Ask for it again.")]
    BadInvite(Text),
    /// Another machine answered in place of the host that was advertised.
    #[error(
        "The host at {0} is not the one that was advertised or that sent the invite. Look for the session again."
    )]
    WrongHost(Text),
    /// The same profile joined from somewhere else.
    #[error("This profile joined the session from somewhere else.")]
    Replaced,
    /// One end broke the protocol or passed a limit. The text says which and how.
    #[error("Disconnected: {0}.")]
    Violation(Text),
    /// The request makes no sense now. The text says why.
    #[error("{0}")]
    Invalid(Text),
    /// A save could not be read or written.
    #[error("The save {place} cannot be used: {cause}.")]
    Save {
        /// Where it is.
        place: Text,
        /// What is wrong.
        cause: SaveError,
    },
    /// A battle is on, and the host takes no newcomers until it ends.
    #[error("The party is in a battle. Try again when it is over, or observe.")]
    InBattle,
    /// The provider has no account signed in. The text says which provider.
    #[error("Nobody is signed in to {0}.")]
    NotSignedIn(Text),
    /// The host plays the game with this id, which this machine does not have.
    #[error(
        "The host plays `{0}`, which you do not have. Get that game, or its profile, from the host."
    )]
    OtherGame(Text),
    /// There is no way across the internet.
    #[error("{0}")]
    Internet(InternetError),
}

/// Why there is no way across the internet. Each text is a relay's host and port.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
pub enum InternetError {
    /// This machine has no route to the relay.
    #[error("This machine is offline. Connect it to the internet, and try again.")]
    Offline,
    /// The relay's name could not be looked up.
    #[error("The relay {0} cannot be looked up. This machine is offline, or that name is wrong.")]
    RelayUnknown(Text),
    /// The relay's machine answered, and no relay runs there.
    #[error("The relay {0} is down. Ask whoever runs it to start it.")]
    RelayDown(Text),
    /// Nothing answered at the relay's address.
    #[error(
        "The relay {0} does not answer. If other sites work from here, it is down or behind a firewall."
    )]
    RelaySilent(Text),
    /// The relay has another key than its URL names.
    #[error(
        "The relay {0} is not the one that its URL names: its pin is wrong. Ask for its URL or the link again."
    )]
    WrongPin(Text),
    /// The relay did not let this machine in.
    #[error("The relay {0} refused this machine. It is full, or its URL has a typo.")]
    RelayRefused(Text),
    /// The relay works, and the host is not at it.
    #[error(
        "The host is offline. Its relay works, so it has left or lost its connection. Ask for a new link."
    )]
    HostOffline,
    /// The link names no relay, and nothing answered at the port that the host's router had opened.
    #[error(
        "The host does not answer at its router's port. It is offline, or its address has changed. Ask for a new link."
    )]
    HostSilent,
    /// No relay is set, and the router opened no port.
    #[error("The router did not open a port. Turn on UPnP there, or use a relay.")]
    NoMapping,
    /// The only way there would show this machine's address, which the player has chosen to hide.
    #[error(
        "Relay only is on, and there is no relay for this. Going direct would show your address."
    )]
    NeedsRelay,
}

impl From<InternetError> for SessionError {
    fn from(error: InternetError) -> Self {
        Self::Internet(error)
    }
}

impl InternetError {
    /// A stable word for scripts, such as `relay_down`.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Offline | Self::RelayUnknown(_) => "offline",
            Self::RelayDown(_) | Self::RelaySilent(_) => "relay_down",
            Self::WrongPin(_) => "relay_pin",
            Self::RelayRefused(_) => "relay_refused",
            Self::HostOffline | Self::HostSilent => "host_offline",
            Self::NoMapping | Self::NeedsRelay => "unavailable",
        }
    }
}

/// Why a host did not let someone in.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
pub enum Denial {
    /// No password was given.
    #[error("This session needs a password.")]
    PasswordNeeded,
    /// The wrong one was.
    #[error("That password is wrong. Try again, or ask the host for it.")]
    WrongPassword,
    /// This address is over a rate limit.
    #[error("Too many attempts from this address. Wait a minute and try again.")]
    TooManyAttempts,
    /// The key or the address is banned.
    #[error("The host has banned you from this session.")]
    Banned,
    /// The host takes no new players.
    #[error("The host has closed this session to new players.")]
    ClosedToPlayers,
    /// The host takes no new observers.
    #[error("The host has closed this session to observers.")]
    ClosedToObservers,
    /// There is no room for another observer.
    #[error("This session has as many observers as it can take.")]
    TooManyObservers,
    /// The caller has the host's own key.
    #[error("The host is using this same profile. Choose another profile.")]
    SameProfile,
    /// The game declares no beacon of this name.
    #[error("The host has no beacon called `{0}`.")]
    UnknownBeacon(Text),
    /// The game's own rule refused, with this reason.
    #[error("{0}")]
    Rule(Text),
    /// The session is private, and the caller is neither a friend nor invited.
    #[error("This session is private. Ask its host for an invite.")]
    NotInvited,
    /// The caller gave a password, and so looks for another host than this one, which has none.
    #[error(
        "This session has no password, so it is not the one that yours is for. To join it all the same, leave the password out."
    )]
    NoPassword,
    /// The game was saved with a password, which its host has yet to give again or drop.
    #[error("This session is closed until its host enters its password again.")]
    Locked,
}

impl From<Denial> for SessionError {
    fn from(denial: Denial) -> Self {
        Self::Denied(denial)
    }
}

impl SessionError {
    /// A stable word for scripts, such as `full` or `version`.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Version(_) | Self::OtherGame(_) => "version",
            Self::Busy(_) => "busy",
            Self::Timeout(_) | Self::Unreachable { .. } => "timeout",
            Self::NotFound(_) => "not_found",
            Self::Full => "full",
            Self::Denied(_) => "denied",
            Self::Kicked => "kicked",
            Self::HostLeft => "host_left",
            Self::ConnectionLost => "connection_lost",
            Self::Unavailable(_) => "unavailable",
            Self::BadInvite(_) => "bad_invite",
            Self::WrongHost(_) => "wrong_host",
            Self::Replaced => "replaced",
            Self::Violation(_) => "violation",
            Self::Invalid(_) => "invalid",
            Self::Save { .. } => "save",
            Self::InBattle => "in_battle",
            Self::NotSignedIn(_) => "not_signed_in",
            Self::Internet(error) => error.code(),
        }
    }

    pub(crate) fn invalid(why: impl AsRef<str>) -> Self {
        Self::Invalid(Text::new(why))
    }
}

/// Why a save could not be read or written.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
pub enum SaveError {
    /// The file could not be opened.
    #[error("it could not be read: {0}")]
    Unreadable(Text),
    /// The file could not be written. The last good save is still there.
    #[error("it could not be written: {0}. The last save is untouched")]
    Unwritable(Text),
    /// The file is something else.
    #[error("it is not a Partyline save. It was left as it is")]
    NotASave,
    /// The file was cut short or altered.
    #[error(
        "it is damaged ({0}). It was left as it is; an earlier save, if there was one, has `.previous` added to its name"
    )]
    Damaged(Text),
    /// A later version of the library or the game wrote it.
    #[error("{0} is from a newer version. Update the game to continue it")]
    TooNew(Text),
    /// Another game wrote it.
    #[error("it belongs to another game, `{0}`")]
    OtherGame(Text),
    /// Part of it has changed shape, and the game gives no way to convert it.
    #[error("this version of the game cannot convert it: {0}")]
    CannotMigrate(Text),
    /// A running game has it, and the two would overwrite each other.
    #[error("another copy of the game is playing it. Close that first")]
    InUse,
    /// There is no sound save before the latest to go back to.
    #[error("it has no earlier save that can be read")]
    NoPrevious,
}

/// The error for a peer that broke the protocol.
pub(crate) fn violation(what: impl std::fmt::Display) -> SessionError {
    SessionError::Violation(what.to_string().into())
}

pub(crate) fn unreadable(error: CodecError) -> SessionError {
    violation(format_args!("a message could not be read: {error}"))
}

pub(crate) fn out_of_turn() -> SessionError {
    violation("a message came that makes no sense at this point")
}
