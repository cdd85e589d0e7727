//! A line of a party's chat.

use serde::{Deserialize, Serialize};

use crate::base::{PlayerKey, Slot, Text, codec};

/// Names a line under every host, so that none is shown twice after a change of host.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct LineId(pub [u8; 8]);

impl LineId {
    /// The id of a guest's line. It is the same when the guest sends the line again to another host.
    pub fn of(speaker: PlayerKey, run: [u8; 8], number: u64) -> Self {
        Self(codec::hash(&codec::encode_own(&(speaker, run, number))).to_le_bytes())
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Speaker {
    pub line: LineId,
    pub slot: Slot,
    pub name: Text,
}

/// A line of chat, or a notice. The host numbers them, so that a guest that was cut off can say
/// which it lacks.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct ChatLine {
    pub number: u64,
    /// None for a notice.
    pub speaker: Option<Speaker>,
    pub text: Text,
}
