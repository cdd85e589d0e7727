//! Ending a launched game without losing its world.

use std::{fs, net::TcpStream};

use super::*;

/// Each takes longer to save than a game is given to finish by itself.
const SLOW: &str =
    "host = [TOY, 'serve', '{port}', 'save=3']\nguest = [TOY, 'visit', '{port}', 'save=3']";

fn world(computer: &Computer) -> String {
    fs::read_to_string(computer.home().join("world.txt")).unwrap_or_default()
}

fn host_alone(computer: &Computer) -> Process {
    let (mut host, _) = computer.host(&["--game", "toy", "--start-at", "1"]);
    host.expect(stands(0, "playing"));
    host
}

fn round_of_two(here: &Computer, there: &Computer) -> (Process, Process) {
    let (mut host, invite) = here.host(&["--game", "toy", "--start-at", "2"]);
    let mut guest = there.join(&[&invite]);
    for player in [&mut host, &mut guest] {
        player.expect(stands(1, "playing"));
    }
    (host, guest)
}

#[test]
fn both_games_save_however_the_host_ends_the_round() {
    for way in ["stop-game", "leave", "quit", "TERM"] {
        let here = with_profile(SLOW);
        let there = with_profile(SLOW);
        let (mut host, mut guest) = round_of_two(&here, &there);
        match way {
            "TERM" => host.signal(way),
            command => host.type_line(command),
        }

        host.expect(json!({ "event": "closing", "seconds": 60 }));
        match way {
            "stop-game" => guest.expect(json!({ "event": "round_ended" })),
            _ => guest.expect(json!({ "code": "host_left" })),
        };
        if matches!(way, "stop-game" | "leave") {
            host.type_line("quit");
        }

        assert_eq!((host.exit_status(), guest.exit_status()), (0, 0), "{way}");
        assert_eq!([world(&here), world(&there)], ["signal 15\nsaved\n"; 2], "{way}");
    }
}

#[test]
fn a_dedicated_server_is_asked_to_end_only_once_its_players_have() {
    let profile = format!("{SLOW}\ndedicated = true");
    let here = with_profile(&profile);
    let there = with_profile(&profile);
    let (mut host, mut guest) = round_of_two(&here, &there);

    host.type_line("stop-game");
    guest.expect(stands(1, "out"));
    assert!(!guest.seen.iter().any(|line| line["event"] == "round_ended"));
    guest.expect(json!({ "event": "round_ended" }));

    // The server and the host's own copy write one file, and did so in turn.
    assert_eq!(world(&here), "signal 15\nsaved\n".repeat(2));
    host.type_line("quit");
    assert_eq!((host.exit_status(), guest.exit_status()), (0, 0));
}

#[test]
fn a_guests_game_saves_however_the_guest_goes() {
    for way in ["stop-game", "leave", "quit", "INT"] {
        let here = with_profile(USUAL);
        let there = with_profile(SLOW);
        let (mut host, mut guest) = round_of_two(&here, &there);
        match way {
            "INT" => guest.signal(way),
            command => guest.type_line(command),
        }
        host.expect(stands(1, "closing"));
        match way {
            "stop-game" => host.expect(stands(1, "out")),
            _ => host.expect(json!({ "event": "player_left" })),
        };
        assert_eq!(world(&there), "signal 15\nsaved\n", "{way}");

        host.type_line("quit");
        assert_eq!(host.exit_status(), 0);
    }
}

#[test]
fn a_profile_says_how_its_game_is_asked_to_end() {
    for (key, asked) in [("stop_signal = 'INT'", "signal 2"), ("stop_input = '/stop'", "/stop")] {
        let computer = with_profile(&format!("{SLOW}\n{key}"));
        let mut host = host_alone(&computer);
        host.type_line("quit");
        assert_eq!((host.exit_status(), world(&computer)), (0, format!("{asked}\nsaved\n")));
    }
}

#[test]
fn a_game_is_killed_only_past_its_time_or_by_force_quit() {
    let stubborn = "host = [TOY, 'serve', '{port}', 'save=200']";
    let impatient = with_profile(&format!("{stubborn}\nstop_seconds = 1"));
    let mut host = host_alone(&impatient);
    host.type_line("quit");
    host.expect_notice("raise `stop_seconds`");
    assert_eq!(host.exit_status(), 0);

    let patient = with_profile(&format!("{stubborn}\nstop_seconds = 3600"));
    let mut host = host_alone(&patient);
    host.type_line("quit");
    host.expect(json!({ "event": "closing", "seconds": 3600 }));
    host.type_line("force-quit");
    assert_eq!(host.exit_status(), 0);

    for computer in [&impatient, &patient] {
        assert_eq!(world(computer), "signal 15\n");
        #[cfg(target_os = "linux")]
        assert_none_is_running(computer);
    }
}

#[test]
fn a_killed_partylines_game_is_asked_to_end_and_the_next_round_waits_for_it() {
    let by_input = format!("{SLOW}\nstop_input = '/stop'");
    let detached = r#"host = ['sh', '-c', 'setsid --fork "$0" serve $1 save=3 >/dev/null 2>&1', TOY, '{port}']"#;
    let cases = [(SLOW, "signal 15"), (&by_input, "/stop"), (detached, "signal 15")];
    for (profile, asked) in cases.into_iter().take(if cfg!(target_os = "linux") { 3 } else { 2 }) {
        let computer = with_profile(profile);
        drop(host_alone(&computer));

        let mut host = host_alone(&computer);
        assert_eq!(world(&computer), format!("{asked}\nsaved\n"));
        host.type_line("quit");
        assert_eq!(host.exit_status(), 0);
    }
}

#[test]
fn all_that_a_game_sent_before_it_ended_arrives() {
    let computer = with_profile("host = [TOY, 'send', '{port}']");
    let profile = computer.home().join("games/toy.toml");
    fs::write(&profile, fs::read_to_string(&profile).unwrap().replace("UDP", "TCP")).unwrap();
    let (mut host, invite) =
        computer.host(&["--game", "toy", "--start-at", "2", "--emulate", "rtt=400"]);
    let mut guest = computer.start(&["join", &invite]);
    let address = guest.expect(json!({ "event": "game_address" }))["ports"]["game"].take();

    let mut download = TcpStream::connect(address.as_str().unwrap()).unwrap();
    download.set_read_timeout(Some(Duration::from_secs(90))).unwrap();
    assert_eq!(std::io::copy(&mut download, &mut std::io::sink()).unwrap(), 1 << 20);
    drop(download);
    host.expect(json!({ "event": "round_ended" }));
}
