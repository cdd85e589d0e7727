//! The traffic graph's bars. A bar that covers several readings shows the highest, so that no
//! spike is lost however far the view is zoomed out.

use std::{collections::BTreeMap, ops::Range};

use partyline_net::{
    TypeKind,
    trace::{Direction, Peer, Topic},
};

use super::{
    Category, Micros, Model, SECOND,
    ledger::{Column, LOOKBACK},
};

/// How often the socket is read. A shorter interval is one that a closing socket cut off.
const READING: Micros = SECOND / 4;

/// Which traffic to count. The default is all of the socket's.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Filter {
    /// One peer's only.
    pub peer: Option<Peer>,
    /// One direction only.
    pub direction: Option<Direction>,
    /// Sections only.
    pub sections_only: bool,
    /// IP and UDP headers too.
    pub with_headers: bool,
}

impl Filter {
    pub(super) fn has_way(self, column: Column) -> bool {
        self.peer.is_none_or(|peer| Some(peer) == column.peer)
            && self.direction.is_none_or(|direction| direction == column.direction)
    }
}

/// One bar in one direction.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Bar {
    /// The time that it stands for.
    pub time: Range<Micros>,
    /// The reading in that time that it shows.
    pub reading: Range<Micros>,
    /// Which way.
    pub direction: Direction,
    /// Bytes a second by account, in the order of the accounts.
    pub parts: Vec<(Category, f32)>,
}

impl Bar {
    /// Its height, in bytes a second.
    pub fn rate(&self) -> f32 {
        self.parts.iter().map(|(_, rate)| rate).sum()
    }
}

/// The rate of each reading under one filter. Keep it from frame to frame: it only adds what is new.
#[derive(Debug, Default)]
pub struct RateSeries {
    made_for: Option<(u64, Filter)>,
    rates: Vec<[f32; 2]>,
}

impl Model {
    /// By column: whether the filter lets it through.
    pub(super) fn passing(&self, filter: Filter) -> Vec<bool> {
        let is_section = |index| {
            matches!(
                self.manifest().and_then(|manifest| manifest.get(index)),
                Some(info) if matches!(info.kind, TypeKind::Section(_))
            )
        };
        let passes = |&column: &Column| {
            filter.has_way(column)
                && match column.category {
                    Category::Topic(Topic::Declared(index)) if filter.sections_only => {
                        is_section(index)
                    }
                    _ if filter.sections_only => false,
                    Category::Headers => filter.with_headers,
                    category => category.is_on_the_socket(),
                }
        };
        self.ledger.columns.iter().map(passes).collect()
    }

    fn seconds_of(&self, interval: usize) -> f32 {
        (self.ledger.intervals[interval].ends - self.ledger.begins(interval)).max(READING) as f32
            / SECOND as f32
    }

    /// The bytes of each account in each of the `N` whole seconds before `end`, oldest first.
    pub fn recent<const N: usize>(
        &self,
        end: Micros,
        filter: Filter,
    ) -> BTreeMap<Category, [u64; N]> {
        let passing = self.passing(filter);
        let last = end / SECOND;
        let mut series = BTreeMap::new();
        for interval in &self.ledger.intervals
            [self.ledger.covering(&(last.saturating_sub(N as u64) * SECOND..last * SECOND))]
        {
            let Some(age) =
                last.checked_sub(interval.ends / SECOND + 1).filter(|age| *age < N as u64)
            else {
                continue;
            };

            for cell in interval.cells.iter().filter(|cell| passing[usize::from(cell.column)]) {
                series
                    .entry(self.ledger.columns[usize::from(cell.column)].category)
                    .or_insert([0; N])[N - 1 - age as usize] += u64::from(cell.wire);
            }
        }
        series
    }

    /// UDP payload bytes a second on the socket over the last two seconds, sent and received.
    pub fn socket_rate(&self) -> [f64; 2] {
        let time = self.latest.saturating_sub(2 * SECOND)..Micros::MAX;
        [Direction::Sent, Direction::Received].map(|direction| {
            let table = self
                .table(time.clone(), Filter { direction: Some(direction), ..Filter::default() });
            table.rate(table.total())
        })
    }
}

impl RateSeries {
    fn update(&mut self, model: &Model, filter: Filter, passing: &[bool]) {
        if self.made_for.replace((model.generation, filter)) != Some((model.generation, filter)) {
            self.rates.clear();
        }

        // Recent readings can still be shared out anew.
        self.rates.truncate(self.rates.len().saturating_sub(LOOKBACK));

        let ledger = &model.ledger;
        let ways: Vec<_> = ledger
            .columns
            .iter()
            .zip(passing)
            .map(|(column, passes)| if *passes { column.direction as usize } else { 2 })
            .collect();

        for (at, interval) in ledger.intervals.iter().enumerate().skip(self.rates.len()) {
            let mut bytes = [0u64; 3];
            for cell in &interval.cells {
                bytes[ways[usize::from(cell.column)]] += u64::from(cell.wire);
            }
            self.rates.push([0, 1].map(|way| bytes[way] as f32 / model.seconds_of(at)));
        }
    }

    /// The bars of a time range, about `most` for each direction.
    pub fn bars(
        &mut self,
        model: &Model,
        filter: Filter,
        time: Range<Micros>,
        most: usize,
    ) -> Vec<Bar> {
        let passing = model.passing(filter);
        let ledger = &model.ledger;
        self.update(model, filter, &passing);

        // Groups are counted from the start of the trace, so that they hold still as it scrolls.
        let group = ((time.end - time.start) / READING)
            .div_ceil(most.max(1) as u64)
            .next_power_of_two() as usize;

        let covered = ledger.covering(&time);
        let group = group.max(covered.len().div_ceil(4 * most.max(1)).next_power_of_two());
        let mut bars = Vec::new();
        for first in (covered.start / group * group..covered.end).step_by(group) {
            let members = first..(first + group).min(self.rates.len());
            let time = ledger.begins(first)..ledger.intervals[members.end - 1].ends;
            for direction in [Direction::Sent, Direction::Received] {
                let rate = |at: usize| self.rates[at][direction as usize];
                let highest = members
                    .clone()
                    .fold(first, |best, at| if rate(at) > rate(best) { at } else { best });
                let cells = ledger.intervals[highest]
                    .cells
                    .iter()
                    .filter(|cell| cell.wire > 0 && passing[usize::from(cell.column)]);

                let ours = cells
                    .map(|cell| (ledger.columns[usize::from(cell.column)], cell.wire))
                    .filter(|(column, _)| column.direction == direction);
                let mut parts: Vec<_> = ours
                    .map(|(column, bytes)| {
                        (column.category, bytes as f32 / model.seconds_of(highest))
                    })
                    .collect();

                parts.sort_unstable_by_key(|(category, _)| *category);
                parts.dedup_by(|next, kept| (next.0 == kept.0).then(|| kept.1 += next.1).is_some());
                if !parts.is_empty() {
                    bars.push(Bar {
                        time: time.clone(),
                        reading: ledger.begins(highest)..ledger.intervals[highest].ends,
                        direction,
                        parts,
                    });
                }
            }
        }
        bars
    }
}
