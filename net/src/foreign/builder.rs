//! Making the trace of another program's traffic, in the same readings as a session's.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    sync::Arc,
};

use super::{Calls, Conversation, Datagram, Piece, PortCounter};
use crate::{
    base::{Text, limits},
    game::{Manifest, Protocol, TypeIndex, TypeKind},
    trace::{Batch, Direction, Flow, Gauges, Mark, Origin, Peer, PeerFlow, Record, Steps, What},
};

const READING_MICROS: u64 = 250_000;
/// Ten years, which keeps every sum of times from overflowing.
const LATEST_MICROS: u64 = 10 * 365 * 86_400 * 1_000_000;
/// A frame that takes this long gets a mark.
const LONG_FRAME_MICROS: u32 = 50_000;
/// The peers who do not get a place of their own share this one.
const CROWD: Peer = Peer::Remote(u8::MAX);

/// Takes what another program does, in the order of time, and gives batches of records.
pub struct TraceBuilder {
    manifest: Arc<Manifest>,
    records: Vec<Record>,
    has_given_a_batch: bool,
    now: u64,
    reading_ends: u64,
    /// A place that was left goes to the back, so that it is the last to be used again.
    free_places: VecDeque<Peer>,
    has_a_crowd: bool,
    /// They go once their last bytes have been read.
    leaving: Vec<Peer>,
    calls: Calls,
    ports: BTreeMap<(Peer, Direction, TypeIndex), PortCounter>,
    flows: BTreeMap<Peer, [Flow; 2]>,
    /// Where only messages are known, they stand for the socket's bytes.
    has_packets: BTreeSet<(Peer, Direction)>,
    gauges: BTreeMap<Peer, Gauges>,
    longest_frame: Option<u32>,
}

impl TraceBuilder {
    /// The most peers that are told apart at one time.
    pub const PEERS: usize = u8::MAX as usize;

    /// `socket` says in words what the rows add up to.
    pub fn new(origin: Origin, game: &str, socket: &str) -> Self {
        let game = Text::cut(game, limits::LABEL_CHARS);
        let manifest = Manifest {
            game_id: game.clone(),
            game_name: game,
            version: Text::default(),
            characters: Vec::new(),
            types: Vec::new(),
        };
        let mut builder = Self {
            manifest: Arc::new(manifest),
            records: Vec::new(),
            has_given_a_batch: false,
            now: 0,
            reading_ends: READING_MICROS,
            free_places: (0..u8::MAX).map(Peer::Remote).collect(),
            has_a_crowd: false,
            leaving: Vec::new(),
            calls: Calls::default(),
            ports: BTreeMap::new(),
            flows: BTreeMap::new(),
            has_packets: BTreeSet::new(),
            gauges: BTreeMap::new(),
            longest_frame: None,
        };

        builder.mark(None, Mark::Origin(origin));
        builder.mark(None, Mark::Socket(socket.into()));
        builder
    }

    pub(super) fn record(&mut self, what: What) {
        self.records.push(Record { micros: self.now, what });
    }

    /// Marks this moment.
    pub fn mark(&mut self, peer: Option<Peer>, mark: Mark) {
        self.record(What::Mark { peer, mark });
    }

    /// Moves on to a time. An earlier one than the last counts as that.
    pub fn advance(&mut self, micros: u64) {
        let micros = micros.clamp(self.now, LATEST_MICROS);
        let reading_begins = micros / READING_MICROS * READING_MICROS;

        // A silence of any length is one reading.
        while self.reading_ends <= micros {
            self.now = self.reading_ends;
            self.close_reading();
            self.reading_ends = reading_begins.max(self.now + READING_MICROS);
        }
        self.now = micros;
    }

    /// Gives a newcomer a place of their own, unless all are taken.
    pub fn join(&mut self, name: &str) -> Option<Peer> {
        let peer = self.free_places.pop_front()?;
        self.admit(peer, name);
        Some(peer)
    }

    /// The place that is shared by those who have none.
    pub fn crowd(&mut self) -> Peer {
        if !std::mem::replace(&mut self.has_a_crowd, true) {
            self.admit(CROWD, "other peers");
        }
        CROWD
    }

    /// Names a place, and starts its peer's joining.
    pub fn admit(&mut self, peer: Peer, name: &str) {
        self.mark(Some(peer), Mark::Joined(Text::cut(name, limits::LABEL_CHARS)));
    }

    /// Frees a place that [`join`](Self::join) gave.
    pub fn leave(&mut self, peer: Peer) {
        self.leaving.push(peer);
    }

