//! Boosting and pulling each other up the 480 cm cliff.

use partyline_net::coop::help::{HelpKind, HelpSwitches, Helped, Stance, default_may_help};

use crate::{movement::JUMP_NORTH, support::*};

const HELP_SOUTH: Input = Input {
    heading: Some(Heading::SOUTH),
    gait: Gait::Walk,
    jump: false,
    help: true,
    shove: false,
};

fn sees(viewer: &Player, helper: &Player, stance: Stance) -> bool {
    viewer.world().value::<Body>(helper.pawn()).unwrap().action == Action::Helping(stance)
}

/// Runs at the wall, jumping from `from_y` on, as a person would. Says whether it got up.
fn climbs(table: &Table, climber: &Player, from_y: i32) -> bool {
    climber.set_input(&Input::walk(Some(Heading::NORTH)));
    table.until(3.0, || climber.body().at()[1] <= from_y);
    table.hold(climber, JUMP_NORTH, 0.04);
    table.sim.run(2.5);
    table.host.world().value::<Body>(climber.pawn()).unwrap().height() == 480
        && climber.body().height() == 480
}

fn at_the_cliff(seed: u64) -> (Table, Player, Player) {
    let table = Table::of(seed, &partyline_game::game());
    let bo = table.join("Bo");
    let cy = table.join("Cy");
    table.put(&table.host, [1500, 850]);
    table.put(&bo, object('c').at);
    table.put(&cy, [1050, 950]);
    (table, bo, cy)
}

#[test]
fn a_boost_and_then_a_pull_complete_on_a_lossy_link_with_hardly_a_correction() {
    let mut clean_runs = 0;
    let mut largest_cm = 0f32;
    for seed in 0..100 {
        let (table, bo, cy) = at_the_cliff(seed);
        let mut cursors = [&bo, &cy].map(|guest| {
            let mut cursor = Cursor::default();
            guest.corrections(&mut cursor);
            cursor
        });
        table.emulate("lossy");
        bo.set_input(&HELP_SOUTH);
        table.until(2.0, || sees(&cy, &bo, Stance::Brace));
        assert!(climbs(&table, &cy, 730), "seed {seed}: the boost");

        table.hold(&bo, Input::walk(Some(Heading::SOUTH)), 0.4);
        cy.set_input(&HELP_SOUTH);
        table.until(2.0, || sees(&bo, &cy, Stance::ReachDown));
        assert!(climbs(&table, &bo, 630), "seed {seed}: the pull");

        let helps = [(HelpKind::Boost, &bo, &cy), (HelpKind::Pull, &cy, &bo)].map(
            |(kind, helper, climber)| Helped {
                kind,
                helper: helper.pawn(),
                climber: climber.pawn(),
            },
        );
        for player in &[&table.host, &bo, &cy] {
            assert_eq!(player.game_events::<Helped>(), helps, "seed {seed}");
        }
        let corrections =
            [bo.corrections(&mut cursors[0]), cy.corrections(&mut cursors[1])].concat();
        clean_runs += u32::from(corrections.is_empty());
        largest_cm = corrections.into_iter().fold(largest_cm, f32::max);
    }

    println!("{clean_runs} of 100 runs had no correction; the largest was {largest_cm} cm");
    assert!(clean_runs >= 95 && largest_cm <= 9.0);
}

#[test]
fn a_helper_stands_still_cannot_jump_and_turns_its_back_to_a_wall() {
    let (table, bo, _cy) = at_the_cliff(1);
    table.hold(&bo, Input::walk(Some(Heading::NORTH)), 0.3);

    let before = bo.body();
    bo.set_input(&Input { help: true, jump: true, ..Input::default() });
    table.sim.run(0.5);
    assert_eq!(
        (bo.body().at(), bo.body().height(), bo.body().facing, bo.body().action),
        (before.at(), 0, Heading::SOUTH, Action::Helping(Stance::Brace))
    );
}

#[test]
fn there_is_no_boost_from_too_far_or_from_behind() {
    let (table, bo, cy) = at_the_cliff(1);
    bo.set_input(&HELP_SOUTH);
    for (at, boosts) in [([1050, 741], 0), ([1090, 630], 0), ([1050, 740], 1)] {
        table.put(&cy, at);
        table.hold(&cy, JUMP_NORTH, 0.04);
        table.sim.run(2.5);
        assert_eq!(table.host.game_events::<Helped>().len(), boosts, "{at:?}");
    }
}

#[test]
fn a_player_who_holds_the_spyglass_cannot_help_and_the_numbers_are_settings() {
    let spoilers: [fn(&mut WorldMut, ActorId); 2] = [
        |world, helper| world.set_value(helper, Held::Spyglass),
        |world, _| world.edit::<CoopSettings>().help.boost_up_cm_s = 600,
    ];
    for spoil in spoilers {
        let (table, bo, cy) = at_the_cliff(1);
        let helper = bo.pawn();
        bo.set_input(&HELP_SOUTH);
        table.change(|world| spoil(world, helper));
        assert!(!climbs(&table, &cy, 730));
    }
}

#[test]
fn either_side_of_helping_can_be_switched_off() {
    let (table, bo, cy) = at_the_cliff(1);
    let switched = bo.pawn();
    let other = cy.pawn();
    for (gives, gets) in [(false, true), (true, false)] {
        table.change(|world| {
            world.set_value(switched, HelpSwitches { gives, gets });
            assert_eq!(
                (
                    default_may_help(world, switched, other),
                    default_may_help(world, other, switched)
                ),
                (gives, gets)
            );
        });
    }
}

#[test]
fn a_companion_boosts_a_player_who_is_standing_against_the_wall() {
    let table = Table::solo();
    table.put(&table.host, [1010, 625]);
    table.sim.run(5.0);
    let companion = table.host.world().pawn_of_character(CharacterId(2)).unwrap();
    table.ask(&table.host, ToActor(companion.into(), GiveOrder(Order::Help))).unwrap();
    table.sim.run(2.0);
    assert!(climbs(&table, &table.host, 625));
}

#[test]
fn when_the_helper_leaves_its_member_helps_on_order_and_a_late_joiner_sees_the_pose() {
    let (table, bo, cy) = at_the_cliff(1);
    let helper = bo.pawn();
    bo.set_input(&HELP_SOUTH);
    table.leave(&bo);
    table.ask(&cy, ToActor(helper.into(), GiveOrder(Order::Help))).unwrap();

    let is_bracing = |viewer: &Player| {
        viewer.world().value::<Body>(helper).unwrap().action == Action::Helping(Stance::Brace)
    };
    table.until(5.0, || is_bracing(&cy));
    table.host.choose_character(CharacterId(3)).unwrap();
    assert!(is_bracing(&table.join("Di")));
    assert!(climbs(&table, &cy, 700));
}
