//! What a guest notes for its host's trace. It goes in batches, to cost few packets.

use std::time::Duration;

use crate::protocol::timings::{Clock, Correction, Timings};

/// A little over half the time between confirmations, so that every other report rides with one.
const INTERVAL: Duration = Duration::from_millis(2750);
/// At three bytes each, a report stays far below the largest message.
const UPDATES_PER_REPORT: usize = 20_000;

#[derive(Default)]
pub(super) struct TimingLog {
    updates_noted: u64,
    updates: Vec<Duration>,
    first_command: u64,
    commands: Vec<Duration>,
    corrections: Vec<(Duration, u16, bool)>,
    pub due: Option<Duration>,
}

impl TimingLog {
    fn wind(&mut self, now: Duration) {
        self.due.get_or_insert(now + INTERVAL);
    }

    /// `count` is how many updates have been applied on this link.
    pub fn applied(&mut self, now: Duration, count: u64) {
        // Past this a host is flooding, and may do without its timings.
        let is_full = self.updates.len() > 4 * UPDATES_PER_REPORT;
        if count > self.updates_noted && !is_full {
            self.updates.extend((self.updates_noted..count).take(UPDATES_PER_REPORT).map(|_| now));
            self.updates_noted = count.min(self.updates_noted + UPDATES_PER_REPORT as u64);
            self.wind(now);
        }
    }

    pub fn submitted(&mut self, now: Duration, number: u64) {
        self.first_command = number - self.commands.len() as u64;
        self.commands.push(now);
        self.wind(now);
    }

    pub fn corrected(&mut self, now: Duration, cm: f32, was_moved: bool) {
        self.corrections.truncate(63);
        self.corrections.push((now, cm.ceil() as u16, was_moved));
        self.wind(now);
    }

    /// It comes early if it can ride on a packet that goes anyway.
    pub fn report(&mut self, now: Duration, can_ride: bool) -> Option<Timings> {
        self.due.take_if(|due| can_ride || *due <= now)?;
        let clock = Clock::of(now);
        let updates = self
            .updates
            .drain(..self.updates.len().min(UPDATES_PER_REPORT))
            .map(|at| clock.age_of(at))
            .collect();

        if !self.updates.is_empty() {
            self.wind(now);
        }

        Some(Timings {
            clock,
            updates,
            first_command: std::mem::take(&mut self.first_command),
            commands: self.commands.drain(..).map(|at| clock.age_of(at)).collect(),
            corrections: self
                .corrections
                .drain(..)
                .map(|(at, cm, was_moved)| Correction { age: clock.age_of(at), cm, was_moved })
                .collect(),
        })
    }
}
