//! When to save, and telling the game how it went.

use std::time::Duration;

use crate::{
    base::{SaveError, SessionError},
    core::{Event, context::Context},
    replication::save::{SaveData, SaveSlot, SavedSection, Writer},
    trace::Mark,
};

pub(crate) fn save_error(slot: &SaveSlot, cause: SaveError) -> SessionError {
    SessionError::Save { place: slot.to_string().into(), cause }
}

pub(crate) struct Autosave {
    writer: Writer,
    due: Duration,
    /// Sections from the save that this build does not declare.
    foreign: Vec<SavedSection>,
}

impl Autosave {
    pub fn new(writer: Writer, foreign: Vec<SavedSection>, context: &Context) -> Self {
        let due = context.now + context.settings.autosave_interval;
        Self { writer, due, foreign }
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

    pub fn start(&mut self, mut data: SaveData, context: &mut Context) {
        self.due = context.now + context.settings.autosave_interval;
        data.sections.extend(self.foreign.iter().cloned());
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
