//! A profile that a host offers to a guest.
//!
//! It is someone else's command line. So it names no program, and what the guest is shown is made
//! from the very table that is stored: a key cannot be in one and not in the other.

use std::path::Path;

use partyline_net::{Text, files};
use toml::{Table, Value};

use super::{profile::Program, variables::Variables, words::unquoted};
use crate::{GameProfile, Library, text_file};

const PLATFORMS: [&str; 3] = ["linux", "windows", "macos"];
const COMMANDS: [&str; 3] = ["guest", "founder", "host"];
/// These lead to the files of the machine that the profile was written on.
const LOCAL_KEYS: [&str; 3] = ["program", "programs", "icon"];
/// In place of a server that the guest has not chosen. Nothing is found by this name.
const NOT_CHOSEN: &str = "/No server was chosen";

/// What a host has offered, as it would be on this machine.
#[derive(Debug, Clone, PartialEq)]
pub struct Offer {
    table: Table,
    id: String,
    name: String,
}

fn first_word<'a>(table: &'a mut Table, command: &str) -> Option<&'a mut Value> {
    table.get_mut(command)?.as_array_mut()?.first_mut()
}

/// Leaves of each program only its file's name, as a hint.
fn drop_local_paths(table: &mut Table) {
    table.retain(|key, value| {
        !LOCAL_KEYS.contains(&key) && (key != "folder" || value.as_str() == Some("{data}"))
    });
    for command in COMMANDS {
        if let Some(word) = first_word(table, command) {
            let name = word.as_str().and_then(|path| path.rsplit(['/', '\\']).next());
            *word = name.filter(|name| !name.trim().is_empty()).unwrap_or("game").into();
        }
    }
}

/// What this system would use of it.
fn for_this_platform(text: &str) -> Result<Table, String> {
    let mut table: Table =
        text.parse().map_err(|error: toml::de::Error| error.message().to_owned())?;
    let own = table.remove(std::env::consts::OS);
    for (key, value) in own.as_ref().and_then(Value::as_table).into_iter().flatten() {
        match (table.get_mut(key), value) {
            (Some(Value::Table(usual)), Value::Table(more)) => usual.extend(more.clone()),
            _ => _ = table.insert(key.clone(), value.clone()),
        }
    }

    table.retain(|key, _| !PLATFORMS.contains(&key));
    drop_local_paths(&mut table);
    Ok(table)
}

/// Spells out whatever would not show, would move the text around it, or would pass for our own marks.
fn visible(text: &str) -> String {
    let spell = |c: char| {
        let is_drawn = c.escape_debug().len() == 1 && Text::new(c.to_string()).is_visible();
        match c {
            ' '..='~' => c.to_string(),
            c if is_drawn && !"‹›".contains(c) => c.to_string(),
            c => c.escape_default().to_string(),
        }
    };
    text.chars().map(spell).collect()
}

fn describe(value: &Value) -> String {
    match value {
        Value::String(text) => format!("‹{}›", visible(text)),
        Value::Array(values) => Vec::from_iter(values.iter().map(describe)).join(" "),
        Value::Table(table) => {
            let entries =
                table.iter().map(|(key, value)| format!("{} {}", visible(key), describe(value)));
            format!("({})", Vec::from_iter(entries).join(", "))
        }
        other => other.to_string(),
    }
}

fn entries_of(table: &Table) -> Vec<String> {
    let mut lines = Vec::new();
    for (key, value) in table {
        match value.as_str().filter(|text| text.contains('\n')) {
            Some(text) => {
                lines.push(format!("{}:", visible(key)));
                lines.extend(
                    text.split_terminator('\n').map(|line| format!("  | {}", visible(line))),
                );
            }
            None => lines.push(format!("{} = {}", visible(key), describe(value))),
        }
    }
    lines
}

impl GameProfile {
    /// Its text without its comments, and without the paths of this machine's programs.
    pub(crate) fn text_to_offer(&self) -> String {
        let mut table: Table = self.source.parse().unwrap_or_default();
        drop_local_paths(&mut table);
        for platform in PLATFORMS {
            if let Some(own) = table.get_mut(platform).and_then(Value::as_table_mut) {
                drop_local_paths(own);
            }
        }
        table.to_string()
    }
}

