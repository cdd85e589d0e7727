//! When a controller records, and where.

use partyline_net::OrLog;
use std::path::{Path, PathBuf};

use partyline_net::{
    State,
    capture::{CaptureError, DEFAULT_CAP_BYTES},
};

use crate::{Controller, captures::Captures};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Recording {
    Off,
    /// Of the session that is going on.
    Automatic,
    /// Of the whole run, to a file that the user named.
    Asked,
}

impl Controller {
    fn capture_cap_bytes(&self) -> Option<u64> {
        Some(u64::from(self.profile.preferences().capture_mb) * 1_000_000).filter(|cap| *cap > 0)
    }

    /// Records to this file from now on, in place of Partyline's own folder.
    pub fn record_to(&mut self, capture: &Path) -> Result<(), CaptureError> {
        self.session.record(capture, self.capture_cap_bytes().unwrap_or(DEFAULT_CAP_BYTES))?;
        self.recording = Recording::Asked;
        self.remember_capture(capture);
        Ok(())
    }

    /// Whether [`record_to`](Self::record_to) named a file.
    pub fn was_asked_to_record(&self) -> bool {
        self.recording == Recording::Asked
    }

    pub(super) fn record_automatically(&mut self, state: State) {
        match (self.recording, state, self.capture_cap_bytes()) {
            (Recording::Off, State::Hosting | State::Connected, Some(cap)) => {
                self.recording = Recording::Automatic;
                let path = Captures::of(&self.profile).next_automatic();
                if let Err(error) = self.session.record(&path, cap) {
                    self.notify(&format!("This session is not recorded. {error}."));
                }
            }
            (Recording::Automatic, State::Idle, _) => {
                self.recording = Recording::Off;
                // A failure was told when it happened.
                self.session.stop_recording().or_log("finish the last capture");
            }
            _ => {}
        }
    }

    /// The captures to offer for opening, newest first.
    pub fn recent_captures(&self) -> Vec<PathBuf> {
        Captures::of(&self.profile).recent()
    }

    /// Adds a capture to the list of recent ones.
    pub fn remember_capture(&self, capture: &Path) {
        if let Err(error) = Captures::of(&self.profile).remember(capture) {
            tracing::warn!("{error}");
        }
    }
}
