//! Records as compressed bytes: in memory, on their way to an observer, and in a capture.

use bytes::Bytes;

use super::{Record, Steps, What, unpacker::Unpacker};
use crate::base::{
    CodecError,
    codec::{
        self,
        varint::{self, Reader},
    },
    limits,
};

/// A block ends after the record that takes it to either of these.
pub(crate) const RECORDS: usize = 1024;
pub(crate) const BYTES: usize = 256 << 10;
/// The last record can hold a whole section.
pub(crate) const LARGEST: usize = limits::SECTION_BYTES + (4 << 20);

/// What a record is until it has been read.
const BLANK: Record = Record { micros: 0, what: What::Steps(Steps { longest_micros: 0 }) };

fn too_many() -> CodecError {
    CodecError::new("a block holds too many records")
}

/// Each record is the step from the time of the one before, its length, and its content.
pub(crate) fn pack(records: &[Record]) -> Bytes {
    let mut plain = Vec::new();
    let mut content = Vec::new();
    let mut last = 0;
    for record in records {
        varint::write(&mut plain, record.micros.wrapping_sub(last));
        last = record.micros;

        content.clear();
        codec::append_own(&mut content, &record.what);
        varint::write_sized(&mut plain, &content);
    }
    codec::compress_fast(&plain).unwrap_or_default()
}

pub(crate) fn unpack(packed: &[u8]) -> Result<Vec<Record>, CodecError> {
    unpack_counting(packed).map(|(records, _)| records)
}

/// Also gives how many records were skipped, because they are of a later version's kinds.
pub(crate) fn unpack_counting(packed: &[u8]) -> Result<(Vec<Record>, u64), CodecError> {
    let plain = codec::decompress(packed, LARGEST)?;
    let mut reader = Reader(&plain);
    let mut records = Vec::with_capacity(RECORDS.min(plain.len() / 8));
    let mut unpacker = Unpacker::default();
    let mut skipped = 0;
    let mut micros = 0u64;
    let mut budget = limits::MESSAGE_NODES;
    while !reader.is_empty() {
        if records.len() + skipped == RECORDS {
            return Err(too_many());
        }

        micros = micros.wrapping_add(reader.number()?);
        let content = reader.sized()?;
        let record = records.push_mut(BLANK);
        record.micros = micros;
        if unpacker.read(content, &mut record.what).is_some() {
            continue;
        }

        match codec::decode_own_within(content, &mut budget) {
            Ok(what) => record.what = what,
            Err(error) if budget == 0 => return Err(error),
            Err(_) => {
                records.pop();
                skipped += 1;
            }
        }
    }
    Ok((records, skipped as u64))
}

/// Reads a block of a capture of format 1, whose records have no lengths.
pub(crate) fn unpack_format_1(packed: &[u8]) -> Result<Vec<Record>, CodecError> {
    let stepped: Vec<(u64, What)> = codec::decode_own(&codec::decompress(packed, LARGEST)?)?;
    if stepped.len() > RECORDS {
        return Err(too_many());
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
