//! Packets and packet captures, made up for tests.

#![allow(dead_code, reason = "the window's tests and the benchmark use parts of it")]

use std::{io::Write, net::SocketAddr, time::Duration};

use etherparse::{IpHeaders, PacketBuilder, PacketBuilderStep};
use pcap_file::{
    DataLink,
    pcap::{PcapHeader, PcapWriter, RawPcapPacket},
    pcapng::{
        PcapNgWriter,
        blocks::{
            enhanced_packet::EnhancedPacketBlock, interface_description::InterfaceDescriptionBlock,
        },
    },
};

pub const SERVER: &str = "192.0.2.1:7777";
pub const CLIENTS: [&str; 2] = ["192.0.2.2:40001", "192.0.2.3:40002"];
pub const IPV6: (&str, [&str; 2]) = (
    "[2001:db8::1]:7777",
    ["[2001:db8:aaaa:bbbb:cccc:dddd:eeee:2]:40001", "[2001:db8:aaaa:bbbb:cccc:dddd:eeee:2]:40002"],
);

/// A packet from its IP header on.
#[derive(Clone)]
pub struct Sent {
    pub at: Duration,
    pub bytes: Vec<u8>,
}

fn between(from: &str, to: &str) -> (PacketBuilderStep<IpHeaders>, [u16; 2]) {
    let ends: [SocketAddr; 2] = [from, to].map(|end| end.parse().unwrap());
    let builder = match ends {
        [SocketAddr::V4(from), SocketAddr::V4(to)] => {
            PacketBuilder::ipv4(from.ip().octets(), to.ip().octets(), 64)
        }
        [SocketAddr::V6(from), SocketAddr::V6(to)] => {
            PacketBuilder::ipv6(from.ip().octets(), to.ip().octets(), 64)
        }
        _ => panic!("the ends are of two families"),
    };
    (builder, ends.map(|end| end.port()))
}

pub fn udp(ms: u64, from: &str, to: &str, payload: &[u8]) -> Sent {
    let (builder, [from, to]) = between(from, to);
    let mut bytes = Vec::new();
    builder.udp(from, to).write(&mut bytes, payload).unwrap();
    Sent { at: Duration::from_millis(ms), bytes }
}

pub fn tcp(ms: u64, from: &str, to: &str, payload: &[u8]) -> Sent {
    let (builder, [from, to]) = between(from, to);
    let mut bytes = Vec::new();
    builder.tcp(from, to, 1, 1000).ack(1).write(&mut bytes, payload).unwrap();
    Sent { at: Duration::from_millis(ms), bytes }
}

/// An ENet packet with one reliable call of Godot's, whose argument is a number.
pub fn godot_call(number: u16, name: &str, argument: u32) -> Vec<u8> {
    let start = [1, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0];
    let call = [&start[..], name.as_bytes(), &[0, 1, 2, 0, 0, 0], &argument.to_le_bytes()].concat();
    let [number, length] = [number, call.len() as u16].map(u16::to_be_bytes);
    [&[0x80, 0][..], &number, &[0x86, 1], &number, &length, &call].concat()
}

pub fn enet_ack(number: u16) -> Vec<u8> {
    let number = number.to_be_bytes();
    [&[0, 0, 1, 1][..], &number, &number, &number].concat()
}

/// Ten seconds, taken at the server. It calls `state` 20 times a second on each client, 100 ms away.
/// Each of them calls `input` 10 times a second.
pub fn game(server: &str, clients: [&str; 2]) -> Vec<Sent> {
    let mut packets = Vec::new();
    for client in clients {
        for turn in 0..200 {
            let ms = u64::from(turn) * 50;
            packets.push(udp(ms, server, client, &godot_call(turn, "state", turn.into())));
            packets.push(udp(ms + 100, client, server, &enet_ack(turn)));

            if turn % 2 == 0 {
                packets.push(udp(ms, client, server, &godot_call(turn / 2, "input", 7)));
                packets.push(udp(ms + 1, server, client, &enet_ack(turn / 2)));
            }
        }
    }
    packets.sort_by_key(|packet| packet.at);
    packets
}

