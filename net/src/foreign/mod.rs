//! The traffic of games that are not built on this library: decoding it, and making a trace of it.
//!
//! The tunnel, the inspector's importer and the probe share this. It is no part of the public API.

mod battle;
mod builder;
mod calls;
mod enet;
mod godot;
mod port;

pub use battle::BattleRecorder;
pub use builder::TraceBuilder;
pub(crate) use calls::Calls;
pub(crate) use port::PortCounter;

use crate::{
    game::Layer,
    trace::{Direction, Gauges},
};

/// The row of the bytes that a capture's snap length left out, and that could not be named.
const CUT_SHORT: &str = "cut short";
const COMPRESSED: &str = "ENet compressed";
/// The rows of bytes that may hold calls which were not counted.
pub const UNREAD_ROWS: [&str; 2] = [CUT_SHORT, COMPRESSED];

/// One UDP packet of a conversation.
#[derive(Debug, Clone, Copy)]
pub struct Datagram<'a> {
    /// When it passed.
    pub micros: u64,
    /// Which way.
    pub direction: Direction,
    /// As much of its payload as was captured.
    pub bytes: &'a [u8],
    /// The size of all of its payload.
    pub length: usize,
}

/// Some bytes that belong to one row.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Piece<'a> {
    /// The row's layer.
    pub layer: Layer,
    /// The row's name.
    pub name: &'a str,
    /// How many bytes.
    pub bytes: usize,
    /// Whether it counts as a message. Of one in fragments, only the first does.
    pub is_counted: bool,
    /// Whether it is sent again until it arrives.
    pub is_reliable: bool,
    /// Whether it says the same as the last one of its name.
    pub is_repeat: bool,
}

impl<'a> Piece<'a> {
    /// One whole message.
    pub fn new(layer: Layer, name: &'a str, bytes: usize) -> Self {
        Self { layer, name, bytes, is_counted: true, is_reliable: false, is_repeat: false }
    }
}

/// Reads one conversation of one protocol. Its packets may be anything, and its memory is bounded.
trait Decoder: Send {
    fn name(&self) -> &'static str;

    /// Whether the packets so far prove that this is its protocol.
    fn recognises(&mut self, packet: &Datagram) -> bool;

    /// The way that the server lies, if the conversation's start has shown that.
    fn towards_the_server(&self) -> Option<Direction>;

    /// Puts every byte of a packet in a piece: now, or once a later packet has named it.
    fn decode(&mut self, packet: &Datagram, found: &mut dyn FnMut(Piece));

    fn gauges(&self) -> Option<Gauges>;
}

const DECODERS: [fn() -> Box<dyn Decoder>; 1] = [|| Box::<enet::Enet>::default()];

/// A message that a protocol carried for an engine.
#[derive(Clone, Copy)]
struct Payload<'a> {
    direction: Direction,
    channel: u8,
    /// Its start. The rest is in later fragments, or was not captured.
    bytes: &'a [u8],
    length: usize,
}

/// What an engine's message is.
struct Named<'a> {
    layer: Layer,
    name: &'a str,
    is_repeat: bool,
}

/// Names the messages of one engine, in one conversation.
trait MessageDecoder: Send {
    /// Gives none for a message that is not certainly this engine's.
    fn read(&mut self, payload: &Payload) -> Option<Named<'_>>;
}

const MESSAGE_DECODERS: [fn() -> Box<dyn MessageDecoder>; 1] = [|| Box::<godot::Godot>::default()];

/// The UDP packets between two sockets. It finds their protocol by what they hold.
pub struct Conversation {
    /// Once one has recognised the traffic, it alone is left.
    decoders: Vec<Box<dyn Decoder>>,
    is_recognised: bool,
}

impl Default for Conversation {
    fn default() -> Self {
        Self { decoders: DECODERS.map(|new| new()).into(), is_recognised: false }
    }
}

impl Conversation {
    /// One whose [`protocol`](Self::protocol) is known from an earlier reading, so that its first
    /// packets are decoded too.
    pub fn of(protocol: &str) -> Self {
        let mut decoders = Self::default().decoders;
        decoders.retain(|decoder| decoder.name() == protocol);
        Self { is_recognised: !decoders.is_empty(), decoders }
    }

    fn decoder(&self) -> Option<&dyn Decoder> {
        self.decoders.first().filter(|_| self.is_recognised).map(Box::as_ref)
    }

    /// Looks at a packet, only to find the protocol.
    pub fn observe(&mut self, packet: &Datagram) {
        if !self.is_recognised
            && let Some(position) = self.decoders.iter_mut().position(|it| it.recognises(packet))
        {
            self.decoders = vec![self.decoders.swap_remove(position)];
            self.is_recognised = true;
        }
    }

    /// The protocol's name, once it is known.
    pub fn protocol(&self) -> Option<&'static str> {
        Some(self.decoder()?.name())
    }

    /// The way that the server lies, if the conversation's start has shown that.
    pub fn towards_the_server(&self) -> Option<Direction> {
        self.decoder()?.towards_the_server()
    }

    /// What the protocol shows of the link.
    pub fn gauges(&self) -> Option<Gauges> {
        self.decoder()?.gauges()
    }

    /// Gives a packet's pieces to `found`, and returns how many of its bytes are in none.
    pub fn decode(&mut self, packet: &Datagram, mut found: impl FnMut(Piece)) -> usize {
        self.observe(packet);
        if !self.is_recognised {
            return packet.length;
        }

        self.decoders[0].decode(packet, &mut found);
        0
    }
}

#[cfg(test)]
mod tests;
