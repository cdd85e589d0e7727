//! The order that a unit is given on its turn.

use partyline_net::battle::UnitId;
use serde::{Deserialize, Serialize};

use crate::heading::Point;

/// What a fighter does after its move.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Deed {
    /// A blow if this foe is within reach, and otherwise a throw.
    Strike(UnitId),
    /// Its skill, on this unit.
    Skill(UnitId),
    /// Half damage until its next turn.
    Guard,
}

/// The order for one turn.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plan {
    /// Where to walk first. It may be where the fighter stands.
    pub to: Point,
    /// What to do there.
    pub deed: Deed,
}
