//! Which fields differ between two values, and by how many bytes.

use bytes::Bytes;
use foldhash::HashMap;
use partyline_net::{FieldId, FieldPaths, Leaf, LeafKind};

/// Fewer elements than this cannot show that they moved.
const FEWEST_MOVED: usize = 8;
/// A float's change is small up to this share of its value, or of 1.
const SMALL_CHANGE: f64 = 0.01;
/// Where no earlier change is known, one is taken for noise only if it is this small.
const LONE_NOISE: f64 = 0.002;

/// Each field's share of some bytes, in any unit.
pub(super) type Weights = Vec<(FieldId, u32)>;

#[derive(Debug, Clone, Default)]
pub(super) struct Value {
    pub bytes: Bytes,
    pub leaves: Vec<Leaf>,
    /// By leaf, whether a float last rose. It is empty for a value with no history.
    pub rose: Vec<Option<bool>>,
}

impl Value {
    fn part(&self, position: usize) -> &[u8] {
        &self.bytes[self.leaves[position].range()]
    }

    pub fn sizes(&self) -> Weights {
        let mut sizes = Vec::new();
        for leaf in &self.leaves {
            let field = usize::from(leaf.field);
            sizes.resize(sizes.len().max(field + 1), 0);
            sizes[field] += leaf.range().len() as u32;
        }
        (0..).zip(sizes).filter(|(_, size)| *size > 0).collect()
    }

    pub fn weight(&self) -> usize {
        self.bytes.len() + self.leaves.capacity() * size_of::<Leaf>() + self.rose.capacity()
    }

    /// The leaves that differ in `after`. None if that has another layout.
    pub fn changed_in_place(&self, after: &[u8]) -> Option<Vec<Pair>> {
        if after.len() != self.bytes.len() {
            return None;
        }

        let mut pairs = Vec::new();
        let mut position = 0;
        let mut start = 0;
        while let Some(offset) = first_difference(&self.bytes[start..], &after[start..]) {
            // Where much has changed, the next leaf is the likeliest.
            let is_earlier = |leaf: &Leaf| leaf.range().end <= start + offset;
            if self.leaves.get(position).is_some_and(is_earlier) {
                position += self.leaves[position..].partition_point(is_earlier);
            }

            let leaf =
                self.leaves.get(position).filter(|it| it.keeps_layout(&self.bytes, after))?;
            pairs.push(Pair { field: leaf.field, old: Some(position), new: Some(position) });
            position += 1;
            start = leaf.range().end;
        }

        pairs.sort_by_key(|pair| pair.field);
        Some(pairs)
    }

    /// The leaves that differ in a value with another layout. Each field's are lined up by themselves.
    pub fn changed_anywhere(&self, after: &Self) -> Vec<Pair> {
        let mut by_field: Vec<[Vec<usize>; 2]> = Vec::new();
        for (side, value) in [self, after].into_iter().enumerate() {
            for (position, leaf) in value.leaves.iter().enumerate() {
                let field = usize::from(leaf.field);
                by_field.resize_with(by_field.len().max(field + 1), Default::default);
                by_field[field][side].push(position);
            }
        }

        let mut pairs = Vec::new();
        let is_same = |(old, new): &(&usize, &usize)| self.part(**old) == after.part(**new);
        for (field, [old, new]) in (0..).zip(&by_field) {
            if old.len() == new.len() {
                let changed = old.iter().zip(new).filter(|pair| !is_same(pair));
                pairs.extend(changed.map(|(&old, &new)| Pair {
                    field,
                    old: Some(old),
                    new: Some(new),
                }));
                continue;
            }

            let head = old.iter().zip(new).take_while(is_same).count();
            let tail =
                old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(is_same).count();
            let gone = old[head..old.len() - tail].iter();
            let come = new[head..new.len() - tail].iter();
            pairs.extend(gone.map(|&old| Pair { field, old: Some(old), new: None }));
            pairs.extend(come.map(|&new| Pair { field, old: None, new: Some(new) }));
        }
        pairs
    }
}

