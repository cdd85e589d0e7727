//! Taking a trace's records into the model.

use partyline_net::{
    Manifest, Text, TypeIndex, TypeKind, limits,
    trace::{Direction, Mark, Message, Peer, PeerFlow, Record, Topic, Viewpoint, What},
};

use super::{Metric, Micros, Model, SECOND, Sums, fields::Route, series::seconds};

/// No session lasts this long, and no sum of such times overflows.
const LATEST_POSSIBLE: Micros = 10 * 365 * 86_400 * SECOND;
const NAMES_KEPT: usize = 256;
/// Guests report on their updates within seconds, and the rest is for looking back.
const STALLS_KEPT: usize = 4096;

fn can_be(peer: Peer) -> bool {
    !matches!(peer, Peer::Observer(number) if usize::from(number) > limits::OBSERVERS)
}

impl Model {
    pub(super) fn add(&mut self, manifest: &Manifest, record: &mut Record) {
        if !self.sieve.passes(&mut record.what) {
            return;
        }

        let at = record.micros.clamp(self.latest, LATEST_POSSIBLE);
        self.latest = at;
        self.records += 1;
        self.unweighed_bytes += 128 + record.payload_len();
        self.fields.earn();

        let is_declared = |index: TypeIndex| manifest.get(index).is_some();
        match record.what {
            What::Message(ref message)
                if can_be(message.peer)
                    && !matches!(message.topic, Topic::Declared(index) if !is_declared(index)) =>
            {
                self.add_message(manifest, at, message);
            }
            What::Revision(ref revision) if is_declared(revision.section) => {
                self.add_revision(manifest, at, revision);
            }
            What::Ran(ref ran) if is_declared(ran.command) => {
                self.evidence.command(at, Peer::Player(ran.sender), ran.command);
                self.entries.add_ran(at, ran);
            }
            What::Socket(ref mut flows) => {
                for flow in flows.iter_mut() {
                    flow.peer = flow.peer.filter(|peer| can_be(*peer));
                }
                self.unweighed_bytes += flows.len() * 256;
                self.add_reading(at, flows);
            }
            What::Link(peer, sample) if can_be(peer) => {
                if self.links.entry(peer).or_default().add(at, sample) {
                    self.peers.add_sample(peer, &sample);
                }
                if self.ledger.steady.contains(&peer) {
                    self.evidence.queue(peer, sample.queued_bytes);
                }
            }
            What::Packets(ref packets) if can_be(packets.peer) => {
                self.peers.add_fates(packets.peer, packets.fates);
                self.links.entry(packets.peer).or_default().add_packets(at, packets.clone());
            }
            What::Steps(steps) => {
                self.joins.marks_loading = true;
                self.steps.push(at, [steps.longest_micros as f32 / 1000.0]);
            }
            What::Delivery(delivery) if can_be(delivery.peer) => {
                self.add_delivery(manifest, at, delivery);
            }
            What::Carried(carried) if can_be(carried.peer) && is_declared(carried.port) => {
                self.add_carried(at, carried);
            }
            What::Spread(ref spread) if can_be(spread.peer) && is_declared(spread.port) => {
                self.ports.add_spread(at, spread);
            }
            What::Call(ref call) if can_be(call.peer) && is_declared(call.row) => {
                self.add_call(manifest, at, call);
            }
            What::Gauges(peer, gauges) if can_be(peer) => self.add_gauges(at, peer, gauges),
            What::Dropped(dropped) if can_be(dropped.peer) => self.ports.add_dropped(dropped),
            What::Battle(ref note) => self.add_battle_note(at, (**note).clone()),
            What::Mark { peer, ref mark } if peer.is_none_or(can_be) => {
                self.add_mark(at, peer, mark.clone());
            }
            _ => {}
        }
    }

    fn add_message(&mut self, manifest: &Manifest, at: Micros, message: &Message) {
        let &Message { peer, direction, topic, bytes, .. } = message;
        let route = Route { peer, direction, is_steady: self.ledger.steady.contains(&peer) };
        let is_a_players = peer.slot().is_some();
        let mut raw_bytes = 0;
        let mut payload = message.payload.as_deref();

        if let Topic::Declared(index) = topic {
            match manifest.get(index).map(|info| info.kind) {
                Some(TypeKind::Section(_)) if direction == Direction::Sent => {
                    raw_bytes = self.sections.raw_bytes(index, peer.slot()).unwrap_or(0);
                    if is_a_players {
                        self.fields.add_section_bytes(at, index, route, bytes);
                    }
                }
                Some(TypeKind::Command | TypeKind::PrivateCommand | TypeKind::Event)
                    if is_a_players =>
                {
                    self.fields.add_value(manifest, at, index, route, message);
                }
                Some(TypeKind::MovingActor | TypeKind::DormantActor) => {
                    let counts_changes = self.ledger.steady.first() == Some(&peer);
                    self.fields.add_actors(manifest, at, index, route, message, counts_changes);
                    payload = None;
                }
                _ => {}
            }

            if message.command.is_some() && self.viewpoint == Viewpoint::Guest {
                self.evidence.command(at, peer, index);
            }
        }

        if is_a_players {
            self.causes.add(at, message);
            self.joins.add_message(message);
        }
        self.count_message(at, message, raw_bytes, 1, payload);
    }

