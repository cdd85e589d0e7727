//! Turn battles: the stream, turns, and who has which unit.

use std::time::Duration;

use partyline_net::{
    sim::{Check, Planted, Scenario},
    trace::{Cargo, Delivery},
};

use crate::{brawl::*, support::*};

fn story(events: &[BattleEvent]) -> Vec<(u32, u32, u64)> {
    events.iter().map(|event| (event.battle, event.number, event.hash)).collect()
}

fn bots(party: &Party, count: usize) -> Vec<Person> {
    party.host.set_bot(true).unwrap();
    let guests: Vec<_> = ["Bo", "Cy", "Di"][..count].iter().map(|name| party.guest(name)).collect();
    for guest in &guests {
        guest.set_bot(true).unwrap();
    }
    guests
}

fn rates(person: &Person) -> Vec<u16> {
    let rate = |record: Record| match record.what {
        What::Delivery(Delivery { cargo: Cargo::BattleEvent { rate_percent, .. }, .. }) => {
            Some(rate_percent)
        }
        _ => None,
    };
    person.records().into_iter().filter_map(rate).collect()
}

#[test]
fn guests_and_an_observer_play_the_hosts_battle_to_its_end() {
    let party = Party::brawling(|_| {});
    let guests = bots(&party, 2);
    let observer = party.observer();
    party.emulate("lossy");
    party.fight("short");
    assert_eq!(party.host.view().battle.mode, Mode::Free, "a grid converts when there is company");
    party.until(30.0, || {
        guests.iter().chain([&observer]).all(|other| other.kinds_played().contains(&Kind::Closed))
    });

    for other in guests.iter().chain([&observer]) {
        assert_eq!(
            (story(&other.played()), other.snapshots()),
            (story(&party.host.played()), vec![0])
        );
        assert!(other.snapshot().battle.is_none());
    }

    assert_eq!(party.host.log(), [(9, 5)]);
    assert_eq!(
        party.host.kinds_played()[..6],
        [Kind::Turn, Kind::Chosen, Kind::Hit, Kind::Hit, Kind::Hit, Kind::Turn]
    );
}

#[test]
fn a_player_orders_only_their_own_character_and_only_once() {
    let party = Party::brawling(|_| {});
    let guest = party.guest("Bo");
    party.fight("long");
    party.sim.run(0.1);
    assert_eq!(guest.view().battle.turn.unwrap().chooser, Control::Player(Slot::HOST));
    guest.submit(&guest.order(1));
    party.sim.run(0.1);
    assert!(guest.last_refusal().contains("It is Hero 0's turn"));

    assert_eq!(
        party.host.submit(&party.host.order(0)),
        Submitted::Rejected("Do something.".into())
    );

    let order = party.host.order(1);
    assert_eq!(party.host.submit(&order), Submitted::Applied);
    assert_eq!(
        party.host.submit(&order),
        Submitted::Rejected("Too late: that turn is over.".into())
    );

    party.until(1.0, || guest.has_the_turn());
    assert!((29.0..=30.0).contains(&guest.view().time_left.unwrap().as_secs_f32()));
}

#[test]
fn an_expired_turn_passes_on_for_that_turn_alone_and_a_late_answer_is_told_why() {
    for (substitute, taker, words) in [
        (Substitute::Host, Control::Player(Slot::HOST), "passed to the host"),
        (Substitute::Ai, Control::Ai, "passed to the AI"),
    ] {
        let party = Party::brawling(|settings| {
            settings.turn_seconds = 3;
            settings.substitute = substitute;
        });
        let guest = party.guest("Bo");
        party.host.set_bot(true).unwrap();
        party.fight("long");
        party.until(3.0, || guest.has_the_turn());

        let late = guest.order(1);
        let began = party.sim.now();
        party.until(3.2, || !guest.has_the_turn());
        assert!(party.sim.now() - began > Duration::from_millis(2900));
        guest.submit(&late);
        party.sim.run(1.0);
        assert!(guest.last_refusal().contains(words));

        let chosen = guest
            .played()
            .into_iter()
            .find(|event| (event.kind, event.unit) == (Kind::Chosen, Some(UnitId(1))));
        assert_eq!(chosen.unwrap().control, Some(taker));
        party.until(10.0, || guest.has_the_turn());
    }
}

#[test]
fn the_hosts_own_expired_turn_goes_to_the_ai_and_a_lone_player_has_no_limit() {
    let party = Party::brawling(|settings| settings.turn_seconds = 2);
    party.fight("short");
    party.sim.run(10.0);
    assert_eq!(
        (party.host.kinds_played(), party.host.view().battle.mode),
        (vec![Kind::Turn], Mode::Grid)
    );

    let party = Party::brawling(|settings| settings.turn_seconds = 2);
    let _guest = party.guest("Bo");
    party.fight("short");
    party.sim.run(2.1);
    assert_eq!(party.host.view().battle.turn.unwrap().chooser, Control::Ai);
}

