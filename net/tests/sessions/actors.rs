//! Moving and dormant actors.

use crate::support::*;

fn x_of(person: &Person, seat: u8) -> i32 {
    let world = person.world();
    world.value::<Walker>(world.pawn_of(slot(seat)).unwrap()).unwrap().x
}

#[test]
fn a_guest_moves_at_once_and_everyone_ends_where_it_predicted() {
    let party = Party::new();
    let bo = party.guest("Bo");
    let cy = party.guest("Cy");
    let observer = party.observer();
    party.emulate("lossy");
    bo.set_input(&1i8);
    party.sim.run(0.05);
    assert!(x_of(&bo, 1) > 0 && x_of(&party.host, 1) == 0);
    party.sim.run(9.95);
    bo.set_input(&0i8);
    party.sim.run(2.0);
    assert_eq!([&party.host, &bo, &cy, &observer].map(|person| x_of(person, 1)), [3000; 4]);
    assert!(!bo.marks().iter().any(|mark| matches!(mark, Mark::Correction(_))));
}

/// Within the budget, every frame repeats what a lost one held. Past it, the host has to know what was lost.
#[test]
fn a_flock_that_is_over_the_budget_ends_in_its_place_although_frames_are_lost() {
    let game = declarations("1").actor(ActorKind::moving::<Walker>("sheep")).build().unwrap();
    let party = Party::of(&game, HostOptions::default());
    let guest = party.guest("Bo");
    party.emulate("bad,loss=20");

    let spawn = |world: &mut WorldMut| {
        for x in 0..4000 {
            world.spawn("sheep").with(Walker { x });
        }
    };
    party.host.change_world(spawn).unwrap();
    party.sim.run(20.0);

    let places = |person: &Person| -> Vec<_> {
        person.world().moving::<Walker>().map(|(id, walker)| (id, walker.x)).collect()
    };
    assert_eq!(places(&guest).len(), 4004);
    assert_eq!(places(&guest), places(&party.host));
}

#[test]
fn a_move_by_the_host_is_traced_with_its_size_and_is_no_correction() {
    let party = Party::new();
    let guest = party.guest("Bo");
    let pawn = guest.snapshot().my_pawn().unwrap();
    party.host.change_world(|world| world.edit_value::<Walker>(pawn).unwrap().x = 80).unwrap();
    party.sim.run(0.5);
    assert_eq!(x_of(&guest, 1), 80);
    assert!(guest.marks().iter().any(|mark| matches!(mark, Mark::Moved { cm: 80.0, .. })));
    assert!(!guest.marks().iter().any(|mark| matches!(mark, Mark::Correction(_))));
}

#[test]
fn a_wrong_guess_is_traced_as_a_correction_with_its_size() {
    let party = Party::new();
    let guest = party.guest("Bo");
    guess_wrongly(&party, &guest);
    party.sim.run(0.5);

    assert_eq!((x_of(&guest, 1), x_of(&party.host, 1)), (0, 0));
    assert!(guest.marks().contains(&Mark::Correction(70.0)), "{:?}", guest.marks());
    assert!(!guest.marks().iter().any(|mark| matches!(mark, Mark::Moved { .. })));
}
