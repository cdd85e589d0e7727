//! The bytes of each section at its current revision.
//!
//! Hashes and patches are always of these bytes and never of a value encoded again: two equal
//! hash maps need not encode alike.

use std::collections::VecDeque;

use bytes::Bytes;

use super::{
    Confirmation,
    update::{SectionImage, short_hash},
};
use crate::{
    base::{Text, codec, patch::Patch},
    game::{Scope, TypeIndex},
};

/// A confirmation names the revision that a guest has now, so this need only span one round trip.
const HASHES_KEPT: usize = 256;

/// What one machine holds of one section.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct SectionStatus {
    /// The section's name.
    pub name: Text,
    /// Who gets it. For a per-player section this is the status of the local player's.
    pub scope: Scope,
    /// How many times it has changed.
    pub revision: u64,
    /// The hash of its bytes.
    pub hash: u64,
    /// Its size in bytes, before any delta or compression.
    pub bytes: usize,
}

#[derive(Debug)]
pub(super) struct Held {
    pub revision: u64,
    pub bytes: Bytes,
    pub hash: u64,
    /// Of the revisions just before this one, newest first.
    earlier_hashes: VecDeque<[u8; 4]>,
    /// So that several joins compress a large section once.
    whole: Option<Patch>,
}

impl Held {
    pub fn new(revision: u64, bytes: Bytes) -> Self {
        let hash = codec::hash(&bytes);
        Self { revision, bytes, hash, earlier_hashes: VecDeque::new(), whole: None }
    }

    pub fn revise(&mut self, bytes: Bytes) {
        self.earlier_hashes.truncate(HASHES_KEPT - 1);
        self.earlier_hashes.push_front(short_hash(self.hash));
        self.revision = self.revision.saturating_add(1);
        self.hash = codec::hash(&bytes);
        self.bytes = bytes;
        self.whole = None;
    }

    pub fn image(&mut self, index: TypeIndex) -> SectionImage {
        let whole = self.whole.get_or_insert_with(|| Patch::whole(&self.bytes)).clone();
        SectionImage { index, revision: self.revision, whole }
    }

    pub fn confirmation(&self, index: TypeIndex) -> Confirmation {
        Confirmation { index, revision: self.revision, hash: short_hash(self.hash) }
    }

    /// Only equal revisions are compared. One too old to remember contradicts nothing.
    pub fn contradicts(&self, claim: Confirmation) -> bool {
        match self.revision.checked_sub(claim.revision) {
            None => true,
            Some(0) => short_hash(self.hash) != claim.hash,
            Some(age) => usize::try_from(age - 1)
                .ok()
                .and_then(|at| self.earlier_hashes.get(at))
                .is_some_and(|hash| *hash != claim.hash),
        }
    }

    pub fn status(&self, name: &str, scope: Scope) -> SectionStatus {
        let revision = self.revision;
        let hash = self.hash;
        let bytes = self.bytes.len();
        SectionStatus { name: name.into(), scope, revision, hash, bytes }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn being_behind_is_not_a_mismatch() {
        let mut held = Held::new(0, Bytes::from_static(b"old"));
        let honest = held.confirmation(TypeIndex(0));
        held.revise(Bytes::from_static(b"new"));
        assert!(!held.contradicts(honest));
        assert!(held.contradicts(Confirmation { hash: [0; 4], ..honest }));
        assert!(held.contradicts(Confirmation { revision: 1, ..honest }));
    }
}
