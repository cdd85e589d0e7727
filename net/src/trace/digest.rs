//! What is left of the oldest records when a cap is reached: byte totals at a coarser step, the
//! latest mark of each sort, each section as it stood at the end, and a battle that was going on.
//!
//! The records may come from a peer or a file, so everything here is bounded.

use std::{collections::BTreeMap, mem::discriminant};

use bytes::Bytes;

use super::{
    BattleNote, Call, Direction, Fates, Flow, Gauges, LinkSample, Mark, Message, Packets, Peer,
    PeerFlow, Record, Revision, Topic, What,
};
use crate::{
    base::{Slot, codec, limits, patch::Patch},
    game::TypeIndex,
    rules::battle::Kind,
};

const FIRST_STEP_MICROS: u64 = 5_000_000;
/// Past this many steps, each two become one.
const MOST_STEPS: usize = 128;
const MOST_ROWS: usize = 4096;
const MOST_MARKS: usize = 512;
/// A chain this much longer than twice its start is folded into one payload.
const CHAIN_BYTES: usize = 64 << 10;
const BATTLE_BYTES: usize = 1 << 20;

#[derive(Clone, Default)]
struct Bucket {
    ends: u64,
    messages: BTreeMap<(Peer, Direction, Topic, bool), u32>,
    flows: BTreeMap<Option<Peer>, [Flow; 2]>,
    links: BTreeMap<Peer, LinkSample>,
    fates: BTreeMap<Peer, [Fates; 2]>,
    calls: BTreeMap<(Peer, Direction, TypeIndex), Call>,
    gauges: BTreeMap<Peer, Gauges>,
}

impl Bucket {
    fn add_bytes(&mut self, row: (Peer, Direction, Topic, bool), bytes: u32) {
        if self.messages.len() < MOST_ROWS || self.messages.contains_key(&row) {
            let sum = self.messages.entry(row).or_default();
            *sum = sum.saturating_add(bytes);
        }
    }

    fn add_message(&mut self, message: &Message) {
        self.add_bytes(
            (message.peer, message.direction, message.topic, message.is_datagram),
            message.bytes,
        );
    }

    fn add_call(&mut self, call: &Call) {
        let &Call { row, peer, direction, .. } = call;
        let key = (peer, direction, row);
        if self.calls.len() < MOST_ROWS || self.calls.contains_key(&key) {
            self.calls.entry(key).or_insert(Call::empty(row, peer, direction)).add(call);
        }
    }

    fn add_flows(&mut self, peer: Option<Peer>, flows: [Flow; 2]) {
        for (sum, flow) in self.flows.entry(peer).or_default().iter_mut().zip(flows) {
            sum.add(flow);
            sum.held_bytes = flow.held_bytes;
        }
    }

    fn add_fates(&mut self, peer: Peer, fates: [Fates; 2]) {
        for (sum, fates) in self.fates.entry(peer).or_default().iter_mut().zip(fates) {
            *sum += fates;
        }
    }

    fn followed_by(mut self, next: Self) -> Self {
        for (row, bytes) in next.messages {
            self.add_bytes(row, bytes);
        }
        for (peer, flows) in next.flows {
            self.add_flows(peer, flows);
        }
        for (peer, fates) in next.fates {
            self.add_fates(peer, fates);
        }

        for call in next.calls.values() {
            self.add_call(call);
        }
        self.links.extend(next.links);
        self.gauges.extend(next.gauges);
        Self { ends: next.ends, ..self }
    }

