//! Files that people write, read however their editor saved them.

use std::{
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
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

/// A text file of up to 4 MiB with plain line ends, whichever encoding it was saved in.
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
        Ok(_) => decode(&bytes)
            .map(Some)
            .ok_or_else(|| FileError::new(path, None, "it is not a text file")),
    }
}

/// Decodes text in any encoding that an editor or a shell is likely to have written.
pub(crate) fn decode(bytes: &[u8]) -> Option<String> {
    // Without a byte order mark, UTF-16 shows by the zero in each of its ASCII characters.
    let zeros_at = |start| {
        bytes.iter().skip(start).step_by(2).filter(|byte| **byte == 0).count() * 4 > bytes.len()
    };
    let guess: &Encoding = match (zeros_at(0), zeros_at(1)) {
        (false, true) => UTF_16LE,
        (true, false) => UTF_16BE,
        _ if std::str::from_utf8(bytes).is_ok() => UTF_8,
        _ => WINDOWS_1252,
    };
    let (text, _, is_damaged) = guess.decode(bytes);
    // Files that were joined have a mark in the middle, and DOS ends one with Ctrl-Z.
    let text = text.replace("\r\n", "\n").replace('\r', "\n").replace('\u{feff}', "");
    (!is_damaged && !text.contains('\0')).then(|| text.trim_end_matches('\x1a').into())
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
        let cause = match error.message() {
            cause
                if written.contains(r":\")
                    && ["escape", "unicode"].iter().any(|word| cause.contains(word)) =>
            {
                format!("a backslash between double quotes starts an escape. {BACKSLASH_ADVICE}")
            }
            _ if written.contains("= \u{201c}") || written.contains("[\u{201c}") => {
                "its quotes are curly. Use plain ones".into()
            }
            _ if written.contains('\u{a0}') => "it has a non-breaking space, as from a web page. Type the spaces again".into(),
cause if cause.ends_with("expected a sequence") && written.trim_start().starts_with('[') => {
format!("this table can be repeated, so write [{}]", written.trim())
}
cause if cause.starts_with("invalid type: string") && ["i64", "u32", "a boolean"].iter().any(|wanted| cause.ends_with(wanted)) => {
"this takes a number, or true or false, without quotes".into()
}
cause if cause.starts_with("unknown field") && text.lines().take(line.unwrap_or(0)).any(|line| line.starts_with('[')) => {
format!("{cause}. A key belongs to the table above it, so the file's own keys come first")
}
cause if cause.ends_with("expected a sequence") => {
                format!("this takes a list, such as [\"one\", \"two\"] ({cause})")
            }
            cause => cause.into(),
        };
        FileError::new(path, line, cause)
    })
}

/// Replaces a file in one step. It is readable by its owner alone.
pub(crate) fn write(path: &Path, text: &str) -> Result<(), FileError> {
    files::replace(path, text.as_bytes())
        .map_err(|error| FileError::new(path, None, format!("it could not be written: {error}")))
}

/// Renames a damaged file, so that writing a new one loses nothing. Gives its new name.
pub(crate) fn keep_aside(path: &Path) -> Result<PathBuf, FileError> {
    let aside = files::free_name(|number| path.with_added_extension(format!("damaged-{number}")));
    fs::rename(path, &aside).map(|()| aside).map_err(|error| FileError::new(path, None, error))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_common_mistake_is_told_in_the_writers_terms() {
        #[derive(Debug, serde::Deserialize)]
        #[serde(deny_unknown_fields)]
        #[allow(dead_code, reason = "only its shape matters")]
        struct File {
            number: Option<i64>,
            ports: Option<Vec<File>>,
        }
        for (text, advice) in [
            ("[ports]", "write [[ports]]"),
            ("number = '1'", "without quotes"),
            ("number\u{a0}= 1", "non-breaking"),
            ("[[ports]]\nlate = 1", "own keys come first"),
        ] {
            let error = parse_toml::<File>(Path::new("a.toml"), text).unwrap_err().to_string();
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
            b"say caf\xe9\rquit\r\x1a".to_vec(),
            utf16("\u{feff}say café\r\nquit\r\n", u16::to_le_bytes),
            utf16("\u{feff}say café\nquit\n", u16::to_be_bytes),
            utf16("say café\nquit\n", u16::to_le_bytes),
        ];
        saved.iter().for_each(|bytes| {
            assert_eq!(decode(bytes).as_deref(), Some("say café\nquit\n"), "{bytes:?}")
        });
        assert_eq!(decode(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"), None);
    }
}
