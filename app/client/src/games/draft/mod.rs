//! A profile as the window's form has it. Its mistakes are told in the form's words.

mod ports;

use std::path::{Path, PathBuf};

use partyline_net::{Protocol, limits};
use toml_edit::{Array, DocumentMut, Item, value};

use super::{
    Installed, private_lan,
    profile::Program,
    template::Template,
    variables::Variables,
    words::{self, unquoted},
};
use crate::{GameProfile, Library, text_file};
use ports::Port;
pub use ports::describe_ports;

/// A host may have to go through the game's menus before it listens.
const LISTEN_SECONDS: i64 = 600;

/// What the form asks of a game.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Fields {
    /// The game's name.
    pub name: String,
    /// The program that every player runs.
    pub program: String,
    /// A separate server, or nothing.
    pub server: String,
    /// The host's arguments, as one line.
    pub host_arguments: String,
    /// A guest's arguments, as one line.
    pub guest_arguments: String,
    /// Whether it runs on the party's private LAN.
    pub is_lan: bool,
    /// Such as `UDP 2456, TCP 2457`.
    pub ports: String,
}

/// A game that is being added or edited.
#[derive(Debug, Clone, Default)]
pub struct Draft {
    /// As they stand in the form.
    pub fields: Fields,
    /// Whether its commands are more than a form can show, and so stay as they are.
    pub has_own_commands: bool,
    /// Whether a store's client starts the game.
    pub is_from_a_store: bool,
    /// Of a game that is being edited: its id, and its fields as they were read.
    before: Option<(String, Fields)>,
    /// Only what the form changes is written anew.
    document: DocumentMut,
}

/// Friends who add the same name get the same id.
fn id_for(name: &str) -> String {
    // A name in another script is spelled by its code points.
    let spell = |c: char| if c.is_ascii() { c.to_string() } else { format!("{:x}", u32::from(c)) };
    let words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let id: String = Vec::from_iter(words).join("-").to_lowercase().chars().map(spell).collect();
    if id.is_empty() { "game".into() } else { id[..id.len().min(limits::NAME_CHARS)].into() }
}

/// A command's program and its arguments, if they are plain words.
fn read_command(item: Option<&Item>) -> Option<(String, String)> {
    let word = |word: &toml_edit::Value| match word {
        toml_edit::Value::Integer(number) => Some(number.value().to_string()),
        other => other.as_str().map(Into::into),
    };
    let all: Vec<String> = item?.as_array()?.iter().map(word).collect::<Option<_>>()?;
    let (program, arguments) = all.split_first()?;
    Some((program.clone(), words::join(arguments)?))
}

fn command(program: &str, arguments: &str) -> Item {
    value(Array::from_iter(
        [unquoted(program).to_owned()].into_iter().chain(words::split(arguments)),
    ))
}

impl Draft {
    /// A new game that starts with this program.
    pub fn new(program: &Installed) -> Self {
        let arguments = words::join(&program.arguments).unwrap_or_default();
        let is_from_a_store = program.steam_folder.is_some();
        let mut document = DocumentMut::new();
        document["id"] = value("");
        document["name"] = value("");
        document["max_players"] = value(i64::from(limits::PARTY));
        document["late_join"] = value(true);
        document["listen_seconds"] = value(LISTEN_SECONDS);
        if let Some(icon) = &program.icon {
            document["icon"] = value(icon);
        }
        if let Some(folder) = &program.folder {
            document["folder"] = value(folder);
        }
        for (name, text) in &program.env {
            document["env"][name] = value(text);
        }

        let fields = Fields {
            name: program.name.clone(),
            program: program.program.clone(),
            host_arguments: arguments.clone(),
            guest_arguments: arguments,
            is_lan: !is_from_a_store && private_lan::check().is_ok(),
            ..Fields::default()
        };
        Self { fields, is_from_a_store, document, ..Self::default() }
    }

    /// A game as it is. Saving a built-in one makes a copy that takes its place.
    pub fn of(profile: &GameProfile) -> Self {
        let document: DocumentMut = profile.source.parse().unwrap_or_default();
        let host = read_command(document.get("host"));
        let guest = read_command(document.get("guest"));
        let own = document.get(std::env::consts::OS);
        let has_others = document.contains_key("founder")
            || ["program", "host", "guest"]
                .iter()
                .any(|key| own.and_then(|it| it.get(key)).is_some());
        let commands = host
            .zip(guest)
            .filter(|(host, guest)| !has_others && (profile.is_dedicated || host.0 == guest.0));

        let has_own_commands = commands.is_none();
        let ((server, host_arguments), (program, guest_arguments)) = commands.unwrap_or_default();
        let fields = Fields {
            name: profile.name().into(),
            program,
            server: if profile.is_dedicated { server } else { String::new() },
            host_arguments,
            guest_arguments,
            is_lan: profile.is_private,
            ports: describe_ports(profile.ports.iter().map(|port| (port.protocol, port.number))),
        };

        let before = Some((profile.id().into(), fields.clone()));
        Self { fields, has_own_commands, is_from_a_store: profile.is_launcher, before, document }
    }

