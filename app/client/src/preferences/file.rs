//! Reading `settings.toml` a key at a time, and changing only the keys that changed.

use std::{
    ops::RangeInclusive,
    path::{Path, PathBuf},
};

use partyline_net::{Invite, Text, internet::RelayChoice, limits};
use toml::{Table, Value};
use toml_edit::{Item, TableLike};

use crate::{
    FileError, Preferences, ProviderChoice,
    stored_toml::{self, Start, StoredToml},
    text_file,
};

const FORMAT: i64 = 1;
/// The settings whose own keys are each taken or left alone.
const TABLES: [&str; 2] = ["pad", "eos"];
const RANGES: [(&str, RangeInclusive<i64>); 7] = [
    ("scale_percent", 50..=300),
    ("timeout_seconds", 1..=3600),
    ("reconnect_seconds", 1..=86_400),
    ("autosave_seconds", 1..=86_400),
    ("large_section_kb", 1..=16_384),
    ("capture_mb", 0..=1_000_000),
    ("steam_app_id", 0..=u32::MAX as i64),
];

fn table_of(preferences: &Preferences) -> Table {
    Table::try_from(preferences).unwrap_or_default()
}

/// What a setting that cannot be read has instead: its default, or the choice that gives least away.
fn safe_values() -> Table {
    table_of(&Preferences {
        visible_nearby: false,
        capture_mb: 0,
        relay_only: true,
        provider: ProviderChoice::Lan,
        ..Preferences::default()
    })
}

fn reads_as_settings(key: &str, value: Value) -> Result<(), toml::de::Error> {
    Table::from_iter([(key.into(), value)]).try_into::<Preferences>().map(drop)
}

/// Says what a setting takes, if this is not that.
fn check(key: &str, value: &Value, usual: &Value) -> Result<(), String> {
    if let Some((_, range)) = RANGES.iter().find(|(name, _)| *name == key)
        && !value.as_integer().is_some_and(|number| range.contains(&number))
    {
        return Err(format!(
            "`{key}` takes {} to {}, as a number without quotes",
            range.start(),
            range.end()
        ));
    }
    reads_as_settings(key, value.clone()).map_err(|_| match usual {
        _ if key == "provider" => "`provider` is \"auto\", \"lan\", \"steam\" or \"eos\"".into(),
        Value::Boolean(_) => format!("`{key}` takes true or false, without quotes"),
        _ => format!("`{key}` takes text in quotes"),
    })?;

    match (key, value.as_str()) {
        ("public_address", Some(address)) => Invite::check_public_address(address)
            .map_err(|error| error.to_string().trim_end_matches('.').into()),
        ("relay", Some(relay)) if !relay.is_empty() => relay
            .parse::<RelayChoice>()
            .map(drop)
            .map_err(|error| error.to_string().trim_end_matches('.').into()),
        ("name", Some(name)) if !name.trim().is_empty() && !Text::new(name).is_visible() => {
            Err("`name` has nothing in it that shows".into())
        }
        _ => Ok(()),
    }
}

struct Reader<'a> {
    stored: &'a StoredToml,
    values: Table,
    warnings: Vec<String>,
}

