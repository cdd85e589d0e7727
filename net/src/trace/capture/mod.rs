//! Captures: a trace in one compressed, versioned, self-describing file.
//!
//! A file is a signature, its format's number, and blocks that each have their own checksums: the
//! game's manifest, then records, then an end mark. It is written as the session goes, so one that
//! was cut short opens up to its last whole block, and one that is damaged loses only those blocks.

mod format;
#[cfg(feature = "fuzzing")]
pub(crate) mod fuzzing;
mod output;
mod reader;
mod writer;

use std::path::{Path, PathBuf};

pub use reader::{Gap, Reader};
pub use writer::Writer;

/// The file name extension of captures.
pub const EXTENSION: &str = "plcap";
/// The most that a capture takes on disk unless another cap is given.
pub const DEFAULT_CAP_BYTES: u64 = 256 << 20;

/// A capture that cannot be read or written.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}: {cause}", path.display())]
#[non_exhaustive]
pub struct CaptureError {
    /// The file.
    pub path: PathBuf,
    /// What is wrong with it.
    pub cause: Cause,
}

/// What is wrong with a capture.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each field is explained by its variant")]
pub enum Cause {
    /// The system refused, with this reason.
    #[error("{0}")]
    Io(String),
    /// It is another kind of file.
    #[error("it is not a Partyline capture")]
    Foreign,
    /// It is another kind of file, which a recording would destroy.
    #[error("it is not a Partyline capture, so it was left as it is. Name another file")]
    Occupied,
    /// It ends before its first block.
    #[error("it ends before its first block does, so nothing was recorded in it")]
    Empty,
    /// It is in this later format.
    #[error("it is in format {0}, which needs a newer Partyline")]
    TooNew(u16),
    /// Its description of the game, without which no record can be read, is damaged at this byte.
    #[error("it is damaged at byte {at}: {how}")]
    Damaged { at: u64, how: String },
    /// It cannot be used, for this reason.
    #[error("{0}")]
    Unusable(String),
}

impl From<std::io::Error> for Cause {
    fn from(error: std::io::Error) -> Self {
        Self::Io(error.to_string())
    }
}

impl Cause {
    /// The error of a file that has this wrong with it.
    pub fn at(self, path: &Path) -> CaptureError {
        CaptureError { path: path.into(), cause: self }
    }
}
