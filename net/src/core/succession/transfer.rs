//! All that goes from a host to its successor.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use crate::{
    base::{
        PlayerKey, SessionError, codec,
        error::{unreadable, violation},
        limits,
    },
    core::{host::commands::CommandQueue, party::chat::ChatLog},
    protocol::{library::Library, lobby::Lobby, messages::Secret},
    replication::save::{Bans, SaveData},
};

/// The part that only a host has. Each duration is the time that is left.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct HostState {
    pub epoch: [u8; 8],
    pub term: u32,
    pub password: Option<String>,
    pub kicked: BTreeSet<PlayerKey>,
    pub reserved: Vec<(PlayerKey, Duration)>,
    pub awaited: Vec<(PlayerKey, Duration)>,
    pub secret: Option<Secret>,
    pub invite_lifetime: Option<Duration>,
    pub invite_time_left: Option<Duration>,
    /// With these, a command that was on its way runs exactly once.
    pub command_queues: BTreeMap<PlayerKey, CommandQueue>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Transfer {
    pub lobby: Lobby,
    pub libraries: BTreeMap<PlayerKey, Library>,
    pub chat: ChatLog,
    pub bans: Bans,
    pub world: SaveData,
    pub shelf: Vec<SaveData>,
    pub host: HostState,
}

impl Transfer {
    /// Gives none if it is too large for one message.
    pub fn pack(&self) -> Option<Bytes> {
        let plain = codec::encode_own(self);
        let packed = (plain.len() <= limits::WORLD_BYTES).then(|| codec::compress(&plain))?;
        packed.filter(|packed| packed.len() <= limits::QUEUED_BYTES)
    }

    pub fn unpack(packed: &[u8], successor: PlayerKey) -> Result<Self, SessionError> {
        let plain = codec::decompress(packed, limits::WORLD_BYTES).map_err(unreadable)?;
        let transfer: Self = codec::decode(&plain).map_err(unreadable)?;
        transfer.lobby.check()?;

        let is_sound = transfer.lobby.player_with(successor).is_some_and(|me| !me.bot)
            && transfer.shelf.len() <= limits::GAMES
            && transfer.host.command_queues.values().all(CommandQueue::is_sound);
        if is_sound {
            Ok(transfer)
        } else {
            Err(violation("the host described a party that cannot be"))
        }
    }
}
