//! A session's trace, arranged to answer questions about it. It needs no window.
//!
//! Times are microseconds since the trace began. A trace can come from another machine or from a
//! file, so nothing here trusts a record, and memory stays within the model's capacity.

mod advice;
mod battles;
pub mod budget;
mod capacity;
mod changes;
mod entries;
mod evidence;
pub mod export;
mod fields;
mod foreign;
mod import;
mod intake;
mod joins;
mod journey;
mod lag;
mod ledger;
mod links;
mod load;
mod marks;
mod overhead;
mod packets;
pub(crate) mod palette;
mod part;
mod peaks;
mod peers;
mod ports;
pub mod report;
mod rows;
mod screening;
mod search;
mod series;
mod source;
mod stalls;
mod state;
mod traffic;
pub mod units;

use std::{
    collections::{BTreeMap, VecDeque},
    ops::Range,
    sync::Arc,
};

pub use advice::{Advice, Finding};
pub use battles::{BattleLog, BattleSummary, GuestLane, Logged, Moment, Play, TurnSpan};
use capacity::drop_before;
pub use changes::{Change, changes};
pub use entries::{Entry, EntryId, EntryKind};
pub use fields::FieldRow;
pub use import::{Flow, Server};
pub use journey::Hop;
pub use lag::SyncState;
pub use ledger::Category;
pub use links::{Link, Metric};
pub use load::Loading;
use marks::describe_mark;
pub use packets::{Fate, PacketList, PacketRow};
pub use part::Part;
use partyline_net::{
    Manifest, Session, Text,
    capture::Gap,
    trace::{Batch, BattleNote, Cursor, HistoryState, Mark, Origin, Peer, Record, Viewpoint},
};
pub use peers::PeerTotals;
pub use ports::{PortFigures, PortWay};
pub use rows::{Comparison, Group, Row, Table, compare, compare_guests, describe_topic};
use screening::{Screened, Screening};
pub use search::{Query, Search};
pub use series::Sums;
pub use source::{Findings, Source, open_source};
pub use stalls::Stall;
pub use state::{SectionCopy, SectionFigures, SectionState};
pub use traffic::{Bar, Filter, RateSeries, Rates};
pub(crate) use traffic::{round_up, steady_ceiling};

/// A time, or a length of time, in microseconds.
pub type Micros = u64;
/// One second.
pub const SECOND: Micros = 1_000_000;
/// The memory that a model takes unless it is told otherwise: room for about 18 million records.
pub const DEFAULT_CAPACITY_BYTES: usize = 1 << 30;

/// How much of a late observer's history is read in one call, so that no frame waits for all of it.
const HISTORY_BATCHES_PER_CALL: usize = 64;

/// A mark, when it was made, and whom it concerns.
pub type TimedMark = (Micros, Option<Peer>, Mark);

/// Everything that is known of one trace.
#[derive(Debug)]
pub struct Model {
    capacity_bytes: usize,
    cursor: Cursor,
    /// The same trace with its history, while that is being read.
    successor: Option<Box<Self>>,
    is_awaiting_history: bool,
    screening: Screening,
    /// The figures start again with each reading up to this time.
    counts_from: Micros,
    /// Changes when it starts on another trace.
    identity: u64,
    /// Changes whenever what was worked out from the model no longer holds.
    generation: u64,
    manifest: Option<Arc<Manifest>>,
    viewpoint: Viewpoint,
    latest: Micros,
    records: u64,
    unweighed_bytes: usize,
    detail_from: Micros,
    /// The part of that which the trace itself lacks.
    thinned_until: Micros,
    findings: Findings,
    origin: Option<Origin>,
    dropped_records: u64,
    /// They name what the trace does not have, as when the block with a game's types is damaged.
    impossible_records: u64,
    /// Whether a decoder has met bytes that it could not look into.
    has_unread_calls: bool,
    socket: Text,
    /// Who had each place, from when.
    names: BTreeMap<Peer, VecDeque<(Micros, Text)>>,
    ledger: ledger::Ledger,
    entries: entries::Entries,
    sections: state::Sections,
    links: BTreeMap<Peer, Link>,
    trips: lag::Trips,
    battles: VecDeque<BattleLog>,
    early_chunks: Vec<(Micros, BattleNote)>,
    marks: VecDeque<TimedMark>,
    evidence: evidence::Evidence,
    battle_summaries: Vec<BattleSummary>,
    ports: ports::Ports,
    fields: fields::Fields,
    joins: joins::Joins,
    peers: peers::Peers,
    /// The longest step of each reading, in milliseconds.
    steps: peaks::Peaks<1>,
    stalls: VecDeque<Range<Micros>>,
}

