//! Scripts, mistakes and exit statuses.

use std::fs;

use crate::support::*;

#[test]
fn scripts_wait_for_guests_whichever_editor_saved_them() {
    let computer = Computer::new();
    let script = "\u{feff}# greet one guest\r\nwhen guest\r\nsay héllo\r\nwhen synced\r\nsay bye\r\nwhen noguest\r\nquit";
    fs::write(
        computer.home().join("a script.txt"),
        script.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    )
    .unwrap();

    let (mut host, invite) = computer.host(&["--script", "a script.txt"]);
    let mut guest = computer.join(&[&invite]);
    for text in &["héllo", "bye"] {
        guest.expect(json!({ "event": "chat", "slot": 0, "text": text }));
    }

    guest.type_line("leave");
    assert_eq!(host.exit_status(), 0);
}

#[test]
fn bad_usage_and_unreadable_files_exit_with_2_and_name_the_cause() {
    let computer = Computer::new();
    fs::write(computer.home().join("bad.txt"), "status\n\nwalk north\n").unwrap();
    fs::write(computer.home().join("bad.save"), "PARTYLINE SAVE\n\x01\0 and so on").unwrap();

    let cases: [(&[&str], &str); 12] = [
        (&["host", "--script", "bad.txt"], "bad.txt, line 3: Usage: walk X Y SECONDS"),
        (&["host", "--script", "missing.txt"], "missing.txt: there is no such file"),
        (&["host", "--save", "bad.save"], "damaged"),
        (&["host", "--max", "5"], "Lantern Harbour takes 4 players at most"),
        (&["host", "--game", "none", "--max", "33"], "2..=32"),
        (&["host", "--start-at", "5"], "never start"),
        (&["host", "--max", "2", "--start-at", "3"], "never start"),
        (&["host", "--map", "Moon"], "Harbour, Tide Caves"),
        (&["host", "--emulate", "loss=200"], "`loss` takes 0 to 100"),
        (&["host", "--interface", "nope0"], "No network interface called nope0"),
        (&["join", "--character", "Bob"], "Wren, Brock"),
        (&["join", "two words"], "not an address"),
    ];

    for (arguments, cause) in cases {
        let output = computer.run(&[arguments, &["--headless", "--for", "5"]].concat());
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(2) && message.contains(cause),
            "{arguments:?}: {output:?}"
        );
    }
    assert!(fs::read(computer.home().join("bad.save")).unwrap().ends_with(b"and so on"));
}

#[test]
fn a_run_that_never_gets_in_exits_with_1_and_says_why() {
    let computer = Computer::new();
    let silent = std::net::UdpSocket::bind("127.0.0.1:0").unwrap();
    let label = computer.label();
    let address = silent.local_addr().unwrap().to_string();
    let cases: [(&[&str], Value); 3] = [
        (&["--label", &label], json!({ "code": "not_found", "message": label })),
        (&[&address], json!({ "code": "timeout", "message": address })),
        (&["partyline://aeaaaaaaaaaa"], json!({ "code": "bad_invite" })),
    ];

    for (arguments, error) in cases {
        let mut guest = computer.start(&[&["join", "--for", "1"], arguments].concat());
        guest.expect(error);
        assert_eq!(guest.exit_status(), 1);
    }
}

#[test]
fn an_option_with_no_effect_gets_a_notice() {
    let computer = Computer::new();
    let (mut first, _) = computer.host(&["--save", "game.save"]);
    first.type_line("quit");
    assert_eq!(first.exit_status(), 0);
    let mut host =
        computer.start(&["host", "--port", "0", "--save", "game.save", "--map", "Tide Caves"]);
    host.expect_notice("The saved one goes on in Harbour");
    let invite = host.expect(json!({ "event": "hosting" }))["invite"].take();
    let mut guest = computer.start(&["join", invite.as_str().unwrap(), "--label", "another"]);
    guest.expect_notice("--label is for a search");
    guest.expect(json!({ "event": "joined" }));

    for (name, notice, shown) in [
        ("x".repeat(40), "only its first 32 characters", "x".repeat(32)),
        ("\u{200b}\u{3164} ".into(), "nothing in it that shows", "Player".into()),
    ] {
        let mut guest = computer.start(&["join", invite.as_str().unwrap(), "--name", &name]);
        guest.expect_notice(notice);
        let slot = guest.expect(json!({ "event": "joined" }))["slot"].take();
        let joined = host.expect(json!({ "event": "player_joined", "slot": slot }));
        assert!(joined["name"].as_str().unwrap().starts_with(&shown), "{joined}");
    }
}

#[test]
fn a_password_keeps_strangers_out_of_the_demo_but_not_its_bots() {
    let computer = Computer::new();
    let mut demo = computer.start(&["demo", "--password", "sesame"]);
    let invite = demo.expect(json!({ "event": "hosting" }))["invite"].take();
    demo.until(|status| status["players"].as_array().unwrap().len() == 4);
    let mut stranger = computer.start(&["observe", invite.as_str().unwrap()]);
    stranger.expect(json!({ "event": "error", "code": "denied" }));
}

#[test]
fn a_mistake_in_the_console_ends_nothing_and_neither_does_the_end_of_input() {
    let computer = Computer::new();
    let (mut host, _) = computer.host(&[]);
    for (line, code) in [("dance", "invalid"), ("host", "busy"), ("kick 2", "invalid")] {
        host.type_line(line);
        host.expect(json!({ "event": "error", "code": code }));
    }
    host.type_line("help");
    host.expect(json!({ "event": "answer", "text": "switch-leader" }));

    let events = computer.json(&["host", "--port", "0", "--headless", "--for", "1.5"]);
    assert!(events.last().unwrap()["t"].as_f64() >= Some(1.5));
}

/// `kdialog` is a test double here, which prints what it was to show.
#[cfg(target_os = "linux")]
#[test]
fn a_window_that_cannot_open_says_what_to_do_also_where_no_terminal_is_read() {
    let computer = Computer::new();
    // A link to a system program, since a script that was just written can be too busy to run.
    std::os::unix::fs::symlink("/bin/echo", computer.home().join("kdialog")).unwrap();
    let run = |arguments: &[&str]| {
        let mut command = computer.command(arguments);
        for name in ["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET"] {
            command.env_remove(name);
        }
        let output = command.env("PATH", computer.home()).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap())
    };
    let [shown, printed] = run(&[]);
    assert!(shown.contains("run it on a desktop") && printed.contains("run it on a desktop"));

    // A broken link gets as far as the window, and a command gets no message box.
    let [shown, printed] = run(&["join", "partyline://garbage"]);
    assert!(printed.contains("cannot be used") && printed.contains("the window"), "{printed}");
    assert_eq!(shown, "");
}
