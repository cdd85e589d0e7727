//! The part of a trace from before an observer came.
//!
//! A late observer first gets a summary of it, and then the news, so that it is live at once. The
//! detail follows slowly, and takes the summary's place when all of it is there.

use std::{collections::VecDeque, sync::Arc};

use bytes::Bytes;

use super::{Cursor, Log, Trace, pack_for_observer};
use crate::{
    base::CodecError,
    trace::{Record, block, digest::Digest, sealed::Sealed},
};

/// What a host still owes one observer. It holds its own share, which the log's cap cannot take away.
pub(crate) struct History {
    /// Of what a cap had let go by then.
    digest: Option<Arc<Digest>>,
    totals: Vec<Record>,
    blocks: VecDeque<Sealed>,
}

impl History {
    /// Of the records before this one, which starts a block. None if a cap has let go of more than those.
    fn of(log: &Log, before: u64) -> Option<Self> {
        (log.first_kept() <= before).then(|| Self {
            digest: (log.first_kept() > 0).then(|| log.digest.clone()),
            totals: Vec::new(),
            blocks: log.blocks.iter().take_while(|block| block.first < before).cloned().collect(),
        })
    }

    pub fn next_block(&mut self, with_private: bool) -> Option<Bytes> {
        if let Some(digest) = self.digest.take() {
            self.totals = digest.records();
        }
        if !self.totals.is_empty() {
            let records = self.totals.drain(..block::fill(&self.totals)).collect();
            return pack_for_observer(records, with_private);
        }

        let block = self.blocks.pop_front()?;
        Some(if with_private { block::pack(&block.unpack()) } else { block.redacted })
    }
}

/// The history that has reached an observer so far.
pub(super) struct Backfill {
    summary_records: u64,
    /// The host's number of the first record of the news.
    before: u64,
    log: Log,
}

/// Where the news starts in a log, before and after its history took the summary's place.
#[derive(Clone, Copy)]
pub(super) struct Splice {
    pub before: u64,
    pub after: u64,
}

impl Cursor {
    /// How many records of a summary it has still to read, and the number of the record after them.
    pub(crate) fn summary(&self) -> (u64, u64) {
        (self.summary.len() as u64, self.next)
    }
}

impl Trace {
    /// Gives a cursor that reads a summary and then the news, and the history which that leaves out.
    /// None if the history takes no more than `short_bytes`.
    pub fn split_at_present(&self, short_bytes: usize) -> Option<(Cursor, History)> {
        let log = self.0.lock();
        if log.block_bytes <= short_bytes && log.first_kept() == 0 {
            return None;
        }

        let history = History::of(&log, log.sealed)?;
        let cursor = Cursor { trace: log.trace, next: log.sealed, ..Cursor::default() };
        let running = log.running.clone();
        drop(log);

        Some((Cursor { summary: running.records(), ..cursor }, history))
    }

    /// For an observer whose link dropped before all of its history had come.
    pub fn history_before(&self, record: u64) -> Option<History> {
        History::of(&self.0.lock(), record)
    }

    /// The host's number of the record before which this observer still lacks the history.
    pub fn lacks_history_before(&self) -> Option<u64> {
        self.0.lock().backfill.as_ref().map(|backfill| backfill.before)
    }

    /// A new link brings the history from its start again.
    pub fn restart_history(&self) {
        if let Some(Backfill { log, .. }) = self.0.lock().backfill.as_deref_mut() {
            *log = Log::new(log.manifest.clone(), log.capacity_bytes);
        }
    }

    /// The trace's first records are a summary, and history will follow.
    pub fn expect_history(&self, summary_records: u64, before: u64) {
        let mut log = self.0.lock();
        if log.len() == 0 {
            let past = Log::new(log.manifest.clone(), log.capacity_bytes);
            log.backfill = Some(Box::new(Backfill { summary_records, before, log: past }));
        }
    }

    pub fn append_history(&self, packed: Bytes) -> Result<(), CodecError> {
        let records = block::unpack(&packed)?;
        if let Some(backfill) = &mut self.0.lock().backfill {
            backfill.log.append_block(packed, records);
        }
        Ok(())
    }

    /// The rest of the history will not come, so the summary stays.
    pub fn abandon_history(&self) {
        self.0.lock().backfill = None;
    }

    pub fn complete_history(&self) {
        let mut log = self.0.lock();
        // Once the cap has thinned the news, the summary cannot be told from it.
        let Some(backfill) = log.backfill.take().filter(|_| log.first_kept() == 0) else { return };
        let Backfill { summary_records, log: mut whole, .. } = *backfill;
        let splice = Splice { before: summary_records, after: whole.len() };

        let kept = log.blocks.iter().flat_map(Sealed::unpack).chain(log.open.iter().cloned());
        for record in kept.skip(summary_records as usize) {
            whole.append(record);
        }

        *log = Log {
            trace: log.trace,
            viewpoint: log.viewpoint,
            manifest: log.manifest.clone(),
            ended: log.ended.take(),
            splice: Some(splice),
            ..whole
        };
    }
}
