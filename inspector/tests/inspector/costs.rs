//! Which field costs the bytes, and what would removing it save?

use partyline_net::trace::Topic;

use crate::{farm::*, support::*};

const GUESTS: [&str; 2] = ["Bo", "Cy"];

fn play(mistakes: &[Mistake], seconds: u16) -> Model {
    Farmers::new(mistakes, "rtt=30", &GUESTS).play(seconds)
}

fn steady_rate(model: &Model) -> f64 {
    let table = model.whole_table();
    table.steady_rate(table.steady_total())
}

fn field<'a>(model: &Model, fields: &'a [FieldRow], row: &str, path: &str) -> &'a FieldRow {
    let is_it = |field: &&FieldRow| {
        model.manifest().unwrap().name_of(field.index) == row && field.path == path
    };
    fields.iter().find(is_it).unwrap_or_else(|| panic!("no {row}: {path} in {fields:#?}"))
}

fn title_of(mistake: Mistake) -> &'static str {
    match mistake {
        Mistake::Jitter => "`farm.animals[*].heading` has noise in the low bits",
        Mistake::Timer => "`clock.ticks_left` changes on every tick",
        Mistake::Aim => "`aim` is sent every frame",
        Mistake::Shuffle => "The elements of `market.prices` change places",
        Mistake::Token => "`harvest.token` is the same in every command",
        Mistake::Terrain => "`terrain.tiles` makes joining slow",
    }
}

/// What the socket carries less without a mistake, in bytes a second.
fn measured_saving(with: &Model, without: &Model, mistake: Mistake) -> f64 {
    let mean_rate = |model: &Model| model.whole_table().rate(model.whole_table().total());
    let rate = if mistake == Mistake::Terrain { mean_rate } else { steady_rate };
    rate(with) - rate(without)
}

#[test]
fn six_mistakes_are_named_in_the_order_of_their_measured_costs() {
    let planted = play(&MISTAKES, 60);
    let mut savings = MISTAKES.map(|mistake| {
        let others: Vec<_> = MISTAKES.into_iter().filter(|other| *other != mistake).collect();
        (mistake, measured_saving(&planted, &play(&others, 60), mistake))
    });
    savings.sort_by(|a, b| b.1.total_cmp(&a.1));

    let advice = planted.advice();
    let titles: Vec<_> = advice.iter().map(|advice| advice.title.as_str()).collect();
    println!("{}", report::Report::new(&planted, None, &[]));
    assert_eq!(titles, savings.map(|(mistake, _)| title_of(mistake)), "{savings:?}");

    for (advice, (mistake, measured)) in advice.iter().zip(savings) {
        let estimate = advice.bytes_per_second.unwrap();
        println!("{mistake:?}: {estimate:.0} B/s estimated, {measured:.0} measured");
        assert!((estimate / measured - 1.0).abs() < 0.2, "{mistake:?}: {estimate} for {measured}");
    }
}

#[test]
fn the_mended_game_gets_no_advice() {
    for link in ["off", "average", "lossy"] {
        assert_eq!(Farmers::new(&[], link, &GUESTS).play(60).advice(), [], "{link}");
    }
}

#[test]
fn a_timers_full_cost_is_what_removing_it_saves() {
    for link in ["off", "rtt=30", "average", "lossy"] {
        let [with, without] = [&[Mistake::Timer][..], &[]]
            .map(|mistakes| Farmers::new(mistakes, link, &GUESTS).play(60));
        let table = with.whole_table();
        let [own, full] =
            table.rates_of(table.rows.iter().find(|row| row.name == "clock").unwrap());
        let measured = measured_saving(&with, &without, Mistake::Timer);

        println!("{link}: {own:.0} B/s of its own, {full:.0} estimated, {measured:.0} measured");
        assert!(
            full > 5.0 * own && (full / measured - 1.0).abs() < 0.2,
            "{link}: {full} for {measured}"
        );
    }
}

