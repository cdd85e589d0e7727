//! A session's trace as series and totals.
//!
//! An observer's trace comes from another machine, so nothing here trusts a record: times may be
//! anything, and memory stays bounded whatever they say.

mod links;
mod rows;
pub mod units;

use std::{
    collections::{BTreeMap, VecDeque},
    ops::Range,
    sync::Arc,
    time::Duration,
};

pub use links::Link;
use partyline_net::{
    Manifest, Session, TypeIndex, limits,
    trace::{Batch, Cursor, Direction, Mark, Peer, Record, SocketSample, Topic, Viewpoint, What},
};
pub use rows::{Group, Row, SectionFigures, describe_topic};

/// How many seconds of traffic are kept for graphs. Totals cover the whole trace.
pub const SECONDS_KEPT: u64 = 600;
const MOST_CELLS: usize = 1 << 20;
const MOST_MARKS: usize = 2000;

type Key = (Topic, Peer, Direction);

/// Everything that is known of one trace.
#[derive(Debug, Default)]
pub struct Model {
    cursor: Cursor,
    manifest: Option<Arc<Manifest>>,
    viewpoint: Viewpoint,
    latest: Duration,
    /// Bytes by second.
    cells: BTreeMap<(u64, Key), u64>,
    totals: BTreeMap<Key, u64>,
    sections: BTreeMap<TypeIndex, SectionFigures>,
    links: BTreeMap<Peer, Link>,
    socket: VecDeque<(Duration, SocketSample)>,
    marks: VecDeque<(Duration, Option<Peer>, Mark)>,
}

impl Model {
    /// Takes whatever is new in a session's trace, and shows each record to `also`.
    pub fn follow(&mut self, session: &Session, mut also: impl FnMut(&Manifest, &Record)) {
        loop {
            let Batch { restarted, viewpoint, manifest, records, .. } =
                session.read_trace(&mut self.cursor);
            if restarted {
                *self = Self {
                    cursor: self.cursor,
                    manifest: Some(manifest.clone()),
                    viewpoint,
                    ..Self::default()
                };
            }
            if records.is_empty() {
                return;
            }
            for record in records {
                also(&manifest, &record);
                self.add(&manifest, record);
            }
        }
    }

    fn add(&mut self, manifest: &Manifest, record: Record) {
        // A day of time at once is no session's; it would only push everything else out.
        let at = record.at().clamp(self.latest, self.latest + Duration::from_secs(86_400));
        self.latest = at;
        let can_be = |peer| !matches!(peer, Peer::Observer(number) if usize::from(number) > limits::OBSERVERS);
        let is_declared =
            |topic| !matches!(topic, Topic::Declared(index) if manifest.get(index).is_none());
        match record.what {
            What::Message(message) if can_be(message.peer) && is_declared(message.topic) => {
                let key = (message.topic, message.peer, message.direction);
                *self.cells.entry((at.as_secs(), key)).or_default() += u64::from(message.bytes);
                *self.totals.entry(key).or_default() += u64::from(message.bytes);
                let is_stale = |second: u64| second + SECONDS_KEPT < at.as_secs();
                while self.cells.len() > MOST_CELLS
                    || self.cells.keys().next().is_some_and(|(second, _)| is_stale(*second))
                {
                    self.cells.pop_first();
                }
            }
            What::Revision(revision) if is_declared(Topic::Declared(revision.section)) => {
                self.sections.entry(revision.section).or_default().add(&revision);
            }
            What::Link(peer, sample) if can_be(peer) => {
                self.links.entry(peer).or_default().add(at, sample)
            }
            What::Socket(sample) => {
                self.socket.truncate(8);
                self.socket.push_front((at, sample));
            }
            What::Mark { peer, mark } if peer.is_none_or(can_be) => {
                peer.into_iter().for_each(|peer| self.links.entry(peer).or_default().note(&mark));
                if self.marks.len() == MOST_MARKS {
                    self.marks.pop_front();
                }
                self.marks.push_back((at, peer, mark));
            }
            _ => {}
        }
    }

    /// The game that the trace is of. None until there has been one.
    pub fn manifest(&self) -> Option<&Manifest> {
        self.manifest.as_deref()
    }

    /// Whose traffic it is.
    pub fn viewpoint(&self) -> Viewpoint {
        self.viewpoint
    }

    /// The time of the latest record.
    pub fn latest(&self) -> Duration {
        self.latest
    }

    /// The bytes of each topic in each of these seconds, sent and received, for one peer or all.
    pub fn series(
        &self,
        seconds: Range<u64>,
        peer: Option<Peer>,
    ) -> BTreeMap<Topic, Vec<[u64; 2]>> {
        let mut series: BTreeMap<Topic, Vec<[u64; 2]>> = BTreeMap::new();
        let newest_first =
            self.cells.iter().rev().skip_while(|((second, _), _)| *second >= seconds.end);
        for (&(second, (topic, other, direction)), bytes) in
            newest_first.take_while(|((second, _), _)| *second >= seconds.start)
        {
            if peer.is_none_or(|peer| peer == other) {
                let values =
                    series.entry(topic).or_insert_with(|| vec![[0; 2]; seconds.clone().count()]);
                values[(second - seconds.start) as usize]
                    [usize::from(direction == Direction::Received)] += bytes;
            }
        }
        series
    }

    /// Every peer that the trace has had, with its link.
    pub fn links(&self) -> impl Iterator<Item = (Peer, &Link)> {
        self.links
            .iter()
            .filter(|(_, link)| !link.name.is_empty())
            .map(|(&peer, link)| (peer, link))
    }

    /// UDP payload bytes a second on the socket over the last two seconds, sent and received.
    pub fn socket_rate(&self) -> [f64; 2] {
        let Some(((now, new), (then, old))) = self.socket.front().zip(self.socket.back()) else {
            return [0.0; 2];
        };
        let seconds = (*now - *then).as_secs_f64().max(0.25);
        [new.sent.saturating_sub(old.sent), new.received.saturating_sub(old.received)]
            .map(|bytes| bytes as f64 / seconds)
    }

    /// Joins, drops, emulator changes and the like, oldest first.
    pub fn marks(&self) -> impl DoubleEndedIterator<Item = &(Duration, Option<Peer>, Mark)> {
        self.marks.iter()
    }
}
