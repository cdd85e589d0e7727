//! Records as compressed bytes: in memory, on their way to an observer, and in a capture.

use bytes::Bytes;

use super::{Record, What};
use crate::base::{CodecError, codec, limits};

/// A block ends after the record that takes it to either of these.
pub(crate) const RECORDS: usize = 1024;
pub(crate) const BYTES: usize = 256 << 10;
/// The last record can hold a whole section.
pub(crate) const LARGEST: usize = limits::SECTION_BYTES + (4 << 20);

/// Each record's time is written as the step from the one before.
pub(crate) fn pack(records: &[Record]) -> Bytes {
    let mut last = 0;
    let stepped: Vec<_> = records
        .iter()
        .map(|record| {
            (record.micros.wrapping_sub(std::mem::replace(&mut last, record.micros)), &record.what)
        })
        .collect();
    codec::compress_fast(&codec::encode_own(&stepped)).unwrap_or_default()
}

pub(crate) fn unpack(packed: &[u8]) -> Result<Vec<Record>, CodecError> {
    let stepped: Vec<(u64, What)> = codec::decode_own(&codec::decompress(packed, LARGEST)?)?;
    if stepped.len() > RECORDS {
        return Err(CodecError::new("a block holds too many records"));
    }

    let mut micros = 0u64;
    let record = |(step, what)| {
        micros = micros.wrapping_add(step);
        Record { micros, what }
    };
    Ok(stepped.into_iter().map(record).collect())
}

/// How many records from the front make one block.
pub(crate) fn fill(records: &[Record]) -> usize {
    let mut bytes = 0;
    let has_room = |record: &&Record| {
        let before = bytes;
        bytes += record.payload_len();
        before < BYTES
    };
    records.iter().take(RECORDS).take_while(has_room).count()
}
