//! The layout of ENet 1.3's packets: a header, and then commands. Numbers are big-endian.

use crate::foreign::Datagram;

const HAS_SENT_TIME: u16 = 0x8000;
const IS_COMPRESSED: u16 = 0x4000;
/// A connect has this for its peer, since it has been given none.
const NO_PEER: u16 = 0x0fff;
const NEEDS_ACK: u8 = 0x80;
const IS_UNSEQUENCED: u8 = 0x40;
const CONNECTION_CHANNEL: u8 = 0xff;

/// By a command's number: its size without its data.
const COMMAND_BYTES: [usize; 13] = [0, 8, 48, 44, 8, 4, 6, 8, 24, 8, 12, 16, 24];

#[derive(Clone, Copy)]
pub(super) struct Header {
    pub bytes: usize,
    pub sent_time: Option<u16>,
    pub is_compressed: bool,
    pub is_from_a_caller: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Delivery {
    Reliable,
    Unreliable,
    Unsequenced,
}

#[derive(Clone, Copy)]
pub(super) struct Fragment {
    /// The same for all the fragments of one message.
    pub group: u16,
    pub is_first: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Data<'a> {
    pub delivery: Delivery,
    pub fragment: Option<Fragment>,
    /// As much of it as was captured.
    pub bytes: &'a [u8],
    /// The size of the whole message.
    pub length: usize,
}

#[derive(Clone, Copy)]
pub(super) enum Body<'a> {
    Ack {
        number: u16,
        sent_time: u16,
    },
    Connect {
        id: u32,
    },
    Ping,
    /// The rest of connecting and disconnecting, and the limits that the ends agree on.
    Housekeeping,
    Data(Data<'a>),
}

/// One that is known to be sound. It is small and is read on demand, since every packet is walked twice.
#[derive(Clone, Copy)]
pub(super) struct Command<'a> {
    /// As much of it as was captured, which is at least all but its data.
    captured: &'a [u8],
    /// Its size, with its data.
    pub bytes: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stop {
    CutShort,
    Unreadable,
}

/// The first `wanted` bytes of something that is `length` long, of which `bytes` were captured.
fn front(bytes: &[u8], length: usize, wanted: usize) -> Result<&[u8], Stop> {
    bytes.get(..wanted).ok_or(if wanted <= length { Stop::CutShort } else { Stop::Unreadable })
}

fn short(bytes: &[u8], at: usize) -> u16 {
    u16::from_be_bytes([bytes[at], bytes[at + 1]])
}

fn long(bytes: &[u8], at: usize) -> u32 {
    u32::from(short(bytes, at)) << 16 | u32::from(short(bytes, at + 2))
}

pub(super) fn header(packet: &Datagram) -> Result<Header, Stop> {
    let flags = short(front(packet.bytes, packet.length, 2)?, 0);
    let bytes = if flags & HAS_SENT_TIME == 0 { 2 } else { 4 };
    let header = front(packet.bytes, packet.length, bytes)?;
    if packet.length == bytes {
        return Err(Stop::Unreadable);
    }

    Ok(Header {
        bytes,
        sent_time: (bytes == 4).then(|| short(header, 2)),
        is_compressed: flags & IS_COMPRESSED != 0,
        is_from_a_caller: flags & !IS_COMPRESSED == HAS_SENT_TIME | NO_PEER,
    })
}

fn kind(first_byte: u8) -> u8 {
    first_byte & !(NEEDS_ACK | IS_UNSEQUENCED)
}

#[inline]
fn command(bytes: &[u8], length: usize) -> Result<Command<'_>, Stop> {
    let first = front(bytes, length, 1)?[0];
    let size = COMMAND_BYTES.get(usize::from(kind(first))).filter(|size| **size > 0);
    let head = front(bytes, length, *size.ok_or(Stop::Unreadable)?)?;

    let data_bytes = match (kind(first), first & NEEDS_ACK != 0) {
        (6, true) => short(head, 4).into(),
        (8, true) | (7 | 9 | 12, false) => short(head, 6).into(),
        (2, true) if head[1] == CONNECTION_CHANNEL => 0,
        (1, false) | (3 | 5 | 10 | 11, true) | (4, _) => 0,
        _ => return Err(Stop::Unreadable),
    };
    let whole = head.len() + data_bytes;
    if whole > length {
        return Err(Stop::Unreadable);
    }

    Ok(Command { captured: &bytes[..whole.min(bytes.len())], bytes: whole })
}

impl<'a> Command<'a> {
    pub fn channel(self) -> u8 {
        self.captured[1]
    }

    pub fn number(self) -> u16 {
        short(self.captured, 2)
    }

    pub fn needs_ack(self) -> bool {
        self.captured[0] & NEEDS_ACK != 0
    }

    #[allow(clippy::inline_always, reason = "copying its result took a tenth of a report's time")]
    #[inline(always)]
    pub fn body(self) -> Body<'a> {
        let bytes = self.captured;
        let kind = kind(bytes[0]);
        let delivery = match kind {
            1 => return Body::Ack { number: short(bytes, 4), sent_time: short(bytes, 6) },
            2 => return Body::Connect { id: long(bytes, 40) },
            5 => return Body::Ping,
            6 | 8 => Delivery::Reliable,
            7 | 12 => Delivery::Unreliable,
            9 => Delivery::Unsequenced,
            _ => return Body::Housekeeping,
        };

        let head_bytes = COMMAND_BYTES[usize::from(kind)];
        let is_a_fragment = matches!(kind, 8 | 12);
        Body::Data(Data {
            delivery,
            fragment: is_a_fragment
                .then(|| Fragment { group: short(bytes, 4), is_first: long(bytes, 12) == 0 }),
            bytes: &bytes[head_bytes..],
            length: if is_a_fragment { long(bytes, 16) as usize } else { self.bytes - head_bytes },
        })
    }
}

/// The commands of a packet that is not compressed. They end after the first error.
pub(super) fn commands<'a>(
    packet: &Datagram<'a>,
    header: Header,
) -> impl Iterator<Item = Result<Command<'a>, Stop>> + Clone + use<'a> {
    let &Datagram { bytes, length, .. } = packet;
    let mut at = header.bytes;

    std::iter::from_fn(move || {
        (at < length).then(|| {
            let next = command(bytes.get(at..).unwrap_or_default(), length - at);
            at = next.map_or(length, |command| at + command.bytes);
            next
        })
    })
}