impl Default for Model {
    fn default() -> Self {
        Self::with_capacity(DEFAULT_CAPACITY_BYTES)
    }
}

fn next_generation() -> u64 {
    static COUNT: std::sync::atomic::AtomicU64 = std::sync::atomic::AtomicU64::new(1);
    COUNT.fetch_add(1, std::sync::atomic::Ordering::Relaxed)
}

impl Model {
    /// An empty model that takes about this much memory at most. Past it the oldest detail goes,
    /// and byte totals stay.
    pub fn with_capacity(capacity_bytes: usize) -> Self {
        let capacity_bytes = capacity_bytes.max(1 << 20);
        let generation = next_generation();
        Self {
            capacity_bytes,
            cursor: Default::default(),
            successor: None,
            is_awaiting_history: false,
            screening: Default::default(),
            counts_from: 0,
            identity: generation,
            thinned_until: 0,
            generation,
            manifest: Default::default(),
            viewpoint: Default::default(),
            latest: Default::default(),
            records: Default::default(),
            unweighed_bytes: Default::default(),
            detail_from: Default::default(),
            findings: Default::default(),
            origin: None,
            dropped_records: 0,
            impossible_records: 0,
            has_unread_calls: false,
            socket: Default::default(),
            names: Default::default(),
            ledger: Default::default(),
            entries: Default::default(),
            sections: Default::default(),
            links: Default::default(),
            trips: Default::default(),
            battles: Default::default(),
            early_chunks: Default::default(),
            marks: Default::default(),
            evidence: Default::default(),
            battle_summaries: Vec::new(),
            ports: Default::default(),
            fields: Default::default(),
            joins: Default::default(),
            peers: Default::default(),
            steps: Default::default(),
            stalls: Default::default(),
        }
    }

    /// Takes whatever is new in a session's trace, and shows each record to `also`.
    pub fn follow(&mut self, session: &Session, mut also: impl FnMut(&Manifest, &Record)) {
        loop {
            let batch = session.read_trace(&mut self.cursor);
            let is_up_to_date = batch.records.is_empty();
            for record in &batch.records {
                also(&batch.manifest, record);
            }

            let has_history = batch.history == HistoryState::Arrived;
            self.take(batch);
            if has_history {
                self.successor = Some(Box::new(Self::with_capacity(self.capacity_bytes)));
            }
            if is_up_to_date {
                return self.read_history(session);
            }
        }
    }

    /// Reads the trace again from its start, and changes over to that once it has caught up.
    fn read_history(&mut self, session: &Session) {
        let Some(mut successor) = self.successor.take() else { return };
        for _ in 0..HISTORY_BATCHES_PER_CALL {
            let batch = session.read_trace(&mut successor.cursor);
            let is_up_to_date = batch.records.is_empty();
            successor.take(batch);
            if is_up_to_date {
                *self = Self { identity: self.identity, ..*successor };
                return;
            }
        }
        self.successor = Some(successor);
    }

    /// Whether this is a late observer's trace, whose detail from before it came is still on its way.
    pub fn is_awaiting_history(&self) -> bool {
        self.is_awaiting_history || self.successor.is_some()
    }

    /// Takes one batch of a trace.
    pub fn take(&mut self, batch: Batch) {
        let screened = self.screening.screen(batch);
        self.add_batch(&screened);
    }

    fn add_batch(&mut self, screened: &Screened) {
        let Batch { restarted, viewpoint, ref manifest, history, .. } = screened.batch;
        if restarted {
            *self = Self {
                cursor: std::mem::take(&mut self.cursor),
                screening: std::mem::take(&mut self.screening),
                counts_from: self.counts_from,
                manifest: Some(manifest.clone()),
                viewpoint,
                ..Self::with_capacity(self.capacity_bytes)
            };
        }

        self.is_awaiting_history = history == HistoryState::Coming;
        if let Some(known) = &mut self.manifest {
            if !Arc::ptr_eq(known, manifest) {
                *known = manifest.clone();
                self.generation = next_generation();
            }
            self.add_records(screened);
        }

        if self.unweighed_bytes > self.capacity_bytes / 32 {
            self.stay_within_capacity();
        }
    }

