//! A game with no private LAN, which listens on every address, and a stranger on the host's network.

use super::*;
use crate::networks::{Cable, GUEST};

const PORT: u16 = 4534;

fn start_round(
    test: &str,
    network: &str,
    protocol: &str,
    at: &str,
) -> (Cable, Process, [Computer; 2]) {
    let (cable, computers) = Cable::new(test);
    cable.plug_in_with_ipv4();

    let mode = if protocol == "udp" { "serve" } else { "send" };
    let commands = format!(
        "network = '{network}'\nlate_join = true\nhost = [TOY, '{mode}', '{{port}}', 'at={at}']"
    );
    let ports = format!("[[ports]]\nprotocol = '{protocol}'\nnumber = {PORT}");
    let computers = computers.map(|computer| install(computer, &commands, &ports));
    let (host, _) = computers[0].host(&["--game", "toy", "--start-at", "1"]);
    (cable, host, computers)
}

/// Whether a call from the other machine is answered. If not, it has to be refused.
fn is_answered(cable: &Cable, protocol: &str, address: &str) -> bool {
    let greeting = if protocol == "udp" { "printf hi >&3 && " } else { "" };
    let script = format!("exec 3<>/dev/{protocol}/{address}/{PORT} && {greeting}head -c1 <&3");
    let output =
        cable.command(GUEST, "timeout").args(["60", "bash", "-c", &script]).output().unwrap();

    let is_refused = String::from_utf8_lossy(&output.stderr).contains("refused");
    assert_ne!(output.status.success(), is_refused, "{output:?}");
    !is_refused
}

#[test]
#[ignore = "needs network namespaces"]
fn a_stranger_is_refused_and_a_guest_on_the_same_machine_gets_through() {
    for (protocol, at) in [("udp", "0.0.0.0"), ("tcp", "0.0.0.0"), ("udp", "[::]"), ("tcp", "[::]")]
    {
        let (cable, host, [_, there]) = &mut start_round("fence", "ports", protocol, at);
        host.expect(stands(0, "playing"));
        assert!(!is_answered(cable, protocol, "192.0.2.1"), "{protocol} at {at}");

        let mut guest = there.join(&[]);
        guest.expect(json!({ "event": "game_address" }));
        assert!(is_answered(cable, protocol, "127.0.0.1"), "{protocol} at {at}");
    }
}

#[test]
#[ignore = "needs network namespaces"]
fn a_profile_can_leave_its_game_open() {
    for at in ["0.0.0.0", "192.0.2.1"] {
        let (cable, mut host, _computers) = start_round("open", "open", "udp", at);
        host.expect(stands(0, "playing"));
        assert!(is_answered(&cable, "udp", "192.0.2.1"), "{at}");
    }
}

#[test]
#[ignore = "needs network namespaces"]
fn a_game_that_listens_only_on_the_hosts_network_is_not_played() {
    let (_cable, mut host, _computers) = start_round("unfenced", "ports", "udp", "192.0.2.1");
    host.expect(
        json!({ "event": "launch", "standing": "failed", "message": "could not be closed" }),
    );
}
