//! Saves: a world's sections and actors, with what a restarted host needs to get its guests back.
//!
//! A save is replaced atomically, and the one before it is kept. A file that cannot be read, or
//! that holds another game, is never overwritten.

mod disk;
pub(crate) mod format;
pub(crate) mod format_1;
mod slot;
mod world;
mod writer;

pub use format::SavedAccess;
pub(crate) use format::{Bans, SaveData, SavedSeat, SavedSection};
pub(crate) use slot::Claimed;
pub use slot::{SaveSlot, SaveSummary};
pub(crate) use world::{capture, restore};
pub(crate) use writer::Writer;
