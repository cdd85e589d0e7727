//! Writing files without losing what was there. Whatever is made here is its owner's alone.

use std::{
    fs::{self, File, OpenOptions, TryLockError},
    io::{self, Read, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use tempfile::NamedTempFile;

const TEMPORARY_PREFIX: &str = ".partyline-tmp-";
/// Windows' errors for a file that another program has open.
const ACCESS_DENIED: i32 = 5;
const SHARING_VIOLATION: i32 = 32;

/// Options that create a file which only its owner can read.
pub fn private() -> OpenOptions {
    let mut options = File::options();
    options.create(true).truncate(false);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

/// Makes a folder that only its owner can enter, or closes one that is there.
pub fn private_folder(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    #[cfg(unix)]
    fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    Ok(())
}

/// The file behind a symbolic link. Replacing the link itself would leave that file behind.
pub fn resolved(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.into())
}

/// The folder that a file is in.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The first of the numbered names that no file has.
pub fn free_name(name: impl Fn(u32) -> PathBuf) -> PathBuf {
    (1..).map(name).find(|path| path.symlink_metadata().is_err()).unwrap_or_default()
}

/// Says whether the file is this process's now. Where a file system has no locks, it is.
fn try_hold(file: &File) -> bool {
    // A lock on Windows would keep out readers too.
    cfg!(windows) || !matches!(file.try_lock(), Err(TryLockError::WouldBlock))
}

/// A file that is to take the place of `path` once it is whole.
pub fn temporary_for(path: &Path) -> io::Result<NamedTempFile> {
    fs::create_dir_all(folder_of(path))?;
    let temporary =
        tempfile::Builder::new().prefix(TEMPORARY_PREFIX).tempfile_in(folder_of(path))?;
    try_hold(temporary.as_file());
    Ok(temporary)
}

/// A virus scanner or an indexer holds a new file for a moment, and Windows then refuses to move or replace it.
#[expect(clippy::disallowed_methods, reason = "it waits for another program")]
fn despite_scanners<T>(mut attempt: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    const PAUSE: Duration = Duration::from_millis(50);
    const RETRIES: usize = 40;

    for _ in 0..RETRIES {
        match attempt() {
            Err(error)
                if cfg!(windows)
                    && matches!(error.raw_os_error(), Some(ACCESS_DENIED | SHARING_VIOLATION)) =>
            {
                std::thread::sleep(PAUSE);
            }
            result => return result,
        }
    }
    attempt()
}

/// As [`fs::rename`], but it waits up to two seconds for a program that holds either file.
pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    despite_scanners(|| fs::rename(from, to))
}

/// Puts a temporary file in its place, with the same patience.
pub fn persist(temporary: NamedTempFile, path: &Path) -> io::Result<File> {
    let mut left = Some(temporary);
    despite_scanners(|| {
        let temporary = left.take().ok_or(io::ErrorKind::NotFound)?;
        temporary.persist(path).map_err(|failure| {
            left = Some(failure.file);
            failure.error
        })
    })
}

/// Replaces a file in one step, so that a crash leaves the old one or the new.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let path = resolved(path);
    let mut temporary = temporary_for(&path)?;
    temporary.write_all(bytes)?;
    temporary.as_file().sync_all()?;
    persist(temporary, &path).map(drop)
}

/// Nobody else has it open if it can be opened with no sharing.
#[cfg(windows)]
fn is_abandoned(path: &Path) -> io::Result<bool> {
    use std::os::windows::fs::OpenOptionsExt;
    File::options().read(true).share_mode(0).open(path).map(|_| true)
}

#[cfg(not(windows))]
fn is_abandoned(path: &Path) -> io::Result<bool> {
    /// A temporary file is locked just after it is made, so an empty one may be about to be used.
    const TIME_TO_LOCK: Duration = Duration::from_secs(60);

    let file = File::open(path)?;
    let about = file.metadata()?;
    let is_old = about.modified()?.elapsed().is_ok_and(|age| age > TIME_TO_LOCK);
    Ok((is_old || about.len() > 0) && try_hold(&file))
}

