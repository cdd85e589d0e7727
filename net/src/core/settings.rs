//! What a game or its player can tune.

use std::time::Duration;

use crate::{base::PlayerKey, replication::save::SaveSlot};

/// The settings of one machine. Start from [`Settings::new`] and change what you need.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Settings {
    /// The player's name.
    pub name: String,
    /// The player's key pair. It is random by default; store one so that hosts know the player again.
    #[cfg(feature = "online")]
    pub identity: crate::base::Identity,
    /// The longest that creating, searching or joining may take. 15 s by default. While a world
    /// arrives, every [`PROGRESS_BYTES`](crate::limits::PROGRESS_BYTES) of it start this time again.
    pub timeout: Duration,
    /// How long a dropped guest tries to get back, and how long a host holds its seat. 2 min by default.
    pub reconnect_time: Duration,
    /// The time between autosaves. 60 s by default.
    pub autosave_interval: Duration,
    /// The time in which every section is checked once for a change that was not marked. 5 s by default.
    pub sweep_interval: Duration,
    /// A section larger than this is named in the log. 256 KiB by default.
    pub large_section_bytes: usize,
    /// The most that moving actors may cost each peer, in UDP bytes a second. 5,000 by default.
    pub actor_bytes_per_second: usize,
    /// The memory that the trace may take, compressed. Past it the oldest detail goes. 16 MiB by default.
    pub trace_bytes: usize,
    /// The pace at which a host sends its history to observers who attach late, all together, in
    /// bytes a second. 128,000 by default.
    pub history_bytes_per_second: u32,
    /// Whether to write TLS secrets to the file that `SSLKEYLOGFILE` names, for Wireshark. Off by default.
    pub logs_tls_keys: bool,
    /// Whether those who share a session become recent players. On by default.
    pub remembers_players: bool,
    /// Whether this player is ready from joining and for every round, until they say otherwise.
    /// It is for a program that nobody sits at, and off by default.
    pub is_always_ready: bool,
}

impl Settings {
    /// The defaults, for a player with this name.
    pub fn new(name: &str) -> Self {
        Self {
            name: name.into(),
            #[cfg(feature = "online")]
            identity: crate::base::Identity::generate(),
            timeout: Duration::from_secs(15),
            reconnect_time: Duration::from_secs(120),
            autosave_interval: Duration::from_secs(60),
            sweep_interval: Duration::from_secs(5),
            large_section_bytes: 256_000,
            actor_bytes_per_second: 5000,
            trace_bytes: 16 << 20,
            history_bytes_per_second: 128_000,
            logs_tls_keys: false,
            remembers_players: true,
            is_always_ready: false,
        }
    }

    pub(crate) fn key(&self) -> PlayerKey {
        #[cfg(feature = "online")]
        return self.identity.key();
        #[cfg(not(feature = "online"))]
        PlayerKey::from_bytes([0; 32])
    }

    /// Keeps every deadline far from overflowing, whatever a game asked for.
    pub(crate) fn bounded(mut self) -> Self {
        let waits = [
            &mut self.timeout,
            &mut self.reconnect_time,
            &mut self.autosave_interval,
            &mut self.sweep_interval,
        ];
        for wait in waits {
            *wait = (*wait).clamp(Duration::from_millis(1), LONGEST_WAIT);
        }
        self
    }
}

/// A year, which stands for "for ever".
pub(crate) const LONGEST_WAIT: Duration = Duration::from_secs(365 * 24 * 3600);

/// Which world to play in.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct WorldOptions {
    /// The starting map of a new world. The default is the game's first.
    pub map: Option<String>,
    /// The seed of a new world's random streams. The default is a random one.
    pub seed: Option<u64>,
    /// Where to save. Without one nothing is saved.
    pub save: Option<SaveSlot>,
    /// Whether to continue from the save if there is one. A new game replaces nothing: a save that
    /// is there is kept under a name of its own, such as `game-2.save` for `game.save`.
    pub resume: bool,
    /// A new game's name, for a list of saves.
    pub name: Option<String>,
}

impl WorldOptions {
    /// Continues the game in `save`, or starts one there.
    pub fn continuing(save: SaveSlot) -> Self {
        Self { save: Some(save), resume: true, ..Self::default() }
    }
}

/// Answers forced for debugging. `None` gives the true answer.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Pretend {
    /// The answer of [`World::is_multiplayer`](crate::World::is_multiplayer).
    pub multiplayer: Option<bool>,
    /// The answer of [`World::has_authority`](crate::World::has_authority). While it is false,
    /// the game's tick does not run and host-only commands are refused.
    pub authority: Option<bool>,
}
