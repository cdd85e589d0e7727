//! A fuzzer's input as edits to something sound. That gets much further than random bytes do.

/// Six bytes of input.
#[derive(Clone, Copy)]
pub(crate) struct Edit {
    /// Which of several messages or blocks it is for.
    pub part: u16,
    position: u16,
    kind: u8,
    value: u8,
}

impl Edit {
    /// All that the input holds.
    pub fn all(data: &[u8]) -> impl Iterator<Item = Self> {
        data.as_chunks().0.iter().map(|&[a, b, c, d, kind, value]| Self {
            part: u16::from_le_bytes([a, b]),
            position: u16::from_le_bytes([c, d]),
            kind,
            value,
        })
    }

    /// Most edits keep the length, so that what follows is still read.
    pub fn apply(self, bytes: &mut Vec<u8>) {
        let at = usize::from(self.position) % bytes.len().max(1);
        let one_byte = at..bytes.len().min(at + 1);
        let value = self.value;

        match self.kind % 8 {
            0 => bytes.truncate(at),
            1 => bytes.insert(at, value),
            // These are bincode's largest numbers.
            2 => _ = bytes.splice(one_byte, [253, value, 255, 255, 255, 255, 255, 255, value]),
            3 => _ = bytes.splice(one_byte, [252, value, 255, 255, 255]),
            _ => bytes[one_byte].fill(value),
        }
    }
}

/// The bytes with all the edits in the input.
pub fn damaged(bytes: &[u8], data: &[u8]) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for edit in Edit::all(data) {
        edit.apply(&mut bytes);
    }
    bytes
}
