//! The Steam provider, on a test double of the service.

use partyline_net::{
    people::PersonId,
    provider::{Account, conformance},
    sim::SteamDouble,
};

use crate::support::*;

/// A search, and then a connection that takes the double 10 s to form.
const TIME_TO_LIST: f64 = 16.0;

struct Town {
    people: [Person; 3],
    accounts: [Account; 3],
    steam: SteamDouble,
    sim: Simulation,
}

/// Ash hosts. Bo is Ash's friend, and Cy a stranger.
fn town(visibility: Visibility) -> Town {
    let sim = Simulation::new(1);
    let steam = SteamDouble::default();
    let names = ["Ash", "Bo", "Cy"];
    let accounts = names.map(|name| steam.account(name));
    steam.befriend(accounts[0], accounts[1]);

    let people =
        [0, 1, 2].map(|at| Person::on(&sim, names[at], &game(), steam.provider(accounts[at])));
    people[0]
        .host(with(|options: &mut HostOptions| {
            options.visibility = visibility;
            options.max_players = 2;
        }))
        .unwrap();

    for person in &people[1..] {
        person.set_browsing(true).unwrap();
    }

    sim.run(TIME_TO_LIST);
    Town { people, accounts, steam, sim }
}

#[test]
fn the_double_and_the_simulated_lan_pass_the_conformance_suite() {
    let sim = Simulation::new(1);
    let steam = SteamDouble::default();
    let wait = |time: std::time::Duration| sim.run(time.as_secs_f64());
    assert_eq!(
        conformance::check_with(
            |game, name| sim.machine(name).launch_on(game, steam.provider(steam.account(name))),
            wait
        ),
        Ok(())
    );

    assert_eq!(conformance::check_with(|game, name| sim.machine(name).launch(game), wait), Ok(()));
    let alone = |game: &Game, name: &str| {
        let steam = SteamDouble::default();
        sim.machine(name).launch_on(game, steam.provider(steam.account(name)))
    };
    assert_eq!(conformance::check_with(alone, wait).unwrap_err().step, "find");
}

#[test]
fn each_visibility_sets_the_lobby_and_who_finds_it() {
    let Town { people: [ash, bo, cy], accounts, steam, sim } = &town(Visibility::Worldwide);
    for (visibility, lobby, found) in [
        (Visibility::Worldwide, Visibility::Worldwide, [1, 1]),
        (Visibility::Public, Visibility::Friends, [1, 0]),
        (Visibility::Friends, Visibility::Friends, [1, 0]),
        (Visibility::InviteOnly, Visibility::InviteOnly, [0, 0]),
        (Visibility::Worldwide, Visibility::Worldwide, [1, 1]),
    ] {
        ash.set_visibility(visibility).unwrap();
        sim.run(TIME_TO_LIST);
        assert_eq!(
            [bo, cy].map(|person| person.snapshot().online.sessions.len()),
            found,
            "{visibility:?}"
        );

        assert_eq!(steam.lobby_of(accounts[0]).unwrap().1, lobby);
        let published = steam.published_by(accounts[0]);
        assert!(
            published
                .iter()
                .filter_map(|text| text.parse::<Invite>().ok())
                .all(|invite| invite == invite.without_secret())
        );

        let has = |words| published.iter().any(|text| text.contains(words));
        let is_private = visibility == Visibility::InviteOnly;
        assert_eq!(has("Hosting test"), !is_private);
        assert!(!is_private || !has("Ash's game"));
    }

    cy.go_to(sim, cy.snapshot().online.sessions[0].target.clone(), JoinOptions::default()).unwrap();
    sim.run(1.0);
    assert_eq!(steam.lobby_of(accounts[0]).unwrap().2, 2);
    ash.leave();
    sim.run(3.0);
    assert_eq!(accounts.map(|account| steam.lobby_of(account)), [None; 3]);
}

