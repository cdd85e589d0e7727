//! The tunnel on the virtual clock, with the test playing the programs at both ends.

use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::{Machine, Simulation};
use crate::{
    core::{
        State,
        options::{HostOptions, JoinOptions},
    },
    game::{Game, Protocol},
    io::tunnel::loopback::{Datagrams, Loopback},
    protocol::target::Target,
    session::Session,
};

const GAME_PORT: u16 = 5000;

struct Pair {
    host: (Machine, Session),
    guest: (Machine, Session),
    guest_port: std::net::SocketAddr,
}

fn connect(sim: &Simulation, protocol: Protocol, link: &str) -> Pair {
    let game = Game::builder("tunnelled", "1").port("game", protocol).build().unwrap();
    let [host, guest] = ["Ash", "Bo"].map(|name| {
        let machine = sim.machine(name);
        let session = machine.launch(&game);
        (machine, session)
    });

    host.1.host(HostOptions::default()).unwrap();
    sim.run(0.1);
    host.1.forward_port("game", GAME_PORT).unwrap();
    let target: Target = host.0.address().to_string().parse().unwrap();
    guest.1.join(target, JoinOptions::default()).unwrap();
    assert!(sim.run_until(5.0, || guest.1.snapshot().state == State::Connected));

    guest.1.emulate(link.parse().unwrap()).unwrap();
    let guest_port = guest.1.listen_for_port("game", 0).unwrap();
    sim.run(0.5);
    Pair { host, guest, guest_port }
}

fn receive(socket: &dyn Datagrams) -> (Vec<u8>, std::net::SocketAddr) {
    let mut buffer = vec![0; 1 << 16];
    let (length, from) = socket.try_receive(&mut buffer).unwrap();
    (buffer[..length].into(), from)
}

#[test]
fn a_udp_program_sees_the_same_peer_after_a_reconnect() {
    let sim = Simulation::new(1);
    let Pair { host, guest, guest_port } = connect(&sim, Protocol::Udp, "rtt=100");
    let server = host.0.loopback.bind_udp(GAME_PORT).unwrap();
    let client = guest.0.loopback.bind_udp(0).unwrap();

    client.send(&[7; 5000], guest_port);
    sim.run(0.2);
    let (packet, peer) = receive(&*server);
    assert_eq!(packet, [7; 5000]);

    guest.0.cut();
    assert!(sim.run_until(10.0, || guest.1.snapshot().state != State::Connected));
    guest.0.heal();
    assert!(sim.run_until(10.0, || guest.1.snapshot().state == State::Connected));

    // The host opens the ports on the new link once it has heard that the guest is in.
    sim.run(0.5);
    client.send(b"again", guest_port);
    server.send(b"reply", peer);
    sim.run(0.5);
    assert_eq!(receive(&*server), (b"again".into(), peer));
    assert_eq!(receive(&*client), (b"reply".into(), guest_port));
    assert_eq!(guest.1.snapshot().online.port_bytes, 5010);
}

#[test]
fn a_tcp_upload_arrives_whole_on_a_lossy_link() {
    let sim = Simulation::new(2);
    let Pair { host, guest, guest_port } = connect(&sim, Protocol::Tcp, "lossy");
    let mut server = host.0.loopback.listen_tcp(GAME_PORT).unwrap();
    let sent: Vec<u8> = (0..300_000).map(|at| (at % 251) as u8).collect();

    let upload = async {
        let mut client = guest.0.loopback.connect_tcp(guest_port.port()).await.unwrap();
        client.write_all(&sent).await.unwrap();
        client.shutdown().await.unwrap();
        client
    };

    let download = async {
        let accepted = std::future::poll_fn(|context| server.poll_accept(context));
        let mut received = Vec::new();
        accepted.await.unwrap().read_to_end(&mut received).await.unwrap();
        received
    };
    let both = async { tokio::join!(upload, download) };
    let limit = std::time::Duration::from_secs(60);
    let (_, received) =
        sim.runtime.block_on(async { tokio::time::timeout(limit, both).await }).unwrap();
    assert_eq!(received, sent);
}
