//! Saves: a world's sections and actors, with what a restarted host needs to get its guests back.
//!
//! A save is replaced atomically, and the one before it is kept. A file that cannot be read, or
//! that holds another game, is never overwritten.

mod disk;
pub(crate) mod format;
mod format_1;
mod slot;
mod world;
mod writer;

use serde::{Deserialize, Serialize};

pub use {
    format::SavedAccess,
    slot::{SaveSlot, SaveSummary},
};
pub(crate) use {
    format::{Bans, SaveData, SavedSeat, SavedSection},
    slot::Claimed,
    world::{capture, restore},
    writer::Writer,
};

use crate::Text;

/// Why a save could not be read or written.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
pub enum SaveError {
    /// The file could not be opened.
    #[error("it could not be read: {0}")]
    Unreadable(Text),
    /// The file could not be written. The last good save is still there.
    #[error("it could not be written: {0}. The last save is untouched")]
    Unwritable(Text),
    /// The file is something else.
    #[error("it is not a Partyline save. It was left as it is")]
    NotASave,
    /// The file was cut short or altered.
    #[error(
        "it is damaged ({0}). It was left as it is; an earlier save, if there was one, has `.previous` added to its name"
    )]
    Damaged(Text),
    /// A later version of the library or the game wrote it.
    #[error("{0} is from a newer version. Update the game to continue it")]
    TooNew(Text),
    /// Another game wrote it.
    #[error("it belongs to another game, `{0}`")]
    OtherGame(Text),
    /// Part of it has changed shape, and the game gives no way to convert it.
    #[error("this version of the game cannot convert it: {0}")]
    CannotMigrate(Text),
    /// A running game has it, and the two would overwrite each other.
    #[error("another copy of the game is playing it. Close that first")]
    InUse,
    /// There is no sound save before the latest to go back to.
    #[error("it has no earlier save that can be read")]
    NoPrevious,
}