    fn records(&self) -> impl Iterator<Item = Record> {
        let messages =
            self.messages.iter().map(|(&(peer, direction, topic, is_datagram), &bytes)| {
                What::Message(Message {
                    is_datagram,
                    ..Message::new(peer, direction, topic, bytes as usize)
                })
            });

        let fates = self.fates.iter().map(|(&peer, &fates)| {
            What::Packets(Packets {
                peer,
                fates,
                losses: Vec::new(),
                unlisted: 0,
                list: Bytes::new(),
            })
        });
        let links = self.links.iter().map(|(&peer, &sample)| What::Link(peer, sample));
        let flows =
            self.flows.iter().map(|(&peer, &[sent, received])| PeerFlow { peer, sent, received });
        messages
            .chain(fates)
            .chain(links)
            .chain(self.calls.values().cloned().map(What::Call))
            .chain(self.gauges.iter().map(|(&peer, &gauges)| What::Gauges(peer, gauges)))
            .chain([What::Socket(flows.collect())])
            .map(|what| Record { micros: self.ends, what })
    }
}

/// A section's payloads since it was last whole. They are applied only when somebody asks.
#[derive(Clone, Default)]
struct Chain {
    payloads: Vec<Bytes>,
    bytes: usize,
}

impl Chain {
    fn push(&mut self, payload: Bytes) {
        self.bytes += payload.len() + size_of::<Bytes>();
        self.payloads.push(payload);
    }

    fn resolve(&self) -> Option<Bytes> {
        let (whole, deltas) = self.payloads.split_first()?;
        let start = Revision::apply(whole, &[]).ok()?;
        deltas.iter().try_fold(start, |before, delta| Revision::apply(delta, &before).ok())
    }
}

#[derive(Clone, Default)]
pub(crate) struct Digest {
    steps: Vec<Bucket>,
    doublings: u32,
    open: Bucket,
    origin: Option<Record>,
    marks: Vec<Record>,
    /// Each section's latest revision. Its chain is empty if its bytes are not known.
    sections: BTreeMap<(TypeIndex, Option<Slot>), (Revision, Chain)>,
    section_bytes: usize,
    battle: Vec<Record>,
    battle_bytes: usize,
}

impl Digest {
    pub fn add(&mut self, record: &Record) {
        self.open.ends = self.open.ends.max(record.micros);
        match &record.what {
            What::Message(message) => self.open.add_message(message),
            What::Carried(carried) => {
                for message in &carried.as_messages() {
                    self.open.add_message(message);
                }
            }
            What::Link(peer, sample) => {
                self.open.links.insert(*peer, *sample);
            }
            What::Socket(flows) => {
                for flow in flows {
                    self.open.add_flows(flow.peer, [flow.sent, flow.received]);
                }
                self.close_step_if_due();
            }
            What::Call(call) => self.open.add_call(call),
            What::Gauges(peer, gauges) => {
                self.open.gauges.insert(*peer, *gauges);
            }
            What::Mark { mark: Mark::Origin(_), .. } => self.origin = Some(record.clone()),
            What::Revision(revision) => self.revise(revision),
            What::Packets(packets) => self.open.add_fates(packets.peer, packets.fates),
            What::Battle(note) => self.follow_battle(record, note),
            What::Mark {
                mark: Mark::Thinned | Mark::Moved { .. } | Mark::Stalled { .. }, ..
            } => {}
            What::Mark { mark, .. } if mark.correction().is_some() => {}
            What::Mark { mark: Mark::Bookmark(_) | Mark::GameChanged(_), .. } => {
                self.keep_mark(record);
            }
            What::Mark { peer, mark } => {
                let seat =
                    |mark: &Mark| if let Mark::Seated(slot, _) = mark { Some(*slot) } else { None };
                let sort = |peer: Option<Peer>, mark: &Mark| (peer, discriminant(mark), seat(mark));
                self.marks.retain(|old| {
                    !matches!(
                        &old.what,
                        What::Mark { peer: whom, mark: earlier }
                            if sort(*whom, earlier) == sort(*peer, mark)
                    )
                });
                self.keep_mark(record);
            }
            What::Ran(_)
            | What::Delivery(_)
            | What::Dropped(_)
            | What::Spread(_)
            | What::Steps(_) => {}
        }
    }

