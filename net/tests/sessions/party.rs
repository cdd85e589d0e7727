//! A party that changes its game.

use partyline_net::capture::Reader;

use crate::support::*;

fn solitaire() -> Game {
    Game::builder("solitaire", "1").name("Solitaire").build().unwrap()
}

fn no_game() -> HostOptions {
    with(|options: &mut HostOptions| options.game = Some(NO_GAME.into()))
}

#[test]
fn people_gather_first_and_nobody_leaves_when_the_game_changes() {
    let party = Party::with_two_games(no_game());
    let guests = ["Bo", "Cy"].map(|name| party.guest_with(name, vec![arena("1")]));
    let observer = party.observer();
    assert!(guests[0].snapshot().world.is_none() && guests[0].lobby().game.is_none());
    assert_eq!(party.host.lobby().max_players, 32);
    assert!(party.host.start().is_err());

    let invite = party.host.invite();
    for person in guests.iter().chain([&observer, &party.host]) {
        person.forget();
    }
    for game in ["test", "arena", NO_GAME, "test"] {
        party.host.switch_to(game);
        party.sim.run(0.5);
        assert_eq!(guests[1].lobby().game_id(), game);
    }

    for person in guests.iter().chain([&observer, &party.host]) {
        assert_eq!(person.game_changes(), ["test", "arena", NO_GAME, "test"]);
        assert_eq!(person.states(), []);
        assert_eq!(heard!(person, Event::PlayerLeft { .. } => ()), []);
        party.assert_in_step(person);
    }
    assert_eq!(party.host.invite(), invite);
    assert_eq!(
        guests.each_ref().map(|guest| guest.snapshot().slot),
        [Some(slot(1)), Some(slot(2))]
    );
}

#[test]
fn a_world_is_saved_when_the_party_leaves_it_and_continues_with_the_same_characters() {
    let save = SaveSlot::memory();
    let party = Party::with_two_games(with(|options: &mut HostOptions| {
        options.world = WorldOptions::continuing(save.clone());
    }));
    let bo = party.guest_with("Bo", vec![arena("1")]);
    party.host.add_bot().unwrap();
    bo.choose_character(CharacterId(3)).unwrap();
    bo.submit(&Confide("a secret".into()));
    bo.submit(&Append(7));
    party.sim.run(0.2);
    let cast = party.host.cast();

    party.host.switch_to("arena");
    party.sim.run(0.5);
    assert_eq!(save.summary().unwrap().unwrap().score_line, "1 entries");
    assert_eq!((bo.log(), bo.lobby().players.len()), (vec![], 2));

    party.host.switch_to("test");
    party.sim.run(0.5);
    assert_eq!((bo.log(), bo.cast()), (vec![(1, 7)], cast));
    assert_eq!(bo.world().personal::<Diary>(slot(1)).0, "a secret");
}

#[test]
fn a_host_that_is_killed_in_another_game_comes_back_from_the_save_with_its_guests_and_bans() {
    let options = with(|options: &mut HostOptions| {
        options.world = WorldOptions::continuing(SaveSlot::memory());
    });
    let mut party = Party::with_two_games(options.clone());
    party.host.switch_to("arena");
    let [bo, mal] = ["Bo", "Mal"].map(|name| party.guest_with(name, vec![arena("1")]));
    party.host.ban(slot(2)).unwrap();
    party.host.set_visibility(Visibility::InviteOnly).unwrap();
    party.sim.run(1.0);

    party.host.restart(&party.sim);
    party.host.set_other_games(vec![arena("1")]);
    party.host.host(options).unwrap();
    party.until(10.0, || bo.game_changes() == ["test"] && bo.state() == State::Connected);
    assert_eq!(party.try_join(&mal, JoinOptions::default()), Err(Denial::Banned.into()));
}

#[test]
fn a_command_that_crosses_a_change_of_game_is_refused_and_never_runs_in_the_next() {
    for is_cut in [false, true] {
        let party = Party::with_two_games(HostOptions::default());
        let bo = party.guest_with("Bo", vec![arena("1")]);
        party.emulate("rtt=200");
        bo.submit(&Append(1));
        party.sim.run(0.15);
        if is_cut {
            bo.machine.cut();
        }

        bo.submit(&Append(2));
        party.host.switch_to("arena");
        party.sim.run(if is_cut { 8.0 } else { 0.0 });
        bo.machine.heal();
        party.until(10.0, || bo.game_changes() == ["arena"]);
        bo.submit(&Append(3));
        party.sim.run(1.0);

        assert!(matches!(
            &bo.outcomes()[..],
            [CommandOutcome::Applied, CommandOutcome::Rejected(_), CommandOutcome::Applied]
        ));
        assert_eq!(bo.log(), [(1, 3)]);
    }
}

