//! Launching another program from the lobby. The game is `toy_game`.

#[cfg(unix)]
mod closing;
#[cfg(target_os = "linux")]
mod fence;
mod party;
#[cfg(target_os = "linux")]
mod private_lan;
#[cfg(target_os = "linux")]
mod watching;
#[cfg(windows)]
mod windows;
#[cfg(target_os = "linux")]
mod worlds;

use std::{net::UdpSocket, path::PathBuf, process::Command, sync::LazyLock, time::Duration};

use crate::support::*;

pub static TOY: LazyLock<PathBuf> = LazyLock::new(|| {
    // Under Wine there is no compiler to run, and cargo has built it as an example.
    if let Some(program) = std::env::var_os("PARTYLINE_TOY_GAME").filter(|_| cfg!(windows)) {
        return program.into();
    }

    let name = format!("toy game {}{}", std::process::id(), std::env::consts::EXE_SUFFIX);
    let program = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name);
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/toy_game.rs");
    assert!(
        Command::new("rustc")
            .args(["--edition=2024", "-Cstrip=symbols", source, "-o"])
            .arg(&program)
            .status()
            .unwrap()
            .success()
    );
    program
});

/// `TOY` in the commands stands for the program.
fn with_profile(commands: &str) -> Computer {
    with_tables(
        commands,
        "[[ports]]\nprotocol = 'UDP'\n[[options]]\nname = 'map'\nvalues = ['town', 'cave']",
    )
}

fn with_tables(commands: &str, tables: &str) -> Computer {
    install(Computer::new(), commands, tables)
}

fn install(computer: Computer, commands: &str, tables: &str) -> Computer {
    let rest = format!("folder = '..'\n{tables}");
    let text =
        format!("id = 'toy'\n{}\n{rest}", commands.replace("TOY", &format!("'{}'", TOY.display())));
    std::fs::create_dir(computer.home().join("games")).unwrap();
    std::fs::write(computer.home().join("games/toy.toml"), text).unwrap();
    computer
}

const USUAL: &str = "host = [TOY, 'serve', '{port}', '{players}', '{option.map}']\nguest = [TOY, 'visit', '{port}', '{name}', '{option.map}']";

fn launches(computer: &Computer) -> Vec<String> {
    lines_of(computer, "launches.txt")
}

fn lines_of(computer: &Computer, file: &str) -> Vec<String> {
    std::fs::read_to_string(computer.home().join(file))
        .unwrap_or_default()
        .lines()
        .map(Into::into)
        .collect()
}

pub fn stands(slot: u8, standing: &str) -> Value {
    json!({ "event": "launch", "slot": slot, "standing": standing })
}

/// Talks to the host's game as a guest's would, and gives the socket.
fn echo_through(guest: &mut Process) -> UdpSocket {
    let address = guest.expect(json!({ "event": "game_address" }))["ports"]["game"].clone();
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket
        .connect(address.as_str().unwrap())
        .and_then(|()| socket.set_read_timeout(Some(Duration::from_secs(60))))
        .unwrap();

    socket.send(b"echo").unwrap();
    assert_eq!(socket.recv(&mut [0; 9]).unwrap(), 4);
    socket
}

#[cfg(target_os = "linux")]
fn running_games(computer: &Computer) -> Vec<String> {
    let is_running = |launch: &String| {
        let process = launch.split(' ').next().unwrap();
        let state = std::fs::read_to_string(format!("/proc/{process}/stat")).unwrap_or_default();
        state.contains("toy game") && !state.contains(") Z")
    };
    launches(computer).into_iter().filter(is_running).collect()
}

#[cfg(target_os = "linux")]
fn assert_none_is_running(computer: &Computer) {
    assert_eq!(running_games(computer), [""; 0]);
}

#[test]
fn a_round_that_starts_at_once_has_the_options_of_the_command_line() {
    let computer = with_profile(USUAL);
    let (mut host, _) = computer.host(&["--game", "toy", "--start-at", "1", "--map", "cave"]);
    host.expect(stands(0, "playing"));
    assert!(launches(&computer)[0].contains("cave"), "{:?}", launches(&computer));
}

