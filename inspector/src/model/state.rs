//! Each section's history: its value at any moment, from the last whole copy and the changes since.

use std::collections::{BTreeMap, VecDeque};

use partyline_net::{
    Field, Manifest, Slot, TypeIndex, limits,
    trace::{Direction, Peer, Revision, Topic, Viewpoint},
};

use super::{Change, EntryId, EntryKind, Micros, Model, Sums, changes, fields::Route};

/// A trace has a whole copy every 512 revisions. One that does not is not searched for ever.
const LONGEST_CHAIN: usize = 2048;
const MOST_WORK_BYTES: usize = 4 << 30;

/// One copy of a section. Only a per-player section has an owner.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SectionCopy {
    /// Which section.
    pub section: TypeIndex,
    /// Whose copy.
    pub owner: Option<Slot>,
}

/// What is known of a section apart from its traffic, all its copies together.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SectionFigures {
    /// Its latest size, before deltas and compression.
    pub raw_bytes: u32,
    /// Its largest size, and when it had it.
    pub largest: (u32, Micros),
    /// How often it has changed.
    pub changes: u64,
    /// The size of all its changes as they travel.
    pub change_bytes: u64,
}

/// A section at one revision.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct SectionState {
    /// Its value, as bytes if it cannot be described. None if the trace does not have it.
    pub value: Option<Field>,
    /// Why there is no value, or why it is shown as bytes.
    pub trouble: Option<String>,
    /// What this revision changed, if the one before is known.
    pub changes: Option<Vec<Change>>,
}

#[derive(Debug, Default)]
struct History {
    revisions: VecDeque<EntryId>,
    latest: (u64, u32),
    /// The section at the first of `revisions`, once those before it were let go.
    base: Option<Vec<u8>>,
}

#[derive(Debug, Default)]
pub(super) struct Sections {
    copies: BTreeMap<SectionCopy, History>,
    pub figures: BTreeMap<TypeIndex, SectionFigures>,
}

impl Sections {
    /// The size of the copy that this player gets.
    pub fn raw_bytes(&self, section: TypeIndex, player: Option<Slot>) -> Option<u32> {
        [None, player]
            .into_iter()
            .find_map(|owner| self.copies.get(&SectionCopy { section, owner }))
            .map(|history| history.latest.1)
    }

    pub fn weight(&self) -> usize {
        self.copies
            .values()
            .map(|history| history.revisions.capacity() * size_of::<EntryId>())
            .sum()
    }
}

impl Model {
    pub(super) fn add_revision(&mut self, manifest: &Manifest, at: Micros, revision: &Revision) {
        let id = self.entries.add_revision(at, revision);
        let &Revision { section, owner, raw_bytes, encoded_bytes, is_baseline, .. } = revision;
        let history = self.sections.copies.entry(SectionCopy { section, owner }).or_default();
        let is_news = std::mem::replace(&mut history.latest, (revision.revision, raw_bytes)).0
            != revision.revision
            || history.revisions.is_empty();
        history.revisions.push_back(id);

        let cause = self.cause_of(id).and_then(|ran| self.entry(ran)).map(|ran| ran.topic);
        let command = if let Some(Topic::Declared(command)) = cause { Some(command) } else { None };
        let is_steady = !self.ledger.steady.is_empty();
        self.fields.add_revision(manifest, at, revision, command, is_steady);

        // A guest learns what a message was about only from the revision that follows it.
        if self.viewpoint == Viewpoint::Guest && is_news {
            let route =
                Route { peer: Peer::Player(Slot::HOST), direction: Direction::Received, is_steady };
            let sums = Sums { raw: raw_bytes.into(), ..Sums::default() };
            self.ledger.add(Topic::Declared(section), route.peer, route.direction, sums, false);
            self.fields.add_section_bytes(at, section, route, encoded_bytes);
            self.joins.note_world(at);
        }

        let figures = self.sections.figures.entry(section).or_default();
        figures.raw_bytes = raw_bytes;
        if raw_bytes > figures.largest.0 {
            figures.largest = (raw_bytes, at);
        }

        if !is_baseline {
            figures.changes += 1;
            figures.change_bytes += u64::from(encoded_bytes);
        }
    }

