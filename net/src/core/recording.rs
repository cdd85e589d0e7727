//! What the core writes into its trace.

use std::{
    collections::{BTreeMap, VecDeque},
    net::SocketAddr,
    ops::Range,
    sync::Arc,
    time::Duration,
};

use bytes::Bytes;

use super::context::Context;
use crate::{
    base::{Text, patch::Patch},
    game::{Game, Manifest, Protocol, Reach, TypeIndex, TypeKind},
    protocol::lobby::Lobby,
    rules::battle::playback::Arrived,
    trace::{
        BattleNote, Direction, Flow, Mark, Message, Peer, PeerFlow, Revision, Steps, Topic,
        TracedGames, Viewpoint, What,
    },
};

/// A section is recorded whole this often, so that a reader can seek without starting from its first.
const REVISIONS_PER_BASELINE: u64 = 512;
/// A peer's last packets come after it has gone, so addresses outlive their links.
const ADDRESSES_KEPT: usize = 256;
/// A step that takes this long has held up the next tick, and gets a mark.
const LONG_STEP: Duration = Duration::from_millis(50);

/// Enough for those between two of a guest's reports.
const STALLS_KEPT: usize = 64;

pub(super) fn short_micros(time: Duration) -> u32 {
    time.as_micros().try_into().unwrap_or(u32::MAX)
}

/// What is counted between two readings of the socket.
#[derive(Default)]
pub(crate) struct TrafficAttribution {
    /// Newest first.
    addresses: VecDeque<(SocketAddr, Peer)>,
    /// As one record a reading, the feed does not feed on itself.
    feed_bytes: BTreeMap<Peer, usize>,
    longest_step: Duration,
    /// The latest long steps, newest first.
    stalls: VecDeque<Range<Duration>>,
    /// What the trace last said of a launched game.
    is_between_rounds: bool,
}

impl TrafficAttribution {
    pub fn locate(&mut self, address: SocketAddr, peer: Peer) {
        if self.peer_at(address) != Some(peer) {
            self.addresses.truncate(ADDRESSES_KEPT - 1);
            self.addresses.push_front((address, peer));
        }
    }

    fn peer_at(&self, address: SocketAddr) -> Option<Peer> {
        self.addresses.iter().find(|(known, _)| *known == address).map(|(_, peer)| *peer)
    }

    pub fn count_feed(&mut self, observer: Peer, bytes: usize) {
        *self.feed_bytes.entry(observer).or_default() += bytes;
    }
}

impl Context {
    pub fn restart_trace(&mut self, viewpoint: Viewpoint, manifest: Arc<Manifest>) {
        self.trace.restart(viewpoint, manifest, self.now);
        self.traced_games = TracedGames::new(&self.game);
        self.attribution = TrafficAttribution::default();
        self.record_names(None);
    }

    /// Takes up the first game of a trace that has no records of one yet.
    pub fn begin_with_game(&mut self, game: &Game) {
        self.game = game.clone();
        self.traced_games = TracedGames::new(game);
        self.trace.set_manifest(game.manifest().clone());
    }

    /// Takes up the party's next game. The trace goes on.
    pub fn change_game(&mut self, game: &Game) {
        self.game = game.clone();
        self.is_loading_map = false;
        self.input = Bytes::new();

        // An observer's trace is the host's, and is told of its games by the feed.
        if self.trace.viewpoint() != Viewpoint::Observed {
            self.traced_games.change_to(game);
            self.trace.set_manifest(self.traced_games.manifest().clone());
            self.mark(None, Mark::GameChanged(game.manifest().game_name.clone()));
        }
    }

    /// The game's ports, each with the index by which the trace names it.
    pub fn traced_ports(&self) -> Vec<(TypeIndex, Protocol)> {
        let ports = self.game.manifest().ports();
        ports.map(|(index, protocol)| (self.traced_games.index_of(index), protocol)).collect()
    }

    /// Gives the index of a row that no game has declared, and names it in the trace if it is new.
    pub fn trace_row(&mut self, kind: TypeKind, name: &str) -> TypeIndex {
        let index = self.traced_games.add_row(kind, name);
        self.trace.set_manifest(self.traced_games.manifest().clone());
        index
    }

    pub fn record(&mut self, mut what: What) {
        if let What::Message(message) = &mut what {
            message.private |= self.may_show_an_owners_values(message);
        }
        self.traced_games.place(&mut what);
        self.trace.record(self.now, what);
    }

    /// A player's actors can have values that only their owner may see.
    fn may_show_an_owners_values(&self, message: &Message) -> bool {
        let manifest = self.game.manifest();
        let Topic::Declared(index) = message.topic else { return false };
        let is_actor = |kind| matches!(kind, TypeKind::MovingActor | TypeKind::DormantActor);

        message.payload.is_some()
            && message.peer.slot().is_some()
            && manifest.get(index).is_some_and(|info| is_actor(info.kind))
            && manifest.types().any(|(_, info)| info.kind == TypeKind::ActorValue(Reach::OwnerOnly))
    }

    /// Notes that the step which began at `now` has ended.
    pub fn end_step(&mut self, ended: Duration) {
        let lasted = ended.saturating_sub(self.now);
        self.attribution.longest_step = self.attribution.longest_step.max(lasted);
        if lasted >= LONG_STEP {
            self.attribution.stalls.truncate(STALLS_KEPT);
            self.attribution.stalls.push_front(self.now..ended);
            self.now = ended;
            self.mark_stall(lasted, true);
        }
    }

