//! Cards of controls over the picture.

use egui::{Align2, Area, Button, Id, Key, Rect, Response, ScrollArea, Ui, Vec2};
use partyline_inspector::view::{
    theme::{self, CONTROL_HEIGHT, GRID},
    widgets,
};
use partyline_lobby::pad::Sign;

use super::Now;

/// What the window's overlay takes of the bottom right corner.
const OVERLAY_WIDTH: f32 = 184.0;

fn show(
    ui: &Ui,
    now: Now,
    name: &str,
    (anchor, within): (Align2, Rect),
    width: f32,
    content: impl FnOnce(&mut Ui),
) {
    let room = within.size() - Vec2::splat(4.0 * GRID + 2.0);
    let area = Area::new(Id::unique(name))
        .pivot(anchor)
        .fixed_pos(anchor.pos_in_rect(&within))
        .constrain_to(now.rect);
    let card = area.fade_in(false).enabled(now.has_input).show(ui.ctx(), |ui| {
        widgets::card().stroke((1.0, theme::HOVERED)).show(ui, |ui| {
            ui.set_width(width.min(room.x));
            ScrollArea::vertical().max_height(room.y).min_scrolled_height(room.y).show(ui, |ui| {
                ui.set_width(ui.available_width());
                content(ui);
                widgets::keep_focus_in_view(ui);
            });
        });
    });
    widgets::cover(ui.ctx(), card.response.rect);
}

/// One in the middle, with the world in shade behind it.
pub fn in_the_middle(ui: &Ui, now: Now, name: &str, width: f32, content: impl FnOnce(&mut Ui)) {
    // A layer of its own is over the window's overlay, and still under the card.
    let shade = egui::LayerId::new(egui::Order::Background, Id::unique("shade"));
    ui.ctx().layer_painter(shade).rect_filled(now.rect, 0, theme::SHADE);
    show(ui, now, name, (Align2::CENTER_CENTER, now.rect.shrink(2.0 * GRID)), width, content);
}

/// One along the bottom, `lift` higher up, and aside if the overlay would be in its way.
pub fn at_the_bottom(
    ui: &Ui,
    now: Now,
    name: &str,
    [width, lift]: [f32; 2],
    content: impl FnOnce(&mut Ui),
) {
    let mut within = now.rect.shrink(2.0 * GRID);
    let corner = within.max - Vec2::splat(1.0);
    let is_overlay = |cover: &Rect| cover.contains(corner) && cover.width() < OVERLAY_WIDTH;
    if widgets::covers(ui.ctx()).iter().any(is_overlay)
        && width + 4.0 * GRID > within.width() - 2.0 * OVERLAY_WIDTH
    {
        within.max.x -= OVERLAY_WIDTH;
    }

    within.max.y -= lift;
    show(ui, now, name, (Align2::CENTER_BOTTOM, within), width, content);
}

/// A button with the sign of the key that presses it too.
pub fn key_button(ui: &mut Ui, key: Key, text: &str, is_main: bool) -> Response {
    let content = (Sign::of(ui.ctx(), key).atom(ui.painter()), text);
    let button =
        if is_main { widgets::accented(ui, content) } else { Button::new(content).gap(0.0) };
    ui.add(button.wrap_mode(egui::TextWrapMode::Extend).min_size(Vec2::splat(CONTROL_HEIGHT)))
}

/// Takes the focus from whatever is outside its own card.
pub fn claim_focus(response: Response) -> Response {
    let context = &response.ctx;
    let holder = context.memory(|memory| memory.focused()).and_then(|id| context.read_response(id));
    if response.enabled() && holder.is_none_or(|holder| holder.layer_id != response.layer_id) {
        response.request_focus();
    }
    response
}

pub fn claim_focus_if(is_first: bool, response: Response) -> Response {
    if is_first { claim_focus(response) } else { response }
}
