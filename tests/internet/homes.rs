//! Homes behind routers, in the lab. These need root, `ip` and `nft`, so they are ignored by default;
//! `./dev test` runs them where it can.

use std::sync::atomic::Ordering::Relaxed;

use crate::{
    lab::{Home, Lab, Router},
    support::*,
};

struct Internet {
    lab: Lab,
    server: Home,
    relay: Option<Process>,
    url: String,
}

impl Internet {
    fn new() -> Self {
        let lab = Lab::new();
        let server = lab.home(Router::Open);
        let (relay, url) = server.computer.relay(&[]);
        Self { lab, server, relay: Some(relay), url }
    }

    fn host(&self, kind: Router, arguments: &[&str]) -> (Home, Process, String) {
        let home = self.lab.home(kind);
        let (host, invite) = home.computer.host(&[&["--relay", &self.url], arguments].concat());
        (home, host, invite)
    }

    fn join(&self, kind: Router, arguments: &[&str]) -> (Home, Process) {
        let home = self.lab.home(kind);
        let guest = home.computer.join(arguments);
        (home, guest)
    }
}

fn has_friend(name: &'static str, field: &'static str, value: Value) -> impl Fn(&Value) -> bool {
    move |event| {
        let mut people = event["people"].as_array().unwrap().iter();
        people.any(|person| person["name"] == name && person[field] == value)
    }
}

/// Lists the friends until they are as wanted.
#[track_caller]
fn until_friends(process: &mut Process, is_wanted: impl Fn(&Value) -> bool) -> Value {
    for _ in 0..600 {
        process.type_line("friends");
        let event = process.expect(json!({ "event": "friends" }));
        if is_wanted(&event) {
            return event;
        }
        process.seen.pop();
        process.type_line("wait 0.1");
    }
    process.type_line("friends");
    panic!("the friends stayed at {}", process.expect(json!({ "event": "friends" })));
}

#[track_caller]
fn assert_chat_arrives(from: &mut Process, to: &mut Process) {
    from.type_line("say still here");
    to.expect(json!({ "event": "chat", "text": "still here" }));
}

#[test]
#[ignore = "needs root"]
fn four_homes_and_an_observer_play_by_one_link_and_hand_the_party_over() {
    let internet = Internet::new();
    let (home, mut ash, invite) =
        internet.host(Router::Home, &["--name", "Ash", "--record", "host.plcap"]);
    let (_bos, mut bo) = internet.join(Router::Carrier, &[&invite, "--name", "Bo"]);
    let (_cys, mut cy) = internet.join(Router::Symmetric, &[&invite]);
    let (_dis, mut di) = internet.join(Router::NoUdp, &[&invite]);
    let fifth = internet.lab.home(Router::Home);
    let mut observer = fifth.computer.start(&["observe", &invite]);
    observer.expect(json!({ "event": "observing" }));

    for (slot, path) in [(1, "direct"), (2, "relay"), (3, "relay")] {
        di.until_path(slot, path);
    }
    cy.type_line("switch-leader");
    observer.until_text("led by Brock");

    ash.type_line("hand-over Bo");
    // A headless guest agrees by itself, and a script that agrees too does no harm.
    bo.expect(json!({ "event": "hosting_offered" }));
    bo.type_line("accept-hosting");
    for member in [&mut bo, &mut ash, &mut cy, &mut di, &mut observer] {
        member.expect(json!({ "event": "host_changed", "name": "Bo" }));
    }
    assert_hashes_agree(&mut bo, &mut [&mut ash, &mut cy, &mut di, &mut observer]);
    assert_eq!(fifth.computer.json(&["ping", &invite])[0]["roster"][0], "Bo");

    let report = home.computer.json(&["report", "host.plcap"]).remove(0);
    let rows = report["rows"].as_array().unwrap();
    assert!(rows.iter().any(|row| row["name"] == "iroh" && row["bytes"].as_u64() > Some(1000)));
    assert_eq!(
        rows.iter().filter_map(|row| row["bytes"].as_u64()).sum::<u64>(),
        report["udp_bytes"]
    );
    let lines = home.computer.run(&["export", "host.plcap", "--format", "csv"]).stdout;
    assert!(String::from_utf8_lossy(&lines).contains("Bo's path: direct"));
}

#[test]
#[ignore = "needs root"]
fn nothing_leaves_a_home_until_it_has_a_relay_and_upnp_needs_none() {
    let lab = Lab::new();
    let home = lab.home(Router::Symmetric);
    let opened = home.offer_upnp();
    let (mut host, _) = home.computer.host(&[]);
    for line in ["presence on", "invite-code", "wait 2", "quit"] {
        host.type_line(line);
    }
    assert_eq!(host.exit_status(), 0);
    assert_eq!(home.computer.json(&["doctor"])[0]["upnp"], true);
    assert_eq!((home.traffic()[0], opened.load(Relaxed)), (0, 0));

    let (mut host, invite) = home.computer.host(&["--relay", "direct"]);
    let far = lab.home(Router::Symmetric);
    let _guest = far.computer.join(&[&invite]);
    host.until_path(1, "direct");
}

