//! Test doubles for a launched game, at both ends of the tunnel. Each checks every byte that it gets.
//!
//! All that they send follows from a seed in its first eight bytes.

use std::{
    collections::BTreeSet,
    future::poll_fn,
    net::{Ipv4Addr, SocketAddr},
    sync::Arc,
    time::Duration,
};

use etherparse::PacketBuilder;
use parking_lot::Mutex;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    task::JoinSet,
    time::sleep,
};

use super::{
    Machine, TunnelCounts,
    loopback::{MemoryInterface, MemoryLoopback},
};
use crate::{
    base::{Random, SessionError, Slot},
    game::{GameBuilder, Protocol},
    io::tunnel::{
        lan::{
            Interface,
            packet::{self, Audience, Packet},
        },
        loopback::{Datagrams, Listener, Loopback, Packets, Stream, address_of},
    },
    session::Session,
};

const UDP_PORT: &str = "audit_udp";
const TCP_PORT: &str = "audit_tcp";
const NUMBER: u16 = 5000;
const PACE: Duration = Duration::from_millis(200);
const LARGEST_PACKET: u32 = 2000;

pub(super) fn declare(game: GameBuilder) -> GameBuilder {
    game.port(UDP_PORT, Protocol::Udp).port(TCP_PORT, Protocol::Tcp)
}

/// What one machine's programs have seen since it was last taken.
#[derive(Default)]
pub(super) struct Findings {
    pub counts: TunnelCounts,
    pub faults: Vec<String>,
    /// For each connection that ended early, the `era` in which it began.
    pub broken: Vec<Option<u64>>,
}

#[derive(Default)]
pub(super) struct Notebook {
    pub findings: Findings,
    /// It stays the same while nothing happens that may end a connection.
    pub era: Option<u64>,
    /// The server then leaves out one byte.
    pub must_lose_a_byte: bool,
    seeds_seen: BTreeSet<u64>,
}

type Notes = Arc<Mutex<Notebook>>;

impl Notebook {
    /// Returns whether the packet is sound and new.
    fn check(&mut self, way: &str, packet: &[u8]) -> bool {
        let seed = packet.first_chunk().copied().map(u64::from_le_bytes);
        let fault = match seed {
            Some(seed) if packet != packet_of(seed) => "was changed",
            Some(seed) if !self.seeds_seen.insert(seed) => "came twice",
            Some(_) => return true,
            None => "was cut short",
        };
        self.findings.faults.push(format!("a packet {way} {fault}"));
        false
    }
}

fn content(seed: u64, most_bytes: u32) -> Vec<u8> {
    let mut random = Random::new(seed, "content");
    let length = 8 + random.below(most_bytes - 8) as usize;
    let words = std::iter::once(seed).chain(std::iter::repeat_with(|| random.next_u64()));
    words.flat_map(u64::to_le_bytes).take(length).collect()
}

fn packet_of(seed: u64) -> Vec<u8> {
    content(seed, LARGEST_PACKET)
}

/// They end when this is dropped.
pub(super) struct Programs {
    pub notes: Notes,
    _tasks: JoinSet<()>,
}

impl Programs {
    pub fn start(
        machine: &Machine,
        session: &Session,
        slot: Slot,
        seed: u64,
    ) -> Result<Self, SessionError> {
        let _inside = machine.runtime.enter();
        let unusable = |error: std::io::Error| SessionError::Unavailable(error.to_string().into());
        let loopback = &machine.loopback;
        let notes = Notes::default();
        let mut tasks = JoinSet::new();

        if slot == Slot::HOST {
            let socket = loopback.bind_udp(address_of(0)).map_err(unusable)?;
            let listener = loopback.listen_tcp(0).map_err(unusable)?;
            session.forward_port(UDP_PORT, socket.port())?;
            session.forward_port(TCP_PORT, listener.port())?;
            tasks.spawn(serve_packets(socket, notes.clone()));
            tasks.spawn(serve_connections(listener, notes.clone()));
        } else {
            let socket = loopback.bind_udp(address_of(0)).map_err(unusable)?;
            let udp = session.listen_for_port(UDP_PORT, 0)?;
            let tcp = session.listen_for_port(TCP_PORT, 0)?;
            tasks.spawn(send_packets(socket, udp, Random::new(seed, "udp"), notes.clone()));
            tasks.spawn(connect(loopback.clone(), tcp, Random::new(seed, "tcp"), notes.clone()));
        }

        let [tunnels_end, own_end] = MemoryInterface::pair();
        session.join_lan_by(tunnels_end, slot, &[])?;
        tasks.spawn(use_lan(own_end, slot, Random::new(seed, "lan"), notes.clone()));
        Ok(Self { notes, _tasks: tasks })
    }
}

async fn receive<S>(source: &dyn Packets<S>) -> (Vec<u8>, S) {
    let mut buffer = vec![0; 2 * LARGEST_PACKET as usize];
    loop {
        if let Ok((length, from)) =
            poll_fn(|context| source.poll_receive(context, &mut buffer)).await
        {
            buffer.truncate(length);
            return (buffer, from);
        }
    }
}

