//! A session's trace, arranged to answer questions about it. It needs no window.
//!
//! Times are microseconds since the trace began. A trace can come from another machine or from a
//! file, so nothing here trusts a record, and memory stays within the model's capacity.

mod advice;
mod battles;
pub mod budget;
mod changes;
mod entries;
mod evidence;
pub mod export;
mod journey;
mod lag;
mod ledger;
mod links;
mod load;
mod peaks;
mod ports;
mod rows;
mod search;
mod state;
mod traffic;
pub mod units;

use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
};

pub use advice::{Advice, Finding};
pub use battles::{BattleLog, GuestLane, Logged, Moment, Play, TurnSpan};
pub use changes::{Change, changes};
pub use entries::{Entry, EntryId, EntryKind};
pub use journey::Hop;
pub use lag::SyncState;
pub use ledger::{Category, Sums};
pub use links::{Link, Metric};
pub use load::Loading;
use partyline_net::{
    Manifest, Session, Text, TypeIndex,
    capture::Gap,
    limits,
    trace::{Batch, BattleNote, Cursor, Mark, Peer, Record, Topic, Viewpoint, What},
};
pub use ports::{PortFigures, PortWay};
pub use rows::{Comparison, Group, Row, Table, compare, describe_topic};
pub use search::{Query, Search};
pub use state::{SectionCopy, SectionFigures, SectionState};
pub use traffic::{Bar, Filter, RateSeries};

/// A time, or a length of time, in microseconds.
pub type Micros = u64;
/// One second.
pub const SECOND: Micros = 1_000_000;
/// The memory that a model takes unless it is told otherwise: room for about 15 million records.
pub const DEFAULT_CAPACITY_BYTES: usize = 1 << 30;

/// No session lasts this long, and no sum of such times overflows.
const LATEST_POSSIBLE: Micros = 10 * 365 * 86_400 * SECOND;

const NAMES_KEPT: usize = 256;

/// A mark, when it was made, and whom it concerns.
pub type TimedMark = (Micros, Option<Peer>, Mark);

/// Everything that is known of one trace.
#[derive(Debug)]
pub struct Model {
    capacity_bytes: usize,
    cursor: Cursor,
    /// Changes whenever what was worked out from the model no longer holds.
    generation: u64,
    manifest: Option<Arc<Manifest>>,
    viewpoint: Viewpoint,
    latest: Micros,
    records: u64,
    unweighed_bytes: usize,
    detail_from: Micros,
    is_truncated: bool,
    gaps: Vec<Gap>,
    skipped: u64,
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
    largest_packets: ports::Largest,
    dropped_packets: ports::DroppedPackets,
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
            generation,
            manifest: Default::default(),
            viewpoint: Default::default(),
            latest: Default::default(),
            records: Default::default(),
            unweighed_bytes: Default::default(),
            detail_from: Default::default(),
            is_truncated: Default::default(),
            gaps: Default::default(),
            skipped: 0,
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
            largest_packets: Default::default(),
            dropped_packets: Default::default(),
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

