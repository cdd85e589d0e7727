//! Guests carry a party on when its host is gone.

use crate::support::*;

fn hosts(people: &[&Person]) -> usize {
    people.iter().filter(|person| person.state() == State::Hosting).count()
}

fn password(text: &str) -> JoinOptions {
    with(|options: &mut JoinOptions| options.password = Some(text.into()))
}

#[test]
fn one_guest_gathers_the_party_with_its_chat_and_its_bans() {
    let party = Party::of(
        &game(),
        with(|options: &mut HostOptions| options.visibility = Visibility::InviteOnly),
    );
    let [bo, cy, mal] = ["Bo", "Cy", "Mal"].map(|name| party.guest(name));
    let observer = party.observer();
    party.host.ban(slot(3)).unwrap();
    party.host.say("before").unwrap();
    party.sim.run(0.1);

    let Party { host, sim } = party;
    let _machine = host.crash();
    // Before the link has noticed.
    cy.take_over().unwrap();
    bo.say("meanwhile").unwrap();
    assert!(sim.run_until(10.0, || {
        [&bo, &cy, &observer].iter().all(|person| person.host_changes() == ["Cy"])
    }));
    sim.run(0.5);

    assert_eq!(
        (cy.state(), bo.game_changes(), bo.lobby().game),
        (State::Hosting, vec![NO_GAME.into()], None)
    );
    let [di, stranger] = ["Di", "Eve"].map(|name| Person::new(&sim, name, &game()));
    assert_eq!(di.go_to(&sim, cy.target(), JoinOptions::default()), Ok(()));
    for person in [&bo, &cy, &observer, &di] {
        assert_eq!(person.chat(), ["Ash: before", "Bo: meanwhile"]);
    }

    assert!(mal.go_to(&sim, cy.target(), JoinOptions::default()).unwrap_err().contains("banned"));
    let without_invite = &cy.invite().without_secret();
    assert!(
        stranger
            .go_to(&sim, without_invite, JoinOptions::default())
            .unwrap_err()
            .contains("private")
    );

    cy.switch_to("test");
    sim.run(0.5);
    assert!(bo.snapshot().my_pawn().is_some());
}

#[test]
fn two_who_try_at_about_the_same_time_never_both_host() {
    for tenths in (0..40).step_by(3) {
        for first in [0, 1] {
            let party = Party::new();
            let people = ["Bo", "Cy", "Di"].map(|name| party.guest(name));
            let people = people.each_ref();
            let Party { host, sim } = party;
            let _machine = host.crash();
            sim.run(7.0);

            people[first].take_over().unwrap();
            sim.run(f64::from(tenths) / 10.0);
            people[1 - first].take_over().unwrap();
            let is_one_party = || {
                assert!(hosts(&people) <= 1, "{tenths}");
                people.iter().all(|person| person.host_changes().len() == 1)
            };
            assert!(sim.run_until(5.0, is_one_party), "{tenths}");
        }
    }
}

#[test]
fn one_lost_call_to_a_member_who_already_hosts_makes_no_second_host() {
    let party = Party::new();
    let [bo, cy] = ["Bo", "Cy"].map(|name| party.guest(name));
    let Party { host, sim } = party;
    let _machine = host.crash();
    bo.machine.cut();
    cy.take_over().unwrap();
    assert!(sim.run_until(15.0, || cy.state() == State::Hosting));

    // The emulator drops the calls, and leaves the advertisement alone.
    cy.emulate("loss=100".parse().unwrap()).unwrap();
    bo.machine.heal();
    sim.run(3.0);
    bo.take_over().unwrap();
    sim.run(3.0);
    assert_eq!(bo.state(), State::Reconnecting);

    cy.emulate("off".parse().unwrap()).unwrap();
    assert!(sim.run_until(10.0, || bo.state() == State::Connected));
    assert!(!bo.states().contains(&State::Hosting));
}

