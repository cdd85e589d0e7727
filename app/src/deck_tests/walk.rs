//! Every screen, at both of the sizes that matter on a Deck, and at the largest scale.

use egui_kittest::kittest::Queryable;
use partyline_lobby::pad::Button::*;
use partyline_net::{HostOptions, JoinOptions};

use super::deck::Deck;

const LONG_NAME: &str = "Wilhelmina Wolfeschlegelsteinhau";

struct Walk {
    deck: Deck,
    faults: Vec<String>,
}

impl Walk {
    fn new() -> Self {
        Self { deck: Deck::new([1280.0, 720.0]), faults: Vec::new() }
    }

    fn audit(&mut self, screen: &str) {
        let deck = &mut self.deck;
        deck.is_frozen = true;
        let is_layered = screen.starts_with("game")
            || deck.window.ctx.memory(|memory| memory.top_modal_layer().is_some());
        // A notice lies over the hints until it passes.
        while !is_layered
            && deck.window.query_all_by_role(egui::accesskit::Role::Status).next().is_some()
        {
            deck.frames(10);
        }
        let mut faults = Vec::new();
        // The first is what 125 % leaves of a Deck's screen.
        for size in [[1024.0, 640.0], [1280.0, 800.0], [1280.0, 720.0]] {
            deck.window.set_size(size.into());
            deck.frames(4);
            faults.extend(
                deck.text_faults(is_layered)
                    .into_iter()
                    .map(|fault| format!("at {size:?} {fault}")),
            );
        }
        faults.extend(deck.touch_faults());
        if screen != "game" {
            faults.extend(deck.focus_faults());
        }
        self.faults.extend(faults.into_iter().map(|fault| format!("{screen}: {fault}")));
        deck.is_frozen = false;
    }

    fn visit(&mut self, path: &[&str], screen: &str) {
        self.deck.choose(path);
        self.deck.run(0.5);
        self.audit(screen);
    }

    fn finish(self) {
        assert!(self.faults.is_empty(), "{}", self.faults.join("\n"));
    }
}

#[test]
fn every_control_outside_a_session_can_be_reached_and_left() {
    let mut walk = Walk::new();
    walk.audit("home");
    walk.visit(&["Browse sessions"], "empty browser");
    for name in ["Bo", LONG_NAME] {
        let mut options = HostOptions::default();
        options.password = Some("sesame".into());
        walk.deck.add_player(name).host(options).unwrap();
    }
    walk.deck.run(2.0);
    walk.audit("browser");
    walk.visit(&["Join"], "password");
    walk.deck.press(&[B, B]);
    walk.visit(&["Your games"], "your games");
    walk.visit(&["Add a game"], "add a game");
    walk.visit(&["Browse"], "files");
    walk.deck.press(&[B, B]);
    walk.visit(&["A game, Installed", "Start hosting"], "launched game's room");
    walk.deck.choose(&["End the session"]);
    walk.deck.run(1.0);
    walk.visit(&["Play solo"], "solo form");
    walk.deck.press(&[B, Start]);
    walk.audit("menu");
    walk.deck.press(&[Start]);
    for tab in ["Settings", "Console", "Friends", "Inspector", "Play"] {
        walk.deck.open_tab(tab);
        walk.audit(tab);
    }
    walk.deck.open_tab("Friends");
    walk.visit(&["More Bo"], "about someone");
    walk.deck.press(&[B]);
    walk.deck.open_tab("Settings");
    walk.visit(&["Change its buttons"], "buttons");
    walk.finish();
}

fn full_session() -> Walk {
    let mut walk = Walk::new();
    walk.deck.choose(&["Host", "Start hosting"]);
    for (name, options) in [
        ("Bo", JoinOptions::default()),
        (LONG_NAME, JoinOptions::default()),
        ("Di", JoinOptions::default()),
        ("Olive", JoinOptions::observer()),
    ] {
        walk.deck.add_player(name).quick_join(None, None, options).unwrap();
    }
    walk.deck.run(2.0);
    walk
}

#[test]
fn every_control_of_a_session_can_be_reached_and_left() {
    let mut walk = full_session();
    walk.audit("room");
    walk.visit(&["Invite people", "Make a code"], "invites");
    walk.deck.press(&[B]);
    walk.visit(&["Start the game"], "game");
    walk.deck.press(&[Y]);
    walk.audit("game's party");
    walk.deck.press(&[B, Start]);
    walk.audit("game's menu");
    walk.deck.choose(&["Debug commands", "prompt vote"]);
    walk.deck.open_tab("Play");
    walk.audit("game's dialog");
    walk.finish();
}

#[test]
fn every_control_of_the_inspector_can_be_reached_and_left() {
    let mut walk = full_session();
    walk.deck.others[..3].iter().for_each(|other| other.set_bot(true).unwrap());
    walk.deck.choose(&["Start the game"]);
    walk.deck.press(&[Start]);
    walk.deck.choose(&["Debug commands", "battle gulls"]);
    walk.deck.sim.run(12.0);
    walk.deck.open_tab("Inspector");
    for page in ["Traffic", "Links", "Battle", "State", "Messages", "Behind", "Advice", "Captures"]
    {
        walk.visit(&[page], page);
    }
    walk.finish();
}
