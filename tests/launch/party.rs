//! A party that goes to and from a launched game.

use super::{USUAL, echo_through, launches, stands, with_profile};
use crate::support::*;

#[test]
fn someone_who_lacks_the_profile_stays_and_is_not_waited_for_and_plays_once_they_have_it() {
    let [here, there] = [with_profile(USUAL), with_profile(USUAL)];
    let without = Computer::new();
    let (mut host, invite) = here.host(&["--game", "toy", "--start-at", "2"]);
    let mut lacking = without.join(&[&invite]);
    lacking.type_line("say I do not have it");
    host.expect(json!({ "event": "chat", "slot": 1 }));

    let status = host.status();
    assert_eq!([&status["players"][1]["has_game"], &status["playing"]], [false, false]);
    let toy = status["games"].as_array().unwrap().iter().find(|game| game["id"] == "toy");
    assert_eq!(toy.unwrap()["lacking"], json!([1]));

    let mut guest = there.start(&["join", &invite]);
    guest.expect(stands(2, "playing"));

    std::fs::create_dir_all(without.home().join("games")).unwrap();
    std::fs::copy(here.home().join("games/toy.toml"), without.home().join("games/toy.toml"))
        .unwrap();
    host.until(|status| status["players"][1]["has_game"] == true);
    host.type_line("quit");
    assert_eq!((host.exit_status(), guest.exit_status(), lacking.exit_status()), (0, 0, 0));
}

#[test]
fn the_sample_goes_on_after_a_launched_game_and_a_hand_over_that_ends_its_round() {
    let [here, there] = [with_profile(USUAL), with_profile(USUAL)];
    let (mut ash, invite) = here.host(&["--name", "Ash"]);
    let mut bo = there.join(&[&invite, "--name", "Bo"]);
    ash.type_line("switch-leader");
    bo.until_text("led by Brock");

    ash.type_line("switch-game toy");
    ash.type_line("option map cave");
    ash.until(|status| status["game"] == "toy" && status["players"][1]["ready"] == true);
    ash.type_line("start");
    echo_through(&mut bo);

    ash.type_line("hand-over Bo");
    bo.expect_notice("this one will end");
    for member in [&mut bo, &mut ash] {
        member.expect(json!({ "event": "host_changed", "name": "Bo" }));
    }

    #[cfg(target_os = "linux")]
    bo.until(|_| super::running_games(&there).is_empty());
    bo.until(|status| status["players"][1]["ready"] == true);
    bo.type_line("start");
    echo_through(&mut ash);
    assert!(launches(&there)[1].contains(r#""2", "cave""#), "{:?}", launches(&there));

    bo.type_line("switch-game lantern-harbour");
    ash.until_text("led by Brock");
    assert_hashes_agree(&mut bo, &mut [&mut ash]);
    assert!(bo.seen.iter().all(|event| event["round"] != 0), "a round that never began ended");
    #[cfg(target_os = "linux")]
    for computer in [&here, &there] {
        ash.until(|_| super::running_games(computer).is_empty());
    }
}

#[test]
fn a_profile_has_the_seats_that_it_names_and_too_many_are_refused_by_name() {
    let eight = with_profile(&format!("{USUAL}\nmax_players = 8"));
    assert_eq!(eight.host(&["--game", "toy"]).0.status()["max_players"], 8);

    let many = with_profile(&format!("{USUAL}\nmax_players = 64"));
    let output = many.run(&["host", "--headless", "--game", "toy"]);
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(message.contains("`max_players`") && message.contains("32"), "{message}");
    assert_eq!(output.status.code(), Some(2));
    assert_eq!(many.host(&["--game", "toy", "--max", "20"]).0.status()["max_players"], 20);
}
