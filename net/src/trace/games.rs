//! One list of types for all the games that a party plays, so that one trace can span them.
//!
//! Each game's types follow those of the games before it. A record keeps its meaning as the list grows.

use std::{collections::BTreeMap, sync::Arc};

use super::{Cargo, Mark, Topic, What};
use crate::{
    base::limits,
    game::{Game, Manifest, TypeIndex, TypeInfo, TypeKind},
};

const UNKNOWN: TypeIndex = TypeIndex(u16::MAX);

pub(crate) struct TracedGames {
    manifest: Arc<Manifest>,
    /// By fingerprint, where each game's types start.
    starts: BTreeMap<u64, u16>,
    /// The part of the list that is the current game's.
    start: u16,
    len: u16,
}

impl TracedGames {
    pub fn new(first: &Game) -> Self {
        let manifest = first.manifest().clone();
        let len = manifest.types.len() as u16;
        Self { manifest, starts: [(first.fingerprint(), 0)].into(), start: 0, len }
    }

    /// It has the id and the name of the latest game.
    pub fn manifest(&self) -> &Arc<Manifest> {
        &self.manifest
    }

    pub fn change_to(&mut self, game: &Game) {
        let added = &game.manifest().types;
        let mut types = self.manifest.types.clone();
        let known = self.starts.get(&game.fingerprint()).copied();
        self.len = 0;
        if game.is_none() || (known.is_none() && types.len() + added.len() > limits::TRACED_TYPES) {
            return;
        }

        self.len = added.len() as u16;
        self.start = known.unwrap_or(types.len() as u16);
        self.starts.insert(game.fingerprint(), self.start);
        for info in added.iter().filter(|_| known.is_none()) {
            // Rows are told apart by their names.
            let is_taken = self.manifest.find(info.kind.role(), &info.name).is_some();
            let name = if is_taken {
                format!("{} ({})", info.name, game.id()).into()
            } else {
                info.name.clone()
            };
            types.push(TypeInfo { name, ..info.clone() });
        }
        self.manifest = Arc::new(Manifest { types, ..Manifest::clone(game.manifest()) });
    }

    /// Finds or adds a row of a launched game: a port on a private LAN, or what a decoder named.
    pub fn add_row(&mut self, kind: TypeKind, name: &str) -> TypeIndex {
        let count = self.manifest.types.len();
        self.manifest.find(kind.role(), name).unwrap_or_else(|| {
            if count == limits::TRACED_TYPES {
                return UNKNOWN;
            }
            Arc::make_mut(&mut self.manifest).types.push(TypeInfo::undeclared(kind, name));
            TypeIndex(count as u16)
        })
    }

    /// The trace's index for one of the current game's.
    pub fn index_of(&self, index: TypeIndex) -> TypeIndex {
        if index.0 < self.len { TypeIndex(self.start + index.0) } else { UNKNOWN }
    }

    /// Gives a record of the current game the trace's indexes. A port's counts have them already,
    /// since those can come in after the game has changed.
    pub fn place(&self, what: &mut What) {
        let index = match what {
            What::Message(message) => match &mut message.topic {
                Topic::Declared(index) => index,
                _ => return,
            },
            What::Revision(revision) => &mut revision.section,
            What::Ran(ran) => &mut ran.command,
            What::Delivery(delivery) => match &mut delivery.cargo {
                Cargo::Revision { section, .. } | Cargo::Repair(section) => section,
                _ => return,
            },
            What::Mark {
                mark: Mark::Unmarked(index) | Mark::Oversized(index) | Mark::Mismatch(index),
                ..
            } => index,
            _ => return,
        };
        *index = self.index_of(*index);
    }
}
