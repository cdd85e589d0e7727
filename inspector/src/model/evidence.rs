//! The figures that advice rests on. They are gathered as records come, so they outlast the detail
//! that a cap lets go.

use std::collections::{BTreeMap, BTreeSet};

use partyline_net::{
    TypeIndex,
    trace::{Call, Mark, Peer},
};

use super::{Micros, Model, SECOND, units};

/// A link is backed up while more than its least window is waiting for it.
const BACKLOG_BYTES: u32 = 16 << 10;
/// So many a second, for so many seconds in a row.
pub(super) const COMMAND_FLOOD: (u32, u32) = (20, 3);
pub(super) const CORRECTION_FLOOD: (u32, u32) = (2, 5);
const ROUND_TRIP_STEPS: usize = 10_000;

/// A run of whole seconds that each had enough of something.
#[derive(Debug, Clone, Copy, Default)]
struct Run {
    first_second: u64,
    seconds: u32,
    count: u64,
}

#[derive(Debug, Default)]
pub(super) struct Streak {
    second: u64,
    count: u32,
    current: Run,
    longest: Run,
}

impl Streak {
    fn add(&mut self, at: Micros, (enough, _): (u32, u32)) {
        if at / SECOND > self.second {
            self.second = at / SECOND;
            self.count = 0;
        }

        self.count = self.count.saturating_add(1);
        if self.count == enough {
            let goes_on =
                self.current.first_second + u64::from(self.current.seconds) == self.second;
            let run = if goes_on {
                self.current
            } else {
                Run { first_second: self.second, ..Run::default() }
            };
            self.current =
                Run { seconds: run.seconds + 1, count: run.count + u64::from(enough), ..run };
        } else if self.count > enough {
            self.current.count += 1;
        }

        if self.current.seconds >= self.longest.seconds {
            self.longest = self.current;
        }
    }

    pub(super) fn words(&self, (_, seconds): (u32, u32)) -> Option<(String, Micros)> {
        let Run { first_second, seconds: lasted, count } = self.longest;
        (lasted >= seconds).then(|| {
            (
                format!(
                    "{} a second for {lasted} s from {}",
                    count / u64::from(lasted),
                    units::clock(first_second)
                ),
                first_second * SECOND + SECOND / 2,
            )
        })
    }
}

/// How many samples of a link there were in steady play, and how many had a queue.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Backlog {
    pub all: u64,
    pub backed_up: u64,
}

#[derive(Debug, Default)]
pub(super) struct Lateness {
    pub count: u64,
    pub total: u128,
    /// The longest, and when it was.
    pub worst: (Micros, Micros),
}

impl Lateness {
    pub fn add(&mut self, at: Micros, took: Micros) {
        self.count += 1;
        self.total += u128::from(took);
        self.worst = self.worst.max((took, at));
    }
}

/// What one call of another engine came to in steady play.
#[derive(Debug, Default)]
pub(super) struct CallHabit {
    pub first_at: Micros,
    pub count: u64,
    pub reliable: u64,
    pub repeats: u64,
}

#[derive(Debug, Default)]
pub(super) struct Evidence {
    pub calls: BTreeMap<TypeIndex, CallHabit>,

    /// The highest bytes a second of one reading in steady play, one way.
    pub steady_peak: f64,
    /// In steady play: steps that took long, and times that the session was not let run.
    pub stalls: [Lateness; 2],
    pub backlogs: BTreeMap<Peer, Backlog>,
    pub oversized: BTreeSet<TypeIndex>,
    /// How often, and when first.
    pub unmarked: BTreeMap<TypeIndex, (u64, Micros)>,
    pub diverged: BTreeMap<TypeIndex, (BTreeSet<Peer>, u64, Micros)>,
    pub commands: BTreeMap<(Peer, TypeIndex), Streak>,
    pub corrections: BTreeMap<Peer, (Streak, f32)>,
    pub lateness: BTreeMap<Peer, Lateness>,
    /// How many commands took each whole number of milliseconds.
    pub round_trips: Vec<u64>,
}

impl Evidence {
    pub fn command(&mut self, at: Micros, sender: Peer, command: TypeIndex) {
        self.commands.entry((sender, command)).or_default().add(at, COMMAND_FLOOD);
    }

    pub fn call(&mut self, at: Micros, call: &Call) {
        let habit = self
            .calls
            .entry(call.row)
            .or_insert(CallHabit { first_at: at, ..CallHabit::default() });
        habit.count += u64::from(call.count);
        habit.reliable += u64::from(call.reliable);
        habit.repeats += u64::from(call.repeats);
    }

    pub fn queue(&mut self, peer: Peer, queued_bytes: u32) {
        let backlog = self.backlogs.entry(peer).or_default();
        backlog.all += 1;
        backlog.backed_up += u64::from(queued_bytes > BACKLOG_BYTES);
    }

    pub fn round_trip(&mut self, took: Micros) {
        self.round_trips.resize(ROUND_TRIP_STEPS + 1, 0);
        self.round_trips[(took.div_ceil(1000) as usize).min(ROUND_TRIP_STEPS)] += 1;
    }

    pub fn mark(&mut self, at: Micros, peer: Option<Peer>, mark: &Mark) {
        let mut corrected = |peer, at, cm: f32| {
            let (streak, largest) = self.corrections.entry(peer).or_default();
            streak.add(at, CORRECTION_FLOOD);
            *largest = largest.max(cm);
        };
        if let Some((cm, ago_micros)) = mark.correction()
            && let Some(peer) = peer
        {
            corrected(peer, at.saturating_sub(ago_micros.into()), cm);
        }

        match (mark, peer) {
            (&Mark::Oversized(section), _) => {
                self.oversized.insert(section);
            }
            (&Mark::Unmarked(section), _) => self.unmarked.entry(section).or_insert((0, at)).0 += 1,
            (&Mark::Mismatch(section), Some(peer)) => {
                let (peers, count, _) =
                    self.diverged.entry(section).or_insert((BTreeSet::new(), 0, at));
                peers.insert(peer);
                *count += 1;
            }
            _ => {}
        }
    }
}

impl Model {
    /// The most bytes a second that went one way in a quarter of a second of steady play.
    pub fn steady_peak(&self) -> f64 {
        self.evidence.steady_peak
    }

    /// The time from a guest's submit to its result that this percentage of commands did not
    /// exceed, in milliseconds up to 10,000. Only a host's trace has it.
    pub fn command_ms(&self, percent: f64) -> Option<u64> {
        let counts = &self.evidence.round_trips;
        let mut left = (counts.iter().sum::<u64>() as f64 * percent / 100.0).ceil().max(1.0) as u64;
        let is_reached = |count: &u64| {
            left = left.saturating_sub(*count);
            left == 0
        };
        counts.iter().position(is_reached).map(|ms| ms as u64)
    }
}
