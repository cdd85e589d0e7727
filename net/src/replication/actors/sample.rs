//! Some of the actors in a message, from which an inspector tells which of their fields cost the bytes.

use bytes::Bytes;

use crate::base::codec::varint::{self, Reader};

/// A sample ends with the actor that takes it past this.
const LARGEST: usize = 1500;

/// The payload of a trace's message about a kind of actor.
#[derive(Debug, Default)]
pub struct ActorSample(Vec<u8>);

impl ActorSample {
    /// Each actor's image as the receiver had it, and as the message left it. The first is empty
    /// if the actor went whole.
    pub fn read(payload: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
        let mut reader = Reader(payload);
        std::iter::from_fn(move || Some((reader.sized().ok()?, reader.sized().ok()?)))
    }

    pub(crate) fn add(&mut self, before: &[u8], after: &[u8]) {
        if self.0.len() < LARGEST {
            varint::write_sized(&mut self.0, before);
            varint::write_sized(&mut self.0, after);
        }
    }

    pub(crate) fn payload(&self) -> Option<Bytes> {
        (!self.0.is_empty()).then(|| Bytes::copy_from_slice(&self.0))
    }
}
