//! A launched game's output. It goes straight to a file, so the game does not depend on us to read it.

use std::{
    fs::{self, File},
    io::{self, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
};

use partyline_net::{Text, files};

use super::round::{OUTPUT_CHARS, OUTPUT_LINES};

/// Past this the log starts again, and its end so far is kept as the previous log.
const CAP_BYTES: u64 = 4 << 20;
const LAST_LINES_BYTES: u64 = 8 << 10;

pub(super) struct OutputLog {
    path: PathBuf,
    /// Whether the previous log is of this run too.
    has_been_cut: bool,
    /// How far [`has_printed`](Self::has_printed) has looked.
    searched: u64,
}

/// Whether any process still has the handle that a game was given for this log.
#[cfg(not(windows))]
pub(super) fn is_in_use(path: &Path) -> bool {
    File::open(path)
        .is_ok_and(|file| matches!(file.try_lock_shared(), Err(fs::TryLockError::WouldBlock)))
}

#[cfg(windows)]
pub(super) fn is_in_use(path: &Path) -> bool {
    use std::os::windows::fs::OpenOptionsExt;
    path.exists() && File::options().read(true).share_mode(0).open(path).is_err()
}

fn read_end(path: &Path, bytes: u64) -> io::Result<Vec<u8>> {
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(bytes)))?;
    let mut end = Vec::new();
    file.take(bytes).read_to_end(&mut end)?;
    Ok(end)
}

impl OutputLog {
    /// Also gives the handle for the game. The last run's log is kept as the previous one.
    pub fn create(path: &Path) -> io::Result<(Self, File)> {
        let log = Self { path: path.into(), has_been_cut: false, searched: 0 };
        files::private_folder(files::folder_of(path))?;
        if path.exists() {
            files::rename(path, &log.previous())?;
        }

        let file = files::private().append(true).open(path)?;
        // The game inherits the lock with the handle, which is how `is_in_use` sees it.
        #[cfg(unix)]
        file.try_lock().ok();
        Ok((log, file))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    fn previous(&self) -> PathBuf {
        self.path.with_extension("previous.log")
    }

    /// Whether this text is in what the game has printed since the last call.
    pub fn has_printed(&mut self, text: &str) -> io::Result<bool> {
        let mut file = File::open(&self.path)?;
        // It may have been half printed then.
        let start = self.searched.saturating_sub(LAST_LINES_BYTES);
        file.seek(SeekFrom::Start(start))?;

        let mut news = Vec::new();
        self.searched = start + file.take(2 * CAP_BYTES).read_to_end(&mut news)? as u64;
        let news = String::from_utf8_lossy(&news);
        Ok(news.contains(text) || strip_ansi_escapes::strip_str(&news).contains(text))
    }

    /// The game appends, so it goes on at the start of a file that has been emptied.
    pub fn keep_within_cap(&mut self) -> io::Result<()> {
        if fs::metadata(&self.path)?.len() <= CAP_BYTES {
            return Ok(());
        }
        let end = read_end(&self.path, CAP_BYTES)?;
        File::options().write(true).open(&self.path)?.set_len(0)?;
        self.has_been_cut = true;
        self.searched = 0;
        files::replace(&self.previous(), &end)
    }

    pub fn last_lines(&self) -> Vec<Text> {
        let parts =
            self.has_been_cut.then(|| self.previous()).into_iter().chain([self.path.clone()]);
        let bytes: Vec<_> =
            parts.flat_map(|path| read_end(&path, LAST_LINES_BYTES).unwrap_or_default()).collect();

        let mut last: Vec<_> = String::from_utf8_lossy(&bytes)
            .rsplit(['\n', '\r'])
            .map(|line| {
                Text::cut(&strip_ansi_escapes::strip_str(line.replace('\t', " ")), OUTPUT_CHARS)
            })
            .filter(|line| !line.is_empty())
            .take(OUTPUT_LINES)
            .collect();
        last.reverse();
        last
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_text_is_found_although_it_is_printed_in_pieces() {
        let folder = tempfile::tempdir().unwrap();
        let (mut log, mut game) = OutputLog::create(&folder.path().join("game.log")).unwrap();
        for (piece, is_found) in
            [(&b"\xff loading\nNow acc"[..], false), (b"", false), (b"\x1b[32mepting", true)]
        {
            game.write_all(piece).unwrap();
            assert_eq!(log.has_printed("Now accepting").unwrap(), is_found);
        }
    }

    #[test]
    fn a_log_past_its_cap_starts_again_and_keeps_its_last_lines() {
        let folder = tempfile::tempdir().unwrap();
        let (mut log, mut game) = OutputLog::create(&folder.path().join("game.log")).unwrap();
        writeln!(game, "{}\nbefore", "x".repeat(2 * CAP_BYTES as usize)).unwrap();

        log.keep_within_cap().unwrap();
        writeln!(game, "after").unwrap();

        assert_eq!(fs::read_to_string(log.path()).unwrap(), "after\n");
        assert_eq!(log.previous().metadata().unwrap().len(), CAP_BYTES);
        assert_eq!(log.last_lines()[1..], ["before", "after"]);
    }
}
