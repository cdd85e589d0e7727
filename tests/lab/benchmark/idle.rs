//! What a window costs while it only shows that its player's friends are online.

use std::{process::Command, thread::sleep, time::Duration};

use crate::{
    lab::{Home, Lab, Router},
    parts::usage,
    support::*,
    ways::Running,
};

const WARM_UP_SECONDS: u64 = 20;
const SECONDS: u64 = 60;

fn go_online(computer: &Computer, name: &str, relay: &str) -> Process {
    let arguments = ["--name", name, "--relay", relay, "--game", "none", "--for", "900"];
    let (mut player, _) = computer.host(&arguments);
    player.type_line("presence on");
    player
}

/// Gives the friends, each online in a home of their own.
fn make_friends(lab: &Lab, computer: &Computer, relay: &str, count: usize) -> Vec<(Process, Home)> {
    let mut player = go_online(computer, "Ash", relay);
    let link = player.ask("friend-link");

    let mut friends = Vec::new();
    for number in 0..count {
        let home = lab.home(Router::Open);
        let name = format!("Friend {number:03}");
        let mut friend = go_online(&home.computer, &name, relay);
        friend.type_line(&format!("befriend {link}"));
        player.expect_notice("asks to be your friend");
        player.type_line(&format!("accept {name}"));
        friend.expect_notice("are friends");
        friends.push((friend, home));
    }

    player.type_line("quit");
    player.exit_status();
    friends
}

pub fn with_friends() {
    let screen = ["-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1280x800x24"];
    let (_display, number) = Running::until(Command::new("Xvfb").args(screen), "");
    println!("The home screen for {SECONDS} s. Bytes are both ways, with IP headers.\n");
    println!("| Friends | Who see it online | CPU | Memory | Bytes a second |");

    for count in [0, 20, 200] {
        let lab = Lab::new();
        let [server, home] = [Router::Open, Router::Home].map(|kind| lab.home(kind));
        let (_relay, url) = server.computer.relay(&["--for", "900"]);
        let computer = home.second_computer().with_variable("DISPLAY", format!(":{number}"));
        let mut friends = make_friends(&lab, &computer, &url, count);

        let window = Running::start(&mut computer.command(&["--name", "Ash", "--relay", &url]));
        sleep(Duration::from_secs(WARM_UP_SECONDS));

        let (cpu_before, _) = usage(window.id());
        let before: u64 = home.traffic().iter().sum();
        sleep(Duration::from_secs(SECONDS));
        let (cpu, memory) = usage(window.id());
        let rate = (home.traffic().iter().sum::<u64>() - before) / SECONDS;

        let mut online = 0;
        for (friend, _) in &mut friends {
            friend.type_line("friends");
            online += usize::from(
                friend.expect(json!({ "event": "friends" }))["people"][0]["online"] == true,
            );
        }

        let percent = (cpu - cpu_before) / SECONDS as f64 * 100.0;
        println!("| {count} | {online} | {percent:.2}% | {:.0} MB | {rate} |", memory / 1e6);
    }
}