    /// `count` is how many messages or packets the record stands for.
    pub(super) fn count_message(
        &mut self,
        at: Micros,
        message: &Message,
        raw_bytes: u32,
        count: u32,
        payload: Option<&[u8]>,
    ) {
        let sums = Sums {
            raw: raw_bytes.into(),
            encoded: message.bytes.into(),
            count: count.into(),
            ..Sums::default()
        };
        self.ledger.add(message.topic, message.peer, message.direction, sums, message.is_datagram);
        self.entries.add_message(at, message, raw_bytes, payload);
    }

    fn add_reading(&mut self, at: Micros, flows: &[PeerFlow]) {
        let reading = self.ledger.series.begins(self.ledger.series.intervals.len())..at;
        for (peer, overhead) in self.ledger.take_reading(flows) {
            let round_trip_ms =
                self.links.get(&peer).and_then(|link| link.value_at(Metric::RoundTrip, at));
            let round_trip = (round_trip_ms.unwrap_or(0.0) * 1000.0) as Micros;
            for (topic, direction, caused) in
                self.causes.settle(peer, overhead, round_trip, &reading)
            {
                self.ledger.add(topic, peer, direction, Sums { caused, ..Sums::default() }, false);
            }
        }
        self.causes.end_reading();

        let mut steady_bytes = [0.0; 2];
        for flow in flows {
            let Some(peer) = flow.peer else { continue };
            let is_steady = self.ledger.steady.contains(&peer);
            self.peers.add_flow(peer, flow, is_steady);
            if is_steady {
                steady_bytes[0] += f64::from(flow.sent.bytes);
                steady_bytes[1] += f64::from(flow.received.bytes);
            }
        }
        for &peer in &self.ledger.steady {
            self.peers.add_steady_time(peer, at - reading.start);
        }
        let peak = steady_bytes[0].max(steady_bytes[1]) / seconds(&reading);
        self.evidence.steady_peak = self.evidence.steady_peak.max(peak);

        self.ledger.close_interval(at);
        self.fields.close_interval(at);
        self.ports.close_interval(at);
        self.advance_joins(at, flows);

        if at <= self.sieve.part.from && self.sieve.part.from > 0 {
            self.forget_figures(at);
        }
        self.sieve.has_ended = self.sieve.part.to.is_some_and(|to| at >= to);
    }

    /// Starts every count again, and keeps what is needed to read on: names, links and sections.
    fn forget_figures(&mut self, at: Micros) {
        self.ledger.restart_at(at);
        self.fields.restart_at(at);
        self.ports.restart_at(at);
        self.peers.forget_figures();
        self.evidence = Default::default();
        self.joins.totals = Default::default();
        self.battle_summaries.retain(|battle| battle.outcome.is_none());
        self.records = 0;
        for figures in self.sections.figures.values_mut() {
            figures.changes = 0;
            figures.change_bytes = 0;
        }
    }

    fn add_mark(&mut self, at: Micros, peer: Option<Peer>, mark: Mark) {
        self.evidence.mark(at, peer, &mark);
        if let Some(peer) = peer.filter(|_| !matches!(mark, Mark::Bookmark(_))) {
            self.links.entry(peer).or_default().note(at, &mark);
        }
        if let (Mark::Joined(name), Some(peer)) = (&mark, peer) {
            self.add_name(at, peer, name);
            self.peers.join(peer, name);
        }
        self.follow_joins(at, peer, &mark);

        match &mark {
            Mark::Correction(_)
            | Mark::Corrected { .. }
            | Mark::Saved
            | Mark::Loaded
            | Mark::Called(_) => return,
            Mark::Seated(slot, name) => return self.add_name(at, Peer::Player(*slot), name),
            Mark::Socket(name) => return self.socket = Text::cut(name, 2 * limits::LABEL_CHARS),
            Mark::Left(_) => {
                if let Some(peer) = peer {
                    self.ledger.forget_unsent(peer);
                    self.add_absence(at, peer);
                }
            }
            Mark::Restarted => {
                for link in self.links.values_mut() {
                    link.note(at, &Mark::Left(Text::default()));
                }
            }
            &Mark::Origin(origin) => return self.origin = Some(origin),
            &Mark::Gap(records) => {
                self.dropped_records = self.dropped_records.saturating_add(records);
            }
            Mark::Thinned => {
                self.detail_from = at;
                self.thinned_until = at;
            }
            &Mark::Stalled { micros, was_in_a_step } => {
                self.add_stall(at, micros.into(), was_in_a_step);
            }
            _ => {}
        }
        self.marks.push_back((at, peer, mark));
    }

    fn add_stall(&mut self, ended: Micros, lasted: Micros, was_in_a_step: bool) {
        if was_in_a_step {
            self.stalls.drain(..self.stalls.len().saturating_sub(STALLS_KEPT));
            self.stalls.push_back(ended.saturating_sub(lasted)..ended);
        }
        if !self.ledger.steady.is_empty() {
            self.evidence.stalls[usize::from(!was_in_a_step)].add(ended, lasted);
        }
    }

    fn add_name(&mut self, at: Micros, peer: Peer, name: &str) {
        let names = self.names.entry(peer).or_default();
        names.drain(..names.len().saturating_sub(NAMES_KEPT));
        names.push_back((at, Text::cut(name, limits::LABEL_CHARS)));
    }
}
