//! Measurements of a socket and of its links.

use serde::{Deserialize, Serialize};

use super::{Direction, Message, Peer, Topic};
use crate::game::TypeIndex;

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
    /// How far round trips lie from that on average, in milliseconds.
    pub jitter_ms: f32,
    /// The share of packets sent in the last ten seconds that were lost, in percent.
    pub loss_percent: f32,
    /// The congestion window, in bytes.
    pub window_bytes: u32,
    /// Bytes of messages that no packet has carried yet.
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

/// The packets that went one way since the socket was last read.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Flow {
    /// Their UDP payload bytes.
    pub bytes: u32,
    /// How many they were.
    pub packets: u32,
    /// Their IP and UDP headers: 28 bytes a packet on IPv4, and 48 on IPv6.
    pub header_bytes: u32,
    /// Bytes that the emulator dropped. Those being sent never met the socket; those received had.
    pub dropped_bytes: u32,
    /// Bytes that the emulator was holding when the socket was read.
    pub held_bytes: u32,
    /// The part of `bytes` that the carrier added. It is recorded as a message, and not here.
    #[serde(skip)]
    pub(crate) added_bytes: u32,
    /// The part that iroh added, likewise.
    #[serde(skip)]
    pub(crate) iroh_bytes: u32,
}

impl Flow {
    pub(crate) fn add(&mut self, other: Self) {
        self.bytes = self.bytes.saturating_add(other.bytes);
        self.packets = self.packets.saturating_add(other.packets);
        self.header_bytes = self.header_bytes.saturating_add(other.header_bytes);
        self.dropped_bytes = self.dropped_bytes.saturating_add(other.dropped_bytes);
        self.added_bytes = self.added_bytes.saturating_add(other.added_bytes);
        self.iroh_bytes = self.iroh_bytes.saturating_add(other.iroh_bytes);
        self.held_bytes = self.held_bytes.saturating_add(other.held_bytes);
    }
}

/// One peer's packets since the socket was last read.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PeerFlow {
    /// None stands for everyone who has not been let in: handshakes, browsers and beacons.
    pub peer: Option<Peer>,
    /// Out.
    pub sent: Flow,
    /// In.
    pub received: Flow,
}

/// What one port carried one way for one peer, as counts. The contents are never recorded.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Carried {
    /// Which port.
    pub port: TypeIndex,
    /// The other end.
    pub peer: Peer,
    /// Which way.
    pub direction: Direction,
    /// The program's UDP packets, or for TCP the pieces in which its bytes were read.
    pub packets: u32,
    /// Their bytes, less those that a decoder has put in [calls](super::Call).
    pub bytes: u32,
    /// The largest one's.
    pub largest: u32,
    /// The bytes that the session added, to say which port and socket they are of.
    pub framing_bytes: u32,
    /// Whether they went in datagrams.
    pub is_datagram: bool,
}

impl Carried {
    /// The same bytes as messages: the program's own, and the framing.
    pub fn as_messages(&self) -> [Message; 2] {
        [(Topic::Declared(self.port), self.bytes), (Topic::Framing, self.framing_bytes)].map(
            |(topic, bytes)| Message {
                is_datagram: self.is_datagram,
                ..Message::new(self.peer, self.direction, topic, bytes as usize)
            },
        )
    }
}

/// Why a session dropped another program's packet. Captures hold it, so variants are only added at the end.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub enum DropCause {
    /// It had waited too long for the link.
    Congested,
    /// There was no link.
    LinkDown,
    /// No program was there to take it.
    PortClosed,
    /// It was for an address on the private LAN that nobody has.
    NoSuchPlayer,
    /// It was for an address outside the private LAN.
    OutsideTheLan,
    /// Its source was not its sender's address, or it was no IPv4 packet.
    Forged,
    /// It was a connection past the limit.
    TooManyConnections,
    /// The path took only smaller ones.
    TooLarge,
}

impl DropCause {
    /// What is dropped for it: a `packet` or a `connection`.
    pub fn noun(self) -> &'static str {
        if self == Self::TooManyConnections { "connection" } else { "packet" }
    }

    /// A stable word for scripts, such as `link_down`.
    pub fn word(self) -> &'static str {
        match self {
            Self::Congested => "congested",
            Self::LinkDown => "link_down",
            Self::PortClosed => "port_closed",
            Self::NoSuchPlayer => "no_such_player",
            Self::OutsideTheLan => "outside_the_lan",
            Self::Forged => "forged",
            Self::TooManyConnections => "too_many_connections",
            Self::TooLarge => "too_large",
        }
    }
}

impl std::fmt::Display for DropCause {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(match self {
            Self::Congested => "the link could not keep up",
            Self::LinkDown => "the link was down",
            Self::PortClosed => "no game was listening",
            Self::NoSuchPlayer => "no player has that address",
            Self::OutsideTheLan => "a private LAN has no internet",
            Self::Forged => "the source address was forged",
            Self::TooManyConnections => "too many were open",
            Self::TooLarge => "the path had narrowed",
        })
    }
}

/// Another program's packets, or connections, that this machine dropped for one cause.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Dropped {
    /// Whom they came from or were for. Those that were for nobody have this machine's own seat.
    pub peer: Peer,
    /// Why.
    pub cause: DropCause,
    /// How many.
    pub packets: u32,
}
