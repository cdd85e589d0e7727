//! The frames of a pcap or pcapng file, which may be packed with gzip.

use std::{
    fs::File,
    io::{self, Read, Seek},
    path::Path,
    time::Duration,
};

use flate2::read::MultiGzDecoder;
use partyline_net::capture::Cause;
use pcap_file::{
    DataLink,
    pcap::{PcapParseError, PcapParser, PcapTsResolution},
    pcapng::{
        Block, PcapNgParseError, PcapNgParser,
        blocks::{
            ENHANCED_PACKET_BLOCK, INTERFACE_DESCRIPTION_BLOCK, PACKET_BLOCK, SIMPLE_PACKET_BLOCK,
        },
    },
};

const GZIP: [u8; 2] = [0x1f, 0x8b];
const PCAPNG: [u8; 4] = [0x0a, 0x0d, 0x0d, 0x0a];
/// The tools write packets of 256 KiB at most, so a record that claims more than this is damaged.
const LARGEST_RECORD: usize = 2 << 20;
/// Until a larger record comes, the buffer stays small enough for the processor's cache.
const USUAL_RECORD: usize = 16 << 10;
const READ_BYTES: usize = 256 << 10;
/// The parser keeps every interface's description.
const INTERFACE_BYTES: usize = 1 << 20;
/// Packets shrink far less than this, so that past it only time would be spent.
const MOST_UNPACKING: u64 = 250;
const UNPACKED_UNCHECKED: u64 = 256 << 20;

/// One packet, from its link's header on.
pub(super) struct Frame<'a> {
    /// Since 1970. One sort of block has none.
    pub time: Option<Duration>,
    pub link: DataLink,
    /// Which of the file's interfaces it was captured on.
    pub interface: u32,
    pub has_other_interfaces: bool,
    pub bytes: &'a [u8],
    /// Its size before the snap length cut it.
    pub length: usize,
}

/// Why there are no more frames.
#[derive(Debug, Clone)]
pub(super) enum End {
    Whole,
    CutShort,
    Damaged(String),
}

enum Parser {
    Pcap(PcapParser),
    PcapNg { parser: PcapNgParser, interface_bytes: usize },
}

fn lacking(needed: usize) -> End {
    if needed > LARGEST_RECORD {
        End::Damaged(format!("a record claims to have {needed} bytes"))
    } else {
        End::CutShort
    }
}

/// An error's words, and those of its causes.
fn damaged(error: &dyn std::error::Error) -> End {
    let causes = std::iter::successors(Some(error), |error| error.source());
    End::Damaged(causes.map(ToString::to_string).collect::<Vec<_>>().join(": "))
}

impl From<PcapParseError> for End {
    fn from(error: PcapParseError) -> Self {
        match error {
            PcapParseError::IncompleteBuffer(needed, _) => lacking(needed),
            error => damaged(&error),
        }
    }
}

impl From<PcapNgParseError> for End {
    fn from(error: PcapNgParseError) -> Self {
        match error {
            PcapNgParseError::IncompleteBuffer(needed, _) => lacking(needed),
            error => damaged(&error),
        }
    }
}

/// Gives what follows the record.
fn read_pcap<'a>(
    parser: &PcapParser,
    bytes: &'a [u8],
    take: impl FnOnce(Frame),
) -> Result<&'a [u8], End> {
    let (rest, packet) = parser.next_raw_packet(bytes)?;
    let header = parser.header();
    let nanos_a_step = if header.ts_resolution == PcapTsResolution::NanoSecond { 1 } else { 1000 };
    let fraction = Duration::from_nanos(u64::from(packet.ts_frac) * nanos_a_step);

    // The format has no checksum, so only a header that cannot be shows damage.
    if packet.orig_len == 0
        || packet.orig_len < packet.incl_len
        || fraction > Duration::from_secs(1)
    {
        return Err(End::Damaged("a packet's header has an impossible size or time".into()));
    }

    take(Frame {
        time: Some(Duration::from_secs(packet.ts_sec.into()) + fraction),
        link: header.datalink,
        interface: 0,
        has_other_interfaces: false,
        bytes: &packet.data,
        length: packet.orig_len as usize,
    });
    Ok(rest)
}

/// Gives what follows the block.
fn read_pcapng<'a>(
    parser: &mut PcapNgParser,
    interface_bytes: &mut usize,
    bytes: &'a [u8],
    take: impl FnOnce(Frame),
) -> Result<&'a [u8], End> {
    let (rest, block) = parser.next_raw_block(bytes)?;
    if block.type_ == INTERFACE_DESCRIPTION_BLOCK {
        *interface_bytes += block.initial_len as usize;
    }
    if *interface_bytes > INTERFACE_BYTES {
        return Err(End::Damaged("it describes more interfaces than a machine has".into()));
    }
    if ![ENHANCED_PACKET_BLOCK, SIMPLE_PACKET_BLOCK, PACKET_BLOCK].contains(&block.type_) {
        return Ok(rest);
    }

    let (interface, time, data, length) = match block
        .try_into_block(parser.state())
        .map_err(|error| damaged(&error))?
    {
        Block::EnhancedPacket(it) => {
            (it.interface_id, Some(it.timestamp), it.data, it.original_len)
        }
        Block::Packet(it) => (it.interface_id.into(), Some(it.timestamp), it.data, it.original_len),
        Block::SimplePacket(it) => (0, None, it.data, it.original_len),
        _ => return Ok(rest),
    };
    if let Some(description) = parser.interfaces().get(interface as usize) {
        take(Frame {
            time,
            link: description.linktype,
            interface,
            has_other_interfaces: parser.interfaces().len() > 1,
            bytes: &data,
            length: length as usize,
        });
    }
    Ok(rest)
}