#[test]
fn a_friend_has_presence_and_an_avatar_and_joins_by_steams_word_alone() {
    let Town { people: [ash, bo, cy], accounts, steam, sim } = &town(Visibility::Friends);
    let seen = bo.sees("Ash").unwrap();
    assert!(
        seen.doing == "Hosting test, 1/2"
            && seen.avatar.is_some()
            && seen.id == PersonId::Account(accounts[0])
    );

    cy.configure(|settings| settings.name = "Bo".into());
    assert!(
        cy.go_to(sim, seen.session.unwrap(), JoinOptions::default())
            .unwrap_err()
            .starts_with("denied")
    );

    assert!(steam.join_game(accounts[1], accounts[0]));
    assert_eq!(bo.follow_accepted(sim), Ok(()));

    // The emulator and the meter are under QUIC, wherever its packets go.
    ash.emulate("rtt=200".parse().unwrap()).unwrap();
    bo.submit(&Append(1));
    sim.run(1.0);
    let round_trip =
        heard!(bo, Event::CommandFinished { round_trip, .. } => round_trip.as_millis())[0];
    assert!(
        (200..215).contains(&round_trip) && ash.bytes_of("append", Direction::Received) == 1,
        "{round_trip}"
    );
}

#[test]
fn invites_come_from_the_list_or_the_overlay_and_at_a_cold_start() {
    let Town { people: [ash, bo, cy], accounts, steam, sim } = &town(Visibility::InviteOnly);
    assert!(!steam.join_game(accounts[1], accounts[0]));
    ash.invite_friend(PersonId::Account(accounts[1])).unwrap();
    assert!(cy.go_to(sim, &ash.invite(), JoinOptions::default()).unwrap_err().starts_with("full"));
    steam.accept_invite(accounts[1]).unwrap();
    assert_eq!(bo.follow_accepted(sim), Ok(()));
    bo.leave();

    let di = steam.account("Di");
    ash.show_invite_screen().unwrap();
    sim.run(2.0);
    assert!(steam.pick_in_overlay(accounts[0], di));
    let argument = steam.accept_invite(di).unwrap();
    let started = Person::on(sim, "Di", &game(), steam.provider(di));
    assert_eq!(
        started.go_to(sim, argument.parse::<Target>().unwrap(), JoinOptions::default()),
        Ok(())
    );
    started.leave();

    ash.set_visibility(Visibility::Worldwide).unwrap();
    sim.run(2.0);
    let provider = steam.provider(steam.account("Ed"));
    provider.follow_lobby(steam.lobby_of(accounts[0]).unwrap().0);
    assert_eq!(Person::on(sim, "Ed", &game(), provider).follow_accepted(sim), Ok(()));
}

#[test]
fn another_game_on_the_same_app_id_is_never_joinable() {
    let Town { accounts, steam, sim, people: _people } = &town(Visibility::Worldwide);
    let account = steam.account("Di");
    steam.befriend(account, accounts[0]);

    let di = Person::on(
        sim,
        "Di",
        &Game::builder("another", "1").build().unwrap(),
        steam.provider(account),
    );
    di.set_browsing(true).unwrap();
    steam.join_lobby(account, steam.lobby_of(accounts[0]).unwrap().0);
    sim.run(5.0);

    assert_eq!(
        di.sees("Ash").map(|ash| (ash.doing, ash.session)),
        Some(("In another game".into(), None))
    );

    assert!(
        di.snapshot().online.sessions.is_empty()
            && di.was_told("of another game")
            && steam.lobby_of(account).is_none()
    );
}

