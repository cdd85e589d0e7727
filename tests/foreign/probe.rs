//! The probe's examples in C and in C#.

use std::process::Stdio;

use super::*;
use crate::networks::{Cable, HOST};

/// Has an observer watch the C example, which `game` starts.
fn observe(game: impl FnOnce(&Path) -> Command, interface: &str, observer: &Computer) {
    let program = observer.home().join("game");
    compile("c/game.c", &program, &[]);
    let mut command = game(&program);
    command.args(["game.plcap", interface]).current_dir(observer.home());

    let mut game = Running(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
    let invite = line_with(game.0.stdout.as_mut().unwrap(), "partyline:");
    let mut watching = observer.start(&["observe", &invite, "--record", "seen.plcap"]);
    watching.expect(json!({ "event": "observing" }));

    // The invite is no seat.
    assert!(!observer.run(&["join", &invite, "--headless", "--for", "60"]).status.success());

    drop(game.0.stdin.take());
    assert!(game.0.wait().unwrap().success());
    watching.exit_status();

    for file in ["game.plcap", "seen.plcap"] {
        let report = report(observer, file);
        let fields: Vec<_> = report["fields"]
            .as_array()
            .unwrap()
            .iter()
            .map(|field| (field["path"].as_str().unwrap(), field["bytes"].as_u64().unwrap()))
            .collect();
        let peer = &report["peers"][0];

        assert_eq!(
            ["snapshot", "input"].map(|name| &row(&report, name)["count"]),
            [180, 180],
            "{file}"
        );
        assert_eq!([&report["udp_bytes"], &row(&report, "message")["bytes"]], [180 * 62, 180 * 16]);
        assert_eq!(
            fields,
            [("position", 180 * 24), ("(not described)", 180 * 12), ("health", 180 * 4)]
        );
        assert_eq!(
            [&peer["name"], &peer["loss_out_percent"], &peer["loss_in_percent"]],
            [&json!("Bo"), &json!(1.5), &Value::Null]
        );
        assert_eq!(
            [&report["battles"][0]["name"], &report["battles"][0]["outcome"]],
            ["Cave troll", "Won"]
        );
        assert_eq!(report["peers"].as_array().unwrap().len(), 1);
    }
}

#[test]
fn a_c_program_writes_a_capture_and_is_observed_by_invite() {
    observe(|program| Command::new(program), "lo", &Computer::new());
}

#[test]
#[ignore = "needs root"]
fn a_c_program_is_observed_from_another_machine() {
    let (cable, [_, there]) = Cable::new("probe");
    cable.plug_in_with_ipv4();
    observe(|program| cable.command(HOST, program), "lan", &there);
}

#[test]
fn the_probe_admits_nobody_without_the_invite() {
    let computer = Computer::new();
    let program = computer.home().join("game");
    compile("c/game.c", &program, &[]);

    let mut command = Command::new(program);
    command.args(["game.plcap", "lo"]).current_dir(computer.home());
    let mut game = Running(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
    let invite: partyline_net::Target =
        line_with(game.0.stdout.as_mut().unwrap(), "partyline:").parse().unwrap();
    let address = invite.to_string();

    let output = computer.run(&["observe", &address, "--headless", "--for", "60"]);
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(!output.status.success() && said.contains("invite"), "{address}: {said}");
}

#[test]
fn a_c_sharp_program_writes_a_capture() {
    let computer = Computer::new();
    let sources = ["Game.cs", "Probe.cs"].map(|file| format!("{PROBE}/examples/csharp/{file}"));
    let search = format!(
        "{}:{}",
        library_folder().display(),
        std::env::var("LD_LIBRARY_PATH").unwrap_or_default()
    );

    succeed(Command::new("mcs").args(sources).arg("-out:Game.exe").current_dir(computer.home()));
    succeed(
        Command::new("mono")
            .args(["Game.exe", "run.plcap"])
            .env("LD_LIBRARY_PATH", search)
            .current_dir(computer.home()),
    );

    let report = report(&computer, "run.plcap");
    assert_eq!([&row(&report, "MoveServerRpc")["count"], &report["udp_bytes"]], [120, 120 * 18]);
    assert_eq!(report["peers"][0]["name"], "Zoë");
}
