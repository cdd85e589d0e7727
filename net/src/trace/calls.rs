//! Records of a game that is not built on this library.

use serde::{Deserialize, Serialize};

use super::{Direction, Message, Peer, Topic};
use crate::game::TypeIndex;

/// Where a trace comes from, if not from a session.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Origin {
    /// A pcap or pcapng file.
    PacketCapture,
    /// The probe, inside the game.
    Probe,
}

/// The messages of one name that went one way for one peer, since the socket was last read.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Call {
    /// Which name.
    pub row: TypeIndex,
    /// The other end.
    pub peer: Peer,
    /// Which way.
    pub direction: Direction,
    /// How many, without those that were sent again.
    pub count: u32,
    /// Their bytes.
    pub bytes: u32,
    /// How many of them were sent reliably.
    pub reliable: u32,
    /// How many said the same as the one before. Only a decoder can tell.
    pub repeats: u32,
    /// Their parts, where the game has reported those.
    pub fields: Vec<CallField>,
}

/// One field of the messages of a [`Call`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CallField {
    /// Its name's place in the manifest.
    pub name: TypeIndex,
    /// How many messages had it.
    pub count: u32,
    /// Its bytes in them.
    pub bytes: u32,
}

impl Call {
    pub(crate) fn empty(row: TypeIndex, peer: Peer, direction: Direction) -> Self {
        Self {
            row,
            peer,
            direction,
            count: 0,
            bytes: 0,
            reliable: 0,
            repeats: 0,
            fields: Vec::new(),
        }
    }

    /// Adds the counts of another, without its fields.
    pub(crate) fn add(&mut self, other: &Self) {
        self.count = self.count.saturating_add(other.count);
        self.bytes = self.bytes.saturating_add(other.bytes);
        self.reliable = self.reliable.saturating_add(other.reliable);
        self.repeats = self.repeats.saturating_add(other.repeats);
    }

    /// The same bytes as one message.
    pub fn as_message(&self) -> Message {
        let topic = Topic::Declared(self.row);
        Message {
            is_datagram: true,
            ..Message::new(self.peer, self.direction, topic, self.bytes as usize)
        }
    }
}

/// What is known of another netcode's link.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Gauges {
    /// The round trip, in milliseconds.
    pub round_trip_ms: Option<f32>,
    /// How far round trips lie from that on average, in milliseconds.
    pub jitter_ms: Option<f32>,
    /// The share of packets that were lost, sent and received, in percent.
    pub loss_percent: [Option<f32>; 2],
}
