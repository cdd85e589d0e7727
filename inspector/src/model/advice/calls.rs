//! Advice on a game that is not built on the library, from its calls and the pace of its packets.

use partyline_net::{
    TypeIndex,
    trace::{Direction, Topic},
};

use super::{Advice, Finding, listed};
use crate::model::{
    Category, Group, Micros, Model, Table,
    evidence::{CallHabit, Lateness},
    units,
};

const FEWEST_CALLS: u64 = 50;
const REPEATED_SHARE: f64 = 0.9;
/// Calls a second for each guest.
const OFTEN: f64 = 5.0;
const EVERY_FRAME: f64 = 20.0;
const FEWEST_STALLS: u64 = 3;
/// A game that is silent for more of its time than this sends only when it has something to say.
const MOST_STALLED_SHARE: f64 = 0.2;

impl Model {
    fn advice_on_call(&self, table: &Table, index: TypeIndex, habit: &CallHabit) -> Option<Advice> {
        let row = table.row(Category::Topic(Topic::Declared(index)))?;
        if row.group != Group::Calls || habit.count < FEWEST_CALLS {
            return None;
        }

        let name = &row.name;
        let repeated_share = (habit.repeats as f64 / habit.count as f64).min(1.0);
        if repeated_share >= REPEATED_SHARE && table.guest_rate(habit.count) >= OFTEN {
            let advice = Advice::new(
                Finding::RepeatedValue(index),
                format!("`{name}` says the same again and again"),
                format!(
                    "It repeated its last value in {} of {}.",
                    units::grouped(habit.repeats),
                    units::count(habit.count, "message")
                ),
                "Send it reliably when it changes, and once to whoever joins.",
                habit.first_at,
            );
            return Some(advice.saving(table.steady_rate(row.steady.wire) * repeated_share));
        }

        let reliable_rate = table.guest_rate(habit.reliable);
        (reliable_rate >= EVERY_FRAME).then(|| {
            Advice::new(
                Finding::ReliableFlood(index),
                format!("`{name}` is sent reliably on every frame"),
                format!("It goes {reliable_rate:.0} times a second for each guest. Each is acknowledged, and a lost one holds up all that follow it."),
                "If each replaces the one before, send it unreliably.",
                habit.first_at,
            )
        })
    }

    pub(super) fn advice_on_calls(&self, table: &Table) -> Vec<Advice> {
        let calls = self.evidence.calls.iter();
        calls.filter_map(|(&index, habit)| self.advice_on_call(table, index, habit)).collect()
    }

    /// A launched game's packets pause whenever the emulator or the link has them, so it gets none.
    pub(super) fn advice_on_pauses(&self, table: &Table) -> Vec<Advice> {
        if self.origin.is_none() {
            return Vec::new();
        }

        let ports = self.ports(0..Micros::MAX);
        let mut advice = Vec::new();
        for direction in [Direction::Sent, Direction::Received] {
            let mut stalled = Vec::new();
            for port in &ports {
                let mut pauses = Lateness::default();
                for stall in &port.ways[direction as usize].stalls {
                    pauses.add(stall.ended, stall.lasted);
                }

                if pauses.count >= FEWEST_STALLS
                    && pauses.total as f64 <= MOST_STALLED_SHARE * table.steady_time as f64
                {
                    stalled.push((port.peer, pauses));
                }
            }
            stalled.sort_by_key(|(_, pauses)| std::cmp::Reverse(pauses.worst));

            let Some(&(peer, ref pauses)) = stalled.first() else { continue };
            let (longest, at) = pauses.worst;
            let names = listed(stalled.iter().map(|(peer, _)| self.peer_name(*peer)));
            let (way, remedy) = match direction {
                Direction::Sent => (
                    "to",
                    "If all peers stall together, profile the server's frame. Otherwise see that peer's link.",
                ),
                Direction::Received => {
                    ("from", "See that machine's frame time, and then its link.")
                }
            };

            advice.push(Advice::new(
                Finding::Pauses(peer),
                format!("The packets {way} {names} stall"),
                format!(
                    "They keep a steady pace, and stopped {}: for {} at {}.",
                    units::times(pauses.count),
                    units::span(longest),
                    units::moment(at)
                ),
                remedy,
                at,
            ));
        }
        advice
    }
}
