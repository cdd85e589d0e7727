//! Where each field lies in a value's bytes, so that an inspector can say which field a change is in.
//!
//! The elements of a list or a map share one field, such as `members[*].hp`. The schema and the bytes
//! may come from a peer or a file, so depth and size are budgeted.

use std::ops::Range;

use super::{Schema, Shape, reader::number};
use crate::{
    base::{CodecError, Text, codec::varint::Reader, limits},
    game::{Manifest, TypeIndex, TypeKind},
};

const MOST_STEPS: usize = 2 << 20;
/// A type that contains itself has no end of paths. Past this many, a field counts as the one around it.
const MOST_FIELDS: usize = 512;
const NAME_CHARS: usize = 48;
const PATH_BYTES: usize = 200;
/// A longer tuple is an array.
const LONGEST_TUPLE: usize = 4;

/// A field's number among those of its type. The value as a whole has 0.
pub type FieldId = u16;

/// How a [`Leaf`] is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LeafKind {
    /// A length or a variant. If it changes, what follows may lie elsewhere.
    Structure,
    /// A number whose first byte says how wide it is.
    Number,
    /// An `f32` or an `f64`.
    Float,
    /// Bytes that can change without moving anything.
    Plain,
}

/// A part of a value that has no parts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Leaf {
    start: u32,
    end: u32,
    /// Which field it is of.
    pub field: FieldId,
    /// How it is written.
    pub kind: LeafKind,
}

impl Leaf {
    /// Where it is in the value's bytes.
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// Whether everything stays where it was, when this leaf changes from `before` to `after`.
    pub fn keeps_layout(self, before: &[u8], after: &[u8]) -> bool {
        let width_tag = |bytes: &[u8]| bytes.get(self.start as usize).map(|first| *first.max(&250));
        match self.kind {
            LeafKind::Structure => false,
            LeafKind::Number => width_tag(before) == width_tag(after),
            LeafKind::Float | LeafKind::Plain => true,
        }
    }
}

#[derive(Debug, Default)]
struct Node {
    path: String,
    collection: Option<FieldId>,
    /// By their positions in the schema.
    children: Vec<(usize, FieldId)>,
}

/// The fields of one declared type. It learns them from the values that it lays out.
#[derive(Debug)]
pub struct FieldPaths(Vec<Node>);

impl Default for FieldPaths {
    fn default() -> Self {
        Self(vec![Node::default()])
    }
}

impl FieldPaths {
    /// How many fields it has met.
    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// A field's path, such as `members[*].hp`. A list's own path stands for its length, and that of
    /// the value as a whole is empty.
    pub fn path(&self, field: FieldId) -> &str {
        self.0.get(usize::from(field)).map_or("", |node| &node.path)
    }

    /// The outermost list or map that a field is in.
    pub fn collection(&self, field: FieldId) -> Option<FieldId> {
        self.0.get(usize::from(field))?.collection
    }

    /// The leaves of a value of the type at `index`, in order and with no gaps. For a kind of actor
    /// the value is an image.
    pub fn lay_out(
        &mut self,
        manifest: &Manifest,
        index: TypeIndex,
        bytes: &[u8],
    ) -> Result<Vec<Leaf>, CodecError> {
        let info = manifest.get(index).ok_or_else(mismatch)?;
        let mut walk = Walk {
            paths: self,
            reader: Reader(bytes),
            length: bytes.len(),
            leaves: Vec::new(),
            steps_left: MOST_STEPS,
        };

        match info.kind {
            TypeKind::MovingActor | TypeKind::DormantActor => walk.image(manifest, index)?,
            _ => walk.value(&info.schema, 0)?,
        }
        if walk.reader.is_empty() { Ok(walk.leaves) } else { Err(mismatch()) }
    }

    /// The field that the probe reports under the name at `index`.
    pub fn named(&mut self, manifest: &Manifest, index: TypeIndex) -> FieldId {
        self.child(0, index.position(), manifest.name_of(index))
    }

