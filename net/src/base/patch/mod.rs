//! The smallest way to turn one version of a section into the next.

pub(crate) mod delta;
mod overwrite;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::{CodecError, codec, limits};

/// Below this, zstd's own header eats the gain.
const COMPRESS_FROM: usize = 128;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Patch {
    Delta(Bytes),
    Whole(Bytes),
    CompressedDelta(Bytes),
    CompressedWhole(Bytes),
    Overwrite(Bytes),
}

impl Patch {
    pub fn between(old: &[u8], new: &Bytes) -> Self {
        let delta = Bytes::from(delta::diff(old, new));
        let mut best = Self::Delta(delta.clone());
        if delta.len() >= COMPRESS_FROM && delta.len() < new.len() / 2 {
            best = best.or_smaller(codec::compress(&delta).map(Self::CompressedDelta));
        }

        // A map that was rehashed makes a delta larger than the whole section compressed.
        if delta.len() >= new.len() || delta.len() >= COMPRESS_FROM.max(new.len() / 16) {
            best = best.or_smaller(Some(Self::whole(new)));
        }
        overwrite::diff(old, new, best.len()).map_or(best, |runs| Self::Overwrite(runs.into()))
    }

    pub fn whole(bytes: &Bytes) -> Self {
        let compressed = (bytes.len() >= COMPRESS_FROM).then(|| codec::compress(bytes)).flatten();
        Self::Whole(bytes.clone()).or_smaller(compressed.map(Self::CompressedWhole))
    }

    fn or_smaller(self, other: Option<Self>) -> Self {
        other.filter(|other| other.len() < self.len()).unwrap_or(self)
    }

    pub fn len(&self) -> usize {
        let (Self::Delta(bytes)
        | Self::Whole(bytes)
        | Self::CompressedDelta(bytes)
        | Self::CompressedWhole(bytes)
        | Self::Overwrite(bytes)) = self;
        bytes.len()
    }

    pub fn is_whole(&self) -> bool {
        matches!(self, Self::Whole(_) | Self::CompressedWhole(_))
    }

    /// As [`is_whole`](Self::is_whole), by the variant's number alone.
    pub fn is_whole_when_encoded(encoded: &[u8]) -> bool {
        matches!(encoded.first(), Some(1 | 3))
    }

    pub fn apply(&self, old: &[u8]) -> Result<Bytes, CodecError> {
        let limit = limits::SECTION_BYTES;
        match self {
            Self::Delta(delta) => delta::apply(old, delta, limit).map(Bytes::from),
            Self::Whole(bytes) if bytes.len() > limit => Err(CodecError::new("it is too large")),
            Self::Whole(bytes) => Ok(bytes.clone()),
            Self::CompressedDelta(packed) => {
                Self::Delta(codec::decompress(packed, limit)?).apply(old)
            }
            Self::CompressedWhole(packed) => codec::decompress(packed, limit),
            Self::Overwrite(runs) => overwrite::apply(old, runs).map(Bytes::from),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Random;

    #[test]
    fn a_reordered_section_falls_back_to_compression() {
        let mut entries: Vec<_> = (0..800).map(|n| (format!("flag_number_{n}"), n)).collect();
        let old = codec::encode_own(&entries);
        let mut random = Random::new(1, "order");
        entries.sort_by_cached_key(|_| random.next_u64());

        let new = codec::encode_own(&entries);
        let patch = Patch::between(&old, &new);
        assert!(patch.len() <= Patch::whole(&new).len() && patch.len() < new.len() / 2);
        assert_eq!(patch.apply(&old).unwrap(), new);
    }
}
