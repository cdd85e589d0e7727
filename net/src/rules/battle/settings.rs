//! The numbers and switches of battles.

use serde::{Deserialize, Serialize};

use crate::game::TICKS_PER_SECOND;

/// Who takes a turn that a guest let expire. The host's own go to the AI.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Substitute {
    /// The host's player.
    Host,
    /// The AI.
    Ai,
}

/// What becomes of a player who arrives in the middle of a battle.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Newcomers {
    /// They get a seat, and watch until it ends.
    Spectate,
    /// They are refused with [`SessionError::InBattle`](crate::SessionError::InBattle).
    Refuse,
}

/// The settings of battles. Start from the default and change what you need.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BattleSettings {
    /// The time for a turn in a hosted session; 0 for no limit. 30 s by default.
    pub turn_seconds: u16,
    /// Who takes an expired turn. The host by default.
    pub substitute: Substitute,
    /// What becomes of newcomers. They spectate by default.
    pub newcomers: Newcomers,
    /// The pause before the AI's order, in which players see whose turn it is. 400 ms by default.
    pub ai_pause_ms: u16,
    /// How long the outcome shows. 2,000 ms by default.
    pub outcome_ms: u16,
    /// The size of a snapshot's chunks. 1,024 bytes by default.
    pub chunk_bytes: u16,
    /// How many chunks may be unconfirmed. 8 by default.
    pub chunks_in_flight: u8,
    /// The time between a guest's reports of what it has played. 500 ms by default.
    pub report_interval_ms: u16,
    /// The fastest that a guest plays to catch up. 400% by default.
    pub fastest_percent: u16,
    /// A guest that is more events behind than this gets a new snapshot. 100 by default.
    pub most_events_behind: u16,
    /// How often an action battle sends changes of state that no event carried. 500 ms by default.
    pub state_interval_ms: u16,
    /// The time between frames of the action stream, in steps of 67 ms, which is the default.
    pub action_interval_ms: u16,
    /// The most that the action stream may cost each peer, in UDP bytes a second. 3,000 by default.
    pub action_bytes_per_second: u32,
    /// How far back a hit claim may look. 1,000 ms by default.
    pub rewind_ms: u16,
    /// How much farther than its weapon a claim may reach, for interpolation. 40 cm by default.
    pub reach_slack_cm: u16,
    /// Claims a second for one unit. A second's worth may come at once. 12 by default.
    pub claims_per_second: u16,
}

impl Default for BattleSettings {
    fn default() -> Self {
        Self {
            turn_seconds: 30,
            substitute: Substitute::Host,
            newcomers: Newcomers::Spectate,
            ai_pause_ms: 400,
            outcome_ms: 2000,
            chunk_bytes: 1024,
            chunks_in_flight: 8,
            report_interval_ms: 500,
            fastest_percent: 400,
            most_events_behind: 100,
            state_interval_ms: 500,
            action_interval_ms: 67,
            action_bytes_per_second: 3000,
            rewind_ms: 1000,
            reach_slack_cm: 40,
            claims_per_second: 12,
        }
    }
}

/// The ticks that cover a time.
pub(super) fn ticks(ms: impl Into<u32>) -> u32 {
    ms.into().saturating_mul(TICKS_PER_SECOND).div_ceil(1000)
}
