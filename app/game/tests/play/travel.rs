//! The leash and travel.

use partyline_net::coop::{
    dialog::Decider,
    leash::{self, Anchor},
    travel::{self, Decide, Leg},
};

use crate::support::*;

const FAR: Point = [4150, 1950];

fn gap(a: &Player, b: &Player) -> i32 {
    partyline_game::heading::distance(a.body().at(), b.body().at())
}

fn leg(player: &Player) -> Option<Leg> {
    travel::current(&player.world()).map(|journey| journey.leg.clone())
}

#[test]
fn a_stray_is_warned_and_after_the_grace_time_brought_back() {
    let table = Table::new();
    let bo = table.join("Bo");
    let cy = table.join("Cy");
    for guest in &[&bo, &cy] {
        table.put(guest, FAR);
    }

    assert!(bo.notices().last().unwrap().contains("too far"));
    let stray = bo.slot();
    let leaver = cy.slot();
    table.leave(&cy);

    let di = table.join("Di");
    assert_eq!(leash::warning(&di.world(), stray), Some(4), "a late joiner sees it");
    assert_eq!(di.slot(), leaver);
    table.sim.run(3.5);
    assert!(gap(&bo, &table.host) > 2000);
    table.sim.run(0.7);
    assert!(gap(&bo, &table.host) < 150 && leash::warning(&bo.world(), stray).is_none());
}

#[test]
fn turning_back_or_a_dialog_ends_the_warning() {
    let table = Table::new();
    let bo = table.join("Bo");
    let warning = || leash::warning(&bo.world(), bo.slot());
    table.put(&bo, FAR);
    table.put(&bo, [2400, 1600]);
    assert_eq!(warning(), None);
    table.put(&bo, FAR);
    assert_eq!(warning(), Some(5));
    table.ask(&table.host, TestPrompt(Decider::Host)).unwrap();
    table.sim.run(10.0);
    assert_eq!((warning(), bo.body().at()), (None, FAR));
}

#[test]
fn the_leash_can_hang_from_the_centre_and_a_zone_can_override_it() {
    let table = Table::new();
    let bo = table.join("Bo");
    table.set(|settings| settings.leash.anchor = Anchor::Centre);
    table.put(&bo, FAR);
    assert_eq!(leash::warning(&bo.world(), bo.slot()), None);

    table.set(|settings| {
        settings.leash_by_zone.entry("Harbour".into()).or_insert(settings.leash).radius_cm =
            Some(1000.0);
    });
    assert_eq!(leash::warning(&bo.world(), bo.slot()), Some(5));
}

#[test]
fn the_party_travels_after_a_countdown_and_waits_for_everyone_who_is_still_there() {
    let table = Table::new();
    let bo = table.join("Bo");
    let cy = table.join("Cy");
    let seats = bo.snapshot().me().cloned();
    table.ask(&table.host, Travel("tide caves".into())).unwrap();
    assert_eq!((leg(&bo), bo.world().map()), (Some(Leg::Leaving), "Harbour"));
    table.sim.run(3.0);

    for player in &[&table.host, &bo] {
        player.load_maps();
    }

    let di = table.join("Di");
    let waiting: Vec<_> =
        travel::waiting_for(&di.world()).map(|player| player.name.to_string()).collect();
    assert_eq!((waiting, di.world().map()), (vec!["Cy".into()], "Tide Caves"));
    assert!(coop::is_input_locked(&bo.world()));
    table.leave(&cy);
    assert_eq!((leg(&bo), bo.snapshot().me().cloned()), (None, seats));
    assert!(gap(&bo, &table.host) < 200);
}

#[test]
fn loading_times_out_and_says_for_whom() {
    let table = Table::new();
    let _slow = table.join("Bo");
    table.ask(&table.host, Travel("Tide Caves".into())).unwrap();
    table.sim.run(4.0);
    table.host.load_maps();
    table.until(20.0, || leg(&table.host).is_none());

    assert_eq!(
        table.host.notices().last().unwrap(),
        "The party went on while Bo was still loading."
    );
}

#[test]
fn a_guest_at_an_exit_raises_a_question_for_the_host() {
    let table = Table::new();
    let bo = table.join("Bo");
    table.set(|settings| settings.leash.radius_cm = None);

    let exit = table.put_at(&bo, 'e');
    let ask = || table.ask(&bo, ToActor(exit, Use)).unwrap();
    ask();
    assert_eq!(leg(&table.join("Cy")), Some(Leg::Asking(bo.slot())));

    assert_eq!(
        table.ask(&bo, Decide(true)),
        Err("Only the host decides where the party goes.".into())
    );

    table.ask(&table.host, Decide(false)).unwrap();
    assert_eq!(
        (leg(&bo), bo.notices().pop().unwrap()),
        (None, "The party is not going to Tide Caves now.".into())
    );

    ask();
    table.until(20.1, || leg(&bo).is_none());
    ask();
    table.leave(&bo);
    assert_eq!(leg(&table.host), None, "the question left with its asker");
    table.rejoin(&bo);
    table.put_at(&bo, 'e');
    ask();
    table.ask(&table.host, Decide(true)).unwrap();
    assert_eq!(leg(&bo), Some(Leg::Leaving));
}

#[test]
fn solo_play_travels_at_once() {
    let pretender = Table::solo();
    pretender.host.pretend(Pretend { multiplayer: None, authority: Some(false) });
    pretender.ask(&pretender.host, Travel("Tide Caves".into())).unwrap();
    assert_eq!(pretender.host.world().map(), "Harbour", "without authority it only asks");

    let table = Table::solo();
    table.ask(&table.host, Travel("Tide Caves".into())).unwrap();
    table.host.load_maps();
    table.sim.run(0.1);
    assert_eq!((table.host.world().map(), leg(&table.host)), ("Tide Caves", None));
}

#[test]
fn an_arrival_is_saved_at_once() {
    let table = Table::solo();
    let save = SaveSlot::memory();
    table.host.leave();
    table.host.play_solo(WorldOptions::continuing(save.clone())).unwrap();
    table.ask(&table.host, Travel("Tide Caves".into())).unwrap();

    table.until(20.0, || {
        table.host.load_maps();
        table.host.world().map() == "Tide Caves"
    });

    table.sim.run(0.3);
    assert_eq!(save.summary().unwrap().unwrap().map, "Tide Caves");
}
