//! Reading a capture, a block at a time. Memory never grows with what a length claims.

use std::{
    fs::File,
    io::{BufRead, BufReader, Read},
    path::{Path, PathBuf},
};

use super::{
    CaptureError, Cause,
    format::{self, Front, Header},
};
use crate::{
    codec, limits,
    trace::{Batch, block},
};

/// An open capture. Call [`next_batch`](Self::next_batch) until it gives none.
pub struct Reader {
    path: PathBuf,
    blocks: Blocks,
    header: Header,
    length: u64,
    batches: u64,
    has_ended: bool,
}

struct Blocks {
    file: BufReader<File>,
    position: u64,
}

impl Blocks {
    fn read(&mut self, length: usize) -> Result<Vec<u8>, Cause> {
        let mut bytes = Vec::new();
        self.position += self.file.by_ref().take(length as u64).read_to_end(&mut bytes)? as u64;
        Ok(bytes)
    }

    /// After a power cut, a file's end can read as zeros.
    fn is_blank_from_here(&mut self) -> Result<bool, Cause> {
        for byte in self.file.by_ref().bytes() {
            if byte? != 0 {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The next block's kind and content, or none where the file is cut short.
    fn next(&mut self) -> Result<Option<(u8, Vec<u8>)>, Cause> {
        let at = self.position;
        let damaged = |how: &str| Err(Cause::Damaged { at, how: how.into() });
        let Ok(front) = Front::try_from(self.read(size_of::<Front>())?) else { return Ok(None) };
        let Some((kind, length, checksum)) = format::read_front(front) else {
            return if front.ends_with(&[0]) && self.is_blank_from_here()? {
                Ok(None)
            } else {
                damaged("no block starts there")
            };
        };
        if length as usize > block::LARGEST {
            return damaged("a block is too large");
        }
        let content = self.read(length as usize)?;
        match format::checksum(&content) == checksum {
            true => Ok(Some((kind, content))),
            false
                if content.len() < length as usize
                    || (content.ends_with(&[0]) && self.is_blank_from_here()?) =>
            {
                Ok(None)
            }
            false => damaged("a block fails its checksum"),
        }
    }

    fn header(&mut self) -> Result<Header, Cause> {
        let signature = self.read(format::SIGNATURE.len())?;
        if !format::SIGNATURE.starts_with(&signature) {
            return Err(Cause::Foreign);
        }
        match self.read(2)?.try_into().map(u16::from_le_bytes).map_err(|_| Cause::Empty)? {
            format::FORMAT => {}
            0 => return Err(Cause::Foreign),
            newer => return Err(Cause::TooNew(newer)),
        }
        let at = self.position;
        let damaged = |how: &dyn ToString| Cause::Damaged { at, how: how.to_string() };
        let (format::HEADER, content) = self.next()?.ok_or(Cause::Empty)? else {
            return Err(damaged(&"its first block is no header"));
        };
        let header: Header = codec::decompress(&content, block::LARGEST)
            .and_then(|plain| codec::decode_own(&plain))
            .map_err(|error| damaged(&error))?;
        if header.manifest.types.len() > limits::DECLARED_TYPES {
            Err(damaged(&"its game declares too many types"))
        } else {
            Ok(header)
        }
    }
}

impl Reader {
    /// Opens a capture and reads its description of the game.
    pub fn open(path: &Path) -> Result<Self, CaptureError> {
        let open = || {
            let file = File::open(path)?;
            let (length, mut blocks) =
                (file.metadata()?.len(), Blocks { file: BufReader::new(file), position: 0 });
            Ok(Self {
                path: path.into(),
                header: blocks.header()?,
                blocks,
                length,
                batches: 0,
                has_ended: false,
            })
        };
        open().map_err(|cause: Cause| cause.at(path))
    }

    /// The next records, as a live session would give them. The first batch has none.
    pub fn next_batch(&mut self) -> Result<Option<Batch>, CaptureError> {
        let records = if self.batches == 0 {
            Some(Vec::new())
        } else {
            self.next_records().map_err(|cause| cause.at(&self.path))?
        };
        self.batches += 1;
        let Header { viewpoint, manifest } = self.header.clone();
        Ok(records.map(|records| Batch {
            restarted: self.batches == 1,
            viewpoint,
            manifest,
            records,
        }))
    }

    fn next_records(&mut self) -> Result<Option<Vec<crate::trace::Record>>, Cause> {
        let at = self.blocks.position;
        let damaged = |how: String| Cause::Damaged { at, how };
        match self.blocks.next()? {
            Some((format::RECORDS, content)) => {
                block::unpack(&content).map(Some).map_err(|error| damaged(error.to_string()))
            }
            Some((format::END, _)) if self.blocks.file.fill_buf()?.is_empty() => {
                self.has_ended = true;
                Ok(None)
            }
            Some((format::END, _)) => Err(damaged("there is more after its end".into())),
            Some((kind, _)) => Err(damaged(format!("no block is of kind {kind}"))),
            None => Ok(None),
        }
    }

    /// How much of the file has been read, from 0 to 1.
    pub fn progress(&self) -> f32 {
        (self.blocks.position as f64 / self.length.max(1) as f64).min(1.0) as f32
    }

    /// Once every batch has been read: whether the file lacks its end, because its writer crashed,
    /// ran out of disk, or is still going.
    pub fn is_truncated(&self) -> bool {
        !self.has_ended
    }

    /// The part of the file that has not been read.
    pub(super) fn into_rest(self) -> impl Read {
        self.blocks.file
    }
}
