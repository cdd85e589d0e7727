//! What a tester does with a pad, from a cold start.

use egui::vec2;
use partyline_inspector::model::Model;
use partyline_lobby::pad::{Button::*, Family, PadEvent};
use partyline_net::{
    JoinOptions, Slot,
    battle::{Control, Kind},
    people::PersonId,
    trace::Mark,
};

use super::deck::Deck;

fn bookmarks(model: &Model) -> usize {
    model.marks().iter().filter(|(.., mark)| matches!(mark, Mark::Bookmark(_))).count()
}

#[test]
fn a_cold_start_leads_through_hosting_an_invite_a_battle_and_its_timeline() {
    let mut deck = Deck::new([1280.0, 800.0]);
    deck.add_player("Bo");
    deck.press(&[A, A]);
    deck.open_tab("Friends");
    deck.choose(&["Add Bo"]);
    let ash = PersonId::Key(deck.snapshot().me().unwrap().key);
    deck.others[0].befriend(ash).unwrap();
    deck.run(2.0);
    deck.choose(&["Invite Bo"]);
    deck.add_player("Olive").quick_join(None, None, JoinOptions::observer()).unwrap();
    deck.run(2.0);
    deck.open_tab("Lobby");
    deck.sees("Seat 1: Bo");
    deck.choose(&["Start the game"]);

    // The game owns the pad: a shoulder changes no tab, and the stick walks.
    let before = deck.position().x;
    deck.press(&[RightShoulder, B]);
    deck.send(PadEvent::LeftStick(vec2(0.9, 0.0)));
    deck.run(0.6);
    deck.send(PadEvent::LeftStick(vec2(0.0, 0.0)));
    assert!(deck.position().x > before + 50.0 && deck.focused_label() == "Game");
    deck.sees("Ping ");

    deck.press(&[Start]);
    deck.choose(&["Seats and characters"]);
    deck.open_tab("Console");
    deck.choose(&["battle quay"]);
    deck.others[0].set_bot(true).unwrap();
    deck.open_tab("Play");

    let is_over =
        |deck: &Deck| deck.window.state().controller().model().battles()[0].ended.is_some();
    for _ in 0..200 {
        if !is_over(&deck) {
            deck.sim.run(1.0);
            deck.frames(2);
            deck.press(&[X]);
        }
    }

    let events = &deck.window.state().controller().model().battles()[0].events;
    let own = |kind| {
        events
            .iter()
            .filter(|logged| {
                logged.event.kind == kind
                    && logged.event.control == Some(Control::Player(Slot::HOST))
            })
            .count()
    };

    assert!(
        is_over(&deck)
            && own(Kind::Turn) > 0
            && events.iter().all(|logged| logged.event.kind != Kind::Timeout)
    );

    deck.press(&[View, View]);
    deck.run(1.0);

    let mut observed = Model::default();
    observed.follow(&deck.others[1], |_, _| {});

    let report =
        deck.home.path().join("reports").read_dir().unwrap().next().unwrap().unwrap().path();
    assert_eq!(
        (
            bookmarks(&observed),
            bookmarks(&Model::open(&report.join("capture.plcap"), |_| true).unwrap())
        ),
        (1, 1)
    );

    let log = std::fs::read_to_string(report.join("log.txt")).unwrap();
    assert!(
        log.contains("Hosting on port")
            && !log.contains("partyline:")
            && report.join("versions.txt").is_file()
    );

    deck.press(&[Start]);
    deck.choose(&["Seats and characters"]);
    deck.open_tab("Inspector");
    deck.choose(&["Battle"]);
    deck.sees("Lane of ");
    let mut event_after = |buttons: &[_]| {
        deck.press(buttons);
        deck.labels()
            .iter()
            .find_map(|label| label.strip_prefix("Event ")?.split(':').next()?.parse::<u32>().ok())
            .unwrap()
    };
    assert_eq!(event_after(&[RightStick; 3]), event_after(&[LeftStick; 2]) + 2);
    let picked = event_after(&[]);
    deck.hold(X, 0.7);
    deck.sees(&format!("Event {picked}:"));
    deck.hold(Y, 0.7);
    deck.sees("Emulated: wifi");
    deck.choose(&["Traffic"]);
    deck.hold(X, 0.7);
    deck.sees("Message filter");

    // A range is marked from the cursor, as far as the stick scrubs; zoomed in, that is less far.
    let range_size = |deck: &mut Deck| {
        deck.press(&[Y]);
        deck.send(PadEvent::RightStick(vec2(1.0, 0.0)));
        deck.run(0.4);
        deck.send(PadEvent::RightStick(vec2(0.0, 0.0)));
        deck.press(&[Y]);

        let count = deck
            .labels()
            .iter()
            .find_map(|label| label.strip_suffix(" in the range")?.parse::<u32>().ok());

        deck.press(&[Y]);
        count.unwrap()
    };
    let wide = range_size(&mut deck);
    deck.hold(RightTrigger, 2.0);
    assert!(range_size(&mut deck) < wide / 4);
}

