//! What is particular to Windows: job objects, Ctrl+C, batch files, and the end of the user's session.

use std::{fs, ptr::null_mut};

use windows_sys::{
    Win32::UI::WindowsAndMessaging::{
        FindWindowExW, GetWindowThreadProcessId, SendNotifyMessageW, WM_ENDSESSION,
    },
    core::w,
};

use super::*;

const FOLDER: &str = "Mes jeux (é) 坊";
/// What the C library makes of Ctrl+C.
const SAVED_ON_CTRL_C: [&str; 2] = ["signal 2", "saved"];

/// `program` is `toy.exe`, or `toy.bat`, which runs that.
fn with_program(program: &str, arguments: &str) -> Computer {
    let computer = with_profile(&format!("host = ['{FOLDER}/{program}', {arguments}]"));
    let folder = computer.home().join(FOLDER);

    fs::create_dir(&folder).unwrap();
    fs::copy(&*TOY, folder.join("toy.exe")).unwrap();
    fs::write(folder.join("toy.bat"), "@\"%~dp0toy.exe\" %*\r\n").unwrap();
    computer
}

fn host_alone(computer: &Computer) -> Process {
    let (mut host, _) = computer.host(&["--game", "toy", "--start-at", "1"]);
    host.expect(stands(0, "playing"));
    host
}

#[test]
fn a_console_server_gets_its_arguments_as_written_and_its_time_to_save() {
    let words = ["two words", "a&b|c>d", "é坊", "(x)^!y", "say \"hi\"", "C:\\My Games\\", ""];
    let listed = words.map(|word| format!("'{word}'")).join(", ");

    for program in ["toy.exe", "toy.bat"] {
        let computer = with_program(program, &format!("'serve', '{{port}}', 'save=3', {listed}"));
        let mut host = host_alone(&computer);
        host.type_line("quit");

        assert_eq!(host.exit_status(), 0);
        assert!(
            launches(&computer)[0].contains(&format!("{words:?}")[1..]),
            "{program}: {:?}",
            launches(&computer)
        );
        assert_eq!(lines_of(&computer, "world.txt"), SAVED_ON_CTRL_C, "{program}");
        assert!(!host.seen.iter().any(|event| event.to_string().contains("was killed")));
    }
}

#[test]
fn the_game_of_a_killed_partyline_is_asked_to_end_and_the_next_round_waits_for_it() {
    let computer = with_program("toy.exe", "'serve', '{port}', 'save=3'");
    drop(host_alone(&computer));

    let _next = host_alone(&computer);
    assert_eq!(lines_of(&computer, "world.txt"), SAVED_ON_CTRL_C);
}

#[test]
fn a_game_that_its_launcher_left_behind_is_ended_too() {
    let computer = with_program("toy.exe", "'hand-over', '{port}'");
    let mut host = host_alone(&computer);
    let port: u16 = launches(&computer)[1].split('"').nth(3).unwrap().parse().unwrap();
    assert!(UdpSocket::bind(("127.0.0.1", port)).is_err());

    host.type_line("quit");
    assert_eq!(host.exit_status(), 0);
    UdpSocket::bind(("127.0.0.1", port)).unwrap();
}

#[allow(unsafe_code, reason = "it stands in for the system")]
fn end_the_session_of(process: u32) {
    let mut window = null_mut();
    let mut owner = 0;

    while owner != process {
        // SAFETY: the class's name is static, and the id outlives the call.
        unsafe {
            window = FindWindowExW(null_mut(), window, w!("PartylineSessionEnd"), null_mut());
            assert!(!window.is_null(), "it has no window to hear of it");
            GetWindowThreadProcessId(window, &mut owner);
        }
    }
    // SAFETY: the message has no pointer.
    unsafe { SendNotifyMessageW(window, WM_ENDSESSION, 1, 0) };
}

#[test]
fn logging_off_saves_first() {
    let computer = Computer::new();
    let (mut host, _) = computer.host(&["--save", "game.save"]);
    host.type_line("switch-leader");
    host.until_text("led by Brock");

    end_the_session_of(host.id());
    assert_eq!(host.exit_status(), 0);

    let (mut host, _) = computer.host(&["--save", "game.save"]);
    assert!(host.status()["text"].as_str().unwrap().contains("led by Brock"));
}
