//! A whole session, from finding it to the end.

use crate::support::*;

#[test]
fn host_guests_and_an_observer_play_and_end_with_the_same_sections() {
    let computer = Computer::new();
    let (mut host, invite) = computer.host(&["--name", "Ash"]);
    let label = computer.label();

    let mut bo =
        computer.start(&["join", "--label", &label, "--name", "Bo", "--character", "finn"]);
    bo.expect(json!({ "event": "joined", "slot": 1, "member": "Finn" }));
    assert_eq!(bo.states(), ["searching", "joining", "connected"]);
    host.expect(json!({ "event": "player_joined", "slot": 1, "name": "Bo" }));
    let mut observer = computer.start(&["observe", "--label", &label]);
    observer.expect(json!({ "event": "observing" }));

    bo.type_line("switch-leader");
    host.until_text("led by Brock");
    bo.type_line("use smuggler");
    bo.expect_notice("That is too far away.");
    bo.type_line("say hello, all");
    observer.expect(json!({ "event": "chat", "slot": 1, "text": "hello, all" }));

    let x_of =
        |status: &Value, slot: usize| status["players"][slot]["position"][0].as_f64().unwrap();
    let before = observer.status();
    host.type_line("walk -1 0 1");
    bo.type_line("walk 1 0 1");
    for watcher in [&mut host, &mut bo, &mut observer] {
        watcher.until(|now| {
            x_of(now, 0) < x_of(&before, 0) - 20.0 && x_of(now, 1) > x_of(&before, 1) + 20.0
        });
    }

    let mut cy = computer.join(&[&invite]);
    let mut di = computer.join(&[&invite]);
    cy.until_text("led by Brock");
    let mut fifth = computer.start(&["join", &invite]);
    fifth.expect(json!({ "event": "error", "code": "full" }));
    assert_eq!(fifth.exit_status(), 1);
    let ping = computer.json(&["ping", &invite]).remove(0);
    assert_eq!(
        (&ping["players"], &ping["joinable"], &ping["reason"], &ping["roster"][1]),
        (&json!(4), &json!(false), &json!("full"), &json!("Bo"))
    );

    di.type_line("quit");
    assert_eq!(di.exit_status(), 0);
    host.expect(json!({ "event": "player_left", "slot": 3 }));
    assert_eq!(host.status()["observers"], 1);
    assert_hashes_agree(&mut host, &mut [&mut bo, &mut cy, &mut observer]);

    host.type_line("quit");
    assert_eq!(host.exit_status(), 0);
    bo.expect(json!({ "event": "error", "code": "host_left" }));
    assert_eq!(bo.exit_status(), 0);
    assert!(bo.seen.last().unwrap()["udp_received"].as_u64() > Some(1000));
}

#[test]
fn a_second_copy_takes_the_next_port_and_any_label_is_found() {
    let computer = Computer::new();
    let labels = [
        format!("{} v1.2.local. 勇者のゲーム 勇者のゲーム 勇者のゲーム", computer.label()),
        computer.label(),
    ];
    let mut hosts =
        labels.each_ref().map(|label| computer.start(&["host", "--label", label, "--max", "2"]));
    let ports =
        hosts.each_mut().map(|host| host.expect(json!({ "event": "hosting" }))["port"].clone());

    assert_ne!(ports[0], ports[1]);
    let finds_both = || {
        let found = computer.json(&["find"]);
        let lists = |label: &String| {
            found.iter().any(|session| {
                session["label"] == *label
                    && session["game"] == "lantern-harbour"
                    && session["max_players"] == 2
            })
        };
        labels.iter().all(lists)
    };

    // A search is timed, and a busy machine can be slower than one.
    assert!((0..20).any(|_| finds_both()));

    let mut third = computer.start(&["host", "--port", &ports[0].to_string()]);
    third.expect(json!({ "event": "error", "code": "unavailable", "message": "another program" }));
    assert_eq!(third.exit_status(), 1);
}

#[test]
fn a_password_a_kick_and_the_wait_for_players_work_from_the_command_line() {
    let computer = Computer::new();
    let (mut host, invite) =
        computer.host(&["--password", "sesame", "--start-at", "2", "--provider", "steam"]);
    assert!(host.seen[0]["text"].as_str().unwrap().contains("LAN is used"));
    computer
        .start(&["join", &invite, "--password", "sesamo"])
        .expect(json!({ "event": "error", "code": "denied" }));
    assert_eq!(host.status()["playing"], false);

    let mut guest = computer.join(&[
        &invite,
        "--password",
        "sesame",
        "--name",
        "Mal\x1b[2J",
        "--emulate",
        "rtt=100",
    ]);

    let status = host.until(|status| {
        status["playing"] == true && status["players"][1]["ping_ms"].as_u64() >= Some(100)
    });
    assert_eq!(status["players"][1]["name"], "Mal\u{fffd}[2J");
    host.type_line("kick 1");
    guest.expect(json!({ "event": "error", "code": "kicked" }));
    assert_eq!(guest.exit_status(), 1);
}

#[test]
fn the_demo_hosts_three_bot_guests_who_get_on_with_the_story() {
    let computer = Computer::new();
    let mut demo = computer.start(&["demo"]);
    demo.until(|status| {
        status["players"].as_array().unwrap().len() == 4
            && status["sections"]["dialog"]["revision"].as_u64() > Some(0)
    });

    demo.type_line("stats 2");
    let stats = demo.expect(json!({ "event": "stats" }));
    assert!(
        stats["rows"]
            .as_array()
            .unwrap()
            .iter()
            .any(|row| row["name"] == "time" && row["group"] == "sections"),
        "{stats}"
    );
}
