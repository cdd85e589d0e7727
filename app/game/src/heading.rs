//! Directions, in whole numbers so that every machine moves alike.

use serde::{Deserialize, Serialize};

/// A position or an offset on the ground, in centimetres. The second axis points south.
pub type Point = [i32; 2];

/// The sines of the first quarter turn, in thousandths.
const SINES: [i32; 5] = [0, 383, 707, 924, 1000];

/// One of sixteen directions, clockwise from east.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Heading(u8);

#[allow(missing_docs, reason = "the compass explains itself")]
impl Heading {
    pub const EAST: Self = Self(0);
    pub const SOUTH: Self = Self(4);
    pub const WEST: Self = Self(8);
    pub const NORTH: Self = Self(12);
    pub const COMPASS: [Self; 4] = [Self::EAST, Self::SOUTH, Self::WEST, Self::NORTH];
}

impl Heading {
    /// All sixteen.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..16).map(Self)
    }

    /// The nearest direction to an offset, or none for no offset.
    pub fn of(offset: Point) -> Option<Self> {
        let alignment = |heading: &Self| {
            heading
                .times(1000)
                .iter()
                .zip(offset)
                .map(|(&a, b)| i64::from(a) * i64::from(b))
                .sum::<i64>()
        };
        Self::all().max_by_key(alignment).filter(|_| offset != [0, 0])
    }

    /// The direction from one point to another.
    pub fn towards(from: Point, to: Point) -> Option<Self> {
        Self::of([to[0] - from[0], to[1] - from[1]])
    }

    /// Whether `to` lies on this side of someone who stands at `from`.
    pub fn faces(self, from: Point, to: Point) -> bool {
        let [x, y] = self.times(1000).map(i64::from);
        x * (i64::from(to[0]) - i64::from(from[0])) + y * (i64::from(to[1]) - i64::from(from[1]))
            >= 0
    }

    /// The other way.
    pub fn opposite(self) -> Self {
        Self((self.0 % 16 + 8) % 16)
    }

    /// An offset of this length.
    pub fn times(self, length: i32) -> Point {
        // A peer can send any byte.
        let step = usize::from(self.0 % 4);
        let [along, across] =
            [SINES[4 - step], SINES[step]].map(|sine| (sine * length + 500).div_euclid(1000));
        [[along, across], [-across, along], [-along, -across], [across, -along]]
            [usize::from(self.0 / 4 % 4)]
    }

    /// The point this far from `from`.
    pub fn step(self, from: Point, length: i32) -> Point {
        let [x, y] = self.times(length);
        [from[0] + x, from[1] + y]
    }
}

/// The distance between two points.
pub fn distance(a: Point, b: Point) -> i32 {
    let square = |axis: usize| (i64::from(a[axis]) - i64::from(b[axis])).pow(2);
    (square(0) + square(1)).isqrt() as i32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_is_a_direction_of_the_same_length() {
        for heading in (0..=255).map(Heading) {
            assert!(distance([0, 0], heading.times(1000)).abs_diff(1000) <= 1);
            assert_eq!(Heading::of(heading.times(300)), Some(Heading(heading.0 % 16)));
        }
        assert_eq!(Heading::NORTH.times(9), [0, -9]);
    }
}