            self.take(batch);
            if is_up_to_date {
                return;
            }
        }
    }

    /// Takes one batch of a trace.
    pub fn take(&mut self, Batch { restarted, viewpoint, manifest, records, .. }: Batch) {
        if restarted {
            let cursor = std::mem::take(&mut self.cursor);
            *self = Self {
                cursor,
                manifest: Some(manifest.clone()),
                viewpoint,
                ..Self::with_capacity(self.capacity_bytes)
            };
        }

        if let Some(known) = &mut self.manifest {
            if !Arc::ptr_eq(known, &manifest) {
                *known = manifest.clone();
                self.generation = next_generation();
            }
            for record in records {
                self.add(&manifest, record);
            }
        }

        if self.unweighed_bytes > self.capacity_bytes / 32 {
            self.stay_within_capacity();
        }
    }

    fn add(&mut self, manifest: &Manifest, record: Record) {
        let at = record.micros.clamp(self.latest, LATEST_POSSIBLE);
        self.latest = at;
        self.records += 1;
        self.unweighed_bytes += 128 + record.payload_len();

        let can_be = |peer| {
            !matches!(
                peer,
                Peer::Observer(number) if usize::from(number) > limits::OBSERVERS
            )
        };

        let is_declared = |index: TypeIndex| manifest.get(index).is_some();
        match record.what {
            What::Message(message)
                if can_be(message.peer)
                    && !matches!(message.topic, Topic::Declared(index) if !is_declared(index)) =>
            {
                self.add_message(at, message, 1);
            }
            What::Revision(revision) if is_declared(revision.section) => {
                self.add_revision(at, revision);
            }
            What::Ran(ran) if is_declared(ran.command) => {
                self.evidence.command(at, Peer::Player(ran.sender), ran.command);
                self.entries.add_ran(at, &ran);
            }
            What::Socket(mut flows) => {
                for flow in &mut flows {
                    flow.peer = flow.peer.filter(|peer| can_be(*peer));
                }
                self.unweighed_bytes += flows.len() * 128;
                self.ledger.close_interval(at, &flows);
            }
            What::Link(peer, sample) if can_be(peer) => {
                self.links.entry(peer).or_default().add(at, sample);
            }
            What::Delivery(delivery) if can_be(delivery.peer) => {
                self.add_delivery(manifest, at, delivery);
            }
            What::Carried(carried) if can_be(carried.peer) && is_declared(carried.port) => {
                self.add_carried(at, carried);
            }
            What::Dropped(dropped) if can_be(dropped.peer) => {
                *self.dropped_packets.entry((dropped.peer, dropped.cause)).or_default() +=
                    u64::from(dropped.packets);
            }
            What::Battle(note) => self.add_battle_note(at, *note),
            What::Mark { peer, mark } if peer.is_none_or(can_be) => self.add_mark(at, peer, mark),
            _ => {}
        }
    }

    fn add_mark(&mut self, at: Micros, peer: Option<Peer>, mark: Mark) {
        self.evidence.mark(at, peer, &mark);
        if let Some(peer) = peer.filter(|_| !matches!(mark, Mark::Bookmark(_))) {
            self.links.entry(peer).or_default().note(at, &mark);
        }

        match &mark {
            Mark::Correction(_) | Mark::Corrected { .. } | Mark::Saved => return,
            Mark::Seated(slot, name) => {
                return self.add_name(at, Peer::Player(*slot), name);
            }
            Mark::Socket(name) => return self.socket = Text::cut(name, 2 * limits::LABEL_CHARS),
            Mark::Joined(name) => {
                if let Some(peer) = peer {
                    self.add_name(at, peer, name);
                }
            }
            Mark::Left(_) => {
                if let Some(peer) = peer {
                    self.ledger.forget_unsent(peer);
                    self.add_absence(at, peer);
                }
            }
            Mark::Restarted => {
                for link in self.links.values_mut() {
                    link.note(at, &Mark::Left(Text::default()));
                }
            }
            Mark::Thinned => self.detail_from = at,
            _ => {}
        }
        self.marks.push_back((at, peer, mark));
    }

    fn add_name(&mut self, at: Micros, peer: Peer, name: &str) {
        let names = self.names.entry(peer).or_default();
        names.drain(..names.len().saturating_sub(NAMES_KEPT));
        names.push_back((at, Text::cut(name, limits::NAME_CHARS)));
    }

    /// Roughly the memory that it takes, and how much of that is payloads.
    pub fn memory_bytes(&self) -> (usize, usize) {
        let links: usize = self.links.values().map(Link::weight).sum();
        let battles: usize = self.battles.iter().map(BattleLog::weight).sum();
        let texts = self.marks.iter().map(|(.., mark)| {
            if let Mark::Joined(text)
            | Mark::Left(text)
            | Mark::Emulation(text)
            | Mark::GameChanged(text)
            | Mark::Bookmark(text) = mark
            {
                text.len()
            } else {
                0
            }
        });

        let marks = self.marks.capacity() * size_of::<TimedMark>() + texts.sum::<usize>();
        let (entries, payloads) = self.entries.weight();
        (
            self.ledger.weight()
                + entries
                + payloads
                + self.sections.weight()
                + links
                + self.trips.weight()
                + battles
                + marks,
            payloads,
        )
    }

    fn stay_within_capacity(&mut self) {
        self.unweighed_bytes = 0;
        if self.ledger.coarsen_to(self.capacity_bytes / 4) {
            self.generation = next_generation();
        }

        // The last round lets go of everything, for a trace whose records all have one time.
        for share in [4, 2, 1] {
            if self.memory_bytes().0 <= self.capacity_bytes {
                return;
            }

            let cut = self.detail_from
                + (self.latest + 1 - self.detail_from.min(self.latest)).div_ceil(share);
            self.keep_sections_from(cut);
            self.entries.drop_before(cut);

            for link in self.links.values_mut() {
                link.drop_before(cut);
            }

            self.trips.drop_before(cut);
            self.battles.retain(|battle| battle.began >= cut);
            drop_before(&mut self.marks, cut, |mark| mark.0);
            self.detail_from = cut.min(self.latest);
            self.generation = next_generation();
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

    /// Before this time a cap has left only byte totals. It is 0 if nothing was lost.
    pub fn detail_from(&self) -> Micros {
        self.detail_from
    }

    /// Whether it is of a capture that was cut short.
    pub fn is_truncated(&self) -> bool {
        self.is_truncated
    }

    /// The damaged parts of its capture, whose records it lacks.
    pub fn gaps(&self) -> &[Gap] {
        &self.gaps
    }

    /// How many records and blocks of its capture are of kinds that only a later version knows.
    pub fn skipped(&self) -> u64 {
        self.skipped
    }

    /// Whether its capture lacks records, because it was cut short or is damaged.
    pub fn is_incomplete(&self) -> bool {
        self.is_truncated || !self.gaps.is_empty()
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

fn describe_mark(who: &str, mark: &Mark, manifest: Option<&Manifest>) -> String {
    let name = |index: &TypeIndex| manifest.map_or("?", |manifest| manifest.name_of(*index));
    match mark {
        Mark::Joined(name) => format!("{name} joined"),
        Mark::Left(why) if *why == "left" => format!("{who} left"),
        Mark::Left(why) if *why == "handed_over" => format!("{who} handed the party over"),
        Mark::Left(why) if *why == "changed_seat" => format!("{who} moved to another seat"),
        Mark::Left(why) => format!("{who} went: {}", why.replace('_', " ")),
        Mark::Emulation(rules) => format!("Emulator: {rules}"),
        Mark::Correction(cm) | Mark::Corrected { cm, .. } => {
            format!("Prediction corrected by {cm:.0} cm")
        }
        Mark::Unmarked(section) => format!("{} changed without being marked", name(section)),
        Mark::Oversized(section) => format!("{} is over the size setting", name(section)),
        Mark::Mismatch(section) => format!("{} diverged: {who}", name(section)),
        Mark::Saved => "Saved".into(),
        Mark::Bookmark(words) => format!("{who}'s bookmark: {words}"),
        Mark::Gap(records) => format!("{records} records were lost here"),
        Mark::Seated(slot, name) => format!("{name} has slot {slot}"),
        Mark::Socket(name) => name.to_string(),
        Mark::Thinned => "The cap left only totals before here".into(),
        Mark::Moved { cm, .. } => format!("The host moved a player by {cm:.0} cm"),
        Mark::Damaged => "The capture is damaged here, and lacks some records".into(),
        Mark::Restarted => "The session started again".into(),
        Mark::GameChanged(name) => format!("Game: {name}"),
        Mark::Path(path) => format!("{who}'s path: {path}"),
        _ => "A mark of a newer version".into(),
    }
}

/// Lets go of the items of a sorted list that are older than `cut`, and of their memory.
fn drop_before<T>(items: &mut VecDeque<T>, cut: Micros, time: impl Fn(&T) -> Micros) {
    items.drain(..items.partition_point(|item| time(item) < cut));
    items.shrink_to_fit();
}
