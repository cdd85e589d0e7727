//! Finding a game's program on this machine.

use std::path::{Path, PathBuf};

/// Debian puts games here, and leaves it out of some users' `PATH`.
const GAME_FOLDERS: &[&str] = if cfg!(unix) { &["/usr/games", "/usr/local/games"] } else { &[] };

pub(in crate::games) struct Program {
    pub path: PathBuf,
    /// Where it starts. None is where Partyline did.
    pub folder: Option<PathBuf>,
}

/// A list of folders as one text could not hold one with a colon in its name.
fn find_in(folder: &Path, name: &Path) -> Option<PathBuf> {
    which::which_in(folder.join(name), None::<&str>, folder).ok()
}

impl Program {
    /// A relative path starts at `folder`, or else at `base`. The error says what is missing.
    pub fn find(name: &Path, folder: Option<&Path>, base: &Path) -> Result<Self, String> {
        if let Some(folder) = folder.filter(|folder| !folder.is_dir()) {
            return Err(format!("there is no folder {}", folder.display()));
        }

        let installed = || {
            let on_path = std::env::var_os("PATH").unwrap_or_default();
            let folders =
                std::env::split_paths(&on_path).chain(GAME_FOLDERS.iter().map(Into::into));
            let mut folders =
                folders.filter(|it| it.is_absolute() && name.components().count() == 1);
            Some(Self { path: folders.find_map(|it| find_in(&it, name))?, folder: None })
        };
        // Most games that are not installed system-wide look for their files where they are started.
        let by_path = |start: &Path| {
            let path = find_in(start, name)?;
            Some(Self { folder: path.parent().map(Into::into), path })
        };

        let found = folder.and_then(by_path).or_else(installed).or_else(|| by_path(base));
        let program = found.ok_or_else(|| {
            let is_there = folder.unwrap_or(base).join(name).is_file();
            let state = if is_there { "is not marked as executable" } else { "was not found" };
            format!("{} {state}", name.display())
        })?;
        Ok(Self { folder: folder.map(Into::into).or(program.folder), ..program })
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn a_program_given_by_its_path_starts_in_its_own_folder_whatever_that_is_called() {
        let base = tempfile::Builder::new().prefix("a: b").tempdir().unwrap();
        let own = base.path().join("Half-Life 2: {GOG} 100% é");
        std::fs::create_dir(&own).unwrap();
        std::fs::write(own.join("game"), "").unwrap();
        std::fs::set_permissions(own.join("game"), PermissionsExt::from_mode(0o755)).unwrap();

        let folder_of =
            |name: &Path, folder| Program::find(name, folder, base.path()).unwrap().folder;
        assert_eq!(folder_of(&own.join("game"), None), Some(own.clone()));
        assert_eq!(folder_of("game".as_ref(), Some(&own)), Some(own.clone()));
        assert_eq!(folder_of(&own.join("game"), Some(base.path())).unwrap(), base.path());
        assert_eq!(folder_of("sh".as_ref(), None), None);
    }
}
