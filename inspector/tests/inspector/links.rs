//! Every figure of the Links page, against what the emulator was set to.

use std::time::Duration;

use partyline_net::trace::Topic;

use crate::support::*;

/// Both ends send a packet every 5 ms, so that one which is held back is always overtaken.
fn busy(host_sets: &str, guest_sets: &str) -> Party {
    let party = Party::new("off", &["Bo"]);
    party.host().emulate(host_sets.parse().unwrap()).unwrap();
    party.sessions[1].emulate(guest_sets.parse().unwrap()).unwrap();
    for step in 0..6000_u32 {
        party.sessions[1].submit(&pay(1));
        party.set_bulk(step.to_le_bytes().into());
        party.sim.run(0.005);
        for session in &party.sessions {
            session.events();
        }
    }
    party
}

/// The mean of the last twenty seconds of a graph.
fn shown(session: &Session, metric: Metric) -> f32 {
    let model = model_of(session);
    let (_, link) = model.links().next().unwrap();
    let points = link.points(metric, &(model.latest() - 20 * SECOND..model.latest()), 1000);
    points.iter().map(|point| point.1).sum::<f32>() / points.len() as f32
}

const SHARES: [Metric; 4] =
    [Metric::Loss, Metric::LossIn, Metric::ReorderedOut, Metric::ReorderedIn];

#[test]
fn loss_and_reordering_are_told_apart_in_each_direction_on_both_ends() {
    let cases = [
        ("off", "off", [0.0, 0.0, 0.0, 0.0]),
        ("loss=20,dir=in", "off", [0.0, 20.0, 0.0, 0.0]),
        ("off", "loss=20,dir=out", [0.0, 20.0, 0.0, 0.0]),
        ("loss=10,dir=out", "off", [10.0, 0.0, 0.0, 0.0]),
        ("lossy", "off", [5.0, 5.0, 0.0, 0.0]),
        ("loss=5,burst=3,rtt=40", "off", [5.0, 5.0, 0.0, 0.0]),
        ("reorder=10", "off", [0.0, 0.0, 10.0, 10.0]),
        ("reorder=10,dir=in,rtt=80", "off", [0.0, 0.0, 0.0, 10.0]),
        ("dup=20,rtt=20", "off", [0.0, 0.0, 0.0, 0.0]),
    ];

    for (host_sets, guest_sets, [out, into, late_out, late_in]) in cases {
        let party = busy(host_sets, guest_sets);
        for (session, set) in party
            .sessions
            .iter()
            .zip([[out, into, late_out, late_in], [into, out, late_in, late_out]])
        {
            let measured = SHARES.map(|metric| shown(session, metric));
            println!("{host_sets}; {guest_sets}: {measured:.2?}");
            for (measured, set) in measured.into_iter().zip(set) {
                // Nothing at all must show where nothing was set.
                assert!(
                    (measured - set).abs() <= set * 0.2,
                    "{host_sets}; {guest_sets}: {measured} for {set}"
                );
            }
        }

        let model = model_of(party.host());
        let (_, link) = model.links().next().unwrap();
        let [_, set_out, set_in] = link.emulated_at(model.latest()).unwrap_or_default();
        assert_eq!(link.emulated_at(SECOND / 2), None, "it was set later");
        assert_eq!([set_out, set_in], [out, into]);
        let total = model.peers().next().unwrap().loss_percent(Direction::Received).unwrap();
        assert!((total as f32 - into).abs() <= into * 0.2, "{total}");
    }
}

#[test]
fn a_perfect_link_loses_nothing_although_quic_skips_numbers() {
    let party = Party::new("rtt=50", &["Bo"]);
    party.trade(200);
    for model in party.sessions.iter().map(model_of) {
        let peer = model.peers().next().unwrap();
        assert_eq!(
            [Direction::Sent, Direction::Received].map(|way| peer.loss_percent(way)),
            [Some(0.0); 2]
        );
    }
}

