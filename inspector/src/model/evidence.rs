//! The figures that advice rests on. They are gathered as records come, so they outlast the detail
//! that a cap lets go.

use std::collections::{BTreeMap, BTreeSet};

use partyline_net::{
    TypeIndex,
    trace::{Mark, Peer},
};

use super::{Change, Entry, EntryId, Micros, Model, SECOND, units};

/// A change is costly from this size on, if it is also this share of its section.
const COSTLY_BYTES: u32 = 128;
const COSTLY_SHARE: u32 = 8;
const COSTLY_CHANGES: u64 = 5;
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

#[derive(Debug, Default)]
pub(super) struct Costly {
    pub count: u64,
    pub sample: Option<Sample>,
}

/// One costly change.
#[derive(Debug, Clone)]
pub(super) struct Sample {
    pub entry: Entry,
    /// How many values it changed, if that is known, and the path of what it reordered.
    pub values: Option<usize>,
    pub reordered: Option<String>,
}

#[derive(Debug, Default)]
pub(super) struct Lateness {
    pub count: u64,
    pub total: u128,
    pub worst: (Micros, Micros),
}

#[derive(Debug, Default)]
pub(super) struct Evidence {
    pub costly: BTreeMap<TypeIndex, Costly>,
    pub oversized: BTreeSet<TypeIndex>,
    /// How often, and when first.
    pub unmarked: BTreeMap<TypeIndex, (u64, Micros)>,
    pub diverged: BTreeMap<(Peer, TypeIndex), (u64, Micros)>,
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

    pub fn delivery(&mut self, peer: Peer, sent: Micros, took: Micros) {
        let lateness = self.lateness.entry(peer).or_default();
        *lateness = Lateness {
            count: lateness.count + 1,
            total: lateness.total + u128::from(took),
            worst: lateness.worst.max((took, sent)),
        };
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
                self.diverged.entry((peer, section)).or_insert((0, at)).0 += 1;
            }
            _ => {}
        }
    }
}

impl Model {
    /// Looks into a section's changes once they have proved costly, while their detail is there.
    pub(super) fn weigh_change(&mut self, id: EntryId) {
        let Some((&entry, copy)) = self
            .entry(id)
            .filter(|entry| entry.bytes >= COSTLY_BYTES.max(entry.raw_bytes / COSTLY_SHARE))
            .zip(self.copy_of(id))
        else {
            return;
        };

        let costly = self.evidence.costly.entry(copy.section).or_default();
        costly.count += 1;
        if costly.count == COSTLY_CHANGES {
            let changes = self.state_after(id).changes;
            let is_reordering = |change: &&Change| matches!(change, Change::Reordered { .. });
            let reordered =
                changes.iter().flatten().find(is_reordering).map(|change| change.path().to_owned());
            let sample = Sample {
                entry,
                values: changes
                    .map(|changes| changes.iter().filter(|change| !is_reordering(change)).count()),
                reordered,
            };
            self.evidence.costly.entry(copy.section).or_default().sample = Some(sample);
        }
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
