//! Recording, and the commands that read a capture.

use std::fs;

use crate::support::*;

fn stderr(output: &std::process::Output) -> (i32, String) {
    (output.status.code().unwrap(), String::from_utf8_lossy(&output.stderr).into())
}

#[test]
fn a_captures_rows_add_up_to_the_summary_and_a_killed_guests_opens_cut_short() {
    let here = Computer::new();
    let there = Computer::new();
    let (mut host, invite) =
        here.host(&["--record", "new folder/host.plcap", "--password", "sesame"]);
    let mut guest = there.join(&[&invite, "--password", "sesame"]);
    host.type_line("battle quay");
    guest.expect(json!({ "event": "battle_shown" }));
    let automatic =
        fs::read_dir(there.home().join("captures")).unwrap().next().unwrap().unwrap().path();
    let report_on_guest = || there.run(&["report", automatic.to_str().unwrap()]).stdout;
    guest.until(|_| String::from_utf8_lossy(&report_on_guest()).contains("quay"));
    drop(guest);
    host.type_line("quit");
    assert_eq!(host.exit_status(), 0);

    let summary = host.seen.last().unwrap();
    let report = here.json(&["report", "new folder/host.plcap"]).remove(0);
    let number = |value: &Value| value.as_u64().unwrap();
    let rows = report["rows"].as_array().unwrap();
    let total = number(&summary["udp_sent"]) + number(&summary["udp_received"]);
    assert_eq!(
        [number(&report["udp_bytes"]), rows.iter().map(|row| number(&row["bytes"])).sum()],
        [total; 2]
    );
    assert!(rows.iter().any(|row| row["name"] == "party" && row["kind"] == "section"));
    assert!(report["truncated"] == false && report["battles"][0]["name"] == "quay", "{report}");
    assert_eq!(there.json(&["report", automatic.to_str().unwrap()])[0]["truncated"], true);
}

#[test]
fn a_simulation_is_reported_compared_held_to_a_budget_and_exported() {
    let computer = Computer::new();
    for (players, file) in [("2", "two.plcap"), ("4", "four.plcap")] {
        let report = computer
            .json(&["sim", "--minutes", "1", "--players", players, "--record", file])
            .remove(0);
        let captured = computer.json(&["report", file]).remove(0);
        assert!(
            report["battles"].as_u64() > Some(0)
                && captured["battles"][0]["events"].as_u64() > Some(5)
        );
    }

    let report = computer.json(&["report", "four.plcap"]).remove(0);
    let fields = report["fields"].as_array().unwrap().iter();
    let of_pawns: Vec<_> = fields.filter(|field| field["section"] == "member").collect();
    assert!(of_pawns[0]["path"].as_str().unwrap().starts_with("body."), "{of_pawns:?}");
    assert!(
        report["advice"]
            .as_array()
            .unwrap()
            .iter()
            .all(|advice| advice["bytes_per_second"].is_null()),
        "{}",
        report["advice"]
    );

    let page =
        |file| stderr(&computer.run(&["report", "four.plcap", "--from", "10", "--html", file]));
    assert_eq!([page("page.html").0, page("page.html").0, page("two.plcap").0], [0, 0, 2]);

    let check = |budget: &[u8]| {
        fs::write(computer.home().join("budget.toml"), budget).unwrap();
        stderr(&computer.run(&[
            "report",
            "four.plcap",
            "--against",
            "two.plcap",
            "--budget",
            "budget.toml",
        ]))
    };

    let notepad: Vec<_> =
        "\u{feff}growth_percent = 900\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!([check(&notepad).0, check(b"growth_percent = -90").0], [0, 1]);

    let (status, message) = check(b"advice = 0\ngrowth = 1");
    assert!(
        status == 2 && message.contains("budget.toml, line 2: unknown field `growth`"),
        "{message}"
    );

    let whole = fs::read(computer.home().join("two.plcap")).unwrap();
    fs::write(computer.home().join("two.plcap"), &whole[..whole.len() / 2]).unwrap();
    let (status, message) = check(b"growth_percent = 900");
    assert!(status == 2 && message.contains("cut short"), "{message}");

    let export = |output| {
        stderr(&computer.run(&["export", "two.plcap", "--format", "csv", "--output", output]))
    };
    assert_eq!([export("two.plcap").0, export("two.csv").0], [2, 0]);
    let exported = fs::read_to_string(computer.home().join("two.csv")).unwrap();
    assert!(exported.starts_with("time_s,record,"));
    for command in [&["report"][..], &["open"], &["export", "--format", "jsonl"]] {
        let (status, message) = stderr(&computer.run(&[command, &["two.csv"]].concat()));
        assert!(
            status == 2 && message.contains("two.csv: it is not a Partyline capture"),
            "{message}"
        );
    }
}

