//! What a host chooses: a value from a list, a save or a map from a folder, or free text.

use std::{
    cmp::Reverse,
    collections::BTreeSet,
    ffi::OsString,
    path::{Path, PathBuf},
    time::SystemTime,
};

use partyline_net::{SessionError, Text, limits};
use serde::{Deserialize, Serialize};
use toml::{Spanned, Value};

use super::reading::{Reader, Words};
use crate::{
    FileError, GameProfile,
    games::{template::never_an_option, variables::Variables},
};

const MOST_OPTIONS: usize = 16;
const MOST_FILES_READ: usize = 10_000;
const MOST_FILES_LISTED: usize = 200;
/// Characters that a host can type for one option.
pub const LONGEST_TEXT: usize = 200;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct OptionEntry {
    name: Spanned<String>,
    label: Option<String>,
    values: Option<Words>,
    labels: Option<Spanned<Vec<String>>>,
    default: Option<Spanned<Value>>,
    folder: Option<Spanned<Value>>,
    #[serde(default)]
    ending: String,
    #[serde(default)]
    continues: bool,
    #[serde(default)]
    text: bool,
}

/// Where an option finds more values.
#[derive(Debug, Clone)]
struct Listing {
    folders: Vec<PathBuf>,
    /// With a `/`, the folders in them are listed.
    ending: String,
    /// The newest comes first, and is the default.
    continues: bool,
}

/// Something that the host chooses.
#[derive(Debug, Clone)]
pub struct GameOption {
    /// What commands and placeholders call it.
    pub name: String,
    /// What players see of it.
    pub label: Text,
    /// Whether the host types its value.
    pub is_text: bool,
    /// Each value that the profile lists, with its label.
    values: Vec<(String, Text)>,
    default: String,
    listing: Option<Listing>,
}

/// An option's value in a round.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Choice {
    /// The option's name.
    pub name: String,
    /// The value. Of a file it is the name alone.
    pub value: String,
    /// What players see of the option.
    pub label: Text,
    /// What they see of the value.
    pub shown: Text,
}

fn short(text: &str) -> Text {
    Text::cut(text, limits::LABEL_CHARS)
}

impl GameOption {
    /// Whether its values can change from one round to the next.
    pub fn is_from_a_folder(&self) -> bool {
        self.listing.is_some()
    }

    pub(crate) fn continues(&self) -> bool {
        self.listing.as_ref().is_some_and(|listing| listing.continues)
    }

    pub(super) fn folders(&self) -> &[PathBuf] {
        self.listing.as_ref().map_or(&[], |listing| &listing.folders)
    }

    fn choice(&self, value: &str, shown: Text) -> Choice {
        Choice { name: self.name.clone(), value: value.into(), label: self.label.clone(), shown }
    }

    fn file_choice(&self, name: &str) -> Choice {
        self.choice(name, short(&name.replace('_', " ")))
    }

    /// What a command gets. Only the profile's own text has variables.
    pub(in crate::games) fn expand(&self, value: &str, variables: &Variables) -> OsString {
        if self.values.iter().any(|(listed, _)| listed == value) {
            variables.expand(value)
        } else if self.is_text {
            never_an_option(value).into()
        } else {
            value.into()
        }
    }
}

fn files_in(folder: &Path, ending: &str) -> Vec<(SystemTime, String)> {
    let value_of = |entry: std::fs::DirEntry| {
        let about = entry.path().metadata().ok()?;
        let name = entry.file_name().into_string().ok()?;
        let name = if about.is_dir() { format!("{name}/") } else { name };
        let value = name.strip_suffix(ending).filter(|value| !value.contains('/'))?;

        // A name that a game would read as a switch, or as a second command, is left out.
        let is_plain = !value.is_empty()
            && !value.starts_with(['.', '-', '+', '@'])
            && !value.contains(|c: char| c.is_control() || "\";".contains(c));
        is_plain.then_some((about.modified().ok()?, value.into()))
    };

    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    entries.take(MOST_FILES_READ).filter_map(value_of).collect()
}

impl GameProfile {
    /// A relative folder starts beside the host's program.
    fn files_of(&self, listing: &Listing) -> Vec<(SystemTime, String)> {
        let beside_the_program = |folder: &Path| {
            let program = self.find(self.host.as_ref()?).ok()?;
            Some(program.path.parent()?.join(folder))
        };

        let mut files = Vec::new();
        for folder in listing.folders.iter().map(|folder| self.resolve(folder)) {
            let folder =
                if folder.is_absolute() { Some(folder) } else { beside_the_program(&folder) };
            files.extend(folder.iter().flat_map(|folder| files_in(folder, &listing.ending)));
        }

        if listing.continues {
            files.sort_by_key(|file| Reverse(file.clone()));
        } else {
            files.sort_by_key(|(_, name)| name.to_lowercase());
        }
        files
    }

    fn all_choices(&self, option: &GameOption) -> Vec<Choice> {
        let listed = option.values.iter().map(|(value, label)| option.choice(value, label.clone()));
        let mut choices: Vec<_> = listed.collect();
        let mut seen: BTreeSet<_> = choices.iter().map(|choice| choice.value.clone()).collect();

        for (_, name) in option.listing.iter().flat_map(|listing| self.files_of(listing)) {
            if seen.insert(name.clone()) {
                choices.push(option.file_choice(&name));
            }
        }
        choices
    }

    /// What there is to choose from now. It reads the option's folders.
    pub fn choices(&self, option: &GameOption) -> Vec<Choice> {
        let mut choices = self.all_choices(option);
        choices.truncate(option.values.len() + MOST_FILES_LISTED);
        choices
    }

