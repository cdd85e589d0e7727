//! The skills that members and pacts have.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What a member can do in a battle, besides striking and guarding.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Skill {
    /// Hits every foe within reach.
    Sweep,
    /// Hits one foe twice as hard, at any distance.
    Dive,
    /// Heals a friend, or gets one back up.
    Mend,
}

impl fmt::Display for Skill {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(self, formatter)
    }
}
