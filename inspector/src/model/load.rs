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

use super::{Model, Part, Screened, Screening, Server, Source, open_source, part::Sieve};

const BATCHES_PER_PARCEL: usize = 8;
const PAYLOAD_BYTES_PER_PARCEL: usize = 256 << 10;
const PARCELS_AHEAD: usize = 4;
/// A report needs only totals, and the detail of the last moments to work them out.
const SUMMARY_BYTES: usize = 40 << 20;

impl Model {
    /// Reads a capture, or a pcap or pcapng file. `go_on` is told the share that has been read, and can stop there by saying no.
    pub fn open(path: &Path, go_on: impl FnMut(f32) -> bool) -> Result<Self, CaptureError> {
        Self::default().read_capture(path, Part::default(), go_on)
    }

    /// As [`open`](Self::open), for a report on a part of a capture. It keeps every total and little
    /// of the detail, so its memory does not grow with the capture's length.
    pub fn summarize(
        path: &Path,
        part: Part,
        go_on: impl FnMut(f32) -> bool,
    ) -> Result<Self, CaptureError> {
        Self::with_capacity(SUMMARY_BYTES).read_capture(path, part, go_on)
    }

    /// Why the part that it was asked for has nothing, if that is so.
    pub fn missing_part(&self) -> Option<String> {
        let Sieve { part, has_met_the_peer, other_names, .. } = &self.screening.sieve;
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
            let end = self.latest as f64 / 1e6;
            if self.latest <= part.from {
                format!("it ends at {end:.1} s, before the range begins")
            } else {
                format!("it ends at {end:.1} s, and has no count of bytes in the range")
            }
        })
    }

    fn read_capture(
        mut self,
        path: &Path,
        part: Part,
        mut go_on: impl FnMut(f32) -> bool,
    ) -> Result<Self, CaptureError> {
        let mut reader = open_source(path, &part.servers)?;
        self.counts_from = part.from;
        let mut screening = Screening::new(part);

        let (sender, parcels) = mpsc::sync_channel(PARCELS_AHEAD);
        // Two threads that free each other's memory wait for the allocator's lock.
        let (give_back, used) = mpsc::channel();

        // Unpacking and screening are half of the work, so they have a thread of their own.
        thread::scope(|scope| {
            let unpacking = scope.spawn(move || {
                loop {
                    let parcel = next_parcel(&mut *reader, &mut screening)?;
                    if parcel.is_empty() || sender.send((parcel, reader.progress())).is_err() {
                        return Ok((reader.findings(), screening));
                    }
                    while used.try_recv().is_ok() {}
                }
            });

            for (parcel, _) in parcels.into_iter().take_while(|(_, progress)| go_on(*progress)) {
                for screened in &parcel {
                    self.add_batch(screened);
                }
                give_back.send(parcel).ok();
            }

            (self.findings, self.screening) =
                unpacking.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            Ok(self)
        })
    }
}

/// Waking the other thread for every batch would cost a tenth of the time. It is empty at the end.
fn next_parcel(
    reader: &mut dyn Source,
    screening: &mut Screening,
) -> Result<Vec<Screened>, CaptureError> {
    let mut parcel = Vec::new();
    let mut bytes = 0;
    while parcel.len() < BATCHES_PER_PARCEL
        && bytes < PAYLOAD_BYTES_PER_PARCEL
        && let Some(batch) = reader.next_batch()?
    {
        bytes += parcel.push_mut(screening.screen(batch)).payload_bytes;
    }
    Ok(parcel)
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
            let part = Part { servers, ..Part::default() };
            sender.send(Model::default().read_capture(&file, part, go_on)).ok();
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
