//! An argument with placeholders, such as `--connect={address}`.
//!
//! It is filled in one pass and stays one argument, so no value is ever read as a placeholder or split.

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Placeholder {
    /// Each is a position in the profile's list.
    Port(usize),
    Address(usize),
    Option(usize),
    Players,
    Name,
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
    pub ports: Vec<u16>,
    pub options: Vec<String>,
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
        ("port", "") => Placeholder::Port(0),
        ("address", "") => Placeholder::Address(0),
        ("players", "") => Placeholder::Players,
        ("name", "") => Placeholder::Name,
        ("port", name) => Placeholder::Port(find(ports, "port", name)?),
        ("address", name) => Placeholder::Address(find(ports, "port", name)?),
        ("option", name) => Placeholder::Option(find(options, "option", name)?),
        _ => {
            return Err(format!(
                "there is no placeholder `{{{word}}}`. Use port, address, players, name, port.NAME, address.NAME or option.NAME, or write `{{{{{word}}}}}` for the text itself"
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
            parts.push(Part::Text(before.into()));
            let escaped = rest.strip_prefix('{').and_then(|rest| word_before(rest, "}}"));
            let (part, rest) = match (escaped, word_before(rest, "}")) {
                (Some((word, rest)), _) => (Part::Text(format!("{{{word}}}")), rest),
                (_, Some((word, rest))) if !before.ends_with('$') => {
                    (Part::Value(placeholder(word, ports, options)?), rest)
                }
                _ => (Part::Text("{".into()), rest),
            };

            parts.push(part);
            text = rest;
        }

        parts.push(Part::Text(text.into()));
        Ok(Self(parts))
    }

    pub fn as_plain_text(&self) -> Option<String> {
        self.0
            .iter()
            .map(|part| if let Part::Text(text) = part { Some(text.as_str()) } else { None })
            .collect()
    }

    pub fn names_port(&self, port: usize) -> bool {
        [Placeholder::Port(port), Placeholder::Address(port)]
            .map(Part::Value)
            .iter()
            .any(|part| self.0.contains(part))
    }

    pub fn fill(&self, values: &Values) -> String {
        let fill = |part: &Part| match part {
            Part::Text(text) => text.clone(),
            Part::Value(Placeholder::Port(port)) => values.ports[*port].to_string(),
            Part::Value(Placeholder::Address(port)) => format!("127.0.0.1:{}", values.ports[*port]),
            Part::Value(Placeholder::Option(option)) => values.options[*option].clone(),
            Part::Value(Placeholder::Players) => values.players.to_string(),
            Part::Value(Placeholder::Name) => never_an_option(&values.name),
        };
        self.0.iter().map(fill).collect()
    }
}

/// Games start options with these, and a file of more options with `@`. Some join their arguments
/// and split them again, so each word of the name is guarded.
fn never_an_option(name: &str) -> String {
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
            ports: vec![70, 71],
            options: vec!["E1M2".into()],
            players: 3,
            name: name.into(),
        };
        Template::parse(text, &["game", "voice"], &["map"]).map(|template| template.fill(&values))
    }

    #[test]
    fn placeholders_are_filled_and_other_braces_are_text() {
        for (text, wanted) in [
            ("{port} {port.voice} {PORT.Game}", "70 71 70"),
            ("--to={address}/{address.voice}", "--to=127.0.0.1:70/127.0.0.1:71"),
            ("{players}{option.map}{name}", "3E1M2Bo"),
            (r#"{"port":{port}} {} {{name}} ${HOME} {"#, r#"{"port":70} {} {name} ${HOME} {"#),
        ] {
            assert_eq!(filled(text, "Bo").unwrap(), wanted);
        }

        assert!(filled("{prot}", "").unwrap_err().contains("no placeholder `{prot}`"));
        assert!(filled("{port.admin}", "").unwrap_err().contains("names no port"));
    }

    #[test]
    fn a_name_is_never_an_option_or_a_placeholder() {
        for (name, wanted) in [
            ("-file", "_file"),
            ("--x +exec /y @z", "_-x _exec _y _z"),
            ("{port}; $(id)", "{port}; $(id)"),
        ] {
            assert_eq!(filled("{name}", name).unwrap(), wanted);
        }
    }
}
