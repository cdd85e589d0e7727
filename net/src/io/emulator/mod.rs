//! The network emulator: it holds packets back, drops them or copies them, under QUIC.
//!
//! It has no clock and no socket of its own. A packet that no rule applies to is not copied, and
//! the clock is not read for it.

#[cfg(test)]
mod tests;

use std::{collections::BTreeMap, net::SocketAddr, time::Duration};

use super::provider::Route;
use crate::{
    base::{Random, codec},
    link::emulation_plan::{Rule, Rules},
    protocol::emulation::Emulation,
    trace::Direction,
};

const HELD_BYTES: usize = 8 << 20;
const FLOWS: usize = 512;
/// The queue in front of a capped link, as the time that it takes to drain.
const LONGEST_BACKLOG: Duration = Duration::from_millis(500);

fn milliseconds(value: f64) -> Duration {
    Duration::from_secs_f64(value.max(0.0) / 1000.0)
}

/// One direction of one link.
struct Flow {
    seed: Option<u64>,
    random: Random,
    jitter_seed: u64,
    is_losing: bool,
    /// When a capped link will have sent everything that it has.
    free_at: Duration,
    last_due: Duration,
}

impl Flow {
    /// Loss in bursts is a chain of two states, whose long-run share is still the one asked for.
    fn loses(&mut self, emulation: &Emulation) -> bool {
        let share = f64::from(emulation.loss_percent) / 100.0;
        let burst = f64::from(emulation.burst);
        let chance = match self.is_losing {
            _ if burst * (1.0 - share) <= 1.0 => share,
            true => 1.0 - 1.0 / burst,
            false => share / (burst * (1.0 - share)),
        };
        self.is_losing = self.random.chance(chance);
        self.is_losing
    }

    /// The delay wanders between random points so slowly that no packet would pass another.
    /// Drawing it per packet and keeping order would push the mean up to the maximum.
    fn jitter_ms(&self, most_ms: f64, now: Duration) -> f64 {
        let position = now.as_secs_f64() * 1000.0 / (most_ms * 3.0).max(20.0);
        let point = |index: u64| {
            (codec::hash(&(self.jitter_seed ^ index).to_le_bytes()) >> 11) as f64
                / (1u64 << 52) as f64
                - 1.0
        };
        let from = point(position as u64);
        let to = point(position as u64 + 1);
        most_ms * (from + (to - from) * position.fract())
    }

    /// When a packet comes out, or none if it never does.
    fn schedule(&mut self, rule: &Rule, now: Duration, bytes: usize) -> Option<Duration> {
        let emulation = &rule.emulation;
        if rule.is_cut(now) || self.loses(emulation) {
            return None;
        }

        let mut leaves = now + stall(rule, now);
        if emulation.rate_kbit > 0.0 {
            if self.free_at > leaves + LONGEST_BACKLOG {
                return None;
            }
            self.free_at = self.free_at.max(leaves)
                + milliseconds(bytes as f64 * 8.0 / f64::from(emulation.rate_kbit));
            leaves = self.free_at;
        }

        let [delay_ms, jitter_ms] =
            [emulation.round_trip_ms, emulation.jitter_ms].map(|ms| f64::from(ms * rule.share()));
        let due = leaves + milliseconds(delay_ms + self.jitter_ms(jitter_ms, now));
        if self.random.chance(f64::from(emulation.reorder_percent) / 100.0) {
            return Some(due + milliseconds(20.0 + 40.0 * self.random.fraction()));
        }

        self.last_due = self.last_due.max(due);
        Some(self.last_due)
    }
}

/// How much is left of the spike that is going on.
fn stall(rule: &Rule, now: Duration) -> Duration {
    let elapsed = now.saturating_sub(rule.since).as_secs_f64();
    let every = f64::from(rule.emulation.spike_every_s);
    let into_spike = if every > 0.0 { elapsed % every } else { elapsed };
    milliseconds(f64::from(rule.emulation.spike_ms) - into_spike * 1000.0)
}

pub(crate) struct Held {
    pub direction: Direction,
    pub route: Route,
    pub packet: Vec<u8>,
}

pub(crate) struct Emulator {
    rules: Rules,
    random: Random,
    flows: BTreeMap<(SocketAddr, Direction), Flow>,
    /// By when they are due, and then by when they came.
    held: BTreeMap<(Duration, u64), Held>,
    held_bytes: usize,
    count: u64,
}

impl Emulator {
    pub fn new(rules: Rules, seed: u64) -> Self {
        Self {
            rules,
            random: Random::new(seed, "emulator"),
            flows: BTreeMap::new(),
            held: BTreeMap::new(),
            held_bytes: 0,
            count: 0,
        }
    }

    /// Packets that are already held keep their times.
    pub fn set_rules(&mut self, rules: Rules) {
        self.rules = rules;
    }

    /// Returns whether the packet was taken. If not, the caller passes it on.
    pub fn take(
        &mut self,
        now: impl FnOnce() -> Duration,
        direction: Direction,
        route: Route,
        packet: &[u8],
    ) -> bool {
        let Some(rule) = self.rules.get(route.remote, direction) else { return false };
        let flow = self.flow(route.remote, direction, rule.emulation.seed);
        let now = now();
        let Some(due) = flow.schedule(&rule, now, packet.len()) else { return true };
        let copies = 1 + usize::from(
            flow.random.chance(f64::from(rule.emulation.duplicate_percent) / 100.0),
        );
        if due <= now && copies == 1 && self.next_due().is_none_or(|next| next > now) {
            return false;
        }

        for _ in 0..copies {
            if self.held_bytes < HELD_BYTES {
                self.count += 1;
                self.held_bytes = self.held_bytes + size_of::<Held>() + packet.len();
                self.held
                    .insert((due, self.count), Held { direction, route, packet: packet.into() });
            }
        }
        true
    }

    fn flow(&mut self, address: SocketAddr, direction: Direction, seed: Option<u64>) -> &mut Flow {
        let key = (address, direction);
        if self.flows.get(&key).is_some_and(|flow| flow.seed != seed) {
            self.flows.clear();
        } else if self.flows.len() >= FLOWS && !self.flows.contains_key(&key) {
            self.flows.pop_first();
        }

        // Ports differ from run to run, so a seeded flow is named by its order of arrival.
        let number = self.flows.keys().filter(|(_, way)| *way == direction).count();
        self.flows.entry(key).or_insert_with(|| {
            let mut random = Random::new(
                seed.unwrap_or_else(|| self.random.next_u64()),
                &format!("{direction:?} {number}"),
            );
            let jitter_seed = random.next_u64();

            Flow {
                seed,
                random,
                jitter_seed,
                is_losing: false,
                free_at: Duration::ZERO,
                last_due: Duration::ZERO,
            }
        })
    }

    pub fn held(&self) -> impl ExactSizeIterator<Item = &Held> {
        self.held.values()
    }

    pub fn next_due(&self) -> Option<Duration> {
        self.held.first_key_value().map(|((due, _), _)| *due)
    }

    pub fn pop_due(&mut self, now: impl FnOnce() -> Duration) -> Option<Held> {
        let held = self.held.first_entry().filter(|first| first.key().0 <= now())?.remove();
        self.held_bytes -= size_of::<Held>() + held.packet.len();
        Some(held)
    }
}
