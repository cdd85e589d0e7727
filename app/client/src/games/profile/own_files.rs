//! The small files that a profile writes for its game, in the game's own folder and nowhere else.

use std::path::Path;

use partyline_net::files;
use serde::Deserialize;
use toml::{Spanned, Value};

use super::{
    Side,
    reading::{Names, Reader},
};
use crate::{
    FileError,
    games::template::{Template, Values, is_word},
    text_file,
};

const MOST_FILES: usize = 16;
const LONGEST_TEXT: usize = 16 << 10;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct FileEntry {
    name: Spanned<String>,
    text: Spanned<Value>,
    #[serde(rename = "for")]
    side: Option<Spanned<String>>,
    #[serde(default)]
    keep: bool,
}

#[derive(Debug, Clone)]
pub(in crate::games) struct OwnFile {
    name: String,
    pub text: Template,
    /// None is for every command.
    is_the_hosts: Option<bool>,
    /// It is written once, and is the game's and the player's from then on.
    keep: bool,
}

impl OwnFile {
    pub fn is_for(&self, side: Side) -> bool {
        self.is_the_hosts.is_none_or(|is_the_hosts| is_the_hosts == (side == Side::Host))
    }

    pub fn write(&self, data: &Path, values: &Values) -> Result<(), FileError> {
        let path = data.join(&self.name);
        if self.keep && path.exists() {
            return Ok(());
        }

        // A link here would lead to the player's own file.
        let mut parts = path.ancestors().take_while(|part| *part != data);
        if let Some(link) = parts.find(|part| part.is_symlink()) {
            return Err(FileError::new(link, None, "it is a link, so it is not written through"));
        }

        let folder = files::folder_of(&path);
        files::private_folder(folder).map_err(|error| FileError::new(folder, None, error))?;
        text_file::write(&path, &self.text.fill_text(values))
    }
}

impl Reader<'_> {
    pub(super) fn own_file(
        &self,
        entry: &Spanned<FileEntry>,
        earlier: &[OwnFile],
        names: &Names,
    ) -> Result<OwnFile, FileError> {
        let FileEntry { name, text, side, keep } = entry.get_ref();
        let is_inside = name.get_ref().split('/').all(|part| is_word(part) && !part.ends_with('.'));
        if earlier.len() == MOST_FILES {
            return Err(self.fault(entry, format!("a profile has {MOST_FILES} files at most")));
        } else if !is_inside {
            let cause = "a file's `name` is inside `{data}`, such as \"config/server.cfg\", in letters, digits and `-_.`";
            return Err(self.fault(name, cause));
        } else if self.scalar(text)?.len() > LONGEST_TEXT {
            return Err(self.fault(text, "a file's `text` has 16 KiB at most"));
        }

        let is_the_hosts =
            |side: &Spanned<String>| match side.get_ref().trim().to_lowercase().as_str() {
                "host" => Ok(true),
                "guest" => Ok(false),
                _ => Err(self.fault(side, "`for` is host or guest")),
            };
        Ok(OwnFile {
            name: name.get_ref().clone(),
            text: self.template(text, names)?,
            is_the_hosts: side.as_ref().map(is_the_hosts).transpose()?,
            keep: *keep,
        })
    }
}