async fn serve_packets(socket: Arc<dyn Datagrams>, notes: Notes) {
    loop {
        let (packet, from) = receive(&*socket).await;
        if notes.lock().check("to a forwarded port", &packet) {
            socket.send(&packet, from);
        }
    }
}

async fn send_packets(
    socket: Arc<dyn Datagrams>,
    to: SocketAddr,
    mut random: Random,
    notes: Notes,
) {
    let sending = async {
        loop {
            sleep(PACE).await;
            socket.send(&packet_of(random.next_u64()), to);
        }
    };
    let receiving = async {
        loop {
            let (packet, _) = receive(&*socket).await;
            let mut notes = notes.lock();
            notes.findings.counts.udp_packets +=
                u64::from(notes.check("from a forwarded port", &packet));
        }
    };
    tokio::join!(biased; sending, receiving);
}

async fn serve_connections(mut listener: Box<dyn Listener>, notes: Notes) {
    let mut connections = JoinSet::new();
    while let Ok(stream) = poll_fn(|context| listener.poll_accept(context)).await {
        while connections.try_join_next().is_some() {}
        connections.spawn(echo(stream, notes.clone()));
    }
}

async fn echo(mut stream: Box<dyn Stream>, notes: Notes) {
    let mut buffer = vec![0; 4096];
    while let Ok(length @ 1..) = stream.read(&mut buffer).await {
        let skipped = usize::from(std::mem::take(&mut notes.lock().must_lose_a_byte));
        if stream.write_all(&buffer[skipped..length]).await.is_err() {
            return;
        }
    }
}

/// One connection after another, each of up to twenty seconds, so that faults strike in the middle.
async fn connect(loopback: Arc<MemoryLoopback>, to: SocketAddr, mut random: Random, notes: Notes) {
    const PIECE_BYTES: usize = 1000;
    loop {
        sleep(PACE).await;
        let era = notes.lock().era;
        let sent = content(random.next_u64(), 100 * PIECE_BYTES as u32);
        let mut echoed = Vec::new();

        if let Ok(stream) = loopback.connect_tcp(address_of(0), to).await {
            let (mut reader, mut writer) = tokio::io::split(stream);
            let writing = async {
                for piece in sent.chunks(PIECE_BYTES) {
                    writer.write_all(piece).await?;
                    sleep(PACE).await;
                }
                writer.shutdown().await
            };
            // What came back shows any failure.
            let _ = tokio::join!(biased; writing, reader.read_to_end(&mut echoed));
        }

        let findings = &mut notes.lock().findings;
        findings.counts.tcp_bytes += echoed.len() as u64;
        if echoed == sent {
            findings.counts.connections += 1;
        } else if sent.starts_with(&echoed) {
            findings.broken.push(era);
        } else {
            findings.faults.push("a connection's bytes were changed".into());
        }
    }
}

/// The source port is the last byte of the true sender's address, by which a forgery shows.
fn lan_packet(own: Ipv4Addr, random: &mut Random) -> Option<Vec<u8>> {
    let port = own.octets()[3].into();
    let someone = packet::with_last_byte(1 + random.below(4) as u8);
    let payload = packet_of(random.next_u64());
    match random.below(6) {
        0 => packet::udp((own, port), (Ipv4Addr::BROADCAST, NUMBER), &payload),
        1 => packet::udp((own, port), (Ipv4Addr::new(239, 1, 2, 3), NUMBER), &payload),
        _ if someone == own => None,
        2 if own != packet::address_of(Slot::HOST) => {
            packet::udp((someone, port), (packet::with_last_byte(u8::MAX), NUMBER), &payload)
        }
        3 => {
            let mut whole = Vec::new();
            let builder = PacketBuilder::ipv4(own.octets(), someone.octets(), 64);
            builder.tcp(port, NUMBER, 0, 0).write(&mut whole, &payload).ok().map(|()| whole)
        }
        _ => packet::udp((own, port), (someone, NUMBER), &payload),
    }
}

async fn use_lan(interface: Arc<MemoryInterface>, slot: Slot, mut random: Random, notes: Notes) {
    let sending = async {
        loop {
            sleep(PACE).await;
            if let Some(packet) = lan_packet(packet::address_of(slot), &mut random) {
                interface.send(&packet);
            }
        }
    };
    let receiving = async {
        loop {
            let (whole, ()) = receive(&*interface).await;
            let is_as_sent = |packet: &Packet| {
                let is_ours =
                    [Audience::Everyone, Audience::Player(slot)].contains(&packet.audience());
                let sender = packet.source.octets()[3].into();
                is_ours && packet.ports.is_some_and(|(_, ports)| ports == [sender, NUMBER])
            };

            let mut notes = notes.lock();
            if let Some(packet) = Packet::read(&whole).filter(is_as_sent) {
                let is_sound = notes.check("on the private LAN", packet.payload);
                notes.findings.counts.lan_packets += u64::from(is_sound);
            } else {
                notes
                    .findings
                    .faults
                    .push("a packet was forged, or came to the wrong player".into());
            }
        }
    };
    tokio::join!(biased; sending, receiving);
}
