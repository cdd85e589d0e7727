//! The private LAN's addresses, and what the tunnel needs to know of an IPv4 packet.

use std::net::Ipv4Addr;

use etherparse::{
    Icmpv4Type, IpNumber, Ipv4Slice, PacketBuilder, TcpSlice, UdpSlice,
    icmpv4::DestUnreachableHeader,
};

use crate::{
    base::{Slot, limits},
    game::Protocol,
};

/// Games take only a private network for a LAN, and some only one of 256 addresses.
const NETWORK: [u8; 3] = [10, 77, 0];
const TIME_TO_LIVE: u8 = 64;
/// The interface's MTU, which is that of Ethernet's jumbo frames.
pub(super) const LARGEST_BYTES: usize = 9000;

/// The address of the player in this seat.
pub fn address_of(slot: Slot) -> Ipv4Addr {
    with_last_byte(slot.number() + 1)
}

pub(crate) fn with_last_byte(last: u8) -> Ipv4Addr {
    let [a, b, c] = NETWORK;
    Ipv4Addr::new(a, b, c, last)
}

/// None for an address outside the LAN.
pub(crate) fn last_byte(address: Ipv4Addr) -> Option<u8> {
    let [network @ .., last] = address.octets();
    (network == NETWORK).then_some(last)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Audience {
    Everyone,
    Player(Slot),
    /// An address on the LAN that no seat has.
    Nobody,
    Outside,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Udp,
    Tcp {
        is_opening: bool,
        is_bare_ack: bool,
    },
    /// The system's own talk about multicast groups, which a hub has no use for.
    Membership,
    /// Such as a ping, or a fragment.
    Other,
}

pub(crate) struct Packet<'a> {
    pub whole: &'a [u8],
    pub source: Ipv4Addr,
    pub destination: Ipv4Addr,
    pub kind: Kind,
    /// The source's and the destination's. Of a packet in fragments, only the first has them.
    pub ports: Option<(Protocol, [u16; 2])>,
    /// For a fragment, the number that all of its packet's have.
    pub fragment_of: Option<u16>,
    /// What the program sent.
    pub payload: &'a [u8],
}

impl<'a> Packet<'a> {
    pub fn read(whole: &'a [u8]) -> Option<Self> {
        let ip = Ipv4Slice::from_slice(whole).ok()?;
        let header = ip.header();
        let mut packet = Self {
            whole,
            source: header.source_addr(),
            destination: header.destination_addr(),
            kind: Kind::Other,
            ports: None,
            fragment_of: header.is_fragmenting_payload().then(|| header.identification()),
            payload: ip.payload().payload,
        };

        match (header.protocol(), packet.fragment_of) {
            (IpNumber::UDP, _) if header.fragments_offset().value() == 0 => {
                let udp = UdpSlice::from_slice_lax(packet.payload).ok()?;
                packet.kind = if packet.fragment_of.is_none() { Kind::Udp } else { Kind::Other };
                packet.ports = Some((Protocol::Udp, [udp.source_port(), udp.destination_port()]));
                packet.payload = udp.payload();
            }
            (IpNumber::TCP, None) => {
                let tcp = TcpSlice::from_slice(packet.payload).ok()?;
                let is_bare_ack =
                    tcp.payload().is_empty() && !(tcp.syn() || tcp.fin() || tcp.rst());
                packet.kind = Kind::Tcp { is_opening: tcp.syn() && !tcp.ack(), is_bare_ack };
                packet.ports = Some((Protocol::Tcp, [tcp.source_port(), tcp.destination_port()]));
                packet.payload = tcp.payload();
            }
            (IpNumber::IGMP, _) => packet.kind = Kind::Membership,
            _ => {}
        }
        Some(packet)
    }

    /// For a whole UDP packet.
    pub fn udp_ports(&self) -> Option<[u16; 2]> {
        self.ports.filter(|_| self.kind == Kind::Udp).map(|(_, ports)| ports)
    }

    /// Whether a program has said something in it, and not only its system.
    pub fn is_spoken(&self) -> bool {
        match self.ports {
            Some((Protocol::Udp, _)) => true,
            Some((Protocol::Tcp, _)) => !self.payload.is_empty(),
            None => false,
        }
    }

    pub fn audience(&self) -> Audience {
        match last_byte(self.destination) {
            _ if self.destination.is_broadcast() || self.destination.is_multicast() => {
                Audience::Everyone
            }
            Some(u8::MAX) => Audience::Everyone,
            Some(last @ 1..=limits::PARTY) => {
                Slot::new(last - 1).map_or(Audience::Nobody, Audience::Player)
            }
            Some(_) => Audience::Nobody,
            None => Audience::Outside,
        }
    }

    /// What a router would answer. Without it a game waits minutes for its master server.
    pub fn refusal(&self) -> Option<Vec<u8>> {
        const QUOTED_BYTES: usize = 128;

        let quote = &self.whole[..self.whole.len().min(QUOTED_BYTES)];
        let mut answer = Vec::new();
        PacketBuilder::ipv4(self.destination.octets(), self.source.octets(), TIME_TO_LIVE)
            .icmpv4(Icmpv4Type::DestinationUnreachable(DestUnreachableHeader::NetworkProhibited))
            .write(&mut answer, quote)
            .ok()?;
        Some(answer)
    }
}

pub(crate) fn udp(from: (Ipv4Addr, u16), to: (Ipv4Addr, u16), payload: &[u8]) -> Option<Vec<u8>> {
    let builder =
        PacketBuilder::ipv4(from.0.octets(), to.0.octets(), TIME_TO_LIVE).udp(from.1, to.1);
    let mut packet = Vec::with_capacity(builder.size(payload.len()));
    builder.write(&mut packet, payload).ok()?;
    Some(packet)
}
