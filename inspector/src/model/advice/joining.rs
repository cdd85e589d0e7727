//! Advice on what made joining slow.

use partyline_net::trace::Topic;

use super::{Advice, Finding};
use crate::model::{
    Category, Change, Micros, Model, SECOND, Table, joins::Join, series::seconds, units,
};

/// On a home's upload of a megabit, this much takes a second.
const HEAVY_BYTES: u32 = 128_000;
/// A part this large is to blame too, if it is most of a transfer that was slow.
const NOTABLE_BYTES: u32 = 32_000;
const SLOW: Micros = 3 * SECOND;

/// How long its world took to send, and then to load.
fn stages(join: &Join) -> [Micros; 2] {
    let admitted = join.took() - join.handshake;
    let transfer = join.transferred.map_or(Micros::MAX, |at| at - join.began).min(admitted);
    [transfer, admitted - transfer]
}

impl Model {
    pub(super) fn advice_on_joining(&self, table: &Table) -> Vec<Advice> {
        let totals = &self.joins.totals;
        let Some((peer, slowest)) = &totals.slowest else { return Vec::new() };
        let [transfer, loading] = stages(slowest);
        let took = format!(
            "{} took {} to join: {} to connect, {} for {} to cross the link, and {} more until the map was loaded.",
            slowest.name,
            units::span(slowest.took()),
            units::span(slowest.handshake),
            units::span(transfer),
            units::bytes(slowest.bytes as f64),
            units::span(loading)
        );

        let mut advice = Vec::new();
        for (&topic, &(largest, in_all)) in &totals.parts {
            let is_to_blame = transfer >= SLOW
                && largest >= NOTABLE_BYTES
                && u64::from(largest) * 2 >= slowest.bytes;
            let section = match topic {
                _ if largest < HEAVY_BYTES && !is_to_blame => continue,
                Topic::Declared(index) if self.section_figures(index).is_some() => Some(index),
                Topic::DormantActors => None,
                _ => continue,
            };

            let row = self.describe(Category::Topic(topic)).1;
            let field = section.and_then(|section| self.fields.largest_field(section));
            let title =
                match (section, field.filter(|(path, share)| *share >= 0.5 && !path.is_empty())) {
                    (None, _) => "The dormant actors make joining slow".into(),
                    (_, Some((path, _))) => {
                        format!("`{}` makes joining slow", Change::path_to(row, path))
                    }
                    _ => format!("`{row}` makes joining slow"),
                };
            let evidence = format!(
                "Each guest is sent {} of it before they can play, which takes {} on a link of 1 Mbit/s. {took}",
                units::bytes(largest.into()),
                units::span(8 * Micros::from(largest))
            );
            let remedy = "Ship what never changes with the game, or build it from a seed, and send only what differs.";

            // As a mean over the trace, so that it can be ranked beside what is sent all the time.
            let rate = in_all as f64 / seconds(&table.time);
            let heavy =
                Advice::new(Finding::HeavyJoin(section), title, evidence, remedy, slowest.began);
            advice.push(Advice { bytes_per_join: Some(largest.into()), ..heavy.saving(rate) });
        }

        let is_explained = !advice.is_empty() && transfer >= loading;
        if slowest.took() >= SLOW && !is_explained {
            let (title, remedy) = if loading > transfer + slowest.handshake {
                (
                    "Loading the map makes joining slow",
                    "The network was not the cause. Profile the game's loading on that machine.",
                )
            } else {
                (
                    "A link makes joining slow",
                    "The world is small. See that link's round trip and loss at the time.",
                )
            };
            advice.push(Advice::new(
                Finding::SlowJoin(*peer),
                title.into(),
                took,
                remedy,
                slowest.began,
            ));
        }
        advice
    }
}
