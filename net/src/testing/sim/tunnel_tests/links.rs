//! What a game gets from a slow or a lossy link, in both modes.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::*;
use crate::io::tunnel::lan::{
    Interface,
    packet::{self, Kind, Packet, with_last_byte},
};

const SEGMENT_BYTES: usize = 1100;
const MILLISECOND: f64 = 0.001;

pub(super) fn tcp_segment(from: u8, to: u8, bytes: usize) -> Vec<u8> {
    let [from, to] = [from, to].map(|last| with_last_byte(last).octets());
    let mut whole = Vec::new();
    let builder = etherparse::PacketBuilder::ipv4(from, to, 64).tcp(GAME_PORT, 40_000, 0, 0);
    builder.write(&mut whole, &vec![7; bytes]).unwrap();
    whole
}

/// Pings twenty times a second. `step` lets a millisecond pass, and says whether an answer came.
fn round_trips(pings: usize, mut ping: impl FnMut(), mut step: impl FnMut() -> bool) -> Vec<u32> {
    let mut times = Vec::new();
    for _ in 0..pings {
        ping();
        times.push((1..1000).find(|_| step()).unwrap_or(1000));
        for _ in 0..7 {
            step();
        }
    }
    times.sort();
    times
}

#[track_caller]
fn assert_stays_quick(link: &str, idle: &[u32], loaded: &[u32], bytes_per_second: f64) {
    let [median, p95] = [50, 95].map(|percent| loaded[loaded.len() * percent / 100]);
    let idle = idle[idle.len() / 2];
    println!("{link}: {idle} ms idle; {median} ms, p95 {p95} ms at {bytes_per_second:.0} B/s");
    assert!(p95 <= idle + 50, "{link}: from {idle} to {p95} ms");
    assert!(bytes_per_second > 190_000.0, "{link}: {bytes_per_second} B/s");
}

/// The host's game writes 10,000 bytes after each pause. Gives the count of those that arrive.
fn download(sim: &Simulation, host: &Player, guest: &Player, pause: Duration) -> Arc<AtomicUsize> {
    let mut listener = host.machine.loopback.listen_tcp(GAME_PORT).unwrap();
    let mut near = call(sim, guest, guest.listen("tcp"));
    let mut far = accept(sim, &mut listener).unwrap();
    let downloaded = Arc::new(AtomicUsize::new(0));
    let counter = downloaded.clone();

    sim.runtime.spawn(async move {
        let mut due = tokio::time::Instant::now();
        while far.write_all(&[7; 10_000]).await.is_ok() {
            due += pause;
            tokio::time::sleep_until(due).await;
        }
    });
    sim.runtime.spawn(async move {
        while let Ok(length @ 1..) = near.read(&mut [0; 10_000]).await {
            counter.fetch_add(length, Relaxed);
        }
    });
    downloaded
}

#[test]
fn a_download_fills_a_fast_link_within_a_second() {
    let sim = Simulation::new(1);
    let [host, guest] = party(&sim, "rtt=80,rate=100000");
    let downloaded = download(&sim, &host, &guest, Duration::ZERO);
    sim.run(1.0);

    let before = downloaded.load(Relaxed);
    sim.run(1.0);
    let megabits = (downloaded.load(Relaxed) - before) as f64 * 8e-6;
    println!("{megabits:.0} of 100 Mbit/s");
    assert!(megabits > 85.0, "{megabits} Mbit/s");
}

#[test]
fn a_stream_of_a_megabyte_a_second_keeps_up_on_lossy() {
    let sim = Simulation::new(1);
    let [host, guest] = party(&sim, "lossy");
    let downloaded = download(&sim, &host, &guest, Duration::from_millis(10));

    let mut behind_ms = Vec::new();
    for tenths in 1..=150 {
        sim.run(0.1);
        behind_ms.push(tenths * 100 - downloaded.load(Relaxed) as i32 / 1000);
    }
    behind_ms.sort();
    let [median, most] = [behind_ms[75], behind_ms[149]];
    println!("It is behind by {median} ms at the median, and {most} ms at most");
    assert!(median < 400 && most < 1200, "{median} and {most} ms");
}

#[test]
fn a_download_fills_a_link_within_two_seconds_of_its_getting_faster() {
    let sim = Simulation::new(1);
    let [host, guest] = party(&sim, "rtt=150,rate=2000");
    let downloaded = download(&sim, &host, &guest, Duration::ZERO);
    sim.run(5.0);
    guest.session.emulate("rtt=150,rate=50000".parse().unwrap()).unwrap();
    sim.run(2.0);

    let before = downloaded.load(Relaxed);
    sim.run(1.0);
    let megabits = (downloaded.load(Relaxed) - before) as f64 * 8e-6;
    println!("{megabits:.0} of 50 Mbit/s");
    assert!(megabits > 40.0, "{megabits} Mbit/s");
}

