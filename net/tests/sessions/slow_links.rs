//! A world that takes longer to travel than the timeout.

use std::time::Duration;

use crate::{hand_over::offer, support::*};

/// A megabyte takes over 40 s.
const SLOW: &str = "rate=200";

fn fill(party: &Party, bytes: usize) {
    party.host.change_world(|world| world.edit::<Bulk>().0 = noise(1, bytes)).unwrap();
}

fn shorten_timeout(person: &Person) {
    person.configure(|settings| settings.timeout = Duration::from_secs(2));
}

#[test]
fn a_join_goes_on_for_as_long_as_the_world_arrives() {
    let party = Party::new();
    fill(&party, 1_000_000);
    party.emulate(SLOW);

    let bo = party.person("Bo");
    bo.join(party.host.target(), JoinOptions::default()).unwrap();
    party.sim.run(30.0);
    let progress = bo.snapshot().online.joining.unwrap();
    assert_eq!((progress.step, progress.attempt), ("receiving the world", 1));
    assert!(progress.time_left > Duration::from_secs(13), "{progress:?}");

    party.until(20.0, || bo.state() == State::Connected);
    assert_eq!(bo.errors(), []);
    party.assert_in_step(&bo);
}

#[test]
fn a_guest_gives_up_on_a_world_that_only_trickles() {
    let party = Party::new();
    fill(&party, 1_000_000);
    party.emulate("rate=40");

    let bo = party.person("Bo");
    shorten_timeout(&bo);
    bo.join(party.host.target(), JoinOptions::default()).unwrap();
    party.until(2.1, || bo.state() == State::Idle);
    assert_eq!(bo.errors(), [SessionError::Timeout("receiving the world".into())]);
}

#[test]
fn a_host_frees_the_seat_of_a_guest_who_takes_only_a_trickle() {
    let party = Party::new();
    fill(&party, 1_000_000);
    party.emulate("rate=40");
    shorten_timeout(&party.host);

    let bo = party.person("Bo");
    bo.join(party.host.target(), JoinOptions::default()).unwrap();
    party.until(2.0, || party.host.lobby().players.len() == 2);
    party.until(2.5, || party.host.lobby().players.len() == 1);
}

#[test]
fn updates_earn_no_time_for_a_guest_that_never_loads_its_map() {
    let party = Party::of(&declarations("1").loads_maps().build().unwrap(), HostOptions::default());
    party.host.map_loaded();
    let bo = party.person("Bo");
    bo.configure(|settings| settings.timeout = Duration::from_secs(600));
    bo.join(party.host.target(), JoinOptions::default()).unwrap();

    for second in 0..17 {
        party.host.change_world(|world| world.edit::<Bulk>().0 = noise(second, 50_000)).unwrap();
        party.sim.run(1.0);
    }
    assert_eq!(bo.errors(), [SessionError::Timeout("joining".into())]);
}

#[test]
fn a_hand_over_takes_its_time_and_everyone_follows() {
    let party = Party::new();
    fill(&party, 2_000_000);
    let [bo, cy] = ["Bo", "Cy"].map(|name| party.guest(name));
    party.emulate(SLOW);
    bo.emulate(SLOW.parse().unwrap()).unwrap();

    offer(&party.sim, &party.host, &bo, None);
    party.sim.run(10.0);
    cy.submit(&Append(1));

    // Each journey outlasts the time to reconnect too.
    let everyone = [&party.host, &bo, &cy];
    party.until(400.0, || everyone.iter().all(|person| person.host_changes() == ["Bo"]));
    party.sim.run(5.0);
    for person in everyone {
        assert_eq!((person.log(), person.errors()), (vec![(2, 1)], vec![]));
        assert_eq!(person.cast(), bo.cast());
    }
}

#[test]
fn a_world_that_only_trickles_stays_and_the_host_is_told_why() {
    let party = Party::new();
    fill(&party, 1_000_000);
    let bo = party.guest("Bo");
    shorten_timeout(&party.host);
    party.emulate("rate=24");

    offer(&party.sim, &party.host, &bo, None);
    party.sim.run(3.0);
    bo.submit(&Append(1));
    party.until(10.0, || !party.host.failed_host_changes().is_empty());
    assert_eq!(
        party.host.failed_host_changes(),
        ["The world took too long to reach Bo. You are still the host."]
    );

    party.emulate("off");
    party.sim.run(5.0);
    assert_eq!((party.host.state(), bo.state()), (State::Hosting, State::Connected));
    assert_eq!((bo.log(), bo.snapshot().online.host_change), (vec![(1, 1)], None));
}

