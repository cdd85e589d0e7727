//! The bytes of one TCP connection, as they cross one QUIC stream after another.
//!
//! Each end keeps what it has sent until the other has handed that to its program. On a new stream it
//! sends all of that again, and the other skips what it has. Since only a window's worth is ever
//! unconfirmed, a stream is always read, and a program that does not read stops only its own writer.
//! The window becomes wide once both ends have said that they have the memory for it.
//!
//! ```text
//! data: 0, length (2), bytes     from here: 1, position (8)     delivered: 2, position (8)
//! the end: 3                     the end is delivered: 4        my program takes no more: 5
//! I take a wide window: 6
//! ```

use std::collections::VecDeque;

pub(crate) const WINDOW_BYTES: usize = 512 << 10;
pub(crate) const WIDE_WINDOW_BYTES: usize = 3 << 20;
const LONGEST_DATA: usize = u16::MAX as usize;
/// Less than this is confirmed only now and then, to save a quiet game's packets.
const WORTH_CONFIRMING: u64 = WINDOW_BYTES as u64 / 8;

const DATA: u8 = 0;
const FROM_HERE: u8 = 1;
const DELIVERED: u8 = 2;
const END: u8 = 3;
const END_DELIVERED: u8 = 4;
const STOP: u8 = 5;
const WIDE: u8 = 6;

/// The peer has broken the rules above.
#[derive(Debug, PartialEq, Eq)]
pub(in crate::io::tunnel) struct Violation;

/// What starts afresh with each stream.
#[derive(Default)]
struct OnStream {
    sent: u64,
    confirmed: Option<u64>,
    has_sent_end: bool,
    has_confirmed_end: bool,
    has_sent_stop: bool,
    has_sent_wide: bool,
    /// The position of the next byte that arrives.
    read: u64,
    header: Vec<u8>,
    data_left: usize,
}

#[derive(Default)]
pub(in crate::io::tunnel) struct Transfer {
    unconfirmed: VecDeque<u8>,
    /// The position of the first of those.
    confirmed: u64,
    has_ended: bool,
    is_end_confirmed: bool,

    undelivered: VecDeque<u8>,
    /// The position of the first of those.
    delivered: u64,
    has_peer_ended: bool,
    is_end_delivered: bool,
    /// This end's program takes no more.
    is_deaf: bool,

    is_wide: bool,
    is_peer_wide: bool,
    stream: OnStream,
}

fn window(is_wide: bool) -> usize {
    if is_wide { WIDE_WINDOW_BYTES } else { WINDOW_BYTES }
}

impl Transfer {
    pub fn begin_stream(&mut self) {
        self.stream = OnStream::default();
    }

    /// How much may be read from the program now.
    pub fn room(&self) -> usize {
        let window = window(self.is_wide && self.is_peer_wide);
        if self.has_ended { 0 } else { window - self.unconfirmed.len() }
    }

    pub fn widen(&mut self) {
        self.is_wide = true;
    }

    pub fn is_wide(&self) -> bool {
        self.is_wide
    }

    /// The bytes that have reached a program, both ways.
    pub fn carried(&self) -> u64 {
        self.confirmed + self.delivered
    }

    pub fn take_from_program(&mut self, bytes: &[u8]) {
        self.unconfirmed.extend(bytes);
    }

    pub fn note_program_ended(&mut self) {
        self.has_ended = true;
    }

    pub fn for_program(&self) -> &[u8] {
        self.undelivered.as_slices().0
    }

    pub fn note_delivered(&mut self, length: usize) {
        self.undelivered.drain(..length);
        self.delivered += length as u64;
    }

    pub fn note_program_deaf(&mut self) {
        self.is_deaf = true;
        self.note_delivered(self.undelivered.len());
    }

    /// Is true once, when the program is to be told that no more will come.
    pub fn take_end(&mut self) -> bool {
        let is_due = self.has_peer_ended && self.undelivered.is_empty() && !self.is_end_delivered;
        self.is_end_delivered |= is_due;
        is_due
    }

    pub fn has_program_ended(&self) -> bool {
        self.has_ended
    }

    pub fn is_end_delivered(&self) -> bool {
        self.is_end_delivered
    }

