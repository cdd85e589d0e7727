//! Text that is safe to print, whoever wrote it.

use std::{fmt, ops::Deref};

use serde::{Deserialize, Deserializer, Serialize, de::Error};
use unicode_width::UnicodeWidthChar;

use super::limits;

/// These take up room and draw nothing: a Hangul filler, and the blank of Braille.
const BLANKS: [char; 4] = ['\u{115f}', '\u{2800}', '\u{fffc}', '\u{1d159}'];

fn is_drawn(c: char) -> bool {
    !c.is_whitespace() && !BLANKS.contains(&c) && c.width().is_some_and(|width| width > 0)
}

/// One line of text with no control characters, so it cannot move a terminal's cursor, forge a
/// log line or reverse the text around it. Everything that a peer can write is of this type.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Text(String);

impl Text {
    /// Cleans `text`, and cuts it at [`limits::TEXT_CHARS`].
    pub fn new(text: impl AsRef<str>) -> Self {
        Self::cut(text.as_ref(), limits::TEXT_CHARS)
    }

    /// Cleans `text`, and cuts it at `chars` characters.
    pub fn cut(text: &str, chars: usize) -> Self {
        let harmless = text.trim().chars().map(|c| match c {
            '\t' | '\n' | '\r' | '\u{2028}' | '\u{2029}' => ' ',
            '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => char::REPLACEMENT_CHARACTER,
            c if c.is_control() => char::REPLACEMENT_CHARACTER,
            c => c,
        });
        let mut kept: String = harmless.take(chars.min(limits::TEXT_CHARS)).collect();
        kept.truncate(kept.trim_end().len());
        Self(kept)
    }

    /// A player's name, cut at [`limits::NAME_CHARS`]. One that shows nothing becomes `Player`.
    pub fn name(text: &str) -> Self {
        let name = Self::cut(text, limits::NAME_CHARS);
        if name.is_visible() { name } else { Self("Player".into()) }
    }

    /// Whether it shows anything when it is drawn.
    pub fn is_visible(&self) -> bool {
        self.chars().any(is_drawn)
    }

    /// Whether the two differ only in characters that take no room.
    pub(crate) fn looks_like(&self, other: &Self) -> bool {
        self.chars().filter(|c| is_drawn(*c)).eq(other.chars().filter(|c| is_drawn(*c)))
    }

    /// The text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        let text = String::deserialize(source)?;
        if text.chars().count() > limits::TEXT_CHARS {
            return Err(D::Error::custom("a text is too long"));
        }
        Ok(Self::new(text))
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl AsRef<str> for Text {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        Self::new(text)
    }
}

impl PartialEq<str> for Text {
    fn eq(&self, other: &str) -> bool {
        self.0 == other
    }
}

impl PartialEq<&str> for Text {
    fn eq(&self, other: &&str) -> bool {
        self.0 == *other
    }
}

impl fmt::Display for Text {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::codec;

    #[test]
    fn control_characters_cannot_arrive_from_a_peer() {
        let text: Text = codec::decode(&codec::encode_own("a\x1b[2J\nb\u{202e}\u{9b}")).unwrap();
        assert_eq!(text, "a\u{fffd}[2J b\u{fffd}\u{fffd}");
    }

    #[test]
    fn a_name_always_shows_something() {
        for blank in ["", " ", "\u{200b}", "\u{3164}\u{2800}", "\u{feff}\u{ad}\u{115f}", "\u{301}"]
        {
            assert_eq!(Text::name(blank), "Player", "{blank:?}");
        }
        for name in ["Bo", "坊", "e\u{301}", "👩\u{200d}🚀"] {
            assert_eq!(Text::name(name), name);
        }
    }

    #[test]
    fn cutting_counts_characters_and_not_bytes() {
        assert_eq!(Text::cut("  勇者アッシュ ", 2), "勇者");
    }
}
