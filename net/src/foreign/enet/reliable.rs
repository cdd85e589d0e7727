//! What ENet's reliable commands show: which were sent again, and how long their acknowledgements took.

use std::collections::VecDeque;

use crate::trace::Direction;

/// A command that is further behind than this has been sent before.
const WINDOW: u16 = 2048;
const MOST_AWAITED: usize = 64;
const AWAITED_FOR_MICROS: u64 = 5_000_000;
/// As in TCP, each sample moves the mean by this share.
const SMOOTHING: f32 = 0.125;

/// The numbers that one channel has used lately, in one direction.
pub(super) struct Numbers {
    highest: Option<u16>,
    seen: [u64; WINDOW as usize / 64],
}

impl Default for Numbers {
    fn default() -> Self {
        Self { highest: None, seen: [0; _] }
    }
}

impl Numbers {
    fn set(&mut self, number: u16, is_seen: bool) -> bool {
        let word = &mut self.seen[usize::from(number % WINDOW / 64)];
        let bit = 1 << (number % 64);
        let was_seen = *word & bit != 0;

        *word = if is_seen { *word | bit } else { *word & !bit };
        was_seen
    }

    /// Notes a number, and says whether it had come before.
    pub fn is_resent(&mut self, number: u16) -> bool {
        let highest = *self.highest.get_or_insert(number);
        let ahead = number.wrapping_sub(highest);

        if ahead.cast_signed() < 0 {
            return ahead.wrapping_neg() >= WINDOW || self.set(number, true);
        }

        if ahead >= WINDOW {
            self.seen.fill(0);
        } else {
            for step in 1..ahead {
                self.set(highest.wrapping_add(step), false);
            }
        }
        self.highest = Some(number);

        // A number that is ahead has the place of one from a window ago.
        self.set(number, true) && ahead == 0
    }
}

/// An acknowledgement repeats all three, so it tells a resend from the first try.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Receipt {
    pub channel: u8,
    pub number: u16,
    pub sent_time: u16,
}

/// Round trips from the place of capture to each end.
#[derive(Default)]
pub(super) struct Trips {
    awaited: [VecDeque<(Receipt, u64)>; 2],
    /// The mean and its mean deviation, in milliseconds.
    smoothed: [Option<[f32; 2]>; 2],
}

impl Trips {
    #[inline]
    pub fn expect(&mut self, direction: Direction, receipt: Receipt, micros: u64) {
        let awaited = &mut self.awaited[direction as usize];
        while awaited
            .pop_front_if(|(_, sent)| micros.saturating_sub(*sent) > AWAITED_FOR_MICROS)
            .is_some()
        {}

        if awaited.len() < MOST_AWAITED {
            awaited.push_back((receipt, micros));
        }
    }

    /// Takes an acknowledgement that went this way. Returns whether it was of a command that was seen.
    pub fn acknowledge(&mut self, direction: Direction, receipt: Receipt, micros: u64) -> bool {
        let way = 1 - direction as usize;
        let awaited = &mut self.awaited[way];
        let position = awaited.iter().position(|(other, _)| *other == receipt);
        let Some((_, sent)) = position.and_then(|position| awaited.remove(position)) else {
            return false;
        };

        let ms = micros.saturating_sub(sent) as f32 / 1000.0;
        let [mean, deviation] = self.smoothed[way].get_or_insert([ms, 0.0]);
        *deviation += ((ms - *mean).abs() - *deviation) * SMOOTHING;
        *mean += (ms - *mean) * SMOOTHING;
        true
    }

    /// The trip to the farther end. That to the nearer is mostly its wait for its next frame, so
    /// neither is known to be the link's until both have been seen.
    pub fn longer(&self) -> Option<[f32; 2]> {
        let [out, into] = [self.smoothed[0]?, self.smoothed[1]?];
        Some(if out[0] >= into[0] { out } else { into })
    }
}
