//! Taking a trace's records into the model.

use partyline_net::{
    Manifest, Text, TypeKind, limits,
    trace::{Direction, Mark, Message, Peer, PeerFlow, Record, Topic, Viewpoint, What},
};

use super::{
    Micros, Model, Sums, fields::Route, overhead::Share, screening::Screened, series::seconds,
};

const NAMES_KEPT: usize = 256;
/// Guests report on their updates within seconds, and the rest is for looking back.
const STALLS_KEPT: usize = 4096;

impl Model {
    pub(super) fn add_records(&mut self, screened: &Screened) {
        let Screened { batch, shares, payload_bytes, impossible } = screened;
        self.impossible_records += impossible;
        self.unweighed_bytes += 128 * batch.records.len() + payload_bytes;

        let manifest = &*batch.manifest;
        let mut shares = shares.iter().map(Vec::as_slice);
        for record in &batch.records {
            self.latest = record.micros;
            self.records += 1;
            self.fields.earn();

            if let What::Socket(flows) = &record.what {
                self.add_reading(record.micros, flows, shares.next().unwrap_or_default());
            } else {
                self.add(manifest, record);
            }
        }
    }

    fn add(&mut self, manifest: &Manifest, record: &Record) {
        let at = record.micros;
        match record.what {
            What::Message(ref message) => self.add_message(manifest, at, message),
            What::Revision(ref revision) => self.add_revision(manifest, at, revision),
            What::Ran(ref ran) => {
                self.evidence.command(at, Peer::Player(ran.sender), ran.command);
                self.entries.add_ran(at, ran);
            }
            What::Link(peer, sample) => {
                if self.links.entry(peer).or_default().add(at, sample) {
                    self.peers.add_sample(peer, &sample);
                }
                if self.ledger.steady.contains(&peer) {
                    self.evidence.queue(peer, sample.queued_bytes);
                }
            }
            What::Packets(ref packets) => {
                self.peers.add_fates(packets.peer, packets.fates);
                self.links.entry(packets.peer).or_default().add_packets(at, packets.clone());
            }
            What::Steps(steps) => {
                self.joins.marks_loading = true;
                self.steps.push(at, [steps.longest_micros as f32 / 1000.0]);
            }
            What::Delivery(delivery) => self.add_delivery(manifest, at, delivery),
            What::Carried(carried) => self.add_carried(at, carried),
            What::Spread(ref spread) => self.ports.add_spread(at, spread),
            What::Call(ref call) => self.add_call(manifest, at, call),
            What::Gauges(peer, gauges) => self.add_gauges(at, peer, gauges),
            What::Dropped(dropped) => self.ports.add_dropped(dropped),
            What::Battle(ref note) => self.add_battle_note(at, (**note).clone()),
            What::Mark { peer, ref mark } => self.add_mark(at, peer, mark.clone()),
            _ => {}
        }
    }

    fn add_message(&mut self, manifest: &Manifest, at: Micros, message: &Message) {
        let &Message { peer, direction, topic, bytes, .. } = message;
        let is_a_players = peer.slot().is_some();
        let mut raw_bytes = 0;
        let mut payload = message.payload.as_deref();

        if let Topic::Declared(index) = topic {
            let route = Route { peer, direction, is_steady: self.ledger.steady.contains(&peer) };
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

    fn add_reading(&mut self, at: Micros, flows: &[PeerFlow], shares: &[Share]) {
        self.unweighed_bytes += flows.len() * 256;
        let reading = self.ledger.series.begins(self.ledger.series.intervals.len())..at;
        let overheads = self.ledger.take_reading(flows);
        for share in shares {
            if let Some(&overhead) = overheads.get(&share.peer) {
                let sums = Sums { caused: share.caused_bytes(overhead), ..Sums::default() };
                self.ledger.add(share.topic, share.peer, share.direction, sums, false);
            }
        }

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

        if at <= self.counts_from && self.counts_from > 0 {
            self.forget_figures(at);
        }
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
