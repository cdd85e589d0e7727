//! A shared timer.

use serde::{Deserialize, Serialize};

use crate::game::{TICKS_PER_SECOND, World};

/// Whole seconds that the host counts down. It is state, so a late joiner and a save have it too,
/// and it changes only once a second.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Countdown {
    seconds_left: u16,
    started_on_tick: u32,
}

impl Countdown {
    /// Starts one.
    pub fn start(world: &World, seconds: u16) -> Self {
        Self { seconds_left: seconds, started_on_tick: world.tick() }
    }

    /// The seconds left, rounded up.
    pub fn seconds_left(&self) -> u16 {
        self.seconds_left
    }

    /// Call it once on every tick. Returns whether it has run out.
    pub fn tick(&mut self, world: &World) -> bool {
        let elapsed = world.tick().wrapping_sub(self.started_on_tick);
        if elapsed > 0 && elapsed.is_multiple_of(TICKS_PER_SECOND) {
            self.seconds_left = self.seconds_left.saturating_sub(1);
        }
        self.seconds_left == 0
    }
}
