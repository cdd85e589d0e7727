//! Reading a profile's TOML. A mistake names its line.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    time::Duration,
};

use partyline_net::{Text, limits};
use serde::Deserialize;
use toml::{Spanned, Value};

use super::{
    DATA, Side, Stop, StopSignal, command::Programs, options::OptionEntry, own_files::FileEntry,
    player_name::NameRules, ports::PortEntry,
};
use crate::{
    FileError, GameProfile,
    games::{
        round,
        template::{Placeholder, Template, is_word},
        variables::Variables,
    },
    text_file,
};

const FORMAT: u32 = 1;

/// It has to fit the game's input without waiting for the game to read.
const LONGEST_STOP_INPUT: usize = 1000;

const LONGEST_READY_TEXT: usize = 200;
const LONGEST_HINT: usize = 200;
const LISTEN_TIME: Duration = Duration::from_secs(120);

/// A number is as good as text in a list of arguments.
pub(super) type Words = Spanned<Vec<Spanned<Value>>>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Network {
    Ports,
    Private,
    Open,
}

/// What placeholders can name.
pub(super) struct Names<'a> {
    ports: Vec<&'a str>,
    pub options: Vec<&'a str>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct PlatformEntry {
    program: Option<Spanned<Value>>,
    programs: Programs,
    founder: Option<Words>,
    host: Option<Words>,
    guest: Option<Words>,
    folder: Option<Spanned<Value>>,
    env: BTreeMap<String, Spanned<Value>>,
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
    founder: Option<Words>,
    programs: Programs,
    icon: Option<String>,
    hint: String,
    name_signs: Option<String>,
    name_length: Option<Spanned<i64>>,
    keep_server: bool,
    files: Vec<Spanned<FileEntry>>,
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

    pub(super) fn template(
        &self,
        value: &Spanned<Value>,
        names: &Names,
    ) -> Result<Template, FileError> {
        Template::parse(&self.scalar(value)?, &names.ports, &names.options)
            .map_err(|cause| self.fault(value, cause))
    }

    pub(super) fn scalar(&self, value: &Spanned<Value>) -> Result<String, FileError> {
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

    pub(super) fn path(&self, value: &Spanned<Value>) -> Result<PathBuf, FileError> {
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

    fn stop_input(&self, text: &Spanned<String>) -> Result<Template, FileError> {
        let lines = text.get_ref();
        if !(1..=LONGEST_STOP_INPUT).contains(&lines.len()) {
            let cause = format!("`stop_input` takes 1 to {LONGEST_STOP_INPUT} bytes of text");
            return Err(self.fault(text, cause));
        }

        let lines = format!("{}\n", lines.strip_suffix('\n').unwrap_or(lines));
        Template::parse(&lines, &[], &[]).map_err(|cause| self.fault(text, cause))
    }

    fn seconds(
        &self,
        value: Option<&Spanned<i64>>,
        key: &str,
        usual: Duration,
    ) -> Result<Duration, FileError> {
        let seconds = value.map(|value| self.number(value, key, 1..=3600)).transpose()?;
        Ok(seconds.map_or(usual, |seconds| Duration::from_secs(seconds.into())))
    }

    fn network(&self, network: &Spanned<String>) -> Result<Network, FileError> {
        match network.get_ref().trim().to_lowercase().as_str() {
            "private" => Ok(Network::Private),
            "ports" => Ok(Network::Ports),
            "open" => Ok(Network::Open),
            other => {
                Err(self
                    .fault(network, format!("`network` is ports, private or open, not `{other}`")))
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

    /// What is wrong only once all the parts are known.
    fn check_whole(&self, profile: &GameProfile, file: &File) -> Result<(), FileError> {
        if profile.host.is_none() && (profile.guest.is_some() || !profile.ports.is_empty()) {
            return Err(self.missing("a `host` command"));
        } else if profile.is_dedicated && profile.guest.is_none() {
            return Err(
                self.missing("a `guest` command, for the host to join its dedicated server with")
            );
        } else if !profile.is_dedicated && (profile.keeps_server || profile.founder.is_some()) {
            return Err(self.missing("`dedicated = true`, for its `keep_server` or `founder`"));
        }

        for (port, entry) in profile.ports.iter().zip(&file.ports) {
            if port.number.is_none() && !profile.is_told_port(Side::Host, port.leader) {
                let cause = format!(
                    "the game is never told this port. Put `{{port.{}}}` in `host`, give the port's `number`, or say which port it `follows`",
                    port.name
                );
                return Err(self.fault(entry, cause));
            }
        }

        for (position, (option, entry)) in profile.options.iter().zip(&file.options).enumerate() {
            if option.is_text && profile.is_told(Side::Guest, &Placeholder::Option(position)) {
                let cause = "what a host types never reaches a guest's command, variables or files. Use it in `host`, or in a file with `for = \"host\"`";
                return Err(self.fault(entry, cause));
            }
        }
        Ok(())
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
        if let Some(format) = file.format.as_ref().filter(|format| *format.get_ref() > FORMAT) {
            return Err(reader.fault(format, "it is from a newer version of Partyline"));
        }
        let id =
            reader.word(file.id.as_ref().ok_or_else(|| reader.missing("an `id`"))?, [].iter())?;
        let ports = each(&file.ports, |entry, earlier| reader.port(entry, earlier))?;
        let options = each(&file.options, |entry, earlier| reader.option(entry, earlier))?;
        let network = file.network.as_ref().map_or(Ok(Network::Ports), |it| reader.network(it))?;
        let is_private = network == Network::Private;
        if let Some(network) = file.network.as_ref().filter(|_| is_private && file.launcher) {
            let cause = "a game that a store's client starts cannot be put on a private LAN. Leave out `network` or `launcher`";
            return Err(reader.fault(network, cause));
        } else if ports.is_empty() && !is_private {
            return Err(reader.missing(
                "a `[[ports]]` table with the game's `protocol`, or `network = \"private\"`",
            ));
        }

        let names = Names {
            ports: ports.iter().map(|port| port.name.as_str()).collect(),
            options: options.iter().map(|option| option.name.as_str()).collect(),
        };
        let own = match platform {
            "windows" => &file.windows,
            "macos" => &file.macos,
            _ => &file.linux,
        };
        let command = |own_words: &Option<Words>, usual: &Option<Words>| {
            let words = own_words.as_ref().or(usual.as_ref());
            reader.command(words, own.program.as_ref(), [&own.programs, &file.programs], &names)
        };

        let variable = |(name, value): (&String, &Spanned<Value>)| {
            if name.is_empty() || name.contains(['=', '\0']) {
                Err(reader.fault(value, format!("`{name}` cannot be the name of a variable")))
            } else {
                Ok((name.clone(), reader.template(value, &names)?))
            }
        };
        let env: Vec<_> =
            file.env.iter().chain(&own.env).map(variable).collect::<Result<_, _>>()?;

        let base =
            path.parent().and_then(|folder| std::path::absolute(folder).ok()).unwrap_or_default();
        let short =
            |text: &str| Some(Text::cut(text, limits::LABEL_CHARS)).filter(|text| !text.is_empty());
        let name = file.name.as_deref().and_then(short).unwrap_or_else(|| id.as_str().into());
        let version = file.version.as_ref().map(|version| reader.scalar(version)).transpose()?;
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
        let folder = own.folder.as_ref().or(file.folder.as_ref());
        let folder = folder.map(|folder| reader.path(folder)).transpose()?;
        let name_length =
            file.name_length.as_ref().map(|it| reader.number(it, "name_length", 4..=255));
        let stop = Stop::default();
        let stop_signal = file.stop_signal.as_ref().map(|name| reader.stop_signal(name));

        let profile = Self {
            game: game.map_err(|error| FileError::new(path, None, error))?,
            max_players: seats,
            too_many_players,
            late_join: file.late_join,
            file: Some(path.into()),
            source: text.into(),
            data: PathBuf::new(),
            folder: folder.map(|it| if it.starts_with(DATA) { it } else { base.join(it) }),
            is_private,
            is_open: network == Network::Open,
            host: command(&own.host, &file.host)?,
            guest: command(&own.guest, &file.guest)?,
            founder: command(&own.founder, &file.founder)?,
            files: each(&file.files, |entry, earlier| reader.own_file(entry, earlier, &names))?,
            name_rules: NameRules {
                signs: file.name_signs.clone(),
                length: name_length.transpose()?.map(Into::into),
            },
            ready_text: file.ready_text.as_ref().map(|text| reader.ready_text(text)).transpose()?,
            is_launcher: file.launcher,
            is_dedicated: file.dedicated,
            keeps_server: file.keep_server,
            listen_time: reader.seconds(
                file.listen_seconds.as_ref(),
                "listen_seconds",
                LISTEN_TIME,
            )?,
            stop_time: reader.seconds(file.stop_seconds.as_ref(), "stop_seconds", stop.time)?,
            stop_signal: stop_signal.transpose()?.unwrap_or(stop.signal),
            stop_input: file.stop_input.as_ref().map(|text| reader.stop_input(text)).transpose()?,
            install: Text::new(&file.install),
            hint: Text::cut(&file.hint, LONGEST_HINT),
            icon: file.icon.clone(),
            ports,
            options,
            env,
            base,
        };

        reader.check_whole(&profile, &file)?;
        Ok(profile)
    }
}
