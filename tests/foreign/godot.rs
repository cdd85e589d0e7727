//! The Godot example's own counts, beside those from a packet capture, the launcher and the probe.

use std::{collections::BTreeMap, process::Stdio};

use nix::{sys::signal, unistd::Pid};

use super::*;
use crate::networks::{Cable, GUEST, HOST};

const GODOT: &str = "godot3-server";

/// Godot writes into a project's folder.
fn copy_the_game(computer: &Computer) -> String {
    let copy = computer.home().join("orchard");
    succeed(Command::new("cp").arg("-r").arg(format!("{PROBE}/examples/godot")).arg(&copy));
    copy.to_str().unwrap().into()
}

/// Checks each call that reached one end, by that end's own counters.
#[track_caller]
fn assert_counts_agree(counts: &Path, report: &Value, names: &[&str]) {
    let counts: BTreeMap<String, u64> =
        serde_json::from_slice(&std::fs::read(counts).unwrap()).unwrap();

    for name in names {
        assert_eq!(row(report, name)["count"], counts[*name], "{name} in {}", report["socket"]);
    }
}

const TO_THE_HOST: [&str; 3] = ["walk", "pick", "chat"];
const TO_THE_GUEST: [&str; 4] = ["apples", "score", "terrain", "ripeness"];

fn start_capturing(cable: &Cable, home: &Path, command: &[&str], ready: &str) -> Running {
    let mut tool = cable.command(HOST, command[0]);
    let mut tool =
        Running(tool.args(&command[1..]).current_dir(home).stderr(Stdio::piped()).spawn().unwrap());
    line_with(tool.0.stderr.as_mut().unwrap(), ready);
    tool
}

/// How many packets tshark finds on the game's port, and their payload.
fn totals_by_tshark(file: &Path) -> [u64; 2] {
    let lengths = succeed(
        Command::new("tshark")
            .args([
                "-n",
                "-Y",
                "udp.port == 7777 && !icmp",
                "-T",
                "fields",
                "-e",
                "udp.length",
                "-r",
            ])
            .arg(file),
    );
    let payloads: Vec<_> =
        lengths.lines().map(|length| length.parse::<u64>().unwrap() - 8).collect();
    [payloads.len() as u64, payloads.iter().sum()]
}

#[test]
#[ignore = "needs root"]
fn tcpdump_dumpcap_and_the_probe_give_the_games_own_counts() {
    let (cable, [here, _]) = Cable::new("godot");
    cable.plug_in_with_ipv4();
    // Godot's packets are larger than this, and so go in IP fragments.
    succeed(cable.command(HOST, "ip").args(["link", "set", "lan", "mtu", "1280"]));

    let home = here.home();
    let game = copy_the_game(&here);
    let headers =
        std::env::var("PARTYLINE_GODOT_HEADERS").expect("./dev test fetches Godot's headers");
    compile(
        "godot/godot_probe.c",
        &home.join("orchard/libgodot_probe.so"),
        &["-shared", "-fPIC", "-isystem", &headers],
    );

    let tools = [
        start_capturing(
            &cable,
            home,
            &[
                "tcpdump",
                "-i",
                "any",
                "-Z",
                "root",
                "--immediate-mode",
                "-s",
                "2000",
                "-w",
                "any.pcap",
            ],
            "listening on",
        ),
        start_capturing(&cable, home, &["dumpcap", "-q", "-i", "lan", "-w", "lan.pcapng"], "File:"),
    ];
    let games = [(HOST, "host", "--serve=7777"), (GUEST, "guest", "--visit=192.0.2.1:7777")].map(
        |(end, name, role)| {
            let files = ["counts", "probe"]
                .map(|option| format!("--{option}={}/{name}.{option}", home.display()));
            let mut godot = cable.command(end, "timeout");
            Running(
                godot
                    .args(["120", GODOT, "--path", &game, role])
                    .args(files)
                    .env("HOME", home)
                    .stdout(Stdio::null())
                    .spawn()
                    .unwrap(),
            )
        },
    );

    for mut game in games {
        assert!(game.0.wait().unwrap().success());
    }
    for mut tool in tools {
        signal::kill(Pid::from_raw(tool.0.id().cast_signed()), signal::SIGINT).unwrap();
        tool.0.wait().unwrap();
    }

    for file in ["any.pcap", "lan.pcapng"] {
        let report = report(&here, file);
        assert_counts_agree(&home.join("host.counts"), &report, &TO_THE_HOST);
        assert_counts_agree(&home.join("guest.counts"), &report, &TO_THE_GUEST);
        assert_eq!([&report["packets"], &report["udp_bytes"]], totals_by_tshark(&home.join(file)));
        assert_eq!(
            report["advice"]
                .as_array()
                .unwrap()
                .iter()
                .filter(|advice| advice["kind"] != "pauses")
                .count(),
            0
        );
    }

    assert_counts_agree(&home.join("host.counts"), &report(&here, "host.probe"), &TO_THE_HOST);
    assert_counts_agree(&home.join("guest.counts"), &report(&here, "guest.probe"), &TO_THE_GUEST);
}

fn launch_on(network: &str, emulation: &str) {
    let (cable, computers) = Cable::new(&format!("godot-{network}"));
    cable.plug_in_with_ipv4();

    for computer in &computers {
        let home = computer.home().display();
        let command =
            format!("'{GODOT}', '--path', '{}', '--counts={home}/counts'", copy_the_game(computer));
        let profile = format!(
            "id = 'orchard'\nnetwork = '{network}'\nhost = [{command}, '--serve={{port}}']\nguest = [{command}, '--visit={{address}}']\n\
             env = {{ HOME = '{home}' }}\n[[ports]]\nprotocol = 'udp'"
        );
        std::fs::create_dir(computer.home().join("games")).unwrap();
        std::fs::write(computer.home().join("games/orchard.toml"), profile).unwrap();
    }

    let [here, there] = &computers;
    let (mut host, invite) = here.host(&[
        "--game",
        "orchard",
        "--start-at",
        "2",
        "--emulate",
        emulation,
        "--record",
        "run.plcap",
    ]);
    let mut guest = there.join(&[&invite, "--record", "run.plcap"]);
    guest.expect(json!({ "event": "round_ended" }));
    host.type_line("quit");
    assert_eq!((host.exit_status(), guest.exit_status()), (0, 0));

    for (computer, names) in [(here, &TO_THE_HOST[..]), (there, &TO_THE_GUEST)] {
        assert_counts_agree(&computer.home().join("counts"), &report(computer, "run.plcap"), names);

        let all = computer.run(&["export", "run.plcap", "--format", "jsonl"]).stdout;
        assert!(!String::from_utf8(all).unwrap().contains("Over here"), "a payload was recorded");
    }
}

#[test]
#[ignore = "needs root"]
fn the_launcher_gives_the_games_own_counts_on_a_bad_link() {
    launch_on("ports", "bad");
}

#[test]
#[ignore = "needs root"]
fn the_launcher_gives_them_on_a_private_lan_too() {
    launch_on("private", "average");
}
