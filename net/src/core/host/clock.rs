//! A guest's clock as the host knows it.
//!
//! Nothing arrives before it was sent, so each trip bounds the difference between the two clocks
//! from one side. The truth lies between the tightest bounds, whatever the link does.

use std::{collections::VecDeque, time::Duration};

use crate::protocol::timings::STEP_MICROS;

/// Two crystals drift apart by less than one part in this many.
const DRIFT: i64 = 10_000;
const BOUNDS_KEPT: usize = 32;

pub(super) fn micros(time: Duration) -> i64 {
    time.as_micros() as i64
}

/// Bounds on the host's time minus the guest's, each with the host's time when it held.
#[derive(Default)]
pub(super) struct GuestClock {
    at_most: VecDeque<(i64, i64)>,
    at_least: VecDeque<(i64, i64)>,
}

/// The best guess at one moment.
pub(super) struct Reading {
    now: i64,
    offset: i64,
    pub uncertainty_micros: u32,
}

impl Reading {
    /// How long ago a time on the guest's clock was.
    pub fn ago_on_guest(&self, micros: i64) -> u32 {
        self.ago(micros + self.offset)
    }

    pub fn ago(&self, micros: i64) -> u32 {
        (self.now - micros).clamp(0, u32::MAX.into()) as u32
    }
}

fn keep(bounds: &mut VecDeque<(i64, i64)>, bound: Option<(i64, i64)>) {
    bounds.truncate(BOUNDS_KEPT);
    if let Some(bound) = bound {
        bounds.push_front(bound);
    }
}

impl GuestClock {
    /// Takes trips to the host: when each arrived, and when the guest sent it.
    pub fn came(&mut self, trips: impl Iterator<Item = (i64, i64)>) {
        keep(
            &mut self.at_most,
            trips.map(|(host, guest)| (host, host - guest)).min_by_key(|bound| bound.1),
        );
    }

    /// Takes trips to the guest: when the host sent each, and when it arrived.
    pub fn went(&mut self, trips: impl Iterator<Item = (i64, i64)>) {
        keep(
            &mut self.at_least,
            trips.map(|(host, guest)| (host, host - guest)).max_by_key(|bound| bound.1),
        );
    }

    /// `round_trip` stands in for the lower bound until there is one.
    pub fn read(&self, now: Duration, round_trip: Duration) -> Reading {
        let now = micros(now);
        let most = self
            .at_most
            .iter()
            .map(|(then, bound)| bound + (now - then) / DRIFT)
            .min()
            .unwrap_or(0);

        let least = self.at_least.iter().map(|(then, bound)| bound - (now - then) / DRIFT).max();
        let least = least.unwrap_or(most - micros(round_trip));
        let uncertainty = (most - least).abs() / 2 + STEP_MICROS;
        Reading {
            now,
            offset: least.midpoint(most),
            uncertainty_micros: uncertainty.try_into().unwrap_or(u32::MAX),
        }
    }
}
