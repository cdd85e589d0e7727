//! A session's whole trace in memory, compressed, with any number of readers.
//!
//! At its cap a [`Digest`] takes the place of the oldest blocks. No reader holds up the writer.

mod history;

use std::{collections::VecDeque, sync::Arc, time::Duration};

use bytes::Bytes;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::{Mark, Record, What, block, digest::Digest, sealed::Sealed};
use crate::{base::CodecError, game::Manifest};
use history::{Backfill, Splice};

pub(crate) use history::History;

/// Of a trace that has ended, enough is kept for readers that were a moment from its end.
const BLOCKS_KEPT_AFTER_THE_END: usize = 4;
/// At the cap, one such part of the blocks goes at a time.
const PARTS: usize = 4;

/// Whose traffic a trace shows.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Viewpoint {
    /// This machine has the authority: it hosts or plays solo.
    #[default]
    Host,
    /// This machine is a guest.
    Guest,
    /// The host's, as fed to this observer.
    Observed,
}

/// A reader's place in a trace. The default is the start.
#[derive(Debug, Clone, Default)]
pub struct Cursor {
    trace: u64,
    next: u64,
    /// Records that stand in for those that the log no longer has.
    summary: Vec<Record>,
    /// Whether `next` counts the history of a late observer, and no longer its summary.
    counts_history: bool,
}

impl Cursor {
    /// The number of the next record, once nothing is owed from before it.
    pub(crate) fn position(&self) -> Option<u64> {
        self.summary.is_empty().then_some(self.next)
    }

    fn take_summary(&mut self) -> Vec<Record> {
        self.summary.drain(..block::fill(&self.summary)).collect()
    }
}

/// The records that followed a [`Cursor`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Batch {
    /// Whether these start another trace, so that what was read before should be forgotten.
    pub restarted: bool,
    /// Whose traffic this is.
    pub viewpoint: Viewpoint,
    /// The types that the records' indexes refer to. When a party changes its game, later batches
    /// have that game's id and name, and its types after the earlier ones.
    pub manifest: Arc<Manifest>,
    /// On an observer that came late, whether it has the time before that.
    pub history: HistoryState,
    /// The records, oldest first.
    pub records: Vec<Record>,
}

impl Batch {
    fn of(log: &Log, restarted: bool, history: HistoryState) -> Self {
        let manifest = log.manifest.clone();
        Self { restarted, viewpoint: log.viewpoint, manifest, history, records: Vec::new() }
    }
}

/// How far a late observer has the time before it came.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum HistoryState {
    /// This reader gets all that there is.
    #[default]
    Settled,
    /// It has only totals, and the detail is on its way.
    Coming,
    /// The detail has just come. This reader can go on as it was, or get it by starting again.
    Arrived,
}

fn pack_for_observer(mut records: Vec<Record>, with_private: bool) -> Option<Bytes> {
    if !with_private {
        for record in &mut records {
            if let Some(redacted) = record.redacted() {
                *record = redacted;
            }
        }
    }
    (!records.is_empty()).then(|| block::pack(&records))
}

/// A session's trace. Clones share it.
///
/// Its lock is held only to add records, or to take a share of some. A reader unpacks and copies
/// its share afterwards, so that it cannot hold up the core, which writes here.
#[derive(Clone)]
pub(crate) struct Trace(Arc<Mutex<Log>>);

/// What a reader takes under the lock.
enum Share {
    Records(Vec<Record>),
    /// A block, and how many of its records the reader has had.
    Unpacked(Arc<Vec<Record>>, usize),
    Sealed(Sealed, usize),
    /// The reader's next records are gone, from this number on.
    Digest(Arc<Digest>, u64),
}

impl Share {
    fn into_records(self, cursor: &mut Cursor) -> Vec<Record> {
        match self {
            Self::Records(records) => records,
            Self::Unpacked(records, skipped) => records[skipped..].to_vec(),
            Self::Sealed(block, skipped) => block.unpack().into_iter().skip(skipped).collect(),
            Self::Digest(digest, 0) => {
                cursor.summary = digest.records();
                cursor.take_summary()
            }
            Self::Digest(digest, first_missed) => {
                let mark = Mark::Gap(cursor.next - first_missed);
                let gap = Record { micros: digest.ends(), what: What::Mark { peer: None, mark } };
                cursor.summary = [gap].into_iter().chain(digest.baselines()).collect();
                cursor.take_summary()
            }
        }
    }
}

