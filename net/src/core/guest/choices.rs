//! Choices that a guest shows on its own pawn before the host has confirmed them.

use std::{sync::Arc, time::Duration};

use bytes::Bytes;

use crate::game::{ActorId, TypeIndex, Value, World};

/// The frame that carries an accepted choice follows its result. If none does within this time,
/// the host has changed the value again.
const FRAME_PATIENCE: Duration = Duration::from_secs(1);

struct Guess {
    command: u64,
    pawn: ActorId,
    index: TypeIndex,
    bytes: Bytes,
    value: Value,
    accepted_at: Option<Duration>,
}

/// Oldest first, so that the latest of each value is the one that shows.
#[derive(Default)]
pub(super) struct Choices(Vec<Guess>);

impl Choices {
    /// Notes a command that has just been sent, if it is a choice.
    pub fn guess(
        &mut self,
        world: &World,
        pawn: ActorId,
        command: u64,
        command_index: TypeIndex,
        bytes: &Bytes,
    ) -> Option<()> {
        let index = world.game().value_chosen_by(command_index)?;
        let value = (world.game().actor_value(index)?.0.decode)(bytes).ok()?;
        self.0.push(Guess { command, pawn, index, bytes: bytes.clone(), value, accepted_at: None });
        Some(())
    }

    /// Returns whether the command was a choice.
    pub fn settle(&mut self, command: u64, accepted: bool, now: Duration) -> bool {
        let Some(at) = self.0.iter().position(|guess| guess.command == command) else {
            return false;
        };

        if accepted {
            let index = self.0[at].index;
            self.0[at].accepted_at = Some(now);
            self.0.retain(|guess| guess.index != index || guess.command >= command);
        } else {
            self.0.remove(at);
        }
        true
    }

    /// Returns whether any guess was given up.
    pub fn expire(&mut self, now: Duration) -> bool {
        self.0
            .extract_if(.., |guess| guess.accepted_at.is_some_and(|at| now > at + FRAME_PATIENCE))
            .count()
            > 0
    }

    /// Lays the guesses over `pawn`, which `world` must hold as the host last sent it.
    pub fn show(&mut self, world: &mut World, pawn: ActorId) {
        let has_arrived = |guess: &Guess| {
            let codec = world.game().actor_value(guess.index);
            let held = world.actor(pawn).and_then(|actor| actor.value(guess.index));
            codec
                .zip(held)
                .is_some_and(|((codec, _), held)| (codec.encode)(held).as_ref() == Ok(&guess.bytes))
        };
        self.0.retain(|guess| {
            guess.pawn == pawn && !(guess.accepted_at.is_some() && has_arrived(guess))
        });

        for guess in &self.0 {
            if let Some(actor) = Arc::make_mut(&mut world.moving).get_mut(&pawn) {
                Arc::make_mut(actor).set(guess.index, guess.value.clone());
            }
        }
    }
}
