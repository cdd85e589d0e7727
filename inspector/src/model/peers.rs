//! Each peer's totals, by name, since a seat can change hands.

use std::collections::BTreeMap;

use partyline_net::{
    Text, limits,
    trace::{Direction, Fates, Gauges, LinkSample, Peer, PeerFlow},
};

use super::{Micros, Model, SECOND};

const MOST_PEERS: usize = 1024;
/// A round trip is counted with this many bits of precision, which is within half a percent.
const PRECISION_BITS: u32 = 8;

/// What one person's links came to.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct PeerTotals {
    /// Their name.
    pub name: Text,
    /// Whether they only watched.
    pub is_observer: bool,
    /// The UDP payload bytes that were sent to them, and received from them.
    pub bytes: [u64; 2],
    steady_bytes: u64,
    steady_time: Micros,
    /// How many samples had each round trip, in microseconds.
    round_trips: BTreeMap<u32, u64>,
    fates: Option<[Fates; 2]>,
    /// The sum and the number of each direction's samples of loss, for a trace that has no fates.
    loss_samples: [(f64, u64); 2],
}

impl PeerTotals {
    /// Bytes a second in steady play, both ways. None if they never got that far.
    pub fn steady_rate(&self) -> Option<f64> {
        (self.steady_time > 0)
            .then(|| self.steady_bytes as f64 * SECOND as f64 / self.steady_time as f64)
    }

    /// The smoothed round trip that this percentage of samples did not exceed.
    pub fn round_trip_ms(&self, percent: f64) -> Option<f64> {
        let mut left = (self.samples() as f64 * percent / 100.0).ceil().max(1.0) as u64;
        let (micros, _) = self.round_trips.iter().find(|(_, count)| {
            left = left.saturating_sub(**count);
            left == 0
        })?;
        Some(f64::from(*micros) / 1000.0)
    }

    /// The share of the packets going one way that were lost, if the trace knows it.
    pub fn loss_percent(&self, direction: Direction) -> Option<f64> {
        match self.fates {
            Some(fates) => fates[direction as usize].loss_percent().map(f64::from),
            None => {
                let (sum, count) = self.loss_samples[direction as usize];
                (count > 0).then(|| sum / count as f64)
            }
        }
    }

    /// The share of them that came after a later one, if the trace knows it.
    pub fn reordered_percent(&self, direction: Direction) -> Option<f64> {
        self.fates?[direction as usize].reordered_percent().map(f64::from)
    }

    fn samples(&self) -> u64 {
        self.round_trips.values().sum()
    }
}

#[derive(Debug, Default)]
pub(super) struct Peers {
    all: Vec<PeerTotals>,
    /// Who has each place, or had it last.
    places: BTreeMap<Peer, usize>,
}

impl Peers {
    /// A guest's first packets come before its host's name does.
    fn at(&mut self, peer: Peer) -> &mut PeerTotals {
        let position = *self.places.entry(peer).or_insert_with(|| {
            self.all.push(PeerTotals { is_observer: !peer.is_player(), ..PeerTotals::default() });
            self.all.len() - 1
        });
        &mut self.all[position]
    }

    pub fn of(&self, peer: Peer) -> Option<&PeerTotals> {
        self.all.get(*self.places.get(&peer)?)
    }

    pub fn join(&mut self, peer: Peer, name: &str) {
        let name = Text::cut(name, limits::LABEL_CHARS);
        let is_observer = !peer.is_player();
        let known =
            self.all.iter().position(|one| one.name == name && one.is_observer == is_observer);
        if let Some(position) = known {
            self.places.insert(peer, position);
            return;
        }

        if self.all.len() < MOST_PEERS && !self.at(peer).name.is_empty() {
            self.places.remove(&peer);
        }
        self.at(peer).name = name;
    }

    pub fn add_flow(&mut self, peer: Peer, flow: &PeerFlow, is_steady: bool) {
        let totals = self.at(peer);
        for (sum, flow) in totals.bytes.iter_mut().zip([flow.sent, flow.received]) {
            *sum += u64::from(flow.bytes);
            totals.steady_bytes += if is_steady { flow.bytes.into() } else { 0 };
        }
    }

    pub fn add_steady_time(&mut self, peer: Peer, time: Micros) {
        self.at(peer).steady_time += time;
    }

    pub fn add_sample(&mut self, peer: Peer, sample: &LinkSample) {
        let mut gauges = Gauges::default();
        gauges.round_trip_ms = Some(sample.round_trip_ms);
        gauges.loss_percent[Direction::Sent as usize] = Some(sample.loss_percent);
        self.add_gauges(peer, gauges);
    }

    pub fn add_gauges(&mut self, peer: Peer, gauges: Gauges) {
        let totals = self.at(peer);
        if let Some(ms) = gauges.round_trip_ms {
            let micros = (ms * 1000.0) as u32;
            let step = 1 << (micros.max(1).ilog2() + 1).saturating_sub(PRECISION_BITS);
            *totals.round_trips.entry(micros / step * step + step / 2).or_default() += 1;
        }

        for ((sum, count), percent) in totals.loss_samples.iter_mut().zip(gauges.loss_percent) {
            if let Some(percent) = percent {
                *sum += f64::from(percent);
                *count += 1;
            }
        }
    }

    pub fn add_fates(&mut self, peer: Peer, fates: [Fates; 2]) {
        for (sum, fates) in self.at(peer).fates.get_or_insert_default().iter_mut().zip(fates) {
            *sum += fates;
        }
    }

    pub fn forget_figures(&mut self) {
        for totals in &mut self.all {
            let PeerTotals { name, is_observer, .. } = std::mem::take(totals);
            *totals = PeerTotals { name, is_observer, ..PeerTotals::default() };
        }
    }
}

impl Model {
    /// Everyone who had traffic, in the order in which they first came.
    pub fn peers(&self) -> impl Iterator<Item = &PeerTotals> {
        self.peers.all.iter().filter(|totals| totals.bytes != [0; 2])
    }
}
