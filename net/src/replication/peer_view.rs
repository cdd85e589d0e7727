//! One peer's view of the host's world. Every decision on who may see what is made here.

use super::{
    Authority, Commit, Confirmation, Outcome, Part, Update, WorldImage,
    actors::{DormantChange, Frame, FrameAck, FrameSender, PawnProgress},
};
use crate::{
    base::{PlayerKey, Slot, codec, patch::Patch},
    game::{Audience, Scope, SectionKey, Stream, TypeIndex, World},
};

pub(crate) struct PeerView {
    /// None for an observer.
    viewer: Option<(Slot, PlayerKey)>,
    next_update: u64,
    /// By [`Stream`].
    frames: [FrameSender; 2],
}

impl PeerView {
    /// Starts a peer off. Every commit made after this call must go through [`Self::update`].
    pub fn open(
        authority: &mut Authority,
        viewer: Option<(Slot, PlayerKey)>,
        results: Vec<(u64, Outcome)>,
    ) -> (Self, WorldImage) {
        let slot = viewer.map(|(slot, _)| slot);
        let Authority { world, ledger, actors, .. } = authority;
        let (frames, moving) = FrameSender::start(world, actors, slot);
        let view = Self {
            viewer,
            next_update: 0,
            frames: [frames, FrameSender::new(slot, Stream::Action)],
        };

        let visible = ledger.iter_mut().filter(|(key, _)| view.sees(world, **key));
        let image = WorldImage {
            tick: world.tick,
            map: world.map.clone(),
            sections: visible.map(|(key, held)| held.image(key.index)).collect(),
            moving,
            dormant: Patch::whole(&codec::encode_own(&actors.dormant_images(world, slot))),
            results,
        };
        (view, image)
    }

    fn slot(&self) -> Option<Slot> {
        self.viewer.map(|(slot, _)| slot)
    }

    fn sees(&self, world: &World, key: SectionKey) -> bool {
        self.key_for(world, key.index) == Some(key)
    }

    /// The copy of this section that the peer gets, if it gets one.
    fn key_for(&self, world: &World, index: TypeIndex) -> Option<SectionKey> {
        match world.game().manifest().scope_of(index)? {
            Scope::Shared => Some(SectionKey { index, owner: None }),
            Scope::PerPlayer => self.viewer.map(|(_, key)| SectionKey { index, owner: Some(key) }),
            Scope::HostOnly => None,
        }
    }

    /// The peer's part of a commit, or none if it has no part in it.
    pub fn update(&mut self, world: &World, commit: &Commit) -> Option<Update> {
        let slot = self.slot();
        let changes = commit.changes.iter().filter(|change| self.sees(world, change.key));
        let mut parts: Vec<_> =
            changes.map(|c| Part::Section { index: c.key.index, patch: c.patch.clone() }).collect();
        parts.extend(commit.dormant.iter().filter_map(|change| match change {
            DormantChange::Gone(id) => Some(Part::Despawn { id: *id }),
            DormantChange::Values { id, whole, actor } => {
                (*whole || actor.shows_any(world, slot)).then(|| Part::Dormant {
                    id: *id,
                    whole: *whole,
                    image: actor.image(world, slot),
                })
            }
        }));

        parts.extend(commit.map.clone().map(Part::Map));
        parts.extend(commit.events.iter().filter_map(|event| {
            let index = event.index;
            let bytes = event.bytes.clone();
            match event.audience {
                Audience::Only(only) if Some(only) != slot => None,
                Audience::AllAfter(owner) if Some(owner) == slot => {
                    Some(Part::Cue { index, bytes })
                }
                _ => Some(Part::Event { index, bytes }),
            }
        }));

        let own_command = commit.cause.iter().filter(|cause| Some(cause.slot) == slot);
        parts.extend(
            own_command.map(|c| Part::Result { command: c.command, outcome: c.outcome.clone() }),
        );
        (!parts.is_empty()).then(|| self.number(parts))
    }

    pub fn checkpoint(&mut self) -> Update {
        self.number(vec![Part::Checkpoint])
    }

    fn number(&mut self, parts: Vec<Part>) -> Update {
        self.next_update += 1;
        Update { number: self.next_update - 1, parts }
    }

    /// Checks a peer's confirmation, and returns the update that repairs its copy if it is wrong.
    pub fn repair(&mut self, authority: &mut Authority, claim: Confirmation) -> Option<Update> {
        let key = self.key_for(&authority.world, claim.index)?;
        let held = authority.ledger.get_mut(&key).filter(|held| held.contradicts(claim))?;
        Some(self.number(vec![Part::Repair(held.image(claim.index))]))
    }

    /// This tick's datagram of moving actors, unless the peer is up to date.
    pub fn frame(
        &mut self,
        authority: &Authority,
        stream: Stream,
        progress: PawnProgress,
        budget: usize,
    ) -> Option<Frame> {
        self.frames[stream as usize].frame(&authority.world, &authority.actors, progress, budget)
    }

    pub fn acknowledge(&mut self, stream: Stream, ack: FrameAck) {
        self.frames[stream as usize].acknowledge(ack);
    }
}
