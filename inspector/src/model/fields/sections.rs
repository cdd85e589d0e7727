//! Following each copy of a section through its revisions.

use std::collections::BTreeMap;

use bytes::Bytes;
use partyline_net::{
    FieldId, Manifest, TypeIndex, limits,
    trace::{Peer, Revision},
};

use super::{
    BYTES_PER_WORK, Fields, MOST_CREDIT, Route, WORK_PER_LEAF, Weights,
    diff::{FieldChange, Sides, Value},
};
use crate::model::{Micros, SectionCopy};

/// Two ticks, and some slack.
const TICK_AFTER_TICK: Micros = 75_000;
const CHANGES_AT_ONE_TIME: usize = 64;
/// For all sections' values and their layouts together.
const MOST_BYTES: usize = limits::WORLD_BYTES;

#[derive(Debug, Default)]
struct Copy {
    number: u64,
    bytes: Option<Bytes>,
    /// None if it cannot be described, or if there was no credit to follow the last change.
    value: Option<Value>,
    sizes: Weights,
    changed_at: BTreeMap<FieldId, Micros>,
    /// The size and the fields of each change at the latest time. Their messages follow them.
    changes: Vec<(u32, Weights)>,
    changes_at: Micros,
}

impl Copy {
    fn weight(&self) -> usize {
        self.value.as_ref().map_or(self.bytes.as_ref().map_or(0, Bytes::len), Value::weight)
    }
}

#[derive(Debug, Default)]
pub(super) struct Copies {
    all: BTreeMap<SectionCopy, Copy>,
    weight: usize,
}

impl Fields {
    /// `command` is what caused it. Habits count only while someone is in steady play.
    pub fn add_revision(
        &mut self,
        manifest: &Manifest,
        at: Micros,
        revision: &Revision,
        command: Option<TypeIndex>,
        is_steady: bool,
    ) {
        let key = SectionCopy { section: revision.section, owner: revision.owner };
        let mut copy = self.copies.all.remove(&key).unwrap_or_default();
        self.copies.weight -= copy.weight();

        let is_restated =
            revision.is_baseline && revision.revision == copy.number && copy.value.is_some();
        if !is_restated {
            let changes = self.follow(manifest, &mut copy, revision);
            if !revision.is_baseline {
                self.note_change(&mut copy, at, revision, changes, is_steady.then_some(command));
            }
        }

        if self.copies.weight + copy.weight() > MOST_BYTES {
            copy.bytes = None;
            copy.value = None;
        }
        self.copies.weight += copy.weight();
        self.copies.all.insert(key, copy);
    }

    /// Brings a copy up to a revision. Gives what changed, if that can be told.
    fn follow(
        &mut self,
        manifest: &Manifest,
        copy: &mut Copy,
        revision: &Revision,
    ) -> Option<Vec<FieldChange>> {
        let is_next = revision.revision
            == std::mem::replace(&mut copy.number, revision.revision).wrapping_add(1);
        let earlier = copy.value.take().filter(|_| is_next && !revision.is_baseline);
        let before = copy.bytes.take().filter(|_| is_next);
        let Some(payload) = revision.payload.as_ref() else {
            copy.sizes.clear();
            copy.changes.clear();
            return None;
        };

        // Keeping the bytes up to date is far cheaper than laying them out, and goes on for longer.
        if self.spent > 2 * MOST_CREDIT || (before.is_none() && !Revision::is_whole(payload)) {
            return None;
        }
        let after = Revision::apply(payload, &before.unwrap_or_default());
        self.spent +=
            after.as_ref().map_or(limits::SECTION_BYTES, Bytes::len) as i64 / BYTES_PER_WORK;
        let after = copy.bytes.insert(after.ok()?).clone();
        if !self.has_credit() {
            return None;
        }

        let fields = self.types.entry(revision.section).or_default();
        let patch_bytes = revision.encoded_bytes;
        if let Some(mut value) = earlier {
            if let Some(pairs) = value.changed_in_place(&after) {
                self.spent += pairs.len() as i64 * WORK_PER_LEAF;
                let sides = Sides {
                    before: &value.bytes,
                    after: &after,
                    old_leaves: &value.leaves,
                    new_leaves: &value.leaves,
                };
                let changes = sides.changes(&pairs, &fields.paths, patch_bytes, &mut value.rose);
                copy.value = Some(Value { bytes: after, ..value });
                return Some(changes);
            }

            let mut next = fields.lay_out(manifest, revision.section, after, &mut self.spent)?;
            let pairs = value.changed_anywhere(&next);
            self.spent += (next.leaves.len() + pairs.len()) as i64 * WORK_PER_LEAF;
            next.rose = value.rose;
            next.rose.resize(next.leaves.len(), None);

            let sides = Sides {
                before: &value.bytes,
                after: &next.bytes,
                old_leaves: &value.leaves,
                new_leaves: &next.leaves,
            };
            let changes = sides.changes(&pairs, &fields.paths, patch_bytes, &mut next.rose);
            copy.sizes = next.sizes();
            copy.value = Some(next);
            return Some(changes);
        }

        let mut value = fields.lay_out(manifest, revision.section, after, &mut self.spent)?;
        value.rose = vec![None; value.leaves.len()];
        copy.sizes = value.sizes();
        copy.value = Some(value);
        None
    }

