//! The methods of [`Session`] for inspectors: its trace, and captures of it.

use std::path::Path;

use super::{Session, recorder::Recorder};
use crate::{
    base::OrLog,
    trace::{
        Batch, Cursor,
        capture::{CaptureError, Writer},
    },
};

impl Session {
    /// Reads the trace on from `cursor`, a bounded batch at a time. Call it until no records come.
    pub fn read_trace(&self, cursor: &mut Cursor) -> Batch {
        self.trace.read(cursor)
    }

    /// For the probe: has a new session record another program's trace, and show it to observers,
    /// in place of its own.
    #[doc(hidden)]
    pub fn feed_trace(&self, batch: Batch) {
        self.trace.feed(batch);
    }

    /// Writes the trace so far to a capture, and waits for that.
    pub fn save_trace(&self, path: &Path) -> Result<(), CaptureError> {
        let mut writer = Writer::create(path, u64::MAX)?;
        let mut cursor = Cursor::default();
        loop {
            let batch = self.read_trace(&mut cursor);
            let is_last = batch.records.is_empty();
            writer.write(batch)?;
            if is_last {
                return writer.finish();
            }
        }
    }

    /// Writes the trace to a capture of at most `cap_bytes`, from its start and until
    /// [`stop_recording`](Self::stop_recording). A recording that was going on ends first. If the
    /// file cannot be written later, an [`Event::Notice`](crate::Event::Notice) says so.
    pub fn record(&self, path: &Path, cap_bytes: u64) -> Result<(), CaptureError> {
        // Its failure was told when it happened.
        self.stop_recording().or_log("finish the last capture");

        let recorder = Recorder::start(
            self.trace.clone(),
            self.shared.clone(),
            Writer::create(path, cap_bytes)?,
        );
        let recorder =
            recorder.map_err(|error| CaptureError { path: path.into(), cause: error.into() })?;
        *self.recorder.lock() = Some(recorder);
        Ok(())
    }

    /// Ends the capture, if there is one, and says whether all of it was written.
    pub fn stop_recording(&self) -> Result<(), CaptureError> {
        let recorder = self.recorder.lock().take();
        recorder.map_or(Ok(()), Recorder::finish)
    }
}
