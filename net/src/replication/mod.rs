//! Keeping copies of a world equal to the host's, with no I/O and no sessions.
//!
//! Sessions use this layer, and so can a game with a transport of its own: see [`Source`] and
//! [`Mirror`]. One command's section changes, events and result travel as one numbered update and
//! are applied together, in that order.

pub(crate) mod actors;
mod authority;
mod ledger;
mod peer_view;
mod replica;
pub(crate) mod save;
mod standalone;
mod update;

pub(crate) use authority::{Authority, Change, Commit};
pub use ledger::SectionStatus;
pub(crate) use peer_view::PeerView;
pub(crate) use replica::{Applied, Replica};
pub use standalone::{Mirror, MirrorEvent, ReplicationError, Source};
pub(crate) use update::{Confirmation, Outcome, Part, Update, WorldImage};
