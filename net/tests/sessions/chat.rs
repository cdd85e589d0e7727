//! Chat across a cut of the link.

use crate::support::*;

fn lines(person: &Person) -> Vec<String> {
    heard!(person, Event::Chat { name, text, .. } => format!("{name}: {text}"))
}

#[test]
fn what_is_said_during_a_cut_arrives_once_and_in_order_after_it() {
    let party = Party::new();
    let bo = party.guest("Bo");
    let cy = party.guest("Cy");
    bo.machine.cut();
    // The first lines go out on a connection that is dead, and the later ones wait for another.
    for second in 0..8 {
        bo.say(&format!("{second}")).unwrap();
        party.host.say(&format!("{second}")).unwrap();
        party.sim.run(1.0);
    }
    assert_eq!(bo.state(), State::Reconnecting);
    bo.machine.heal();
    party.sim.run(6.0);

    let said = |name| (0..8).map(move |second| format!("{name}: {second}"));
    let all = Vec::from_iter(said("Ash").chain(said("Bo")));
    for person in [&party.host, &bo, &cy] {
        assert_eq!(lines(person), all);
    }
}

#[test]
fn a_line_whose_confirmation_was_lost_is_not_said_twice() {
    let party = Party::new();
    let bo = party.guest("Bo");
    bo.machine.cut_one_way(Direction::Received);
    bo.say("hello").unwrap();
    party.until(10.0, || bo.state() == State::Reconnecting);
    bo.machine.heal();
    party.sim.run(6.0);
    assert_eq!([lines(&party.host), lines(&bo)], [["Bo: hello"]; 2]);
}

#[test]
fn a_guest_who_never_gets_back_is_told_what_was_not_delivered() {
    let party = Party::new();
    let bo = party.guest("Bo");
    bo.machine.cut();
    bo.say("anyone there?").unwrap();
    party.until(300.0, || bo.state() == State::Idle);
    assert!(bo.was_told("may not have been delivered: anyone there?"));
}