/// A leaf's positions before and after a change.
#[derive(Debug, Clone, Copy)]
pub(super) struct Pair {
    field: FieldId,
    old: Option<usize>,
    new: Option<usize>,
}

/// What one change did to one field.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct FieldChange {
    pub field: FieldId,
    /// The bytes that differ, and one for each place.
    pub weight: u32,
    pub floats: u32,
    /// The floats that moved a little, and the other way than last time.
    pub noisy_floats: u32,
    pub largest_noise: f64,
    /// Whether its list or map has the same elements in another order.
    pub is_reordered: bool,
}

/// Both sides of a change. The later one has the earlier one's leaves if it has none of its own.
pub(super) struct Sides<'a> {
    pub before: &'a [u8],
    pub after: &'a [u8],
    pub old_leaves: &'a [Leaf],
    pub new_leaves: &'a [Leaf],
}

#[derive(PartialEq)]
enum Movement {
    /// The elements kept their order, as in a queue. A delta copies them for a few bytes.
    Shifted,
    Shuffled,
}

fn first_difference(old: &[u8], new: &[u8]) -> Option<usize> {
    const STRIDE: usize = 64;
    let strides = old.as_chunks::<STRIDE>().0.iter().zip(new.as_chunks::<STRIDE>().0);
    let same = strides.take_while(|(old, new)| old == new).count() * STRIDE;

    let offset = old[same..].iter().zip(&new[same..]).position(|(old, new)| old != new)?;
    Some(same + offset)
}

fn differing_bytes(old: &[u8], new: &[u8]) -> usize {
    if old.len() == new.len() {
        return old.iter().zip(new).filter(|(a, b)| a != b).count();
    }
    let head = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let tails = old[head..].iter().rev().zip(new[head..].iter().rev());
    new.len() - head - tails.take_while(|(a, b)| a == b).count()
}

fn float(bytes: &[u8]) -> Option<f64> {
    match bytes.try_into() {
        Ok(narrow) => Some(f32::from_le_bytes(narrow).into()),
        Err(_) => bytes.try_into().ok().map(f64::from_le_bytes),
    }
}

