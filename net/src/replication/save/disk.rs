//! A save's files: the latest, the one before it, and the lock.

use std::{
    fs::{self, File, TryLockError},
    io::{self, Read},
    path::{Path, PathBuf},
};

use super::format;
use crate::base::{SaveError, files, limits};

pub(super) fn previous_of(path: &Path) -> PathBuf {
    path.with_added_extension("previous")
}

pub(super) fn read(path: &Path) -> io::Result<Option<Vec<u8>>> {
    let file = match File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        other => other?,
    };
    let mut bytes = Vec::new();
    file.take(limits::HOST_FRAME_BYTES as u64).read_to_end(&mut bytes)?;
    Ok(Some(bytes))
}

/// Keeps other copies from writing the save. Where no lock can be made no save can either, and
/// that is reported when it is tried.
pub(super) fn lock(path: &Path) -> Result<Option<File>, SaveError> {
    let folder = files::folder_of(path);
    let opened = fs::create_dir_all(folder)
        .and_then(|()| files::private().write(true).open(files::lock_of(path)));
    let Ok(lock) = opened else { return Ok(None) };
    if matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) {
        return Err(SaveError::InUse);
    }

    files::sweep(folder);
    Ok(Some(lock))
}

fn rename_if_there(from: &Path, to: &Path) -> io::Result<()> {
    match files::rename(from, to) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        other => other,
    }
}

/// A name such as `game-2.save`, which no save or part of one has.
fn free_name_beside(path: &Path) -> PathBuf {
    let numbered = |number: u32| {
        let mut name = path.file_stem().unwrap_or_default().to_owned();
        name.push(format!("-{number}"));
        path.with_file_name(name).with_added_extension(path.extension().unwrap_or_default())
    };
    let is_free = |name: &PathBuf| !name.exists() && !previous_of(name).exists();
    (2..).map(numbered).find(is_free).unwrap_or_default()
}

/// Gives the game that is there a name of its own, so that the new game's saves never reach it.
fn make_way(path: &Path) -> io::Result<()> {
    if !path.exists() && !previous_of(path).exists() {
        return Ok(());
    }
    let aside = free_name_beside(path);
    tracing::info!("the earlier game is kept as {}", aside.display());
    rename_if_there(&previous_of(path), &previous_of(&aside))?;
    rename_if_there(path, &aside)
}

fn keep_unreadable(path: &Path) -> io::Result<()> {
    let aside =
        files::free_name(|number| path.with_added_extension(format!("unreadable-{number}")));
    tracing::warn!("{} is not a readable save; keeping it as {}", path.display(), aside.display());
    files::rename(path, &aside)
}

/// What is there is checked on every write, since it can be damaged while the game runs.
pub(super) fn write(path: &Path, bytes: &[u8], is_new_game: bool) -> io::Result<()> {
    if fs::metadata(path).is_ok_and(|file| file.permissions().readonly()) {
        return Err(io::Error::other("the file is marked read-only"));
    }
    if is_new_game {
        make_way(path)?;
    }

    match read(path)? {
        None => {}
        Some(old) if format::read(&old).is_ok() => files::replace(&previous_of(path), &old)?,
        Some(_) => keep_unreadable(path)?,
    }
    files::replace(path, bytes)
}

/// Makes the previous save the latest. A sound latest one becomes a save of its own.
pub(super) fn restore(path: &Path) -> io::Result<()> {
    match read(path)? {
        None => {}
        Some(latest) if format::read(&latest).is_ok() => {
            files::rename(path, &free_name_beside(path))?;
        }
        Some(_) => keep_unreadable(path)?,
    }
    files::rename(&previous_of(path), path)
}

pub(super) fn delete(path: &Path) -> io::Result<()> {
    for file in [path, &previous_of(path), &files::lock_of(path)] {
        match fs::remove_file(file) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => {}
        }
    }
    Ok(())
}
