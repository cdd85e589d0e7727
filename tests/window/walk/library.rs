//! Adding, testing, editing and removing a game, and a profile that a host offers.

use egui::Vec2;
use partyline_lobby::{
    Action,
    pad::{Button::*, PadEvent},
};
use partyline_net::{HostOptions, Slot, Start as When};

use super::{
    Walk,
    round::{add_partner_from, with_the_toy},
};

fn fill(walk: &mut Walk, field: &str, text: &str) {
    walk.deck.go_to(field);
    walk.deck.paste(text);
}

fn toy_of(walk: &Walk) -> String {
    walk.deck.home.path().join("toy").to_string_lossy().into()
}

#[test]
fn a_game_is_added_by_watching_it_host_and_is_then_edited_and_removed() {
    let mut walk = with_the_toy("adding");
    let home = walk.deck.home.path().to_owned();
    walk.deck.choose(&["Add a game"]);

    // What is installed differs from one machine to the next.
    fill(&mut walk, "Filter the programs", "no such program");
    walk.audit("programs");
    walk.deck.choose(&["Type it"]);
    walk.visit(&["Add it"], "incomplete");
    walk.deck.sees("Name: give the game a name");

    let port = std::net::UdpSocket::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let toy = toy_of(&walk);
    fill(&mut walk, "Name", "Mine");
    fill(&mut walk, "Program", &toy);
    walk.deck.choose(&["Choose: Program"]);
    walk.visit(&["Browse the disk"], "files");
    walk.deck.press(&[B]);
    walk.visit(&["An address and ports", "A separate server"], "whole form");
    fill(&mut walk, "To host", &format!("serve {port}"));

    walk.deck.choose(&["Watch it host"]);
    walk.deck.run_until(&format!("It listens on UDP {port}."));
    walk.audit("watching");
    walk.deck.choose(&["Use these ports", "Add it"]);
    walk.deck.sees("Mine, Installed");
    let file = home.join("games/mine.toml");
    assert!(std::fs::read_to_string(&file).unwrap().contains(&format!("number = {port}")));

    walk.deck.press(&[Right]);
    walk.visit(&["Edit"], "editing");
    fill(&mut walk, "Server", "false");

    walk.deck.choose(&["Test"]);
    walk.deck.run_until("It ended with status 1.");
    walk.audit("failed test");
    walk.deck.choose(&["Close", "Save it"]);
    assert!(std::fs::read_to_string(&file).unwrap().contains("dedicated = true"));

    walk.deck.press(&[Right]);
    walk.visit(&["Remove"], "removing");
    walk.deck.choose(&["Remove it"]);
    assert!(!walk.deck.shows("Mine, Installed") && file.with_added_extension("removed-1").exists());
    walk.finish();
}

#[test]
fn an_offered_profile_runs_only_once_it_is_read_and_a_changed_one_is_asked_about_again() {
    let mut walk = with_the_toy("offer");
    let toy = toy_of(&walk);
    let theirs = tempfile::tempdir().unwrap();
    let write = |word: &str| {
        let text = format!(
            "id = 'rare'\nname = 'A rare game'\nhost = ['{toy}', 'serve', '{{port}}']\nfolder = '..'
            guest = ['{toy}', 'visit', '{{port}}', '{word}']\nenv.SECRET = 'shown'
            [[ports]]\nprotocol = 'udp'\n[[files]]\nname = 'a.cfg'\ntext = \"{}\"",
            "line\\n".repeat(30)
        );
        std::fs::create_dir_all(theirs.path().join("games")).unwrap();
        std::fs::write(theirs.path().join("games/rare.toml"), text).unwrap();
    };
    let offer = |walk: &mut Walk| {
        let guests = vec![Slot::new(1).unwrap()];
        walk.deck.partner.as_mut().unwrap().try_perform(Action::OfferProfile(guests)).unwrap();
        walk.deck.run(1.0);
    };

    write("first");
    let mut options = HostOptions::default();
    options.game = Some("rare".into());
    options.start = When::ByHost;
    add_partner_from(&mut walk, theirs.path(), Action::Host(options));
    walk.deck.choose(&["Quick join"]);
    walk.deck.run_until("Ask the host to offer");
    offer(&mut walk);
    walk.audit("offered");
    walk.visit(&["Read the profile"], "reading");
    for shown in ["‹visit› ‹{port}› ‹first›", "SECRET = ‹shown›", "| line"] {
        walk.deck.sees(shown);
    }

    fill(&mut walk, "The game", &toy);
    walk.deck.sees("Scroll through all of it first");
    walk.deck.send(PadEvent::RightStick(Vec2::DOWN));
    walk.deck.run(3.0);
    walk.deck.send(PadEvent::RightStick(Vec2::ZERO));
    let stored = walk.deck.home.path().join("games/rare.toml");
    assert!(!stored.exists());
    walk.visit(&["Agree"], "agreed");

    walk.deck.choose(&["I am ready"]);
    walk.deck.partner.as_mut().unwrap().perform(Action::Start);
    walk.deck.run_until("Ash, Silent");
    let launches = walk.deck.home.path().join("launches.txt");
    let has_launched = |_| {
        walk.deck.frames(1);
        std::fs::read_to_string(&launches).is_ok_and(|launch| launch.contains("first"))
    };
    assert!((0..20_000).any(has_launched));
    offer(&mut walk);
    assert!(walk.deck.window.state().controller().offered_profile().is_none());

    write("second");
    for id in ["none", "rare"] {
        walk.deck
            .partner
            .as_mut()
            .unwrap()
            .perform(Action::SwitchGame { id: id.into(), world: None });
        walk.deck.run_until(if id == "none" {
            "The party has no game now"
        } else {
            "The game is now A rare"
        });
    }
    offer(&mut walk);
    walk.deck.choose(&["Read the profile"]);
    walk.deck.sees("It replaces the profile that you have");
    walk.deck.choose(&["Decline"]);
    assert!(std::fs::read_to_string(stored).unwrap().contains("first"));
    walk.finish();
}
