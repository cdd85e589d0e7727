//! Who is let in, and what the others are told.

use crate::support::*;

fn password(text: &str) -> JoinOptions {
    with(|options: &mut JoinOptions| options.password = Some(text.into()))
}

fn locked() -> Party {
    Party::of(&game(), with(|options: &mut HostOptions| options.password = Some("sesame".into())))
}

#[test]
fn a_fifth_player_is_refused_and_may_still_observe() {
    let party = Party::new();
    let _guests = ["Bo", "Cy", "Di"].map(|name| party.guest(name));
    let fifth = party.person("Ed");
    assert_eq!(party.try_join(&fifth, JoinOptions::default()), Err(SessionError::Full));
    assert_eq!(party.try_join(&fifth, JoinOptions::observer()), Ok(()));
}

#[test]
fn the_version_check_says_what_differs() {
    data! { struct Wider(Vec<(u8, u64)>); }
    let party = Party::new();
    let one_section = |section| Game::builder("test", "1").section::<Wider>(section);
    let cases = [
        (Game::builder("chess", "1"), "The host plays `test`, which you do not have"),
        (declarations("2"), "the host has version 1 and you have 2"),
        (declarations("1").event::<u8>("extra"), "the event `extra` is only in your build"),
        (
            one_section(Section::shared("log", Wider::default())),
            "the section `log` has different fields",
        ),
        (
            one_section(Section::shared("log", Wider::default()).version(2)),
            "`log` is version 1 on the host and 2 in your build",
        ),
    ];

    for (game, difference) in cases {
        let error = party
            .try_join(
                &Person::new(&party.sim, "Bo", &game.build().unwrap()),
                JoinOptions::default(),
            )
            .unwrap_err();
        assert!(error.code() == "version" && error.to_string().contains(difference), "{error}");
    }
}

#[test]
fn a_password_guards_players_and_observers() {
    let party = locked();
    let guest = party.person("Bo");
    assert_eq!(party.try_join(&guest, JoinOptions::default()), Err(Denial::PasswordNeeded.into()));
    assert_eq!(party.try_join(&guest, JoinOptions::observer()), Err(Denial::PasswordNeeded.into()));
    assert_eq!(party.try_join(&guest, password("sesamo")), Err(Denial::WrongPassword.into()));
    party.emulate("bad");
    assert_eq!(party.try_join(&guest, password("sesame")), Ok(()));
}

#[test]
fn guesses_are_limited_by_address_however_many_keys_it_makes() {
    let party = locked();
    let mut guesser = party.person("Mal");
    let mut guess = |text: &str| {
        guesser.machine.settings.identity = Identity::generate();
        guesser.restart(&party.sim);
        party.try_join(&guesser, password(text))
    };
    for _ in 0..5 {
        assert_eq!(guess("wrong"), Err(Denial::WrongPassword.into()));
    }

    assert_eq!(guess("sesame"), Err(Denial::TooManyAttempts.into()));
    assert_eq!(party.try_join(&party.person("Bo"), password("sesame")), Ok(()));
    party.sim.run(60.0);
    assert_eq!(guess("sesame"), Ok(()));
}

#[test]
fn a_kicked_player_may_return_and_a_banned_one_may_not_even_with_a_new_key() {
    let party = Party::new();
    let mut guest = party.guest("Mal");
    party.host.kick(slot(1)).unwrap();
    party.sim.run(0.5);
    assert_eq!(guest.errors(), [SessionError::Kicked]);
    party.try_join(&guest, JoinOptions::default()).unwrap();
    party.host.ban(slot(1)).unwrap();
    party.sim.run(0.5);
    assert_eq!(guest.errors(), [Denial::Banned.into()]);
    guest.machine.settings.identity = Identity::generate();
    guest.restart(&party.sim);
    assert_eq!(party.try_join(&guest, JoinOptions::observer()), Err(Denial::Banned.into()));
}

#[test]
fn a_player_kicked_while_cut_off_does_not_slip_back_in() {
    let party = Party::new();
    let guest = party.guest("Mal");
    guest.machine.cut();
    party.sim.run(8.0);
    party.host.kick(slot(1)).unwrap();
    guest.machine.heal();
    party.until(5.0, || guest.state() == State::Idle);
    assert_eq!(guest.errors(), [SessionError::Kicked]);
}

