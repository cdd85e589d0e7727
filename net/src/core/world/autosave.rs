//! When to save, and telling the game how it went.

use std::{fs::File, time::Duration};

use crate::{
    base::{SaveError, SessionError},
    core::{Event, context::Context},
    replication::save::{SaveData, SaveSlot, Writer},
    trace::Mark,
};

pub(crate) fn save_error(slot: &SaveSlot, cause: SaveError) -> SessionError {
    SessionError::Save { place: slot.to_string().into(), cause }
}

pub(crate) struct Autosave {
    writer: Writer,
    due: Duration,
}

impl Autosave {
    /// A new game's first save moves aside whatever is in its slot.
    pub fn new(slot: SaveSlot, is_new_game: bool, lock: Option<File>, context: &Context) -> Self {
        let due = context.now + context.settings.autosave_interval;
        Self { writer: Writer::new(slot, is_new_game, lock), due }
    }

    pub fn is_requested(&self) -> bool {
        self.due == Duration::ZERO && !self.is_saving()
    }

    pub fn is_saving(&self) -> bool {
        self.writer.is_busy()
    }

    /// Asks for a save on the next beat.
    pub fn request(&mut self) {
        self.due = Duration::ZERO;
    }

    pub fn is_due(&self, now: Duration) -> bool {
        now >= self.due && !self.is_saving()
    }

    pub fn start(&mut self, data: SaveData, context: &mut Context) {
        self.due = context.now + context.settings.autosave_interval;

        context.emit(Event::Saving);
        self.writer.start(data);
    }

    /// Says whether the write worked, once it has ended.
    pub fn poll(&mut self, context: &mut Context) -> Option<bool> {
        let result = self.writer.poll()?;
        let worked = result.is_ok();
        match result {
            Ok(()) => {
                context.mark(None, Mark::Saved);
                context.emit(Event::Saved);
            }
            Err(cause) => context.emit(Event::Error(save_error(&self.writer.slot, cause))),
        }
        Some(worked)
    }

    /// Blocks until the write has ended. Only for when the program is done with the session.
    pub fn wait(&mut self) {
        if let Some(Err(cause)) = self.writer.wait() {
            tracing::error!("{}", save_error(&self.writer.slot, cause));
        }
    }
}
