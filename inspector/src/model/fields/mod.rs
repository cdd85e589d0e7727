//! Sharing each row's bytes among its fields, from the schema and the records alone.
//!
//! A change is shared by the bytes that differ in each field, and a whole value by the fields' sizes.
//! Actors are known from a sample of their frames.

mod diff;
mod habits;
mod messages;
mod rows;
mod sections;

use std::collections::BTreeMap;

use partyline_net::{
    FieldId, FieldPaths, Manifest, TypeIndex,
    trace::{Direction, Peer},
};

use super::{Micros, Sums, series::Series};
use diff::{Value, Weights};

pub(super) use habits::{Habit, Habits};
pub use rows::FieldRow;

/// Shares are kept in such parts of a byte, so that small messages are not all rounded one way.
const PARTS_OF_A_BYTE: u64 = 64;

/// Work is counted in about nanoseconds. Each record earns some, so that the time which a trace takes
/// to read is bounded by its length. Without credit, a section's changes are shared as its last one was.
const WORK_PER_RECORD: i64 = 5000;
const MOST_CREDIT: i64 = 3_000_000_000;
const WORK_PER_LEAF: i64 = 20;
const BYTES_PER_WORK: i64 = 8;
/// What it costs at most to find that a value cannot be laid out.
const WORK_OF_A_FAILURE: i64 = 10_000_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Measure {
    /// `encoded` has parts of a byte.
    Bytes { peer: Peer, direction: Direction, is_steady: bool },
    /// `count` has the changes, and `raw` those that touched no other field. With no field, `count` has
    /// all of the type's. The peer is a command's sender, or the owner of a per-player section.
    Changes { peer: Option<Peer> },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
struct FieldColumn {
    index: TypeIndex,
    /// None for bytes whose fields the trace does not have.
    field: Option<FieldId>,
    measure: Measure,
}

/// Whom some bytes were for, and whether that peer was in steady play.
#[derive(Debug, Clone, Copy)]
pub(super) struct Route {
    pub peer: Peer,
    pub direction: Direction,
    pub is_steady: bool,
}

#[derive(Debug, Default)]
struct Tally(Series<FieldColumn>);

impl Tally {
    fn add_bytes(
        &mut self,
        index: TypeIndex,
        route: Route,
        bytes: u32,
        weights: &[(FieldId, u32)],
    ) {
        let Route { peer, direction, is_steady } = route;
        let measure = Measure::Bytes { peer, direction, is_steady };
        let parts = u64::from(bytes) * PARTS_OF_A_BYTE;
        let whole: u64 = weights.iter().map(|(_, weight)| u64::from(*weight)).sum();
        let mut add = |field, encoded| {
            self.0.add(FieldColumn { index, field, measure }, Sums { encoded, ..Sums::default() });
        };

        if whole == 0 {
            return add(None, parts);
        }
        for &(field, weight) in weights {
            add(Some(field), (parts as f64 * f64::from(weight) / whole as f64) as u64);
        }
    }

    fn add_mentions(&mut self, index: TypeIndex, peer: Peer, field: FieldId, count: u32) {
        let column = FieldColumn {
            index,
            field: Some(field),
            measure: Measure::Changes { peer: Some(peer) },
        };
        self.0.add(column, Sums { count: count.into(), ..Sums::default() });
    }

    fn add_changes(
        &mut self,
        index: TypeIndex,
        peer: Option<Peer>,
        fields: impl ExactSizeIterator<Item = FieldId>,
    ) {
        let measure = Measure::Changes { peer };
        let raw = u64::from(fields.len() == 1);
        for field in fields.map(Some).chain([None]) {
            self.0.add(
                FieldColumn { index, field, measure },
                Sums { count: 1, raw, ..Sums::default() },
            );
        }
    }
}

#[derive(Debug, Default)]
struct TypeFields {
    paths: FieldPaths,
    habits: Habits,
}

impl TypeFields {
    fn lay_out(
        &mut self,
        manifest: &Manifest,
        index: TypeIndex,
        bytes: bytes::Bytes,
        spent: &mut i64,
    ) -> Option<Value> {
        let leaves = self.paths.lay_out(manifest, index, &bytes).ok();
        *spent += match &leaves {
            Some(leaves) => (leaves.len() as i64 + 1) * WORK_PER_LEAF,
            None => WORK_OF_A_FAILURE,
        };
        Some(Value { bytes, leaves: leaves?, rose: Vec::new() })
    }
}

#[derive(Debug, Default)]
pub(super) struct Fields {
    tally: Tally,
    types: BTreeMap<TypeIndex, TypeFields>,
    copies: sections::Copies,
    messages: messages::Messages,
    /// The work that has been done and not yet earned.
    spent: i64,
}

impl Fields {
    pub fn earn(&mut self) {
        self.spent = (self.spent - WORK_PER_RECORD).max(0);
    }

    fn has_credit(&self) -> bool {
        self.spent < MOST_CREDIT
    }

    pub fn close_interval(&mut self, ends: Micros) {
        self.tally.0.close_interval(ends);
    }

    pub fn restart_at(&mut self, at: Micros) {
        self.tally.0.restart_at(at);
        for fields in self.types.values_mut() {
            fields.habits = Habits::default();
        }
    }

    pub fn coarsen_to(&mut self, bytes: usize) -> bool {
        self.tally.0.coarsen_to(bytes, |_| true)
    }

    /// Its sections' latest values come on top. Those are bounded by the size of a world.
    pub fn weight(&self) -> usize {
        self.tally.0.weight()
    }

    pub fn habits(&self) -> impl Iterator<Item = (TypeIndex, &FieldPaths, &Habits)> {
        self.types.iter().map(|(&index, fields)| (index, &fields.paths, &fields.habits))
    }
}
