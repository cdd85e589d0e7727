//! The faults that a seed picks for a run.

use std::time::Duration;

use crate::{base::Random, trace::Direction};

const FEWEST_FAULTS: u32 = 5;
const SECONDS_PER_FAULT: f64 = 40.0;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Fault {
    Cut,
    OneWayCut(Direction),
    Crash,
    Leave,
    NewAddress,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Strike {
    pub at: Duration,
    /// Machine 0 is the host.
    pub machine: usize,
    pub fault: Fault,
    pub lasts: Duration,
}

/// In the order of their times. They may overlap, on one machine too.
pub(super) fn pick(seed: u64, machines: usize, length: Duration) -> Vec<Strike> {
    let mut random = Random::new(seed, "faults");
    let count =
        FEWEST_FAULTS.max((length.as_secs_f64() / SECONDS_PER_FAULT) as u32) + random.below(3);
    let mut strikes: Vec<_> = (0..count)
        .map(|_| {
            let machine = random.below(machines as u32) as usize;
            let fault = match random.below(8) {
                0 | 1 => Fault::Cut,
                2 => Fault::OneWayCut(Direction::Sent),
                3 => Fault::OneWayCut(Direction::Received),
                4 => Fault::NewAddress,
                // A host that leaves ends the session, which is no fault to recover from.
                5 if machine != 0 => Fault::Leave,
                _ => Fault::Crash,
            };

            let at = length.mul_f64(0.05 + 0.9 * random.fraction());
            // Both sides of the five seconds after which a link counts as dropped.
            Strike {
                at,
                machine,
                fault,
                lasts: Duration::from_secs_f64(0.5 + 20.0 * random.fraction().powi(2)),
            }
        })
        .collect();

    strikes.sort_by_key(|strike| strike.at);
    strikes
}
