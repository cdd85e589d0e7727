//! Friends without an account.

use partyline_net::people::{PersonId, Standing};

use crate::support::*;

fn id(person: &Person) -> PersonId {
    PersonId::Key(person.key())
}

fn standing(one: &Person, other: &Person) -> Option<Standing> {
    one.snapshot()
        .online
        .people
        .iter()
        .find(|person| person.id == id(other))
        .map(|person| person.standing)
}

fn nearby<const N: usize>(sim: &Simulation, names: [&str; N]) -> [Person; N] {
    let people = names.map(|name| Person::new(sim, name, &game()));
    for person in &people {
        person.set_presence(true).unwrap();
    }
    sim.run(1.0);
    people
}

fn befriend(sim: &Simulation, one: &Person, other: &Person) {
    one.befriend(id(other)).unwrap();
    sim.run(0.5);
    assert_eq!(
        [standing(one, other), standing(other, one)],
        [Some(Standing::Asked), Some(Standing::Asking)]
    );

    other.befriend(id(one)).unwrap();
    sim.run(0.5);
    assert_eq!([standing(one, other), standing(other, one)], [Some(Standing::Friend); 2]);
}

fn host(person: &Person, sim: &Simulation, visibility: Visibility) {
    person
        .host(with(|options: &mut HostOptions| {
            options.visibility = visibility;
            options.max_players = 2;
        }))
        .unwrap();
    sim.run(0.5);
}

/// Restarts the program with the contacts that it last asked to have stored.
fn restart(person: &mut Person, sim: &Simulation) {
    let contacts =
        heard!(person, Event::ContactsChanged(contacts) => contacts.clone()).pop().unwrap();
    person.restart(sim);
    person.set_contacts(contacts);
}

#[test]
fn a_friend_sees_and_joins_what_a_stranger_with_the_same_name_cannot() {
    let sim = Simulation::new(1);
    let [ash, bo, impostor, other] = nearby(&sim, ["Ash", "Bo", "Bo", "Aaron"]);
    ash.query_friends().unwrap();
    befriend(&sim, &ash, &bo);

    assert!(
        heard!(ash, Event::FriendsReceived(people) => people[0].standing)
            .contains(&Standing::Friend)
    );

    assert_eq!(standing(&ash, &impostor), Some(Standing::Nearby));
    host(&other, &sim, Visibility::Public);
    host(&ash, &sim, Visibility::Friends);

    let [friends_view, strangers_view] = [&bo, &impostor].map(|person| person.sees("Ash").unwrap());
    assert_eq!(
        [friends_view.doing.as_str(), strangers_view.doing.as_str()],
        ["Hosting test, 1/2", ""]
    );

    assert_eq!(strangers_view.session, None);
    assert!(
        impostor
            .go_to(&sim, friends_view.session.clone().unwrap(), JoinOptions::observer())
            .unwrap_err()
            .contains("private")
    );

    bo.set_browsing(true).unwrap();
    sim.run(2.0);
    bo.quick_join(None, None, JoinOptions::default()).unwrap();
    sim.run(1.0);
    assert_eq!(bo.lobby().label, "Ash's game");
    assert_eq!(bo.go_to(&sim, friends_view.session.unwrap(), JoinOptions::observer()), Ok(()));
    bo.leave();
    ash.set_visibility(Visibility::InviteOnly).unwrap();
    sim.run(2.0);
    assert_eq!(
        bo.sees("Ash").map(|ash| (ash.doing, ash.session)),
        Some(("Playing test".into(), None))
    );
}

