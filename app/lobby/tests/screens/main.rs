//! The window's screens, driven by widget label and by key, over a simulated network.
//!
//! The game and its view are test doubles, which also shows that the lobby takes any game.

#![allow(clippy::unwrap_used, reason = "a test's helpers fail the test by panicking")]

mod support;

use egui::Key;
use egui_kittest::kittest::Queryable;
use partyline_net::{CharacterId, HostOptions, Role, Slot, State};
use support::Room;

#[test]
fn one_window_hosts_one_browses_and_joins_and_one_observes() {
    let mut room = Room::new(3);
    room.click(0, "Host");
    room.click(0, "3 players");
    room.click(0, "Cave");
    room.click(0, "Start hosting");
    room.sees(0, "Seat 2: Free seat");

    room.click(1, "Browse sessions");
    room.click(1, "Ash's game, 1/3, Open, in lobby");
    room.click(1, "Join");
    room.click(1, "Play as Thief");
    room.click(1, "I am ready");
    room.sees(0, "Seat 1: Bo, Thief, Ready");
    room.click(0, "Play as Thief");
    room.sees(0, "Bo is playing Thief.");
    assert_eq!(room.snapshot(1).me().unwrap().character, Some(CharacterId(2)));
    room.type_into(1, "Chat message", "hello");
    room.sees(0, "Bo: hello");
    room.click(0, "Add a bot");

    room.click(2, "Observe");
    room.sees(2, "Ash's game, 3/3, Open, in lobby");
    room.click(2, "Observe");
    room.sees(0, "Hosting · 3/3 · 1 observer");
    room.click(0, "Start the game");
    for window in [0, 1] {
        room.sees(window, "The game, on Cave");
    }
    room.run(7.0);
    room.click(2, "Sort by Name");
    room.sees(2, "clock: 1 B/s now");
    room.press(1, &[Key::F7]);
    room.click(1, "Sort by Now");
    room.sees(1, "clock: 1 B/s now");
}

#[test]
fn the_keyboard_alone_hosts_joins_and_leaves() {
    let mut room = Room::new(2);
    room.press(0, &[Key::Enter, Key::Enter]);
    room.press(1, &[Key::ArrowDown, Key::ArrowDown, Key::Enter, Key::Enter, Key::Enter]);
    room.sees(0, "Everyone is ready");
    room.press(0, &[Key::Enter]);
    room.press(1, &[Key::ArrowUp, Key::Space, Key::Escape]);
    room.sees(1, "The game goes on while this is open.");
    room.tab_to(1, "Leave");
    room.press(1, &[Key::Enter]);
    room.sees(1, "Not in a session");

    for key in [Key::F2, Key::F3, Key::F4, Key::F5, Key::F6, Key::Escape] {
        room.press(0, &[key]);
        assert!(
            room.windows[0].ctx.memory(|memory| memory.focused().is_some()),
            "nothing has the focus after {key:?}"
        );
    }
}

#[test]
fn the_browser_filters_sorts_and_says_why_a_session_cannot_be_joined() {
    let mut room = Room::new(1);
    let hosts =
        [("Zed", "1", 2), ("Amy", "2", 4), ("Max", "1", 4)].map(|(name, version, seats)| {
            let host = room.sim.machine(name).launch(&support::game(version));
            let mut options = HostOptions::default();
            options.max_players = seats;
            host.host(options).unwrap();
            host
        });

    room.run(0.1);
    hosts[0].add_bot().unwrap();
    room.click(0, "Browse sessions");

    let rows = |room: &Room| -> Vec<String> {
        room.windows[0]
            .query_all_by_label_contains("'s game, ")
            .map(|row| egui_kittest::kittest::NodeT::accesskit_node(&row).label().unwrap())
            .collect()
    };

    room.click(0, "Label");
    assert_eq!(
        rows(&room),
        [
            "Amy's game, 1/4, Incompatible",
            "Max's game, 1/4, Open, playing",
            "Zed's game, 2/2, Full"
        ]
    );

    room.click(0, "Amy's game, 1/4, Incompatible");
    room.sees(0, "the host has version 2 and you have 1");
    room.click(0, "Players");
    assert!(rows(&room)[0].starts_with("Zed"));
    room.click(0, "Open only");
    assert_eq!(rows(&room).len(), 1);
    room.type_into(0, "Filter", "zed");
    room.sees(0, "No session matches");
    room.type_into(0, "Address or invite", "partyline://abc");
    room.sees(0, "its end is cut off");
}

