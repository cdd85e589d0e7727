//! Friends, blocked and recent players, in `friends.toml`.

use std::path::{Path, PathBuf};

use partyline_net::{
    PlayerKey,
    internet::FriendLink,
    limits,
    people::{Contact, Relation},
};
use toml_edit::{ArrayOfTables, DocumentMut, Item, Table};

use crate::{
    FileError,
    stored_toml::{self, Start, StoredToml},
};

const FORMAT: i64 = 1;

/// The 32 bytes that these hexadecimal digits stand for.
pub(crate) fn read_hex(hex: &str) -> Option<[u8; 32]> {
    let bytes =
        (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(hex.get(at..at + 2)?, 16).ok());
    bytes.collect::<Option<Vec<_>>>()?.try_into().ok()
}

fn key_of(entry: &Table) -> Option<PlayerKey> {
    read_hex(entry.get("key")?.as_str()?.trim()).map(PlayerKey::from_bytes)
}

fn relation_of(entry: &Table) -> Option<Relation> {
    toml::Value::from(entry.get("relation")?.as_str()?.trim().to_lowercase()).try_into().ok()
}

fn name_of(entry: &Table) -> &str {
    entry.get("name").and_then(Item::as_str).unwrap_or_default()
}

/// The list may also be written inline, as an empty one is.
fn entries_of(people: Option<&Item>) -> ArrayOfTables {
    people.cloned().and_then(|people| people.into_array_of_tables().ok()).unwrap_or_default()
}

/// Every key in the text, wherever it stands, but for those in comments.
fn keys_in(text: &str) -> impl Iterator<Item = PlayerKey> {
    text.lines()
        .filter(|line| !line.trim_start().starts_with('#'))
        .flat_map(|line| line.split(|c: char| !c.is_ascii_hexdigit()))
        .filter_map(read_hex)
        .map(PlayerKey::from_bytes)
}

fn has(contacts: &[Contact], key: PlayerKey) -> bool {
    contacts.iter().any(|contact| contact.key == key)
}

/// What a file says, as far as it is understood.
#[derive(Default)]
struct Reading {
    contacts: Vec<Contact>,
    warnings: Vec<String>,
    has_mistakes: bool,
    /// The entries that may be blocks, and whose keys cannot be read.
    nameless_blocks: usize,
}

impl Reading {
    fn add(&mut self, contact: Contact) {
        // Of two entries for one person, a block is the one that counts.
        match self.contacts.iter_mut().find(|other| other.key == contact.key) {
            Some(other) if contact.relation == Relation::Blocked => *other = contact,
            Some(_) => {}
            None => self.contacts.push(contact),
        }
    }

    fn take_entry(&mut self, stored: &StoredToml, entry: &Table) {
        let fault = |key, cause: &str| {
            let span = entry.key(key).and_then(|key| key.span()).or(entry.span());
            stored.fault(span, cause).to_string()
        };
        for (key, _) in
            entry.iter().filter(|(key, _)| !["name", "key", "relation", "link"].contains(key))
        {
            self.warnings.push(fault(key, &format!("a person has no `{key}`, so it is ignored")));
        }

        let key = key_of(entry);
        let relation = relation_of(entry);
        match (key, relation) {
            (None, _) => self.warnings.push(fault("key", "a key is 64 hexadecimal digits")),
            (Some(_), None) => self.warnings.push(fault(
                "relation",
                "a `relation` is friend, asked, declined, recent or blocked. This person is blocked for now",
            )),
            (Some(_), Some(_)) => {}
        }

        self.has_mistakes |= key.is_none() || relation.is_none();
        if key.is_none() && relation.is_none_or(|relation| relation == Relation::Blocked) {
            self.nameless_blocks += 1;
        }

        let Some(key) = key else { return };
        let mut contact = Contact::new(key, name_of(entry), relation.unwrap_or(Relation::Blocked));
        let link = entry.get("link").map(|link| link.as_str().and_then(|link| link.parse().ok()));
        contact.link = link.clone().flatten().filter(|link: &FriendLink| link.key() == key);
        if link.is_some() && contact.link.is_none() {
            self.warnings
                .push(fault("link", "that is not this person's friend link, so it is ignored"));
        }
        self.add(contact);
    }