/// The file's bytes after unpacking, with a whole record always at hand.
struct Input {
    file: File,
    unpacked: Box<dyn Read + Send>,
    buffer: Vec<u8>,
    used: usize,
    /// How many bytes it keeps at hand.
    record_bytes: usize,
    /// How many bytes came before those in the buffer.
    passed: u64,
    /// Set once the buffer has the last of the bytes.
    end: Option<End>,
}

impl Input {
    fn open(path: &Path) -> io::Result<Self> {
        let mut file = File::open(path)?;
        let mut start = Vec::new();
        file.by_ref().take(GZIP.len() as u64).read_to_end(&mut start)?;
        file.rewind()?;

        // The two share their place in the file, which is how progress is known.
        let reader = file.try_clone()?;
        let unpacked: Box<dyn Read + Send> =
            if start == GZIP { Box::new(MultiGzDecoder::new(reader)) } else { Box::new(reader) };
        Ok(Self {
            file,
            unpacked,
            buffer: Vec::new(),
            used: 0,
            record_bytes: LARGEST_RECORD,
            passed: 0,
            end: None,
        })
    }

    fn place_in_the_file(&self) -> u64 {
        (&self.file).stream_position().unwrap_or(0)
    }

    fn fill(&mut self) -> &[u8] {
        if self.end.is_none() && self.buffer.len() - self.used < self.record_bytes {
            self.buffer.drain(..self.used);
            self.passed += std::mem::take(&mut self.used) as u64;

            let room = (4 * self.record_bytes).max(READ_BYTES) - self.buffer.len();
            let result = self.unpacked.by_ref().take(room as u64).read_to_end(&mut self.buffer);
            let most = UNPACKED_UNCHECKED.max(MOST_UNPACKING * self.place_in_the_file());

            self.end = match result {
                Ok(_) if self.passed > most => Some(End::Damaged(format!(
                    "it unpacks to over {MOST_UNPACKING} times its size. If that is right, unpack it first"
                ))),
                Ok(read) => (read < room).then_some(End::Whole),
                Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Some(End::CutShort),
                Err(error) => Some(damaged(&error)),
            };
        }
        &self.buffer[self.used..]
    }

    /// What a lack of bytes comes to, since the bytes may have ended for a reason of their own.
    fn explain(&self, end: End) -> End {
        match (end, &self.end) {
            (End::Whole, Some(own)) | (End::CutShort, Some(own @ End::Damaged(_))) => own.clone(),
            (end, _) => end,
        }
    }
}

pub(super) struct PacketFile {
    input: Input,
    parser: Parser,
    pub length: u64,
}

impl PacketFile {
    pub fn open(path: &Path) -> Result<Self, Cause> {
        let mut input = Input::open(path)?;
        let length = input.file.metadata()?.len();
        let bytes = input.fill();

        let parsed = if bytes.starts_with(&PCAPNG) {
            let parsed = PcapNgParser::new(bytes).map_err(End::from);
            parsed.map(|(rest, parser)| (rest.len(), Parser::PcapNg { parser, interface_bytes: 0 }))
        } else {
            match PcapParser::new(bytes) {
                Ok((rest, parser)) => Ok((rest.len(), Parser::Pcap(parser))),
                Err(_) if bytes.is_empty() => Err(End::CutShort),
                Err(_) => return Err(Cause::Foreign),
            }
        };

        let (left, parser) = parsed.map_err(|end| match input.explain(end) {
            End::Damaged(how) => Cause::Damaged { at: 0, how },
            End::Whole | End::CutShort => Cause::Empty,
        })?;
        input.used = input.buffer.len() - left;
        input.record_bytes = USUAL_RECORD;
        Ok(Self { input, parser, length })
    }

    /// Reads one record, and gives it to `take` if it is a packet.
    pub fn read(&mut self, mut take: impl FnMut(Frame)) -> Result<(), End> {
        match self.read_from_buffer(&mut take) {
            Err(End::CutShort) if self.input.record_bytes < LARGEST_RECORD => {
                self.input.record_bytes = LARGEST_RECORD;
                self.read_from_buffer(take)
            }
            result => result,
        }
    }

    fn read_from_buffer(&mut self, take: impl FnOnce(Frame)) -> Result<(), End> {
        let bytes = self.input.fill();
        let rest = match &mut self.parser {
            _ if bytes.is_empty() => Err(End::Whole),
            Parser::Pcap(parser) => read_pcap(parser, bytes, take),
            Parser::PcapNg { parser, interface_bytes } => {
                read_pcapng(parser, interface_bytes, bytes, take)
            }
        };

        let left = rest.map(<[u8]>::len).map_err(|end| self.input.explain(end))?;
        self.input.used = self.input.buffer.len() - left;
        Ok(())
    }

    /// Where the next record starts, after unpacking.
    pub fn position(&self) -> u64 {
        self.input.passed + self.input.used as u64
    }

    pub fn progress(&self) -> f32 {
        (self.input.place_in_the_file() as f64 / self.length.max(1) as f64).min(1.0) as f32
    }
}