#[test]
fn a_path_that_has_just_become_longer_is_no_slower_to_fill() {
    let sim = Simulation::new(1);
    let [host, guest] = party(&sim, "rtt=10");
    sim.run(3.0);
    guest.session.emulate("rtt=150".parse().unwrap()).unwrap();
    sim.run(2.0);

    let downloaded = download(&sim, &host, &guest, Duration::from_millis(10));
    sim.run(3.0);
    let behind_ms = 3000 - downloaded.load(Relaxed) as i32 / 1000;
    assert!(behind_ms < 400, "{behind_ms} ms");
}

const SLOW_LINKS: [&str; 4] =
    ["rtt=60,rate=2000", "rtt=150,rate=2000", "rtt=20,rate=10000", "rtt=60,jitter=10,rate=2000"];

#[test]
fn a_download_through_a_forwarded_port_adds_at_most_50_ms_to_the_games_round_trip() {
    for link in SLOW_LINKS {
        let sim = Simulation::new(1);
        let [host, guest] = party(&sim, link);
        let (server, client, port) = (host.udp(GAME_PORT), guest.udp(0), guest.listen("udp"));
        let measure = |pings| {
            let step = || {
                sim.run(MILLISECOND);
                for (packet, from) in received(&*server) {
                    server.send(&packet, from);
                }
                !received(&*client).is_empty()
            };
            round_trips(pings, || client.send(&[0; 100], port), step)
        };
        let idle = measure(20);

        let downloaded = download(&sim, &host, &guest, Duration::ZERO);
        let began = sim.now();
        let loaded = measure(200);
        let rate = downloaded.load(Relaxed) as f64 / (sim.now() - began).as_secs_f64();
        assert_stays_quick(link, &idle, &loaded, rate);
    }
}

#[test]
fn so_does_one_on_the_private_lan() {
    for link in SLOW_LINKS {
        let sim = Simulation::new(1);
        let [host, guest] = party(&sim, link);
        let [at_host, at_guest] = [&host, &guest].map(Player::join_lan);
        let [ping, pong] = [[2, 1], [1, 2]].map(|ends| {
            let [from, to] = ends.map(|last| (with_last_byte(last), GAME_PORT));
            packet::udp(from, to, &[0; 100]).unwrap()
        });

        let mut downloaded = 0;
        let mut measure = |pings, segments_per_ms| {
            let step = || {
                for _ in 0..segments_per_ms {
                    at_host.send(&tcp_segment(1, 2, SEGMENT_BYTES));
                }
                sim.run(MILLISECOND);
                for _ in received(&*at_host) {
                    at_host.send(&pong);
                }

                let arrived = received(&*at_guest);
                let is_pong =
                    |(whole, ()): &&(Vec<u8>, ())| Packet::read(whole).unwrap().kind == Kind::Udp;
                let pongs = arrived.iter().filter(is_pong).count();
                downloaded += (arrived.len() - pongs) * SEGMENT_BYTES;
                pongs > 0
            };
            round_trips(pings, || at_guest.send(&ping), step)
        };

        let idle = measure(20, 0);
        let began = sim.now();
        let loaded = measure(200, 2);
        let rate = downloaded as f64 / (sim.now() - began).as_secs_f64();
        assert_stays_quick(link, &idle, &loaded, rate);
    }
}

#[test]
fn on_lossy_the_share_of_packets_that_arrives_is_within_a_point_of_the_links_own() {
    const PACKETS: usize = 10_000;
    for (bytes, per_second, is_private) in
        [(100, 60.0, false), (1400, 60.0, false), (1400, 200.0, false), (1400, 60.0, true)]
    {
        let sim = Simulation::new(1);
        let [host, guest] = party(&sim, "lossy");
        let (server, client, port) = (host.udp(GAME_PORT), guest.udp(0), guest.listen("udp"));
        let [at_host, at_guest] = [&host, &guest].map(Player::join_lan);
        let payload = vec![7; bytes];
        let whole = packet::udp((with_last_byte(2), 1), (with_last_byte(1), 1), &payload).unwrap();

        let mut arrived = 0;
        for number in 0..PACKETS + 200 {
            match number {
                PACKETS.. => {}
                _ if is_private => at_guest.send(&whole),
                _ => client.send(&payload, port),
            }
            sim.run(1.0 / per_second);
            arrived += received(&*server).len() + received(&*at_host).len();
        }

        let percent = 100.0 * arrived as f64 / PACKETS as f64;
        println!("{bytes} bytes, {per_second} a second, private: {is_private}: {percent:.2}%");
        assert!(percent >= 94.0, "{bytes} bytes, {per_second} a second: {percent}%");
    }
}
