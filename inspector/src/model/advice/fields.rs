//! Advice that names a field.

use partyline_net::{FieldId, FieldPaths, TypeIndex, trace::Topic};

use super::{Advice, Finding, listed};
use crate::model::{
    Category, Change, FieldRow, Group, Model, Row, Table,
    fields::{Habit, Habits},
    units,
};

/// The library's own default for naming a section in the log.
const LARGE_SECTION_BYTES: u32 = 256_000;
/// Fewer changes than this are no habit.
const FEWEST_CHANGES: u64 = 5;
/// Three seconds of ticks.
const FEWEST_TICK_CHANGES: u64 = 90;
const FEWEST_FLOATS: u64 = 50;
/// Jitter around one value turns back on two changes in three, and a random walk on every second.
const NOISY_SHARE: f64 = 0.35;
/// Rewriting or reordering is worth a fix if it takes this much in all, and this much a second for each guest.
const WORTH_SAVING: (u64, f64) = (8000, 50.0);
const FEWEST_MESSAGES: u64 = 20;
const REPEATED_SHARE: f64 = 0.9;
/// A constant is worth a fix from this size on, which is about a quarter of a packet's own overhead.
const CONSTANT_BYTES: u64 = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Mistake {
    Reordering,
    Noise,
    EveryTick,
    Rewriting,
    Constant,
}

/// A field has one at most: the one whose remedy is the most specific.
fn mistake_in(habit: &Habit) -> Option<Mistake> {
    let is_usual = |count: u64| count >= FEWEST_CHANGES && count * 4 >= habit.changes;
    if is_usual(habit.reorders) {
        Some(Mistake::Reordering)
    } else if habit.floats >= FEWEST_FLOATS
        && habit.noisy_floats as f64 >= habit.floats as f64 * NOISY_SHARE
    {
        Some(Mistake::Noise)
    } else if habit.tick_changes >= FEWEST_TICK_CHANGES && habit.tick_changes * 2 >= habit.changes {
        Some(Mistake::EveryTick)
    } else if is_usual(habit.large_changes) {
        Some(Mistake::Rewriting)
    } else if habit.messages >= FEWEST_MESSAGES
        && habit.repeats as f64 >= habit.messages as f64 * REPEATED_SHARE
    {
        Some(Mistake::Constant)
    } else {
        None
    }
}

/// The fields of one row that have the same mistake, the costliest first.
struct Suspects<'a> {
    index: TypeIndex,
    row: &'a Row,
    paths: &'a FieldPaths,
    habits: &'a Habits,
    fields: Vec<(FieldId, &'a FieldRow, &'a Habit)>,
}

