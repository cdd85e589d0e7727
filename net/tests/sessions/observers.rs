//! What observers get, and what they may do.

use crate::support::*;

fn has_overheard(observer: &Person, secret: &str) -> bool {
    let payload = |record: Record| match record.what {
        What::Message(message) => message.payload,
        What::Revision(revision) => revision.payload,
        _ => None,
    };

    observer
        .records()
        .into_iter()
        .filter_map(payload)
        .any(|bytes| bytes.windows(secret.len()).any(|window| window == secret.as_bytes()))
}

#[test]
fn an_observer_takes_no_seat_is_listed_and_cannot_act() {
    let party = Party::new();
    let guest = party.guest("Bo");
    let observer = party.observer();
    assert_eq!(
        (guest.lobby().players.len(), guest.lobby().observers[0].name.as_str()),
        (2, "Olive")
    );

    assert_eq!(observer.submit(&Append(1)), Submitted::Rejected("Observers only watch.".into()));
    assert!(observer.say("hello").is_err());
    party.host.remove_observer(1, false).unwrap();
    party.sim.run(0.1);
    assert_eq!((observer.errors(), guest.lobby().observers.len()), (vec![SessionError::Kicked], 0));
}

#[test]
fn of_what_is_private_an_observer_gets_the_name_and_size_unless_the_host_opts_in() {
    let party = Party::new();
    let guest = party.guest("Bo");
    let observer = party.observer();
    guest.submit(&Confide("first secret".into()));
    guest.submit(&Append(13));
    party.sim.run(1.0);
    for (name, direction) in
        [("confide", Direction::Received), ("diary", Direction::Sent), ("whisper", Direction::Sent)]
    {
        assert!(observer.bytes_of(name, direction) >= 12, "{name}");
        assert_eq!(observer.bytes_of(name, direction), party.host.bytes_of(name, direction));
    }
    assert!(has_overheard(&party.host, "first secret") && has_overheard(&party.host, "unlucky"));
    assert!(!has_overheard(&observer, "first secret") && !has_overheard(&observer, "unlucky"));

    party.host.set_share_private(true).unwrap();
    guest.submit(&Confide("second one".into()));
    party.sim.run(1.0);
    assert!(has_overheard(&observer, "second one"));
}

#[test]
fn an_observer_can_watch_a_game_that_it_does_not_have() {
    let party = Party::new();
    let observer = Person::new(&party.sim, "Olive", &Game::builder("chess", "9").build().unwrap());
    party.try_join(&observer, JoinOptions::observer()).unwrap();
    party.host.submit(&Append(1));
    party.host.set_input(&1i8);
    party.sim.run(1.0);
    party.assert_in_step(&observer);
    assert_eq!(observer.snapshot().manifest.unwrap().game_id, "test");
    assert!(observer.snapshot().world.is_none());
}

#[test]
fn an_observer_sets_the_hosts_emulator_only_if_allowed() {
    let party = Party::new();
    let guest = party.guest("Bo");
    let observer = party.observer();
    assert!(observer.emulate_on_host("lossy".parse().unwrap()).is_err());
    party.host.set_observers_may_emulate(true).unwrap();
    party.sim.run(0.1);

    for spec in &["rtt=200,peer=1", "cut"] {
        observer.emulate_on_host(spec.parse().unwrap()).unwrap();
    }

    guest.emulate("rtt=50".parse().unwrap()).unwrap();
    party.sim.run(6.0);

    let latest = |peer| {
        observer.records().into_iter().rev().find_map(|record| match record.what {
            What::Link(other, sample) if other == peer => Some(sample),
            _ => None,
        })
    };
    let link = latest(Peer::Player(slot(1))).unwrap();
    assert_eq!(
        [link.emulated_here, link.emulated_there].map(|set| set.unwrap().round_trip_ms),
        [200.0, 50.0]
    );

    assert!((245.0..265.0).contains(&link.round_trip_ms), "{link:?}");
    assert!(latest(Peer::Observer(1)).unwrap().round_trip_ms < 30.0);
    assert!(heard!(observer, Event::Notice(text) => text.clone())[0].contains("cut you off"));
}

#[test]
fn measured_loss_follows_the_link_and_clears_after_the_trouble() {
    let party = Party::new();
    let guest = party.guest("Bo");
    guest.set_bot(true).unwrap();

    let loss = || {
        party
            .host
            .records()
            .into_iter()
            .rev()
            .find_map(
                |r| if let What::Link(_, link) = r.what { Some(link.loss_percent) } else { None },
            )
            .unwrap()
    };

    party.emulate("rtt=20,loss=20");
    party.sim.run(15.0);
    assert!((12.0..28.0).contains(&loss()), "{}", loss());
    party.emulate("off");
    party.sim.run(12.0);
    assert_eq!(loss(), 0.0);
}
