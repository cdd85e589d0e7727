//! Setting out for a session, from whichever screen.

use egui::{Context, TextEdit, Ui};
use partyline_inspector::view::{
    theme,
    widgets::{self, button, dialog, focus_by_default, muted, primary, row},
};
use partyline_net::{
    Invite, JoinOptions, SessionError, Slot, Snapshot, State, Target, internet::FriendLink,
};

use super::{Request, Screen, confirm::Confirmation, dialogs::JoinQuestion};
use partyline_client::Action;

pub(super) fn cost_of_leaving(snapshot: &Snapshot) -> Option<&'static str> {
    match snapshot.state {
        State::Hosting => {
            Some("Going there ends the session that you are hosting, for everyone in it.")
        }
        State::Idle | State::Leaving => None,
        _ => Some("Going there leaves the session that you are in."),
    }
}

fn question(
    snapshot: &Snapshot,
    target: Target,
    observe: bool,
    has_password: bool,
) -> JoinQuestion {
    let mut options = if observe { JoinOptions::observer() } else { JoinOptions::default() };
    options.password = has_password.then(String::new);

    let needs_password = has_password.then_some("That session needs a password.");
    let reasons: Vec<_> = needs_password.into_iter().chain(cost_of_leaving(snapshot)).collect();
    JoinQuestion {
        title: if has_password { "Password" } else { "Leave this session?" },
        target,
        options,
        reason: reasons.join(" "),
        is_a_retry: false,
    }
}

/// Whatever has to be asked is asked before the session that is running is left.
pub(super) fn join(screen: &mut Screen, target: Target, observe: bool, has_password: bool) {
    let question = question(screen.snapshot, target, observe, has_password);
    screen.requests.push(if question.reason.is_empty() {
        Request::Do(Action::LeaveAnd(Box::new(Action::Join(question.target, question.options))))
    } else {
        Request::Ask(question)
    });
}

/// Any web page can have the system hand over a link, so nothing is sent until the player agrees.
fn ask_about_link(screen: &mut Screen, target: Target) {
    let mut question = question(screen.snapshot, target, false, false);
    question.title = "Join this session?";
    question.reason = format!(
        "A link was opened. Its host will see your name and your address. {}",
        question.reason
    );
    screen.requests.push(Request::Ask(question));
}

/// An invite that is pasted outside any text field is joined. One that the system handed over is asked about.
pub(super) fn follow_invite(
    ui: &Ui,
    screen: &mut Screen,
    link: Option<String>,
) -> Result<(), SessionError> {
    let pasted = |event: &egui::Event| {
        if let egui::Event::Paste(text) = event { Some(text.clone()) } else { None }
    };
    let text = ui
        .input(|input| input.events.iter().find_map(pasted))
        .filter(|text| Invite::looks_like(text) && !ui.ctx().text_edit_focused());
    let is_handed_over = link.is_some();
    let Some(text) = link.or(text) else { return Ok(()) };

    if FriendLink::looks_like(&text) {
        let question = Confirmation::of_befriending(text.parse()?, screen);
        screen.requests.push(Request::Confirm(Box::new(question)));
        return Ok(());
    }

    if text.parse().is_ok_and(|invite| is_seated_by(screen.snapshot, &invite)) {
        screen.requests.push(Request::Tell("You are already in that session."));
        return Ok(());
    }

    if is_handed_over {
        ask_about_link(screen, text.parse()?);
    } else {
        join(screen, text.parse()?, false, false);
    }
    Ok(())
}

/// The dialog for a link, a code or an address.
#[derive(Default)]
pub(super) struct LinkQuestion {
    typed: String,
    mistake: Option<String>,
}

impl LinkQuestion {
    /// Returns whether it was closed.
    pub fn show(&mut self, context: &Context, screen: &mut Screen) -> bool {
        let mut is_sent = false;
        let mut is_cancelled = false;
        let escaped = dialog(context, "Join by link or code", 640.0, |ui| {
            let edit = TextEdit::singleline(&mut self.typed)
                .hint_text("Link, code or address")
                .char_limit(2000);
            let field = widgets::field(ui, "Address or invite", ui.available_width(), edit);
            is_sent = widgets::entered(&field)
                || (field.changed() && self.typed.parse::<Invite>().is_ok());
            focus_by_default(field);

            match &self.mistake {
                Some(mistake) => ui.colored_label(theme::DANGER, mistake),
                None => muted(ui, "A link also works if you paste it on any other screen."),
            };
            row(ui, |ui| {
                is_sent |= primary(ui, "Join").clicked();
                is_cancelled = button(ui, "Cancel").clicked();
            });
        });

        match self.typed.parse() {
            _ if !is_sent => return is_cancelled || escaped,
            Ok(target) => join(screen, target, false, false),
            Err(_) if FriendLink::looks_like(&self.typed) => {
                screen.requests.push(Request::FollowLink(self.typed.clone()));
            }
            Err(error) => {
                let is_empty = self.typed.trim().is_empty();
                self.mistake = Some(if is_empty {
                    "Paste a link, or type a code first.".into()
                } else {
                    error.to_string()
                });
                return false;
            }
        }
        true
    }
}

fn is_seated_by(snapshot: &Snapshot, invite: &Invite) -> bool {
    let host = snapshot.lobby.as_ref().and_then(|lobby| lobby.player(Slot::HOST));
    matches!(snapshot.state, State::Hosting | State::Connected)
        && snapshot.slot.is_some()
        && host.is_some_and(|host| host.key == invite.key())
}
