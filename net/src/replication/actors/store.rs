//! The host's record of its actors as last encoded, from which it tells what changed.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use bytes::Bytes;

use super::{ActorChange, EncodedActor};
use crate::{
    base::{Slot, limits},
    game::{Actor, ActorId, Reach, TypeIndex, World},
};

#[derive(Debug, Clone)]
pub(crate) enum DormantChange {
    Values { id: ActorId, whole: bool, actor: EncodedActor },
    Gone(ActorId),
}

#[derive(Default)]
pub(crate) struct ActorStore {
    /// Each with the actor that it was encoded from, so that one left alone is not encoded again.
    pub(super) moving: BTreeMap<ActorId, (Arc<Actor>, EncodedActor)>,
    /// The values that every connected peer is known to hold.
    published: BTreeMap<ActorId, EncodedActor>,
    /// Dormant actors that were edited and not flushed since.
    unflushed: BTreeSet<ActorId>,
    owners_changed: bool,
}

impl ActorStore {
    pub fn note_new_owners(&mut self) {
        self.owners_changed = true;
    }

    pub fn publish(
        &mut self,
        world: &World,
        pushed: BTreeSet<(ActorId, Option<TypeIndex>)>,
        touched: BTreeSet<ActorId>,
    ) -> (Vec<DormantChange>, Vec<ActorChange>) {
        let mut notes = Vec::new();
        self.encode_moving(world, &mut notes);
        self.unflushed.extend(touched);

        let mut changes: Vec<_> = pushed
            .into_iter()
            .filter_map(|(id, only)| self.push(world, id, only, &mut notes))
            .collect();
        if std::mem::take(&mut self.owners_changed) {
            changes.extend(self.resend_owned(world));
        }
        (changes, notes)
    }

    fn encode_moving(&mut self, world: &World, notes: &mut Vec<ActorChange>) {
        let gone = self.moving.extract_if(.., |id, _| !world.moving.contains_key(id));
        notes.extend(gone.map(|(id, _)| ActorChange::Gone(id)));
        for (&id, actor) in world.moving.iter() {
            let before = self.moving.get(&id);
            if before.is_some_and(|(source, _)| Arc::ptr_eq(source, actor)) {
                continue;
            }

            let encoded = EncodedActor::of(world.game(), actor);
            match before {
                Some((_, before)) => notes.extend(
                    encoded
                        .changes_since(before, world.game())
                        .map(|at| ActorChange::Value(id, at)),
                ),
                None => notes.push(ActorChange::Appeared(id)),
            }

            if fits(world, &encoded, limits::MOVING_ACTOR_BYTES) {
                self.moving.insert(id, (actor.clone(), encoded));
            } else {
                // Peers keep what they have, and the log is not flooded while it stays as it is.
                let last =
                    before.map_or(EncodedActor { values: Vec::new(), ..encoded }, |b| b.1.clone());
                self.moving.insert(id, (actor.clone(), last));
            }
        }
    }

    fn push(
        &mut self,
        world: &World,
        id: ActorId,
        only: Option<TypeIndex>,
        notes: &mut Vec<ActorChange>,
    ) -> Option<DormantChange> {
        let Some(actor) = world.dormant.get(&id) else {
            self.unflushed.remove(&id);
            self.published.remove(&id)?;
            notes.push(ActorChange::Gone(id));
            return Some(DormantChange::Gone(id));
        };

        let mut actor = EncodedActor::of(world.game(), actor);
        if !fits(world, &actor, limits::DORMANT_ACTOR_BYTES) {
            return None;
        }

        if only.is_none() {
            self.unflushed.remove(&id);
        }

        let Some(published) = self.published.get_mut(&id) else {
            self.published.insert(id, actor.clone());
            notes.push(ActorChange::Appeared(id));
            return Some(DormantChange::Values { id, whole: true, actor });
        };

        actor.values.retain(|value| {
            let wanted = only.is_none_or(|only| only == value.index);
            wanted && value.reach != Reach::FirstAppearance && !published.values.contains(value)
        });

        for value in &actor.values {
            published.values.retain(|old| old.index != value.index);
            published.values.push(value.clone());
            notes.push(ActorChange::Value(id, value.index));
        }
        (!actor.values.is_empty()).then_some(DormantChange::Values { id, whole: false, actor })
    }

    /// When a character changes hands, so do the values that depend on who owns it.
    fn resend_owned(&mut self, world: &World) -> Vec<DormantChange> {
        let by_owner = |reach| matches!(reach, Reach::OwnerOnly | Reach::AllButOwner);
        let owned = self.published.iter_mut().filter(|(_, actor)| actor.owner.is_some());
        owned
            .filter_map(|(&id, published)| {
                let actor = EncodedActor::of(world.game(), world.dormant.get(&id)?);
                let depends = actor.values.iter().any(|value| by_owner(value.reach));
                (depends && fits(world, &actor, limits::DORMANT_ACTOR_BYTES)).then(|| {
                    published.clone_from(&actor);
                    DormantChange::Values { id, whole: true, actor }
                })
            })
            .collect()
    }

    /// The current values of every dormant actor, for a new arrival.
    pub fn dormant_images(&mut self, world: &World, viewer: Option<Slot>) -> Vec<(ActorId, Bytes)> {
        let mut images = Vec::with_capacity(self.published.len());
        for (id, published) in &mut self.published {
            let edited = world.dormant.get(id).filter(|_| self.unflushed.contains(id));
            let current = edited
                .map(|actor| EncodedActor::of(world.game(), actor))
                .filter(|actor| fits(world, actor, limits::DORMANT_ACTOR_BYTES));
            if let Some(current) = &current {
                // Peers now disagree on these, so their next push must not be skipped.
                published.values.retain(|value| current.values.contains(value));
            }
            images.push((*id, current.as_ref().unwrap_or(published).image(world, viewer)));
        }
        images
    }
}

fn fits(world: &World, actor: &EncodedActor, limit: usize) -> bool {
    // Each value's index and length, and the actor's kind and owner, take two bytes at most.
    let size = 4 + actor.values.iter().map(|value| value.bytes.len() + 4).sum::<usize>();
    if size > limit {
        let kind = world.game().name_of(actor.kind);
        tracing::error!(
            "a `{kind}` actor is too large to send: {size} bytes, and the limit is {limit}"
        );
    }
    size <= limit
}
