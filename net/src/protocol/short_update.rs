//! The commonest message, an update that changes one section, without serde's tags and lengths.
//!
//! It is a first byte that no [`FromHost`] has and that says the kind of patch, then the update's number,
//! the section's index, and the patch to the message's end.

use bytes::Bytes;

use super::messages::FromHost;
use crate::{
    base::{
        CodecError,
        codec::{
            self,
            varint::{self, Reader},
        },
        patch::Patch,
    },
    game::TypeIndex,
    replication::{Part, Update},
};

const DELTA: u8 = 0xe0;
const OVERWRITE: u8 = 0xe1;
const WHOLE: u8 = 0xe2;

impl FromHost {
    pub fn encode(&self) -> Bytes {
        let Self::Update(Update { number, parts }) = self else { return codec::encode_own(self) };
        let (tag, index, patch) = match &parts[..] {
            [Part::Section { index, patch: Patch::Delta(bytes) }] => (DELTA, index, bytes),
            [Part::Section { index, patch: Patch::Overwrite(bytes) }] => (OVERWRITE, index, bytes),
            [Part::Section { index, patch: Patch::Whole(bytes) }] => (WHOLE, index, bytes),
            _ => return codec::encode_own(self),
        };

        let mut out = vec![tag];
        varint::write(&mut out, *number);
        varint::write(&mut out, index.0.into());
        out.extend_from_slice(patch);
        out.into()
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, CodecError> {
        let patch_of = match bytes.first() {
            Some(&DELTA) => Patch::Delta,
            Some(&OVERWRITE) => Patch::Overwrite,
            Some(&WHOLE) => Patch::Whole,
            _ => return codec::decode_own(bytes),
        };

        let mut reader = Reader(&bytes[1..]);
        let number = reader.number()?;
        let index = TypeIndex(reader.number()?);
        let patch = patch_of(Bytes::copy_from_slice(reader.0));
        Ok(Self::Update(Update { number, parts: vec![Part::Section { index, patch }] }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_patch_reads_back_and_the_uncompressed_ones_are_short() {
        let kinds = [
            Patch::Delta,
            Patch::Overwrite,
            Patch::Whole,
            Patch::CompressedDelta,
            Patch::CompressedWhole,
        ];
        let encoded = kinds.map(|patch_of| {
            let parts =
                vec![Part::Section { index: TypeIndex(2), patch: patch_of(vec![8, 9].into()) }];
            let message = FromHost::Update(Update { number: 300, parts });
            assert_eq!(FromHost::decode(&message.encode()).as_ref(), Ok(&message));
            message.encode()
        });

        assert_eq!(encoded[0], [DELTA, 172, 2, 2, 8, 9][..]);
        assert_eq!(encoded.map(|bytes| bytes.len()), [6, 6, 6, 10, 10]);
    }
}
