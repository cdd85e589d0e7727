//! A host whose standard streams or display fail it.

use std::{
    io::Write,
    process::{Child, Stdio},
    time::Duration,
};

use crate::support::*;

/// Dropping it kills it.
struct Running(Child);

impl Running {
    /// A hang is what these tests look for, so it must fail them.
    fn exit_status(&mut self) -> Option<i32> {
        for _ in 0..900 {
            if let Some(status) = self.0.try_wait().unwrap() {
                return status.code();
            }
            std::thread::park_timeout(Duration::from_millis(100));
        }
        panic!("the host never exited");
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

/// Has a guest change the story, and gives that guest.
fn play_as_guest(computer: &Computer) -> Process {
    let mut guest = computer.join(&["--label", &computer.label(), "--profile", "guest"]);
    guest.type_line("switch-leader");
    guest.until_text("led by Brock");
    guest
}

fn assert_the_story_was_saved(computer: &Computer) {
    let (mut host, _) = computer.host(&["--save", "game.save"]);
    assert!(host.status()["text"].as_str().unwrap().contains("led by Brock"));
}

#[test]
fn a_reader_that_goes_away_or_never_reads_costs_a_host_nothing() {
    for goes_away in [true, false] {
        let computer = Computer::new();
        let (reader, writer) = std::io::pipe().unwrap();
        let label = computer.label();
        let arguments = ["host", "--headless", "--port", "0", "--for", "300", "--label", &label];
        let mut command = computer.command(&arguments);
        command.args(["--save", "game.save"]).env("PARTYLINE_LOG", "debug").stdin(Stdio::piped());
        let mut host =
            Running(command.stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap());
        let _unread = (!goes_away).then_some(reader);

        // This prints more than a pipe holds.
        let mut input = host.0.stdin.take().unwrap();
        input.write_all("help\nnonsense\n".repeat(100).as_bytes()).unwrap();
        let mut guest = play_as_guest(&computer);
        writeln!(input, "quit").unwrap();

        guest.expect(json!({ "event": "error", "code": "host_left" }));
        assert_eq!(host.exit_status(), Some(0));
        assert_the_story_was_saved(&computer);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_host_whose_display_goes_away_saves_and_sees_its_guests_out() {
    use std::io::{BufRead, BufReader};

    let server = std::process::Command::new("Xvfb")
        .args(["-displayfd", "1", "-nolisten", "tcp", "-terminate", "-screen", "0", "640x400x24"])
        .stdout(Stdio::piped())
        .spawn();
    let mut display = Running(server.expect("this test needs Xvfb"));
    let number = BufReader::new(display.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();

    let computer = Computer::new();
    let label = computer.label();
    let script = computer.home().join("open.txt");
    std::fs::write(&script, "wait 0.2\nstatus\n").unwrap();
    let arguments = ["host", "--port", "0", "--for", "300", "--save", "game.save"];
    let mut command = computer.command(&arguments);
    command.args(["--label", &label]).env("DISPLAY", format!(":{number}"));
    command.args(["--json", "--script"]).arg(&script).stdout(Stdio::piped());
    let mut host = Running(command.env_remove("WAYLAND_DISPLAY").spawn().unwrap());

    // Mesa crashes if the display goes while it is starting up. Only an open window runs the script.
    let mut printed = BufReader::new(host.0.stdout.take().unwrap()).lines();
    assert!(printed.any(|line| line.unwrap().contains(r#""event":"status""#)));
    let mut guest = play_as_guest(&computer);
    drop(display);

    guest.expect_notice("The host's window is gone");
    guest.type_line("say still here");
    guest.expect(json!({ "event": "chat", "text": "still here" }));
    guest.type_line("quit");
    assert_eq!((guest.exit_status(), host.exit_status()), (0, Some(0)));
    assert_the_story_was_saved(&computer);
}
