//! How time and memory grow with the work. A host and three guests run in this one thread.

use partyline_net::sim::Simulation;

use crate::{
    actors,
    bandwidth::settled,
    table::Row,
    timing::ms_of,
    workload::{self, Play, TICK_SECONDS},
};

/// The seconds and the peak megabytes of the fastest of three runs.
fn cost(work: impl Fn()) -> [f64; 2] {
    let once = |_| {
        let (ms, heap) = ms_of(|| allocation_counter::measure(&work));
        [ms / 1000.0, heap.bytes_max as f64 / 1e6]
    };
    (0..3).map(once).min_by(|a, b| a[0].total_cmp(&b[0])).unwrap()
}

fn rpg(scale: usize, minutes: u32) -> [f64; 2] {
    let game = workload::game(scale);
    cost(|| {
        let sim = Simulation::new(1);
        let mut play = Play::new();
        let (host, guests) = settled(&sim, &game, 3, "off");
        for _ in 0..minutes * workload::TEN_MINUTES / 10 {
            host.change_world(|world| play.tick(world)).unwrap();
            sim.run(TICK_SECONDS);
            for session in guests.iter().chain([&host]) {
                session.events();
            }
        }
    })
}

fn crowd(scale: u32) -> [f64; 2] {
    cost(|| {
        let sim = Simulation::new(1);
        let sessions =
            actors::four_bots(&sim, &actors::game(50 * scale as i32, 1000 * scale), "off");
        for _ in 0..60 {
            sim.run(1.0);
            for session in &sessions {
                session.events();
            }
        }
    })
}

pub fn rows() -> Vec<Row> {
    let usual = rpg(1, 3);
    let rows = |(what, tenfold, once): (&str, [f64; 2], [f64; 2])| {
        [(0, "time", "s"), (1, "peak heap", "MB")].map(|(at, figure, unit)| {
            Row::new(format!("Ten times the {what}: {figure}"), tenfold[at], unit)
                .beside("once", once[at])
        })
    };

    [
        ("section sizes", rpg(10, 3), usual),
        ("actors", crowd(10), crowd(1)),
        ("session length", rpg(1, 30), usual),
    ]
    .into_iter()
    .flat_map(rows)
    .collect()
}