#[test]
fn a_round_is_played_and_another_follows_and_leaving_ends_the_games() {
    let here = with_profile(USUAL);
    let there = with_profile(USUAL);
    let (mut host, invite) =
        here.host(&["--game", "toy", "--start-at", "2", "--map", "CAVE", "--record", "toy.plcap"]);
    assert_eq!(there.json(&["ping", &invite])[0]["joinable"], true);
    let mut guest = there.start(&["join", "--label", &here.label(), "--name=-x; {port}"]);
    let game = echo_through(&mut guest);
    host.expect(stands(0, "playing"));
    host.expect(stands(1, "playing"));
    game.send(b"quit").unwrap();
    guest.expect(json!({ "event": "round_ended", "round": 1 }));
    assert_eq!(guest.status()["playing"], false);

    for line in ["option map town", "start"] {
        host.type_line(line);
    }

    guest.expect(json!({ "event": "round_began", "round": 2 }));
    guest.expect(stands(1, "playing"));
    guest.type_line("walk 1 0 1");
    guest.expect(json!({ "event": "error", "message": "not a command of the game" }));
    guest.until(|_| launches(&there).len() == 2);
    host.type_line("quit");
    assert_eq!((host.exit_status(), guest.exit_status()), (0, 0));
    assert!(launches(&here)[0].ends_with(r#""2", "cave"] None"#), "{:?}", launches(&here));

    assert!(
        launches(&there)[1].ends_with(r#""_x; {port}", "town"] None"#),
        "{:?}",
        launches(&there)
    );

    #[cfg(target_os = "linux")]
    for computer in [&here, &there] {
        assert_none_is_running(computer);
    }

    let report = here.json(&["report", "toy.plcap"]).remove(0);
    let rows = report["rows"].as_array().unwrap();
    assert!(rows.iter().any(|row| row["name"] == "game"
        && row["kind"] == "port"
        && row["bytes"].as_u64() > Some(0)));
    assert_eq!(
        rows.iter().filter_map(|row| row["bytes"].as_u64()).sum::<u64>(),
        report["udp_bytes"]
    );
    assert_eq!(report["ports"][0]["received"]["largest_bytes"], 5);
}

#[test]
fn a_failed_launch_shows_everyone_the_cause_and_the_output_only_once_it_is_shared() {
    let here = with_profile("host = [TOY, 'crash', '{port}']");
    let there = with_profile(USUAL);
    let (mut host, invite) = here.host(&["--game", "toy", "--start-at", "2"]);
    let mut guest = there.join(&[&invite]);
    let failure = guest.expect(stands(0, "failed"));
    assert!(
        failure["message"].as_str().unwrap().contains("ended with status 1 before it listened")
    );
    assert_eq!(failure["output"], json!([]));
    assert_eq!(host.expect(stands(0, "failed"))["output"][0], "loading");
    host.expect(json!({ "event": "round_ended" }));

    host.type_line("share-output");
    let shared = guest.expect(stands(0, "failed"));
    assert_eq!(shared["output"][0], "loading");
    assert!(shared["output"][1].as_str().unwrap().contains("no such map"));
    assert_eq!(
        (host.status()["playing"].as_bool(), launches(&here).len(), launches(&there).len()),
        (Some(false), 1, 0)
    );
}

#[test]
fn a_guest_who_is_not_ready_has_no_program_started() {
    let profile = format!("{USUAL}\nlate_join = true");
    let here = with_profile(&profile);
    let there = with_profile(&profile);
    let (mut host, invite) = here.host(&["--game", "toy"]);
    let mut guest = there.join(&[&invite]);
    host.until(|status| status["players"][1]["ready"] == true);
    guest.type_line("ready off");
    host.until(|status| status["players"][1]["ready"] == false);

    host.type_line("start");
    guest.expect(stands(0, "playing"));
    guest.type_line("wait 1");
    guest.status();
    assert_eq!(launches(&there), [""; 0]);

    guest.type_line("ready on");
    guest.expect(stands(1, "playing"));
    host.type_line("quit");
    assert_eq!((host.exit_status(), guest.exit_status(), launches(&there).len()), (0, 0, 1));
}

#[test]
fn a_launcher_hands_over_and_a_late_guest_joins_from_the_games_menu() {
    let computer = with_profile("host = [TOY, 'hand-over', '{port}']\nlate_join = true");
    let (mut host, invite) = computer.host(&["--game", "toy", "--start-at", "1"]);
    host.expect(stands(0, "playing"));

    let mut guest = computer.start(&["join", &invite]);
    echo_through(&mut guest);
    guest.type_line("stop-game");
    host.expect(stands(1, "out"));
    guest.type_line("relaunch");
    echo_through(&mut guest).send(b"quit").unwrap();
    host.expect(json!({ "event": "round_ended" }));
    host.type_line("start");
    host.expect(stands(0, "playing"));
    host.type_line("quit");
    assert_eq!(host.exit_status(), 0);
    #[cfg(target_os = "linux")]
    assert_none_is_running(&computer);
}

#[test]
fn a_dedicated_server_outlives_a_crash_of_the_hosts_own_copy() {
    let computer = with_profile(
        "host = [TOY, 'serve', '{port}']\nguest = [TOY, 'crash', '{port}']\ndedicated = true",
    );
    let (mut host, _) = computer.host(&["--game", "toy", "--start-at", "1"]);
    assert!(
        host.expect(stands(0, "failed"))["message"].as_str().unwrap().contains("server goes on")
    );
    host.type_line("relaunch");
    host.expect(stands(0, "failed"));
    assert_eq!(launches(&computer).len(), 3);
    assert!(!host.seen.iter().any(|line| line["event"] == "round_ended"));
    host.type_line("quit");
    assert_eq!(host.exit_status(), 0);
}

#[test]
fn a_guest_runs_only_what_its_own_profile_allows() {
    let here = with_profile(USUAL);
    let uninstalled = with_profile("host = ['x', '{port}']\nguest = ['nowhere/x']");
    let (mut host, invite) = here.host(&["--game", "toy", "--option", "map=cave"]);
    let _lacking = uninstalled.join(&[&invite]);
    host.expect(stands(1, "missing"));

    let stricter = with_profile(USUAL);
    let file = stricter.home().join("games/toy.toml");
    std::fs::write(&file, std::fs::read_to_string(&file).unwrap().replace(", 'cave'", "")).unwrap();
    let _strict = stricter.join(&[&invite]);
    host.expect(json!({ "event": "player_joined", "slot": 2 }));
    host.type_line("start");
    assert!(
        host.expect(stands(2, "failed"))["message"].as_str().unwrap().contains("no value `cave`")
    );
    assert!(launches(&stricter).is_empty() && launches(&here)[0].contains(r#""2", "cave""#));
    host.type_line("quit");
    assert_eq!(host.exit_status(), 0);
}

#[test]
fn the_built_in_profiles_load_beside_one_with_a_mistake() {
    let computer = with_profile("host = 'toy'");
    let output = computer.run(&["host", "--headless", "--game", "toy"]);
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(
        message.contains("The profiles are: armagetron, bzflag, freeciv, freedoom, ")
            && message.contains("toy.toml, line 2: "),
        "{message}"
    );
    assert_eq!(output.status.code(), Some(2));
}
