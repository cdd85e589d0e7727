//! Action battles: their stream, and the judging of hit claims.

use crate::{brawl::*, support::*};

fn chase(change: impl FnOnce(&mut BattleSettings)) -> (Party, Person) {
    let party = Party::brawling(change);
    let guest = party.guest("Bo");
    party.fight("chase");
    party.sim.run(2.0);
    (party, guest)
}

fn shown_distance(person: &Person) -> f32 {
    let snapshot = person.snapshot();
    let ogre = snapshot.battle.as_ref().unwrap().battle.unit(OGRE).unwrap().actor;
    snapshot.shown().find(|shown| Some(shown.id) == ogre).unwrap().position[0].abs()
}

/// Claims a hit on the ogre as it was when it last passed `cm` from the guest.
fn claim(party: &Party, cm: i32) -> Claim {
    let now = party.host.world().tick();
    let was_there =
        |tick: &u32| (((tick % 120) as i32 - 60).abs() - 30).abs() * OGRE_CM_PER_TICK == cm;
    Claim { battle: 1, unit: UnitId(1), target: OGRE, seen: (0..=now).rfind(was_there).unwrap() }
}

fn until_the_ogre_has_just_passed(party: &Party) {
    party.until(5.0, || party.host.world().tick() % 60 == 45);
}

fn verdicts(party: &Party, guest: &Person, claims: &[Claim]) -> Vec<String> {
    guest.forget();
    for claim in claims {
        guest.submit(claim);
    }

    party.sim.run(0.02);
    let words = |outcome| {
        if let CommandOutcome::Rejected(why) = outcome {
            why.reason().replace("The claim is refused: ", "")
        } else {
            "accepted".into()
        }
    };
    guest.outcomes().into_iter().map(words).collect()
}

#[test]
fn on_a_lossy_link_honest_claims_on_a_fast_target_are_accepted() {
    let (party, guest) = chase(|_| {});
    party.emulate("lossy");
    party.sim.run(5.0);
    for strike in 0..300 {
        // From the very edge of its reach inwards, where the host has it over 2 m farther on.
        party.until(5.0, || shown_distance(&guest) > 300.0);
        party.until(5.0, || shown_distance(&guest) < 110.0 - (strike % 9 * 10) as f32);
        guest.set_input(&STRIKE);
        party.sim.run(1.0 / 30.0 - 0.001);
        guest.set_input(&0i8);
    }

    party.sim.run(2.0);
    let count = |kind| party.host.kinds_played().iter().filter(|other| **other == kind).count();
    let accepted = count(Kind::Accepted);
    let refused = count(Kind::Refused);
    assert!(accepted > 250 && refused * 100 <= accepted, "{accepted} accepted, {refused} refused");
    assert_eq!(usize::from(10_000 - guest.view().battle.state::<Brawl>().ogre_health), accepted);
}

#[test]
fn claims_out_of_reach_too_old_or_for_another_are_refused_and_deal_nothing() {
    let (party, guest) = chase(|_| {});
    until_the_ogre_has_just_passed(&party);

    let honest = claim(&party, 0);
    let claims = [
        claim(&party, 160),
        Claim { seen: honest.seen - 60, ..honest },
        Claim { seen: honest.seen + 60, ..honest },
        Claim { target: UnitId(0), ..honest },
        Claim { target: UnitId(200), ..honest },
        Claim { unit: UnitId(0), ..honest },
        Claim { battle: 7, ..honest },
    ];

    let expected = [
        "out of reach.",
        "too old.",
        "too old.",
        "impossible.",
        "impossible.",
        "You claim hits for your own character only.",
        "That action battle is over.",
    ];

    assert_eq!(verdicts(&party, &guest, &claims), expected);
    assert_eq!(party.host.view().battle.state::<Brawl>().ogre_health, 10_000);
    assert_eq!(verdicts(&party, &guest, &[honest]), ["accepted"]);
    assert_eq!(guest.view().battle.state::<Brawl>().ogre_health, 9_999);
}

#[test]
fn claims_within_the_cooldown_or_over_the_rate_are_refused_without_flooding_the_stream() {
    let (party, guest) = chase(|settings| settings.claims_per_second = 4);
    until_the_ogre_has_just_passed(&party);

    let first = claim(&party, 0);
    let mut claims = vec![
        first,
        first,
        Claim { seen: first.seen + 2, ..first },
        Claim { seen: first.seen - 2, ..first },
    ];
    claims.extend([first; 100]);

    let verdicts = verdicts(&party, &guest, &claims);
    assert_eq!(
        verdicts[..4],
        ["accepted", "within the cooldown.", "within the cooldown.", "within the cooldown."]
    );

    assert_eq!(verdicts[4..], ["too frequent."; 100]);
    assert_eq!(party.host.kinds_played().iter().filter(|kind| **kind == Kind::Refused).count(), 4);
}

#[test]
fn the_hosts_own_strike_is_judged_like_any_other() {
    let (party, _guest) = chase(|_| {});
    party.host.set_input(&STRIKE);
    party.sim.run(4.0);
    let kinds = party.host.kinds_played();
    let hits = kinds.iter().filter(|kind| **kind == Kind::Hit).count();
    assert!((2..=4).contains(&hits) && kinds.contains(&Kind::Refused), "{kinds:?}");
}

#[test]
fn fighters_travel_on_their_own_stream_within_its_budget() {
    let spent = |budget, interval_ms| {
        let (party, guest) = chase(|settings| {
            settings.action_bytes_per_second = budget;
            settings.action_interval_ms = interval_ms;
        });
        party
            .host
            .change_world(|world| {
                for x in 0..60 {
                    world.spawn("ogre").with(Walker { x });
                }
            })
            .unwrap();

        guest.set_input(&1i8);
        let began = party.host.records().len();
        for _ in 0..100 {
            let shove = |world: &mut WorldMut| {
                let ogres: Vec<_> = world.moving::<Walker>().map(|(id, _)| id).skip(5).collect();
                for id in ogres {
                    world.edit_value::<Walker>(id).unwrap().x += 1;
                }
            };
            party.host.change_world(shove).unwrap();
            party.sim.run(0.05);
        }

        let is_frame = |record: Record| match record.what {
            What::Message(message)
                if (message.topic, message.direction) == (Topic::ActionStream, Direction::Sent) =>
            {
                Some(message.bytes + 30)
            }
            _ => None,
        };

        assert_eq!(party.host.bytes_of("ogre", Direction::Sent), 0);
        assert!(guest.marks().iter().all(|mark| !matches!(mark, Mark::Correction(_))));

        let frames: Vec<_> =
            party.host.records().into_iter().skip(began).filter_map(is_frame).collect();
        (frames.iter().sum::<u32>() / 5, frames.len() / 5)
    };

    assert!(matches!(spent(1500, 67), (1300..=1750, 15)), "{:?}", spent(1500, 67));
    assert!(matches!(spent(20_000, 67), (2000.., 15)), "{:?}", spent(20_000, 67));
    assert!(matches!(spent(20_000, 200), (_, 5)), "{:?}", spent(20_000, 200));
}
