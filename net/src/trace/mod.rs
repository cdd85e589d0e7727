//! What happened in a session, as records.
//!
//! A host records the traffic of all its peers, a guest its own, and an observer is fed the
//! host's records, so an inspector reads all three alike. Passwords, and what ports
//! carry, are never recorded.

mod block;
mod calls;
pub mod capture;
mod digest;
mod games;
mod histogram;
mod log;
mod notes;
mod packets;
mod sealed;
mod socket;
pub(crate) mod unpacker;

use std::time::Duration;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use crate::{
    base::{CodecError, Slot, Text, codec, patch::Patch},
    game::TypeIndex,
};

pub use crate::replication::actors::ActorSample;
pub use calls::{Call, CallField, Gauges, Origin};
pub(crate) use games::TracedGames;
pub use histogram::{Bin, Histogram, Spread};
pub use log::{Batch, Cursor, HistoryState, Viewpoint};
pub(crate) use log::{History, Trace};
pub use notes::{BattleNote, Cargo, Delivery, Ran};
pub(crate) use packets::LISTED_PER_READING;
pub use packets::{Fates, Loss, Packet, Packets};
pub use socket::{Carried, DropCause, Dropped, Emulated, Flow, LinkSample, PeerFlow, SocketSample};

/// The other end of a link. On a guest it is always the host's slot.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Peer {
    /// The player in this slot.
    Player(Slot),
    /// The observer with this number.
    Observer(u8),
    /// A peer of a game that is not built on this library.
    Remote(u8),
}

impl Peer {
    /// The seat, if this is a player.
    pub fn slot(self) -> Option<Slot> {
        match self {
            Self::Player(slot) => Some(slot),
            Self::Observer(_) | Self::Remote(_) => None,
        }
    }

    /// Whether it takes part in the game, and does not only watch.
    pub fn is_player(self) -> bool {
        !matches!(self, Self::Observer(_))
    }
}

/// Which way bytes went, as seen by the machine that recorded them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Direction {
    /// Out.
    Sent,
    /// In.
    Received,
}

/// What bytes were spent on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Topic {
    /// A section, command, event or kind of actor that the game declared.
    Declared(TypeIndex),
    /// Results of commands.
    Results,
    /// Movement input, and acknowledgements of actors.
    Input,
    /// Copies sent while a link is losing packets.
    Repeats,
    /// The handshake, the lobby, chat and confirmations.
    Session,
    /// The trace on its way to an observer.
    Feed,
    /// Message numbers, tags and lengths.
    Framing,
    /// Battles' snapshots and events, and guests' reports on them.
    BattleStream,
    /// The frames of action battles, and their acknowledgements.
    ActionStream,
    /// Guests' reports of when things reached them.
    Timings,
    /// All the dormant actors, as they go to someone who joins.
    DormantActors,
    /// What a carrier with small packets added, to split those that did not fit.
    Splitting,
    /// iroh's own headers, acknowledgements and probes.
    Iroh,
}

/// One thing that happened.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Record {
    /// When, in microseconds since the trace began.
    pub micros: u64,
    /// What.
    pub what: What,
}

impl Record {
    /// When it happened, since the trace began.
    pub fn at(&self) -> Duration {
        Duration::from_micros(self.micros)
    }

    /// The record as an observer may see it: of what is private, only the name and the size.
    pub(crate) fn redacted(&self) -> Option<Self> {
        let what = match &self.what {
            What::Message(message) if message.private && message.payload.is_some() => {
                What::Message(Message { payload: None, ..message.clone() })
            }
            What::Revision(revision) if revision.private => {
                What::Revision(Revision { payload: None, hash: None, ..revision.clone() })
            }
            What::Ran(ran) if ran.private || ran.refusal.is_some() => What::Ran(Ran {
                payload: ran.payload.clone().filter(|_| !ran.private),
                refusal: ran.refusal.as_ref().map(|_| Text::default()),
                ..ran.clone()
            }),
            _ => return None,
        };
        Some(Self { micros: self.micros, what })
    }

