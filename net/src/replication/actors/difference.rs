//! How an actor's image differs from an earlier one of the same length.
//!
//! The images are subtracted as two long little-endian numbers, in digits from -128 to 127. A number
//! that has changed a little then costs one digit, also when it has carried into its next byte.

use bytes::Bytes;

use crate::base::CodecError;

/// The digits that are not zero.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Difference {
    /// In rising order. Actors that move alike have the same.
    pub places: Vec<u16>,
    pub digits: Vec<u8>,
}

impl Difference {
    pub fn between(old: &[u8], new: &[u8]) -> Self {
        let mut difference = Self::default();
        let mut carry = 0;
        for ((&old, &new), place) in old.iter().zip(new).zip(0..) {
            let sum = i16::from(new) - i16::from(old) + carry;
            let digit = sum as i8;
            carry = (sum - i16::from(digit)) >> 8;

            if digit != 0 {
                difference.places.push(place);
                difference.digits.push(digit.cast_unsigned());
            }
        }
        difference
    }

    pub fn apply(&self, old: &[u8]) -> Result<Bytes, CodecError> {
        let mut new = old.to_vec();
        let mut digits = self.places.iter().zip(&self.digits).peekable();
        let mut carry = 0;
        for (byte, place) in new.iter_mut().zip(0..) {
            let digit =
                digits.next_if(|(at, _)| **at == place).map_or(0, |(_, digit)| digit.cast_signed());
            let sum = i16::from(*byte) + i16::from(digit) + carry;
            *byte = sum as u8;
            carry = sum >> 8;
        }

        if digits.next().is_some() {
            return Err(CodecError::new("a change lies outside its actor"));
        }
        Ok(new.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Random;

    #[test]
    fn any_edit_of_an_image_round_trips() {
        let mut random = Random::new(1, "images");
        for _ in 0..2000 {
            let old = random.bytes::<60>();
            let density = random.fraction().powi(3);
            let new =
                old.map(|byte| if random.chance(density) { random.below(256) as u8 } else { byte });
            assert_eq!(Difference::between(&old, &new).apply(&old).unwrap(), new[..]);
        }
    }

    #[test]
    fn a_small_step_across_a_byte_is_one_digit() {
        let [below, above] = [0xfffa_u32, 0x1_0004].map(u32::to_le_bytes);
        assert_eq!(
            Difference::between(&below, &above),
            Difference { places: vec![0], digits: vec![10] }
        );
        assert_eq!(
            Difference::between(&above, &below),
            Difference { places: vec![0], digits: vec![246] }
        );
    }
}
