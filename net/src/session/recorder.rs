//! The thread that writes a session's capture, so that a slow disk delays no player.

use std::{
    sync::{
        Arc,
        mpsc::{self, RecvTimeoutError},
    },
    thread::JoinHandle,
    time::Duration,
};

use crate::{
    io::shared::Shared,
    trace::{
        Cursor, HistoryState, Trace,
        capture::{CaptureError, Writer},
    },
};

/// The most that a crash loses.
const INTERVAL: Duration = Duration::from_millis(500);

pub(crate) struct Recorder {
    stop: mpsc::Sender<()>,
    thread: JoinHandle<Result<(), CaptureError>>,
}

fn record(
    trace: &Trace,
    mut writer: Writer,
    stop: &mpsc::Receiver<()>,
) -> Result<(), CaptureError> {
    let mut cursor = Cursor::default();
    let mut is_last = false;
    loop {
        let batch = trace.read(&mut cursor);
        if batch.history == HistoryState::Arrived && writer.start_over() {
            cursor = Cursor::default();
            continue;
        }

        let is_up_to_date = batch.records.is_empty();
        writer.write(batch)?;
        if is_up_to_date && is_last {
            return writer.finish();
        } else if is_up_to_date {
            writer.flush()?;
            is_last = stop.recv_timeout(INTERVAL) != Err(RecvTimeoutError::Timeout);
        }
    }
}

impl Recorder {
    pub fn start(trace: Trace, shared: Arc<Shared>, writer: Writer) -> std::io::Result<Self> {
        let (stop, stopped) = mpsc::channel();
        let thread =
            std::thread::Builder::new().name("partyline-capture".into()).spawn(move || {
                record(&trace, writer, &stopped).inspect_err(|error| {
                    shared.step(|core| {
                        core.context.notice(format!(
                            "Recording stopped, and the capture is cut short. {error}."
                        ));
                    });
                })
            })?;
        Ok(Self { stop, thread })
    }

    /// Waits until everything recorded so far is in the file.
    pub fn finish(self) -> Result<(), CaptureError> {
        drop(self.stop);
        self.thread.join().unwrap_or(Ok(()))
    }
}