#[test]
fn a_password_is_asked_for_and_a_drop_shows_progress_and_can_be_cancelled() {
    let mut room = Room::new(2);
    room.click(0, "Host");
    room.type_into(0, "Session password", "sesame");
    room.click(0, "Start hosting");
    room.click(1, "Browse sessions");
    room.click(1, "Join");
    room.type_into(1, "Session password", "wrong");
    room.sees(1, "That password is wrong.");
    room.type_into(1, "Session password", "sesame");
    assert_eq!(room.snapshot(1).slot, Slot::new(1));

    room.machines[1].cut();
    room.run(8.0);
    room.sees(0, "Dropped, seat held");
    room.sees(1, "Connection lost. Try");
    room.click(1, "Stop and leave");
    assert_eq!(room.snapshot(1).state, State::Idle);
}

#[test]
fn solo_play_pauses_in_its_menu_can_be_hosted_from_there_and_continued_later() {
    let mut room = Room::new(2);
    room.click(0, "Play solo");
    room.click(0, "Start playing");
    room.press(0, &[Key::Escape]);
    room.sees(0, "The game is paused.");
    room.click(0, "Host this game");
    room.click(0, "Start hosting");
    room.click(1, "Quick join");
    for window in [0, 1] {
        room.sees(window, "The game, on Town");
    }
    assert_eq!(room.snapshot(0).role, Some(Role::Host));

    room.press(0, &[Key::Escape]);
    room.click(0, "Leave");
    room.click(0, "End it");
    room.sees(1, "The host ended the session.");
    room.until_saved(0);
    room.click(0, "Host");
    room.sees(0, "Saved game");
}

#[test]
fn the_inspector_sets_the_emulator_and_warns_when_both_ends_do() {
    let mut room = Room::new(2);
    room.press(0, &[Key::F5]);
    room.type_into(0, "Console command", "host 2 Night run");
    room.click(1, "Quick join");

    for window in [0, 1] {
        room.click(window, "Inspector");
    }
    for window in [0, 1] {
        room.click(window, "Links");
    }

    room.click(0, "lossy");
    room.run(1.0);
    room.sees(1, " ms (150), loss out ");
    room.type_into(1, "Emulator values", "rtt=fast");
    room.sees(1, "`rtt` takes a number of ms");
    room.click(1, "average");
    room.run(1.0);
    room.sees(0, "Both ends of the link to Bo emulate");
}

#[test]
fn settings_last() {
    let mut room = Room::new(1);
    room.click(0, "Settings");
    room.type_into(0, "Your name", "a");
    room.click(0, "45 s");
    room.windows.clear();

    let settings =
        partyline_lobby::Profile::open(room.home.path(), Some("Ash")).unwrap().settings();
    assert_eq!((settings.name.as_str(), settings.timeout.as_secs()), ("Asha", 45));
}

#[test]
fn a_host_is_asked_before_its_session_ends_and_a_console_join_gets_its_password() {
    let mut room = Room::new(2);
    room.click(1, "Host");
    room.type_into(1, "Session password", "sesame");
    room.click(1, "Start hosting");
    room.press(0, &[Key::F5]);
    room.type_into(0, "Console command", "host");
    room.press(0, &[Key::Escape]);
    room.click(0, "Join another session");
    room.click(0, "Join");
    room.sees(0, "ends the session that you are hosting");
    room.click(0, "Cancel");
    assert_eq!(room.snapshot(0).state, State::Hosting);

    room.press(0, &[Key::F5]);
    room.type_into(0, "Console command", "leave");
    room.until_saved(0);
    room.type_into(0, "Console command", &format!("join {}", room.machines[1].address()));
    room.type_into(0, "Session password", "sesame");
    assert_eq!(room.snapshot(0).slot, Slot::new(1));
}

