//! Sections, commands and events.

use crate::support::*;

#[test]
fn a_guest_gets_the_change_then_the_event_then_the_result() {
    let party = Party::new();
    let guest = party.guest("Bo");
    party.emulate("bad");
    guest.forget();

    let Submitted::Forwarded(sent) = guest.submit(&Append(7)) else { panic!("not forwarded") };
    party.sim.run(2.0);

    let story = guest.heard(|event| match event {
        Event::SectionChanged(name) => Some(name.to_string()),
        Event::Game(event) => Some(format!("{:?}", event.read::<Cheer>()?)),
        Event::CommandFinished { id, outcome, .. } if *id == sent => Some(format!("{outcome:?}")),
        _ => None,
    });
    assert_eq!(story, ["log", "Cheer(7)", "Applied"]);
    assert_eq!(guest.log(), [(1, 7)]);
}

#[test]
fn refusals_give_the_validators_or_the_declared_reason() {
    let party = Party::new();
    let guest = party.guest("Bo");
    guest.submit(&Append(13));
    guest.submit(&Reset);
    party.sim.run(0.1);

    let reasons = ["Thirteen is unlucky.", "Only the host wipes the log."];
    assert_eq!(guest.outcomes(), reasons.map(|reason| CommandOutcome::Rejected(reason.into())));
    assert_eq!(party.host.submit(&Reset), Submitted::Applied);
    assert_eq!(party.host.submit(&Append(13)), Submitted::Rejected(reasons[0].into()));
}

#[test]
fn a_late_joiner_gets_a_section_once_and_then_only_what_changed() {
    let party = Party::new();
    party.host.change_world(|world| world.edit::<Bulk>().0 = noise(1, 64_000)).unwrap();
    let guest = party.guest("Bo");
    let at_join = guest.bytes_of("bulk", Direction::Received);
    assert!((64_000..64_100).contains(&at_join), "{at_join}");

    party.host.change_world(|world| _ = world.edit::<Bulk>()).unwrap();
    party.sim.run(20.0);
    assert_eq!(guest.bytes_of("bulk", Direction::Received), at_join, "marked, but the same bytes");

    party.host.change_world(|world| world.edit::<Bulk>().0.insert(30_000, 1)).unwrap();
    party.sim.run(0.1);
    assert!(guest.bytes_of("bulk", Direction::Received) - at_join < 24);
    party.assert_in_step(&guest);
}

#[test]
fn private_state_reaches_its_owner_alone_and_outlives_a_leave() {
    let party = Party::new();
    let bo = party.guest("Bo");
    let cy = party.guest("Cy");
    bo.submit(&Confide("I took the pie".into()));
    party.sim.run(0.1);
    assert_eq!(heard!(bo, Event::Game(event) => event.name().to_owned()), ["whisper"]);
    assert_eq!(heard!(cy, Event::Game(_) => ()), []);
    assert_eq!(cy.world().personal::<Diary>(slot(1)).0, "");
    assert_eq!(
        (bo.world().get::<Plot>().0.as_str(), party.host.world().get::<Plot>().0.as_str()),
        ("", "I took the pie")
    );

    bo.leave();
    party.sim.run(1.0);
    let di = party.guest("Di");
    party.try_join(&bo, JoinOptions::default()).unwrap();
    assert_eq!(di.world().personal::<Diary>(slot(1)).0, "");
    assert_eq!(bo.world().personal::<Diary>(slot(3)).0, "I took the pie");
}

#[test]
fn the_sweep_catches_a_change_that_was_not_marked_and_says_so() {
    let game = declarations("1").section(Section::shared("sly", Sly::default())).build().unwrap();
    let party = Party::of(&game, HostOptions::default());
    let guest = party.guest("Bo");
    *party.host.world().get::<Sly>().0.lock().unwrap() = 9;
    party.until(5.5, || *guest.world().get::<Sly>().0.lock().unwrap() == 9);

    assert_eq!(
        party.host.marks().iter().filter(|mark| matches!(mark, Mark::Unmarked(_))).count(),
        1
    );
}

