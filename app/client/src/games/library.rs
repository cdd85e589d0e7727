//! The profiles that this machine has: those in the `games` folder, and those that are built in.

use std::path::{Path, PathBuf};

use partyline_net::{SessionError, files};

use crate::{FileError, GameProfile, text_file};

const MOST_FILES: usize = 512;

/// The game profiles that this machine has.
#[derive(Debug, Clone, Default)]
pub struct Library {
    folder: Option<PathBuf>,
    /// Where each game has a folder of its own.
    data: PathBuf,
    built_in: &'static [&'static str],
    profiles: Vec<GameProfile>,
    problems: Vec<FileError>,
}

/// Notepad adds `.txt` to a name where nobody sees it.
fn is_profile(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    !name.starts_with('.')
        && (name.ends_with(".toml") || name.ends_with(".toml.txt"))
        && path.is_file()
}

/// An id may be `..`.
fn data_folder(all: &Path, id: &str) -> PathBuf {
    all.join(if id.starts_with('.') { format!("+{id}") } else { id.into() })
}

impl Library {
    /// Reads the `games` folder under `home`. A file there takes the place of a built-in text with its id.
    pub fn load(home: &Path, built_in: &'static [&'static str]) -> Self {
        Self { folder: Some(home.join("games")), built_in, ..Self::default() }.reloaded()
    }

    /// Each player has their own, so that two copies on one machine never share a game's files.
    pub(crate) fn keep_data_in(&mut self, folder: &Path) {
        self.data = std::path::absolute(folder).unwrap_or_else(|_| folder.into());
        for profile in &mut self.profiles {
            profile.data = data_folder(&self.data, profile.id());
        }
    }

    pub(super) fn parse(&self, path: &Path, text: &str) -> Result<GameProfile, FileError> {
        let mut profile = GameProfile::parse(path, text, std::env::consts::OS)?;
        profile.data = data_folder(&self.data, profile.id());
        Ok(profile)
    }

    pub(crate) fn reloaded(&self) -> Self {
        let mut library = Self { profiles: Vec::new(), problems: Vec::new(), ..self.clone() };
        let Some(folder) = &self.folder else { return library };

        let listing = std::fs::read_dir(folder);
        let trouble =
            listing.as_ref().err().filter(|error| error.kind() != std::io::ErrorKind::NotFound);
        library.problems.extend(trouble.map(|error| FileError::new(folder, None, error)));

        let mut paths: Vec<_> = listing
            .into_iter()
            .flatten()
            .flatten()
            .map(|file| file.path())
            .filter(|path| is_profile(path))
            .collect();
        paths.sort();

        if paths.len() > MOST_FILES {
            library.problems.push(FileError::new(
                folder,
                None,
                format!("only the first {MOST_FILES} profiles are read"),
            ));
        }

        for path in paths.iter().take(MOST_FILES) {
            let read = text_file::read_text(path).and_then(|text| {
                let profile = self.parse(path, &text)?;
                let Some(first) = library.get(profile.id()).and_then(|first| first.file.as_ref())
                else {
                    return Ok(profile);
                };

                let line = text
                    .lines()
                    .position(|line| line.trim_start().starts_with("id"))
                    .map(|at| at + 1);
                Err(FileError::new(
                    path,
                    line,
                    format!(
                        "{} has the id `{}` too, and is the one in use",
                        first.display(),
                        profile.id()
                    ),
                ))
            });

            read.map_or_else(
                |error| library.problems.push(error),
                |profile| library.profiles.push(profile),
            );
        }

        for text in self.built_in {
            match self.parse(&folder.join("(built in)"), text) {
                Ok(profile) if library.get(profile.id()).is_some() => {}
                Ok(mut profile) => {
                    profile.file = None;
                    library.profiles.push(profile);
                }
                Err(error) => library.problems.push(error),
            }
        }

        library.profiles.sort_by_key(|it| (it.is_started_by_hand(), it.name().to_lowercase()));
        library
    }

    /// Takes out a profile that could never be hosted, because the program's own game has its id.
    pub(crate) fn reserve_id(&mut self, id: &str) {
        for profile in self.profiles.extract_if(.., |profile| profile.id() == id) {
            let cause = format!("the id `{id}` is that of this program's own game");
            self.problems.push(FileError::new(&profile.file.unwrap_or_default(), None, cause));
        }
    }

    /// The profiles, by name.
    pub fn profiles(&self) -> &[GameProfile] {
        &self.profiles
    }

    /// What is wrong with each file that did not load.
    pub fn problems(&self) -> &[FileError] {
        &self.problems
    }

    /// Where the player's own profiles are.
    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    /// The profile with this id, in any letter case.
    pub fn get(&self, id: &str) -> Option<&GameProfile> {
        self.profiles.iter().find(|profile| profile.id().eq_ignore_ascii_case(id.trim()))
    }

    /// As [`get`](Self::get), with an error that lists the games and the files that did not load.
    pub fn require(&self, id: &str) -> Result<&GameProfile, SessionError> {
        self.get(id).ok_or_else(|| {
            let ids: Vec<_> = self.profiles.iter().map(GameProfile::id).collect();
            let problems: String =
                self.problems.iter().map(|problem| format!(" Not loaded: {problem}.")).collect();
            SessionError::Invalid(
                format!("There is no game `{id}`. The profiles are: {}.{problems}", ids.join(", "))
                    .into(),
            )
        })
    }

    /// Takes a game's profile out of use, and gives the name that its file has now. Its worlds stay.
    pub(crate) fn remove(&self, id: &str) -> Result<PathBuf, SessionError> {
        let invalid = |why: String| SessionError::Invalid(why.into());
        let profile = self.require(id)?;
        let path = profile
            .file
            .as_ref()
            .ok_or_else(|| invalid(format!("{} is built in.", profile.name())))?;

        let aside =
            files::free_name(|number| path.with_added_extension(format!("removed-{number}")));
        files::rename(path, &aside)
            .map_err(|error| invalid(format!("{}: {error}.", path.display())))?;
        Ok(aside)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PLAIN: &str = "id = \"a\"\nname = \"Caf\u{e9}\"\nhost = [\"x\", \"{port}\", 5]\n\n[[ports]]\nname = \"game\"\nprotocol = \"UDP\"\n";

    fn library_of(files: &[(&str, Vec<u8>)]) -> (Library, tempfile::TempDir) {
        let home = tempfile::Builder::new().prefix("with space").tempdir().unwrap();
        std::fs::create_dir(home.path().join("games")).unwrap();
        for (name, bytes) in files {
            std::fs::write(home.path().join("games").join(name), bytes).unwrap();
        }
        (Library::load(home.path(), &[]), home)
    }

    #[test]
    fn a_profile_loads_however_it_was_saved() {
        let dos = format!("\u{feff}{}", PLAIN.replace('\n', "\r\n"));
        let notepad = dos.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for file in
            [("a.toml", PLAIN.into()), ("A.TOML", dos.into_bytes()), ("a.toml.txt", notepad)]
        {
            let (library, _home) = library_of(&[file]);
            assert_eq!(library.require("A").unwrap().name(), "Caf\u{e9}");
        }
    }

    #[test]
    fn a_mistake_names_its_file_line_and_cause_and_the_others_still_load() {
        for (right, wrong, line, cause) in [
            ("UDP", "sctp", 7, "udp or tcp"),
            ("{port}", "{prot}", 3, "no placeholder `{prot}`"),
            ("{port}", "-p", 5, "never told this port"),
            ("\"x\"", r#""C:\Games\x.exe""#, 3, "single quotes"),
            ("\"x\"", r#""C:\new\thing.exe""#, 3, "single quotes"),
            ("\"x\"", "\"{name}\"", 3, "the program itself"),
            ("name = \"C", "nmae = \"C", 2, "`nmae` here. It may be `name`"),
            ("[\"x\", \"{port}\", 5]", "\"x {port}\"", 3, "expected a sequence"),
            ("[[ports]]", "[ports]", 5, "double brackets"),
            ("id =", "max_players = \"4\"\nid =", 1, "without quotes"),
            ("name = \"game\"", "number = 70000", 6, "1 to 65535"),
            ("\"a\"", "\"a b\"", 1, "no space"),
            ("id =", "stop_signal = 'KILL'\nid =", 1, "TERM, INT"),
            ("id =", "stop_seconds = 0\nid =", 1, "1 to 3600"),
            ("id =", "network = 'vpn'\nid =", 1, "ports, private or open"),
            ("id =", "ready_text = ' '\nid =", 1, "1 to 200"),
            ("name = \"game\"", "follows = 'game'", 6, "no port above"),
            ("name = \"game\"", "offset = 1", 6, "needs `follows`"),
            ("id =", "keep_server = true\nid =", 1, "`dedicated = true`"),
            (", 5]", ", { when = 'map', then = [] }]", 3, "`map` is no option"),
            (", 5]", ", { if = 'map' }]", 3, "with `unless`"),
            ("[[ports]]", "[[files]]\nname = '../x'\ntext = ''\n[[ports]]", 6, "inside `{data}`"),
            ("[[ports]]", "[[files]]\nname = '/x'\ntext = ''\n[[ports]]", 6, "inside `{data}`"),
            ("[[ports]]", "[[options]]\nname = 'x'\n[[ports]]", 5, "needs `values`"),
            (
                "[[ports]]",
                "guest = ['x', '{option.x}']\n[[options]]\nname = 'x'\ntext = true\n[[ports]]",
                6,
                "never reaches a guest's",
            ),
            ("", "", 1, "has the id `a` too"),
        ] {
            let (library, _home) = library_of(&[
                ("a.toml", PLAIN.into()),
                ("b.toml", PLAIN.replacen(right, wrong, 1).into()),
            ]);
            let problem = library.problems()[0].to_string();
            assert!(
                problem.contains(&format!("b.toml, line {line}: ")) && problem.contains(cause),
                "{problem}"
            );
            assert_eq!(library.profiles().len(), 1);
        }
    }

    #[test]
    fn a_platform_has_its_own_program_and_folder() {
        let text = format!("{PLAIN}[windows]\nprogram = 'C:\\Games\\x.exe'\nfolder = 'data'\n");
        let on = |platform| GameProfile::parse(Path::new("a.toml"), &text, platform).unwrap();
        assert_eq!(
            (on("linux").host.unwrap().programs, on("linux").folder),
            (vec!["x".into()], None)
        );
        assert_eq!(on("windows").host.unwrap().programs, [Path::new(r"C:\Games\x.exe")]);
        assert!(on("windows").folder.unwrap().ends_with("data"));
    }
}
