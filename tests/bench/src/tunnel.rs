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
/// At a game's pace every thread on the way has gone to sleep, and waking them is most of the cost.
const PACES: [(&str, Duration); 2] =
    [("back to back", Duration::ZERO), ("at 60 Hz", Duration::from_millis(16))];
const BULK_BYTES: u64 = 300_000_000;

/// The carried way and the direct one take turns, so that both meet the same state of the machine.
fn echo_rows<T>(name: &str, ways: &mut [T; 2], echo: fn(&mut T) -> io::Result<()>) -> [Row; 2] {
    PACES.map(|(words, pace)| {
        let mut times = [Vec::new(), Vec::new()];
        for number in 0..2 * ECHOES {
            std::thread::sleep(pace);
            let way = number / 30 % 2;
            times[way].push(ms_of(|| echo(&mut ways[way]).unwrap()).0);
        }

        let [carried, direct] = times.map(median);
        Row::new(format!("Tunnel, {name} round trip {words}, median"), carried, "ms")
            .beside("direct", direct)
            .at_most_added(0.3)
    })
}

fn dial_udp(server: SocketAddr) -> io::Result<UdpSocket> {
    let socket = UdpSocket::bind("127.0.0.1:0")?;
    socket.connect(server)?;
    socket.set_read_timeout(Some(Duration::from_secs(5))).map(|()| socket)
}

fn dial_tcp(server: SocketAddr) -> io::Result<TcpStream> {
    TcpStream::connect(server).and_then(|stream| stream.set_nodelay(true).map(|()| stream))
}

fn download_megabits(mut stream: TcpStream) -> f64 {
    let (ms, bytes) = ms_of(|| {
        stream.write_all(&[1])?;
        io::copy(&mut io::BufReader::with_capacity(1 << 16, stream), &mut io::sink())
    });
    assert_eq!(bytes.unwrap(), BULK_BYTES);
    BULK_BYTES as f64 * 8.0 / 1000.0 / ms
}

fn serve_tcp(mut stream: TcpStream) -> io::Result<()> {
    stream.set_nodelay(true)?;
    for _ in 0..PACES.len() * ECHOES {
        stream.read_exact(&mut [0; 64]).and_then(|()| stream.write_all(&PACKET))?;
    }
    stream.read_exact(&mut [0])?;
    (0..BULK_BYTES / 60_000).try_for_each(|_| stream.write_all(&[7; 60_000]))
}

/// Starts a UDP and a TCP server, and gives their addresses.
fn start_servers() -> io::Result<[SocketAddr; 2]> {
    let udp = UdpSocket::bind("127.0.0.1:0")?;
    let tcp = TcpListener::bind("127.0.0.1:0")?;
    let addresses = [udp.local_addr()?, tcp.local_addr()?];
    let echo = move |_| {
        udp.recv_from(&mut [0; 64]).and_then(|(_, from)| udp.send_to(&PACKET, from)).map(drop)
    };
    std::thread::spawn(move || (0..2 * PACES.len() * ECHOES).try_for_each(echo));

    std::thread::spawn(move || {
        for stream in tcp.incoming().take(2).flatten() {
            std::thread::spawn(|| serve_tcp(stream));
        }
    });
    Ok(addresses)
}

pub fn rows() -> Vec<Row> {
    let game = Game::builder("other", "1")
        .port("udp", Protocol::Udp)
        .port("tcp", Protocol::Tcp)
        .build()
        .unwrap();
    let (host, invite) = loopback::host(&game);
    let [udp, tcp] = start_servers().unwrap();
    let guest = loopback::guest(&game, &invite);
    let ways = |name, server: SocketAddr| {
        host.forward_port(name, server.port()).unwrap();
        [guest.listen_for_port(name, 0).unwrap(), server]
    };

    let mut sockets = ways("udp", udp).map(|address| dial_udp(address).unwrap());
    let mut streams = ways("tcp", tcp).map(|address| dial_tcp(address).unwrap());
    let mut rows = Vec::from(echo_rows("UDP", &mut sockets, |socket| {
        socket.send(&PACKET).and_then(|_| socket.recv(&mut [0; 64])).map(drop)
    }));
    rows.extend(echo_rows("TCP", &mut streams, |stream| {
        stream.write_all(&PACKET).and_then(|()| stream.read_exact(&mut [0; 64]))
    }));

    let [carried, direct] = streams.map(download_megabits);
    rows.push(
        Row::new("Tunnel, TCP download", carried, "Mbit/s")
            .beside("direct", direct)
            .at_least(200.0),
    );
    rows
}
