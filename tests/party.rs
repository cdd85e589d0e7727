//! A party that changes its game and its host.

use crate::support::*;

/// Each player's name and character, in the order of their names.
fn cast(status: &Value) -> Vec<String> {
    let players = status["players"].as_array().unwrap().iter();
    let mut cast: Vec<_> =
        players.map(|player| format!("{} as {}", player["name"], player["member"])).collect();
    cast.sort();
    cast
}

#[test]
fn people_gather_and_chat_and_a_world_continues_when_they_come_back_to_it() {
    let [here, there] = [Computer::new(), Computer::new()];
    let (mut host, invite) = here.host(&["--game", "none", "--name", "Ash"]);
    host.type_line("say anyone there?");
    host.expect(json!({ "event": "chat" }));

    let mut guest = there.start(&["join", &invite, "--name", "Bo"]);
    guest.expect(json!({ "event": "chat", "name": "Ash", "text": "anyone", "earlier": true }));
    guest.type_line("name Bodil");
    guest.type_line("suggest lantern-harbour");
    host.expect(json!({ "event": "player_renamed", "was": "Bo", "name": "Bodil" }));
    let status = host.until(|status| status["players"][1]["suggests"] == "lantern-harbour");
    assert_eq!((&status["game"], &status["max_players"]), (&json!("none"), &json!(32)));

    host.type_line("switch-game tetris");
    host.expect(json!({ "event": "error", "code": "invalid", "message": "lantern-harbour" }));
    host.type_line("switch-game lantern-harbour");
    guest.until_text("led by Wren");
    host.type_line("switch-leader");
    guest.until_text("led by Brock");

    host.type_line("switch-game none");
    guest.expect(json!({ "event": "game_changed", "game": "none" }));
    host.type_line("switch-game lantern-harbour");
    guest.expect(json!({ "event": "game_changed", "game": "lantern-harbour" }));
    guest.until_text("led by Brock");
    assert_eq!(guest.states(), ["joining", "connected"]);
    assert_hashes_agree(&mut host, &mut [&mut guest]);
}

#[test]
fn a_hand_over_takes_the_world_along_and_the_old_invite_still_leads_to_it() {
    let computers = [(); 4].map(|()| Computer::new());
    let (mut ash, invite) = computers[0].host(&["--name", "Ash", "--visibility", "invite"]);
    let mut bo = computers[1].join(&[&invite, "--name", "Bo", "--character", "Finn"]);
    let mut cy = computers[2].join(&[&invite, "--name", "Cy"]);
    ash.type_line("switch-leader");
    cy.until_text("led by Brock");
    let before = cast(&cy.status());

    ash.type_line("hand-over Nobody");
    ash.expect(json!({ "event": "error", "message": "Nobody in the party is called" }));
    ash.type_line("hand-over bo");
    for member in [&mut ash, &mut bo, &mut cy] {
        member.expect(json!({ "event": "host_changed", "name": "Bo" }));
        assert_eq!(cast(&member.status()), before);
        member.until_text("led by Brock");
    }

    let mut di = computers[3].join(&[&invite]);
    assert_eq!(di.status()["players"][0]["name"], "Bo");
    assert_hashes_agree(&mut bo, &mut [&mut ash, &mut cy, &mut di]);

    bo.type_line("quit");
    assert_eq!(bo.exit_status(), 0);
    ash.expect(json!({ "event": "error", "code": "host_left" }));
}

#[test]
fn a_script_that_hands_over_and_quits_leaves_the_party_running() {
    let [here, there] = [Computer::new(), Computer::new()];
    let (mut host, invite) = here.host(&[]);
    let mut guest = there.join(&[&invite, "--name", "Bo"]);
    for line in ["when guest", "hand-over Bo", "quit"] {
        host.type_line(line);
    }

    assert_eq!(host.exit_status(), 0);
    let status = guest.until(|status| status["players"].as_array().unwrap().len() == 1);
    assert_eq!((&status["state"], &status["playing"]), (&json!("hosting"), &json!(true)));
}

#[test]
fn after_a_crash_two_who_take_over_at_once_end_up_in_one_party() {
    let computers = [(); 4].map(|()| Computer::new());
    let (host, invite) = computers[0].host(&[]);
    let mut guests = [1, 2, 3].map(|number| computers[number].join(&[&invite]));
    guests[0].type_line("take-over");
    guests[0].expect(json!({ "event": "error", "message": "host" }));

    drop(host);
    for guest in &mut guests[..2] {
        guest.expect(json!({ "event": "state", "state": "reconnecting" }));
    }
    for guest in &mut guests[..2] {
        guest.type_line("take-over");
    }

    let is_whole = |status: &Value| {
        let players = status["players"].as_array().unwrap().iter();
        status["game"] == "none" && players.filter(|player| player["present"] == true).count() == 3
    };
    let statuses = guests.each_mut().map(|guest| guest.until(is_whole));
    assert_eq!(statuses.iter().filter(|status| status["state"] == "hosting").count(), 1);
}

#[test]
fn thirty_one_people_join_at_once_and_the_next_is_told_that_it_is_full() {
    let computer = Computer::new();
    let (mut host, invite) = computer.host(&["--game", "none"]);
    let join = |number| computer.start(&["join", &invite, "--profile", &format!("guest{number}")]);
    let mut guests: Vec<_> = (1..32).map(join).collect();
    for guest in &mut guests {
        guest.expect(json!({ "event": "joined" }));
    }
    join(32).expect(json!({ "event": "error", "code": "full" }));

    host.type_line("switch-game lantern-harbour");
    host.until(|status| {
        let players = status["players"].as_array().unwrap();
        let waiting = players.iter().filter(|player| player["waiting"] == true);
        (players.len(), waiting.count()) == (32, 28)
    });
}
