//! Advice on what the host and the guests do, and on their links.

use std::collections::BTreeMap;

use partyline_net::trace::{Direction, Peer, Topic, Viewpoint};

use super::{Advice, Finding, listed};
use crate::model::{
    Category, Micros, Model, Table,
    evidence::{COMMAND_FLOOD, CORRECTION_FLOOD, Lateness},
    units,
};

/// A guest is slow if its updates take this long on average, or a third of it and thrice another's.
const SLOW: Micros = 450_000;
/// Players feel one step of this length.
const LONG_STALL: Micros = 200_000;
/// Shorter ones, and a system that does not let the session run, count once they are a habit.
const MANY_STALLS: u64 = 10;
/// So many count if one was long. A single one may be a machine that slept.
const FEW_STALLS: u64 = 3;
const NOTABLE_LOSS_PERCENT: f64 = 2.0;

impl Model {
    pub(super) fn advice_on_stalls(&self) -> Vec<Advice> {
        let whose = if self.viewpoint == Viewpoint::Guest { "This guest" } else { "The host" };
        let [in_steps, unscheduled] = &self.evidence.stalls;
        let mut advice = Vec::new();

        if in_steps.worst.0 >= LONG_STALL || in_steps.count >= MANY_STALLS {
            let (longest, at) = in_steps.worst;
            advice.push(Advice::new(
                Finding::Stalls,
                format!("{} stalls", self.step_name()), format!("It took over 50 ms {}, and {} at {}. Nothing is sent meanwhile, so it looks like lag on every link.",
                    units::times(in_steps.count),
                    units::span(longest),
                    units::moment(at)
                ),
                "Profile the game's tick and its commands, and move slow work to another thread.",
                at,
            ));
        }

        let enough = if unscheduled.worst.0 >= LONG_STALL { FEW_STALLS } else { MANY_STALLS };
        if unscheduled.count >= enough {
            let (longest, at) = unscheduled.worst;
            advice.push(Advice::new(
                Finding::Stalls,
                format!("{whose}'s machine is overloaded"),
                format!(
                    "The session was not let run on time {}, and for {} at {}.",
                    units::times(unscheduled.count),
                    units::span(longest),
                    units::moment(at)
                ),
                "Neither the game nor the network was the cause. See what else runs on that machine.",
                at,
            ));
        }
        advice
    }

    pub(super) fn advice_on_floods(&self, table: &Table) -> Vec<Advice> {
        let mut floods = BTreeMap::<_, Vec<_>>::new();
        for (&(peer, command), streak) in &self.evidence.commands {
            if let Some((words, at)) = streak.words(COMMAND_FLOOD) {
                floods.entry(command).or_default().push((peer, words, at));
            }
        }

        let full_cost = |index| {
            table
                .row(Category::Topic(Topic::Declared(index)))
                .map_or(0, |row| row.steady.full_cost())
        };
        let mut advice = Vec::new();
        for (command, senders) in floods {
            let (first, words, at) = &senders[0];
            let others = listed(senders[1..].iter().map(|(peer, ..)| self.doer(*peer)));
            let others = if others.is_empty() {
                others
            } else {
                format!(", and {others} did much the same")
            };

            // The changes that it makes would go with it.
            let changes = self.fields.habits().filter_map(|(section, _, habits)| {
                Some(
                    full_cost(section) as f64 * *habits.caused_by.get(&command)? as f64
                        / habits.revisions as f64,
                )
            });
            let bytes = full_cost(command) + changes.sum::<f64>() as u64;
            let flood = Advice::new(
                Finding::CommandFlood(command),
                format!("`{}` is sent every frame", self.type_name(command)),
                format!("{} sent {words}{others}.", self.doer(*first)),
                "Send it when something changes, or make it part of the pawn's input.",
                *at,
            );
            advice.push(if bytes > 0 { flood.saving(table.steady_rate(bytes)) } else { flood });
        }
        advice
    }

