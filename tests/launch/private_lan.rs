//! Games in real network namespaces. Most need the use of `/dev/net/tun`, which containers keep for
//! root, so they are ignored by default; `./dev test` runs them where it can.

use super::*;

const PRIVATE: &str = "network = 'private'";

fn without_a_private_lan(computer: Computer) -> Computer {
    computer.with_variable("PARTYLINE_PRIVATE_LAN", "off")
}

fn finish(mut host: Process) {
    host.type_line("quit");
    assert_eq!(host.exit_status(), 0);
}

#[test]
#[ignore = "needs root"]
fn a_game_finds_its_host_by_broadcast_with_no_ports_declared_and_nobody_else_reaches_it() {
    let commands = format!(
        "{PRIVATE}\nhost = [TOY, 'serve', '4534', 'at=0.0.0.0', 'ready=0']\nready_text = 'Now open'
        guest = [TOY, 'visit', '4534', 'at=255.255.255.255']"
    );
    let [here, there] = [(); 2].map(|()| with_tables(&commands, ""));
    let (mut host, invite) =
        here.host(&["--game", "toy", "--start-at", "2", "--record", "lan.plcap"]);
    let mut guest = there.start(&["join", &invite]);
    guest.expect(json!({ "event": "private_lan", "address": "10.77.0.2", "host": "10.77.0.1" }));
    host.expect(stands(1, "playing"));
    guest.until(|_| lines_of(&there, "heard.txt") == ["10.77.0.1"]);
    assert_eq!(lines_of(&here, "heard.txt"), ["10.77.0.2"]);

    let stranger = UdpSocket::bind("127.0.0.1:0").unwrap();
    stranger.connect("127.0.0.1:4534").and_then(|()| stranger.send(b"me too")).unwrap();
    assert_eq!(stranger.recv(&mut [0]).unwrap_err().kind(), std::io::ErrorKind::ConnectionRefused);

    finish(host);
    let report = here.json(&["report", "lan.plcap"]).remove(0);
    assert_eq!(report["ports"][0]["name"], "UDP 4534");
    assert_eq!(report["ports"][0]["received"]["largest_bytes"], 5);
}

#[test]
#[ignore = "needs root"]
fn guests_run_programs_with_no_profile_and_reach_each_other_but_not_the_internet() {
    let [here, first, second] = [(); 3].map(|()| Computer::new());
    let (mut host, invite) = here.host(&["--game", "lan", "--start-at", "3"]);
    let [mut bo, mut cy] = [&first, &second].map(|computer| computer.join(&[&invite]));
    for guest in [&mut bo, &mut cy] {
        guest.expect(json!({ "event": "private_lan" }));
    }

    // A program found on the path starts where Partyline did, which is the computer's home.
    let run = |arguments: &str| format!("run env \"{}\" {arguments}", TOY.display());
    bo.type_line(&run("send 7000 at=10.77.0.2"));
    bo.until(|_| {
        let Some(launch) = launches(&first).pop() else { return false };
        let table = format!("/proc/{}/net/tcp", launch.split(' ').next().unwrap());
        std::fs::read_to_string(table).unwrap().contains(&format!(":{:X} ", 7000))
    });
    cy.type_line(&run("fetch 7000 at=10.77.0.2"));
    cy.until(|_| lines_of(&second, "heard.txt") == ["1048576"]);

    cy.type_line(&run("fetch 80 at=192.0.2.1"));
    cy.expect_notice("NetworkUnreachable");
    assert!(cy.status()["text"].as_str().unwrap().contains("a private LAN has no internet"));
    cy.type_line("run no-such-program");
    cy.expect(json!({ "event": "error", "message": "no-such-program was not found" }));

    host.type_line(&run("serve 7000 save=1"));
    host.until(|_| launches(&here).len() == 1);
    finish(host);
    assert_eq!(lines_of(&here, "world.txt"), ["signal 15", "saved"]);
}

#[test]
#[ignore = "needs root"]
fn a_profile_with_ports_works_in_a_mixed_party_whoever_hosts() {
    let commands = format!(
        "{PRIVATE}\nhost = [TOY, 'serve', '{{port}}', 'at={{host}}']\nguest = [TOY, 'visit', '{{port}}', 'at={{host}}']"
    );
    for is_host_private in [true, false] {
        let [here, private, other] = [(); 3].map(|()| with_profile(&commands));
        let here = if is_host_private { here } else { without_a_private_lan(here) };
        let other = without_a_private_lan(other);
        let (host, invite) = here.host(&["--game", "toy", "--start-at", "3"]);
        let mut guests = [&private, &other].map(|computer| computer.join(&[&invite]));
        for (slot, guest) in (1..).zip(&mut guests) {
            guest.expect(stands(slot, "playing"));
        }

        let heard = lines_of(&here, "heard.txt");
        let on_the_lan = heard.iter().filter(|ip| *ip == "10.77.0.2").count();
        assert_eq!((heard.len(), on_the_lan), (2, usize::from(is_host_private)), "{heard:?}");
        finish(host);
    }
}

#[test]
#[ignore = "needs root"]
fn a_guest_who_can_have_no_private_lan_is_told_why_before_the_start() {
    let here = Computer::new();
    let there = without_a_private_lan(Computer::new());
    let (mut host, invite) = here.host(&["--game", "lan"]);
    let mut guest = there.start(&["join", &invite]);
    guest.expect_notice(
        "needs a private LAN, which this machine cannot have. PARTYLINE_PRIVATE_LAN is off",
    );
    host.expect(stands(1, "no_lan"));
    assert_eq!(host.status()["players"][1]["has_game"], false);
}

#[test]
#[ignore = "needs root"]
fn a_server_that_listens_on_loopback_alone_is_explained() {
    let computer = with_profile(&format!("{PRIVATE}\nhost = [TOY, 'serve', '{{port}}']"));
    let (mut host, _) = computer.host(&["--game", "toy", "--start-at", "1"]);
    assert!(host.expect(stands(0, "failed"))["message"].as_str().unwrap().contains("put `{host}`"));
}

#[test]
fn a_host_who_can_have_none_is_refused_a_game_that_needs_one() {
    let output =
        without_a_private_lan(Computer::new()).run(&["host", "--headless", "--game", "lan"]);
    assert!(String::from_utf8_lossy(&output.stderr).contains("needs a private LAN"), "{output:?}");
}
