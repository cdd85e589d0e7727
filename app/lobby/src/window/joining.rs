//! Setting out for a session, from whichever screen.

use egui::Ui;
use partyline_net::{Invite, JoinOptions, SessionError, Slot, Snapshot, State, Target};

use super::{Request, Screen, dialogs::JoinQuestion};
use crate::Action;

pub(super) fn cost_of_leaving(snapshot: &Snapshot) -> Option<&'static str> {
    match snapshot.state {
        State::Hosting => {
            Some("Going there ends the session that you are hosting, for everyone in it.")
        }
        State::Idle | State::Leaving => None,
        _ => Some("Going there leaves the session that you are in."),
    }
}

/// Whatever has to be asked is asked before the session that is running is left.
pub(super) fn join(screen: &mut Screen, target: Target, observe: bool, has_password: bool) {
    let mut options = if observe { JoinOptions::observer() } else { JoinOptions::default() };
    options.password = has_password.then(String::new);
    let cost = cost_of_leaving(screen.snapshot);
    let reasons: Vec<_> =
        has_password.then_some("That session needs a password.").into_iter().chain(cost).collect();
    screen.requests.push(match reasons.is_empty() {
        true => Request::Do(Action::LeaveAnd(Box::new(Action::Join(target, options)))),
        false => Request::Ask(JoinQuestion {
            target,
            options,
            reason: reasons.join(" "),
            is_a_retry: false,
        }),
    });
}

/// An invite that is pasted outside any text field is joined, and so is a link that the system handed over.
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
    let Some(text) = link.or(text) else { return Ok(()) };
    if text.parse().is_ok_and(|invite| is_seated_by(screen.snapshot, &invite)) {
        screen.requests.push(Request::Tell("You are already in that session."));
        return Ok(());
    }
    text.parse().map(|target| join(screen, target, false, false))
}

fn is_seated_by(snapshot: &Snapshot, invite: &Invite) -> bool {
    let host = snapshot.lobby.as_ref().and_then(|lobby| lobby.player(Slot::HOST));
    matches!(snapshot.state, State::Hosting | State::Connected)
        && snapshot.slot.is_some()
        && host.is_some_and(|host| host.key == invite.key())
}