    /// `steady_cause` is some in steady play, with the command that caused the change if one did.
    fn note_change(
        &mut self,
        copy: &mut Copy,
        at: Micros,
        revision: &Revision,
        changes: Option<Vec<FieldChange>>,
        steady_cause: Option<Option<TypeIndex>>,
    ) {
        let weights = match &changes {
            Some(changes) => changes.iter().map(|change| (change.field, change.weight)).collect(),
            None => copy.changes.last().map(|(_, weights)| weights.clone()).unwrap_or_default(),
        };
        let owner = revision.owner.map(Peer::Player);
        self.tally.add_changes(revision.section, owner, weights.iter().map(|(field, _)| *field));

        if std::mem::replace(&mut copy.changes_at, at) != at
            || copy.changes.len() == CHANGES_AT_ONE_TIME
        {
            copy.changes.clear();
        }
        copy.changes.push((revision.encoded_bytes, weights));

        let Some((changes, command)) = changes.zip(steady_cause) else { return };
        let habits = &mut self.types.entry(revision.section).or_default().habits;
        habits.add_revision(&changes, command);

        let in_all: u64 = changes.iter().map(|change| u64::from(change.weight)).sum();
        for change in &changes {
            let bytes =
                u64::from(revision.encoded_bytes) * u64::from(change.weight) / in_all.max(1);
            let size = copy
                .sizes
                .iter()
                .find(|(field, _)| *field == change.field)
                .map_or(0, |(_, size)| *size);
            let habit = habits.of(change.field, at);
            habit.add_change(change, bytes, size.into());

            if command.is_none() {
                let last = copy.changed_at.insert(change.field, at);
                habit.tick_changes +=
                    u64::from(last.is_some_and(|last| at - last <= TICK_AFTER_TICK));
            }
        }
    }

    /// Shares out a message that carried a section, or a change to it.
    pub fn add_section_bytes(&mut self, at: Micros, section: TypeIndex, route: Route, bytes: u32) {
        let copies = &self.copies.all;
        let owners = [None, route.peer.slot()].into_iter();
        let own = owners.filter_map(|owner| copies.get(&SectionCopy { section, owner })).next();
        // A guest's link is named for the host, and the one copy that it has is its own.
        let any = || {
            copies
                .range(SectionCopy { section, owner: None }..)
                .next()
                .filter(|(key, _)| key.section == section)
        };
        let copy = own.or_else(|| any().map(|(_, copy)| copy));

        let weights = copy.map_or(&[][..], |copy| {
            let change =
                copy.changes.iter().rev().find(|(size, _)| *size == bytes && copy.changes_at == at);
            change.map_or(&copy.sizes, |(_, weights)| weights)
        });
        self.tally.add_bytes(section, route, bytes, weights);
    }

    /// The path of a section's largest field, and that field's share of its size.
    pub fn largest_field(&self, section: TypeIndex) -> Option<(&str, f64)> {
        let (_, copy) = self.copies.all.iter().find(|(key, _)| key.section == section)?;
        let &(field, size) = copy.sizes.iter().max_by_key(|(_, size)| *size)?;
        let whole: f64 = copy.sizes.iter().map(|(_, size)| f64::from(*size)).sum();
        Some((self.types.get(&section)?.paths.path(field), f64::from(size) / whole))
    }
}