#[test]
fn an_abandoned_unit_goes_to_the_ai_at_once_and_back_to_its_player_even_past_a_newcomer() {
    let party = Party::brawling(|_| {});
    let guest = party.guest("Bo");
    party.host.set_bot(true).unwrap();
    party.fight("long");
    party.until(3.0, || guest.has_the_turn());
    guest.leave();
    party.until(0.1, || party.host.view().battle.turn.unwrap().chooser == Control::Ai);
    assert!(party.host.kinds_played().contains(&Kind::Takeover));

    let newcomer = party.guest("Cy");
    assert!(
        newcomer.snapshot().me().unwrap().spectating && newcomer.snapshot().my_pawn().is_none()
    );
    assert_eq!(newcomer.view().battle.units[1].control, Control::Ai);
    newcomer.submit(&newcomer.order(1));
    party.sim.run(0.1);
    assert!(newcomer.last_refusal().contains("You are watching"));

    party.try_join(&guest, JoinOptions::default()).unwrap();
    assert_eq!(guest.snapshot().me().unwrap().character, Some(CharacterId(1)));
    party.until(10.0, || guest.has_the_turn());
    assert_eq!(guest.view().battle.turn.unwrap().unit, UnitId(1));
}

#[test]
fn a_spectator_joins_in_after_the_battle_and_nobody_switches_during_it() {
    let party = Party::brawling(|_| {});
    party.fight("short");

    let newcomer = party.guest("Bo");
    party.host.choose_character(CharacterId(3)).unwrap();
    assert_eq!(party.host.snapshot().me().unwrap().character, Some(CharacterId(0)));
    party.host.set_bot(true).unwrap();
    party.until(20.0, || newcomer.snapshot().battle.is_none());
    party.sim.run(0.1);
    assert!(newcomer.snapshot().my_pawn().is_some() && !newcomer.lobby().in_battle);
}

#[test]
fn by_setting_a_newcomer_is_refused_and_the_browser_says_so_but_a_fighter_gets_back() {
    let party = Party::brawling(|settings| settings.newcomers = Newcomers::Refuse);
    let guest = party.guest("Bo");
    let newcomer = party.person("Cy");
    party.fight("long");

    let error = party.try_join(&newcomer, JoinOptions::default()).unwrap_err();
    assert_eq!(error.code(), "in_battle");
    newcomer.set_browsing(true).unwrap();
    party.sim.run(1.0);

    let listing = newcomer.snapshot().online.sessions.remove(0);
    assert_eq!(
        (listing.in_battle, listing.cannot_play, listing.cannot_observe),
        (true, Some(error), None)
    );

    guest.leave();
    party.sim.run(1.0);
    party.try_join(&guest, JoinOptions::default()).unwrap();
}

#[test]
fn a_snapshot_comes_in_confirmed_chunks_and_resumes_after_a_drop() {
    let party = Party::brawling(|settings| {
        settings.chunk_bytes = 2000;
        settings.chunks_in_flight = 2;
    });
    let guest = party.guest("Bo");
    party.emulate("rtt=100");
    party.fight("huge");
    party.until(5.0, || guest.snapshot().battle_loading > Some(0.5));
    guest.machine.cut();
    party.until(10.0, || guest.state() == State::Reconnecting);
    guest.machine.heal();
    party.until(10.0, || guest.snapshot().battle.is_some());

    let held = |record: Record| match record.what {
        What::Battle(note) => {
            if let BattleNote::Chunk { held, .. } = *note {
                Some(held)
            } else {
                None
            }
        }
        _ => None,
    };

    let held: Vec<_> = guest.records().into_iter().filter_map(held).collect();
    assert!(
        held.len() == 51 && held.iter().zip(1..51).all(|(bytes, count)| *bytes == 2000 * count),
        "{held:?}"
    );

    assert_eq!(guest.snapshots(), [0]);
    party.sim.run(1.0);
    assert_eq!(guest.view().battle.hash(), party.host.view().battle.hash());
}

#[test]
fn after_a_stall_or_a_drop_a_guest_plays_faster_and_skips_nothing() {
    for trouble in ["spike=4500,every=0,peer=1", "cut=5,peer=1", "cut=9,peer=1"] {
        let party = Party::brawling(|settings| {
            settings.turn_seconds = 1;
            settings.substitute = Substitute::Ai;
        });
        let guests = bots(&party, 1);
        party.fight("long");
        party.sim.run(2.0);
        party.emulate(trouble);
        party.sim.run(20.0);

        let ours = story(&party.host.played());
        let theirs = story(&guests[0].played());
        assert!(
            ours.iter().zip(&theirs).all(|(a, b)| a == b) && ours.len().abs_diff(theirs.len()) < 3,
            "{trouble}: {} of {}",
            theirs.len(),
            ours.len()
        );

        let rates = rates(&party.host);
        assert!(
            rates.iter().any(|rate| *rate > 200) && rates.last() == Some(&100),
            "{trouble}: {rates:?}"
        );
    }
}

