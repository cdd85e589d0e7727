//! The game's state, for changing. Only the host has one, and it notes every change made.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Deref,
    sync::Arc,
};

use bytes::Bytes;

use super::{
    Actor, ActorId, CharacterId, Command, Owner, Refusal, Role, SectionKey, Sender, Step,
    TypeIndex, Value, World,
};
use crate::base::{
    Data, Random, Slot, Text, codec,
    extensions::{Extensions, make_mut},
    limits,
};

/// The world's random streams, by name.
#[derive(Debug, Clone)]
pub(crate) struct Streams {
    pub seed: u64,
    pub by_name: BTreeMap<String, Random>,
}

impl Streams {
    pub fn get(&mut self, name: &str) -> &mut Random {
        self.by_name.entry(name.to_owned()).or_insert_with(|| Random::new(self.seed, name))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Audience {
    All,
    Only(Slot),
    /// Everyone, but this player may have predicted it already.
    AllAfter(Slot),
}

#[derive(Debug, Clone)]
pub(crate) struct Emitted {
    pub index: TypeIndex,
    pub bytes: Bytes,
    pub audience: Audience,
}

/// What was done to the world since the last commit.
#[derive(Debug, Default)]
pub(crate) struct Effects {
    pub marked: BTreeSet<SectionKey>,
    pub events: Vec<Emitted>,
    /// Dormant actors to send: one value of them, or with `None` all.
    pub pushed: BTreeSet<(ActorId, Option<TypeIndex>)>,
    /// Dormant actors whose values may differ from what guests were last sent.
    pub touched: BTreeSet<ActorId>,
    /// What rules send on streams of their own, such as a battle's events.
    pub rule_outputs: Vec<Value>,
    pub wants_save: bool,
    /// Each dormant actor as it was before its first change, to undo a command that fails. Copying
    /// the whole map for that would cost every command a walk of it.
    pub dormant_before: BTreeMap<ActorId, Option<Arc<Actor>>>,
}

/// The world as appliers and ticks get it. It dereferences to [`World`] for reading.
///
/// Methods that name a type panic if it was not declared in that role.
pub struct WorldMut<'a> {
    pub(crate) world: &'a mut World,
    pub(crate) effects: &'a mut Effects,
    pub(crate) streams: &'a mut Streams,
    pub(crate) next_actor: &'a mut u32,
    /// What rules keep on the host alone. It is rolled back with the world, and never saved.
    pub(crate) rule_state: &'a mut Extensions,
}

impl<'a> WorldMut<'a> {
    /// The shared or host-only section of type `T`, marked as changed. If its bytes turn out the
    /// same, nothing is sent.
    #[track_caller]
    pub fn edit<T: Data + Clone>(&mut self) -> &mut T {
        self.edit_section(self.key_of::<T>(None))
    }

    /// The per-player section of type `T` of the player in `slot`, marked as changed; none if the
    /// seat is empty.
    #[track_caller]
    pub fn edit_personal<T: Data + Clone>(&mut self, slot: Slot) -> Option<&mut T> {
        let key = self.key_of::<T>(Some(slot));
        key.owner.map(|_| self.edit_section(key))
    }

    fn edit_section<T: Data + Clone>(&mut self, key: SectionKey) -> &mut T {
        self.effects.marked.insert(key);
        let current = self.world.section(key).clone();
        make_mut(Arc::make_mut(&mut self.world.sections).entry(key).or_insert(current))
    }

    /// Sends an event to everyone, after the changes made with it.
    #[track_caller]
    pub fn send_to_all<E: Data>(&mut self, event: &E) {
        self.emit(event, Audience::All);
    }

    /// Sends an event to one player, after the changes made with it.
    #[track_caller]
    pub fn send_to<E: Data>(&mut self, slot: Slot, event: &E) {
        self.emit(event, Audience::Only(slot));
    }

    #[track_caller]
    fn emit<E: Data>(&mut self, event: &E, audience: Audience) {
        let index = self.game().expect::<E>(Role::Event);
        let name = self.world.game().name_of(index);
        match codec::encode(event) {
            Ok(bytes) if bytes.len() <= limits::COMMAND_BYTES => {
                self.effects.events.push(Emitted { index, bytes, audience });
            }
            Ok(bytes) => tracing::error!("event `{name}` is too large: {} bytes", bytes.len()),
            Err(error) => tracing::error!("event `{name}` cannot be written: {error}"),
        }
    }

    /// The random stream with this name. The same seed and commands give the same numbers.
    pub fn random(&mut self, stream: &str) -> &mut Random {
        self.streams.get(stream)
    }

    /// Changes the map that browsers show and that newcomers load.
    pub fn set_map(&mut self, map: &str) {
        self.world.map = Text::cut(map, limits::LABEL_CHARS);
    }

    /// Has the game saved within a moment, with this change in it. Call it where progress must not
    /// be lost. The end of a battle and of a journey do so by themselves.
    pub fn request_save(&mut self) {
        self.effects.wants_save = true;
    }

    fn remember_dormant(&mut self, id: ActorId) {
        self.effects
            .dormant_before
            .entry(id)
            .or_insert_with(|| self.world.dormant.get(&id).cloned());
    }

    /// Validates and applies a command for a character that the AI is running.
    pub fn act_as<C: Command>(
        &mut self,
        character: CharacterId,
        command: C,
    ) -> Result<(), Refusal> {
        let sender = Sender { slot: Slot::HOST, character: Some(character), is_ai: true };
        command.validate(self, sender)?;
        command.apply(self, sender);
        Ok(())
    }

