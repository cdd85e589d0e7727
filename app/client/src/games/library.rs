//! The profiles that this machine has: those in the `games` folder, and those that are built in.

use std::path::{Path, PathBuf};

use partyline_net::{Protocol, SessionError};
use toml::{Table, Value};

use crate::{FileError, GameProfile, text_file};

const MOST_FILES: usize = 512;

/// The game profiles that this machine has.
#[derive(Debug, Clone, Default)]
pub struct Library {
    folder: Option<PathBuf>,
    built_in: &'static [&'static str],
    profiles: Vec<GameProfile>,
    problems: Vec<FileError>,
}

/// What the window asks of a game that is being added.
#[derive(Clone)]
pub struct NewGame {
    /// The game's name.
    pub name: String,
    /// The program to run.
    pub program: String,
    /// The host's arguments, as one line.
    pub host_arguments: String,
    /// A guest's arguments, as one line.
    pub guest_arguments: String,
    /// The protocol of its port.
    pub protocol: Protocol,
    /// The port's number, or nothing if the game can be told one.
    pub number: String,
}

/// Notepad adds `.txt` to a name where nobody sees it.
fn is_profile(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    !name.starts_with('.')
        && (name.ends_with(".toml") || name.ends_with(".toml.txt"))
        && path.is_file()
}

/// Splits at spaces outside double quotes. A backslash is text, since Windows paths have them.
pub(super) fn split_arguments(text: &str) -> Vec<String> {
    let mut is_quoted = false;
    let is_gap = |c: char| {
        is_quoted ^= c == '"';
        c.is_whitespace() && !is_quoted
    };
    text.split(is_gap).filter(|word| !word.is_empty()).map(|word| word.replace('"', "")).collect()
}

impl Library {
    /// Reads the `games` folder under `home`. A file there takes the place of a built-in text with its id.
    pub fn load(home: &Path, built_in: &'static [&'static str]) -> Self {
        Self { folder: Some(home.join("games")), built_in, ..Self::default() }.reloaded()
    }

    pub(crate) fn reloaded(&self) -> Self {
        let mut library =
            Self { folder: self.folder.clone(), built_in: self.built_in, ..Self::default() };
        let Some(folder) = &self.folder else { return library };
        let parse = |path: &Path, text: &str| GameProfile::parse(path, text, std::env::consts::OS);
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
                let profile = parse(path, &text)?;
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
            match parse(&folder.join("(built in)"), text) {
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

    /// Writes a new profile. Its id comes from its name, so friends who add the same name match.
    pub fn add(&self, new: &NewGame) -> Result<PathBuf, String> {
        let folder = self.folder.as_ref().ok_or("This program launches no other games.")?;
        let name = new.name.trim();
        let program = new.program.trim().trim_matches('"');
        if name.is_empty() || program.is_empty() {
            return Err("A game needs a name and a program.".into());
        }

        // A name in another script is spelled by its code points.
        let spell =
            |c: char| if c.is_ascii() { c.to_string() } else { format!("{:x}", u32::from(c)) };
        let words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let id: String =
            words.collect::<Vec<_>>().join("-").to_lowercase().chars().map(spell).collect();
        let id = if id.is_empty() {
            "game"
        } else {
            &id[..id.len().min(partyline_net::limits::NAME_CHARS)]
        };

        let path = folder.join(format!("{id}.toml"));
        if self.get(id).is_some() || path.exists() {
            return Err(format!(
                "There is already a game with the id `{id}`. Choose another name."
            ));
        }

        let mut port =
            Table::from_iter([("protocol".into(), new.protocol.to_string().to_lowercase().into())]);
        if !new.number.trim().is_empty() {
            port.insert(
                "number".into(),
                new.number
                    .trim()
                    .parse::<i64>()
                    .map_err(|_| "The port is a number, or empty.")?
                    .into(),
            );
        }

        let command = |arguments| {
            Value::from([vec![program.to_owned()], split_arguments(arguments)].concat())
        };
        let table = Table::from_iter([
            ("id".into(), id.into()),
            ("name".into(), name.into()),
            ("host".into(), command(&new.host_arguments)),
            ("guest".into(), command(&new.guest_arguments)),
            ("ports".into(), vec![port].into()),
        ]);

        let text = table.to_string();
        GameProfile::parse(&path, &text, std::env::consts::OS)
            .map_err(|error| format!("That cannot be used: {}.", error.cause()))?;
        text_file::write(&path, &text).map(|()| path).map_err(|error| format!("{error}."))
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
            ("name = \"C", "nmae = \"C", 2, "`nmae`"),
            ("[\"x\", \"{port}\", 5]", "\"x {port}\"", 3, "expected a sequence"),
            ("[[ports]]", "[ports]", 5, "double brackets"),
            ("id =", "max_players = \"4\"\nid =", 1, "without quotes"),
            ("name = \"game\"", "number = 70000", 6, "1 to 65535"),
            ("\"a\"", "\"a b\"", 1, "no space"),
            ("id =", "stop_signal = 'KILL'\nid =", 1, "TERM, INT"),
            ("id =", "stop_seconds = 0\nid =", 1, "1 to 3600"),
            ("id =", "network = 'vpn'\nid =", 1, "ports or private"),
            ("id =", "ready_text = ' '\nid =", 1, "1 to 200"),
            ("name = \"game\"", "follows = 'game'", 6, "no port above"),
            ("name = \"game\"", "offset = 1", 6, "needs `follows`"),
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
        assert_eq!((on("linux").host.unwrap().program, on("linux").folder), ("x".into(), None));
        assert_eq!(on("windows").host.unwrap().program, Path::new(r"C:\Games\x.exe"));
        assert!(on("windows").folder.unwrap().ends_with("data"));
    }

    #[test]
    fn an_added_game_loads_and_is_never_overwritten() {
        let (library, _home) = library_of(&[]);
        let new = NewGame {
            name: "My \"Game\" 2".into(),
            program: "not installed".into(),
            host_arguments: r#"-map "C:\a b" -port {port}"#.into(),
            guest_arguments: String::new(),
            protocol: Protocol::Tcp,
            number: String::new(),
        };

        library.add(&new).unwrap();
        assert!(library.add(&new).unwrap_err().contains("already a game"));

        let library = library.reloaded();
        let profile = library.get("my-game-2").unwrap();
        let path = crate::games::template::Template::parse(r"C:\a b", &[], &[]).unwrap();
        assert_eq!(profile.host.as_ref().unwrap().arguments[1], path);
        assert!(profile.is_joined_from_its_menu() && profile.check_installed(true).is_err());
    }
}
