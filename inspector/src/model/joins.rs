//! Telling joining from steady play.
//!
//! A player is joining from their arrival, or from a change of game, until a second after they have
//! loaded the world. That second has the last acknowledgements, and QUIC's search for a packet size.
//! The time between a launched game's rounds is no play either.

use std::collections::{BTreeMap, BTreeSet};

use partyline_net::trace::{Mark, Message, Peer, PeerFlow, Topic, Viewpoint};

use super::{Micros, Model, SECOND};

const SETTLING: Micros = SECOND;
/// In a guest's capture of format 1, only a section shows that the world came, and a game may have none.
const WAIT_FOR_A_SECTION: Micros = 10 * SECOND;
/// No host waits this long for a guest to load.
const LONGEST: Micros = 600 * SECOND;

/// One player's way into the game.
#[derive(Debug, Clone)]
pub(super) struct Join {
    pub name: String,
    /// When the host let them in.
    pub began: Micros,
    /// How long they had been calling by then.
    pub handshake: Micros,
    /// When all of the world had left the host, or on a guest had come.
    pub transferred: Option<Micros>,
    pub loaded: Option<Micros>,
    /// On the socket, both ways.
    pub bytes: u64,
    /// The largest message about each of the game's rows.
    pub parts: BTreeMap<Topic, u32>,
}

impl Join {
    pub fn took(&self) -> Micros {
        self.handshake + self.loaded.unwrap_or(self.began) - self.began
    }
}

/// What the joins of a trace came to.
#[derive(Debug, Default)]
pub(super) struct JoinTotals {
    pub count: u64,
    pub largest_bytes: u64,
    pub slowest: Option<(Peer, Join)>,
    /// By row: its largest part in one join, and its parts in all of them.
    pub parts: BTreeMap<Topic, (u32, u64)>,
}

#[derive(Debug, Default)]
pub(super) struct Joins {
    open: BTreeMap<Peer, Join>,
    /// Between a launched game's rounds: those who have finished joining.
    waiting: Option<BTreeSet<Peer>>,
    /// Captures of format 1 do not say when a guest had loaded.
    pub marks_loading: bool,
    pub totals: JoinTotals,
}

impl Joins {
    pub fn add_message(&mut self, message: &Message) {
        if matches!(message.topic, Topic::Declared(_) | Topic::DormantActors)
            && let Some(join) = self.open.get_mut(&message.peer)
        {
            let largest = join.parts.entry(message.topic).or_default();
            *largest = message.bytes.max(*largest);
        }
    }

    /// On a guest, a section has come.
    pub fn note_world(&mut self, at: Micros) {
        for join in self.open.values_mut() {
            join.transferred.get_or_insert(at);
        }
    }

    fn finish(&mut self, peer: Peer, join: Join) {
        let totals = &mut self.totals;
        totals.count += 1;
        totals.largest_bytes = totals.largest_bytes.max(join.bytes);
        for (&topic, &bytes) in &join.parts {
            let (largest, sum) = totals.parts.entry(topic).or_default();
            *largest = bytes.max(*largest);
            *sum += u64::from(bytes);
        }

        if totals.slowest.as_ref().is_none_or(|(_, slowest)| join.took() > slowest.took()) {
            totals.slowest = Some((peer, join));
        }
    }
}

impl Model {
    /// The players who have finished joining.
    fn joined(&mut self) -> &mut BTreeSet<Peer> {
        self.joins.waiting.as_mut().unwrap_or(&mut self.ledger.steady)
    }

    fn begin_join(&mut self, at: Micros, peer: Peer) {
        self.joined().remove(&peer);
        let join = Join {
            name: self.doer(peer),
            began: at,
            handshake: 0,
            transferred: None,
            // Another engine does not say when a peer has loaded.
            loaded: matches!(peer, Peer::Remote(_)).then_some(at),
            bytes: 0,
            parts: BTreeMap::new(),
        };
        self.joins.open.insert(peer, join);
    }

    pub(super) fn follow_joins(&mut self, at: Micros, peer: Option<Peer>, mark: &Mark) {
        let ends_the_session = self.viewpoint != Viewpoint::Guest
            && peer.and_then(Peer::slot) == Some(partyline_net::Slot::HOST);

        match (mark, peer) {
            (Mark::Joined(_), Some(peer)) if peer.is_player() => self.begin_join(at, peer),
            (Mark::GameChanged(_), _) => {
                for peer in self.joined().clone() {
                    self.begin_join(at, peer);
                }
            }
            (&Mark::Called(micros), Some(peer)) => {
                if let Some(join) = self.joins.open.get_mut(&peer) {
                    join.handshake = micros.into();
                }
            }
            (&Mark::Round(is_on), _) => {
                let joined = std::mem::take(self.joined());
                self.joins.waiting = (!is_on).then(BTreeSet::new);
                *self.joined() = joined;
            }
            (Mark::Loaded, Some(peer)) => {
                if let Some(join) = self.joins.open.get_mut(&peer) {
                    join.loaded = Some(at);
                }
            }
            (Mark::Left(_), Some(peer)) if !ends_the_session => {
                self.joined().remove(&peer);
                self.joins.open.remove(&peer);
            }
            (Mark::Left(_) | Mark::Restarted, _) => {
                self.joined().clear();
                self.joins.open.clear();
                self.joins.waiting.take_if(|_| *mark == Mark::Restarted);
            }
            _ => {}
        }
    }

    /// Call it after a reading has been shared out.
    pub(super) fn advance_joins(&mut self, at: Micros, flows: &[PeerFlow]) {
        let is_guest = self.viewpoint == Viewpoint::Guest;
        for (&peer, join) in &mut self.joins.open {
            for flow in flows.iter().filter(|flow| flow.peer == Some(peer)) {
                join.bytes += u64::from(flow.sent.bytes) + u64::from(flow.received.bytes);
            }

            let lasted = at - join.began;
            if (!is_guest && !self.ledger.has_unsent(peer))
                || (is_guest && lasted >= WAIT_FOR_A_SECTION && !self.joins.marks_loading)
            {
                join.transferred.get_or_insert(at);
            }
            if !self.joins.marks_loading {
                join.loaded = join.loaded.or(join.transferred);
            }
            if lasted >= LONGEST {
                join.loaded.get_or_insert(at);
            }
        }

        let is_over =
            |_: &Peer, join: &mut Join| join.loaded.is_some_and(|loaded| loaded + SETTLING <= at);
        for (peer, join) in self.joins.open.extract_if(.., is_over).collect::<Vec<_>>() {
            self.joined().insert(peer);
            self.links.entry(peer).or_default().steady_since = at;
            self.joins.finish(peer, join);
        }
    }

    /// The bytes on the socket of the largest single join. None if nobody has finished joining.
    pub fn largest_join_bytes(&self) -> Option<u64> {
        (self.joins.totals.count > 0).then_some(self.joins.totals.largest_bytes)
    }
}
