//! The only place that knows the byte format of values (bincode 2, standard configuration).
//!
//! Decoding never trusts its input: nesting and element counts are budgeted, and nothing large is
//! allocated from a length that the input claims.

pub(crate) mod compact;
mod guard;
pub(crate) mod varint;

use std::{cell::RefCell, io::Read};

use bincode::serde::BorrowedSerdeDecoder;
use bytes::Bytes;
use serde::{Serialize, de::DeserializeOwned};

use super::limits;
use guard::Budget;

/// A value that a game can declare: anything that serde can write and read back.
pub trait Data: Serialize + DeserializeOwned + Send + Sync + 'static {}

impl<T: Serialize + DeserializeOwned + Send + Sync + 'static> Data for T {}

/// Why bytes could not be turned into a value, or a value into bytes.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct CodecError(String);

impl CodecError {
    pub(crate) fn new(reason: impl ToString) -> Self {
        Self(reason.to_string())
    }
}

pub(crate) fn encode<T: Serialize + ?Sized>(value: &T) -> Result<Bytes, CodecError> {
    bincode::serde::encode_to_vec(value, bincode::config::standard())
        .map(Bytes::from)
        .map_err(CodecError::new)
}

/// Encodes one of this crate's own types, whose derived `Serialize` has no way to fail.
pub(crate) fn encode_own<T: Serialize + ?Sized>(value: &T) -> Bytes {
    encode(value).expect("the crate's own types always encode")
}

/// As [`encode_own`], onto the end of a buffer.
pub(crate) fn append_own<T: Serialize + ?Sized>(out: &mut Vec<u8>, value: &T) {
    bincode::serde::encode_into_std_write(value, out, bincode::config::standard())
        .expect("the crate's own types always encode");
}

/// Decodes a game's value. Zero-sized elements take no bytes, hence the allowance on top.
pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, CodecError> {
    decode_within(bytes, &Budget::new(bytes.len().saturating_mul(8).saturating_add(65_536)))
}

/// Decodes one of this crate's own messages, in which a game's values are opaque bytes.
pub(crate) fn decode_own<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, CodecError> {
    let nodes = (bytes.len().saturating_mul(8) + 64).min(limits::MESSAGE_NODES);
    decode_within(bytes, &Budget::new(nodes))
}

/// As [`decode_own`], for one of several values that share the elements which are left in `nodes`.
pub(crate) fn decode_own_within<T: DeserializeOwned>(
    bytes: &[u8],
    nodes: &mut usize,
) -> Result<T, CodecError> {
    let budget = Budget::new(*nodes);
    let value = decode_within(bytes, &budget);
    *nodes = budget.nodes_left();
    value
}

fn decode_within<T: DeserializeOwned>(bytes: &[u8], budget: &Budget) -> Result<T, CodecError> {
    const SIZE_LIMIT: usize = limits::WORLD_BYTES * 8;
    let config = bincode::config::standard().with_limit::<SIZE_LIMIT>();
    let mut decoder = BorrowedSerdeDecoder::from_slice(bytes, config, ());

    let value = T::deserialize(budget.guard(decoder.as_deserializer())).map_err(describe)?;
    match <u8 as serde::Deserialize>::deserialize(decoder.as_deserializer()) {
        Ok(_) => Err(CodecError::new("bytes are left over after the value")),
        Err(_) => Ok(value),
    }
}

fn describe(error: impl std::fmt::Display) -> CodecError {
    let text = error.to_string();
    if text.starts_with("UnexpectedEnd") {
        CodecError::new("the bytes end in the middle of a value")
    } else {
        let inner = text.strip_prefix("OtherString(\"").and_then(|rest| rest.strip_suffix("\")"));
        CodecError::new(inner.unwrap_or(&text))
    }
}

/// The hash that sections, schemas and saves are compared by.
#[inline]
pub(crate) fn hash(bytes: &[u8]) -> u64 {
    xxhash_rust::xxh3::xxh3_64(bytes)
}

