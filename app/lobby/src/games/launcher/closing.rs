//! Ending this machine's game without losing its world, or anything that it has sent.
//!
//! The ports stay open throughout, and the session is not left until it is over.

use std::time::Duration;

use super::{Part, State};
use crate::{Output, games::Standing};

/// A game that has just lost its host may want to finish by itself.
const TIME_TO_FINISH: Duration = Duration::from_secs(2);
/// Most games are gone sooner than this, and need no word about the wait.
const NOTICEABLE: Duration = Duration::from_millis(500);

/// Each step lasts for the profile's `stop_seconds` at most.
#[derive(Clone, Copy)]
pub(super) struct Closing {
    step: Step,
    since: Duration,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Step {
    /// The host's game has ended, and its last bytes may still be on their way to this one.
    Receiving { last_busy: Duration },
    /// The game is being asked to end.
    Stopping { is_announced: bool },
    /// The game has ended, and its last bytes may still be on their way.
    Delivering,
}

impl Step {
    pub const STOP: Self = Self::Stopping { is_announced: false };
}

impl Part {
    fn has_ended(&mut self, now: Duration) -> bool {
        self.processes.iter_mut().all(|process| process.has_ended(now))
    }
}

impl State {
    pub(super) fn is_closing(&self) -> bool {
        self.part.as_ref().is_some_and(|part| part.closing.is_some())
    }

    pub(super) fn closing_time_left(&self) -> Option<Duration> {
        let closing = self.part.as_ref()?.closing?;
        Some((closing.since + self.profile.stop.time).saturating_sub(self.now))
    }

    /// Begins at this step, unless the closing has come further already.
    pub(super) fn close(&mut self, step: Step) {
        let Some(part) = &mut self.part else { return };
        let is_further = match part.closing.map(|closing| closing.step) {
            None => false,
            Some(Step::Receiving { .. }) => step != Step::STOP,
            Some(_) => true,
        };
        if is_further {
            return;
        }

        part.closing = Some(Closing { step, since: self.now });
        // A game that we cannot end goes on sending, so there would be no end to wait for.
        part.is_out_of_reach = part.processes.is_empty()
            || part.processes.iter_mut().any(|process| process.is_out_of_reach(self.now));
    }

    pub(super) fn advance_closing(&mut self) {
        let Some(part) = &mut self.part else { return };
        let Some(Closing { step, since }) = part.closing else { return };
        let (now, stop) = (self.now, &self.profile.stop);
        let is_overdue = now >= since + stop.time;

        match step {
            Step::Receiving { .. } if self.session.ports_are_busy() && !is_overdue => {
                part.closing = Some(Closing { step: Step::Receiving { last_busy: now }, since });
            }
            Step::Receiving { last_busy } => {
                if part.has_ended(now) || now >= last_busy + TIME_TO_FINISH {
                    self.close(Step::STOP);
                    self.advance_closing();
                }
            }
            Step::Stopping { .. } if part.has_ended(now) => {
                part.closing = Some(Closing { step: Step::Delivering, since: now });
                self.advance_closing();
            }
            Step::Stopping { .. } if is_overdue => {
                let notice = format!(
                    "{} did not end within {} s, and was killed. If it needs longer, raise `stop_seconds` in its profile.",
                    self.profile.name(),
                    stop.time.as_secs()
                );
                self.outputs.push(Output::Notice(notice.into()));
                part.processes.clear();
                self.advance_closing();
            }
            Step::Stopping { is_announced } => {
                for process in &mut part.processes {
                    process.ask_to_end(stop, now);
                }
                if !is_announced && now >= since + NOTICEABLE {
                    part.closing =
                        Some(Closing { step: Step::Stopping { is_announced: true }, since });
                    self.outputs.push(Output::Closing(stop.time));
                    if part.outcome == Standing::Out {
                        let round = part.round;
                        self.report(round, Standing::Closing);
                    }
                }
            }
            Step::Delivering => {
                if is_overdue || part.is_out_of_reach || !self.session.ports_are_busy() {
                    self.finish_closing();
                }
            }
        }
    }

    /// Kills whatever is left of the game.
    pub(super) fn finish_closing(&mut self) {
        let Some(Part { round, outcome, .. }) = self.part.take() else { return };
        self.session.close_ports();
        self.report(round, outcome);
    }
}
