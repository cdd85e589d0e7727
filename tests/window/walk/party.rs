//! A party that changes its game and its host, and one of 32.

use partyline_lobby::pad::Button::*;
use partyline_net::{HostOptions, JoinOptions, NO_GAME, Role, Slot, Start as When};

use super::{FOREIGN_NAMES, LONG_NAME, Walk};

#[test]
fn every_control_of_a_party_of_32_can_be_reached_and_left() {
    let mut walk = Walk::new("party");
    walk.visit(&["Start a party"], "form");
    walk.visit(&["Start hosting"], "with no game");
    let first = ["Bo", LONG_NAME, FOREIGN_NAMES[0]].map(String::from);
    for name in first.into_iter().chain((4..32).map(|number| format!("Guest {number}"))) {
        let guest = walk.deck.add_player(&name);
        guest.set_other_games(vec![partyline_net::Game::builder("other", "1").build().unwrap()]);
        guest.quick_join(None, None, JoinOptions::default()).unwrap();
        walk.deck.sim.run(0.6);
    }
    walk.deck.run_until("32 of 32");
    walk.deck.others[0].suggest_game("lantern-harbour").unwrap();
    walk.deck.run(2.0);
    walk.audit("of 32");

    walk.visit(&["Seat 1: Bo"], "member");
    walk.deck.press(&[B]);
    walk.visit(&["Choose a game"], "picker");
    walk.deck.sees("32 of 32 have it");
    walk.deck.choose(&["Lantern Harbour, 32"]);
    walk.deck.run_until("Waiting for a seat");
    walk.look("waiting for seats");

    walk.deck.press(&[Start]);
    walk.visit(&["Hand the party over"], "successors");
    walk.deck.press(&[B]);

    walk.deck.open_tab("Inspector");
    for page in ["Traffic", "Behind", "Links"] {
        walk.deck.choose(&[page]);
        walk.look(&page.to_lowercase());
    }
    walk.visit(&["All peers"], "peers");
    walk.deck.choose(&["Guest 31 only"]);
    walk.look("one peer");
    walk.finish();
}

#[test]
fn a_host_who_leaves_passes_the_party_to_the_first_guest_who_agrees() {
    let mut walk = Walk::new("handing over");
    walk.deck.choose(&["Host Lantern", "Start hosting"]);
    walk.fill_the_session();
    walk.deck.choose(&["Leave", "Hand over and leave"]);
    walk.deck.run_until("Asking Bo");
    walk.audit("asking");

    walk.deck.others[0].decline_hosting("").unwrap();
    walk.deck.run_until(&format!("Asking {LONG_NAME}"));
    walk.deck.run(0.5);
    walk.deck.others[1].accept_hosting(|_| None).unwrap();
    walk.deck.run_until("Not in a session");
    walk.deck.run(1.0);

    let lobby = walk.deck.others[0].snapshot().lobby.unwrap();
    assert_eq!((lobby.players[0].name.as_str(), lobby.players.len()), (LONG_NAME, 3));
    walk.finish();
}

#[test]
fn every_control_of_a_guest_who_suggests_and_then_hosts_can_be_reached_and_left() {
    let mut walk = Walk::new("successor");
    let mut options = HostOptions::default();
    options.game = Some("rare".into());
    options.start = When::ByHost;
    let host = walk.deck.add_player("Bo");
    let rare = partyline_net::Game::builder("rare", "1").name("A rare game").build().unwrap();
    host.set_other_games(vec![rare]);
    host.host(options).unwrap();

    walk.deck.choose(&["Browse sessions"]);
    walk.deck.run(2.0);
    walk.deck.sees("You lack this game");
    walk.look("browser");
    walk.deck.press(&[A]);
    walk.deck.run_until("You do not have A rare game");
    walk.audit("lacking the game");
    walk.visit(&["Suggest a game"], "picker");
    walk.deck.choose(&["Lantern Harbour, 2"]);
    walk.deck.run(0.5);

    let host = &walk.deck.others[0];
    let suggestion = host.snapshot().lobby.unwrap().players[1].suggestion.clone();
    assert_eq!(suggestion.as_deref(), Some("lantern-harbour"));
    host.switch_game(NO_GAME, &Default::default(), When::ByHost).unwrap();
    walk.deck.run(0.5);
    walk.deck.others[0].hand_over(Slot::new(1).unwrap()).unwrap();
    walk.deck.run_until("Host the party?");
    walk.audit("offer");
    walk.deck.choose(&["Host it"]);
    walk.deck.run_until("Choose a game");
    assert_eq!(walk.deck.snapshot().role, Some(Role::Host));
    walk.finish();
}

#[test]
fn a_guest_carries_on_as_host_after_a_crash() {
    let mut walk = Walk::new("taking over");
    let mut options = HostOptions::default();
    options.start = When::ByHost;
    walk.deck.add_player("Bo").host(options).unwrap();
    walk.deck.add_player("Cy").quick_join(None, None, JoinOptions::default()).unwrap();
    walk.deck.choose(&["Quick join"]);
    walk.deck.run_until("I am ready");

    walk.deck.sim.machine("Bo").crash(walk.deck.others.remove(0));
    walk.deck.run_until("Carry on as host");
    walk.deck.choose(&["Carry on as host"]);
    walk.look("checking");
    walk.deck.run_until("Choose a game");
    walk.deck.run(5.0);
    walk.audit("gathered");

    let lobby = walk.deck.others[0].snapshot().lobby.unwrap();
    assert_eq!(lobby.players[0].name, "Ash");
    walk.finish();
}
