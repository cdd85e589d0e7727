//! A TOML file that both its owner and Partyline write.
//!
//! A line that does not parse costs that line alone, and a change leaves all else as it was typed.

use std::path::{Path, PathBuf};

use toml_edit::{Document, DocumentMut, Item, TableLike, Value};

use crate::{FileError, text_file};

/// Turns a line that does not parse into a comment, for as long as the file is in memory.
const SET_ASIDE: &str = "#partyline-set-aside#";
/// With more than this it is no TOML file with mistakes, but something else.
const MOST_BROKEN_LINES: usize = 32;

pub(crate) struct StoredToml {
    path: PathBuf,
    document: Document<String>,
    /// Each line that does not parse, with why.
    pub broken_lines: Vec<(String, FileError)>,
}

impl StoredToml {
    /// Gives none if there is no such file.
    pub fn read(path: &Path) -> Result<Option<Self>, FileError> {
        let Some(text) = text_file::read(path)? else { return Ok(None) };
        // A power cut or an editor's crash can leave this, and it must not read as "nothing is set".
        if text.trim().is_empty() {
            return Err(FileError::new(path, None, "it is empty. Delete it to start afresh"));
        }

        let mut lines: Vec<String> = text.split('\n').map(Into::into).collect();
        let mut broken_lines: Vec<(String, FileError)> = Vec::new();

        loop {
            let text = lines.join("\n");
            let Err(fault) = text_file::parse_toml::<toml::Table>(path, &text) else {
                let document = Document::parse(text)
                    .map_err(|error| FileError::new(path, None, error.message()))?;
                return Ok(Some(Self { path: path.into(), document, broken_lines }));
            };

            // A list or a text that is never closed is found only at the file's end.
            let upto = fault.line().unwrap_or(0).min(lines.len());
            let culprit = lines[..upto]
                .iter_mut()
                .rfind(|line| !line.trim().is_empty() && !line.starts_with(SET_ASIDE));
            let Some(line) = culprit.filter(|_| broken_lines.len() < MOST_BROKEN_LINES) else {
                return Err(broken_lines.into_iter().next().map_or(fault, |(_, first)| first));
            };
            broken_lines.push((line.clone(), fault));
            line.insert_str(0, SET_ASIDE);
        }
    }

    pub fn document(&self) -> &Document<String> {
        &self.document
    }

    /// The text as it was typed.
    pub fn text(&self) -> String {
        self.document.raw().replace(SET_ASIDE, "")
    }

    /// A fault in what is at these bytes of the document.
    pub fn fault(&self, span: Option<std::ops::Range<usize>>, cause: impl ToString) -> FileError {
        let line = span.map(|span| text_file::line_at(self.document.raw(), span.start));
        FileError::new(&self.path, line, cause)
    }
}

/// Where the values last read from a file are kept, for a day when it cannot be read.
pub(crate) fn last_good_of(path: &Path) -> PathBuf {
    path.with_added_extension("last-good")
}

pub(crate) fn keep_as_last_good(path: &Path, text: &str) {
    let copy = last_good_of(path);
    if text_file::read(&copy).ok().flatten().as_deref() != Some(text)
        && let Err(error) = text_file::write(&copy, text)
    {
        tracing::warn!("{error}");
    }
}

/// Changes the file as it is now, which may not be as it was when it was read. `change` is told
/// whether the file starts afresh. One that cannot be read is kept aside, and its new name is given.
pub(crate) fn edit(
    path: &Path,
    change: impl FnOnce(&mut DocumentMut, Start),
) -> Result<Option<PathBuf>, FileError> {
    let fresh = || DocumentMut::from(toml_edit::Table::from_iter([("format", 1)]));
    let (mut document, start, aside) = match StoredToml::read(path) {
        Ok(Some(stored)) => (stored.document.into_mut(), Start::FromTheFile, None),
        Ok(None) => (fresh(), Start::NoFile, None),
        Err(_) => (fresh(), Start::Unreadable, Some(text_file::keep_aside(path)?)),
    };

    change(&mut document, start);
    text_file::write(path, &document.to_string().replace(SET_ASIDE, ""))?;
    Ok(aside)
}

/// What an edit starts from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Start {
    FromTheFile,
    NoFile,
    Unreadable,
}

/// Sets a value, and keeps the comments around the one that it replaces.
pub(crate) fn set(table: &mut dyn TableLike, key: &str, mut value: Value) {
    match table.get_mut(key).and_then(Item::as_value_mut) {
        Some(old) => {
            value.decor_mut().clone_from(old.decor());
            *old = value;
        }
        None => {
            table.insert(key, Item::Value(value));
        }
    }
}

/// Takes the comments, and the lines set aside, that stand above a key or a table.
pub(crate) fn comments_in(decor: &toml_edit::Decor) -> String {
    let above = decor.prefix().and_then(|prefix| prefix.as_str()).unwrap_or_default();
    if above.contains('#') { above.into() } else { String::new() }
}

/// Keeps comments whose key or table is gone, at the file's end.
pub(crate) fn append_comments(document: &mut DocumentMut, comments: &str) {
    let end = format!("{}{comments}", document.trailing().as_str().unwrap_or_default());
    document.set_trailing(end);
}
