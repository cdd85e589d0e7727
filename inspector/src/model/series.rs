//! Sums by column for each reading of the socket, stored so that any range is quick to add up.

use std::{
    hash::Hash,
    ops::{AddAssign, Range},
};

use foldhash::HashMap;

use super::{Micros, SECOND};

/// How often the socket is read. A shorter interval is one that a closing socket cut off.
pub(super) const READING: Micros = SECOND / 4;
const INTERVALS_PER_BLOCK: usize = 256;

/// The sizes of some traffic.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sums {
    /// What sections would have taken whole, with no delta and no compression.
    pub raw: u64,
    /// What was handed to the transport, or came out of it.
    pub encoded: u64,
    /// What crossed the socket.
    pub wire: u64,
    /// An estimate of the bytes in other rows that would go if this traffic did: its packets'
    /// headers, their acknowledgements, its framing, and its results and repeats.
    pub caused: u64,
    /// How many messages, or for headers how many packets.
    pub count: u64,
}

impl Sums {
    /// Its own bytes on the wire, and those that it caused.
    pub fn full_cost(self) -> u64 {
        self.wire + self.caused
    }
}

impl AddAssign for Sums {
    fn add_assign(&mut self, other: Self) {
        *self = Self {
            raw: self.raw + other.raw,
            encoded: self.encoded + other.encoded,
            wire: self.wire + other.wire,
            caused: self.caused + other.caused,
            count: self.count + other.count,
        };
    }
}

/// One column's share of one interval.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Cell {
    pub column: u16,
    count: u16,
    raw: u32,
    encoded: u32,
    pub wire: u32,
    caused: u32,
}

impl Cell {
    fn sums(self) -> Sums {
        Sums {
            raw: self.raw.into(),
            encoded: self.encoded.into(),
            wire: self.wire.into(),
            caused: self.caused.into(),
            count: self.count.into(),
        }
    }

    /// Sums that do not fit one cell take several, up to a number that no real interval needs.
    fn holding(column: u16, mut sums: Sums) -> impl Iterator<Item = Self> {
        let take = |left: &mut u64, most: u64| {
            std::mem::replace(left, left.saturating_sub(most)).min(most)
        };
        let cell = move || {
            let is_needed = sums != Sums::default();
            let [raw, encoded, wire, caused] =
                [&mut sums.raw, &mut sums.encoded, &mut sums.wire, &mut sums.caused]
                    .map(|left| take(left, u32::MAX.into()) as u32);
            let count = take(&mut sums.count, u16::MAX.into()) as u16;
            is_needed.then_some(Self { column, count, raw, encoded, wire, caused })
        };
        std::iter::from_fn(cell).take(64)
    }
}

/// The time from the reading before to this one.
#[derive(Debug)]
pub(super) struct Interval {
    pub ends: Micros,
    pub cells: Vec<Cell>,
}

#[derive(Debug)]
pub(super) struct Series<K> {
    pub columns: Vec<K>,
    numbers: HashMap<K, u16>,
    starts: Micros,
    pub intervals: Vec<Interval>,
    cells: usize,
    /// The sums of each run of intervals by column.
    blocks: Vec<Vec<Sums>>,
    /// Since the last reading, by column.
    open: Vec<Sums>,
    touched: Vec<u16>,
}

impl<K> Default for Series<K> {
    fn default() -> Self {
        Self {
            columns: Vec::new(),
            numbers: HashMap::default(),
            starts: 0,
            intervals: Vec::new(),
            cells: 0,
            blocks: Vec::new(),
            open: Vec::new(),
            touched: Vec::new(),
        }
    }
}

impl<K: Copy + Eq + Hash> Series<K> {
    pub fn find(&self, column: K) -> Option<u16> {
        self.numbers.get(&column).copied()
    }

    /// None once there is no room for another column.
    pub fn number(&mut self, column: K) -> Option<u16> {
        self.find(column).or_else(|| {
            let number = u16::try_from(self.columns.len()).ok()?;
            self.numbers.insert(column, number);
            self.columns.push(column);
            self.open.push(Sums::default());
            Some(number)
        })
    }

    #[inline(always)]
    pub fn add_to(&mut self, number: u16, sums: Sums) {
        let open = &mut self.open[usize::from(number)];
        if *open == Sums::default() && sums != Sums::default() {
            self.touched.push(number);
        }
        *open += sums;
    }

    pub fn add(&mut self, column: K, sums: Sums) {
        if let Some(number) = self.number(column) {
            self.add_to(number, sums);
        }
    }

    /// The columns that have something since the last reading, in order.
    pub fn open_columns(&mut self) -> Vec<(u16, Sums)> {
        self.touched.sort_unstable();
        self.touched.iter().map(|&number| (number, self.open[usize::from(number)])).collect()
    }

    pub fn close_interval(&mut self, ends: Micros) {
        let mut cells = Vec::with_capacity(self.touched.len());
        for number in self.touched.drain(..) {
            cells
                .extend(Cell::holding(number, std::mem::take(&mut self.open[usize::from(number)])));
        }
        self.push(Interval { ends, cells });
    }

    fn push(&mut self, interval: Interval) {
        self.blocks.resize_with(self.intervals.len() / INTERVALS_PER_BLOCK + 1, Vec::new);
        let block = &mut self.blocks[self.intervals.len() / INTERVALS_PER_BLOCK];
        block.resize(self.columns.len(), Sums::default());
        for cell in &interval.cells {
            block[usize::from(cell.column)] += cell.sums();
        }

        self.cells += interval.cells.capacity();
        self.intervals.push(interval);
    }