#[test]
fn the_round_trip_and_its_jitter_are_what_was_set() {
    // Each way's delay wanders between points that are spread evenly over half the jitter either side.
    // Two such ways are a quarter of the setting from their mean, on average.
    for (rule, round_trip, jitter) in [
        ("rtt=100", 100.0, 0.0),
        ("rtt=200,jitter=40", 200.0, 10.0),
        ("rtt=300,jitter=100", 300.0, 25.0),
    ] {
        let party = busy(rule, "off");
        for session in &party.sessions {
            let measured = [Metric::RoundTrip, Metric::Jitter].map(|metric| shown(session, metric));
            println!("{rule}: {measured:.2?}");
            assert!((measured[0] / round_trip - 1.0).abs() < 0.04, "{rule}: {measured:?}");
            assert!((measured[1] - jitter).abs() < 1.0 + 0.3 * jitter, "{rule}: {measured:?}");
        }
    }
}

#[test]
fn the_queue_drains_at_the_set_rate_and_the_window_holds_what_the_link_does() {
    let party = Party::new("off", &["Bo"]);
    party.host().emulate("rate=800,rtt=100".parse().unwrap()).unwrap();
    party.set_bulk(noise(1, 3_000_000));
    party.sim.run(25.0);

    let model = model_of(party.host());
    let (_, link) = model.links().next().unwrap();
    let at = |metric, seconds_ago: u64| {
        link.value_at(metric, model.latest() - seconds_ago * SECOND).unwrap()
    };
    let drained_kbit = (at(Metric::Queued, 20) - at(Metric::Queued, 0)) / 20.0 * 8.0 / 1000.0;
    assert!((740.0..800.0).contains(&drained_kbit), "{drained_kbit}");

    // The link holds its round trip and up to half a second of queue.
    let window = shown(party.host(), Metric::Window);
    assert!((10_000.0..65_000.0).contains(&window), "{window}");

    party.sim.run(15.0);
    let model = model_of(party.host());
    assert_eq!(model.links().next().unwrap().1.value_at(Metric::Queued, model.latest()), Some(0.0));
}

#[test]
fn a_tick_that_stalls_shows_as_the_hosts_step_and_not_as_slow_delivery() {
    let game = test_game().on_tick(|world| {
        if world.tick().is_multiple_of(30) && world.tick() > 100 {
            sim::spend(Duration::from_millis(400));
            world.edit::<Purse>().coins += 1;
        }
    });
    let party = Party::playing(game.build().unwrap(), "rtt=40", &["Bo"]);
    party.sim.run(30.0);

    let model = model_of(party.host());
    let all = 5 * SECOND..model.latest();
    let highest =
        |points: Vec<(Micros, f32)>| points.iter().map(|point| point.1).fold(0.0, f32::max);
    assert_eq!(highest(model.step_times(&all, 100)), 400.0);
    let delivery = highest(model.links().next().unwrap().1.points(Metric::Delivery, &all, 100));
    assert!((15.0..30.0).contains(&delivery), "{delivery}");

    let titles: Vec<_> = model.advice().into_iter().map(|advice| advice.title).collect();
    assert_eq!(titles, ["The host's step stalls"]);
}

#[test]
fn a_slow_join_is_blamed_on_the_section_and_not_on_the_guest() {
    let mut party = Party::new("rate=1000,rtt=40", &[]);
    party.set_bulk(noise(1, 1_000_000));
    party.join("Bo", JoinOptions::default());
    party.trade(10);

    let advice = model_of(party.host()).advice();
    let [advice] = &advice[..] else { panic!("{advice:#?}") };
    assert_eq!(advice.title, "`bulk` makes joining slow");
    assert!(
        advice.evidence.contains("1.0 MB of it") && advice.evidence.contains("Bo took 8."),
        "{advice}"
    );
    assert!(advice.to_string().contains("save about 1.0 MB for each join"), "{advice}");
}

#[test]
fn a_join_that_is_slow_from_its_handshake_on_is_blamed_on_the_link() {
    let mut party = Party::new("rtt=2000", &[]);
    party.sim.run(1.0);
    let invite = party.host().snapshot().online.hosting.as_ref().unwrap().invite.clone();
    party.launch("Bo").join(invite.to_string().parse().unwrap(), JoinOptions::default()).unwrap();
    party.sim.run(14.0);

    for model in party.sessions.iter().map(model_of) {
        let advice = model.advice();
        let advice = advice.iter().find(|it| matches!(it.finding, Finding::SlowJoin(_))).unwrap();
        assert_eq!(advice.title, "A link makes joining slow");
        assert!(advice.evidence.contains(" s to connect"), "{advice}");
    }
}

