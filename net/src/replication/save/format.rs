//! The save file: a magic line, a format version, a checksum, then [`SaveData`] under zstd.
//!
//! Everything is stored by name, so a save outlives changes to what else the game declares.

use std::{collections::BTreeSet, net::IpAddr};

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::format_1;
use crate::{
    base::{PlayerKey, SaveError, Slot, Text, Visibility, codec, limits},
    game::{ActorId, Owner},
};

const MAGIC: &[u8; 15] = b"PARTYLINE SAVE\n";
const VERSION: u16 = 2;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct SaveData {
    pub game_id: Text,
    pub map: Text,
    pub score_line: Text,
    pub tick: u32,
    pub seed: u64,
    pub streams: Vec<(String, u128)>,
    pub sections: Vec<SavedSection>,
    pub next_actor: u32,
    pub actors: Vec<SavedActor>,
    pub playing: bool,
    pub port: Option<u16>,
    pub seats: Vec<SavedSeat>,
    pub access: SavedAccess,
    pub bans: Bans,
    pub name: Text,
    pub actor_values: Vec<SavedValueType>,
}

impl SaveData {
    pub fn host_key(&self) -> Option<PlayerKey> {
        self.seats.first().filter(|seat| seat.slot == Slot::HOST).map(|seat| seat.key)
    }
}

/// How a saved game was last hosted. The password itself is never stored.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SavedAccess {
    /// Who could see the session and come in.
    pub visibility: Visibility,
    /// Whether joining took a password.
    pub has_password: bool,
    /// The session's label. It is empty for a game that was never hosted.
    pub label: Text,
    /// The number of seats.
    pub max_players: u8,
}

impl Default for SavedAccess {
    fn default() -> Self {
        Self {
            visibility: Visibility::default(),
            has_password: false,
            label: Text::default(),
            max_players: limits::PLAYERS,
        }
    }
}

/// Who was kept out of a session that was still running.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Bans {
    pub keys: BTreeSet<PlayerKey>,
    pub addresses: BTreeSet<IpAddr>,
}

/// The shape that all the actors' values of one name were saved in.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct SavedValueType {
    pub name: Text,
    pub version: u32,
    pub schema: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct SavedSection {
    pub name: Text,
    pub version: u32,
    pub schema: u64,
    pub owner: Option<PlayerKey>,
    pub revision: u64,
    pub bytes: Bytes,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct SavedActor {
    pub id: ActorId,
    pub kind: Text,
    pub owner: Option<Owner>,
    pub values: Vec<(Text, Bytes)>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct SavedSeat {
    pub key: PlayerKey,
    pub slot: Slot,
    pub name: Text,
    pub character: Option<Text>,
    pub bot: bool,
    /// Whether the player was in the session, and so may be waiting for it to come back.
    pub held: bool,
}

pub(crate) fn write(data: &SaveData) -> Result<Vec<u8>, SaveError> {
    let plain = codec::encode_own(data);
    let packed = (plain.len() <= limits::WORLD_BYTES).then(|| codec::compress(&plain)).flatten();
    let packed = packed.ok_or_else(|| SaveError::Unwritable("the world is too large".into()))?;
    Ok([&MAGIC[..], &VERSION.to_le_bytes(), &codec::hash(&packed).to_le_bytes(), &packed].concat())
}

pub(crate) fn read(file: &[u8]) -> Result<SaveData, SaveError> {
    let damaged = |why: &str| SaveError::Damaged(why.into());
    let cut_short = || damaged("it is cut short");
    let Some(rest) = file.strip_prefix(MAGIC) else {
        return Err(if MAGIC.starts_with(file) { cut_short() } else { SaveError::NotASave });
    };

    let (version, rest) = rest.split_first_chunk().ok_or_else(cut_short)?;
    let version = u16::from_le_bytes(*version);
    if version > VERSION {
        return Err(SaveError::TooNew("its format".into()));
    }

    let (checksum, packed) = rest.split_first_chunk().ok_or_else(cut_short)?;
    if u64::from_le_bytes(*checksum) != codec::hash(packed) {
        return Err(damaged("its checksum does not match"));
    }

    codec::decompress(packed, limits::WORLD_BYTES)
        .and_then(|plain| match version {
            VERSION => codec::decode(&plain),
            _ => codec::decode::<format_1::Save>(&plain).map(SaveData::from),
        })
        .map_err(|error| damaged(&error.to_string()))
}
