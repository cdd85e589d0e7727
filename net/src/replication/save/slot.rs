//! Where a save is kept.

use std::{
    fmt, fs, io,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use parking_lot::Mutex;

use super::{SaveData, SavedAccess, disk, format};
use crate::{
    base::{PlayerKey, SaveError, Text, files::resolved},
    game::TICK,
};

#[derive(Clone)]
enum Place {
    File(PathBuf),
    Memory(Arc<Mutex<Option<Vec<u8>>>>),
}

/// Where one game is saved.
#[derive(Clone)]
pub struct SaveSlot(Place);

/// What a menu shows of a save.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct SaveSummary {
    /// The [name](crate::WorldOptions::name) that the game was started with, which may be empty.
    pub name: Text,
    /// The id of the game that wrote it.
    pub game_id: Text,
    /// How it was last hosted.
    pub access: SavedAccess,
    /// The map that the party was on.
    pub map: Text,
    /// The game's line of progress.
    pub score_line: Text,
    /// How long it has been played.
    pub played: Duration,
    /// The key of the player who saved it. Guests who wait for a host's return know only that key.
    pub host_key: Option<PlayerKey>,
}

/// What a slot held when a game took it, and the lock that keeps other copies from writing there.
#[derive(Default)]
pub(crate) struct Claimed {
    pub data: Option<SaveData>,
    pub lock: Option<fs::File>,
}

impl SaveSlot {
    /// A file. The save before the latest is kept beside it, with `.previous` added to its name.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Self(Place::File(path.into()))
    }

    /// Memory that clones of this slot share, for tests and simulations.
    pub fn memory() -> Self {
        Self(Place::Memory(Arc::default()))
    }

    /// Describes the save, or gives none if there is none yet.
    pub fn summary(&self) -> Result<Option<SaveSummary>, SaveError> {
        let summary = |data: SaveData| SaveSummary {
            name: data.name.clone(),
            game_id: data.game_id.clone(),
            access: data.access.clone(),
            map: data.map.clone(),
            score_line: data.score_line.clone(),
            played: TICK * data.tick,
            host_key: data.host_key(),
        };
        Ok(self.load()?.map(summary))
    }

    /// Its file, unless it is in memory.
    pub fn path(&self) -> Option<&Path> {
        match &self.0 {
            Place::File(path) => Some(path),
            Place::Memory(_) => None,
        }
    }

    /// Describes the save before the latest, if there is one that can be read.
    pub fn previous(&self) -> Option<SaveSummary> {
        Self::file(disk::previous_of(&resolved(self.path()?))).summary().ok()?
    }

    /// Goes back to the save before the latest. The latest is kept beside it under another name.
    pub fn restore_previous(&self) -> Result<(), SaveError> {
        let _claimed = self.claim(false)?;
        let path = self.previous().and(self.path()).ok_or(SaveError::NoPrevious)?;
        disk::restore(&resolved(path)).map_err(unwritable)
    }

    /// Deletes the save and the one before it, unless a running game has them.
    pub fn delete(&self) -> Result<(), SaveError> {
        let _claimed = self.claim(false)?;
        match &self.0 {
            Place::File(path) => disk::delete(path).map_err(unwritable),
            Place::Memory(memory) => {
                *memory.lock() = None;
                Ok(())
            }
        }
    }

    /// Takes the slot for one game, and reads it if that game continues the save.
    pub(crate) fn claim(&self, resume: bool) -> Result<Claimed, SaveError> {
        let lock = match self.path() {
            Some(path) => disk::lock(&resolved(path))?,
            None => None,
        };
        Ok(Claimed { data: if resume { self.load()? } else { None }, lock })
    }

    /// Of the world that is there, if there is one that can be read.
    pub(crate) fn seed(&self) -> Option<u64> {
        Some(self.load().ok()??.seed)
    }

    fn load(&self) -> Result<Option<SaveData>, SaveError> {
        let bytes = match &self.0 {
            Place::Memory(memory) => memory.lock().clone(),
            Place::File(path) => {
                disk::read(path).map_err(|e| SaveError::Unreadable(e.to_string().into()))?
            }
        };
        bytes.map(|bytes| format::read(&bytes)).transpose()
    }

    pub(super) fn store(&self, data: &SaveData, is_new_game: bool) -> Result<(), SaveError> {
        let bytes = format::write(data)?;
        match &self.0 {
            Place::Memory(memory) => *memory.lock() = Some(bytes),
            Place::File(path) => {
                disk::write(&resolved(path), &bytes, is_new_game).map_err(unwritable)?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for SaveSlot {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match &self.0 {
            Place::File(path) => path.display().fmt(formatter),
            Place::Memory(_) => formatter.write_str("(memory)"),
        }
    }
}

impl fmt::Debug for SaveSlot {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "SaveSlot({self})")
    }
}

fn unwritable(error: io::Error) -> SaveError {
    SaveError::Unwritable(error.to_string().into())
}
