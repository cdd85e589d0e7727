//! Ending this machine's game without losing its world, or anything that it has sent.
//!
//! The ports stay open throughout, and the session is not left until it is over.

use std::time::Duration;

use super::{LauncherState, LocalRun};
use crate::{Output, Standing, games::process::Process};

/// A game that has just lost its host may want to finish by itself.
const TIME_TO_FINISH: Duration = Duration::from_secs(2);
/// Most games are gone sooner than this, and need no word about the wait.
const NOTICEABLE: Duration = Duration::from_millis(500);

/// How long a dedicated server waits for the guests' games to end.
const TIME_FOR_GUESTS: Duration = Duration::from_secs(10);
/// A server needs a moment to see that its last player has gone.
const TIME_TO_NOTICE: Duration = Duration::from_secs(1);

/// Each step lasts for the profile's `stop_seconds` at most.
#[derive(Clone, Copy)]
pub(super) struct Closing {
    step: ClosingStep,
    since: Duration,
    is_announced: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum ClosingStep {
    /// The host's game has ended, and its last bytes may still be on their way to this one.
    Receiving { last_busy: Duration },
    /// The players' games are ending, before a dedicated server is asked to. A server may be unable
    /// to save while it sends someone its map, and may write the same files as the host's own copy.
    Emptying { last_occupied: Duration },
    /// The game is being asked to end.
    Stopping,
    /// The game has ended, and its last bytes may still be on their way.
    Delivering,
}

fn has_guests_in(session: &partyline_net::Session) -> bool {
    let snapshot = session.snapshot();
    let Some(round) = crate::games::Round::of(&snapshot) else { return false };
    let players = snapshot.lobby.iter().flat_map(|lobby| &lobby.players);
    players
        .filter(|player| player.slot != partyline_net::Slot::HOST && player.is_present())
        .filter_map(|guest| round.standing(guest))
        .any(|standing| standing.is_in() || *standing == Standing::Closing)
}

impl LocalRun {
    fn all_processes(&mut self) -> impl Iterator<Item = &mut Process> {
        self.processes.iter_mut().chain(self.programs.iter_mut().map(|(_, program)| program))
    }

    fn has_ended(&mut self, now: Duration) -> bool {
        self.all_processes().all(|process| process.has_ended(now))
    }
}

impl LauncherState {
    pub(super) fn is_closing(&self) -> bool {
        self.run.as_ref().is_some_and(|run| run.closing.is_some())
    }

    pub(super) fn closing_time_left(&self) -> Option<Duration> {
        let closing = self.run.as_ref()?.closing?;
        Some((closing.since + self.profile.stop_time).saturating_sub(self.now))
    }

    /// Begins at this step, unless the closing has come further already.
    pub(super) fn close(&mut self, step: ClosingStep) {
        let Some(run) = &mut self.run else { return };
        let is_further = match run.closing.map(|closing| closing.step) {
            None => false,
            Some(ClosingStep::Receiving { .. }) => step != ClosingStep::Stopping,
            Some(_) => true,
        };
        if is_further {
            return;
        }

        let step = match step {
            ClosingStep::Stopping if run.has_server && run.is_open => {
                ClosingStep::Emptying { last_occupied: self.now }
            }
            _ => step,
        };
        tracing::debug!(?step, "closing the game");
        run.closing = Some(Closing { step, since: self.now, is_announced: false });
        // A game that we cannot end goes on sending, so there would be no end to wait for.
        run.is_out_of_reach = (run.processes.is_empty() && run.lan.is_none())
            || run.processes.iter_mut().any(|process| process.is_out_of_reach(self.now));
    }

    pub(super) fn advance_closing(&mut self) {
        let Some(run) = &mut self.run else { return };
        let Some(closing) = &mut run.closing else { return };
        let now = self.now;
        let stop_time = self.profile.stop_time;
        let is_overdue = now >= closing.since + stop_time;

        match closing.step {
            ClosingStep::Receiving { .. } if self.session.ports_are_busy() && !is_overdue => {
                closing.step = ClosingStep::Receiving { last_busy: now };
            }
            ClosingStep::Receiving { last_busy } => {
                if run.has_ended(now) || now >= last_busy + TIME_TO_FINISH {
                    self.close(ClosingStep::Stopping);
                    self.advance_closing();
                }
            }
            ClosingStep::Emptying { last_occupied } => {
                let mut is_occupied =
                    now < closing.since + TIME_FOR_GUESTS && has_guests_in(&self.session);
                if let Some(own_copy) = run.processes.get_mut(1) {
                    own_copy.ask_to_end(now);
                    is_occupied |= !own_copy.has_ended(now);
                }

                if is_overdue || now >= last_occupied + TIME_TO_NOTICE {
                    self.go_on_to(ClosingStep::Stopping);
                } else {
                    if is_occupied {
                        closing.step = ClosingStep::Emptying { last_occupied: now };
                    }
                    self.announce_wait();
                }
            }
            ClosingStep::Stopping => {
                if run.has_ended(now) {
                    self.go_on_to(ClosingStep::Delivering);
                } else if is_overdue {
                    let notice = format!(
                        "{} did not end within {} s, and was killed. If it needs longer, raise `stop_seconds` in its profile.",
                        self.profile.name(),
                        stop_time.as_secs()
                    );
                    self.outputs.push(Output::Notice(notice.into()));
                    run.processes.clear();
                    run.programs.clear();
                    self.go_on_to(ClosingStep::Delivering);
                } else {
                    for process in run.all_processes() {
                        process.ask_to_end(now);
                    }
                    self.announce_wait();
                }
            }
            ClosingStep::Delivering => {
                if is_overdue || run.is_out_of_reach || !self.session.ports_are_busy() {
                    self.finish_closing();
                }
            }
        }
    }

    fn go_on_to(&mut self, step: ClosingStep) {
        tracing::debug!(?step, "closing the game");
        if let Some(closing) = self.run.as_mut().and_then(|run| run.closing.as_mut()) {
            closing.step = step;
            closing.since = self.now;
        }
        self.advance_closing();
    }

    fn announce_wait(&mut self) {
        let Some(run) = &mut self.run else { return };
        let Some(closing) = &mut run.closing else { return };
        if closing.is_announced || self.now < closing.since + NOTICEABLE {
            return;
        }

        closing.is_announced = true;
        self.outputs.push(Output::Closing(self.profile.stop_time));
        if run.outcome == Standing::Out {
            let round = run.round;
            self.report(round, Standing::Closing);
        }
    }

    /// Kills whatever is left of the game.
    pub(super) fn finish_closing(&mut self) {
        let Some(LocalRun { round, outcome, .. }) = self.run.take() else { return };
        self.session.close_ports();
        self.report(round, outcome);
    }
}
