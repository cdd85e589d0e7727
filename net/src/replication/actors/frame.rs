//! The datagram that carries moving actors.
//!
//! After the tick and the [progress](super::PawnProgress) of the peer's pawn come bits: a count, and that
//! many entries in the order of their ids. Neighbours are mostly alike, so an entry says only what is new.
//!
//! ```text
//! id      0 for the one after the last, or 1 and how many more are left out
//! code    0 for the last entry's, or 1 and a number: 0 for a whole image, 1 for gone,
//!         or else 1 + how many ticks old its baseline is
//! whole   the length, the bytes
//! delta   which of the frame's lists of places it has, or 0 and a new list; then a byte for each place
//! ```

use std::io;

use bitstream_io::{BigEndian, BitRead, BitReader, BitRecorder, BitWrite, BitWriter};
use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::difference::Difference;
use crate::{
    base::{CodecError, limits},
    game::ActorId,
};

/// An entry can be as short as two bits, so a frame's size alone would not bound its reader's memory.
pub(super) const MOST_ENTRIES: usize = 1024;
const WHOLE: u32 = 0;
const GONE: u32 = 1;

/// A frame goes out on every second tick: 15 a second.
pub(crate) const FRAME_TICKS: u32 = 2;

pub(crate) struct Frame {
    pub bytes: Bytes,
    pub costs: Vec<super::KindCost>,
}

/// The newest frame that a peer took, and a bit for each of the eight before it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct FrameAck {
    pub tick: u32,
    pub earlier: u8,
}

impl FrameAck {
    pub(super) fn covers(self, tick: u32) -> bool {
        match self.tick.checked_sub(tick).map(|age| age / FRAME_TICKS) {
            Some(0) => self.tick == tick,
            Some(age @ 1..=8) => self.earlier & (1 << (age - 1)) != 0,
            _ => false,
        }
    }

