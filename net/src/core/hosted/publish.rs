//! Telling the host's own game, its trace and its guests what a commit did.

use super::Hosted;
use crate::{
    base::Slot,
    core::{Event, context::Context, party::Outgoing},
    game::{Audience, Scope},
    replication::{Change, Commit},
    trace::{Mark, Revision},
};

impl Hosted {
    pub fn publish(&mut self, context: &mut Context, mut commit: Commit) {
        let cause = commit.cause.as_ref().map(|cause| (cause.slot, cause.command));
        let own_key = context.settings.key();
        for change in &commit.changes {
            self.note_revision(context, change, cause, false);
            if change.key.owner.is_none_or(|owner| owner == own_key) {
                context.emit(Event::SectionChanged(context.game.name_of(change.key.index).into()));
            }
        }

        for &change in &commit.actors {
            context.emit_actor_change(change);
        }

        for event in &commit.events {
            if !matches!(event.audience, Audience::Only(slot) if slot != Slot::HOST) {
                context.emit_game_event(event.index, event.bytes.clone());
            }
        }

        let releases = std::mem::take(&mut commit.rule_outputs)
            .into_iter()
            .filter_map(|output| output.downcast().ok().map(std::sync::Arc::unwrap_or_clone))
            .collect();
        let cast_changed =
            self.current.battles.take(context, &self.current.authority.world, releases);

        if let Some(autosave) = self.current.autosave.as_mut().filter(|_| commit.wants_save) {
            autosave.request();
        }

        let new_map = commit.map.clone();
        self.party.outgoing.push(Outgoing::Commit(commit));
        if cast_changed || new_map.is_some() {
            if let Some(map) = new_map {
                context.load_map(map);
            }
            self.publish_lobby(context);
        }
    }

    pub(super) fn note_revision(
        &mut self,
        context: &mut Context,
        change: &Change,
        cause: Option<(Slot, u64)>,
        is_baseline: bool,
    ) {
        let section = change.key.index;
        let size = change.bytes.len();
        let limit = context.settings.large_section_bytes;
        if size > limit && self.current.oversized.insert(section) {
            let name = context.game.name_of(section);
            tracing::warn!(
                "section `{name}` is {size} bytes, over the {limit} set: consider splitting it"
            );
            context.mark(None, Mark::Oversized(section));
        }

        let revision = Revision {
            owner: change.key.owner.and_then(|key| self.party.seats.slot_of(key)),
            is_baseline,
            cause,
            private: context.game.manifest().scope_of(section) != Some(Scope::Shared),
            ..Revision::new(section, change.revision, &change.bytes, change.hash, &change.patch)
        };
        context.record_revision(revision, &change.bytes);
    }
}
