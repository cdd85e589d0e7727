//! Reading a profile's TOML. A mistake names its line.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    time::Duration,
};

use partyline_net::{Text, limits};
use serde::Deserialize;
use toml::{Spanned, Value};

use super::{CommandLine, GameOption, Side, Stop, StopSignal, ports::PortEntry};
use crate::{
    FileError, GameProfile,
    games::{
        round,
        template::{Template, is_word},
        variables::Variables,
    },
    text_file,
};

const FORMAT: u32 = 1;
const MOST_OPTIONS: usize = 16;
/// It has to fit the game's input without waiting for the game to read.
const LONGEST_STOP_INPUT: usize = 1000;

const LONGEST_READY_TEXT: usize = 200;

/// A number is as good as text in a list of arguments.
type Words = Spanned<Vec<Spanned<Value>>>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct PlatformEntry {
    program: Option<Spanned<Value>>,
    host: Option<Words>,
    guest: Option<Words>,
    folder: Option<Spanned<Value>>,
    env: BTreeMap<String, Spanned<Value>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct OptionEntry {
    name: Spanned<String>,
    label: Option<String>,
    values: Words,
    labels: Option<Spanned<Vec<String>>>,
    default: Option<Spanned<Value>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    format: Option<Spanned<u32>>,
    id: Option<Spanned<String>>,
    name: Option<String>,
    version: Option<Spanned<Value>>,
    max_players: Option<Spanned<i64>>,
    host: Option<Words>,
    guest: Option<Words>,
    folder: Option<Spanned<Value>>,
    env: BTreeMap<String, Spanned<Value>>,
    network: Option<Spanned<String>>,
    ready_text: Option<Spanned<String>>,
    launcher: bool,
    late_join: bool,
    dedicated: bool,
    listen_seconds: Option<Spanned<i64>>,
    stop_seconds: Option<Spanned<i64>>,
    stop_signal: Option<Spanned<String>>,
    stop_input: Option<Spanned<String>>,
    install: String,
    ports: Vec<Spanned<PortEntry>>,
    options: Vec<Spanned<OptionEntry>>,
    linux: PlatformEntry,
    windows: PlatformEntry,
    macos: PlatformEntry,
}

pub(super) struct Reader<'a> {
    path: &'a Path,
    text: &'a str,
}

