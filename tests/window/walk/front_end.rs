//! The first start, the home screen, seats and the chat.

use egui::Key;
use partyline_lobby::pad::Button::*;
use partyline_net::{HostOptions, JoinOptions, Role, Start as When, people::PersonId};

use super::{LONG_NAME, Walk};

/// Takes away the name that the account on this machine suggests.
fn clear_the_name(walk: &mut Walk) {
    walk.deck.choose(&["Your name"]);
    walk.deck.press(&[X; 32]);
}

fn waiting_party(walk: &mut Walk, name: &str) {
    let mut options = HostOptions::default();
    options.start = When::ByHost;
    walk.deck.add_player(name).host(options).unwrap();
    walk.deck.run(1.0);
}

#[test]
fn the_first_start_takes_a_name_from_a_pad_and_shows_nobody_before_that() {
    let mut walk = Walk::of("Player 1", "welcome");
    walk.deck.add_player("Bo");
    clear_the_name(&mut walk);
    walk.look("keyboard");
    walk.deck.press(&[B, B]);
    walk.deck.run(2.0);
    assert!(walk.deck.shows("Welcome") && walk.deck.others[0].snapshot().online.people.is_empty());

    walk.deck.press(&[A, LeftTrigger, A, Start]);
    walk.audit("named");
    walk.deck.choose(&["This network only"]);
    walk.deck.run(2.0);
    assert_eq!(walk.deck.others[0].snapshot().online.people[0].name, "Q");

    let controller = walk.deck.window.state().controller();
    assert!(!controller.must_ask_for_name() && !controller.must_ask_about_internet());
    assert_eq!(controller.profile().preferences().name, "Q");
    walk.finish();
}

#[test]
fn a_link_that_is_pasted_at_the_first_start_joins_under_the_name_that_was_typed() {
    let mut walk = Walk::of("Player 1", "welcome by link");
    waiting_party(&mut walk, "Bo");
    let link = walk.deck.others[0].snapshot().online.hosting.unwrap().invite.to_string();
    clear_the_name(&mut walk);
    walk.deck.press(&[B]);

    walk.deck.paste(&link);
    walk.deck.paste("Cy");
    walk.deck.sees("Its host will see your name");
    walk.audit("asked");
    walk.deck.choose(&["Join"]);
    walk.deck.run_until("I am ready");
    assert_eq!(walk.deck.others[0].snapshot().lobby.unwrap().players[1].name, "Cy");
    walk.finish();
}

#[test]
fn home_shows_friends_with_their_games_sessions_nearby_and_the_way_back() {
    let mut walk = Walk::new("home");
    for name in ["Bo", LONG_NAME] {
        waiting_party(&mut walk, name);
    }
    walk.deck.add_player("Cy");
    walk.deck.run(2.0);

    let ash =
        walk.deck.others[0].snapshot().online.people.iter().find(|it| it.name == "Ash").unwrap().id;
    for other in &walk.deck.others {
        other.befriend(ash).unwrap();
    }
    for person in walk.deck.snapshot().online.people.iter() {
        walk.deck.session().befriend(person.id).unwrap();
    }

    walk.deck.run_until("Bo: Hosting Lantern Harbour, 1/4");
    walk.visit(&["Join by link or code", "Join"], "link");
    walk.deck.sees("Paste a link");
    walk.deck.press(&[B]);
    walk.deck.choose(&["Join Bo's game, Lantern Harbour"]);
    walk.deck.run_until("I am ready");
    walk.deck.choose(&["Leave"]);
    walk.deck.run(3.0);
    walk.audit("full");

    assert_eq!(walk.deck.focused_label(), "Rejoin Bo's game, Lantern Harbour");
    walk.deck.press(&[A]);
    walk.deck.run_until("I am ready");
    walk.deck.others[0].leave();
    walk.deck.run_until("The host ended");
    walk.deck.press(&[A]);
    assert!(!walk.deck.shows("Rejoin"));

    walk.deck.others[1].invite_friend(ash).unwrap();
    walk.deck.run_until("invites you to play Lantern Harbour");
    walk.finish();
}

#[test]
fn a_seat_invites_befriends_and_says_for_whom_it_is_held() {
    let mut walk = Walk::new("seats");
    walk.deck.choose(&["Host Lantern", "Start hosting", "Seat 1: Free seat"]);
    walk.deck.sees("Copy the link");
    walk.deck.press(&[B]);

    walk.deck.add_player("Bo").quick_join(None, None, JoinOptions::default()).unwrap();
    walk.deck.run(2.0);
    walk.visit(&["Seat 1: Bo"], "member");
    for offered in ["Make them the host", "Kick"] {
        walk.deck.sees(offered);
    }
    walk.deck.choose(&["Add as a friend"]);

    // Nobody tends this one any more, so the invitation stays open.
    let bo = walk.deck.others.remove(0);
    bo.befriend(PersonId::Key(walk.deck.snapshot().me().unwrap().key)).unwrap();
    walk.deck.run(2.0);
    bo.leave();
    walk.deck.run(2.0);
    walk.deck.open_tab("Friends");
    walk.deck.choose(&["Invite Bo"]);
    walk.deck.open_tab("Lobby");
    walk.deck.sees("Seat 1: Held seat, For Bo");
    walk.audit("held");

    walk.deck.open_tab("Console");
    walk.visit(&["Observers see private state"], "switches");
    assert!(walk.deck.snapshot().lobby.unwrap().shares_private);
    walk.finish();
}

#[test]
fn typing_goes_to_the_chat_in_the_room_and_after_the_chat_key() {
    let mut walk = Walk::new("chat");
    walk.deck.choose(&["Host Lantern", "Start hosting"]);
    walk.deck.add_player("Bo").quick_join(None, None, JoinOptions::default()).unwrap();
    walk.deck.run(2.0);
    assert_eq!(walk.deck.focused_label(), "Start the game");

    let type_a_line = |walk: &mut Walk| {
        for (key, text) in
            [(Key::Space, " "), (Key::D, "d"), (Key::Space, " "), (Key::I, "i"), (Key::Enter, "")]
        {
            walk.deck.press_key(key, text);
        }
    };
    type_a_line(&mut walk);
    walk.deck.sees("Ash: d i");
    assert!(!walk.deck.snapshot().lobby.unwrap().playing);

    walk.deck.choose(&["Start the game"]);
    walk.deck.run(1.0);
    let before = walk.deck.position();
    walk.deck.press_key(Key::T, "t");
    walk.audit("in the game");
    type_a_line(&mut walk);
    walk.deck.run(0.5);
    walk.deck.sees("Ash: d i");
    assert_eq!((walk.deck.position(), walk.deck.focused_label()), (before, "Game".into()));

    walk.deck.press(&[Start]);
    walk.deck.choose(&["Chat"]);
    walk.deck.sees("Chat message");
    assert_eq!(walk.deck.snapshot().role, Some(Role::Host));
    walk.finish();
}