impl Reader<'_> {
    fn warn(&mut self, within: &dyn TableLike, key: &str, cause: impl ToString) {
        let span = within.key(key).and_then(|key| key.span());
        self.warnings.push(self.stored.fault(span, cause).to_string());
    }

    fn take(&mut self, key: &str, value: Value) {
        let top = self.stored.document().as_table();
        match (safe_values().remove(key), value) {
            (_, value) if key == "format" => {
                if !value.is_integer() {
                    self.warn(top, key, "`format` takes a number without quotes");
                } else if value.as_integer() > Some(FORMAT) {
                    self.warn(top, key, "it is from a newer version of Partyline, so only the settings that this one knows are used");
                }
            }
            (_, Value::Table(entries)) if TABLES.contains(&key) => self.take_table(key, entries),
            (_, _) if TABLES.contains(&key) => {
                self.warn(top, key, format!("`{key}` is a table, written as [{key}]"));
            }
            (None, _) => {
                self.warn(top, key, format!("there is no setting `{key}`, so it is ignored"));
            }
            (Some(safe), value) => match check(key, &value, &safe) {
                Ok(()) => {
                    if key == "name"
                        && value
                            .as_str()
                            .is_some_and(|name| name.trim().chars().count() > limits::NAME_CHARS)
                    {
                        self.warn(
                            top,
                            key,
                            format!(
                                "only the first {} characters of `name` are used",
                                limits::NAME_CHARS
                            ),
                        );
                    }
                    self.values.insert(key.into(), value);
                }
                Err(cause) => {
                    let instead =
                        if safe.as_str() == Some("") { "unset".into() } else { safe.to_string() };
                    self.warn(top, key, format!("{cause}. It is {instead} for now"));
                    self.values.insert(key.into(), safe);
                }
            },
        }
    }

    fn take_table(&mut self, name: &str, entries: Table) {
        let Some(written) = self.stored.document().get(name).and_then(Item::as_table_like) else {
            return;
        };

        let mut sound = Table::new();
        for (key, value) in entries {
            match reads_as_settings(name, Table::from_iter([(key.clone(), value.clone())]).into()) {
                Ok(()) => {
                    sound.insert(key, value);
                }
                // A setting that was typed at the file's end, below a table, is still meant.
                Err(_) if safe_values().contains_key(&key) => {
                    self.warn(
                        written,
                        &key,
                        format!("`{key}` belongs above [{name}], with the file's own keys"),
                    );
                    self.values.extend(safe_values().remove_entry(&key));
                }
                // The parser's own words would quote the value, which could be a secret.
                Err(_) => self.warn(
                    written,
                    &key,
                    format!("[{name}] has no setting `{key}` of that kind, so it is ignored"),
                ),
            }
        }

        if let ("pad", Ok(bindings)) = (name, sound.clone().try_into()) {
            for key in sound.keys() {
                if let Err(cause) = crate::bindings::check_setting(key, &bindings) {
                    self.warn(written, key, cause);
                }
            }
        }
        self.values.insert(name.into(), sound.into());
    }
}

/// The values for a file that cannot be read, or not all of it, and what they are called.
fn fallback(path: &Path) -> (Table, &'static str) {
    let last_good = text_file::read(&stored_toml::last_good_of(path)).ok().flatten();
    match last_good.and_then(|text| toml::from_str::<Preferences>(&text).ok()) {
        Some(preferences) => (table_of(&preferences), "the last good settings"),
        None => (safe_values(), "the most private settings"),
    }
}

/// Whether a key that is no setting, or one of those under it, may be meant as the setting `key`.
fn may_mean(key: &str, written: &str, item: &Item) -> bool {
    let written = written.to_lowercase();
    let shares_a_word = key.split('_').any(|word| word.len() > 2 && written.contains(word));
    let mut inner = item.as_table_like().into_iter().flat_map(TableLike::iter);

    shares_a_word
        || strsim::normalized_damerau_levenshtein(&written, key) >= 0.7
        || inner.any(|(written, item)| may_mean(key, written, item))
}

fn read_values(path: &Path, stored: &StoredToml) -> (Table, Vec<String>) {
    let mut reader = Reader { stored, values: Table::new(), warnings: Vec::new() };
    if let Some((_, first)) = stored.broken_lines.first() {
        let (values, source) = fallback(path);
        reader.values = values;
        reader.warnings.push(format!("{first}. What cannot be read is taken from {source}."));
        reader
            .warnings
            .extend(stored.broken_lines.iter().skip(1).map(|(_, fault)| format!("{fault}.")));
    }

    for (key, value) in toml::from_str::<Table>(stored.document().raw()).unwrap_or_default() {
        reader.take(&key, value);
    }

    // A broken line or a misspelt key may be the very one that turns something off.
    let usual = table_of(&Preferences::default());
    let written = stored.document().as_table();
    let is_unknown = |key: &str| !TABLES.contains(&key) && !usual.contains_key(key);
    for (key, safe) in safe_values() {
        let is_broken = stored.broken_lines.iter().any(|(line, _)| line.contains(&key));
        let is_misspelt = !written.contains_key(&key)
            && written.iter().any(|(other, item)| is_unknown(other) && may_mean(&key, other, item));
        if usual.get(&key) != Some(&safe) && (is_broken || is_misspelt) {
            reader.values.insert(key, safe);
        }
    }
    (reader.values, reader.warnings)
}

