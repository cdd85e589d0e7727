//! A guest's report of when things happened at its end, on its own clock.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// Times travel in steps of this many microseconds.
pub(crate) const STEP_MICROS: i64 = 100;

/// The sender's clock when it made a report.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Clock(u64);

/// How long before its report's [`Clock`] something happened.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Age(#[serde(with = "crate::base::codec::compact")] u32);

impl Clock {
    pub fn of(now: Duration) -> Self {
        Self(now.as_micros() as u64 / STEP_MICROS as u64)
    }

    pub fn age_of(self, then: Duration) -> Age {
        Age(self.0.saturating_sub(Self::of(then).0).try_into().unwrap_or(u32::MAX))
    }

    /// A peer can send any number, so it is kept where no sum overflows.
    pub fn micros(self) -> i64 {
        self.0.min(1 << 48) as i64 * STEP_MICROS
    }

    pub fn micros_at(self, age: Age) -> i64 {
        self.micros() - i64::from(age.0) * STEP_MICROS
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Timings {
    pub clock: Clock,
    /// When each update was applied, going on from the last report on this link.
    pub updates: Vec<Age>,
    pub first_command: u64,
    /// When each command from that one on was submitted.
    pub commands: Vec<Age>,
    pub corrections: Vec<Correction>,
}

/// The guest's pawn was not where the guest had predicted.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Correction {
    pub age: Age,
    pub cm: u16,
    /// Whether that was because the host's game had moved it.
    pub was_moved: bool,
}
