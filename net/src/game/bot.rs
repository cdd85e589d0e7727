//! Bots: players that the game supplies. They act through the same inputs and commands as people.

use bytes::Bytes;

use super::{Command, Game, Role, TypeIndex, World};
use crate::base::{Data, Slot, codec};

/// Plays one seat.
pub trait Bot: Send {
    /// Decides what to do on this tick.
    fn play(&mut self, world: &World, seat: Slot, controls: &mut Controls);
}

/// What a bot does on one tick.
pub struct Controls {
    game: Game,
    pub(crate) input: Option<Bytes>,
    pub(crate) commands: Vec<(TypeIndex, Bytes)>,
}

impl Controls {
    pub(crate) fn new(game: &Game) -> Self {
        Self { game: game.clone(), input: None, commands: Vec::new() }
    }

    /// Sets this tick's movement input. Without a call the bot stands still.
    pub fn steer<I: Data>(&mut self, input: &I) {
        self.input = codec::encode(input).ok();
    }

    /// Submits a command.
    ///
    /// # Panics
    /// If `C` is not a declared command.
    #[track_caller]
    pub fn submit<C: Command>(&mut self, command: &C) {
        let index = self.game.expect::<C>(Role::Command);
        self.commands.extend(codec::encode(command).ok().map(|bytes| (index, bytes)));
    }
}