/// Makes the keys of `table` that differ between `before` and `after` as they are in `after`.
/// Gives the comments of those that it removed.
fn apply_changes(table: &mut dyn TableLike, before: &Table, after: &Table) -> String {
    let mut orphans = String::new();
    let keys = after.keys().chain(before.keys().filter(|key| !after.contains_key(*key)));
    for key in keys.filter(|key| before.get(*key) != after.get(*key)) {
        let [old, new] = [before, after].map(|side| side.get(key).and_then(Value::as_table));
        if old.is_some() || new.is_some() {
            if !table.get(key).is_some_and(Item::is_table_like) {
                table.insert(key, toml_edit::table());
            }
            if let Some(inner) = table.get_mut(key).and_then(Item::as_table_like_mut) {
                let nothing = Table::new();
                orphans += &apply_changes(inner, old.unwrap_or(&nothing), new.unwrap_or(&nothing));
            }
        } else if let Some(value) = after.get(key).and_then(|value| value.to_string().parse().ok())
        {
            stored_toml::set(table, key, value);
        } else {
            orphans.extend(table.key(key).map(|key| stored_toml::comments_in(key.leaf_decor())));
            table.remove(key);
        }
    }
    orphans
}

impl Preferences {
    /// Also gives a warning for each thing in the file that is not used as it was written.
    pub(crate) fn load(path: &Path) -> (Self, Vec<String>) {
        let (values, warnings) = match StoredToml::read(path) {
            Ok(None) => return Default::default(),
            Ok(Some(stored)) => read_values(path, &stored),
            Err(error) => {
                let (values, source) = fallback(path);
                (values, vec![format!("{error}. For now {source} are used.")])
            }
        };

        let preferences: Self = values.try_into().unwrap_or_default();
        stored_toml::keep_as_last_good(path, &table_of(&preferences).to_string());
        (preferences, warnings)
    }

    /// Writes what differs from `before`. Gives the new name of a file that could not be read.
    pub(crate) fn store(&self, before: &Self, path: &Path) -> Result<Option<PathBuf>, FileError> {
        if self == before {
            return Ok(None);
        }
        let aside = stored_toml::edit(path, |document, start| {
            let before = if start == Start::FromTheFile {
                table_of(before)
            } else {
                table_of(&Self::default())
            };
            let orphans = apply_changes(document.as_table_mut(), &before, &table_of(self));
            stored_toml::append_comments(document, &orphans);
        })?;

        // Reading it back keeps the last good values current, hand edits included.
        Self::load(path);
        Ok(aside)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn file_with(text: impl AsRef<[u8]>) -> (tempfile::TempDir, PathBuf) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("settings.toml");
        fs::write(&path, text).unwrap();
        (folder, path)
    }

    #[test]
    fn a_misspelt_or_emptied_file_turns_nothing_private_back_on() {
        for text in [
            "capture-mb = 0\nVisible_neaby = false",
            "capture_size = 0\nvisible = false",
            "[privacy]\ncapture_mb = 0\nvisible_nearby = false",
            "",
        ] {
            let (_folder, path) = file_with(text);
            let (loaded, warnings) = Preferences::load(&path);
            assert_eq!((loaded.capture_mb, loaded.visible_nearby), (0, false), "{text}");
            assert!(!warnings.is_empty(), "{text}");
        }
    }