#[test]
fn when_steam_closes_a_visit_ends_with_the_reason_and_the_lan_goes_on() {
    let sim = Simulation::new(1);
    let steam = SteamDouble::default();
    let [ash, bo] = ["Ash", "Bo"].map(|name| steam.account(name));
    let machine = sim.machine("Ash");
    let host = machine.launch_on(&game(), steam.provider(ash).beside(machine.lan()));
    let [far, near] =
        [Person::on(&sim, "Bo", &game(), steam.provider(bo)), Person::new(&sim, "Cy", &game())];
    host.host(HostOptions::default()).unwrap();
    sim.run(1.0);
    let invite = host.snapshot().online.hosting.unwrap().invite;
    assert!(!invite.is_lan_only());
    for guest in &[&far, &near] {
        guest.go_to(&sim, &invite, JoinOptions::default()).unwrap();
    }

    for account in [ash, bo] {
        steam.close_client(account);
    }
    sim.run(1.0);
    assert!(far.state() == State::Idle && far.errors()[0].to_string().contains("Steam has closed"));
    assert!(
        host.events()
            .iter()
            .any(|event| matches!(event, Event::Error(SessionError::Unavailable(_))))
    );
    near.submit(&Append(1));
    sim.run(10.0);
    assert_eq!(near.outcomes(), [CommandOutcome::Applied]);
}

#[test]
fn a_search_takes_the_games_own_filters_and_a_lobby_is_made_again_after_an_outage() {
    let sim = Simulation::new(1);
    let steam = SteamDouble::default();
    let regions = ["north", "north", "south"];
    let accounts = regions.map(|region| steam.account(region));
    let [host, near, far] = [0, 1, 2].map(|at| {
        Person::on(&sim, "Ash", &game(), steam.provider(accounts[at]).filter("region", regions[at]))
    });
    host.host(with(|options: &mut HostOptions| options.visibility = Visibility::Worldwide))
        .unwrap();
    sim.run(1.0);
    steam.set_signed_in(accounts[0], false);
    sim.run(1.0);
    assert!(host.was_told("signed out") && steam.lobby_of(accounts[0]).is_none());
    steam.set_signed_in(accounts[0], true);

    for person in &[&near, &far] {
        person.set_browsing(true).unwrap();
    }

    sim.run(TIME_TO_LIST);
    assert_eq!([near, far].map(|person| person.snapshot().online.sessions.len()), [1, 0]);
}

#[test]
fn by_default_a_stranger_on_steam_neither_finds_a_session_nor_gets_in_without_its_link() {
    let Town { people: [ash, bo, cy], sim, .. } = &town(HostOptions::default().visibility);
    assert_eq!([bo, cy].map(|person| person.snapshot().online.sessions.len()), [1, 0]);

    let refusal = cy.go_to(sim, &ash.invite().without_secret(), JoinOptions::default());
    assert!(refusal.unwrap_err().starts_with("denied"));
    assert_eq!(cy.go_to(sim, &ash.invite(), JoinOptions::default()), Ok(()));
}

#[test]
fn quick_join_takes_a_friends_worldwide_session_and_not_a_strangers() {
    let Town { people: [_ash, bo, cy], sim, .. } = &town(Visibility::Worldwide);
    assert_eq!(cy.snapshot().online.sessions.len(), 1);
    cy.quick_join(None, None, JoinOptions::default()).unwrap();
    sim.run(30.0);
    assert!(matches!(cy.errors()[..], [SessionError::NotFound(_)]));

    bo.quick_join(None, None, JoinOptions::default()).unwrap();
    assert!(sim.run_until(30.0, || bo.state() == State::Connected));
}

#[test]
fn a_guest_gets_back_although_each_connection_takes_ten_seconds_to_form() {
    let Town { people: [ash, bo, _], sim, .. } = &town(Visibility::Friends);
    bo.set_browsing(false).unwrap();
    bo.go_to(sim, &ash.invite(), JoinOptions::default()).unwrap();
    bo.emulate("cut".parse().unwrap()).unwrap();
    assert!(sim.run_until(10.0, || bo.state() == State::Reconnecting));

    bo.emulate("off".parse().unwrap()).unwrap();
    assert!(sim.run_until(30.0, || bo.state() == State::Connected), "{:?}", bo.errors());
}
