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

#[derive(Clone, Copy)]
pub(super) struct Command<'a> {
    pub channel: u8,
    pub number: u16,
    pub needs_ack: bool,
    /// With its data.
    pub bytes: usize,
    pub body: Body<'a>,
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

#[allow(clippy::inline_always, reason = "copying its result took an eighth of a report's time")]
#[inline(always)]
fn command(bytes: &[u8], length: usize) -> Result<Command<'_>, Stop> {
    let first = front(bytes, length, 1)?[0];
    let kind = first & !(NEEDS_ACK | IS_UNSEQUENCED);
    let needs_ack = first & NEEDS_ACK != 0;
    let size = COMMAND_BYTES.get(usize::from(kind)).filter(|size| **size > 0);
    let head = front(bytes, length, *size.ok_or(Stop::Unreadable)?)?;

    let data_bytes = match kind {
        6 => short(head, 4).into(),
        7..=9 | 12 => short(head, 6).into(),
        _ => 0,
    };
    let whole = head.len() + data_bytes;
    if whole > length {
        return Err(Stop::Unreadable);
    }

    let data = |delivery| {
        let is_a_fragment = matches!(kind, 8 | 12);
        Body::Data(Data {
            delivery,
            fragment: is_a_fragment
                .then(|| Fragment { group: short(head, 4), is_first: long(head, 12) == 0 }),
            bytes: &bytes[head.len()..whole.min(bytes.len())],
            length: if is_a_fragment { long(head, 16) as usize } else { data_bytes },
        })
    };
    let channel = head[1];
    let body = match (kind, needs_ack) {
        (1, false) => Body::Ack { number: short(head, 4), sent_time: short(head, 6) },
        (2, true) if channel == CONNECTION_CHANNEL => Body::Connect { id: long(head, 40) },
        (3 | 10 | 11, true) | (4, _) => Body::Housekeeping,
        (5, true) => Body::Ping,
        (6 | 8, true) => data(Delivery::Reliable),
        (7 | 12, false) => data(Delivery::Unreliable),
        (9, false) => data(Delivery::Unsequenced),
        _ => return Err(Stop::Unreadable),
    };

    Ok(Command { channel, number: short(head, 2), needs_ack, bytes: whole, body })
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