    /// Whether the game is in the library already.
    pub fn is_an_edit(&self) -> bool {
        self.before.is_some()
    }

    /// Whether its ports could be learned by watching. One that the game is told would only show our own choice.
    pub fn can_learn_ports(&self) -> bool {
        ports::read(&self.fields.ports)
            .unwrap_or_default()
            .iter()
            .all(|(_, number)| number.is_some())
    }

    fn id(&self) -> String {
        self.before.as_ref().map_or_else(|| id_for(&self.fields.name), |(id, _)| id.clone())
    }

    /// The checks that a file's own words would explain badly.
    fn check_commands(&self, before: &Fields, ports: &[Port], base: &Path) -> Result<(), String> {
        let fields = &self.fields;
        if unquoted(&fields.program).is_empty() {
            return Err("Program: choose the game's program.".into());
        }

        let base = self.document.get("folder").is_none().then_some(base);
        for (label, name, was) in [
            ("Program", &fields.program, &before.program),
            ("Server", &fields.server, &before.server),
        ] {
            if let Some(base) = base.filter(|_| name != was && !unquoted(name).is_empty()) {
                let name = Variables::of_this_process().expand(unquoted(name));
                Program::find(name.as_ref(), None, base)
                    .map_err(|what| format!("{label}: {what}."))?;
            }
        }

        for (label, line) in
            [("To host", &fields.host_arguments), ("To join", &fields.guest_arguments)]
        {
            let names_own_parts =
                self.is_an_edit() && [".", "option"].iter().any(|it| line.contains(it));
            if line.matches('"').count() % 2 == 1 {
                return Err(format!("{label}: a quote is never closed."));
            } else if ports.is_empty() && (line.contains("{port}") || line.contains("{address}")) {
                return Err(format!(
                    "{label}: {{port}} and {{address}} need a port under Ports. The host's address alone is {{host}}."
                ));
            } else if !names_own_parts && Template::parse(line, &["game"], &[]).is_err() {
                return Err(format!(
                    "{label}: the words that can stand in braces are host, port, address, name, players and data."
                ));
            }
        }

        let is_told = ["{port", "{address"].iter().any(|word| fields.host_arguments.contains(word));
        if fields.ports != before.ports
            && ports.first().is_some_and(|(_, number)| number.is_none())
            && !is_told
        {
            return Err("Ports: give the port's number, or put {port} under To host.".into());
        }
        Ok(())
    }

    fn write_commands(&self, before: &Fields, document: &mut DocumentMut) {
        let host_of = |fields: &Fields| {
            let has_server = !unquoted(&fields.server).is_empty();
            let program = if has_server { &fields.server } else { &fields.program };
            (has_server, program.clone(), fields.host_arguments.clone())
        };

        let fields = &self.fields;
        let (has_server, program, arguments) = host_of(fields);
        if host_of(fields) != host_of(before) {
            document["host"] = command(&program, &arguments);
        }
        if (&fields.program, &fields.guest_arguments) != (&before.program, &before.guest_arguments)
        {
            document["guest"] = command(&fields.program, &fields.guest_arguments);
        }

        for key in
            ["dedicated", "keep_server"].into_iter().filter(|_| has_server != host_of(before).0)
        {
            document[key] = if has_server { value(true) } else { Item::None };
        }
    }

    fn text(&self, base: &Path) -> Result<String, String> {
        let fields = &self.fields;
        let before = self.before.clone().map(|(_, fields)| fields).unwrap_or_default();
        let mut document = self.document.clone();
        if fields.name.trim().is_empty() {
            return Err("Name: give the game a name.".into());
        } else if fields.is_lan && self.is_from_a_store {
            return Err("A game that Steam starts cannot be put on the party's LAN.".into());
        }

        if !self.is_an_edit() {
            document["id"] = value(self.id());
        }
        if fields.name != before.name {
            document["name"] = value(fields.name.trim());
        }
        if fields.is_lan != before.is_lan {
            document["network"] = value(if fields.is_lan { "private" } else { "ports" });
        }
        if self.is_from_a_store || document.contains_key("launcher") {
            document["launcher"] = value(self.is_from_a_store);
        }

        // Ports that stay as they are keep their names, and what they follow.
        let mut ports = vec![(Protocol::Udp, None)];
        if fields.ports != before.ports || fields.ports.trim().is_empty() {
            ports = ports::read(&fields.ports)?;
            document["ports"] = ports::tables(&ports);
        }
        if !self.has_own_commands {
            self.check_commands(&before, &ports, base)?;
            self.write_commands(&before, &mut document);
        }
        if ports.is_empty() && !fields.is_lan {
            return Err("Ports: type them, or choose Watch it host.".into());
        }
        Ok(document.to_string())
    }

