//! Budgets and exports.

use partyline_inspector::model::{
    budget::Budget,
    export::{Format, export},
};
use partyline_net::capture::Reader;
use serde_json::Value;

use crate::support::*;

#[test]
fn a_budget_gives_a_verdict_for_each_limit_and_names_the_line_of_a_mistake() {
    let party = Party::new("rtt=100", &["Bo"]);
    party.trade(10);
    let before = model_of(party.host());
    party.set_bulk(noise(1, 50_000));
    party.sim.run(3.0);
    let after = model_of(party.host());
    let check = |text: &str, against| {
        text.parse::<Budget>().and_then(|budget| budget.check(&after, against))
    };

    let text = "udp_bytes = 1_000_000\ncommand_p99_ms = 90\ngrowth_percent = 10\n[bytes_per_second]\npay = 30\nbulk = 30\n[section_bytes]\nbulk = 50003";
    let verdicts = check(text, Some(&before)).unwrap();
    let over: Vec<_> = verdicts
        .iter()
        .filter(|verdict| verdict.is_exceeded())
        .map(|verdict| verdict.key.as_str())
        .collect();
    assert_eq!(
        (verdicts.len(), over),
        (6, vec!["command_p99_ms", "growth_percent", "bytes_per_second.bulk"])
    );

    for (text, line, cause) in [
        ("\nudp_byte = 1", Some(2), "unknown field `udp_byte`"),
        ("udp_bytes = \"a lot\"", Some(1), "expected a number"),
        ("advice = nan", Some(1), "from 0 up"),
        ("[bytes_per_second]\npurs = 1", Some(2), "no row of that name"),
        ("growth_percent = 5", Some(1), "--against"),
        ("# nothing", None, "sets no limit"),
    ] {
        let error = check(text, None).unwrap_err();
        assert!(error.line == line && error.cause.contains(cause), "{text}: {error:?}");
    }
}

#[test]
fn exports_hold_every_byte_and_a_name_stays_text() {
    let party = Party::new("off", &["=1+1", "a,\"b", "<script>"]);
    let file = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    party.trade(3);
    party.sim.run(3.0);
    party.host().save_trace(&file).unwrap();
    let exported = |format| {
        let mut out = Vec::new();
        export(&mut Reader::open(&file).unwrap(), format, &mut out, drop).unwrap();
        String::from_utf8(out).unwrap()
    };

    let rows: Vec<_> = csv::Reader::from_reader(exported(Format::Csv).as_bytes())
        .into_records()
        .map(Result::unwrap)
        .collect();
    let cells = || rows.iter().flatten();
    assert!(["'=1+1", "a,\"b"].iter().all(|name| cells().any(|cell| cell == *name)));
    assert!(!cells().any(|cell| cell.starts_with(['=', '+', '@'])));

    let model = Model::open(&file, |_| true).unwrap();
    let table = model.whole_table();
    let heading =
        csv::Reader::from_reader(exported(Format::Csv).as_bytes()).headers().unwrap().clone();
    let column = |name: &str| {
        let position = heading.iter().position(|column| column == name).unwrap();
        rows.iter().filter_map(move |row| row[position].parse::<f64>().ok())
    };
    let encoded: u64 = table.rows.iter().map(|row| row.sums.encoded).sum();
    assert_eq!(
        ["bytes", "packets"].map(|name| column(name).sum::<f64>() as u64),
        [table.total(), table.packets]
    );
    assert_eq!(column("message_bytes").sum::<f64>() as u64, encoded);
    assert!(
        column("time_s").is_sorted()
            && column("duration_ms").count() > 10
            && column("round_trip_ms").count() > 10
    );

    let page = report::Report::new(&model, None, &[]).html();
    assert!(
        page.contains("a,&quot;b") && page.contains("&lt;script&gt;") && !page.contains("<script")
    );
    assert!(page.contains("<svg") && !page.contains("src=") && !page.contains("href="));

    let lines: Vec<Value> = exported(Format::JsonLines)
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let on_the_socket = lines
        .iter()
        .filter(|line| line["record"] == "socket")
        .filter_map(|line| line["bytes"].as_u64());
    assert_eq!(on_the_socket.sum::<u64>(), table.total());
    assert!(lines.len() == rows.len() && lines.iter().any(|line| line["peer"] == "=1+1"));

    let trace: Value = serde_json::from_str(&exported(Format::Perfetto)).unwrap();
    let events = trace["traceEvents"].as_array().unwrap();
    assert!(
        events.iter().all(
            |event| event["ph"] == "M" || (event["ts"].is_number() && event["pid"].is_number())
        )
    );
    assert!(
        events.iter().any(|event| event["name"] == "pay")
            && events.iter().any(|event| event["ph"] == "C")
    );

    let mut counters = std::collections::BTreeMap::<_, Vec<_>>::new();
    for event in events.iter().filter(|event| event["ph"] == "C") {
        let point = [&event["ts"], &event["args"]["value"]].map(|number| number.as_f64().unwrap());
        counters.entry(event["name"].as_str().unwrap()).or_default().push(point);
    }
    assert!(counters.values().all(|points| points.last().unwrap()[1] == 0.0));

    // The area under a section's counter is its bytes, which holds only if it is at zero in between.
    let area = |two: &[[f64; 2]]| two[0][1] * (two[1][0] - two[0][0]) / 1e6;
    let bytes: f64 = counters["section purse, B/s"].windows(2).map(area).sum();
    assert!((bytes - row(&table, "purse").encoded as f64).abs() < 2.0, "{bytes}");
}

