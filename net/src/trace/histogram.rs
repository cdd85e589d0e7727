//! How the sizes of a program's packets, and the gaps between them, are spread.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Direction, Peer};
use crate::game::TypeIndex;

/// The values that fell in one range. There are four ranges to each doubling.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bin {
    /// Which range, below [`Bin::COUNT`].
    pub number: u8,
    /// How many values.
    pub count: u32,
    /// Their sum, which gives a mean that is finer than the range.
    pub sum: u64,
}

impl Bin {
    /// How many ranges there are.
    pub const COUNT: u8 = 124;

    /// The number of the range that a value is in.
    pub fn number_of(value: u32) -> u8 {
        match value.checked_ilog2() {
            Some(doublings @ 2..) => (4 * (doublings - 1) + ((value >> (doublings - 2)) & 3)) as u8,
            _ => value as u8,
        }
    }

    /// Its range.
    pub fn range(self) -> Range<u64> {
        let start = |number: u8| match number {
            ..4 => u64::from(number),
            _ => u64::from(4 + number % 4) << (number / 4 - 1),
        };
        let number = self.number.min(Self::COUNT - 1);
        start(number)..start(number + 1)
    }
}

/// The bins that have any value, in order.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Histogram(pub Vec<Bin>);

impl Histogram {
    /// Counts one value.
    pub fn add(&mut self, value: u32) {
        self.add_bin(Bin { number: Bin::number_of(value), count: 1, sum: value.into() });
    }

    /// Counts the values of a bin.
    pub fn add_bin(&mut self, bin: Bin) {
        match self.0.binary_search_by_key(&bin.number, |known| known.number) {
            Ok(at) => {
                self.0[at].count = self.0[at].count.saturating_add(bin.count);
                self.0[at].sum = self.0[at].sum.saturating_add(bin.sum);
            }
            Err(at) => self.0.insert(at, bin),
        }
    }
}

/// The packets that one port carried one way for one peer, since the socket was last read.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Spread {
    /// Which port.
    pub port: TypeIndex,
    /// The other end.
    pub peer: Peer,
    /// Which way.
    pub direction: Direction,
    /// Their sizes, in bytes.
    pub sizes: Histogram,
    /// The time from the one before to each, in microseconds.
    pub gaps: Histogram,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_lies_in_the_range_of_its_bin() {
        for value in (0..5000).chain([33_333, u32::MAX]) {
            let bin = Bin { number: Bin::number_of(value), count: 1, sum: 0 };
            assert!(bin.number < Bin::COUNT && bin.range().contains(&value.into()), "{value}");
        }
    }
}
