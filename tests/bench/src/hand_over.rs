//! Handing a party over to a guest.

use partyline_net::{sim::Simulation, *};

use crate::{
    joining::{packed_world, play_on},
    table::Row,
    timing::{ms, percentile},
    workload,
};

const SEEDS: u64 = 21;
/// The emulators at a link's two ends add up, so every link is `lossy`, whoever hosts.
const HALF_OF_LOSSY: &str = "rtt=75,loss=2.5";

/// From when the successor agrees.
struct Times {
    until_it_hosts: f64,
    until_all_follow: f64,
}

fn gather(sim: &Simulation, game: &Game, players: u8) -> Vec<Session> {
    let party: Vec<_> =
        (0..players).map(|number| sim.machine(&format!("Player {number}")).launch(game)).collect();
    for session in &party {
        session.emulate(HALF_OF_LOSSY.parse().unwrap()).unwrap();
    }

    let mut options = HostOptions::default();
    options.max_players = players;
    party[0].host(options).unwrap();
    play_on(&party[0]);
    sim.run(1.0);

    let invite = party[0].snapshot().online.hosting.unwrap().invite;
    for guest in &party[1..] {
        guest.join((&invite).into(), JoinOptions::default()).unwrap();
        assert!(sim.run_until(60.0, || guest.snapshot().state == State::Connected));
    }

    sim.run(5.0);
    party
}

fn hand_over(game: &Game, players: u8, seed: u64) -> Times {
    let sim = Simulation::new(seed);
    let party = gather(&sim, game, players);
    let [host, successor, ..] = &party[..] else { panic!("a party has two players") };
    host.hand_over(successor.snapshot().slot.unwrap()).unwrap();
    assert!(sim.run_until(10.0, || successor.snapshot().online.host_change.is_some()));

    let began = sim.now();
    successor.accept_hosting(|_| None).unwrap();
    assert!(sim.run_until(60.0, || successor.snapshot().state == State::Hosting));
    let until_it_hosts = ms(sim.now() - began);

    let has_followed = |session: &Session| {
        session.events().iter().any(|event| matches!(event, Event::HostChanged(_)))
    };
    let mut behind: Vec<_> = party.iter().collect();
    assert!(sim.run_until(120.0, || {
        behind.retain(|session| !has_followed(session));
        behind.is_empty()
    }));
    Times { until_it_hosts, until_all_follow: ms(sim.now() - began) }
}

fn rows_of(scale: usize, players: u8) -> Vec<Row> {
    let game = workload::declarations(scale).max_players(players).build().unwrap();
    let kilobytes = packed_world(&game).len() / 1000;
    let (mut hosts, mut follow): (Vec<_>, Vec<_>) = (0..SEEDS)
        .map(|seed| hand_over(&game, players, seed))
        .map(|times| (times.until_it_hosts, times.until_all_follow))
        .unzip();

    let mut rows = Vec::new();
    for (until, times) in [("the successor hosts", &mut hosts), ("all follow", &mut follow)] {
        for percent in [50, 95] {
            let name = format!(
                "Hand-over on `lossy` of {players} players and {kilobytes} kB, until {until}, p{percent}"
            );
            rows.push(Row::new(name, percentile(times, percent), "ms"));
        }
    }
    rows
}

pub fn rows() -> Vec<Row> {
    let sizes = [(1, 4), (10, 4), (1, limits::PARTY)];
    sizes.into_iter().flat_map(|(scale, players)| rows_of(scale, players)).collect()
}