impl Reader<'_> {
    pub(super) fn fault<T>(&self, at: &Spanned<T>, cause: impl ToString) -> FileError {
        FileError::new(self.path, Some(text_file::line_at(self.text, at.span().start)), cause)
    }

    fn missing(&self, what: &str) -> FileError {
        FileError::new(self.path, Some(1), format!("the profile needs {what}"))
    }

    fn scalar(&self, value: &Spanned<Value>) -> Result<String, FileError> {
        match value.get_ref() {
            Value::String(text) if text.contains('\0') => {
                Err(self.fault(value, "an argument cannot hold a NUL"))
            }
            Value::String(text) => Ok(text.clone()),
            Value::Array(_) | Value::Table(_) => {
                Err(self.fault(value, "this takes text or a number"))
            }
            _ => Ok(self.text[value.span()].into()),
        }
    }

    fn path(&self, value: &Spanned<Value>) -> Result<PathBuf, FileError> {
        let text = self.scalar(value)?;
        if text.trim().is_empty() {
            return Err(self.fault(value, "this path is empty"));
        } else if text.contains(char::is_control) {
            return Err(self.fault(
                value,
                format!("this path has a control character in it. {}", text_file::BACKSLASH_ADVICE),
            ));
        }

        Ok(Variables::of_this_process().expand(&text).into())
    }

    pub(super) fn number(
        &self,
        value: &Spanned<i64>,
        key: &str,
        range: std::ops::RangeInclusive<u16>,
    ) -> Result<u16, FileError> {
        let cause = || {
            format!("`{key}` takes {} to {}, not {}", range.start(), range.end(), value.get_ref())
        };
        u16::try_from(*value.get_ref())
            .ok()
            .filter(|number| range.contains(number))
            .ok_or_else(|| self.fault(value, cause()))
    }

    pub(super) fn word<'a>(
        &self,
        name: &Spanned<String>,
        mut taken: impl Iterator<Item = &'a String>,
    ) -> Result<String, FileError> {
        let word = name.get_ref().trim().to_lowercase();
        if !is_word(&word) || word.len() > limits::NAME_CHARS {
            Err(self.fault(
                name,
                format!(
                    "`{word}` cannot be used: give up to 32 letters, digits and dashes, with \
             no space"
                ),
            ))
        } else if taken.any(|other| *other == word) {
            Err(self.fault(name, format!("the name `{word}` is used twice")))
        } else {
            Ok(word)
        }
    }

    fn stop_signal(&self, name: &Spanned<String>) -> Result<StopSignal, FileError> {
        match name.get_ref().trim().to_uppercase().trim_start_matches("SIG") {
            "TERM" => Ok(StopSignal::Term),
            "INT" => Ok(StopSignal::Int),
            "HUP" => Ok(StopSignal::Hup),
            "QUIT" => Ok(StopSignal::Quit),
            "USR1" => Ok(StopSignal::Usr1),
            "USR2" => Ok(StopSignal::Usr2),
            _ => Err(self.fault(name, "`stop_signal` is TERM, INT, HUP, QUIT, USR1 or USR2")),
        }
    }

    fn stop_input(&self, text: &Spanned<String>) -> Result<String, FileError> {
        match text.get_ref() {
            lines if !(1..=LONGEST_STOP_INPUT).contains(&lines.len()) => Err(self.fault(
                text,
                format!("`stop_input` takes 1 to {LONGEST_STOP_INPUT} bytes of text"),
            )),
            lines if lines.ends_with('\n') => Ok(lines.clone()),
            lines => Ok(format!("{lines}\n")),
        }
    }

    fn stop(&self, file: &File) -> Result<Stop, FileError> {
        let seconds = file
            .stop_seconds
            .as_ref()
            .map_or(Ok(60), |time| self.number(time, "stop_seconds", 1..=3600))?;
        Ok(Stop {
            time: Duration::from_secs(seconds.into()),
            signal: file
                .stop_signal
                .as_ref()
                .map_or(Ok(StopSignal::Term), |name| self.stop_signal(name))?,
            may_have_no_console: false,
            input: file.stop_input.as_ref().map(|text| self.stop_input(text)).transpose()?,
        })
    }

    fn is_private(&self, network: &Spanned<String>) -> Result<bool, FileError> {
        match network.get_ref().trim().to_lowercase().as_str() {
            "private" => Ok(true),
            "ports" => Ok(false),
            other => {
                Err(self.fault(network, format!("`network` is ports or private, not `{other}`")))
            }
        }
    }

    fn ready_text(&self, text: &Spanned<String>) -> Result<String, FileError> {
        let words = text.get_ref().trim();
        if (1..=LONGEST_READY_TEXT).contains(&words.len()) {
            Ok(words.into())
        } else {
            Err(self
                .fault(text, format!("`ready_text` takes 1 to {LONGEST_READY_TEXT} bytes of text")))
        }
    }

    fn option(
        &self,
        entry: &Spanned<OptionEntry>,
        earlier: &[GameOption],
    ) -> Result<GameOption, FileError> {
        let OptionEntry { name, label, values: written, labels, default } = entry.get_ref();
        let values: Vec<_> =
            written.get_ref().iter().map(|value| self.scalar(value)).collect::<Result<_, _>>()?;
        if earlier.len() == MOST_OPTIONS {
            return Err(self.fault(entry, format!("a profile has {MOST_OPTIONS} options at most")));
        } else if values.is_empty() {
            return Err(self.fault(written, "an option needs at least one value"));
        } else if let Some(labels) =
            labels.as_ref().filter(|labels| labels.get_ref().len() != values.len())
        {
            return Err(self.fault(
                labels,
                format!("there are {} values, and each needs a label", values.len()),
            ));
        }

        let position = |default| {
            let wanted = self.scalar(default)?;
            values
                .iter()
                .position(|value| *value == wanted)
                .ok_or_else(|| self.fault(default, "the default is not among the values"))
        };

        let short = |text: &String| Text::cut(text, limits::LABEL_CHARS);
        let labels = labels.as_ref().map_or(&values, Spanned::get_ref).iter().map(short);
        Ok(GameOption {
            name: self.word(name, earlier.iter().map(|option| &option.name))?,
            label: short(label.as_ref().unwrap_or(name.get_ref())),
            default: default.as_ref().map_or(Ok(0), position)?,
            values: values.iter().cloned().zip(labels).collect(),
        })
    }
}

fn each<E, T>(
    entries: &[E],
    read: impl Fn(&E, &[T]) -> Result<T, FileError>,
) -> Result<Vec<T>, FileError> {
    entries.iter().try_fold(Vec::new(), |mut done, entry| {
        done.push(read(entry, &done)?);
        Ok(done)
    })
}

