//! Files that people write, and their mistakes by line.

use std::{
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
};

use partyline_net::{Text, files};

const LARGEST_FILE: u64 = 4 << 20;
pub(crate) const BACKSLASH_ADVICE: &str =
    r"Put a Windows path in single quotes, as in 'C:\Games\game.exe'";

/// A file or folder that cannot be used.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}{}: {cause}", path.display(), line.map(|line| format!(", line {line}")).unwrap_or_default())]
pub struct FileError {
    path: PathBuf,
    line: Option<usize>,
    cause: Text,
}

impl FileError {
    /// A fault in this file, on a line counted from 1 if it has one.
    pub fn new(path: &Path, line: Option<usize>, cause: impl ToString) -> Self {
        Self { path: path.into(), line, cause: cause.to_string().into() }
    }

    pub(crate) fn line(&self) -> Option<usize> {
        self.line
    }

    pub(crate) fn cause(&self) -> &str {
        &self.cause
    }
}

/// A text file of up to 4 MiB with plain line ends. It is UTF-8, unless a byte order mark says
/// that it is UTF-16.
pub fn read_text(path: &Path) -> Result<String, FileError> {
    read(path)?.ok_or_else(|| FileError::new(path, None, "there is no such file"))
}

/// The text with plain line ends, or none if there is no such file.
pub(crate) fn read(path: &Path) -> Result<Option<String>, FileError> {
    let mut bytes = Vec::new();
    match fs::File::open(path).and_then(|file| file.take(LARGEST_FILE + 1).read_to_end(&mut bytes))
    {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(FileError::new(path, None, error)),
        Ok(size) if size as u64 > LARGEST_FILE => {
            Err(FileError::new(path, None, "it is larger than 4 MiB"))
        }
        Ok(_) => decode(&bytes).map(Some).ok_or_else(|| {
            FileError::new(
                path,
                None,
                "it is not UTF-8 text. Save it again with the encoding UTF-8",
            )
        }),
    }
}

pub(crate) fn decode(bytes: &[u8]) -> Option<String> {
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(bytes);
    (!is_damaged && !text.contains('\0')).then(|| text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// The line, from 1, that a byte is on.
pub(crate) fn line_at(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1
}

pub(crate) fn parse_toml<T: serde::de::DeserializeOwned>(
    path: &Path,
    text: &str,
) -> Result<T, FileError> {
    toml::from_str(text).map_err(|error| {
        let line = error.span().map(|span| line_at(text, span.start));
        let written = line.and_then(|line| text.lines().nth(line - 1)).unwrap_or_default();
        if let Some(cause) = misspelt_key(error.message()) {
            return FileError::new(path, line, cause);
        }

        match advice_on(written) {
            Some(advice) => FileError::new(path, line, format!("{}. {advice}", error.message())),
            None => FileError::new(path, line, error.message()),
        }
    })
}

/// In place of serde's list of every key, the one that was probably meant.
fn misspelt_key(message: &str) -> Option<String> {
    let mut quoted = message.strip_prefix("unknown field ")?.split('`').skip(1).step_by(2);
    let key = quoted.next()?;
    let distance = |known: &&str| strsim::damerau_levenshtein(key, known);
    Some(match quoted.min_by_key(distance).filter(|known| distance(known) <= 2) {
        Some(known) => format!("there is no key `{key}` here. It may be `{known}`"),
        None => format!("there is no key `{key}` here"),
    })
}

/// For the mistakes that cannot be seen in a line, or that TOML's own words do not explain.
fn advice_on(line: &str) -> Option<&'static str> {
    if line.contains(r":\") && line.contains('"') {
        Some(BACKSLASH_ADVICE)
    } else if line.contains('\u{201c}') {
        Some("Its quotes are curly. Use plain ones")
    } else if line.contains('\u{a0}') {
        Some("It has a non-breaking space, as from a web page. Type the spaces again")
    } else if ["[ports]", "[options]", "[files]"].contains(&line.trim()) {
        Some("This table can be repeated, so it takes double brackets")
    } else if line
        .split('"')
        .nth(1)
        .is_some_and(|quoted| quoted.parse::<i64>().is_ok() || quoted.parse::<bool>().is_ok())
    {
        Some("A number, true or false is written without quotes")
    } else {
        None
    }
}

/// Replaces a file in one step. It is readable by its owner alone.
pub(crate) fn write(path: &Path, text: &str) -> Result<(), FileError> {
    files::replace(path, text.as_bytes())
        .map_err(|error| FileError::new(path, None, format!("it could not be written: {error}")))
}

/// Renames a damaged file, so that writing a new one loses nothing. Gives its new name.
pub(crate) fn keep_aside(path: &Path) -> Result<PathBuf, FileError> {
    let aside = files::free_name(|number| path.with_added_extension(format!("damaged-{number}")));
    files::rename(path, &aside).map(|()| aside).map_err(|error| FileError::new(path, None, error))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_common_mistake_is_told_in_the_writers_terms() {
        for (text, advice) in [
            (r#"folder = "C:\Games""#, "single quotes"),
            ("name = \u{201c}Ash\u{201d}", "curly"),
            ("number\u{a0}= 1", "non-breaking"),
        ] {
            let error =
                parse_toml::<toml::Table>(Path::new("a.toml"), text).unwrap_err().to_string();
            assert!(error.contains(advice), "{error}");
        }
    }

    #[test]
    fn text_reads_alike_however_it_was_saved() {
        let utf16 = |text: &str, order: fn(u16) -> [u8; 2]| {
            text.encode_utf16().flat_map(order).collect::<Vec<_>>()
        };
        let saved = [
            "say café\nquit\n".into(),
            "\u{feff}say café\r\nquit\r\n".into(),
            utf16("\u{feff}say café\r\nquit\r\n", u16::to_le_bytes),
            utf16("\u{feff}say café\nquit\n", u16::to_be_bytes),
        ];

        for bytes in &saved {
            assert_eq!(decode(bytes).as_deref(), Some("say café\nquit\n"), "{bytes:?}");
        }
    }

    #[test]
    fn a_file_in_another_encoding_says_how_to_save_it() {
        let file = tempfile::NamedTempFile::new().unwrap();
        for bytes in [&b"say caf\xe9\n"[..], b"s\0a\0y\0", b"\x89PNG\r\n\x1a\n"] {
            fs::write(&file, bytes).unwrap();
            let error = read_text(file.path()).unwrap_err().to_string();
            assert!(error.contains("Save it again with the encoding UTF-8"), "{error}");
        }
    }
}
