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

use partyline_net::capture::CaptureError;

use super::{Model, Part, Server, open_source, part::Sieve};

const BATCHES_AHEAD: usize = 4;
/// A report needs only totals, and the detail of the last moments to work them out.
const SUMMARY_BYTES: usize = 40 << 20;

impl Model {
    /// Reads a capture, or a pcap or pcapng file. `go_on` is told the share that has been read, and can stop there by saying no.
    pub fn open(path: &Path, go_on: impl FnMut(f32) -> bool) -> Result<Self, CaptureError> {
        Self::default().read_capture(path, go_on)
    }

    /// As [`open`](Self::open), for a report on a part of a capture. It keeps every total and little
    /// of the detail, so its memory does not grow with the capture's length.
    pub fn summarize(
        path: &Path,
        part: Part,
        go_on: impl FnMut(f32) -> bool,
    ) -> Result<Self, CaptureError> {
        Self { sieve: Sieve::new(part), ..Self::with_capacity(SUMMARY_BYTES) }
            .read_capture(path, go_on)
    }

    /// Why the part that it was asked for has nothing, if that is so.
    pub fn missing_part(&self) -> Option<String> {
        let Sieve { part, has_met_the_peer, other_names, .. } = &self.sieve;
        if let Some(name) = part.peer.as_ref().filter(|_| !has_met_the_peer) {
            let names: Vec<_> = other_names.iter().map(String::as_str).collect();
            let others = if names.is_empty() {
                "It has no peers.".into()
            } else {
                format!("Its peers are: {}.", names.join(", "))
            };
            let when = if part.to.is_some() { " up to that time" } else { "" };
            return Some(format!("it has no peer called {name}{when}. {others}"));
        }

        (part.from > 0 && self.ledger.series.intervals.is_empty()).then(|| {
            format!("it ends at {:.1} s, before the range begins", self.latest as f64 / 1e6)
        })
    }

    fn read_capture(
        mut self,
        path: &Path,
        mut go_on: impl FnMut(f32) -> bool,
    ) -> Result<Self, CaptureError> {
        let mut reader = open_source(path, &self.sieve.part.servers)?;
        let (sender, batches) = mpsc::sync_channel(BATCHES_AHEAD);
        // Two threads that free each other's memory wait for the allocator's lock.
        let (give_back, used) = mpsc::channel();

        // Unpacking is half of the work, so it has a thread of its own.
        thread::scope(|scope| {
            let unpacking = scope.spawn(move || {
                while let Some(batch) = reader.next_batch()? {
                    if sender.send((batch, reader.progress())).is_err() {
                        break;
                    }
                    while used.try_recv().is_ok() {}
                }
                Ok(reader.findings())
            });

            for (mut batch, _) in batches.into_iter().take_while(|(_, progress)| go_on(*progress)) {
                self.add_batch(&mut batch);
                give_back.send(batch).ok();
            }

            self.findings =
                unpacking.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            Ok(self)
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
    /// Starts to open a capture. `servers` are as in a [`Part`].
    pub fn start(path: &Path, servers: Vec<Server>) -> Self {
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
            let sieve = Sieve::new(Part { servers, ..Part::default() });
            sender.send(Model { sieve, ..Model::default() }.read_capture(&file, go_on)).ok();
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
