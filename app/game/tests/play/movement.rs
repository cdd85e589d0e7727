//! Predicted movement, timed actions and choices.

use crate::support::*;

pub const JUMP_NORTH: Input = Input {
    heading: Some(Heading::NORTH),
    gait: Gait::Walk,
    jump: true,
    help: false,
    shove: false,
};

#[test]
fn walking_running_and_jumping_alone_on_a_clean_link_gives_no_correction() {
    let table = Table::new();
    let guest = table.join("Bo");
    let mut random = Random::new(1, "walk");
    let start = guest.body().at();
    let mut farthest = 0;

    for _ in 0..150 {
        let home = Heading::towards(guest.body().at(), start)
            .filter(|_| partyline_game::heading::distance(guest.body().at(), start) > 900);
        let heading = home.or(Heading::of([0; 2].map(|_| random.between(-2, 2))));
        let gait = *random.pick(&[Gait::Walk, Gait::Run, Gait::Crouch]).unwrap();
        table.hold(
            &guest,
            Input { heading, gait, jump: random.chance(0.2), ..Input::default() },
            0.1 + random.fraction(),
        );
        farthest = farthest.max(partyline_game::heading::distance(guest.body().at(), start));
    }

    table.sim.run(2.0);
    assert!(farthest > 600);
    assert_eq!(guest.corrections(&mut Cursor::default()), [0.0_f32; 0]);
    assert_eq!(table.host.world().value(guest.pawn()), Some(&guest.body()));
}

#[test]
fn others_see_a_walker_glide_under_jitter_and_loss() {
    let table = Table::new();
    let guest = table.join("Bo");
    table.put(&table.host, [1100, 850]);
    table.emulate("rtt=150,jitter=40,loss=5");
    table.sim.run(10.0);
    table.host.set_input(&Input::walk(Some(Heading::EAST)));
    table.sim.run(1.0);

    let shown_x = || {
        guest.snapshot().shown().find(|shown| shown.id == table.host.pawn()).unwrap().position[0]
    };
    let steps: Vec<f32> = (0..300)
        .map(|_| {
            let before = shown_x();
            table.sim.run(0.016);
            shown_x() - before
        })
        .collect();

    // At 300 cm/s a frame of 16 ms is 4.8 cm. The delay hides one lost update, and two in a row
    // make one pause that is then caught up.
    let is_even = |step: &f32| (3.5..6.5).contains(step);
    let uneven: Vec<_> = steps.split(is_even).filter(|run| !run.is_empty()).collect();
    assert!(uneven.len() <= 1, "{uneven:?}");
    for pause in uneven {
        let mean = pause.iter().sum::<f32>() / pause.len() as f32;
        assert!(pause.len() <= 5 && is_even(&mean), "{pause:?}");
    }
}

#[test]
fn alone_a_jump_climbs_the_loft_and_not_the_cliff() {
    let table = Table::solo();
    table.put(&table.host, [900, 1560]);
    table.hold(&table.host, JUMP_NORTH, 0.6);
    table.sim.run(1.0);
    assert_eq!(table.host.body().height(), 300);
    table.put(&table.host, object('c').at);
    table.hold(&table.host, JUMP_NORTH, 3.0);
    table.sim.run(1.5);
    assert_eq!(table.host.body().height(), 0);
}

fn without_crabs(table: &Table) {
    table.set(|settings| settings.leash.radius_cm = None);
    table.change(|world| {
        for id in world.moving::<Roamer>().map(|(id, _)| id).collect::<Vec<_>>() {
            world.despawn(id);
        }
    });
}

#[test]
fn a_vault_plays_exactly_once_on_every_machine_whoever_does_it() {
    let table = Table::new();
    let bo = table.join("Bo");
    let cy = table.join("Cy");
    without_crabs(&table);
    table.emulate("lossy");

    for vaulter in [&bo, &table.host] {
        table.put(vaulter, [3650, 1440]);
        table.sim.run(1.0);
        table.hold(vaulter, JUMP_NORTH, 0.04);
        assert!(matches!(vaulter.body().action, Action::Vaulting { .. }), "it is predicted");
        table.sim.run(2.0);
        assert_eq!(vaulter.body().at(), [3650, 1232]);

        for player in [&table.host, &bo, &cy] {
            assert_eq!(
                player
                    .game_events::<Began>()
                    .into_iter()
                    .filter(|began| *began == Began::Vault(vaulter.pawn()))
                    .count(),
                1
            );
        }
    }
}

