//! Partyline: a co-op lobby and a network inspector, with its sample game.

#![cfg_attr(not(test), windows_subsystem = "windows")]

mod alert;
mod arguments;
mod captures;
mod doctor;
mod headless;
mod json;
mod lifetime;
mod outcome;
mod pad_script;
mod probe;
mod providers;
mod relay;
mod simulate;
mod start;
mod streams;
mod unused_options;
#[cfg(windows)]
mod windows;

use std::{io::IsTerminal, process::ExitCode};

use arguments::{Arguments, Command};
use clap::{CommandFactory, Parser};
use partyline_lobby::Log;
use start::Opening;
use streams::{print, print_error};
use tracing_subscriber::{EnvFilter, fmt, prelude::*};

/// Why the program stops early, which decides its exit status.
enum Failure {
    /// A session failed, a budget was exceeded, or a simulation broke an invariant. What went wrong has been printed.
    Reported,
    /// The same, and it has not been.
    Failed(String),
    /// Bad usage, or a file that cannot be read.
    Usage(String),
}

impl Failure {
    fn usage(cause: impl ToString) -> Self {
        Self::Usage(cause.to_string())
    }
}

/// Logs to standard error, and in more detail for bug reports.
fn start_logging() -> Log {
    let filter =
        |usual: &str| EnvFilter::try_from_env("PARTYLINE_LOG").unwrap_or_else(|_| usual.into());
    let log = Log::default();
    let shown =
        fmt::layer().with_writer(|| streams::LogWriter).with_ansi(std::io::stderr().is_terminal());
    let kept = log.clone();
    let kept = fmt::layer().with_writer(move || kept.clone()).with_ansi(false);
    tracing_subscriber::registry()
        .with(shown.with_filter(filter("off,partyline=warn")))
        .with(kept.with_filter(filter("off,partyline=info")))
        .init();
    log
}

fn main() -> ExitCode {
    #[cfg(windows)]
    windows::attach_to_the_terminal();

    let link = arguments::lone_link(std::env::args_os()).zip(partyline_lobby::home().ok());
    if link.as_ref().is_some_and(|(link, home)| partyline_lobby::hand_over_link(home, link)) {
        return ExitCode::SUCCESS;
    }
    let arguments = Arguments::parse_from(arguments::as_meant(std::env::args_os()));
    let log = start_logging();
    let _flush = streams::FlushAtExit;
    for notice in unused_options::of_tool(&arguments) {
        print_error(format!("partyline: {notice}"));
    }

    let Arguments { command, player } = arguments;
    let is_as_a_desktop_starts_it = command.is_none() || link.is_some();
    let result = match command {
        Some(Command::Find(find)) => probe::find(&find, &player),
        Some(Command::Ping(ping)) => probe::ping(&ping, &player),
        Some(Command::Doctor { json }) => doctor::run(&player, json),
        Some(Command::Relay(relay)) => relay::run(&relay, player.interface.as_deref()),
        Some(Command::Sim(sim)) => simulate::run(&sim),
        Some(Command::Report(report)) => captures::report::run(&report),
        Some(Command::Export(export)) => captures::export::run(&export),
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "partyline", &mut script);
            print(String::from_utf8_lossy(&script));
            Ok(())
        }
        Some(Command::Open(capture)) => captures::check(&capture)
            .and_then(|()| start::run(None, Opening::Capture(&capture), &player, log)),
        None => start::run(None, Opening::AsAsked, &player, log),
        Some(Command::Play(role)) => {
            let opening = if link.is_some() { Opening::Link } else { Opening::AsAsked };
            start::run(Some(*role), opening, &player, log)
        }
    };

    let (status, message) = match result {
        Ok(()) => (0, None),
        Err(Failure::Reported) => (1, None),
        Err(Failure::Failed(message)) => (1, Some(message)),
        Err(Failure::Usage(message)) => (2, Some(message)),
    };

    if let Some(message) = message {
        print_error(format!("partyline: {message}"));
        streams::flush();
        if is_as_a_desktop_starts_it {
            alert::show(&message);
        }
    }
    ExitCode::from(status)
}
