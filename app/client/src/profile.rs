//! Profiles: a player's key, settings and saves. A running copy locks its own, so a second copy on
//! the same machine is simply another player.

use partyline_net::OrLog;
use std::{
    fs::{self, File, TryLockError},
    path::{Path, PathBuf},
};

use partyline_net::{Identity, PlayerKey, Settings, files, people::Contact};

use crate::{
    FileError, Preferences,
    contacts::{self, Contacts},
    text_file,
};

const KEY_FILE_HEADER: &str = "partyline identity 1";
const SETTINGS_FILE: &str = "settings.toml";
const MOST_COPIES: usize = 256;

/// Partyline's folder: `PARTYLINE_HOME`, or else the platform's.
pub fn home() -> Result<PathBuf, FileError> {
    let platform = || {
        directories::ProjectDirs::from("", "", "partyline")
            .map(|folders| folders.data_dir().to_owned())
    };

    let chosen =
        std::env::var_os("PARTYLINE_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
    chosen.or_else(platform).ok_or_else(|| {
        FileError::new(
            Path::new("PARTYLINE_HOME"),
            None,
            "there is no home folder, so set this variable",
        )
    })
}

/// One player's files.
#[derive(Debug)]
pub struct Profile {
    name: String,
    folder: PathBuf,
    identity: Identity,
    preferences: Preferences,
    contacts_file: Contacts,
    contacts: Vec<Contact>,
    warnings: Vec<String>,
    _lock: File,
}

impl Profile {
    /// Opens the profile with this name, or else the first that no running copy has locked. A new
    /// one is made if need be.
    pub fn open(home: &Path, name: Option<&str>) -> Result<Self, FileError> {
        let profiles = home.join("profiles");
        if let Some(name) = name {
            let is_plain = |c: char| c.is_alphanumeric() || " -_.".contains(c);
            if name.is_empty()
                || name.len() > 64
                || name.starts_with(['.', ' '])
                || !name.chars().all(is_plain)
            {
                return Err(FileError::new(
                    &profiles,
                    None,
                    format!(
                        "{name:?} is not a profile name: use letters, digits, spaces and dashes"
                    ),
                ));
            }

            let in_use = || {
                FileError::new(
                    &profiles.join(name),
                    None,
                    "another copy is using this profile. Close it, or choose another",
                )
            };
            return Self::try_open(&profiles, name, name)?.ok_or_else(in_use);
        }

        let mut numbered = (1..=MOST_COPIES).map(|number| {
            Self::try_open(&profiles, &format!("player-{number}"), &format!("Player {number}"))
        });
        numbered
            .find_map(Result::transpose)
            .unwrap_or_else(|| Err(FileError::new(&profiles, None, "every profile is in use")))
    }

    /// Reads the settings of this profile or of the first, though a running copy may have it. Also
    /// gives a warning for each thing in the file that is not used as it was written.
    pub fn peek_at_preferences(home: &Path, name: Option<&str>) -> (Preferences, Vec<String>) {
        Preferences::load(
            &home.join("profiles").join(name.unwrap_or("player-1")).join(SETTINGS_FILE),
        )
    }

    /// The name of the profile that has this key.
    pub fn with_key(home: &Path, key: PlayerKey) -> Option<String> {
        let has_key = |folder: &fs::DirEntry| {
            let text = text_file::read(&folder.path().join("identity.key")).ok().flatten();
            text.as_deref().and_then(parse_identity).is_some_and(|identity| identity.key() == key)
        };
        fs::read_dir(home.join("profiles"))
            .ok()?
            .flatten()
            .find(has_key)?
            .file_name()
            .into_string()
            .ok()
    }

    fn try_open(profiles: &Path, name: &str, player_name: &str) -> Result<Option<Self>, FileError> {
        let folder = profiles.join(name);
        let failed = |error| FileError::new(&folder, None, error);
        let lock = fs::create_dir_all(&folder)
            .and_then(|()| File::create(folder.join("lock")))
            .map_err(failed)?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(error)) => return Err(failed(error)),
        }
        sweep(&folder);

        let mut warnings = Vec::new();
        let identity = load_identity(&folder.join("identity.key"), &mut warnings)?;
        let (mut preferences, about_settings) = Preferences::load(&folder.join(SETTINGS_FILE));
        if preferences.name.trim().is_empty() {
            preferences.name = player_name.into();
        }
        let (contacts_file, contacts, about_contacts) =
            Contacts::load(&folder.join("friends.toml"), identity.key());
        // Someone who was blocked must not get to see this player.
        preferences.visible_nearby &= contacts_file.is_known;
        warnings.extend(about_settings);
        warnings.extend(about_contacts);

        Ok(Some(Self {
            contacts,
            name: name.into(),
            folder,
            identity,
            preferences,
            contacts_file,
            warnings,
            _lock: lock,
        }))
    }

    /// The profile's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The key by which others know this player.
    pub fn key(&self) -> PlayerKey {
        self.identity.key()
    }

    /// Where its files are.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The folder that all profiles are in, with the captures and the games.
    pub fn home(&self) -> &Path {
        self.folder.ancestors().nth(2).unwrap_or(&self.folder)
    }

    /// The settings that last.
    pub fn preferences(&self) -> &Preferences {
        &self.preferences
    }

    /// The settings for this player's session.
    pub fn settings(&self) -> Settings {
        let mut settings = Settings::new(&self.preferences.name);
        settings.identity = self.identity.clone();
        self.preferences.apply_to(&mut settings);
        settings
    }

    pub(crate) fn knows_who_is_blocked(&self) -> bool {
        self.contacts_file.is_known
    }

    /// The contacts as they were stored, for [`Session::set_contacts`](partyline_net::Session::set_contacts).
    pub fn take_contacts(&mut self) -> Vec<Contact> {
        std::mem::take(&mut self.contacts)
    }

    pub(crate) fn store_contacts(&mut self, contacts: &[Contact]) -> Result<(), FileError> {
        let aside = self.contacts_file.store(contacts)?;
        self.warn_of_kept_file(aside);
        Ok(())
    }

    /// Takes what there is to say about the profile's files. A controller shows these by itself.
    pub fn take_warnings(&mut self) -> Vec<String> {
        std::mem::take(&mut self.warnings)
    }

    pub(crate) fn set_preferences(&mut self, preferences: Preferences) -> Result<(), FileError> {
        let before = std::mem::replace(&mut self.preferences, preferences);
        let aside = self.preferences.store(&before, &self.folder.join(SETTINGS_FILE))?;
        self.warn_of_kept_file(aside);
        Ok(())
    }

    fn warn_of_kept_file(&mut self, aside: Option<PathBuf>) {
        if let Some(aside) = aside {
            self.warnings
                .push(format!("The file that could not be read is kept as {}.", aside.display()));
        }
    }
}

