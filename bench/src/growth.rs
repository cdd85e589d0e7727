//! How time and memory grow with the work. A host and three guests run in this one thread.

use std::time::Duration;

use partyline_net::{
    Settings,
    sim::{Scenario, Simulation},
};

use crate::{
    HEAP, actors,
    bandwidth::settled,
    table::Row,
    timing::ms_of,
    workload::{self, Play, TICK_SECONDS},
};

fn heap_megabytes() -> f64 {
    HEAP.current_usage() as f64 / 1e6
}

/// The seconds and the peak megabytes of the fastest of three runs.
fn cost(work: impl Fn()) -> [f64; 2] {
    let once = |_| {
        HEAP.reset_peak_usage();
        let (before, (ms, ())) = (heap_megabytes(), ms_of(&work));
        [ms / 1000.0, HEAP.peak_usage() as f64 / 1e6 - before]
    };
    (0..3).map(once).min_by(|a, b| a[0].total_cmp(&b[0])).unwrap()
}

fn rpg(scale: usize, minutes: u32) -> [f64; 2] {
    let game = workload::game(scale);
    cost(|| {
        let (sim, mut play) = (Simulation::new(1), Play::new());
        let (host, guests) = settled(&sim, &game, 3, "off");
        for _ in 0..minutes * workload::TEN_MINUTES / 10 {
            host.change_world(|world| play.tick(world)).unwrap();
            sim.run(TICK_SECONDS);
            guests.iter().chain([&host]).for_each(|session| _ = session.events());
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
            sessions.iter().for_each(|session| _ = session.events());
        }
    })
}

pub fn rows() -> Vec<Row> {
    let usual = rpg(1, 3);
    let rows = |(what, tenfold, once): (&str, [f64; 2], [f64; 2])| {
        [(0, "time", "s"), (1, "peak heap", "MB")].map(|(at, figure, unit)| {
            Row::new(format!("Ten times the {what}: {figure}"), tenfold[at], unit)
                .beside("once", once[at])
                .at_most_times(10.0)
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

/// Eight hours of four bots and an observer on `bad`, with faults.
pub fn endurance() -> Vec<Row> {
    const MACHINES: f64 = 5.0;
    let mut scenario = Scenario::new(1);
    (scenario.length, scenario.emulation, scenario.faults) =
        (Duration::from_secs(8 * 3600), "bad".parse().unwrap(), true);
    // The trace's clock starts again with the host, so its times are added up.
    let (before, mut peaks, mut earlier, mut latest) =
        (heap_megabytes(), [0.0f64; 8], Duration::ZERO, Duration::ZERO);
    let watch = |batch: partyline_net::trace::Batch| {
        if batch.restarted {
            earlier += std::mem::take(&mut latest);
        }
        latest = batch.records.last().map_or(latest, |record| record.at());
        let hour = ((earlier + latest).as_secs() as usize / 3600).min(7);
        peaks[hour] = peaks[hour].max(heap_megabytes() - before);
    };
    let report = scenario.run_traced(partyline_game::declarations(), watch).unwrap();
    assert!(report.breaches.is_empty(), "{:?}", report.breaches);
    eprintln!(
        "It had {} faults and {} commands, and every check held.",
        report.faults.len(),
        report.commands.submitted
    );
    let caps = MACHINES * Settings::new("").trace_bytes as f64 / 1e6;
    let row = |(hour, peak)| {
        Row::new(format!("Five machines with faults, peak heap in hour {hour}"), peak, "MB")
            .beside("their traces' caps", caps)
    };
    (1..).zip(peaks).map(row).collect()
}
