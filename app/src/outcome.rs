//! How a run begins and ends, with or without a window: its output, its farewell and its exit status.

use std::{sync::Arc, time::Duration};

use parking_lot::{Mutex, MutexGuard};

use partyline_lobby::{Action, Controller, Output, Unattended};
use partyline_net::{Event, Session, SessionError, State};

use crate::{Failure, json, lifetime::Lifetime, print, print_error, streams};

/// What is printed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Printing {
    Nothing,
    Words,
    Json,
}

/// Follows a run's outputs, prints them, and knows at the end how it went.
pub struct Outcome {
    lifetime: Lifetime,
    printing: Printing,
    was_inside: bool,
    has_left: bool,
    last_error: Option<SessionError>,
    ended_by: Option<SessionError>,
    last_save_failed: bool,
}

impl Outcome {
    pub fn new(lifetime: &Lifetime, printing: Printing) -> Self {
        Self {
            lifetime: lifetime.clone(),
            printing,
            was_inside: false,
            has_left: false,
            last_error: None,
            ended_by: None,
            last_save_failed: false,
        }
    }

    /// Makes the command line's request. One that is refused ends the run before it has begun.
    pub fn begin(
        &mut self,
        controller: &mut Controller,
        first: Result<Vec<Action>, SessionError>,
    ) -> Result<(), Failure> {
        let Err(error) = first.and_then(|first| {
            first.into_iter().try_for_each(|action| controller.try_perform(action))
        }) else {
            return Ok(());
        };

        if self.printing == Printing::Json {
            self.take(&Output::Refused(error.clone()), controller.session());
            self.print_summary(controller.session());
        }

        let is_usage = matches!(error, SessionError::Invalid(_) | SessionError::Save { .. });
        Err(if is_usage { Failure::usage(error) } else { Failure::Failed(error.to_string()) })
    }

    pub fn take(&mut self, output: &Output, session: &Session) {
        match (self.printing, output) {
            (Printing::Nothing, _) => {}
            (Printing::Json, _) => json::print_output(&self.lifetime, output, session),
            (
                _,
                Output::Log(_)
                | Output::Refused(_)
                | Output::Event(Event::Error(_) | Event::HostChangeFailed(_)),
            ) => {
                if let Some(item) = output.describe() {
                    print_error(item);
                }
            }
            _ => {
                if let Some(item) = output.describe() {
                    print(item);
                }
            }
        }

        let Output::Event(event) = output else { return };
        match event {
            Event::Hosting { .. } | Event::Joined { .. } | Event::Observing => {
                self.was_inside = true;
                self.ended_by = None;
            }
            Event::State(State::Idle) => self.ended_by = self.last_error.take(),
            // An error stays for the `Idle` that follows it, also by way of `Leaving`.
            Event::State(State::Leaving) => self.has_left |= self.last_error.is_none(),
            Event::State(_) => self.last_error = None,
            Event::Error(SessionError::Save { .. }) => self.last_save_failed = true,
            Event::Error(error) => self.last_error = Some(error.clone()),
            Event::Saved => self.last_save_failed = false,
            _ => {}
        }
    }

    fn print_summary(&self, session: &Session) {
        if self.printing == Printing::Json {
            json::print_summary(&self.lifetime, session);
        }
    }

    /// Whether the session ended by itself. Once the player has left one, what follows is theirs
    /// to decide.
    pub fn session_has_ended(&self) -> bool {
        self.ended_by.is_some() && !self.has_left
    }

    /// Leaves, waits for the farewells and the save, and prints the summary.
    pub fn finish(&mut self, mut controller: Controller) -> Result<(), Failure> {
        if self.lifetime.has_run_out() && !self.was_inside {
            controller.session().give_up();
        }

        let (wake, woken) = std::sync::mpsc::sync_channel(1);
        controller.session().on_change(move || _ = wake.try_send(()));
        controller.perform(Action::Quit);
        loop {
            controller.perform(Action::Leave);
            let snapshot = controller.session().snapshot();
            for output in &controller.update() {
                self.take(output, controller.session());
            }

            if snapshot.state == State::Idle
                && snapshot.role.is_none()
                && !snapshot.saving
                && !controller.is_closing()
            {
                break;
            }
            woken.recv_timeout(Duration::from_millis(10)).ok();
        }

        // The summary and the capture both count the socket's last packets.
        controller.session().close();

        let recording = controller.session().stop_recording();
        self.print_summary(controller.session());
        if let Some(error) = recording.err().filter(|_| controller.was_asked_to_record()) {
            return Err(Failure::Failed(format!("the capture is cut short: {error}")));
        }

        // A host that ends its session is no failure of its guests'.
        let has_failed = self
            .ended_by
            .as_ref()
            .is_some_and(|error| !(*error == SessionError::HostLeft && self.was_inside));
        if has_failed || self.last_save_failed { Err(Failure::Reported) } else { Ok(()) }
    }
}

/// The window's listener has one too, and so has the thread that takes over if the display is lost.
#[derive(Clone)]
pub struct SharedOutcome(Arc<Mutex<Outcome>>);

impl SharedOutcome {
    pub fn new(outcome: Outcome) -> Self {
        Self(Arc::new(Mutex::new(outcome)))
    }

    pub fn lock(&self) -> MutexGuard<'_, Outcome> {
        self.0.lock()
    }
}

impl Unattended for SharedOutcome {
    fn on_output(&mut self, output: &Output, session: &Session) {
        self.lock().take(output, session);
    }

    fn before_exit(&mut self, session: &Session) {
        self.lock().print_summary(session);
        streams::flush();
    }
}
