//! Keeping a model within its memory.

use std::collections::VecDeque;

use partyline_net::trace::Mark;

use super::{BattleLog, Link, Micros, Model, TimedMark, next_generation};

impl Model {
    /// Roughly the memory that it takes, and how much of that is payloads.
    pub fn memory_bytes(&self) -> (usize, usize) {
        let links: usize = self.links.values().map(Link::weight).sum();
        let battles: usize = self.battles.iter().map(BattleLog::weight).sum();
        let texts = self.marks.iter().map(|(.., mark)| {
            if let Mark::Joined(text)
            | Mark::Left(text)
            | Mark::Emulation(text)
            | Mark::GameChanged(text)
            | Mark::Bookmark(text) = mark
            {
                text.len()
            } else {
                0
            }
        });

        let marks = self.marks.capacity() * size_of::<TimedMark>() + texts.sum::<usize>();
        let (entries, payloads) = self.entries.weight();
        (
            self.ledger.series.weight()
                + self.fields.weight()
                + self.ports.weight()
                + self.steps.weight()
                + entries
                + payloads
                + self.sections.weight()
                + links
                + self.trips.weight()
                + battles
                + marks,
            payloads,
        )
    }

    pub(super) fn stay_within_capacity(&mut self) {
        self.unweighed_bytes = 0;
        let coarsened = [
            self.ledger.coarsen_to(self.capacity_bytes / 4),
            self.fields.coarsen_to(self.capacity_bytes / 8),
            self.ports.coarsen_to(self.capacity_bytes / 8),
        ];
        if coarsened.contains(&true) {
            self.generation = next_generation();
        }

        // The last round lets go of everything, for a trace whose records all have one time.
        for share in [4, 2, 1] {
            if self.memory_bytes().0 <= self.capacity_bytes {
                return;
            }

            let cut = self.detail_from
                + (self.latest + 1 - self.detail_from.min(self.latest)).div_ceil(share);
            self.keep_sections_from(cut);
            self.entries.drop_before(cut);

            for link in self.links.values_mut() {
                link.drop_before(cut);
            }

            self.trips.drop_before(cut);
            self.steps.drop_before(cut);
            self.battles
                .retain(|battle| battle.began >= cut || (battle.ended.is_none() && share > 1));
            drop_before(&mut self.marks, cut, |mark| mark.0);
            self.detail_from = cut.min(self.latest);
            self.generation = next_generation();
        }
    }
}

/// Lets go of the items of a sorted list that are older than `cut`, and of their memory.
pub(super) fn drop_before<T>(items: &mut VecDeque<T>, cut: Micros, time: impl Fn(&T) -> Micros) {
    items.drain(..items.partition_point(|item| time(item) < cut));
    items.shrink_to_fit();
}
