//! Counting another program's messages by name, from one reading to the next.

use std::collections::BTreeMap;

use super::Piece;
use crate::{
    base::{Text, limits},
    game::{Layer, TypeIndex, TypeInfo, TypeKind},
    trace::{Call, CallField, Direction, Peer},
};

/// The fields of one message that a reading keeps apart.
const MOST_FIELDS: usize = 256;

#[derive(Default)]
pub(crate) struct Calls {
    /// A call's `row` is its place here.
    pub rows: Vec<TypeInfo>,
    indexes: BTreeMap<Layer, BTreeMap<String, TypeIndex>>,
    open: BTreeMap<(Peer, Direction, TypeIndex), Call>,
    /// The latest messages, if they were alike. A packet often has dozens, and they need no lookup.
    run: Option<Call>,
}

fn saturated(bytes: usize) -> u32 {
    bytes.try_into().unwrap_or(u32::MAX)
}

impl Calls {
    pub fn add_row(&mut self, kind: TypeKind, name: &str) -> TypeIndex {
        self.rows.push(TypeInfo::undeclared(kind, name));
        TypeIndex(self.rows.len() as u16 - 1)
    }

    fn find(&self, layer: Layer, name: &str) -> Option<TypeIndex> {
        self.indexes.get(&layer)?.get(name).copied()
    }

    fn index_of(&mut self, layer: Layer, name: &str) -> TypeIndex {
        if let Some(index) = self.find(layer, name) {
            return index;
        }

        // The decoders' own rows are few, and are needed most when a peer has used up the rest.
        let has_room = self.rows.len() < limits::FOREIGN_ROWS || layer == Layer::Transport;
        let clean = Text::cut(name, limits::LABEL_CHARS);
        let name =
            if has_room || self.find(layer, &clean).is_some() { &clean } else { "other names" };

        self.find(layer, name).unwrap_or_else(|| {
            let index = self.add_row(TypeKind::Foreign(layer), name);
            self.indexes.entry(layer).or_default().insert(name.into(), index);
            index
        })
    }

    fn open(&mut self, peer: Peer, direction: Direction, row: TypeIndex) -> &mut Call {
        self.open.entry((peer, direction, row)).or_insert(Call::empty(row, peer, direction))
    }

    fn end_run(&mut self) {
        if let Some(run) = self.run.take() {
            self.open(run.peer, run.direction, run.row).add(&run);
        }
    }

    pub fn add(&mut self, peer: Peer, direction: Direction, piece: Piece) {
        let is_alike = self.run.as_ref().is_some_and(|run| {
            let row = &self.rows[usize::from(run.row.0)];
            (run.peer, run.direction) == (peer, direction)
                && row.kind == TypeKind::Foreign(piece.layer)
                && *row.name == *piece.name
        });
        if !is_alike {
            self.end_run();
            self.run = Some(Call::empty(self.index_of(piece.layer, piece.name), peer, direction));
        }

        if let Some(run) = &mut self.run {
            run.add(&Call {
                count: piece.is_counted.into(),
                bytes: saturated(piece.bytes),
                reliable: piece.is_reliable.into(),
                repeats: piece.is_repeat.into(),
                ..Call::empty(run.row, peer, direction)
            });
        }
    }

    /// `names` are the message's and the field's.
    pub fn add_field(&mut self, peer: Peer, direction: Direction, names: [&str; 2], bytes: usize) {
        let row = self.index_of(Layer::Call, names[0]);
        let name = self.index_of(Layer::Field, names[1]);
        let fields = &mut self.open(peer, direction, row).fields;

        if let Some(field) = fields.iter_mut().find(|field| field.name == name) {
            field.count = field.count.saturating_add(1);
            field.bytes = field.bytes.saturating_add(saturated(bytes));
        } else if fields.len() < MOST_FIELDS {
            fields.push(CallField { name, count: 1, bytes: saturated(bytes) });
        }
    }

    /// Takes what was counted since the last call.
    pub fn take(&mut self) -> impl Iterator<Item = Call> + use<> {
        self.end_run();
        std::mem::take(&mut self.open).into_values()
    }
}
