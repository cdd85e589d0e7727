//! A program's packet as QUIC datagrams: one if it fits, and else several that are joined again.
//!
//! ```text
//! a forwarded port:        f2, port, socket (2), payload
//! the same, another port:  f4, port, socket (2), that port's number (2), payload
//! UDP on the private LAN:  f5, last byte of the source, of the destination, ports (2, 2), payload
//! anything else there:     f6, the IPv4 packet
//! a piece of any of these: f3, number (2), position, count, bytes
//! ```

use std::borrow::Cow;

use bytes::Bytes;

use super::{
    lan::packet::{self, Packet},
    tally::SocketPair,
};
use crate::io::fragment::{Fragment, Reassembler};

const PORT: u8 = 0xf2;
const PIECE: u8 = 0xf3;
const OTHER_PORT: u8 = 0xf4;
const LAN_UDP: u8 = 0xf5;
const LAN_IP: u8 = 0xf6;
const PIECE_HEADER: usize = 5;

/// One UDP conversation through a forwarded port.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Flow {
    pub port: u8,
    /// The number of the guest program's own socket.
    pub socket: u16,
    /// The number at the host's end, if the game there has answered from another than the forwarded one.
    pub other_port: Option<u16>,
}

impl Flow {
    pub fn sockets(self) -> SocketPair {
        [(self.port, self.socket), (self.port, self.other_port.unwrap_or(0))]
    }
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Message<'a> {
    Port(Flow, &'a [u8]),
    /// A whole IPv4 packet.
    Lan(Cow<'a, [u8]>),
}

pub(super) fn is_tunnelled(datagram: &[u8]) -> bool {
    matches!(datagram.first(), Some(PORT..=LAN_IP))
}

pub(super) fn of_port(flow: Flow, payload: &[u8]) -> Bytes {
    let socket = flow.socket.to_le_bytes();
    let bytes = match flow.other_port {
        None => [&[PORT, flow.port], &socket[..], payload].concat(),
        Some(other) => {
            [&[OTHER_PORT, flow.port], &socket[..], &other.to_le_bytes(), payload].concat()
        }
    };
    bytes.into()
}

/// Without its 28 bytes of headers, a UDP packet of 1,400 bytes fits one datagram on most paths.
pub(super) fn of_lan(packet: &Packet) -> Bytes {
    let ends = packet::last_byte(packet.source).zip(packet::last_byte(packet.destination));
    let bytes = match (ends, packet.udp_ports()) {
        (Some((from, to)), Some([source, destination])) => {
            let ports = [source.to_le_bytes(), destination.to_le_bytes()];
            [&[LAN_UDP, from, to], ports.as_flattened(), packet.payload].concat()
        }
        _ => [&[LAN_IP], packet.whole].concat(),
    };
    bytes.into()
}

impl<'a> Message<'a> {
    pub fn decode(bytes: &'a [u8]) -> Option<Self> {
        let number = |low: &u8, high: &u8| u16::from_le_bytes([*low, *high]);
        Some(match bytes {
            [PORT, port, a, b, payload @ ..] => {
                Self::Port(Flow { port: *port, socket: number(a, b), other_port: None }, payload)
            }
            [OTHER_PORT, port, a, b, c, d, payload @ ..] => {
                let other_port = Some(number(c, d));
                Self::Port(Flow { port: *port, socket: number(a, b), other_port }, payload)
            }
            [LAN_UDP, from, to, a, b, c, d, payload @ ..] => {
                let source = (packet::with_last_byte(*from), number(a, b));
                let destination = (packet::with_last_byte(*to), number(c, d));
                Self::Lan(packet::udp(source, destination, payload)?.into())
            }
            [LAN_IP, whole @ ..] => Self::Lan(whole.into()),
            _ => return None,
        })
    }
}

/// Gives nothing if the peer takes only datagrams too small to be of use.
pub(super) fn split(message: Bytes, last_number: &mut u16, room: usize) -> Vec<Bytes> {
    if message.len() <= room {
        return vec![message];
    }

    let parts = message.chunks(room.saturating_sub(PIECE_HEADER).max(1));
    let Ok(count) = u8::try_from(parts.len()) else { return Vec::new() };
    *last_number = last_number.wrapping_add(1);

    let [low, high] = last_number.to_le_bytes();
    let piece = |(part, position)| [&[PIECE, low, high, position, count][..], part].concat();
    parts.zip(0..count).map(piece).map(Bytes::from).collect()
}

/// Gives the message that this datagram completes, and the size of all its datagrams.
pub(super) fn join<'a>(
    datagram: &'a [u8],
    reassembler: &mut Reassembler<()>,
) -> Option<(Cow<'a, [u8]>, usize)> {
    let &[PIECE, low, high, position, count, ref bytes @ ..] = datagram else {
        return Some((datagram.into(), datagram.len()));
    };

    let number = u16::from_le_bytes([low, high]);
    let message = reassembler.add((), Fragment { number, position, count, bytes })?;
    let wire_bytes = message.len() + usize::from(count) * PIECE_HEADER;
    Some((message.into(), wire_bytes))
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;

    use proptest::prelude::*;

    use super::*;
    use crate::base::limits;

    const FLOW: Flow = Flow { port: 3, socket: 40_000, other_port: Some(26_001) };

    #[test]
    fn a_packet_of_any_size_comes_out_whole_in_any_order_or_not_at_all() {
        for size in [0, 1, 1156, 1157, 2308, 2309, limits::PORT_PACKET_BYTES] {
            let packet: Vec<_> = (0..size).map(|at| (at % 251) as u8).collect();
            let pieces = split(of_port(FLOW, &packet), &mut 0, 1162);
            let mut reassembler = Reassembler::default();
            assert!(pieces.iter().all(|piece| piece.len() <= 1162 && is_tunnelled(piece)));
            assert!(pieces[1..].iter().rev().all(|piece| join(piece, &mut reassembler).is_none()));

            let (message, wire_bytes) = join(&pieces[0], &mut reassembler).unwrap();
            assert_eq!(wire_bytes, pieces.iter().map(Bytes::len).sum::<usize>());
            assert_eq!(Message::decode(&message), Some(Message::Port(FLOW, &packet)));
        }
    }

    #[test]
    fn a_lost_piece_is_not_made_up_for_when_its_number_comes_round_again() {
        let mut reassembler = Reassembler::default();
        let mut number = 0;
        assert!(join(&split(vec![1; 20].into(), &mut number, 18)[1], &mut reassembler).is_none());
        for _ in 0..=u16::MAX {
            let pieces = split(vec![2; 20].into(), &mut number, 18);
            assert!(join(&pieces[0], &mut reassembler).is_none());
            assert_eq!(*join(&pieces[1], &mut reassembler).unwrap().0, [2; 20]);
        }
    }

    #[test]
    fn udp_between_players_loses_its_headers_and_gets_them_back() {
        let source = (packet::with_last_byte(2), 5000);
        for (to, added) in [(packet::with_last_byte(255), 7), (Ipv4Addr::BROADCAST, 29)] {
            let whole = packet::udp(source, (to, 4534), b"hello").unwrap();
            let message = of_lan(&Packet::read(&whole).unwrap());
            assert_eq!(message.len(), 5 + added);
            assert_eq!(Message::decode(&message), Some(Message::Lan(whole.into())));
        }
    }

    proptest! {
        #[test]
        fn whatever_a_peer_sends_is_read_within_its_bounds(tag in PORT..=LAN_IP, rest: Vec<u8>) {
            let datagram = [&[tag, 0x45][..], &rest].concat();
            if let Some(Message::Lan(whole)) = Message::decode(&datagram)
                && let Some(packet) = Packet::read(&whole)
            {
                prop_assert!(packet.payload.len() < datagram.len());
            }
        }
    }
}