pub(crate) fn compress(bytes: &[u8]) -> Option<Bytes> {
    // The fastest level keeps a very large section from holding up other players.
    let level = if bytes.len() > 1 << 20 { 1 } else { 3 };
    zstd::bulk::compress(bytes, level).ok().map(Bytes::from)
}

/// For what is compressed in bulk while a session runs.
pub(crate) fn compress_fast(bytes: &[u8]) -> Option<Bytes> {
    let mut packed = zstd::bulk::compress(bytes, 1).ok()?;
    // It was sized for the worst case, and may be kept for hours.
    packed.shrink_to_fit();
    Some(packed.into())
}

/// Up to this size, a header's claim is believed, and the bytes are unpacked in one step.
const SMALL_BYTES: usize = 256 << 10;

thread_local! {
    /// Making one takes longer than unpacking a block of records.
    static DECOMPRESSOR: RefCell<zstd::bulk::Decompressor<'static>> = RefCell::default();
}

/// Past [`SMALL_BYTES`], memory grows with what really comes out, never with what the header claims.
pub(crate) fn decompress(bytes: &[u8], limit: usize) -> Result<Bytes, CodecError> {
    if let Ok(Some(claimed)) = zstd::zstd_safe::get_frame_content_size(bytes)
        && claimed <= limit.min(SMALL_BYTES) as u64
    {
        let out = DECOMPRESSOR.with_borrow_mut(|zstd| zstd.decompress(bytes, claimed as usize));
        return out.map(Bytes::from).map_err(CodecError::new);
    }

    let mut decoder = zstd::stream::read::Decoder::with_buffer(bytes).map_err(CodecError::new)?;
    decoder.window_log_max(23).map_err(CodecError::new)?;

    let mut out = Vec::new();
    decoder.take(limit as u64 + 1).read_to_end(&mut out).map_err(CodecError::new)?;
    if out.len() > limit {
        return Err(CodecError::new(format!("it decompresses to more than {limit} bytes")));
    }
    Ok(out.into())
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;

    use super::*;

    #[derive(Debug, Serialize, Deserialize)]
    struct Chain(Option<Box<Chain>>);

    #[test]
    fn the_format_is_pinned() {
        let value = (7u8, 300u32, -2i64, "hé", Some(1.5f32), vec![true, false]);
        let golden = [7, 251, 44, 1, 3, 3, 104, 195, 169, 1, 0, 0, 192, 63, 2, 1, 0];
        assert_eq!(encode_own(&value), golden[..]);
    }

    #[test]
    fn deep_nesting_is_an_error_and_not_a_stack_overflow() {
        let error = decode::<Chain>(&vec![1; 1_000_000]).unwrap_err();
        assert!(error.to_string().contains("nested"), "{error}");
        assert!(decode::<Chain>(&[1, 1, 1, 0]).is_ok());
    }

    #[test]
    fn a_huge_sequence_of_nothing_is_refused() {
        let error = decode::<Vec<()>>(&encode_own(&u64::MAX)).unwrap_err();
        assert!(error.to_string().contains("too many"), "{error}");
    }

    #[test]
    fn a_claimed_length_allocates_nothing() {
        assert!(decode::<String>(&encode_own(&(1u64 << 45))).is_err());
        assert!(decode::<Bytes>(&encode_own(&(1u64 << 45))).is_err());
    }

    #[test]
    fn left_over_bytes_are_an_error() {
        assert_eq!(decode::<u8>(&[1]), Ok(1));
        assert!(decode::<u8>(&[1, 2]).is_err());
    }

    #[test]
    fn a_compression_bomb_stops_at_the_limit() {
        let bomb = compress(&vec![0; 4 << 20]).unwrap();
        assert!(decompress(&bomb, 1 << 20).is_err());
        assert_eq!(decompress(&bomb, 4 << 20).unwrap().len(), 4 << 20);
    }
}
