//! The captures in Partyline's folder, and the list of recent ones.

use partyline_net::OrLog;
use std::{
    fs,
    path::{Path, PathBuf},
    time::SystemTime,
};

use partyline_net::{Session, capture::EXTENSION, files};

use crate::{FileError, Profile, text_file};

/// A profile's older automatic captures are deleted.
const AUTOMATIC_KEPT: usize = 10;
const REMEMBERED: usize = 20;
const LISTED: usize = 100;
const AUTOMATIC: &str = "auto";
const SAVED: &str = "saved";

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|file| file.modified()).ok()
}

fn newest_first(mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
    // By their start where the system knows it, since those being recorded would keep changing places.
    let began =
        |path: &PathBuf| fs::metadata(path).and_then(|file| file.created()).ok().or(modified(path));
    paths.sort_by_cached_key(|path| std::cmp::Reverse((began(path), path.clone())));
    paths
}

pub(crate) struct Captures {
    folder: PathBuf,
    profile: String,
    /// Lists the captures that were opened or recorded elsewhere, a path a line.
    remembered: PathBuf,
}

impl Captures {
    pub fn of(profile: &Profile) -> Self {
        Self {
            folder: profile.home().join("captures"),
            profile: profile.name().into(),
            remembered: profile.folder().join("recent-captures.txt"),
        }
    }

    /// A free name such as `auto_2026-03-01T180411Z_player-1.plcap`.
    fn new_path(&self, sort: &str) -> PathBuf {
        // Earlier versions left their captures open to everyone on the machine.
        if let Err(error) = files::private_folder(&self.folder) {
            tracing::debug!("the captures folder was not made: {error}");
        }

        let seconds = (0..).map(|later| SystemTime::now() + std::time::Duration::from_secs(later));
        let mut names = seconds.map(|time| {
            let time = humantime::format_rfc3339_seconds(time).to_string().replace(':', "");
            self.folder.join(format!("{sort}_{time}_{}.{EXTENSION}", self.profile))
        });
        names.find(|path| !path.exists()).unwrap_or_default()
    }

    fn in_folder(&self) -> Vec<PathBuf> {
        let paths =
            fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|file| file.path());
        paths.filter(|path| path.extension().is_some_and(|end| end == EXTENSION)).collect()
    }

    /// Another profile's may be in use, and one that was renamed is meant to be kept.
    fn is_own_automatic(&self, path: &Path) -> bool {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let parts: Vec<_> = name.splitn(3, '_').collect();
        matches!(parts[..], [AUTOMATIC, _, profile] if profile == self.profile)
    }

    /// Where to record a session unasked. Makes room for it.
    pub fn next_automatic(&self) -> PathBuf {
        let own = self.in_folder().into_iter().filter(|path| self.is_own_automatic(path));
        for old in newest_first(own.collect()).iter().skip(AUTOMATIC_KEPT - 1) {
            fs::remove_file(old).or_log("delete an old capture");
        }
        self.new_path(AUTOMATIC)
    }

    /// Writes the trace so far to a file that is never deleted.
    pub fn save(&self, session: &Session) -> Result<PathBuf, partyline_net::capture::CaptureError> {
        let path = self.new_path(SAVED);
        session.save_trace(&path).map(|()| path)
    }

    fn elsewhere(&self) -> Vec<PathBuf> {
        let text = text_file::read(&self.remembered).ok().flatten().unwrap_or_default();
        text.lines().take(REMEMBERED).map(PathBuf::from).filter(|path| path.is_file()).collect()
    }

    pub fn remember(&self, capture: &Path) -> Result<(), FileError> {
        let capture = std::path::absolute(capture).unwrap_or_else(|_| capture.into());
        let others = self.elsewhere().into_iter().filter(|other| *other != capture);
        let paths = [capture.clone()].into_iter().chain(others).take(REMEMBERED);
        let lines = paths.filter_map(|path| Some(format!("{}\n", path.to_str()?)));
        text_file::write(&self.remembered, &lines.collect::<String>())
    }

    pub fn recent(&self) -> Vec<PathBuf> {
        let mut paths = newest_first([self.in_folder(), self.elsewhere()].concat());
        paths.dedup();
        paths.truncate(LISTED);
        paths
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_profiles_own_old_automatic_captures_are_deleted() {
        let home = tempfile::tempdir().unwrap();
        let [ours, theirs] =
            ["a", "b_a"].map(|name| Captures::of(&Profile::open(home.path(), Some(name)).unwrap()));
        fs::create_dir(&ours.folder).unwrap();

        let kept = [theirs.next_automatic(), ours.new_path(SAVED), home.path().join("mine.plcap")];
        for path in &kept {
            fs::write(path, "").unwrap();
        }

        for path in [&kept[2], &kept[1]] {
            ours.remember(path).unwrap();
        }
        for _ in 0..15 {
            fs::write(ours.next_automatic(), "").unwrap();
        }

        let recent = ours.recent();
        assert_eq!(recent.len(), AUTOMATIC_KEPT + kept.len());
        assert!(kept.iter().all(|path| recent.contains(path)));
    }
}
