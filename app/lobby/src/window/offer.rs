//! Reading a profile that the host offers, choosing its program, and agreeing.

use egui::{Context, RichText, ScrollArea, Ui};
use partyline_client::{Action, games::Offer};
use partyline_inspector::view::{
    theme::{self, GRID},
    widgets::{self, button, caption, dialog, focus_by_default, muted, primary, row},
};

use super::{Screen, library::ProgramField};

/// It has its own copy, so that what is agreed to is what was read.
pub(super) struct OfferDialog {
    offer: Offer,
    game: String,
    server: String,
    fields: [ProgramField; 2],
    /// How far down it has been in view, with nothing left out above.
    seen_to: f32,
}

impl OfferDialog {
    pub fn new(offer: &Offer) -> Self {
        Self {
            offer: offer.clone(),
            game: String::new(),
            server: String::new(),
            fields: Default::default(),
            seen_to: 0.0,
        }
    }

    /// Returns whether all of it has been in view.
    fn show_text(&mut self, ui: &mut Ui) -> bool {
        let height = (ui.ctx().content_rect().height() - 440.0).max(120.0);
        let area = ScrollArea::vertical()
            .max_height(height)
            .min_scrolled_height(height)
            .auto_shrink([false, true]);
        let shown = area.show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 2.0;
            for (title, lines) in self.offer.sections() {
                caption(ui, title);
                for line in lines {
                    ui.add(egui::Label::new(RichText::new(line).monospace()).wrap());
                }
                ui.add_space(GRID);
            }
            widgets::scroll_by_keys(ui);
        });

        if shown.state.clamped_offset().y <= self.seen_to + 1.0 && !ui.is_sizing_pass() {
            self.seen_to =
                self.seen_to.max(shown.state.clamped_offset().y + shown.inner_rect.height());
        }
        self.seen_to + 2.0 * GRID >= shown.content_size.y
    }

    fn show_programs(&mut self, ui: &mut Ui) {
        let [game, server] = &mut self.fields;
        if let Some(name) = self.offer.game_program() {
            game.show(ui, "The game", &mut self.game, &format!("The host calls it {name}"));
        }
        if let Some(name) = self.offer.server_program() {
            server.show(ui, "To host it too", &mut self.server, &format!("Optional: {name}"));
        }
    }

    /// Returns whether it was closed.
    pub fn show(&mut self, context: &Context, screen: &mut Screen) -> bool {
        let [game, server] = &mut self.fields;
        for (field, typed) in [(game, &mut self.game), (server, &mut self.server)] {
            if field.is_choosing() {
                field.choose_plain(context, typed);
                return false;
            }
        }

        // It closes once the profile is stored, and when the host offers another.
        let mut is_done = screen.controller.offered_profile() != Some(&self.offer);
        let replaces = screen.controller.games().get(self.offer.id()).is_some();
        let title = format!("The host's profile of {}", self.offer.name());
        let escaped = dialog(context, &title, 900.0, |ui| {
            let words = if replaces { "It replaces the profile that you have. " } else { "" };
            ui.label(format!("{words}These lines can make a program do anything. Agree only if you trust the host."));
            let is_read = egui::Frame::new()
                .fill(theme::BACKDROP)
                .inner_margin(GRID)
                .show(ui, |ui| self.show_text(ui))
                .inner;
            self.show_programs(ui);

            let has_program = self.offer.game_program().is_none() || !self.game.trim().is_empty();
            row(ui, |ui| {
                if ui
                    .add_enabled_ui(is_read && has_program, |ui| primary(ui, "Agree"))
                    .inner
                    .clicked()
                {
                    let offer = Box::new(self.offer.clone());
                    screen.act(Action::AdoptProfile {
                        offer,
                        game: self.game.clone(),
                        server: self.server.clone(),
                    });
                }
                if button(ui, "Decline").clicked() {
                    screen.act(Action::DeclineProfile);
                }
                is_done |= focus_by_default(button(ui, "Later")).clicked();

                if !is_read {
                    muted(
                        ui,
                        "Scroll through all of it first, with the wheel, R or Shift and Down.",
                    );
                } else if !has_program {
                    muted(ui, "Choose the game's program on this machine.");
                }
            });
        });
        is_done || escaped
    }
}
