//! Dormant actors, actor commands and who gets which value.

use crate::support::*;

#[test]
fn a_chest_opens_from_beside_it_and_not_from_across_the_map() {
    let table = Table::new();
    let bo = table.join("Bo");
    let cy = table.join("Cy");
    table.set(|settings| settings.leash.radius_cm = None);
    let chest = reference_to(&bo.world(), object('f')).unwrap();
    cy.notices();
    assert_eq!(table.ask(&bo, ToActor(chest, Use)), Err("That is too far away.".into()));
    assert_eq!(
        (bo.notices().last().unwrap().as_str(), cy.notices()),
        ("That is too far away.", vec![])
    );

    table.put_at(&bo, 'f');
    assert_eq!(table.ask(&bo, ToActor(chest, Use)), Ok(()));
    assert_eq!(table.ask(&bo, ToActor(chest, Use)), Err("That is open already.".into()));
    let changed = cy.take(|event| {
        if let Event::ActorChanged(id, value) = event { Some((id.into(), value)) } else { None }
    });
    assert!(changed.contains(&(chest, "opened".into())));
    assert_eq!(bo.world().personal::<Journal>(bo.slot()).0, ["Harbour strongbox: 30 gold"]);
}

#[test]
fn an_object_that_is_not_replicated_takes_commands_and_replies_to_the_sender_alone() {
    let table = Table::new();
    let bo = table.join("Bo");
    let cy = table.join("Cy");
    let sign = table.put_at(&bo, 'i');
    assert!(matches!(sign, ActorRef::Placed(_)));
    table.ask(&bo, ToActor(sign, Use)).unwrap();

    let from_sign = |player: &Player| {
        player
            .game_events::<FromActor<Says>>()
            .into_iter()
            .filter(|message| message.0 == sign)
            .count()
    };
    assert_eq!([&bo, &cy, &table.host].map(from_sign), [1, 0, 0]);

    assert_eq!(
        table.ask(&bo, ToActor(ActorRef::Placed(u32::MAX), Use)),
        Err("That cannot be used.".into())
    );
}

#[test]
fn a_dormant_change_waits_for_a_push_or_a_flush_but_new_arrivals_get_it() {
    let table = Table::new();
    let guest = table.join("Bo");
    let chest = actor_of(&guest.world(), object('f')).unwrap();
    let is_open = |viewer: &Player| viewer.world().value::<Opened>(chest).unwrap().0;
    let changes = || {
        guest
            .take(|event| matches!(event, Event::ActorChanged(id, _) if id == chest).then_some(()))
            .len()
    };

    table.change(|world| world.push::<Opened>(chest));
    assert_eq!(changes(), 0, "a push of an unchanged value is skipped");
    table.change(|world| world.set_value(chest, Opened(true)));
    assert_eq!((is_open(&guest), is_open(&table.join("Cy"))), (false, true));
    table.change(|world| world.push::<Opened>(chest));
    assert_eq!((is_open(&guest), changes()), (true, 1));
    table.change(|world| {
        world.set_value(chest, Opened(false));
        world.flush(chest);
    });
    assert!(!is_open(&guest));
}

#[test]
fn a_save_keeps_what_was_built() {
    let table = Table::solo();
    let save = SaveSlot::memory();
    table.host.leave();
    table.host.play_solo(WorldOptions::continuing(save.clone())).unwrap();
    table.ask(&table.host, Build).unwrap();
    table.host.leave();

    let mut options = HostOptions::default();
    options.world = WorldOptions::continuing(save);
    table.host.host(options).unwrap();
    table.sim.run(0.1);
    assert_eq!(table.join("Bo").world().dormant::<LampPost>().count(), 1);
}

#[test]
fn values_reach_the_owner_or_the_others_or_only_with_the_first_appearance() {
    let table = Table::new();
    let bo = table.join("Bo");
    let cy = table.join("Cy");
    let pawn = bo.pawn();
    let holds = |viewer: &Player| {
        (
            viewer.world().value::<Exposure>(pawn).is_some(),
            viewer.world().value::<Busy>(pawn).is_some(),
        )
    };
    assert_eq!([&bo, &cy].map(holds), [(true, false), (false, true)]);

    let maren = actor_of(&bo.world(), object('m')).unwrap();
    table.change(|world| world.set_value(maren, Origin(object('k').number)));
    assert_eq!(bo.world().value(maren), Some(&Origin(object('m').number)));
}

#[test]
fn a_far_actor_is_not_sent_until_it_is_relevant() {
    let table = Table::new();
    let guest = table.join("Bo");
    table.set(|settings| settings.leash.radius_cm = None);

    let knows_crabs = || actor_of(&guest.world(), object('x')).is_some();
    table.put(&guest, [200, 1500]);
    assert!(!knows_crabs());
    table.put(&guest, [2900, 850]);
    assert!(knows_crabs());
}
