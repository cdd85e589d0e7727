//! The history of one link.

use std::{collections::VecDeque, ops::Range};

use partyline_net::{
    Text, TypeIndex, limits,
    trace::{Emulated, Fates, Gauges, LinkSample, Mark, Packets},
};

use super::{Micros, SECOND, drop_before, packets::PacketLog, peaks::Peaks};

const LOSS_WINDOW: Micros = 10 * SECOND;
const READINGS_IN_THE_WINDOW: usize = 64;
const SETTINGS_KEPT: usize = 1024;

/// Something that is measured of a link.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Metric {
    /// The smoothed round trip, in milliseconds.
    RoundTrip,
    /// Its mean deviation, in milliseconds.
    Jitter,
    /// The share of the last ten seconds' sent packets that were lost, in percent.
    Loss,
    /// The congestion window, in bytes.
    Window,
    /// Bytes of messages that no packet has carried yet.
    Queued,
    /// How long an update took from the host until the guest applied it, in milliseconds.
    Delivery,
    /// As `Loss`, of the packets that were sent to this machine.
    LossIn,
    /// The share of the last ten seconds' sent packets that arrived after a later one, in percent.
    ReorderedOut,
    /// The same, of the packets that were sent to this machine.
    ReorderedIn,
}

enum Column {
    Sample(usize),
    Share(usize),
    Delivery,
}

impl Metric {
    fn column(self) -> Column {
        match self {
            Self::RoundTrip | Self::Jitter | Self::Loss | Self::Window | Self::Queued => {
                Column::Sample(self as usize)
            }
            Self::Delivery => Column::Delivery,
            Self::LossIn => Column::Share(0),
            Self::ReorderedOut => Column::Share(1),
            Self::ReorderedIn => Column::Share(2),
        }
    }
}

/// One peer and its link.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Link {
    /// The name of whoever had this place last.
    pub name: Text,
    /// When the link was up, oldest first. The last ends at `Micros::MAX` while it still is.
    pub stays: VecDeque<Range<Micros>>,
    /// Prediction corrections, with their sizes in centimetres, oldest first.
    pub corrections: VecDeque<(Micros, f32)>,
    /// When a section's copy was known to differ from the host's.
    pub(super) divergences: VecDeque<(Range<Micros>, TypeIndex)>,
    pub(super) deliveries: Peaks<1>,
    pub(super) packets: PacketLog,
    /// When it last finished joining.
    pub(super) steady_since: Micros,
    samples: Peaks<5>,
    /// Loss in, and reordering out and in.
    shares: Peaks<3>,
    recent_fates: VecDeque<(Micros, [Fates; 2])>,
    latest: Option<LinkSample>,
    /// What the emulators here and there were set to, from when.
    settings: VecDeque<(Micros, [Option<Emulated>; 2])>,
}

impl Link {
    pub(super) fn add_packets(&mut self, at: Micros, packets: Packets) {
        let recent = &mut self.recent_fates;
        recent.truncate(
            recent
                .partition_point(|(then, _)| at - then <= LOSS_WINDOW)
                .min(READINGS_IN_THE_WINDOW),
        );
        recent.push_front((at, packets.fates));

        let [mut sent, mut received] = [Fates::default(); 2];
        for (_, [out, into]) in recent {
            sent += *out;
            received += *into;
        }

        let shares =
            [received.loss_percent(), sent.reordered_percent(), received.reordered_percent()];
        self.shares.push(at, shares.map(Option::unwrap_or_default));
        self.packets.add(at, packets);
    }

    /// What is not known is kept as NaN, which no graph and no figure shows.
    pub(super) fn add_gauges(&mut self, at: Micros, gauges: Gauges) {
        let Gauges { round_trip_ms, jitter_ms, loss_percent: [out, into], .. } = gauges;
        let or_unknown = |value: Option<f32>| value.unwrap_or(f32::NAN);

        self.samples.push(at, [round_trip_ms, jitter_ms, out, None, None].map(or_unknown));
        self.shares.push(at, [into, None, None].map(or_unknown));
    }

    /// Returns whether the sample's figures are possible ones.
    pub(super) fn add(&mut self, at: Micros, sample: LinkSample) -> bool {
        let values = [
            sample.round_trip_ms,
            sample.jitter_ms,
            sample.loss_percent,
            sample.window_bytes as f32,
            sample.queued_bytes as f32,
        ];
        let is_possible = values.iter().all(|value| (0.0..5e9).contains(value));
        if is_possible {
            self.samples.push(at, values);
            self.latest = Some(sample);

            let set = [sample.emulated_here, sample.emulated_there];
            if self.settings.back().is_none_or(|(_, before)| *before != set) {
                self.settings.drain(..self.settings.len().saturating_sub(SETTINGS_KEPT));
                self.settings.push_back((at, set));
            }
        }

        if self.name.is_empty() {
            // Its arrival is still to come, or was lost to a cap.
            self.note(at, &Mark::Joined("Peer".into()));
        }
        is_possible
    }