#[test]
fn an_invitation_holds_a_seat_until_it_is_declined_runs_out_or_is_accepted() {
    let sim = Simulation::new(1);
    let [ash, bo, cy] = nearby(&sim, ["Ash", "Bo", "Cy"]);
    befriend(&sim, &ash, &bo);
    host(&ash, &sim, Visibility::InviteOnly);
    assert!(ash.invite_friend(id(&cy)).is_err());

    let is_held = || {
        let result = cy.go_to(&sim, &ash.invite(), JoinOptions::default());
        cy.leave();
        sim.run(2.0);
        result.is_err_and(|error| error.starts_with("full"))
    };
    let invite = || {
        ash.invite_friend(id(&bo)).unwrap();
        assert!(is_held() && ash.sees("Bo").unwrap().is_invited);
        assert_eq!(bo.snapshot().online.invitations[0].label, "Ash's game");
    };

    invite();
    bo.answer_invitation(id(&ash), false).unwrap();
    sim.run(0.5);
    assert!(!is_held() && ash.was_told("Bo is not coming"));

    invite();
    sim.run(120.0);
    assert!(!is_held() && bo.answer_invitation(id(&ash), true).is_err());
    assert!(bo.go_to(&sim, &ash.invite().without_secret(), JoinOptions::default()).is_err());

    invite();
    assert_eq!(heard!(bo, Event::Invited(invitation) => invitation.name.clone()), ["Ash"]);
    bo.answer_invitation(id(&ash), true).unwrap();
    assert_eq!(bo.follow_accepted(&sim), Ok(()));
}

#[test]
fn a_friendship_outlives_restarts_and_a_removal_reaches_someone_who_was_away() {
    let sim = Simulation::new(1);
    let [mut ash, mut bo] = nearby(&sim, ["Ash", "Bo"]);
    befriend(&sim, &ash, &bo);
    restart(&mut bo, &sim);
    sim.run(7.0);
    assert_eq!(
        ash.sees("Bo").map(|bo| (bo.standing, bo.is_online)),
        Some((Standing::Friend, false))
    );
    bo.set_presence(true).unwrap();
    sim.run(1.0);
    assert!(ash.sees("Bo").unwrap().is_online && bo.sees("Ash").unwrap().is_online);

    bo.set_presence(false).unwrap();
    ash.unfriend(id(&bo)).unwrap();
    restart(&mut ash, &sim);
    for person in &[&ash, &bo] {
        person.set_presence(true).unwrap();
    }
    sim.run(2.0);
    assert_eq!([standing(&ash, &bo), standing(&bo, &ash)], [Some(Standing::Nearby); 2]);
    befriend(&sim, &bo, &ash);

    // One who lost the file is asked again, and is not dropped.
    bo.restart(&sim);
    bo.set_presence(true).unwrap();
    sim.run(2.0);
    assert_eq!(standing(&bo, &ash), Some(Standing::Asking));
}

#[test]
fn someone_blocked_sees_nothing_and_gets_in_nowhere() {
    let sim = Simulation::new(1);
    let [ash, bo] = nearby(&sim, ["Ash", "Bo"]);
    befriend(&sim, &ash, &bo);
    host(&ash, &sim, Visibility::Public);
    ash.block(id(&bo)).unwrap();
    bo.set_browsing(true).unwrap();
    sim.run(10.0);
    assert!(!bo.sees("Ash").unwrap().is_online && bo.snapshot().online.sessions.is_empty());
    assert!(
        bo.go_to(&sim, &ash.invite(), JoinOptions::default()).unwrap_err().starts_with("denied")
    );

    ash.unfriend(id(&bo)).unwrap();
    sim.run(5.0);
    assert_eq!([standing(&ash, &bo), standing(&bo, &ash)], [Some(Standing::Nearby); 2]);
}

#[test]
fn players_who_share_no_lan_become_friends_through_their_session() {
    let party = Party::new();
    let [bo, cy] = ["Bo", "Cy"].map(|name| party.person(name));
    for guest in &[&bo, &cy] {
        party.try_join(guest, JoinOptions::default()).unwrap();
    }

    party.host.add_bot().unwrap();
    party.sim.run(1.0);
    assert_eq!(
        bo.snapshot().online.people.iter().map(|person| person.standing).collect::<Vec<_>>(),
        [Standing::Recent; 2]
    );

    befriend(&party.sim, &bo, &cy);
    befriend(&party.sim, &party.host, &bo);
}

#[test]
fn blocking_a_guest_or_an_observer_removes_them() {
    let party = Party::new();
    let guest = party.guest("Mal");
    let observer = party.observer();
    // An observer is in the list of people only as someone nearby.
    for person in [&party.host, &observer] {
        person.set_presence(true).unwrap();
    }
    party.sim.run(1.0);

    for person in [&guest, &observer] {
        party.host.block(id(person)).unwrap();
        party.until(1.0, || person.state() == State::Idle);
    }
    let lobby = party.host.lobby();
    assert_eq!((lobby.players.len(), lobby.observers.len()), (1, 0));
}
