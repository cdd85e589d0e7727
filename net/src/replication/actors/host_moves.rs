//! Telling the moves that the host's game makes of a pawn from those of its owner's inputs.
//!
//! The owner sees only that the host's body differs from its guess. Each frame therefore carries a
//! count of the host's own moves, so that a teleport is not taken for a fault of prediction.

use std::sync::Arc;

use crate::game::{ActorId, Value, World};

/// The count goes round in this many bits, which share a number with the last input used.
const COUNT_BITS: u32 = 3;

/// How far the host has come with one player's pawn, as a frame says it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct PawnProgress {
    pub last_input: u32,
    pub host_moves: u8,
}

impl PawnProgress {
    pub fn to_bits(self) -> u64 {
        u64::from(self.last_input) << COUNT_BITS | u64::from(self.host_moves)
    }

    pub fn from_bits(bits: u64) -> Self {
        Self {
            last_input: (bits >> COUNT_BITS) as u32,
            host_moves: (bits % (1 << COUNT_BITS)) as u8,
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct HostMoves {
    /// The body that the owner has reason to expect.
    expected: Option<(ActorId, Value)>,
    is_unreported: bool,
    count: u8,
}

impl HostMoves {
    /// Notes whether anything but a step has changed the pawn's body since the last look.
    pub fn look(&mut self, world: &World, pawn: ActorId) -> Option<()> {
        let actor = world.moving.get(&pawn)?;
        let index = world.kind_of(actor).body?.index;
        let (codec, _) = world.game().actor_value(index)?;
        let body = actor.value(index)?;

        let (watched, expected) = self.expected.replace((pawn, body.clone()))?;
        self.is_unreported |= watched == pawn
            && !Arc::ptr_eq(&expected, body)
            && (codec.encode)(&expected) != (codec.encode)(body);
        Some(())
    }

    pub fn stepped(&mut self, pawn: ActorId, body: Value) {
        self.expected = Some((pawn, body));
    }

    /// It goes up once a frame at most, so that a few lost frames cannot bring it round.
    pub fn count_for_frame(&mut self) -> u8 {
        if std::mem::take(&mut self.is_unreported) {
            self.count = (self.count + 1) % (1 << COUNT_BITS);
        }
        self.count
    }
}
