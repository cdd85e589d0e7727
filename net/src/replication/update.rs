//! What travels from a host's world to its copies.

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use crate::{
    base::{Text, patch::Patch},
    game::{ActorId, Refusal, TypeIndex},
};

/// What became of a command on the host.
pub(crate) type Outcome = Result<(), Refusal>;

/// One commit, as one peer may see it. Each peer's updates are numbered from 0 without gaps.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Update {
    #[serde(with = "crate::base::codec::compact")]
    pub number: u64,
    pub parts: Vec<Part>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Part {
    /// The section's next revision. Updates have no gaps, so the number goes without saying.
    Section {
        index: TypeIndex,
        patch: Patch,
    },
    /// Replaces a copy that no longer matches the host's.
    Repair(SectionImage),
    /// Values of a dormant actor: all that the peer may see, or only those that were pushed.
    Dormant {
        id: ActorId,
        whole: bool,
        image: Bytes,
    },
    Despawn {
        id: ActorId,
    },
    Map(Text),
    Event {
        index: TypeIndex,
        bytes: Bytes,
    },
    /// An event that the receiver may have predicted.
    Cue {
        index: TypeIndex,
        bytes: Bytes,
    },
    Result {
        command: u64,
        outcome: Outcome,
    },
    /// Asks the receiver to say when it has got this far.
    Checkpoint,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct SectionImage {
    pub index: TypeIndex,
    pub revision: u64,
    pub whole: Patch,
}

/// Everything that one peer may see, for a late join. Update 0 follows it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct WorldImage {
    pub tick: u32,
    pub map: Text,
    pub sections: Vec<SectionImage>,
    pub moving: Vec<(ActorId, Bytes)>,
    /// An encoded `Vec<(ActorId, Bytes)>`, packed as a section is.
    pub dormant: Patch,
    /// Results that a returning guest may have missed.
    pub results: Vec<(u64, Outcome)>,
}

/// A peer's word on which bytes it holds of one section.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Confirmation {
    pub index: TypeIndex,
    pub revision: u64,
    pub hash: [u8; 4],
}

/// The part of a hash that a [`Confirmation`] carries.
pub(super) fn short_hash(hash: u64) -> [u8; 4] {
    (hash as u32).to_le_bytes()
}
