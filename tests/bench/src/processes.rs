//! The built program's CPU time and memory, as Linux counts them.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
    time::Duration,
};

use crate::table::Row;

const WARM_UP: Duration = Duration::from_secs(10);
/// Long enough to hold what happens rarely, such as the repaint for a ping that has drifted.
const MEASURED: Duration = Duration::from_secs(60);
/// A process ends by itself this long after it is no longer needed, if the benchmark was killed.
const LONGEST_RUN: &str = "120";

/// Cargo keeps a benchmark one folder below the program.
pub fn program() -> std::path::PathBuf {
    std::env::current_exe().unwrap().with_file_name("../partyline")
}

struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

impl Process {
    fn start(home: &tempfile::TempDir, display: &str, arguments: &[&str]) -> Self {
        let mut command = Command::new(program());
        command.args(["--interface", "lo"]).args(arguments).env("PARTYLINE_HOME", home.path());
        command
            .env("DISPLAY", display)
            .env_remove("WAYLAND_DISPLAY")
            .stdin(Stdio::null())
            .stdout(Stdio::null());
        Self(command.spawn().expect("./dev bench builds the program first"))
    }

    /// The user and system time of all its threads, also those that have ended.
    fn cpu_seconds(&self) -> f64 {
        let stat = std::fs::read_to_string(format!("/proc/{}/stat", self.0.id())).unwrap();
        stat.split(' ')
            .skip(13)
            .take(2)
            .map(|hundredths| hundredths.parse::<f64>().unwrap() / 100.0)
            .sum()
    }

    fn percent_of_a_core(&mut self) -> f64 {
        std::thread::sleep(WARM_UP);
        let before = self.cpu_seconds();
        std::thread::sleep(MEASURED);
        assert!(self.0.try_wait().unwrap().is_none(), "the program ended");
        100.0 * (self.cpu_seconds() - before) / MEASURED.as_secs_f64()
    }

    fn peak_megabytes(&self) -> f64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.0.id())).unwrap();
        let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
        line.trim_end_matches("kB").trim().parse::<f64>().unwrap() * 1024.0 / 1e6
    }
}

fn label() -> String {
    format!("bench {}", std::process::id())
}

fn guests(home: &tempfile::TempDir, more: &[&str]) -> [Process; 3] {
    ["a", "b", "c"].map(|name| {
        Process::start(
            home,
            "",
            &[
                &[
                    "join",
                    "--headless",
                    "--profile",
                    name,
                    "--label",
                    &label(),
                    "--for",
                    LONGEST_RUN,
                ],
                more,
            ]
            .concat(),
        )
    })
}

#[track_caller]
fn assert_full(home: &tempfile::TempDir) {
    let found = Command::new(program())
        .args(["--interface", "lo", "find"])
        .env("PARTYLINE_HOME", home.path())
        .output()
        .unwrap();

    assert!(
        found
            .stdout
            .lines()
            .map_while(Result::ok)
            .any(|line| line.starts_with(&label()) && line.contains("4/4"))
    );
}

pub fn host() -> Vec<Row> {
    if !cfg!(target_os = "linux") {
        eprintln!("Skipped: it needs Linux.");
        return Vec::new();
    }

    let home = tempfile::tempdir().unwrap();
    let mut host = Process::start(
        &home,
        "",
        &["host", "--headless", "--bot", "--port", "0", "--label", &label(), "--for", LONGEST_RUN],
    );

    let _guests = guests(&home, &["--bot"]);
    let percent = host.percent_of_a_core();
    assert_full(&home);
    vec![
        Row::new("Headless host, four bots playing the sample: CPU", percent, "% of a core"),
        Row::new("The same: peak resident memory", host.peak_megabytes(), "MB"),
    ]
}

pub fn idle_window() -> Vec<Row> {
    let server = Command::new("Xvfb")
        .args(["-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1280x800x24"])
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn();
    let Ok(mut server) = server.map(Process) else {
        eprintln!("Skipped: it needs Xvfb.");
        return Vec::new();
    };

    let number = BufReader::new(server.0.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
    let home = tempfile::tempdir().unwrap();
    let display = format!(":{number}");
    let at_home = Process::start(&home, &display, &["--name", "Ash"]).percent_of_a_core();

    let mut room = Process::start(
        &home,
        &display,
        &["host", "--name", "Ash", "--port", "0", "--label", &label(), "--for", LONGEST_RUN],
    );

    let _guests = guests(&home, &[]);
    let in_the_room = room.percent_of_a_core();
    assert_full(&home);
    [("the home screen", at_home), ("a full lobby", in_the_room)]
        .map(|(what, percent)| Row::new(format!("Idle window, {what}"), percent, "% of a core"))
        .into()
}
