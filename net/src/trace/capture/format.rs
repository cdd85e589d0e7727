//! The bytes of a capture.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{
    base::{CodecError, codec, limits},
    game::Manifest,
    trace::{Viewpoint, block::LARGEST},
};

/// Its line ends show a file that was sent as text.
pub(super) const SIGNATURE: [u8; 10] = *b"\x89PLCAP\r\n\x1a\n";
pub(super) const FORMAT: u16 = 2;

/// The first block, and again whenever the party has changed its game.
pub(super) const HEADER: u8 = 1;
pub(super) const RECORDS_OF_FORMAT_1: u8 = 2;
pub(super) const END: u8 = 3;
pub(super) const RECORDS: u8 = 4;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Header {
    pub viewpoint: Viewpoint,
    pub manifest: Arc<Manifest>,
}

/// What comes before a block's content: its kind, its length, the content's checksum, and a
/// checksum of those, which tells a damaged length from a file that was cut short.
pub(super) type Front = [u8; 13];

pub(super) fn checksum(bytes: &[u8]) -> [u8; 4] {
    (codec::hash(bytes) as u32).to_le_bytes()
}

pub(super) fn block(kind: u8, content: &[u8]) -> Vec<u8> {
    let front = [&[kind][..], &(content.len() as u32).to_le_bytes(), &checksum(content)].concat();
    [&front[..], &checksum(&front), content].concat()
}

/// A block's kind, length and checksum, if its front is sound.
pub(super) fn read_front(front: Front) -> Option<(u8, u32, [u8; 4])> {
    let word = |at: usize| std::array::from_fn(|byte| front[at + byte]);
    (checksum(&front[..9]) == word(9)).then(|| (front[0], u32::from_le_bytes(word(1)), word(5)))
}

pub(super) fn header_block(header: &Header) -> Vec<u8> {
    block(HEADER, &codec::compress(&codec::encode_own(header)).unwrap_or_default())
}

pub(super) fn read_header(content: &[u8]) -> Result<Header, CodecError> {
    let header: Header = codec::decode_own(&codec::decompress(content, LARGEST)?)?;
    if header.manifest.types.len() > limits::TRACED_TYPES {
        return Err(CodecError::new("its game declares too many types"));
    }
    Ok(header)
}

pub(super) fn start(header: &Header) -> Vec<u8> {
    [&SIGNATURE[..], &FORMAT.to_le_bytes(), &header_block(header)].concat()
}
