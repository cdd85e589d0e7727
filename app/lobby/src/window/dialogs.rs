//! Dialogs: waits, errors and the password.

use egui::{Context, Frame, Id, Key, Margin, Modal, Modifiers, Panel, TextEdit, Ui};
use partyline_inspector::view::{
    theme::{self, GRID},
    widgets::{self, button, focus_by_default, heading, muted, primary, row},
};
use partyline_net::{SessionError, Snapshot, State};

use super::Screen;
use crate::Action;

/// Shows a dialog, which holds the focus. Returns whether Escape was pressed.
pub(super) fn dialog(
    context: &Context,
    title: &str,
    width: f32,
    content: impl FnOnce(&mut Ui),
) -> bool {
    let frame = widgets::card().inner_margin(3.0 * GRID).stroke((1.0, theme::HOVERED));
    Modal::new(Id::unique(("dialog", title)))
        .frame(frame)
        .backdrop_color(egui::Color32::from_black_alpha(170))
        .show(context, |ui| {
            ui.set_width(width);
            heading(ui, title);
            ui.add_space(GRID);
            content(ui);
        });
    context.input_mut(|input| input.consume_key(Modifiers::NONE, Key::Escape))
}

#[derive(Default)]
pub(super) struct Dialogs {
    error: Option<SessionError>,
    password: Option<String>,
    /// The last join, to try again with a password.
    last_join: Option<Action>,
}

fn is_waiting(snapshot: &Snapshot) -> bool {
    let is_returning = snapshot.online.joining.as_ref().is_some_and(|progress| progress.returning);
    matches!(snapshot.state, State::Creating | State::Searching | State::Joining) && !is_returning
}

impl Dialogs {
    pub fn note(&mut self, action: &Action) {
        match action {
            Action::LeaveAnd(action) => self.note(action),
            Action::Join(..) => self.last_join = Some(action.clone()),
            _ => {}
        }
    }

    pub fn show_error(&mut self, error: SessionError) {
        (self.error, self.password) = (Some(error), None);
    }

    pub fn ask_password(&mut self, why: SessionError) {
        (self.error, self.password) = (Some(why), self.last_join.is_some().then(String::new));
    }

    pub fn is_open(&self, snapshot: &Snapshot) -> bool {
        self.error.is_some() || is_waiting(snapshot)
    }

    pub fn show(&mut self, context: &Context, screen: &mut Screen) {
        let Some(error) = self.error.clone() else { return show_wait(context, screen) };
        let title = match error {
            _ if self.password.is_some() => "Password",
            SessionError::HostLeft
            | SessionError::Kicked
            | SessionError::ConnectionLost
            | SessionError::Replaced => "The session has ended",
            _ => "That did not work",
        };
        let mut is_done = false;
        let escaped = dialog(context, title, 520.0, |ui| {
            ui.label(error.to_string());
            ui.add_space(GRID);
            let Some(password) = &mut self.password else {
                return is_done = focus_by_default(primary(ui, "OK")).clicked();
            };
            let field = widgets::field(
                ui,
                "Session password",
                ui.available_width(),
                TextEdit::singleline(password).password(true),
            );
            let entered = widgets::entered(&field);
            focus_by_default(field);
            row(ui, |ui| {
                if (primary(ui, "Join").clicked() || entered)
                    && let Some(Action::Join(target, mut options)) = self.last_join.clone()
                {
                    options.password = Some(password.clone());
                    screen.act(Action::Join(target, options));
                    is_done = true;
                }
                is_done |= button(ui, "Cancel").clicked();
            });
        });
        if is_done || escaped {
            (self.error, self.password) = (None, None);
        }
    }
}

fn show_wait(context: &Context, screen: &mut Screen) {
    if !is_waiting(screen.snapshot) {
        return;
    }
    let (title, detail) = match (&screen.snapshot.online.joining, screen.snapshot.state) {
        (Some(progress), _) => {
            ("Joining", format!("Now {}. {} s left.", progress.step, progress.time_left.as_secs()))
        }
        (None, State::Searching) => (
            "Looking for a session",
            format!(
                "{} found so far. Ask a friend to host.",
                screen.snapshot.online.sessions.len()
            ),
        ),
        (None, _) => ("Opening the session", "This takes a moment.".into()),
    };
    let mut cancelled = false;
    let escaped = dialog(context, title, 520.0, |ui| {
        row(ui, |ui| {
            ui.add(egui::Spinner::new().size(24.0).color(theme::ACCENT));
            muted(ui, detail);
        });
        cancelled = focus_by_default(button(ui, "Cancel")).clicked();
    });
    if cancelled || escaped {
        screen.act(Action::Leave);
    }
}

/// It is no dialog, so that the inspector can still be read, and the emulator put right.
pub(super) fn reconnect_banner(ui: &mut Ui, screen: &mut Screen) {
    let Some(progress) =
        screen.snapshot.online.joining.clone().filter(|progress| progress.returning)
    else {
        return;
    };
    let frame = Frame::new().fill(theme::ACCENT_WASH).inner_margin(Margin::symmetric(16, 6));
    Panel::top("reconnecting").frame(frame).resizable(false).show_separator_line(false).show(
        ui,
        |ui| {
            row(ui, |ui| {
                if button(ui, "Stop and leave").clicked() {
                    screen.act(Action::Leave);
                }
                ui.add(egui::Spinner::new().size(24.0).color(theme::ACCENT));
                ui.label(format!(
                    "Connection lost. Try {}: {}. {} s left.",
                    progress.attempt,
                    progress.step,
                    progress.time_left.as_secs()
                ));
                if screen.snapshot.slot.is_some() {
                    muted(ui, "Your seat is held, and the AI plays meanwhile.");
                }
            });
        },
    );
}