    /// Every copy of a section that the trace has.
    pub fn section_copies(&self) -> impl Iterator<Item = SectionCopy> {
        self.sections.copies.keys().copied()
    }

    /// A copy's name, with its owner's.
    pub(crate) fn copy_name(&self, copy: SectionCopy) -> String {
        let name = self.manifest().map_or("?", |manifest| manifest.name_of(copy.section));
        copy.owner.map_or(name.into(), |slot| {
            format!("{}: {name}", self.name_at(Peer::Player(slot), self.latest))
        })
    }

    /// A section's own figures.
    pub fn section_figures(&self, section: TypeIndex) -> Option<SectionFigures> {
        self.sections.figures.get(&section).copied()
    }

    /// The copy that a revision is of.
    pub fn copy_of(&self, revision: EntryId) -> Option<SectionCopy> {
        let entry = self
            .entry(revision)
            .filter(|entry| matches!(entry.kind, EntryKind::Revision | EntryKind::Baseline))?;
        if let Topic::Declared(section) = entry.topic {
            Some(SectionCopy { section, owner: entry.peer.and_then(Peer::slot) })
        } else {
            None
        }
    }

    /// A copy's revisions, oldest first.
    pub(super) fn revisions(&self, copy: SectionCopy) -> Option<&VecDeque<EntryId>> {
        self.sections.copies.get(&copy).map(|history| &history.revisions)
    }

    /// The revision that a copy was at, at a time. Of a change and a whole copy of it, it is the change.
    pub fn revision_at(&self, copy: SectionCopy, at: Micros) -> Option<EntryId> {
        let revisions = self.revisions(copy)?;
        let end = self.entries.first_from(at.saturating_add(1));
        let position = revisions.partition_point(|id| *id < end).checked_sub(1)?;
        let id = revisions[position];
        let before = position.checked_sub(1).map(|before| revisions[before]);
        let is_twin = |before: &EntryId| {
            self.entry(*before).zip(self.entry(id)).is_some_and(|(a, b)| {
                (a.at, a.number(), b.kind) == (b.at, b.number(), EntryKind::Baseline)
            })
        };
        before.filter(is_twin).or(Some(id))
    }

    /// When a copy next changed after a time, or with `backwards` last changed before it.
    pub(crate) fn next_revision_time(
        &self,
        copy: SectionCopy,
        at: Micros,
        backwards: bool,
    ) -> Option<Micros> {
        let revisions = self.revisions(copy)?;
        let end = self.entries.first_from(at.saturating_add((!backwards).into()));
        let position = revisions.partition_point(|id| *id < end).checked_sub(backwards.into())?;
        self.entry(*revisions.get(position)?).map(|entry| entry.at)
    }

    /// The section before and after the revision at this position in its history.
    fn bytes_around(
        &self,
        history: &History,
        position: usize,
    ) -> Result<(Option<Vec<u8>>, Vec<u8>), &'static str> {
        const MISSING: &str =
            "The trace does not have this value: it is private, or a cap let it go.";

        let payload = |position: usize| {
            self.entry(history.revisions[position]).and_then(|entry| self.entries.payload(entry))
        };
        let is_start = |position: &usize| {
            (*position == 0 && history.base.is_some())
                || payload(*position).is_some_and(Revision::is_whole)
        };
        let unbroken = |end: usize| {
            (0..end)
                .rev()
                .take(LONGEST_CHAIN)
                .take_while(|at| *at == 0 || payload(*at).is_some())
                .find(is_start)
        };