#[test]
fn a_closed_session_takes_back_only_those_who_dropped() {
    let party = Party::new();
    let mut guest = party.guest("Bo");
    let other = party.person("Cy");
    party.host.set_open_to_players(false).unwrap();
    party.host.set_open_to_observers(false).unwrap();
    assert_eq!(party.try_join(&other, JoinOptions::default()), Err(Denial::ClosedToPlayers.into()));

    assert_eq!(
        party.try_join(&other, JoinOptions::observer()),
        Err(Denial::ClosedToObservers.into())
    );

    guest.restart(&party.sim);
    assert_eq!(party.try_join(&guest, JoinOptions::default()), Ok(()));
}

#[test]
fn the_games_own_rule_refuses_in_its_own_words() {
    let game = declarations("1")
        .admission(|applicant, _| Refusal::unless(applicant.name != "Mal", "No villains."));
    let party = Party::of(&game.build().unwrap(), HostOptions::default());
    assert_eq!(
        party.try_join(&party.person("Mal"), JoinOptions::default()).unwrap_err().to_string(),
        "No villains."
    );
    assert_eq!(party.guest("Bo").state(), State::Connected);
}

#[test]
fn a_guest_refuses_a_host_with_another_key_than_advertised() {
    let party = Party::new();
    let guest = party.person("Bo");
    let address = (party.host.machine.address(), DEFAULT_PORT).into();
    guest
        .join(Target::with_key(PlayerKey::from_bytes([1; 32]), &[address]), JoinOptions::default())
        .unwrap();
    party.sim.run(1.0);
    assert_eq!((guest.errors()[0].code(), party.host.lobby().players.len()), ("wrong_host", 1));
}

#[test]
fn a_ban_of_a_player_who_is_away_holds_their_address_and_outlives_a_crash() {
    let save = SaveSlot::memory();
    let options = |password: Option<&str>| {
        with(|options: &mut HostOptions| {
            options.world = WorldOptions::continuing(save.clone());
            options.password = password.map(Into::into);
        })
    };
    let mut party = Party::of(&game(), options(Some("sesame")));
    let mut guest = party.person("Mal");

    party.try_join(&guest, password("sesame")).unwrap();
    guest.machine.settings.identity = Identity::generate();
    guest.restart(&party.sim);
    party.sim.run(8.0);
    party.host.ban(slot(1)).unwrap();
    assert_eq!(party.try_join(&guest, password("sesame")), Err(Denial::Banned.into()));

    party.host.restart(&party.sim);
    party.host.host(options(None)).unwrap();
    party.sim.run(0.1);
    assert!(heard!(party.host, Event::Notice(text) => text.clone())[0].contains("had a password"));
    assert_eq!(party.try_join(&guest, JoinOptions::default()), Err(Denial::Banned.into()));
}

#[test]
fn an_observer_removed_while_cut_off_does_not_slip_back_in() {
    let party = Party::new();
    let observer = party.observer();
    observer.machine.cut();
    party.host.remove_observer(1, false).unwrap();
    party.sim.run(8.0);
    observer.machine.heal();
    party.until(5.0, || observer.errors() == [SessionError::Kicked]);
}

#[test]
fn a_game_saved_with_a_password_stays_closed_until_it_is_given_again_or_dropped() {
    let save = SaveSlot::memory();
    let mut options =
        with(|options: &mut HostOptions| options.world = WorldOptions::continuing(save.clone()));
    let mut first = options.clone();
    first.password = Some("sesame".into());
    let party = Party::of(&game(), first);
    let stranger = party.person("Mal");
    let host_again = |options: &HostOptions| {
        party.host.leave();
        party.sim.run(2.0);
        party.host.host(options.clone()).unwrap();
        party.sim.run(0.1);
    };

    // Playing on without it does not make the save forget it.
    for _ in 0..2 {
        host_again(&options);
        for attempt in [JoinOptions::default(), JoinOptions::observer(), password("sesame")] {
            assert_eq!(party.try_join(&stranger, attempt), Err(Denial::Locked.into()));
        }
    }
    party.host.set_password(Some("other")).unwrap();
    assert_eq!(party.try_join(&stranger, password("other")), Ok(()));
    stranger.leave();

    options.drops_saved_password = true;
    host_again(&options);
    assert_eq!(party.try_join(&stranger, JoinOptions::default()), Ok(()));
    assert!(!save.summary().unwrap().unwrap().access.has_password);
}