    /// Roughly the memory that it takes besides its own size.
    #[inline]
    pub fn payload_len(&self) -> usize {
        match &self.what {
            What::Message(Message { payload, .. }) | What::Revision(Revision { payload, .. }) => {
                payload.as_ref().map_or(0, Bytes::len)
            }
            What::Ran(Ran { payload, refusal, .. }) => {
                payload.as_ref().map_or(0, Bytes::len)
                    + refusal.as_ref().map_or(0, |words| words.len())
            }
            What::Battle(note) => note.weight(),
            What::Call(call) => size_of_val(&call.fields[..]),
            What::Packets(packets) => packets.list.len() + size_of_val(&packets.losses[..]),
            What::Spread(spread) => {
                size_of_val(&spread.sizes.0[..]) + size_of_val(&spread.gaps.0[..])
            }
            What::Mark { mark: Mark::Joined(text) | Mark::Left(text), .. }
            | What::Mark {
                mark: Mark::Emulation(text) | Mark::Bookmark(text) | Mark::GameChanged(text),
                ..
            } => text.len(),
            _ => 0,
        }
    }
}

/// The kinds of record. Captures hold them, so variants are only ever added at the end, and a
/// reader skips those that it does not know.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum What {
    /// Bytes went to or came from a peer.
    Message(Message),
    /// A section got a new revision on this machine.
    Revision(Revision),
    /// A link was measured. It happens four times a second.
    Link(Peer, LinkSample),
    /// The session's socket was read. It happens four times a second, and lists who had packets.
    Socket(Vec<PeerFlow>),
    /// Something happened that is worth a mark on a time axis.
    Mark {
        /// Whom it concerns, if anyone in particular.
        peer: Option<Peer>,
        /// What it was.
        mark: Mark,
    },
    /// The host applied or refused a command.
    Ran(Ran),
    /// A guest said when something reached it, or left it.
    Delivery(Delivery),
    /// Something happened in a battle.
    Battle(Box<BattleNote>),
    /// A port carried something since the socket was last read.
    Carried(Carried),
    /// This machine dropped a launched game's packets in that time.
    Dropped(Dropped),
    /// A link had packets in that time, or the fate of earlier ones became known.
    Packets(Packets),
    /// How the packets of a [`Carried`] were spread.
    Spread(Spread),
    /// How long this machine's session worked in that time.
    Steps(Steps),
    /// Another program sent or received messages of one name in that time.
    Call(Call),
    /// Another program's link was measured.
    Gauges(Peer, Gauges),
}

/// A session works in steps, in which the game's ticks and commands run. Nothing is sent during one.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Steps {
    /// How long the longest took.
    pub longest_micros: u32,
}

/// A message, or the part of one that belongs to one topic.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Message {
    /// The other end.
    pub peer: Peer,
    /// Which way it went.
    pub direction: Direction,
    /// What it was about.
    pub topic: Topic,
    /// Its size as handed to the transport, after deltas and compression.
    pub bytes: u32,
    /// Whether it went in a datagram, which is not sent again if it is lost.
    pub is_datagram: bool,
    /// The number of a command, on the command and on its result.
    pub command: Option<u64>,
    /// Whether it is for one player's eyes only. Of results, that is the refusals.
    pub private: bool,
    /// The encoded command or event, the words of a refusal, or an [`ActorSample`]. Observers do
    /// not get a private one.
    pub payload: Option<Bytes>,
}

/// A new revision of a section.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Revision {
    /// Which section.
    pub section: TypeIndex,
    /// Whose copy, for a per-player section.
    pub owner: Option<Slot>,
    /// The revision's number.
    pub revision: u64,
    /// The whole section's size.
    pub raw_bytes: u32,
    /// The size of the delta, or of the whole section compressed if that was sent.
    pub encoded_bytes: u32,
    /// Whether this states the section as it stands, and is not a change.
    pub is_baseline: bool,
    /// The sender and number of the command that made the change. Only the host knows it.
    pub cause: Option<(Slot, u64)>,
    /// Whether the section is per-player or host-only.
    pub private: bool,
    /// The hash of the whole section. Observers do not get that of a private one.
    pub hash: Option<u64>,
    /// The change as it travels. Observers do not get that of a private section.
    pub payload: Option<Bytes>,
}

