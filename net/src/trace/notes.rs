//! Records of commands, deliveries and battles.

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::Peer;
use crate::{
    base::{Slot, Text},
    game::TypeIndex,
    rules::battle::{Battle, BattleEvent, Mode, Turn, Unit},
};

/// A command that the host ran. The revisions that it caused follow it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Ran {
    /// Who sent it.
    pub sender: Slot,
    /// Its number among that sender's.
    pub number: u64,
    /// Which command it was.
    pub command: TypeIndex,
    /// Why it was refused, if it was. Observers get an empty text.
    pub refusal: Option<Text>,
    /// Whether observers may not read it.
    pub private: bool,
    /// The encoded command, if it came from the host's own machine and so has no message.
    pub payload: Option<Bytes>,
}

/// What was delivered.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each field is explained by its variant")]
pub enum Cargo {
    /// The peer's command with this number, on its way to the host.
    Command(u64),
    /// The result of the peer's command with this number.
    Result(u64),
    /// This revision of a section.
    Revision { section: TypeIndex, revision: u64 },
    /// A whole section, to replace a copy that had diverged.
    Repair(TypeIndex),
    /// An event of a battle, which began to play this long before the record, at this rate.
    BattleEvent { battle: u32, number: u32, played_ago_micros: u32, rate_percent: u16 },
}

/// One trip between the host and a guest. Guests report these in batches, so its times count back
/// from the record's own, on the recording machine's clock.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Delivery {
    /// The other end.
    pub peer: Peer,
    /// What made the trip.
    pub cargo: Cargo,
    /// How long ago it set out.
    pub sent_ago_micros: u32,
    /// How long ago it arrived. An update counts as arrived when its turn has come to be applied.
    pub arrived_ago_micros: u32,
    /// By how much the time at the guest's end may be off, either way.
    pub uncertainty_micros: u32,
}

/// Something that happened in a battle.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each field is explained by its variant, or by `Battle`")]
pub enum BattleNote {
    /// This machine has a battle from a snapshot: as it starts, or after so many events.
    Shown {
        battle: u32,
        encounter: Text,
        mode: Mode,
        units: Vec<Unit>,
        turn: Option<Turn>,
        events: u32,
    },
    /// An event happened on the host, or reached this guest.
    Event(BattleEvent),
    /// A guest holds this many of the bytes of a snapshot, which has so many events in it.
    Chunk { peer: Peer, battle: u32, events: u32, held: u32, total: u32 },
}

impl BattleNote {
    pub(crate) fn shown(battle: &Battle) -> Self {
        let Battle { number, encounter, mode, units, turn, events, .. } = battle.clone();
        Self::Shown { battle: number, encounter, mode, units, turn, events }
    }

    pub(super) fn weight(&self) -> usize {
        size_of::<Self>()
            + match self {
                Self::Shown { units, .. } => units.len() * 2 * size_of::<Unit>(),
                Self::Event(event) => event.fields.as_ref().map_or(0, Bytes::len),
                Self::Chunk { .. } => 0,
            }
    }
}
