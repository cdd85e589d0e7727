//! A run without a window.

use std::{
    io::{BufRead, Read},
    sync::mpsc::{self, Receiver, SyncSender},
    time::Duration,
};

use partyline_lobby::{Action, Controller, Output};
use partyline_net::{Event, SessionError, State};

use crate::{Failure, json, print, start::Lifetime};

/// How soon a signal or the end of `--for` is noticed.
const LONGEST_SLEEP: Duration = Duration::from_millis(50);
const LONGEST_LINE: u64 = 64 << 10;

/// Reads standard input on a thread of its own. Its end does not end the run.
fn read_lines(wake: SyncSender<()>) -> Receiver<String> {
    let (sender, lines) = mpsc::sync_channel(64);
    std::thread::spawn(move || {
        let (mut input, mut line) = (std::io::stdin().lock(), Vec::new());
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

/// How the run stands.
#[derive(Default)]
struct Progress {
    was_inside: bool,
    /// Once the player leaves, what follows is theirs to decide, and no failure ends the run.
    has_left: bool,
    last_error: Option<SessionError>,
    ended_by: Option<SessionError>,
}

impl Progress {
    fn note(&mut self, event: &Event) {
        match event {
            Event::Hosting { .. } | Event::Joined { .. } | Event::Observing => {
                (self.was_inside, self.ended_by) = (true, None)
            }
            Event::State(State::Idle) => self.ended_by = self.last_error.take(),
            Event::State(state) => {
                (self.has_left, self.last_error) = (self.has_left || *state == State::Leaving, None)
            }
            Event::Error(error) => self.last_error = Some(error.clone()),
            _ => {}
        }
    }

    /// A host that ends its session is no failure of its guests'.
    fn has_failed(&self) -> bool {
        self.ended_by
            .as_ref()
            .is_some_and(|error| !(*error == SessionError::HostLeft && self.was_inside))
    }
}

struct Run<'a> {
    controller: Controller,
    lifetime: &'a Lifetime,
    as_json: bool,
    progress: Progress,
    a_save_failed: bool,
}

impl Run<'_> {
    fn show(&self, output: &Output) {
        match (output, output.describe()) {
            _ if self.as_json => {
                json::print_output(self.lifetime, output, self.controller.session())
            }
            (Output::Log(_) | Output::Refused(_) | Output::Event(Event::Error(_)), Some(text)) => {
                eprintln!("{text}")
            }
            (_, text) => text.into_iter().for_each(print),
        }
    }

    fn update(&mut self) {
        for output in self.controller.update() {
            self.show(&output);
            let Output::Event(event) = output else { continue };
            self.progress.note(&event);
            match event {
                Event::Joined { .. } => _ = self.controller.session().set_ready(true),
                Event::Error(SessionError::Save { .. }) => self.a_save_failed = true,
                Event::Saved => self.a_save_failed = false,
                _ => {}
            }
        }
    }

    fn finish(&self) {
        if self.as_json {
            json::print_summary(self.lifetime, self.controller.session());
        }
    }
}

pub fn run(
    controller: Controller,
    first: Result<Option<Action>, SessionError>,
    lifetime: &Lifetime,
    as_json: bool,
) -> Result<(), Failure> {
    let mut run =
        Run { controller, lifetime, as_json, progress: Progress::default(), a_save_failed: false };
    if let Err(error) = first.and_then(|first| {
        first.into_iter().try_for_each(|action| run.controller.try_perform(action))
    }) {
        if as_json {
            run.show(&Output::Refused(error.clone()));
            run.finish();
        }
        let is_usage = matches!(error, SessionError::Invalid(_) | SessionError::Save { .. });
        return Err(if is_usage {
            Failure::usage(error)
        } else {
            Failure::Failed(error.to_string())
        });
    }
    let (wake, woken) = mpsc::sync_channel(1);
    let lines = read_lines(wake.clone());
    run.controller.session().on_change(move || _ = wake.try_send(()));
    loop {
        while run.controller.has_room_for_lines()
            && let Ok(line) = lines.try_recv()
        {
            run.controller.type_line(&line);
        }
        run.update();
        let has_ended = run.progress.ended_by.is_some()
            && !run.progress.has_left
            && !run.controller.will_start_a_session();
        if (has_ended && run.controller.session().snapshot().state == State::Idle)
            || run.controller.wants_to_quit()
            || lifetime.is_over()
        {
            break;
        }
        woken
            .recv_timeout(
                run.controller
                    .next_update_in()
                    .map_or(LONGEST_SLEEP, |time| time.min(LONGEST_SLEEP)),
            )
            .ok();
    }

    let never_got_in = (lifetime.has_run_out() && !run.progress.was_inside)
        .then(|| run.controller.session().give_up())
        .flatten();
    run.controller.perform(Action::Quit);
    loop {
        run.controller.perform(Action::Leave);
        run.update();
        let snapshot = run.controller.session().snapshot();
        if snapshot.state == State::Idle && snapshot.role.is_none() && !snapshot.saving {
            break;
        }
        woken.recv_timeout(Duration::from_millis(10)).ok();
    }
    run.update();
    run.finish();
    if never_got_in.is_some() || run.progress.has_failed() || run.a_save_failed {
        Err(Failure::Reported)
    } else {
        Ok(())
    }
}