    fn child(&mut self, parent: FieldId, position: usize, name: &str) -> FieldId {
        let count = self.0.len();
        let node = &mut self.0[usize::from(parent)];
        if let Some(&(_, child)) = node.children.iter().find(|(known, _)| *known == position) {
            return child;
        }
        if count == MOST_FIELDS || node.path.len() > PATH_BYTES {
            return parent;
        }

        let name = Text::cut(name, NAME_CHARS);
        let dot = if node.path.is_empty() || name.starts_with('[') { "" } else { "." };
        let path = format!("{}{dot}{name}", node.path);
        let collection = node.collection.or(matches!(&*name, "[*]" | "[key]").then_some(parent));

        node.children.push((position, count as FieldId));
        self.0.push(Node { path, collection, children: Vec::new() });
        count as FieldId
    }
}

fn mismatch() -> CodecError {
    CodecError::new("its bytes do not match its schema")
}

struct Walk<'a> {
    paths: &'a mut FieldPaths,
    reader: Reader<'a>,
    length: usize,
    leaves: Vec<Leaf>,
    steps_left: usize,
}

impl Walk<'_> {
    /// Makes a leaf of all that was read since the last one.
    fn close(&mut self, field: FieldId, kind: LeafKind) {
        let start = self.leaves.last().map_or(0, |leaf| leaf.end);
        let end = (self.length - self.reader.0.len()) as u32;
        if end > start {
            self.leaves.push(Leaf { start, end, field, kind });
        }
    }

    fn take(&mut self, bytes: usize, field: FieldId, kind: LeafKind) -> Result<(), CodecError> {
        self.reader.bytes(bytes)?;
        self.close(field, kind);
        Ok(())
    }

    fn structure(&mut self, field: FieldId) -> Result<usize, CodecError> {
        let value = number(&mut self.reader)?;
        self.close(field, LeafKind::Structure);
        Ok(value.try_into().unwrap_or(usize::MAX))
    }

    fn image(&mut self, manifest: &Manifest, kind: TypeIndex) -> Result<(), CodecError> {
        // An image has its own game's indexes, and a trace may list other games' types first.
        let first = kind.0.checked_sub(self.reader.number()?).ok_or_else(mismatch)?;
        let _owner: u64 = self.reader.number()?;
        self.close(0, LeafKind::Structure);

        while !self.reader.is_empty() {
            let index = TypeIndex(first.saturating_add(self.reader.number()?));
            let info = manifest.get(index).ok_or_else(mismatch)?;
            let field = self.paths.child(0, index.position(), &info.name);
            let bytes = self.reader.number()?;
            self.close(0, LeafKind::Structure);

            if info.schema.opaque.is_some() {
                self.take(bytes, field, LeafKind::Plain)?;
            } else {
                self.value(&info.schema, field)?;
            }
        }
        Ok(())
    }

    fn value(&mut self, schema: &Schema, field: FieldId) -> Result<(), CodecError> {
        match schema.opaque {
            Some(_) => Err(CodecError::new("its type could not be described")),
            None => self.shape(schema, &schema.root, field, 0),
        }
    }

    fn shape(
        &mut self,
        schema: &Schema,
        shape: &Shape,
        field: FieldId,
        depth: usize,
    ) -> Result<(), CodecError> {
        if self.steps_left == 0 || depth > limits::NESTING {
            return Err(CodecError::new("it has too many fields"));
        }
        self.steps_left -= 1;

        let depth = depth + 1;
        match shape {
            Shape::Unknown => return Err(mismatch()),
            Shape::Unit => {}
            Shape::Bool | Shape::Unsigned { bits: 8 } | Shape::Signed { bits: 8 } => {
                self.take(1, field, LeafKind::Plain)?;
            }
            Shape::Unsigned { .. } | Shape::Signed { .. } => {
                number(&mut self.reader)?;
                self.close(field, LeafKind::Number);
            }
            Shape::Float { bits } => {
                self.take(if *bits == 32 { 4 } else { 8 }, field, LeafKind::Float)?;
            }
            Shape::Char => {
                let width = self.reader.0.first().map_or(1, |first| first.leading_ones().max(1));
                self.take(width as usize, field, LeafKind::Structure)?;
            }
            Shape::Str | Shape::Bytes => self.blob(field)?,
            Shape::Seq(element) if **element == (Shape::Unsigned { bits: 8 }) => {
                self.blob(field)?;
            }
            Shape::Option(inner) => {
                if self.structure(field)? != 0 {
                    self.shape(schema, inner, field, depth)?;
                }
            }
            Shape::Seq(element) => {
                let elements = self.paths.child(field, 0, "[*]");
                for _ in 0..self.structure(field)? {
                    self.shape(schema, element, elements, depth)?;
                }
            }
            Shape::Map(key, value) => {
                let keys = self.paths.child(field, 0, "[key]");
                let values = self.paths.child(field, 1, "[*]");
                for _ in 0..self.structure(field)? {
                    self.shape(schema, key, keys, depth)?;
                    self.shape(schema, value, values, depth)?;
                }
            }
            Shape::Fields(fields) => {
                for (position, (name, shape)) in fields.iter().enumerate() {
                    let part = match (name.is_empty(), fields.len()) {
                        (false, _) => self.paths.child(field, position, name),
                        (true, 1) => field,
                        (true, ..=LONGEST_TUPLE) => self.paths.child(
                            field,
                            position,
                            ["[0]", "[1]", "[2]", "[3]"][position],
                        ),
                        (true, _) => self.paths.child(field, 0, "[*]"),
                    };
                    self.shape(schema, shape, part, depth)?;
                }
            }
            Shape::Variants(variants) => {
                let position = self.structure(field)?;
                let (name, shape) = variants.get(position).ok_or_else(mismatch)?;
                if *shape != Shape::Unit {
                    let variant = self.paths.child(field, position, name);
                    self.shape(schema, shape, variant, depth)?;
                }
            }
            Shape::Named(index) => {
                let (_, shape) = schema.named.get(*index as usize).ok_or_else(mismatch)?;
                self.shape(schema, shape, field, depth)?;
            }
        }
        Ok(())
    }

    fn blob(&mut self, field: FieldId) -> Result<(), CodecError> {
        let length = self.structure(field)?;
        self.take(length, field, LeafKind::Plain)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::{collection::vec, prelude::*};
    use serde::{Deserialize, Serialize};

    use super::*;
    use crate::{
        base::codec,
        game::{Game, Section},
    };

    #[derive(Clone, Serialize, Deserialize)]
    enum Mood {
        Calm,
        Angry { at: u32 },
    }

    #[derive(Clone, Serialize, Deserialize)]
    struct Member {
        hp: u16,
        mood: Mood,
        place: (f32, f64),
    }

    #[derive(Clone, Default, Serialize, Deserialize)]
    struct Band {
        members: Vec<Member>,
        debts: BTreeMap<String, Option<u8>>,
    }

    fn lay_out(bytes: &[u8]) -> Result<Vec<(String, usize)>, CodecError> {
        let game = Game::builder("game", "1").section(Section::shared("band", Band::default()));
        let manifest = game.build().unwrap().manifest().clone();
        let mut paths = FieldPaths::default();
        let leaves = paths.lay_out(&manifest, TypeIndex(0), bytes)?;
        Ok(leaves.iter().map(|leaf| (paths.path(leaf.field).into(), leaf.range().len())).collect())
    }

    #[test]
    fn every_byte_has_a_path_that_is_folded_over_lists_and_maps() {
        let member = Member { hp: 300, mood: Mood::Angry { at: 1 }, place: (0.0, 0.0) };
        let band = Band { members: vec![member], debts: [("Bo".into(), Some(1))].into() };
        let expected = [
            ("members", 1),
            ("members[*].hp", 3),
            ("members[*].mood", 1),
            ("members[*].mood.Angry.at", 1),
            ("members[*].place[0]", 4),
            ("members[*].place[1]", 8),
            ("debts", 1),
            ("debts[key]", 1),
            ("debts[key]", 2),
            ("debts[*]", 1),
            ("debts[*]", 1),
        ];
        assert_eq!(
            lay_out(&codec::encode(&band).unwrap()).unwrap(),
            expected.map(|(path, bytes)| (path.to_owned(), bytes))
        );
    }

    proptest! {
        #[test]
        fn it_lays_out_whatever_the_real_decoder_accepts(bytes in vec(prop_oneof![0u8..3, any::<u8>()], 0..24)) {
            match lay_out(&bytes) {
                Ok(leaves) => prop_assert_eq!(leaves.iter().map(|leaf| leaf.1).sum::<usize>(), bytes.len()),
                Err(_) => prop_assert!(codec::decode::<Band>(&bytes).is_err()),
            }
        }
    }
}
