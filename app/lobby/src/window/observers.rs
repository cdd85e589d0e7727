//! Who observes a session, and the switches for what they may do.

use egui::{ScrollArea, Ui};
use partyline_client::Action;
use partyline_inspector::view::{
    theme::CONTROL_HEIGHT,
    widgets::{self, button, lead, row, switch},
};
use partyline_net::{Lobby, Role};

use super::Screen;

/// A switch's value, its label, and the action that sets it.
type Rule = (bool, &'static str, fn(bool) -> Action);

pub(super) fn show_list(ui: &mut Ui, screen: &mut Screen, lobby: &Lobby) {
    lead(ui, "Observers");
    let is_host = screen.snapshot.role == Some(Role::Host);
    ScrollArea::vertical().id_salt("observers").min_scrolled_height(0.0).show(ui, |ui| {
        for observer in &lobby.observers {
            let sides = egui::Sides::new().height(CONTROL_HEIGHT).shrink_left().truncate();
            let (_, is_removed) = sides.show(
                ui,
                |ui| ui.label(observer.name.as_str()),
                |ui| is_host && button(ui, "Remove").clicked(),
            );
            if is_removed {
                screen.act(Action::RemoveObserver(observer.number));
            }
        }
        widgets::keep_focus_in_view(ui);
    });
}

/// For a host.
pub(super) fn show_switches(ui: &mut Ui, screen: &mut Screen, lobby: &Lobby) {
    let rules: [Rule; 2] = [
        (
            lobby.observers_may_emulate,
            "Observers may set the emulator",
            Action::ObserversMayEmulate,
        ),
        (lobby.shares_private, "Observers see private state", Action::SharePrivate),
    ];

    row(ui, |ui| {
        for (mut is_on, text, action) in rules {
            if switch(ui, &mut is_on, text) {
                screen.act(action(is_on));
            }
        }
    });
}
