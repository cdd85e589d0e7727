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