impl GameProfile {
    /// `platform` is a name as in [`std::env::consts::OS`].
    pub(in crate::games) fn parse(
        path: &Path,
        text: &str,
        platform: &str,
    ) -> Result<Self, FileError> {
        let reader = Reader { path, text };
        let file: File = text_file::parse_toml(path, text)?;
        let stop = reader.stop(&file);
        if let Some(format) = file.format.filter(|format| *format.get_ref() > FORMAT) {
            return Err(reader.fault(&format, "it is from a newer version of Partyline"));
        }
        let id = reader.word(&file.id.ok_or_else(|| reader.missing("an `id`"))?, [].iter())?;
        let ports = each(&file.ports, |entry, earlier| reader.port(entry, earlier))?;
        let options = each(&file.options, |entry, earlier| reader.option(entry, earlier))?;
        let is_private = file.network.as_ref().map_or(Ok(false), |it| reader.is_private(it))?;
        if let Some(network) = file.network.as_ref().filter(|_| is_private && file.launcher) {
            let cause = "a game that a store's client starts cannot be put on a private LAN. Leave out `network` or `launcher`";
            return Err(reader.fault(network, cause));
        } else if ports.is_empty() && !is_private {
            return Err(reader.missing(
                "a `[[ports]]` table with the game's `protocol`, or `network = \"private\"`",
            ));
        }
        let port_names: Vec<_> = ports.iter().map(|port| port.name.as_str()).collect();
        let option_names: Vec<_> = options.iter().map(|option| option.name.as_str()).collect();
        let template = |value: &Spanned<Value>| {
            Template::parse(&reader.scalar(value)?, &port_names, &option_names)
                .map_err(|cause| reader.fault(value, cause))
        };

        let own = match platform {
            "windows" => file.windows,
            "macos" => file.macos,
            _ => file.linux,
        };
        let command_line = |words: Option<Words>| {
            let Some((program, arguments)) =
                words.as_ref().and_then(|words| words.get_ref().split_first())
            else {
                return Ok(None);
            };

            let program = own.program.as_ref().unwrap_or(program);
            // Any other word in braces is part of a folder's name.
            if template(program).is_ok_and(|template| !template.is_plain_text()) {
                return Err(reader.fault(
                    program,
                    "the program itself cannot have a placeholder. Give each argument \
                 apart, as in [\"game\", \"--port\", \"{port}\"]",
                ));
            }

            let arguments = arguments.iter().map(template).collect::<Result<_, _>>()?;
            Ok(Some(CommandLine { program: reader.path(program)?, arguments }))
        };

        let host = command_line(own.host.or(file.host))?;
        let guest = command_line(own.guest.or(file.guest))?;
        if host.is_none() && (guest.is_some() || !ports.is_empty()) {
            return Err(reader.missing("a `host` command"));
        } else if file.dedicated && guest.is_none() {
            return Err(
                reader.missing("a `guest` command, for the host to join its dedicated server with")
            );
        }

        let variable = |(name, value): (&String, &Spanned<Value>)| {
            if name.is_empty() || name.contains(['=', '\0']) {
                Err(reader.fault(value, format!("`{name}` cannot be the name of a variable")))
            } else {
                Ok((name.clone(), template(value)?))
            }
        };
        let env: Vec<_> =
            file.env.iter().chain(&own.env).map(variable).collect::<Result<_, _>>()?;

        let base =
            path.parent().and_then(|folder| std::path::absolute(folder).ok()).unwrap_or_default();
        let short =
            |text: &str| Some(Text::cut(text, limits::LABEL_CHARS)).filter(|text| !text.is_empty());
        let name = file.name.as_deref().and_then(short).unwrap_or_else(|| id.as_str().into());
        let version = file.version.map(|version| reader.scalar(&version)).transpose()?;
        let max_players = match &file.max_players {
            Some(count) => reader.number(count, "max_players", 2..=u16::MAX)?,
            None => limits::PLAYERS.into(),
        };
        // A game may well take more. Its profile still serves to join, and to host a party of a stated size.
        let too_many_players = file
            .max_players
            .as_ref()
            .and_then(|count| reader.number(count, "max_players", 2..=limits::PARTY.into()).err());
        let seats =
            u8::try_from(max_players).map_or(limits::PARTY, |count| count.min(limits::PARTY));

        let version = version.as_deref().and_then(short);
        let game = round::declare(&id, &name, version.as_deref().unwrap_or("1"), seats, &ports);
        let listen_seconds = file
            .listen_seconds
            .map_or(Ok(120), |time| reader.number(&time, "listen_seconds", 1..=3600))?;

        let profile = Self {
            game: game.map_err(|error| FileError::new(path, None, error))?,
            max_players: seats,
            too_many_players,
            late_join: file.late_join,
            file: Some(path.into()),
            folder: own
                .folder
                .or(file.folder)
                .map(|folder| reader.path(&folder))
                .transpose()?
                .map(|folder| base.join(folder)),
            is_private,
            ready_text: file.ready_text.map(|text| reader.ready_text(&text)).transpose()?,
            is_launcher: file.launcher,
            is_dedicated: file.dedicated,
            listen_time: Duration::from_secs(listen_seconds.into()),
            stop: stop?,
            install: file.install.into(),
            ports,
            options,
            host,
            guest,
            env,
            base,
        };

        for (port, entry) in profile.ports.iter().zip(&file.ports) {
            if port.number.is_none() && !profile.is_told_port(Side::Host, port.leader) {
                let cause = format!(
                    "the game is never told this port. Put `{{port.{}}}` in `host`, give the port's `number`, or say which port it `follows`",
                    port.name
                );
                return Err(reader.fault(entry, cause));
            }
        }
        Ok(profile)
    }
}
