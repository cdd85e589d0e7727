//! Two machines with real interfaces, in network namespaces. These need root and `ip`, so they are
//! ignored by default; `./dev test` runs them where it can.

use std::process::Command;

use crate::support::*;

/// Two namespaces joined by a cable, whose ends are both called `lan`. It starts unplugged.
pub struct Cable([String; 2]);

pub const HOST: usize = 0;
pub const GUEST: usize = 1;

fn ip(arguments: &str) {
    let output = Command::new("ip").args(arguments.split(' ')).output().unwrap();
    assert!(output.status.success(), "ip {arguments}: {output:?}");
}

impl Cable {
    pub fn new(test: &str) -> (Self, [Computer; 2]) {
        let cable = Self(
            ["host", "guest"].map(|end| format!("partyline-{}-{test}-{end}", std::process::id())),
        );
        for name in &cable.0 {
            ip(&format!("netns add {name}"));
        }

        cable.both("link set lo up");
        cable.at(HOST, &format!("link add lan type veth peer name lan netns {}", cable.0[GUEST]));

        let computers = cable.0.each_ref().map(|name| Computer::in_namespace(name));
        (cable, computers)
    }

    fn at(&self, end: usize, arguments: &str) {
        ip(&format!("-n {} {arguments}", self.0[end]));
    }

    fn both(&self, arguments: &str) {
        for end in [HOST, GUEST] {
            self.at(end, arguments);
        }
    }

    /// Runs another program at one end.
    pub fn command(&self, end: usize, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new("ip");
        command.args(["netns", "exec", &self.0[end]]).arg(program);
        command
    }

    pub fn plug_in_with_ipv4(&self) {
        self.at(HOST, "address add 192.0.2.1/24 dev lan");
        self.at(GUEST, "address add 192.0.2.2/24 dev lan");
        self.both("link set lan up");
    }
}

impl Drop for Cable {
    fn drop(&mut self) {
        for name in &self.0 {
            Command::new("ip").args(["netns", "delete", name]).status().ok();
        }
    }
}

#[test]
#[ignore = "needs network namespaces"]
fn a_virtual_adapter_and_a_second_address_do_not_get_in_the_way() {
    let (cable, [here, there]) = Cable::new("adapters");
    for step in [
        "link add docker0 type veth peer name docker1",
        "address add 10.9.9.1/24 dev docker0",
        "link set docker0 up",
        "link set docker1 up",
    ] {
        cable.at(HOST, step);
    }

    cable.plug_in_with_ipv4();
    cable.at(HOST, "address add 192.0.2.77/24 dev lan");

    let (mut host, invite) = here.host(&[]);
    let second_address = format!("192.0.2.77:{}", host.seen.last().unwrap()["port"]);
    let mut guests = [there.join(&[]), there.join(&[&invite]), there.join(&[&second_address])];
    assert_hashes_agree(&mut host, &mut guests.each_mut());
}

#[test]
#[ignore = "needs network namespaces"]
fn link_local_ipv6_is_enough_and_discovery_starts_when_the_network_does() {
    let (cable, [here, there]) = Cable::new("ipv6");
    let (mut host, _) = here.host(&[]);
    let mut guest = there.start(&["join"]);
    guest.expect(json!({ "state": "searching" }));
    cable.both("link set lan up");
    guest.expect(json!({ "event": "joined" }));
    assert_hashes_agree(&mut host, &mut [&mut guest]);
}

#[test]
#[ignore = "needs network namespaces"]
fn a_partition_and_new_addresses_on_both_sides_are_recovered_from() {
    let (cable, [here, there]) = Cable::new("partition");
    cable.both("link set lan addrgenmode none");
    cable.plug_in_with_ipv4();
    let (mut host, _) = here.host(&[]);
    let mut guest = there.join(&[]);

    cable.at(GUEST, "link set lan down");
    guest.type_line("switch-leader");
    guest.expect(json!({ "state": "reconnecting" }));
    cable.at(GUEST, "link set lan up");
    guest.expect(json!({ "event": "joined", "slot": 1 }));
    host.until_text("led by Brock");

    for (end, address, leader) in [(GUEST, "192.0.2.20", "Isla"), (HOST, "192.0.2.10", "Finn")] {
        cable.at(end, "address flush dev lan");
        cable.at(end, &format!("address add {address}/24 dev lan"));
        host.type_line("switch-leader");
        guest.until_text(&format!("led by {leader}"));
    }
    assert_hashes_agree(&mut host, &mut [&mut guest]);
}