    /// The trace's latest game, with the types of all its games. None until there has been one.
    pub fn manifest(&self) -> Option<&Manifest> {
        self.manifest.as_deref()
    }

    /// Whose traffic it is.
    pub fn viewpoint(&self) -> Viewpoint {
        self.viewpoint
    }

    /// The time of the latest record.
    pub fn latest(&self) -> Micros {
        self.latest
    }

    /// How many records it has taken.
    pub fn records(&self) -> u64 {
        self.records
    }

    /// A number that changes when what was worked out from the model must be worked out again,
    /// rather than added to.
    pub(crate) fn generation(&self) -> u64 {
        self.generation
    }

    pub(crate) fn identity(&self) -> u64 {
        self.identity
    }

    /// The longest step of the recording machine's session over a time range, in milliseconds: the
    /// highest in each of about `columns` parts. A capture of format 1 has none.
    pub fn step_times(&self, time: &Range<Micros>, columns: usize) -> Vec<(Micros, f32)> {
        self.steps.points(0, time, columns)
    }

    /// What those steps are, in words.
    pub(crate) fn step_name(&self) -> &'static str {
        match (self.origin, self.viewpoint) {
            (Some(_), _) => "The game's frame",
            (None, Viewpoint::Guest) => "This guest's step",
            (None, _) => "The host's step",
        }
    }

    /// The longest step of the latest reading up to a time, in milliseconds.
    pub fn step_time_at(&self, at: Micros) -> Option<f32> {
        self.steps.at(at).map(|(_, [ms])| ms)
    }

    /// Every battle that the trace has had, also those whose detail a cap has let go.
    pub fn battle_summaries(&self) -> &[BattleSummary] {
        &self.battle_summaries
    }

    /// Before this time a cap has left only byte totals. It is 0 if nothing was lost.
    pub fn detail_from(&self) -> Micros {
        self.detail_from
    }

    /// The part of that time for which the trace itself has only totals, whatever the model's capacity.
    pub fn thinned_until(&self) -> Micros {
        self.thinned_until
    }

    /// Whether it is of a capture that was cut short.
    pub fn is_truncated(&self) -> bool {
        self.findings.is_truncated
    }

    /// The damaged parts of its capture, whose records it lacks.
    pub fn gaps(&self) -> &[Gap] {
        &self.findings.gaps
    }

    /// How many records and blocks of its capture are of kinds that only a later version knows.
    pub fn skipped(&self) -> u64 {
        self.findings.skipped
    }

    /// Whether its capture lacks records, because it was cut short or is damaged.
    pub fn is_incomplete(&self) -> bool {
        self.is_truncated() || !self.gaps().is_empty()
    }

    /// The socket whose bytes the rows add up to, in words.
    pub fn socket_name(&self) -> &str {
        if self.socket.is_empty() { "No socket" } else { &self.socket }
    }

    /// The name of whoever had a place at a time, or had it last before then.
    pub fn name_at(&self, peer: Peer, at: Micros) -> String {
        let then = self.names.get(&peer).and_then(|names| {
            names.get(names.partition_point(|(since, _)| *since <= at).saturating_sub(1))
        });
        match (then, peer) {
            (Some((_, name)), _) => name.to_string(),
            (None, Peer::Player(slot)) => format!("Slot {slot}"),
            (None, Peer::Observer(number)) => format!("Observer {number}"),
            (None, Peer::Remote(number)) => format!("Peer {number}"),
        }
    }

    /// The name of whoever had a place last.
    pub fn peer_name(&self, peer: Peer) -> String {
        self.name_at(peer, Micros::MAX)
    }

    /// Every peer that the trace has had, with its link.
    pub fn links(&self) -> impl Iterator<Item = (Peer, &Link)> {
        self.links
            .iter()
            .filter(|(_, link)| !link.name.is_empty())
            .map(|(&peer, link)| (peer, link))
    }

    /// Joins, drops, emulator changes and the like, oldest first.
    pub fn marks(&self) -> &VecDeque<TimedMark> {
        &self.marks
    }

    /// A mark in words.
    pub fn describe_mark(&self, (at, peer, mark): &TimedMark) -> String {
        describe_mark(
            &peer.map(|peer| self.name_at(peer, *at)).unwrap_or_default(),
            mark,
            self.manifest(),
        )
    }

    /// The battles, oldest first.
    pub fn battles(&self) -> &VecDeque<BattleLog> {
        &self.battles
    }
}
