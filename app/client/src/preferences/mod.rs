//! The settings that last, in `settings.toml`.

mod file;

use std::{collections::BTreeMap, time::Duration};

use partyline_net::{Settings, internet::RelayChoice, provider::EosSettings};
use serde::{Deserialize, Serialize};

/// How sessions and friends are found.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ProviderChoice {
    /// Steam for a window, if it is built in and has an app id of its own; else the LAN.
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
    /// The player's name.
    pub name: String,
    /// Whether the first start has asked for it.
    pub name_chosen: bool,
    /// The size of everything on screen, in percent.
    pub scale_percent: u32,
    /// Whether the inspector shows beside the game.
    pub inspector_panel: bool,
    /// Whether ping, loss and traffic show over the game.
    pub overlay: bool,
    /// The longest that creating, searching or joining may take, unless a world is still arriving.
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
    /// How this player is reached from the internet: `public`, `direct`, `off`, or relays' URLs. It is
    /// empty until they have been asked.
    pub relay: String,
    /// Whether all traffic stays on a relay, so that no other player learns this machine's address.
    pub relay_only: bool,
    /// The pad's buttons that are not the usual ones, such as `pause = "hold y"`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub pad: BTreeMap<String, String>,
    /// What a studio supplies for Epic Online Services.
    #[serde(skip_serializing_if = "is_unset")]
    pub eos: EosSettings,
}

fn is_unset(eos: &EosSettings) -> bool {
    *eos == EosSettings::default()
}

impl Default for Preferences {
    fn default() -> Self {
        Self {
            name: String::new(),
            name_chosen: false,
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
            relay: String::new(),
            relay_only: false,
        }
    }
}

impl Preferences {
    /// The setting `relay`, which is off until it has been chosen.
    pub fn relay_choice(&self) -> RelayChoice {
        self.relay.parse().unwrap_or_default()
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