#[test]
fn a_section_over_the_size_setting_is_named_once() {
    let party = Party::new();
    party.host.configure(|settings| settings.large_section_bytes = 1000);
    for seed in 0..3 {
        party.host.change_world(|world| world.edit::<Bulk>().0 = noise(seed, 2048)).unwrap();
    }

    let manifest = party.host.game().manifest();
    let named = party.host.marks().into_iter().filter_map(|mark| {
        if let Mark::Oversized(index) = mark { Some(manifest.name_of(index)) } else { None }
    });
    assert_eq!(named.collect::<Vec<_>>(), ["bulk"]);
}

#[test]
fn a_copy_that_differs_at_an_equal_revision_is_traced_and_repaired() {
    let party = Party::new();
    party.host.submit(&Append(1));

    let guest = party.guest("Bo");
    assert!(sim::corrupt_section(&guest, "log"));
    party.sim.run(5.5);
    party.assert_in_step(&guest);

    assert_eq!(
        party.host.marks().iter().filter(|mark| matches!(mark, Mark::Mismatch(_))).count(),
        1
    );
}

#[test]
fn the_same_seed_and_commands_give_the_same_world_solo_or_hosted() {
    let world = |seed| with(|world: &mut WorldOptions| world.seed = Some(seed));
    let solo = |seed| {
        let session = Session::new(&game(), Settings::new("Ash"));
        session.play_solo(world(seed)).unwrap();
        for _ in 0..3 {
            assert_eq!(session.submit(&Roll), Submitted::Applied);
        }
        assert_eq!((session.snapshot().state, session.traffic().sent), (State::Idle, 0));
        session.snapshot().world.unwrap().get::<Log>().0.clone()
    };

    let party = Party::of(&game(), with(|options: &mut HostOptions| options.world = world(5)));
    for _ in 0..3 {
        party.host.submit(&Roll);
    }

    assert_eq!(party.host.log(), solo(5));
    assert_ne!(solo(5), solo(6));
}

#[test]
fn authority_and_multiplayer_can_be_asked_and_forced() {
    let party = Party::new();
    let guest = party.guest("Bo");
    let solo = party.person("Cy");
    solo.play_solo(WorldOptions::default()).unwrap();

    let answers =
        |person: &Person| (person.snapshot().has_authority(), person.snapshot().is_multiplayer());
    assert_eq!(
        [&party.host, &guest, &solo].map(answers),
        [(true, true), (false, true), (true, false)]
    );

    solo.pretend(Pretend { multiplayer: Some(true), authority: Some(false) });
    assert_eq!(answers(&solo), (false, true));
    assert!(matches!(solo.submit(&Reset), Submitted::Rejected(_)));
}

#[test]
fn a_type_that_cannot_round_trip_is_refused_by_name() {
    #[derive(Serialize, Deserialize)]
    #[serde(untagged)]
    enum Loose {
        Number(u8),
    }
    let message = declarations("1").event::<Loose>("loose").build().unwrap_err().to_string();
    assert!(message.contains("event `loose`") && message.contains("untagged"), "{message}");
}

#[test]
fn a_large_transfer_to_one_guest_does_not_delay_anothers_commands() {
    let party = Party::new();
    party.host.change_world(|world| world.edit::<Bulk>().0 = noise(1, 2 << 20)).unwrap();

    let bo = party.guest("Bo");
    let cy = party.person("Cy");
    party.emulate("rtt=50,rate=2000");
    cy.join(party.host.target(), JoinOptions::default()).unwrap();

    for number in 100..125 {
        bo.submit(&Append(number));
        party.sim.run(0.2);
    }

    assert_eq!(cy.state(), State::Joining);
    let slowest = heard!(bo, Event::CommandFinished { round_trip, .. } => round_trip.as_millis())
        .into_iter()
        .max();
    assert!(bo.outcomes().len() == 25 && slowest < Some(56), "{slowest:?}");
    party.until(10.0, || cy.state() == State::Connected);
    party.sim.run(0.5);
    party.assert_in_step(&cy);
}

