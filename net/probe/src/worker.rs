//! The probe's thread, which makes a trace of the game's events.

use std::{
    collections::BTreeMap,
    path::Path,
    sync::{Arc, mpsc},
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use partyline_net::{
    Layer, Protocol, TypeIndex,
    battle::{Description, Mode, Unit},
    capture::DEFAULT_CAP_BYTES,
    foreign::{BattleRecorder, Piece, TraceBuilder},
    trace::{Mark, Origin, Peer},
};

use crate::{
    event::Event,
    listener::{Door, Listener},
    queue,
    status::{Failure, Outcome},
};

/// Waking it would cost a report a system call, so it looks by itself.
const PAUSE: Duration = Duration::from_millis(5);
/// A session feeds its observers four times a second.
const LAST_FEED: Duration = Duration::from_millis(500);

pub(crate) struct Worker {
    listener: Listener,
    trace: TraceBuilder,
    began: Instant,
    /// By the game's own numbers: those who have a place of their own.
    peers: BTreeMap<u64, Peer>,
    packets: Option<TypeIndex>,
    battles: BattleRecorder,
    dropped: u64,
}

impl Worker {
    pub fn new(
        game: &str,
        capture: Option<&Path>,
        door: Arc<Mutex<Door>>,
    ) -> Result<Self, Failure> {
        let listener = Listener::new(game, door)?;
        let mut trace = TraceBuilder::new(Origin::Probe, game, &format!("The probe in {game}"));

        listener.session.feed_trace(trace.take_batch());
        if let Some(path) = capture {
            listener.session.record(path, DEFAULT_CAP_BYTES).map_err(Failure::of)?;
        }

        Ok(Self {
            listener,
            trace,
            began: Instant::now(),
            peers: BTreeMap::new(),
            packets: None,
            battles: BattleRecorder::default(),
            dropped: 0,
        })
    }

    /// Runs until the other end of `until` is dropped.
    pub fn run(mut self, until: &mpsc::Receiver<()>) -> Outcome {
        let mut pause = PAUSE;
        while until.recv_timeout(pause) == Err(mpsc::RecvTimeoutError::Timeout) {
            pause = if self.take_events() { PAUSE } else { Duration::ZERO };
            self.listener.poll();
        }

        while !self.take_events() {}
        self.trace.close_reading();
        let session = &self.listener.session;
        session.feed_trace(self.trace.take_batch());

        let written = session.stop_recording().map_err(Failure::of);
        if self.listener.has_observers() {
            std::thread::sleep(LAST_FEED);
        }
        written
    }

    fn advance(&mut self, to: Instant) {
        self.trace.advance(to.saturating_duration_since(self.began).as_micros() as u64);
    }

    /// Returns whether it emptied the queue.
    fn take_events(&mut self) -> bool {
        let now = Instant::now();
        let mut taken = 0;
        for (at, event) in std::iter::from_fn(queue::pop).take(queue::CAPACITY) {
            if let Some(at) = at {
                self.advance(at);
            }
            self.take(event);
            taken += 1;
        }

        let is_empty = taken < queue::CAPACITY;
        if is_empty {
            self.advance(now);
        }

        if let dropped @ 1.. = queue::dropped().saturating_sub(self.dropped) {
            self.dropped += dropped;
            self.trace.mark(None, Mark::Gap(dropped));
        }
        if self.trace.waiting() > 0 {
            self.listener.session.feed_trace(self.trace.take_batch());
        }
        is_empty
    }

    fn join(&mut self, number: u64, name: &str) -> Peer {
        let Some(peer) = self.trace.join(name) else { return self.trace.crowd() };
        self.peers.insert(number, peer);
        peer
    }

    /// A peer that was never named joins with its first report.
    fn peer(&mut self, number: u64) -> Peer {
        self.peers
            .get(&number)
            .copied()
            .unwrap_or_else(|| self.join(number, &format!("Peer {number}")))
    }

    fn take(&mut self, event: Event) {
        match event {
            Event::Joined { peer, name } => match self.peers.get(&peer) {
                Some(&known) => self.trace.admit(known, &name),
                None => _ = self.join(peer, &name),
            },
            Event::Left { peer } => {
                if let Some(peer) = self.peers.remove(&peer) {
                    self.trace.leave(peer);
                }
            }
            Event::Message { peer, direction, name, bytes, is_reliable } => {
                let peer = self.peer(peer);
                let message =
                    Piece { is_reliable, ..Piece::new(Layer::Call, &name, bytes as usize) };
                self.trace.count_message(peer, direction, message);
            }
            Event::Field { peer, direction, message, name, bytes } => {
                let peer = self.peer(peer);
                self.trace.count_field(peer, direction, [&message, &name], bytes as usize);
            }
            Event::Packet { peer, direction, bytes } => {
                let peer = self.peer(peer);
                let port = *self
                    .packets
                    .get_or_insert_with(|| self.trace.add_port("UDP packets", Protocol::Udp));
                self.trace.count_on_the_socket(peer, direction, bytes as usize, 0);
                self.trace.count_in_port(peer, direction, port, [bytes as usize, 0]);
            }
            Event::Link { peer, gauges } => {
                let peer = self.peer(peer);
                self.trace.measure(peer, gauges);
            }
            Event::Frame { micros } => self.trace.count_frame(micros),
            Event::Mark(words) => self.trace.mark(None, Mark::Bookmark(words.as_str().into())),
            Event::BattleBegan { name, has_turns } => {
                self.battles.begin(&name, if has_turns { Mode::Free } else { Mode::Action });
            }
            Event::BattleUnit { id, name, side, player } => {
                self.battles.add_unit(
                    &mut self.trace,
                    id,
                    Unit::new(&name, side),
                    player.as_deref(),
                );
            }
            Event::BattleAction { kind, unit, target, label, lasts_ms } => {
                let mut description =
                    Description::new(kind, label).lasting(Duration::from_millis(lasts_ms.into()));
                description.unit = unit;
                description.target = target;
                self.battles.add_event(&mut self.trace, description);
            }
        }
    }
}