#[test]
fn a_guest_that_is_too_far_behind_gets_a_new_snapshot() {
    for trouble in ["spike=4500,every=0,peer=1", "cut=12,peer=1"] {
        let party = Party::brawling(|settings| {
            settings.turn_seconds = 1;
            settings.most_events_behind = 6;
            settings.fastest_percent = 110;
        });
        let guests = bots(&party, 1);
        party.fight("long");
        party.sim.run(2.0);
        party.emulate(trouble);
        party.sim.run(20.0);

        assert!(
            matches!(guests[0].snapshots()[..], [0, later] if later >= 10),
            "{trouble}: {:?}",
            guests[0].snapshots()
        );
        assert!(story(&party.host.played()).contains(story(&guests[0].played()).last().unwrap()));
    }
}

#[test]
fn a_guest_that_was_away_at_the_end_plays_it_out_before_the_next_battle() {
    let party = Party::brawling(|settings| settings.turn_seconds = 1);
    let guests = bots(&party, 1);
    party.fight("short");
    party.sim.run(1.0);
    guests[0].machine.cut();
    party.until(20.0, || party.host.snapshot().battle.is_none());
    party.fight("short");
    guests[0].machine.heal();
    party.sim.run(30.0);

    assert_eq!(
        (story(&guests[0].played()), guests[0].snapshots()),
        (story(&party.host.played()), vec![0, 0])
    );
}

#[test]
fn on_a_bad_link_every_guest_plays_the_hosts_events_through_every_trouble() {
    let party = Party::brawling(|settings| settings.turn_seconds = 4);
    let guests = bots(&party, 2);
    party.emulate("bad");
    party.fight("long");
    party.sim.run(10.0);
    guests[0].leave();
    party.sim.run(5.0);
    party.try_join(&guests[0], JoinOptions::default()).unwrap();

    let newcomer = party.guest("Di");
    guests[1].set_bot(false).unwrap();
    party.until(30.0, || party.host.kinds_played().contains(&Kind::Timeout));
    guests[1].set_bot(true).unwrap();
    party.emulate("bad,spike=5000,every=0");
    party.sim.run(30.0);
    party.host.pretend(Pretend { authority: Some(false), multiplayer: None });
    party.sim.run(10.0);

    let ours = story(&party.host.played());
    assert_eq!(story(&guests[1].played()), ours);
    for late in [&guests[0], &newcomer] {
        assert!(
            matches!(
                late.snapshots()[..],
                [first] if story(&late.played()) == ours[first as usize..]
            ),
            "{:?}",
            late.snapshots()
        );
        assert_eq!(late.view().battle.state::<Brawl>(), party.host.view().battle.state::<Brawl>());
    }

    assert!(
        [Kind::Takeover, Kind::Return].iter().all(|kind| party.host.kinds_played().contains(kind))
    );
}

#[test]
fn a_hand_over_waits_for_the_battles_end_and_keeps_what_was_won() {
    let party = Party::brawling(|_| {});
    let successor = bots(&party, 1).remove(0);
    party.fight("short");
    party.host.hand_over(slot(1)).unwrap();
    party.until(1.0, || successor.accept_hosting(|_| None).is_ok());

    party.until(30.0, || successor.state() == State::Hosting);
    assert!(successor.kinds_played().contains(&Kind::Closed));
    assert_eq!(successor.log(), [(9, 5)]);
}

#[test]
fn a_scenario_checks_battles_and_notices_a_skipped_event() {
    let run = |seed, planted: Option<Planted>| {
        let mut scenario = Scenario::new(seed);
        scenario.length = Duration::from_secs(90);
        scenario.emulation = "bad".parse().unwrap();
        // A change of game can cut short the battle whose event is skipped.
        scenario.faults = planted.is_none();
        scenario.planted = planted;

        scenario
            .run(
                brawling(|settings| settings.turn_seconds = 2)
                    .on_tick(|world| _ = start(world, "short")),
            )
            .unwrap()
    };

    for seed in 1..=6 {
        let report = run(seed, None);
        assert!(
            report.breaches.is_empty()
                && report.battles.finished >= 3
                && report.battles.events_played > 200,
            "{seed}: {:?} {:?}",
            report.breaches,
            report.battles
        );
    }
    assert_eq!(run(1, Some(Planted::SkippedBattleEvent)).breaches[0].check, Check::Battles);
}
