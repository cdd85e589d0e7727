//! Starting a game, and telling how it fares.

use super::*;

#[test]
fn guests_wait_for_the_ready_text_and_reach_a_server_at_its_own_address_from_theirs() {
    let profile = "host = [TOY, 'serve', '{port}', 'ready=2', 'at=127.0.0.9']
        guest = [TOY, 'visit', '{port}']\nready_text = 'Now open'";
    let [here, first, second] = [profile; 3].map(with_profile);
    let (mut host, invite) = here.host(&["--game", "toy", "--start-at", "3"]);
    let mut guests = [&first, &second].map(|computer| computer.join(&[&invite]));
    for (slot, guest) in (1..).zip(&mut guests) {
        guest.expect(stands(slot, "playing"));
    }

    let heard = lines_of(&here, "heard.txt");
    assert!(heard.len() == 2 && heard[0] != heard[1], "{heard:?}");
    assert!(heard.iter().all(|ip| ip.starts_with("127.") && ip != "127.0.0.1"));
    host.type_line("quit");
    assert_eq!(host.exit_status(), 0);
}

#[test]
fn a_game_that_gets_no_answer_is_not_playing_and_can_be_launched_again() {
    let here = with_profile("host = [TOY, 'serve', '{port}', 'ready=200']");
    let there = with_profile(USUAL);
    let (mut host, invite) = here.host(&["--game", "toy", "--start-at", "2"]);
    let mut guest = there.join(&[&invite]);
    let news = host.expect(stands(1, "unanswered"));
    assert!(news["cause"].as_str().unwrap().contains("does not answer"));
    assert!(!host.seen.iter().any(|line| line["slot"] == 1 && line["standing"] == "playing"));

    guest.type_line("relaunch");
    host.expect(stands(1, "launching"));
    guest.until(|_| launches(&there).len() == 2);
    assert_eq!(running_games(&there).len(), 1);
    host.type_line("quit");
    assert_eq!((host.exit_status(), guest.exit_status()), (0, 0));
}

#[test]
fn a_game_that_leaves_its_process_group_is_followed_and_saves() {
    let computer =
        with_profile("host = ['setsid', '--fork', 'env', '-i', TOY, 'serve', '{port}', 'save=1']");
    let (mut host, _) = computer.host(&["--game", "toy", "--start-at", "1"]);
    host.expect(stands(0, "playing"));
    host.type_line("quit");
    assert_eq!(host.exit_status(), 0);
    assert_eq!(lines_of(&computer, "world.txt"), ["signal 15", "saved"]);
}

#[test]
fn a_round_ends_with_the_process_that_has_its_port_although_a_helper_runs_on() {
    let script = r#"'"$0" visit 9 & "$0" serve $1 & exit 3'"#;
    let computer = with_profile(&format!("host = ['sh', '-c', {script}, TOY, '{{port}}']"));
    let (mut host, invite) = computer.host(&["--game", "toy", "--start-at", "2"]);
    let mut guest = computer.start(&["join", &invite]);
    echo_through(&mut guest).send(b"quit").unwrap();

    host.expect(json!({ "event": "round_ended" }));
    assert_none_is_running(&computer);
}

#[test]
fn a_profiles_own_variables_are_filled_in_and_a_names_are_not_and_a_hosts_option_fails_no_guest() {
    let commands = "host = [TOY, 'serve', '{port}', '{option.map}']
        guest = [TOY, 'visit', '{port}', '${PARTYLINE_HOME}/x', '{name}']";
    let [here, there] = ["cave", "town"].map(|map| {
        with_tables(
            commands,
            &format!("[[ports]]\nprotocol = 'udp'\n[[options]]\nname = 'map'\nvalues = ['{map}']"),
        )
    });
    let (mut host, invite) = here.host(&["--game", "toy", "--start-at", "2"]);
    let _guest = there.join(&[&invite, "--name", "~/$PARTYLINE_HOME"]);
    host.expect(stands(1, "playing"));

    let wanted = format!(r#""{}/x", "~/$PARTYLINE_HOME"]"#, there.home().display());
    assert!(launches(&there)[0].contains(&wanted), "{:?}", launches(&there));
    host.type_line("quit");
    assert_eq!(host.exit_status(), 0);
}