impl Suspects<'_> {
    fn names(&self, path_of: impl Fn(FieldId) -> FieldId) -> (String, bool) {
        let mut names = Vec::new();
        for (field, ..) in &self.fields {
            let path = self.paths.path(path_of(*field));
            let name = if path.is_empty() {
                self.row.name.clone()
            } else {
                Change::path_to(&self.row.name, path)
            };
            if !names.contains(&name) {
                names.push(name);
            }
        }

        let is_one = names.len() == 1;
        (listed(names.into_iter().map(|name| format!("`{name}`"))), is_one)
    }

    fn own_bytes(&self) -> u64 {
        self.fields.iter().map(|(_, row, _)| row.steady_bytes).sum()
    }

    fn caused_bytes(&self) -> u64 {
        let ids: Vec<_> = self.fields.iter().map(|(field, ..)| *field).collect();
        (self.row.steady.caused as f64 * self.habits.share_of_only(&ids)) as u64
    }

    fn advice(&self, mistake: Mistake, table: &Table) -> Option<Advice> {
        let &(field, _, first) = self.fields.first()?;
        let [own, caused] = [self.own_bytes(), self.caused_bytes()];
        let is_worth_it = own >= WORTH_SAVING.0 && table.guest_rate(own) >= WORTH_SAVING.1;
        let (names, is_one) = self.names(|field| field);
        let verb = |one: &'static str, many| if is_one { one } else { many };
        let times = units::times(first.changes);

        let (finding, title, seen, remedy) = match mistake {
            Mistake::Reordering if is_worth_it => (
                Finding::Reordering(self.index),
                format!(
                    "The elements of {} change places",
                    self.names(|field| self.paths.collection(field).unwrap_or(field)).0
                ),
                format!(
                    "They came in another order {}, and all that moved were sent again.",
                    units::times(first.reorders)
                ),
                "Use a `BTreeMap` or a sorted list, so that what is unchanged stays in place.",
            ),
            Mistake::Noise => (
                Finding::FloatNoise(self.index),
                format!("{names} {} noise in the low bits", verb("has", "have")),
                format!(
                    "The floats wobble by {:.1e} at most, and each wobble is sent.",
                    first.largest_noise
                ),
                "Round it to the precision that a player can see, or store it as a small integer.",
            ),
            Mistake::EveryTick => (
                Finding::EveryTick(self.index),
                format!("{names} {} on every tick", verb("changes", "change")),
                format!("It changed {times} in steady play."),
                "Store when it started or ends and let each machine count, change it less often, or move it into an actor.",
            ),
            Mistake::Rewriting if is_worth_it => (
                Finding::CostlyChanges(self.index),
                format!("Each change rewrites much of {names}"),
                format!(
                    "It changed {times} in steady play, and {} of those rewrote an eighth of it or more.",
                    units::grouped(first.large_changes)
                ),
                "Change it less often, change only the parts that differ, or round its numbers.",
            ),
            Mistake::Constant => {
                let size: u64 = self
                    .fields
                    .iter()
                    .map(|(.., habit)| habit.message_bytes / habit.messages)
                    .sum();
                let noun = self.row.group.word();
                // An event that is the same throughout says that something happened again.
                let is_all_of_an_event = self.row.group == Group::Events
                    && self.fields.len() == self.habits.fields.len();

                (size >= CONSTANT_BYTES && !is_all_of_an_event).then_some((
                    Finding::Constant(self.index),
                    format!("{names} {} the same in every {noun}", verb("is", "are")),
                    format!(
                        "It takes {} each time, and repeated the last value in {} of {}.",
                        units::bytes(size as f64),
                        units::grouped(first.repeats),
                        units::count(first.messages, noun)
                    ),
                    "Send it once and keep it in a section, or send a small number that stands for it.",
                ))?
            }
            Mistake::Reordering | Mistake::Rewriting => return None,
        };

        let [own_rate, caused_rate] =
            [own, caused].map(|bytes| units::rate(table.steady_rate(bytes)));
        let cost = if caused > 0 {
            format!(
                "That takes {own_rate}, and {caused_rate} more in packets, framing and acknowledgements."
            )
        } else {
            format!("That takes {own_rate}, in packets that would be sent anyway.")
        };
        let advice = Advice::new(finding, title, format!("{seen} {cost}"), remedy, first.first_at);
        let advice = Advice { field: Some(field), ..advice };
        (own > 0).then(|| advice.saving(table.steady_rate(own + caused)))
    }
}

impl Model {
    pub(super) fn advice_on_fields(&self, table: &Table, rows: &[FieldRow]) -> Vec<Advice> {
        let mut advice = Vec::new();
        for (index, paths, habits) in self.fields.habits() {
            let Some(row) = table.row(Category::Topic(Topic::Declared(index))) else { continue };
            let mut found = std::collections::BTreeMap::<_, Vec<_>>::new();
            for field_row in rows.iter().filter(|field| field.index == index) {
                let Some((field, habit)) =
                    field_row.field.and_then(|field| habits.fields.get_key_value(&field))
                else {
                    continue;
                };
                // Actors are meant to change all the time.
                let mistake = mistake_in(habit)
                    .filter(|mistake| row.group != Group::Actors || *mistake == Mistake::Noise);
                if let Some(mistake) = mistake {
                    found.entry(mistake).or_default().push((*field, field_row, habit));
                }
            }

            for (mistake, fields) in found {
                advice
                    .extend(Suspects { index, row, paths, habits, fields }.advice(mistake, table));
            }
        }
        advice
    }

    /// A large section that stays as it is costs only when someone joins.
    pub(super) fn advice_on_sizes(&self) -> Vec<Advice> {
        let mut advice = Vec::new();
        for (&section, figures) in &self.sections.figures {
            let (largest, at) = figures.largest;
            let is_large =
                largest > LARGE_SECTION_BYTES || self.evidence.oversized.contains(&section);
            if is_large && figures.changes >= FEWEST_CHANGES {
                advice.push(Advice::new(
                    Finding::LargeSection(section),
                    format!("`{}` is too large to change so often", self.type_name(section)),
                    format!(
                        "It reached {} at {}, and the host encodes all of it again for each of its {}.",
                        units::bytes(largest.into()),
                        units::moment(at),
                        units::count(figures.changes, "change")
                    ),
                    "Split it by what changes together, or make its parts dormant actors.",
                    at,
                ));
            }
        }
        advice
    }
}
