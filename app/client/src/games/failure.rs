//! Why a launch failed. Only the cause leaves this machine, unless the player shares the rest.

use std::path::PathBuf;

use partyline_net::{SessionError, Text};

use crate::Standing;

/// A launch that failed.
#[derive(Debug, Clone, Default)]
pub struct Failure {
    /// It names no path, and quotes nothing that the game printed.
    pub cause: Text,
    /// The cause as this player sees it.
    pub detail: Text,
    /// The last lines that the game printed.
    pub output: Vec<Text>,
    /// The file that has all of them.
    pub log: Option<PathBuf>,
}

impl From<SessionError> for Failure {
    fn from(error: SessionError) -> Self {
        Self::new(error.to_string())
    }
}

impl Failure {
    pub(super) fn new(cause: impl AsRef<str>) -> Self {
        Self::with_detail(&cause, &cause)
    }

    pub(super) fn with_detail(cause: impl AsRef<str>, detail: impl AsRef<str>) -> Self {
        Self { cause: Text::new(cause), detail: Text::new(detail), ..Self::default() }
    }

    /// The standing that tells the cause alone.
    pub fn for_everyone(&self) -> Standing {
        Standing::Failed { why: self.cause.clone(), output: Vec::new() }
    }

    /// The standing that also has the details and the output.
    pub fn in_full(&self) -> Standing {
        Standing::Failed { why: self.detail.clone(), output: self.output.clone() }
    }
}