#[test]
#[ignore = "needs root"]
fn the_first_link_works_through_upnp_when_the_relay_is_down() {
    let mut internet = Internet::new();
    internet.relay = None;
    let home = internet.lab.home(Router::Home);
    let _opened = home.offer_upnp();

    let (_host, invite) = home.computer.host(&["--relay", &internet.url]);
    internet.join(Router::Home, &[&invite]);
}

#[test]
#[ignore = "needs root"]
fn a_link_without_a_relay_says_so_in_another_home() {
    let lab = Lab::new();
    let [here, there] = [Router::Home, Router::Home].map(|kind| lab.home(kind));
    let (_host, invite) = here.computer.host(&[]);

    let mut guest = there.computer.start(&["join", &invite, "--for", "2"]);
    guest.expect(json!({ "event": "error", "message": "only on the host's own network" }));
}

#[test]
#[ignore = "needs root"]
fn a_friend_link_leaves_a_relay_that_was_turned_off_alone() {
    let internet = Internet::new();
    let (_home, mut ash, _) = internet.host(Router::Home, &["--name", "Ash"]);
    let there = internet.lab.home(Router::Home);
    let settings = there.computer.home().join("profiles/player-1/settings.toml");
    std::fs::create_dir_all(settings.parent().unwrap()).unwrap();
    std::fs::write(&settings, "relay = \"off\"\n").unwrap();

    let (mut bo, _) = there.computer.host(&["--name", "Bo"]);
    bo.type_line(&format!("befriend {}", ash.ask("friend-link")));
    bo.expect(json!({ "event": "error", "message": "relay" }));
    assert!(std::fs::read_to_string(settings).unwrap().contains("relay = \"off\""));
}

#[test]
#[ignore = "needs root"]
fn sessions_outlive_a_new_address_and_the_relays_death_and_restart() {
    let mut internet = Internet::new();
    let (home, mut host, invite) = internet.host(Router::Home, &[]);
    let (direct_home, mut direct) = internet.join(Router::Home, &[&invite]);
    let (_home, mut relayed) = internet.join(Router::NoUdp, &[&invite]);
    for moved in [&home, &direct_home] {
        moved.renumber();
        assert_chat_arrives(&mut direct, &mut relayed);
    }

    let (_home, mut steady) = internet.join(Router::Carrier, &[&invite]);
    host.until_path(3, "direct");
    internet.relay = None;
    host.expect_notice("is down");
    assert_chat_arrives(&mut steady, &mut host);
    assert_eq!(steady.states(), ["joining", "connected"]);

    internet.relay = Some(internet.server.computer.relay(&[]).0);
    relayed.until(|status| status["state"] == "connected");
    relayed.type_line("say back again");
    host.expect(json!({ "event": "chat", "text": "back again" }));
}

#[test]
#[ignore = "needs root"]
fn each_failure_to_get_in_has_its_own_code() {
    let mut internet = Internet::new();
    let (_home, mut host, revoked) = internet.host(Router::Home, &[]);
    host.type_line("revoke");
    let invite = host.ask("invite");

    let far = internet.lab.home(Router::Home);
    let assert_fails = |invite: &str, code: &str| {
        let mut guest = far.computer.start(&["join", invite, "--for", "8"]);
        assert_eq!(guest.expect(json!({ "event": "error" }))["code"], code);
    };
    assert_fails(&revoked, "bad_invite");
    drop(host);
    assert_fails(&invite, "host_offline");
    internet.relay = None;
    assert_fails(&invite, "relay_down");
    let _impostor = internet.server.second_computer().relay(&[]);
    assert_fails(&invite, "relay_pin");
    far.unplug();
    assert_fails(&invite, "offline");
}

#[test]
#[ignore = "needs root"]
fn a_code_works_through_a_shared_relay_and_a_ban_outlasts_a_new_key() {
    let internet = Internet::new();
    let (_home, mut host, invite) = internet.host(Router::Home, &["--visibility", "worldwide"]);
    let code = host.ask("invite-code");
    let far = internet.lab.home(Router::Home);
    far.computer
        .start(&["join", &code])
        .expect(json!({ "event": "error", "message": "the host's relay" }));

    let mut guest = far.computer.join(&[&code, "--relay", &internet.url]);
    host.type_line("ban 1");
    guest.expect(json!({ "event": "error", "code": "denied" }));

    let same_person = far.second_computer();
    let bare = invite.parse::<partyline_net::Invite>().unwrap().without_secret().to_string();
    for (target, code) in [(&invite, "bad_invite"), (&bare, "denied"), (&code, "bad_invite")] {
        let mut again = same_person.start(&["join", target, "--relay", &internet.url]);
        assert_eq!(again.expect(json!({ "event": "error" }))["code"], code);
    }
    assert!(!same_person.run(&["ping", &bare]).status.success());
    far.second_computer().join(&[&host.ask("invite")]);
}

