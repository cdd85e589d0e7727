//! Finding where another program's packets stopped and then went on.
//!
//! A game that has fallen quiet still sends a ping now and then. So a long gap is a stall only with a
//! run of short ones on either side of it.

use std::{
    collections::{BTreeMap, VecDeque},
    ops::Range,
};

use partyline_net::{
    TypeIndex,
    trace::{Direction, Peer, Spread},
};

use super::{Micros, SECOND};

const SHORTEST: Micros = 200_000;
/// A game that is silent for this long has stopped, as between two rounds.
pub(super) const PAUSE: Micros = 5 * SECOND;
const TICKS_IN_A_STALL: f64 = 5.0;
const GAPS_IN_A_RUN: u64 = 10;
const MOST_KEPT: usize = 65_536;

type Stream = (TypeIndex, Peer, Direction);

/// A time in which a program's packets stopped.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stall {
    /// The end of the reading in which they went on.
    pub ended: Micros,
    /// How long they had stopped.
    pub lasted: Micros,
}

#[derive(Debug, Default)]
struct Pace {
    /// The short gaps since the last long one.
    run: u64,
    suspected: Option<Stall>,
}

#[derive(Debug, Default)]
pub(super) struct Stalls {
    paces: BTreeMap<Stream, Pace>,
    found: VecDeque<(Stream, Stall)>,
}

impl Stalls {
    pub fn add(&mut self, at: Micros, spread: &Spread) {
        let stream = (spread.port, spread.peer, spread.direction);
        let pace = self.paces.entry(stream).or_default();

        // The longest first, since a long gap is at the start of its reading.
        for bin in spread.gaps.0.iter().rev() {
            let lasted = bin.sum / u64::from(bin.count.max(1));
            if lasted < SHORTEST {
                pace.run += u64::from(bin.count);
            } else {
                let was_steady = std::mem::take(&mut pace.run) >= GAPS_IN_A_RUN;
                pace.suspected =
                    (was_steady && lasted < PAUSE).then_some(Stall { ended: at, lasted });
            }
        }

        if let Some(stall) = pace.suspected.take_if(|_| pace.run >= GAPS_IN_A_RUN) {
            self.found.drain(..self.found.len().saturating_sub(MOST_KEPT));
            self.found.push_back((stream, stall));
        }
    }

    pub fn forget(&mut self) {
        self.found.clear();
    }

    /// Those of a time range, by stream.
    pub fn within(&self, time: &Range<Micros>) -> BTreeMap<Stream, Vec<Stall>> {
        let mut within = BTreeMap::<_, Vec<_>>::new();
        for (stream, stall) in self.found.iter().filter(|(_, stall)| time.contains(&stall.ended)) {
            within.entry(*stream).or_default().push(*stall);
        }
        within
    }
}

impl Stall {
    /// Whether it stands out from ticks at this rate.
    pub(super) fn is_long_for(self, ticks_per_second: f64) -> bool {
        self.lasted as f64 * ticks_per_second >= TICKS_IN_A_STALL * SECOND as f64
    }
}