#[test]
fn a_game_whose_tick_panics_ends_the_session_cleanly() {
    let game = declarations("1")
        .on_tick(|world| assert!(world.tick() < 60, "a bug in the game"))
        .build()
        .unwrap();
    let party = Party::of(&game, HostOptions::default());
    let guest = party.guest("Bo");
    party.sim.run(3.0);
    assert_eq!((party.host.state(), party.host.errors()[0].code()), (State::Idle, "unavailable"));
    assert_eq!(guest.errors(), [SessionError::HostLeft]);
}

#[test]
fn a_checkpoint_says_when_guests_hold_the_state() {
    let party = Party::new();
    let guest = party.guest("Bo");
    party.emulate("rtt=100,rate=1000");
    party.host.change_world(|world| world.edit::<Bulk>().0 = noise(1, 200_000)).unwrap();
    party.host.checkpoint();
    assert_eq!(party.host.snapshot().online.guests_behind, [slot(1)]);
    party.until(5.0, || party.host.snapshot().online.guests_behind.is_empty());
    party.assert_in_step(&guest);
}

data! { struct Botch; }

impl Command for Botch {
    fn apply(self, world: &mut WorldMut, sender: Sender) {
        Roll.apply(world, sender);
        Confide("half done".into()).apply(world, sender);
        let pawn = world.pawn_of(sender.slot).unwrap();
        world.set_value(pawn, Walker { x: 500 });
        world.spawn("hero").with(Walker::default());
        panic!("the game has a bug");
    }
}

#[test]
fn nothing_is_left_of_a_command_whose_applier_panicked() {
    let game = declarations("1").command::<Botch>("botch").build().unwrap();
    let log_after = |botches: bool| {
        let party = Party::of(&game, HostOptions::default());
        let guest = party.guest("Bo");
        if botches {
            guest.submit(&Botch);
            party.sim.run(0.5);
            assert!(matches!(guest.outcomes()[..], [CommandOutcome::Rejected(_)]));
            assert_eq!(heard!(guest, Event::Game(_) => ()), []);
            assert_eq!(party.host.world().get::<Plot>().0, "");

            for world in [party.host.world(), guest.world()] {
                let places = Vec::from_iter(world.moving::<Walker>().map(|(_, walker)| walker.x));
                assert_eq!(places, [0; 4]);
            }
        }

        guest.submit(&Roll);
        party.sim.run(0.5);
        party.assert_in_step(&guest);
        guest.log()
    };

    // Even the dice are as they were.
    assert_eq!(log_after(true), log_after(false));
}

data! { struct Salute; }

impl Command for Salute {
    fn validate(&self, _: &World, sender: Sender) -> Result<(), Refusal> {
        Refusal::unless(sender.is_ai && sender.character == Some(CharacterId(2)), "Not you.")
    }

    fn apply(self, world: &mut WorldMut, _: Sender) {
        world.edit::<Plot>().0 += "saluted";
    }
}

#[test]
fn the_ai_acts_through_a_commands_validator_and_applier() {
    let party = Party::new();
    let act_as = |id| party.host.change_world(|world| world.act_as(CharacterId(id), Salute));

    assert_eq!(act_as(1).unwrap(), Err(Refusal::new("Not you.")));
    assert_eq!(act_as(2).unwrap(), Ok(()));
    assert_eq!(party.host.world().get::<Plot>().0, "saluted");
}

#[test]
fn the_trace_can_be_read_while_the_core_is_busy() {
    let party = Party::new();
    let read = |_: &mut WorldMut| party.host.read_trace(&mut Default::default()).records;
    assert!(!party.host.change_world(read).unwrap().is_empty());
}