#[test]
fn nobody_can_seize_a_party_whose_host_is_alive() {
    let party = Party::new();
    let [bo, cy] = ["Bo", "Cy"].map(|name| party.guest(name));
    let observer = party.observer();
    assert!(observer.take_over().is_err() && party.host.take_over().is_err());

    bo.take_over().unwrap();
    party.sim.run(0.1);

    // The link is down, and the host can still be asked.
    bo.emulate("cut=20".parse().unwrap()).unwrap();
    party.until(6.0, || bo.state() == State::Reconnecting);
    bo.take_over().unwrap();
    assert!(!party.sim.run_until(25.0, || bo.state() == State::Hosting));

    assert_eq!(bo.failed_host_changes(), ["The party has a host, so it cannot be taken over."; 2]);
    assert_eq!((bo.state(), cy.host_changes()), (State::Connected, vec![]));
}

#[test]
fn one_who_took_over_from_a_host_that_was_only_cut_off_brings_everyone_back() {
    let party = Party::new();
    let [bo, cy] = ["Bo", "Cy"].map(|name| party.guest(name));
    party.host.submit(&Append(1));
    party.sim.run(0.1);
    party.host.machine.cut();
    bo.take_over().unwrap();
    party.until(15.0, || cy.host_changes() == ["Bo"]);

    party.host.machine.heal();
    party.until(5.0, || [&bo, &cy].iter().all(|person| person.host_changes() == ["Bo", "Ash"]));
    assert_eq!((cy.log(), party.host.host_changes()), (vec![(0, 1)], vec![]));
}

#[test]
fn two_who_took_over_out_of_each_others_reach_merge_under_the_one_with_more_followers() {
    for alone in [0, 1] {
        let party = Party::new();
        let people = ["Bo", "Cy", "Di"].map(|name| party.guest(name));
        let people = people.each_ref();
        let Party { host, sim } = party;
        let _machine = host.crash();
        people[alone].machine.cut();
        people[0].take_over().unwrap();
        people[1].take_over().unwrap();
        sim.run(20.0);
        assert_eq!(hosts(&people), 2);

        people[alone].machine.heal();
        sim.run(5.0);
        assert_eq!(
            (people[alone].state(), people[1 - alone].state()),
            (State::Connected, State::Hosting)
        );
        assert_eq!(people[2].host_changes().len(), 1);
    }
}

#[test]
fn the_password_carries_on_unless_it_was_changed_since_the_taker_gave_it() {
    for is_changed in [false, true] {
        let party = Party::of(
            &game(),
            with(|options: &mut HostOptions| options.password = Some("old".into())),
        );
        let [bo, cy, di] = ["Bo", "Cy", "Di"].map(|name| party.person(name));
        party.try_join(&bo, password("old")).unwrap();
        party.try_join(&cy, password("old")).unwrap();
        if is_changed {
            party.host.set_password(Some("new")).unwrap();
            party.sim.run(0.1);
        }

        let Party { host, sim } = party;
        let _machine = host.crash();
        bo.take_over().unwrap();
        assert!(sim.run_until(10.0, || cy.host_changes() == ["Bo"]));
        assert!(di.go_to(&sim, bo.target(), JoinOptions::default()).is_err());
        assert_eq!(di.go_to(&sim, bo.target(), password("old")).is_ok(), !is_changed);
    }
}

#[test]
fn guests_who_wait_follow_no_stranger_and_no_member_who_hosts_another_party() {
    let mut party = Party::new();
    let [bo, cy] = ["Bo", "Cy"].map(|name| party.guest(name));
    party.host.restart(&party.sim);
    party.person("Eve").host(HostOptions::default()).unwrap();
    cy.leave();
    party.sim.run(3.0);
    cy.host(HostOptions::default()).unwrap();

    party.sim.run(20.0);
    assert_eq!(bo.state(), State::Reconnecting);
    party.host.host(HostOptions::default()).unwrap();
    party.until(5.0, || bo.state() == State::Connected);
}

#[test]
fn a_host_that_comes_back_from_its_save_is_told_where_the_party_went() {
    let options = with(|options: &mut HostOptions| {
        options.world = WorldOptions::continuing(SaveSlot::memory());
    });
    let mut party = Party::of(&game(), options.clone());
    let bo = party.guest("Bo");
    party.host.restart(&party.sim);
    bo.take_over().unwrap();
    party.until(10.0, || bo.state() == State::Hosting);

    party.host.host(options).unwrap();
    party.until(5.0, || party.host.was_told("Bo has carried on with the party"));
    assert_eq!(party.host.go_to(&party.sim, bo.target(), JoinOptions::default()), Ok(()));
}
