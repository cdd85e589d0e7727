//! The history of one link.

use std::{collections::VecDeque, ops::Range};

use partyline_net::{
    Text, TypeIndex, limits,
    trace::{LinkSample, Mark},
};

use super::{Micros, drop_before, peaks::Peaks};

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
    /// Bytes waiting to be handed to QUIC.
    Queued,
    /// How long an update took from the host until the guest applied it, in milliseconds.
    Delivery,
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
    samples: Peaks<5>,
    latest: Option<LinkSample>,
}

impl Link {
    pub(super) fn add(&mut self, at: Micros, sample: LinkSample) {
        let values = [
            sample.round_trip_ms,
            sample.jitter_ms,
            sample.loss_percent,
            sample.window_bytes as f32,
            sample.queued_bytes as f32,
        ];
        if values.iter().all(|value| (0.0..5e9).contains(value)) {
            self.samples.push(at, values);
            self.latest = Some(sample);
        }

        if self.name.is_empty() {
            // Its arrival is still to come, or was lost to a cap.
            self.note(at, &Mark::Joined("Peer".into()));
        }
    }

    pub(super) fn note(&mut self, at: Micros, mark: &Mark) {
        if let Some((cm, ago_micros)) = mark.correction() {
            let latest = self.corrections.back().map_or(0, |last| last.0);
            self.corrections.push_back((at.saturating_sub(ago_micros.into()).max(latest), cm));
        }

        match *mark {
            Mark::Joined(ref name) => {
                self.name = Text::cut(name, limits::NAME_CHARS);
                if !self.is_up() {
                    self.stays.push_back(at..Micros::MAX);
                }
            }
            Mark::Left(_) => {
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
        self.deliveries.drop_before(cut);
        drop_before(&mut self.corrections, cut, |correction| correction.0);
        drop_before(&mut self.stays, cut, |stay| stay.end);
        drop_before(&mut self.divergences, cut, |(time, _)| time.start);
    }

    pub(super) fn weight(&self) -> usize {
        self.samples.weight()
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
        let sample = if metric == Metric::Delivery {
            self.deliveries.at(at).map(|(at, [ms])| (at, ms))
        } else {
            self.samples.at(at).map(|(at, values)| (at, values[metric as usize]))
        };
        sample.filter(|(at, _)| stay.contains(at)).map(|(_, value)| value)
    }

    /// A measurement over a time range: its highest in each of about `columns` parts.
    pub fn points(
        &self,
        metric: Metric,
        time: &Range<Micros>,
        columns: usize,
    ) -> Vec<(Micros, f32)> {
        if metric == Metric::Delivery {
            self.deliveries.points(0, time, columns)
        } else {
            self.samples.points(metric as usize, time, columns)
        }
    }

    /// Whether both ends emulate, so that their impairments add up.
    pub(crate) fn is_emulated_twice(&self) -> bool {
        self.now()
            .is_some_and(|sample| sample.emulated_here.is_some() && sample.emulated_there.is_some())
    }

    /// The round trip in milliseconds and the loss of sent packets in percent that the emulators
    /// at both ends are set to, if either is.
    pub fn emulated(&self) -> Option<(f32, f32)> {
        let LinkSample { emulated_here: here, emulated_there: there, .. } = self.now()?;
        let round_trip =
            here.iter().chain(&there).map(|set| set.round_trip_ms).reduce(|a, b| a + b)?;
        let kept = (100.0 - here.map_or(0.0, |set| set.loss_sent_percent))
            * (100.0 - there.map_or(0.0, |set| set.loss_received_percent));
        Some((round_trip, 100.0 - kept / 100.0))
    }
}
