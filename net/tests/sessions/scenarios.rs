//! The simulation's own checks, and the stack under them.

use std::time::Duration;

use partyline_net::sim::{Check, Planted, Report, Scenario};

use crate::support::*;

fn run(seed: u64, seconds: u64, link: &str, change: impl FnOnce(&mut Scenario)) -> Report {
    let mut scenario = Scenario::new(seed);
    scenario.length = Duration::from_secs(seconds);
    scenario.emulation = link.parse().unwrap();
    change(&mut scenario);
    scenario.run(declarations("1")).unwrap()
}

#[test]
fn each_check_fires_on_its_planted_fault_and_no_other_does() {
    let cases = [
        (None, vec![]),
        (Some(Planted::RepeatedCommand), vec![Check::AppliedOnce]),
        (Some(Planted::SwappedCommands), vec![Check::AppliedInOrder]),
        (Some(Planted::SwallowedResult), vec![Check::Answered]),
        (Some(Planted::FlippedBit), vec![Check::EqualHashes]),
        (Some(Planted::LeakedSecrets), vec![Check::Private]),
        (Some(Planted::EndlessCut), vec![Check::Converged]),
    ];

    for (planted, expected) in cases {
        let report = run(1, 16, "average", |scenario| scenario.planted = planted);
        let mut fired: Vec<_> = report.breaches.iter().map(|breach| breach.check).collect();

        // Swapped and cut-off commands cannot be answered truly either.
        fired.retain(|check| {
            *check != Check::Answered
                || !matches!(planted, Some(Planted::SwappedCommands | Planted::EndlessCut))
        });

        fired.dedup();
        assert_eq!(fired, expected, "{planted:?}: {:?}", report.breaches);
    }
}

#[test]
fn a_second_host_is_caught() {
    let report = run(1, 16, "average", |scenario| scenario.planted = Some(Planted::SecondHost));
    assert!(report.breaches.iter().any(|breach| breach.check == Check::OneHost));
}

#[test]
fn a_party_converges_through_changes_of_game_and_of_host() {
    let mut totals = [0; 3];
    for seed in 1..=12 {
        let report = run(seed, 90, "bad", |scenario| scenario.faults = true);
        assert_eq!(report.breaches, [], "seed {seed}: {:#?}", report.faults);

        let counts = [report.party.game_changes, report.party.hand_overs, report.party.take_overs];
        for (total, count) in totals.iter_mut().zip(counts) {
            *total += count;
        }
    }
    assert!(totals.iter().all(|total| *total >= 6), "{totals:?}");
}

#[test]
fn both_kinds_of_tunnel_carry_every_byte_through_the_faults() {
    for seed in 1..=8 {
        let report = run(seed, 90, "bad", |scenario| {
            scenario.faults = true;
            scenario.tunnel = true;
        });
        assert_eq!(report.breaches, [], "seed {seed}: {:#?}", report.faults);
        assert!(report.tunnel.tcp_bytes > 100_000, "seed {seed}: {:?}", report.tunnel);
    }
}

#[test]
fn a_byte_that_the_tunnel_loses_is_caught() {
    let report = run(1, 16, "average", |scenario| {
        scenario.tunnel = true;
        scenario.planted = Some(Planted::LostByte);
    });
    assert_eq!(Vec::from_iter(report.breaches.iter().map(|breach| breach.check)), [Check::Tunnel]);
}

#[test]
fn the_same_seed_gives_the_same_run() {
    let fingerprint = |seed| {
        let report = run(seed, 40, "bad", |scenario| scenario.faults = true);
        (report.host_udp_bytes, report.round_trips, report.commands, report.faults)
    };
    assert_eq!(fingerprint(3), fingerprint(3));
    assert_ne!(fingerprint(3).0, fingerprint(4).0);
}

#[test]
fn repeats_keep_commands_quick_on_lossy_links() {
    for (link, most_ms) in [("lossy", 220), ("bad", 500)] {
        let report = run(1, 140, link, |_| {});
        let p99 = report.round_trip_percentile(99.0).unwrap().as_millis();
        assert!(
            report.breaches.is_empty() && report.round_trips.len() > 2000 && p99 <= most_ms,
            "{link}: {p99} ms, {:?}",
            report.breaches
        );
    }
}
