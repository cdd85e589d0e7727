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
    /// The host takes the party to another game or to none, and later back.
    ChangeOfGame {
        to_none: bool,
    },
    /// The host hands the party over to this machine.
    HandOver,
    /// The host crashes, and this machine takes over. With a rival, so does the next at the same time.
    TakeOver {
        has_rival: bool,
    },
    /// This machine tries to take over from a host that is alive.
    Seizure,
}

impl Fault {
    /// What happens to the machine that it strikes, as the rest of a sentence.
    pub fn describe(self, lasts: Duration) -> String {
        let time = format!("{:.1} s", lasts.as_secs_f64());
        match self {
            Self::Cut => format!("is cut off for {time}"),
            Self::OneWayCut(Direction::Sent) => format!("cannot send for {time}"),
            Self::OneWayCut(Direction::Received) => format!("cannot receive for {time}"),
            Self::Crash => format!("crashes for {time}"),
            Self::Leave => format!("leaves for {time}"),
            Self::NewAddress => "gets a new address".into(),
            Self::ChangeOfGame { to_none: true } => format!("changes to no game for {time}"),
            Self::ChangeOfGame { to_none: false } => format!("changes to another game for {time}"),
            Self::HandOver => "is handed the party".into(),
            Self::TakeOver { has_rival } => {
                let rival = if has_rival { ", with the next guest as a rival" } else { "" };
                format!("tries to take over from a host that crashes for {time}{rival}")
            }
            Self::Seizure => "tries to take over from a live host".into(),
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Strike {
    pub at: Duration,
    /// Machine 0 is the first host.
    pub machine: usize,
    pub fault: Fault,
    pub lasts: Duration,
}

fn strike(random: &mut Random, machine: usize, fault: Fault, length: Duration) -> Strike {
    let at = length.mul_f64(0.05 + 0.9 * random.fraction());
    // Both sides of the five seconds after which a link counts as dropped.
    let lasts = Duration::from_secs_f64(0.5 + 20.0 * random.fraction().powi(2));
    Strike { at, machine, fault, lasts }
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
                5 => Fault::Leave,
                _ => Fault::Crash,
            };

            strike(&mut random, machine, fault, length)
        })
        .collect();

    // One of each, besides the rest, so that every run has them.
    let has_rival = random.below(2) == 0;
    let to_none = random.below(3) == 0;
    for fault in [
        Fault::ChangeOfGame { to_none },
        Fault::HandOver,
        Fault::TakeOver { has_rival },
        Fault::Seizure,
    ] {
        let machine = random.below(machines as u32) as usize;
        strikes.push(strike(&mut random, machine, fault, length));
    }

    strikes.sort_by_key(|strike| strike.at);
    strikes
}
