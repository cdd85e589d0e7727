//! Reading a capture, a block at a time. Memory never grows with what a length claims.

use std::{
    fs::File,
    io::{BufReader, Read},
    ops::Range,
    path::{Path, PathBuf},
};

use super::{
    CaptureError, Cause,
    format::{self, Front, Header},
};
use crate::{
    base::CodecError,
    trace::{Batch, Mark, Record, What, block},
};

/// Damage past this many places is counted with the last.
const GAPS_LISTED: usize = 1024;

/// An open capture. Call [`next_batch`](Self::next_batch) until it gives none.
pub struct Reader {
    path: PathBuf,
    blocks: Blocks,
    pub(super) header: Header,
    length: u64,
    batches: u64,
    has_ended: bool,
    latest_micros: u64,
    gaps: Vec<Gap>,
    skipped: u64,
}

/// A damaged part of a capture, whose records are missing.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Gap {
    /// Where it is in the file.
    pub bytes: Range<u64>,
    /// The time of the last record before it.
    pub from_micros: u64,
    /// The time of the first record after it, if any follows.
    pub to_micros: Option<u64>,
}

impl Gap {
    /// Damage after which nothing can be read.
    pub fn to_the_end(bytes: Range<u64>, from_micros: u64) -> Self {
        Self { bytes, from_micros, to_micros: None }
    }
}

impl std::fmt::Display for Gap {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let seconds = |micros: u64| format!("{:.2} s", micros as f64 / 1e6);
        write!(
            formatter,
            "Bytes {} to {} are damaged, so the records from {} to {} are missing.",
            self.bytes.start,
            self.bytes.end,
            seconds(self.from_micros),
            self.to_micros.map_or("the end".into(), seconds)
        )
    }
}

enum Block {
    Whole {
        kind: u8,
        content: Vec<u8>,
    },
    Damaged(&'static str),
    /// The file ends here, or in the middle of a block.
    Absent,
}

struct Blocks {
    file: BufReader<File>,
    position: u64,
    /// The front that a search through damage has found and read.
    found: Option<Front>,
}

impl Blocks {
    fn read(&mut self, length: usize) -> Result<Vec<u8>, Cause> {
        let mut bytes = Vec::new();
        self.position += self.file.by_ref().take(length as u64).read_to_end(&mut bytes)? as u64;
        Ok(bytes)
    }

    /// Where the next block starts.
    fn start_of_next(&self) -> u64 {
        self.position - self.found.map_or(0, |front| front.len() as u64)
    }

    /// Reads on to the next sound front. Returns whether there were only zeros up to the file's
    /// end, which is what a power cut can leave.
    fn skip_damage(&mut self, mut window: Front) -> Result<bool, Cause> {
        let mut is_blank = window.ends_with(&[0]);
        for byte in self.file.by_ref().bytes() {
            let byte = byte?;
            self.position += 1;
            is_blank &= byte == 0;
            window.rotate_left(1);
            window[size_of::<Front>() - 1] = byte;

            if format::read_front(window).is_some() {
                self.found = Some(window);
                return Ok(false);
            }
        }
        Ok(is_blank)
    }

    fn next(&mut self) -> Result<Block, Cause> {
        let front = match self.found.take() {
            Some(front) => front,
            None => match Front::try_from(self.read(size_of::<Front>())?) {
                Ok(front) => front,
                Err(_) => return Ok(Block::Absent),
            },
        };
        let sound =
            format::read_front(front).filter(|(_, length, _)| *length as usize <= block::LARGEST);
        let Some((kind, length, checksum)) = sound else {
            let is_blank = self.skip_damage(front)?;
            return Ok(if is_blank {
                Block::Absent
            } else {
                Block::Damaged("no block starts there")
            });
        };

        let content = self.read(length as usize)?;
        if content.len() < length as usize {
            return Ok(Block::Absent);
        }
        if format::checksum(&content) == checksum {
            return Ok(Block::Whole { kind, content });
        }
        let is_blank = self.skip_damage(Front::default())? && content.ends_with(&[0]);
        Ok(if is_blank { Block::Absent } else { Block::Damaged("a block fails its checksum") })
    }

