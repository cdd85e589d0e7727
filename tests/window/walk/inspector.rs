//! The inspector's pages: empty, full, with something picked, and on a capture.

use egui::vec2;
use partyline_inspector::view::Device;
use partyline_lobby::pad::{Button::*, PadEvent};

use super::{Walk, command};

const PAGES: [&str; 9] =
    ["Traffic", "Links", "Battle", "State", "Messages", "Packets", "Behind", "Advice", "Captures"];

/// Leaves a trace with a battle, an impaired link, a bookmark and some advice in it.
fn inspecting(part: &'static str) -> Walk {
    let mut walk = Walk::new(part);
    // Recording is on the disk's time, so what it has listed would differ from run to run.
    walk.deck.open_tab("Settings");
    walk.deck.choose(&["Off"]);
    walk.deck.open_tab("Lobby");
    walk.deck.choose(&["Host Lantern", "Start hosting"]);
    walk.fill_the_session();

    for other in &walk.deck.others[..3] {
        other.set_bot(true).unwrap();
    }

    walk.deck.choose(&["Start the game"]);
    walk.deck.session().emulate("lossy".parse().unwrap()).unwrap();
    walk.deck.session().set_bot(true).unwrap();
    command(walk.deck.session(), "battle gulls");
    walk.deck.sim.run(12.0);
    walk.deck.others[0].bookmark("It lagged here").unwrap();

    for _ in 0..180 {
        command(&walk.deck.others[1], "switch-leader");
        walk.deck.sim.run(1.0 / 30.0);
    }

    walk.deck.press(&[Start]);
    walk.deck.choose(&["Seats and characters"]);
    walk.deck.open_tab("Inspector");
    walk
}

#[test]
fn every_control_of_the_inspector_can_be_reached_and_left() {
    let mut walk = inspecting("inspector");
    for page in PAGES {
        walk.visit(&[page], &page.to_lowercase());
    }
    walk.finish();
}

#[test]
fn the_inspector_reads_well_with_something_picked_and_under_a_finger() {
    let mut walk = inspecting("picked");
    walk.deck.press(&[Y]);
    walk.deck.send(PadEvent::RightStick(vec2(-1.0, 0.0)));
    walk.deck.run(0.3);
    walk.deck.send(PadEvent::RightStick(vec2(0.0, 0.0)));
    walk.deck.press(&[Y]);
    walk.look("range");
    walk.deck.hold(X, 0.7);
    assert_eq!(walk.deck.focused_label(), "Messages");
    walk.deck.sees("X Live");
    walk.deck.sees("in the range");
    walk.audit("message");
    walk.deck.choose(&["Packets"]);
    walk.deck.press(&[LeftStick; 3]);
    walk.look("packet");
    walk.deck.choose(&["Links", "Order and queues"]);
    walk.look("queues");
    walk.deck.choose(&["Traffic", "Lanes"]);
    walk.look("lanes");
    walk.deck.choose(&["Lanes"]);
    walk.deck.choose(&["Behind"]);
    walk.look("behind");
    walk.deck.choose(&["Battle"]);
    walk.deck.press(&[LeftStick; 3]);
    walk.look("event");

    for page in ["Traffic", "Links", "Battle", "State"] {
        walk.deck.choose(&[page]);
        Device::Touch.set(&walk.deck.window.ctx);
        walk.look(&format!("{} by touch", page.to_lowercase()));
    }

    Device::Keyboard.set(&walk.deck.window.ctx);
    walk.look("state by keyboard");
    walk.finish();
}

#[test]
fn the_inspector_says_what_to_do_with_no_guest() {
    let mut walk = Walk::new("empty inspector");
    walk.deck.choose(&["Host Lantern", "Start hosting"]);
    walk.deck.open_tab("Inspector");
    for page in PAGES {
        walk.deck.choose(&[page]);
        walk.look(&page.to_lowercase());
    }
    walk.finish();
}

#[test]
fn a_capture_is_saved_compared_and_opened_with_the_pad() {
    let mut walk = inspecting("capture");
    walk.deck.choose(&["Captures", "Save a capture"]);
    walk.deck.run(1.5);
    walk.look("saved");
    walk.visit(&["Browse"], "picker");
    walk.deck.press(&[B]);
    walk.deck.sim.run(10.0);
    walk.visit(&["Captures on disk"], "what for");
    walk.deck.choose(&["Compare"]);
    walk.deck.run_until("Against ");
    walk.audit("comparison");
    walk.deck.choose(&["Captures on disk", "Open it"]);
    walk.deck.run_until("Sections only");
    walk.deck.frames(2);
    walk.deck.sees("X Play");
    assert_eq!(walk.deck.focused_label(), "Traffic");
    assert!(walk.deck.shows(".plcap") && !walk.deck.shows("Y Emulator"));
    walk.audit("opened");

    let damaged = walk.deck.home.path().join("damaged.plcap");
    std::fs::write(&damaged, "not a capture").unwrap();
    walk.deck.window.state_mut().open_capture(&damaged);
    walk.deck.run_until("Go back");
    walk.deck.frames(2);
    assert_eq!(walk.deck.focused_label(), "Go back");
    walk.audit("damaged");
    walk.deck.press(&[B]);
    walk.deck.choose(&["Close the capture"]);
    walk.deck.sees("hold Y Emulator");
    walk.finish();
}

#[test]
fn a_packet_capture_is_read_and_another_flow_is_chosen_with_the_pad() {
    let mut walk = Walk::new("pcap");
    let file = walk.deck.home.path().join("game.pcap");
    std::fs::write(&file, crate::wire::pcap(&crate::wire::game_among_others())).unwrap();
    walk.deck.window.state_mut().open_capture(&file);
    walk.deck.run_until("rpc state");

    for page in ["Traffic", "Links", "Messages", "Packets", "Advice", "Captures"] {
        walk.visit(&[page], &page.to_lowercase());
    }

    walk.deck.choose(&["Take 192.0.2.2:40001"]);
    walk.deck.run_until("The server at UDP 192.0.2.2:40001");
    walk.finish();
}
