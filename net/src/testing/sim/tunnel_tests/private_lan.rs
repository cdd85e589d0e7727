//! The private LAN, between interfaces in memory.

use std::net::Ipv4Addr;

use super::*;
use crate::{
    io::tunnel::lan::{
        Interface,
        packet::{self, with_last_byte},
    },
    trace::{Cursor, What},
};

fn udp(from: u8, to: Ipv4Addr, port: u16) -> Vec<u8> {
    packet::udp((with_last_byte(from), 40_000), (to, port), b"secret words").unwrap()
}

#[test]
fn a_packet_reaches_whom_it_names_and_a_forged_one_nobody() {
    let sim = Simulation::new(1);
    let players: [Player; 3] = party(&sim, "rtt=100");
    let interfaces = players.each_ref().map(Player::join_lan);
    sim.run(0.1);

    for (sender, claimed, to, expected) in [
        (1, 2, with_last_byte(1), [true, false, false]),
        (1, 2, with_last_byte(3), [false, false, true]),
        (0, 1, with_last_byte(2), [false, true, false]),
        (1, 2, with_last_byte(255), [true, false, true]),
        (2, 3, Ipv4Addr::BROADCAST, [true, true, false]),
        (0, 1, Ipv4Addr::new(225, 1, 1, 1), [false, true, true]),
        (1, 3, with_last_byte(1), [false; 3]),
        (1, 1, Ipv4Addr::BROADCAST, [false; 3]),
        (1, 2, with_last_byte(9), [false; 3]),
    ] {
        let packet = udp(claimed, to, 4534);
        interfaces[sender].send(&packet);
        sim.run(0.5);
        let wanted = expected.map(|arrives| Vec::from_iter(arrives.then(|| (packet.clone(), ()))));
        assert_eq!(interfaces.each_ref().map(|it| received(&**it)), wanted, "{sender} to {to}");
    }

    let host = &players[0];
    assert_eq!(
        [DropCause::Forged, DropCause::NoSuchPlayer].map(|cause| host.dropped(cause)),
        [2, 1]
    );
}

#[test]
fn a_packet_for_the_internet_is_refused_where_it_is_sent() {
    let sim = Simulation::new(1);
    let [host, guest] = party(&sim, "off");
    let [at_host, at_guest] = [&host, &guest].map(Player::join_lan);
    sim.run(0.1);

    at_guest.send(&udp(2, Ipv4Addr::new(192, 0, 2, 1), 53));
    sim.run(0.5);
    let [(answer, ())] = &received(&*at_guest)[..] else { panic!() };
    let icmp_unreachable = (1, 3);
    assert_eq!((answer[9], answer[20]), icmp_unreachable);
    assert_eq!((received(&*at_host).len(), guest.dropped(DropCause::OutsideTheLan)), (0, 1));
}

#[test]
fn each_port_gets_a_row_up_to_a_limit_and_no_payload_is_recorded() {
    let sim = Simulation::new(1);
    let [host, guest] = party(&sim, "off");
    let [_at_host, at_guest] = [&host, &guest].map(Player::join_lan);
    sim.run(0.1);
    for port in GAME_PORT..GAME_PORT + 100 {
        at_guest.send(&udp(2, with_last_byte(1), port));
    }
    sim.run(1.0);

    let batch = host.session.read_trace(&mut Cursor::default());
    let mut rows = Vec::new();
    for record in &batch.records {
        if let What::Carried(carried) = record.what {
            rows.push((batch.manifest.name_of(carried.port), carried.packets, carried.bytes));
        }
    }
    assert_eq!(rows.len(), 66);
    assert_eq!(rows[..2], [("udp", 1, 12), ("UDP 5001", 1, 12)]);
    assert_eq!(rows[65], ("other packets", 35, 35 * 12));
    assert!(!format!("{:?}", batch.records).contains("secret"));
}

#[test]
fn tcp_that_was_sent_while_the_link_was_down_goes_as_soon_as_it_is_back() {
    let sim = Simulation::new(1);
    let [host, guest] = party(&sim, "rtt=100");
    let [at_host, at_guest] = [&host, &guest].map(Player::join_lan);
    guest.machine.cut();
    sim.run(10.0);

    at_guest.send(&links::tcp_segment(2, 1, 100));
    at_host.send(&links::tcp_segment(1, 2, 100));
    guest.cut_for(&sim, 10.0);
    assert_eq!([received(&*at_host).len(), received(&*at_guest).len()], [1, 1]);
}

#[test]
fn on_a_lossy_link_every_tcp_segment_arrives_in_order_also_between_guests() {
    let sim = Simulation::new(1);
    let players: [Player; 3] = party(&sim, "lossy");
    let interfaces = players.each_ref().map(Player::join_lan);
    sim.run(2.0);

    for (from, to) in [(1, 2), (2, 1), (2, 3)] {
        let segments: Vec<_> =
            (0..100).map(|number| links::tcp_segment(from, to, 1 + number * 90)).collect();
        let mut arrived = Vec::new();
        for step in 0..140 {
            if let Some(segment) = segments.get(step) {
                interfaces[usize::from(from) - 1].send(segment);
            }
            sim.run(0.05);
            arrived.extend(
                received(&*interfaces[usize::from(to) - 1]).into_iter().map(|(whole, ())| whole),
            );
        }
        assert!(arrived == segments, "{from} to {to}: {} arrived", arrived.len());
    }
}
