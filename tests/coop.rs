//! The co-op rules, driven from the console.

use crate::support::*;

#[test]
fn dialogs_scenes_and_travel_are_driven_from_the_console() {
    let computer = Computer::new();
    let (mut host, invite) = computer.host(&[]);
    let mut guest = computer.join(&[&invite, "--name", "Bo"]);

    guest.type_line("prompt host");
    guest.until_text("Dialog: speaker Bo, decider host");
    guest.type_line("choose 1");
    guest.expect_notice("The host decides this one.");
    host.type_line("choose 2");
    guest.expect_notice("The party says: Fish.");

    guest.type_line("prompt vote");
    for voter in [&mut guest, &mut host] {
        voter.until_text("decider vote");
        voter.type_line("choose 1");
    }
    guest.expect_notice("The party says: Bread.");

    host.type_line("scene");
    for voter in [&mut host, &mut guest] {
        voter.until_text("Scene: dark_lamp");
        voter.type_line("advance");
    }
    guest.until_text("Leash: 2000 cm from the host");

    guest.type_line("travel tide caves");
    host.expect_notice("Bo asks to travel to Tide Caves.");
    host.type_line("choose 1");
    guest.until_text("Leash: 1400 cm");
    assert_eq!(guest.status()["map"], "Tide Caves");
    guest.type_line("equip finn none");
    guest.expect_notice("only your own member's");
    host.type_line("notify Mind the crabs");
    guest.expect_notice("Mind the crabs");
}

#[test]
fn solo_play_can_pretend_to_be_multiplayer_or_a_guest() {
    let computer = Computer::new();
    let (mut player, _) = computer.host(&[]);
    for line in &["leave", "solo"] {
        player.type_line(line);
    }
    player.until_text("Leash: off");
    for line in &["pretend-multiplayer on", "prompt vote"] {
        player.type_line(line);
    }
    player.until_text("decider vote");

    player.type_line("pretend-guest on");
    let time = player.status()["sections"]["time"].clone();
    player.type_line("wait 1.5");
    assert_eq!(player.status()["sections"]["time"], time);
}
