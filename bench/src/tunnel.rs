//! What the tunnel adds to another program's traffic, on loopback.

use std::{
    io::{self, Read, Write},
    net::{SocketAddr, TcpListener, TcpStream, UdpSocket},
    time::Duration,
};

use partyline_net::{Game, Protocol};

use crate::{
    loopback,
    table::Row,
    timing::{median, ms_of},
};

const PACKET: [u8; 64] = [0; 64];
const ECHOES: usize = 300;
/// A game's pace, at which every thread on the way has gone to sleep.
const PACE: Duration = Duration::from_millis(16);
const BULK_BYTES: u64 = 300_000_000;

fn paced_ms(mut echo: impl FnMut() -> io::Result<()>) -> f64 {
    median((0..ECHOES).map(|_| {
        std::thread::sleep(PACE);
        ms_of(|| echo().unwrap()).0
    }))
}

fn udp_ms(server: SocketAddr) -> f64 {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket
        .connect(server)
        .and_then(|()| socket.set_read_timeout(Some(Duration::from_secs(5))))
        .unwrap();
    paced_ms(|| socket.send(&PACKET).and_then(|_| socket.recv(&mut [0; 64])).map(drop))
}

/// The median round trip, and then the megabits a second of a download.
fn tcp(server: SocketAddr) -> [f64; 2] {
    let mut stream = TcpStream::connect(server).unwrap();
    stream.set_nodelay(true).unwrap();
    let echo_ms =
        paced_ms(|| stream.write_all(&PACKET).and_then(|()| stream.read_exact(&mut [0; 64])));
    let (ms, bytes) = ms_of(|| {
        stream
            .write_all(&[1])
            .and_then(|()| {
                io::copy(&mut io::BufReader::with_capacity(1 << 16, stream), &mut io::sink())
            })
            .unwrap()
    });
    assert_eq!(bytes, BULK_BYTES);
    [echo_ms, bytes as f64 * 8.0 / 1000.0 / ms]
}

fn serve_tcp(mut stream: TcpStream) -> io::Result<()> {
    stream.set_nodelay(true)?;
    for _ in 0..ECHOES {
        stream.read_exact(&mut [0; 64]).and_then(|()| stream.write_all(&PACKET))?;
    }
    stream.read_exact(&mut [0])?;
    (0..BULK_BYTES / 60_000).try_for_each(|_| stream.write_all(&[7; 60_000]))
}

pub fn rows() -> Vec<Row> {
    let (udp_server, tcp_server) =
        (UdpSocket::bind("127.0.0.1:0").unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
    let direct = [udp_server.local_addr().unwrap(), tcp_server.local_addr().unwrap()];
    std::thread::spawn(move || {
        (0..2 * ECHOES).try_for_each(|_| {
            udp_server
                .recv_from(&mut [0; 64])
                .and_then(|(_, from)| udp_server.send_to(&PACKET, from))
                .map(drop)
        })
    });
    std::thread::spawn(move || {
        tcp_server.incoming().take(2).try_for_each(|stream| serve_tcp(stream?))
    });

    let game = Game::builder("other", "1")
        .port("udp", Protocol::Udp)
        .port("tcp", Protocol::Tcp)
        .build()
        .unwrap();
    let (host, invite) = loopback::host(&game);
    let guest = loopback::guest(&game, &invite);
    let carried = [("udp", direct[0]), ("tcp", direct[1])].map(|(name, server)| {
        host.forward_port(name, server.port())
            .and_then(|()| guest.listen_for_port(name, 0))
            .unwrap()
    });
    let ([echo, rate], [direct_echo, direct_rate]) = (tcp(carried[1]), tcp(direct[1]));
    vec![
        Row::new("Tunnel, UDP round trip, median", udp_ms(carried[0]), "ms")
            .beside("direct", udp_ms(direct[0]))
            .at_most_added(0.3),
        Row::new("Tunnel, TCP round trip, median", echo, "ms")
            .beside("direct", direct_echo)
            .at_most_added(0.3),
        Row::new("Tunnel, TCP download", rate, "Mbit/s")
            .beside("direct", direct_rate)
            .at_least(200.0),
    ]
}