    pub(super) fn note(&mut self, at: Micros, mark: &Mark) {
        if let Some((cm, ago_micros)) = mark.correction() {
            let latest = self.corrections.back().map_or(0, |last| last.0);
            self.corrections.push_back((at.saturating_sub(ago_micros.into()).max(latest), cm));
        }

        match *mark {
            Mark::Joined(ref name) => {
                self.name = Text::cut(name, limits::LABEL_CHARS);
                if !self.is_up() {
                    self.stays.push_back(at..Micros::MAX);
                }
            }
            Mark::Left(_) => {
                self.recent_fates.clear();
                let open = self
                    .stays
                    .back_mut()
                    .into_iter()
                    .chain(self.divergences.iter_mut().rev().take(64).map(|(time, _)| time));
                for time in open {
                    time.end = time.end.min(at);
                }
            }
            Mark::Mismatch(section) => self.divergences.push_back((at..Micros::MAX, section)),
            _ => {}
        }
    }

    pub(super) fn drop_before(&mut self, cut: Micros) {
        self.samples.drop_before(cut);
        self.shares.drop_before(cut);
        self.packets.drop_before(cut);
        self.deliveries.drop_before(cut);
        drop_before(&mut self.corrections, cut, |correction| correction.0);
        drop_before(&mut self.stays, cut, |stay| stay.end);
        drop_before(&mut self.divergences, cut, |(time, _)| time.start);
    }

    pub(super) fn weight(&self) -> usize {
        self.samples.weight()
            + self.shares.weight()
            + self.packets.weight()
            + self.deliveries.weight()
            + 24 * (self.corrections.capacity()
                + self.stays.capacity()
                + self.divergences.capacity())
    }

    /// Whether the peer is still there.
    pub fn is_up(&self) -> bool {
        self.stays.back().is_some_and(|stay| stay.end == Micros::MAX)
    }

    /// The stay that a time is in.
    pub(crate) fn stay_at(&self, at: Micros) -> Option<Range<Micros>> {
        self.stays
            .get(self.stays.partition_point(|stay| stay.end <= at))
            .filter(|stay| stay.contains(&at))
            .cloned()
    }

    /// The latest sample, while the link is up.
    pub fn now(&self) -> Option<LinkSample> {
        self.latest.filter(|_| self.is_up())
    }

    /// A measurement at a time when the link was up.
    pub fn value_at(&self, metric: Metric, at: Micros) -> Option<f32> {
        let stay = self.stay_at(at)?;
        let sample = match metric.column() {
            Column::Sample(column) => self.samples.at(at).map(|(at, values)| (at, values[column])),
            Column::Share(column) => self.shares.at(at).map(|(at, values)| (at, values[column])),
            Column::Delivery => self.deliveries.at(at).map(|(at, [ms])| (at, ms)),
        };
        sample.filter(|(at, value)| stay.contains(at) && !value.is_nan()).map(|(_, value)| value)
    }

    /// A measurement over a time range: its highest in each of about `columns` parts.
    pub fn points(
        &self,
        metric: Metric,
        time: &Range<Micros>,
        columns: usize,
    ) -> Vec<(Micros, f32)> {
        match metric.column() {
            Column::Sample(column) => self.samples.points(column, time, columns),
            Column::Share(column) => self.shares.points(column, time, columns),
            Column::Delivery => self.deliveries.points(0, time, columns),
        }
    }

    /// Whether both ends emulate, so that their impairments add up.
    pub(crate) fn is_emulated_twice(&self) -> bool {
        self.now()
            .is_some_and(|sample| sample.emulated_here.is_some() && sample.emulated_there.is_some())
    }

    /// The round trip in milliseconds, and the loss out and in in percent, that the emulators at
    /// both ends were set to at a time, if either was.
    pub fn emulated_at(&self, at: Micros) -> Option<[f32; 3]> {
        self.stay_at(at)?;
        let position = self.settings.partition_point(|(since, _)| *since <= at).checked_sub(1)?;
        let (_, [here, there]) = self.settings[position];
        let round_trip =
            here.iter().chain(&there).map(|set| set.round_trip_ms).reduce(|a, b| a + b)?;
        let losses = |set: Option<Emulated>| {
            set.map_or([0.0; 2], |set| [set.loss_sent_percent, set.loss_received_percent])
        };
        let [sent_here, received_here] = losses(here);
        let [sent_there, received_there] = losses(there);
        let both = |first: f32, second: f32| first + second - first * second / 100.0;
        Some([round_trip, both(sent_here, received_there), both(sent_there, received_here)])
    }
}
