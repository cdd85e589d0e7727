//! Writing a save without holding up the game.

use std::{fs::File, thread::JoinHandle};

use super::{SaveData, SaveSlot};
use crate::base::SaveError;

enum Job {
    Running(JoinHandle<Result<(), SaveError>>),
    Done(Result<(), SaveError>),
}

/// Writes one save at a time. Files are written on a thread, so a slow disk delays no player.
pub(crate) struct Writer {
    pub slot: SaveSlot,
    is_new_game: bool,
    job: Option<Job>,
    _lock: Option<File>,
}

impl Writer {
    pub fn new(slot: SaveSlot, is_new_game: bool, lock: Option<File>) -> Self {
        Self { slot, is_new_game, job: None, _lock: lock }
    }

    pub fn is_busy(&self) -> bool {
        self.job.is_some()
    }

    /// Starts a write, which follows the one in progress if there is one.
    pub fn start(&mut self, data: SaveData) {
        let slot = self.slot.clone();
        let before = self.job.take();
        let is_new_game = self.is_new_game;
        let write = move || {
            let has_been_saved = before.is_some_and(|job| finish(job).is_ok());
            slot.store(&data, is_new_game && !has_been_saved)
        };

        self.job = Some(match self.slot.path() {
            None => Job::Done(write()),
            Some(_) => {
                match std::thread::Builder::new().name("partyline-save".into()).spawn(write) {
                    Ok(thread) => Job::Running(thread),
                    Err(error) => Job::Done(Err(SaveError::Unwritable(error.to_string().into()))),
                }
            }
        });
    }

    /// The result of the write, once it has ended.
    pub fn poll(&mut self) -> Option<Result<(), SaveError>> {
        let ended = |job: &mut Job| !matches!(job, Job::Running(thread) if !thread.is_finished());
        let result = finish(self.job.take_if(ended)?);
        self.is_new_game &= result.is_err();
        Some(result)
    }

    pub fn wait(&mut self) -> Option<Result<(), SaveError>> {
        self.job.take().map(finish)
    }
}

fn finish(job: Job) -> Result<(), SaveError> {
    match job {
        Job::Done(result) => result,
        Job::Running(thread) => {
            thread.join().unwrap_or_else(|_| Err(SaveError::Unwritable("the writer failed".into())))
        }
    }
}
