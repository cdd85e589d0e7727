//! The dialogs and the banner about a party's game and its host.

use egui::{Context, ScrollArea, Ui};
use partyline_client::{Action, controller::successors, games::Round};
use partyline_inspector::view::{
    theme::GRID,
    widgets::{self, button, dialog, focus_by_default, muted, primary, row, wide_button},
};
use partyline_net::{HostChange, PlayerKey, Role, Snapshot};

use super::{Screen, dialogs::banner, game_picker::GamePicker, roster};

pub(super) enum PartyDialog {
    Games(GamePicker),
    Member(PlayerKey),
    Successors,
    Offer(Box<super::offer::OfferDialog>),
    Option(super::options::OptionDialog),
}

impl PartyDialog {
    /// Returns whether it was closed.
    pub fn show(&mut self, context: &Context, screen: &mut Screen) -> bool {
        match self {
            Self::Games(picker) => picker.show(context, screen),
            Self::Member(key) => roster::show_details(context, screen, *key),
            Self::Successors => show_successors(context, screen),
            Self::Offer(dialog) => dialog.show(context, screen),
            Self::Option(dialog) => dialog.show(context, screen),
        }
    }
}

/// What a hand-over does to the game that is on.
pub(super) fn cost_of_handing_over(snapshot: &Snapshot) -> &'static str {
    match (Round::of(snapshot), &snapshot.lobby) {
        (Some(round), _) if round.is_being_played() => "A round cannot move, so this one will end.",
        (_, Some(lobby)) if lobby.in_battle => {
            "The world goes with it, once this battle has ended."
        }
        (None, Some(lobby)) if lobby.game.is_some() => "The world goes with it.",
        _ => "Everyone follows by themselves.",
    }
}

fn show_successors(context: &Context, screen: &mut Screen) -> bool {
    let snapshot = screen.snapshot;
    let mut is_done = snapshot.role != Some(Role::Host);
    let escaped = dialog(context, "Hand the party over", 520.0, |ui| {
        ui.label(format!("You stay as a guest. {}", cost_of_handing_over(snapshot)));
        if successors(snapshot).next().is_none() {
            muted(ui, "No guest is in this game, so none can host it.");
        }

        ScrollArea::vertical().max_height(context.content_rect().height() - 340.0).show(ui, |ui| {
            for player in successors(snapshot) {
                if focus_by_default(wide_button(ui, &format!("To {}", player.name))).clicked() {
                    screen.act(Action::HandOver { to: Some(player.name.to_string()), then: None });
                    is_done = true;
                }
            }
            widgets::keep_focus_in_view(ui);
        });
        row(ui, |ui| is_done |= button(ui, "Cancel").clicked());
    });
    is_done || escaped
}

pub(super) fn is_offered(snapshot: &Snapshot) -> bool {
    matches!(snapshot.online.host_change, Some(HostChange::Offered(_)))
}

pub(super) fn show_offer(context: &Context, screen: &mut Screen) {
    let Some(HostChange::Offered(host)) = &screen.snapshot.online.host_change else { return };
    let mut answer = None;
    let escaped = dialog(context, "Host the party?", 520.0, |ui| {
        ui.label(format!(
            "{host} asks you to take the party. {}",
            cost_of_handing_over(screen.snapshot)
        ));
        muted(ui, "Everyone in it then connects to this machine, and sees its address.");
        ui.add_space(GRID);
        row(ui, |ui| {
            if focus_by_default(primary(ui, "Host it")).clicked() {
                answer = Some(true);
            }
            if button(ui, "Not now").clicked() {
                answer = Some(false);
            }
        });
    });

    if let Some(accepts) = answer.or(escaped.then_some(false)) {
        screen.act(Action::AnswerOffer(accepts));
    }
}

/// It is no dialog, so that the game goes on meanwhile.
pub(super) fn host_change_banner(ui: &mut Ui, screen: &mut Screen) {
    let Some(change) = &screen.snapshot.online.host_change else { return };
    let words = match change {
        HostChange::Asking(name) => format!("Asking {name} to host the party."),
        HostChange::Waiting(name) if Round::of(screen.snapshot).is_some() => {
            format!("{name} takes the party once the round has ended.")
        }
        HostChange::Waiting(name) => {
            format!("{name} takes the party as soon as the world can be saved.")
        }
        HostChange::Moving(name) => format!("The party is moving to {name}."),
        HostChange::Offered(name) => {
            format!("{name} asks you to host the party. Answer in the Lobby tab.")
        }
        HostChange::Accepted(name) => format!("Waiting for {name} to hand the party over."),
        // The banner of the lost connection says so, once there is one.
        _ if screen.snapshot.online.joining.is_some() => return,
        _ => "Checking that the host is gone.".into(),
    };

    banner(ui, "host change", |ui| {
        if screen.snapshot.role == Some(Role::Host) && button(ui, "Keep hosting").clicked() {
            screen.act(Action::KeepHosting);
        }
        widgets::spinner(ui);
        ui.label(words);
    });
}