    pub fn awaits_the_peer(&self) -> bool {
        !self.unconfirmed.is_empty() || (self.has_ended && !self.is_end_confirmed)
    }

    pub fn is_finished(&self) -> bool {
        self.is_end_confirmed && self.stream.has_confirmed_end
    }

    /// Adds the frames that are due to `wire`, and gives how many of the program's bytes are in them.
    pub fn write_frames(&mut self, wire: &mut Vec<u8>, confirms_any: bool) -> usize {
        let stream = &mut self.stream;
        let least = if confirms_any { 1 } else { WORTH_CONFIRMING };
        if stream.confirmed.is_none_or(|confirmed| self.delivered - confirmed >= least) {
            stream.confirmed = Some(self.delivered);
            wire.push(DELIVERED);
            wire.extend(self.delivered.to_le_bytes());
        }
        if stream.sent < self.confirmed {
            stream.sent = self.confirmed;
            wire.push(FROM_HERE);
            wire.extend(self.confirmed.to_le_bytes());
        }

        let start = (stream.sent - self.confirmed) as usize;
        let length = (self.unconfirmed.len() - start).min(LONGEST_DATA);
        if length > 0 {
            stream.sent += length as u64;
            wire.push(DATA);
            wire.extend((length as u16).to_le_bytes());
            wire.extend(self.unconfirmed.range(start..start + length));
        }

        let is_all_sent = self.has_ended && start + length == self.unconfirmed.len();
        for (is_due, is_sent, tag) in [
            (is_all_sent, &mut stream.has_sent_end, END),
            (self.is_deaf, &mut stream.has_sent_stop, STOP),
            (self.is_wide, &mut stream.has_sent_wide, WIDE),
            (self.is_end_delivered, &mut stream.has_confirmed_end, END_DELIVERED),
        ] {
            if is_due && !std::mem::replace(is_sent, true) {
                wire.push(tag);
            }
        }
        length
    }

    /// Takes the stream's next bytes, and gives how many of them were the far program's.
    pub fn read_frames(&mut self, mut bytes: &[u8]) -> Result<usize, Violation> {
        let mut data_bytes = 0;
        while let Some((&first, rest)) = bytes.split_first() {
            if self.stream.data_left == 0 {
                self.stream.header.push(first);
                self.read_header()?;
                bytes = rest;
            } else {
                let (data, rest) = bytes.split_at(self.stream.data_left.min(bytes.len()));
                self.read_data(data)?;
                data_bytes += data.len();
                bytes = rest;
            }
        }
        Ok(data_bytes)
    }

    fn received(&self) -> u64 {
        self.delivered + self.undelivered.len() as u64
    }

    fn read_data(&mut self, data: &[u8]) -> Result<(), Violation> {
        let known = (self.received() - self.stream.read).min(data.len() as u64);
        let new = &data[known as usize..];
        let room =
            if self.has_peer_ended { 0 } else { window(self.is_wide) - self.undelivered.len() };
        if new.len() > room {
            return Err(Violation);
        }

        self.stream.read += data.len() as u64;
        self.stream.data_left -= data.len();
        if self.is_deaf {
            self.delivered += new.len() as u64;
        } else {
            self.undelivered.extend(new);
        }
        Ok(())
    }

    /// Acts on the header, if it is whole.
    fn read_header(&mut self) -> Result<(), Violation> {
        let header = &self.stream.header[..];
        let position = header[1..].try_into().ok().map(u64::from_le_bytes);
        match (header, position) {
            (&[DATA, low, high], _) => {
                self.stream.data_left = u16::from_le_bytes([low, high]).into();
            }
            ([FROM_HERE, ..], Some(position)) if position <= self.received() => {
                self.stream.read = position;
            }
            ([DELIVERED, ..], Some(position)) => self.confirm(position)?,
            ([END], _) if self.stream.read == self.received() => self.has_peer_ended = true,
            ([END_DELIVERED], _) if self.has_ended => {
                self.confirm(self.confirmed + self.unconfirmed.len() as u64)?;
                self.is_end_confirmed = true;
            }
            ([STOP], _) => self.has_ended = true,
            ([WIDE], _) => self.is_peer_wide = true,
            ([DATA | FROM_HERE | DELIVERED, ..], None) => return Ok(()),
            _ => return Err(Violation),
        }
        self.stream.header.clear();
        Ok(())
    }