#[test]
fn what_a_guest_sent_during_a_long_pause_is_not_taken_for_a_flood() {
    let party = Party::new();
    fill(&party, 4_000_000);
    let [bo, cy] = ["Bo", "Cy"].map(|name| party.guest(name));
    party.emulate(SLOW);
    offer(&party.sim, &party.host, &bo, None);

    for second in 0..140 {
        party.sim.run(1.0);
        cy.submit(&Append(100 + second));
        cy.set_ready(second % 2 == 0).unwrap();
    }
    party.host.cancel_hand_over().unwrap();
    party.sim.run(5.0);

    assert_eq!((cy.state(), cy.errors()), (State::Connected, vec![]));
    assert_eq!(cy.log(), (100..240).map(|number| (2, number)).collect::<Vec<_>>());
}

#[test]
fn a_guest_who_finishes_loading_during_the_pause_keeps_their_link() {
    let party = Party::of(&declarations("1").loads_maps().build().unwrap(), HostOptions::default());
    party.host.map_loaded();
    fill(&party, 1_000_000);

    let [bo, cy] = ["Bo", "Cy"].map(|name| party.person(name));
    for guest in [&bo, &cy] {
        guest.join(party.host.target(), JoinOptions::default()).unwrap();
        party.sim.run(1.0);
    }
    bo.map_loaded();
    party.sim.run(1.0);
    party.emulate(SLOW);

    offer(&party.sim, &party.host, &bo, None);
    party.sim.run(3.0);
    assert_eq!(party.host.snapshot().online.host_change, Some(HostChange::Moving("Bo".into())));
    cy.map_loaded();
    party.sim.run(25.0);
    assert_eq!(cy.states(), [State::Joining, State::Connected]);
}

#[test]
fn a_cancellation_and_the_next_offer_overtake_the_world() {
    let party = Party::new();
    fill(&party, 1_000_000);
    let bo = party.guest("Bo");
    party.emulate(SLOW);
    offer(&party.sim, &party.host, &bo, None);
    party.sim.run(5.0);

    party.host.cancel_hand_over().unwrap();
    party.host.say("stay").unwrap();
    party.until(3.0, || bo.chat() == ["Ash: stay"] && bo.snapshot().online.host_change.is_none());

    offer(&party.sim, &party.host, &bo, None);
    party.until(120.0, || bo.state() == State::Hosting);
}

#[test]
fn a_long_download_that_breaks_is_tried_again() {
    let party = Party::new();
    fill(&party, 100_000);
    party.emulate("rate=24");
    let bo = party.person("Bo");
    bo.join(party.host.target(), JoinOptions::default()).unwrap();
    party.sim.run(22.5);

    party.emulate("rate=24,cut=7");
    party.until(70.0, || bo.state() != State::Joining);
    assert_eq!((bo.state(), bo.errors()), (State::Connected, vec![]));
}

#[test]
fn a_download_that_always_breaks_is_given_up() {
    let party = Party::new();
    fill(&party, 1_000_000);
    party.emulate(SLOW);
    let bo = party.person("Bo");
    bo.join(party.host.target(), JoinOptions::default()).unwrap();

    for _ in 0..4 {
        party.sim.run(10.0);
        party.emulate("rate=200,cut=7");
        party.sim.run(7.0);
    }
    assert_eq!((bo.state(), bo.errors().len()), (State::Idle, 1));
}

#[test]
fn a_guest_who_is_deep_in_a_download_follows_a_hand_over() {
    let party = Party::new();
    fill(&party, 1_000_000);
    let bo = party.guest("Bo");
    let cy = party.person("Cy");
    cy.emulate(SLOW.parse().unwrap()).unwrap();
    cy.join(party.host.target(), JoinOptions::default()).unwrap();
    party.sim.run(25.0);

    offer(&party.sim, &party.host, &bo, None);
    party.until(70.0, || cy.state() != State::Joining);
    assert_eq!((bo.state(), cy.state(), cy.errors()), (State::Hosting, State::Connected, vec![]));
}

#[test]
fn during_a_long_pause_a_member_waits_and_a_newcomer_is_told_why() {
    let party = Party::new();
    fill(&party, 3_000_000);
    let [bo, cy] = ["Bo", "Cy"].map(|name| party.guest(name));
    let cast = cy.cast();
    party.emulate("rate=200,peer=1");
    offer(&party.sim, &party.host, &bo, None);
    party.sim.run(3.0);

    cy.emulate("cut=7".parse().unwrap()).unwrap();
    let error = party.try_join(&party.person("Di"), JoinOptions::default()).unwrap_err();
    assert_eq!(error.to_string(), "The party is moving to its next host. Try again in a moment.");

    cy.take_over().unwrap();
    party.sim.run(70.0);
    assert_eq!((cy.state(), party.host.state()), (State::Reconnecting, State::Hosting));
    assert_eq!(cy.failed_host_changes(), ["The party has a host, so it cannot be taken over."]);

    party.until(80.0, || cy.host_changes() == ["Bo"]);
    assert_eq!((cy.cast(), cy.errors()), (cast, vec![]));
}
