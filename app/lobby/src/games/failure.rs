//! Why a launch failed. Only the cause leaves this machine, unless the player shares the rest.

use std::path::PathBuf;

use partyline_net::Text;

use super::Standing;

#[derive(Debug, Clone, Default)]
pub(crate) struct Failure {
    /// It names no path, and quotes nothing that the game printed.
    pub cause: Text,
    /// The cause as this player sees it.
    pub detail: Text,
    pub output: Vec<Text>,
    pub log: Option<PathBuf>,
}

impl Failure {
    pub(super) fn new(cause: impl AsRef<str>) -> Self {
        Self::with_detail(&cause, &cause)
    }

    pub(super) fn with_detail(cause: impl AsRef<str>, detail: impl AsRef<str>) -> Self {
        Self { cause: Text::new(cause), detail: Text::new(detail), ..Self::default() }
    }

    pub fn for_everyone(&self) -> Standing {
        Standing::Failed { why: self.cause.clone(), output: Vec::new() }
    }

    pub fn in_full(&self) -> Standing {
        Standing::Failed { why: self.detail.clone(), output: self.output.clone() }
    }
}
