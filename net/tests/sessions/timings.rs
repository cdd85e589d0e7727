//! Guests' timings, on the host's clock.

use partyline_net::trace::{Cargo, Delivery};

use crate::support::*;

/// Each delivery's cargo, with when it set out, when it arrived and the uncertainty, in milliseconds.
fn deliveries(host: &Person) -> Vec<(Cargo, [f64; 3])> {
    let times = |record: Record| {
        let What::Delivery(Delivery {
            cargo,
            sent_ago_micros: sent,
            arrived_ago_micros: arrived,
            uncertainty_micros,
            ..
        }) = record.what
        else {
            return None;
        };

        Some((
            cargo,
            [
                record.micros - u64::from(sent),
                record.micros - u64::from(arrived),
                uncertainty_micros.into(),
            ]
            .map(|micros| micros as f64 / 1000.0),
        ))
    };
    host.records().into_iter().filter_map(times).collect()
}

#[test]
fn each_hop_of_a_command_is_within_the_stated_uncertainty_of_the_truth() {
    for (link, up_ms, down_ms) in
        [("rtt=100", 50.0, 50.0), ("rtt=100,dir=out", 0.0, 100.0), ("off", 0.0, 0.0)]
    {
        let party = Party::new();
        // So that the two clocks are far apart.
        party.sim.run(77.7);
        let guest = party.guest("Bo");
        party.emulate(link);
        party.sim.run(3.0);
        let submitted = party.sim.now().as_secs_f64() * 1000.0;
        guest.submit(&Append(1));
        party.sim.run(3.0);

        let [
            (Cargo::Command(0), up),
            (Cargo::Revision { revision: 1, .. }, down),
            (Cargo::Result(0), result),
        ] = deliveries(&party.host)[..]
        else {
            panic!("{:?}", deliveries(&party.host));
        };

        let uncertainty = up[2];
        assert!(
            uncertainty <= (up_ms + down_ms) / 2.0 + 3.0 && down == result && up[1] == down[0],
            "{link}: {up:?} {down:?}"
        );

        assert!(
            (up[0] - submitted).abs() <= uncertainty + 1.0,
            "{link}: {up:?}, truly {submitted}"
        );
        assert!((down[1] - down[0] - down_ms).abs() <= uncertainty + 2.0, "{link}: {down:?}");
    }
}

#[test]
fn a_guests_corrections_and_the_hosts_moves_reach_the_hosts_trace_as_what_they_are() {
    let party = Party::new();
    let guest = party.guest("Bo");
    guess_wrongly(&party, &guest);
    party.sim.run(0.5);
    let pawn = guest.snapshot().my_pawn().unwrap();
    party.host.change_world(|world| world.set_value(pawn, Walker { x: 900 })).unwrap();
    party.sim.run(3.0);

    let mut marks = party.host.marks();
    marks.retain(|mark| matches!(mark, Mark::Corrected { .. } | Mark::Moved { .. }));
    assert!(
        matches!(
            marks[..],
            [
                Mark::Corrected { cm: 70.0, ago_micros: 2_550_000..2_850_000 },
                Mark::Moved { cm: 900.0, ago_micros: 2_050_000..2_350_000 }
            ]
        ),
        "{marks:?}"
    );
}

#[test]
fn measured_jitter_follows_the_link() {
    let jitter = |link| {
        let party = Party::new();
        let guest = party.guest("Bo");
        guest.set_bot(true).unwrap();
        party.emulate(link);
        party.sim.run(30.0);

        let samples = party.host.records().into_iter().filter_map(|record| {
            if let What::Link(_, link) = record.what { Some(link.jitter_ms) } else { None }
        });
        samples.rev().take(40).sum::<f32>() / 40.0
    };

    let steady = jitter("rtt=100");
    let shaky = jitter("rtt=100,jitter=60");
    assert!(steady < 3.0 && (10.0..40.0).contains(&shaky), "{steady} and {shaky}");
}
