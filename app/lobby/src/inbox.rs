//! Passing a link to a window that is already open.
//!
//! The link is left as a file that only its owner can read, and whichever window removes the file has it.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    time::Duration,
};

use crate::text_file;

const EXTENSION: &str = "link";
const PAUSE: Duration = Duration::from_millis(50);
const TRIES: usize = 60;

fn lock_file(folder: &Path) -> Option<File> {
    fs::create_dir_all(folder)
        .and_then(|()| {
            File::options().append(true).read(true).create(true).open(folder.join("lock"))
        })
        .ok()
}

/// Gives a link to a window that is open with the same `home`. Returns whether one took it.
pub fn hand_over_link(home: &Path, link: &str) -> bool {
    let folder = home.join("inbox");
    let path = folder.join(format!("{}.{EXTENSION}", std::process::id()));
    if lock_file(&folder).is_none_or(|lock| lock.try_lock().is_ok())
        || text_file::write(&path, link).is_err()
    {
        return false;
    }
    for _ in (0..TRIES).take_while(|_| path.exists()) {
        std::thread::park_timeout(PAUSE);
    }
    fs::remove_file(&path).is_err()
}

/// Every open window shares the lock.
pub(crate) struct Inbox {
    folder: PathBuf,
    _lock: File,
}

impl Inbox {
    pub fn open(home: &Path) -> Option<Self> {
        let folder = home.join("inbox");
        let lock = lock_file(&folder)?;
        let is_first = lock.try_lock().is_ok() && lock.unlock().is_ok();
        let inbox = lock.lock_shared().ok().map(|()| Self { folder, _lock: lock })?;
        // With no window open, what lies there was left by a sender that was killed.
        while is_first && inbox.take().is_some() {}
        Some(inbox)
    }

    pub fn take(&self) -> Option<String> {
        let paths = fs::read_dir(&self.folder).ok()?.flatten().map(|file| file.path());
        let claim = |path: PathBuf| {
            text_file::read_text(&path).ok().filter(|_| fs::remove_file(&path).is_ok())
        };
        paths.filter(|path| path.extension().is_some_and(|end| end == EXTENSION)).find_map(claim)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_goes_to_an_open_window_and_to_nobody_otherwise() {
        let home = tempfile::tempdir().unwrap();
        assert!(!hand_over_link(home.path(), "early"));
        let inbox = Inbox::open(home.path()).unwrap();
        std::thread::scope(|threads| {
            let sender = threads.spawn(|| (0..20).any(|_| hand_over_link(home.path(), "link")));
            let taken = std::iter::repeat_with(|| inbox.take())
                .find(|link| link.is_some() || sender.is_finished());
            assert_eq!((taken.flatten().as_deref(), sender.join().unwrap()), (Some("link"), true));
        });
    }
}