    /// When something left that was sent at this time, which is only once its step had ended.
    pub fn departure(&self, sent: Duration) -> Duration {
        let stall = self.attribution.stalls.iter().find(|stall| stall.contains(&sent));
        stall.map_or(sent, |stall| stall.end)
    }

    pub fn mark_stall(&mut self, lasted: Duration, was_in_a_step: bool) {
        tracing::debug!(?lasted, was_in_a_step, "the session stalled");
        self.mark(None, Mark::Stalled { micros: short_micros(lasted), was_in_a_step });
    }

    #[cfg(feature = "online")]
    pub fn record_packets(&mut self, peer: Peer, reading: crate::link::PacketReading) {
        use crate::trace::{Loss, Packet, Packets};

        let crate::link::PacketReading { mut packets, mut unlisted, fates, losses } = reading;
        if packets.is_empty() && fates == <[_; 2]>::default() {
            return;
        }
        // A list of the feed's own packets would feed on itself.
        if peer.slot().is_none() {
            unlisted += packets.drain(..).len() as u32;
        }

        let list = Packet::pack(&packets, self.now.as_micros() as u64);
        let loss = |(direction, number, at)| Loss {
            direction,
            number,
            ago_micros: short_micros(self.now.saturating_sub(at)),
        };
        let losses = losses.into_iter().map(loss).collect();
        self.record(What::Packets(Packets { peer, fates, losses, unlisted, list }));
    }

    pub fn mark(&mut self, peer: Option<Peer>, mark: Mark) {
        self.record(What::Mark { peer, mark });
    }

    pub fn mark_arrival(&mut self, peer: Peer, name: Text, waited: Duration) {
        self.mark(Some(peer), Mark::Joined(name));
        self.mark(Some(peer), Mark::Called(short_micros(waited)));
    }

    fn mark_round(&mut self) {
        let is_in_the_lobby = self.lobby.as_ref().is_some_and(|lobby| !lobby.playing);
        let is_between = self.game.hooks().is_launched && is_in_the_lobby;
        if std::mem::replace(&mut self.attribution.is_between_rounds, is_between) != is_between {
            self.mark(None, Mark::Round(!is_between));
        }
    }

    /// Records the name of each player who was not in that seat `before`.
    pub(crate) fn record_names(&mut self, before: Option<&Lobby>) {
        let Some(lobby) = self.lobby.clone() else { return };
        for player in &lobby.players {
            if before
                .and_then(|lobby| lobby.player(player.slot))
                .is_none_or(|old| old.name != player.name)
            {
                self.mark(None, Mark::Seated(player.slot, player.name.clone()));
            }
        }
    }

    /// `whole` is the section at that revision.
    pub fn record_revision(&mut self, mut revision: Revision, whole: &Bytes) {
        let is_traced = self.game.section(revision.section).is_none_or(|section| section.is_traced);
        revision.payload = revision.payload.filter(|_| is_traced);

        let is_due = is_traced
            && !revision.is_baseline
            && revision.revision.is_multiple_of(REVISIONS_PER_BASELINE);
        let baseline = is_due.then(|| revision.as_baseline(&Patch::whole(whole)));
        self.record(What::Revision(revision));
        if let Some(baseline) = baseline {
            self.record(What::Revision(baseline));
        }
    }

    pub fn record_battle(&mut self, arrived: &Arrived) {
        let note = arrived
            .event
            .clone()
            .map_or_else(|| BattleNote::shown(&arrived.battle), BattleNote::Event);
        self.record(What::Battle(Box::new(note)));
    }

    /// `only_peer` is whom every packet is to or from, on a socket that has just one.
    pub fn record_socket(&mut self, flows: Vec<(SocketAddr, [Flow; 2])>, only_peer: Option<Peer>) {
        let longest_micros = short_micros(std::mem::take(&mut self.attribution.longest_step));
        self.record(What::Steps(Steps { longest_micros }));

        for (observer, bytes) in std::mem::take(&mut self.attribution.feed_bytes) {
            self.record(What::Message(Message::new(observer, Direction::Sent, Topic::Feed, bytes)));
        }

        let mut by_peer: BTreeMap<Option<Peer>, [Flow; 2]> = BTreeMap::new();
        for (address, flows) in flows {
            let sums =
                by_peer.entry(only_peer.or_else(|| self.attribution.peer_at(address))).or_default();
            for (sum, flow) in sums.iter_mut().zip(flows) {
                sum.add(flow);
            }
        }

        for (peer, flows) in &mut by_peer {
            for (flow, direction) in flows.iter_mut().zip([Direction::Sent, Direction::Received]) {
                let added = [(Topic::Splitting, flow.added_bytes), (Topic::Iroh, flow.iroh_bytes)];
                flow.added_bytes = 0;
                flow.iroh_bytes = 0;
                for (topic, bytes) in added {
                    if let (Some(peer), 1..) = (*peer, bytes) {
                        self.record(What::Message(Message::new(
                            peer,
                            direction,
                            topic,
                            bytes as usize,
                        )));
                    }
                }
            }
        }

        let flows =
            by_peer.into_iter().map(|(peer, [sent, received])| PeerFlow { peer, sent, received });
        self.record(What::Socket(flows.collect()));
        self.mark_round();
    }
}
