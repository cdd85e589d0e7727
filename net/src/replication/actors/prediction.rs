//! The owner's guess at its own pawn: the host's last word, plus the inputs not yet used there.

use std::{collections::VecDeque, sync::Arc};

use bytes::Bytes;

use super::{InputRun, distance, inputs::MOST_PENDING};
use crate::game::{Actor, ActorId, Cue, Step, Value, World};

/// A predicted cue that the host has not confirmed after this many inputs never happened.
const CUE_LIFETIME: u32 = 150;
const LARGEST_PACKET: usize = 900;

struct Guess {
    input: Bytes,
    /// The body after the input.
    body: Value,
}

#[derive(Default)]
pub(crate) struct Prediction {
    /// The number of the last input that the host has used.
    confirmed: u32,
    /// The pawn, and its body at `confirmed`.
    base: Option<(ActorId, Value)>,
    guesses: VecDeque<Guess>,
    played: Vec<(u32, Cue)>,
}

/// What a step did besides moving.
#[derive(Default)]
pub(crate) struct Stepped {
    pub cues: Vec<Cue>,
    pub strikes: bool,
}

fn step(world: &World, id: ActorId, body: &Value, input: &[u8]) -> Option<(Value, Stepped)> {
    let pawn = world.kind_of(world.moving.get(&id)?).pawn?;
    let mut step = Step::new(world, id);
    Some(((pawn.step)(body, input, &mut step), Stepped { cues: step.cues, strikes: step.strikes }))
}

fn same(world: &World, actor: &Actor, a: &Value, b: &Value) -> bool {
    let codec = world.kind_of(actor).body.and_then(|body| world.game().actor_value(body.index));
    codec.is_some_and(|(codec, _)| (codec.encode)(a) == (codec.encode)(b))
}

impl Prediction {
    pub fn pawn(&self) -> Option<ActorId> {
        self.base.as_ref().map(|(id, _)| *id)
    }

    fn latest(&self) -> Option<&Value> {
        self.guesses.back().map(|guess| &guess.body).or(self.base.as_ref().map(|(_, body)| body))
    }

    fn show(&self, world: &mut World) -> Option<()> {
        let id = self.pawn()?;
        let body = self.latest()?.clone();
        let index = world.kind_of(world.moving.get(&id)?).body?.index;
        Arc::make_mut(Arc::make_mut(&mut world.moving).get_mut(&id)?).set(index, body);
        Some(())
    }

    /// Predicts one tick, and returns what else the step did. A pawn at rest with nothing held
    /// makes no input, so a player who stands still sends nothing.
    pub fn advance(&mut self, world: &mut World, input: &Bytes) -> Option<Stepped> {
        let id = self.pawn()?;
        let before = self.latest()?;
        let actor = world.moving.get(&id)?;
        let (body, stepped) = step(world, id, before, input)?;
        let neutral = (world.kind_of(actor).pawn?.is_neutral)(input);
        let at_rest = neutral && stepped.cues.is_empty() && same(world, actor, before, &body);
        if at_rest || self.guesses.len() >= MOST_PENDING {
            return None;
        }

        self.guesses.push_back(Guess { input: input.clone(), body });
        let number = self.confirmed + self.guesses.len() as u32;
        self.played.retain(|(then, _)| then + CUE_LIFETIME > number);
        self.played.extend(stepped.cues.iter().map(|cue| (number, cue.clone())));
        self.show(world);
        Some(stepped)
    }

    /// Whether a cue from the host was played already, when it was predicted.
    pub fn has_played(&mut self, cue: &Cue) -> bool {
        let at = self.played.iter().position(|(_, played)| played == cue);
        at.map(|at| self.played.remove(at)).is_some()
    }

    /// The inputs that the host has not used, with the number of the first.
    pub fn unconfirmed(&self) -> (u32, Vec<InputRun>) {
        let mut runs = Vec::<InputRun>::new();
        let mut size = 0;
        let mut count = 0;
        for guess in self.guesses.iter().rev() {
            match runs.last_mut() {
                Some(run) if run.input == guess.input => run.ticks += 1,
                _ if size > LARGEST_PACKET => break,
                _ => {
                    size += guess.input.len() + 2;
                    runs.push(InputRun { ticks: 1, input: guess.input.clone() });
                }
            }
            count += 1;
        }

        runs.reverse();
        (self.confirmed + (self.guesses.len() - count) as u32 + 1, runs)
    }

    /// Stops predicting. Inputs already sent still count, so their numbers are not used again.
    pub fn release(&mut self) {
        self.confirmed += self.guesses.len() as u32;
        self.guesses.clear();
        self.base = None;
    }

    /// Takes the host's word on the pawn after `last_input`, and replays from it if it differs
    /// from the guess. Returns by how much the replay moved the pawn back, if it did.
    pub fn reconcile(
        &mut self,
        world: &mut World,
        id: ActorId,
        actor: &Actor,
        last_input: u32,
    ) -> Option<[f32; 3]> {
        let definition = world.kind_of(actor).body?;
        let mut body = actor.value(definition.index)?.clone();
        let shown = self.latest().map(definition.position).filter(|_| self.pawn() == Some(id));
        let used = (last_input.saturating_sub(self.confirmed) as usize).min(self.guesses.len());
        self.confirmed += used as u32;

        let guessed = self.guesses.drain(..used).next_back().map(|guess| guess.body);
        let base = self.base.replace((id, body.clone())).map(|(_, body)| body);
        let agrees =
            shown.is_some() && guessed.or(base).is_some_and(|g| same(world, actor, &g, &body));
        if !agrees {
            for guess in &mut self.guesses {
                (body, _) = step(world, id, &body, &guess.input)?;
                guess.body = body.clone();
            }
        }

        self.show(world);
        let before = shown?;
        let after = self.latest().map(definition.position)?;
        (distance(before, after) > 0.0)
            .then(|| std::array::from_fn(|axis| before[axis] - after[axis]))
    }
}
