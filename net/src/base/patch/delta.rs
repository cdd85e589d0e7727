//! Copy/insert deltas between two versions of a section's bytes.
//!
//! A delta is a list of steps: bytes to insert, then a run to copy from the old version. A run's
//! start is relative to where the last one ended, so an edit in place costs a few bytes.

use crate::base::{
    CodecError,
    codec::varint::{self, Reader},
};

/// A shorter match costs more to describe than to insert.
const SHORTEST_RUN: usize = 6;
/// The old version is indexed in blocks of this size.
const BLOCK: usize = 16;
/// Most edits are in place, so the index is built only after this many bytes fail to line up.
const IN_PLACE_SPAN: usize = 24;

pub(crate) fn diff(old: &[u8], new: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    let mut index = None;
    let mut old_at = 0;
    let mut new_at = 0;
    while new_at < new.len() {
        let Some((old_start, new_start)) = next_run(old, new, old_at, new_at, &mut index) else {
            varint::write_sized(&mut out, &new[new_at..]);
            break;
        };

        let length = common_prefix(&old[old_start..], &new[new_start..]);
        varint::write_sized(&mut out, &new[new_at..new_start]);
        varint::write_signed(&mut out, old_start as i64 - old_at as i64);
        varint::write(&mut out, length as u64);
        old_at = old_start + length;
        new_at = new_start + length;
    }
    out
}

pub(crate) fn apply(old: &[u8], delta: &[u8], limit: usize) -> Result<Vec<u8>, CodecError> {
    let mut reader = Reader(delta);
    let mut out = Vec::with_capacity(old.len());
    let mut old_at = 0usize;
    let mut append = |bytes: &[u8]| {
        if out.len() + bytes.len() > limit {
            return Err(CodecError::new(format!("a delta makes more than {limit} bytes")));
        }
        out.extend_from_slice(bytes);
        Ok(())
    };

    while !reader.is_empty() {
        append(reader.sized()?)?;
        if reader.is_empty() {
            break;
        }

        let start =
            isize::try_from(reader.signed()?).ok().and_then(|by| old_at.checked_add_signed(by));
        let length: usize = reader.number()?;
        let run = start.and_then(|start| Some((start, old.get(start..)?.get(..length)?)));
        let (start, run) = run.ok_or_else(|| CodecError::new("a delta copies from nowhere"))?;
        append(run)?;
        old_at = start + length;
    }
    Ok(out)
}

/// Finds where the two versions next agree, as positions in the old and the new.
fn next_run(
    old: &[u8],
    new: &[u8],
    old_at: usize,
    new_at: usize,
    index: &mut Option<BlockIndex>,
) -> Option<(usize, usize)> {
    let agree = |in_old: usize, in_new: usize, length: usize| {
        let run = old.get(in_old..in_old + length);
        run.is_some() && run == new.get(in_new..in_new + length)
    };
    for at in new_at..new.len() {
        let skipped = at - new_at;
        // Once far from the last run, a short match is more likely a repeated field than a run.
        let needed = if skipped < IN_PLACE_SPAN { SHORTEST_RUN } else { BLOCK };
        let candidate = if agree(old_at + skipped, at, needed) {
            Some(old_at + skipped)
        } else if skipped >= IN_PLACE_SPAN {
            let index = index.get_or_insert_with(|| BlockIndex::of(old));
            index.find(&new[at..]).filter(|&found| agree(found, at, BLOCK))
        } else {
            None
        };

        let Some(found) = candidate else { continue };
        let behind = old[..found].iter().rev().zip(new[new_at..at].iter().rev());
        let back = behind.take_while(|(a, b)| a == b).count();
        return Some((found - back, at - back));
    }

    // What is left may still end as the old version does.
    let tails = old.iter().rev().zip(new[new_at..].iter().rev());
    let tail = tails.take_while(|(a, b)| a == b).count();
    (tail >= SHORTEST_RUN).then(|| (old.len() - tail, new.len() - tail))
}

pub(crate) fn common_prefix(a: &[u8], b: &[u8]) -> usize {
    const STRIDE: usize = 64;
    let strides = a.chunks_exact(STRIDE).zip(b.chunks_exact(STRIDE));
    let start = strides.take_while(|(a, b)| a == b).count() * STRIDE;
    start + a[start..].iter().zip(&b[start..]).take_while(|(a, b)| a == b).count()
}

/// Where each aligned block of the old version is, by hash. A collision only loses a match.
struct BlockIndex(Vec<u32>);

impl BlockIndex {
    fn of(old: &[u8]) -> Self {
        let mut index = Self(vec![0; (old.len() / BLOCK * 2).next_power_of_two()]);
        for (number, block) in old.as_chunks::<BLOCK>().0.iter().enumerate().rev() {
            let slot = index.slot(block);
            index.0[slot] = (number * BLOCK) as u32;
        }
        index
    }

    fn find(&self, bytes: &[u8]) -> Option<usize> {
        bytes.first_chunk().map(|block| self.0[self.slot(block)] as usize)
    }

    fn slot(&self, block: &[u8; BLOCK]) -> usize {
        const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
        let block = u128::from_le_bytes(*block);
        let mixed = (block as u64).wrapping_mul(ODD).rotate_left(29) ^ (block >> 64) as u64;
        (mixed.wrapping_mul(ODD) >> 32) as usize & (self.0.len() - 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Random;

    fn size_after(edit: impl FnOnce(&mut Vec<u8>)) -> usize {
        let old = Random::new(1, "bytes").bytes::<60_000>().to_vec();
        let mut new = old.clone();
        edit(&mut new);
        let delta = diff(&old, &new);
        assert_eq!(apply(&old, &delta, 1 << 20).unwrap(), new);
        delta.len()
    }

    #[test]
    fn small_edits_to_a_large_section_cost_a_few_bytes() {
        assert!(size_after(|bytes| bytes[30_000] ^= 1) <= 12);
        assert!(size_after(|bytes| drop(bytes.drain(20_000..20_030))) <= 12);
        assert!(size_after(|bytes| drop(bytes.splice(100..100, [7; 30]))) <= 42);
        assert!(size_after(|bytes| bytes.rotate_left(1000)) <= 16);
    }

    #[test]
    fn the_format_is_pinned() {
        assert_eq!(diff(b"the quick brown fox", b"the quick Brown fox"), [0, 0, 10, 1, 66, 2, 8]);
    }

    #[test]
    fn a_delta_cannot_grow_past_the_limit_or_copy_from_outside() {
        let copy_all_again = [0, 199, 1, 100];
        let bomb = [&[0, 0, 100][..], &copy_all_again.repeat(50)].concat();
        assert_eq!(apply(&[1; 100], &bomb, 5100).unwrap().len(), 5100);
        assert!(apply(&[1; 100], &bomb, 5099).is_err());
        assert!(apply(&[1; 100], &[0, 2, 100], 1000).is_err());
    }
}
