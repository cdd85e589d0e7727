//! Dialogs: waits, errors and the password.

use egui::{Context, Frame, Margin, Panel, TextEdit, Ui};
use partyline_inspector::view::{
    Device,
    theme::{self, GRID},
    widgets::{self, button, dialog, focus_by_default, muted, primary, row},
};
use partyline_net::{
    Denial, HostChange, JoinOptions, JoinProgress, SessionError, Snapshot, State, Target,
    people::PersonId,
};

use super::{
    Screen,
    confirm::Confirmation,
    friends,
    hints::Situation,
    inviting::Inviting,
    party::{self, PartyDialog},
};
use partyline_client::Action;

/// A join that needs a word from the player first.
pub(super) struct JoinQuestion {
    pub title: &'static str,
    pub target: Target,
    /// With a password, even an empty one, if it is to be asked for.
    pub options: JoinOptions,
    pub reason: String,
    /// Whether the reason is that the last try failed.
    pub is_a_retry: bool,
}

#[derive(Default)]
pub(super) struct Dialogs {
    pub error: Option<SessionError>,
    pub question: Option<JoinQuestion>,
    pub inviting: Option<Inviting>,
    pub person: Option<PersonId>,
    pub party: Option<PartyDialog>,
    pub internet: Option<super::internet::InternetDialog>,
    pub welcome: Option<super::welcome::Welcome>,
    pub link: Option<super::joining::LinkQuestion>,
    pub asks_for_program: bool,
    /// It is kept, to be corrected or run again.
    pub typed_program: String,
    pub menu_is_open: bool,
    pub confirmation: Option<Confirmation>,
    /// A prompt would take the keys from someone who is playing, so it waits for another tab.
    pub may_prompt: bool,
}

fn is_waiting(snapshot: &Snapshot) -> bool {
    let is_returning = snapshot.online.joining.as_ref().is_some_and(|progress| progress.returning);
    matches!(snapshot.state, State::Creating | State::Searching | State::Joining) && !is_returning
}

impl Dialogs {
    pub fn is_open(&self, snapshot: &Snapshot) -> bool {
        self.error.is_some()
            || self.menu_is_open
            || self.confirmation.is_some()
            || self.question.is_some()
            || self.inviting.is_some()
            || self.person.is_some()
            || is_waiting(snapshot)
            || self.party.is_some()
            || self.internet.is_some()
            || self.asks_for_program
            || self.welcome.is_some()
            || self.link.is_some()
            || (self.may_prompt
                && (party::is_offered(snapshot) || !snapshot.online.invitations.is_empty()))
    }

    pub fn show(&mut self, context: &Context, screen: &mut Screen) {
        match (&self.error, &mut self.question) {
            (Some(error), _) => _ = show_error(context, error).then(|| self.error = None),
            (None, _) if self.welcome.is_some() => {
                _ = self.welcome.take_if(|it| it.show(context, screen, &mut self.question));
            }
            (None, Some(question)) => {
                _ = show_question(context, screen, question).then(|| self.question = None);
            }
            (None, None) if is_waiting(screen.snapshot) => show_wait(context, screen),
            (None, None) if self.confirmation.is_some() => {
                _ = self.confirmation.take_if(|question| question.show(context, screen));
            }
            (None, None) if self.internet.is_some() => {
                _ = self.internet.take_if(|dialog| dialog.show(context, screen));
            }
            (None, None) if self.link.is_some() => {
                _ = self.link.take_if(|question| question.show(context, screen));
            }
            (None, None) if self.asks_for_program => {
                self.asks_for_program =
                    !super::round::ask_for_program(context, screen, &mut self.typed_program);
            }
            (None, None) if self.inviting.is_some() => {
                _ = self.inviting.take_if(|inviting| inviting.show(context, screen));
            }
            (None, None) if self.person.is_some() => {
                _ = self.person.take_if(|id| friends::show_more(context, screen, *id));
            }
            (None, None) if self.party.is_some() => {
                _ = self.party.take_if(|dialog| dialog.show(context, screen));
            }
            (None, None) if self.menu_is_open => {
                self.menu_is_open = !super::menu::show(context, screen);
            }
            (None, None) if self.may_prompt && party::is_offered(screen.snapshot) => {
                party::show_offer(context, screen);
            }
            (None, None) if self.may_prompt => friends::show_invitation(context, screen),
            (None, None) => {}
        }
    }
}

/// For the errors whose own words do not say what to try.
fn next_step(error: &SessionError) -> Option<&'static str> {
    Some(match error {
        SessionError::HostLeft => "Join again when they are back, or host a game of your own.",
        SessionError::Kicked | SessionError::Denied(Denial::Banned) => {
            "Talk to the host, or find another session."
        }
        SessionError::Denied(Denial::ClosedToPlayers | Denial::ClosedToObservers) => {
            "Ask the host to open it, under Invite people."
        }
        SessionError::Internet(_) => "Test this network, in Settings, says more.",
        SessionError::Replaced => "To play twice on one machine, give each copy its own --profile.",
        SessionError::Version(_) | SessionError::Violation(_) => {
            "Check that you and the host have the same version."
        }
        _ => return None,
    })
}

