//! The screens outside a session.

use egui_kittest::kittest::Queryable;
use partyline_lobby::pad::{Button::*, PadEvent};
use partyline_net::{HostOptions, SaveSlot};

use super::{FOREIGN_NAMES, LONG_NAME, Walk};

#[test]
fn every_control_of_finding_and_joining_can_be_reached_and_left() {
    let mut walk = Walk::new("joining");
    walk.audit("home");
    walk.visit(&["Quick join"], "searching");
    walk.deck.run_until("OK");
    walk.audit("nothing found");
    walk.deck.press(&[B]);
    walk.visit(&["Browse sessions"], "empty browser");
    walk.visit(&["Go there"], "no address");

    let names = [
        "Bo",
        LONG_NAME,
        FOREIGN_NAMES[0],
        FOREIGN_NAMES[1],
        "Cy",
        "Di",
        "Ed",
        "Flo",
        "Gus",
        "Hal",
    ];

    for (position, name) in names.into_iter().enumerate() {
        let mut options = HostOptions::default();
        options.password = (position < 2).then(|| "sesame".into());
        options.max_players = if name == "Cy" { 2 } else { 4 };
        walk.deck.add_player(name).host(options).unwrap();
    }

    walk.deck.run(1.0);
    walk.deck.others[4].add_bot().unwrap();
    walk.deck.run(3.0);
    walk.deck.choose(&["Label"]);
    walk.deck.go_to(LONG_NAME);
    walk.audit("full browser");
    walk.deck.go_to("Cy's game");
    walk.look("full session");
    walk.deck.press(&[Y]);
    walk.deck.sees("Host a session");
    walk.deck.press(&[B]);
    walk.deck.choose(&["Browse sessions"]);
    walk.deck.run(2.0);
    walk.visit(&["Bo's game"], "password");
    walk.deck.press(&[A, A]);
    walk.look("keyboard");
    walk.deck.press(&[Start]);
    walk.deck.run(1.0);
    walk.deck.sees("password is wrong");
    walk.audit("wrong password");
    walk.deck.press(&[B]);
    walk.deck.go_to("Di's game");
    walk.deck.machine.cut();
    walk.deck.press(&[A]);
    walk.audit("waiting");
    walk.deck.run_until("OK");
    walk.audit("no answer");
    walk.deck.machine.heal();
    walk.deck.press(&[B]);
    walk.deck.run(4.0);
    walk.deck.choose(&["Filter"]);
    walk.deck.press(&[A, A, B]);
    walk.deck.sees("No session matches");
    walk.look("no match");
    walk.finish();
}

#[test]
fn every_control_of_the_forms_and_tabs_can_be_reached_and_left() {
    let mut walk = Walk::new("tabs");
    walk.visit(&["Host Lantern"], "host form");
    walk.deck.press(&[B]);
    walk.visit(&["Host Lantern", "Play solo"], "solo form");
    walk.deck.press(&[B, Start]);
    walk.audit("menu");
    walk.deck.press(&[Start]);

    for tab in ["Settings", "Console", "Friends", "Inspector", "Play"] {
        walk.deck.open_tab(tab);
        walk.audit(&format!("empty {}", tab.to_lowercase()));
    }

    walk.deck.open_tab("Settings");
    walk.visit(&["Change its buttons"], "buttons");
    walk.deck.choose(&["Pause: X"]);
    walk.deck.press(&[B]);
    walk.look("refused button");
    walk.deck.press(&[Start, B]);
    assert_eq!(walk.deck.focused_label(), "Change its buttons");
    walk.deck.open_tab("Console");
    walk.deck.choose(&["status", "battle quay"]);
    walk.look("console");
    walk.deck.press(&[A; 20]);
    walk.deck.send(PadEvent::RightStick(egui::Vec2::UP));
    walk.deck.run(1.0);
    walk.deck.send(PadEvent::RightStick(egui::Vec2::ZERO));
    walk.deck.sees("R Scroll");
    walk.deck.choose(&["stats 5"]);

    let echo = walk.deck.window.get_by_label("> stats 5").rect();
    assert!(walk.deck.window.ctx.content_rect().shrink(100.0).y_range().contains(echo.center().y));
    walk.deck.press(&[Left]);
    assert_eq!(walk.deck.focused_label(), "Console command");
    walk.deck.open_tab("Lobby");
    walk.deck.press(&[View]);
    walk.look("notice");
    walk.deck.choose(&["Host Lantern", "Play solo", "Start playing"]);
    walk.deck.press(&[Start]);
    walk.audit("paused");
    walk.visit(&["Seats and characters"], "solo room");
    walk.deck.choose(&["Leave"]);

    while walk.deck.snapshot().saving {
        walk.deck.frames(1);
    }

    walk.visit(&["Host Lantern"], "saved game");
    walk.deck.sees("Saved game");
    walk.finish();
}

