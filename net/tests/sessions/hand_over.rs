//! A host passes its party to a guest.

use crate::support::*;

/// Offers the party, and has the successor agree. Nothing more has happened when this returns.
pub fn offer(sim: &Simulation, host: &Person, successor: &Person, save: Option<SaveSlot>) {
    host.hand_over(successor.snapshot().slot.unwrap()).unwrap();
    assert!(sim.run_until(5.0, || {
        matches!(successor.snapshot().online.host_change, Some(HostChange::Offered(_)))
    }));
    successor.accept_hosting(|_| save).unwrap();
}

fn hand_over(sim: &Simulation, host: &Person, successor: &Person) {
    offer(sim, host, successor, None);
    sim.run(1.0);
    assert_eq!((successor.state(), host.state()), (State::Hosting, State::Connected));
}

#[test]
fn everyone_follows_with_their_characters_and_the_world_goes_whole() {
    let [old_save, new_save] = [SaveSlot::memory(), SaveSlot::memory()];
    let party = Party::of(
        &game(),
        with(|options: &mut HostOptions| {
            options.world = WorldOptions::continuing(old_save.clone());
        }),
    );
    let [bo, cy] = ["Bo", "Cy"].map(|name| party.guest(name));
    let observer = party.observer();
    party.host.add_bot().unwrap();
    party.host.submit(&Confide("Ash's".into()));
    bo.submit(&Confide("Bo's".into()));
    bo.submit(&Append(1));
    bo.say("before").unwrap();
    party.sim.run(0.5);
    let cast = bo.cast();

    offer(&party.sim, &party.host, &cy, Some(new_save.clone()));
    let everyone = [&party.host, &bo, &cy, &observer];
    party.until(0.2, || everyone.iter().all(|person| person.host_changes() == ["Cy"]));
    party.host.say("after").unwrap();
    party.sim.run(1.0);

    assert_eq!(
        everyone.map(|person| person.snapshot().slot.map(Slot::number)),
        [Some(2), Some(1), Some(0), None]
    );
    for person in everyone {
        assert_eq!((person.cast(), person.log()), (cast.clone(), vec![(1, 1)]));
        assert_eq!(person.chat(), ["Bo: before", "Ash: after"]);
        assert_eq!(heard!(person, Event::PlayerLeft { .. } | Event::RolledBack => ()), []);
        assert_eq!(person.errors(), []);
    }

    assert_eq!(cy.world().get::<Plot>().0, "Bo's");
    assert_eq!(party.host.world().personal::<Diary>(slot(2)).0, "Ash's");
    assert_eq!(bo.world().personal::<Diary>(slot(1)).0, "Bo's");
    for save in [old_save, new_save] {
        assert_eq!(save.summary().unwrap().unwrap().score_line, "1 entries");
    }
    assert!(
        observer
            .marks()
            .iter()
            .any(|mark| matches!(mark, Mark::Socket(name) if name.contains("Cy")))
    );
}

#[test]
fn commands_and_chat_on_their_way_take_effect_once() {
    let party = Party::new();
    let [bo, cy] = ["Bo", "Cy"].map(|name| party.guest(name));
    party.emulate("rtt=150,loss=10");
    offer(&party.sim, &party.host, &cy, None);

    let mut sent = Vec::new();
    let mut said = 0;
    for step in 100..400 {
        for (guest, number) in [(&bo, step), (&cy, step + 1000)] {
            if !matches!(guest.submit(&Append(number)), Submitted::Rejected(_)) {
                sent.push(number);
            }
            said += usize::from(step % 10 == 0 && guest.say(&number.to_string()).is_ok());
        }
        party.sim.run(0.02);
    }
    party.sim.run(10.0);

    assert_eq!(cy.state(), State::Hosting);
    let mut applied: Vec<_> = cy.log().into_iter().map(|(_, number)| number).collect();
    applied.sort_by_key(|number| *number >= 1000);
    sent.sort();
    assert_eq!(applied, sent);
    for person in [&party.host, &bo, &cy] {
        assert!(person.outcomes().iter().all(|outcome| *outcome == CommandOutcome::Applied));
        assert_eq!(person.chat().len(), said);
    }
}

#[test]
fn a_world_that_the_party_has_left_goes_along_and_continues() {
    let party = Party::with_two_games(HostOptions::default());
    let bo = party.guest_with("Bo", vec![arena("1")]);
    bo.submit(&Append(5));
    party.sim.run(0.2);
    let cast = bo.cast();
    party.host.switch_to("arena");
    party.sim.run(0.2);

    hand_over(&party.sim, &party.host, &bo);
    bo.switch_to("test");
    party.sim.run(0.5);
    assert_eq!((party.host.log(), party.host.cast()), (vec![(1, 5)], cast));
}

