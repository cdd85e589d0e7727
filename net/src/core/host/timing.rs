//! Turning one guest's timing reports into records on the host's clock.

use std::{
    collections::{BTreeMap, VecDeque},
    time::Duration,
};

use super::clock::{GuestClock, Reading, micros};
use crate::{
    base::limits,
    core::{context::Context, peer::PeerLink},
    protocol::timings::Timings,
    trace::{Cargo, Delivery, Mark, What},
};

const COMMANDS_KEPT: usize = 8 * limits::COMMANDS_PER_SECOND as usize;
const CORRECTIONS_PER_REPORT: usize = 64;

#[derive(Default)]
pub(super) struct Timing {
    pub clock: GuestClock,
    /// The updates that the guest has not reported on, and how many before them were let go.
    updates: VecDeque<(Duration, Vec<Cargo>)>,
    forgotten: usize,
    /// When each command came.
    commands: BTreeMap<u64, Duration>,
}

impl Timing {
    pub fn note_update(&mut self, now: Duration, cargo: Vec<Cargo>) {
        if self.updates.len() == limits::EARLY_UPDATES {
            self.updates.pop_front();
            self.forgotten += 1;
        }
        self.updates.push_back((now, cargo));
    }

    pub fn note_command(&mut self, now: Duration, number: u64) {
        if self.commands.len() == COMMANDS_KEPT {
            self.commands.pop_first();
        }
        self.commands.insert(number, now);
    }

    pub fn read_clock(&self, context: &Context, peer_link: &PeerLink) -> Reading {
        self.clock
            .read(context.now, peer_link.stats.map_or(Duration::ZERO, |stats| stats.round_trip))
    }

    pub fn take(&mut self, context: &mut Context, peer_link: &PeerLink, report: Timings) {
        let Timings { clock, updates, first_command, commands, corrections } = report;
        let skipped = self.forgotten.min(updates.len());
        self.forgotten -= skipped;
        let updates: Vec<_> = updates[skipped..]
            .iter()
            .map_while(|&age| Some((self.updates.pop_front()?, clock.micros_at(age))))
            .collect();
        let came = |(number, &age)| {
            Some((number, micros(self.commands.remove(&number)?), clock.micros_at(age)))
        };
        let commands: Vec<_> = (first_command..=u64::MAX).zip(&commands).filter_map(came).collect();

        self.clock.went(
            updates.iter().map(|((sent, _), applied)| (micros(context.departure(*sent)), *applied)),
        );
        self.clock.came(
            commands
                .iter()
                .map(|&(_, came, submitted)| (came, submitted))
                .chain([(micros(context.now), clock.micros())]),
        );

        let reading = self.read_clock(context, peer_link);
        let peer = peer_link.peer;
        let mut deliver = |cargo, sent_ago_micros: u32, arrived_ago_micros: u32| {
            let uncertainty_micros = reading.uncertainty_micros;
            context.record(What::Delivery(Delivery {
                peer,
                cargo,
                sent_ago_micros,
                arrived_ago_micros,
                uncertainty_micros,
            }));
        };

        for (number, came, submitted) in commands {
            deliver(
                Cargo::Command(number),
                reading.ago_on_guest(submitted).max(reading.ago(came)),
                reading.ago(came),
            );
        }

        for ((sent, cargo), applied) in updates {
            let sent = reading.ago(micros(sent));
            for cargo in cargo {
                deliver(cargo, sent, reading.ago_on_guest(applied).min(sent));
            }
        }

        for correction in corrections.into_iter().take(CORRECTIONS_PER_REPORT) {
            let cm = correction.cm.into();
            let ago_micros = reading.ago_on_guest(clock.micros_at(correction.age));
            let mark = if correction.was_moved {
                Mark::Moved { cm, ago_micros }
            } else {
                Mark::Corrected { cm, ago_micros }
            };
            context.mark(Some(peer), mark);
        }
    }
}
