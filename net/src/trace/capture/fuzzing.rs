//! Damage behind a capture's checksums and compression, where a fuzzer could not get by itself.

use super::format::{self, Front};
use crate::{
    base::{codec, damage::Edit},
    trace::block,
};

/// A sound capture with the input's edits inside its blocks.
pub fn damaged_capture(capture: &[u8], data: &[u8]) -> Vec<u8> {
    let (start, mut rest) =
        capture.split_at(format::SIGNATURE.len() + size_of_val(&format::FORMAT));
    let mut blocks = Vec::new();
    while let Some((front, after)) = rest.split_first_chunk::<{ size_of::<Front>() }>() {
        let (kind, length, _) = format::read_front(*front).expect("the capture is sound");
        let (content, next) = after.split_at(length as usize);
        blocks.push((kind, content.to_vec()));
        rest = next;
    }

    for edit in Edit::all(data) {
        let position = usize::from(edit.part) % blocks.len();
        let (_, content) = &mut blocks[position];
        let mut plain = codec::decompress(content, block::LARGEST).unwrap_or_default().to_vec();
        edit.apply(&mut plain);
        *content = codec::compress_fast(&plain).unwrap_or_default().into();
    }

    let mut damaged = start.to_vec();
    for (kind, content) in blocks {
        damaged.extend(format::block(kind, &content));
    }
    damaged
}
