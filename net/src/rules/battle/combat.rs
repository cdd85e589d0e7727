//! What a game supplies: the rules of its combat.

use std::sync::Arc;

use super::{Description, Mode, Unit, UnitId, Weapon, event::Happening, referee::QueuedEvent};
use crate::{
    base::{Data, codec, limits},
    game::{Refusal, World, WorldMut},
};

/// The state of one battle, and its rules. Only [`describe`](Self::describe), [`weapon`](Self::weapon)
/// and [`aims_at`](Self::aims_at) run anywhere but on the host.
///
/// Turn battles need `next_turn`, `check`, `choose` and `carry_out`; action battles need `tick`,
/// `weapon`, `aims_at` and `hit`.
#[allow(unused_variables, reason = "the names document the methods")]
pub trait Combat: Data + Clone {
    /// What a unit can be told to do on its turn.
    type Order: Data;
    /// Something that happens, for every machine to show.
    type Event: Data;

    /// Makes the battle for an encounter. A unit's position in the list is its [`UnitId`].
    fn set_up(world: &mut WorldMut, encounter: &str, mode: Mode) -> (Self, Vec<Unit>);

    /// What a timeline shows of an event, and how long it plays. `self` is the state that the
    /// event left. On a guest both come from the host, so do not index by them unchecked.
    fn describe(&self, event: &Self::Event) -> Description;

    /// How the battle ended, in a few words, once it has.
    fn outcome(&self) -> Option<String>;

    /// Carries the result into the world, when the battle has left the screen.
    fn finish(&self, world: &mut WorldMut) {}

    /// Says whose turn is next.
    fn next_turn(fight: &mut Fight<Self>) -> UnitId;

    /// Decides whether `unit` can do this now. Treat the order as untrusted.
    fn check(&self, world: &World, unit: UnitId, order: &Self::Order) -> Result<(), Refusal> {
        Ok(())
    }

    /// The AI's order for a unit.
    fn choose(&self, world: &World, unit: UnitId) -> Self::Order;

    /// Resolves an order, which ends the turn.
    fn carry_out(fight: &mut Fight<Self>, unit: UnitId, order: Self::Order);

    /// Runs on every tick of an action battle. Keep what changes on every tick in actors.
    fn tick(fight: &mut Fight<Self>) {}

    /// What a unit strikes with in an action battle, or none while it cannot strike.
    fn weapon(&self, unit: UnitId) -> Option<Weapon> {
        None
    }

    /// Whether the [strike](crate::Step::strike) that `unit` has just made touches `target`, a
    /// unit of another side that is in reach and that the striker's machine shows `at` this place.
    fn aims_at(&self, world: &World, unit: UnitId, target: UnitId, at: [f32; 3]) -> bool {
        true
    }

    /// Deals the damage of an accepted claim. The target may have fallen since it was seen.
    fn hit(fight: &mut Fight<Self>, unit: UnitId, target: UnitId) {}
}

/// A battle as its rules get it on the host.
pub struct Fight<'a, 'w, C> {
    /// The state, for changing.
    pub state: C,
    /// The world around it.
    pub world: &'a mut WorldMut<'w>,
    pub(super) steps: Vec<QueuedEvent>,
}

impl<C: Combat> Fight<'_, '_, C> {
    /// Sends an event with the state as it is now, so change the state first.
    pub fn emit(&mut self, event: &C::Event) {
        match codec::encode(event) {
            Ok(bytes) if bytes.len() <= limits::COMMAND_BYTES => {
                let lasts = self.state.describe(event).lasts;
                let happening = Happening::Game {
                    bytes,
                    lasts_ms: lasts.as_millis().try_into().unwrap_or(u16::MAX),
                };
                self.steps.push(QueuedEvent { happening, state: Arc::new(self.state.clone()) });
            }
            Ok(bytes) => tracing::error!("a battle event is too large: {} bytes", bytes.len()),
            Err(error) => tracing::error!("a battle event cannot be written: {error}"),
        }
    }
}
