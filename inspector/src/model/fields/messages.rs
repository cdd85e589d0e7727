//! The fields of commands, events and actors, from the payloads of their messages.

use std::{
    collections::BTreeMap,
    hash::{BuildHasher, Hasher},
};

use bytes::Bytes;
use foldhash::fast::FixedState;
use partyline_net::{
    FieldId, Manifest, TypeIndex,
    trace::{ActorSample, Call, Message, Peer},
};

use super::{
    Fields, Route, Weights,
    diff::{FieldChange, Sides, Value},
};
use crate::model::Micros;

const MOST_SENDERS: usize = 4096;

#[derive(Debug, Default)]
pub(super) struct Messages {
    /// Each field's hash in the last command of each sender, or with no peer in the last event.
    hashes: BTreeMap<(TypeIndex, Option<Peer>), BTreeMap<FieldId, u64>>,
    /// An event goes to one guest after another, and is one event.
    last_event: Option<(Micros, TypeIndex, Bytes, Weights)>,
    /// What each link's latest sample of a kind showed, and with no peer the latest on any link.
    samples: BTreeMap<(TypeIndex, Option<Peer>), Weights>,
}

fn hashes_of(value: &Value) -> BTreeMap<FieldId, u64> {
    let mut hashes = BTreeMap::new();
    for leaf in &value.leaves {
        let hash = hashes.entry(leaf.field).or_default();
        let mut hasher = FixedState::with_seed(*hash).build_hasher();
        hasher.write(&value.bytes[leaf.range()]);
        *hash = hasher.finish();
    }
    hashes
}

impl Fields {
    /// Shares out a command or an event.
    pub fn add_value(
        &mut self,
        manifest: &Manifest,
        at: Micros,
        index: TypeIndex,
        route: Route,
        message: &Message,
    ) {
        let Some(payload) = message.payload.as_ref().filter(|_| self.has_credit()) else {
            return self.tally.add_bytes(index, route, message.bytes, &[]);
        };
        if let Some((then, last, bytes, sizes)) = &self.messages.last_event
            && (*then, *last, bytes) == (at, index, payload)
        {
            return self.tally.add_bytes(index, route, message.bytes, sizes);
        }

        let fields = self.types.entry(index).or_default();
        let value =
            fields.lay_out(manifest, index, payload.clone(), &mut self.spent).unwrap_or_default();
        let sizes = value.sizes();
        self.tally.add_bytes(index, route, message.bytes, &sizes);

        let sender = message.command.map(|_| route.peer);
        let hashes = hashes_of(&value);
        let earlier = self.messages.hashes.remove(&(index, sender)).unwrap_or_default();
        let mut changed = Vec::new();
        for &(field, size) in &sizes {
            let is_repeated = earlier.get(&field) == hashes.get(&field);
            if !is_repeated {
                changed.push(field);
            }
            if route.is_steady {
                let habit = fields.habits.of(field, at);
                habit.messages += 1;
                habit.message_bytes += u64::from(size);
                habit.repeats += u64::from(is_repeated);
            }
        }

        self.tally.add_changes(index, sender, changed.into_iter());
        if self.messages.hashes.len() < MOST_SENDERS {
            self.messages.hashes.insert((index, sender), hashes);
        }
        if sender.is_none() {
            self.messages.last_event = Some((at, index, payload.clone(), sizes));
        }
    }

    /// Shares out another engine's messages among the fields that the game reported for them.
    pub fn add_call(&mut self, manifest: &Manifest, route: Route, call: &Call) {
        let mut left = call.bytes;
        for part in &call.fields {
            let field = self.types.entry(call.row).or_default().paths.named(manifest, part.name);
            self.tally.add_bytes(call.row, route, part.bytes, &[(field, 1)]);
            self.tally.add_mentions(call.row, route.peer, field, part.count);
            left = left.saturating_sub(part.bytes);
        }

        if self.types.contains_key(&call.row) {
            self.tally.add_bytes(call.row, route, left, &[]);
        }
    }

    /// Shares out a message about a kind of actor. Every guest gets the same changes, so only one
    /// link's messages have `counts_changes`.
    pub fn add_actors(
        &mut self,
        manifest: &Manifest,
        at: Micros,
        kind: TypeIndex,
        route: Route,
        message: &Message,
        counts_changes: bool,
    ) {
        if let Some(sample) = message.payload.as_ref().filter(|_| self.has_credit()) {
            let weights = self.read_sample(manifest, at, kind, sample, route.is_steady);
            let samples = &mut self.messages.samples;
            if samples.len() >= MOST_SENDERS {
                samples.clear();
            }
            samples.insert((kind, None), weights.clone());
            samples.insert((kind, Some(route.peer)), weights);
        }

        // An observer's own messages are no player's traffic, but they are all that it may read of some games.
        if route.peer.slot().is_some() {
            let samples = &self.messages.samples;
            let weights = samples.get(&(kind, Some(route.peer))).or(samples.get(&(kind, None)));
            let weights = weights.map_or(&[][..], Vec::as_slice);
            self.tally.add_bytes(kind, route, message.bytes, weights);
            if counts_changes {
                self.tally.add_changes(kind, None, weights.iter().map(|(field, _)| *field));
            }
        }
    }

    fn read_sample(
        &mut self,
        manifest: &Manifest,
        at: Micros,
        kind: TypeIndex,
        sample: &Bytes,
        is_steady: bool,
    ) -> Weights {
        let fields = self.types.entry(kind).or_default();
        let mut weights: BTreeMap<FieldId, u32> = BTreeMap::new();
        let mut changed: BTreeMap<FieldId, FieldChange> = BTreeMap::new();
        for (before, after) in ActorSample::read(sample) {
            let mut lay_out =
                |image| fields.lay_out(manifest, kind, sample.slice_ref(image), &mut self.spent);
            let Some(new) = lay_out(after) else { break };
            let Some(old) = Some(before).filter(|image| !image.is_empty()).and_then(lay_out) else {
                for (field, size) in new.sizes() {
                    *weights.entry(field).or_default() += size;
                }
                continue;
            };

            let sides = Sides { before, after, old_leaves: &old.leaves, new_leaves: &new.leaves };
            for change in
                sides.changes(&old.changed_anywhere(&new), &fields.paths, u32::MAX, &mut [])
            {
                *weights.entry(change.field).or_default() += change.weight;
                changed.insert(change.field, change);
                if is_steady {
                    fields.habits.of(change.field, at).add_change(&change, 0, 0);
                }
            }
        }

        if is_steady && !changed.is_empty() {
            fields.habits.add_revision(&changed.into_values().collect::<Vec<_>>(), None);
        }
        weights.into_iter().collect()
    }
}
