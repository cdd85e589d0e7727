//! The rounds of a launched one. The game is the test double `tests/toy_game.rs`.

use partyline_lobby::{Action, Controller, Profile};
use partyline_net::{HostOptions, Start as When};

use super::{LONG_NAME, Walk};

pub(super) fn with_the_toy(part: &'static str) -> Walk {
    let walk = Walk::new(part);
    let home = walk.deck.home.path();
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/toy_game.rs");
    let program = home.join(format!("toy{}", std::env::consts::EXE_SUFFIX));

    // Under Wine there is no compiler to run, and cargo has built it as an example.
    if let Some(built) = std::env::var_os("PARTYLINE_TOY_GAME").filter(|_| cfg!(windows)) {
        std::fs::copy(built, &program).unwrap();
    } else {
        let mut compiler = std::process::Command::new("rustc");
        assert!(
            compiler
                .args(["--edition=2024", source, "-o"])
                .arg(&program)
                .status()
                .unwrap()
                .success()
        );
    }

    // A `visit` never listens, so its round stays at the launch.
    let profile = format!(
        "id = 'toy'\nname = 'A toy'\nfolder = '..'\nlisten_seconds = 3600\nlate_join = true
        host = ['{}', '{{option.mode}}', '{{port}}', 'save=200']
        [[ports]]\nprotocol = 'udp'
        [[options]]\nname = 'mode'\nlabel = 'Mode'\nvalues = ['serve', 'visit', 'crash']",
        program.display()
    );

    std::fs::create_dir_all(home.join("games")).unwrap();
    std::fs::write(home.join("games/toy.toml"), profile).unwrap();
    walk
}

fn add_partner(walk: &mut Walk, action: Action) {
    let home = walk.deck.home.path().to_owned();
    add_partner_from(walk, &home, action);
}

/// The partner has the games that are in `home`.
pub(super) fn add_partner_from(walk: &mut Walk, home: &std::path::Path, action: Action) {
    let session = walk.deck.sim.machine(LONG_NAME).launch(&partyline_game::game());
    let mut partner = Controller::new(session, Profile::open(home, Some("Partner")).unwrap(), ());
    partner.offer_games(partyline::games::library(home));
    partner.try_perform(action).unwrap();
    walk.deck.partner = Some(partner);
    walk.deck.run(2.0);
}

#[test]
fn every_control_of_a_launched_game_can_be_reached_and_left() {
    let mut walk = with_the_toy("launch");
    std::fs::write(walk.deck.home.path().join("games/broken.toml"), "id = 'broken'\nhots = []")
        .unwrap();

    let absent = "id = 'absent'\nname = 'Absent'\nhost = ['no-such-program', '{port}']\n[[ports]]\nprotocol = 'tcp'";
    std::fs::write(walk.deck.home.path().join("games/absent.toml"), absent).unwrap();
    walk.visit(&["All games"], "all games");
    walk.deck.run(12.0);
    walk.deck.go_to("Absent, Not installed");
    walk.look("not installed");
    walk.visit(&["A toy, Installed"], "host form");
    walk.deck.choose(&["Start hosting"]);

    add_partner(
        &mut walk,
        Action::QuickJoin { label: None, search_for: None, options: Default::default() },
    );
    walk.audit("room");

    walk.visit(&["Start the game"], "someone is not ready");
    walk.deck.choose(&["Start anyway"]);
    walk.deck.run_until("Ash, Playing");
    walk.audit("round");
    walk.visit(&["End the round"], "ending the round");
    walk.deck.choose(&["End it"]);

    walk.deck.run_until("Force quit");
    walk.audit("closing");
    walk.deck.choose(&["Force quit"]);

    walk.deck.run_until("Mode: serve");
    walk.visit(&["Mode: serve"], "option");
    walk.deck.choose(&["visit", "Start the game", "Start anyway"]);
    walk.deck.run_until("Waiting for the game to listen");
    walk.audit("launching");
    walk.deck.choose(&["End the round", "End it"]);

    walk.deck.run_until("Force quit");
    walk.deck.choose(&["Force quit"]);

    walk.deck.run_until("Mode: visit");
    walk.deck.choose(&["Mode: visit", "crash", "Start the game", "Start anyway"]);
    walk.deck.run_until("no such map");
    walk.audit("failed");

    walk.deck.choose(&["Leave", "End it"]);
    walk.deck.run_until("Continue A toy");
    walk.deck.choose(&["Continue A toy"]);
    walk.deck.run_until("Mode: crash");
    walk.finish();
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs root"]
fn every_control_of_a_round_on_the_private_lan_can_be_reached_and_left() {
    let mut walk = Walk::new("private lan");
    walk.deck.choose(&["Host Any LAN game"]);
    walk.deck.run_until("Start the game to open");
    walk.deck.choose(&["Start the game"]);
    walk.deck.run_until("You are 10.77.0.1");
    walk.audit("round");
    walk.visit(&["Run a program"], "run a program");
    walk.finish();
}

#[test]
fn every_control_of_a_guests_round_can_be_reached_and_left() {
    let mut walk = with_the_toy("launch as guest");
    let mut options = HostOptions::default();
    options.game = Some("toy".into());
    options.start = When::ByHost;
    add_partner(&mut walk, Action::Host(options));
    walk.deck.choose(&["Quick join"]);
    walk.deck.run_until("I am ready");
    walk.audit("room");
    walk.deck.choose(&["I am ready"]);
    walk.deck.partner.as_mut().unwrap().perform(Action::Start);
    walk.deck.run_until("Copy the address");
    walk.audit("round");
    walk.deck.run(20.0);
    walk.deck.run_until("has to be joined from its menu");
    walk.audit("silent");
    walk.deck.open_tab("Inspector");
    walk.look("traffic");
    walk.deck.open_tab("Play");
    walk.look("play tab");
    walk.finish();
}