#[test]
fn one_bad_bit_near_the_end_costs_only_the_last_block() {
    let computer = Computer::new();
    computer.json(&["sim", "--minutes", "1", "--record", "run.plcap"]);
    let whole = computer.json(&["report", "run.plcap"]).remove(0);
    let mut bytes = fs::read(computer.home().join("run.plcap")).unwrap();
    let at = bytes.len() - 40;
    bytes[at] ^= 1;
    fs::write(computer.home().join("run.plcap"), bytes).unwrap();

    let report = computer.json(&["report", "run.plcap"]).remove(0);
    let events = |report: &Value| report["events"].as_u64().unwrap();
    assert!((events(&whole) * 9 / 10..events(&whole)).contains(&events(&report)));
    let gap = &report["damaged"][0];
    assert!(report["truncated"] == true && gap["from_byte"].as_u64() <= Some(at as u64), "{gap}");
    let (status, message) = stderr(&computer.run(&["export", "run.plcap", "--format", "csv"]));
    assert!(status == 0 && message.contains("to the end are missing"), "{message}");
}

#[test]
fn a_simulation_names_each_further_file_of_its_capture() {
    let computer = Computer::new();
    let arguments = "sim --seed 3 --minutes 1 --emulate lossy --faults --tunnel --record run.plcap";
    let (status, message) = stderr(&computer.run(&Vec::from_iter(arguments.split(' '))));

    let names = (2..).map(|number| format!("run-{number}.plcap"));
    let written = names.take_while(|name| computer.home().join(name).exists());
    let expected: String =
        written.map(|name| format!("partyline: the capture goes on in {name}\n")).collect();
    assert!(status == 0 && !expected.is_empty() && message.ends_with(&expected), "{message}");
}

#[test]
fn no_output_destroys_a_file_that_it_was_not_meant_for() {
    let computer = Computer::new();
    let read = |name| fs::read(computer.home().join(name)).unwrap();
    let (host, _) = computer.host(&["--save", "game.save", "--record", "run.plcap"]);
    let record = |file| stderr(&computer.run(&["host", "--headless", "--record", file]));
    let export =
        |file| stderr(&computer.run(&["export", "sim.plcap", "--format", "csv", "--output", file]));
    computer.json(&["sim", "--minutes", "1", "--players", "2", "--record", "sim.plcap"]);
    for (status, message) in [record("run.plcap"), export("run.plcap")] {
        assert!(status == 2 && message.contains("is writing it"), "{message}");
    }
    drop(host);

    fs::write(computer.home().join("notes.txt"), "dear diary").unwrap();
    for file in ["game.save", "notes.txt"] {
        let before = read(file);
        let simulated = stderr(&computer.run(&["sim", "--minutes", "1", "--record", file]));
        for (status, message) in [record(file), export(file), simulated] {
            assert!(status == 2 && message.contains("left as it is"), "{file}: {message}");
        }
        assert_eq!(read(file), before);
    }
    assert_eq!([export("rows.csv").0, export("rows.csv").0], [0, 0]);

    let of_the_crash = read("run.plcap");
    let mistyped = ["host", "--headless", "--record", "run.plcap", "--map", "Moon"];
    assert_eq!(stderr(&computer.run(&mistyped)).0, 2);
    assert_eq!(read("run.plcap"), of_the_crash);
    let (mut restarted, _) = computer.host(&["--record", "run.plcap"]);
    restarted.type_line("quit");
    assert_eq!(restarted.exit_status(), 0);
    assert_eq!(read("run.earlier-1.plcap"), of_the_crash);
}

#[cfg(unix)]
#[test]
fn captures_and_bug_reports_are_their_owners_alone() {
    use std::os::unix::fs::MetadataExt;

    let computer = Computer::new();
    let (mut host, _) = computer.host(&[]);
    host.type_line("bug-report");
    let folder = host.expect(json!({ "event": "bug_report" }))["folder"].take();
    host.type_line("quit");
    assert_eq!(host.exit_status(), 0);

    for folder in [computer.home().join("captures"), folder.as_str().unwrap().into()] {
        let modes = Vec::from_iter(
            folder.read_dir().unwrap().map(|file| file.unwrap().metadata().unwrap().mode() & 0o777),
        );
        assert!(!modes.is_empty() && modes.iter().all(|mode| *mode == 0o600), "{modes:?}");
    }
}

#[test]
fn the_stock_program_observes_the_example_game_with_its_field_names() {
    use partyline_net::{HostOptions, Session, Settings, provider::Lan};

    let game = crate::counter::game().unwrap();
    let computer = Computer::new();
    let host = Session::with_provider(&game, Settings::new("Ash"), Lan::on_interface("lo"));
    let mut options = HostOptions::default();
    options.port = Some(0);
    options.label = Some(computer.label());
    host.host(options).unwrap();

    let mut observer =
        computer.start(&["observe", "--label", &computer.label(), "--record", "seen.plcap"]);
    observer.expect(json!({ "event": "observing" }));
    host.submit(&crate::counter::Add { amount: 7 });

    let seen = || {
        let model =
            partyline_inspector::model::Model::open(&computer.home().join("seen.plcap"), |_| true)
                .ok()?;
        let revision = model.revision_at(model.section_copies().next()?, u64::MAX)?;
        let fields = [
            model.state_after(revision).value?,
            model.contents(model.entry(model.cause_of(revision)?)?)?.0,
        ];

        Some(
            fields.map(|value| format!("{} = {}", value.children[0].name, value.children[0].value)),
        )
    };

    observer.until(|_| seen().is_some());
    assert_eq!(seen().unwrap(), ["total = 7", "amount = 7"]);
}
