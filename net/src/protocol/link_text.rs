//! The text of a `partyline://` link.
//!
//! It is base 32, so it survives a change of letter case, being wrapped over lines, and
//! punctuation around it.

use data_encoding::BASE32_NOPAD;

use crate::base::{SessionError, codec};

pub(super) const SCHEME: &str = "partyline://";
pub(crate) const LONGEST_BODY: usize = u8::MAX as usize;
/// The format, the length, and a check on the length.
const HEAD_BYTES: usize = 3;
const CHECKSUM_BYTES: usize = 3;

pub(super) fn squeeze(text: &str) -> String {
    // Chat programs break long words with invisible characters, and mail quotes each line.
    let is_padding = |c: char| {
        c.is_whitespace()
            || matches!(c, '>' | '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}')
    };
    text.chars().filter(|c| !is_padding(*c)).collect::<String>().to_lowercase()
}

fn length_check(length: u8) -> u8 {
    length.wrapping_mul(167) ^ 0x5a
}

fn checksum(bytes: &[u8]) -> [u8; CHECKSUM_BYTES] {
    let [a, b, c, ..] = codec::hash(bytes).to_le_bytes();
    [a, b, c]
}

pub(super) fn bad(why: &str) -> SessionError {
    SessionError::BadInvite(why.into())
}

pub(super) fn typo() -> SessionError {
    bad("it has a typo")
}

pub(super) fn too_new() -> SessionError {
    bad("it is from a newer version of Partyline")
}

pub(crate) fn write(prefix: &str, format: u8, body: &[u8]) -> String {
    // The length tells a link that was cut off from one with a typo.
    let mut bytes = [&[format, body.len() as u8, length_check(body.len() as u8)], body].concat();
    bytes.extend(checksum(&bytes));
    format!("{prefix}{}", BASE32_NOPAD.encode(&bytes).to_lowercase())
}

/// Gives the format and the body.
pub(super) fn read(prefix: &str, text: &str) -> Result<(u8, Vec<u8>), SessionError> {
    let cut_off = || bad("its end is cut off");
    let text = squeeze(text);
    let (_, rest) =
        text.split_once(prefix).ok_or_else(|| bad(&format!("it does not start with {prefix}")))?;
    let mut words = rest.split(|c: char| !c.is_ascii_alphanumeric());
    let code = words.next().unwrap_or_default().to_ascii_uppercase().into_bytes();
    let after = words.next().map_or(0, str::len);
    let head = BASE32_NOPAD.decode(code.get(..8).ok_or_else(cut_off)?).map_err(|_| typo())?;
    let length = BASE32_NOPAD.encode_len(HEAD_BYTES + usize::from(head[1]) + CHECKSUM_BYTES);

    if head[2] != length_check(head[1]) {
        return Err(typo());
    }

    // A stray sign in the middle is a typo, and not the end.
    if code.len() < length && after > 0 && (length - 1..=length).contains(&(code.len() + after)) {
        return Err(typo());
    }

    // With one letter missing it may have been dropped anywhere.
    if code.len() + 1 == length {
        return Err(bad("a character is missing, by a typo or because its end is cut off"));
    }

    let bytes = BASE32_NOPAD.decode(code.get(..length).ok_or_else(cut_off)?).map_err(|_| typo())?;
    let (content, _) = bytes
        .split_last_chunk()
        .filter(|(content, sum)| checksum(content) == **sum)
        .ok_or_else(typo)?;
    Ok((content[0], content[HEAD_BYTES..].into()))
}
