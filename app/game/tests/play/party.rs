//! Notices, companions, equipment, time and personal screens.

use partyline_net::coop::{
    Policy,
    notice::{self, Occasion},
    party::{Equipment, Orders},
    screen,
};

use crate::support::*;

#[test]
fn joins_leaves_and_the_ai_taking_over_tell_everyone() {
    let table = Table::new();
    let bo = table.join("Bo");
    let cy = table.join("Cy");
    table.leave(&cy);
    bo.machine.cut();
    table.sim.run(7.0);

    let expected = [
        "Bo joined as Brock.",
        "Cy joined as Isla.",
        "Cy left. The AI takes over Isla.",
        "Bo lost the connection. The AI takes over Brock.",
    ];
    assert_eq!(table.host.notices(), expected);
    assert_eq!(bo.notices(), expected[..3]);
    table.set(|settings| settings.tell_arrivals = false);
    table.join("Di");
    assert_eq!(table.host.notices(), [""; 0]);
}

#[test]
fn a_game_can_replace_a_policy() {
    struct Terse;
    impl Policy for Terse {
        fn arrive(&self, _: &mut WorldMut, _: &str) {}
        fn bring_back(&self, _: &mut WorldMut, _: ActorId, _: ActorId) {}
        fn word_notice(&self, world: &World, occasion: &Occasion) -> Option<String> {
            if let Occasion::Joined(player) = occasion {
                Some(format!("+{}", player.name))
            } else {
                notice::default_words(world, occasion)
            }
        }
    }

    let table = Table::of(
        1,
        &Game::builder("other", "1").coop(CoopSettings::default(), Terse).build().unwrap(),
    );
    table.leave(&table.join("Bo"));
    assert_eq!(table.host.notices(), ["+Bo", "Bo left."]);
}

#[test]
fn anyone_orders_a_companion_and_nobody_another_players_member() {
    let table = Table::new();
    let bo = table.join("Bo");
    let cy = table.join("Cy");
    let isla = cy.pawn();
    let order = |player| table.ask(player, ToActor(isla.into(), GiveOrder(Order::Wait)));
    assert_eq!(
        [order(&bo), order(&table.host)],
        [Err("Cy is playing Isla.".into()), Err("Cy is playing Isla.".into())]
    );

    table.leave(&cy);
    assert_eq!(order(&bo), Ok(()));
    table.set(|settings| settings.orders = Orders::HostOnly);
    assert_eq!(
        [order(&bo), order(&table.host)],
        [Err("Only the host gives orders to companions.".into()), Ok(())]
    );

    let _di = table.join("Di");
    assert_eq!(order(&table.host), Err("Di is playing Isla.".into()));
}

#[test]
fn companions_follow_unless_told_to_wait() {
    let table = Table::solo();
    let [waiting, following] =
        [1, 2].map(|id| table.host.world().pawn_of_character(CharacterId(id)).unwrap());
    table.ask(&table.host, ToActor(waiting.into(), GiveOrder(Order::Wait))).unwrap();
    table.put(&table.host, [1900, 850]);
    table.sim.run(4.0);

    let gap = |id| {
        partyline_game::heading::distance(
            table.host.world().value::<Body>(id).unwrap().at(),
            table.host.body().at(),
        )
    };
    assert!(gap(following) < 300 && gap(waiting) > 700);
}

#[test]
fn a_guest_changes_the_equipment_and_pact_of_their_own_member_only() {
    let table = Table::new();
    let bo = table.join("Bo");
    let cy = table.join("Cy");
    table.change(|world| world.edit::<Party>().items.extend(["boots".into(), "gull_pact".into()]));

    let bind = |player, member| {
        table.ask(player, Equip(CharacterId(member), Worn::Pact(Some("gull_pact".into()))))
    };
    let undress = |player, member| table.ask(player, Equip(CharacterId(member), Worn::Charm(None)));
    assert_eq!(table.ask(&bo, Equip(CharacterId(1), Worn::Charm(Some("boots".into())))), Ok(()));
    assert_eq!(bind(&bo, 3), Err("You can change only your own member's equipment.".into()));
    assert_eq!([bind(&bo, 1), bind(&cy, 2)], [Ok(()), Err("Brock has the Gull spirit.".into())]);
    assert_eq!(undress(&table.host, 1), Err("Bo is playing Brock.".into()));
    table.leave(&bo);
    assert_eq!(undress(&table.host, 1), Ok(()));

    let di = table.join("Di");
    assert_eq!(di.world().get::<Party>().members[1].pact.as_deref(), Some("gull_pact"));
    table.set(|settings| settings.equipment = Equipment::OwnAndCompanions);
    assert_eq!([undress(&di, 3), undress(&di, 2)], [Ok(()), Err("Cy is playing Isla.".into())]);
}

