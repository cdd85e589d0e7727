//! The settings that last, in `settings.toml`.

use std::{collections::BTreeMap, ops::RangeInclusive, path::Path, time::Duration};

use partyline_net::{Settings, provider::EosSettings};
use serde::{Deserialize, Serialize};

use crate::{FileError, text_file};

const FORMAT: u32 = 1;

/// How sessions and friends are found.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ProviderChoice {
    /// Steam for a window, if it is built in; else the LAN.
    #[default]
    #[serde(alias = "Auto")]
    Auto,
    /// The LAN alone.
    #[serde(alias = "LAN", alias = "Lan")]
    Lan,
    /// Steam, beside the LAN.
    #[serde(alias = "Steam")]
    Steam,
    /// Epic Online Services, beside the LAN.
    #[serde(alias = "EOS", alias = "Eos")]
    Eos,
}

/// What a player can set. A key that is left out of the file has its default.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Preferences {
    format: u32,
    /// The player's name.
    pub name: String,
    /// The size of everything on screen, in percent.
    pub scale_percent: u32,
    /// Whether the inspector shows beside the game.
    pub inspector_panel: bool,
    /// Whether ping, loss and traffic show over the game.
    pub overlay: bool,
    /// The longest that creating, searching or joining may take.
    pub timeout_seconds: u32,
    /// How long a dropped guest tries to get back, and how long a host holds its seat.
    pub reconnect_seconds: u32,
    /// The time between autosaves.
    pub autosave_seconds: u32,
    /// A section larger than this is named in the log.
    pub large_section_kb: u32,
    /// The most that a session's capture takes on disk. With 0, none is written unless asked for.
    pub capture_mb: u32,
    /// How sessions and friends are found, from the next start.
    pub provider: ProviderChoice,
    /// The app id under which Steam is used.
    pub steam_app_id: u32,
    /// Whether the window shows this player to friends and others on the LAN.
    pub visible_nearby: bool,
    /// A host name or an address to add to invites.
    pub public_address: String,
    /// The pad's buttons that are not the usual ones, such as `pause = "hold y"`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub pad: BTreeMap<String, String>,
    /// What a studio supplies for Epic Online Services.
    #[serde(skip_serializing_if = "is_unset")]
    pub eos: EosSettings,
    /// Keys that this version does not know are kept for one that does.
    #[serde(flatten)]
    unknown: toml::Table,
}

fn is_unset(eos: &EosSettings) -> bool {
    *eos == EosSettings::default()
}

impl Default for Preferences {
    fn default() -> Self {
        Self {
            format: FORMAT,
            name: String::new(),
            scale_percent: 100,
            inspector_panel: false,
            overlay: true,
            eos: EosSettings::default(),
            pad: BTreeMap::new(),
            timeout_seconds: 15,
            reconnect_seconds: 120,
            autosave_seconds: 60,
            large_section_kb: 256,
            capture_mb: 256,
            provider: ProviderChoice::Auto,
            steam_app_id: 480,
            visible_nearby: true,
            public_address: String::new(),
            unknown: toml::Table::new(),
        }
    }
}

impl Preferences {
    /// Also gives a warning for each key that means nothing.
    pub(crate) fn load(path: &Path) -> Result<(Self, Vec<FileError>), FileError> {
        let text = text_file::read(path)?.unwrap_or_default();
        let line_of = |key: &str| {
            text.lines().position(|line| line.trim_start().starts_with(key)).map(|index| index + 1)
        };
        // The parser quotes what it did not expect, which on such a line could be a secret.
        let is_about_eos = |line: usize| {
            text.lines()
                .take(line)
                .filter(|line| {
                    line.trim_start().starts_with(['[']) || line.trim_start().starts_with("eos")
                })
                .last()
                .is_some_and(|line| line.contains("eos"))
        };
        let loaded: Self = text_file::parse_toml(path, &text).map_err(|error| {
            match error.line().filter(|line| is_about_eos(*line)) {
                Some(line) if !error.cause().starts_with("unknown field") => FileError::new(
                    path,
                    Some(line),
                    "a setting of `eos` is written as key = 'text', once",
                ),
                _ => error,
            }
        })?;
        let ranges: [(&str, u32, RangeInclusive<u32>); 6] = [
            ("scale_percent", loaded.scale_percent, 50..=300),
            ("timeout_seconds", loaded.timeout_seconds, 1..=3600),
            ("reconnect_seconds", loaded.reconnect_seconds, 1..=86_400),
            ("autosave_seconds", loaded.autosave_seconds, 1..=86_400),
            ("large_section_kb", loaded.large_section_kb, 1..=16_384),
            ("capture_mb", loaded.capture_mb, 0..=1_000_000),
        ];
        if let Some((key, value, range)) =
            ranges.into_iter().find(|(_, value, range)| !range.contains(value))
        {
            return Err(FileError::new(
                path,
                line_of(key),
                format!("`{key}` takes {} to {}, not {value}", range.start(), range.end()),
            ));
        }
        partyline_net::Invite::check_public_address(&loaded.public_address).map_err(|error| {
            FileError::new(path, line_of("public_address"), error.to_string().trim_end_matches('.'))
        })?;
        let warnings = loaded
            .unknown
            .keys()
            .map(|key| {
                FileError::new(
                    path,
                    line_of(key),
                    format!("there is no setting `{key}`, so it is ignored"),
                )
            })
            .chain(loaded.pad.keys().filter_map(|key| {
                let cause = crate::pad::bindings::check_setting(key, &loaded.pad).err()?;
                Some(FileError::new(path, line_of(key), cause))
            }))
            .collect();
        Ok((loaded, warnings))
    }

    pub(crate) fn store(&self, path: &Path) -> Result<(), FileError> {
        text_file::write(
            path,
            &toml::to_string(self).map_err(|error| FileError::new(path, None, error))?,
        )
    }

    /// Everything but the name, which a command line may have overridden.
    pub(crate) fn apply_to(&self, settings: &mut Settings) {
        let seconds = |count: u32| Duration::from_secs(count.into());
        settings.timeout = seconds(self.timeout_seconds);
        settings.reconnect_time = seconds(self.reconnect_seconds);
        settings.autosave_interval = seconds(self.autosave_seconds);
        settings.large_section_bytes = self.large_section_kb as usize * 1000;
    }
}
