//! A copy of the host's world, built from one image and the updates that follow it.
//!
//! It always holds the bytes, so it works for any game. It also holds the values when this
//! program has the game that they belong to.

use std::{collections::BTreeMap, sync::Arc};

use bytes::Bytes;

use super::{
    Confirmation, Outcome, Part, SectionStatus, Update, WorldImage,
    actors::{self, ActorChange},
    ledger::Held,
    update::SectionImage,
};
use crate::{
    base::{CodecError, PlayerKey, Text, codec, limits, patch::Patch},
    game::{ActorId, Game, Manifest, Scope, SectionKey, TypeIndex, World},
};

/// One thing that an update did, in the order done.
#[derive(Debug, Clone)]
pub(crate) enum Applied {
    Section {
        index: TypeIndex,
        revision: u64,
        /// The whole section.
        bytes: Bytes,
        hash: u64,
        patch: Patch,
    },
    /// A delta did not fit this copy. It stays as it was until the host repairs it.
    Diverged(TypeIndex),
    Actor(ActorChange),
    Checkpoint,
    Map(Text),
    Event {
        index: TypeIndex,
        bytes: Bytes,
        maybe_predicted: bool,
    },
    Result {
        command: u64,
        outcome: Outcome,
    },
}

/// Updates that arrived before the one that must come first.
#[derive(Default)]
struct Early {
    updates: BTreeMap<u64, (Update, usize)>,
    bytes: usize,
}

pub(crate) struct Replica {
    manifest: Arc<Manifest>,
    pub world: Option<World>,
    owner: Option<PlayerKey>,
    held: BTreeMap<TypeIndex, Held>,
    /// None until the image has come.
    next_update: Option<u64>,
    early: Early,
}

/// With each section once, one message cannot decompress to more than a world.
fn check_distinct(mut sections: impl Iterator<Item = TypeIndex>) -> Result<(), CodecError> {
    let mut seen = std::collections::BTreeSet::new();
    if sections.all(|index| seen.insert(index)) {
        Ok(())
    } else {
        Err(CodecError::new("a section comes twice in one message"))
    }
}

impl Replica {
    pub fn new(manifest: Arc<Manifest>, game: Option<&Game>, owner: Option<PlayerKey>) -> Self {
        let world = game.map(|game| World::new(game, false));
        Self {
            manifest,
            world,
            owner,
            held: BTreeMap::new(),
            next_update: None,
            early: Early::default(),
        }
    }

    pub fn manifest(&self) -> &Arc<Manifest> {
        &self.manifest
    }

    /// Takes the sections, dormant actors and results of an image.
    pub fn load(&mut self, image: WorldImage) -> Result<Vec<Applied>, CodecError> {
        if self.next_update.replace(0).is_some() {
            return Err(CodecError::new("the world came twice"));
        }

        check_distinct(image.sections.iter().map(|section| section.index))?;
        let mut applied = Vec::new();
        for section in image.sections {
            applied.push(self.replace(section)?);
        }

        if let Some(world) = &mut self.world {
            world.tick = image.tick;
            world.map = image.map;
            let dormant: Vec<(ActorId, Bytes)> = codec::decode_own(&image.dormant.apply(&[])?)?;
            for (id, image) in dormant {
                actors::put_dormant(world, id, true, &image)?;
            }
        }

        let results = image.results.into_iter();
        applied.extend(results.map(|(command, outcome)| Applied::Result { command, outcome }));
        self.catch_up(applied)
    }

    pub fn updates_applied(&self) -> u64 {
        self.next_update.unwrap_or(0)
    }

    /// Whether an update is one that was seen before, as a repeat is.
    pub fn has(&self, number: u64) -> bool {
        self.next_update.is_some_and(|next| number < next)
            || self.early.updates.contains_key(&number)
    }

    /// Takes an update of `size` bytes, in any order and any number of times.
    pub fn receive(&mut self, update: Update, size: usize) -> Result<Vec<Applied>, CodecError> {
        if self.has(update.number) {
            return Ok(Vec::new());
        }

        let sections = update.parts.iter().filter_map(|part| match part {
            Part::Section { index, .. } | Part::Repair(SectionImage { index, .. }) => Some(*index),
            _ => None,
        });
        check_distinct(sections)?;

        // A part can be one byte on the wire, and is many in memory.
        let size = size + update.parts.len() * size_of::<Part>();
        let early = &mut self.early;
        if early.updates.len() >= limits::EARLY_UPDATES || early.bytes > limits::QUEUED_BYTES {
            return Err(CodecError::new("too many updates are waiting for an earlier one"));
        }

        early.bytes += size;
        early.updates.insert(update.number, (update, size));
        self.catch_up(Vec::new())
    }

