//! The sample game's screens, which are reached by playing it.

use egui::Vec2;
use partyline_game::state::Party;
use partyline_lobby::pad::{Button::*, PadEvent};

use super::{Walk, command};

fn playing(part: &'static str) -> Walk {
    let mut walk = Walk::new(part);
    walk.deck.choose(&["Host Lantern", "Start hosting"]);
    walk.fill_the_session();
    walk.deck.choose(&["Start the game"]);
    walk.deck.run(1.0);
    walk
}

fn toggle_the_side_panel(walk: &mut Walk) {
    walk.deck.press_key(egui::Key::F7, "");
    walk.deck.press(&[Start, B]);
}

#[test]
fn every_control_of_the_game_can_be_reached_and_left() {
    let mut walk = playing("game");
    walk.audit("exploring");
    walk.deck.press(&[Y]);
    walk.audit("party");
    walk.visit(&["Brock"], "another member");
    walk.deck.press(&[B, Start]);
    walk.audit("menu");
    walk.deck.press(&[B]);

    walk.deck.walk_to(&[[26, 14]]);
    walk.look("beside the stall");
    walk.deck.press(&[X]);
    walk.deck.sees("Tam's stall");
    walk.deck.press(&[RightShoulder]);
    walk.deck.sees("The party has 0 gold");
    walk.deck.sees("B Back");
    walk.audit("shop");
    walk.deck.choose(&["Oilskin"]);
    walk.look("refused purchase");
    walk.deck.session().change_world(|world| world.edit::<Party>().gold = 30).unwrap();
    walk.deck.choose(&["Great wick"]);
    walk.deck.sees("The party has 20 gold");
    walk.look("purchase");
    walk.deck.press(&[B]);
    walk.deck.walk_to(&[[29, 14], [29, 8], [31, 8], [31, 6]]);
    walk.deck.press(&[X]);
    walk.deck.sees("Code lock");
    walk.audit("lock");
    walk.deck.choose(&["Dial 2"]);
    walk.deck.sees("Dial 2: 1");
    walk.deck.choose(&["Close"]);

    toggle_the_side_panel(&mut walk);
    walk.deck.others[1]
        .say("Wait for me at the gate, I am still down at the quay looking for the tackle box")
        .unwrap();
    walk.deck.others[0].say("On my way").unwrap();
    walk.deck.run(0.5);
    walk.audit("side panel");
    walk.deck.sees("input: ");
    for way in [Vec2::DOWN, Vec2::UP, Vec2::LEFT, Vec2::RIGHT] {
        walk.deck.send(PadEvent::RightStick(way));
        walk.deck.run(0.1);
        walk.deck.send(PadEvent::RightStick(Vec2::ZERO));
        walk.deck.run(0.1);
        assert_eq!(walk.deck.shows("input: "), way == Vec2::UP || way == Vec2::RIGHT);
    }
    walk.deck.press(&[Y]);
    walk.look("party beside the panel");
    walk.finish();
}

#[test]
fn every_control_of_the_story_can_be_reached_and_left() {
    let mut walk = playing("story");
    command(walk.deck.session(), "prompt vote");
    walk.deck.run(0.5);
    for other in &walk.deck.others[..3] {
        command(other, "choose 1");
    }

    walk.deck.run(0.5);
    assert!(walk.deck.shows("A Choose") && !walk.deck.shows("B Back"));
    walk.audit("vote");
    walk.deck.press(&[A]);
    walk.deck.run(1.0);
    command(&walk.deck.others[1], "prompt speaker");
    walk.deck.run(0.5);
    walk.look("another's choice");
    command(&walk.deck.others[1], "choose 1");
    walk.deck.run(1.0);
    command(walk.deck.session(), "scene");
    walk.deck.run(2.0);
    walk.look("scene");
    walk.deck.run(7.0);

    command(&walk.deck.others[1], "travel Tide Caves");
    walk.deck.run(0.5);
    walk.look("asked to travel");
    walk.deck.press(&[Up]);
    walk.deck.sees("Travelling to Tide Caves");
    walk.look("travelling");
    // Nobody tends this one, so it never finishes loading.
    let slow = walk.deck.others.remove(1);
    walk.deck.run_until("Loading");
    walk.look("loading");
    slow.map_loaded();
    walk.deck.run(2.0);
    walk.look("caves");
    walk.finish();
}

#[test]
fn no_battle_hides_its_text() {
    let mut faults = Vec::new();
    for encounter in ["quay", "sluice", "shrine", "swarm"] {
        // With guests, a gauge battle would be played in another mode.
        let mut walk = if encounter == "swarm" { Walk::new("battle") } else { playing("battle") };
        if encounter == "swarm" {
            walk.deck.choose(&["Host Lantern", "Play solo", "Start playing"]);
        }

        for other in walk.deck.others.iter().take(3) {
            other.set_bot(true).unwrap();
        }

        command(walk.deck.session(), &format!("battle {encounter}"));
        if encounter == "sluice" {
            walk.deck.run(3.0);
        } else {
            walk.deck.run_until("Your turn");
            walk.deck.run(1.0);
        }

        walk.audit(encounter);
        toggle_the_side_panel(&mut walk);
        walk.deck.run(1.0);
        walk.look(&format!("{encounter} beside the panel"));

        if encounter == "quay" {
            toggle_the_side_panel(&mut walk);
            walk.deck.session().set_bot(true).unwrap();
            walk.deck.run(1.2);
            assert!(!walk.deck.shows("X Strike"));
            walk.look("watching");

            while walk.deck.snapshot().battle.is_some_and(|view| view.battle.outcome.is_none()) {
                walk.deck.frames(1);
            }
            walk.look("outcome");
            while walk.deck.snapshot().battle.is_some() {
                walk.deck.frames(1);
            }
            walk.deck.run(1.0);
            walk.deck.sees("Victory. 3 of 3 foes beaten");
            walk.look("ending");
        }
        faults.append(&mut walk.faults);
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn a_defeat_is_shown_whole() {
    let mut walk = Walk::new("battle");
    walk.deck.choose(&["Host Lantern", "Start hosting"]);
    walk.fill_the_session();
    walk.deck.choose(&["Start the game"]);
    command(walk.deck.session(), "battle sluice");
    walk.deck.run_until("The party retreats");
    walk.look("defeat");
    walk.finish();
}