/// That game, beside a download, name lookups, announcements and a voice call.
pub fn game_among_others() -> Vec<Sent> {
    let mut packets = game(SERVER, CLIENTS);
    for turn in 0..2000 {
        packets.push(tcp(turn * 5, "198.51.100.9:443", "192.0.2.1:50000", &[7; 1400]));
        packets.push(tcp(turn * 5, "192.0.2.1:50000", "198.51.100.9:443", &[]));
        packets.push(udp(
            turn * 5,
            &format!("192.0.2.1:{}", 33_000 + turn),
            "192.0.2.53:53",
            &[1; 30],
        ));
        packets.push(udp(turn * 5, "192.0.2.7:5353", "224.0.0.251:5353", &[2; 90]));
        packets.push(udp(turn * 5, "192.0.2.1:45000", "198.51.100.4:6000", &[3; 80]));
        packets.push(udp(turn * 5, "198.51.100.4:6000", "192.0.2.1:45000", &[4; 80]));
    }
    packets.sort_by_key(|packet| packet.at);
    packets
}

/// Writes a pcap file. `frame` puts a link's header before a packet.
pub fn write_pcap(
    out: impl Write,
    header: PcapHeader,
    packets: impl IntoIterator<Item = Sent>,
    frame: impl Fn(&[u8]) -> Vec<u8>,
) {
    let mut writer = PcapWriter::with_header(out, header).unwrap();
    let is_in_nanos = header.ts_resolution == pcap_file::pcap::PcapTsResolution::NanoSecond;

    for Sent { at, bytes } in packets {
        let bytes = frame(&bytes);
        let kept = bytes.len().min(header.snaplen as usize);
        let packet = RawPcapPacket {
            ts_sec: 1_800_000_000 + at.as_secs() as u32,
            ts_frac: if is_in_nanos { at.subsec_nanos() } else { at.subsec_micros() },
            incl_len: kept as u32,
            orig_len: bytes.len() as u32,
            data: bytes[..kept].into(),
        };
        writer.write_raw_packet(&packet).unwrap();
    }
}

pub fn ether_type(packet: &[u8]) -> [u8; 2] {
    if packet[0] >> 4 == 4 { [0x08, 0] } else { [0x86, 0xdd] }
}

/// With the padding that a short frame gets.
pub fn ethernet(packet: &[u8]) -> Vec<u8> {
    let mut frame = [&[2; 12][..], &ether_type(packet), packet].concat();
    frame.resize(frame.len().max(60), 0);
    frame
}

pub fn header(datalink: DataLink) -> PcapHeader {
    PcapHeader {
        datalink,
        snaplen: 262_144,
        ts_resolution: pcap_file::pcap::PcapTsResolution::MicroSecond,
        ..PcapHeader::default()
    }
}

/// The usual file: Ethernet, with whole packets.
pub fn pcap(packets: &[Sent]) -> Vec<u8> {
    let mut bytes = Vec::new();
    write_pcap(&mut bytes, header(DataLink::ETHERNET), packets.iter().cloned(), ethernet);
    bytes
}

/// The packets take turns on two interfaces of different link types.
pub fn pcapng(packets: &[Sent]) -> Vec<u8> {
    let mut writer = PcapNgWriter::new(Vec::new()).unwrap();
    for linktype in [DataLink::ETHERNET, DataLink::RAW] {
        writer
            .write_pcapng_block(InterfaceDescriptionBlock {
                linktype,
                snaplen: 0,
                options: Vec::new(),
            })
            .unwrap();
    }

    for (packet, interface_id) in packets.iter().zip([0, 1].into_iter().cycle()) {
        let data = if interface_id == 0 { ethernet(&packet.bytes) } else { packet.bytes.clone() };
        let block = EnhancedPacketBlock {
            interface_id,
            timestamp: packet.at,
            original_len: data.len() as u32,
            data: data.into(),
            options: Vec::new(),
        };
        writer.write_pcapng_block(block).unwrap();
    }
    writer.into_inner()
}

/// Splits a packet into fragments of 16 bytes, the last of them first.
pub fn in_fragments((id, packet): (u16, Sent)) -> Vec<Sent> {
    let is_ipv4 = packet.bytes[0] >> 4 == 4;
    let (header, payload) = packet.bytes.split_at(if is_ipv4 { 20 } else { 40 });

    let fragment = |(position, part): (usize, &[u8])| {
        let has_more = u16::from((position + 1) * 16 < payload.len());
        let mut header = header.to_vec();
        if is_ipv4 {
            let words = [20 + part.len() as u16, id, has_more << 13 | (2 * position as u16)];
            header.splice(2..8, words.map(u16::to_be_bytes).concat());
        } else {
            header.splice(4..7, [0, 8 + part.len() as u8, 44]);
            header.extend(
                [17 << 8, (16 * position as u16) | has_more, 0, id].map(u16::to_be_bytes).concat(),
            );
        }
        Sent { at: packet.at, bytes: [&header, part].concat() }
    };
    payload.chunks(16).enumerate().rev().map(fragment).collect()
}