impl<'a> Sides<'a> {
    fn old_bytes(&self, pair: &Pair) -> Option<&'a [u8]> {
        pair.old.map(|position| &self.before[self.old_leaves[position].range()])
    }

    fn new_bytes(&self, pair: &Pair) -> Option<&'a [u8]> {
        pair.new.map(|position| &self.after[self.new_leaves[position].range()])
    }

    fn movement(&self, pairs: &[Pair]) -> Option<Movement> {
        if pairs.len() < FEWEST_MOVED {
            return None;
        }

        // Lengths repeat, and so say nothing of which element is which.
        let tells = |leaves: &[Leaf], position: Option<usize>| {
            position.is_some_and(|position| leaves[position].kind != LeafKind::Structure)
        };
        let old: Vec<_> = pairs
            .iter()
            .filter(|pair| tells(self.old_leaves, pair.old))
            .filter_map(|pair| self.old_bytes(pair))
            .collect();
        let new: Vec<_> = pairs
            .iter()
            .filter(|pair| tells(self.new_leaves, pair.new))
            .filter_map(|pair| self.new_bytes(pair))
            .collect();
        let fewer = old.len().min(new.len());
        let has_any_moved = || new.iter().step_by(new.len() / 4).any(|value| old.contains(value));
        if fewer < FEWEST_MOVED || !has_any_moved() {
            return None;
        }

        let mut unique: HashMap<&[u8], Option<usize>> = HashMap::default();
        for (position, value) in old.into_iter().enumerate() {
            unique.entry(value).and_modify(|known| *known = None).or_insert(Some(position));
        }

        let origins: Vec<_> = new.iter().filter_map(|value| *unique.get(value)?).collect();
        let in_order = origins.windows(2).filter(|two| two[0] < two[1]).count() + 1;
        let is_shifted = in_order * 10 >= origins.len() * 9;
        (origins.len() * 5 >= fewer * 4).then_some(if is_shifted {
            Movement::Shifted
        } else {
            Movement::Shuffled
        })
    }

    /// The bytes of the values that were not there before, wherever they are now.
    fn fresh_bytes(&self, pairs: &[Pair]) -> usize {
        let mut old: HashMap<&[u8], usize> = HashMap::default();
        for value in pairs.iter().filter_map(|pair| self.old_bytes(pair)) {
            *old.entry(value).or_default() += 1;
        }

        let mut bytes = 0;
        for value in pairs.iter().filter_map(|pair| self.new_bytes(pair)) {
            match old.get_mut(value) {
                Some(left @ 1..) => *left -= 1,
                _ => bytes += value.len(),
            }
        }
        bytes
    }

    fn weigh(&self, pairs: &[Pair], rose: &mut [Option<bool>]) -> FieldChange {
        let mut change = FieldChange { field: pairs[0].field, ..FieldChange::default() };
        if pairs[0].old.is_none() || pairs[0].new.is_none() {
            change.weight = self.fresh_bytes(pairs).max(1) as u32;
            return change;
        }

        for pair in pairs {
            let Some(((old, new), position)) =
                self.old_bytes(pair).zip(self.new_bytes(pair)).zip(pair.new)
            else {
                continue;
            };
            change.weight += differing_bytes(old, new) as u32 + 1;
            if self.new_leaves[position].kind != LeafKind::Float {
                continue;
            }

            let Some((old, new)) = float(old).zip(float(new)) else { continue };
            let step = (new - old).abs();
            let is_noise = match rose.get_mut(position) {
                Some(rose) => {
                    rose.replace(new > old) == Some(new < old)
                        && step <= SMALL_CHANGE * old.abs().max(1.0)
                }
                None => step <= LONE_NOISE,
            };

            change.floats += 1;
            if is_noise {
                change.noisy_floats += 1;
                change.largest_noise = change.largest_noise.max(step);
            }
        }
        change
    }

    /// `pairs` are sorted by field. `patch_bytes` is what the change took to send.
    pub fn changes(
        &self,
        pairs: &[Pair],
        paths: &FieldPaths,
        patch_bytes: u32,
        rose: &mut [Option<bool>],
    ) -> Vec<FieldChange> {
        let fields = || pairs.chunk_by(|a, b| a.field == b.field);
        let mut changes: Vec<_> = fields().map(|pairs| self.weigh(pairs, rose)).collect();
        let in_all: u64 = changes.iter().map(|change| u64::from(change.weight)).sum();
        let was_cheap = u64::from(patch_bytes) * 2 < in_all;

        // One field with distinct values tells how all the fields of its collection moved.
        let movements: Vec<_> = fields()
            .filter_map(|pairs| Some((paths.collection(pairs[0].field)?, self.movement(pairs)?)))
            .collect();
        for (change, pairs) in changes.iter_mut().zip(fields()) {
            let collection = paths.collection(change.field);
            match movements.iter().find(|(moved, _)| Some(*moved) == collection) {
                Some((_, Movement::Shifted)) if was_cheap => {
                    let weight = self.fresh_bytes(pairs).max(1) as u32;
                    *change = FieldChange { field: change.field, weight, ..FieldChange::default() };
                }
                Some((_, Movement::Shuffled)) => {
                    let weight = pairs
                        .iter()
                        .filter_map(|pair| self.new_bytes(pair))
                        .map(<[u8]>::len)
                        .sum::<usize>();
                    let weight = weight.max(1) as u32;
                    *change = FieldChange {
                        field: change.field,
                        weight,
                        is_reordered: true,
                        ..FieldChange::default()
                    };
                }
                _ => {}
            }
        }
        changes
    }
}
