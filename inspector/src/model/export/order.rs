//! Putting lines in the order of their times. A delivery or a loss is recorded seconds after it happened.

use std::collections::BTreeMap;

use super::line::Line;
use crate::model::{Micros, SECOND};

/// A link that is silent for a sixth of this has dropped, so hardly anything is told later.
const WINDOW: Micros = 30 * SECOND;
const MOST_BYTES: usize = 64 << 20;

#[derive(Default)]
pub(super) struct InOrder {
    /// By time, and then by when they came.
    waiting: BTreeMap<(Micros, u64), Line>,
    bytes: usize,
    count: u64,
    written_until: Micros,
}

fn weight(line: &Line) -> usize {
    2 * size_of::<Line>() + line.name.len() + line.detail.len()
}

impl InOrder {
    /// A line whose time has been passed takes the earliest time that is left.
    pub fn add(&mut self, mut line: Line) {
        line.at = line.at.max(self.written_until);
        self.count += 1;
        self.bytes += weight(&line);
        self.waiting.insert((line.at, self.count), line);
    }

    /// The next line that no record from `now` on can come before.
    pub fn next_due(&mut self, now: Micros) -> Option<Line> {
        let is_full = self.bytes > MOST_BYTES;
        let first = self.waiting.first_entry();
        let line =
            first.filter(|first| is_full || first.key().0.saturating_add(WINDOW) <= now)?.remove();
        self.bytes -= weight(&line);
        self.written_until = line.at;
        Some(line)
    }
}