    /// Adds a row for packets.
    pub fn add_port(&mut self, name: &str, protocol: Protocol) -> TypeIndex {
        self.calls.add_row(TypeKind::Port(protocol), name)
    }

    /// Counts a packet on the socket, whether or not it has a payload.
    pub fn count_on_the_socket(
        &mut self,
        peer: Peer,
        direction: Direction,
        bytes: usize,
        header_bytes: usize,
    ) {
        let flow = Flow {
            bytes: bytes as u32,
            packets: 1,
            header_bytes: header_bytes as u32,
            ..Flow::default()
        };
        self.flows.entry(peer).or_default()[direction as usize].add(flow);
        self.has_packets.insert((peer, direction));
    }

    /// Counts a packet's size and time. Its `undecoded` bytes go to its port's row.
    pub fn count_in_port(
        &mut self,
        peer: Peer,
        direction: Direction,
        port: TypeIndex,
        [bytes, undecoded]: [usize; 2],
    ) {
        self.ports.entry((peer, direction, port)).or_default().add(self.now, bytes, undecoded);
    }

    /// Counts what a packet holds, and returns how many of its bytes were not decoded.
    pub fn decode(
        &mut self,
        peer: Peer,
        conversation: &mut Conversation,
        packet: &Datagram,
    ) -> usize {
        let undecoded =
            conversation.decode(packet, |piece| self.calls.add(peer, packet.direction, piece));
        if let Some(gauges) = conversation.gauges() {
            self.measure(peer, gauges);
        }
        undecoded
    }

    /// Counts a message.
    pub fn count_message(&mut self, peer: Peer, direction: Direction, message: Piece) {
        self.calls.add(peer, direction, message);
    }

    /// Counts a part of a message. `names` are the message's and the field's.
    pub fn count_field(
        &mut self,
        peer: Peer,
        direction: Direction,
        names: [&str; 2],
        bytes: usize,
    ) {
        self.calls.add_field(peer, direction, names, bytes);
    }

    /// Takes a link's figures. A reading keeps the last.
    pub fn measure(&mut self, peer: Peer, gauges: Gauges) {
        self.gauges.insert(peer, gauges);
    }

    /// Takes the length of a frame. A reading keeps the longest.
    pub fn count_frame(&mut self, micros: u32) {
        self.longest_frame = self.longest_frame.max(Some(micros));
    }

    /// Ends the reading now, as at the end of the trace.
    pub fn close_reading(&mut self) {
        if let Some(micros) = self.longest_frame.take() {
            self.record(What::Steps(Steps { longest_micros: micros }));
            if micros >= LONG_FRAME_MICROS {
                self.mark(None, Mark::Stalled { micros, was_in_a_step: true });
            }
        }
        for (peer, gauges) in std::mem::take(&mut self.gauges) {
            self.record(What::Gauges(peer, gauges));
        }

        self.record_traffic();

        for peer in std::mem::take(&mut self.leaving) {
            self.mark(Some(peer), Mark::Left("left".into()));
            self.has_packets.retain(|(other, _)| *other != peer);
            self.ports.retain(|(other, ..), _| *other != peer);
            self.free_places.push_back(peer);
        }
    }

    fn record_traffic(&mut self) {
        for call in self.calls.take() {
            if !self.has_packets.contains(&(call.peer, call.direction)) {
                let flow = Flow { bytes: call.bytes, ..Flow::default() };
                self.flows.entry(call.peer).or_default()[call.direction as usize].add(flow);
            }
            self.record(What::Call(call));
        }

        for (&(peer, direction, port), counter) in &mut self.ports {
            if let Some((carried, spread)) = counter.take(port, peer, direction) {
                let both = [What::Carried(carried), What::Spread(spread)];
                self.records.extend(both.map(|what| Record { micros: self.now, what }));
            }
        }

        let flows = std::mem::take(&mut self.flows).into_iter();
        let flows =
            flows.map(|(peer, [sent, received])| PeerFlow { peer: Some(peer), sent, received });
        self.record(What::Socket(flows.collect()));
    }

    /// How many records the next batch has so far.
    pub fn waiting(&self) -> usize {
        self.records.len()
    }

    /// Takes the records so far.
    pub fn take_batch(&mut self) -> Batch {
        if self.manifest.types.len() != self.calls.rows.len() {
            Arc::make_mut(&mut self.manifest).types.clone_from(&self.calls.rows);
        }

        Batch {
            restarted: !std::mem::replace(&mut self.has_given_a_batch, true),
            viewpoint: Default::default(),
            manifest: self.manifest.clone(),
            history: Default::default(),
            records: std::mem::take(&mut self.records),
        }
    }
}
