//! Changes that move nothing, as runs of one to four new bytes.
//!
//! A run's place is given by how its distance from the last run differs from the distance before.
//! So one field in many records, or a shape in a grid, costs a byte for each beside the new bytes.

use super::delta::common_prefix;
use crate::base::{
    CodecError,
    codec::varint::{self, Reader},
};

const LONGEST_RUN: usize = 4;

/// None if the lengths differ, or if it would take `most` bytes or more.
pub(crate) fn diff(old: &[u8], new: &[u8], most: usize) -> Option<Vec<u8>> {
    let mut out = Vec::new();
    let mut at = 0;
    let mut last_start = 0;
    let mut last_stride = 0;
    while old.len() == new.len() && out.len() < most {
        let start = at + common_prefix(&old[at..], &new[at..]);
        let Some(last) = (start..new.len()).take(LONGEST_RUN).rfind(|&at| old[at] != new[at])
        else {
            return Some(out);
        };

        let stride = (start - last_start) as i64;
        varint::write_signed(
            &mut out,
            (stride - last_stride) * LONGEST_RUN as i64 + (last - start) as i64,
        );

        out.extend(&new[start..=last]);
        at = last + 1;
        last_start = start;
        last_stride = stride;
    }
    None
}

pub(crate) fn apply(old: &[u8], runs: &[u8]) -> Result<Vec<u8>, CodecError> {
    let mut reader = Reader(runs);
    let mut out = old.to_vec();
    let mut start = 0i64;
    let mut stride = 0i64;
    while !reader.is_empty() {
        let head = reader.signed()?;
        stride = stride.saturating_add(head.div_euclid(LONGEST_RUN as i64));
        start = start.saturating_add(stride);

        let run = reader.bytes(head.rem_euclid(LONGEST_RUN as i64) as usize + 1)?;
        let place = usize::try_from(start)
            .ok()
            .and_then(|start| out.get_mut(start..)?.get_mut(..run.len()));
        place
            .ok_or_else(|| CodecError::new("a delta writes outside its section"))?
            .copy_from_slice(run);
    }
    Ok(out)
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*};

    use super::*;

    #[test]
    fn a_column_of_a_grid_costs_two_bytes_a_row_in_a_pinned_format() {
        let mut new = [0; 600];
        for row in 0..4 {
            new[3 + 128 * row] = 9;
        }
        assert_eq!(diff(&[0; 600], &new, 100).unwrap(), [24, 9, 232, 7, 9, 0, 9, 0, 9]);
        assert_eq!(diff(&[0; 600], &new, 9), None);
        assert_eq!(diff(&[0; 599], &new, 100), None);
    }

    proptest! {
        #[test]
        fn any_change_of_equal_length_comes_back(pairs in vec((0u8..3, 0u8..3), 0..200)) {
            let (old, new): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
            prop_assert_eq!(apply(&old, &diff(&old, &new, usize::MAX).unwrap()).unwrap(), new);
        }

        #[test]
        fn no_runs_change_a_sections_length(runs in vec(any::<u8>(), 0..40)) {
            prop_assert_eq!(apply(&[0; 50], &runs).map_or(50, |new| new.len()), 50);
        }
    }
}