#[test]
fn every_control_of_the_saved_games_can_be_reached_and_left() {
    let mut walk = Walk::new("saves");
    walk.visit(&["Host Lantern", "Saved games"], "none");
    walk.deck.press(&[B, B]);

    let folder = walk.deck.window.state().controller().profile().folder().join("saves");
    let slot = |name: &str| SaveSlot::file(folder.join(format!("{}.save", name.to_lowercase())));
    for (name, password) in [(LONG_NAME, None), ("Lighthouse", None), ("Guarded", Some("sesame"))] {
        let mut options = HostOptions::default();
        options.world.save = Some(slot(name));
        options.world.name = Some(name.into());
        options.password = password.map(Into::into);
        walk.deck.session().host(options).unwrap();
        walk.deck.run(1.0);
        walk.deck.session().leave();
        walk.deck.run(2.0);

        while walk.deck.snapshot().saving {
            walk.deck.frames(1);
        }
    }

    let damaged = slot("Lighthouse");
    std::fs::write(damaged.path().unwrap(), "PARTYLINE SAVE\n").unwrap();

    walk.deck.open_tab("Lobby");
    walk.visit(&["Host Lantern", "Saved games"], "list");
    walk.deck.sees("It is damaged");
    walk.deck.choose(&["Restore Lighthouse"]);
    assert!(damaged.summary().is_ok() && !walk.deck.shows("It is damaged"));
    walk.visit(&["Delete Lighthouse"], "deleting");
    walk.deck.choose(&["Delete it"]);
    assert!(damaged.summary() == Ok(None) && !walk.deck.shows("Delete Lighthouse"));

    walk.visit(&["Continue Guarded", "Start hosting"], "password wanted");
    walk.deck.sees("Enter its password");
    assert_eq!(walk.deck.snapshot().role, None);
    walk.deck.choose(&["Go on without", "Start hosting"]);
    walk.deck.sees("Hosting");

    walk.deck.window.state_mut().follow_link("192.0.2.1");
    walk.deck.run(0.5);
    walk.audit("a link");
    walk.finish();
}

#[test]
fn every_control_of_the_friends_can_be_reached_and_left() {
    let mut walk = Walk::new("friends");
    let names = [
        "Bo",
        LONG_NAME,
        FOREIGN_NAMES[0],
        "Cy",
        "Di",
        FOREIGN_NAMES[1],
        "Ed",
        "Flo",
        "Gus",
        "Hal",
        "Ivy",
        "Jo",
    ];

    for name in names {
        walk.deck.add_player(name);
        walk.deck.run(1.0);
    }

    walk.deck.open_tab("Friends");
    walk.deck.run(2.0);

    let ash = walk.deck.others[0]
        .snapshot()
        .online
        .people
        .iter()
        .find(|person| person.name == "Ash")
        .unwrap()
        .id;

    for other in &walk.deck.others[..4] {
        other.befriend(ash).unwrap();
    }

    walk.deck.run(2.0);
    for person in walk
        .deck
        .snapshot()
        .online
        .people
        .iter()
        .filter(|person| names[..3].contains(&person.name.as_str()))
    {
        walk.deck.session().befriend(person.id).unwrap();
    }

    walk.deck.others[1].host(HostOptions::default()).unwrap();
    walk.deck.run(3.0);
    walk.audit("full");
    walk.visit(&["More Wilhelmina"], "about someone");
    walk.deck.press(&[B]);
    walk.deck.others[1].invite_friend(ash).unwrap();
    walk.deck.run(2.0);
    walk.deck.sees("A seat is held for you");
    walk.audit("invitation");
    walk.deck.press(&[B]);
    walk.deck.choose(&["Show me nearby and to friends"]);
    walk.deck.run(10.0);
    walk.look("hidden");
    walk.finish();
}

#[test]
fn every_control_about_the_internet_can_be_reached_and_left() {
    let mut walk = Walk::new("internet");
    walk.deck.choose(&["Host Lantern", "Start hosting"]);
    walk.visit(&["Copy invite"], "question");
    walk.deck.choose(&["This network only"]);
    walk.deck.sees("Copied. It works on this network only.");
    walk.deck.choose(&["Copy invite"]);
    assert!(!walk.deck.shows("Play over the internet?"), "it asks once");

    walk.deck.choose(&["Invite people", "Make it work from anywhere", "I have a relay"]);

    for (url, shown) in [
        ("https://relay.example/abc", "cut off"),
        ("https://relay.example", "through relay.example"),
    ] {
        walk.deck.go_to("URL of a relay");
        let select_all = egui::Event::Key {
            key: egui::Key::A,
            physical_key: None,
            pressed: true,
            repeat: false,
            modifiers: egui::Modifiers::COMMAND,
        };
        walk.deck.window.input_mut().events.extend([select_all, egui::Event::Paste(url.into())]);
        walk.deck.frames(2);
        walk.deck.choose(&["Use it"]);
        walk.deck.sees(shown);
        if walk.deck.shows("That did not work") {
            walk.deck.choose(&["OK"]);
        }
    }
    walk.audit("relay");
    walk.deck.choose(&["Nothing"]);
    walk.deck.press(&[B]);
    walk.audit("invites");
    walk.finish();
}