    fn of(stored: &StoredToml) -> Self {
        let mut reading = Self { has_mistakes: !stored.broken_lines.is_empty(), ..Self::default() };
        reading.warnings.extend(stored.broken_lines.iter().map(|(_, fault)| format!("{fault}.")));

        let document = stored.document();
        for (key, item) in document.iter() {
            let cause = match key {
                "format" if item.as_integer().is_some_and(|format| format <= FORMAT) => continue,
                "format" if !item.is_integer() => "`format` takes a number without quotes".into(),
                "format" => {
                    "it is from a newer version of Partyline, so only what this one knows is used"
                        .into()
                }
                "people" if item.clone().into_array_of_tables().is_ok() => continue,
                "people" if item.as_array().is_some_and(|list| list.is_empty()) => continue,
                _ => format!("`{key}` is not understood. Each person is a [[people]] table"),
            };

            // People under a misspelt table may be blocked ones.
            if key != "format" {
                reading.has_mistakes = true;
                let entries = entries_of(Some(item));
                let may_be_blocked = |entry: &&Table| relation_of(entry) == Some(Relation::Blocked);
                reading.nameless_blocks += entries.iter().filter(may_be_blocked).count();
            }

            let span = document.key(key).and_then(|key| key.span());
            reading.warnings.push(stored.fault(span, cause).to_string());
        }

        for entry in &entries_of(document.get("people")) {
            reading.take_entry(stored, entry);
        }

        // A key whose entry is too broken to read may be that of someone who is blocked.
        for key in keys_in(&stored.text()) {
            if !has(&reading.contacts, key) {
                reading.contacts.push(Contact::new(key, "Unreadable entry", Relation::Blocked));
                reading.nameless_blocks = reading.nameless_blocks.saturating_sub(1);
            }
        }
        reading
    }
}

/// Makes the entries as they are in `after`, where that differs from `before`.
fn apply_changes(document: &mut DocumentMut, before: &[Contact], after: &[Contact]) {
    let mut entries: Vec<_> = entries_of(document.get("people")).into_iter().collect();
    for gone in entries.extract_if(.., |entry| {
        key_of(entry).is_some_and(|key| has(before, key) && !has(after, key))
    }) {
        stored_toml::append_comments(document, &stored_toml::comments_in(gone.decor()));
    }

    for contact in after.iter().rev().filter(|contact| !before.contains(contact)) {
        let old = before.iter().find(|old| old.key == contact.key);
        let is_theirs = |entry: &Table| key_of(entry) == Some(contact.key);
        let is_new = !entries.iter().any(is_theirs);
        if is_new {
            // The newest come first.
            entries.insert(
                0,
                Table::from_iter([
                    ("name", ""),
                    ("relation", ""),
                    ("key", &contact.key.to_string()),
                ]),
            );
        }

        let relation = toml::Value::try_from(contact.relation).ok();
        for entry in entries.iter_mut().filter(|entry| is_theirs(entry)) {
            if is_new || old.is_none_or(|old| old.name != contact.name) {
                stored_toml::set(entry, "name", contact.name.as_str().into());
            }

            if is_new || old.is_none_or(|old| old.link != contact.link) {
                match &contact.link {
                    Some(link) => stored_toml::set(entry, "link", link.to_string().into()),
                    None => _ = entry.remove("link"),
                }
            }

            // Having played together is no reason to undo a block that was typed in meanwhile.
            let is_decided = old.map_or(contact.relation != Relation::Recent, |old| {
                old.relation != contact.relation
            });
            if let Some(word) =
                relation.as_ref().and_then(toml::Value::as_str).filter(|_| is_new || is_decided)
            {
                stored_toml::set(entry, "relation", word.into());
            }
        }
    }

    // Tables are written in the order in which they were read, unless that is forgotten.
    for entry in &mut entries {
        entry.set_position(None);
    }
    document.insert("people", Item::ArrayOfTables(entries.into_iter().collect()));
}

/// A profile's list of people.
#[derive(Debug)]
pub(crate) struct Contacts {
    path: PathBuf,
    /// What the session was last given, as far as the file has it too.
    in_file: Vec<Contact>,
    /// False if someone may be blocked whom neither the file nor a last good list can name.
    pub is_known: bool,
}