    /// The save that an option continues, if one was written at this time or later.
    pub(in crate::games) fn newest_save(
        &self,
        option: &GameOption,
        since: SystemTime,
    ) -> Option<Choice> {
        let listing = option.listing.as_ref().filter(|listing| listing.continues)?;
        let (written, name) = self.files_of(listing).into_iter().next()?;
        (written >= since).then(|| option.file_choice(&name))
    }

    /// The newest of the worlds that it keeps on this machine.
    pub fn latest_world(&self) -> Option<Choice> {
        self.options.iter().find_map(|option| self.newest_save(option, SystemTime::UNIX_EPOCH))
    }

    pub(in crate::games) fn default_choice(&self, option: &GameOption) -> Choice {
        let usual = || self.check_option(&option.name, &option.default).ok();
        self.newest_save(option, SystemTime::UNIX_EPOCH)
            .or_else(usual)
            .or_else(|| self.all_choices(option).into_iter().next())
            .unwrap_or_else(|| option.choice("", "None".into()))
    }

    /// Gives the choice that a value means. It may be given by its label, in any letter case.
    pub fn check_option(&self, name: &str, value: &str) -> Result<Choice, SessionError> {
        let refuse = |why: String, known: Vec<&str>| {
            let known = if known.is_empty() {
                "It has none".into()
            } else {
                format!("There is: {}", known.join(", "))
            };
            SessionError::Invalid(format!("{why}. {known}.").into())
        };

        let option = self.options.iter().find(|option| option.name.eq_ignore_ascii_case(name));
        let option = option.ok_or_else(|| {
            refuse(
                format!("{} has no option `{name}`", self.name()),
                self.options.iter().map(|option| option.name.as_str()).collect(),
            )
        })?;

        if option.is_text {
            if value.chars().count() > LONGEST_TEXT || value.contains(char::is_control) {
                let why =
                    format!("{} takes one line of up to {LONGEST_TEXT} characters.", option.label);
                return Err(SessionError::Invalid(why.into()));
            }
            let shown = if value.is_empty() { "None".into() } else { short(value) };
            return Ok(option.choice(value, shown));
        }

        let choices = self.all_choices(option);
        if choices.is_empty() && value.is_empty() {
            return Ok(option.choice("", "None".into()));
        }

        let is_alike = |choice: &&Choice| {
            choice.value.eq_ignore_ascii_case(value) || choice.shown.eq_ignore_ascii_case(value)
        };
        let exact = choices.iter().find(|choice| choice.value == value);
        exact.or_else(|| choices.iter().find(is_alike)).cloned().ok_or_else(|| {
            let known =
                choices.iter().map(|it| if it.value.is_empty() { &*it.shown } else { &*it.value });
            refuse(format!("The option `{name}` has no value `{value}` here"), known.collect())
        })
    }
}

impl Reader<'_> {
    fn listing(&self, entry: &OptionEntry) -> Result<Option<Listing>, FileError> {
        let Some(folder) = &entry.folder else {
            if entry.continues || !entry.ending.is_empty() {
                return Err(self.fault(&entry.name, "`ending` and `continues` need a `folder`"));
            }
            return Ok(None);
        };

        let one = [folder.get_ref().clone()];
        let each = folder.get_ref().as_array().map_or(&one[..], Vec::as_slice);
        let folders = each.iter().map(|path| self.path(&Spanned::new(folder.span(), path.clone())));
        Ok(Some(Listing {
            folders: folders.collect::<Result<_, _>>()?,
            ending: entry.ending.clone(),
            continues: entry.continues,
        }))
    }

    pub(super) fn option(
        &self,
        entry: &Spanned<OptionEntry>,
        earlier: &[GameOption],
    ) -> Result<GameOption, FileError> {
        let OptionEntry { name, label, values: written, labels, default, text, .. } =
            entry.get_ref();
        let listing = self.listing(entry.get_ref())?;
        let values = written.iter().flat_map(Spanned::get_ref).map(|value| self.scalar(value));
        let values: Vec<_> = values.collect::<Result<_, _>>()?;
        let is_open = *text || listing.is_some();

        if earlier.len() == MOST_OPTIONS {
            return Err(self.fault(entry, format!("a profile has {MOST_OPTIONS} options at most")));
        } else if *text && (written.is_some() || listing.is_some()) {
            return Err(
                self.fault(entry, "an option that takes `text` has no `values` or `folder`")
            );
        } else if values.is_empty() && !is_open {
            return Err(self.fault(entry, "an option needs `values`, a `folder`, or `text = true`"));
        } else if let Some(labels) = labels.as_ref().filter(|it| it.get_ref().len() != values.len())
        {
            let cause = format!("there are {} values, and each needs a label", values.len());
            return Err(self.fault(labels, cause));
        }

        let default = match default {
            Some(written) => Some(self.scalar(written)?)
                .filter(|default| is_open || values.contains(default))
                .ok_or_else(|| self.fault(written, "the default is not among the values"))?,
            None => values.first().cloned().unwrap_or_default(),
        };

        let labels = labels.as_ref().map_or(&values, Spanned::get_ref).iter().map(|it| short(it));
        Ok(GameOption {
            name: self.word(name, earlier.iter().map(|option| &option.name))?,
            label: short(label.as_ref().unwrap_or(name.get_ref())),
            is_text: *text,
            values: values.iter().cloned().zip(labels).collect(),
            default,
            listing,
        })
    }
}
