//! One player's numbered inputs on the host.
//!
//! A pawn steps once for each input and waits when there is none, so late packets cause no
//! correction. Credit keeps it from stepping faster than the clock.

use std::collections::VecDeque;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::{HostMoves, PawnProgress};
use crate::base::{CodecError, limits};

/// Three seconds. An owner that far ahead of the host stops predicting.
pub(super) const MOST_PENDING: usize = 90;
/// Credit is counted in hundredths of a step, and a fast clock on the owner's side gets 2%.
const STEP: u32 = 100;
const EARNED_PER_TICK: u32 = 102;
/// How much of a stall can be made up for afterwards.
const MOST_CREDIT: u32 = 20 * STEP;
/// With no input for this long the pawn goes on by itself, so that it does not hang in the air.
const PATIENCE_TICKS: u32 = 20;
/// A backlog this short is kept, to smooth out jitter.
const CUSHION: usize = 2;

/// The same input on several ticks in a row.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct InputRun {
    pub ticks: u8,
    pub input: Bytes,
}

#[derive(Debug, Default)]
pub(crate) struct InputQueue {
    waiting: VecDeque<Bytes>,
    /// The number of the last input that was used or skipped.
    pub last_used: u32,
    pub host_moves: HostMoves,
    credit: u32,
    dry_ticks: u32,
}

impl InputQueue {
    /// Takes inputs numbered from `first`. Those seen before are ignored.
    pub fn receive(&mut self, first: u32, runs: &[InputRun]) -> Result<(), CodecError> {
        let count: usize = runs.iter().map(|run| usize::from(run.ticks)).sum();
        let too_large = runs.iter().any(|run| run.input.len() > limits::INPUT_BYTES);
        if count > MOST_PENDING || too_large || first > u32::MAX / 2 {
            return Err(CodecError::new("a packet holds too much input"));
        }

        let next = self.last_used + self.waiting.len() as u32 + 1;
        if count > 0 && first > next {
            self.waiting.clear();
            self.last_used = first - 1;
        }

        let inputs = runs.iter().flat_map(|run| std::iter::repeat_n(&run.input, run.ticks.into()));
        self.waiting.extend(inputs.skip(next.saturating_sub(first) as usize).cloned());

        // What could never be made up for would stay as lag for good.
        let excess = self.waiting.len().saturating_sub((MOST_CREDIT / STEP) as usize + 10);
        self.waiting.drain(..excess);
        self.last_used += excess as u32;
        Ok(())
    }

    pub fn progress_for_frame(&mut self) -> PawnProgress {
        PawnProgress { last_input: self.last_used, host_moves: self.host_moves.count_for_frame() }
    }

    /// The inputs to step with on this tick. An empty one means "nothing held".
    pub fn take(&mut self) -> Vec<Bytes> {
        self.credit = (self.credit + EARNED_PER_TICK).min(MOST_CREDIT);
        if self.waiting.is_empty() {
            self.dry_ticks = self.dry_ticks.saturating_add(1);
            return if self.dry_ticks > PATIENCE_TICKS { vec![Bytes::new()] } else { Vec::new() };
        }

        self.dry_ticks = 0;
        let wanted = if self.waiting.len() > CUSHION + 1 { 2 } else { 1 };
        let steps = wanted.min(self.credit / STEP);
        self.credit -= steps * STEP;
        self.last_used += steps;
        self.waiting.drain(..steps as usize).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(ticks: u8, input: u8) -> InputRun {
        InputRun { ticks, input: vec![input].into() }
    }

    #[test]
    fn repeated_inputs_are_used_once_and_in_order() {
        let mut queue = InputQueue::default();
        queue.receive(1, &[run(1, 7)]).unwrap();
        queue.receive(1, &[run(1, 7), run(2, 8)]).unwrap();
        queue.receive(1, &[run(1, 7)]).unwrap();
        let used: Vec<_> = (0..5).flat_map(|_| queue.take()).map(|input| input[0]).collect();
        assert_eq!((used, queue.last_used), (vec![7, 8, 8], 3));
    }

    #[test]
    fn sending_inputs_ten_times_too_fast_gains_almost_nothing() {
        let mut queue = InputQueue::default();
        let mut steps = 0;
        for tick in 0..3000 {
            queue.receive(1 + tick * 10, &[run(10, 1)]).unwrap();
            steps += queue.take().len();
        }
        assert_eq!(steps, 3060);
    }
}
