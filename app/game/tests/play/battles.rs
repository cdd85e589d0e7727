//! The game's battles, in each mode.

use partyline_game::combat::{Deed, Plan, Skirmish};
use partyline_net::battle::{self, BattleEvent, Kind, Mode, UnitId};

use crate::support::*;

fn played(player: &Player) -> Vec<BattleEvent> {
    player.take(|event| if let Event::Battle(event) = event { Some(event) } else { None })
}

/// Has bots fight an encounter through, and gives its mode and the host's events.
fn fight(table: &Table, guests: &[Player], encounter: &str) -> (Mode, Vec<BattleEvent>) {
    table.change(|world| {
        let borns = world.edit::<Party>().members.iter_mut().zip(&content().story.members);
        for (member, born) in borns {
            member.health = born.health;
        }
    });

    table.ask(&table.host, StartBattle(encounter.into())).unwrap();
    let mode = table.host.snapshot().battle.unwrap().battle.mode;
    let everyone = || guests.iter().chain([&table.host]);
    for player in everyone() {
        player.set_bot(true).unwrap();
    }

    table.until(180.0, || {
        table.host.snapshot().battle.is_none_or(|view| view.battle.outcome.is_some())
    });
    for player in everyone() {
        player.set_bot(false).unwrap();
    }

    table.sim.run(4.0);
    let events = played(&table.host);
    let hashes = |events: &[BattleEvent]| events.iter().map(|event| event.hash).collect::<Vec<_>>();
    for guest in guests {
        assert_eq!(hashes(&played(guest)), hashes(&events), "{encounter}");
    }
    (mode, events)
}

fn count(events: &[BattleEvent], kind: Kind) -> usize {
    events.iter().filter(|event| event.kind == kind).count()
}

#[test]
fn the_content_has_no_encounter_that_cannot_convert() {
    assert_eq!(battle::warnings(&content().battles.declarations()), [""; 0]);
}

#[test]
fn one_bot_wins_every_encounter_in_its_own_mode() {
    for encounter in &content().battles.encounters {
        let table = Table::solo();
        let (mode, events) = fight(&table, &[], &encounter.name);
        assert_eq!(mode, encounter.mode);
        assert!(events.iter().any(|event| event.label == "Victory"), "{}", encounter.name);
        assert_eq!(table.host.world().get::<Party>().gold, encounter.reward.gold);
    }
}

#[test]
fn four_bots_fight_every_encounter_on_a_bad_link_in_its_coop_mode() {
    use Mode::*;
    for (encounter, expected) in [
        ("quay", Free),
        ("cellar", Free),
        ("gulls", Free),
        ("shrine", Grid),
        ("swarm", Action),
        ("sluice", Action),
    ] {
        let table = Table::new();
        let guests = ["Bo", "Cy", "Di"].map(|name| table.join(name));
        table.emulate("bad");
        let (mode, events) = fight(&table, &guests, encounter);
        assert_eq!((mode, count(&events, Kind::Ended)), (expected, 1), "{encounter}");
        assert_eq!(guests[0].world().moving::<partyline_game::combat::Raider>().count(), 0);
    }
}

#[test]
fn on_a_lossy_link_at_least_99_percent_of_the_guests_claims_are_accepted() {
    let table = Table::new();
    let guests = ["Bo", "Cy", "Di"].map(|name| table.join(name));
    table.emulate("lossy");

    let events: Vec<_> = (0..20)
        .flat_map(|_| fight(&table, &guests, "sluice").1)
        .filter(|event| event.unit != Some(UnitId(0)))
        .collect();
    let accepted = count(&events, Kind::Accepted);
    let refused = count(&events, Kind::Refused);
    println!("{accepted} claims accepted, {refused} refused");
    assert!(accepted > 300 && refused * 99 <= accepted, "{accepted} accepted, {refused} refused");
}

