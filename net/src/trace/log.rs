//! A bounded log of records with any number of readers. A slow reader loses the oldest records
//! and is told so; it never holds up the writer.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use super::{Mark, Peer, Record, What};
use crate::Manifest;

/// Whose traffic a trace shows.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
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
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Cursor {
    trace: u64,
    next: u64,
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
    records: VecDeque<Record>,
    dropped: u64,
    bytes: usize,
    capacity_bytes: usize,
}

fn weight(record: &Record) -> usize {
    size_of::<Record>() + record.payload_len()
}

impl TraceLog {
    pub fn new(manifest: Arc<Manifest>, capacity_bytes: usize) -> Self {
        let (viewpoint, began, records) = Default::default();
        Self { trace: 0, viewpoint, manifest, began, records, dropped: 0, bytes: 0, capacity_bytes }
    }

    pub fn restart(&mut self, viewpoint: Viewpoint, manifest: Arc<Manifest>, now: Duration) {
        let empty = Self::new(manifest, self.capacity_bytes);
        *self = Self { trace: self.trace + 1, viewpoint, began: now, ..empty };
    }

    /// Records something that happened on this machine. An observer keeps only the host's records.
    pub fn record(&mut self, now: Duration, what: What) {
        if self.viewpoint != Viewpoint::Observed {
            self.append(Record { micros: now.saturating_sub(self.began).as_micros() as u64, what });
        }
    }

    pub fn mark(&mut self, now: Duration, peer: Option<Peer>, mark: Mark) {
        self.record(now, What::Mark { peer, mark });
    }

    pub fn append(&mut self, record: Record) {
        self.bytes += weight(&record);
        self.records.push_back(record);
        while self.bytes > self.capacity_bytes
            && self.records.len() > 1
            && let Some(oldest) = self.records.pop_front()
        {
            self.bytes -= weight(&oldest);
            self.dropped += 1;
        }
    }

    /// Reads on from `cursor`, until the records read weigh `most_bytes`.
    pub fn read(&self, cursor: &mut Cursor, most_bytes: usize) -> Batch {
        let restarted = cursor.trace != self.trace;
        let next = if restarted { 0 } else { cursor.next };
        let mut records = Vec::new();
        if let Some(first) = self.records.front().filter(|_| next < self.dropped) {
            let what = What::Mark { peer: None, mark: Mark::Gap(self.dropped - next) };
            records.push(Record { micros: first.micros, what });
        }
        *cursor = Cursor { trace: self.trace, next: next.max(self.dropped) };
        let mut bytes = 0;
        let start = ((cursor.next - self.dropped) as usize).min(self.records.len());
        for record in self.records.range(start..) {
            if bytes >= most_bytes {
                break;
            }
            bytes += weight(record);
            cursor.next += 1;
            records.push(record.clone());
        }
        Batch { restarted, viewpoint: self.viewpoint, manifest: self.manifest.clone(), records }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Game;

    #[test]
    fn a_slow_reader_is_told_what_it_missed() {
        let manifest = Game::builder("test", "1").build().unwrap().manifest().clone();
        let mut log = TraceLog::new(manifest, size_of::<Record>() * 3);
        (0..10).for_each(|second| log.mark(Duration::from_secs(second), None, Mark::Saved));
        let mut cursor = Cursor::default();
        let records = log.read(&mut cursor, usize::MAX).records;
        assert_eq!(records[0].what, What::Mark { peer: None, mark: Mark::Gap(7) });
        assert_eq!(records[1..].iter().map(|r| r.at().as_secs()).collect::<Vec<_>>(), [7, 8, 9]);
        assert!(log.read(&mut cursor, usize::MAX).records.is_empty());
    }
}
