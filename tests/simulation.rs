//! `partyline sim`. `./dev soak` runs a thousand of these seeds.

use crate::support::*;

fn survives(seeds: std::ops::RangeInclusive<u32>) {
    for seed in seeds {
        let report = Computer::new()
            .json(&["sim", "--seed", &seed.to_string(), "--emulate", "bad", "--faults"])
            .remove(0);
        let commands = &report["commands"];
        assert!(
            report["converged"] == true && commands["lost"] == 0 && commands["duplicated"] == 0,
            "{report}"
        );

        assert!(
            report["faults"].as_array().unwrap().len() >= 5
                && commands["applied"].as_u64() > Some(1000),
            "{report}"
        );
    }
}

#[test]
#[cfg_attr(windows, ignore = "it has nothing of the system in it, and is slow under Wine")]
fn four_players_on_a_bad_link_survive_five_minutes_of_faults() {
    survives(1..=12);
}

#[test]
#[cfg_attr(windows, ignore = "it has nothing of the system in it, and is slow under Wine")]
fn and_so_they_do_with_a_dozen_more_seeds() {
    survives(13..=24);
}

#[test]
fn the_same_seed_prints_the_same_report_in_another_process() {
    let run = || {
        Computer::new().json(&[
            "sim",
            "--seed",
            "9",
            "--players",
            "3",
            "--minutes",
            "1",
            "--emulate",
            "mobile",
            "--faults",
        ])
    };
    assert_eq!(run(), run());
}

/// In this seed a guest takes over across a cut, and another follows within the same step of the checks.
#[test]
fn commands_may_end_as_unknown_from_the_moment_of_a_take_over() {
    let arguments = ["sim", "--seed", "932", "--emulate", "bad", "--faults", "--tunnel"];
    let report = Computer::new().json(&arguments).remove(0);
    assert!(report["converged"] == true && report["commands"]["lost"] == 0, "{report}");
}

/// In this seed the host crashes just after it has stepped down, before anyone has heard of that.
#[test]
fn and_so_they_may_when_the_host_crashes_in_the_last_step_of_a_hand_over() {
    let arguments = ["sim", "--seed", "602", "--emulate", "bad", "--faults", "--tunnel"];
    let report = Computer::new().json(&arguments).remove(0);
    assert!(report["converged"] == true && report["commands"]["lost"] == 0, "{report}");
}

#[test]
fn on_a_perfect_link_no_correction_is_more_than_a_step_although_the_party_changes_zone() {
    let report = Computer::new().json(&["sim"]).remove(0);
    assert_eq!(report["story_completed"], true);
    assert!(report["corrections"]["max_cm"].as_f64().unwrap() <= 20.0, "{report}");
}
