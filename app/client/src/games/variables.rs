//! `~` and variables in a profile's own text. No value from the network ever comes through here.

use std::ffi::OsString;

fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// The name in `$NAME` or `${NAME}`, given what follows the sign, and what comes after it.
fn unix_name(text: &str) -> Option<(&str, &str)> {
    let plain = || {
        let end = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        Some(text.split_at(end.unwrap_or(text.len())))
    };
    let found = text.strip_prefix('{').map_or_else(plain, |rest| rest.split_once('}'));
    found.filter(|(name, _)| is_name(name))
}

/// What the signs stand for.
pub(super) struct Variables {
    home: Option<OsString>,
    get: fn(&str) -> Option<OsString>,
    is_windows: bool,
}

impl Variables {
    pub fn of_this_process() -> Self {
        let home = std::env::home_dir().map(Into::into);
        Self { home, get: |name| std::env::var_os(name), is_windows: cfg!(windows) }
    }

    pub fn expand(&self, text: &str) -> OsString {
        self.expand_part(text, true, true)
    }

    /// For text between placeholders. A variable that is not set stays as it is, for a shell to read.
    pub fn expand_part(&self, mut text: &str, is_first: bool, is_last: bool) -> OsString {
        let mut expanded = OsString::new();
        let mut starts_a_path = is_first;
        while let Some(first) = text.chars().next() {
            let rest = &text[first.len_utf8()..];
            let found = match first {
                '~' if starts_a_path
                    && (rest.starts_with(['/', '\\']) || (rest.is_empty() && is_last)) =>
                {
                    self.home.clone().zip(Some(rest))
                }
                '$' => match rest.strip_prefix('$').filter(|rest| unix_name(rest).is_some()) {
                    Some(escaped) => Some(("$".into(), escaped)),
                    None => {
                        unix_name(rest).and_then(|(name, rest)| (self.get)(name).zip(Some(rest)))
                    }
                },
                '%' if self.is_windows => {
                    let named = rest.split_once('%').filter(|(name, _)| !name.is_empty());
                    named.and_then(|(name, rest)| (self.get)(name).zip(Some(rest)))
                }
                _ => None,
            };

            let (value, rest) = found.unwrap_or_else(|| (first.to_string().into(), rest));
            expanded.push(value);
            starts_a_path = matches!(first, '=' | ':' | ';');
            text = rest;
        }
        expanded
    }
}

#[cfg(test)]
impl Variables {
    /// The home is `/home/bo`, and `DATA` is `/$DATA/{port}`.
    pub fn for_tests(is_windows: bool) -> Self {
        let get = |name: &str| (name == "DATA").then(|| "/$DATA/{port}".into());
        Self { home: Some("/home/bo".into()), get, is_windows }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_home_and_variables_that_are_set_are_filled_in_once() {
        for (text, wanted) in [
            ("~", "/home/bo"),
            ("~/a --dir=~/b:~/c", "/home/bo/a --dir=/home/bo/b:/home/bo/c"),
            ("~bo a~/b GAME~1 é~", "~bo a~/b GAME~1 é~"),
            ("$DATA/x ${DATA}x", "/$DATA/{port}/x /$DATA/{port}x"),
            ("$DATAx ${UNSET} $1 $$ $ ${DATA %DATA%", "$DATAx ${UNSET} $1 $$ $ ${DATA %DATA%"),
            ("$$DATA $${DATA}", "$DATA ${DATA}"),
        ] {
            assert_eq!(Variables::for_tests(false).expand(text), wanted);
        }
        assert_eq!(
            Variables::for_tests(true).expand("50% of %DATA%\\x"),
            "50% of /$DATA/{port}\\x"
        );
    }
}