/// Something worth a mark on a time axis.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Mark {
    /// A peer with this name arrived.
    Joined(Text),
    /// A peer went, for this reason.
    Left(Text),
    /// The emulator was set to this.
    Emulation(Text),
    /// The host corrected the local pawn by this many centimetres.
    Correction(f32),
    /// The sweep found a change to this section that was not marked.
    Unmarked(TypeIndex),
    /// This section is over the size setting.
    Oversized(TypeIndex),
    /// A peer's copy of this section differed from the host's at an equal revision.
    Mismatch(TypeIndex),
    /// The game was saved.
    Saved,
    /// This many records were dropped before they could be read.
    Gap(u64),
    /// The player in this slot has this name from now on.
    Seated(Slot, Text),
    /// This is the socket that the trace reads, in words.
    Socket(Text),
    /// A guest said that it was corrected by `cm` centimetres, `ago_micros` before this record.
    #[allow(missing_docs, reason = "the variant explains its fields")]
    Corrected { cm: f32, ago_micros: u32 },
    /// The cap on memory or disk was reached, so only totals are left of what came before.
    Thinned,
    /// The session started again, and this capture goes on with the new one.
    Restarted,
    /// Someone marked this moment, with these words.
    Bookmark(Text),
    /// The host's game itself moved a guest's pawn by `cm` centimetres, as to another zone,
    /// `ago_micros` before this record. No prediction could have foreseen that.
    #[allow(missing_docs, reason = "the variant explains its fields")]
    Moved { cm: f32, ago_micros: u32 },
    /// The capture is damaged here, and lacks the records up to the next one.
    Damaged,
    /// The party took up the game with this name.
    GameChanged(Text),
    /// A peer's packets take this way from now on.
    Path(crate::base::Path),
    /// The link's guest has the world, and has loaded its map.
    Loaded,
    /// This machine's session sent nothing in the `micros` before this record. Either one step took
    /// that long, or the system did not let it run.
    #[allow(missing_docs, reason = "the variant explains its fields")]
    Stalled { micros: u32, was_in_a_step: bool },
    /// The guest who has just joined began to call this many microseconds earlier.
    Called(u32),
    /// A launched game's round is on, or its party is in the lobby.
    Round(bool),
    /// The trace is of a game that is not built on this library, and comes from here.
    Origin(Origin),
}

impl Message {
    pub(crate) fn new(peer: Peer, direction: Direction, topic: Topic, bytes: usize) -> Self {
        let bytes = u32::try_from(bytes).unwrap_or(u32::MAX);
        Self {
            peer,
            direction,
            topic,
            bytes,
            is_datagram: false,
            command: None,
            private: false,
            payload: None,
        }
    }
}

impl Revision {
    /// A change to a shared section, which `whole` is the result of.
    pub(crate) fn new(
        section: TypeIndex,
        revision: u64,
        whole: &[u8],
        hash: u64,
        patch: &Patch,
    ) -> Self {
        let raw_bytes = whole.len() as u32;
        let encoded_bytes = patch.len() as u32;
        let payload = Some(codec::encode_own(patch));
        Self {
            section,
            owner: None,
            revision,
            raw_bytes,
            encoded_bytes,
            is_baseline: false,
            cause: None,
            private: false,
            hash: Some(hash),
            payload,
        }
    }

    pub(crate) fn as_baseline(&self, whole: &Patch) -> Self {
        Self {
            is_baseline: true,
            cause: None,
            encoded_bytes: whole.len() as u32,
            payload: Some(codec::encode_own(whole)),
            ..self.clone()
        }
    }

    /// Whether a revision's payload holds the whole section, and needs none before it.
    pub fn is_whole(payload: &[u8]) -> bool {
        Patch::is_whole_when_encoded(payload)
    }

    /// The section after a revision with this payload, given the section before it.
    pub fn apply(payload: &[u8], before: &[u8]) -> Result<Bytes, CodecError> {
        codec::decode_own::<Patch>(payload)?.apply(before)
    }
}

impl Mark {
    /// A correction's size in centimetres, and how many microseconds before the record it was.
    /// Captures hold a guest's own and one that it reported as two marks, and this reads both.
    pub fn correction(&self) -> Option<(f32, u32)> {
        match *self {
            Self::Correction(cm) => Some((cm, 0)),
            Self::Corrected { cm, ago_micros } => Some((cm, ago_micros)),
            _ => None,
        }
    }
}