#[test]
fn the_stick_repeats_and_the_pad_is_ignored_without_the_windows_focus() {
    let mut deck = Deck::new([1280.0, 800.0]);
    deck.go_to("Start a party");
    deck.send(PadEvent::LeftStick(vec2(0.9, 0.2)));
    deck.run(0.3);
    assert_eq!(deck.focused_label(), "Join by link or code");
    deck.run(0.3);
    deck.send(PadEvent::Disconnected);
    assert!(
        ["Observe", "Demo"].contains(&deck.focused_label().as_str()),
        "{}",
        deck.focused_label()
    );

    deck.window.input_mut().focused = false;
    deck.press(&[A]);
    deck.window.input_mut().focused = true;
    deck.run(0.3);
    deck.sees("Not in a session");
    deck.sees("L Move, A Choose");
    deck.send(PadEvent::Connected(Family::PlayStation));
    deck.run(0.1);
    deck.sees("Cross Choose");

    deck.window.input_mut().events.push(egui::Event::Key {
        key: egui::Key::A,
        physical_key: None,
        pressed: true,
        repeat: false,
        modifiers: egui::Modifiers::NONE,
    });

    deck.run(0.1);
    deck.sees("Enter Choose");
}

#[test]
fn a_field_opens_a_keyboard_and_a_button_can_be_bound_anew() {
    let mut deck = Deck::new([1280.0, 800.0]);
    deck.open_tab("Settings");
    deck.choose(&["Your name"]);
    deck.press(&[X, Y, LeftTrigger, Right, A, Start]);
    assert!(!deck.shows("Key Q"));
    deck.choose(&["Change its buttons", "Pause: X"]);
    deck.press(&[B]);
    deck.sees("That cannot be used for pause");
    deck.hold(LeftStick, 0.7);
    deck.sees("Pause: hold L3");
    assert_eq!(deck.focused_label(), "Pause: hold L3");

    let settings =
        std::fs::read_to_string(deck.home.path().join("profiles/Ash/settings.toml")).unwrap();
    assert!(
        settings.contains(r#"name = "As W""#) && settings.contains(r#"pause = "hold l3""#),
        "{settings}"
    );
}

#[test]
fn the_focus_stays_near_when_its_row_goes() {
    let mut deck = Deck::new([1280.0, 800.0]);
    for name in ["Bo", "Cy", "Di"] {
        deck.add_player(name);
    }

    deck.open_tab("Friends");
    deck.run(1.0);
    deck.go_to("More Di");
    deck.others[2].set_presence(false).unwrap();
    deck.run(8.0);

    assert!(
        !deck.shows("More Di") && deck.focused_label().starts_with("More "),
        "{}",
        deck.focused_label()
    );
}

#[test]
fn b_closes_a_detail_and_a_host_with_a_guest_is_asked_before_the_end() {
    let mut deck = Deck::new([1280.0, 800.0]);
    deck.choose(&["Host Lantern", "Start hosting"]);
    deck.add_player("Bo").quick_join(None, None, Default::default()).unwrap();
    deck.run(2.0);
    deck.open_tab("Inspector");
    deck.hold(X, 0.7);
    assert!(!deck.shows("Sections only"));
    deck.press(&[B]);
    deck.sees("Sections only");

    for (answer, status) in [("Keep playing", "Hosting"), ("End it", "Not in a session")] {
        deck.press(&[Start]);
        deck.choose(&["Leave", answer]);
        deck.run(1.0);
        deck.sees(status);
    }
}

#[test]
fn the_focus_stays_in_view_when_its_page_is_scrolled() {
    let mut deck = Deck::new([1280.0, 720.0]);
    deck.open_tab("Settings");

    let top = deck.focused();
    deck.press(&[Down; 20]);

    let bottom = deck.focused();
    for (way, left_behind) in [(egui::Vec2::UP, bottom), (egui::Vec2::DOWN, top)] {
        deck.window.ctx.memory_mut(|memory| memory.request_focus(left_behind.unwrap()));
        deck.frames(5);
        deck.send(PadEvent::RightStick(way));
        deck.run(1.5);
        deck.send(PadEvent::RightStick(egui::Vec2::ZERO));
        deck.run(0.3);

        let holder = deck.controls().into_iter().find(|control| Some(control.id) == deck.focused());
        let holder = holder.unwrap();
        assert_ne!(Some(holder.id), left_behind);
        assert!(holder.interact_rect.expand(1.0).contains_rect(holder.rect));
        assert!(holder.rect.top() > 56.0, "it left the page for {:?}", deck.focused_label());
    }
}

#[test]
fn a_control_that_the_wheel_has_scrolled_away_is_not_pressed() {
    let mut deck = Deck::new([1280.0, 720.0]);
    deck.open_tab("Settings");
    deck.press(&[Down; 20]);

    let gone = deck.focused();
    let before = deck.labels();
    deck.window.input_mut().events.extend([
        egui::Event::PointerMoved(egui::pos2(640.0, 360.0)),
        egui::Event::MouseWheel {
            unit: egui::MouseWheelUnit::Point,
            delta: vec2(0.0, 2000.0),
            phase: egui::TouchPhase::Move,
            source: egui::MouseWheelSource::Wheel,
            modifiers: egui::Modifiers::NONE,
        },
    ]);

    deck.run(1.0);
    assert_eq!(deck.focused(), gone);

    let preferences =
        |deck: &Deck| deck.window.state().controller().profile().preferences().clone();
    let kept = preferences(&deck);
    deck.press(&[A]);
    assert_ne!(deck.focused(), gone);
    assert_eq!((preferences(&deck), deck.labels().len()), (kept, before.len()));
}

#[test]
fn a_link_asks_before_it_joins_and_says_if_it_is_broken_or_leads_here() {
    let mut deck = Deck::new([1280.0, 800.0]);
    deck.window.state_mut().follow_link("partyline://garbage");
    deck.run(0.3);
    deck.sees("That invite cannot be used");
    deck.press(&[A]);

    // The home screen would call each host nearby by itself.
    deck.open_tab("Settings");
    deck.add_player("Bo").host(Default::default()).unwrap();
    deck.run(1.0);
    let link = deck.others[0].snapshot().online.hosting.unwrap().invite.to_string();
    // A press that was meant for something else declines.
    deck.window.state_mut().follow_link(&link);
    deck.run(1.5);
    deck.sees("Join this session?");
    deck.press(&[A]);
    deck.run(1.5);
    assert_eq!(deck.others[0].traffic().received, 0);

    deck.window.state_mut().follow_link(&link);
    deck.run(0.3);
    deck.choose(&["Go ahead"]);
    deck.run(1.5);
    deck.sees("Connected");
    deck.window.state_mut().follow_link(&link);
    deck.run(1.5);
    deck.sees("You are already in that session.");
    assert!(!deck.shows("Going there"));
}