#[test]
fn a_rows_fields_add_up_to_it_on_every_machine_and_in_any_range() {
    let mut farmers = Farmers::new(&MISTAKES, "average", &GUESTS);
    farmers.party.join("Olive", JoinOptions::observer());
    farmers.play(20);

    for model in farmers.party.sessions.iter().map(model_of) {
        let one_peer =
            Filter { peer: model.links().map(|(peer, _)| peer).next(), ..Filter::default() };
        for (time, filter) in
            [(0..Micros::MAX, Filter::default()), (8 * SECOND..18 * SECOND, one_peer)]
        {
            let table = model.table(time, filter);
            let fields = model.fields(&table, filter);
            for row in &table.rows {
                if let Category::Topic(Topic::Declared(index)) = row.category {
                    let bytes: u64 = fields
                        .iter()
                        .filter(|field| field.index == index)
                        .map(|field| field.bytes)
                        .sum();
                    assert_eq!(bytes, row.sums.wire, "{}", row.name);
                }
            }

            let heading = field(&model, &fields, "farm", "animals[*].heading");
            let token = field(&model, &fields, "harvest", "token");
            assert!(
                heading.steady_bytes * 100
                    >= 99
                        * table
                            .row(Category::Topic(Topic::Declared(heading.index)))
                            .unwrap()
                            .steady
                            .wire
            );
            assert!(
                token.bytes * 100 > 96 * row(&table, "harvest").wire && token.changes <= 2,
                "{token:?}"
            );
            assert!(field(&model, &fields, "harvested", "plot").changes >= 20);
        }

        let table = model.table(8 * SECOND..18 * SECOND, Filter::default());
        let fields = model.fields(&table, Filter::default());
        let rate = |row, path| table.rate(field(&model, &fields, row, path).changes);
        assert!(
            (rate("clock", "ticks_left") - 30.0).abs() < 0.5
                && (rate("farm", "animals[*].heading") - 10.0).abs() < 0.5
        );
    }
}

#[test]
fn a_queue_that_moves_up_costs_only_its_new_element_and_is_no_reordering() {
    let party = Party::new("off", &["Bo"]);
    party.sim.run(2.0);
    for first in 0..100 {
        let lines = (first..first + 50).map(|line| format!("{:x?}", noise(line, 40))).collect();
        party.host().change_world(|world| world.edit::<Shelf>().0 = lines).unwrap();
        party.sim.run(0.2);
    }
    assert_eq!(model_of(party.host()).advice(), []);
}

#[test]
fn a_capture_of_format_1_has_fields_and_steady_play() {
    let model = Model::open(FORMAT_1.as_ref(), |_| true).unwrap();
    let table = model.whole_table();
    let fields = model.fields(&table, Filter::default());
    assert!(fields.iter().any(|field| field.field.is_some() && field.bytes > 0), "{fields:#?}");
    assert!(
        table.steady_time > SECOND && table.joining_total() > 2400 && table.observers_total() > 0,
        "{table:#?}"
    );

    let guest = model.peers().find(|peer| !peer.is_observer).unwrap();
    assert!(
        guest.loss_percent(Direction::Sent).is_some()
            && guest.loss_percent(Direction::Received).is_none()
    );
}

#[test]
fn one_build_compares_equal_whatever_the_length_the_guests_and_the_observers() {
    let mistakes = [Mistake::Timer, Mistake::Terrain];
    let short = play(&mistakes, 20);
    let mut watched = Farmers::new(&mistakes, "rtt=30", &GUESTS);
    watched.party.join("Olive", JoinOptions::observer());
    let watched = watched.play(20);
    let three = Farmers::new(&mistakes, "rtt=30", &["Bo", "Cy", "Di"]).play(20);

    let budget: budget::Budget = "growth_percent = 5".parse().unwrap();
    for (name, other) in
        [("longer", &play(&mistakes, 40)), ("watched", &watched), ("three", &three)]
    {
        let growth = budget.check(&short, Some(other)).unwrap()[0].measured;
        assert!(growth.abs() < 5.0, "{name}: {growth}");
    }

    let [alone, watched] = [short, watched].map(|model| model.whole_table());
    assert_eq!(row(&alone, "terrain"), row(&watched, "terrain"));
    assert!(row(&watched, "observers' state").wire > 200_000);
}