#[test]
fn invites_that_were_out_lead_to_the_party_while_the_old_host_is_in_it() {
    let party = Party::with_two_games(with(|options: &mut HostOptions| {
        options.visibility = Visibility::InviteOnly;
        options.game = Some("arena".into());
    }));
    let [bo, cy, mal] = ["Bo", "Cy", "Mal"].map(|name| party.guest_with(name, vec![arena("1")]));
    party.host.ban(slot(3)).unwrap();
    party.host.set_password(Some("sesame")).unwrap();
    let invite = party.host.invite();
    let code = party.host.new_code().unwrap();
    hand_over(&party.sim, &party.host, &bo);
    hand_over(&party.sim, &bo, &cy);

    let password = with(|options: &mut JoinOptions| options.password = Some("sesame".into()));
    let di = party.person("Di");
    di.set_other_games(vec![arena("1")]);
    let go = |person: &Person, target: Target, options: &JoinOptions| {
        person.go_to(&party.sim, target, options.clone())
    };
    assert_eq!(go(&di, (&invite).into(), &password), Ok(()));
    assert_eq!(di.lobby().players[0].name, "Cy");
    assert_eq!(go(&di, code.into(), &password), Ok(()));

    di.leave();
    party.sim.run(1.0);
    let watch = di.watch((&invite).into()).unwrap();
    party.sim.run(1.0);
    let hosts =
        heard!(di, Event::Beacon(id, beacon::BeaconEvent::Listing(listing)) => (*id, listing.key));
    assert_eq!(hosts.first(), Some(&(watch, cy.key())));

    assert!(go(&di, (&invite).into(), &JoinOptions::default()).unwrap_err().contains("password"));
    assert!(go(&di, (&invite.without_secret()).into(), &password).unwrap_err().contains("private"));
    assert!(go(&mal, (&invite).into(), &password).unwrap_err().contains("banned"));

    cy.revoke_invites().unwrap();
    assert!(go(&di, (&invite).into(), &password).unwrap_err().contains("revoked"));
}

#[test]
fn the_party_can_be_handed_back_and_the_old_host_can_go() {
    let party = Party::new();
    let [bo, cy] = ["Bo", "Cy"].map(|name| party.guest(name));
    let invite = party.host.invite();
    hand_over(&party.sim, &party.host, &bo);
    hand_over(&party.sim, &bo, &party.host);
    assert_eq!(party.host.invite(), invite);

    hand_over(&party.sim, &party.host, &cy);
    party.host.leave();
    party.sim.run(1.0);
    assert_eq!(bo.host_changes(), ["Bo", "Ash", "Cy"]);
    assert_eq!(Vec::from_iter(bo.cast().into_keys()), ["Bo", "Cy"]);
}

#[test]
fn whichever_step_fails_the_old_host_has_the_party_and_nothing_is_lost() {
    // The successor crashes this long after it agreed, on links with a round trip of 100 ms.
    let mut outcomes = Vec::new();
    for milliseconds in (0..900).step_by(25) {
        let party = Party::new();
        let [bo, cy] = ["Bo", "Cy"].map(|name| party.guest(name));
        party.host.submit(&Append(7));
        party.emulate("rtt=100");
        offer(&party.sim, &party.host, &cy, None);
        party.sim.run(f64::from(milliseconds) / 1000.0);
        if party.host.state() == State::Connected {
            break;
        }

        let machine = cy.crash();
        machine.cut();
        party.sim.run(0.1);
        bo.submit(&Append(1));
        bo.say("still here").unwrap();
        party.sim.run(20.0);

        let has_kept_it = party.host.state() == State::Hosting;
        if has_kept_it {
            assert!(party.host.failed_host_changes()[0].contains("You are still the host"));
            assert_eq!(
                (bo.log(), bo.outcomes()),
                (vec![(0, 7), (1, 1)], vec![CommandOutcome::Applied])
            );
            assert_eq!((bo.states().len(), party.host.chat().len()), (2, 1));
        } else if party.host.snapshot().online.can_take_back {
            party.host.take_over().unwrap();
            party.sim.run(10.0);
            assert_eq!((party.host.state(), bo.state()), (State::Hosting, State::Connected));
            assert_eq!(bo.log().first(), Some(&(0, 7)));
        }
        outcomes.push((has_kept_it, party.host.state() == State::Hosting));
    }

    // Only a crash after its welcome has left is a crash of the new host.
    let count = |outcome| outcomes.iter().filter(|other| **other == outcome).count();
    let [kept, taken_back, lost] = [(true, true), (false, true), (false, false)].map(count);
    assert!(kept >= 12 && taken_back >= 2 && lost <= 3, "{outcomes:?}");
}