#[test]
fn a_menu_pauses_solo_play_and_never_a_session() {
    let table = Table::solo();
    let ticks_in_a_second = || {
        let before = table.host.world().tick();
        table.sim.run(1.0);
        table.host.world().tick() - before
    };

    table.host.set_menu_open(true);
    assert_eq!(ticks_in_a_second(), 0);
    table.set(|settings| settings.menu_pauses_solo = false);
    assert!(ticks_in_a_second() >= 29);
    table.set(|settings| settings.menu_pauses_solo = true);
    table.host.host(HostOptions::default()).unwrap();
    table.sim.run(0.3);

    let guest = table.join("Bo");
    guest.set_menu_open(true);
    assert!(ticks_in_a_second() >= 29);
    table.leave(&guest);
    assert!(ticks_in_a_second() >= 29);
}

#[test]
fn a_shop_opens_for_the_one_who_used_it_and_all_see_what_was_bought() {
    let table = Table::new();
    let bo = table.join("Bo");
    let cy = table.join("Cy");
    table.change(|world| world.edit::<Party>().gold = 25);

    let shop = table.put_at(&bo, 's');
    table.ask(&bo, ToActor(shop, Use)).unwrap();

    let has_screen = |player: &Player| screen::current(&player.world(), player.slot()).is_some();
    let di = table.join("Di");
    assert_eq!([&bo, &cy, &di, &table.host].map(has_screen), [true, false, false, false]);
    assert_eq!(di.world().value(bo.pawn()), Some(&Busy(true)));
    assert_eq!(table.ask(&cy, Buy("wick".into())), Err("You are not at the shop.".into()));

    assert_eq!(
        table.ask(&bo, Buy("boots".into())),
        Err("Tam shakes his head. Buy the wick first.".into())
    );

    table.ask(&bo, Buy("wick".into())).unwrap();
    assert_eq!(cy.world().get::<Party>().gold, 15);

    table.set(|settings| settings.exclusive_screens = true);
    table.put_at(&cy, 's');
    assert_eq!(table.ask(&cy, ToActor(shop, Use)), Err("Bo is using that.".into()));
    table.leave(&bo);
    assert_eq!(table.ask(&cy, ToActor(shop, Use)), Ok(()));
    table.rejoin(&bo);
    assert!(!has_screen(&bo));
}

#[test]
fn the_right_code_opens_the_gate_for_everyone() {
    let table = Table::new();
    let bo = table.join("Bo");
    let lock = table.put_at(&bo, 'l');
    table.ask(&bo, ToActor(lock, Use)).unwrap();
    assert_eq!(table.ask(&bo, EnterCode(0)), Err("The lock rattles, and stays shut.".into()));
    assert!((100..1000).any(|code| table.ask(&bo, EnterCode(code)).is_ok()));
    assert!(partyline_game::ground::Ground::of(&table.join("Cy").world()).gate_is_open);
    assert!(screen::current(&bo.world(), bo.slot()).is_none());
}

#[test]
fn switching_member_tells_everyone_clears_old_orders_and_strands_nobody() {
    let table = Table::new();
    let [wren, brock, finn] =
        [0, 1, 3].map(|id| table.host.world().pawn_of_character(CharacterId(id)).unwrap());
    table.ask(&table.host, ToActor(finn.into(), GiveOrder(Order::Wait))).unwrap();
    table.host.choose_character(CharacterId(3)).unwrap();
    table.ask(&table.host, ToActor(wren.into(), GiveOrder(Order::Wait))).unwrap();
    assert_eq!(table.host.notices(), ["Ash now plays Finn. The AI takes over Wren."]);
    assert_eq!(table.host.world().get::<Party>().members[3].order, Order::Follow);
    table.put(&table.host, [1900, 850]);
    table.sim.run(4.0);
    assert!(table.host.world().value::<Body>(brock).unwrap().at()[1] < 1100);
}

#[test]
fn the_quest_moves_past_a_step_that_is_no_longer_needed() {
    let table = Table::solo();
    table.change(|world| world.edit::<Party>().gold = 15);
    let shop = table.put_at(&table.host, 's');
    table.ask(&table.host, ToActor(shop, Use)).unwrap();
    table.ask(&table.host, Buy("wick".into())).unwrap();
    assert_eq!(Vec::from_iter(table.host.world().get::<Quests>().0.keys()), ["purse", "wick"]);
}