/// Deletes the temporary files that a killed copy left. The profile's lock is held, so in its own
/// folders those that the first release named `.tmp` and six characters are abandoned too.
fn sweep(profile: &Path) {
    for folder in [profile, &profile.join("saves"), &profile.join("logs")] {
        files::sweep(folder);
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let name = entry.file_name();
            let random = name.to_str().and_then(|name| name.strip_prefix(".tmp"));
            if random.is_some_and(|random| {
                random.len() == 6 && random.chars().all(|c| c.is_ascii_alphanumeric())
            }) {
                fs::remove_file(entry.path()).or_log("delete a temporary file");
            }
        }
    }

    for shared in ["captures", "games"] {
        files::sweep(&profile.join("../..").join(shared));
    }
}

fn parse_identity(text: &str) -> Option<Identity> {
    contacts::read_hex(text.trim().strip_prefix(KEY_FILE_HEADER)?.trim()).map(Identity::from_secret)
}

fn load_identity(path: &Path, warnings: &mut Vec<String>) -> Result<Identity, FileError> {
    if path.exists() {
        let bytes = fs::read(path).map_err(|error| FileError::new(path, None, error))?;
        if let Some(identity) = text_file::decode(&bytes).as_deref().and_then(parse_identity) {
            return Ok(identity);
        }

        let aside = text_file::keep_aside(path)?;
        warnings.push(format!(
            "The key file was damaged, and is kept as {}. Hosts will see a new player.",
            aside.display()
        ));
    }

    create_identity(path)
}

