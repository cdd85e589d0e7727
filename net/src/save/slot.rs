//! Where a save is kept, and writing it without holding up the game.

use std::{
    fmt, fs,
    io::{self, Read, Write},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
    thread::JoinHandle,
    time::Duration,
};

use super::{SaveData, SaveError, format};
use crate::{PlayerKey, TICK, Text, limits};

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
            map: data.map.clone(),
            score_line: data.score_line.clone(),
            played: TICK * data.tick,
            host_key: data.host_key(),
        };
        Ok(self.load()?.map(summary))
    }

    /// Takes the slot for one game, and reads it if that game continues the save.
    pub(crate) fn claim(&self, resume: bool) -> Result<Claimed, SaveError> {
        // Where no lock can be made no save can either, and that is reported when it is tried.
        let lock =
            if let Place::File(path) = &self.0 { open_lock(&resolved(path)).ok() } else { None };
        if lock
            .as_ref()
            .is_some_and(|lock| matches!(lock.try_lock(), Err(fs::TryLockError::WouldBlock)))
        {
            return Err(SaveError::InUse);
        }
        Ok(Claimed { data: if resume { self.load()? } else { None }, lock })
    }

    fn load(&self) -> Result<Option<SaveData>, SaveError> {
        let bytes = match &self.0 {
            Place::Memory(memory) => memory.lock().unwrap_or_else(PoisonError::into_inner).clone(),
            Place::File(path) => {
                read_file(path).map_err(|e| SaveError::Unreadable(e.to_string().into()))?
            }
        };
        bytes.map(|bytes| format::read(&bytes)).transpose()
    }

    fn store(&self, data: &SaveData, is_new_game: bool) -> Result<(), SaveError> {
        let bytes = format::write(data)?;
        match &self.0 {
            Place::Memory(memory) => {
                *memory.lock().unwrap_or_else(PoisonError::into_inner) = Some(bytes)
            }
            Place::File(path) => replace_file(&resolved(path), &bytes, is_new_game)
                .map_err(|error| SaveError::Unwritable(error.to_string().into()))?,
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

fn read_file(path: &Path) -> io::Result<Option<Vec<u8>>> {
    let file = match fs::File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        other => other?,
    };
    let mut bytes = Vec::new();
    file.take(limits::HOST_FRAME_BYTES as u64).read_to_end(&mut bytes)?;
    Ok(Some(bytes))
}

fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// Replacing a symbolic link would leave the real save behind.
fn resolved(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.into())
}

fn make_folder_of(path: &Path) -> io::Result<&Path> {
    let folder = path.parent().filter(|p| !p.as_os_str().is_empty()).unwrap_or(Path::new("."));
    fs::create_dir_all(folder).map(|()| folder)
}

/// The save itself cannot carry the lock, since each write replaces it.
fn open_lock(path: &Path) -> io::Result<fs::File> {
    make_folder_of(path).and_then(|_| fs::File::create(beside(path, ".lock")))
}

fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut temporary = tempfile::NamedTempFile::new_in(make_folder_of(path)?)?;
    temporary.write_all(bytes)?;
    temporary.as_file().sync_all()?;
    temporary.persist(path)?;
    Ok(())
}

/// What is there is checked on every write, since it can be damaged while the game runs.
fn replace_file(path: &Path, bytes: &[u8], is_new_game: bool) -> io::Result<()> {
    if fs::metadata(path).is_ok_and(|file| file.permissions().readonly()) {
        return Err(io::Error::other("the file is marked read-only"));
    }
    match read_file(path)? {
        None => {}
        Some(old) if format::read(&old).is_ok() => {
            // Autosaves would soon push another game out of `.previous`.
            write_atomically(
                &beside(path, if is_new_game { ".replaced" } else { ".previous" }),
                &old,
            )?;
        }
        Some(_) => {
            let mut names = (1..).map(|number| beside(path, &format!(".unreadable-{number}")));
            let aside = names.find(|name| !name.exists()).unwrap_or_default();
            tracing::warn!(
                "{} is not a readable save; keeping it as {}",
                path.display(),
                aside.display()
            );
            fs::rename(path, aside)?;
        }
    }
    write_atomically(path, bytes)
}

enum Job {
    Running(JoinHandle<Result<(), SaveError>>),
    Done(Result<(), SaveError>),
}

/// Writes one save at a time. Files are written on a thread, so a slow disk delays no player.
pub(crate) struct Writer {
    pub slot: SaveSlot,
    is_new_game: bool,
    job: Option<Job>,
    _lock: Option<fs::File>,
}

impl Writer {
    pub fn new(slot: SaveSlot, is_new_game: bool, lock: Option<fs::File>) -> Self {
        Self { slot, is_new_game, job: None, _lock: lock }
    }

    pub fn is_busy(&self) -> bool {
        self.job.is_some()
    }

    /// Starts a write, which follows the one in progress if there is one.
    pub fn start(&mut self, data: SaveData) {
        let (slot, before, is_new_game) = (self.slot.clone(), self.job.take(), self.is_new_game);
        let write = move || {
            let replaced = before.is_some_and(|job| finish(job).is_ok());
            slot.store(&data, is_new_game && !replaced)
        };
        self.job = Some(match self.slot.0 {
            Place::Memory(_) => Job::Done(write()),
            Place::File(_) => {
                match std::thread::Builder::new().name("partyline-save".into()).spawn(write) {
                    Ok(thread) => Job::Running(thread),
                    Err(error) => Job::Done(Err(SaveError::Unwritable(error.to_string().into()))),
                }
            }
        });
    }

    /// The result of the write, once it has ended.
    pub fn poll(&mut self) -> Option<Result<(), SaveError>> {
        let ended = |job: &mut Job| !matches!(job, Job::Running(thread) if !thread.is_finished());
        let result = finish(self.job.take_if(ended)?);
        self.is_new_game &= result.is_err();
        Some(result)
    }

    pub fn wait(&mut self) -> Option<Result<(), SaveError>> {
        self.job.take().map(finish)
    }
}

fn finish(job: Job) -> Result<(), SaveError> {
    match job {
        Job::Done(result) => result,
        Job::Running(thread) => {
            thread.join().unwrap_or_else(|_| Err(SaveError::Unwritable("the writer failed".into())))
        }
    }
}
