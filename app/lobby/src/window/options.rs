//! A launched game's options: what is chosen, and choosing.

use egui::{Context, ScrollArea, TextEdit, Ui};
use partyline_client::{
    Action, GameProfile,
    games::{Choice, LONGEST_TEXT, Phase, Round},
};
use partyline_inspector::view::{
    theme::GRID,
    widgets::{self, button, dialog, focus_by_default, muted, primary, row},
};
use partyline_net::{Role, Text};

use super::{Request, Screen, party::PartyDialog};

const LONGEST_SHOWN: usize = 32;

pub(super) struct OptionDialog {
    /// For free text, its value is what is being typed.
    current: Choice,
    /// None for free text. The disk is asked as it opens.
    choices: Option<Vec<Choice>>,
}

pub(super) fn show(ui: &mut Ui, screen: &mut Screen, round: &Round, profile: &GameProfile) {
    let may_choose = screen.snapshot.role == Some(Role::Host) && round.phase == Phase::Lobby;
    if profile.options.is_empty() {
        return;
    }

    row(ui, |ui| {
        for option in &profile.options {
            let Some(current) = round.choice(&option.name) else { continue };
            let shown = Text::cut(&current.shown, LONGEST_SHOWN);
            if !may_choose {
                muted(ui, option.label.as_str());
                ui.add(egui::Label::new(shown.as_str()).extend());
                ui.add_space(2.0 * GRID);
            } else if button(ui, &format!("{}: {shown} ›", option.label)).clicked() {
                let choices = (!option.is_text).then(|| profile.choices(option));
                let dialog = OptionDialog { current: current.clone(), choices };
                screen.requests.push(Request::OpenPartyDialog(PartyDialog::Option(dialog)));
            }
        }
    });
}

/// Gives the value that was picked.
fn show_choices(ui: &mut Ui, choices: &[Choice], current: &str) -> Option<String> {
    if choices.is_empty() {
        muted(ui, "Its folder has nothing to choose from yet.");
    }

    let mut picked = None;
    let height = ui.ctx().content_rect().height() - 280.0;
    ScrollArea::vertical().max_height(height).show(ui, |ui| {
        row(ui, |ui| {
            for choice in choices {
                let response =
                    widgets::wide_chip(ui, choice.value == current, &choice.shown, 8.0 * GRID);
                if response.clicked() {
                    picked = Some(choice.value.clone());
                }
                if choice.value == current {
                    focus_by_default(response);
                }
            }
        });
        widgets::keep_focus_in_view(ui);
    });
    picked
}

impl OptionDialog {
    /// Returns whether it was closed.
    pub fn show(&mut self, context: &Context, screen: &mut Screen) -> bool {
        let Choice { name, value, label, .. } = &mut self.current;
        let mut picked = None;
        let mut is_done = screen.snapshot.role != Some(Role::Host);
        let escaped = dialog(context, label, 680.0, |ui| {
            if let Some(choices) = &self.choices {
                picked = show_choices(ui, choices, value);
            } else {
                let edit = TextEdit::singleline(value).char_limit(LONGEST_TEXT);
                let field = widgets::field(ui, label, ui.available_width(), edit);
                picked = widgets::entered(&field).then(|| value.clone());
                focus_by_default(field);
                muted(ui, "Everyone in the party sees it.");
            }

            row(ui, |ui| {
                if self.choices.is_none() && primary(ui, "Use it").clicked() {
                    picked = Some(value.clone());
                }
                is_done |= focus_by_default(button(ui, "Cancel")).clicked();
            });
        });

        if let Some(value) = picked {
            screen.act(Action::SetOption(name.clone(), value));
            is_done = true;
        }
        is_done || escaped
    }
}
