//! Messages on a stream: each is its length, then its bytes.

use bytes::{Buf, Bytes, BytesMut};

use crate::base::codec::varint::{self, Reader};

pub(crate) fn frame(message: &[u8]) -> Bytes {
    let mut out = Vec::with_capacity(message.len() + 4);
    varint::write_sized(&mut out, message);
    out.into()
}

/// How many bytes a message of this size takes on a stream.
pub(crate) fn framed_len(message_len: usize) -> usize {
    message_len + message_len.max(1).ilog2() as usize / 7 + 1
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("a message is larger than the limit of {0} bytes")]
pub(crate) struct TooLarge(usize);

/// Cuts a stream into messages. Memory grows with what has come, not with what a length claims.
pub(crate) struct Deframer {
    buffer: BytesMut,
    limit: usize,
}

impl Deframer {
    pub fn new(limit: usize) -> Self {
        Self { buffer: BytesMut::new(), limit }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.buffer.extend_from_slice(bytes);
    }

    pub fn next(&mut self) -> Result<Option<Bytes>, TooLarge> {
        const LONGEST_LENGTH: usize = 5;
        let mut reader = Reader(&self.buffer);
        let length = match reader.number::<usize>() {
            Ok(length) if length <= self.limit => length,
            Err(_) if self.buffer.len() < LONGEST_LENGTH => return Ok(None),
            _ => return Err(TooLarge(self.limit)),
        };
        if reader.0.len() < length {
            return Ok(None);
        }

        self.buffer.advance(self.buffer.len() - reader.0.len());
        Ok(Some(self.buffer.split_to(length).freeze()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn messages_survive_being_cut_anywhere() {
        let messages = [vec![], vec![1; 127], vec![2; 128], vec![3; 20_000]];
        let mut deframer = Deframer::new(20_000);
        let mut got = Vec::new();
        for byte in messages.iter().flat_map(|message| frame(message)) {
            deframer.push(&[byte]);
            got.extend(deframer.next().unwrap());
        }

        assert_eq!(got, messages);
        assert!(messages.iter().all(|message| frame(message).len() == framed_len(message.len())));
    }

    #[test]
    fn an_oversized_message_is_refused_at_its_length() {
        let mut deframer = Deframer::new(1000);
        deframer.push(&frame(&[0; 1001])[..2]);
        assert_eq!(deframer.next(), Err(TooLarge(1000)));
    }
}