impl Contacts {
    /// Also gives the people, and a warning for each thing that is not used as it was written.
    pub fn load(path: &Path, own_key: PlayerKey) -> (Self, Vec<Contact>, Vec<String>) {
        let (mut reading, is_broken) = match StoredToml::read(path) {
            Ok(None) => (Reading::default(), false),
            Ok(Some(stored)) => (Reading::of(&stored), !stored.broken_lines.is_empty()),
            Err(error) => (
                Reading {
                    warnings: vec![format!("{error}.")],
                    has_mistakes: true,
                    ..Reading::default()
                },
                true,
            ),
        };

        reading.contacts.retain(|contact| contact.key != own_key);
        if reading.contacts.len() > limits::CONTACTS {
            reading.contacts.sort_by_key(|contact| contact.relation != Relation::Blocked);
            reading.contacts.truncate(limits::CONTACTS);
            reading.warnings.push(format!(
                "{}: only {} people are used.",
                path.display(),
                limits::CONTACTS
            ));
        }
        let in_file = reading.contacts.clone();

        let last_good = StoredToml::read(&stored_toml::last_good_of(path)).ok().flatten();
        let mut is_known = !is_broken || last_good.is_some() || !in_file.is_empty();
        let unreadable = path.with_added_extension("damaged-1");
        if last_good.is_none() && unreadable.exists() {
            is_known = false;
            reading.warnings.push(format!(
                "{} may name people whom you blocked. Block them again, and then delete it.",
                unreadable.display()
            ));
        }

        if let Some(last_good) = last_good.filter(|_| reading.has_mistakes) {
            let mut lost = Reading::of(&last_good).contacts;
            lost.retain(|contact| {
                !has(&in_file, contact.key) && (is_broken || contact.relation == Relation::Blocked)
            });

            if !lost.is_empty() {
                reading.warnings.push(
                    "Whoever cannot be read in the list of friends is taken from the \
                 last good one."
                        .into(),
                );
            }

            let blocks =
                lost.iter().filter(|contact| contact.relation == Relation::Blocked).count();
            reading.nameless_blocks = reading.nameless_blocks.saturating_sub(blocks);
            reading.contacts.extend(lost);
        }
        is_known &= reading.nameless_blocks == 0;

        let file = Self { path: path.into(), in_file, is_known };
        if path.exists() {
            file.keep_as_last_good(&reading.contacts);
        }
        (file, reading.contacts, reading.warnings)
    }

    fn keep_as_last_good(&self, contacts: &[Contact]) {
        if self.is_known {
            let mut document = DocumentMut::from(Table::from_iter([("format", FORMAT)]));
            apply_changes(&mut document, &[], contacts);
            stored_toml::keep_as_last_good(&self.path, &document.to_string());
        }
    }

