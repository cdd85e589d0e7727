//! The files that a trace can come from: a capture of Partyline's, or a packet capture.

use std::path::Path;

use partyline_net::{
    capture::{CaptureError, Cause, Gap, Reader},
    trace::Batch,
};

use super::import::{self, Flow, Importer, Server};

/// What a source found out about its file. It is complete once every batch has been read.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Findings {
    /// Whether the file was cut short.
    pub is_truncated: bool,
    /// Its damaged parts.
    pub gaps: Vec<Gap>,
    /// How many of its records and blocks only a later version can read.
    pub skipped: u64,
    /// What a reader of its figures should know, as sentences.
    pub notes: Vec<String>,
    /// Of a packet capture: its flows, the chosen ones first and then the likeliest.
    pub flows: Vec<Flow>,
}

/// Gives a trace, a batch at a time.
pub trait Source: Send {
    /// The next records, or none at the end. A batch may be empty.
    fn next_batch(&mut self) -> Result<Option<Batch>, CaptureError>;

    /// How much has been read, from 0 to 1.
    fn progress(&self) -> f32;

    /// What it has found out so far.
    fn findings(&self) -> Findings;
}

impl Source for Reader {
    fn next_batch(&mut self) -> Result<Option<Batch>, CaptureError> {
        self.next_batch()
    }

    fn progress(&self) -> f32 {
        self.progress()
    }

    fn findings(&self) -> Findings {
        Findings {
            is_truncated: self.is_truncated(),
            gaps: self.gaps().to_vec(),
            skipped: self.skipped(),
            ..Findings::default()
        }
    }
}

/// Opens a file by what it holds. `servers` picks a packet capture's flows; with none it takes the likeliest.
pub fn open_source(path: &Path, servers: &[Server]) -> Result<Box<dyn Source>, CaptureError> {
    let unusable = |why: &str| Err(Cause::Unusable(why.into()).at(path));

    match Reader::open(path) {
        Ok(_) if !servers.is_empty() => {
            unusable("a server can be chosen only in a packet capture, and this is Partyline's own")
        }
        Ok(reader) => Ok(Box::new(reader)),
        Err(error) if error.cause != Cause::Foreign => Err(error),
        Err(_) if !path.is_file() => unusable(
            "it is not a Partyline capture. A packet capture is read twice, so it must be a file",
        ),
        Err(_) => match Importer::open(path, servers) {
            Ok(importer) => Ok(Box::new(importer)),
            Err(Cause::Foreign) => unusable(import::NO_CAPTURE),
            Err(cause) => Err(cause.at(path)),
        },
    }
}
