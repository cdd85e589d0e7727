//! A full block of the trace. It never changes, so readers and observers share it.

use bytes::Bytes;

use super::{Record, block};

/// What is private is packed apart, so that the rest can go to an observer as it is.
#[derive(Clone)]
pub(super) struct Sealed {
    /// The number of its first record.
    pub first: u64,
    pub len: usize,
    pub redacted: Bytes,
    /// The records that differ from their redacted form.
    private: Bytes,
    private_positions: Bytes,
}

impl Sealed {
    pub fn pack(first: u64, records: &[Record]) -> Self {
        let mut redacted = records.to_vec();
        let mut private = Vec::new();
        let mut private_positions = Vec::new();
        for (record, position) in redacted.iter_mut().zip(0_u16..) {
            if let Some(public) = record.redacted() {
                private.push(std::mem::replace(record, public));
                private_positions.extend(position.to_le_bytes());
            }
        }

        Self {
            first,
            len: records.len(),
            redacted: block::pack(&redacted),
            private: if private.is_empty() { Bytes::new() } else { block::pack(&private) },
            private_positions: private_positions.into(),
        }
    }

    /// Keeps a block as an observer was sent it.
    pub fn adopt(first: u64, len: usize, packed: Bytes) -> Self {
        Self {
            first,
            len,
            redacted: packed,
            private: Bytes::new(),
            private_positions: Bytes::new(),
        }
    }

    pub fn unpack(&self) -> Vec<Record> {
        let mut records = block::unpack(&self.redacted).unwrap_or_default();
        if self.private.is_empty() {
            return records;
        }

        let (positions, _) = self.private_positions.as_chunks();
        for (&position, private) in
            positions.iter().zip(block::unpack(&self.private).unwrap_or_default())
        {
            if let Some(record) = records.get_mut(usize::from(u16::from_le_bytes(position))) {
                *record = private;
            }
        }
        records
    }

    pub fn bytes(&self) -> usize {
        self.redacted.len() + self.private.len() + self.private_positions.len()
    }
}
