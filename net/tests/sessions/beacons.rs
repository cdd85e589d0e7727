//! Light requests to a host.

use partyline_net::beacon::{Beacon, BeaconEvent, Caller};

use crate::support::*;

/// Adds up one caller's numbers, and speaks first.
#[derive(Default)]
struct Adder(u32);

impl Beacon for Adder {
    type Call = u32;
    type Reply = String;

    fn on_open(&mut self, caller: &mut Caller<Self>) {
        caller.send(&format!("welcome to {}", caller.world().map()));
    }

    fn on_call(&mut self, number: u32, caller: &mut Caller<Self>) {
        self.0 += number;
        caller.send(&self.0.to_string());
        if number == 0 {
            caller.close();
        }
    }
}

fn story(person: &Person) -> Vec<String> {
    heard!(person, Event::Beacon(_, event) => match event {
        BeaconEvent::Reply(reply) => reply.read::<Adder>().unwrap(),
        BeaconEvent::Closed(error) => error.as_ref().map_or("closed".into(), ToString::to_string),
        other => format!("{other:?}"),
    })
}

fn with_adder() -> Game {
    declarations("1").beacon::<Adder>("adder").build().unwrap()
}

#[test]
fn a_games_beacon_has_calls_both_ways_and_state_per_connection() {
    let party = Party::of(&with_adder(), HostOptions::default());
    let callers = [("Bo", 2), ("Cy", 30)].map(|(name, number)| {
        let caller = party.person(name);
        let id = caller.open_beacon::<Adder>(party.host.target(), None).unwrap();
        for number in &[number, number, 0] {
            caller.call_beacon::<Adder>(id, number).unwrap();
        }
        caller
    });

    party.sim.run(1.0);
    assert_eq!(story(&callers[0]), ["Connected", "welcome to Town", "2", "4", "4", "closed"]);
    assert_eq!(story(&callers[1])[3], "60");
    assert_eq!((party.host.lobby().players.len(), callers[0].state()), (1, State::Idle));
}

#[test]
fn an_unknown_beacon_and_an_absent_host_are_told_apart() {
    let party = Party::new();
    let caller = Person::new(&party.sim, "Bo", &with_adder());
    caller.open_beacon::<Adder>(party.host.target(), None).unwrap();
    caller.open_beacon::<Adder>("192.0.2.9".parse().unwrap(), None).unwrap();
    party.sim.run(16.0);

    let story = story(&caller);
    assert!(
        story[0] == "The host has no beacon called `adder`."
            && story[1].starts_with("No answer from 192.0.2.9"),
        "{story:?}"
    );
}

#[test]
fn watching_gives_details_and_link_quality() {
    let party = Party::new();
    let _guest = party.guest("Bo");
    let watcher = party.person("Cy");
    party.host.submit(&Append(1));
    party.emulate("rtt=80");
    watcher.watch(party.host.target()).unwrap();
    party.sim.run(10.0);

    let listing =
        heard!(watcher, Event::Beacon(_, BeaconEvent::Listing(listing)) => listing.clone())
            .pop()
            .unwrap();
    assert_eq!(
        (listing.roster, listing.map, listing.score_line),
        (vec!["Ash".into(), "Bo".into()], "Town".into(), "1 entries".into())
    );

    assert!(
        (9..=10).contains(&listing.running.as_secs())
            && (80.0..83.0).contains(&listing.quality.ping_ms),
        "{:?}",
        listing.quality
    );
    assert_eq!(listing.quality.loss_percent, 0.0);
}

#[test]
fn a_party_is_reserved_whole_or_not_at_all_and_only_for_a_while() {
    let party = Party::new();
    let [bo, cy, di, ed] = ["Bo", "Cy", "Di", "Ed"].map(|name| party.person(name));
    bo.reserve(party.host.target(), &[cy.key(), di.key(), ed.key()], None).unwrap();
    party.sim.run(0.5);
    bo.reserve(party.host.target(), &[cy.key(), di.key()], None).unwrap();
    party.sim.run(0.5);

    assert_eq!(
        story(&bo),
        [&SessionError::Full.to_string(), "Connected", "Reserved(30s)", "closed"]
    );

    assert_eq!(party.try_join(&ed, JoinOptions::default()), Err(SessionError::Full));
    assert_eq!(party.host.add_bot(), Err(SessionError::Full));
    assert_eq!(party.try_join(&cy, JoinOptions::default()), Ok(()));
    party.sim.run(30.0);
    assert_eq!(party.try_join(&ed, JoinOptions::default()), Ok(()));
}

#[test]
fn a_reservation_passes_the_same_checks_as_a_join() {
    let party = Party::of(
        &game(),
        with(|options: &mut HostOptions| options.password = Some("sesame".into())),
    );
    let caller = party.person("Bo");
    party.host.set_open_to_players(false).unwrap();

    for password in [None, Some("sesame")] {
        caller.reserve(party.host.target(), &[], password).unwrap();
        party.sim.run(0.5);
    }

    assert_eq!(
        story(&caller),
        [Denial::PasswordNeeded, Denial::ClosedToPlayers].map(|denial| denial.to_string())
    );
}

#[test]
fn two_racing_for_the_last_seat_get_one_yes_and_one_full() {
    let party = Party::of(&game(), with(|options: &mut HostOptions| options.max_players = 2));
    let racers = ["Bo", "Cy"].map(|name| party.person(name));
    for racer in &racers {
        racer.reserve(party.host.target(), &[], None).unwrap();
    }
    party.sim.run(31.0);
    let mut endings = racers.each_ref().map(|racer| story(racer).pop().unwrap());
    endings.sort();
    assert_eq!(endings, [SessionError::Full.to_string(), "closed".into()]);

    for racer in &racers {
        racer.join(party.host.target(), JoinOptions::default()).unwrap();
    }
    party.sim.run(1.0);
    assert_eq!(racers.iter().flat_map(Person::errors).collect::<Vec<_>>(), [SessionError::Full]);
    assert_eq!(party.host.lobby().players.len(), 2);
}

#[test]
fn one_caller_cannot_keep_a_session_full_by_renewing() {
    let party = Party::new();
    let hoarder = party.person("Mal");
    let made_up = [1, 2].map(|byte| PlayerKey::from_bytes([byte; 32]));
    for _ in 0..8 {
        hoarder.reserve(party.host.target(), &made_up, None).unwrap();
        party.sim.run(25.0);
    }

    assert_eq!(story(&hoarder).pop().unwrap(), Denial::TooManyAttempts.to_string());
    assert_eq!(party.guest("Bo").state(), State::Connected);
}

#[test]
fn a_closed_beacon_says_no_more() {
    let party = Party::new();
    let caller = party.person("Bo");
    let id = caller.watch(party.host.target()).unwrap();
    party.sim.run(2.0);
    assert!(story(&caller).iter().any(|event| event.starts_with("Listing")));

    caller.close_beacon(id);
    caller.forget();
    party.sim.run(3.0);
    assert_eq!(story(&caller), [""; 0]);
}