#[test]
fn a_shove_knocks_another_down_who_then_gets_up() {
    let table = Table::new();
    let bo = table.join("Bo");
    let cy = table.join("Cy");
    table.put(&bo, [2400, 1500]);
    table.put(&cy, [2400, 1590]);
    table.emulate("lossy");
    table.hold(&bo, Input { shove: true, ..Input::default() }, 0.04);
    table.until(1.0, || matches!(cy.body().action, Action::Down { .. }));
    cy.set_input(&Input { jump: true, ..Input::default() });
    table.until(1.0, || matches!(cy.body().action, Action::GettingUp { .. }));
    table.hold(&cy, Input::default(), 2.0);
    assert!(cy.body().is_afoot());

    for player in [&table.host, &bo, &cy] {
        assert_eq!(
            player.game_events::<Began>(),
            [Began::Shove(bo.pawn()), Began::Fall(cy.pawn())]
        );
    }
}

#[test]
fn a_choice_shows_at_once_and_rolls_back_if_refused() {
    let table = Table::new();
    let guest = table.join("Bo");
    table.emulate("rtt=300");
    let held = |viewer: &Player| *viewer.world().value::<Held>(guest.pawn()).unwrap();
    guest.submit(&Choose(Held::Lantern));
    assert_eq!((held(&guest), held(&table.host)), (Held::Lantern, Held::Nothing));
    assert!(
        !table.sim.run_until(2.0, || held(&guest) != Held::Lantern),
        "it must not flicker when confirmed"
    );
    assert_eq!(held(&table.host), Held::Lantern);

    guest.submit(&Choose(Held::Spyglass));
    assert_eq!(held(&guest), Held::Spyglass);
    table.sim.run(0.35);
    assert_eq!(held(&guest), Held::Lantern);
    assert_eq!(guest.notices().last().unwrap(), "The party has not found a spyglass.");
    assert_eq!(held(&table.join("Cy")), Held::Lantern, "a late joiner sees the same");
}

#[test]
fn a_player_can_switch_to_a_free_member_and_walk_it() {
    let table = Table::new();
    let guest = table.join("Bo");
    table.hold(&guest, Input::walk(Some(Heading::EAST)), 0.5);
    guest.choose_character(CharacterId(3)).unwrap();
    table.sim.run(0.5);
    assert_eq!(Some(guest.pawn()), table.host.world().pawn_of_character(CharacterId(3)));

    let before = guest.body().at();
    table.hold(&guest, Input::walk(Some(Heading::EAST)), 0.5);
    table.sim.run(0.5);
    assert_eq!(
        table.host.world().value::<Body>(guest.pawn()).unwrap().at(),
        [before[0] + 150, before[1]]
    );
}

#[test]
fn crouching_behind_a_low_wall_hides_you_and_only_you_are_told() {
    let table = Table::new();
    let guest = table.join("Bo");
    table.set(|settings| settings.leash.radius_cm = None);
    guest.set_input(&Input { gait: Gait::Crouch, ..Input::default() });
    table.put(&guest, [3780, 1430]);

    let exposure = || guest.world().value::<Exposure>(guest.pawn()).copied();
    let crab = table
        .host
        .world()
        .moving::<Roamer>()
        .map(|(id, _)| id)
        .filter(|&id| object_of(&table.host.world(), id.into()).unwrap().letter == 'x')
        .last()
        .unwrap();

    table.change(|world| world.edit_value::<Roamer>(crab).unwrap().at = [3780, 1180]);
    assert_eq!(exposure(), Some(Exposure::Hidden));
    assert_eq!(table.join("Cy").world().value::<Exposure>(guest.pawn()), None);
    guest.set_input(&Input::default());
    table.until(0.3, || exposure() == Some(Exposure::Seen));
}
