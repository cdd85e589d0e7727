//! Forwarded ports.

use std::net::Ipv4Addr;

use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::*;
use crate::{
    base::{Slot, limits},
    game::NO_GAME,
};

fn content(length: usize) -> Vec<u8> {
    (0..length).map(|at| (at % 251) as u8).collect()
}

#[test]
fn udp_keeps_its_boundaries_and_each_guest_its_own_address_also_after_a_reconnect() {
    let sim = Simulation::new(1);
    let [host, bo, cy] = party(&sim, "rtt=100");
    let server = host.udp(GAME_PORT);
    let [(client, port), (other_client, other_port)] =
        [&bo, &cy].map(|guest| (guest.udp(0), guest.listen("udp")));
    sim.run(0.1);

    client.send(b"Bo", port);
    sim.run(0.5);
    other_client.send(b"Cy", other_port);
    sim.run(0.5);
    let [(_, peer), (_, other_peer)] = received(&*server)[..] else { panic!() };
    assert!(peer.ip().is_loopback() && peer.ip() != Ipv4Addr::LOCALHOST);
    assert_ne!(peer.ip(), other_peer.ip());

    bo.cut_for(&sim, 10.0);
    for size in [0, 1, 1200, 9000, limits::PORT_PACKET_BYTES] {
        client.send(&content(size), port);
        server.send(&content(size), peer);
        sim.run(2.0);
        assert_eq!(received(&*server), [(content(size), peer)]);
        assert_eq!(received(&*client), [(content(size), port)]);
    }
}

#[test]
fn pieces_of_packets_from_before_and_after_a_change_of_game_are_never_joined() {
    let sim = Simulation::new(1);
    let [host, guest] = party(&sim, "rtt=300,loss=20");
    let (server, client) = (host.udp(GAME_PORT), guest.udp(0));
    let mut fills = (0..=u8::MAX).cycle();
    let mut send = |count: usize, port: SocketAddr| {
        for fill in fills.by_ref().take(count) {
            client.send(&[fill; 2000], port);
            sim.run(0.01);
        }
        sim.run(3.0);
    };

    // Each round is longer, so a count that began again would reach the pieces that the last one left.
    for round in 1..=6 {
        host.session.forward_port("udp", GAME_PORT).unwrap();
        let port = guest.listen("udp");
        sim.run(0.1);
        send(12 * round, port);

        for id in [NO_GAME, "tunnelled"] {
            host.session.switch_game(id, &Default::default(), Default::default()).unwrap();
        }
        send(10, port);
    }

    let packets = received(&*server);
    assert!(packets.len() > 100, "{}", packets.len());
    for (packet, _) in packets {
        assert_eq!(packet, [packet[0]; 2000]);
    }
}

#[test]
fn a_server_that_answers_from_another_port_is_heard_there_and_no_third_port_is_reached() {
    let sim = Simulation::new(1);
    let [host, guest] = party(&sim, "rtt=100");
    let [server, second, bystander] = [GAME_PORT, 26_001, 26_002].map(|port| host.udp(port));
    let (client, port) = (guest.udp(0), guest.listen("udp"));
    sim.run(0.1);

    client.send(b"hello", port);
    sim.run(0.5);
    let peer = received(&*server)[0].1;
    second.send(b"over here", peer);
    sim.run(0.5);
    assert_eq!(received(&*client), [(b"over here".into(), address_of(26_001))]);

    client.send(b"coming", address_of(26_001));
    client.send(b"and you?", address_of(26_002));
    guest.udp(0).send(b"another program", address_of(26_001));
    sim.run(0.5);
    assert_eq!(received(&*second), [(b"coming".into(), peer)]);
    assert_eq!(received(&*bystander), []);
}

#[test]
fn a_connection_in_full_flow_outlasts_long_cuts_with_no_byte_lost_or_doubled() {
    let sim = Simulation::new(2);
    let [host, guest] = party(&sim, "lossy");
    let mut server = host.machine.loopback.listen_tcp(GAME_PORT).unwrap();
    let near = call(&sim, &guest, guest.listen("tcp"));
    let far = accept(&sim, &mut server).unwrap();

    let sent = content(2_000_000);
    let ends = [near, far].map(|stream| {
        let sent = sent.clone();
        sim.runtime.spawn(async move {
            let (mut reader, mut writer) = tokio::io::split(stream);
            let mut received = Vec::new();
            let writing = async { writer.write_all(&sent).await.and(writer.shutdown().await) };
            tokio::try_join!(writing, reader.read_to_end(&mut received)).unwrap();
            received
        })
    });

    for seconds in [5.0, 30.0, 110.0] {
        guest.cut_for(&sim, seconds);
        assert!(!ends[0].is_finished());
    }
    for end in ends {
        assert!(within(&sim, 120, end).unwrap().unwrap() == sent);
    }
}

#[test]
fn a_connection_ends_at_once_when_its_guest_is_kicked_and_in_time_when_it_stays_away() {
    let sim = Simulation::new(3);
    let [host, bo, cy] = party(&sim, "rtt=100");
    let mut server = host.machine.loopback.listen_tcp(GAME_PORT).unwrap();
    let [(_bos, mut kicked), (_cys, mut away)] = [&bo, &cy]
        .map(|guest| (call(&sim, guest, guest.listen("tcp")), accept(&sim, &mut server).unwrap()));

    host.session.kick(Slot::new(1).unwrap()).unwrap();
    assert!(within(&sim, 3, kicked.read(&mut [0])).is_some());

    cy.machine.cut();
    assert!(within(&sim, 120, away.read(&mut [0])).is_none());
    assert!(within(&sim, 20, away.read(&mut [0])).is_some());
}

#[test]
fn sixty_four_connections_work_and_the_next_is_refused_until_one_has_closed() {
    let sim = Simulation::new(4);
    let [host, guest] = party(&sim, "rtt=100");
    let mut server = host.machine.loopback.listen_tcp(GAME_PORT).unwrap();
    let port = guest.listen("tcp");
    let mut connect = || (call(&sim, &guest, port), accept(&sim, &mut server));

    let mut open: Vec<_> = (0..limits::PORT_CONNECTIONS).map(|_| connect()).collect();
    assert!(open.iter().all(|(_, far)| far.is_some()));
    let (mut refused, far) = connect();
    assert!(far.is_none() && within(&sim, 1, refused.read(&mut [0])).is_some());
    assert_eq!(guest.dropped(DropCause::TooManyConnections), 1);

    // QUIC hands back streams in batches, which must never be what a caller waits for.
    for _ in 0..500 {
        open.remove(0);
        open.push(connect());
    }
    assert!(open.iter().all(|(_, far)| far.is_some()));
}

#[test]
fn what_is_dropped_is_counted_by_its_cause() {
    let sim = Simulation::new(5);
    let [host, guest] = party(&sim, "rtt=100");
    let (client, port) = (guest.udp(0), guest.listen("udp"));
    host.session.close_ports();
    sim.run(0.1);
    client.send(b"anyone?", port);
    sim.run(0.5);
    assert_eq!(host.dropped(DropCause::PortClosed), 1);

    for _ in 0..1000 {
        client.send(&[0; 1000], port);
    }
    sim.run(3.0);
    let arrived = host.dropped(DropCause::PortClosed) - 1;
    assert!(arrived < 1000);
    assert_eq!(guest.dropped(DropCause::Congested), 1000 - arrived);

    guest.machine.cut();
    sim.run(10.0);
    client.send(b"hello?", port);
    sim.run(0.1);
    assert_eq!(guest.dropped(DropCause::LinkDown), 1);
}
