//! An argument with placeholders, such as `--connect={address}`.
//!
//! It is filled in one pass and stays one argument, so no value is ever read as a placeholder or split.

use std::{ffi::OsString, net::Ipv4Addr, path::PathBuf};

use super::variables::Variables;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Placeholder {
    /// Each is a position in the profile's list.
    Port(usize),
    Address(usize),
    Option(usize),
    Host,
    Players,
    Name,
    Data,
    Stamp,
    Side,
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum Part {
    Text(String),
    Value(Placeholder),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Template(Vec<Part>);

/// What the placeholders stand for in one launch.
pub(super) struct Values {
    pub host: Ipv4Addr,
    pub ports: Vec<u16>,
    /// Each is from the profile's own list, from this machine's disk, or typed here.
    pub options: Vec<OsString>,
    /// The game's own folder.
    pub data: PathBuf,
    /// The date and time, as a file's name.
    pub stamp: String,
    /// Which command is being filled: `host` or `guest`.
    pub side: &'static str,
    pub variables: Variables,
    pub players: u8,
    pub name: String,
}

pub(super) fn is_word(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

fn placeholder(word: &str, ports: &[&str], options: &[&str]) -> Result<Placeholder, String> {
    let find = |names: &[&str], what: &str, name: &str| {
        let found = names.iter().position(|other| other.eq_ignore_ascii_case(name));
        found.ok_or_else(|| format!("`{{{word}}}` names no {what} of this profile"))
    };

    let lowered = word.to_lowercase();
    Ok(match lowered.split_once('.').unwrap_or((&lowered, "")) {
        ("port" | "address", "") if ports.is_empty() => {
            return Err(format!(
                "`{{{word}}}` needs a `[[ports]]` table. For the host's IP address alone, use `{{host}}`"
            ));
        }
        ("host", "") => Placeholder::Host,
        ("port", "") => Placeholder::Port(0),
        ("address", "") => Placeholder::Address(0),
        ("players", "") => Placeholder::Players,
        ("name", "") => Placeholder::Name,
        ("data", "") => Placeholder::Data,
        ("stamp", "") => Placeholder::Stamp,
        ("side", "") => Placeholder::Side,
        ("port", name) => Placeholder::Port(find(ports, "port", name)?),
        ("address", name) => Placeholder::Address(find(ports, "port", name)?),
        ("option", name) => Placeholder::Option(find(options, "option", name)?),
        _ => {
            return Err(format!(
                "there is no placeholder `{{{word}}}`. Use host, port, address, players, name, data, stamp, side, port.NAME, address.NAME or option.NAME, or write `{{{{{word}}}}}` for the text itself"
            ));
        }
    })
}

/// The word at the start of `text`, if `close` follows it, and what comes after that.
fn word_before<'a>(text: &'a str, close: &str) -> Option<(&'a str, &'a str)> {
    text.split_once(close)
        .filter(|(word, _)| is_word(word) && word.starts_with(char::is_alphabetic))
}

impl Template {
    /// Braces around anything but a word are text, and so is a shell's `${WORD}`.
    pub fn parse(mut text: &str, ports: &[&str], options: &[&str]) -> Result<Self, String> {
        let mut parts = Vec::new();
        while let Some((before, rest)) = text.split_once('{') {
            push_text(&mut parts, before);
            let escaped = rest.strip_prefix('{').and_then(|rest| word_before(rest, "}}"));
            let (part, rest) = match (escaped, word_before(rest, "}")) {
                (Some((word, rest)), _) => (Part::Text(format!("{{{word}}}")), rest),
                (_, Some((word, rest))) if !before.ends_with('$') => {
                    (Part::Value(placeholder(word, ports, options)?), rest)
                }
                _ => (Part::Text("{".into()), rest),
            };

            match part {
                Part::Text(text) => push_text(&mut parts, &text),
                value => parts.push(value),
            }
            text = rest;
        }

        push_text(&mut parts, text);
        Ok(Self(parts))
    }

    pub fn is_plain_text(&self) -> bool {
        self.0.iter().all(|part| matches!(part, Part::Text(_)))
    }

    pub fn names(&self, placeholder: &Placeholder) -> bool {
        self.0.contains(&Part::Value(placeholder.clone()))
    }

    pub fn fill(&self, values: &Values) -> OsString {
        let mut filled = OsString::new();
        for (position, part) in self.0.iter().enumerate() {
            filled.push(match part {
                Part::Text(text) => {
                    values.variables.expand_part(text, position == 0, position + 1 == self.0.len())
                }
                Part::Value(placeholder) => values.of(placeholder),
            });
        }
        filled
    }

    /// For a file or a game's input, where `~` and `$` are the game's to read.
    pub fn fill_text(&self, values: &Values) -> String {
        let fill = |part: &Part| match part {
            Part::Text(text) => text.clone(),
            Part::Value(placeholder) => values.of(placeholder).to_string_lossy().into(),
        };
        self.0.iter().map(fill).collect()
    }
}

impl Values {
    fn of(&self, placeholder: &Placeholder) -> OsString {
        let text = match *placeholder {
            Placeholder::Option(option) => return self.options[option].clone(),
            Placeholder::Data => return self.data.clone().into(),
            Placeholder::Stamp => self.stamp.clone(),
            Placeholder::Side => self.side.into(),
            Placeholder::Port(port) => self.ports[port].to_string(),
            Placeholder::Address(port) => format!("{}:{}", self.host, self.ports[port]),
            Placeholder::Host => self.host.to_string(),
            Placeholder::Players => self.players.to_string(),
            Placeholder::Name => never_an_option(&self.name),
        };
        text.into()
    }
}

/// Adds to the text before it, so that a variable's braces stay with its sign.
fn push_text(parts: &mut Vec<Part>, text: &str) {
    match parts.last_mut() {
        Some(Part::Text(before)) => before.push_str(text),
        _ => parts.push(Part::Text(text.into())),
    }
}

/// Games start options with these, and a file of more options with `@`. Some join their arguments
/// and split them again, so each word of the name is guarded.
pub(super) fn never_an_option(name: &str) -> String {
    let guard = |word: &str| match word.strip_prefix(['-', '+', '/', '@']) {
        Some(rest) => format!("_{rest}"),
        None => word.into(),
    };
    name.split_inclusive(char::is_whitespace).map(guard).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn filled(text: &str, name: &str) -> Result<String, String> {
        let values = Values {
            host: Ipv4Addr::LOCALHOST,
            ports: vec![70, 71],
            options: vec!["E1M2".into()],
            variables: Variables::for_tests(false),
            players: 3,
            data: "/$DATA".into(),
            stamp: "noon".into(),
            side: "host",
            name: name.into(),
        };
        let template = Template::parse(text, &["game", "voice"], &["map"])?;
        Ok(template.fill(&values).into_string().unwrap())
    }

    #[test]
    fn placeholders_are_filled_and_other_braces_are_text() {
        for (text, wanted) in [
            ("{port} {port.voice} {PORT.Game}", "70 71 70"),
            ("--to={address}/{address.voice}", "--to=127.0.0.1:70/127.0.0.1:71"),
            ("{players}{option.map}{name} {host}", "3E1M2Bo 127.0.0.1"),
            ("{data}/{side}/{stamp}", "/$DATA/host/noon"),
            ("~/{name}~/${DATA}", "/home/bo/Bo~//$DATA/{port}"),
            (r#"{"port":{port}} {} {{name}} ${HOME} {"#, r#"{"port":70} {} {name} ${HOME} {"#),
        ] {
            assert_eq!(filled(text, "Bo").unwrap(), wanted);
        }

        assert!(filled("{prot}", "").unwrap_err().contains("no placeholder `{prot}`"));
        assert!(filled("{port.admin}", "").unwrap_err().contains("names no port"));
    }

    #[test]
    fn a_name_is_never_an_option_a_placeholder_or_a_variable() {
        for (name, wanted) in [
            ("-file", "_file"),
            ("--x +exec /y @z", "_-x _exec _y _z"),
            ("{port}; $(id)", "{port}; $(id)"),
            ("~/$DATA", "~/$DATA"),
        ] {
            assert_eq!(filled("{name}", name).unwrap(), wanted);
        }
    }
}
