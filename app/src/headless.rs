//! A run without a window.

use std::{
    io::{BufRead, Read},
    sync::mpsc::{self, Receiver, SyncSender},
    time::Duration,
};

use partyline_lobby::{Action, Controller};
use partyline_net::State;

use crate::{lifetime::Lifetime, outcome::Outcome};

/// How soon a signal or the end of `--for` is noticed.
const LONGEST_SLEEP: Duration = Duration::from_millis(50);
const LONGEST_LINE: u64 = 64 << 10;

/// Reads standard input on a thread of its own. Its end does not end the run.
fn read_lines(wake: SyncSender<()>) -> Receiver<String> {
    let (sender, lines) = mpsc::sync_channel(64);
    std::thread::spawn(move || {
        // A shell's background job that reads the terminal is stopped, session and all. With the
        // signal blocked, the read just fails.
        #[cfg(unix)]
        nix::sys::signal::SigSet::from(nix::sys::signal::SIGTTIN).thread_block().ok();

        let mut input = std::io::stdin().lock();
        let mut line = Vec::new();
        while input
            .by_ref()
            .take(LONGEST_LINE)
            .read_until(b'\n', &mut line)
            .is_ok_and(|read| read > 0)
        {
            // The rest of an overlong line must not run as a command of its own.
            if !line.ends_with(b"\n") {
                input.skip_until(b'\n').ok();
            }

            if sender.send(String::from_utf8_lossy(&line).replace('\u{feff}', "")).is_err() {
                return;
            }

            line.clear();
            wake.try_send(()).ok();
        }
    });
    lines
}

/// Returns when the session has ended, the time is up, or `quit` was asked for, and then
/// only once a launched game has closed.
pub fn run(controller: &mut Controller, outcome: &mut Outcome, lifetime: &Lifetime) {
    let (wake, woken) = mpsc::sync_channel(1);
    let lines = read_lines(wake.clone());
    controller.session().on_change(move || _ = wake.try_send(()));
    loop {
        while controller.has_room_for_lines()
            && let Ok(line) = lines.try_recv()
        {
            controller.type_line(&line);
        }

        for output in controller.update() {
            outcome.take(&output, controller.session());
        }

        let is_idle = || {
            controller.session().snapshot().state == State::Idle
                && !controller.will_start_a_session()
        };
        if (outcome.session_has_ended() && is_idle()) || lifetime.is_over() {
            controller.perform(Action::Quit);
        }

        if controller.wants_to_quit() && !controller.is_closing() {
            return;
        }

        woken
            .recv_timeout(
                controller.next_update_in().map_or(LONGEST_SLEEP, |time| time.min(LONGEST_SLEEP)),
            )
            .ok();
    }
}
