//! For `#[serde(with)]`: a number in seven bits a byte. bincode takes three bytes from 251 on, and this from 16,384.

use serde::{
    Deserializer, Serializer,
    de::{Error, SeqAccess, Visitor},
    ser::SerializeTuple,
};

use super::varint::{self, Reader};

const LONGEST: usize = 10;

pub(crate) fn serialize<S: Serializer>(
    number: &(impl Copy + Into<u64>),
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let mut bytes = Vec::new();
    varint::write(&mut bytes, (*number).into());
    let mut tuple = serializer.serialize_tuple(bytes.len())?;
    bytes.iter().try_for_each(|byte| tuple.serialize_element(byte))?;
    tuple.end()
}

struct UpToTheLastByte;

impl<'de> Visitor<'de> for UpToTheLastByte {
    type Value = Vec<u8>;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("a number")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut rest: A) -> Result<Vec<u8>, A::Error> {
        let mut bytes = Vec::new();
        while bytes.last().is_none_or(|byte| *byte >= 0x80)
            && let Some(byte) = rest.next_element()?
        {
            bytes.push(byte);
        }
        Ok(bytes)
    }
}

pub(crate) fn deserialize<'de, D: Deserializer<'de>, T: TryFrom<u64>>(
    deserializer: D,
) -> Result<T, D::Error> {
    Reader(&deserializer.deserialize_tuple(LONGEST, UpToTheLastByte)?)
        .number()
        .map_err(Error::custom)
}

#[cfg(test)]
mod tests {
    use crate::base::codec::{decode_own, encode_own};

    #[derive(Debug, PartialEq, serde::Serialize, serde::Deserialize)]
    struct Pair(#[serde(with = "super")] u64, u8);

    #[test]
    fn a_number_takes_only_its_own_bytes() {
        assert_eq!(*encode_own(&Pair(300, 7)), [172, 2, 7]);
        for pair in [0, 127, 128, u64::MAX].map(|number| Pair(number, 200)) {
            assert_eq!(decode_own::<Pair>(&encode_own(&pair)).unwrap(), pair);
        }
        assert!(decode_own::<Pair>(&[255; 12]).is_err());
    }
}