        let number = |position: usize| self.entry(history.revisions[position])?.number();
        let is_after_a_gap = |position: usize| {
            let before = position.checked_sub(1).and_then(number);
            before.zip(number(position)).is_some_and(|(before, own)| own > before.saturating_add(1))
        };

        let start = unbroken(position)
            .filter(|_| payload(position).is_some())
            .or_else(|| Some(position).filter(is_start))
            .ok_or(MISSING)?;

        let mut before = None;
        let mut after = None::<Vec<u8>>;
        let mut work = 0;

        // A whole copy needs nothing from before a gap.
        let is_whole = payload(position).is_some_and(Revision::is_whole);
        let start =
            if is_whole && (start + 1..=position).any(is_after_a_gap) { position } else { start };
        for at in start..=position {
            let bytes = match (&history.base, payload(at)) {
                (Some(base), _) if at == 0 => base.clone(),
                // A change applied to any value but the one before it would give a wrong one.
                (_, Some(payload)) if !Revision::is_whole(payload) && is_after_a_gap(at) => {
                    return Err(
                        "The trace lacks a change before this one, so the value is not known.",
                    );
                }
                (_, payload) => {
                    Revision::apply(payload.ok_or(MISSING)?, after.as_deref().unwrap_or_default())
                        .map_err(|_| "A change does not fit the value before it.")?
                        .into()
                }
            };

            work += bytes.len();
            if work > MOST_WORK_BYTES {
                return Err("This value is too large and changes too often to be rebuilt here.");
            }
            before = after.replace(bytes);
        }
        after.map(|after| (before, after)).ok_or(MISSING)
    }

    /// The value that a revision left, and what it changed.
    pub fn state_after(&self, revision: EntryId) -> SectionState {
        let found = self.copy_of(revision).and_then(|copy| {
            let history = self.sections.copies.get(&copy)?;
            Some((
                copy.section,
                self.bytes_around(history, history.revisions.binary_search(&revision).ok()?),
            ))
        });

        let missing =
            |why: &str| SectionState { value: None, trouble: Some(why.into()), changes: None };
        match found {
            Some((section, Ok((before, after)))) => {
                let (value, trouble) = self.read(section, &after).unzip();
                let before = before.and_then(|before| self.read(section, &before));
                let trouble =
                    trouble.flatten().map(|why| format!("It is shown as bytes, because {why}."));
                SectionState {
                    changes: before
                        .zip(value.as_ref())
                        .map(|((before, _), after)| changes(&before, after)),
                    value,
                    trouble,
                }
            }
            Some((_, Err(why))) => missing(why),
            None => missing("A cap has let this revision go."),
        }
    }

    /// Before entries are let go: keeps each copy's value as it stood at the cut.
    pub(super) fn keep_sections_from(&mut self, cut: Micros) {
        let first_kept = self.entries.first_from(cut);
        let mut room = limits::WORLD_BYTES.min(self.capacity_bytes / 4);
        for copy in self.section_copies().collect::<Vec<_>>() {
            let history = &self.sections.copies[&copy];
            let last_gone = history.revisions.partition_point(|id| *id < first_kept).checked_sub(1);
            let base = last_gone
                .and_then(|position| self.bytes_around(history, position).ok())
                .map(|(_, after)| after);

            let Some(position) = last_gone else {
                continue;
            };
            let Some(history) = self.sections.copies.get_mut(&copy) else {
                continue;
            };

            history.base = base.filter(|base| base.len() <= room);
            room -= history.base.as_ref().map_or(0, Vec::len);
            history.revisions.drain(..position);
            history.revisions.shrink_to_fit();
        }
    }

    /// A copy's value at a time when its latest revision is one that a cap has let go.
    pub(crate) fn kept_state(&self, copy: SectionCopy) -> Option<SectionState> {
        let (value, _) =
            self.read(copy.section, self.sections.copies.get(&copy)?.base.as_ref()?)?;
        Some(SectionState { value: Some(value), trouble: None, changes: None })
    }
}