#[test]
fn quick_changes_of_game_on_a_bad_link_drop_nobody() {
    let party = Party::with_two_games(HostOptions::default());
    let bo = party.guest_with("Bo", vec![arena("1")]);
    let observer = party.observer();
    party.host.change_world(|world| world.edit::<Bulk>().0 = noise(1, 20_000)).unwrap();
    party.host.set_bot(true).unwrap();
    party.emulate("rtt=80,jitter=60,loss=10");
    bo.forget();

    for round in 0..150 {
        party.host.switch_to(["arena", "test"][round % 2]);
        for _ in 0..round % 7 {
            bo.submit(&Append(1));
            party.sim.run(0.06);
        }
    }
    party.sim.run(10.0);

    assert_eq!((bo.states(), bo.errors(), observer.errors()), (vec![], vec![], vec![]));
    assert!(!bo.outcomes().contains(&CommandOutcome::Unknown));
    party.assert_in_step(&bo);
    party.assert_in_step(&observer);
}

#[test]
fn someone_who_lacks_the_game_stays_and_chats_and_everyone_sees_who_lacks_what() {
    let party = Party::with_two_games(with(|options: &mut HostOptions| {
        options.game = Some("arena".into());
        options.start = Start::WithPlayers(2);
    }));
    let bo = party.guest_with("Bo", vec![solitaire()]);
    let cy = party.guest_with("Cy", vec![arena("2")]);
    let di = party.person("Di");
    di.set_other_games(vec![arena("1")]);
    di.set_missing_games(vec!["arena".into()]);
    party.try_join(&di, JoinOptions::default()).unwrap();

    bo.say("I lack it").unwrap();
    bo.suggest_game("solitaire").unwrap();
    cy.suggest_game("test").unwrap();
    party.sim.run(0.5);

    let lobby = cy.lobby();
    let lacks: Vec<_> = lobby.players.iter().map(|player| player.lacks).collect();
    assert_eq!(lacks, [None, Some(Lack::Game), Some(Lack::Version), Some(Lack::Install)]);
    let lacking: Vec<_> =
        lobby.games.iter().map(|game| (game.id.as_str(), game.lacking.len())).collect();
    assert_eq!(lacking, [("test", 0), ("arena", 3)]);
    assert_eq!((lobby.playing, bo.snapshot().world.is_some()), (false, false));
    assert_eq!(party.host.chat(), ["Bo: I lack it"]);
    assert!(party.host.was_told("Bo suggests Solitaire, which the host does not have."));
    assert_eq!(lobby.players[2].suggestion.as_deref(), Some("test"));

    bo.set_other_games(vec![arena("1")]);
    party.sim.run(0.5);
    assert!(bo.world().is_playing());
    assert!(matches!(bo.submit(&Append(1)), Submitted::Forwarded(_)));
}

#[test]
fn a_program_with_one_game_is_told_version_as_a_guest_and_tells_it_as_a_host() {
    let party = Party::with_two_games(HostOptions::default());
    let bo = party.guest("Bo");
    party.host.switch_to(NO_GAME);
    party.sim.run(0.5);
    assert_eq!(bo.state(), State::Connected, "the party may yet come back to its game");

    party.host.switch_to("arena");
    party.sim.run(0.5);
    assert_eq!(bo.errors(), [SessionError::OtherGame("arena".into())]);
    assert_eq!(party.try_join(&bo, JoinOptions::default()).unwrap_err().code(), "version");

    let single = Party::of(&arena("2"), HostOptions::default());
    let cy = Person::new(&single.sim, "Cy", &game());
    cy.set_other_games(vec![arena("1")]);
    let error = single.try_join(&cy, JoinOptions::default()).unwrap_err();
    assert!(error.to_string().contains("the host has version 2 and you have 1"), "{error}");
}

#[test]
fn readiness_for_one_game_is_no_consent_to_the_next() {
    let party =
        Party::with_two_games(with(|options: &mut HostOptions| options.start = Start::ByHost));
    let bo = party.guest_with("Bo", vec![arena("1")]);
    bo.set_ready(true).unwrap();
    party.sim.run(0.1);

    party.host.switch_to("arena");
    party.sim.run(0.5);
    assert!(!bo.snapshot().said_ready && !party.host.lobby().players[1].ready);
}