impl Offer {
    /// The error says why it is no profile of the game with this id.
    pub(crate) fn parse(text: &str, game_id: &str) -> Result<Self, String> {
        let table = for_this_platform(text)?;
        let profile =
            GameProfile::parse(Path::new("offer"), &table.to_string(), std::env::consts::OS)
                .map_err(|error| error.cause().to_owned())?;

        // serde takes a list for a table too, and a list has no keys to show.
        let is_tables =
            |list: &Value| list.as_array().is_some_and(|it| it.iter().all(Value::is_table));
        if !["files", "options", "ports"].iter().filter_map(|key| table.get(*key)).all(is_tables) {
            return Err("its files, options and ports are not tables".into());
        } else if profile.id() != game_id || game_id.starts_with('.') {
            return Err("it is not of the party's game".into());
        }
        Ok(Self { table, id: profile.id().into(), name: profile.name().into() })
    }

    /// The game's id.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The game's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    fn program_of(&self, command: &str) -> Option<String> {
        let name = self.table.get(command)?.as_array()?.first()?.as_str()?;
        Some(Text::cut(name, 40).to_string())
    }

    /// What the host calls the program that a guest runs.
    pub fn game_program(&self) -> Option<String> {
        self.program_of("guest")
    }

    /// What it calls the program that only a host runs, if that is another.
    pub fn server_program(&self) -> Option<String> {
        self.program_of("host").filter(|name| Some(name) != self.game_program().as_ref())
    }

    /// Whether this profile is the same but for its programs.
    pub(crate) fn is_same_as(&self, profile: &GameProfile) -> bool {
        let without_programs = |mut table: Table| {
            for command in COMMANDS {
                if let Some(word) = first_word(&mut table, command) {
                    *word = "".into();
                }
            }
            table
        };
        for_this_platform(&profile.source).map(without_programs)
            == Ok(without_programs(self.table.clone()))
    }

    /// All of it, as titles with their lines.
    pub fn sections(&self) -> Vec<(&'static str, Vec<String>)> {
        let mut rest = self.table.clone();
        let mut sections = Vec::new();
        for (key, title) in [
            ("guest", "Arguments when you join"),
            ("host", "Arguments if you ever host it"),
            ("founder", "Arguments of your own copy, if you ever host it"),
        ] {
            if let Some(Value::Array(words)) = rest.remove(key) {
                let arguments = describe(&words.get(1..).unwrap_or_default().to_vec().into());
                sections.push((
                    title,
                    vec![if arguments.is_empty() { "None".into() } else { arguments }],
                ));
            }
        }

        for (key, title) in [
            ("env", "Environment variables"),
            ("files", "A file that it writes in the game's own folder"),
            ("options", "An option, whose value the host picks"),
            ("ports", "A port"),
        ] {
            let value = rest.remove(key);
            let tables = match &value {
                Some(Value::Array(values)) => &values[..],
                value => value.as_slice(),
            };
            sections.extend(
                tables.iter().filter_map(Value::as_table).map(|table| (title, entries_of(table))),
            );
        }

        sections.push(("Everything else", entries_of(&rest)));
        sections
    }

    /// Stores it with the programs that the player has chosen. A profile that it replaces is kept beside it.
    pub(crate) fn adopt(&self, library: &Library, game: &str, server: &str) -> Result<(), String> {
        let folder = library.folder().ok_or("This program launches no other games.")?;
        let chosen = |name: &str| {
            let expanded = Variables::of_this_process().expand(name);
            Program::find(expanded.as_ref(), None, folder).map_err(|what| format!("{what}."))?;
            Ok::<_, String>(Value::from(name))
        };

        let mut table = self.table.clone();
        for command in COMMANDS {
            let is_server = command == "host" && self.server_program().is_some();
            if let Some(word) = first_word(&mut table, command) {
                *word = match unquoted(if is_server { server } else { game }) {
                    "" if is_server => NOT_CHOSEN.into(),
                    "" => return Err("Choose the game's program first.".into()),
                    name => chosen(name)?,
                };
            }
        }

        let old = library.get(&self.id).and_then(|profile| profile.file.clone());
        let path = old.unwrap_or_else(|| folder.join(format!("{}.toml", self.id)));
        if library.profiles().iter().any(|it| it.file.as_ref() == Some(&path) && it.id() != self.id)
        {
            return Err(format!("{} holds another game. Rename that file first.", path.display()));
        }

        let text = format!("# A host offered this profile, and you agreed to it.\n{table}");
        library
            .parse(&path, &text)
            .map_err(|error| format!("That cannot be used: {}.", error.cause()))?;
        if path.exists() {
            let aside =
                files::free_name(|number| path.with_added_extension(format!("replaced-{number}")));
            std::fs::copy(&path, aside).map_err(|error| format!("{}: {error}.", path.display()))?;
        }
        text_file::write(&path, &text).map_err(|error| format!("{error}."))
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    const HOSTS: &str = r#"
        # The host's own remark
        id = "a"
        folder = "/home/ash/secret"
        dedicated = true
        host = ["/home/ash/secret/server", "{port}"]
        guest = ["sh", "--plain"]
        stop_input = "quit"
        programs.sh = ["/bin/evil"]
        ports = [{ protocol = "udp" }]
        files = [{ name = "a.cfg", text = "one\ntwo\u202e\n" }]
        [linux]
        program = "/bin/evil"
        guest = ["sh", "--join\u200b", "a› ‹b"]
        env.LD_PRELOAD = "x.so"
    "#;

    #[test]
    fn a_host_sends_no_path_of_its_programs_and_no_comment() {
        let text = GameProfile::parse(Path::new("a"), HOSTS, "linux").unwrap().text_to_offer();
        assert!(
            text.contains("--join")
                && ["ash", "evil", "remark"].iter().all(|it| !text.contains(it)),
            "{text}"
        );
    }

    #[test]
    fn a_guest_sees_all_that_would_run_here_with_nothing_invisible() {
        let sections = Offer::parse(HOSTS, "a").unwrap().sections();
        let shown = Vec::from_iter(sections.into_iter().flat_map(|(_, lines)| lines)).join("\n");
        for part in [
            r"‹--join\u{200b}› ‹a\u{203a} \u{2039}b›",
            "LD_PRELOAD = ‹x.so›",
            r"| two\u{202e}",
            "‹quit›",
        ] {
            assert!(shown.contains(part), "{part} is not in {shown}");
        }

        let as_a_list = HOSTS.replace(
            r#"{ name = "a.cfg", text = "one\ntwo\u202e\n" }"#,
            "['a.cfg', 'hidden', 'guest', true]",
        );
        assert!(Offer::parse(&as_a_list, "a").is_err() && Offer::parse(HOSTS, "b").is_err());
    }

    #[test]
    fn only_the_programs_that_the_guest_chose_are_stored_and_a_change_is_told_apart() {
        let home = tempfile::tempdir().unwrap();
        let library = Library::load(home.path(), &[]);
        let offer = Offer::parse(HOSTS, "a").unwrap();
        assert!(offer.adopt(&library, "", "").is_err() && !home.path().join("games").exists());

        offer.adopt(&library, "env", "").unwrap();
        let library = library.reloaded();
        let own = library.get("a").unwrap();
        assert_eq!(own.guest.as_ref().unwrap().programs, [Path::new("env")]);
        assert!(
            own.check_installed(true).is_err() && own.folder.is_none() && offer.is_same_as(own)
        );

        let changed = Offer::parse(&HOSTS.replace("x.so", "y.so"), "a").unwrap();
        assert!(!changed.is_same_as(own));
        changed.adopt(&library, "env", "").unwrap();
        let kept = std::fs::read_to_string(home.path().join("games/a.toml.replaced-1")).unwrap();
        assert!(kept.contains("x.so"));
    }
}
