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
    series::seconds,
};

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
    /// Whether nearly all of it is steady play.
    pub is_steady: bool,
}

impl Bar {
    /// Its height, in bytes a second.
    pub fn rate(&self) -> f32 {
        self.parts.iter().map(|(_, rate)| rate).sum()
    }
}

/// Mean bytes a second, sent and received, for each of some things in each part of a time range.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Rates<K> {
    /// The parts.
    pub times: Vec<Range<Micros>>,
    /// The things that had any bytes, each with its rates in every part.
    pub of: BTreeMap<K, Vec<[f32; 2]>>,
}

impl<K: Ord> Rates<K> {
    pub(crate) fn over(times: Vec<Range<Micros>>) -> Self {
        Self { times, of: BTreeMap::new() }
    }

    pub(super) fn add(&mut self, key: K, position: usize, direction: Direction, rate: f64) {
        let rates = self.of.entry(key).or_insert_with(|| vec![[0.0; 2]; self.times.len()]);
        rates[position][direction as usize] += rate as f32;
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
        self.ledger.series.columns.iter().map(passes).collect()
    }

    fn seconds_of(&self, interval: usize) -> f32 {
        seconds(&self.ledger.series.time_of(&(interval..interval + 1))) as f32
    }

    /// Each account's mean rates in about `most` parts of a time range.
    pub fn row_rates(&self, filter: Filter, time: &Range<Micros>, most: usize) -> Rates<Category> {
        let series = &self.ledger.series;
        let passing = self.passing(filter);
        let groups: Vec<_> = series.groups(time, most).collect();
        let mut rates = Rates::over(groups.iter().map(|group| series.time_of(group)).collect());
        for (position, group) in groups.into_iter().enumerate() {
            let seconds = seconds(&rates.times[position]);
            for ((column, sums), passes) in
                series.columns.iter().zip(series.sums(group)).zip(&passing)
            {
                if *passes && sums.wire > 0 {
                    rates.add(
                        column.category,
                        position,
                        column.direction,
                        sums.wire as f64 / seconds,
                    );
                }
            }
        }
        rates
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

        let ledger = &model.ledger.series;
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
        let ledger = &model.ledger.series;
        self.update(model, filter, &passing);

        let mut bars = Vec::new();
        for members in ledger.groups(&time, most) {
            let first = members.start;
            let time = ledger.time_of(&members);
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
                let steady = ours
                    .clone()
                    .filter(|(column, _)| column.is_steady || column.category.is_of_observers());
                let steady_rate =
                    steady.map(|(_, bytes)| bytes as f32).sum::<f32>() / model.seconds_of(highest);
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
                        is_steady: steady_rate >= 0.9 * rate(highest),
                    });
                }
            }
        }
        bars
    }
}

/// The least round number that is not below `value`.
pub(crate) fn round_up(value: f32) -> f32 {
    let power = 10f32.powf(value.log10().floor());
    let rounds = [1.0, 1.5, 2.0, 3.0, 4.0, 5.0, 6.0, 8.0].map(|step| step * power);
    rounds.into_iter().find(|round| *round >= value).unwrap_or(10.0 * power)
}

/// The rate that one direction of a graph needs room for. Joins and rare bursts would flatten steady
/// play, so those run off the graph.
pub(crate) fn steady_ceiling(bars: &[Bar], direction: Direction) -> f32 {
    let bars = || bars.iter().filter(|bar| bar.direction == direction);
    let mut rates: Vec<_> = bars().filter(|bar| bar.is_steady).map(Bar::rate).collect();
    rates.sort_unstable_by(f32::total_cmp);

    match rates.last() {
        Some(&highest) => highest.min(1.5 * rates[(rates.len() - 1) * 95 / 100]),
        None => bars().map(Bar::rate).fold(0.0, f32::max),
    }
}