    fn header(&mut self) -> Result<Header, Cause> {
        let signature = self.read(format::SIGNATURE.len())?;
        if !format::SIGNATURE.starts_with(&signature) {
            return Err(Cause::Foreign);
        }

        match self.read(2)?.try_into().map(u16::from_le_bytes).map_err(|_| Cause::Empty)? {
            1..=format::FORMAT => {}
            0 => return Err(Cause::Foreign),
            newer => return Err(Cause::TooNew(newer)),
        }

        let at = self.position;
        let damaged = |how: &dyn ToString| Cause::Damaged { at, how: how.to_string() };
        let content = match self.next()? {
            Block::Whole { kind: format::HEADER, content } => content,
            Block::Whole { .. } => return Err(damaged(&"its first block is no header")),
            Block::Damaged(how) => return Err(damaged(&how)),
            Block::Absent => return Err(Cause::Empty),
        };

        format::read_header(&content).map_err(|error| damaged(&error))
    }
}

impl Reader {
    /// Opens a capture and reads its description of the game.
    pub fn open(path: &Path) -> Result<Self, CaptureError> {
        let open = || {
            let file = File::open(path)?;
            let length = file.metadata()?.len();
            let mut blocks = Blocks { file: BufReader::new(file), position: 0, found: None };
            Ok(Self {
                path: path.into(),
                header: blocks.header()?,
                blocks,
                length,
                batches: 0,
                has_ended: false,
                latest_micros: 0,
                gaps: Vec::new(),
                skipped: 0,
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
            history: Default::default(),
            records,
        }))
    }

    fn next_records(&mut self) -> Result<Option<Vec<Record>>, Cause> {
        let mut damaged_from = None;
        loop {
            let at = self.blocks.start_of_next();
            let records = match self.blocks.next()? {
                Block::Absent => None,
                Block::Whole { kind: format::END, .. } => {
                    self.has_ended = true;
                    if let Some(from) = damaged_from.take() {
                        self.note_gap(from..at, None);
                    }
                    continue;
                }
                Block::Whole { kind, content }
                    if !self.has_ended
                        && let Ok(records) = self.take_block(kind, &content) =>
                {
                    if records.is_empty() && damaged_from.is_none() {
                        continue;
                    }
                    Some(records)
                }
                Block::Whole { .. } | Block::Damaged(_) => {
                    damaged_from.get_or_insert(at);
                    continue;
                }
            };

            let Some(mut records) = records else {
                if let Some(from) = damaged_from {
                    self.note_gap(from..self.blocks.position, None);
                }
                return Ok(None);
            };
            if let Some(from) = damaged_from {
                self.note_gap(from..at, records.first().map(|record| record.micros));
                let what = What::Mark { peer: None, mark: Mark::Damaged };
                records.insert(0, Record { micros: self.latest_micros, what });
            }
            self.latest_micros = records.last().map_or(self.latest_micros, |record| record.micros);
            return Ok(Some(records));
        }
    }

    /// Gives the block's records, which for most kinds of block are none.
    fn take_block(&mut self, kind: u8, content: &[u8]) -> Result<Vec<Record>, CodecError> {
        match kind {
            format::RECORDS_OF_FORMAT_1 => return block::unpack_format_1(content),
            format::RECORDS => {
                let (records, skipped) = block::unpack_counting(content)?;
                self.skipped += skipped;
                return Ok(records);
            }
            format::HEADER => self.header.manifest = format::read_header(content)?.manifest,
            _ => self.skipped += 1,
        }
        Ok(Vec::new())
    }

    /// How many records and blocks have been passed over so far because a later version wrote them.
    pub fn skipped(&self) -> u64 {
        self.skipped
    }

    fn note_gap(&mut self, bytes: Range<u64>, to_micros: Option<u64>) {
        if let Some(last) = self.gaps.get_mut(GAPS_LISTED - 1) {
            last.bytes.end = bytes.end;
            last.to_micros = to_micros;
        } else {
            self.gaps.push(Gap { bytes, from_micros: self.latest_micros, to_micros });
        }
    }

    /// The damaged parts that have been passed over so far.
    pub fn gaps(&self) -> &[Gap] {
        &self.gaps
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        base::codec::{self, varint},
        game::Game,
    };

    #[test]
    fn records_and_blocks_of_a_later_version_are_skipped_and_are_no_damage() {
        let bookmark = What::Mark { peer: None, mark: Mark::Bookmark("here".into()) };
        let known = codec::encode_own(&bookmark);
        let unknown_kind = [200, 1, 2, 3];
        let mut records = Vec::new();
        for content in [&known[..], &unknown_kind, &known] {
            varint::write(&mut records, 10);
            varint::write_sized(&mut records, content);
        }

        let game = Game::builder("game", "1").build().unwrap();
        let header = Header { viewpoint: Default::default(), manifest: game.manifest().clone() };
        let bytes = [
            format::start(&header),
            format::block(200, b"a later kind of block"),
            format::block(format::RECORDS, &codec::compress(&records).unwrap()),
            format::block(format::END, &[]),
        ];
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes.concat()).unwrap();

        let mut reader = Reader::open(file.path()).unwrap();
        let mut read = Vec::new();
        while let Some(batch) = reader.next_batch().unwrap() {
            read.extend(batch.records);
        }

        assert_eq!(read, [10, 30].map(|micros| Record { micros, what: bookmark.clone() }));
        assert_eq!((reader.skipped(), reader.gaps().len(), reader.is_truncated()), (2, 0, false));
    }
}
