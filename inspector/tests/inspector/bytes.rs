//! Where did every byte go?

use crate::support::*;

#[test]
fn the_rows_add_up_to_the_packets_that_the_network_counted() {
    for link in ["off", "lossy", "bad"] {
        let mut party = Party::new(link, &["Bo", "Cy"]);
        party.join("Olive", JoinOptions::observer());
        party.set_bulk(noise(1, 50_000));
        party.trade(10);
        party.machines[2].cut();
        party.trade(8);
        party.machines[2].heal();
        party.trade(8);
        party.host().leave();
        party.sim.run(10.0);

        let model = model_of(party.host());
        let table = model.whole_table();
        assert_eq!((table.packets, table.total()), party.machines[0].carried(), "{link}");
        assert_eq!(table.dropped_bytes > 0, link != "off");
        assert!(
            ["pay", "thanks", "observer feed", "framing", "QUIC overhead"].iter().all(|name| row(
                &table, name
            )
            .wire
                > 0)
        );

        let total = |time, filter| model.table(time, filter).total();
        let all = 0..Micros::MAX;
        let middle = model.table(0..12 * SECOND, Filter::default()).time.end;
        assert_eq!(
            total(0..middle, Filter::default()) + total(middle..all.end, Filter::default()),
            table.total()
        );
        let ways = [Direction::Sent, Direction::Received]
            .map(|way| total(all.clone(), Filter { direction: Some(way), ..Filter::default() }));
        assert_eq!(ways, [party.host().traffic().sent, party.host().traffic().received]);
        assert_eq!(
            total(all, Filter { with_headers: true, ..Filter::default() }),
            table.total() + 28 * table.packets
        );
    }
}

#[test]
fn each_row_is_its_known_payload_on_host_guest_and_observer() {
    let mut party = Party::new("rtt=40", &["Bo", "Cy"]);
    party.join("Olive", JoinOptions::observer());
    let began = model_of(party.host()).latest();
    party.set_bulk(noise(1, 20_000));
    party.trade(4);
    party.sim.run(2.0);

    let with_bo = Filter { peer: Some(player(1)), ..Filter::default() };
    let tables = [
        model_of(party.host()).table(began..Micros::MAX, with_bo),
        model_of(&party.sessions[3]).table(began..Micros::MAX, with_bo),
        model_of(&party.sessions[1]).table(began - SECOND..Micros::MAX, Filter::default()),
    ];
    for table in tables {
        let [pay, thanks, bulk] = ["pay", "thanks", "bulk"].map(|name| row(&table, name));
        // A coin is one byte, and "Bo" is three.
        assert_eq!([pay.count, pay.encoded, pay.wire], [20, 80, 80]);
        assert_eq!([thanks.count, thanks.encoded, thanks.wire], [20, 20, 20]);
        assert_eq!((bulk.count, bulk.raw, bulk.wire), (1, 20_003, bulk.encoded));
        assert!((20_000..20_020).contains(&bulk.encoded), "noise does not compress: {bulk:?}");
    }
}

#[test]
fn bytes_that_wait_behind_a_narrow_link_are_shown_apart() {
    let party = Party::new("off", &["Bo"]);
    party.host().emulate("rate=200".parse().unwrap()).unwrap();
    party.set_bulk(noise(1, 200_000));
    party.sim.run(2.1);
    let table = model_of(party.host()).whole_table();
    let bulk = row(&table, "bulk");
    assert!(
        bulk.encoded > 200_000 && bulk.wire < 60_000 && table.waiting_bytes > 140_000,
        "{table:#?}"
    );

    party.sim.run(30.0);
    let table = model_of(party.host()).whole_table();
    assert_eq!((row(&table, "bulk").wire, table.waiting_bytes), (bulk.encoded, 0));
}

#[test]
fn a_spike_survives_any_zoom() {
    let party = Party::new("off", &["Bo"]);
    party.sim.run(300.1);
    party.set_bulk(noise(1, 20_000));
    party.sim.run(300.0);

    let model = model_of(party.host());
    let highest = |bars| {
        let bars = RateSeries::default().bars(&model, Filter::default(), 0..model.latest(), bars);
        bars.iter().map(Bar::rate).fold(0.0, f32::max)
    };
    assert!(highest(10_000) > 80_000.0);
    assert_eq!([1, 7, 300].map(highest), [highest(10_000); 3]);
}

#[test]
fn at_its_capacity_a_model_keeps_totals_and_the_latest_state() {
    let party = Party::new("off", &["Bo"]);
    let mut model = Model::with_capacity(1 << 20);
    for seed in 0..300 {
        party.set_bulk(noise(seed, 10_000));
        party.trade(1);
        model.follow(party.host(), |_, _| {});
        assert!(model.memory_bytes().0 < 1_250_000);
    }

    assert!(model.detail_from() > 0);
    assert_eq!(model.whole_table().rows, model_of(party.host()).whole_table().rows);

    let purse = model.section_copies().find(|copy| copy.section == party.index("purse")).unwrap();
    let state = model.state_after(model.revision_at(purse, Micros::MAX).unwrap());
    assert_eq!(state.value.unwrap().children[0].value, "1500");
}