/// The identity of the relay that runs from this folder. Its URL depends on it, so a damaged one is not replaced.
pub fn relay_identity(home: &Path) -> Result<Identity, FileError> {
    let path = home.join("relay.key");
    let Some(text) = text_file::read(&path)? else {
        fs::create_dir_all(home).map_err(|error| FileError::new(home, None, error))?;
        return create_identity(&path);
    };

    let why = "it is damaged. Restore it, or delete it to get a new URL";
    parse_identity(&text).ok_or_else(|| FileError::new(&path, None, why))
}

fn create_identity(path: &Path) -> Result<Identity, FileError> {
    let identity = Identity::generate();
    let hex: String = identity.secret().iter().map(|byte| format!("{byte:02x}")).collect();
    text_file::write(path, &format!("{KEY_FILE_HEADER}\n{hex}\n")).map(|()| identity)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_second_copy_takes_the_next_profile_and_a_key_lasts() {
        let home = tempfile::tempdir().unwrap();
        let first = Profile::open(home.path(), None).unwrap();
        let second = Profile::open(home.path(), None).unwrap();
        assert_eq!([first.settings().name, second.settings().name], ["Player 1", "Player 2"]);

        assert!(
            Profile::open(home.path(), Some("player-2"))
                .unwrap_err()
                .to_string()
                .contains("another copy")
        );

        assert!(Profile::open(home.path(), Some("../elsewhere")).is_err());
        let key = first.identity.key();
        assert_ne!(key, second.identity.key());
        drop(first);
        assert_eq!(Profile::open(home.path(), None).unwrap().identity.key(), key);
    }

    fn with_files(files: &[(&str, &str)]) -> (tempfile::TempDir, Profile) {
        let home = tempfile::tempdir().unwrap();
        let folder = home.path().join("profiles/ash");
        fs::create_dir_all(&folder).unwrap();
        for (name, text) in files {
            fs::write(folder.join(name), text).unwrap();
        }

        let profile = Profile::open(home.path(), Some("ash")).unwrap();
        (home, profile)
    }

    /// These are the first release's formats. Every later one must open them.
    #[test]
    fn files_of_format_1_open_and_unknown_settings_are_kept() {
        let key = format!("partyline identity 1\n{}\n", "07".repeat(32));
        let (_home, mut profile) = with_files(&[
            ("identity.key", &key),
            ("settings.toml", "format = 1\nname = \"Ash\"\ntimeout_seconds = 30\nvolume = 3\n"),
        ]);
        assert_eq!(
            (profile.identity.secret(), profile.settings().timeout.as_secs()),
            ([7; 32], 30)
        );

        assert!(
            profile.take_warnings()[0]
                .ends_with("line 4: there is no setting `volume`, so it is ignored")
        );

        let mut changed = profile.preferences().clone();
        changed.overlay = false;
        profile.set_preferences(changed).unwrap();
        assert!(
            fs::read_to_string(profile.folder().join("settings.toml"))
                .unwrap()
                .contains("volume = 3")
        );
    }

    #[test]
    fn a_damaged_key_is_kept_and_what_a_kill_left_is_swept() {
        let (_home, mut profile) = with_files(&[
            ("identity.key", "oops"),
            (".tmpAbc123", "half"),
            (".partyline-tmp-Abc123", "half"),
        ]);
        assert!(profile.take_warnings()[0].contains("identity.key.damaged-1"));

        let mut names: Vec<_> =
            fs::read_dir(profile.folder()).unwrap().map(|file| file.unwrap().file_name()).collect();
        names.sort();
        assert_eq!(names, ["identity.key", "identity.key.damaged-1", "lock"]);
    }
}
