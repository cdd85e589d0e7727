//! Console commands that wait their turn.

use std::{collections::VecDeque, path::Path, time::Duration};

use partyline_net::{Game, HostChange, Role, Session, Slot, Snapshot, State};

use super::{Line, commands::Condition, parse};
use crate::{Action, FileError, GameConsole, text_file};

/// A person takes longer, and holds up no command.
const TIME_FOR_A_PROGRAM_TO_ANSWER: Duration = Duration::from_secs(5);

/// Console commands to run in order. `wait` and `when` pause those that follow.
#[derive(Default)]
pub struct Script {
    lines: VecDeque<Line>,
    /// When the first line began to wait.
    waiting_since: Option<Duration>,
}

impl Script {
    /// Reads a file of commands, one a line. Every line is checked before any runs.
    pub fn load(path: &Path, game: &Game, console: &dyn GameConsole) -> Result<Self, FileError> {
        let text = text_file::read_text(path)?;
        let line = |(number, line)| {
            parse(line, game, console)
                .map_err(|cause| FileError::new(path, Some(number), cause))
                .transpose()
        };
        Ok(Self {
            lines: (1..).zip(text.lines()).filter_map(line).collect::<Result<_, _>>()?,
            waiting_since: None,
        })
    }

    pub(crate) fn push(&mut self, line: Line) {
        self.lines.push_back(line);
    }

    pub(crate) fn len(&self) -> usize {
        self.lines.len()
    }

    pub(crate) fn will_start_a_session(&self) -> bool {
        self.lines.iter().any(|line| matches!(line, Line::Do(action) if action.starts_a_session()))
    }

    /// The next action, if its turn has come.
    pub(crate) fn next_action(&mut self, session: &Session, is_closing: bool) -> Option<Action> {
        if self.take_keep_hosting(session) {
            return Some(Action::KeepHosting);
        }

        loop {
            let line = self.lines.front()?;
            if matches!(line, Line::When(Condition::Synced)) && self.waiting_since.is_none() {
                session.checkpoint();
            }

            let snapshot = session.snapshot();
            let since = *self.waiting_since.get_or_insert(snapshot.at);
            let is_due = match line {
                Line::Wait(time) => snapshot.at >= since + *time,
                Line::When(condition) => holds(*condition, &snapshot),
                Line::Do(action) if is_closing && needs_the_game_gone(action) => false,
                Line::Do(action) if waits_for_the_host(action, &snapshot, snapshot.at - since) => {
                    false
                }
                Line::Do(action) => !must_wait(action, snapshot.state),
            };

            if !is_due {
                return None;
            }

            self.waiting_since = None;
            if let Line::Do(action) = self.lines.pop_front()? {
                return Some(*action);
            }
        }
    }

    /// `keep-hosting` overtakes the commands that wait for a hand-over, or it would always come too late.
    fn take_keep_hosting(&mut self, session: &Session) -> bool {
        // One that follows a pause or another `hand-over` is meant for later.
        let mut ahead = self.lines.iter().map_while(|line| match line {
            Line::Do(action) if !matches!(**action, Action::HandOver { .. }) => Some(&**action),
            _ => None,
        });
        let position = ahead.position(|action| matches!(action, Action::KeepHosting));
        let Some(position @ 1..) = position else { return false };

        let is_held_up = matches!(
            session.snapshot().online.host_change,
            Some(HostChange::Moving(_) | HostChange::Waiting(_))
        );
        is_held_up && self.lines.remove(position).is_some()
    }
}

/// `stop-game` and then `start` should begin the next round.
fn needs_the_game_gone(action: &Action) -> bool {
    action.starts_a_session()
        || matches!(
            action,
            Action::Start
                | Action::SetOption(..)
                | Action::Relaunch
                | Action::Ready(true)
                | Action::SwitchGame { .. }
                | Action::HandOver { .. }
        )
}

/// `hand-over` and then `quit` should leave a party that goes on.
fn waits_for_the_host(action: &Action, snapshot: &Snapshot, waited: Duration) -> bool {
    let is_following = snapshot.online.joining.as_ref().is_some_and(|joining| joining.following);
    let follows_on = matches!(
        action,
        Action::Leave
            | Action::Quit
            | Action::Start
            | Action::SwitchGame { .. }
            | Action::HandOver { .. }
    );

    match snapshot.online.host_change {
        Some(HostChange::Moving(_)) => !matches!(action, Action::KeepHosting),
        Some(HostChange::Waiting(_)) => follows_on,
        Some(HostChange::TakingOver) => {
            !matches!(action, Action::Leave | Action::Quit | Action::Status)
        }
        Some(HostChange::Asking(_)) => follows_on && waited < TIME_FOR_A_PROGRAM_TO_ANSWER,
        _ => is_following && waited < TIME_FOR_A_PROGRAM_TO_ANSWER,
    }
}

/// `join` and then `say` should say it in the session, and `leave` and then `host` should host.
fn must_wait(action: &Action, state: State) -> bool {
    match (action, state) {
        (
            Action::Leave | Action::Quit | Action::Help | Action::Mistake(_) | Action::Emulate(_),
            _,
        )
        | (Action::Status, State::Searching) => false,
        (action, State::Searching | State::Joining | State::Creating) => !action.starts_a_session(),
        (_, state) => state == State::Leaving,
    }
}

/// On a guest or an observer, the guest in question is this machine.
fn holds(condition: Condition, snapshot: &Snapshot) -> bool {
    let players = snapshot.lobby.iter().flat_map(|lobby| &lobby.players);
    let has_guest = players
        .into_iter()
        .any(|player| player.slot != Slot::HOST && !player.bot && player.is_present());
    match condition {
        Condition::Guest => {
            has_guest && matches!(snapshot.state, State::Hosting | State::Connected)
        }
        Condition::Synced if snapshot.role == Some(Role::Host) => {
            has_guest && snapshot.online.guests_behind.is_empty()
        }
        Condition::Synced => snapshot.state == State::Connected,
        Condition::NoGuest => !has_guest,
    }
}

#[cfg(test)]
mod tests {
    use partyline_net::{HostOptions, JoinOptions, sim::Simulation};

    use super::*;

    #[test]
    fn keep_hosting_overtakes_only_what_waits_for_the_hand_over() {
        let game = Game::builder("test", "1").hands_over_when(|_| false).build().unwrap();
        let sim = Simulation::new(1);
        let machines = ["Ash", "Bo"].map(|name| sim.machine(name));
        let [host, guest] = machines.each_ref().map(|machine| machine.launch(&game));
        host.host(HostOptions::default()).unwrap();
        sim.run(0.1);
        guest.quick_join(None, None, JoinOptions::default()).unwrap();
        sim.run(2.0);

        host.hand_over(Slot::new(1).unwrap()).unwrap();
        sim.run(0.5);
        guest.accept_hosting(|_| None).unwrap();
        sim.run(0.5);

        let mut script = Script::default();
        script.push(Line::Do(Box::new(Action::Quit)));
        script.push(Line::Do(Box::new(Action::KeepHosting)));
        script.push(Line::Wait(Duration::from_secs(1)));
        script.push(Line::Do(Box::new(Action::KeepHosting)));
        assert!(matches!(script.next_action(&host, false), Some(Action::KeepHosting)));
        assert!(script.next_action(&host, false).is_none());

        host.cancel_hand_over().unwrap();
        assert!(matches!(script.next_action(&host, false), Some(Action::Quit)));
    }
}
