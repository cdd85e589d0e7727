//! The datagram that carries moving actors.
//!
//! After the tick and the [progress](super::PawnProgress) of the peer's pawn come entries. Each has an actor's id and
//! a code: 0 for a whole image, 1 for gone, or else 1 + how many ticks old its baseline is.

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use crate::{
    base::{
        CodecError,
        codec::varint::{self, Reader},
        limits,
    },
    game::ActorId,
};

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

pub(super) enum Entry<'a> {
    Whole(&'a [u8]),
    Gone,
    Delta { baseline: u32, runs: &'a [u8] },
}

// A delta is a list of runs of changed bytes. A run's first byte holds how many bytes to skip
// (4 bits), how many follow (3 bits), and whether it is the last (1 bit).
const LONGEST_SKIP: usize = 15;
const LONGEST_RUN: usize = 7;

pub(super) fn write_entry(
    id: ActorId,
    tick: u32,
    baseline: Option<&(u32, Bytes)>,
    image: Option<&Bytes>,
) -> Vec<u8> {
    let mut out = Vec::new();
    varint::write(&mut out, id.0.into());
    match (image, baseline) {
        (None, _) => out.push(1),
        (Some(image), Some((then, old))) if old.len() == image.len() => {
            varint::write(&mut out, u64::from(tick - then) + 1);
            write_runs(&mut out, old, image);
        }
        (Some(image), _) => {
            out.push(0);
            varint::write_sized(&mut out, image);
        }
    }
    out
}

fn write_runs(out: &mut Vec<u8>, old: &[u8], new: &[u8]) {
    let differs = |at: &usize| old[*at] != new[*at];
    let end = (0..new.len()).rfind(differs).map_or(0, |last| last + 1);
    let mut at = 0;
    loop {
        let skip = (at..end).take(LONGEST_SKIP).take_while(|at| !differs(at)).count();
        let start = at + skip;
        let length = (start..end).take(LONGEST_RUN).take_while(differs).count();
        at = start + length;
        out.push((skip << 4 | length << 1 | usize::from(at == end)) as u8);
        out.extend_from_slice(&new[start..at]);

        if at == end {
            return;
        }
    }
}

pub(super) fn read_entry<'a>(
    reader: &mut Reader<'a>,
    tick: u32,
) -> Result<(ActorId, Entry<'a>), CodecError> {
    let id = ActorId(reader.number()?);
    let entry = match reader.number::<u32>()? {
        0 => Entry::Whole(reader.sized()?),
        1 => Entry::Gone,
        code => {
            let all = reader.0;
            while {
                let head = reader.byte()?;
                reader.bytes(usize::from(head >> 1 & 7))?;
                head & 1 == 0
            } {}

            let runs = &all[..all.len() - reader.0.len()];
            Entry::Delta { baseline: tick.wrapping_sub(code - 1), runs }
        }
    };

    match entry {
        Entry::Whole(image) if image.len() > limits::MOVING_ACTOR_BYTES => {
            Err(CodecError::new("a moving actor is too large"))
        }
        entry => Ok((id, entry)),
    }
}

pub(super) fn apply_runs(old: &[u8], runs: &[u8]) -> Result<Bytes, CodecError> {
    let mut new = old.to_vec();
    let mut reader = Reader(runs);
    let mut at = 0;
    while !reader.is_empty() {
        let head = usize::from(reader.byte()?);
        let start = at + (head >> 4);
        let run = reader.bytes(head >> 1 & 7)?;
        at = start + run.len();
        let target =
            new.get_mut(start..at).ok_or_else(|| CodecError::new("a run is out of range"))?;
        target.copy_from_slice(run);
    }
    Ok(new.into())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Random;

    #[test]
    fn any_edit_of_an_image_round_trips() {
        let mut random = Random::new(1, "images");
        for _ in 0..500 {
            let old = random.bytes::<60>();
            let density = random.fraction().powi(3);
            let new = old.map(|byte| byte ^ u8::from(random.chance(density)));
            let baseline = (4, Bytes::copy_from_slice(&old));
            let entry =
                write_entry(ActorId(3), 10, Some(&baseline), Some(&Bytes::copy_from_slice(&new)));
            let (_, Entry::Delta { baseline: 4, runs }) =
                read_entry(&mut Reader(&entry), 10).unwrap()
            else {
                panic!("equal lengths make a delta");
            };
            assert_eq!(apply_runs(&old, runs).unwrap(), new[..]);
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
