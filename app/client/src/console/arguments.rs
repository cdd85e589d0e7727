//! What follows a console command's name, read as the type that the command takes.

use std::{fmt::Display, str::FromStr, time::Duration};

use partyline_net::{Slot, Text, limits};

/// Reads a number of seconds, with or without a fraction.
pub fn parse_seconds(text: &str) -> Result<Duration, String> {
    const YEAR: f64 = 365.0 * 86_400.0;
    let seconds = text.trim().parse().ok().filter(|seconds| (0.0..=YEAR).contains(seconds));
    seconds
        .map(Duration::from_secs_f64)
        .ok_or_else(|| format!("`{}` is not a number of seconds.", Text::cut(text, 40)))
}

pub(super) fn first_word(text: &str) -> (&str, &str) {
    match text.split_once(char::is_whitespace) {
        Some((word, rest)) => (word, rest.trim_start()),
        None => (text, ""),
    }
}

/// Text may have any character in it. After any other argument, `#` starts a comment.
pub(super) struct Arguments<'a> {
    /// Only for the message about a mistake.
    pub usage: &'static str,
    pub typed: &'a str,
}

impl<'a> Arguments<'a> {
    pub fn misused(&self) -> String {
        format!("Usage: {}", self.usage)
    }

    fn required(&self, argument: &'a str) -> Result<&'a str, String> {
        if argument.is_empty() { Err(self.misused()) } else { Ok(argument) }
    }

    /// All that was typed before any comment, which may be nothing.
    pub fn optional_value(&self) -> &'a str {
        self.typed.split('#').next().unwrap_or_default().trim_end()
    }

    pub fn value(&self) -> Result<&'a str, String> {
        self.required(self.optional_value())
    }

    pub fn text(&self) -> Result<String, String> {
        self.required(self.typed).map(String::from)
    }

    /// Gives `meaning` if there is no argument.
    pub fn none<T>(&self, meaning: T) -> Result<T, String> {
        if self.optional_value().is_empty() { Ok(meaning) } else { Err(self.misused()) }
    }

    pub fn one_of<T: Copy>(&self, choices: &[(&str, T)]) -> Result<T, String> {
        let value = self.value()?;
        let choice = choices.iter().find(|(word, _)| word.eq_ignore_ascii_case(value));
        choice.map(|(_, meaning)| *meaning).ok_or_else(|| self.misused())
    }

    pub fn switch(&self) -> Result<bool, String> {
        self.one_of(&[("on", true), ("off", false)])
    }

    pub fn seconds(&self) -> Result<Duration, String> {
        parse_seconds(self.value()?)
    }

    pub fn slot(&self) -> Result<Slot, String> {
        let slot = self.value()?.parse().ok().and_then(Slot::new);
        slot.ok_or_else(|| format!("A slot is a number from 0 to {}.", limits::PARTY - 1))
    }

    pub fn parsed<T: FromStr<Err: Display>>(&self) -> Result<T, String> {
        self.value()?.parse().map_err(|error: T::Err| error.to_string())
    }

    /// An optional number, and an optional label after it. Quotes around the label are dropped.
    pub fn number_and_label(&self) -> (Option<&'a str>, Option<String>) {
        let (word, rest) = first_word(self.typed);
        let is_number = word.parse::<f64>().is_ok_and(f64::is_finite);
        let label = if is_number { rest } else { self.typed };
        let label =
            label.strip_prefix('"').and_then(|label| label.strip_suffix('"')).unwrap_or(label);
        (is_number.then_some(word), (!label.is_empty()).then(|| label.into()))
    }

    /// For a game's own command, which declares its arguments by its usage alone.
    pub fn as_declared(&self) -> Result<&'a str, String> {
        let (_, declared) = first_word(self.usage);
        let takes_text = ["TEXT", "LABEL", "NAME"].iter().any(|word| declared.contains(word));
        let typed = if takes_text { self.typed } else { self.optional_value() };

        match declared.chars().next() {
            None => self.none(typed),
            Some('[') => Ok(typed),
            Some(_) => self.required(typed),
        }
    }
}