#[test]
fn a_change_of_game_that_fails_changes_nothing_and_a_closed_save_closes_the_party() {
    let save = SaveSlot::memory();
    let earlier = Party::of(
        &game(),
        with(|options: &mut HostOptions| {
            options.world = WorldOptions::continuing(save.clone());
            options.password = Some("sesame".into());
        }),
    );
    earlier.host.leave();

    let party = Party::with_two_games(no_game());
    let world = WorldOptions::continuing(save);
    for (game, code) in [("chess", "invalid"), ("arena", "save"), (NO_GAME, "invalid")] {
        let error = party.host.switch_game(game, &world, Start::AtOnce).unwrap_err();
        assert_eq!((error.code(), party.host.lobby().game), (code, None));
    }

    party.host.switch_game("test", &world, Start::AtOnce).unwrap();
    assert_eq!(
        party.try_join(&party.person("Bo"), JoinOptions::default()),
        Err(Denial::Locked.into())
    );
}

#[test]
fn a_newcomer_sees_the_recent_chat_once_and_no_old_notice() {
    let party = Party::new();
    for number in 0..120 {
        party.host.say(&number.to_string()).unwrap();
    }
    party.host.notify(None, "long past").unwrap();

    let bo = party.guest("Bo");
    bo.machine.cut();
    party.sim.run(6.0);
    bo.machine.heal();
    party.sim.run(6.0);

    let earlier = heard!(bo, Event::EarlierChat { text, .. } => text.to_string());
    assert_eq!(earlier, Vec::from_iter((20..120).map(|number| number.to_string())));
    assert_eq!(bo.chat().len(), 100);
    assert!(!bo.was_told("long past") && !bo.was_told("missing"));
}

#[test]
fn a_change_of_name_shows_at_once_and_stays_distinct() {
    let party = Party::new();
    let bo = party.guest("Bo");
    let observer = party.observer();
    party.host.configure(|settings| settings.name = "Ada".into());
    bo.configure(|settings| settings.name = "Ada".into());
    observer.configure(|settings| settings.name = "Otto".into());
    party.sim.run(0.05);

    let renamed =
        heard!(observer, Event::PlayerRenamed { was, name, .. } => format!("{was}, {name}"));
    assert_eq!(renamed, ["Ash, Ada", "Bo, Ada (2)"]);
    assert_eq!(bo.lobby().observers[0].name, "Otto");
}

#[test]
fn one_capture_spans_the_games_and_names_each_games_rows() {
    let party = Party::with_two_games(HostOptions::default());
    let bo = party.guest_with("Bo", vec![arena("1")]);
    let observer = party.observer();
    let folder = tempfile::tempdir().unwrap();
    let people = [&party.host, &bo, &observer];
    for (number, person) in people.iter().enumerate() {
        person.record(&folder.path().join(format!("{number}.plcap")), u64::MAX).unwrap();
    }

    for game in ["arena", "test"] {
        bo.submit(&Append(1));
        party.sim.run(1.0);
        party.host.switch_to(game);
        party.sim.run(1.0);
    }

    for (number, person) in people.iter().enumerate() {
        person.stop_recording().unwrap();
        let mut reader = Reader::open(&folder.path().join(format!("{number}.plcap"))).unwrap();
        let mut story = Vec::new();
        while let Some(batch) = reader.next_batch().unwrap() {
            for record in batch.records {
                match record.what {
                    What::Mark { mark: Mark::GameChanged(name), .. } => {
                        story.push(name.to_string());
                    }
                    What::Revision(revision) if !revision.is_baseline => {
                        story.push(batch.manifest.name_of(revision.section).into());
                    }
                    _ => {}
                }
            }
        }
        assert_eq!(story, ["log", "Arena", "log (arena)", "test"], "{number}");
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 3);
}

#[test]
fn an_offered_profile_reaches_one_guest_whole_and_a_long_one_is_refused() {
    let party = Party::new();
    let [bo, cy] = ["Bo", "Cy"].map(|name| party.guest(name));
    let offers = |person: &Person| {
        person.heard(|event| {
            if let Event::ProfileOffered(text) = event { Some(text.clone()) } else { None }
        })
    };

    let longest = "x\n".repeat(limits::OFFERED_PROFILE_BYTES / 2);
    party.host.offer_profile(slot(1), &longest).unwrap();
    assert!(party.host.offer_profile(slot(1), &format!("{longest}x")).is_err());
    assert!(
        party.host.offer_profile(slot(3), "").is_err() && bo.offer_profile(slot(2), "").is_err()
    );
    party.sim.run(1.0);
    assert_eq!((offers(&bo), offers(&cy)), (vec![longest], Vec::new()));
}
