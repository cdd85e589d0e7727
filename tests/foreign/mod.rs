//! Games in other engines and languages, with their real runtimes and the real capture tools.
//! `./dev test` installs those. The tests that need root are ignored by default.

mod godot;
mod probe;

use std::{
    io::{BufRead, BufReader, Read},
    path::{Path, PathBuf},
    process::{Child, Command},
};

use crate::support::*;

const PROBE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/net/probe");

/// Cargo builds the probe's library beside this test.
fn library_folder() -> PathBuf {
    std::env::current_exe().unwrap().parent().unwrap().into()
}

#[track_caller]
fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn compile(source: &str, program: &Path, flags: &[&str]) {
    let folder = library_folder();
    succeed(
        Command::new("cc")
            .args([&format!("{PROBE}/examples/{source}"), &format!("-I{PROBE}/include")])
            .args(["-Wall", "-Wextra", "-Werror"])
            .args(flags)
            .args([format!("-L{}", folder.display()), format!("-Wl,-rpath,{}", folder.display())])
            .args(["-lpartyline_probe", "-o"])
            .arg(program),
    );
}

/// It is killed if its test fails.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

fn line_with(stream: impl Read, part: &str) -> String {
    let mut lines = BufReader::new(stream).lines().map_while(Result::ok);
    lines.find(|line| line.contains(part)).unwrap_or_else(|| panic!("it never said {part}"))
}

fn report(computer: &Computer, file: &str) -> Value {
    computer.json(&["report", file]).remove(0)
}

/// The row whose name ends with this word.
#[track_caller]
fn row<'a>(report: &'a Value, word: &str) -> &'a Value {
    let is_it = |row: &&Value| row["name"].as_str().unwrap().rsplit(' ').next() == Some(word);
    let rows = report["rows"].as_array().unwrap();
    rows.iter().find(is_it).unwrap_or_else(|| panic!("no {word} in {rows:#?}"))
}