    /// Adds an actor of the kind with this name. Give it values with [`Spawn::with`].
    ///
    /// # Panics
    /// If no such kind was declared.
    #[track_caller]
    pub fn spawn(&mut self, kind: &str) -> Spawn<'_, 'a> {
        let Some(kind) = self.game().manifest().find(Role::ActorKind, kind) else {
            panic!("`{kind}` is not a declared actor kind");
        };

        let id = ActorId(*self.next_actor);
        *self.next_actor = self.next_actor.wrapping_add(1);

        let actor = Arc::new(Actor { kind, owner: None, values: Vec::new() });
        self.remember_dormant(id);

        let (actors, limit) = match self.kind_of(&actor).body {
            Some(_) => (&mut self.world.moving, limits::MOVING_ACTORS),
            None => (&mut self.world.dormant, limits::DORMANT_ACTORS),
        };
        if actors.len() < limit {
            Arc::make_mut(actors).insert(id, actor);
            self.flush(id);
        } else {
            tracing::error!("an actor was not spawned: the world already has {limit} of its sort");
        }
        Spawn { world: self, id }
    }

    /// Removes an actor, everywhere.
    pub fn despawn(&mut self, id: ActorId) {
        self.remember_dormant(id);
        self.flush(id);
        for actors in [&mut self.world.moving, &mut self.world.dormant] {
            if actors.contains_key(&id) {
                Arc::make_mut(actors).remove(&id);
            }
        }
    }

    /// One value of one actor, for changing. A moving actor's changes travel by themselves; a
    /// dormant actor's wait for [`push`](Self::push) or [`flush`](Self::flush).
    pub fn edit_value<V: Data + Clone>(&mut self, id: ActorId) -> Option<&mut V> {
        let (_, value) = self.actor_mut(id)?.values.iter_mut().find(|(_, v)| v.is::<V>())?;
        Some(make_mut(value))
    }

    /// Gives an actor a value, or replaces the one that it has.
    #[track_caller]
    pub fn set_value<V: Data + Clone>(&mut self, id: ActorId, value: V) {
        let index = self.game().expect::<V>(Role::ActorValue);
        if let Some(actor) = self.actor_mut(id) {
            actor.set(index, Arc::new(value));
        }
    }

    /// Sends one value of a dormant actor, unless it is what guests already have.
    #[track_caller]
    pub fn push<V: Data>(&mut self, id: ActorId) {
        let index = self.game().expect::<V>(Role::ActorValue);
        if self.world.dormant.contains_key(&id) {
            self.effects.pushed.insert((id, Some(index)));
        }
    }

    /// Sends every value of a dormant actor that guests do not already have.
    pub fn flush(&mut self, id: ActorId) {
        if self.world.dormant.contains_key(&id) {
            self.effects.pushed.insert((id, None));
        }
    }

    /// Moves a pawn by one tick, as its owner's input would. This is how the AI walks.
    pub fn steer<I: Data>(&mut self, id: ActorId, input: &I) {
        if let Ok(input) = codec::encode(input) {
            self.step_pawn(id, &input, Audience::All);
        }
    }

    /// Gives the body as the step alone left it, which is what the pawn's owner predicts.
    pub(crate) fn step_pawn(
        &mut self,
        id: ActorId,
        input: &[u8],
        audience: Audience,
    ) -> Option<Value> {
        let actor = self.world.moving.get(&id)?;
        let kind = self.kind_of(actor);
        let (body, pawn) = kind.body.zip(kind.pawn)?;
        let before = actor.value(body.index)?.clone();
        let mut step = Step::new(self.world, id);
        let after = (pawn.step)(&before, input, &mut step);
        let has_struck = step.strikes;
        let cues = step.cues.into_iter();
        let events = cues.map(|cue| Emitted { index: cue.index, bytes: cue.bytes, audience });

        self.effects.events.extend(events);
        if has_struck && let Some(on_strike) = self.game().hooks().on_strike {
            on_strike(self, id);
        }

        if let Some(actor) = self.actor_mut(id) {
            actor.set(body.index, after.clone());
        }

        (pawn.after_step)(&before, id, self);
        Some(after)
    }

    fn actor_mut(&mut self, id: ActorId) -> Option<&mut Actor> {
        let actors = if self.world.moving.contains_key(&id) {
            &mut self.world.moving
        } else if self.world.dormant.contains_key(&id) {
            self.effects.touched.insert(id);
            self.remember_dormant(id);
            &mut self.world.dormant
        } else {
            return None;
        };
        Arc::make_mut(actors).get_mut(&id).map(Arc::make_mut)
    }
}

impl Deref for WorldMut<'_> {
    type Target = World;

    fn deref(&self) -> &World {
        self.world
    }
}

/// An actor that was just added.
pub struct Spawn<'s, 'w> {
    world: &'s mut WorldMut<'w>,
    id: ActorId,
}

impl Spawn<'_, '_> {
    /// Gives it a value.
    #[track_caller]
    pub fn with<V: Data + Clone>(self, value: V) -> Self {
        self.world.set_value(self.id, value);
        self
    }

    /// Says whose it is.
    pub fn owned_by(self, owner: Owner) -> Self {
        if let Some(actor) = self.world.actor_mut(self.id) {
            actor.owner = Some(owner);
        }
        self
    }

    /// Its id.
    pub fn id(&self) -> ActorId {
        self.id
    }
}
