//! Parties of more people than their game has seats for, up to 32.

use crate::support::*;

fn crowd(party: &Party, count: usize) -> Vec<Person> {
    let people: Vec<_> =
        (1..=count).map(|number| party.person(&format!("Guest {number}"))).collect();
    for person in &people {
        person.set_other_games(vec![arena("1")]);
        person.join(party.host.target(), JoinOptions::default()).unwrap();
    }
    party.sim.run(1.0);
    people
}

fn gathering() -> Party {
    Party::with_two_games(with(|options: &mut HostOptions| options.game = Some(NO_GAME.into())))
}

#[test]
fn a_party_holds_32_and_getting_ready_costs_a_few_bytes() {
    let party = gathering();
    let people = crowd(&party, 31);
    assert!(people.iter().all(|person| person.lobby().players.len() == 32));
    assert_eq!(crowd(&party, 1)[0].errors(), [SessionError::Full]);

    party.sim.run(30.0);
    let received = || -> u32 {
        let bytes = |record: Record| match record.what {
            What::Message(message) if message.direction == Direction::Received => message.bytes,
            _ => 0,
        };
        people[0].records().into_iter().map(bytes).sum()
    };
    let before = received();
    people[20].set_ready(true).unwrap();
    party.sim.run(0.1);

    assert!(people[0].lobby().player(people[20].snapshot().slot.unwrap()).unwrap().ready);
    assert!((1..24).contains(&(received() - before)), "{}", received() - before);
}

#[test]
fn thirty_one_people_behind_one_address_all_join_at_once() {
    let party = gathering();
    party.host.set_password(Some("sesame")).unwrap();
    party.emulate("rtt=100");

    let mut machine = party.sim.machine("Guest");
    let options = with(|options: &mut JoinOptions| options.password = Some("sesame".into()));
    let mut sessions = Vec::new();
    for _ in 0..31 {
        machine.settings.identity = Identity::generate();
        let session = machine.launch(party.host.game());
        session.set_other_games(vec![arena("1")]);
        session.quick_join(None, None, options.clone()).unwrap();
        sessions.push(session);
    }

    party
        .until(2.0, || sessions.iter().all(|session| session.snapshot().state == State::Connected));
}

#[test]
fn those_beyond_the_games_seats_wait_and_move_in_when_one_comes_free() {
    let party = gathering();
    let solitaire = Game::builder("solitaire", "1").build().unwrap();
    let lacking = Person::new(&party.sim, "Lou", &solitaire);
    lacking.set_other_games(vec![arena("1")]);
    party.try_join(&lacking, JoinOptions::default()).unwrap();
    let people = ["Bo", "Cy", "Di", "Ed"].map(|name| party.guest_with(name, vec![arena("1")]));

    party.host.switch_to("test");
    party.sim.run(0.5);
    let playing =
        || Vec::from_iter(party.host.world().players().iter().map(|p| p.name.to_string()));
    assert_eq!(playing(), ["Ash", "Di", "Bo", "Cy"]);
    assert!(people[3].lobby().is_waiting(people[3].snapshot().me().unwrap()));
    assert!(matches!(people[3].submit(&Append(1)), Submitted::Rejected(_)));

    party.host.kick(slot(2)).unwrap();
    party.sim.run(0.5);
    people[3].submit(&Append(2));
    party.sim.run(0.5);
    assert_eq!(playing(), ["Ash", "Di", "Ed", "Cy"]);
    assert_eq!(people[3].log(), [(2, 2)]);
    assert!(people[3].snapshot().my_pawn().is_some());
    assert_eq!(lacking.states(), [State::Joining, State::Connected]);
}

#[test]
fn a_party_grows_with_its_game_unless_its_host_set_its_size() {
    for (max_players, size) in [(0, 8), (4, 4)] {
        let party = Party::with_two_games(with(|options: &mut HostOptions| {
            options.max_players = max_players;
        }));
        assert_eq!(party.host.lobby().max_players, 4);
        party.host.switch_to("arena");
        assert_eq!(party.host.lobby().max_players, size);
    }
}

#[test]
fn a_number_past_a_limit_is_refused_by_name() {
    let sim = Simulation::new(1);
    let host = Person::new(&sim, "Ash", &arena("1"));
    for (game, max_players, words) in
        [("arena", 9, "Arena takes 2 to 8"), (NO_GAME, 33, "A party takes 2 to 32")]
    {
        let options = with(|options: &mut HostOptions| {
            options.game = Some(game.into());
            options.max_players = max_players;
        });
        assert!(host.host(options).unwrap_err().to_string().contains(words));
    }

    let error = Game::builder("crowd", "1").max_players(33).build().unwrap_err();
    assert!(error.to_string().contains("`max_players` is 33"));
}

#[test]
fn thirty_one_follow_a_hand_over_within_a_second() {
    let party = gathering();
    let people = crowd(&party, 31);
    party.host.hand_over(people[30].snapshot().slot.unwrap()).unwrap();
    party.sim.run(0.1);
    people[30].accept_hosting(|_| None).unwrap();

    party.until(1.0, || people.iter().all(|person| person.host_changes() == ["Guest 31"]));
    assert_eq!(heard!(people[0], Event::PlayerLeft { .. } => ()), []);
}
