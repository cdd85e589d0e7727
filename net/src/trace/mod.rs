//! What happened in a session, as records.
//!
//! A host records the traffic of all its peers, a guest its own, and an observer is fed the
//! host's records, so an inspector reads all three alike. Passwords are never recorded.

mod log;

use std::time::Duration;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

pub(crate) use log::TraceLog;
pub use log::{Batch, Cursor, Viewpoint};

use crate::{Slot, Text, TypeIndex};

/// The other end of a link. On a guest it is always the host's slot.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Peer {
    /// The player in this slot.
    Player(Slot),
    /// The observer with this number.
    Observer(u8),
}

impl Peer {
    /// The seat, if this is a player.
    pub fn slot(self) -> Option<Slot> {
        match self {
            Self::Player(slot) => Some(slot),
            Self::Observer(_) => None,
        }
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
    pub(crate) fn redacted(mut self) -> Self {
        match &mut self.what {
            What::Message(message) if message.private => message.payload = None,
            What::Revision(revision) if revision.private => {
                (revision.payload, revision.hash) = (None, None)
            }
            _ => {}
        }
        self
    }

    fn payload_len(&self) -> usize {
        match &self.what {
            What::Message(Message { payload, .. }) | What::Revision(Revision { payload, .. }) => {
                payload.as_ref().map_or(0, Bytes::len)
            }
            What::Mark {
                mark: Mark::Joined(text) | Mark::Left(text) | Mark::Emulation(text),
                ..
            } => text.len(),
            _ => 0,
        }
    }
}

/// The kinds of record.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum What {
    /// Bytes went to or came from a peer.
    Message(Message),
    /// A section got a new revision on this machine.
    Revision(Revision),
    /// A link was measured. It happens four times a second.
    Link(Peer, LinkSample),
    /// The session's socket was read. It happens four times a second.
    Socket(SocketSample),
    /// Something happened that is worth a mark on a time axis.
    Mark {
        /// Whom it concerns, if anyone in particular.
        peer: Option<Peer>,
        /// What it was.
        mark: Mark,
    },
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
    /// The number of a command, on the command and on its result.
    pub command: Option<u64>,
    /// Whether it is for one player's eyes only.
    pub private: bool,
    /// The encoded command, event or result. Observers do not get a private one.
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

/// What an emulator is set to do to one link.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Emulated {
    /// The mean time added to a round trip, in milliseconds.
    pub round_trip_ms: f32,
    /// The loss on packets that the emulating machine sends, in percent.
    pub loss_sent_percent: f32,
    /// The loss on packets that the emulating machine receives, in percent.
    pub loss_received_percent: f32,
}

/// The state of one link.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LinkSample {
    /// The smoothed round trip, in milliseconds.
    pub round_trip_ms: f32,
    /// The share of packets sent in the last ten seconds that were lost, in percent.
    pub loss_percent: f32,
    /// The congestion window, in bytes.
    pub window_bytes: u32,
    /// Bytes waiting to be handed to the transport.
    pub queued_bytes: u32,
    /// What this machine's emulator adds.
    pub emulated_here: Option<Emulated>,
    /// What the peer's emulator adds.
    pub emulated_there: Option<Emulated>,
}

/// UDP payload bytes on a session's sockets.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SocketSample {
    /// Bytes sent.
    pub sent: u64,
    /// Bytes received.
    pub received: u64,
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
}

impl Message {
    pub(crate) fn new(peer: Peer, direction: Direction, topic: Topic, bytes: usize) -> Self {
        let bytes = u32::try_from(bytes).unwrap_or(u32::MAX);
        Self { peer, direction, topic, bytes, command: None, private: false, payload: None }
    }
}
