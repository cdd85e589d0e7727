//! LEB128 numbers, for the hand-packed formats: frame lengths, deltas and actor frames.

use crate::base::CodecError;

pub(crate) fn write(out: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

pub(crate) fn write_signed(out: &mut Vec<u8>, value: i64) {
    write(out, ((value << 1) ^ (value >> 63)) as u64);
}

/// A cursor over untrusted bytes.
pub(crate) struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn bytes(&mut self, count: usize) -> Result<&'a [u8], CodecError> {
        let (head, rest) =
            self.0.split_at_checked(count).ok_or_else(|| CodecError::new("the bytes end early"))?;
        self.0 = rest;
        Ok(head)
    }

    pub fn byte(&mut self) -> Result<u8, CodecError> {
        Ok(self.bytes(1)?[0])
    }

    #[inline]
    pub fn number<T: TryFrom<u64>>(&mut self) -> Result<T, CodecError> {
        let mut value = 0u64;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return T::try_from(value).map_err(|_| CodecError::new("a number is too large"));
            }
        }
        Err(CodecError::new("a number is too long"))
    }

    pub fn signed(&mut self) -> Result<i64, CodecError> {
        let value: u64 = self.number()?;
        Ok((value >> 1) as i64 ^ -((value & 1) as i64))
    }

    /// Bytes that follow their length.
    #[inline]
    pub fn sized(&mut self) -> Result<&'a [u8], CodecError> {
        let count = self.number()?;
        self.bytes(count)
    }
}

pub(crate) fn write_sized(out: &mut Vec<u8>, bytes: &[u8]) {
    write(out, bytes.len() as u64);
    out.extend_from_slice(bytes);
}
