//! Finding a session, and joining it late.

use std::time::Duration;

use partyline_net::{sim::Simulation, *};

use crate::{
    baselines::quic,
    loopback,
    table::Row,
    timing::{median, ms, ms_of, percentile},
    workload::{self, Play},
};

/// Five minutes in, so that every section has changed.
pub fn play_on(host: &Session) {
    let mut play = Play::new();
    host.change_world(|world| {
        for _ in 0..workload::TEN_MINUTES / 2 {
            play.tick(world);
        }
    })
    .unwrap();
}

fn lossy_ms(game: &Game, seed: u64) -> f64 {
    let sim = Simulation::new(seed);
    let [host, guest] = ["Host", "Guest"].map(|name| sim.machine(name).launch(game));
    host.emulate("lossy".parse().unwrap())
        .and_then(|()| host.host(HostOptions::default()))
        .unwrap();
    play_on(&host);
    sim.run(1.0);

    let began = sim.now();
    guest
        .join((&host.snapshot().online.hosting.unwrap().invite).into(), JoinOptions::default())
        .unwrap();
    assert!(sim.run_until(60.0, || guest.snapshot().state == State::Connected));
    ms(sim.now() - began)
}

fn listed_ms(game: &Game, invite: &Invite) -> f64 {
    // mDNS answers the same question once a second at most.
    std::thread::sleep(Duration::from_millis(1200));

    let browser = loopback::session(game);
    let is_listed = |_| {
        browser
            .snapshot()
            .online
            .sessions
            .iter()
            .any(|listing| listing.key == invite.key() && listing.quality.ping_ms > 0.0)
            .then_some(())
    };
    ms_of(|| browser.set_browsing(true).map(|()| loopback::next(&browser, is_listed)).unwrap()).0
}

fn packed(host: &Session) -> Vec<u8> {
    let sections = workload::whole_sections(&host.snapshot().world.unwrap());
    sections.map(|section| zstd::bulk::compress(&section, 3).unwrap()).concat()
}

/// What a guest who joins five minutes in has to get.
pub fn packed_world(game: &Game) -> Vec<u8> {
    let solo = Session::new(game, Settings::new("Host"));
    solo.play_solo(WorldOptions::default()).unwrap();
    play_on(&solo);
    packed(&solo)
}

fn lossy_rows(scale: usize) -> Vec<Row> {
    let game = workload::game(scale);
    let world = packed_world(&game);

    let mut ours: Vec<_> = (0..101).map(|seed| lossy_ms(&game, seed)).collect();
    let mut rows = Vec::new();
    for setup in quic::Setup::BOTH {
        let mut theirs: Vec<_> =
            (0..101).map(|seed| quic::lossy_join_ms(seed, &world, setup)).collect();
        for percent in [50, 95] {
            let name = format!("Late join on `lossy` with {} kB, p{percent}", world.len() / 1000);
            let row = Row::new(name, percentile(&mut ours, percent), "ms");
            rows.push(row.beside(setup.name(), percentile(&mut theirs, percent)));
        }
    }
    rows
}

pub fn rows() -> Vec<Row> {
    let game = workload::game(1);
    let (host, invite) = loopback::host(&game);
    play_on(&host);

    let mut play = Play::new();
    let join_ms = |_| {
        let guest = loopback::session(&game);
        // So that no join finds the large sections compressed already.
        host.change_world(|world| {
            for _ in 0..100 {
                play.edit_objects(world.edit());
                play.explore(world.edit());
            }
        })
        .unwrap();
        ms_of(|| loopback::enter(&guest, &invite, JoinOptions::default())).0
    };

    let plain = quic::Loopback::new(&packed(&host));
    let on_loopback = [
        Row::new("Late join on loopback, median", median((0..21).map(join_ms)), "ms")
            .beside("plain quinn, bytes only", median((0..21).map(|_| ms_of(|| plain.join()).0))),
        Row::new(
            "Browser opened to session listed with its ping, median",
            median((0..11).map(|_| listed_ms(&game, &invite))),
            "ms",
        ),
    ];
    on_loopback.into_iter().chain(lossy_rows(1)).chain(lossy_rows(10)).collect()
}
