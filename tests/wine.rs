//! The Windows program under Wine, playing with this system's. These need root and a Windows build, so
//! they are ignored by default; `./dev windows` runs them.

use std::{fs, process::Command};

use parking_lot::{Mutex, MutexGuard};

use crate::{
    lab::{Lab, Router},
    launch::{TOY, stands},
    networks::Cable,
    support::*,
};

/// Wine's server owns every socket, so it has to run in the network namespace of one test at a time.
struct Wine {
    _turn: MutexGuard<'static, ()>,
}

impl Wine {
    fn on(computer: &mut Computer) -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        let wine = Self { _turn: TURN.lock() };
        let program = std::env::var("PARTYLINE_WINDOWS_PROGRAM").expect("./dev windows builds it");

        computer.run_under_wine(program);
        wine
    }
}

impl Drop for Wine {
    fn drop(&mut self) {
        for order in ["--kill", "--wait"] {
            Command::new(WINDOWS_TOOLS).args(["wineserver", order]).status().ok();
        }
    }
}

fn add_the_toy(computer: &Computer) {
    let for_windows = std::env::var("PARTYLINE_TOY_GAME").expect("./dev windows builds it");
    let profile = format!(
        "id = 'toy'\nfolder = '..'\nhost = ['{0}', 'serve', '{{port}}']\nguest = ['{0}', 'visit', '{{port}}']\n\
         [[ports]]\nprotocol = 'udp'\n[windows]\nprogram = '{for_windows}'",
        TOY.display()
    );

    fs::create_dir(computer.home().join("games")).unwrap();
    fs::write(computer.home().join("games/toy.toml"), profile).unwrap();
}

/// The sample game with an observer, and then a launched one. `guest` is in already.
fn play(mut host: Process, mut guest: Process, mut observer: Process) {
    observer.expect(json!({ "event": "observing" }));
    guest.type_line("switch-leader");
    host.until_text("led by Brock");
    assert_hashes_agree(&mut host, &mut [&mut guest, &mut observer]);

    for line in ["pretend-guest off", "switch-game toy"] {
        host.type_line(line);
    }
    host.until(|status| status["game"] == "toy" && status["players"][1]["ready"] == true);
    host.type_line("start");
    for player in [&mut host, &mut guest] {
        player.expect(stands(1, "playing"));
    }

    host.type_line("quit");
    assert_eq!([host, guest, observer].map(|mut process| process.exit_status()), [0; 3]);
}

fn on_a_lan(windows_end: usize) {
    let (cable, mut computers) = Cable::new(&format!("wine-{windows_end}"));
    cable.plug_in_with_ipv4();
    let _wine = Wine::on(&mut computers[windows_end]);
    let [here, there] = &computers;
    add_the_toy(here);
    add_the_toy(there);

    // They are given no address, and so have to find the host.
    let (host, _) = here.host(&[]);
    let guest = there.join(&[]);
    play(host, guest, there.start(&["observe"]));
}

fn across_the_internet(windows_end: usize) {
    let lab = Lab::new();
    let server = lab.home(Router::Open);
    let (_relay, url) = server.computer.relay(&[]);
    let mut homes = [Router::Home, Router::Carrier].map(|kind| lab.home(kind));
    let _wine = Wine::on(&mut homes[windows_end].computer);
    let [here, there] = homes.each_ref().map(|home| &home.computer);
    add_the_toy(here);
    add_the_toy(there);

    let (mut host, invite) = here.host(&["--relay", &url]);
    let guest = there.join(&[&invite]);
    host.until_path(1, "direct");
    play(host, guest, there.start(&["observe", &invite]));
}

#[test]
#[ignore = "needs Wine"]
fn a_windows_host_is_found_on_a_lan() {
    on_a_lan(0);
}

#[test]
#[ignore = "needs Wine"]
fn a_windows_guest_finds_a_host_on_a_lan() {
    on_a_lan(1);
}

#[test]
#[ignore = "needs Wine"]
fn a_windows_host_is_reached_through_routers() {
    across_the_internet(0);
}

#[test]
#[ignore = "needs Wine"]
fn a_windows_guest_reaches_a_host_through_routers() {
    across_the_internet(1);
}
