//! From a frame to its IP packet, and from that to its UDP or TCP payload. Sizes come from the
//! headers, so they are right however little of a packet was captured.

use std::net::{IpAddr, SocketAddr};

use etherparse::{
    EtherType, IpNumber, Ipv6ExtensionSlice, Ipv6Header, LaxNetSlice, LaxSlicedPacket, TcpHeader,
    UdpHeader, UdpHeaderSlice,
};
use partyline_net::Protocol;
use pcap_file::DataLink;

use super::file::Frame;

const SYN: u8 = 0x02;
const ACK: u8 = 0x10;

#[derive(Clone, Copy)]
pub(super) struct Fragment {
    pub id: u32,
    pub offset: usize,
    pub is_last: bool,
}

#[derive(Clone, Copy)]
pub(super) struct IpPacket<'a> {
    pub ends: [IpAddr; 2],
    pub protocol: IpNumber,
    /// IPv4's number for it, or 0.
    pub id: u16,
    pub fragment: Option<Fragment>,
    pub header_bytes: usize,
    /// As much of it as was captured.
    pub payload: &'a [u8],
    pub length: usize,
}

/// A UDP packet, or a piece of a TCP connection.
#[derive(Clone, Copy)]
pub(super) struct Segment<'a> {
    pub protocol: Protocol,
    pub from: SocketAddr,
    pub to: SocketAddr,
    /// The end that a TCP handshake shows to be the server.
    pub server: Option<SocketAddr>,
    /// IP's, and UDP's or TCP's.
    pub header_bytes: usize,
    /// As much of it as was captured.
    pub payload: &'a [u8],
    pub length: usize,
}

pub(super) enum Unread {
    LinkType,
    /// It is no IP packet, or its headers were not captured.
    Other,
}

fn slice<'a>(frame: &Frame<'a>) -> Result<LaxSlicedPacket<'a>, Unread> {
    let bytes = frame.bytes;
    let cooked = |type_at: usize, header_bytes: usize| {
        let (header, rest) = bytes.split_at_checked(header_bytes)?;
        let ether_type = EtherType(u16::from_be_bytes([header[type_at], header[type_at + 1]]));
        Some(LaxSlicedPacket::from_ether_type(ether_type, rest))
    };
    let ip_at = |start: usize| LaxSlicedPacket::from_ip(bytes.get(start..)?).ok();

    let sliced = match frame.link {
        DataLink::ETHERNET => LaxSlicedPacket::from_ethernet(bytes).ok(),
        DataLink::LINUX_SLL => cooked(14, 16),
        DataLink::LINUX_SLL2 => cooked(0, 20),
        DataLink::NULL | DataLink::LOOP => ip_at(4),
        DataLink::RAW | DataLink::IPV4 | DataLink::IPV6 => ip_at(0),
        // What raw IP was numbered before files had numbers of their own.
        link if matches!(u32::from(link), 12 | 14) => ip_at(0),
        _ => return Err(Unread::LinkType),
    };
    sliced.ok_or(Unread::Other)
}

pub(super) fn ip_packet<'a>(frame: &Frame<'a>) -> Result<IpPacket<'a>, Unread> {
    let fragment = |id, offset: etherparse::IpFragOffset, has_more: bool| Fragment {
        id,
        offset: offset.byte_offset().into(),
        is_last: !has_more,
    };

    let (ends, id, header_bytes, whole, fragment, payload) = match slice(frame)?.net {
        Some(LaxNetSlice::Ipv4(ip)) => {
            let header = ip.header();
            let ends = [header.source_addr(), header.destination_addr()].map(IpAddr::from);
            let header_bytes =
                header.slice().len() + ip.extensions().auth.map_or(0, |auth| auth.slice().len());
            let fragment = header.is_fragmenting_payload().then(|| {
                fragment(
                    header.identification().into(),
                    header.fragments_offset(),
                    header.more_fragments(),
                )
            });
            (
                ends,
                header.identification(),
                header_bytes,
                usize::from(header.total_len()),
                fragment,
                ip.payload().clone(),
            )
        }
        Some(LaxNetSlice::Ipv6(ip)) => {
            let header = ip.header();
            let ends = [header.source_addr(), header.destination_addr()].map(IpAddr::from);
            let header_bytes = Ipv6Header::LEN + ip.extensions().slice().len();
            let fragment =
                ip.extensions().clone().into_iter().find_map(|extension| match extension {
                    Ipv6ExtensionSlice::Fragment(it) if it.is_fragmenting_payload() => Some(
                        fragment(it.identification(), it.fragment_offset(), it.more_fragments()),
                    ),
                    _ => None,
                });
            let whole = Ipv6Header::LEN + usize::from(header.payload_length());
            (ends, 0, header_bytes, whole, fragment, ip.payload().clone())
        }
        _ => return Err(Unread::Other),
    };

    // A card that splits packets itself leaves the length out. No header can claim more than the frame had.
    let in_the_frame = payload.payload.len() + frame.length.saturating_sub(frame.bytes.len());
    let length =
        if whole > header_bytes { in_the_frame.min(whole - header_bytes) } else { in_the_frame };

    Ok(IpPacket {
        ends,
        protocol: payload.ip_number,
        id,
        fragment,
        header_bytes,
        payload: payload.payload,
        length,
    })
}

pub(super) fn segment<'a>(ip: &IpPacket<'a>) -> Option<Segment<'a>> {
    let address = |end: usize, port| SocketAddr::new(ip.ends[end], port);

    let (protocol, ports, flags, own_header, whole) = match ip.protocol {
        IpNumber::UDP => {
            let udp = UdpHeaderSlice::from_slice(ip.payload).ok()?;
            let whole =
                if udp.length() == 0 { ip.length } else { ip.length.min(udp.length().into()) };
            (Protocol::Udp, [udp.source_port(), udp.destination_port()], 0, UdpHeader::LEN, whole)
        }
        // etherparse wants the options too, which a short snap length leaves out.
        IpNumber::TCP => {
            let &[a, b, c, d, .., words, flags] = ip.payload.first_chunk::<14>()?;
            let own_header =
                Some(4 * usize::from(words >> 4)).filter(|bytes| *bytes >= TcpHeader::MIN_LEN)?;
            (Protocol::Tcp, [[a, b], [c, d]].map(u16::from_be_bytes), flags, own_header, ip.length)
        }
        _ => return None,
    };

    let [from, to] = [address(0, ports[0]), address(1, ports[1])];
    Some(Segment {
        protocol,
        from,
        to,
        server: (flags & SYN != 0).then_some(if flags & ACK == 0 { to } else { from }),
        header_bytes: ip.header_bytes + own_header,
        payload: ip.payload.get(own_header..whole.min(ip.payload.len())).unwrap_or_default(),
        length: whole.checked_sub(own_header)?,
    })
}
