//! A session's room, for its host, a guest and an observer.

use partyline_lobby::pad::Button::*;
use partyline_net::{HostOptions, Start as When};

use super::{LONG_NAME, Walk};

#[test]
fn every_control_of_a_hosts_room_can_be_reached_and_left() {
    let mut walk = Walk::new("host");
    walk.visit(&["Host Lantern", "Start hosting"], "empty room");
    walk.fill_the_session();
    walk.deck.others[0].set_ready(true).unwrap();
    walk.deck.others[1]
        .say("Does anyone remember the code for the cave gate, or must we climb up to Odo again?")
        .unwrap();
    walk.deck.others[2].say("Привет!").unwrap();
    walk.deck.run(1.0);
    walk.audit("full room");
    walk.visit(&["Invite people", "Make a code"], "invites");
    walk.deck.choose(&["Public address of this host"]);
    walk.look("typing an address");
    walk.deck.press(&[B]);
    walk.deck.press(&[B]);
    walk.visit(&["Leave"], "leaving");
    walk.deck.press(&[B]);
    walk.deck.open_tab("Friends");
    walk.look("players among the friends");
    walk.deck.open_tab("Lobby");
    walk.deck.sim.machine("Bo").crash(walk.deck.others.remove(0));
    walk.deck.run_until("Dropped");
    walk.look("dropped seat");
    walk.finish();
}

#[test]
fn every_control_of_a_guests_and_an_observers_room_can_be_reached_and_left() {
    let mut walk = Walk::new("guest");
    let mut options = HostOptions::default();
    options.start = When::ByHost;
    walk.deck.add_player(LONG_NAME).host(options).unwrap();
    walk.deck.choose(&["Observe"]);
    walk.deck.run(2.0);
    walk.look("sessions to observe");
    walk.visit(&[LONG_NAME], "observer's room");
    walk.deck.choose(&["Leave"]);
    walk.deck.run(1.0);
    walk.deck.choose(&["Browse sessions"]);
    walk.deck.run(2.0);
    walk.deck.press(&[X]);
    walk.deck.run_until("Observing");
    walk.deck.choose(&["Leave"]);
    walk.deck.run(1.0);
    walk.deck.choose(&["Quick join"]);
    walk.deck.run_until("I am ready");
    walk.audit("room");
    walk.deck.machine.cut();
    walk.deck.run_until("Connection lost");
    walk.audit("reconnecting");
    walk.deck.machine.heal();
    walk.deck.run_until("Connected");
    walk.deck.others[0].start().unwrap();
    walk.deck.run(2.0);
    walk.deck.machine.cut();
    walk.deck.run_until("Connection lost");
    walk.look("reconnecting in the game");
    walk.deck.press(&[Start]);
    walk.audit("menu while reconnecting");
    walk.deck.press(&[B]);
    walk.deck.machine.heal();
    walk.deck.run_until("Connected");
    walk.deck.others[0].leave();
    walk.deck.run_until("The host ended");
    walk.audit("host left");
    walk.finish();
}

#[test]
fn an_observer_goes_through_the_game_tab_with_the_shoulders() {
    let mut walk = Walk::new("observer");
    walk.deck.add_player("Bo").host(HostOptions::default()).unwrap();
    walk.deck.choose(&["Observe"]);
    walk.deck.run(2.0);
    walk.deck.sees("A Observe");
    walk.deck.press(&[A]);
    walk.deck.run_until("Sections only");
    walk.deck.open_tab("Play");
    walk.audit("game");
    walk.deck.open_tab("Lobby");
    walk.finish();
}
