//! Dialogs, which keep clear of the keyboard on the screen.

use egui::{Align2, Ui, vec2};

use super::{card, heading};
use crate::view::theme::{self, GRID};

fn covered_height_id() -> egui::Id {
    egui::Id::unique("covered height")
}

/// Has dialogs keep clear of so much of the window's bottom, where a keyboard is.
pub fn set_covered_height(context: &egui::Context, height: f32) {
    context.data_mut(|data| data.insert_temp(covered_height_id(), height));
}

/// Shows a dialog, which holds the focus. Returns whether Escape was pressed.
pub fn dialog(
    context: &egui::Context,
    title: &str,
    width: f32,
    content: impl FnOnce(&mut Ui),
) -> bool {
    let frame = card().inner_margin(3.0 * GRID).stroke((1.0, theme::HOVERED));
    let id = egui::Id::unique(("dialog", title));
    let covered = context.data(|data| data.get_temp(covered_height_id())).unwrap_or(0.0f32);
    egui::Modal::new(id)
        .area(
            egui::Modal::default_area(id).anchor(Align2::CENTER_CENTER, vec2(0.0, -covered / 2.0)),
        )
        .frame(frame)
        .backdrop_color(theme::SHADE)
        .show(context, |ui| {
            ui.set_width(width);
            heading(ui, title);
            ui.add_space(GRID);
            content(ui);
        });
    context.input_mut(|input| input.consume_key(egui::Modifiers::NONE, egui::Key::Escape))
}