impl Trace {
    pub fn new(manifest: Arc<Manifest>, capacity_bytes: usize) -> Self {
        Self(Arc::new(Mutex::new(Log::new(manifest, capacity_bytes))))
    }

    pub fn restart(&self, viewpoint: Viewpoint, manifest: Arc<Manifest>, now: Duration) {
        let mut log = self.0.lock();
        if log.is_fed {
            return;
        }

        let fresh = Log {
            trace: log.trace + 1,
            viewpoint,
            began: now,
            ..Log::new(manifest, log.capacity_bytes)
        };

        let mut ended = Log {
            backfill: None,
            ended: None,
            digest: Arc::default(),
            running: Digest::default(),
            cuts: VecDeque::new(),
            ..std::mem::replace(&mut log, fresh)
        };
        ended.blocks.drain(..ended.blocks.len().saturating_sub(BLOCKS_KEPT_AFTER_THE_END));
        log.ended = Some(Box::new(ended));
    }

    pub fn manifest(&self) -> Arc<Manifest> {
        self.0.lock().manifest.clone()
    }

    /// The records so far must mean the same by the new one.
    pub fn set_manifest(&self, manifest: Arc<Manifest>) {
        let mut log = self.0.lock();
        if !log.is_fed {
            log.manifest = manifest;
        }
    }

    /// Adds another program's records. From then on the session's own are left out.
    pub fn feed(&self, batch: Batch) {
        let mut log = self.0.lock();
        log.is_fed = true;
        log.manifest = batch.manifest;
        for record in batch.records {
            log.append(record);
        }
    }

    pub fn viewpoint(&self) -> Viewpoint {
        self.0.lock().viewpoint
    }

    /// Records something that happened on this machine. An observer keeps only the host's records.
    pub fn record(&self, now: Duration, what: What) {
        let mut log = self.0.lock();
        if log.viewpoint != Viewpoint::Observed && !log.is_fed {
            let micros = now.saturating_sub(log.began).as_micros() as u64;
            log.append(Record { micros, what });
        }
    }

    #[cfg(feature = "sim")]
    pub fn append(&self, record: Record) {
        self.0.lock().append(record);
    }

    /// Adds what a host has fed to this observer.
    pub fn append_block(&self, packed: Bytes) -> Result<(), CodecError> {
        let records = block::unpack(&packed)?;
        self.0.lock().append_block(packed, records);
        Ok(())
    }

    /// The cursor of a reader that has had this many records.
    pub fn cursor_at(&self, next: u64) -> Cursor {
        let log = self.0.lock();
        Cursor { trace: log.trace, next: next.min(log.len()), ..Cursor::default() }
    }

    /// Whether a reader has more than the latest moments still to read.
    pub fn is_history(&self, cursor: &Cursor) -> bool {
        cursor.position().is_none_or(|next| next + (block::RECORDS as u64) < self.0.lock().len())
    }

    /// Reads on from `cursor`: at most one block's worth.
    pub fn read(&self, cursor: &mut Cursor) -> Batch {
        let (mut batch, share) = self.0.lock().share(cursor);
        batch.records = share.into_records(cursor);
        batch
    }

    /// As [`read`](Self::read), as one block for an observer. Gives none if there is nothing new.
    pub fn read_packed(&self, cursor: &mut Cursor, with_private: bool) -> Option<Bytes> {
        let (_, share) = self.0.lock().share(cursor);
        if !with_private && let Share::Sealed(block, 0) = share {
            return Some(block.redacted);
        }

        pack_for_observer(share.into_records(cursor), with_private)
    }
}

struct Log {
    /// Counts the traces that this log has held.
    trace: u64,
    viewpoint: Viewpoint,
    manifest: Arc<Manifest>,
    began: Duration,
    /// Whether it is the probe's, and not the session's own.
    is_fed: bool,
    /// Of the records that are gone.
    digest: Arc<Digest>,
    /// Of all that are sealed. Making it while they are at hand saves unpacking them later.
    running: Digest,
    /// The running digest as it was after each part, with the number of records in it.
    cuts: VecDeque<(u64, Digest)>,
    bytes_since_cut: usize,
    blocks: VecDeque<Sealed>,
    block_bytes: usize,
    capacity_bytes: usize,
    /// The last block unpacked, since that is where most readers are.
    last_sealed: Arc<Vec<Record>>,
    sealed: u64,
    open: Vec<Record>,
    open_bytes: usize,
    ended: Option<Box<Self>>,
    backfill: Option<Box<Backfill>>,
    splice: Option<Splice>,
}