    pub(super) fn advance(&mut self, tick: u32) {
        let frames = (tick - self.tick) / FRAME_TICKS;
        let shifted = (u32::from(self.earlier) << 1 | 1).checked_shl(frames.saturating_sub(1));
        *self = Self { tick, earlier: shifted.unwrap_or(0) as u8 };
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Entry {
    Whole(Bytes),
    Gone,
    Delta { baseline: u32, difference: Difference },
}

impl Entry {
    /// `baseline` is an image that the peer has, with its tick.
    pub fn new(baseline: Option<&(u32, Bytes)>, image: Option<&Bytes>) -> Self {
        let Some(image) = image else { return Self::Gone };
        if let Some((baseline, old)) = baseline.filter(|(_, old)| old.len() == image.len()) {
            // A place costs about half as much as its digit, and the largest image must fit a frame.
            let difference = Difference::between(old, image);
            if difference.digits.len() * 3 / 2 < image.len() {
                return Self::Delta { baseline: *baseline, difference };
            }
        }
        Self::Whole(image.clone())
    }

    /// What it takes among entries that are all like it.
    pub fn least_bytes(&self) -> usize {
        match self {
            Self::Whole(image) => image.len(),
            Self::Gone => 0,
            Self::Delta { difference, .. } => difference.digits.len(),
        }
    }
}

/// What both ends remember from one entry of a frame to the next.
#[derive(Default)]
struct Neighbours {
    next_id: u64,
    code: u32,
    lists_of_places: Vec<Vec<u16>>,
}

type Bits = BitRecorder<u32, BigEndian>;

fn write_places(bits: &mut Bits, before: &mut Neighbours, places: &[u16]) -> io::Result<()> {
    if let Some(position) = before.lists_of_places.iter().position(|list| list == places) {
        return bits.write_unsigned_vbr::<2, u32>(position as u32 + 1);
    }

    bits.write_unsigned_vbr::<2, u32>(0)?;
    bits.write_unsigned_vbr::<4, u16>(places.len() as u16)?;
    let mut next = 0;
    for &place in places {
        bits.write_unsigned_vbr::<3, u16>(place - next)?;
        next = place + 1;
    }

    before.lists_of_places.push(places.into());
    Ok(())
}

fn write_entry(
    bits: &mut Bits,
    before: &mut Neighbours,
    tick: u32,
    id: ActorId,
    entry: &Entry,
) -> io::Result<()> {
    let left_out = u64::from(id.0) - before.next_id;
    before.next_id = u64::from(id.0) + 1;
    bits.write_bit(left_out > 0)?;
    if left_out > 0 {
        bits.write_unsigned_vbr::<4, u64>(left_out - 1)?;
    }

    let code = match entry {
        Entry::Whole(_) => WHOLE,
        Entry::Gone => GONE,
        Entry::Delta { baseline, .. } => tick - baseline + 1,
    };
    let is_new = std::mem::replace(&mut before.code, code) != code;
    bits.write_bit(is_new)?;
    if is_new {
        bits.write_unsigned_vbr::<5, u32>(code)?;
    }

    match entry {
        Entry::Whole(image) => {
            bits.write_unsigned_vbr::<7, u32>(image.len() as u32)?;
            bits.write_bytes(image)
        }
        Entry::Gone => Ok(()),
        Entry::Delta { difference, .. } => {
            write_places(bits, before, &difference.places)?;
            bits.write_bytes(&difference.digits)
        }
    }
}

/// Takes entries in the order of their ids. Also gives how many bits each took.
pub(super) fn write_entries(tick: u32, entries: &[(ActorId, &Entry)]) -> (Vec<u8>, Vec<usize>) {
    let write = || {
        let mut bits = Bits::new();
        let mut before = Neighbours::default();
        let mut sizes = Vec::new();
        bits.write_unsigned_vbr::<4, u32>(entries.len() as u32)?;
        for &(id, entry) in entries {
            let start = bits.written();
            write_entry(&mut bits, &mut before, tick, id, entry)?;
            sizes.push((bits.written() - start) as usize);
        }

        let mut writer = BitWriter::endian(Vec::new(), BigEndian);
        bits.playback(&mut writer)?;
        writer.byte_align()?;
        io::Result::Ok((writer.into_writer(), sizes))
    };
    write().expect("memory takes any bits")
}

type Source<'a> = BitReader<io::Cursor<&'a [u8]>, BigEndian>;

fn at_most<T: TryInto<usize>>(number: T, limit: usize) -> io::Result<usize> {
    let number = number.try_into().ok().filter(|number| *number <= limit);
    number.ok_or_else(|| io::Error::other("a number is too large"))
}

fn read_places(bits: &mut Source, before: &mut Neighbours) -> io::Result<Vec<u16>> {
    let list = at_most(bits.read_unsigned_vbr::<2, u32>()?, before.lists_of_places.len())?;
    if let Some(position) = list.checked_sub(1) {
        return Ok(before.lists_of_places[position].clone());
    }

    let mut places = Vec::new();
    let mut next = 0;
    for _ in 0..bits.read_unsigned_vbr::<4, u16>()? {
        let place = next + usize::from(bits.read_unsigned_vbr::<3, u16>()?);
        places.push(at_most(place, limits::MOVING_ACTOR_BYTES)? as u16);
        next = place + 1;
    }

    before.lists_of_places.push(places.clone());
    Ok(places)
}

fn read_entry(
    bits: &mut Source,
    before: &mut Neighbours,
    tick: u32,
) -> io::Result<(ActorId, Entry)> {
    let mut id = before.next_id;
    if bits.read_bit()? {
        id += u64::from(bits.read_unsigned_vbr::<4, u32>()?) + 1;
    }
    before.next_id = id + 1;
    let id = ActorId(id.try_into().map_err(io::Error::other)?);

    if bits.read_bit()? {
        before.code = bits.read_unsigned_vbr::<5, u32>()?;
    }

    let entry = match before.code {
        WHOLE => {
            let length = at_most(bits.read_unsigned_vbr::<7, u32>()?, limits::MOVING_ACTOR_BYTES)?;
            Entry::Whole(bits.read_to_vec(length)?.into())
        }
        GONE => Entry::Gone,
        code => {
            let places = read_places(bits, before)?;
            let digits = bits.read_to_vec(places.len())?;
            Entry::Delta {
                baseline: tick.wrapping_sub(code - 1),
                difference: Difference { places, digits },
            }
        }
    };
    Ok((id, entry))
}

/// Gives each entry with how many bits it took.
pub(super) fn read_entries(
    tick: u32,
    bytes: &[u8],
) -> Result<Vec<(ActorId, Entry, usize)>, CodecError> {
    let read = || {
        let mut bits = Source::new(io::Cursor::new(bytes));
        let mut before = Neighbours::default();
        let mut entries = Vec::new();
        for _ in 0..at_most(bits.read_unsigned_vbr::<4, u32>()?, MOST_ENTRIES)? {
            let start = bits.position_in_bits()?;
            let (id, entry) = read_entry(&mut bits, &mut before, tick)?;
            entries.push((id, entry, (bits.position_in_bits()? - start) as usize));
        }
        io::Result::Ok(entries)
    };
    read().map_err(|error| CodecError::new(format!("a frame of actors is unsound: {error}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn step(baseline: u32, places: &[u16]) -> Entry {
        Entry::Delta {
            baseline,
            difference: Difference { places: places.into(), digits: vec![7; places.len()] },
        }
    }

    #[test]
    fn entries_read_back_and_one_like_its_neighbour_takes_four_bits_beside_its_digits() {
        let entries = [
            (3, step(4, &[5, 8])),
            (4, step(4, &[5, 8])),
            (5, Entry::Gone),
            (900, Entry::Whole(vec![1, 2, 3].into())),
            (901, step(8, &[])),
            (u32::MAX, step(2, &[5, 8])),
        ];
        let listed = entries.each_ref().map(|(id, entry)| (ActorId(*id), entry));
        let (bytes, sizes) = write_entries(10, &listed);
        assert_eq!(sizes[1], 4 + 16);

        let expected =
            listed.iter().zip(sizes).map(|(&(id, entry), bits)| (id, entry.clone(), bits));
        assert_eq!(read_entries(10, &bytes).unwrap(), Vec::from_iter(expected));
        assert!(read_entries(10, &bytes[..bytes.len() - 1]).is_err());
    }

    #[test]
    fn the_largest_actor_fits_a_frame_however_it_changes() {
        let old = (4, Bytes::from(vec![0; limits::MOVING_ACTOR_BYTES]));
        for (changed, of) in [(1, 1), (9, 14), (2, 3), (1, 2), (1, 5)] {
            let new =
                (0..limits::MOVING_ACTOR_BYTES).map(|at| u8::from(at % of < changed)).collect();
            let (bytes, _) =
                write_entries(10, &[(ActorId(1), &Entry::new(Some(&old), Some(&new)))]);
            assert!(bytes.len() < limits::MOVING_ACTOR_BYTES + 10, "{}", bytes.len());
        }
    }

    #[test]
    fn an_ack_covers_exactly_the_frames_taken() {
        let mut ack = FrameAck::default();
        for tick in [100, 102, 108] {
            ack.advance(tick);
        }
        let covered: Vec<_> = (90..120).step_by(2).filter(|&tick| ack.covers(tick)).collect();
        assert_eq!(covered, [100, 102, 108]);
    }
}