#[test]
#[ignore = "needs root"]
fn with_relay_only_no_packet_goes_between_the_two_homes() {
    let internet = Internet::new();
    let (_home, mut host, invite) = internet.host(Router::Open, &["--relay-only"]);
    assert_eq!(
        invite
            .parse::<partyline_net::Invite>()
            .unwrap()
            .addresses()
            .iter()
            .filter(|address| !address.ip().is_loopback())
            .count(),
        0
    );
    let (_home, mut guest) = internet.join(Router::Open, &[&invite]);

    let (open, mut other_host, invite) = internet.host(Router::Open, &[]);
    let (streamers, mut streamer) = internet.join(Router::Open, &[&invite, "--relay-only"]);
    for (host, guest) in [(&mut host, &mut guest), (&mut other_host, &mut streamer)] {
        guest.type_line("wait 3");
        assert_chat_arrives(guest, host);
        assert_eq!(host.status()["players"][1]["path"], "relay");
    }

    let address = open.public_address().to_string();
    let mut refused = streamers.computer.start(&["join", &address, "--relay-only"]);
    refused.expect(json!({ "event": "error", "message": "Relay only" }));
}

#[test]
#[ignore = "needs root"]
fn a_friend_link_makes_friends_who_find_each_other_later_and_join_by_name() {
    let internet = Internet::new();
    let second_server = internet.lab.home(Router::Open);
    let (_second_relay, second_url) = second_server.computer.relay(&[]);
    let [here, there] = [Router::Home, Router::NoUdp].map(|kind| internet.lab.home(kind));
    let start = |home: &Home, name, url, visibility| {
        let mut player =
            home.computer.host(&["--name", name, "--relay", url, "--visibility", visibility]).0;
        player.type_line("presence on");
        player
    };

    let mut ash = start(&here, "Ash", &internet.url, "friends");
    let mut bo = start(&there, "Bo", &second_url, "invite");
    bo.type_line(&format!("befriend {}", ash.ask("friend-link")));
    ash.expect_notice("asks to be your friend");
    until_friends(&mut bo, has_friend("From a link", "online", json!(false)));
    ash.type_line("accept Bo");
    bo.expect_notice("You and Ash are friends");
    until_friends(&mut ash, has_friend("Bo", "doing", json!("Playing Lantern Harbour")));
    for mut player in [ash, bo] {
        player.type_line("quit");
        assert_eq!(player.exit_status(), 0);
    }

    let mut ash = start(&here, "Ash", &internet.url, "friends");
    let mut bo = start(&there, "Bo", &second_url, "invite");
    until_friends(&mut bo, has_friend("Ash", "joinable", json!(true)));
    until_friends(&mut ash, has_friend("Bo", "online", json!(true)));
    bo.type_line("invite Ash");
    ash.expect(json!({ "event": "invited", "name": "Bo" }));
    ash.type_line("decline Bo");
    bo.expect_notice("not coming");

    bo.type_line("join-friend Ash");
    bo.expect(json!({ "event": "joined" }));
}

#[test]
#[ignore = "needs root"]
fn friends_reach_each_other_after_their_relay_restarts_and_with_new_addresses() {
    let mut internet = Internet::new();
    let homes = [(); 2].map(|()| internet.lab.home(Router::Home));
    let [mut ash, mut bo] = [(&homes[0], "Ash"), (&homes[1], "Bo")].map(|(home, name)| {
        let mut player = home.computer.host(&["--name", name, "--relay", &internet.url]).0;
        player.type_line("presence on");
        player
    });
    bo.type_line(&format!("befriend {}", ash.ask("friend-link")));
    ash.expect_notice("asks to be your friend");
    ash.type_line("accept Bo");
    bo.expect_notice("You and Ash are friends");
    until_friends(&mut bo, has_friend("Ash", "online", json!(true)));

    drop(internet.relay.take());
    internet.relay = Some(internet.server.computer.relay(&[]).0);
    bo.type_line("invite Ash");
    ash.expect(json!({ "event": "invited", "name": "Bo" }));

    for home in &homes {
        home.renumber();
    }
    ash.type_line("decline Bo");
    bo.expect_notice("not coming");
}

#[test]
#[ignore = "needs root"]
fn doctor_tells_the_kinds_of_router_apart_and_a_host_takes_the_relay_that_works() {
    let internet = Internet::new();
    let second_server = internet.lab.home(Router::Open);
    let (second_relay, second_url) = second_server.computer.relay(&[]);
    let both = ["--relay", &second_url, "--relay", &internet.url];
    for (kind, udp, router) in [
        (Router::Open, true, json!("none")),
        (Router::Home, true, json!("home")),
        (Router::Symmetric, true, json!("symmetric")),
        (Router::NoUdp, false, Value::Null),
    ] {
        let home = internet.lab.home(kind);
        let diagnosis = home.computer.json(&[&["doctor"], &both[..]].concat()).remove(0);
        assert_eq!((&diagnosis["udp"], &diagnosis["router"]), (&json!(udp), &router), "{kind:?}");
    }

    drop(second_relay);
    let home = internet.lab.home(Router::Home);
    let (_host, invite) = home.computer.host(&both);
    internet.join(Router::Symmetric, &[&invite]);
}