/// Deletes the temporary files that killed processes left in a folder.
pub fn sweep(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let is_temporary = entry.file_name().to_string_lossy().starts_with(TEMPORARY_PREFIX)
            && entry.file_type().is_ok_and(|kind| kind.is_file());
        if is_temporary
            && is_abandoned(&entry.path()).unwrap_or(false)
            && let Err(error) = fs::remove_file(entry.path())
        {
            tracing::debug!("{} was not swept: {error}", entry.path().display());
        }
    }
}

/// The file that a running game locks for its save. The save cannot carry the lock itself, since
/// each write replaces it.
pub(crate) fn lock_of(save: &Path) -> PathBuf {
    save.with_added_extension("lock")
}

/// An output that nothing else of Partyline's writes to for as long as `file` is open.
#[derive(Debug)]
pub struct Output {
    /// Where it is, past any symbolic link.
    pub path: PathBuf,
    /// It is open for reading and writing, and nothing in it has been changed.
    pub file: File,
}

impl Output {
    /// Claims a regular file, which is made if need be.
    pub fn claim(path: &Path) -> io::Result<Self> {
        let busy = || {
            io::Error::new(
                io::ErrorKind::ResourceBusy,
                "another copy of Partyline is writing it. Name another file",
            )
        };
        let path = resolved(path);
        if File::open(lock_of(&path)).is_ok_and(|lock| lock.try_lock_shared().is_err()) {
            return Err(io::Error::other("a running game saves there. Name another file"));
        }

        fs::create_dir_all(folder_of(&path))?;
        sweep(folder_of(&path));
        let mut options = private();
        // Others may read it and rename it, and may not write it.
        #[cfg(windows)]
        std::os::windows::fs::OpenOptionsExt::share_mode(&mut options, 0x1 | 0x4);
        let file = match despite_scanners(|| options.read(true).write(true).open(&path)) {
            Err(error) if cfg!(windows) && error.raw_os_error() == Some(SHARING_VIOLATION) => {
                return Err(busy());
            }
            result => result?,
        };
        if try_hold(&file) { Ok(Self { path, file }) } else { Err(busy()) }
    }

    /// The first bytes of what it holds, which tell its kind. Call it before any write.
    pub fn beginning(&self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        (&self.file).take(64).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

/// Whether it is a pipe or a device, which holds nothing that a write could destroy.
pub fn is_stream(path: &Path) -> bool {
    path.metadata().is_ok_and(|about| !about.is_file() && !about.is_dir())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sweep_takes_what_a_kill_left_and_nothing_that_is_in_use_or_anothers() {
        let folder = tempfile::tempdir().unwrap();
        let mut in_use = temporary_for(&folder.path().join("game.save")).unwrap();
        in_use.write_all(b"half").unwrap();
        let left = folder.path().join(format!("{TEMPORARY_PREFIX}abc"));
        let anothers = folder.path().join(".tmpAbc123");
        fs::write(&left, "half").unwrap();
        fs::write(&anothers, "half").unwrap();

        sweep(folder.path());

        assert_eq!([in_use.path(), &left, &anothers].map(Path::exists), [true, false, true]);
    }
}

#[cfg(all(test, windows))]
mod windows_tests {
    use std::os::windows::fs::OpenOptionsExt;

    use super::*;

    #[test]
    fn a_file_is_replaced_once_a_scanner_lets_go_of_it() {
        let folder = tempfile::tempdir().unwrap();
        let [old, new] = ["old", "new"].map(|name| folder.path().join(name));
        fs::write(&old, "old").unwrap();
        fs::write(&new, "new").unwrap();
        let mut scanner = File::options().read(true).share_mode(1).open(&old).ok();

        let attempt = || fs::rename(&new, &old).inspect_err(|_| scanner = None);
        despite_scanners(attempt).unwrap();

        assert!(scanner.is_none(), "the scanner was not in the way");
        assert_eq!(fs::read_to_string(&old).unwrap(), "new");
    }
}