impl Log {
    fn new(manifest: Arc<Manifest>, capacity_bytes: usize) -> Self {
        Self {
            trace: 0,
            viewpoint: Viewpoint::default(),
            manifest,
            began: Duration::ZERO,
            is_fed: false,
            digest: Arc::default(),
            running: Digest::default(),
            cuts: VecDeque::new(),
            bytes_since_cut: 0,
            blocks: VecDeque::new(),
            block_bytes: 0,
            capacity_bytes,
            last_sealed: Arc::default(),
            sealed: 0,
            open: Vec::new(),
            open_bytes: 0,
            ended: None,
            backfill: None,
            splice: None,
        }
    }

    /// A full block is kept as it came.
    fn append_block(&mut self, packed: Bytes, records: Vec<Record>) {
        if records.len() == block::RECORDS {
            self.seal();
            self.push(Sealed::adopt(self.sealed, records.len(), packed), records);
        } else {
            for record in records {
                self.append(record);
            }
        }
    }

    fn append(&mut self, record: Record) {
        self.open_bytes += record.payload_len();
        self.open.push(record);
        if self.open.len() >= block::RECORDS || self.open_bytes >= block::BYTES {
            self.seal();
        }
    }

    fn seal(&mut self) {
        if self.open.is_empty() {
            return;
        }
        let records = std::mem::replace(&mut self.open, Vec::with_capacity(block::RECORDS));
        self.open_bytes = 0;
        self.push(Sealed::pack(self.sealed, &records), records);
    }

    fn push(&mut self, block: Sealed, records: Vec<Record>) {
        for record in &records {
            self.running.add(record);
        }
        self.block_bytes += block.bytes();
        self.bytes_since_cut += block.bytes();
        self.sealed += block.len as u64;
        self.blocks.push_back(block);
        self.last_sealed = Arc::new(records);

        while self.block_bytes > self.capacity_bytes
            && let Some((cut, digest)) = self.cuts.pop_front()
        {
            self.digest = Arc::new(digest);
            while let Some(oldest) = self.blocks.pop_front_if(|block| block.first < cut) {
                self.block_bytes -= oldest.bytes();
            }
        }

        // After the thinning, so that the newest block always stays.
        if self.bytes_since_cut >= self.capacity_bytes / PARTS {
            self.cuts.push_back((self.sealed, self.running.clone()));
            self.bytes_since_cut = 0;
        }
    }

    fn len(&self) -> u64 {
        self.sealed + self.open.len() as u64
    }

    fn first_kept(&self) -> u64 {
        self.blocks.front().map_or(0, |block| block.first)
    }

    /// Moves the cursor past its next records. Gives those, and the batch that they belong in.
    fn share(&self, cursor: &mut Cursor) -> (Batch, Share) {
        if let Some(ended) = &self.ended
            && ended.trace == cursor.trace
            && (ended.first_kept()..ended.len()).contains(&cursor.next)
        {
            return ended.share(cursor);
        }

        let splice = self.splice.filter(|_| !cursor.counts_history);
        let restarted =
            cursor.trace != self.trace || splice.is_some_and(|splice| cursor.next < splice.before);
        let mut history =
            if self.backfill.is_some() { HistoryState::Coming } else { HistoryState::Settled };

        if restarted {
            *cursor = Cursor { trace: self.trace, ..Cursor::default() };
        } else if let Some(splice) = splice {
            cursor.next = cursor.next - splice.before + splice.after;
            history = HistoryState::Arrived;
        }

        cursor.counts_history = self.splice.is_some();
        (Batch::of(self, restarted, history), self.next_share(cursor))
    }

    fn next_share(&self, cursor: &mut Cursor) -> Share {
        if !cursor.summary.is_empty() {
            return Share::Records(cursor.take_summary());
        }

        let next = cursor.next;
        if next < self.first_kept() {
            cursor.next = self.first_kept();
            return Share::Digest(self.digest.clone(), next);
        }
        if let Some(skipped) = next.checked_sub(self.sealed) {
            let records = self.open.get(skipped as usize..).unwrap_or_default();
            cursor.next += records.len() as u64;
            return Share::Records(records.to_vec());
        }

        let block = &self.blocks[self.blocks.partition_point(|block| block.first <= next) - 1];
        let skipped = (next - block.first) as usize;
        cursor.next = block.first + block.len as u64;
        if cursor.next == self.sealed {
            Share::Unpacked(self.last_sealed.clone(), skipped)
        } else {
            Share::Sealed(block.clone(), skipped)
        }
    }
}
