//! What was the state, why was it slow, how is each link, and who is behind?

use crate::support::*;

fn near(time: Option<Micros>, ms: u64) -> bool {
    time.is_some_and(|time| time.abs_diff(ms * 1000) < 8000)
}

#[test]
fn any_moments_state_has_field_names_and_what_its_revision_changed() {
    let mut party = Party::new("off", &["Bo"]);
    party.trade(130);
    party.join("Olive", JoinOptions::observer());
    party.sim.run(5.0);

    for model in party.sessions.iter().map(model_of) {
        let purse =
            model.section_copies().find(|copy| copy.section == party.index("purse")).unwrap();
        let thanks = Party::find(&model, "name:thanks");
        for coins in [2, 511, 512, 513, 650] {
            let at = model.entry(thanks[coins - 1]).unwrap().at + 100_000;
            let state = model.state_after(model.revision_at(purse, at).unwrap());
            let first = &state.value.unwrap().children[0];
            assert_eq!((first.name.as_str(), first.value.clone()), ("coins", coins.to_string()));

            let changes: Vec<_> = state
                .changes
                .unwrap()
                .iter()
                .map(|change| format!("{} {}", change.path(), change.words()))
                .collect();
            assert_eq!(
                changes,
                ["coins", "payers.\"Bo\""].map(|path| format!("{path} {} to {coins}", coins - 1))
            );
        }

        let (event, trouble) = model.contents(model.entry(thanks[0]).unwrap()).unwrap();
        assert_eq!(
            (event.children[0].name.as_str(), event.children[0].value.as_str(), trouble),
            ("coins", "1", None)
        );
    }
}

#[test]
fn a_command_is_followed_to_each_guest_on_the_hosts_clock() {
    let party = Party::new("rtt=100; peer=2,rtt=300", &["Bo", "Cy"]);
    party.sim.run(5.0);
    party.sessions[1].submit(&pay(4));
    party.sim.run(1.0);
    party.sessions[1].submit(&pay(13));
    party.sim.run(5.0);

    let model = model_of(party.host());
    let commands = Party::find(&model, "peer:bo dir:in name:pay");
    let hops = model.journey(commands[0]);
    let hop = |words: &str| {
        hops.iter()
            .find(|hop| hop.what.contains(words))
            .unwrap_or_else(|| panic!("no {words} in {hops:#?}"))
    };

    assert!(
        hop("Bo submitted it").uncertainty.is_some() && near(hop("Applied").took, 0),
        "{hops:#?}"
    );

    assert!(hop("purse, revision").at >= hop("Applied").at);
    for (words, ms) in [
        ("The host received it", 50),
        ("It reached Bo", 50),
        ("It reached Cy", 150),
        ("From submit to result", 100),
    ] {
        assert!(near(hop(words).took, ms), "{words}: {hops:#?}");
    }

    assert!(
        model.journey(commands[1]).iter().any(|hop| hop.what == "Refused: Thirteen is unlucky.")
    );

    let (_, link) = model.links().find(|(peer, _)| *peer == player(2)).unwrap();
    assert_eq!(
        (link.name.as_str(), link.emulated_at(model.latest())),
        ("Cy", Some([300.0, 0.0, 0.0]))
    );
    assert!((295.0..330.0).contains(&link.now().unwrap().round_trip_ms));
}

#[test]
fn behind_is_told_from_diverged() {
    let party = Party::new("rtt=20; peer=2,rtt=1000", &["Bo", "Cy"]);
    party.trade(10);

    let at = model_of(party.host()).latest() - 3 * SECOND;
    party.sim.run(6.0);

    let model = model_of(party.host());
    let purse = party.index("purse");
    let standings = |model: &Model, slot, from: Micros| -> Vec<_> {
        (from..model.latest())
            .step_by(5000)
            .filter_map(|at| model.standing(player(slot), purse, at))
            .collect()
    };

    assert!(
        matches!(
            model.standing(player(2), purse, at),
            Some(SyncState::Behind { revisions: 2..=3, time: 290_000..=520_000 })
        ),
        "{:?}",
        model.standing(player(2), purse, at)
    );

    assert!(standings(&model, 1, at).iter().all(|standing| matches!(
        standing,
        SyncState::InStep | SyncState::Behind { revisions: 1, time: ..20_000 }
    )));
    assert_eq!(model.standing(player(2), purse, model.latest()), Some(SyncState::InStep));

    assert!(sim::corrupt_section(&party.sessions[1], "purse"));
    party.sim.run(15.0);
    let model = model_of(party.host());
    assert_eq!(
        [1, 2].map(|slot| standings(&model, slot, 0).contains(&SyncState::Diverged)),
        [true, false]
    );
    assert_eq!(standings(&model, 1, 0).last(), Some(&SyncState::InStep));
}

#[test]
fn the_filter_takes_peer_direction_kind_name_and_size() {
    let party = Party::new("off", &["Bo", "Cy"]);
    party.set_bulk(noise(1, 5000));
    party.trade(1);

    let model = model_of(party.host());
    let filters = [
        "dir:out name:thanks",
        "PEER: cy thanks",
        "kind:command dir:in",
        "out size>4k",
        "out size > 4KB -bo",
        "nothing",
    ];

    assert_eq!(filters.map(|filter| Party::find(&model, filter).len()), [10, 5, 5, 2, 1, 0]);
    assert!("size>big".parse::<Query>().is_err() && "colour:red".parse::<Query>().is_err());
}

#[test]
fn what_a_player_did_keeps_their_name_when_another_takes_the_seat() {
    let mut party = Party::new("off", &["Bo"]);
    party.sessions[1].submit(&pay(1));
    party.sim.run(3.0);
    party.sessions[1].leave();
    party.sim.run(2.0);
    party.join("Zed", JoinOptions::default());

    let model = model_of(party.host());
    let command = Party::find(&model, "dir:in name:pay")[0];
    assert_eq!(
        [model.name_at(player(1), model.entry(command).unwrap().at), model.peer_name(player(1))],
        ["Bo", "Zed"]
    );
    assert!(model.journey(command).iter().all(|hop| !hop.what.contains("Zed")));
}