    fn confirm(&mut self, position: u64) -> Result<(), Violation> {
        let length = position.saturating_sub(self.confirmed);
        if length > self.unconfirmed.len() as u64 {
            return Err(Violation);
        }

        self.unconfirmed.drain(..length as usize);
        self.confirmed += length;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const TOTAL: usize = 3 * WINDOW_BYTES / 2;

    /// One end, with its program and the bytes that it has put on the stream.
    #[derive(Default)]
    struct End {
        transfer: Transfer,
        written: usize,
        read: Vec<u8>,
        wire: Vec<u8>,
    }

    fn content(range: std::ops::Range<usize>) -> Vec<u8> {
        range.map(|at| (at % 251) as u8).collect()
    }

    fn step(own: &mut End, other: &mut End, action: u8, amount: usize) {
        match action {
            0 => {
                let length = amount.min(own.transfer.room()).min(TOTAL - own.written);
                own.transfer.take_from_program(&content(own.written..own.written + length));
                own.written += length;
                if own.written == TOTAL {
                    own.transfer.note_program_ended();
                }
            }
            1 => _ = own.transfer.write_frames(&mut own.wire, amount.is_multiple_of(2)),
            2 => {
                let bytes: Vec<_> = own.wire.drain(..amount.min(own.wire.len())).collect();
                other.transfer.read_frames(&bytes).unwrap();
            }
            3 => {
                let length = amount.min(own.transfer.for_program().len());
                own.read.extend(&own.transfer.for_program()[..length]);
                own.transfer.note_delivered(length);
                own.transfer.take_end();
            }
            _ => {
                for end in [own, other] {
                    end.wire.clear();
                    end.transfer.begin_stream();
                }
            }
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(40))]

        #[test]
        fn no_byte_is_lost_or_doubled_wherever_a_stream_breaks(
            steps in prop::collection::vec((any::<bool>(), 0..21u8, 0..18u32), 0..600),
        ) {
            let [mut a, mut b] = [End::default(), End::default()];
            for (is_a, action, power) in steps {
                let (own, other) = if is_a { (&mut a, &mut b) } else { (&mut b, &mut a) };
                step(own, other, action / 5, 1 << power);
            }
            for action in (0..4).cycle().take(200) {
                step(&mut a, &mut b, action, 1 << 17);
                step(&mut b, &mut a, action, 1 << 17);
            }

            prop_assert!(a.transfer.is_finished() && b.transfer.is_finished());
            prop_assert!(a.read == content(0..TOTAL) && b.read == a.read);
        }

        #[test]
        fn what_a_peer_sends_keeps_the_positions_in_order(
            bytes in prop::collection::vec(0..8u8, 0..200),
        ) {
            let mut transfer = Transfer::default();
            transfer.take_from_program(b"abc");
            for byte in bytes {
                if transfer.read_frames(&[byte]).is_err() {
                    break;
                }
                transfer.write_frames(&mut Vec::new(), true);
                prop_assert!(transfer.stream.read <= transfer.received() && transfer.confirmed <= 3);
            }
        }
    }

    #[test]
    fn the_window_is_wide_only_once_both_ends_have_said_so() {
        let [mut a, mut b] = [Transfer::default(), Transfer::default()];
        let mut wire = Vec::new();
        a.widen();
        a.write_frames(&mut wire, false);
        b.read_frames(&wire).unwrap();
        assert_eq!([a.room(), b.room()], [WINDOW_BYTES; 2]);

        wire.clear();
        b.widen();
        b.write_frames(&mut wire, false);
        a.read_frames(&wire).unwrap();
        assert_eq!([a.room(), b.room()], [WIDE_WINDOW_BYTES; 2]);
    }

    #[test]
    fn a_peer_that_overruns_the_window_is_refused() {
        let frame = [&[DATA, 0, 0x80][..], &[7; 0x8000]].concat();
        let mut transfer = Transfer::default();
        assert_eq!(transfer.read_frames(&frame.repeat(16)), Ok(WINDOW_BYTES));
        assert_eq!(transfer.read_frames(&frame), Err(Violation));
    }
}