#[test]
fn a_damaged_capture_shows_no_state_that_was_not_so() {
    let party = Party::new("off", &["Bo"]);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("host.plcap");
    for number in 0..400 {
        party.sessions[1].submit(&Pay { coins: 1, payer: format!("payer {}", number % 40) });
        party.sim.run(0.2);
    }

    party.host().save_trace(&path).unwrap();
    let purses = |model: &Model| {
        let copies = model.section_copies();
        let purse = copies.into_iter().find(|copy| copy.section == party.index("purse")).unwrap();
        Vec::from_iter((1..80).map(|second| {
            let revision = model.revision_at(purse, second * 1_000_000).unwrap();
            let value = model.state_after(revision).value.map(|value| format!("{value:?}"));
            (model.entry(revision).unwrap().number(), value)
        }))
    };
    let truth = purses(&Model::open(&path, |_| true).unwrap());

    let mut bytes = std::fs::read(&path).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    std::fs::write(&path, bytes).unwrap();
    let damaged = Model::open(&path, |_| true).unwrap();
    assert!(damaged.is_incomplete() && damaged.gaps().len() == 1);

    let shown = purses(&damaged);
    assert_eq!(shown[0], truth[0]);
    for (number, value) in shown.into_iter().filter(|(_, value)| value.is_some()) {
        assert!(truth.iter().all(|(other, true_value)| *other != number || *true_value == value));
    }
}

#[test]
fn records_whose_game_is_not_described_are_counted_in_a_note() {
    let party = Party::new("off", &["Bo"]);
    party.trade(5);
    let whole = model_of(party.host());

    let empty = partyline_net::Game::builder("empty", "1").build().unwrap();
    let mut model = Model::default();
    let mut cursor = Default::default();
    loop {
        let mut batch = party.host().read_trace(&mut cursor);
        if batch.records.is_empty() {
            break;
        }
        batch.manifest = empty.manifest().clone();
        model.take(batch);
    }

    let left_out = whole.records() - model.records();
    assert!(left_out > 5 && whole.notes().is_empty());
    let count = partyline_inspector::model::units::count(left_out, "record");
    assert!(model.notes()[0].contains(&format!("does not fit: {count}.")), "{:?}", model.notes());
}

#[test]
fn a_part_of_a_capture_has_only_its_time_and_its_peer() {
    let party = Party::new("rtt=20; peer=2,rtt=200", &["Bo", "Cy"]);
    let file = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    party.trade(30);
    party.host().save_trace(&file).unwrap();
    let whole = Model::open(&file, |_| true).unwrap();
    let open = |from, to, peer: Option<&str>| {
        Model::summarize(
            &file,
            Part { from, to, peer: peer.map(Into::into), ..Part::default() },
            |_| true,
        )
        .unwrap()
    };

    let part = open(10 * SECOND, Some(20 * SECOND), Some("cy"));
    let with_cy = Filter { peer: Some(player(2)), ..Filter::default() };
    assert_eq!(part.whole_table(), whole.table(10 * SECOND..20 * SECOND, with_cy));

    let report = report::Report::new(&part, None, &[]).json();
    let [peer] = &report["peers"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!(
        peer["sent"].as_u64().unwrap() + peer["received"].as_u64().unwrap(),
        report["udp_bytes"]
    );
    assert!(
        peer["name"] == "Cy" && (198.0..204.0).contains(&peer["rtt_ms"]["p50"].as_f64().unwrap()),
        "{peer}"
    );

    assert_eq!(part.missing_part(), None);
    assert!(open(0, None, Some("Di")).missing_part().unwrap().ends_with("Its peers are: Bo, Cy."));
    assert!(
        open(99 * SECOND, None, None).missing_part().unwrap().contains("before the range begins")
    );
}

#[test]
fn every_battle_is_listed_after_a_cap_has_let_its_detail_go() {
    let mut batches = Vec::new();
    let mut reader = Reader::open(FORMAT_1.as_ref()).unwrap();
    while let Some(batch) = reader.next_batch().unwrap() {
        batches.push(batch);
    }

    let mut model = Model::with_capacity(1 << 20);
    for round in 0..200 {
        for mut batch in batches.clone() {
            batch.restarted &= round == 0;
            for record in &mut batch.records {
                record.micros += round * 60 * SECOND;
            }
            model.take(batch);
        }
    }

    let summaries = model.battle_summaries();
    assert!(model.battles().len() < 50 && summaries.len() == 200, "{}", summaries.len());
    assert!(summaries.iter().all(|battle| battle.events == 25 && battle.outcome.is_some()));
}
