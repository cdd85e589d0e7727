//! Friends, blocked and recent players, in `friends.toml`.

use std::path::Path;

use partyline_net::{
    PlayerKey,
    people::{Contact, Relation},
};
use serde::{Deserialize, Serialize};
use toml::Spanned;

use crate::{FileError, text_file};

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct File<Key> {
    format: u32,
    #[serde(default = "Vec::new")]
    people: Vec<Entry<Key>>,
}

#[derive(Serialize, Deserialize)]
struct Entry<Key> {
    name: String,
    relation: Relation,
    key: Key,
}

/// The 32 bytes that these hexadecimal digits stand for.
pub(crate) fn read_hex(hex: &str) -> Option<[u8; 32]> {
    let bytes =
        (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(hex.get(at..at + 2)?, 16).ok());
    bytes.collect::<Option<Vec<_>>>()?.try_into().ok()
}

pub(crate) fn load(path: &Path) -> Result<Vec<Contact>, FileError> {
    let Some(text) = text_file::read(path)? else { return Ok(Vec::new()) };
    let file: File<Spanned<String>> = text_file::parse_toml(path, &text)?;
    if file.format > FORMAT {
        return Err(FileError::new(path, None, "it is from a newer version of Partyline"));
    }
    let contact = |Entry { name, relation, key }: Entry<Spanned<String>>| {
        let no_key = || {
            FileError::new(
                path,
                Some(text_file::line_at(&text, key.span().start)),
                "a key is 64 hexadecimal digits",
            )
        };
        Ok(Contact::new(
            PlayerKey::from_bytes(read_hex(key.get_ref().trim()).ok_or_else(no_key)?),
            &name,
            relation,
        ))
    };
    file.people.into_iter().map(contact).collect()
}

pub(crate) fn store(path: &Path, contacts: &[Contact]) -> Result<(), FileError> {
    let entry = |contact: &Contact| Entry {
        name: contact.name.to_string(),
        relation: contact.relation,
        key: contact.key.to_string(),
    };
    let file = File { format: FORMAT, people: contacts.iter().map(entry).collect() };
    text_file::write(
        path,
        &toml::to_string(&file).map_err(|error| FileError::new(path, None, error))?,
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Profile;

    #[test]
    fn format_1_reads_and_a_damaged_file_is_reported_and_kept_aside() {
        let home = tempfile::tempdir().unwrap();
        let open = || Profile::open(home.path(), Some("a")).unwrap();
        let path = open().folder().join("friends.toml");
        let text = format!(
            "format = 1\n\n[[people]]\nname = 'Bo \"=\" 坊'\nrelation = \"friend\"\nkey = \"{}\"\n",
            "0a".repeat(32)
        );
        std::fs::write(&path, &text).unwrap();
        let contacts =
            [Contact::new(PlayerKey::from_bytes([10; 32]), "Bo \"=\" 坊", Relation::Friend)];
        assert_eq!(open().take_contacts(), contacts);
        store(&path, &contacts).unwrap();
        assert_eq!(std::fs::read_to_string(&path).unwrap(), text);
        #[cfg(unix)]
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o777, 0o600);

        let damaged = text.replacen("0a", "", 1);
        std::fs::write(&path, &damaged).unwrap();
        let mut profile = open();
        assert!(
            profile.take_contacts().is_empty()
                && profile.take_warnings()[0].contains("line 6: a key is 64")
        );
        assert_eq!(
            std::fs::read_to_string(path.with_added_extension("damaged-1")).unwrap(),
            damaged
        );
    }
}
