//! Writing a capture as the session goes, within a cap on its size.

use std::{
    fs::File,
    io::{self, Seek, Write},
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{
    CaptureError, Cause, Reader,
    format::{self, Header},
    output,
};
use crate::{
    base::files,
    trace::{Batch, Mark, Record, What, block, digest::Digest},
};

const SMALLEST_CAP_BYTES: u64 = 256 << 10;
/// A trace this short, with no packet in it, was only a step on the way into a session.
const FLEETING_MICROS: u64 = 1_000_000;

/// Writes the batches of a trace to a file. [`Session::record`](crate::Session::record) does this
/// on a thread of its own.
///
/// A party's games share one file, and so does a session that starts again. A session of another
/// game or role gets a file of its own, with `-2` added to the name.
pub struct Writer {
    first_path: PathBuf,
    path: PathBuf,
    /// None only while it is being replaced, which Windows does not allow of an open file.
    file: Option<File>,
    later_paths: Vec<PathBuf>,
    bytes: u64,
    cap_bytes: u64,
    /// The latest in the file, the one that the file began with, and that of the last batch.
    header: Option<Header>,
    first_header: Option<Header>,
    last_given: Option<Header>,
    waiting: Vec<Record>,
    /// What is added to the current trace's times, and the latest time written.
    offset_micros: u64,
    latest_micros: u64,
    has_packets: bool,
    /// Whether a game has been played. A session that is only slow to open has records too.
    has_play: bool,
}

fn pack(mut records: &[Record]) -> Vec<u8> {
    let mut bytes = Vec::new();
    while let Some(front) =
        records.split_off(..block::fill(records)).filter(|front| !front.is_empty())
    {
        bytes.extend(format::block(format::RECORDS, &block::pack(front)));
    }
    bytes
}

fn is_play(what: &What) -> bool {
    match what {
        What::Revision(revision) => !revision.is_baseline,
        What::Ran(_) | What::Mark { mark: Mark::Bookmark(_), .. } => true,
        _ => false,
    }
}

impl Writer {
    /// Makes the file, for its owner's eyes alone. When it would pass `cap_bytes`, which is 256 KiB
    /// at least, its older half is thinned to totals.
    ///
    /// A capture that is there is kept, with `.earlier-1` before its extension. A file of another
    /// kind is refused, and so is one that is being written.
    pub fn create(path: &Path, cap_bytes: u64) -> Result<Self, CaptureError> {
        let file = Some(output::claim(path).map_err(|cause| cause.at(path))?);

        let path = path.to_owned();
        let cap_bytes = cap_bytes.max(SMALLEST_CAP_BYTES);
        Ok(Self {
            first_path: path.clone(),
            path,
            file,
            later_paths: Vec::new(),
            bytes: Default::default(),
            cap_bytes,
            header: None,
            first_header: None,
            last_given: None,
            waiting: Default::default(),
            offset_micros: Default::default(),
            latest_micros: Default::default(),
            has_packets: Default::default(),
            has_play: false,
        })
    }

    /// Says what [`create`](Self::create) would refuse in a file that is there, and changes nothing.
    pub fn check(path: &Path) -> Result<(), CaptureError> {
        if path.is_file() {
            output::inspect(path).map_err(|cause| cause.at(path))?;
        }
        Ok(())
    }

    /// Takes a batch. Its last records wait for more, or for [`flush`](Self::flush).
    pub fn write(&mut self, batch: Batch) -> Result<(), CaptureError> {
        let Batch { restarted, viewpoint, manifest, records, .. } = batch;
        let header = Header { viewpoint, manifest };
        let result = match &self.last_given.replace(header.clone()) {
            Some(last) if !restarted && *last == header => Ok(()),
            Some(_) if !restarted => self.change_game(header),
            _ => self.restart(header),
        };
        result.map_err(|cause| cause.at(&self.path))?;

        for mut record in records {
            record.micros = record.micros.saturating_add(self.offset_micros);
            self.latest_micros = self.latest_micros.max(record.micros);
            self.has_packets |= matches!(&record.what, What::Socket(flows) if !flows.is_empty());
            self.has_play |= is_play(&record.what);
            self.waiting.push(record);
        }
        if self.waiting.len() >= block::RECORDS { self.flush() } else { Ok(()) }
    }

    /// The files that it has gone on in after the first, in order.
    pub fn later_paths(&self) -> &[PathBuf] {
        &self.later_paths
    }

    /// Lets the next trace that starts replace this one. Returns whether it can: a pipe cannot be
    /// written again, and an earlier session in the file must stay.
    pub(crate) fn start_over(&mut self) -> bool {
        let can_be_replaced = self.offset_micros == 0 && self.path.is_file();
        if can_be_replaced {
            self.has_packets = false;
            self.latest_micros = 0;
        }
        can_be_replaced
    }

    /// Writes what is waiting, so that a crash cannot lose it.
    pub fn flush(&mut self) -> Result<(), CaptureError> {
        self.write_waiting().map_err(|cause| cause.at(&self.path))
    }

    /// Ends the file. Without this it reads as cut short.
    pub fn finish(mut self) -> Result<(), CaptureError> {
        self.end().map_err(|cause| cause.at(&self.path))
    }

    fn put(&mut self, bytes: &[u8]) -> Result<(), Cause> {
        self.bytes += bytes.len() as u64;
        Ok(self.file.as_mut().ok_or(io::Error::from(io::ErrorKind::NotFound))?.write_all(bytes)?)
    }

    fn write_waiting(&mut self) -> Result<(), Cause> {
        let bytes = pack(&std::mem::take(&mut self.waiting));
        // A pipe or a device cannot be read back.
        if self.bytes + bytes.len() as u64 > self.cap_bytes && self.path.is_file() {
            self.thin()?;
        }
        self.put(&bytes)
    }

    fn end(&mut self) -> Result<(), Cause> {
        self.write_waiting()?;
        self.put(&format::block(format::END, &[]))
    }

    fn change_game(&mut self, mut header: Header) -> Result<(), Cause> {
        // The records of an earlier session in this file must keep their meaning.
        if let Some(written) = self.header.as_ref().filter(|_| self.offset_micros > 0) {
            let types = &written.manifest.types;
            if types.starts_with(&header.manifest.types) {
                Arc::make_mut(&mut header.manifest).types.clone_from(types);
            } else if !header.manifest.types.starts_with(types) {
                self.first_header = None;
                return self.restart(header);
            }
        }

        self.write_waiting()?;
        self.put(&format::header_block(&header))?;
        self.header = Some(header);
        Ok(())
    }

    fn restart(&mut self, header: Header) -> Result<(), Cause> {
        let is_worth_keeping =
            self.has_packets || (self.has_play && self.latest_micros >= FLEETING_MICROS);
        let is_same_game = [&self.header, &self.first_header].contains(&&Some(header.clone()));
        if is_worth_keeping && is_same_game {
            self.offset_micros = self.latest_micros;
            self.waiting.push(Record {
                micros: self.latest_micros,
                what: What::Mark { peer: None, mark: Mark::Restarted },
            });
            return if self.header.as_ref() == Some(&header) {
                Ok(())
            } else {
                self.change_game(header)
            };
        }

        if is_worth_keeping {
            self.end()?;

            let mut name = self.first_path.file_stem().unwrap_or_default().to_owned();
            name.push(format!("-{}", self.later_paths.len() + 2));
            self.path = self
                .first_path
                .with_file_name(name)
                .with_added_extension(self.first_path.extension().unwrap_or_default());
            self.file = Some(output::claim(&self.path)?);
            self.later_paths.push(self.path.clone());
        } else if let Some(file) = self.file.as_mut().filter(|_| self.path.is_file()) {
            file.set_len(0)?;
            file.rewind()?;
        }

        self.bytes = Default::default();
        self.waiting = Default::default();
        self.offset_micros = Default::default();
        self.latest_micros = Default::default();
        self.has_packets = Default::default();
        self.has_play = false;
        self.put(&format::start(&header))?;
        self.first_header = Some(header.clone());
        self.header = Some(header);
        Ok(())
    }

    /// Replaces the file in one step, so that a crash leaves the old one or the new.
    fn thin(&mut self) -> Result<(), Cause> {
        let mut reader = Reader::open(&self.path).map_err(|error| error.cause)?;
        let mut digest = Digest::default();
        while reader.progress() < 0.5
            && let Some(batch) = reader.next_batch().map_err(|error| error.cause)?
        {
            for record in &batch.records {
                digest.add(record);
            }
        }

        let path = files::resolved(&self.path);
        let mut thinned = files::temporary_for(&path)?;
        thinned.write_all(&[format::start(&reader.header), pack(&digest.records())].concat())?;
        io::copy(&mut reader.into_rest(), &mut thinned)?;
        self.bytes = thinned.stream_position()?;

        if cfg!(windows) {
            self.file = None;
        }

        self.file = Some(files::persist(thinned, &path)?);
        // A state that nearly fills the cap by itself must not be rewritten for every block.
        self.cap_bytes = self.cap_bytes.max(self.bytes + self.bytes / 4);
        Ok(())
    }
}
