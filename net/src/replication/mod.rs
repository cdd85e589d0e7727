//! Keeping copies of a world equal to the host's, with no I/O and no sessions.
//!
//! Sessions use this layer, and so can a game with a transport of its own: see [`Source`] and
//! [`Mirror`]. One command's section changes, events and result travel as one numbered update and
//! are applied together, in that order.

pub(crate) mod actors;
mod authority;
pub(crate) mod delta;
mod ledger;
mod outlet;
mod overwrite;
mod patch;
mod replica;
mod standalone;
mod update;

pub use ledger::SectionStatus;
pub use standalone::{Mirror, MirrorEvent, ReplicationError, Source};
#[cfg(feature = "online")]
pub(crate) use update::Confirmation;
pub(crate) use {
    authority::{Authority, Change, Commit},
    outlet::Outlet,
    patch::Patch,
    replica::{Applied, Replica},
    update::{Outcome, Part, Update, WorldImage},
};