    /// Gives the new name of a file that could not be read.
    pub fn store(&mut self, contacts: &[Contact]) -> Result<Option<PathBuf>, FileError> {
        let aside = stored_toml::edit(&self.path, |document, start| {
            let before = if start == Start::FromTheFile { &self.in_file[..] } else { &[] };
            apply_changes(document, before, contacts);
        })?;
        self.in_file = contacts.into();
        self.keep_as_last_good(contacts);
        Ok(aside)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_block_that_may_be_lost_is_never_taken_for_no_block() {
        let blocked = entry(2, "'Mal'", "blocked");
        let reload = |file: &Contacts| Contacts::load(&file.path, PlayerKey::from_bytes([0; 32]));

        let folder = tempfile::tempdir().unwrap();
        assert!(!load(&folder, blocked.replace("\"02", "\"2")).0.is_known);

        let misspelt_twice = blocked.replace("\"02", "\"2").replace("people", "peple");
        assert!(!load(&folder, misspelt_twice).0.is_known);

        let (mut file, ..) = load(&folder, b"\0\x01");
        file.store(&[contact(3, "Cy", Relation::Recent)]).unwrap();
        assert!(!reload(&file).0.is_known);
        fs::remove_file(file.path.with_added_extension("damaged-1")).unwrap();
        assert!(reload(&file).0.is_known);

        load(&folder, &blocked);
        let (_, contacts, warnings) = load(&folder, "");
        assert_eq!(contacts, [contact(2, "Mal", Relation::Blocked)]);
        assert!(warnings[0].contains("it is empty"), "{warnings:?}");
    }

    fn contact(byte: u8, name: &str, relation: Relation) -> Contact {
        Contact::new(PlayerKey::from_bytes([byte; 32]), name, relation)
    }

    fn entry(byte: u8, name: &str, relation: &str) -> String {
        let key = PlayerKey::from_bytes([byte; 32]);
        format!("\n[[people]]\nname = {name}\nrelation = \"{relation}\"\nkey = \"{key}\"\n")
    }

    fn load(
        folder: &tempfile::TempDir,
        text: impl AsRef<[u8]>,
    ) -> (Contacts, Vec<Contact>, Vec<String>) {
        let path = folder.path().join("friends.toml");
        fs::write(&path, text).unwrap();
        Contacts::load(&path, PlayerKey::from_bytes([0; 32]))
    }

    fn blocked(contacts: &[Contact]) -> Vec<u8> {
        let blocked = contacts.iter().filter(|contact| contact.relation == Relation::Blocked);
        blocked.map(|contact| contact.key.as_bytes()[0]).collect()
    }

    /// These are the first release's files. Every later one must open them.
    #[test]
    fn format_1_reads_whole() {
        let folder = tempfile::tempdir().unwrap();
        let (_, contacts, warnings) =
            load(&folder, format!("format = 1\n{}", entry(10, "'Bo \"=\" 坊'", "friend")));
        assert_eq!(
            (contacts, warnings),
            (vec![contact(10, "Bo \"=\" 坊", Relation::Friend)], Vec::new())
        );

        let (mut file, contacts, warnings) = load(&folder, "format = 1\npeople = []\n");
        assert_eq!((contacts, warnings), (Vec::new(), Vec::new()));
        let added = [contact(2, "Cy", Relation::Recent), contact(1, "Bo", Relation::Friend)];
        file.store(&added).unwrap();
        assert_eq!(load(&folder, fs::read(&file.path).unwrap()).1, added);
    }

    #[test]
    fn a_mistake_in_one_entry_unblocks_nobody_and_costs_no_other_entry() {
        let sound =
            [entry(1, "'Bo'", "friend"), entry(2, "'Mal'", "blocked"), entry(3, "'Cy'", "recent")]
                .concat();
        for (right, wrong, still_blocked) in [
            ("recent", "recnet", vec![2, 3]),
            ("blocked", "blokced", vec![2]),
            ("\"blocked\"", "blocked", vec![2]),
            ("key = \"02", "kye = \"02", vec![2]),
            ("[[people]]\nname = 'Mal'", "[[peple]]\nname = 'Mal'", vec![2]),
            ("[[people]]\nname = 'Mal'", "[[people]\nname = 'Mal'", vec![2]),
            ("key = \"03", "key = \"3", vec![2]),
        ] {
            let (_, contacts, warnings) =
                load(&tempfile::tempdir().unwrap(), sound.replace(right, wrong));
            assert!(warnings[0].contains("friends.toml, line "), "{wrong}: {warnings:?}");
            assert_eq!(contacts[0], contact(1, "Bo", Relation::Friend));
            assert_eq!(blocked(&contacts), still_blocked, "{wrong}");
        }
    }

    #[test]
    fn whoever_cannot_be_read_comes_from_the_last_good_list() {
        let folder = tempfile::tempdir().unwrap();
        assert!(!load(&folder, b"\0\x01\0\0").0.is_known);

        let sound = [entry(1, "'Bo'", "friend"), entry(2, "'Mal'", "blocked")].concat();
        let (_, everyone, _) = load(&folder, &sound);
        for damaged in [&sound.replace("\"02", "\"2"), "\0\x01\0\0", "junk"] {
            let (file, contacts, _) = load(&folder, damaged);
            assert!(file.is_known && contacts == everyone, "{damaged}");
        }
    }

    #[test]
    fn a_change_keeps_comments_later_edits_and_what_is_not_understood() {
        let folder = tempfile::tempdir().unwrap();
        let mut text = format!(
            "format = 1\n\n# From school{}birthday = 'May'\n{}",
            entry(1, "'Bo'", "asked"),
            entry(2, "'Mal'", "blokced")
        );
        let (mut file, mut contacts, warnings) = load(&folder, &text);
        assert_eq!(warnings.len(), 2);
        text += &entry(3, "'Typed in'", "blocked");
        fs::write(&file.path, &text).unwrap();

        contacts[0].relation = Relation::Friend;
        file.store(&contacts).unwrap();

        assert_eq!(fs::read_to_string(&file.path).unwrap(), text.replace("asked", "friend"));
        #[cfg(unix)]
        assert_eq!(
            std::os::unix::fs::MetadataExt::mode(&file.path.metadata().unwrap()) & 0o777,
            0o600
        );
    }
}
