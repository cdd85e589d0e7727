//! The debug log says why a join failed, and holds no secret.

use std::{fs, io::BufRead, process::Stdio};

use serde_json::Value;

use crate::support::*;

#[test]
fn both_logs_say_why_a_join_was_refused() {
    let here = Computer::new();
    let there = Computer::new();
    let host_log = here.home().join("host.log");
    let mut host = here
        .command(&["host", "--headless", "--json", "--port", "0", "--for", "120"])
        .args(["--password", "right-horse"])
        .env("PARTYLINE_LOG", "partyline=debug")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(fs::File::create(&host_log).unwrap())
        .spawn()
        .unwrap();

    let invite = std::io::BufReader::new(host.stdout.as_mut().unwrap())
        .lines()
        .map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap())
        .find_map(|event| event["invite"].as_str().map(String::from))
        .unwrap();

    let guest = there
        .command(&["join", &invite, "--headless", "--name", "Bo", "--password", "wrong-horse"])
        .env("PARTYLINE_LOG", "partyline=debug")
        .output()
        .unwrap();
    std::io::Write::write_all(host.stdin.as_mut().unwrap(), b"password=typed-horse\nquit\n")
        .unwrap();
    assert!(host.wait().unwrap().success());

    let host_log = fs::read_to_string(host_log).unwrap();
    let guest_log = String::from_utf8(guest.stderr).unwrap();
    assert!(host_log.contains("got a hello name=Bo"), "{host_log}");
    for log in [host_log, guest_log] {
        let is_the_cause = |line: &str| {
            ["peer{", "address=", "That password is wrong"].iter().all(|part| line.contains(part))
        };
        assert!(log.lines().any(is_the_cause), "{log}");
        assert!(!log.contains("-horse") && !log.contains("partyline://"), "{log}");
    }
}
