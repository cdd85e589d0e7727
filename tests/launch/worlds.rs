//! Worlds that last, a profile's own files, and programs that are found elsewhere than on the `PATH`.

use std::{fs, os::unix::fs::PermissionsExt, path::Path};

use super::*;

const PORT: &str = "[[ports]]\nprotocol = 'udp'";

fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
    fs::set_permissions(path, PermissionsExt::from_mode(0o755)).unwrap();
}

fn play_a_round(host: &mut Process, meanwhile: impl FnOnce()) {
    host.type_line("start");
    host.expect(stands(0, "playing"));
    meanwhile();
    host.type_line("stop-game");
    host.expect(json!({ "event": "round_ended" }));
}

#[test]
fn a_round_continues_the_newest_save_and_writes_its_files_in_the_games_own_folder() {
    let computer = with_tables(
        "name_signs = '_'\nhost = [TOY, 'serve', '{port}', '{option.motto}', { when = 'world', then = ['load={option.world}'] }, { unless = 'world', then = ['new'] }]",
        &format!(
            "{PORT}
            [[options]]\nname = 'world'\nlabel = 'World'\nvalues = ['']\nlabels = ['A new one']\nfolder = '{{data}}/saves'\nending = '.sav'\ncontinues = true
            [[options]]\nname = 'motto'\ntext = true
            [[files]]\nname = 'each.cfg'\ntext = '{{name}} {{option.motto}} $HOME'
            [[files]]\nname = 'once.cfg'\nkeep = true\ntext = 'ours'"
        ),
    );
    let data = computer.home().join("profiles/player-1/games/toy");
    let (mut host, _) =
        computer.host(&["--game", "toy", "--name", "Zoë B", "--option", "motto=-x $HOME"]);

    play_a_round(&mut host, || {
        for name in ["saves/$HOME.sav", "saves/-switch.sav", "saves/notes.txt", "once.cfg"] {
            write(&data.join(name), "theirs");
        }
    });
    host.until_text("World: $HOME");
    play_a_round(&mut host, || {});
    host.type_line("option world a new one");
    play_a_round(&mut host, || {});

    let launches = launches(&computer);
    for (launch, wanted) in launches.iter().zip(["\"new\"", "\"load=$HOME\"", "\"new\""]) {
        assert!(launch.contains(wanted) && launch.contains("\"_x $HOME\""), "{launches:?}");
    }
    let read = |name| fs::read_to_string(data.join(name)).unwrap();
    assert_eq!(
        (launches.len(), read("each.cfg"), read("once.cfg")),
        (3, "Zoe_B _x $HOME $HOME".into(), "theirs".into())
    );
}

#[test]
fn a_founder_goes_in_first_and_its_server_outlives_it() {
    let computer = with_tables(
        "dedicated = true\nkeep_server = true\nhost = [TOY, 'serve', '{port}']\nfounder = ['true']\nguest = [TOY, 'visit', '{port}']",
        PORT,
    );
    let (mut host, _) = computer.host(&["--game", "toy", "--start-at", "1"]);
    host.expect(stands(0, "out"));
    assert_eq!(
        (host.status()["playing"].clone(), running_games(&computer).len()),
        (json!(true), 1)
    );

    host.type_line("relaunch");
    host.expect(stands(0, "playing"));
    host.type_line("quit");
    assert_eq!(host.exit_status(), 0);
    assert_none_is_running(&computer);
}

/// `flatpak` is a test double here, and Steam's library is only its files.
#[test]
fn a_program_is_found_under_another_name_as_a_flatpak_or_in_steams_library() {
    let toy = TOY.display();
    for (other, launched) in [
        ("~/Games/toy-*/run", "by path"),
        ("flatpak:org.example.Toy/server", "--command=server org.example.Toy"),
        ("steam:70/bin/run", "from steam"),
    ] {
        let computer = with_tables(
            &format!(
                "host = ['absent', '{{port}}']\nprograms.absent = ['flatpak:org.example.Other', 'steam:71/run', '{other}']"
            ),
            PORT,
        );
        let home = computer.home();
        let script = |words: &str| {
            format!("#!/bin/sh\nfor port; do :; done\nexec '{toy}' serve $port \"{words}\"\n")
        };
        let steam = home.join(".local/share/Steam");
        write(&home.join("Games/toy-1.2/run"), &script("by path"));
        write(&home.join("bin/flatpak"), &script("$*"));
        write(
            &home.join(".local/share/flatpak/app/org.example.Toy/current/active/files/bin/server"),
            "",
        );
        write(&steam.join("steamapps/common/A Toy/bin/run"), &script("from steam"));
        write(
            &steam.join("steamapps/appmanifest_70.acf"),
            r#""AppState" { "appid" "70" "installdir" "A Toy" }"#,
        );
        write(
            &steam.join("steamapps/libraryfolders.vdf"),
            &format!(r#""libraryfolders" {{ "0" {{ "path" "{}" }} }}"#, steam.display()),
        );

        let path = format!("{}:/usr/bin:/bin", home.join("bin").display());
        let data = home.join(".local/share").display().to_string();
        let own = home.display().to_string();
        let computer = computer
            .with_variable("HOME", own)
            .with_variable("PATH", path)
            .with_variable("XDG_DATA_HOME", data);

        let (mut host, _) = computer.host(&["--game", "toy", "--start-at", "1"]);
        host.expect(stands(0, "playing"));
        assert!(launches(&computer).concat().contains(launched), "{other}");
    }
}

#[test]
fn every_game_of_the_catalogue_loads_and_says_how_to_get_it() {
    let library = partyline::games::library(Computer::new().home());
    assert_eq!((library.problems(), library.profiles().len()), (&[][..], 12));
    for profile in library.profiles().iter().filter(|it| it.id() != "lan") {
        assert!(profile.is_private && !profile.ports.is_empty(), "{}", profile.id());
        if let Err(why) = profile.check_installed(true) {
            assert!(why.to_string().contains("On Debian: apt install"), "{why}");
        }
    }
}