/// Returns whether it was closed.
fn show_error(context: &Context, error: &SessionError) -> bool {
    use SessionError::{ConnectionLost, HostLeft, Kicked, Replaced};
    let has_ended = matches!(error, HostLeft | Kicked | ConnectionLost | Replaced);
    let mut is_done = false;
    let escaped = dialog(
        context,
        if has_ended { "The session has ended" } else { "That did not work" },
        520.0,
        |ui| {
            ui.label(error.to_string());
            if let Some(advice) = next_step(error) {
                muted(ui, advice);
            }
            ui.add_space(GRID);
            is_done = focus_by_default(primary(ui, "OK")).clicked();
        },
    );
    is_done || escaped
}

/// Returns whether it was closed.
fn show_question(context: &Context, screen: &mut Screen, question: &mut JoinQuestion) -> bool {
    let JoinQuestion { title, target, options, reason, is_a_retry } = question;
    let mut is_done = false;
    let escaped = dialog(context, title, 520.0, |ui| {
        ui.colored_label(if *is_a_retry { theme::DANGER } else { theme::TEXT }, reason.as_str());
        ui.add_space(GRID);

        let entered = options.password.as_mut().is_some_and(|password| {
            let edit = TextEdit::singleline(password).password(true);
            let field = widgets::field(ui, "Session password", ui.available_width(), edit);
            let entered = widgets::entered(&field);
            focus_by_default(field);
            entered
        });

        row(ui, |ui| {
            if primary(ui, "Go ahead").clicked() || entered {
                screen
                    .act(Action::LeaveAnd(Box::new(Action::Join(target.clone(), options.clone()))));
                is_done = true;
            }
            is_done |= focus_by_default(button(ui, "Cancel")).clicked();
        });
    });
    is_done || escaped
}

fn show_wait(context: &Context, screen: &mut Screen) {
    let (title, detail) = match (&screen.snapshot.online.joining, screen.snapshot.state) {
        (Some(progress), _) => {
            ("Joining", format!("Now {}. {} s left.", progress.step, progress.time_left.as_secs()))
        }
        (None, State::Searching) => (
            "Looking for a session",
            match screen.snapshot.online.sessions.len() {
                0 => "None has answered yet.".into(),
                count => format!("{count} found so far, and none with room for you."),
            },
        ),
        (None, _) => ("Opening the session", "This takes a moment.".into()),
    };

    let mut cancelled = false;
    let escaped = dialog(context, title, 520.0, |ui| {
        row(ui, |ui| {
            widgets::spinner(ui);
            muted(ui, detail);
        });
        cancelled = focus_by_default(button(ui, "Cancel")).clicked();
    });

    if cancelled || escaped {
        screen.act(Action::Leave);
    }
}

pub(super) fn banner(ui: &mut Ui, name: &'static str, content: impl FnOnce(&mut Ui)) {
    let frame = Frame::new().fill(theme::ACCENT_WASH).inner_margin(Margin::symmetric(16, 6));
    let panel = Panel::top(name).frame(frame).resizable(false).show_separator_line(false);
    panel.show(ui, |ui| row(ui, content));
}

/// It is no dialog, so that the players can go on chatting while a game saves.
pub(super) fn closing_banner(ui: &mut Ui, screen: &mut Screen) {
    let Some(launcher) = screen.controller.launcher() else { return };
    let Some(time_left) = launcher.closing_time_left() else { return };
    banner(ui, "closing", |ui| {
        if button(ui, "Force quit").clicked() {
            screen.act(Action::ForceQuit);
        }

        widgets::spinner(ui);
        ui.label("Closing…");
        muted(
            ui,
            format!(
                "The game has {} s left to save. Forcing it can lose its world.",
                time_left.as_secs()
            ),
        );
    });
}

/// It is not offered in the moment in which a guest follows a hand-over.
pub(super) fn can_take_over(snapshot: &Snapshot) -> bool {
    let is_lost = |progress: &JoinProgress| {
        progress.returning && (!progress.following || progress.attempt > 1)
    };
    snapshot.slot.is_some()
        && snapshot.online.joining.as_ref().is_some_and(is_lost)
        && snapshot.online.host_change != Some(HostChange::TakingOver)
}

/// It is no dialog, so that the inspector can still be read, and the emulator put right.
pub(super) fn reconnect_banner(ui: &mut Ui, situation: Situation, screen: &mut Screen) {
    let Some(progress) =
        screen.snapshot.online.joining.clone().filter(|progress| progress.returning)
    else {
        return;
    };

    banner(ui, "reconnecting", |ui| {
        // The game has the pad, so the button would be out of reach.
        let is_in_the_menu =
            matches!(situation, Situation::Game { .. }) && Device::of(ui.ctx()) == Device::Pad;
        if !is_in_the_menu && button(ui, "Stop and leave").clicked() {
            screen.act(Action::Leave);
        }

        if !is_in_the_menu
            && can_take_over(screen.snapshot)
            && button(ui, "Carry on as host").clicked()
        {
            screen.act(Action::TakeOver);
        }

        widgets::spinner(ui);
        if screen.snapshot.online.host_change == Some(HostChange::TakingOver) {
            ui.label(
                "Taking over. Checking that the host is gone, and that nobody else carries on.",
            );
            return;
        }

        ui.label(format!(
            "{} Try {}: {}. {} s left.",
            if progress.following { "The party has a new host." } else { "Connection lost." },
            progress.attempt,
            progress.step,
            progress.time_left.as_secs()
        ));
        if screen.snapshot.slot.is_some() && ui.available_width() > 300.0 {
            muted(ui, "Your seat is held.");
        }
        if is_in_the_menu {
            muted(ui, "The menu lets you leave, or carry on as host.");
        }
    });
}