    pub(super) fn advice_on_guests(&self) -> Vec<Advice> {
        self.advice_on_slow_guests().into_iter().chain(self.advice_on_corrections()).collect()
    }

    fn advice_on_corrections(&self) -> Option<Advice> {
        let mut corrected: Vec<_> = self
            .evidence
            .corrections
            .iter()
            .filter_map(|(&peer, (streak, largest))| {
                Some((peer, streak.words(CORRECTION_FLOOD)?, *largest))
            })
            .collect();
        corrected.sort_by(|a, b| b.2.total_cmp(&a.2));

        let (worst, (words, at), largest) = corrected.first()?;
        let verb = if corrected.len() == 1 { "is" } else { "are" };
        Some(Advice::new(
            Finding::Corrections(*worst),
            format!(
                "{} {verb} corrected all the time",
                listed(corrected.iter().map(|(peer, ..)| self.doer(*peer)))
            ),
            format!("There were {words}, the largest of {largest:.0} cm."),
            "The host moves the pawn outside its `step`, or `step` reads something that guests do not have.",
            *at,
        ))
    }

    fn advice_on_slow_guests(&self) -> Option<Advice> {
        let mean = |lateness: &Lateness| {
            (lateness.count >= 5).then(|| (lateness.total / u128::from(lateness.count)) as Micros)
        };
        let mut means: Vec<_> = self
            .evidence
            .lateness
            .iter()
            .filter_map(|(&peer, lateness)| Some((mean(lateness)?, peer)))
            .collect();
        means.sort_unstable_by(|a, b| b.cmp(a));

        let &(best, quickest) = means.last()?;
        means.retain(|(mean, _)| *mean >= SLOW || *mean >= (SLOW / 3).max(3 * best));
        let &(mean, slowest) = means.first()?;
        let (took, at) = self.evidence.lateness[&slowest].worst;

        let beside = if means.iter().any(|(_, peer)| *peer == quickest) {
            String::new()
        } else {
            format!(" {}'s take {}.", self.peer_name(quickest), units::span(best))
        };
        let (cause, remedy) = self.cause_of_slowness(slowest, mean);
        Some(Advice::new(
            Finding::SlowGuest(slowest),
            format!(
                "Updates are slow to reach {}",
                listed(means.iter().map(|(_, peer)| self.peer_name(*peer)))
            ),
            format!(
                "{}'s take {} on average, and took {} at {}.{beside} {cause}",
                self.peer_name(slowest),
                units::span(mean),
                units::span(took),
                units::moment(at)
            ),
            remedy,
            at,
        ))
    }

    fn cause_of_slowness(&self, peer: Peer, mean: Micros) -> (String, &'static str) {
        let totals = self.peers.of(peer);
        let round_trip_ms = totals.and_then(|totals| totals.round_trip_ms(50.0)).unwrap_or(0.0);
        let loss = totals.and_then(|totals| totals.loss_percent(Direction::Sent)).unwrap_or(0.0);
        let samples = self.evidence.backlogs.get(&peer).copied().unwrap_or_default();

        if samples.backed_up * 4 > samples.all {
            (
                "They wait in the host's queue, since the link carries less than the game sends."
                    .into(),
                "Send that guest less.",
            )
        } else if round_trip_ms * 1000.0 >= mean as f64 {
            (
                format!("The link's round trip is {}.", units::milliseconds(round_trip_ms as f32)),
                "The game is not the cause. Try a nearer host, or a direct path in place of a relay.",
            )
        } else if loss >= NOTABLE_LOSS_PERCENT {
            (
                format!(
                    "The link loses {loss:.0} % of what is sent, and each loss costs a round trip."
                ),
                "The game is not the cause. Try a cable in place of Wi-Fi.",
            )
        } else {
            (
                "The link's round trip, loss and queue do not explain that.".into(),
                "Record on that machine, and see whether its own step stalls.",
            )
        }
    }
}