    fn catch_up(&mut self, mut applied: Vec<Applied>) -> Result<Vec<Applied>, CodecError> {
        while let Some((update, size)) =
            self.next_update.and_then(|n| self.early.updates.remove(&n))
        {
            self.early.bytes -= size;
            self.next_update = Some(update.number + 1);
            for part in update.parts {
                self.apply(part, &mut applied)?;
            }
        }
        Ok(applied)
    }

    fn apply(&mut self, part: Part, applied: &mut Vec<Applied>) -> Result<(), CodecError> {
        match part {
            Part::Section { index, patch } => applied.push(self.patch(index, patch)?),
            Part::Repair(image) => applied.push(self.replace(image)?),
            Part::Dormant { id, whole, image } => {
                if let Some(world) = &mut self.world {
                    applied.extend(
                        actors::put_dormant(world, id, whole, &image)?
                            .into_iter()
                            .map(Applied::Actor),
                    );
                }
            }
            Part::Despawn { id } => {
                let gone =
                    self.world.as_mut().and_then(|w| Arc::make_mut(&mut w.dormant).remove(&id));
                applied.extend(gone.map(|_| Applied::Actor(ActorChange::Gone(id))));
            }
            Part::Checkpoint => applied.push(Applied::Checkpoint),
            Part::Map(map) => {
                if let Some(world) = &mut self.world {
                    world.map = map.clone();
                }
                applied.push(Applied::Map(map));
            }
            Part::Event { bytes, .. } | Part::Cue { bytes, .. }
                if bytes.len() > limits::COMMAND_BYTES =>
            {
                return Err(CodecError::new("an event is too large"));
            }
            Part::Event { index, bytes } => {
                applied.push(Applied::Event { index, bytes, maybe_predicted: false });
            }
            Part::Cue { index, bytes } => {
                applied.push(Applied::Event { index, bytes, maybe_predicted: true });
            }
            Part::Result { command, outcome } => applied.push(Applied::Result { command, outcome }),
        }
        Ok(())
    }

    fn patch(&mut self, index: TypeIndex, patch: Patch) -> Result<Applied, CodecError> {
        let held =
            self.held.get(&index).ok_or_else(|| CodecError::new("a change names no section"))?;
        let revision = held.revision.saturating_add(1);
        let old = held.bytes.clone();
        match patch.apply(&old).and_then(|bytes| self.store(index, revision, bytes, &patch)) {
            Ok(applied) => Ok(applied),
            Err(error) if patch.is_whole() => Err(error),
            Err(_) => {
                self.held.insert(index, Held::new(revision, old));
                Ok(Applied::Diverged(index))
            }
        }
    }

    fn replace(&mut self, image: SectionImage) -> Result<Applied, CodecError> {
        self.store(image.index, image.revision, image.whole.apply(&[])?, &image.whole)
    }

    fn store(
        &mut self,
        index: TypeIndex,
        revision: u64,
        bytes: Bytes,
        patch: &Patch,
    ) -> Result<Applied, CodecError> {
        let owner = match (self.manifest.scope_of(index), self.owner) {
            (Some(Scope::Shared), _) => None,
            (Some(Scope::PerPlayer), Some(owner)) => Some(owner),
            _ => return Err(CodecError::new("a section came that is not for this machine")),
        };

        let others = self.held.iter().filter(|(at, _)| **at != index);
        if others.map(|(_, held)| held.bytes.len()).sum::<usize>() + bytes.len()
            > limits::WORLD_BYTES
        {
            return Err(CodecError::new("the world is too large"));
        }

        if let Some(world) = &mut self.world
            && let Some(section) = world.game().section(index)
        {
            let value = (section.codec.decode)(&bytes)?;
            Arc::make_mut(&mut world.sections).insert(SectionKey { index, owner }, value);
        }

        let held = Held::new(revision, bytes);
        let bytes = held.bytes.clone();
        let hash = held.hash;
        self.held.insert(index, held);
        Ok(Applied::Section { index, revision, bytes, hash, patch: patch.clone() })
    }

    pub fn confirmation(&self, index: TypeIndex) -> Option<Confirmation> {
        self.held.get(&index).map(|held| held.confirmation(index))
    }

    pub fn status(&self) -> Vec<SectionStatus> {
        let status = |(&index, held): (_, &Held)| {
            Some(held.status(self.manifest.name_of(index), self.manifest.scope_of(index)?))
        };
        self.held.iter().filter_map(status).collect()
    }

    /// Flips a bit of a section's bytes, as bad memory would.
    #[cfg(feature = "sim")]
    pub fn corrupt(&mut self, name: &str) -> Option<TypeIndex> {
        let index = self.manifest.find(crate::game::Role::Section, name)?;
        let held = self.held.get_mut(&index)?;
        let mut bytes = held.bytes.to_vec();
        *bytes.last_mut()? ^= 1;
        *held = Held::new(held.revision, bytes.into());
        Some(index)
    }
}