#[test]
fn free_tactics_is_fought_where_the_party_stands_and_refuses_what_cannot_be_done() {
    let table = Table::new();
    let _guest = table.join("Bo");
    let before = table.host.body().at();
    table.ask(&table.host, StartBattle("cellar".into())).unwrap();

    let battle = table.host.snapshot().battle.unwrap().battle;
    assert_eq!(battle.state::<Skirmish>().fighters[0].at, before);

    let ask =
        |to, deed| table.ask(&table.host, battle.order::<Skirmish>(Plan { to, deed }).unwrap());
    for far in [[before[0] + 500, before[1]], [i32::MAX, i32::MIN]] {
        assert_eq!(ask(far, Deed::Guard), Err("There is no way there in one turn.".into()));
    }

    for target in [1, 200] {
        assert_eq!(
            ask(before, Deed::Strike(UnitId(target))),
            Err("That is not a foe who is still up.".into())
        );
    }

    assert!(
        table.ask(&table.host, Travel("Tide Caves".into())).is_err()
            && table.ask(&table.host, Build).is_err()
    );

    table.hold(&table.host, Input::walk(Some(Heading::EAST)), 0.5);
    assert_eq!(table.host.body().at(), before);
    assert_eq!(ask(before, Deed::Strike(UnitId(4))), Ok(()));
    assert!(played(&table.host).iter().any(|event| event.label.starts_with("Throw for")));
}

#[test]
fn a_save_in_the_middle_of_a_story_battle_starts_it_again_with_no_foe_left_over() {
    let sim = Simulation::new(1);
    let save = SaveSlot::memory();
    let mut options = WorldOptions::continuing(save);
    options.map = Some("Tide Caves".into());

    let machine = sim.machine("Ash");
    let raiders = |session: &Session| {
        session.snapshot().world.unwrap().moving::<partyline_game::combat::Raider>().count()
    };
    for is_first in [true, false] {
        let session = machine.launch(&partyline_game::game());
        session.play_solo(options.clone()).unwrap();
        if is_first {
            let lever = content().zone("Tide Caves").lettered('l').unwrap();
            let pawn = session.snapshot().my_pawn().unwrap();
            session
                .change_world(|world| {
                    world.set_value(pawn, Body::standing([lever.at[0], lever.at[1] + 100], 0));
                })
                .unwrap();

            assert_eq!(
                session.submit(&ToActor(ActorRef::Placed(lever.number), Use)),
                Submitted::Applied
            );
        }

        sim.run(1.0);
        assert_eq!(
            (session.snapshot().battle.unwrap().battle.encounter.as_str(), raiders(&session)),
            ("sluice", 4)
        );
    }
}

#[test]
fn four_bots_reach_a_battle_within_twenty_seconds_of_the_start() {
    let table = Table::new();
    table.host.set_bot(true).unwrap();
    let guests = ["Bo", "Cy", "Di"].map(|name| table.join(name));
    for guest in &guests {
        guest.set_bot(true).unwrap();
    }
    table.until(17.0, || guests[0].snapshot().battle.is_some());
}

#[test]
fn a_battle_is_saved_as_soon_as_it_is_won() {
    let table = Table::solo();
    let save = SaveSlot::memory();
    table.host.leave();
    table.host.play_solo(WorldOptions::continuing(save.clone())).unwrap();
    table.ask(&table.host, StartBattle("cellar".into())).unwrap();
    table.host.set_bot(true).unwrap();
    table.until(55.0, || table.host.world().get::<Party>().gold > 0);
    table.sim.run(0.3);

    // The first host is still running, as good as crashed.
    let after_a_crash = table.sim.machine("Ash").launch(&partyline_game::game());
    after_a_crash.play_solo(WorldOptions::continuing(save)).unwrap();
    let gold = after_a_crash.snapshot().world.unwrap().get::<Party>().gold;
    assert_eq!(gold, table.host.world().get::<Party>().gold);
}