    #[test]
    fn a_mistake_names_its_line_and_costs_its_own_key_alone() {
        for (mistake, cause) in [
            ("scale_percent = 400", "line 2: `scale_percent` takes 50 to 300"),
            ("scale_percent = \"big\"", "line 2: `scale_percent` takes 50 to 300"),
            ("overlay = 1", "line 2: `overlay` takes true or false"),
            ("name = Ash", "line 2"),
            ("name = \"\u{200b}\"", "line 2: `name` has nothing"),
            ("volume = 3", "line 2: there is no setting `volume`"),
            ("eos = { client_secret = 12345 }", "line 2: [eos] has no setting `client_secret`"),
        ] {
            let (_folder, path) = file_with(format!(
                "visible_nearby = false\n{mistake}\ncapture_mb = 0\ntimeout_seconds = 30"
            ));
            let (loaded, warnings) = Preferences::load(&path);

            assert!(warnings.len() == 1 && warnings[0].contains(cause), "{warnings:?}");
            assert_eq!(
                (
                    loaded.visible_nearby,
                    loaded.capture_mb,
                    loaded.timeout_seconds,
                    loaded.scale_percent
                ),
                (false, 0, 30, 100)
            );
        }
    }

    #[test]
    fn a_mistake_about_the_relay_sends_nothing_out_and_shows_no_address() {
        for (text, relay, relay_only, warnings) in [
            ("relay = 'Public'", RelayChoice::Public, false, 0),
            ("relay = 'https://a.example/cut'", RelayChoice::Off, false, 1),
            ("relay = true", RelayChoice::Off, false, 1),
            ("relay = 'public'\nrelay-only = true", RelayChoice::Public, true, 1),
            ("relay = 'public'\nrelay_only = 'yes'", RelayChoice::Public, true, 1),
        ] {
            let (_folder, path) = file_with(text);
            let (loaded, told) = Preferences::load(&path);
            assert_eq!(
                (loaded.relay_choice(), loaded.relay_only, told.len()),
                (relay, relay_only, warnings),
                "{text}"
            );
        }
    }

    #[test]
    fn a_mistake_in_a_private_setting_gives_its_private_value() {
        for text in
            ["visible_nearby = 'no'", "visible_nearby = False", "[pad]\nvisible_nearby = false"]
        {
            let (_folder, path) = file_with("visible_nearby = true");
            assert!(Preferences::load(&path).0.visible_nearby);
            fs::write(&path, text).unwrap();
            assert!(!Preferences::load(&path).0.visible_nearby, "{text}");
        }
    }

    #[test]
    fn a_file_that_cannot_be_read_gives_the_last_good_values_or_else_the_most_private() {
        for junk in [&b"\x89PNG\0\0\0\x01\x02"[..], b"this is [not toml"] {
            let (_folder, path) = file_with(junk);
            let (loaded, _) = Preferences::load(&path);
            assert_eq!((loaded.visible_nearby, loaded.capture_mb), (false, 0));

            fs::write(&path, "name = 'Ash'\ncapture_mb = 5").unwrap();
            Preferences::load(&path);
            fs::write(&path, junk).unwrap();
            let (loaded, warnings) = Preferences::load(&path);
            assert_eq!((loaded.name.as_str(), loaded.capture_mb), ("Ash", 5));
            assert!(warnings[0].contains("last good"), "{warnings:?}");
        }
    }

    #[test]
    fn a_change_leaves_comments_mistakes_and_later_edits_as_they_were() {
        let (_folder, path) = file_with("overlay = true");
        let (before, _) = Preferences::load(&path);
        let edited = "# Mine\nname = Ash\noverlay = true # for now\nvolume = 3\nscale_percent = 400\n\n[pad]\npause = \"y\"\n";
        fs::write(&path, edited).unwrap();

        Preferences { overlay: false, ..before.clone() }.store(&before, &path).unwrap();

        assert_eq!(fs::read_to_string(&path).unwrap(), edited.replace("true", "false"));
    }

    #[test]
    fn a_file_that_cannot_be_read_is_kept_aside_and_its_fallback_stays_private() {
        let (_folder, path) = file_with(b"\0\x01\0\0");
        let (before, _) = Preferences::load(&path);
        let after = Preferences { overlay: false, ..before.clone() };

        let aside = after.store(&before, &path).unwrap().unwrap();

        assert_eq!(fs::read(aside).unwrap(), b"\0\x01\0\0");
        assert_eq!(Preferences::load(&path), (after, Vec::new()));
    }
}
