//! The words around a graph. None of them lies on its data.

use egui::{Align2, Color32, Pos2, Rect, Ui};

use super::{
    theme::{self, BODY, GRID},
    widgets::{describe, text_in, width_of},
};

pub(super) const HEIGHT: f32 = 26.0;

/// Cuts a caption's line off the top of a graph's rectangle.
pub(super) fn split(rect: Rect) -> (Rect, Rect) {
    rect.split_top_bottom_at_y(rect.top() + HEIGHT)
}

/// Paints a title and some readings along `line`. Those that do not fit are counted.
pub(super) fn paint(ui: &Ui, mut line: Rect, title: &str, readings: &[(String, Color32)]) {
    const GAP: f32 = 1.5 * GRID;
    const ROOM_FOR_A_COUNT: f32 = 36.0;

    let all: Vec<_> = readings.iter().map(|(words, _)| words.as_str()).collect();
    describe(ui, line, title, &format!("{title}: {}", all.join(", ")));

    let painter = ui.painter();
    text_in(painter, line, Align2::LEFT_CENTER, title, BODY, theme::TEXT);
    line.min.x += width_of(painter, title) + GAP;

    for (position, (words, colour)) in readings.iter().enumerate() {
        let width = width_of(painter, words);
        let left = readings.len() - position;
        if width + if left > 1 { ROOM_FOR_A_COUNT } else { 1.0 } > line.width() {
            return text_in(
                painter,
                line,
                Align2::LEFT_CENTER,
                &format!("+{left}"),
                BODY,
                theme::MUTED,
            );
        }

        text_in(painter, line, Align2::LEFT_CENTER, words, BODY, *colour);
        line.min.x += width + GAP;
    }
}

pub(super) fn hover_in(ui: &Ui, area: Rect) -> Option<Pos2> {
    ui.ctx()
        .pointer_hover_pos()
        .filter(|_| ui.rect_contains_pointer(area) && !ui.input(|input| input.pointer.any_down()))
}

/// For what is painted over a plot, and so has none of the plot's own.
pub(super) fn tooltip(ui: &Ui, text: String) {
    let id = egui::Id::unique("graph tooltip");
    egui::Tooltip::always_open(ui.ctx().clone(), ui.layer_id(), id, egui::PopupAnchor::Pointer)
        .gap(16.0)
        .show(|ui| ui.add(egui::Label::new(text).extend()));
}
