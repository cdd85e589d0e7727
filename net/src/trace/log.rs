//! A session's whole trace in memory, compressed, with any number of readers.
//!
//! At its cap a [`Digest`] takes the place of the oldest blocks. No reader holds up the writer.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::{Mark, Record, What, block, digest::Digest};
use crate::Manifest;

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
    stand_ins: Vec<Record>,
}

impl Cursor {
    /// The number of the next record, once nothing is owed from before it.
    pub(crate) fn position(&self) -> Option<u64> {
        self.stand_ins.is_empty().then_some(self.next)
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
    /// The game that the records' indexes refer to.
    pub manifest: Arc<Manifest>,
    /// The records, oldest first.
    pub records: Vec<Record>,
}

pub(crate) struct TraceLog {
    /// Counts the traces that this log has held.
    trace: u64,
    viewpoint: Viewpoint,
    manifest: Arc<Manifest>,
    began: Duration,
    /// Of the records that are gone.
    digest: Digest,
    /// Of all that are sealed. Making it while they are at hand saves unpacking them later.
    running: Digest,
    /// The running digest as it was after each part, with the number of records in it.
    cuts: VecDeque<(u64, Digest)>,
    bytes_since_cut: usize,
    /// Each with the number of its first record.
    blocks: VecDeque<(u64, Bytes)>,
    block_bytes: usize,
    capacity_bytes: usize,
    /// The last block unpacked, since that is where most readers are.
    last_sealed: Vec<Record>,
    sealed: u64,
    open: Vec<Record>,
    open_bytes: usize,
    ended: Option<Box<Self>>,
}

impl TraceLog {
    pub fn new(manifest: Arc<Manifest>, capacity_bytes: usize) -> Self {
        let (trace, viewpoint, began, digest, blocks, block_bytes) = Default::default();
        let (last_sealed, sealed, open, open_bytes, ended) = Default::default();
        let (running, cuts, bytes_since_cut) = Default::default();
        Self {
            trace,
            viewpoint,
            manifest,
            began,
            digest,
            running,
            cuts,
            bytes_since_cut,
            blocks,
            block_bytes,
            capacity_bytes,
            last_sealed,
            sealed,
            open,
            open_bytes,
            ended,
        }
    }

    pub fn restart(&mut self, viewpoint: Viewpoint, manifest: Arc<Manifest>, now: Duration) {
        let fresh = Self {
            trace: self.trace + 1,
            viewpoint,
            began: now,
            ..Self::new(manifest, self.capacity_bytes)
        };
        let mut ended = Self {
            ended: None,
            digest: Digest::default(),
            running: Digest::default(),
            cuts: VecDeque::new(),
            ..std::mem::replace(self, fresh)
        };
        ended.blocks.drain(..ended.blocks.len().saturating_sub(BLOCKS_KEPT_AFTER_THE_END));
        self.ended = Some(Box::new(ended));
    }

    pub fn viewpoint(&self) -> Viewpoint {
        self.viewpoint
    }

    /// Records something that happened on this machine. An observer keeps only the host's records.
    pub fn record(&mut self, now: Duration, what: What) {
        if self.viewpoint != Viewpoint::Observed {
            self.append(Record { micros: now.saturating_sub(self.began).as_micros() as u64, what });
        }
    }

    pub fn append(&mut self, record: Record) {
        self.open_bytes += record.payload_len();
        self.open.push(record);
        if self.open.len() >= block::RECORDS || self.open_bytes >= block::BYTES {
            self.seal();
        }
    }

    fn seal(&mut self) {
        let packed = block::pack(&self.open);
        self.block_bytes += packed.len();
        self.bytes_since_cut += packed.len();
        self.open.iter().for_each(|record| self.running.add(record));
        self.blocks.push_back((self.sealed, packed));
        (self.sealed, self.open_bytes) = (self.len(), 0);
        std::mem::swap(&mut self.last_sealed, &mut self.open);
        self.open.clear();
        while self.block_bytes > self.capacity_bytes
            && let Some((cut, digest)) = self.cuts.pop_front()
        {
            self.digest = digest;
            while let Some((_, oldest)) = self.blocks.pop_front_if(|(first, _)| *first < cut) {
                self.block_bytes -= oldest.len();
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
        self.blocks.front().map_or(0, |(first, _)| *first)
    }

    /// The cursor of a reader that has had this many records.
    pub fn cursor_at(&self, next: u64) -> Cursor {
        Cursor { trace: self.trace, next: next.min(self.len()), stand_ins: Vec::new() }
    }

    /// Whether a reader has more than the latest moments still to read.
    pub fn is_history(&self, cursor: &Cursor) -> bool {
        cursor.position().is_none_or(|next| next + (block::RECORDS as u64) < self.len())
    }

    /// Reads on from `cursor`: at most one block's worth.
    pub fn read(&self, cursor: &mut Cursor) -> Batch {
        let is_unfinished = |ended: &&Self| {
            ended.trace == cursor.trace && (ended.first_kept()..ended.len()).contains(&cursor.next)
        };
        if let Some(ended) = self.ended.as_deref().filter(is_unfinished) {
            return ended.read(cursor);
        }
        let restarted = cursor.trace != self.trace;
        if restarted {
            *cursor = self.cursor_at(0);
        }
        if cursor.next < self.first_kept() && cursor.stand_ins.is_empty() {
            let gap = Record {
                micros: 0,
                what: What::Mark { peer: None, mark: Mark::Gap(self.first_kept() - cursor.next) },
            };
            cursor.stand_ins = match cursor.next {
                0 => self.digest.records(),
                _ => [Record { micros: self.digest.ends(), ..gap }]
                    .into_iter()
                    .chain(self.digest.baselines())
                    .collect(),
            };
            cursor.next = self.first_kept();
        }
        let records = if cursor.stand_ins.is_empty() {
            let records = self.records_from(cursor.next);
            cursor.next += records.len() as u64;
            records
        } else {
            cursor.stand_ins.drain(..block::fill(&cursor.stand_ins)).collect()
        };
        Batch { restarted, viewpoint: self.viewpoint, manifest: self.manifest.clone(), records }
    }

    fn records_from(&self, next: u64) -> Vec<Record> {
        if let Some(at) = next.checked_sub(self.sealed) {
            return self.open.get(at as usize..).unwrap_or_default().to_vec();
        }
        let position = self.blocks.partition_point(|(first, _)| *first <= next) - 1;
        let (first, packed) = &self.blocks[position];
        let skipped = (next - first) as usize;
        match position + 1 == self.blocks.len() {
            true => self.last_sealed[skipped..].to_vec(),
            false => block::unpack(packed).unwrap_or_default().into_iter().skip(skipped).collect(),
        }
    }
}
