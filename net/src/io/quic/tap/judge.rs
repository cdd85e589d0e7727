//! Telling the packets that were lost from those that were only overtaken, in one direction.

use std::{
    collections::{BTreeMap, VecDeque},
    ops::{Range, RangeBounds},
    time::Duration,
};

use crate::trace::Fates;

/// How long a packet may come after a later one. QUIC itself gives up far sooner, to resend early.
const PATIENCE: Duration = Duration::from_secs(1);
/// A peer can leave any gap in its numbers.
pub(super) const MOST_MISSING: usize = 8192;

struct Missing {
    at: Duration,
    noticed: Duration,
}

#[derive(Default)]
pub(super) struct Judge {
    missing: BTreeMap<u64, Missing>,
    since_reading: Fates,
    /// Arrivals wait as long as losses do, so that a share is of the same packets.
    waiting: VecDeque<(Duration, Fates)>,
}

impl Judge {
    pub fn count_in_order(&mut self, count: usize) {
        self.since_reading += Fates { arrived: count as u32, ..Fates::default() };
    }

    /// A later packet has arrived before this one.
    pub fn miss(&mut self, number: u64, at: Duration, now: Duration) {
        if self.missing.len() < MOST_MISSING {
            self.missing.insert(number, Missing { at, noticed: now });
        } else {
            self.since_reading += Fates { lost: 1, ..Fates::default() };
        }
    }

    pub fn miss_all(&mut self, numbers: Range<u64>, now: Duration) {
        let room = (MOST_MISSING - self.missing.len()) as u64;
        let first_kept = numbers.end.saturating_sub(room).max(numbers.start);
        let lost = (first_kept - numbers.start).try_into().unwrap_or(u32::MAX);
        self.since_reading += Fates { lost, ..Fates::default() };

        for number in first_kept..numbers.end {
            self.miss(number, now, now);
        }
    }

    /// Any of these that were missing have come after all. Returns whether any was.
    pub fn find(&mut self, numbers: impl RangeBounds<u64>) -> bool {
        let count = self.missing.extract_if(numbers, |_, _| true).count() as u32;
        self.since_reading += Fates { arrived: count, reordered: count, lost: 0 };
        count > 0
    }

    pub fn excuse(&mut self, number: u64) {
        self.missing.remove(&number);
    }

    /// Gives the fates that have become known, and each lost packet's number and time.
    pub fn read(&mut self, now: Duration) -> (Fates, Vec<(u64, Duration)>) {
        self.waiting.push_back((now, std::mem::take(&mut self.since_reading)));

        let mut known = Fates::default();
        let mut losses = Vec::new();
        while let Some((read_at, fates)) =
            self.waiting.pop_front_if(|(at, _)| *at + PATIENCE <= now)
        {
            let lost = self.missing.extract_if(.., |_, missing| missing.noticed <= read_at);
            losses.extend(lost.map(|(number, missing)| (number, missing.at)));
            known += fates;
        }

        known += Fates { lost: losses.len() as u32, ..Fates::default() };
        (known, losses)
    }
}
