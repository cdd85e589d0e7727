//! Commands to actors and messages from them, and the choices that an owner sees at once.

use serde::{Deserialize, Serialize};

use super::{
    ActorId, ActorValue, Command, CommandRules, GameBuilder, Reach, Refusal, Sender, World,
    WorldMut,
};
use crate::base::{Data, Slot};

/// Something in the world that can be sent a command, or send a message.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum ActorRef {
    /// A moving or dormant actor.
    Spawned(ActorId),
    /// An object that is part of a map and is not replicated, by the game's own number for it.
    Placed(u32),
}

impl From<ActorId> for ActorRef {
    fn from(id: ActorId) -> Self {
        Self::Spawned(id)
    }
}

/// A command to an actor that the sender need not own. Submit it inside a [`ToActor`].
pub trait ActorCommand: Data {
    /// Checks range, access and parameters. A spawned `target` exists; a placed one is only a
    /// number that the sender chose.
    fn validate(&self, target: ActorRef, world: &World, sender: Sender) -> Result<(), Refusal>;

    /// Changes the world. It runs on the host only, straight after `validate` agreed.
    fn apply(self, target: ActorRef, world: &mut WorldMut, sender: Sender);
}

/// An [`ActorCommand`] and whom it is for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToActor<C>(pub ActorRef, pub C);

impl<C: ActorCommand> Command for ToActor<C> {
    fn validate(&self, world: &World, sender: Sender) -> Result<(), Refusal> {
        let is_gone = matches!(self.0, ActorRef::Spawned(id) if world.actor(id).is_none());
        Refusal::unless(!is_gone, "That is no longer there.")?;
        self.1.validate(self.0, world, sender)
    }

    fn apply(self, world: &mut WorldMut, sender: Sender) {
        self.1.apply(self.0, world, sender);
    }
}

/// An actor's message and whom it is from. It arrives as an [`Event::Game`](crate::Event::Game).
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FromActor<M>(pub ActorRef, pub M);

impl WorldMut<'_> {
    /// Sends an actor's message to one player, or with `None` to everyone.
    #[track_caller]
    pub fn send_from<M: Data>(&mut self, actor: impl Into<ActorRef>, to: Option<Slot>, message: M) {
        let message = FromActor(actor.into(), message);
        match to {
            Some(slot) => self.send_to(slot, &message),
            None => self.send_to_all(&message),
        }
    }
}

/// A value of a pawn that its player picks, such as a held item. Submit it inside a [`Choose`]:
/// the owner sees it at once, and sees it undone if the host refuses.
///
/// What affects movement belongs in the pawn's input instead.
pub trait Choice: Data + Clone {
    /// Decides whether `sender` may have this now. Treat the value as untrusted.
    fn validate(&self, world: &World, sender: Sender) -> Result<(), Refusal>;
}

/// Sets a [`Choice`] on the sender's pawn. It is encoded as the value alone.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Choose<V>(pub V);

impl<V: Choice> Command for Choose<V> {
    fn validate(&self, world: &World, sender: Sender) -> Result<(), Refusal> {
        Refusal::unless(
            world.pawn_of_sender(sender).is_some(),
            "You have no character to do that with.",
        )?;
        self.0.validate(world, sender)
    }

    fn apply(self, world: &mut WorldMut, sender: Sender) {
        if let Some(pawn) = world.pawn_of_sender(sender) {
            world.set_value(pawn, self.0);
        }
    }
}

impl GameBuilder {
    /// Declares a command to actors.
    pub fn actor_command<C: ActorCommand>(self, rules: impl Into<CommandRules>) -> Self {
        self.command::<ToActor<C>>(rules)
    }

    /// Declares a message that actors can send.
    pub fn actor_message<M: Data>(self, name: &str) -> Self {
        self.event::<FromActor<M>>(name)
    }

    /// Declares a choice: an actor value for everyone, and a command of the same name to set it.
    pub fn choice<V: Choice>(self, name: &str) -> Self {
        self.versioned_choice(ActorValue::<V>::new(name, Reach::Everyone))
    }

    /// As [`choice`](Self::choice), with a version and a migration for saves.
    pub fn versioned_choice<V: Choice>(mut self, value: ActorValue<V>) -> Self {
        let name = value.name.clone();
        self.hooks.choices.push(name.clone());
        self.versioned_actor_value(value).command::<Choose<V>>(name.as_str())
    }
}
