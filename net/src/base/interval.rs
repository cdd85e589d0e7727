//! A timer that repeats.

use std::time::Duration;

/// Counts out a fixed interval.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Interval {
    interval: Duration,
    pub next: Duration,
}

impl Interval {
    /// After a longer stall, such as a suspend, the missed beats are dropped.
    const MOST_BEHIND: u32 = 8;

    pub fn new(interval: Duration, now: Duration) -> Self {
        Self { interval, next: now + interval }
    }

    /// Whether a beat is due. Call it until it says no.
    pub fn is_due(&mut self, now: Duration) -> bool {
        if now < self.next {
            return false;
        }
        let stalled = now - self.next > self.interval * Self::MOST_BEHIND;
        self.next = if stalled { now } else { self.next } + self.interval;
        true
    }
}
