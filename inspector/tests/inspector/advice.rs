//! What should be fixed? Each fault is planted, and must be all that is found.

use partyline_net::trace::{Cursor, Mark, What};

use crate::support::*;

fn findings(party: &Party) -> Vec<Finding> {
    party.sim.run(6.0);
    model_of(party.host()).advice().iter().map(|advice| advice.finding).collect()
}

#[test]
fn a_sound_game_gets_none() {
    let party = Party::new("average", &["Bo", "Cy"]);
    party.trade(30);
    assert_eq!(findings(&party), []);
}

#[test]
fn a_section_that_is_too_large_only_if_it_keeps_changing() {
    let party = Party::new("off", &["Bo"]);
    party.set_bulk(vec![0; 1_000_000]);
    assert_eq!(findings(&party), []);

    for _ in 0..10 {
        party.host().change_world(|world| world.edit::<Bulk>().0[7] += 1).unwrap();
        party.sim.run(1.0);
    }
    assert_eq!(findings(&party), [Finding::LargeSection(party.index("bulk"))]);
}

#[test]
fn a_section_whose_bytes_reorder_and_one_that_is_rewritten() {
    let party = Party::new("off", &["Bo"]);
    party.sim.run(2.0);
    let mut titles: Vec<_> = (0..100).map(|seed| format!("{:x?}", noise(seed, 4))).collect();
    for seed in 0..20 {
        titles.sort_by_key(|title| {
            noise(seed ^ title.bytes().fold(0, |sum, byte| sum * 7 + u64::from(byte)), 4)
        });
        party.host().change_world(|world| world.edit::<Shelf>().0.clone_from(&titles)).unwrap();
        party.set_bulk(noise(seed, 1000));
        party.sim.run(0.5);
    }

    assert_eq!(
        findings(&party),
        [Finding::CostlyChanges(party.index("bulk")), Finding::Reordering(party.index("shelf"))]
    );
}

#[test]
fn a_change_that_was_never_marked() {
    let party = Party::new("off", &["Bo"]);
    *party.host().snapshot().world.unwrap().get::<Sly>().0.lock().unwrap() = 9;
    assert_eq!(findings(&party), [Finding::Unmarked(party.index("sly"))]);
}

#[test]
fn a_command_sent_every_frame_by_two_guests_is_one_finding() {
    let party = Party::new("off", &["Bo", "Cy"]);
    for _ in 0..150 {
        party.sessions[1].submit(&pay(1));
        party.sessions[2].submit(&pay(1));
        party.sim.run(1.0 / 30.0);
    }
    assert_eq!(findings(&party), [Finding::CommandFlood(party.index("pay"))]);
}

#[test]
fn a_slow_guest() {
    let party = Party::new("rtt=20; peer=2,rtt=500", &["Bo", "Cy"]);
    party.trade(10);
    assert_eq!(findings(&party), [Finding::SlowGuest(player(2))]);
}

/// This game has no pawns, so the corrections are written into the trace.
#[test]
fn corrections_without_end() {
    let party = Party::new("off", &["Bo"]);
    let mut record = party.host().read_trace(&mut Cursor::default()).records.remove(0);
    for _ in 0..40 {
        record.micros = model_of(party.host()).latest();
        record.what =
            What::Mark { peer: Some(player(1)), mark: Mark::Corrected { cm: 30.0, ago_micros: 0 } };
        sim::append_to_trace(party.host(), [record.clone()]);
        party.sim.run(0.25);
    }
    assert_eq!(findings(&party), [Finding::Corrections(player(1))]);
}