#[test]
fn the_lobby_of_a_launched_game_is_no_part_of_steady_play() {
    let mut party = Party::playing(test_game().launched().build().unwrap(), "off", &["Bo"]);
    party.sim.run(10.0);
    party.host().return_to_lobby().unwrap();
    party.sim.run(1.0);
    let played = model_of(party.host()).whole_table().steady_time;
    party.join("Cy", JoinOptions::default());
    party.sim.run(30.0);

    assert!((9 * SECOND..11 * SECOND).contains(&played), "{played}");
    assert_eq!(model_of(party.host()).whole_table().steady_time, played);
}

#[test]
fn single_packets_have_their_messages_and_the_lost_ones_are_those_that_the_peer_never_had() {
    let party = Party::new("off", &["Bo"]);
    party.sim.run(2.0);
    party.host().emulate("rtt=60,loss=10".parse().unwrap()).unwrap();
    party.trade(20);
    party.sim.run(5.0);

    let models = [0, 1].map(|machine| model_of(&party.sessions[machine]));
    let [at_host, at_guest] = [(0, 1), (1, 0)].map(|(machine, peer)| {
        models[machine].packets(player(peer), &(0..Micros::MAX), 0, 100_000)
    });
    for (sender, receiver) in [(&at_host, &at_guest), (&at_guest, &at_host)] {
        let mut lost = 0;
        for sent in sender.rows.iter().filter(|row| {
            row.direction == Direction::Sent && row.fate != Fate::Unknown && row.at > SECOND
        }) {
            let received = receiver
                .rows
                .iter()
                .find(|row| (row.direction, row.number) == (Direction::Received, sent.number));
            let received = received.unwrap();
            assert_eq!(sent.fate, received.fate, "{sent:?}");
            assert!(
                received.packet.is_none_or(|packet| packet.bytes == sent.packet.unwrap().bytes)
            );
            lost += usize::from(sent.fate == Fate::Lost);
        }
        assert!(lost > 20, "{lost}");
    }

    let pay = (Topic::Declared(party.index("pay")), 4);
    let has_a_command = |position: &usize| {
        models[1].packet_contents(player(0), &at_guest, *position).contains(&pay)
    };
    assert_eq!((0..at_guest.rows.len()).filter(has_a_command).count(), 100);
}

#[test]
fn a_late_observer_is_live_within_two_seconds_and_then_gets_the_history() {
    let mut party = Party::new("average", &["Bo"]);
    for seed in 0..600 {
        party.set_bulk(noise(seed, 5000));
        party.trade(1);
    }

    let folder = tempfile::tempdir().unwrap();
    let capture = folder.path().join("observed.plcap");
    let asked = model_of(party.host()).latest();
    party.join("Olive", JoinOptions::observer());
    let observer = &party.sessions[2];
    observer.record(&capture, u64::MAX).unwrap();

    let mut model = model_of(observer);
    let now = model_of(party.host()).latest();
    assert!(
        now - asked < 2 * SECOND && now - model.latest() < SECOND / 2,
        "{asked} {now} {}",
        model.latest()
    );
    assert!(model.is_awaiting_history() && model.detail_from() > 500 * SECOND);
    assert_eq!(row(&model.whole_table(), "pay").wire, 3000 * 4);

    for second in 1..=60 {
        party.trade(1);
        model.follow(observer, |_, _| {});
        assert!(model.latest() + SECOND > now + second * SECOND, "it fell behind after {second} s");
    }

    party.sim.run(2.0);
    model.follow(observer, |_, _| {});
    observer.stop_recording().unwrap();
    let truth = model_of(party.host());
    for model in [model, Model::open(&capture, |_| true).unwrap()] {
        assert!(!model.is_awaiting_history() && model.detail_from() == 0);
        assert_eq!(Party::find(&model, "name:pay"), Party::find(&truth, "name:pay"));
    }
}