#[test]
fn arrows_scroll_the_inspectors_table_to_the_focus() {
    let mut room = Room::new(2);
    room.windows[0].set_size([1200.0, 680.0].into());
    room.press(0, &[Key::F5]);
    room.type_into(0, "Console command", "host");
    room.click(1, "Quick join");
    room.press(0, &[Key::F3]);
    room.click(0, "Sort by Name");
    room.tab_to(0, "Rows");
    assert!(room.windows[0].query_by_label_contains("flag_t: ").is_none());
    room.press(0, &[Key::ArrowDown; support::FLAGS.len() + 4]);
    room.sees(0, "flag_t: ");
}

#[test]
fn a_session_is_recorded_and_its_capture_opens_from_the_recent_ones() {
    let mut room = Room::new(2);
    room.press(0, &[Key::F5]);
    room.type_into(0, "Console command", "host");
    room.click(1, "Quick join");
    room.run(3.0);
    room.press(1, &[Key::Escape]);
    room.click(1, "Leave");
    room.click(1, "Inspector");
    room.click(1, "Captures");
    room.windows[1].get_by_label_contains("_Bo.plcap").click();
    room.run(0.3);

    // The click opens the file only if it was selected, and the host's may have been written later.
    if room.windows[1].query_by_label("Open").is_some() {
        room.click(1, "Open");
    }

    // It is read from a real disk, which the virtual clock does not wait for.
    while room.windows[1].query_by_label_contains("Opening ").is_some() {
        room.run(0.1);
    }

    room.run(0.3);
    room.sees(1, "QUIC overhead: ");
    room.click(1, "Captures");
    room.sees(1, "Close it");
}

#[test]
fn two_windows_become_friends_and_one_press_on_each_side_starts_a_game() {
    let mut room = Room::new(2);
    room.click(0, "Friends");
    room.click(0, "Add Bo");
    room.click(1, "Friends (1)");
    room.press(1, &[Key::F1, Key::F4, Key::Enter]);
    room.sees(0, "Bo: In the menu");

    room.click(0, "Invite Bo");
    room.sees(1, "Ash invites you to play");
    room.press(1, &[Key::Enter]);
    room.sees(0, "Seat 1: Bo");
    room.sees(1, "friends only");

    room.click(1, "Leave");
    room.click(1, "Friends");
    room.sees(1, &format!("Ash: Hosting {}, 1/4", support::game("1").manifest().game_name));
    room.click(1, "Join Ash");
    room.sees(0, "Seat 1: Bo");
    room.click(0, "Friends");
    room.click(0, "More Bo");
    room.click(0, "Block");
    room.sees(0, "Bo: Blocked");
}

#[test]
fn a_private_session_is_entered_by_its_code_or_a_pasted_link() {
    let mut room = Room::new(3);
    for label in ["Host", "Invite only", "Start hosting", "Invite people", "Make a code"] {
        room.click(0, label);
    }
    room.sees(0, "It works on this network only.");
    let hosting = room.snapshot(0).online.hosting.unwrap();
    room.sees(0, &hosting.code.unwrap().0.to_string());
    room.click(1, "Browse sessions");
    room.sees(1, "No session nearby yet");
    room.type_into(1, "Address or invite", &hosting.code.unwrap().0.to_string());
    room.windows[2].event(egui::Event::Paste(format!("come! <{}>", hosting.invite)));
    room.run(1.0);
    assert_eq!(room.snapshot(0).lobby.unwrap().players.len(), 3);

    room.type_into(0, "Public address of this host", "192.0.2.7");
    room.sees(0, "It can work from other networks too.");
}