    fn path(&self, library: &Library) -> Result<PathBuf, String> {
        let folder = library.folder().ok_or("This program launches no other games.")?;
        let own = library.get(&self.id()).and_then(|profile| profile.file.clone());
        Ok(own.unwrap_or_else(|| folder.join(format!("{}.toml", self.id()))))
    }

    /// The game as the form has it, without saving it.
    pub fn profile(&self, library: &Library) -> Result<GameProfile, String> {
        let path = self.path(library)?;
        let text = self.text(partyline_net::files::folder_of(&path))?;
        library
            .parse(&path, &text)
            .map_err(|error| format!("That cannot be used: {}.", error.cause()))
    }

    /// The same for a game whose ports are still to be learned.
    pub fn profile_to_watch(&self, library: &Library) -> Result<GameProfile, String> {
        let mut draft = self.clone();
        draft.fields.is_lan = true;
        draft.is_from_a_store = false;

        let mut profile = draft.profile(library)?;
        profile.is_private = self.fields.is_lan;
        profile.is_launcher = self.is_from_a_store;
        Ok(profile)
    }

    /// Writes its file, and gives its id.
    pub fn save(&self, library: &Library) -> Result<String, String> {
        let profile = self.profile(library)?;
        if let Some(known) = library.get(profile.id()).filter(|_| !self.is_an_edit()) {
            return Err(format!(
                "Name: {} is among your games already. Choose another name.",
                known.name()
            ));
        }

        // Someone may have changed the file by hand since the form was opened.
        let path = self.path(library)?;
        let on_disk = text_file::read(&path).map_err(|error| format!("{error}."))?;
        let is_as_it_was = |text: &str| {
            text.parse::<DocumentMut>().is_ok_and(|it| it.to_string() == self.document.to_string())
        };
        if on_disk.is_some_and(|text| !is_as_it_was(&text)) {
            return Err(format!("{} holds something else, so it is left alone.", path.display()));
        }

        text_file::write(&path, &profile.source).map_err(|error| format!("{error}."))?;
        Ok(profile.id().into())
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn draft() -> Draft {
        let mut draft = Draft::new(&Installed {
            name: "My \"Game\" 2".into(),
            program: "sh".into(),
            ..Installed::default()
        });
        draft.fields.is_lan = false;
        draft.fields.ports = "TCP 2456".into();
        draft
    }

    #[test]
    fn an_added_game_loads_and_is_never_overwritten() {
        let home = tempfile::tempdir().unwrap();
        let library = Library::load(home.path(), &[]);
        let mut new = draft();
        new.fields.server = "env".into();
        new.fields.host_arguments = r#"-map "C:\a b" -port {port}"#.into();

        assert_eq!(new.save(&library).unwrap(), "my-game-2");
        assert!(new.save(&library).unwrap_err().contains("left alone"));
        let library = library.reloaded();
        assert!(new.save(&library).unwrap_err().contains("among your games already"));

        let profile = library.get("my-game-2").unwrap();
        assert!(profile.is_dedicated && profile.keeps_server && profile.is_joined_from_its_menu());
        assert_eq!(Draft::of(profile).fields, new.fields);
    }

    #[test]
    fn an_edit_changes_only_what_the_form_changed() {
        let home = tempfile::tempdir().unwrap();
        let path = home.path().join("games/mine.toml");
        let text = "# Mine\nid = 'a'\nname = \"Old\"\nhost = ['x', 'say \"hi\"', '{port.voice}'] # odd\n\n[[ports]]\nname = 'voice'\nprotocol = 'udp'\n";
        text_file::write(&path, text).unwrap();
        let library = Library::load(home.path(), &[]);

        let mut edit = Draft::of(library.get("a").unwrap());
        assert!(edit.has_own_commands);
        edit.fields.name = "New".into();
        edit.save(&library).unwrap();
        assert_eq!(std::fs::read_to_string(path).unwrap(), text.replace("Old", "New"));
    }

    #[test]
    fn a_mistake_names_its_field() {
        let home = tempfile::tempdir().unwrap();
        let library = Library::load(home.path(), &[]);
        type Mistake = fn(&mut Fields);
        let mistakes: [(Mistake, &str); 7] = [
            (|fields| fields.name.clear(), "Name: "),
            (|fields| fields.program = "no-such-program".into(), "Program: "),
            (|fields| fields.server = "no-such-program".into(), "Server: "),
            (|fields| fields.host_arguments = "\"open".into(), "To host: "),
            (|fields| fields.guest_arguments = "{adress}".into(), "To join: "),
            (|fields| fields.ports.clear(), "Ports: "),
            (|fields| fields.ports = "UDP".into(), "Ports: "),
        ];

        for (make, field) in mistakes {
            let mut new = draft();
            make(&mut new.fields);
            let error = new.save(&library).unwrap_err();
            assert!(error.starts_with(field), "{error}");
        }
    }
}
