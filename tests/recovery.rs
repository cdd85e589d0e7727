//! Processes that are killed, stopped and told to end.

use crate::support::*;

#[test]
fn a_killed_guest_takes_its_seat_back_in_a_full_session() {
    let computer = Computer::new();
    let (mut host, invite) = computer.host(&["--max", "2"]);
    drop(computer.join(&[&invite, "--character", "Isla"]));

    let mut guest = computer.start(&["join", "--label", &computer.label()]);
    guest.expect(json!({ "event": "joined", "slot": 1, "member": "Isla" }));
    guest.type_line("switch-leader");
    host.until_text("led by Brock");
    assert_hashes_agree(&mut host, &mut [&mut guest]);
}

#[test]
fn a_killed_host_restarted_on_its_save_gets_its_guests_back() {
    let computer = Computer::new();
    // The restart names no profile, and must find this one by the save.
    let (mut host, invite) = computer.host(&["--save", "my game.save", "--profile", "ash"]);
    let port = host.seen.last().unwrap()["port"].clone();
    let mut guest = computer.join(&[&invite, "--character", "Finn"]);
    for line in &["when guest", "switch-leader", "save"] {
        host.type_line(line);
    }
    host.until(|status| status["saving"] == false);
    host.type_line("switch-leader");
    guest.until_text("led by Isla");
    drop(host);

    let mut host = computer.start(&["host", "--save", "my game.save"]);
    host.expect(json!({ "event": "hosting", "port": port }));
    guest.expect_notice("restarted from its last save");
    guest.expect(json!({ "event": "joined", "slot": 1, "member": "Finn" }));
    assert_eq!(guest.states()[2..], ["reconnecting", "joining", "connected"]);
    guest.until_text("led by Brock");
    assert_hashes_agree(&mut host, &mut [&mut guest]);
}

#[cfg(unix)]
#[test]
fn a_guest_that_slept_past_the_timeout_gets_back_by_itself() {
    let computer = Computer::new();
    let (mut host, invite) = computer.host(&[]);
    let mut guest = computer.join(&[&invite]);
    host.expect(json!({ "event": "player_joined" }));
    guest.signal("STOP");
    host.expect_notice("The AI takes over Brock.");
    guest.signal("CONT");
    guest.expect(json!({ "event": "joined", "slot": 1, "member": "Brock" }));
}

#[cfg(unix)]
#[test]
fn a_signal_leaves_cleanly_and_saves() {
    let computer = Computer::new();
    for (signal, leader) in [("TERM", "Brock"), ("INT", "Isla")] {
        let (mut host, invite) = computer.host(&["--save", "game.save"]);
        let mut guest = computer.join(&[&invite]);
        guest.type_line("switch-leader");
        host.until_text(&format!("led by {leader}"));
        host.signal(signal);
        guest.expect(json!({ "event": "error", "code": "host_left" }));
        assert_eq!(host.exit_status(), 0);
    }
}

/// The saves were written by a release that stored only whether there was a guard.
#[test]
fn a_guarded_save_of_format_1_stays_closed() {
    let saves: [(&[u8], _, &[&str]); 2] = [
        (include_bytes!("format-1-password.save"), "enters its password", &["--no-password"]),
        (include_bytes!("format-1-private.save"), "is private", &["--visibility", "public"]),
    ];
    for (bytes, refusal, opening) in saves {
        let computer = Computer::new();
        std::fs::write(computer.home().join("old.save"), bytes).unwrap();
        let (mut host, _) = computer.host(&["--save", "old.save"]);
        let address = format!("127.0.0.1:{}", host.seen.last().unwrap()["port"]);
        host.until_text("led by Brock");
        let mut stranger = computer.start(&["join", &address]);
        stranger.expect(json!({ "event": "error", "code": "denied", "message": refusal }));
        host.type_line("quit");
        assert_eq!(host.exit_status(), 0);

        let (host, _) = computer.host(&[&["--save", "old.save"], opening].concat());
        computer.join(&[&format!("127.0.0.1:{}", host.seen.last().unwrap()["port"])]);
    }
}
