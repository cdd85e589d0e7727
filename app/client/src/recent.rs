//! What the player did last, for the home screen to offer again. Losing it loses nothing else.

use std::{
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use partyline_net::{Invite, OrLog};
use serde::{Deserialize, Serialize};

use crate::text_file;

/// A party is rarely still there the day after.
const PARTY_LIFETIME: Duration = Duration::from_secs(12 * 3600);

/// A party that this player was a guest in.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LastParty {
    /// Its label.
    pub label: String,
    /// Its game's name, or nothing.
    pub game: String,
    link: String,
    seen_at: SystemTime,
}

impl LastParty {
    pub(crate) fn new(label: &str, game: &str, invite: &Invite) -> Self {
        Self {
            label: label.into(),
            game: game.into(),
            link: invite.to_string(),
            seen_at: SystemTime::now(),
        }
    }

    /// The way back to it.
    pub fn invite(&self) -> Option<Invite> {
        self.link.parse().ok()
    }
}

/// The player's last game and last party.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Recent {
    /// The id of the game that they last hosted.
    pub game: Option<String>,
    /// The name and value of each option in its last round, but for those that follow the newest save.
    #[serde(default)]
    pub options: Vec<(String, String)>,
    pub(crate) party: Option<LastParty>,
}

fn path_in(profile: &Path) -> PathBuf {
    profile.join("recent.toml")
}

impl Recent {
    pub(crate) fn load(profile: &Path) -> Self {
        let text = text_file::read(&path_in(profile)).ok().flatten();
        text.and_then(|text| toml::from_str(&text).ok()).unwrap_or_default()
    }

    pub(crate) fn store(&self, profile: &Path) {
        let text = toml::to_string(self).unwrap_or_default();
        text_file::write(&path_in(profile), &text).or_log("remember the last party");
    }

    /// The party that they were last a guest in, while it may still be there.
    pub fn party(&self) -> Option<&LastParty> {
        self.party
            .as_ref()
            .filter(|party| party.seen_at.elapsed().is_ok_and(|age| age < PARTY_LIFETIME))
    }
}
