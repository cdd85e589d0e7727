//! A series that can be drawn at any zoom from a few points, with every peak kept.

use std::{collections::VecDeque, ops::Range};

use super::Micros;

const LEVELS: usize = 5;
/// A power of two.
const POINTS_PER_GROUP: u64 = 8;
/// From this level on, so many points outlast the detail, and give a long trace its graphs.
const KEPT_FROM_LEVEL: usize = 2;
const POINTS_KEPT: usize = 512;

/// Each level has the highest values of each group of points in the one below, at the group's first time.
#[derive(Debug, Default)]
pub(super) struct Peaks<const N: usize> {
    levels: [VecDeque<(Micros, [f32; N])>; LEVELS],
    count: u64,
}

impl<const N: usize> Peaks<N> {
    pub fn push(&mut self, at: Micros, values: [f32; N]) {
        let at = at.max(self.levels[0].back().map_or(0, |last| last.0));
        let highest_new_group = self.count.trailing_zeros() / POINTS_PER_GROUP.ilog2();
        for (level, points) in (0..).zip(&mut self.levels) {
            match points.back_mut().filter(|_| level > highest_new_group) {
                Some((_, highest)) => {
                    for (highest, value) in highest.iter_mut().zip(values) {
                        *highest = highest.max(value);
                    }
                }
                None => points.push_back((at, values)),
            }
        }
        self.count += 1;
    }

    /// The latest point at or before a time.
    pub fn at(&self, time: Micros) -> Option<(Micros, [f32; N])> {
        let points = &self.levels[0];
        points.get(points.partition_point(|point| point.0 <= time).checked_sub(1)?).copied()
    }

    /// The highest of one value in each of about `columns` parts of a time range, with a point on
    /// either side of it.
    pub fn points(&self, value: usize, time: &Range<Micros>, columns: usize) -> Vec<(Micros, f32)> {
        let within = |points: &VecDeque<(Micros, [f32; N])>| {
            points.partition_point(|point| point.0 < time.start).saturating_sub(1)
                ..(points.partition_point(|point| point.0 < time.end) + 1).min(points.len())
        };
        let earliest = self.levels[LEVELS - 1].front().map_or(0, |point| point.0).max(time.start);
        let reaches_back = |points: &VecDeque<(Micros, [f32; N])>| {
            points.front().is_some_and(|point| point.0 <= earliest)
        };
        let points = self
            .levels
            .iter()
            .find(|points| {
                reaches_back(points) && within(points).len() <= columns * POINTS_PER_GROUP as usize
            })
            .unwrap_or(&self.levels[LEVELS - 1]);

        let width = ((time.end - time.start) / columns.max(1) as u64).max(1).next_power_of_two();
        let mut highest: Vec<(Micros, f32)> = Vec::new();
        for &(at, values) in
            points.range(within(points)).filter(|(_, values)| !values[value].is_nan())
        {
            match highest.last_mut().filter(|last| last.0 / width == at / width) {
                Some(last) if values[value] > last.1 => *last = (at, values[value]),
                Some(_) => {}
                None => highest.push((at, values[value])),
            }
        }
        highest
    }

    pub fn drop_before(&mut self, cut: Micros) {
        for (level, points) in self.levels.iter_mut().enumerate() {
            let oldest_kept = points
                .get(points.len().saturating_sub(POINTS_KEPT))
                .filter(|_| level >= KEPT_FROM_LEVEL);
            let cut = oldest_kept.map_or(cut, |point| point.0.min(cut));
            super::drop_before(points, cut, |point| point.0);
        }
    }

    pub fn weight(&self) -> usize {
        self.levels.iter().map(|points| points.capacity() * size_of::<(Micros, [f32; N])>()).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_spike_in_a_million_points_shows_at_every_zoom() {
        let mut peaks = Peaks::<1>::default();
        for at in 0..1_000_000 {
            peaks.push(at, [if at == 654_321 { 9.0 } else { 1.0 }]);
        }

        for half in [10, 5000, 40_000, 345_000, 654_321] {
            let points = peaks.points(0, &(654_321 - half..654_321 + half), 300);
            assert!(
                points.len() <= 302 && points.iter().filter(|point| point.1 == 9.0).count() == 1,
                "{half}: {}",
                points.len()
            );
        }
    }
}
