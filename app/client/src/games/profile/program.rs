//! Finding a game's program on this machine.

use std::path::{Path, PathBuf};

use crate::games::installed::{flatpak::Flatpak, steam};

/// Debian puts games here, and leaves it out of some users' `PATH`.
const GAME_FOLDERS: &[&str] = if cfg!(unix) { &["/usr/games", "/usr/local/games"] } else { &[] };

pub(in crate::games) struct Program {
    pub path: PathBuf,
    /// Where it starts. None is where Partyline did.
    pub folder: Option<PathBuf>,
    /// If it is set, the path is that of `flatpak` itself.
    pub flatpak: Option<Flatpak>,
}

/// A list of folders as one text could not hold one with a colon in its name.
fn find_in(folder: &Path, name: &Path) -> Option<PathBuf> {
    which::which_in(folder.join(name), None::<&str>, folder).ok()
}

/// Of the paths that a `*` stands for, the last, which is usually the newest version.
fn last_match(pattern: &str) -> Option<PathBuf> {
    glob::glob(&glob::Pattern::escape(pattern).replace("[*]", "*")).ok()?.flatten().last()
}

/// Reads `APP_ID/PATH`.
fn in_steam(text: &str) -> Option<PathBuf> {
    let (app_id, path) = text.split_once(['/', '\\'])?;
    Some(steam::folder_of(app_id.parse().ok()?)?.join(path))
}

impl Program {
    /// A relative path starts at `folder`, or else at `base`. The error says what is missing.
    pub fn find(name: &Path, folder: Option<&Path>, base: &Path) -> Result<Self, String> {
        if let Some(folder) = folder.filter(|folder| !folder.is_dir()) {
            return Err(format!("there is no folder {}", folder.display()));
        }

        let text = name.to_string_lossy();
        let missing = || format!("{text} was not found");
        match text.split_once(':') {
            Some(("flatpak", id)) => {
                let flatpak = Some(Flatpak::parse(id)).filter(Flatpak::is_installed);
                let flatpak = Some(flatpak.ok_or_else(missing)?);
                Ok(Self { flatpak, ..Self::find_file("flatpak".as_ref(), folder, base)? })
            }
            Some(("steam", rest)) => {
                Self::find_file(&in_steam(rest).ok_or_else(missing)?, folder, base)
            }
            _ if text.contains('*') && name.is_absolute() && !name.exists() => {
                Self::find_file(&last_match(&text).ok_or_else(missing)?, folder, base)
            }
            _ => Self::find_file(name, folder, base),
        }
    }

    fn find_file(name: &Path, folder: Option<&Path>, base: &Path) -> Result<Self, String> {
        let installed = || {
            let on_path = std::env::var_os("PATH").unwrap_or_default();
            let folders =
                std::env::split_paths(&on_path).chain(GAME_FOLDERS.iter().map(Into::into));
            let mut folders =
                folders.filter(|it| it.is_absolute() && name.components().count() == 1);
            Some(Self {
                path: folders.find_map(|it| find_in(&it, name))?,
                folder: None,
                flatpak: None,
            })
        };
        // Most games that are not installed system-wide look for their files where they are started.
        let by_path = |start: &Path| {
            let path = find_in(start, name)?;
            Some(Self { folder: path.parent().map(Into::into), path, flatpak: None })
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
        assert_eq!(folder_of(&base.path().join("Half-Life */game"), None), Some(own));
    }
}