    /// Moves bytes of a past interval to another column, if one cell has that many.
    pub fn move_wire(&mut self, at: usize, [from, to]: [u16; 2], bytes: u32) {
        let Some(interval) = self.intervals.get_mut(at) else { return };
        let has_them = |cell: &&mut Cell| cell.column == from && cell.wire >= bytes;
        let Some(source) = interval.cells.iter_mut().find(has_them) else { return };
        source.wire -= bytes;
        interval.cells.reserve_exact(1);
        interval.cells.push(Cell { column: to, wire: bytes, ..Cell::default() });
        self.cells += 1;

        let block = &mut self.blocks[at / INTERVALS_PER_BLOCK];
        block.resize(self.columns.len(), Sums::default());
        block[usize::from(from)].wire -= u64::from(bytes);
        block[usize::from(to)].wire += u64::from(bytes);
    }

    /// Forgets every interval. The next one begins at this time.
    pub fn restart_at(&mut self, at: Micros) {
        self.starts = at;
        self.intervals.clear();
        self.blocks.clear();
        self.cells = 0;
    }

    pub fn begins(&self, interval: usize) -> Micros {
        interval.checked_sub(1).map_or(self.starts, |before| self.intervals[before].ends)
    }

    pub fn time_of(&self, intervals: &Range<usize>) -> Range<Micros> {
        self.begins(intervals.start)..self.begins(intervals.end)
    }

    /// The intervals that a time range touches.
    pub fn covering(&self, time: &Range<Micros>) -> Range<usize> {
        let first = if time.start == 0 {
            0
        } else {
            self.intervals.partition_point(|interval| interval.ends <= time.start)
        };
        let last = self.intervals.partition_point(|interval| interval.ends < time.end);
        first..(last + 1).clamp(first, self.intervals.len())
    }

    /// The intervals of a time range in about `most` groups. They are counted from the start of the
    /// trace, so that they hold still as it scrolls.
    pub fn groups(
        &self,
        time: &Range<Micros>,
        most: usize,
    ) -> impl Iterator<Item = Range<usize>> + use<K> {
        let most = most.max(1);
        let covered = self.covering(time);
        let by_time = ((time.end - time.start) / READING).div_ceil(most as u64) as usize;
        // Old intervals may have been joined, and a closing socket makes short ones.
        let size = by_time
            .clamp(covered.len().div_ceil(4 * most), covered.len().div_ceil(most))
            .next_power_of_two();

        let count = self.intervals.len();
        let firsts = (covered.start / size * size..covered.end).step_by(size);
        firsts.map(move |first| first..(first + size).min(count))
    }

    /// By column.
    pub fn sums(&self, intervals: Range<usize>) -> Vec<Sums> {
        let mut sums = vec![Sums::default(); self.columns.len()];
        let mut at = intervals.start;
        while at < intervals.end {
            if at.is_multiple_of(INTERVALS_PER_BLOCK)
                && (at + INTERVALS_PER_BLOCK).min(self.intervals.len()) <= intervals.end
            {
                for (sum, block) in sums.iter_mut().zip(&self.blocks[at / INTERVALS_PER_BLOCK]) {
                    *sum += *block;
                }
                at += INTERVALS_PER_BLOCK;
            } else {
                for cell in &self.intervals[at].cells {
                    sums[usize::from(cell.column)] += cell.sums();
                }
                at += 1;
            }
        }
        sums
    }

    /// Each column that has anything in these intervals.
    pub fn totals(&self, intervals: Range<usize>) -> impl Iterator<Item = (K, Sums)> {
        let all = self.columns.iter().copied().zip(self.sums(intervals));
        all.filter(|(_, sums)| *sums != Sums::default())
    }

    pub fn weight(&self) -> usize {
        let blocks: usize = self.blocks.iter().map(Vec::capacity).sum();
        self.cells * size_of::<Cell>()
            + self.intervals.capacity() * size_of::<Interval>()
            + blocks * size_of::<Sums>()
    }

    /// Joins the older intervals in fours until it fits, and says whether it had to. A joined interval
    /// has only the columns that `adds_up` passes.
    pub fn coarsen_to(&mut self, bytes: usize, adds_up: impl Fn(K) -> bool) -> bool {
        let had_to = self.weight() > bytes;
        while had_to && self.weight() > bytes / 4 * 3 && self.intervals.len() >= 8 {
            let older = self.intervals.len() / 8 * 4;
            let join = |first| {
                let sums = (0..=u16::MAX).zip(self.sums(first..first + 4));
                let kept = sums.filter(|(number, _)| adds_up(self.columns[usize::from(*number)]));
                let cells: Box<[_]> =
                    kept.flat_map(|(number, sums)| Cell::holding(number, sums)).collect();
                Interval { ends: self.intervals[first + 3].ends, cells: cells.into() }
            };

            let joined: Vec<_> = (0..older).step_by(4).map(join).collect();
            let newer = std::mem::take(&mut self.intervals).split_off(older);
            self.blocks = Vec::new();
            self.cells = 0;
            for interval in joined.into_iter().chain(newer) {
                self.push(interval);
            }
        }
        had_to
    }
}

/// How long a range is for the sake of a rate.
pub(super) fn seconds(time: &Range<Micros>) -> f64 {
    (time.end - time.start).max(READING) as f64 / SECOND as f64
}
