//! A profile's commands: where their programs may be, and their arguments.

use std::{collections::BTreeMap, ffi::OsString, path::PathBuf};

use toml::{Spanned, Table, Value};

use super::reading::{Names, Reader, Words};
use crate::{
    FileError,
    games::template::{Placeholder, Template, Values},
};

/// The other places of each program, by the first word of its command.
pub(super) type Programs = BTreeMap<String, Words>;

#[derive(Debug, Clone)]
enum Argument {
    Always(Template),
    /// These are given only if that option has a value, or only if it has none.
    Depends {
        option: usize,
        is_set: bool,
        then: Vec<Template>,
    },
}

#[derive(Debug, Clone)]
pub(in crate::games) struct CommandLine {
    /// The first that is there is run.
    pub programs: Vec<PathBuf>,
    arguments: Vec<Argument>,
}

impl CommandLine {
    pub fn names(&self, placeholder: &Placeholder) -> bool {
        self.arguments.iter().any(|argument| match argument {
            Argument::Always(word) => word.names(placeholder),
            Argument::Depends { option, then, .. } => {
                *placeholder == Placeholder::Option(*option)
                    || then.iter().any(|word| word.names(placeholder))
            }
        })
    }

    pub fn fill(&self, values: &Values) -> Vec<OsString> {
        let mut filled = Vec::new();
        for argument in &self.arguments {
            match argument {
                Argument::Always(word) => filled.push(word.fill(values)),
                Argument::Depends { option, is_set, then } => {
                    if values.options[*option].is_empty() != *is_set {
                        filled.extend(then.iter().map(|word| word.fill(values)));
                    }
                }
            }
        }
        filled
    }
}

impl Reader<'_> {
    fn condition(
        &self,
        at: &Spanned<Value>,
        table: &Table,
        names: &Names,
    ) -> Result<Argument, FileError> {
        let form = || {
            self.fault(
                at,
                "write this as { when = \"OPTION\", then = [\"argument\"] }, or with `unless`",
            )
        };
        let is_set = table.contains_key("when");
        let name = table.get(if is_set { "when" } else { "unless" }).and_then(Value::as_str);
        let words = table.get("then").and_then(Value::as_array).filter(|_| table.len() == 2);
        let (name, words) = name.zip(words).ok_or_else(form)?;
        let option = names.options.iter().position(|other| other.eq_ignore_ascii_case(name));
        let option = option
            .ok_or_else(|| self.fault(at, format!("`{name}` is no option of this profile")))?;

        let mut then = Vec::new();
        for word in words {
            let text = match word {
                Value::String(text) => text.clone(),
                Value::Array(_) | Value::Table(_) => return Err(form()),
                number => number.to_string(),
            };
            then.push(self.template(&Spanned::new(at.span(), text.into()), names)?);
        }
        Ok(Argument::Depends { option, is_set, then })
    }

    /// `instead` takes the place of the command's first word.
    pub(super) fn command(
        &self,
        words: Option<&Words>,
        instead: Option<&Spanned<Value>>,
        places: [&Programs; 2],
        names: &Names,
    ) -> Result<Option<CommandLine>, FileError> {
        let Some((first, rest)) = words.and_then(|words| words.get_ref().split_first()) else {
            return Ok(None);
        };

        let first = instead.unwrap_or(first);
        // Any other word in braces is part of a folder's name.
        if self.template(first, names).is_ok_and(|template| !template.is_plain_text()) {
            return Err(self.fault(
                first,
                "the program itself cannot have a placeholder. Give each argument \
                 apart, as in [\"game\", \"--port\", \"{port}\"]",
            ));
        }

        let name = self.scalar(first)?;
        let others = places.iter().filter_map(|it| it.get(&name)).flat_map(Spanned::get_ref);
        let programs = [first].into_iter().chain(others).map(|it| self.path(it));
        let argument = |word: &Spanned<Value>| match word.get_ref() {
            Value::Table(table) => self.condition(word, table, names),
            _ => self.template(word, names).map(Argument::Always),
        };
        Ok(Some(CommandLine {
            programs: programs.collect::<Result<_, _>>()?,
            arguments: rest.iter().map(argument).collect::<Result<_, _>>()?,
        }))
    }
}