#[test]
fn a_refusal_silence_or_a_change_of_mind_leaves_the_party_as_it_was() {
    let party = Party::new();
    let bo = party.guest("Bo");
    party.host.hand_over(slot(1)).unwrap();
    assert_eq!(party.host.hand_over(slot(1)).unwrap_err().code(), "busy");
    party.sim.run(0.1);
    bo.decline_hosting("My battery is low.").unwrap();
    party.sim.run(0.1);

    party.host.hand_over(slot(1)).unwrap();
    party.sim.run(61.0);

    party.host.hand_over(slot(1)).unwrap();
    party.host.cancel_hand_over().unwrap();
    party.sim.run(0.1);
    assert!(bo.accept_hosting(|_| None).is_err());

    assert_eq!(
        party.host.failed_host_changes(),
        [
            "Bo does not take the party. My battery is low. You are still the host.",
            "Bo did not answer in time. You are still the host."
        ]
    );
    assert_eq!((party.host.state(), bo.snapshot().online.host_change), (State::Hosting, None));
}

#[test]
fn only_a_connected_player_who_has_the_game_can_be_asked() {
    let party = Party::with_two_games(HostOptions::default());
    let solitaire = Game::builder("solitaire", "1").build().unwrap();
    let lou = Person::new(&party.sim, "Lou", &solitaire);
    lou.set_other_games(vec![arena("1")]);
    party.try_join(&lou, JoinOptions::default()).unwrap();
    party.host.add_bot().unwrap();

    for (number, words) in
        [(0, "already"), (1, "Lou does not have test"), (2, "bot"), (3, "Nobody")]
    {
        let error = party.host.hand_over(slot(number)).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
    assert!(lou.hand_over(slot(0)).is_err());
}

#[test]
fn it_waits_for_a_moment_at_which_the_world_can_be_saved() {
    let game = declarations("1").hands_over_when(|world| world.get::<Log>().0.len() == 1);
    let party = Party::of(&game.build().unwrap(), HostOptions::default());
    let bo = party.guest("Bo");
    offer(&party.sim, &party.host, &bo, None);
    party.sim.run(100.0);
    assert_eq!(party.host.snapshot().online.host_change, Some(HostChange::Waiting("Bo".into())));

    bo.submit(&Append(1));
    party.until(0.5, || bo.state() == State::Hosting);
}

#[test]
fn a_guest_who_was_cut_off_meanwhile_finds_the_party_even_without_the_old_host() {
    for old_host_stays in [true, false] {
        let party = Party::of(
            &game(),
            with(|options: &mut HostOptions| options.visibility = Visibility::InviteOnly),
        );
        let [bo, cy] = ["Bo", "Cy"].map(|name| party.guest(name));
        bo.machine.cut();
        bo.submit(&Append(1));
        party.sim.run(6.0);
        hand_over(&party.sim, &party.host, &cy);
        if !old_host_stays {
            party.host.leave();
        }

        party.sim.run(1.0);
        bo.machine.heal();
        party.until(8.0, || bo.host_changes() == ["Cy"]);
        party.sim.run(0.5);
        assert_eq!((bo.log(), bo.outcomes()), (vec![(1, 1)], vec![CommandOutcome::Applied]));
    }
}

#[test]
fn actors_stay_with_the_player_whose_seat_owns_them() {
    let game = Game::builder("seats", "1")
        .actor_value::<Walker>("walker", Reach::Everyone)
        .actor(ActorKind::pawn::<Walker>("hero"))
        .on_start(|world| {
            for slot in Slot::all() {
                _ = world.spawn("hero").with(Walker::default()).owned_by(Owner::Seat(slot));
            }
        });
    let party = Party::of(&game.build().unwrap(), HostOptions::default());
    let bo = party.guest("Bo");
    let pawns = || [&party.host, &bo].map(|person| person.snapshot().my_pawn().unwrap());

    let before = pawns();
    hand_over(&party.sim, &party.host, &bo);
    assert_eq!(pawns(), before);
}

#[test]
fn someone_who_waits_for_a_seat_is_not_asked() {
    let party = Party::with_two_games(with(|options: &mut HostOptions| {
        options.game = Some(NO_GAME.into());
    }));
    let _guests = ["Bo", "Cy", "Di", "Ed"].map(|name| party.guest_with(name, vec![arena("1")]));
    party.host.switch_to("test");
    party.sim.run(0.5);

    let refusal = party.host.hand_over(slot(4)).unwrap_err().to_string();
    assert!(refusal.contains("Ed is waiting for a seat"), "{refusal}");
}
