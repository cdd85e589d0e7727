//! The messages between machines.
//!
//! Variants are only ever added at the end. `Bye` and `Hello` come first and keep their layout in
//! every protocol version, so that any two builds can tell each other what differs.

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::{
    battle::{Chunk, Progress},
    chat::ChatLine,
    emulation::Emulation,
    library::Library,
    lobby::{LobbyRequest, MatchId, PartyId},
    succession::{Claim, HandOverAnswer, HandOverStep, NextHost, Standby},
};
use crate::{
    base::{PlayerKey, SessionError, Slot, Text, patch::Patch},
    game::{CharacterId, Manifest, Stream, TypeIndex},
    replication::{
        Confirmation, Outcome, Update, WorldImage,
        actors::{FrameAck, InputRun},
    },
    rules::battle::log::Entry,
    trace::Emulated,
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum ToHost {
    Bye(Option<SessionError>),
    /// The body is an encoded [`Hello`], to be read only if the protocol matches.
    Hello {
        protocol: u16,
        body: Bytes,
    },
    PasswordProof([u8; 32]),
    /// The world has arrived and the map is loaded.
    Loaded,
    Command {
        number: u64,
        index: TypeIndex,
        bytes: Bytes,
    },
    Input {
        ack: FrameAck,
        first: u32,
        runs: Vec<InputRun>,
    },
    Ack(FrameAck),
    /// With no sections it only keeps the sender's round-trip estimate fresh.
    Confirm(Vec<Confirmation>),
    Request(LobbyRequest),
    /// What the sender's emulator does to this link.
    Emulating(Option<Emulated>),
    /// An observer sets the host's emulator.
    Emulate(Emulation),
    Ping(u32),
    Call(Bytes),
    ReachedCheckpoint,
    Battle(Progress),
    /// Acknowledges frames of the action stream.
    ActionAck(FrameAck),
    Timings(super::timings::Timings),
    /// To be passed on to this seated player.
    Befriend(PlayerKey, FriendRequest),
    Bookmark(Text),
    /// It is sent again after a reconnect until the host has confirmed its number.
    Chat {
        number: u64,
        text: Text,
    },
    /// The sender has seen its placement change, and has left the match that it was in.
    Enter(CommandPosition),
    /// With the number of the hand-over that it answers.
    HandOver(u32, HandOverAnswer),
}

impl ToHost {
    /// Whether it means nothing once the sender's placement has changed.
    pub fn is_of_the_match(&self) -> bool {
        match self {
            Self::Loaded
            | Self::Command { .. }
            | Self::Input { .. }
            | Self::Ack(_)
            | Self::Confirm(_)
            | Self::ReachedCheckpoint
            | Self::Battle(_)
            | Self::ActionAck(_)
            | Self::Timings(_)
            | Self::Enter(_) => true,
            Self::Request(request) => {
                matches!(request, LobbyRequest::Choose(_) | LobbyRequest::Ready(_))
            }
            _ => false,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum FromHost {
    Bye(Option<SessionError>),
    PasswordChallenge(Bytes),
    PasswordProof([u8; 32]),
    Welcome(Box<Welcome>),
    World(Box<WorldImage>),
    Update(Update),
    /// From the encoded lobby that this link was last sent.
    Lobby(Patch),
    Pings(Vec<(Slot, u16, crate::base::Path)>),
    Line(ChatLine),
    Notice(Text),
    Saving,
    SaveEnded {
        worked: bool,
    },
    /// A block of trace records, and the number of the one after them if the feed can resume there.
    Feed {
        block: Bytes,
        next: Option<u64>,
    },
    Emulating(Option<Emulated>),
    /// Asks for nothing but QUIC's acknowledgement, which measures the round trip.
    RttProbe,
    Pong(u32),
    BeaconOpen,
    Reply(Bytes),
    Reserved {
        seconds: u32,
    },
    BattleChunk(Chunk),
    BattleEvent(Entry),
    /// Passed on from this seated player, as the host says.
    Befriend(PlayerKey, FriendRequest),
    /// The host has the receiver's chat lines up to this number.
    ChatTaken(u64),
    /// In place of the world, for a member who is not in the match.
    NoWorld {
        results: Vec<(u64, Outcome)>,
    },
    /// For an observer, who may not have the game: that of the match which the next lobby names.
    Manifest(Box<Manifest>),
    /// The types that the feed's records name from here on.
    FeedManifest(Box<Manifest>),
    Standby(Standby),
    /// With a number that tells one hand-over from the next.
    HandOver(u32, HandOverStep),
    /// A farewell: the party has another host.
    Moved(NextHost),
    /// How the host launches the party's game.
    Profile(String),
    /// The feed starts with a summary of so many records, and the history behind it will follow.
    HistoryFollows {
        summary_records: u64,
        before: u64,
    },
    /// A block of that history, or with none its end.
    History(Option<Bytes>),
    /// The host no longer has the history that an observer who came back still lacked.
    HistoryLost,
}

impl FromHost {
    /// Whether it means nothing once the receiver's placement has changed.
    pub fn is_of_the_match(&self) -> bool {
        matches!(
            self,
            Self::World(_)
                | Self::NoWorld { .. }
                | Self::Update(_)
                | Self::BattleChunk(_)
                | Self::BattleEvent(_)
        )
    }
}

/// The steps by which one player tells another, through their host, that they would be friends.
/// The host can neither forge the signature nor use an old one again.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum FriendRequest {
    Ask,
    Challenge([u8; 16]),
    Signed { name: Text, home: Option<super::address::InternetAddress>, signature: Bytes },
}

/// A frame of moving actors is not serde's. A first byte that no [`FromHost`] has marks one, and
/// says which stream it is of.
pub(crate) const FRAME_TAGS: [(u8, Stream); 2] = [(0xf0, Stream::World), (0xf1, Stream::Action)];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Hello {
    pub name: Text,
    pub purpose: Purpose,
    /// The first SPAKE2 message, if the caller has a password.
    pub password_opening: Option<Bytes>,
    /// From the invite that the caller followed, which named the key that this host has proved.
    pub secret: Option<Secret>,
    /// Whether the password is all that tells the caller that this is the host that it wants.
    pub needs_password: bool,
    /// For a caller that is coming back: the host's epoch, and the first chat line that it lacks.
    pub next_line: Option<([u8; 8], u64)>,
    /// The party that the caller was in, whoever hosted it.
    pub party: Option<PartyId>,
    /// How long the caller took to connect, which a host cannot see.
    pub dialled_micros: u32,
}

impl Purpose {
    /// For the log.
    pub fn word(&self) -> &'static str {
        match self {
            Self::Play { .. } => "play",
            Self::Observe { .. } => "observe",
            Self::Watch => "watch",
            Self::Reserve { .. } => "reserve",
            Self::Beacon { .. } => "beacon",
            Self::LookUpCode => "look up a code",
            Self::Inquire { .. } => "look for the party's host",
        }
    }
}

impl Hello {
    pub fn new(name: Text, purpose: Purpose, secret: Option<Secret>) -> Self {
        Self {
            name,
            purpose,
            password_opening: None,
            secret,
            needs_password: false,
            next_line: None,
            party: None,
            dialled_micros: 0,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Purpose {
    Play {
        library: Library,
        /// Of the caller's own game.
        character: Option<CharacterId>,
        commands: CommandPosition,
    },
    /// With the host's epoch, and its term and how far it fed, for an observer that is coming back.
    Observe {
        host_epoch: Option<[u8; 8]>,
        fed: Option<(u32, u64)>,
        lacks_history_before: Option<u64>,
    },
    /// The built-in beacon: pings, and [`Details`] for each call.
    Watch,
    Reserve {
        library: Library,
        party: Vec<PlayerKey>,
    },
    Beacon {
        name: Text,
        schema: u64,
    },
    /// Proves a short code in place of a password, and gets an invite for it.
    LookUpCode,
    /// Gives the caller's claim to host this party, and gets the callee's.
    Inquire {
        party: PartyId,
        claim: Claim,
    },
}

/// What an invite holds to show that it was given.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Secret(pub [u8; 12]);

impl std::fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("Secret(..)")
    }
}

/// Where a guest's numbered commands stand.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct CommandPosition {
    /// Random for each join, so that a restarted guest's numbers are not taken for repeats.
    pub run: [u8; 8],
    /// The host's epoch, for a guest that is coming back.
    pub host_epoch: Option<[u8; 8]>,
    /// The match that the unanswered commands were meant for.
    pub match_id: MatchId,
    pub first_unanswered: u64,
    pub next: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Welcome {
    /// Random for each run of the host, and passed on by a hand-over. Revisions of different epochs
    /// have nothing in common.
    pub epoch: [u8; 8],
    /// Counts the hand-overs in this epoch.
    pub term: u32,
    /// The first command that the host has not run.
    pub next_command: u64,
    /// The number of the first chat line that will follow.
    pub next_line: u64,
    /// The number of the first line that is said after this welcome.
    pub first_new_line: u64,
    /// Encoded, since later lobbies come as changes to these bytes.
    pub lobby: Bytes,
    /// For observers, who may not have the game.
    pub manifest: Option<Manifest>,
}

/// What a host tells anyone who asks.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Details {
    pub label: Text,
    pub game_id: Text,
    pub game_name: Text,
    pub version: Text,
    pub fingerprint: u64,
    pub has_game: bool,
    /// Whether the host's program has other games, and so admits those who lack this one.
    pub has_other_games: bool,
    pub map: Text,
    pub roster: Vec<Text>,
    pub max_players: u8,
    pub observers: u8,
    pub playing: bool,
    pub in_battle: bool,
    pub running_seconds: u64,
    pub score_line: Text,
    pub has_password: bool,
    /// Why the asker could not play, the version and the password aside.
    pub cannot_play: Option<SessionError>,
    pub cannot_observe: Option<SessionError>,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        base::{codec::encode_own, patch::Patch},
        replication::Part,
    };

    #[test]
    fn what_every_protocol_version_must_read_is_pinned() {
        let hello = ToHost::Hello { protocol: 1, body: vec![9].into() };
        assert_eq!(encode_own(&hello), [1, 1, 1, 9][..]);
        let refusal = FromHost::Bye(Some(SessionError::Version("v".into())));
        assert_eq!(encode_own(&refusal), [0, 1, 0, 1, b'v'][..]);
    }

    #[test]
    fn a_command_and_its_update_are_pinned() {
        let command = ToHost::Command { number: 3, index: TypeIndex(5), bytes: vec![7].into() };
        assert_eq!(encode_own(&command), [4, 3, 5, 1, 7][..]);
        let section = Part::Section { index: TypeIndex(2), patch: Patch::Whole(vec![8].into()) };
        let parts = vec![section, Part::Result { command: 3, outcome: Ok(()) }];
        let update = FromHost::Update(Update { number: 6, parts });
        assert_eq!(encode_own(&update), [5, 6, 2, 0, 2, 1, 1, 8, 7, 3, 0][..]);
    }
}