    fn follow_battle(&mut self, record: &Record, note: &BattleNote) {
        let is_start = matches!(note, BattleNote::Shown { .. });
        let is_end = matches!(note, BattleNote::Event(event) if event.kind == Kind::Closed);
        if is_start || is_end {
            self.battle.clear();
            self.battle_bytes = 0;
        }

        if is_start || (!self.battle.is_empty() && self.battle_bytes < BATTLE_BYTES) {
            self.battle_bytes += record.payload_len();
            self.battle.push(record.clone());
        }
    }

    fn keep_mark(&mut self, record: &Record) {
        self.marks.drain(..self.marks.len().saturating_sub(MOST_MARKS));
        self.marks.push(record.clone());
    }

    fn close_step_if_due(&mut self) {
        let began = self.steps.last().map_or(0, |last| last.ends);
        let ends = self.open.ends;
        if ends - began < FIRST_STEP_MICROS << self.doublings.min(32) {
            return;
        }

        self.steps.push(std::mem::replace(&mut self.open, Bucket { ends, ..Bucket::default() }));
        if self.steps.len() == MOST_STEPS {
            let mut steps = std::mem::take(&mut self.steps).into_iter();
            self.steps =
                std::iter::from_fn(|| Some(steps.next()?.followed_by(steps.next()?))).collect();
            self.doublings += 1;
        }
    }

    fn revise(&mut self, revision: &Revision) {
        let key = (revision.section, revision.owner);
        if self.sections.len() >= MOST_ROWS && !self.sections.contains_key(&key) {
            return;
        }

        let (latest, chain) =
            self.sections.entry(key).or_insert_with(|| (revision.clone(), Chain::default()));
        *latest = Revision { payload: None, ..*revision };
        self.section_bytes -= chain.bytes;

        if revision.payload.as_ref().is_none_or(|payload| Revision::is_whole(payload)) {
            *chain = Chain::default();
            if let Some(whole) = &revision.payload {
                chain.push(whole.clone());
            }
        } else if !chain.payloads.is_empty()
            && let Some(delta) = &revision.payload
        {
            chain.push(delta.clone());
        }

        if chain.payloads.first().is_some_and(|whole| chain.bytes > 2 * whole.len() + CHAIN_BYTES) {
            let bytes = std::mem::take(chain).resolve();
            if let Some(bytes) = bytes {
                chain.push(codec::encode_own(&Patch::whole(&bytes)));
            }
        }

        if self.section_bytes + chain.bytes > limits::WORLD_BYTES {
            *chain = Chain::default();
        }
        self.section_bytes += chain.bytes;
    }

    pub fn ends(&self) -> u64 {
        self.open.ends
    }

    /// The sections as they stood at the end, for a reader that missed their changes.
    pub fn baselines(&self) -> impl Iterator<Item = Record> {
        let mut room = limits::WORLD_BYTES;
        self.sections.values().map(move |(revision, chain)| {
            let bytes = (room > 0).then(|| chain.resolve()).flatten();
            room = room.saturating_sub(bytes.as_ref().map_or(0, Bytes::len));
            let unknown = || Revision { is_baseline: true, cause: None, ..revision.clone() };
            let baseline = bytes
                .as_ref()
                .map_or_else(unknown, |bytes| revision.as_baseline(&Patch::whole(bytes)));
            Record { micros: self.open.ends, what: What::Revision(baseline) }
        })
    }

    /// Everything, as records that can stand in for those that were added.
    pub fn records(&self) -> Vec<Record> {
        let mut records = [self.origin.as_slice(), &self.marks, &self.battle].concat();
        records.extend(self.steps.iter().chain([&self.open]).flat_map(Bucket::records));
        records.sort_by_key(|record| record.micros);
        records.push(Record {
            micros: self.open.ends,
            what: What::Mark { peer: None, mark: Mark::Thinned },
        });

        records.extend(self.baselines());
        records
    }
}
