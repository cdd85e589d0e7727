//! Opening a capture.

use std::{
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering::Relaxed},
        mpsc,
    },
    thread,
};

use partyline_net::capture::{CaptureError, Reader};

use super::Model;

const BATCHES_AHEAD: usize = 4;

impl Model {
    /// Reads a capture. `go_on` is told the share that has been read, and can stop there by saying no.
    pub fn open(path: &Path, mut go_on: impl FnMut(f32) -> bool) -> Result<Self, CaptureError> {
        let mut reader = Reader::open(path)?;
        let mut model = Self::default();
        let (sender, batches) = mpsc::sync_channel(BATCHES_AHEAD);

        // Unpacking is half of the work, so it has a thread of its own.
        thread::scope(|scope| {
            let unpacking = scope.spawn(move || {
                while let Some(batch) = reader.next_batch()? {
                    if sender.send((batch, reader.progress())).is_err() {
                        break;
                    }
                }
                Ok((reader.is_truncated(), reader.gaps().to_vec(), reader.skipped()))
            });

            for (batch, _) in batches.into_iter().take_while(|(_, progress)| go_on(*progress)) {
                model.take(batch);
            }

            (model.is_truncated, model.gaps, model.skipped) =
                unpacking.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            Ok(model)
        })
    }
}

/// A capture that is being opened in the background. Dropping it stops that.
#[derive(Debug)]
pub struct Loading {
    path: PathBuf,
    /// The bits of an `f32`.
    progress: Arc<AtomicU32>,
    result: mpsc::Receiver<Result<Model, CaptureError>>,
}

impl Loading {
    /// Starts to open a capture.
    pub fn start(path: &Path) -> Self {
        let progress = Arc::<AtomicU32>::default();
        let (sender, result) = mpsc::channel();
        let watcher = Arc::downgrade(&progress);
        let file = path.to_owned();
        thread::spawn(move || {
            let go_on = |share: f32| {
                watcher
                    .upgrade()
                    .inspect(|progress| progress.store(share.to_bits(), Relaxed))
                    .is_some()
            };
            sender.send(Model::open(&file, go_on)).ok();
        });
        Self { path: path.into(), progress, result }
    }

    /// The file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// How much of it has been read, from 0 to 1.
    pub fn progress(&self) -> f32 {
        f32::from_bits(self.progress.load(Relaxed))
    }

    /// The result, once there is one.
    pub fn poll(&self) -> Option<Result<Model, CaptureError>> {
        self.result.try_recv().ok()
    }
}
