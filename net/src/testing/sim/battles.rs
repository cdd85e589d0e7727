//! The check that every machine plays the host's battles as they happened.

use std::collections::{BTreeMap, BTreeSet};

use super::BattleCounts;
use crate::rules::battle::{BattleEvent, Kind};

#[derive(Default)]
pub(super) struct BattleCheck {
    pub counts: BattleCounts,
    /// A host that restarts numbers its battles again, so one event can have several hashes.
    happened: BTreeSet<(u32, u32, u64)>,
    /// By machine: the event that it must play next.
    next: BTreeMap<u8, (u32, u32)>,
}

impl BattleCheck {
    pub fn happened(&mut self, event: &BattleEvent) {
        self.happened.insert((event.battle, event.number, event.hash));
        self.counts.finished += u64::from(event.kind == Kind::Ended);
        self.counts.claims_accepted += u64::from(event.kind == Kind::Accepted);
        self.counts.claims_refused += u64::from(event.kind == Kind::Refused);
    }

    pub fn shown(&mut self, machine: u8, battle: u32, events: u32) {
        self.next.insert(machine, (battle, events));
        self.counts.late_snapshots += u64::from(events > 0);
    }

    /// Says what is wrong with playing this event now, if anything is.
    pub fn played(&mut self, machine: u8, event: &BattleEvent) -> Option<String> {
        let BattleEvent { battle, number, hash, .. } = *event;
        self.counts.events_played += 1;

        let expected = self.next.insert(machine, (battle, number + 1));
        let played = || format!("machine {machine} played event {number} of battle {battle}");
        if expected != Some((battle, number)) {
            return Some(format!("{} when {expected:?} was next", played()));
        }

        (!self.happened.contains(&(battle, number, hash)))
            .then(|| format!("{} into a state that the host never had", played()))
    }
}
