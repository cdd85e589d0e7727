//! Invites, friends and providers, on real sockets.

use partyline_net::provider::{Lan, conformance};

use crate::support::*;

#[test]
fn the_lan_provider_passes_the_conformance_suite() {
    assert_eq!(conformance::check(|| Lan::on_interface("lo")), Ok(()));
}

fn until_listed(process: &mut Process, name: &str, standing: &str) {
    for _ in 0..600 {
        process.type_line("friends");
        let people = process.expect(json!({ "event": "friends" }))["people"].take();
        if people
            .as_array()
            .unwrap()
            .iter()
            .any(|person| person["name"] == name && person["standing"] == standing)
        {
            return;
        }
        process.type_line("wait 0.1");
    }
    panic!("{name} never was {standing}: {:#?}", process.seen.last());
}

#[test]
fn two_programs_become_friends_and_one_invites_the_other_and_it_lasts() {
    let computers = [Computer::new(), Computer::new()];
    let [ash, bo] = computers.each_ref().map(Computer::label);
    let (mut host, invite) = computers[0].host(&["--name", &ash, "--visibility", "invite"]);
    let (mut guest, _) = computers[1].host(&["--name", &bo]);
    for process in [&mut host, &mut guest] {
        process.type_line("presence on");
    }

    until_listed(&mut host, &bo, "nearby");
    host.type_line(&format!("befriend {bo}"));
    until_listed(&mut guest, &ash, "asking");
    guest.type_line(&format!("befriend {ash}"));
    until_listed(&mut host, &bo, "friend");
    host.type_line(&format!("invite {bo}"));
    guest.expect(json!({ "event": "invited", "name": ash }));
    guest.type_line(&format!("accept {ash}"));
    guest.expect(json!({ "event": "joined" }));
    guest.type_line("quit");
    assert_eq!(guest.exit_status(), 0);

    host.type_line("visibility friends");
    host.expect(json!({ "event": "admission", "visibility": "friends" }));
    let address = invite.parse::<partyline_net::Invite>().unwrap().addresses()[0].to_string();
    let stranger = Computer::new();
    stranger.start(&["join", &address]).expect(json!({ "event": "error", "code": "denied" }));
    computers[1].join(&[&address]);
}

#[test]
fn a_mangled_link_or_a_code_on_the_command_line_gets_into_a_private_session() {
    let there = Computer::new();
    let (mut host, invite) = there.host(&["--visibility", "invite"]);
    let computer = Computer::new();
    let shouted = invite.to_uppercase();
    let (head, tail) = shouted.split_at(50);
    computer
        .start(&[&format!("<{head}"), &format!("{tail}>.")])
        .expect(json!({ "event": "joined" }));

    computer
        .start(&[head])
        .expect(json!({ "event": "error", "code": "bad_invite", "message": "cut off" }));
    host.type_line("invite-code");

    let code = host.expect(json!({ "event": "answer" }))["text"].as_str().unwrap().to_owned();
    computer.join(&code.split(' ').collect::<Vec<_>>());
}

/// With the `steam` feature this runs Valve's real library, which finds no client.
#[test]
fn without_steam_the_lan_is_used_and_the_reason_is_given() {
    let computer = Computer::new();
    let mut host = computer.start(&["host", "--port", "0", "--provider", "steam"]);
    host.expect_notice(if cfg!(feature = "steam") {
        "Steam is not running"
    } else {
        "built without Steam support"
    });

    let invite = host.expect(json!({ "event": "hosting" }))["invite"].take();
    computer.join(&[invite.as_str().unwrap(), "+connect_lobby", "109775241"]);
}

#[test]
fn the_demo_reaches_a_battle_and_its_bots_are_not_remembered() {
    let computer = Computer::new();
    let mut demo = computer.start(&["demo"]);
    demo.expect(json!({ "event": "battle_shown" }));
    demo.type_line("friends");
    assert_eq!(demo.expect(json!({ "event": "friends" }))["people"], json!([]));
}
